/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/advice.h"

#include <math.h>

#include "model/blendcheck.h"
#include "model/idimage.h"
#include "model/labelmap.h"
#include "scores/advice_numbering.h"
#include "util/text.h"

enum {
    WIDENED = 257, /* what videoconvert multiplies by from 8 to 16 bits */
    BYTES = 256,
    MOST_TELLING_COLORS = 40, /* of more, nearly any id is the brightness of one */
};

/* The ids that occur. */
typedef struct Survey {
    gboolean has[BYTES];
    int top;
    int top_below_void;  /* the largest id that is not 255 */
    gboolean has_narrow; /* one that is no multiple of 257 */
} Survey;

static void note_id(Survey *survey, int id)
{
    if (id < BYTES)
        survey->has[id] = TRUE;
    if (id != VOPS_USUAL_IGNORE_INDEX)
        survey->top_below_void = MAX(survey->top_below_void, id);
    survey->top = MAX(survey->top, id);
    survey->has_narrow |= id % WIDENED != 0;
}

static Survey survey_frame(const VopsImage *ids)
{
    Survey survey = {0};
    for (int y = 0; y < ids->shape.height; y++)
        for (int x = 0; x < ids->shape.width; x++)
            note_id(&survey, vops_id_at(ids, x, y));
    return survey;
}

static Survey survey_totals(const VopsConfmatCounts *counts, VopsSide side)
{
    const guint64 *pixels = side == VOPS_PRED ? counts->total.pred : counts->total.truth;
    Survey survey = {0};
    for (int id = 0; id < counts->classes; id++)
        if (pixels[id])
            note_id(&survey, id);
    return survey;
}

/* Palettes that have been turned into grey. */

/* Converters round in different ways. */
static gboolean is_brightness_of(int id, guint32 rgb)
{
    return fabs(0.299 * (rgb >> 16) + 0.587 * (rgb >> 8 & 0xff) + 0.114 * (rgb & 0xff) - id) < 1.5;
}

static gboolean are_brightnesses(const Survey *survey, const GArray *colors)
{
    gboolean all = survey->top < BYTES && colors->len <= MOST_TELLING_COLORS;
    for (int id = 1; id < VOPS_USUAL_IGNORE_INDEX && all; id++) {
        all = !survey->has[id];
        for (guint i = 0; i < colors->len && !all; i++)
            all = is_brightness_of(id, g_array_index(colors, VopsLabelColor, i).rgb);
    }
    return all;
}

/* A few honest ids may fit by chance, so the first class or void must be among them. */
static gboolean are_voc_brightnesses(const Survey *survey)
{
    gboolean has_landmark = FALSE;
    for (int id = 0; id < BYTES; id++)
        has_landmark |=
            survey->has[id] && (is_brightness_of(id, vops_voc_color(1)) ||
                                is_brightness_of(id, vops_voc_color(VOPS_USUAL_IGNORE_INDEX)));
    g_autoptr(VopsClasses) voc = vops_classes_of_dataset(VOPS_DATASET_VOC);
    return has_landmark && are_brightnesses(survey, voc->colors);
}

static char *explain_brightnesses(VopsSide side)
{
    return g_strdup_printf("the %s seems to hold the brightness of a palette's colours and not "
                           "its ids, as after pngdec ! videoconvert: read the palette PNG itself, "
                           "with labeldec",
                           vops_side_name(side));
}

/* Single frames. */

static char *explain_widened(VopsSide side, const Survey *survey)
{
    if (survey->has_narrow || survey->top == 0)
        return NULL;
    return g_strdup_printf("every id of the %s is a multiple of 257, as after videoconvert from 8 "
                           "to 16 bits: keep the stream GRAY8",
                           vops_side_name(side));
}

char *vops_advice_for_spoiled(VopsSide side, const VopsImage *ids, gboolean may_be_widened)
{
    const Survey survey =
        may_be_widened && ids->shape.type == VOPS_U16 ? survey_frame(ids) : (Survey){0};
    char *advice = explain_widened(side, &survey);
    return advice || !vops_ids_look_blended(ids)
               ? advice
               : g_strdup_printf("the %s " VOPS_BLEND_ADVICE, vops_side_name(side));
}

static char *explain_refused(const VopsTotals *totals, VopsSide side, const VopsImage *ids)
{
    const Survey survey = survey_frame(ids);
    const char *name = vops_side_name(side);
    const int top = survey.top_below_void, classes = totals->rules.classes;
    if (survey.top == VOPS_USUAL_IGNORE_INDEX && top == 0)
        return g_strdup_printf("for a mask of 0 and 255, set labeldec map=binary on the %s", name);
    const int ignore_index = totals->rules.ignore_index;
    if (survey.top == VOPS_USUAL_IGNORE_INDEX && ignore_index >= 0 &&
        ignore_index != VOPS_USUAL_IGNORE_INDEX && top <= MAX(classes - 1, ignore_index))
        return g_strdup_printf("the ignore index is %d here, but padding gets 255 unless labeldec "
                               "knows that index. Set the same dataset on the %s's labeldec, or "
                               "set mask-fill=%d on the element that pads it",
                               ignore_index, name, ignore_index);
    char *spoiled = vops_advice_for_spoiled(side, ids, TRUE);
    if (spoiled)
        return spoiled;
    if (classes == VOPS_CITYSCAPES_CLASSES && top >= classes && top < VOPS_CITYSCAPES_LABEL_IDS)
        return g_strdup_printf("if these are Cityscapes label ids and not train ids, set labeldec "
                               "map=cityscapes on the %s",
                               name);
    if (top == classes && top != ignore_index)
        return g_strdup_printf("if the ids count from 1, set labeldec map=reduce-zero on the %s; "
                               "if %d is void, set ignore-index=%d",
                               name, top, top);
    if (top > 0 &&
        (are_brightnesses(&survey, totals->classes->colors) || are_voc_brightnesses(&survey)))
        return explain_brightnesses(side);
    return g_strdup("check num-classes and ignore-index");
}

char *vops_advice_for_refused(const VopsTotals *totals, const VopsImage *truth,
                              const VopsImage *pred)
{
    const VopsRules *rules = &totals->rules;
    const int classes = rules->classes ? rules->classes : VOPS_MAX_CLASSES;
    gboolean is_truth = FALSE;
    for (int y = 0; y < truth->shape.height && !is_truth; y++)
        for (int x = 0; x < truth->shape.width; x++)
            is_truth |= vops_id_at(truth, x, y) >= classes &&
                        vops_id_at(truth, x, y) != rules->ignore_index;
    return explain_refused(totals, is_truth ? VOPS_TRUTH : VOPS_PRED, is_truth ? truth : pred);
}

/* Totals. */

char *vops_advice_for_numbering(const VopsTotals *totals)
{
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH && totals->rules.classes == 0; side++) {
        const Survey survey = survey_totals(&totals->counts, side);
        if (are_voc_brightnesses(&survey))
            return explain_brightnesses(side);
    }
    return vops_advice_for_other_numbering(totals);
}

static char *explain_counted_void(const VopsTotals *totals)
{
    for (int id = 0; id < totals->counts.classes && totals->counts.total.ignored == 0; id++) {
        const char *name = vops_classes_name(totals->classes, id);
        if (name && totals->counts.total.truth[id] &&
            vops_text_is_named(name, "void|unlabelled|unlabeled|ignore"))
            return g_strdup_printf("\"%s\" was scored as a class; to leave it out, set "
                                   "ignore-index=%d",
                                   name, id);
    }
    return NULL;
}

char *vops_advice_for_totals(const VopsTotals *totals)
{
    const VopsConfmatCounts *counts = &totals->counts;
    guint64 truth_above_0 = 0, pred_above_0 = 0, missed = 0;
    for (int id = 0; id < counts->classes; id++) {
        truth_above_0 += id > 0 ? counts->total.truth[id] : 0;
        pred_above_0 += id > 0 ? counts->total.pred[id] : 0;
        missed += counts->missed[id];
    }
    const char *side = counts->total.ignored && !truth_above_0 ? "truth"
                       : missed && !pred_above_0               ? "pred"
                                                               : NULL;
    if (side)
        return g_strdup_printf("the %s held only 0 and the ignore index, %d; if that marks the "
                               "object, set labeldec map=binary on the %s",
                               side, totals->rules.ignore_index, side);
    if (totals->classes->reduces_zero && totals->frames > 0 && !counts->total.ignored &&
        vops_label_maps_agree(totals->decodings[VOPS_TRUTH].map, "none"))
        return g_strdup("no truth was ignored, though this data set's files use 0 for unlabelled "
                        "pixels; set labeldec map=reduce-zero on the truth");
    return explain_counted_void(totals);
}
