/* segconfmat: scores a stream of predicted labels against a stream of true ones.
 *
 *     gst-launch-1.0 segconfmat name=m dataset=voc location=report.json ! fakesink \
 *         foldersrc location=pred ! labeldec ! m.pred  foldersrc location=gt ! labeldec ! m.truth
 */
#include <math.h>

#include "base/pairing/pairing.h"
#include "draw/thumbnails.h"
#include "elements/elements.h"
#include "elements/segconfmat/view.h"
#include "frame/mapper.h"
#include "meta/labels.h"
#include "meta/name.h"
#include "meta/results.h"
#include "model/blendcheck.h"
#include "props/classes.h"
#include "props/messages.h"
#include "report/write.h"
#include "scores/advice.h"
#include "util/error.h"
#include "util/writefile.h"

#define LABEL_CAPS                                                                                 \
    GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE, GRAY16_BE }")                                         \
    "; " GST_VOPS_TENSOR_CAPS("{ uint8, uint16 }")
#define SRC_CAPS LABEL_CAPS "; " GST_VIDEO_CAPS_MAKE("{ BGRx, xRGB }")

enum {
    PRED = GST_VOPS_LEAD,
    TRUTH = GST_VOPS_OTHER,
    /* A live stream may never end, so its totals are also judged after so many pairs. */
    EARLY_ADVICE_PAIRS = 30,
};

static const char *const side_names[] = {"pred", "truth"};

typedef struct Settings {
    GstVopsBackendSettings backend;
    GstVopsPairingSettings pairing;
    GstVopsClassSettings classes;
    GstVopsMessageSettings messages;
    VopsRules rules;
    gboolean resize_pred, append;
    int window;
    GstVopsViewKind view;
    GstVopsText location, html_location, frames_location;
    double min_miou;
} Settings;

typedef struct Input {
    GstVopsMapper mapper;
    GstCaps *caps; /* that the mapper is open for */
    gboolean has_warned;
} Input;

G_DECLARE_FINAL_TYPE(GstVopsSegConfmat, gst_vops_seg_confmat, GST_VOPS, SEG_CONFMAT, GstVopsPairing)

struct _GstVopsSegConfmat {
    GstVopsPairing parent;
    GstVopsBackend backend;
    Input inputs[2];
    GstVopsView view;
    VopsLog *frames_log;
    GstVopsMessageTimer timer;
    guint64 pairs;
    gboolean draws_thumbnails, classes_grow, has_reported, has_warned_of_numbering;

    /* Never held while a message is posted, whose handler may read the totals. */
    GMutex lock;
    VopsEvaluator *evaluator; /* between start and stop */
    GstStructure *last_stats; /* after that */
};

G_DEFINE_TYPE(GstVopsSegConfmat, gst_vops_seg_confmat, gst_vops_pairing_get_type())

#define HOLD_LOCK(self)                                                                            \
    g_autoptr(GMutexLocker) G_GNUC_UNUSED held = g_mutex_locker_new(&(self)->lock)

/* Results. All of these need the lock. */

static VopsTotals *current_totals(GstVopsSegConfmat *self)
{
    VopsTotals *totals = self->evaluator->totals;
    totals->unpaired_pred = gst_vops_pairing_unpaired(&self->parent, GST_VOPS_LEAD);
    totals->unpaired_truth = gst_vops_pairing_unpaired(&self->parent, GST_VOPS_OTHER);
    return totals;
}

/* frame may be NULL. is_counted says that it was the last one to be counted. */
static GstStructure *describe(GstVopsSegConfmat *self, const GstVopsFrame *frame,
                              gboolean is_counted)
{
    const VopsTotals *totals = current_totals(self);
    const GArray *last = self->evaluator->frame_counts;
    const VopsScores scores = vops_totals_scores(totals);
    GstStructure *results =
        gst_vops_results_new(self, MAX(totals->frames, 1) - 1, frame ? frame->buffer : NULL,
                             frame ? &frame->segment : NULL);
    gst_structure_set(results, "frames", G_TYPE_UINT64, totals->frames, "miou", G_TYPE_DOUBLE,
                      scores.miou, "pixel-accuracy", G_TYPE_DOUBLE, scores.pixel_accuracy,
                      "frame-miou", G_TYPE_DOUBLE, is_counted && last ? vops_miou_of(last) : NAN,
                      "window-miou", G_TYPE_DOUBLE, self->evaluator->window_miou, "unpaired-pred",
                      G_TYPE_UINT64, totals->unpaired_pred, "unpaired-truth", G_TYPE_UINT64,
                      totals->unpaired_truth, "final", G_TYPE_BOOLEAN, FALSE, NULL);
    return results;
}

static GstStructure *describe_totals(GstVopsSegConfmat *self)
{
    GstStructure *results = describe(self, NULL, TRUE);
    const VopsConfmatCounts *counts = &self->evaluator->totals->counts;
    const gsize row_bytes = counts->classes * sizeof *counts->matrix;
    GByteArray *matrix = g_byte_array_sized_new(row_bytes * counts->classes);
    for (int truth = 0; truth < counts->classes; truth++)
        g_byte_array_append(matrix, (const guint8 *)(counts->matrix + truth * counts->stride),
                            row_bytes);
    gst_structure_set(results, "n-classes", G_TYPE_INT, counts->classes, "pixels", G_TYPE_UINT64,
                      vops_totals_scores(self->evaluator->totals).pixels, "ignored", G_TYPE_UINT64,
                      counts->total.ignored, NULL);
    gst_vops_results_take_table(results, "matrix", g_byte_array_free_to_bytes(matrix));
    gst_vops_results_take_table(results, "missed", g_bytes_new(counts->missed, row_bytes));
    return results;
}

/* Properties. */

static void get_stats(GstElement *element, GValue *value)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(element);
    HOLD_LOCK(self);
    if (self->evaluator)
        g_value_take_boxed(value, describe_totals(self));
    else
        g_value_set_boxed(value, self->last_stats);
}

static void get_report(GstElement *element, GValue *value)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(element);
    HOLD_LOCK(self);
    if (!self->evaluator)
        return;
    GString *text = g_string_new(NULL);
    vops_report_print_json(text, current_totals(self));
    g_value_take_string(value, g_string_free(text, FALSE));
}

static void reset(GstVopsSegConfmat *self)
{
    HOLD_LOCK(self);
    if (self->evaluator)
        vops_evaluator_reset(self->evaluator);
    gst_vops_pairing_reset_unpaired(&self->parent);
}

static const GEnumValue views[] = {
    {GST_VOPS_VIEW_PRED, "The prediction, as it came", "pred"},
    {GST_VOPS_VIEW_ERRORS, "The wrong pixels, in red", "errors"},
    {GST_VOPS_VIEW_MATRIX, "The confusion matrix", "matrix"},
    {GST_VOPS_VIEW_DASHBOARD, "Prediction, errors, matrix, classes and the score over time",
     "dashboard"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"num-classes", "0 = from dataset or classes-location, else as many as occur", GST_VOPS_INT,
     FIELD(rules.classes), GST_VOPS_FIXED, .high = VOPS_MAX_CLASSES},
    {"ignore-index", "Truth with this id is not counted; -1 = none", GST_VOPS_INT,
     FIELD(rules.ignore_index), GST_VOPS_FIXED, VOPS_USUAL_IGNORE_INDEX, -1, G_MAXUINT16},
    {"resize-pred", "Bring a prediction of another size to the truth's, by nearest-exact",
     GST_VOPS_BOOLEAN, FIELD(resize_pred)},
    {"window", "The frames in the sliding score", GST_VOPS_INT, FIELD(window),
     GST_VOPS_CONTROLLABLE, 30, 1, 1000000},
    {"view", "What goes to the source pad", GST_VOPS_ENUM, FIELD(view), .values = views},
    {"location", "The report: .csv, .html, else JSON; - is standard output", GST_VOPS_TEXT,
     FIELD(location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"html-location", "A second copy of the report, as a web page", GST_VOPS_TEXT,
     FIELD(html_location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"frames-location", "A file that gets a line of JSON for each pair", GST_VOPS_TEXT,
     FIELD(frames_location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"append", "Add to an earlier file at frames-location, instead of replacing it",
     GST_VOPS_BOOLEAN, FIELD(append), GST_VOPS_FIXED},
    /* Not bounded: GLib would pass over a percentage with a mere warning, and open the gate. */
    {"min-miou", "A lower final mIoU is an error; from 0 to 1", GST_VOPS_DOUBLE, FIELD(min_miou),
     GST_VOPS_CONTROLLABLE, .high = G_MAXDOUBLE},
    {"boundary-ratio", "Boundary IoU, in a band of this share of the diagonal (0.02); 0 = off",
     GST_VOPS_DOUBLE, FIELD(rules.boundary_ratio), GST_VOPS_FIXED, .high = 1},
    {"consistency-frames", "Video consistency (mVC) over so many frames (8 or 16); 0 = off",
     GST_VOPS_INT, FIELD(rules.consistency_frames), GST_VOPS_FIXED,
     .high = VOPS_MOST_CONSISTENCY_FRAMES},
    {"bootstrap", "The resamples behind the report's interval for mIoU; 0 = none", GST_VOPS_INT,
     FIELD(rules.resamples), GST_VOPS_FIXED, 1000, .high = VOPS_MOST_RESAMPLES},
    {"seed", "Of the bootstrap", GST_VOPS_INT, FIELD(rules.seed), GST_VOPS_FIXED, .high = G_MAXINT},
    {"stats", "The running totals, with the matrix", GST_VOPS_REPORT,
     .type = gst_structure_get_type, .get = get_stats},
    {"report", "The JSON report as it stands now, until the element stops", GST_VOPS_REPORT,
     .get = get_report},
    {0},
};

/* Frames. */

static gboolean map_input(GstVopsSegConfmat *self, int side, const GstVopsFrame *frame,
                          GError **error)
{
    Input *input = &self->inputs[side];
    if (input->caps != frame->caps) {
        gst_clear_caps(&input->caps);
        if (!gst_vops_mapper_open(&input->mapper, &self->backend, frame->caps, error))
            return FALSE;
        gst_vops_mapper_keep_on_host(&input->mapper);
        if (input->mapper.format.channels != 1)
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "the %s has %d channels, where ids have one; put labeldec first",
                                 side_names[side], input->mapper.format.channels);
        input->caps = gst_caps_ref(frame->caps);
    }
    return gst_vops_mapper_map(&input->mapper, frame->buffer, GST_MAP_READ, error);
}

static VopsImage item_of(const Input *input, int item)
{
    VopsImage image = vops_image_resolve(&input->mapper.planes[0]);
    image.data = (guint8 *)image.data + item * image.item_stride;
    image.shape.batch = 1;
    return image;
}

/* Spoiled ids raise no error as long as they fall within the classes. */
static void warn_of_spoiled_ids(GstVopsSegConfmat *self, int side, const GstVopsFrame *frame)
{
    Input *input = &self->inputs[side];
    const VopsImage ids = item_of(input, 0);
    g_autoptr(GError) mismatch = NULL;
    if (input->has_warned)
        return;
    gst_vops_labels_check(frame->buffer, ids.shape.width, ids.shape.height, ids.shape.depth,
                          &mismatch);
    g_autofree char *advice = NULL;
    if (mismatch)
        advice = g_strdup_printf("%s: %s", side_names[side], mismatch->message);
    else if (vops_blend_check_is_due(self->pairs))
        advice = vops_advice_for_spoiled((VopsSide)side, &ids, self->classes_grow && !self->pairs);
    if (!advice)
        return;
    input->has_warned = TRUE;
    g_autofree char *title = gst_vops_frame_title(frame);
    gst_vops_warn(self, "%s: %s", title, advice);
}

static void warn_of_numbering(GstVopsSegConfmat *self)
{
    if (self->has_warned_of_numbering)
        return;
    g_mutex_lock(&self->lock);
    g_autofree char *advice = vops_advice_for_numbering(self->evaluator->totals);
    g_mutex_unlock(&self->lock);
    self->has_warned_of_numbering = advice != NULL;
    if (advice)
        gst_vops_warn(self, "%s", advice);
}

/* Needs the lock. */
static gboolean count_items(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2],
                            GError **error)
{
    const int items = self->inputs[PRED].mapper.format.batch;
    if (items != self->inputs[TRUTH].mapper.format.batch)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the pred is a batch of %d and the truth of %d; labeldec splits "
                             "batches into frames",
                             items, self->inputs[TRUTH].mapper.format.batch);
    const char *name = gst_vops_name_get(frames[TRUTH]->buffer);
    if (!name)
        name = gst_vops_name_get(frames[PRED]->buffer);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int item = 0; item < items; item++) {
        g_autofree char *own_name =
            name && items > 1 ? g_strdup_printf("%s_%d", name, item) : g_strdup(name);
        const VopsImage truth = item_of(&self->inputs[TRUTH], item);
        const VopsImage pred = item_of(&self->inputs[PRED], item);
        if (!vops_evaluator_add(self->evaluator, own_name, &truth, &pred, error))
            return FALSE;
        if (self->draws_thumbnails && self->evaluator->last_worst)
            vops_thumbnails_draw(self->evaluator->last_worst, self->view.inks, &truth,
                                 &self->evaluator->last_pred);
        if (item == items - 1)
            gst_vops_view_note_pair(&self->view, self->evaluator, &truth);
        if (self->frames_log)
            vops_evaluator_print_frame(self->evaluator, own_name,
                                       (gint64)GST_BUFFER_PTS(frames[PRED]->buffer), lines);
    }
    return !self->frames_log || vops_log_write(self->frames_log, lines, error);
}

/* Sets message if one is due. */
static gboolean count_pair(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2],
                           GstStructure **message, GError **error)
{
    HOLD_LOCK(self);
    VopsTotals *totals = self->evaluator->totals;
    for (VopsSide side = VOPS_PRED; side <= VOPS_TRUTH && totals->frames == 0; side++) {
        double threshold;
        const char *map = gst_vops_labels_get_decoding(frames[side]->buffer, &threshold);
        vops_totals_set_decoding(totals, side, map, threshold);
    }
    gst_vops_backend_begin(&self->backend);
    const gboolean is_counted = count_items(self, frames, error);
    gst_vops_backend_end(&self->backend);
    const Settings *settings = gst_vops_settings_peek(self);
    if (is_counted && gst_vops_message_is_due(&settings->messages, &self->timer,
                                              frames[PRED]->buffer, &frames[PRED]->segment))
        *message = describe(self, frames[PRED], TRUE);
    return is_counted;
}

static char *title_of_pair(const GstVopsFrame *pred, const GstVopsFrame *truth)
{
    const char *pred_name = gst_vops_name_get(pred->buffer);
    const char *truth_name = gst_vops_name_get(truth->buffer);
    if (pred_name && truth_name && !g_str_equal(pred_name, truth_name))
        return g_strdup_printf("frame %s of pred and %s of truth", pred_name, truth_name);
    return gst_vops_frame_title(truth_name ? truth : pred);
}

static gboolean pair(GstVopsPairing *base, GstVopsFrame *pred, const GstVopsFrame *truth,
                     GError **error)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    const GstVopsFrame *const frames[2] = {pred, truth};
    GstStructure *message = NULL;
    self->has_reported = FALSE;
    const gboolean is_counted = map_input(self, PRED, pred, error) &&
                                map_input(self, TRUTH, truth, error) &&
                                count_pair(self, frames, &message, error);
    for (int side = PRED; side <= TRUTH; side++) {
        if (is_counted)
            warn_of_spoiled_ids(self, side, frames[side]);
        gst_vops_mapper_unmap(&self->inputs[side].mapper);
    }
    if (!is_counted) {
        g_autofree char *title = title_of_pair(pred, truth);
        g_prefix_error(error, "%s: ", title);
        return FALSE;
    }
    if (++self->pairs == EARLY_ADVICE_PAIRS)
        warn_of_numbering(self);
    if (message)
        gst_vops_message_post(self, message, TRUE);
    return TRUE;
}

/* Needs the lock. */
static gboolean replace_with_view(GstVopsSegConfmat *self, GstVopsFrame *frame, GError **error)
{
    Input *input = &self->inputs[PRED];
    if (!map_input(self, PRED, frame, error))
        return FALSE;
    const VopsImage ids = item_of(input, input->mapper.format.batch - 1);
    g_autoptr(GstCaps) caps = NULL;
    g_autoptr(GstBuffer) picture =
        gst_vops_view_draw(&self->view, self->evaluator, frame, &ids, &caps, error);
    gst_vops_mapper_unmap(&input->mapper);
    return picture && gst_buffer_replace(&frame->buffer, picture) &&
           gst_caps_replace(&frame->caps, caps);
}

static gboolean output(GstVopsPairing *base, GstVopsFrame *frame, gboolean is_paired,
                       GError **error)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    HOLD_LOCK(self);
    g_autoptr(GstStructure) results = describe(self, frame, is_paired);
    if (self->view.kind != GST_VOPS_VIEW_PRED && !replace_with_view(self, frame, error))
        return FALSE;
    frame->buffer = gst_buffer_make_writable(frame->buffer);
    gst_vops_results_attach(results, frame->buffer, GST_VOPS_SCORES_META);
    return TRUE;
}

/* The end. */

/* A run that scored nothing, as after a typo in a path, is not worth an earlier report. */
static gboolean save(const char *path, VopsReportPrinter printer, VopsTotals *totals,
                     GError **error)
{
    if (!path || (totals->frames == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return TRUE;
    return vops_report_save(path, printer ? printer : vops_report_printer_for(path), totals, error);
}

/* Writes the report and posts the last message, whichever way the stream has ended. */
static gboolean conclude(GstVopsSegConfmat *self, gboolean is_complete, double *miou,
                         GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const char *path = settings->location.text, *page = settings->html_location.text;
    g_mutex_lock(&self->lock);
    VopsTotals *totals = current_totals(self);
    const gboolean has_frames = totals->frames > 0;
    totals->is_complete = is_complete && has_frames;
    const gboolean is_saved =
        save(path, NULL, totals, error) && save(page, vops_report_print_html, totals, error);
    GstStructure *results = describe_totals(self);
    g_autofree char *advice = vops_advice_for_totals(totals);
    *miou = vops_totals_scores(totals).miou;
    g_mutex_unlock(&self->lock);

    self->has_reported = TRUE;
    warn_of_numbering(self);
    if (advice && !self->has_warned_of_numbering)
        gst_vops_warn(self, "%s", advice);
    gst_structure_set(results, "final", G_TYPE_BOOLEAN, TRUE, "complete", G_TYPE_BOOLEAN,
                      is_complete && has_frames, NULL);
    gst_vops_message_post(self, results, settings->messages.post_messages);
    return is_saved && (has_frames || !is_complete ||
                        GST_VOPS_FAIL(error, STREAM, FAILED,
                                      "no frame found its partner, so there is no score; check the "
                                      "two inputs and pairing"));
}

static gboolean finish(GstVopsPairing *base, gboolean is_complete, GError **error)
{
    const double least = ((const Settings *)gst_vops_settings_peek(base))->min_miou;
    double miou;
    if (!conclude(GST_VOPS_SEG_CONFMAT(base), is_complete, &miou, error))
        return FALSE;
    char texts[2][G_ASCII_DTOSTR_BUF_SIZE];
    return !is_complete || least == 0 || miou >= least ||
           GST_VOPS_FAIL(error, STREAM, FAILED, "mIoU is %s, below min-miou=%s",
                         g_ascii_formatd(texts[0], sizeof *texts, "%.6f", miou),
                         g_ascii_formatd(texts[1], sizeof *texts, "%g", least));
}

/* Life cycle. */

static gboolean configure(GstVopsPairing *base, G_GNUC_UNUSED GError **error)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    const Settings *settings = gst_vops_settings_peek(self);
    HOLD_LOCK(self);
    self->evaluator->window = settings->window;
    self->evaluator->resizes_pred = settings->resize_pred;
    gst_vops_view_set_kind(&self->view, settings->view);
    /* The mappers go by tensor-layout. */
    gst_clear_caps(&self->inputs[PRED].caps);
    gst_clear_caps(&self->inputs[TRUTH].caps);
    return TRUE;
}

static VopsEvaluator *make_evaluator(GstVopsSegConfmat *self, const Settings *settings,
                                     GError **error)
{
    g_autoptr(VopsClasses) table = gst_vops_classes_resolve(&settings->classes);
    VopsRules rules = settings->rules;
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
    return vops_evaluator_new(self->backend.context, &rules, classes, error);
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
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "append: it is for frames-location; a report is written whole");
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
    for (int side = PRED; side <= TRUTH; side++) {
        gst_vops_mapper_close(&self->inputs[side].mapper);
        gst_clear_caps(&self->inputs[side].caps);
        self->inputs[side] = (Input){0};
    }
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
    self->draws_thumbnails = writes_web_page(settings);
    self->classes_grow = evaluator->totals->rules.classes == 0;
    g_mutex_lock(&self->lock);
    self->evaluator = evaluator;
    g_mutex_unlock(&self->lock);
    self->timer = (GstVopsMessageTimer){0};
    self->pairs = 0;
    self->has_reported = self->has_warned_of_numbering = FALSE;
    return configure(base, NULL);
}

static void stop(GstVopsPairing *base)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    GError *error = NULL;
    double miou;
    if (!self->has_reported && !conclude(self, FALSE, &miou, &error))
        gst_vops_post_error(self, error);
    g_mutex_lock(&self->lock);
    gst_clear_structure(&self->last_stats);
    self->last_stats = describe_totals(self);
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
        "Scores predicted labels against true ones: mIoU, the matrix, reports and pictures",
        GST_VOPS_AUTHOR);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    gst_vops_backend_install(klass);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_classes_install(klass, FIELD(classes));
    gst_vops_messages_install(klass, FIELD(messages), 100 * GST_MSECOND);
    gst_vops_pairing_install(klass, FIELD(pairing), side_names[PRED], LABEL_CAPS, side_names[TRUTH],
                             LABEL_CAPS, SRC_CAPS);
    g_signal_new_class_handler("reset", G_TYPE_FROM_CLASS(klass),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(reset), NULL, NULL,
                               NULL, G_TYPE_NONE, 0);

    GstVopsPairingClass *pairing = GST_VOPS_PAIRING_CLASS(klass);
    pairing->pairs_late = TRUE;
    pairing->start = start;
    pairing->stop = stop;
    pairing->configure = configure;
    pairing->pair = pair;
    pairing->output = output;
    pairing->finish = finish;
}

static void gst_vops_seg_confmat_init(GstVopsSegConfmat *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_backend_init(&self->backend, self);
    g_mutex_init(&self->lock);
}
