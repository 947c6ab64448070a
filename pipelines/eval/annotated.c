/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "annotated.h"

#include "formats/boxes/classmask.h"
#include "formats/classes/read.h"
#include "meta/name.h"
#include "notice.h"
#include "tempfile.h"
#include "util/error.h"
#include "util/printnumber.h"
#include "util/readfile.h"
#include "util/writefile.h"

struct Annotated {
    const Options *options;
    VopsAnnotations *annotations;
    GArray *listing;
    GHashTable *frames; /* VopsAnnotated, by its path in the listing */
    const Files *files;
    VopsClassMasks masks;
    TempFile *names; /* for the scorer; may be NULL */
    guint next_paired, next_lone;
};

static const VopsListedFile *listed_at(const GArray *listing, guint index)
{
    return index < listing->len ? &g_array_index(listing, VopsListedFile, index) : NULL;
}

/* Reading. */

static gboolean has_masks(const char *folder)
{
    g_autoptr(GArray) found = vops_file_list_find(folder, &(VopsTextOptions){0}, NULL);
    for (guint i = 0; found && i < found->len; i++)
        if (vops_file_kind_by_name(listed_at(found, i)->path) != VOPS_FILE_JPEG)
            return TRUE;
    return FALSE;
}

static gboolean is_annotation_file(const char *path)
{
    return !g_file_test(path, G_FILE_TEST_IS_DIR) &&
           (vops_path_has_extension(path, ".json") || vops_path_has_extension(path, ".xml") ||
            vops_path_has_extension(path, ".yaml") || vops_path_has_extension(path, ".yml"));
}

static gboolean has_annotation_files(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (is_annotation_file(name) || vops_path_has_extension(name, ".txt"))
            return TRUE;
    return FALSE;
}

/* JPEG files are masks only with a threshold, and are otherwise the photos that were annotated. */
static gboolean is_annotated(const Options *options)
{
    const char *path = options->arguments[TRUTH];
    if (options->truth_is_annotated || is_annotation_file(path))
        return TRUE;
    return g_strcmp0(options_get(options, "truth-map"), "binary") != 0 &&
           has_annotation_files(path) && !has_masks(path);
}

static gboolean list_frames(Annotated *truth, GError **error)
{
    const VopsAnnotations *annotations = truth->annotations;
    if (!annotations->has_outlines && !annotations->info->has_oriented_boxes)
        return VOPS_FILE_FAIL(
            error, "%s has no polygons or masks, so it cannot be the truth of a segmentation%s",
            annotations->path,
            vops_path_has_extension(annotations->path, ".json")
                ? "; if it is in COCO's panoptic format, add --task panoptic"
                : "");
    for (guint i = 0; i < annotations->frames->len; i++) {
        VopsAnnotated *frame = annotations->frames->pdata[i];
        if (!frame->name)
            return VOPS_FILE_FAIL(
                error,
                "%s does not name its pictures, so they cannot be paired with the predictions",
                annotations->path);
        const VopsListedFile listed = {g_strconcat(annotations->path, "/", frame->name, NULL),
                                       g_path_get_basename(frame->name)};
        g_array_append_val(truth->listing, listed);
        g_hash_table_insert(truth->frames, listed.path, frame);
    }
    return TRUE;
}

gboolean annotated_open(Annotated **truth, const Options *options, GError **error)
{
    *truth = NULL;
    if (!is_annotated(options))
        return TRUE;
    g_autoptr(GError) warning = NULL;
    const VopsTextOptions text = options_for_text(options, &warning);
    Annotated *opened = *truth = g_new(Annotated, 1);
    *opened = (Annotated){options,
                          vops_annotations_load(options->arguments[TRUTH],
                                                &(VopsAnnotationParams){.wants_outlines = TRUE},
                                                &text, error),
                          vops_file_list_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    if (warning)
        say("warning: %s", warning->message);
    if (!opened->annotations || !list_frames(opened, error))
        return FALSE;
    if (opened->annotations->warning)
        say("warning: %s", opened->annotations->warning->message);
    return TRUE;
}

void annotated_free(Annotated *truth)
{
    vops_annotations_free(truth->annotations);
    g_array_unref(truth->listing);
    g_hash_table_unref(truth->frames);
    vops_class_masks_clear(&truth->masks);
    g_clear_pointer(&truth->names, temp_file_remove);
    g_free(truth);
}

const GArray *annotated_listing(const Annotated *truth)
{
    return truth->listing;
}

/* Sending. */

/* The pictures without a partner go to the first shard, so that merged reports count each once. */
void annotated_choose(Annotated *truth, const Files *files)
{
    truth->files = files;
    truth->next_lone = truth->options->shard.index == 0 ? 0 : files->lone[TRUTH]->len;
}

static const VopsAnnotated *frame_of(const Annotated *truth, guint pair)
{
    return g_hash_table_lookup(truth->frames, listed_at(truth->files->paired[TRUTH], pair)->path);
}

Size annotated_size(const Annotated *truth, guint pair)
{
    const VopsAnnotated *frame = frame_of(truth, pair);
    if (frame->width > 0 && frame->height > 0)
        return (Size){frame->width, frame->height};
    return size_of_file(listed_at(truth->files->paired[PRED], pair)->path,
                        options_get(truth->options, "model") ? VOPS_EXIF_APPLY : VOPS_EXIF_IGNORE);
}

/* frame is NULL for a picture that is only counted as unpaired, and needs no pixels. */
static void send_mask(const Annotated *truth, GstElement *source, const VopsListedFile *listed,
                      const VopsAnnotated *frame, VopsShape shape)
{
    const gsize stride = GST_ROUND_UP_4(shape.width * sizeof(guint16));
    void *ids = g_malloc0(stride * shape.height);
    const VopsImage image =
        vops_image_resolve(&(VopsImage){ids, shape, .row_stride = (ptrdiff_t)stride});
    if (frame)
        vops_class_masks_paint(&truth->masks, frame, &image);
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(ids, stride * shape.height);
    gst_vops_name_set(buffer, listed->name);
    gst_vops_name_set_folder(buffer, listed->path);
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "video/x-raw", "format", G_TYPE_STRING, "GRAY16_LE", "width", G_TYPE_INT, shape.width,
        "height", G_TYPE_INT, shape.height, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
    g_autoptr(GstSample) sample = gst_sample_new(buffer, caps, NULL, NULL);
    GstFlowReturn flow;
    g_signal_emit_by_name(source, "push-sample", sample, &flow);
}

static void send_pair(Annotated *truth, GstElement *source)
{
    const guint pair = truth->next_paired++;
    const VopsListedFile *listed = listed_at(truth->files->paired[TRUTH], pair);
    const Size size = annotated_size(truth, pair);
    const VopsShape shape = {VOPS_U16, .width = size.width, .height = size.height};
    if (size.width == 0)
        GST_ELEMENT_ERROR(source, STREAM, FORMAT,
                          ("%s states no picture size, and the size of %s cannot be read",
                           listed->path, listed_at(truth->files->paired[PRED], pair)->path),
                          (NULL));
    else if (vops_shape_check(&shape) != VOPS_OK)
        GST_ELEMENT_ERROR(source, STREAM, FORMAT, ("%s: %s", listed->path, vops_last_error()),
                          (NULL));
    else
        send_mask(truth, source, listed, frame_of(truth, pair), shape);
}

/* The scorer needs the names in order. */
static void on_need_data(GstElement *source, G_GNUC_UNUSED guint bytes, gpointer data)
{
    Annotated *truth = data;
    const VopsListedFile *paired = listed_at(truth->files->paired[TRUTH], truth->next_paired);
    const VopsListedFile *lone = listed_at(truth->files->lone[TRUTH], truth->next_lone);
    GstFlowReturn flow;
    if (lone && (!paired || vops_name_compare(lone->name, paired->name) < 0)) {
        truth->next_lone++;
        send_mask(truth, source, lone, NULL, (VopsShape){VOPS_U16, .width = 1, .height = 1});
    } else if (paired) {
        send_pair(truth, source);
    } else {
        g_signal_emit_by_name(source, "end-of-stream", &flow);
    }
}

/* The classes. */

static gboolean pass_names_on(Annotated *truth, GstElement *scorer, GError **error)
{
    const GPtrArray *names = truth->masks.named->names;
    if (names->len == 0)
        return TRUE;
    g_autoptr(GString) text = g_string_new("{");
    for (guint id = 0; id < names->len; id++) {
        if (!names->pdata[id])
            continue;
        g_string_append_printf(text, "%s\"%u\": ", text->len > 1 ? ", " : "", id);
        vops_print_json_string(text, names->pdata[id]);
    }
    truth->names = temp_file_new("visionops-XXXXXX.json", g_string_append_c(text, '}'), error);
    g_object_set(scorer, "classes-location", truth->names, "encoding", "UTF-8", NULL);
    return truth->names != NULL;
}

static void tell_of_painting(const Annotated *truth, gboolean has_table)
{
    const VopsClassMasks *masks = &truth->masks;
    if (masks->is_shifted && (!has_table || masks->named->names->len == 0))
        say("the annotations count their classes from 0, so class N is scored as the id N + 1, and "
            "0 is the background. To keep the numbers and count only the objects, add --background "
            "255");
    if (masks->boxes > 0)
        say("warning: objects that have only a box are painted as that box: %u", masks->boxes);
    if (masks->unpainted > 0)
        say("warning: objects that have only points or lines are left out: %u", masks->unpainted);
}

static gboolean number_classes(Annotated *truth, GstElement *scorer, GError **error)
{
    const Options *options = truth->options;
    int dataset, separator;
    VopsClassMaskParams params;
    g_object_get(scorer, "dataset", &dataset, "separator", &separator, "background",
                 &params.background, "ignore-index", &params.ignore_index, NULL);
    VopsTextOptions text = options_for_text(options, NULL);
    text.separator = (char)separator;
    const char *path = options_get(options, "classes");
    g_autoptr(VopsClasses) table =
        path ? vops_classes_load(path, &text, error) : vops_classes_of_dataset(dataset);
    if (!table)
        return FALSE;
    params.table = table;
    params.background = MAX(params.background, 0);
    if (!options_get(options, "ignore-index") && table->ignore_index >= 0)
        params.ignore_index = table->ignore_index;
    if (!vops_class_masks_init(&truth->masks, truth->annotations, &params, error))
        return FALSE;
    tell_of_painting(truth, table->names->len > 0);
    /* After a map, the ids are no longer those of the names. */
    return table->names->len > 0 || options_get(options, "truth-map") ||
           pass_names_on(truth, scorer, error);
}

gboolean annotated_connect(Annotated *truth, GstBin *pipeline, GError **error)
{
    g_autoptr(GstElement) scorer = gst_bin_get_by_name(pipeline, "scorer");
    g_autoptr(GstElement) source = gst_bin_get_by_name(pipeline, "truth_source");
    g_signal_connect(source, "need-data", G_CALLBACK(on_need_data), truth);
    if (number_classes(truth, scorer, error))
        return TRUE;
    g_autofree char *cause = (*error)->message;
    (*error)->message = notice_reword(cause);
    return FALSE;
}
