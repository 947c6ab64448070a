/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/fftconv/selection.h"

#include "meta/boxes.h"
#include "meta/objectpixels.h"
#include "model/pixels.h"
#include "util/error.h"
#include "util/text.h"

enum {
    N_IDS = G_MAXUINT16 + 1,
    /* A live stream has no end to warn at. This is about ten seconds of video. */
    PATIENCE_FRAMES = 300,
    MOST_LISTED_LABELS = 20,
};

struct GstVopsSelector {
    gpointer element;
    VopsClasses *classes;
    guint64 n_frames;
    gboolean has_chosen, has_seen_class_mask;
    GHashTable *matched; /* the entries of labels that a box has had */
    GPtrArray *passed;   /* the first labels of boxes that were not taken, as interned strings */
    gboolean warned_of_unmatched;
    gboolean warned_of_stale, warned_of_no_mask, warned_of_classes, warned_of_nothing;
    guint8 is_chosen[N_IDS]; /* for the mask in hand */
};

/* One frame's objects while their pixels are gathered. */
typedef struct Choice {
    GstVopsSelector *selector;
    const char *const *labels; /* NULL takes every object */
    gboolean is_background;    /* the objects are what stays sharp */
    VopsRect frame;
    const GstVopsRegions *regions;
    const GArray *masks; /* of GstVopsMask */
    GArray *spans;
} Choice;

GBytes *gst_vops_labels_parse(const char *text, GError **error)
{
    GStrv labels = g_strsplit_set(text, ",;", -1);
    for (GStrv label = labels; *label; label++) {
        if (!*g_strstrip(*label)) {
            GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS,
                               "\"%.60s\" has an empty label; write them as in person,face", text);
            g_strfreev(labels);
            return NULL;
        }
    }
    return g_bytes_new_with_free_func(labels, (g_strv_length(labels) + 1) * sizeof *labels,
                                      (GDestroyNotify)g_strfreev, labels);
}

GstVopsSelector *gst_vops_selector_new(gpointer element, VopsClasses *classes)
{
    GstVopsSelector *selector = g_new0(GstVopsSelector, 1);
    selector->element = element;
    selector->classes = classes;
    selector->matched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    selector->passed = g_ptr_array_new();
    return selector;
}

void gst_vops_selector_free(GstVopsSelector *selector)
{
    vops_classes_unref(selector->classes);
    g_hash_table_unref(selector->matched);
    g_ptr_array_unref(selector->passed);
    g_free(selector);
}

static gboolean read_id(const char *text, guint64 *id)
{
    return g_ascii_string_to_unsigned(text, 10, 0, N_IDS - 1, id, NULL);
}

/* A class's number stands for its name. */
static const char *spelled_out(const VopsClasses *classes, const char *label)
{
    guint64 id;
    const char *name = read_id(label, &id) ? vops_classes_name(classes, (int)id) : NULL;
    return name ? name : label;
}

static gboolean takes_box(const Choice *choice, const VopsBox *box)
{
    if (!choice->labels || !box->label)
        return !choice->labels || !choice->is_background;
    GstVopsSelector *selector = choice->selector;
    const char *given = g_quark_to_string(box->label);
    const char *own = spelled_out(selector->classes, given);
    gboolean is_taken = FALSE;
    for (const char *const *label = choice->labels; *label; label++) {
        if (g_ascii_strcasecmp(spelled_out(selector->classes, *label), own) != 0)
            continue;
        is_taken = TRUE;
        if (!g_hash_table_contains(selector->matched, *label))
            g_hash_table_add(selector->matched, g_strdup(*label));
    }
    if (!is_taken && selector->passed->len < MOST_LISTED_LABELS &&
        !g_ptr_array_find(selector->passed, given, NULL))
        g_ptr_array_add(selector->passed, (char *)given);
    return is_taken;
}

static void add_box(const Choice *choice, const VopsBox *box)
{
    vops_spans_add_rect(choice->spans, vops_box_touched_pixels(box, 1, choice->frame));
}

static void add_boxes(const Choice *choice)
{
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(choice->regions, &count);
    for (guint i = 0; i < count; i++)
        if (takes_box(choice, &boxes[i]))
            add_box(choice, &boxes[i]);
}

/* Gives whether the label is the name or the number of any class. */
static gboolean choose_class(GstVopsSelector *selector, const char *label)
{
    guint64 number;
    gboolean is_known = read_id(label, &number);
    if (is_known)
        selector->is_chosen[number] = TRUE;
    for (int id = 0; id < (int)MIN(selector->classes->names->len, N_IDS); id++) {
        const char *name = vops_classes_name(selector->classes, id);
        if (name && g_ascii_strcasecmp(name, label) == 0)
            is_known = selector->is_chosen[id] = TRUE;
    }
    return is_known;
}

static gboolean choose_classes(const Choice *choice, const GstVopsMask *mask, GError **error)
{
    GstVopsSelector *selector = choice->selector;
    selector->has_seen_class_mask = TRUE;
    memset(selector->is_chosen, !choice->labels, N_IDS);
    selector->is_chosen[0] = FALSE;
    selector->is_chosen[MIN(gst_vops_mask_blank(mask), N_IDS - 1)] = !choice->is_background;
    gboolean knows_any = !choice->labels;
    GError *unknown = NULL;
    for (const char *const *label = choice->labels; label && *label; label++) {
        if (choose_class(selector, *label))
            knows_any = TRUE;
        else if (!unknown)
            GST_VOPS_SET_ERROR(&unknown, LIBRARY, SETTINGS,
                               "labels: the frame has a class mask, but no class is called "
                               "\"%.60s\"; give its number, or set dataset or classes-location",
                               *label);
    }
    if (knows_any)
        gst_vops_warn_once(selector->element, &selector->warned_of_classes, unknown);
    else
        g_propagate_error(error, unknown);
    return knows_any;
}

/* An id that no box claims has no label. Only this plugin's own masks have ids that boxes claim. */
static void choose_instances(const Choice *choice, gboolean is_own)
{
    guint8 *is_chosen = choice->selector->is_chosen;
    memset(is_chosen, takes_box(choice, &VOPS_BARE_BOX), N_IDS);
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(choice->regions, &count);
    /* The boxes that are taken add their own pixels. */
    for (guint i = 0; is_own && i < count; i++)
        is_chosen[boxes[i].instance] = FALSE;
    is_chosen[0] = FALSE;
}

static void add_chosen_ids(const Choice *choice, const GstVopsMask *mask)
{
    for (int y = 0; y < choice->frame.height; y++)
        for (VopsIdRuns runs =
                 vops_id_runs(&mask->image, mask->area, (VopsSpan){y, 0, choice->frame.width});
             vops_id_runs_next(&runs);)
            if (choice->selector->is_chosen[runs.id])
                g_array_append_val(choice->spans, runs.span);
}

static gboolean add_objects(const Choice *choice, const GArray *own_masks, GError **error)
{
    for (guint i = 0; i < choice->masks->len; i++) {
        const GstVopsMask *mask = &g_array_index(choice->masks, GstVopsMask, i);
        if (mask->kind == GST_VOPS_MASK_INSTANCE)
            choose_instances(choice, i < own_masks->len);
        else if (!choose_classes(choice, mask, error))
            return FALSE;
        add_chosen_ids(choice, mask);
    }
    g_autoptr(GHashTable) instances = gst_vops_instances_trace(own_masks);
    /* A box around an object that a mask outlines would leave some background sharp. */
    const gboolean takes_bare_boxes = !choice->is_background || choice->masks->len == 0;
    guint count;
    const VopsBox *boxes = gst_vops_regions_boxes(choice->regions, &count);
    for (guint i = 0; i < count; i++) {
        const guint before = choice->spans->len;
        if (!takes_box(choice, &boxes[i]))
            continue;
        gst_vops_object_add_pixels(choice->spans, &boxes[i],
                                   gst_vops_regions_shapes(choice->regions, i), instances, 1,
                                   choice->frame);
        if (choice->spans->len == before && takes_bare_boxes)
            add_box(choice, &boxes[i]);
    }
    return TRUE;
}

/* Takes the warning. */
static GArray *whole_frame(const Choice *choice, gboolean *warned, GError *warning)
{
    gst_vops_error_append(&warning, ". Such frames are filtered whole");
    gst_vops_warn_once(choice->selector->element, warned, warning);
    return vops_spans_invert(choice->spans, choice->frame.width, choice->frame.height);
}

/* A frame with nobody in it looks just like one whose mask came too late. */
static GArray *choose_without_mask(const Choice *choice, GstVopsOnNoMask policy, GError **error)
{
    if (policy == GST_VOPS_NO_MASK_PASS)
        return vops_spans_new();
    GError *missing = NULL;
    GST_VOPS_SET_ERROR(&missing, STREAM, FORMAT,
                       "apply-to=mask, but a frame has no mask and no box; if such frames show "
                       "nobody, set on-no-mask=pass");
    if (policy == GST_VOPS_NO_MASK_FILTER)
        return whole_frame(choice, &choice->selector->warned_of_no_mask, missing);
    g_propagate_error(error, missing);
    return NULL;
}

static GArray *choose(Choice choice, const GstVopsSelectionSettings *settings, GstBuffer *buffer,
                      GError **error)
{
    const int width = choice.frame.width, height = choice.frame.height;
    GError *stale = NULL;
    if (!gst_vops_regions_check(choice.regions, &stale))
        return whole_frame(&choice, &choice.selector->warned_of_stale, stale);
    if (settings->apply_to == GST_VOPS_APPLY_TO_BOXES) {
        add_boxes(&choice);
        vops_spans_tidy(choice.spans);
        return g_array_ref(choice.spans);
    }
    g_autoptr(GArray) masks = gst_vops_masks_read(buffer, width, height, &stale);
    g_autoptr(GArray) own_masks = gst_vops_masks_read_own(buffer, width, height, &stale);
    if (stale)
        return whole_frame(&choice, &choice.selector->warned_of_stale, stale);
    guint n_boxes;
    gst_vops_regions_boxes(choice.regions, &n_boxes);
    if (!choice.is_background && masks->len + n_boxes == 0)
        return choose_without_mask(&choice, settings->on_no_mask, error);
    choice.masks = masks;
    if (!add_objects(&choice, own_masks, error))
        return NULL;
    vops_spans_tidy(choice.spans);
    return choice.is_background ? vops_spans_invert(choice.spans, width, height)
                                : g_array_ref(choice.spans);
}

static void append_passed_labels(const GstVopsSelector *selector, GError **warning)
{
    for (guint i = 0; i < selector->passed->len; i++)
        gst_vops_error_append(warning, "%s\"%.60s\"",
                              i ? ", " : ". The boxes that were not selected have labels such as ",
                              (const char *)selector->passed->pdata[i]);
}

static gboolean seems_misspelt(const GstVopsSelector *selector, const char *label)
{
    const VopsClasses *classes = selector->classes;
    if (read_id(label, &(guint64){0}))
        return FALSE;
    for (guint id = 0; id < classes->names->len; id++) {
        const char *name = vops_classes_name(classes, (int)id);
        if (name && g_ascii_strcasecmp(name, label) == 0)
            return FALSE;
    }
    for (guint i = 0; i < selector->passed->len; i++)
        if (vops_text_is_misspelt(selector->passed->pdata[i], label))
            return TRUE;
    return classes->names->len > 0;
}

/* An entry that no box has had may be a slip, or an object that has not come yet. So it is reported
 * at once only if it looks like a slip. With a class mask, choose_classes checks the entries. */
static void warn_of_unmatched(GstVopsSelector *selector, const char *const *labels,
                              gboolean has_waited)
{
    if (!labels || selector->warned_of_unmatched || selector->has_seen_class_mask ||
        selector->passed->len == 0)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    gboolean is_due = has_waited;
    for (; *labels; labels++) {
        if (g_hash_table_contains(selector->matched, *labels))
            continue;
        g_string_append_printf(names, "%s\"%.60s\"", names->len ? " or " : "", *labels);
        is_due = is_due || seems_misspelt(selector, *labels);
    }
    if (!is_due || names->len == 0)
        return;
    GError *warning = NULL;
    GST_VOPS_SET_ERROR(&warning, LIBRARY, SETTINGS,
                       "labels: no box so far has had the label %s, so check the spelling",
                       names->str);
    append_passed_labels(selector, &warning);
    gst_vops_warn_once(selector->element, &selector->warned_of_unmatched, warning);
}

GArray *gst_vops_selector_choose(GstVopsSelector *selector,
                                 const GstVopsSelectionSettings *settings, GstBuffer *buffer,
                                 int width, int height, GError **error)
{
    g_autoptr(GstVopsRegions) regions = gst_vops_regions_read(buffer, width, height, error);
    if (!regions)
        return NULL;
    g_autoptr(GArray) gathered = vops_spans_new();
    const Choice choice = {
        .selector = selector,
        .labels = gst_vops_text_data(&settings->labels, sizeof(char *), NULL),
        .is_background = settings->apply_to == GST_VOPS_APPLY_TO_BACKGROUND,
        .frame = {0, 0, width, height},
        .regions = regions,
        .spans = gathered,
    };
    GArray *spans = choose(choice, settings, buffer, error);
    selector->has_chosen |= spans && spans->len > 0;
    if (++selector->n_frames == PATIENCE_FRAMES)
        gst_vops_selector_finish(selector, settings);
    warn_of_unmatched(selector, choice.labels, selector->n_frames > PATIENCE_FRAMES);
    return spans;
}

void gst_vops_selector_finish(GstVopsSelector *selector, const GstVopsSelectionSettings *settings)
{
    if (selector->has_chosen)
        warn_of_unmatched(selector, gst_vops_text_data(&settings->labels, sizeof(char *), NULL),
                          TRUE);
    if (selector->n_frames == 0 || selector->has_chosen)
        return;
    GError *warning = NULL;
    GST_VOPS_SET_ERROR(&warning, STREAM, FORMAT,
                       "nothing has been filtered so far, because no frame had a box or a mask "
                       "that apply-to and labels select");
    append_passed_labels(selector, &warning);
    gst_vops_warn_once(selector->element, &selector->warned_of_nothing, warning);
}
