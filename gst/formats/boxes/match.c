/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/match.h"

#include "formats/boxes/frameindex.h"

/* Matroska and FLV round times to milliseconds. */
#define TIME_TOLERANCE 1.001e6
#define BY_ORDER "to go by the frames' order, set match=number"

enum {
    CHECKED_TIMES = 100, /* A rounded frame rate would drift over more. */
    NAMES_IN_WARNING = 3,
};

struct VopsMatcher {
    const VopsAnnotations *annotations;
    GPtrArray *by_time; /* all frames in order; empty unless each has a time of its own */
    gboolean times_repeat;
    GHashTable *matched; /* a set of VopsAnnotated */

    /* Decided at the first frame that is not matched by name. */
    gboolean has_chosen, prefers_time, is_off_beat;

    /* The stream so far. */
    guint64 n_frames, n_by_name, n_by_time;
    char *first_name;
    gint64 first_number, last_number, first_time, last_time;
};

static const VopsAnnotated *timed(const VopsMatcher *matcher, guint place)
{
    return matcher->by_time->pdata[place];
}

static int compare_times(gconstpointer a, gconstpointer b)
{
    const gint64 one = (*(const VopsAnnotated *const *)a)->time;
    const gint64 other = (*(const VopsAnnotated *const *)b)->time;
    return (one > other) - (one < other);
}

VopsMatcher *vops_matcher_new(const VopsAnnotations *annotations)
{
    VopsMatcher *matcher = g_new(VopsMatcher, 1);
    *matcher =
        (VopsMatcher){annotations, g_ptr_array_new(), .matched = g_hash_table_new(NULL, NULL)};
    g_ptr_array_extend(matcher->by_time, annotations->frames, NULL, NULL);
    g_ptr_array_sort(matcher->by_time, compare_times);
    const gboolean has_times = timed(matcher, 0)->time != VOPS_NO_TIME;
    for (guint i = 1; has_times && i < matcher->by_time->len; i++)
        matcher->times_repeat |= timed(matcher, i)->time == timed(matcher, i - 1)->time;
    if (!has_times || matcher->times_repeat)
        g_ptr_array_set_size(matcher->by_time, 0);
    return matcher;
}

void vops_matcher_free(VopsMatcher *matcher)
{
    g_ptr_array_unref(matcher->by_time);
    g_hash_table_unref(matcher->matched);
    g_free(matcher->first_name);
    g_free(matcher);
}

static gint64 time_of(const VopsMatcher *matcher, const VopsStreamFrame *frame)
{
    return matcher->annotations->has_stream_times ? frame->stream_time : frame->pts;
}

/* Whether the file has times at which a stream of that rate has no frame. */
static gboolean is_off_beat(const VopsMatcher *matcher, gint64 time, double period)
{
    for (guint i = 0; period > 0 && i < MIN(matcher->by_time->len, CHECKED_TIMES); i++)
        if (fabs(remainder((double)(timed(matcher, i)->time - time), period)) > TIME_TOLERANCE)
            return TRUE;
    return FALSE;
}

/* Whether the entries are evenly spaced, so that none seems to be left out. */
static gboolean has_no_gaps(const VopsMatcher *matcher)
{
    double least = INFINITY, most = 0;
    for (guint i = 1; i < matcher->by_time->len; i++) {
        const double step = (double)(timed(matcher, i)->time - timed(matcher, i - 1)->time);
        least = MIN(least, step);
        most = MAX(most, step);
    }
    return most > 0 && most < 1.5 * least;
}

/* Times are of no use if the file was written from the same frames on another clock. The times of
 * pictures from a folder are made up, so their numbers come first. */
static void choose(VopsMatcher *matcher, const VopsStreamFrame *frame, GError **warning)
{
    const VopsAnnotations *annotations = matcher->annotations;
    const gboolean has_numbers = !annotations->numbers_are_places;
    const gint64 time = time_of(matcher, frame);
    const char *doubt = NULL;
    matcher->has_chosen = TRUE;
    if (has_numbers && frame->name) {
        return;
    } else if (matcher->by_time->len == 0) {
        doubt = matcher->times_repeat && !annotations->has_names ? "its times repeat" : NULL;
    } else if (time == VOPS_NO_TIME) {
        doubt = has_numbers ? NULL : "the stream has no times";
    } else {
        matcher->is_off_beat = is_off_beat(matcher, time, frame->period);
        matcher->prefers_time = !matcher->is_off_beat || !(has_numbers || has_no_gaps(matcher));
        doubt = matcher->prefers_time ? NULL : "its times do not fit the stream's frame rate";
    }
    if (doubt)
        vops_text_warn(warning, annotations->path, 0,
                       "%s, so frames are matched by their %s; set match=number if that is right%s",
                       doubt, has_numbers ? "numbers" : "order",
                       matcher->is_off_beat ? ", or else match=time" : "");
}

static gboolean find_by_time(VopsMatcher *matcher, const VopsStreamFrame *frame,
                             const VopsAnnotated **found, GError **error)
{
    if (matcher->by_time->len == 0)
        return vops_text_fail(error, matcher->annotations->path, 0,
                              "match=time needs a time of its own for each of its frames");
    const gint64 time = time_of(matcher, frame);
    if (time == VOPS_NO_TIME)
        return TRUE;
    if (matcher->n_by_time++ == 0)
        matcher->first_time = time;
    matcher->last_time = time;
    guint low = 0, high = matcher->by_time->len;
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (timed(matcher, middle)->time < time)
            low = middle + 1;
        else
            high = middle;
    }
    double nearest = frame->period > 0 ? MIN(TIME_TOLERANCE, frame->period / 2) : TIME_TOLERANCE;
    for (guint i = MAX(low, 1) - 1; i <= low && i < matcher->by_time->len; i++) {
        const double distance = fabs((double)(timed(matcher, i)->time - time));
        if (distance < nearest) {
            nearest = distance;
            *found = timed(matcher, i);
        }
    }
    return TRUE;
}

/* Of the name's last part. */
static const char *without_leading_zeros(const char *name)
{
    const char *digits = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    if (digits[strspn(digits, "0123456789")])
        return name;
    while (digits[0] == '0' && digits[1])
        digits++;
    return digits;
}

static gboolean find_by_name(VopsMatcher *matcher, const char *name, const VopsAnnotated **found,
                             GError **error)
{
    matcher->n_by_name++;
    VopsFound fits = vops_frame_index_by_name(matcher->annotations->index, name);
    if (!fits.frame && matcher->annotations->numbers_are_names)
        fits = vops_frame_index_by_name(matcher->annotations->index, without_leading_zeros(name));
    *found = fits.frame;
    if (!fits.frame)
        return TRUE;
    if (fits.second && g_str_equal(fits.frame->name, fits.second->name))
        return vops_text_fail(error, matcher->annotations->path, 0,
                              "it has more than one entry for the frame %s; " BY_ORDER, name);
    return !fits.second || vops_text_fail(error, matcher->annotations->path, 0,
                                          "the frame %s may be either %s or %s; " BY_ORDER, name,
                                          fits.frame->name, fits.second->name);
}

static gboolean find_by_number(const VopsMatcher *matcher, VopsMatch match,
                               const VopsStreamFrame *frame, const VopsAnnotated **found,
                               GError **error)
{
    const VopsAnnotations *annotations = matcher->annotations;
    gint64 number = frame->number;
    if (match == VOPS_MATCH_AUTO && frame->name && annotations->numbers_are_names) {
        const char *slash = strrchr(frame->name, '/');
        if (!g_ascii_string_to_signed(slash ? slash + 1 : frame->name, 10, 0, G_MAXINT64, &number,
                                      NULL))
            return TRUE;
    } else if (frame->number_doubt && !annotations->has_names) {
        g_propagate_prefixed_error(error, g_error_copy(frame->number_doubt),
                                   "%s goes by frame number, but ", annotations->path);
        return FALSE;
    }
    const VopsFound fits = (frame->name ? vops_frame_index_by_number
                                        : vops_frame_index_by_place)(annotations->index, number);
    *found = fits.frame;
    return !fits.second ||
           vops_text_fail(
               error, annotations->path, 0,
               "it has several frames with the number %" G_GINT64_FORMAT
               ". They differ in name or time, but the stream gives no way to choose one. To take "
               "the boxes of all of them, set match=number before the pipeline starts",
               number);
}

/* Zones often name the picture on which they were drawn. */
static gboolean is_of_snapshot(const VopsAnnotations *annotations)
{
    return annotations->may_be_for_every_frame && annotations->has_names &&
           annotations->frames->len == 1;
}

static void warn_at_start(const VopsAnnotations *annotations, VopsMatch match,
                          const VopsStreamFrame *frame, GError **warning)
{
    if (frame->name)
        return;
    if (annotations->zones && match == VOPS_MATCH_AUTO)
        vops_text_warn(warning, annotations->path, 0,
                       "the frames have no names, so the first column is read as labels, and the "
                       "boxes go on every frame. If that is right, add the header label,x,y,w,h. "
                       "If the column names pictures, set match=number");
    if (annotations->skips_numbers)
        vops_text_warn(warning, annotations->path, 0,
                       "the frames have no names, so the files are matched by their order, "
                       "although their names skip numbers: %s is on frame 0. Set numbering=order "
                       "if that is right. To follow the numbers, set numbering=from-0 (as for "
                       "CVAT) or numbering=from-1 (as for Ultralytics and FFmpeg)",
                       ((const VopsAnnotated *)annotations->frames->pdata[0])->name);
}

static gboolean find(VopsMatcher *matcher, VopsMatch match, const VopsStreamFrame *frame,
                     const VopsAnnotated **found, GError **warning, GError **error)
{
    const VopsAnnotations *annotations = matcher->annotations;
    const gboolean is_auto = match == VOPS_MATCH_AUTO;
    const gboolean is_nameless = is_auto && !frame->name;
    if (annotations->is_for_every_frame || (is_nameless && is_of_snapshot(annotations)))
        *found = annotations->frames->pdata[0];
    else if (is_nameless)
        *found = annotations->zones;
    if (*found)
        return TRUE;
    if (is_auto && frame->name && annotations->has_names)
        return find_by_name(matcher, frame->name, found, error);
    if (is_auto && !matcher->has_chosen)
        choose(matcher, frame, warning);
    if (match == VOPS_MATCH_TIME || (is_auto && matcher->prefers_time))
        return find_by_time(matcher, frame, found, error);
    return find_by_number(matcher, match, frame, found, error);
}

gboolean vops_matcher_find(VopsMatcher *matcher, VopsMatch match, const VopsStreamFrame *frame,
                           const VopsAnnotated **found, GError **warning, GError **error)
{
    if (matcher->n_frames == 1 && match == VOPS_MATCH_AUTO && !frame->name &&
        is_of_snapshot(matcher->annotations))
        vops_text_warn(warning, matcher->annotations->path, 0,
                       "it names one picture, but the frames have no names, so its boxes go on "
                       "every frame; set match=number if they are only for the first");
    if (matcher->n_frames++ == 0) {
        matcher->first_number = frame->number;
        matcher->first_name = g_strdup(frame->name);
        warn_at_start(matcher->annotations, match, frame, warning);
    }
    matcher->last_number = MAX(matcher->last_number, frame->number);
    *found = NULL;
    if (!find(matcher, match, frame, found, warning, error))
        return FALSE;
    if (*found)
        g_hash_table_add(matcher->matched, (gpointer)*found);
    return TRUE;
}

static gint64 number_in_stream(const VopsMatcher *matcher, const VopsAnnotated *frame)
{
    return matcher->first_name ? frame->number : frame->place;
}

static gboolean refuse_unmatched(const VopsMatcher *matcher, GError **error)
{
    const char *path = matcher->annotations->path;
    const VopsAnnotated *first = matcher->annotations->frames->pdata[0];
    if (matcher->n_by_name > 0 && first->name && matcher->first_name)
        return GST_VOPS_FAIL(error, STREAM, FAILED,
                             "%s matches no frame: it has names such as \"%s\", and the stream has "
                             "\"%s\"; to go by their order, set match=number",
                             path, first->name, matcher->first_name);
    if (matcher->n_by_time > 0)
        return GST_VOPS_FAIL(error, STREAM, FAILED,
                             "%s matches no frame: its times begin at %.3f s, and the stream's go "
                             "from %.3f to %.3f s; " BY_ORDER,
                             path, (double)timed(matcher, 0)->time / 1e9,
                             (double)matcher->first_time / 1e9, (double)matcher->last_time / 1e9);
    return GST_VOPS_FAIL(error, STREAM, FAILED,
                         "%s matches no frame: it begins with frame %" G_GINT64_FORMAT
                         " (from 0), and the stream has %" G_GUINT64_FORMAT
                         " frames, beginning with %" G_GINT64_FORMAT,
                         path, number_in_stream(matcher, first), matcher->n_frames,
                         matcher->first_number);
}

static gboolean is_left_over(const VopsMatcher *matcher, const VopsAnnotated *frame)
{
    return frame->boxes->len > 0 && !g_hash_table_contains(matcher->matched, frame);
}

/* Annotations in other folders than the stream's belong to another part of the data set. */
static void warn_of_missing_pictures(const VopsMatcher *matcher, GError **warning)
{
    const GPtrArray *frames = matcher->annotations->frames;
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < frames->len; i++) {
        const VopsAnnotated *frame = frames->pdata[i];
        if (frame->name && g_hash_table_contains(matcher->matched, frame))
            g_hash_table_add(folders, g_path_get_dirname(frame->name));
    }
    g_autoptr(GString) names = g_string_new(NULL);
    guint count = 0;
    for (guint i = 0; i < frames->len; i++) {
        const VopsAnnotated *frame = frames->pdata[i];
        g_autofree char *folder =
            frame->name && is_left_over(matcher, frame) ? g_path_get_dirname(frame->name) : NULL;
        if (folder && g_hash_table_contains(folders, folder) && count++ < NAMES_IN_WARNING)
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", frame->name);
    }
    if (count > 0)
        vops_text_warn(warning, matcher->annotations->path, 0,
                       "%u of its annotated pictures never came in the stream (%s%s). Each is "
                       "missing from the folder, or has a format that foldersrc passed over",
                       count, names->str, count > NAMES_IN_WARNING ? " and more" : "");
}

/* Frames may be dropped on purpose, so this warns only where the clocks seem to differ. */
static void warn_of_missed_times(const VopsMatcher *matcher, GError **warning)
{
    const VopsAnnotated *last = timed(matcher, matcher->by_time->len - 1);
    const gboolean fits_by_number =
        !matcher->annotations->numbers_are_places && (guint64)last->number + 1 == matcher->n_frames;
    guint count = 0;
    for (guint i = 0; i < matcher->by_time->len; i++) {
        const VopsAnnotated *frame = timed(matcher, i);
        const gboolean is_within =
            frame->time > matcher->first_time && frame->time < matcher->last_time;
        count +=
            is_left_over(matcher, frame) && (fits_by_number || (matcher->is_off_beat && is_within));
    }
    if (count > 0)
        vops_text_warn(warning, matcher->annotations->path, 0,
                       "frames were matched by time, and the stream had no frame at %u of its "
                       "times. If it was written at another rate or offset, set match=number",
                       count);
}

static void warn_of_early_end(const VopsMatcher *matcher, GError **warning)
{
    const VopsAnnotations *annotations = matcher->annotations;
    /* These are not matched by number, or their numbers are the names of pictures. */
    if (g_hash_table_contains(matcher->matched, annotations->zones) ||
        (annotations->numbers_are_names && matcher->first_name))
        return;
    guint count = 0;
    for (guint i = 0; i < annotations->frames->len; i++) {
        const VopsAnnotated *frame = annotations->frames->pdata[i];
        const gboolean is_later = matcher->n_by_time > 0
                                      ? frame->time > matcher->last_time
                                      : number_in_stream(matcher, frame) > matcher->last_number;
        count += is_later && is_left_over(matcher, frame);
    }
    if (count > 0)
        vops_text_warn(warning, annotations->path, 0,
                       "the stream ended after %" G_GUINT64_FORMAT " frames, so the boxes of %u "
                       "later frames were not used. Unless the stream was cut short on purpose, "
                       "check that the two count their frames alike",
                       matcher->n_frames, count);
}

gboolean vops_matcher_finish(const VopsMatcher *matcher, guint n_pictures, gboolean was_stopped,
                             GError **warning, GError **error)
{
    if (matcher->n_frames == 0)
        return TRUE;
    if (g_hash_table_size(matcher->matched) == 0)
        return refuse_unmatched(matcher, error);
    /* A stream that was cut short, or lost frames on its way, has fewer than its folder. */
    if (matcher->n_by_name == matcher->n_frames && matcher->n_frames == n_pictures)
        warn_of_missing_pictures(matcher, warning);
    if (matcher->n_by_time > 0 && matcher->prefers_time)
        warn_of_missed_times(matcher, warning);
    const gboolean is_whole = matcher->first_name ? matcher->n_frames == n_pictures : !was_stopped;
    if (is_whole && matcher->n_by_name == 0)
        warn_of_early_end(matcher, warning);
    return TRUE;
}
