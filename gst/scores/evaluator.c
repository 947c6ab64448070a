/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/evaluator.h"

#include <math.h>

#include "scores/advice.h"
#include "util/error.h"
#include "util/printnumber.h"

static VopsConfmat *make_plan(VopsContext *context, const VopsRules *rules, GError **error)
{
    VopsConfmat *plan;
    const VopsConfmatParams params = {rules->classes, rules->ignore_index >= 0,
                                      MAX(rules->ignore_index, 0)};
    return gst_vops_check(vops_confmat_create(&plan, context, &params), error) ? plan : NULL;
}

VopsEvaluator *vops_evaluator_new(VopsContext *context, const VopsRules *rules,
                                  VopsClasses *classes, GError **error)
{
    VopsConfmat *plan = make_plan(context, rules, error);
    if (!plan)
        return NULL;
    VopsEvaluator *evaluator = g_new0(VopsEvaluator, 1);
    evaluator->context = context;
    evaluator->plan = plan;
    evaluator->totals = vops_totals_new(rules, classes);
    evaluator->window_totals = vops_counts_new();
    vops_evaluator_reset(evaluator);
    return evaluator;
}

gboolean vops_evaluator_count_on(VopsEvaluator *evaluator, VopsContext *gpu, GError **error)
{
    VopsConfmat *plan = make_plan(gpu, &evaluator->totals->rules, error);
    if (!plan)
        return FALSE;
    vops_confmat_destroy(evaluator->plan);
    evaluator->plan = plan;
    evaluator->gpu = gpu;
    evaluator->totals->counts = vops_confmat_counts(plan);
    return TRUE;
}

void vops_evaluator_reset(VopsEvaluator *evaluator)
{
    g_autoptr(VopsTotals) old = evaluator->totals;
    evaluator->totals = vops_totals_new(&old->rules, old->classes);
    vops_inputs_add_all(&evaluator->totals->inputs, &old->inputs);
    vops_evaluator_cancel(evaluator);
    vops_confmat_reset(evaluator->plan);
    evaluator->totals->counts = vops_confmat_counts(evaluator->plan);
    g_clear_pointer(&evaluator->frame_counts, g_array_unref);
    g_queue_clear_full(&evaluator->window_frames, (GDestroyNotify)g_array_unref);
    g_array_set_size(evaluator->window_totals, 0);
    evaluator->window_miou = NAN;
    evaluator->last_worst = NULL;
}

static void forget_resize(VopsEvaluator *evaluator)
{
    g_clear_pointer(&evaluator->resize, vops_resize_destroy);
    vops_image_free(evaluator->context, &evaluator->resized);
}

void vops_evaluator_free(VopsEvaluator *evaluator)
{
    vops_evaluator_reset(evaluator);
    forget_resize(evaluator);
    vops_totals_free(evaluator->totals);
    vops_confmat_destroy(evaluator->plan);
    g_array_unref(evaluator->window_totals);
    for (int i = 0; i < VOPS_CONFMAT_MAX_PENDING && evaluator->gpu; i++) {
        vops_image_free(evaluator->gpu, &evaluator->uploads[i][0]);
        vops_image_free(evaluator->gpu, &evaluator->uploads[i][1]);
    }
    g_free(evaluator);
}

static gboolean same_size(const VopsShape *a, const VopsShape *b)
{
    return a->width == b->width && a->height == b->height;
}

static VopsStatus resize_pred(VopsEvaluator *evaluator, const VopsImage *pred, const VopsShape *to)
{
    VopsResizeParams params = {pred->shape, pred->shape, VOPS_RESIZE_NEAREST_EXACT};
    params.dst.width = to->width;
    params.dst.height = to->height;
    VopsStatus status = VOPS_OK;
    if (!evaluator->resize || !same_size(&evaluator->resized.shape, to) ||
        memcmp(&evaluator->resize_from, &pred->shape, sizeof pred->shape) != 0) {
        forget_resize(evaluator);
        evaluator->resize_from = pred->shape;
        status = vops_image_alloc(evaluator->context, &params.dst, &evaluator->resized);
        if (status == VOPS_OK)
            status = vops_resize_create(&evaluator->resize, evaluator->context, &params);
    }
    evaluator->last_pred = vops_image_resolve(&evaluator->resized);
    return status == VOPS_OK ? vops_resize_run(evaluator->resize, pred, &evaluator->resized)
                             : status;
}

static gboolean fit_pred(VopsEvaluator *evaluator, const VopsImage *truth, const VopsImage *pred,
                         GError **error)
{
    evaluator->last_pred = *pred;
    if (same_size(&truth->shape, &pred->shape))
        return TRUE;
    if (evaluator->resizes_pred)
        return gst_vops_check(resize_pred(evaluator, pred, &truth->shape), error);
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the pred is %dx%d and the truth %dx%d; set resize-pred=true to bring "
                         "it to the truth's size",
                         pred->shape.width, pred->shape.height, truth->shape.width,
                         truth->shape.height);
}

/* The frames' sizes may keep changing, so the room for them only grows. */
static VopsStatus submit_to_gpu(VopsEvaluator *evaluator, const VopsImage *truth,
                                const VopsImage *pred)
{
    const VopsImage *const sides[] = {truth, pred};
    VopsImage copies[2];
    VopsStatus status = VOPS_OK;
    for (int i = 0; i < 2 && status == VOPS_OK; i++) {
        VopsImage *room = &evaluator->uploads[evaluator->pending][i];
        copies[i] = *sides[i];
        if (sides[i]->memory == VOPS_DEVICE)
            continue;
        if (vops_shape_bytes(&room->shape) < vops_shape_bytes(&sides[i]->shape)) {
            vops_image_free(evaluator->gpu, room);
            status = vops_image_alloc(evaluator->gpu, &sides[i]->shape, room);
        }
        copies[i] = (VopsImage){room->data, sides[i]->shape, .memory = VOPS_DEVICE};
        if (status == VOPS_OK)
            status = vops_image_upload(evaluator->gpu, sides[i], &copies[i]);
    }
    if (status == VOPS_OK)
        status = vops_confmat_submit(evaluator->plan, &copies[0], &copies[1]);
    evaluator->pending += status == VOPS_OK;
    return status;
}

/* The oldest pair's room is the next to be used, so that no more is allocated than is needed. */
static VopsStatus collect_from_gpu(VopsEvaluator *evaluator)
{
    VopsImage freed[2];
    memcpy(freed, evaluator->uploads[0], sizeof freed);
    evaluator->pending--;
    memmove(evaluator->uploads, evaluator->uploads + 1, evaluator->pending * sizeof freed);
    memcpy(evaluator->uploads[evaluator->pending], freed, sizeof freed);
    return vops_confmat_collect(evaluator->plan);
}

static void note_status(VopsEvaluator *evaluator, VopsStatus status)
{
    evaluator->totals->counts = vops_confmat_counts(evaluator->plan);
    evaluator->has_refused_ids = status == VOPS_ERROR_LABEL;
}

static VopsStatus add_to_matrix(VopsEvaluator *evaluator, const VopsPair *pair)
{
    if (pair->cells)
        return vops_confmat_add_cells(evaluator->plan, (const VopsConfmatCell *)pair->cells->data,
                                      pair->cells->len);
    if (!evaluator->gpu)
        return vops_confmat_add(evaluator->plan, &pair->truth, &pair->pred);
    const VopsStatus status = submit_to_gpu(evaluator, &pair->truth, &pair->pred);
    return status == VOPS_OK ? collect_from_gpu(evaluator) : status;
}

static gboolean count(VopsEvaluator *evaluator, const VopsPair *pair, GError **error)
{
    const VopsStatus status = add_to_matrix(evaluator, pair);
    note_status(evaluator, status);
    if (!evaluator->has_refused_ids)
        return gst_vops_check(status, error);
    g_autofree char *advice = vops_advice_for_refused(evaluator->totals, &pair->truth, &pair->pred);
    return GST_VOPS_FAIL(error, STREAM, FORMAT, "%s; %s", vops_last_error(), advice);
}

static void slide_window(VopsEvaluator *evaluator)
{
    g_queue_push_tail(&evaluator->window_frames, g_array_ref(evaluator->frame_counts));
    vops_counts_add(evaluator->window_totals, evaluator->frame_counts, 1);
    while (evaluator->window_frames.length > (guint)evaluator->window) {
        g_autoptr(GArray) oldest = g_queue_pop_head(&evaluator->window_frames);
        vops_counts_add(evaluator->window_totals, oldest, -1);
    }
    evaluator->window_miou = vops_miou_of(evaluator->window_totals);
}

static void rank(VopsEvaluator *evaluator, const char *name)
{
    VopsTotals *totals = evaluator->totals;
    const VopsScores scores = vops_scores_of(evaluator->frame_counts);
    const guint64 frame = totals->frames - 1;
    evaluator->trend[frame % VOPS_TREND_FRAMES] =
        (VopsTrendPoint){scores.miou, evaluator->window_miou};
    evaluator->last_worst = vops_totals_rank_frame(
        totals, &(VopsWorstFrame){(char *)name, frame, scores.miou, scores.pixel_accuracy});
}

static gboolean prepare_scores(const VopsTotals *totals, VopsPair *pair, GError **error)
{
    for (guint i = 0; i < totals->scores->len; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        if (pair->kind == VOPS_TILE && !active.score->takes_tiles)
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "this map is so large that it is scored in pieces, and %s needs "
                                 "it whole; turn that score off",
                                 active.score->title);
        if (active.score->prepare && !active.score->prepare(active.state, totals, pair, error))
            return FALSE;
    }
    return (!pair->segments[VOPS_PRED].is_given && !pair->segments[VOPS_TRUTH].is_given) ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the masks hold segments and not classes; set task=panoptic");
}

static gboolean add_to_scores(const VopsTotals *totals, const VopsPair *pair, const VopsPair *given,
                              GError **error)
{
    for (guint i = 0; i < totals->scores->len; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        if (active.score->add && !active.score->add(active.state, totals, pair, given, error))
            return FALSE;
    }
    return TRUE;
}

/* Every piece goes into the samples at once, so that they always agree with the matrix. */
static void note_counts(VopsEvaluator *evaluator, const VopsPair *pair)
{
    VopsTotals *totals = evaluator->totals;
    g_autoptr(GArray) earlier = evaluator->frame_counts;
    g_autoptr(GArray) counts = vops_counts_present(&totals->counts.frame, totals->counts.classes);
    if (pair->piece > 0 && earlier) {
        evaluator->frame_ignored += totals->counts.frame.ignored;
        vops_totals_extend_sample(totals, counts);
        evaluator->frame_counts = vops_counts_sum(earlier, counts);
    } else {
        vops_totals_add_sample(totals, pair->name, counts);
        evaluator->frame_counts = g_steal_pointer(&counts);
        evaluator->frame_ignored = totals->counts.frame.ignored;
        totals->frames++;
    }
}

/* Runs after the matrix has counted the pair. given is the pair as it was before prepare_scores. */
static gboolean score(VopsEvaluator *evaluator, VopsPair counted, const VopsPair *given,
                      GError **error)
{
    evaluator->last_truth = counted.truth;
    evaluator->last_pred = counted.pred;
    evaluator->last_worst = NULL;
    note_counts(evaluator, given);
    counted.frame_counts = evaluator->frame_counts;
    if (vops_pair_ends_frame(given)) {
        slide_window(evaluator);
        rank(evaluator, given->name);
    }
    return add_to_scores(evaluator->totals, &counted, given, error);
}

gboolean vops_evaluator_add(VopsEvaluator *evaluator, const VopsPair *pair, GError **error)
{
    if (!fit_pred(evaluator, &pair->truth, &pair->pred, error))
        return FALSE;
    VopsPair given = *pair;
    given.pred = evaluator->last_pred;
    given.context = evaluator->context;
    VopsPair counted = given;
    return prepare_scores(evaluator->totals, &counted, error) &&
           count(evaluator, &counted, error) && score(evaluator, counted, &given, error);
}

gboolean vops_evaluator_submit(VopsEvaluator *evaluator, const VopsPair *pair, GError **error)
{
    VopsPair counted = *pair;
    return prepare_scores(evaluator->totals, &counted, error) &&
           gst_vops_check(submit_to_gpu(evaluator, &pair->truth, &pair->pred), error);
}

gboolean vops_evaluator_collect(VopsEvaluator *evaluator, const VopsPair *pair, GError **error)
{
    const VopsStatus status = collect_from_gpu(evaluator);
    note_status(evaluator, status);
    if (evaluator->has_refused_ids)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "%s", vops_last_error());
    return gst_vops_check(status, error) && score(evaluator, *pair, pair, error);
}

void vops_evaluator_cancel(VopsEvaluator *evaluator)
{
    vops_confmat_cancel(evaluator->plan);
    evaluator->pending = 0;
}

void vops_evaluator_print_frame(const VopsEvaluator *evaluator, const char *name, gint64 pts,
                                GString *line)
{
    const GArray *counts = evaluator->frame_counts;
    const VopsScores scores = vops_scores_of(counts);
    g_string_append_printf(line, "{\"format\":1,\"frame\":%" G_GUINT64_FORMAT ",\"pts\":",
                           evaluator->totals->frames - 1);
    if (pts >= 0)
        vops_print_int(line, pts);
    else
        g_string_append(line, "null");
    if (name)
        vops_print_json_string(g_string_append(line, ",\"name\":"), name);
    g_string_append_printf(line, ",\"pixels\":%" G_GUINT64_FORMAT ",\"ignored\":%" G_GUINT64_FORMAT,
                           scores.pixels, evaluator->frame_ignored);
    vops_print_real(g_string_append(line, ",\"miou\":"), scores.miou, "null");
    vops_print_real(g_string_append(line, ",\"pixel_accuracy\":"), scores.pixel_accuracy, "null");
    vops_print_real(g_string_append(line, ",\"window_miou\":"), evaluator->window_miou, "null");
    g_string_append(line, ",\"classes\":[");
    for (guint i = 0; i < counts->len; i++) {
        const VopsClassCount count = g_array_index(counts, VopsClassCount, i);
        g_string_append_printf(line, "%s{\"id\":%d,\"iou\":", i ? "," : "", count.id);
        vops_print_real(line, vops_iou(count), "null");
        g_string_append_c(line, '}');
    }
    g_string_append(line, "]}\n");
}
