/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/name.h"

#include "meta/common.h"
#include "meta/othermetas.h"
#include "util/error.h"

const char *gst_vops_name_get(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_NAME_META);
    return fields ? gst_structure_get_string(fields, "name") : NULL;
}

void gst_vops_name_set(GstBuffer *buffer, const char *name)
{
    /* Copied first, as it may be the text of the meta that it replaces. */
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    gst_vops_meta_remove_all(buffer, GST_VOPS_NAME_META);
    gst_structure_set(gst_vops_meta_add(buffer, GST_VOPS_NAME_META), "name", G_TYPE_STRING, valid,
                      NULL);
}

void gst_vops_name_copy(GstBuffer *to, GstBuffer *from)
{
    GstCustomMeta *name = gst_buffer_get_custom_meta(from, GST_VOPS_NAME_META);
    if (name)
        gst_vops_other_meta_copy(&name->meta, from, to);
}

void gst_vops_name_set_number(GstBuffer *buffer, guint64 number, gboolean is_guessed)
{
    gst_structure_set(gst_vops_meta_first(buffer, GST_VOPS_NAME_META), "number", G_TYPE_UINT64,
                      number, "guessed", G_TYPE_BOOLEAN, is_guessed, NULL);
}

void gst_vops_name_set_folder(GstBuffer *buffer, const char *path_of_file)
{
    g_autofree char *folder = g_path_get_dirname(path_of_file);
    g_autofree char *valid = g_utf8_make_valid(folder, -1);
    g_autofree char *path = g_utf8_make_valid(path_of_file, -1);
    gst_structure_set(gst_vops_meta_first(buffer, GST_VOPS_NAME_META), "folder", G_TYPE_STRING,
                      valid, "path", G_TYPE_STRING, path, NULL);
}

const char *gst_vops_name_get_path(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_NAME_META);
    return fields ? gst_structure_get_string(fields, "path") : NULL;
}

const char *gst_vops_name_get_folder(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_NAME_META);
    return fields ? gst_structure_get_string(fields, "folder") : NULL;
}

void gst_vops_name_set_default_time(GstBuffer *buffer)
{
    gst_structure_set(gst_vops_meta_first(buffer, GST_VOPS_NAME_META), "default-time",
                      G_TYPE_BOOLEAN, TRUE, NULL);
}

gboolean gst_vops_name_has_default_time(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_NAME_META);
    return fields && gst_structure_has_field(fields, "default-time");
}

void gst_vops_name_set_piece(GstBuffer *buffer, VopsMapPiece piece)
{
    gst_structure_set(gst_vops_meta_first(buffer, GST_VOPS_NAME_META), "piece", G_TYPE_INT,
                      piece.index, "pieces", G_TYPE_INT, piece.count, "map-width", G_TYPE_INT,
                      piece.map_width, "map-height", G_TYPE_INT, piece.map_height, NULL);
}

VopsMapPiece gst_vops_name_get_piece(GstBuffer *buffer)
{
    VopsMapPiece piece = {0};
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_NAME_META);
    if (fields)
        gst_structure_get(fields, "piece", G_TYPE_INT, &piece.index, "pieces", G_TYPE_INT,
                          &piece.count, "map-width", G_TYPE_INT, &piece.map_width, "map-height",
                          G_TYPE_INT, &piece.map_height, NULL);
    return piece;
}

GstVopsIdentity gst_vops_identity_of(GstBuffer *buffer, guint64 place)
{
    GstVopsIdentity identity = {gst_vops_name_get(buffer), place, .number = place};
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_NAME_META);
    if (fields && gst_structure_get_uint64(fields, "number", &identity.number))
        gst_structure_get_boolean(fields, "guessed", &identity.is_guessed);
    return identity;
}

gboolean gst_vops_identity_check_number(const GstVopsIdentity *identity, GError **error)
{
    return !identity->is_guessed ||
           GST_VOPS_FAIL(
               error, STREAM, FAILED,
               "the pictures' names skip numbers, so it is not known which frame %s is. On "
               "foldersrc, set numbering=from-1 if a picture named 1 is the first frame (as in "
               "MOT). Set from-0 if the first is named 0, or order to count the files",
               identity->name);
}

static char *crop_name(const GstVopsIdentity *frame, guint box)
{
    return frame->name ? g_strdup_printf("%s_%u", frame->name, box)
                       : g_strdup_printf("%" G_GUINT64_FORMAT "_%u", frame->place, box);
}

void gst_vops_name_crop(GstBuffer *crop, GstBuffer *frame, guint64 place, guint box)
{
    GstVopsIdentity source = gst_vops_identity_of(frame, place);
    g_autofree char *name = crop_name(&source, box);
    gst_vops_name_set(crop, name);
    gst_vops_identity_of_source(frame, &source);
    gst_structure_set(gst_vops_meta_first(crop, GST_VOPS_NAME_META), "source-name", G_TYPE_STRING,
                      source.name, "source-place", G_TYPE_UINT64, source.place, "source-number",
                      G_TYPE_UINT64, source.number, "guessed", G_TYPE_BOOLEAN, source.is_guessed,
                      NULL);
}

void gst_vops_name_batch(GstBuffer *batch, GstBuffer *frame, guint64 place, guint first,
                         guint count)
{
    gst_vops_name_crop(batch, frame, place, first);
    const GstVopsIdentity identity = gst_vops_identity_of(frame, place);
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (guint item = 0; item < count; item++)
        names[item] = crop_name(&identity, first + item);
    gst_structure_set(gst_vops_meta_first(batch, GST_VOPS_NAME_META), "names", G_TYPE_STRV, names,
                      NULL);
}

void gst_vops_name_set_last_crop(GstBuffer *crop, GstBuffer *frame, gboolean is_last)
{
    gst_structure_set(gst_vops_meta_first(crop, GST_VOPS_NAME_META), "last", G_TYPE_BOOLEAN,
                      is_last && !gst_vops_name_expects_more_crops(frame), NULL);
}

gboolean gst_vops_name_expects_more_crops(GstBuffer *crop)
{
    gboolean is_last = FALSE;
    if (!gst_vops_identity_of_source(crop, &(GstVopsIdentity){0}))
        return FALSE;
    gst_structure_get_boolean(gst_vops_meta_first(crop, GST_VOPS_NAME_META), "last", &is_last);
    return !is_last;
}

static char **names_of_crops(GstBuffer *batch)
{
    const GstStructure *fields = gst_vops_meta_first(batch, GST_VOPS_NAME_META);
    return fields && gst_structure_has_field_typed(fields, "names", G_TYPE_STRV)
               ? g_value_get_boxed(gst_structure_get_value(fields, "names"))
               : NULL;
}

int gst_vops_name_count_crops(GstBuffer *batch)
{
    char **names = names_of_crops(batch);
    return names ? (int)g_strv_length(names) : 0;
}

void gst_vops_name_from_batch(GstBuffer *crop, GstBuffer *batch, int item)
{
    gst_vops_name_copy(crop, batch);
    GstStructure *fields = gst_vops_meta_first(crop, GST_VOPS_NAME_META);
    gst_structure_remove_field(fields, "names");
    gst_structure_set(fields, "name", G_TYPE_STRING, names_of_crops(batch)[item], NULL);
    gst_vops_name_set_last_crop(crop, batch, names_of_crops(batch)[item + 1] == NULL);
}

gboolean gst_vops_identity_of_source(GstBuffer *crop, GstVopsIdentity *source)
{
    const GstStructure *fields = gst_vops_meta_first(crop, GST_VOPS_NAME_META);
    if (!fields || !gst_structure_get_uint64(fields, "source-place", &source->place))
        return FALSE;
    source->name = gst_structure_get_string(fields, "source-name");
    gst_structure_get_uint64(fields, "source-number", &source->number);
    gst_structure_get_boolean(fields, "guessed", &source->is_guessed);
    return TRUE;
}
