/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an application sees of segconfmat: its properties, pads and signal. */
#include "elements/segconfmat/element.h"
#include "report/write.h"

#define SRC_CAPS GST_VOPS_LABEL_CAPS "; " GST_VIDEO_CAPS_MAKE("{ BGRx, xRGB }")

static void get_stats(GstElement *element, GValue *value)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(element);
    HOLD_LOCK(self);
    gst_vops_seg_confmat_collect(self, 0);
    if (self->evaluator)
        g_value_take_boxed(value, gst_vops_seg_confmat_describe_totals(self));
    else
        g_value_set_boxed(value, self->last_stats);
}

static void get_report(GstElement *element, GValue *value)
{
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(element);
    HOLD_LOCK(self);
    gst_vops_seg_confmat_collect(self, 0);
    if (!self->evaluator)
        return;
    GString *text = g_string_new(NULL);
    vops_report_print_json(text, gst_vops_seg_confmat_totals(self));
    g_value_take_string(value, g_string_free(text, FALSE));
}

static void reset(GstVopsSegConfmat *self)
{
    HOLD_LOCK(self);
    gst_vops_seg_confmat_collect(self, 0);
    if (self->evaluator)
        vops_evaluator_reset(self->evaluator);
    gst_vops_pairing_reset_unpaired(&self->parent);
}

static GBytes *check_inputs(const char *text, GError **error)
{
    g_auto(VopsInputs) inputs = {0};
    return vops_inputs_parse(&inputs, text, error) ? g_bytes_new(NULL, 0) : NULL;
}

static const GEnumValue views[] = {
    {GST_VOPS_VIEW_PRED, "Send the prediction unchanged.", "pred"},
    {GST_VOPS_VIEW_ERRORS, "Send a picture that shows the wrong pixels in red.", "errors"},
    {GST_VOPS_VIEW_MATRIX, "Send a picture of the confusion matrix.", "matrix"},
    {GST_VOPS_VIEW_DASHBOARD,
     "Send a dashboard with the frame, the matrix, the classes and the score over time.",
     "dashboard"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"num-classes",
     "The number of classes. With 0, it comes from dataset or classes-location, or else from the "
     "ids that occur.",
     GST_VOPS_INT, FIELD(rules.classes), GST_VOPS_FIXED, .high = VOPS_MAX_CLASSES},
    {"ignore-index",
     "Pixels whose truth has this id are not counted. With -1, all pixels are counted.",
     GST_VOPS_INT, FIELD(rules.ignore_index), GST_VOPS_FIXED, VOPS_USUAL_IGNORE_INDEX, -1,
     G_MAXUINT16},
    {"resize-pred",
     "Resize a prediction to the truth's size if they differ. The method is nearest-exact.",
     GST_VOPS_BOOLEAN, FIELD(resize_pred)},
    {"geometry",
     "How to place a prediction on a truth that was cropped, padded or warped in a different way.",
     GST_VOPS_ENUM, FIELD(geometry), .values = gst_vops_geometries},
    {"window", "How many of the latest frames the sliding score covers.", GST_VOPS_INT,
     FIELD(window), GST_VOPS_CONTROLLABLE, 30, 1, 1000000},
    {"view", "What to send from the source pad.", GST_VOPS_ENUM, FIELD(view), .values = views},
    {"location",
     "The file to write the report to. It is CSV or HTML if its name ends with .csv or .html, and "
     "JSON otherwise. Use - for standard output.",
     GST_VOPS_TEXT, FIELD(location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"html-location", "A file to write a second copy of the report to, as a web page.",
     GST_VOPS_TEXT, FIELD(html_location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"inputs", "The inputs to name in the report, such as pred=drive.mp4,truth=gt,model=seg.onnx.",
     GST_VOPS_TEXT, FIELD(inputs), GST_VOPS_FIXED, .parse = check_inputs},
    {"frames-location", "A file to write each pair's results to, as one line of JSON.",
     GST_VOPS_TEXT, FIELD(frames_location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES},
    {"append", "Add to an existing file at frames-location instead of replacing it.",
     GST_VOPS_BOOLEAN, FIELD(append), GST_VOPS_FIXED},
    /* Not bounded: GLib would pass over a percentage with a mere warning, and open the gate. */
    {"min-miou", "Post an error if the final mIoU is below this value, which is from 0 to 1.",
     GST_VOPS_DOUBLE, FIELD(min_miou), GST_VOPS_CONTROLLABLE, .high = G_MAXDOUBLE},
    {"bootstrap",
     "How many bootstrap resamples to use for the confidence interval of mIoU. With 0, the report "
     "has no interval.",
     GST_VOPS_INT, FIELD(rules.resamples), GST_VOPS_FIXED, VOPS_USUAL_RESAMPLES,
     .high = VOPS_MOST_RESAMPLES},
    {"seed", "The seed of the bootstrap resamples.", GST_VOPS_INT, FIELD(rules.seed),
     GST_VOPS_FIXED, .high = G_MAXINT},
    /* One more pair is pending between its submission and the collection of the oldest. */
    {"pending-frames",
     "How many frames may go on before the GPU has counted them. Their meta then has the scores of "
     "earlier frames.",
     GST_VOPS_INT, FIELD(pending_frames), .high = VOPS_CONFMAT_MAX_PENDING - 1},
    {"stats", "The totals so far, including the confusion matrix.", GST_VOPS_REPORT,
     .type = gst_structure_get_type, .get = get_stats},
    {"report", "The JSON report of the frames so far. It can be read until the element stops.",
     GST_VOPS_REPORT, .get = get_report},
    {0},
};

static void install_score_options(GstVopsSegConfmatClass *klass)
{
    static const GstVopsKind kinds[] = {
        [VOPS_OPTION_FLAG] = GST_VOPS_BOOLEAN, [VOPS_OPTION_INT] = GST_VOPS_INT,
        [VOPS_OPTION_REAL] = GST_VOPS_DOUBLE,  [VOPS_OPTION_CHOICE] = GST_VOPS_ENUM,
        [VOPS_OPTION_TEXT] = GST_VOPS_TEXT,    [VOPS_OPTION_FILE] = GST_VOPS_TEXT,
    };
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        const GstVopsProperty table[] = {
            {option->name, option->help, kinds[option->kind], i * sizeof(ScoreProperty),
             GST_VOPS_FIXED, option->initial, option->low, option->high, option->choices,
             option->check,
             .file = option->kind == VOPS_OPTION_FILE ? GST_VOPS_READS : GST_VOPS_NO_FILE},
            {0},
        };
        gst_vops_settings_install(klass, table, FIELD(score_options));
    }
}

VopsScoreOptions gst_vops_seg_confmat_score_options(GstVopsSegConfmat *self)
{
    VopsScoreOptions options = vops_score_options_default();
    const VopsScoreOption *option;
    for (int i = 0; (option = vops_score_option_at(i)); i++) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(self), option->name, &value);
        vops_score_options_set(&options, i, &value);
    }
    return options;
}

void gst_vops_seg_confmat_install(GstVopsSegConfmatClass *klass)
{
    gst_vops_backend_install(klass);
    gst_vops_settings_install(klass, properties, 0);
    install_score_options(klass);
    gst_vops_classes_install(klass, FIELD(classes));
    gst_vops_messages_install(klass, FIELD(messages), 100 * GST_MSECOND);
    gst_vops_pairing_install(klass, FIELD(pairing), "pred", GST_VOPS_LABEL_INPUT_CAPS, "truth",
                             GST_VOPS_LABEL_INPUT_CAPS, SRC_CAPS);
    GstVopsPairingClass *pairing = (GstVopsPairingClass *)klass;
    pairing->lead_takes_ids = pairing->other_takes_ids = TRUE;
    gst_vops_pairing_install_side_pad(klass, "video", GST_VOPS_PHOTO_CAPS);
    g_signal_new_class_handler("reset", G_TYPE_FROM_CLASS(klass),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(reset), NULL, NULL,
                               NULL, G_TYPE_NONE, 0);
}
