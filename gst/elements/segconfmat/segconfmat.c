/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* segconfmat: scores a stream of predicted labels against a stream of true ones.
 *
 *     gst-launch-1.0 segconfmat name=m dataset=voc location=report.json ! fakesink \
 *         foldersrc location=pred ! labeldec ! m.pred  foldersrc location=gt ! labeldec ! m.truth
 */
#include "elements/elements.h"
#include "elements/segconfmat/element.h"
#include "meta/results.h"
#include "report/write.h"
#include "util/error.h"

G_DEFINE_TYPE(GstVopsSegConfmat, gst_vops_seg_confmat, gst_vops_pairing_get_type())

/* Needs the lock. */
static gboolean replace_with_view(GstVopsSegConfmat *self, GstVopsFrame *frame, GError **error)
{
    GstVopsLabelInput *input = &self->inputs[PRED];
    if (!gst_vops_label_input_map(&self->inputs[PRED], &self->backend, frame, "pred", error))
        return FALSE;
    const VopsImage ids = gst_vops_mapper_item(&input->mapper, input->mapper.format.batch - 1);
    g_autoptr(GstCaps) caps = NULL;
    g_autoptr(GstBuffer) picture =
        gst_vops_view_draw(&self->view, self->evaluator, frame, &ids, &caps, error);
    gst_vops_mapper_unmap(&input->mapper);
    return picture && gst_buffer_replace(&frame->buffer, picture) &&
           gst_caps_replace(&frame->caps, caps);
}

/* A pool discards a buffer that comes back while its memory is shared. So the copy that goes on
 * keeps the pending buffer away from its pool. */
static void replace_with_copy(GstVopsFrame *frame)
{
    g_autoptr(GstBuffer) pending = frame->buffer;
    frame->buffer = gst_buffer_copy(pending);
    gst_buffer_add_parent_buffer_meta(frame->buffer, pending);
}

static gboolean output(GstVopsPairing *base, GstVopsFrame *frame, gboolean is_paired,
                       GError **error)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    self->view.shows_photos = gst_vops_pairing_has_side_stream(base);
    HOLD_LOCK(self);
    const gboolean is_pending = is_paired && self->pending.pairs.length > 0;
    g_autoptr(GstStructure) results =
        gst_vops_seg_confmat_describe(self, frame, is_paired && !is_pending);
    if (is_pending)
        replace_with_copy(frame);
    if (self->view.kind != GST_VOPS_VIEW_PRED && !replace_with_view(self, frame, error))
        return FALSE;
    frame->buffer = gst_buffer_make_writable(frame->buffer);
    gst_vops_results_attach(results, frame->buffer, GST_VOPS_SCORES_META);
    return TRUE;
}

static gboolean configure(GstVopsPairing *base, GError **error)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    const Settings *settings = gst_vops_settings_peek(self);
    /* The pending pairs came before the new settings. */
    const gboolean is_settled = gst_vops_seg_confmat_settle(self, 0, error);
    HOLD_LOCK(self);
    self->evaluator->window = settings->window;
    self->evaluator->resizes_pred = settings->resize_pred;
    gst_vops_view_set_kind(&self->view, settings->view);
    /* The mappers go by tensor-layout. */
    gst_clear_caps(&self->inputs[PRED].caps);
    gst_clear_caps(&self->inputs[TRUTH].caps);
    return is_settled;
}

static VopsEvaluator *make_evaluator(GstVopsSegConfmat *self, const Settings *settings,
                                     GError **error)
{
    g_autoptr(VopsClasses) table = gst_vops_classes_resolve(&settings->classes);
    VopsRules rules = settings->rules;
    rules.options = gst_vops_seg_confmat_score_options(self);
    if (!gst_vops_settings_given(settings, "ignore-index") && table->ignore_index >= 0)
        rules.ignore_index = table->ignore_index;
    /* Ignoring 0 means that the ids are as the data set's files have them. */
    g_autoptr(VopsClasses) classes = table->reduces_zero && rules.ignore_index == 0
                                         ? vops_classes_from_one(table)
                                         : vops_classes_ref(table);
    if (rules.classes == 0)
        rules.classes = (int)classes->names->len;
    GST_VOPS_DEBUG(self, "plan: count %d classes (0 means as many as occur), and ignore the id %d",
                   rules.classes, rules.ignore_index);
    self->view.inks = vops_inks_new(classes, rules.ignore_index);
    VopsEvaluator *evaluator = vops_evaluator_new(self->backend.host, &rules, classes, error);
    if (evaluator && self->backend.is_on_cuda &&
        !vops_evaluator_count_on(evaluator, self->backend.context, error))
        g_clear_pointer(&evaluator, vops_evaluator_free);
    return evaluator;
}

static gboolean writes_web_page(const Settings *settings)
{
    const char *path = settings->location.text;
    return settings->html_location.text ||
           (path && vops_report_printer_for(path) == vops_report_print_html);
}

static gboolean open_files(GstVopsSegConfmat *self, const Settings *settings, GError **error)
{
    if (settings->append && !settings->frames_location.text)
        return GST_VOPS_FAIL(
            error, LIBRARY, SETTINGS,
            "append: it applies only to frames-location, because a report is always written whole");
    const char *reports[] = {settings->location.text, settings->html_location.text};
    for (gsize i = 0; i < G_N_ELEMENTS(reports); i++)
        if (reports[i] && !vops_file_check_writable(reports[i], error))
            return FALSE;
    if (settings->frames_location.text)
        self->frames_log =
            vops_log_open(settings->frames_location.text, "", settings->append, error);
    return self->frames_log || !settings->frames_location.text;
}

static void release(GstVopsSegConfmat *self)
{
    gst_vops_label_input_close(&self->inputs[PRED]);
    gst_vops_label_input_close(&self->inputs[TRUTH]);
    gst_vops_aligner_clear(&self->aligner);
    gst_vops_photo_maker_clear(&self->photo_maker);
    g_clear_pointer(&self->frames_log, vops_log_close);
    gst_vops_view_set_kind(&self->view, GST_VOPS_VIEW_PRED);
    g_clear_pointer(&self->view.inks, g_free);
    gst_vops_backend_stop(&self->backend);
}

static gboolean start(GstVopsPairing *base)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    if (!gst_vops_backend_start(&self->backend))
        return FALSE;
    const Settings *settings = gst_vops_settings_peek(self);
    GError *error = NULL;
    VopsEvaluator *evaluator =
        open_files(self, settings, &error) ? make_evaluator(self, settings, &error) : NULL;
    if (!evaluator) {
        gst_vops_post_error(self, error);
        release(self);
        return FALSE;
    }
    if (settings->inputs.text)
        vops_inputs_parse(&evaluator->totals->inputs, settings->inputs.text, NULL);
    self->draws_thumbnails = writes_web_page(settings);
    self->ignore_index = evaluator->totals->rules.ignore_index;
    self->classes_grow = evaluator->totals->rules.classes == 0;
    g_mutex_lock(&self->lock);
    self->evaluator = evaluator;
    g_mutex_unlock(&self->lock);
    self->timer = (GstVopsMessageTimer){0};
    self->pairs = 0;
    self->has_reported = self->has_warned_of_numbering = self->has_warned_of_unseen = FALSE;
    self->has_warned_of_one_pixel = self->has_warned_of_grid = FALSE;
    self->has_warned_of_ids[PRED] = self->has_warned_of_ids[TRUTH] = FALSE;
    gst_vops_aligner_init(&self->aligner, self, "pred", "truth");
    gst_vops_photo_maker_init(&self->photo_maker, self);
    return configure(base, NULL);
}

static void stop(GstVopsPairing *base)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    GError *error = NULL;
    if (!gst_vops_seg_confmat_settle(self, 0, &error))
        gst_vops_post_error(self, g_steal_pointer(&error));
    if (!gst_vops_seg_confmat_break_off(self, &error))
        gst_vops_post_error(self, error);
    g_mutex_lock(&self->lock);
    gst_clear_structure(&self->last_stats);
    self->last_stats = gst_vops_seg_confmat_describe_totals(self);
    g_clear_pointer(&self->evaluator, vops_evaluator_free);
    g_mutex_unlock(&self->lock);
    release(self);
}

static void finalize(GObject *object)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(object);
    gst_clear_structure(&self->last_stats);
    g_mutex_clear(&self->lock);
    G_OBJECT_CLASS(gst_vops_seg_confmat_parent_class)->finalize(object);
}

static void gst_vops_seg_confmat_class_init(GstVopsSegConfmatClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Segmentation confusion matrix", "Filter/Analyzer/Video",
        "Scores predicted labels against the truth, and reports the mIoU and the confusion matrix.",
        GST_VOPS_AUTHOR);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gst_vops_seg_confmat_install(klass);

    GstVopsPairingClass *pairing = GST_VOPS_PAIRING_CLASS(klass);
    pairing->pairs_late = TRUE;
    pairing->start = start;
    pairing->stop = stop;
    pairing->configure = configure;
    pairing->pair = gst_vops_seg_confmat_pair;
    pairing->output = output;
    pairing->finish = gst_vops_seg_confmat_finish;
}

static void gst_vops_seg_confmat_init(GstVopsSegConfmat *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_backend_init(&self->backend, self);
    g_mutex_init(&self->lock);
}
