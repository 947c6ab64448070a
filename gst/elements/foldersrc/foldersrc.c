/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* foldersrc: one timed, named buffer for each file.
 *
 *     gst-launch-1.0 foldersrc location=masks ! labeldec ! fakesink
 */
#include <gst/base/gstpushsrc.h>

#include "elements/elements.h"
#include "elements/foldersrc/frames.h"
#include "frame/pool.h"
#include "meta/name.h"
#include "props/textoptions.h"
#include "util/error.h"
#include "util/filechoice.h"
#include "util/foldersize.h"
#include "util/image/exif.h"
#include "util/image/npy.h"
#include "util/incomplete.h"
#include "util/readfile.h"

typedef enum Numbering {
    NUMBERING_AUTO,
    NUMBERING_ORDER,
    NUMBERING_FROM_0,
    NUMBERING_FROM_1,
} Numbering;

typedef enum OnOrientation {
    ON_ORIENTATION_WARN,
    ON_ORIENTATION_ERROR,
    ON_ORIENTATION_IGNORE,
} OnOrientation;

typedef enum Formats {
    FORMATS_AUTO,
    FORMATS_ALL,
    FORMATS_MOST,
} Formats;

typedef struct Settings {
    GstVopsText location, framerate, shard;
    Numbering numbering;
    OnOrientation on_orientation;
    gboolean decode, pieces;
    Formats formats;
    GstVopsTextSettings text;
} Settings;

typedef struct Rate {
    int frames, seconds;
} Rate;

G_DECLARE_FINAL_TYPE(GstVopsFolderSrc, gst_vops_folder_src, GST_VOPS, FOLDER_SRC, GstPushSrc)

struct _GstVopsFolderSrc {
    GstPushSrc parent;
    GArray *listing;
    GstVopsFrameMaker maker;
    Rate rate;
    VopsShard shard;
    gboolean is_whole_folder; /* atomic */
    gboolean skips_numbers, warned_of_orientation;
    guint next;
    VopsLargeMap *map; /* the file at next, while its pieces are sent */
    guint count;       /* atomic; for queries from other threads */
};

G_DEFINE_TYPE(GstVopsFolderSrc, gst_vops_folder_src, GST_TYPE_PUSH_SRC)

static GBytes *parse_rate(const char *text, GError **error)
{
    g_auto(GValue) value = G_VALUE_INIT;
    if (!gst_value_deserialize(g_value_init(&value, GST_TYPE_FRACTION), text) ||
        gst_value_get_fraction_numerator(&value) <= 0) {
        GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "\"%s\" is not a rate above 0, such as 30/1",
                           text);
        return NULL;
    }
    const Rate rate = {gst_value_get_fraction_numerator(&value),
                       gst_value_get_fraction_denominator(&value)};
    return g_bytes_new(&rate, sizeof rate);
}

static GBytes *parse_shard(const char *text, GError **error)
{
    VopsShard shard;
    return vops_shard_parse(&shard, text, error) ? g_bytes_new(&shard, sizeof shard) : NULL;
}

static const GEnumValue numberings[] = {
    {NUMBERING_AUTO,
     "Count the files in order. If their names skip numbers, this is treated as a guess.", "auto"},
    {NUMBERING_ORDER, "Count the files in order, including those of other shards.", "order"},
    {NUMBERING_FROM_0, "Use the number in the file's name, where 0 is the first frame.", "from-0"},
    {NUMBERING_FROM_1, "Use the number in the file's name, where 1 is the first frame, as in MOT.",
     "from-1"},
    {0},
};

static const GEnumValue reactions[] = {
    {ON_ORIENTATION_WARN, "Turn the picture upright if decode is true. Otherwise warn once.",
     "warn"},
    {ON_ORIENTATION_ERROR, "Stop with an error.", "error"},
    {ON_ORIENTATION_IGNORE, "Leave the picture as it is stored.", "ignore"},
    {0},
};

static const GEnumValue format_choices[] = {
    {FORMATS_AUTO,
     "Act as all if decode is true, and as most if labeldec follows. Otherwise skip these files.",
     "auto"},
    {FORMATS_ALL, "Read these files too.", "all"},
    {FORMATS_MOST, "Read these files if they are more than half of all the files.", "most"},
    {0},
};

static const GstVopsProperty properties[] = {
    {"location",
     "What to read: a file, a folder with its subfolders, a wildcard pattern, or a text file that "
     "lists paths.",
     GST_VOPS_TEXT, offsetof(Settings, location), GST_VOPS_FIXED, .file = GST_VOPS_READS_PICTURES},
    {"framerate", "The frame rate, from which the frames get their timestamps.", GST_VOPS_TEXT,
     offsetof(Settings, framerate), GST_VOPS_FIXED, .parse = parse_rate, .initial_text = "30/1"},
    {"shard",
     "Read only a part of the files. I/N takes every Nth file, starting with number I. The first "
     "file is number 0.",
     GST_VOPS_TEXT, offsetof(Settings, shard), GST_VOPS_FIXED, .parse = parse_shard},
    {"numbering",
     "How a file gets its frame number. This matters for annotations that refer to frames by "
     "number.",
     GST_VOPS_ENUM, offsetof(Settings, numbering), GST_VOPS_FIXED, .values = numberings},
    {"on-orientation",
     "What to do when a picture has an EXIF rotation. GStreamer's own decoders ignore it.",
     GST_VOPS_ENUM, offsetof(Settings, on_orientation), GST_VOPS_FIXED, .values = reactions},
    {"decode",
     "Decode the files, and send upright raw video instead of their bytes. The files may have any "
     "mix of formats.",
     GST_VOPS_BOOLEAN, offsetof(Settings, decode), GST_VOPS_FIXED},
    {"formats",
     "What to do with files of other formats, such as TIFF, that lie among PNG, JPEG or .npy "
     "files.",
     GST_VOPS_ENUM, offsetof(Settings, formats), GST_VOPS_FIXED, .values = format_choices},
    {"pieces",
     "Split a TIFF mask into pieces if it is too large for one frame. segconfmat counts the pieces "
     "as one frame.",
     GST_VOPS_BOOLEAN, offsetof(Settings, pieces), GST_VOPS_FIXED},
    {0},
};

static GstClockTime time_of(const GstVopsFolderSrc *self, guint64 frame)
{
    return gst_util_uint64_scale(frame, GST_SECOND * self->rate.seconds, self->rate.frames);
}

static gboolean check_numbers(const GArray *listing, Numbering numbering, GError **error)
{
    const int first = numbering == NUMBERING_FROM_1;
    for (guint i = 0; numbering >= NUMBERING_FROM_0 && i < listing->len; i++) {
        const VopsListedFile *listed = &g_array_index(listing, VopsListedFile, i);
        if (vops_name_number(listed->name) < first)
            return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                 "numbering: the name of %s has no number that is %d or more; set "
                                 "numbering=order to count the files instead",
                                 listed->path, first);
    }
    return TRUE;
}

static gboolean keeps_extra_formats(GstVopsFolderSrc *self, const Settings *settings,
                                    const GArray *listing)
{
    if (settings->formats == FORMATS_ALL || (settings->formats == FORMATS_AUTO && settings->decode))
        return TRUE;
    return vops_file_list_is_mostly_extra(listing) &&
           (settings->formats == FORMATS_MOST ||
            gst_vops_peer_reads_all_pictures(GST_BASE_SRC_PAD(self)));
}

static void choose_files(GstVopsFolderSrc *self, const Settings *settings, GArray *listing)
{
    const gboolean keeps_extra = keeps_extra_formats(self, settings, listing);
    g_autofree char *notice = vops_file_list_choose(listing, keeps_extra);
    if (notice)
        gst_vops_warn(self, "%s; choose the files with a pattern such as *.png%s", notice,
                      keeps_extra ? "" : ", or take every format with formats=all");
}

static gboolean list_files(GstVopsFolderSrc *self, const Settings *settings, GError **error)
{
    const Rate *rate = gst_vops_text_data(&settings->framerate, sizeof *rate, NULL);
    const VopsShard *shard = gst_vops_text_data(&settings->shard, sizeof *shard, NULL);
    if (!settings->location.text || !rate)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "%s is not set",
                             rate ? "location" : "framerate");
    GError *warning = NULL;
    const VopsTextOptions options = gst_vops_settings_text_options(settings, &warning);
    g_autoptr(GArray) listing = vops_file_list_find(settings->location.text, &options, error);
    if (warning)
        gst_vops_post_warning(self, warning);
    if (!listing)
        return FALSE;
    choose_files(self, settings, listing);
    if (!vops_file_list_settle(listing, error) ||
        !check_numbers(listing, settings->numbering, error))
        return FALSE;
    self->skips_numbers = vops_file_list_skips_numbers(listing);
    self->shard = shard ? *shard : (VopsShard){0, 1};
    vops_file_list_keep_shard(listing, self->shard);
    GST_VOPS_INFO(self, "%u files are in shard %u/%u of %s", listing->len, self->shard.index,
                  self->shard.count, settings->location.text);
    self->warned_of_orientation = FALSE;
    self->maker = (GstVopsFrameMaker){
        GST_BASE_SRC_PAD(self), settings->decode,
        settings->on_orientation == ON_ORIENTATION_IGNORE ? VOPS_EXIF_IGNORE : VOPS_EXIF_APPLY,
        g_byte_array_new()};
    self->rate = *rate;
    self->next = 0;
    g_atomic_int_set(&self->count, listing->len);
    g_atomic_int_set(&self->is_whole_folder,
                     self->shard.count == 1 &&
                         g_file_test(settings->location.text, G_FILE_TEST_IS_DIR));
    self->listing = g_steal_pointer(&listing);
    return TRUE;
}

static gboolean start(GstBaseSrc *source)
{
    GError *error = NULL;
    if (!gst_vops_settings_start(source))
        return FALSE;
    if (list_files(GST_VOPS_FOLDER_SRC(source), gst_vops_settings_peek(source), &error))
        return TRUE;
    gst_vops_post_error(source, error);
    gst_vops_settings_stop(source);
    return FALSE;
}

static gboolean stop(GstBaseSrc *source)
{
    GstVopsFolderSrc *self = GST_VOPS_FOLDER_SRC(source);
    g_atomic_int_set(&self->count, 0);
    g_clear_pointer(&self->listing, g_array_unref);
    g_clear_pointer(&self->map, vops_large_map_free);
    g_clear_pointer(&self->maker.scratch, g_byte_array_unref);
    gst_vops_frame_pool_clear(&self->maker.pool);
    gst_vops_settings_stop(source);
    return TRUE;
}

/* The caps are set with each file, and there is always a way to seek. */
static gboolean always(G_GNUC_UNUSED GstBaseSrc *source)
{
    return TRUE;
}

static gboolean seek(GstBaseSrc *source, GstSegment *segment)
{
    GstVopsFolderSrc *self = GST_VOPS_FOLDER_SRC(source);
    /* One more nanosecond, as the frames' own times are rounded down. */
    const guint64 frame = gst_util_uint64_scale(segment->position + 1, self->rate.frames,
                                                GST_SECOND * self->rate.seconds);
    self->next = MIN(frame, self->listing->len);
    g_clear_pointer(&self->map, vops_large_map_free);
    segment->time = segment->start;
    return segment->rate > 0;
}

static gboolean query(GstBaseSrc *source, GstQuery *query)
{
    GstVopsFolderSrc *self = GST_VOPS_FOLDER_SRC(source);
    const guint count = g_atomic_int_get(&self->count);
    if (g_atomic_int_get(&self->is_whole_folder) && gst_vops_folder_size_answer(query, count))
        return TRUE;
    GstFormat format = GST_FORMAT_UNDEFINED;
    if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION)
        gst_query_parse_duration(query, &format, NULL);
    if (format != GST_FORMAT_TIME || count == 0)
        return GST_BASE_SRC_CLASS(gst_vops_folder_src_parent_class)->query(source, query);
    gst_query_set_duration(query, format, (gint64)time_of(self, count));
    return TRUE;
}

static gboolean announce(GstVopsFolderSrc *self, GstCaps *caps, GError **error)
{
    GstPad *pad = GST_BASE_SRC_PAD(self);
    gst_caps_set_simple(caps, "framerate", GST_TYPE_FRACTION, self->rate.frames, self->rate.seconds,
                        NULL);
    g_autoptr(GstCaps) current = gst_pad_get_current_caps(pad);
    if (current && gst_caps_is_equal(current, caps))
        return TRUE;
    /* A refusal of the event itself would show only as a bare "not negotiated". */
    if (gst_pad_peer_query_accept_caps(pad, caps) || GST_PAD_IS_FLUSHING(pad)) {
        GST_VOPS_INFO(self, "output caps: %" GST_PTR_FORMAT, caps);
        gst_base_src_set_caps(GST_BASE_SRC(self), caps);
        return TRUE;
    }
    if (self->maker.decodes) {
        g_autofree char *text = gst_caps_to_string(caps);
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the next element does not take %s; pictures may need videoconvert or "
                             "regionresize after foldersrc",
                             text);
    }
    return GST_VOPS_FAIL(error, STREAM, FORMAT, "the next element does not take %s; %s",
                         gst_structure_get_name(gst_caps_get_structure(caps, 0)),
                         current ? "for a mix of formats, set decode=true and leave the decoder out"
                                 : "set decode=true, or put labeldec for masks after foldersrc");
}

static gboolean check_array_size(const char *path, GError **error)
{
    VopsNpy npy;
    if (vops_file_kind_by_name(path) != VOPS_FILE_NPY || !vops_npy_peek(&npy, path) ||
        vops_npy_check_size(&npy, error))
        return TRUE;
    g_prefix_error(error, "%s: ", path);
    return FALSE;
}

static gboolean check_orientation(GstVopsFolderSrc *self, const char *path, GBytes *file,
                                  GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (settings->on_orientation == ON_ORIENTATION_IGNORE ||
        (settings->on_orientation == ON_ORIENTATION_WARN && settings->decode))
        return TRUE;
    const int orientation =
        vops_exif_orientation(g_bytes_get_data(file, NULL), g_bytes_get_size(file));
    if (orientation == VOPS_EXIF_UPRIGHT)
        return TRUE;
    GError *turned = NULL;
    GST_VOPS_SET_ERROR(
        &turned, STREAM, FORMAT,
        "%s: viewers turn or mirror it (EXIF orientation %d), so boxes and masks drawn in a viewer "
        "do not fit its stored pixels. To turn it upright, set %son-orientation=warn. To keep it "
        "as it is stored, set on-orientation=ignore",
        path, orientation, settings->decode ? "" : "decode=true and ");
    if (settings->on_orientation == ON_ORIENTATION_ERROR) {
        g_propagate_error(error, turned);
        return FALSE;
    }
    gst_vops_warn_once(self, &self->warned_of_orientation, turned);
    return TRUE;
}

static GstBuffer *load(GstVopsFolderSrc *self, const char *path, GError **error)
{
    if (!check_array_size(path, error))
        return NULL;
    g_autoptr(GBytes) file = vops_file_load_frame(path, error);
    if (!file || !check_orientation(self, path, file, error))
        return NULL;
    g_autoptr(GstCaps) caps = NULL;
    g_autoptr(GstBuffer) buffer = gst_vops_frame_from_file(&self->maker, file, &caps, error);
    if (buffer && announce(self, caps, error))
        return g_steal_pointer(&buffer);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

/* Gives the whole file, or its next piece. */
static GstBuffer *load_next(GstVopsFolderSrc *self, const char *path, VopsMapPiece *piece,
                            GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (!settings->pieces || self->map || vops_large_map_open(&self->map, path, error)) {
        if (!self->map)
            return load(self, path, error);
        VopsPicture picture;
        *piece = vops_large_map_next(self->map, &picture);
        g_autoptr(GstCaps) caps = NULL;
        g_autoptr(GstBuffer) buffer =
            gst_vops_frame_from_piece(&self->maker, &picture, &caps, error);
        if (piece->index + 1 == piece->count)
            g_clear_pointer(&self->map, vops_large_map_free);
        if (buffer && announce(self, caps, error))
            return g_steal_pointer(&buffer);
    }
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

static void name_next(GstVopsFolderSrc *self, GstBuffer *buffer, const char *name)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const Numbering numbering = settings->numbering;
    const guint64 number = numbering >= NUMBERING_FROM_0
                               ? (guint64)vops_name_number(name) - (numbering == NUMBERING_FROM_1)
                               : self->shard.index + (guint64)self->next * self->shard.count;
    const gboolean is_guessed = numbering == NUMBERING_AUTO && self->skips_numbers;
    gst_vops_name_set(buffer, name);
    /* A lone picture is no sequence: the frames that imagefreeze makes of it are counted. */
    if (self->listing->len > 1 || number > 0 || is_guessed)
        gst_vops_name_set_number(buffer, number, is_guessed);
    if (self->listing->len > 1 && !gst_vops_settings_given(settings, "framerate"))
        gst_vops_name_set_default_time(buffer);
}

static GstFlowReturn create(GstPushSrc *source, GstBuffer **buffer)
{
    GstVopsFolderSrc *self = GST_VOPS_FOLDER_SRC(source);
    const GstClockTime time = time_of(self, self->next);
    if (self->next == self->listing->len || time >= GST_BASE_SRC(self)->segment.stop)
        return GST_FLOW_EOS;
    const VopsListedFile *listed = &g_array_index(self->listing, VopsListedFile, self->next);
    GError *error = NULL;
    GST_VOPS_LOG(self, "reading %s as the frame %s", listed->path, listed->name);
    VopsMapPiece piece = {0};
    *buffer = load_next(self, listed->path, &piece, &error);
    if (!*buffer) {
        gst_vops_post_error(self, error);
        return GST_FLOW_ERROR;
    }
    name_next(self, *buffer, listed->name);
    gst_vops_name_set_folder(*buffer, listed->path);
    if (piece.count > 0)
        gst_vops_name_set_piece(*buffer, piece);
    GST_BUFFER_OFFSET(*buffer) = self->next;
    GST_BUFFER_OFFSET_END(*buffer) = self->next + 1;
    GST_BUFFER_PTS(*buffer) = GST_BUFFER_DTS(*buffer) = time;
    GST_BUFFER_DURATION(*buffer) = time_of(self, self->next + 1) - time;
    self->next += !self->map;
    return GST_FLOW_OK;
}

/* An end that the application asks for, as gst-launch -e does on Ctrl-C, looks like the true one.
 */
static gboolean send_event(GstElement *element, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS)
        gst_vops_incomplete_announce(element);
    return GST_ELEMENT_CLASS(gst_vops_folder_src_parent_class)->send_event(element, event);
}

/* So does an end that any element downstream has asked for, even on another branch of a tee. */
static GstPadProbeReturn watch_for_early_end(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                             gpointer element)
{
    const GstVopsFolderSrc *self = element;
    const GstBaseSrc *base = element;
    if (GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == GST_EVENT_EOS &&
        self->next < (guint)g_atomic_int_get(&self->count) && base->num_buffers_left != 0 &&
        time_of(self, self->next) < base->segment.stop)
        gst_vops_incomplete_announce(element);
    return GST_PAD_PROBE_OK;
}

static void gst_vops_folder_src_class_init(GstVopsFolderSrcClass *klass)
{
    GstElementClass *element = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element, "Folder source", "Source/File",
        "Reads pictures and NumPy arrays as frames that have names and timestamps.",
        GST_VOPS_AUTHOR);
    static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                                              GST_STATIC_CAPS(GST_VOPS_FILE_CAPS));
    gst_element_class_add_static_pad_template(element, &src);
    gst_vops_settings_install(klass, properties, 0);
    gst_vops_encoding_install(klass, offsetof(Settings, text));
    element->send_event = send_event;

    GstBaseSrcClass *base = GST_BASE_SRC_CLASS(klass);
    base->start = start;
    base->stop = stop;
    base->negotiate = always;
    base->is_seekable = always;
    base->do_seek = seek;
    base->query = query;
    GST_PUSH_SRC_CLASS(klass)->create = create;
}

static void gst_vops_folder_src_init(GstVopsFolderSrc *self)
{
    gst_vops_settings_init(self, sizeof(Settings));
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
    gst_pad_add_probe(GST_BASE_SRC_PAD(self), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      watch_for_early_end, self, NULL);
}
