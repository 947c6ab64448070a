/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* foldersink: a file for each frame, under the frame's name.
 *
 *     gst-launch-1.0 foldersrc location=masks ! labeldec map=binary ! foldersink location=out
 */
#include <gst/base/gstbasesink.h>

#include "base/tensorinput.h"
#include "elements/elements.h"
#include "frame/mapper.h"
#include "meta/labels.h"
#include "meta/name.h"
#include "props/classes.h"
#include "props/fileconflicts.h"
#include "util/error.h"
#include "util/filelist.h"
#include "util/image/encode.h"
#include "util/image/npy.h"
#include "util/writefile.h"

#define CAPS                                                                                       \
    GST_VIDEO_CAPS_MAKE("{ RGB, RGBA, GRAY8, GRAY16_LE }")                                         \
    "; image/png; image/jpeg; image/webp; " GST_VOPS_ALL_TENSOR_CAPS

/* JPEG has no alpha and no 16 bits. */
#define JPEG_CAPS GST_VIDEO_CAPS_MAKE("{ RGB, GRAY8 }") "; image/jpeg"

typedef enum Format {
    FORMAT_AUTO,
    FORMAT_JPEG,
    FORMAT_NPY,
} Format;

typedef struct Settings {
    GstVopsText location, names;
    Format format;
    int quality;
    GstVopsClassSettings classes;
} Settings;

/* A frame that has been written. */
typedef struct Written {
    GstClockTime time;
    guint seeks; /* before it */
} Written;

G_DECLARE_FINAL_TYPE(GstVopsFolderSink, gst_vops_folder_sink, GST_VOPS, FOLDER_SINK, GstBaseSink)

struct _GstVopsFolderSink {
    GstBaseSink parent;
    VopsClasses *classes;
    GstVopsFormat format;  /* of raw video or a tensor */
    const char *extension; /* with its dot */
    gboolean is_encoded;   /* the buffers are files already */
    guint64 frames;
    guint seeks;
    GHashTable *written;       /* from vops_file_identity to Written */
    GstVopsFilesInUse *in_use; /* found when the first file is to be replaced */
    gboolean warned_of_labels;
};

G_DEFINE_TYPE(GstVopsFolderSink, gst_vops_folder_sink, GST_TYPE_BASE_SINK)

static const GEnumValue formats[] = {
    {FORMAT_AUTO, "Write video as PNG and tensors as .npy. Write encoded pictures as they arrive.",
     "auto"},
    {FORMAT_JPEG, "Write JPEG files. Labels are refused, because JPEG would change their ids.",
     "jpeg"},
    {FORMAT_NPY, "Write NumPy arrays, even for video.", "npy"},
    {0},
};

#define FIELD(name) offsetof(Settings, name)

static const GstVopsProperty properties[] = {
    {"location", "The folder to write into. It is created if it does not exist.", GST_VOPS_TEXT,
     FIELD(location), GST_VOPS_FIXED, .file = GST_VOPS_WRITES_PICTURES},
    {"names",
     "A pattern for the file names, without the extension. {frame} stands for the frame's place in "
     "the stream, in six digits. {name} stands for the frame's name, or for {frame} if it has "
     "none.",
     GST_VOPS_TEXT, FIELD(names), GST_VOPS_FIXED, .initial_text = "{name}"},
    {"format", "The format of the files.", GST_VOPS_ENUM, FIELD(format), GST_VOPS_FIXED,
     .values = formats},
    {"quality", "The quality of the JPEG files that the element encodes.", GST_VOPS_INT,
     FIELD(quality), GST_VOPS_FIXED, .initial = 95, .low = 1, .high = 100},
    {0},
};

/* Caps. */

static GstCaps *get_caps(GstBaseSink *sink, GstCaps *filter)
{
    const Settings *settings = gst_vops_settings_ref(sink);
    g_autoptr(GstCaps) caps = settings->format == FORMAT_JPEG
                                  ? gst_caps_from_string(JPEG_CAPS)
                                  : gst_pad_get_pad_template_caps(GST_BASE_SINK_PAD(sink));
    gst_vops_settings_unref(settings);
    return filter ? gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&caps);
}

/* The file has the samples in the buffer's order, so either layout does. */
static gboolean parse_tensor(GstVopsFormat *format, const GstStructure *caps, GError **error)
{
    format->is_tensor = TRUE;
    return gst_vops_tensor_parse_any(&format->tensor, caps, GST_VOPS_LAYOUT_CHW, NULL) ||
           gst_vops_tensor_parse_any(&format->tensor, caps, GST_VOPS_LAYOUT_HWC, error);
}

/* The file keeps all five dimensions, whatever they stand for. */
static gboolean is_volume(G_GNUC_UNUSED gpointer element, G_GNUC_UNUSED const GstStructure *caps)
{
    return TRUE;
}

static gboolean configure(GstVopsFolderSink *self, const GstCaps *caps, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    const char *media_type = gst_structure_get_name(fields);
    self->format = (GstVopsFormat){0};
    self->is_encoded = g_str_has_prefix(media_type, "image/");
    if (self->is_encoded) {
        self->extension = g_str_equal(media_type, "image/png")    ? ".png"
                          : g_str_equal(media_type, "image/jpeg") ? ".jpg"
                                                                  : ".webp";
        return settings->format != FORMAT_NPY ||
               GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "format=npy needs decoded frames, and these are %s", media_type);
    }
    const gboolean is_tensor = g_str_equal(media_type, GST_VOPS_TENSOR_NAME);
    self->extension = is_tensor || settings->format == FORMAT_NPY ? ".npy"
                      : settings->format == FORMAT_JPEG           ? ".jpg"
                                                                  : ".png";
    if (is_tensor)
        return parse_tensor(&self->format, fields, error);
    return gst_vops_format_parse(&self->format, caps, GST_VOPS_LAYOUT_AUTO, error) &&
           (!self->format.is_labels || settings->format != FORMAT_JPEG ||
            GST_VOPS_FAIL(error, STREAM, FORMAT,
                          "JPEG is lossy, and would change the labels' ids; leave format out to "
                          "write PNG"));
}

static gboolean set_caps(GstBaseSink *sink, GstCaps *caps)
{
    GError *error = NULL;
    GST_VOPS_INFO(sink, "input caps: %" GST_PTR_FORMAT, caps);
    if (configure(GST_VOPS_FOLDER_SINK(sink), caps, &error))
        return TRUE;
    gst_vops_post_error(sink, error);
    return FALSE;
}

static gboolean propose_allocation(G_GNUC_UNUSED GstBaseSink *sink, GstQuery *query)
{
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

/* Encoding. */

static GBytes *encode_tensor(const GstVopsTensor *tensor, GstBuffer *buffer, GError **error)
{
    const gsize size = gst_vops_tensor_bytes(tensor);
    GstMapInfo map;
    if (!gst_vops_tensor_map(&map, tensor, buffer, error))
        return NULL;
    int sides[GST_VOPS_TENSOR_MAX_RANK];
    const int rank = gst_vops_tensor_sides(tensor, sides);
    /* A volume keeps its sides of 1, or it would be read back as a batch. */
    const int first = tensor->slices || sides[0] > 1 ? 0 : sides[1] > 1 ? 1 : 2;
    GBytes *file = vops_npy_encode(gst_vops_tensor_type_name(tensor->type), sides + first,
                                   rank - first, map.data, size);
    gst_buffer_unmap(buffer, &map);
    return file;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_autofree frees. */
static GBytes *encode_array(const VopsPixels *pixels)
{
    const gboolean is_deep = pixels->format == VOPS_PIXELS_GREY16;
    const gsize pixel_bytes = vops_pixel_format_bytes(pixels->format);
    const gsize row_bytes = pixels->width * pixel_bytes;
    g_autofree guint8 *samples = g_malloc_n(pixels->height, row_bytes);
    for (int y = 0; y < pixels->height; y++)
        memcpy(samples + y * row_bytes, pixels->data + y * pixels->stride, row_bytes);
    const gboolean is_grey = is_deep || pixel_bytes == 1;
    return vops_npy_encode(is_deep ? "uint16" : "uint8",
                           (int[]){pixels->height, pixels->width, (int)pixel_bytes},
                           is_grey ? 2 : 3, samples, row_bytes * pixels->height);
}

/* Gives 16-bit ids as bytes, or NULL if any is too large. */
static guint8 *narrow_ids(const VopsPixels *ids)
{
    g_autofree guint8 *bytes = g_malloc_n(ids->height, ids->width);
    guint8 *next = bytes;
    for (int y = 0; y < ids->height; y++) {
        const guint8 *row = ids->data + y * ids->stride;
        for (int x = 0; x < ids->width; x++) {
            if (row[2 * x + 1])
                return NULL;
            *next++ = row[2 * x];
        }
    }
    return g_steal_pointer(&bytes);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* With a table of classes, a viewer shows their colours, and the pixels are still the ids. */
static GBytes *encode_labels(const VopsClasses *classes, VopsPixels ids, GError **error)
{
    const gboolean has_table = classes->names->len > 0;
    g_autofree guint8 *bytes =
        has_table && ids.format == VOPS_PIXELS_GREY16 ? narrow_ids(&ids) : NULL;
    if (bytes)
        ids = (VopsPixels){VOPS_PIXELS_GREY8, ids.width, ids.height, bytes, ids.width};
    if (!has_table || ids.format != VOPS_PIXELS_GREY8)
        return vops_png_encode(&ids, NULL, error);
    guint32 palette[VOPS_PALETTE_COLOURS];
    for (int id = 0; id < VOPS_PALETTE_COLOURS; id++)
        palette[id] = vops_classes_color(classes, id);
    return vops_png_encode(&ids, palette, error);
}

static VopsPixels pixels_of(const GstVideoFrame *frame)
{
    const GstVideoFormat format = GST_VIDEO_FRAME_FORMAT(frame);
    return (VopsPixels){format == GST_VIDEO_FORMAT_RGB     ? VOPS_PIXELS_RGB
                        : format == GST_VIDEO_FORMAT_RGBA  ? VOPS_PIXELS_RGBA
                        : format == GST_VIDEO_FORMAT_GRAY8 ? VOPS_PIXELS_GREY8
                                                           : VOPS_PIXELS_GREY16,
                        GST_VIDEO_FRAME_WIDTH(frame), GST_VIDEO_FRAME_HEIGHT(frame),
                        GST_VIDEO_FRAME_PLANE_DATA(frame, 0),
                        GST_VIDEO_FRAME_PLANE_STRIDE(frame, 0)};
}

static GBytes *encode_video(GstVopsFolderSink *self, GstBuffer *buffer, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVideoFrame frame;
    if (!gst_vops_video_map(&frame, &self->format, buffer, GST_MAP_READ, error))
        return NULL;
    const VopsPixels pixels = pixels_of(&frame);
    GError *spoiled = NULL;
    if (self->format.is_labels)
        gst_vops_labels_check(buffer, pixels.width, pixels.height,
                              8 * (int)vops_pixel_format_bytes(pixels.format), &spoiled);
    gst_vops_warn_once(self, &self->warned_of_labels, spoiled);
    GBytes *file = settings->format == FORMAT_NPY ? encode_array(&pixels)
                   : settings->format == FORMAT_JPEG
                       ? vops_jpeg_encode(&pixels, settings->quality, error)
                   : self->format.is_labels ? encode_labels(self->classes, pixels, error)
                                            : vops_png_encode(&pixels, NULL, error);
    gst_video_frame_unmap(&frame);
    return file;
}

static GBytes *take_file(GstBuffer *buffer, GError **error)
{
    gpointer data;
    gsize size;
    gst_buffer_extract_dup(buffer, 0, gst_buffer_get_size(buffer), &data, &size);
    g_autoptr(GBytes) file = g_bytes_new_take(data, size);
    if (vops_file_kind_by_content(data, size) != VOPS_FILE_OTHER && vops_file_is_whole(data, size))
        return g_steal_pointer(&file);
    GST_VOPS_SET_ERROR(error, STREAM, FORMAT, "the buffer does not hold a whole picture file");
    return NULL;
}

/* Writing. */

/* Makes the folders that the name has in it. A name may come from a file that somebody else wrote,
 * so it must not lead out of the location, either by .. or through a link. */
static char *prepare_path(GstVopsFolderSink *self, GstBuffer *buffer, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    g_autofree char *name = vops_name_expand(settings->names.text ? settings->names.text : "{name}",
                                             gst_vops_name_get(buffer), self->frames);
    g_autofree char *file = g_strconcat(name, self->extension, NULL);
    g_autofree char *path = g_build_filename(settings->location.text, file, NULL);
    g_auto(GStrv) parts = g_strsplit(file, "/", -1);
    if (g_path_is_absolute(name) || g_strv_contains((const char *const *)parts, "..") ||
        !vops_path_is_inside(path, settings->location.text)) {
        GST_VOPS_SET_ERROR(error, RESOURCE, WRITE, "the name %s leads out of the folder %s", name,
                           settings->location.text);
        return NULL;
    }
    g_autofree char *folder = g_path_get_dirname(path);
    return vops_folder_make(folder, error) ? g_steal_pointer(&path) : NULL;
}

static gboolean check_replaceable(GstVopsFolderSink *self, const char *path, GstBuffer *buffer,
                                  GError **error)
{
    g_autofree char *identity = vops_file_identity(path);
    if (!identity)
        return TRUE;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return GST_VOPS_FAIL(error, RESOURCE, WRITE, "cannot write %s: it is not a regular file",
                             path);
    const Written *earlier = g_hash_table_lookup(self->written, identity);
    if (!earlier) {
        if (!self->in_use)
            self->in_use = gst_vops_files_in_use_find(GST_ELEMENT(self));
        return gst_vops_files_in_use_check(self->in_use, path, error);
    }
    const gboolean is_replayed = earlier->seeks != self->seeks && GST_BUFFER_PTS_IS_VALID(buffer) &&
                                 earlier->time == GST_BUFFER_PTS(buffer);
    /* The new file has another identity, and the system may give this one to any other. */
    return (is_replayed && g_hash_table_remove(self->written, identity)) ||
           GST_VOPS_FAIL(error, RESOURCE, WRITE,
                         "two frames would be the file %s; put {frame} in names", path);
}

static void remember(GstVopsFolderSink *self, const char *path, GstBuffer *buffer)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const char *names = settings->names.text ? settings->names.text : "{name}";
    /* Numbers never repeat, so the frames of a camera take no memory. */
    if (strstr(names, "{frame}") || (strstr(names, "{name}") && !gst_vops_name_get(buffer)))
        return;
    char *identity = vops_file_identity(path);
    const Written written = {GST_BUFFER_PTS(buffer), self->seeks};
    if (identity)
        g_hash_table_insert(self->written, identity, g_memdup2(&written, sizeof written));
}

static gboolean write_frame(GstVopsFolderSink *self, GstBuffer *buffer, GError **error)
{
    if (!self->extension)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the input has no caps");
    g_autofree char *path = prepare_path(self, buffer, error);
    if (!path || !check_replaceable(self, path, buffer, error))
        return FALSE;
    g_autoptr(GBytes) file = self->is_encoded ? take_file(buffer, error)
                             : self->format.is_tensor
                                 ? encode_tensor(&self->format.tensor, buffer, error)
                                 : encode_video(self, buffer, error);
    if (!file) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    GST_VOPS_LOG(self, "writing %zu bytes to %s", g_bytes_get_size(file), path);
    if (!vops_file_replace(path, g_bytes_get_data(file, NULL), g_bytes_get_size(file), error))
        return FALSE;
    remember(self, path, buffer);
    return TRUE;
}

static GstFlowReturn render(GstBaseSink *sink, GstBuffer *buffer)
{
    GstVopsFolderSink *self = GST_VOPS_FOLDER_SINK(sink);
    GError *error = NULL;
    if (gst_vops_buffer_is_gap(buffer))
        return GST_FLOW_OK;
    if (!write_frame(self, buffer, &error)) {
        gst_vops_post_error(self, error);
        return GST_FLOW_ERROR;
    }
    self->frames++;
    return GST_FLOW_OK;
}

static gboolean sink_event(GstBaseSink *sink, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        GST_VOPS_FOLDER_SINK(sink)->seeks++;
    return GST_BASE_SINK_CLASS(gst_vops_folder_sink_parent_class)->event(sink, event);
}

static gboolean start(GstVopsFolderSink *self)
{
    if (!gst_vops_settings_start(self))
        return FALSE;
    const Settings *settings = gst_vops_settings_peek(self);
    GError *error = NULL;
    if (!(settings->location.text
              ? vops_folder_make(settings->location.text, &error)
              : GST_VOPS_FAIL(&error, LIBRARY, SETTINGS, "location is not set"))) {
        gst_vops_post_error(self, error);
        gst_vops_settings_stop(self);
        return FALSE;
    }
    self->classes = gst_vops_classes_resolve(&settings->classes);
    self->written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self->extension = NULL;
    self->frames = 0;
    self->warned_of_labels = FALSE;
    return TRUE;
}

static void stop(GstVopsFolderSink *self)
{
    g_clear_pointer(&self->classes, vops_classes_unref);
    g_clear_pointer(&self->written, g_hash_table_unref);
    g_clear_pointer(&self->in_use, gst_vops_files_in_use_free);
    gst_vops_settings_stop(self);
}

/* GstBaseSink's own start comes before READY, where the properties may still be set. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange change)
{
    GstVopsFolderSink *self = GST_VOPS_FOLDER_SINK(element);
    if (change == GST_STATE_CHANGE_READY_TO_PAUSED && !start(self))
        return GST_STATE_CHANGE_FAILURE;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_vops_folder_sink_parent_class)->change_state(element, change);
    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        stop(self);
    return result;
}

static void gst_vops_folder_sink_class_init(GstVopsFolderSinkClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element, "Folder sink", "Sink/File",
        "Writes pictures, label maps and tensors to files that are named after their frames.",
        GST_VOPS_AUTHOR);
    static GstStaticPadTemplate sink =
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(CAPS));
    gst_element_class_add_static_pad_template(element, &sink);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_classes_install(klass, FIELD(classes));
    element->change_state = change_state;

    GstBaseSinkClass *base = GST_BASE_SINK_CLASS(klass);
    base->get_caps = get_caps;
    base->set_caps = set_caps;
    base->propose_allocation = propose_allocation;
    base->event = sink_event;
    base->render = render;
}

static void gst_vops_folder_sink_init(GstVopsFolderSink *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_vops_tensor_input_install(GST_BASE_SINK_PAD(self), NULL);
    gst_vops_tensor_input_choose_volumes(GST_BASE_SINK_PAD(self), is_volume);
    gst_base_sink_set_sync(GST_BASE_SINK(self), FALSE);
}
