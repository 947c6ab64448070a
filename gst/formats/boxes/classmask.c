/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/classmask.h"

#include <visionops/confmat.h>

#include "model/idimage.h"
#include "util/error.h"

#define LABELME_VOID "__ignore__"

static gboolean is_background(const char *name)
{
    return name && vops_text_is_named(name, "background|bg");
}

/* A label that is a number, as in YOLO without names, or -1. */
static gint64 own_number_of(GQuark label)
{
    gint64 number;
    return g_ascii_string_to_signed(g_quark_to_string(label), 10, 0, G_MAXINT, &number, NULL)
               ? number
               : -1;
}

/* The class's number in the annotations, or -1. */
static gint64 number_of(const VopsAnnotations *annotations, GQuark label)
{
    const VopsCategory *category =
        g_hash_table_lookup(annotations->info->by_label, GUINT_TO_POINTER(label));
    return category && category->id >= 0 && category->id <= G_MAXINT ? category->id
                                                                     : own_number_of(label);
}

static gboolean has_namesake(const VopsAnnotations *annotations, GQuark label)
{
    guint count = 0;
    for (guint i = 0; i < annotations->info->categories->len; i++)
        count += ((const VopsCategory *)annotations->info->categories->pdata[i])->label == label;
    return count > 1;
}

/* YOLO counts its classes from 0, and so do some COCO files. */
static gboolean counts_objects_from_zero(const VopsAnnotations *annotations)
{
    for (guint i = 0; i < annotations->info->categories->len; i++) {
        const VopsCategory *category = annotations->info->categories->pdata[i];
        if (category->id == 0)
            return !is_background(g_quark_to_string(category->label));
    }
    return ((const VopsAnnotated *)annotations->frames->pdata[0])->is_normalised;
}

static gint64 find_in_table(const VopsClasses *table, const char *label)
{
    for (guint id = 0; id < table->names->len; id++)
        if (g_strcmp0(label, table->names->pdata[id]) == 0)
            return id;
    return -1;
}

static gboolean check_id(const VopsClassMaskParams *params, const char *label, gint64 id,
                         GError **error)
{
    if (id >= VOPS_MAX_CLASSES)
        return VOPS_FILE_FAIL(error,
                              "the class \"%s\" has the number %" G_GINT64_FORMAT
                              ", past the limit of %d; set classes-location to a list of the names",
                              label, id, VOPS_MAX_CLASSES - 1);
    if (id == params->ignore_index)
        return VOPS_FILE_FAIL(
            error, "the class \"%s\" has the id %d, which is not counted; set ignore-index=-1",
            label, (int)id);
    return id != params->background || is_background(label) ||
           VOPS_FILE_FAIL(error,
                          "the class \"%s\" has the id %d, but the pixels that no object covers "
                          "have that id too. Add a line for the background to the table of "
                          "classes, or set background=%d to leave those pixels out",
                          label, (int)id, VOPS_USUAL_IGNORE_INDEX);
}

static gboolean add_label(VopsClassMasks *masks, const VopsAnnotations *annotations,
                          const VopsClassMaskParams *params, GQuark label, GError **error)
{
    const char *name = g_quark_to_string(label);
    if (!name)
        return VOPS_FILE_FAIL(error, "an object has no class");
    gint64 id = params->ignore_index;
    if (!g_str_equal(name, LABELME_VOID) || id < 0) {
        id = find_in_table(params->table, name);
        const gboolean goes_by_name =
            id >= 0 || (params->table->names->len > 0 && own_number_of(label) < 0);
        if (!goes_by_name && has_namesake(annotations, label))
            return VOPS_FILE_FAIL(error,
                                  "several categories are called \"%s\"; rename them, or set "
                                  "classes-location to a list of the names to make them one class",
                                  name);
        if (!goes_by_name)
            id = number_of(annotations, label);
        if (id < 0)
            return VOPS_FILE_FAIL(error,
                                  "the class \"%s\" %s; set classes-location to a list of the "
                                  "names as the annotations spell them, with the background first",
                                  name,
                                  goes_by_name ? "is not among the classes" : "has no number");
        id += !goes_by_name && masks->is_shifted;
        if (!check_id(params, name, id, error))
            return FALSE;
    }
    g_hash_table_insert(masks->ids, GUINT_TO_POINTER(label), GINT_TO_POINTER(id));
    return TRUE;
}

/* Gives a box, upright or not, an outline. Points and lines get none. Says whether it was a box. */
static gboolean outline_box(VopsDetails *details, const VopsBox *box)
{
    if (vops_outline_exists(&details->outline) || details->keypoints)
        return FALSE;
    const double right = box->x + box->width, bottom = box->y + box->height;
    const VopsPoint upright[] = {
        {box->x, box->y}, {right, box->y}, {right, bottom}, {box->x, bottom}};
    vops_details_add_polygon(details, details->is_oriented ? details->corners : upright, 4);
    return TRUE;
}

static gboolean add_frame(VopsClassMasks *masks, const VopsAnnotations *annotations,
                          const VopsClassMaskParams *params, const VopsAnnotated *frame,
                          GError **error)
{
    for (guint i = 0; i < frame->boxes->len; i++) {
        const VopsBox *box = &g_array_index(frame->boxes, VopsBox, i);
        g_auto(VopsDetails) details = vops_annotated_details(frame, i);
        masks->boxes += outline_box(&details, box);
        if (!vops_outline_exists(&details.outline))
            masks->unpainted++;
        else if (!g_hash_table_contains(masks->ids, GUINT_TO_POINTER(box->label)) &&
                 !add_label(masks, annotations, params, box->label, error))
            return FALSE;
    }
    return TRUE;
}

static void name_classes(VopsClassMasks *masks, const VopsAnnotations *annotations,
                         const VopsClassMaskParams *params)
{
    for (guint i = 0; i < annotations->info->categories->len; i++) {
        const VopsCategory *category = annotations->info->categories->pdata[i];
        if (category->id >= 0 && category->id < VOPS_MAX_CLASSES - masks->is_shifted)
            vops_classes_set(masks->named, (int)category->id + masks->is_shifted,
                             g_quark_to_string(category->label), NULL);
    }
    const int background = masks->background;
    if (masks->named->names->len > 0 && background != params->ignore_index &&
        background < VOPS_MAX_CLASSES && !vops_classes_name(masks->named, background))
        vops_classes_set(masks->named, background, "background", NULL);
}

gboolean vops_class_masks_init(VopsClassMasks *masks, const VopsAnnotations *annotations,
                               const VopsClassMaskParams *params, GError **error)
{
    *masks = (VopsClassMasks){g_hash_table_new(NULL, NULL), params->background,
                              params->background == 0 && counts_objects_from_zero(annotations),
                              vops_classes_new()};
    for (guint i = 0; i < annotations->frames->len; i++) {
        if (!add_frame(masks, annotations, params, annotations->frames->pdata[i], error)) {
            g_prefix_error(error, "%s: ", annotations->path);
            return FALSE;
        }
    }
    name_classes(masks, annotations, params);
    return TRUE;
}

void vops_class_masks_clear(VopsClassMasks *masks)
{
    g_clear_pointer(&masks->ids, g_hash_table_unref);
    g_clear_pointer(&masks->named, vops_classes_unref);
}

/* Adds the id if it is new. The first place is never given. */
static guint place_of(GPtrArray *ids, gpointer id)
{
    for (guint place = 1; place < ids->len; place++)
        if (ids->pdata[place] == id)
            return place;
    g_ptr_array_add(ids, id);
    return ids->len - 1;
}

void vops_class_masks_paint(const VopsClassMasks *masks, const VopsAnnotated *frame,
                            const VopsImage *image)
{
    const int width = image->shape.width, height = image->shape.height;
    const VopsPoint scale = frame->is_normalised ? (VopsPoint){width, height} : (VopsPoint){1, 1};
    /* A layer holds places in this list, because its 0 means that nothing was painted. */
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_ptr_array_add(ids, GINT_TO_POINTER(masks->background));
    g_auto(VopsLayers) layers;
    vops_layers_init(&layers, width, height, VOPS_U16);
    const guint16 *painted = vops_layers_add(&layers);
    for (guint i = 0; i < frame->boxes->len; i++) {
        const VopsBox *box = &g_array_index(frame->boxes, VopsBox, i);
        g_auto(VopsDetails) details = vops_annotated_details(frame, i);
        outline_box(&details, box);
        gpointer id = g_hash_table_lookup(masks->ids, GUINT_TO_POINTER(box->label));
        vops_layers_paint(&layers, &details.outline, scale.x, scale.y, place_of(ids, id));
    }
    for (int y = 0; y < height; y++) {
        guint16 *row = vops_id_row(image, y);
        for (int x = 0; x < width; x++)
            row[x] = GPOINTER_TO_INT(ids->pdata[*painted++]);
    }
}
