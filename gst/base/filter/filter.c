/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/filter.h"

#include <math.h>

#include "base/filter/caps.h"
#include "base/filter/rollback.h"
#include "base/navigation.h"
#include "base/tensorinput.h"
#include "frame/cuda.h"
#include "meta/labels.h"
#include "meta/name.h"
#include "meta/sourcetransform.h"
#include "util/error.h"

enum {
    DEFAULT_LABEL_FILL = 255,
};

G_DEFINE_ABSTRACT_TYPE(GstVopsFilter, gst_vops_filter, GST_TYPE_BASE_TRANSFORM)

#define PARENT_CLASS GST_BASE_TRANSFORM_CLASS(gst_vops_filter_parent_class)

static GstFlowReturn flow_of(GstVopsFilter *filter, GError *error)
{
    if (!error)
        return GST_FLOW_OK;
    gst_vops_post_error(filter, error);
    return GST_FLOW_ERROR;
}

/* A buffer pool's sizes are 32 bits wide. */
static gboolean check_output_size(const GstVopsFilter *filter, GError **error)
{
    const gsize bytes = gst_vops_format_bytes(&filter->out.format);
    return bytes <= G_MAXUINT || GST_VOPS_FILTER_GET_CLASS(filter)->inspect ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the output has %zu bytes, past the limit of 4 GiB a buffer", bytes);
}

static gboolean configure(GstVopsFilter *filter, GError **error)
{
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    klass->release(filter);
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    filter->move = (GstVopsMove){
        .matrix = vops_matrix_identity(),
        .in_width = in->width,
        .in_height = in->height,
        .out_width = out->width,
        .out_height = out->height,
        .visible = {0, 0, out->width, out->height},
    };
    filter->n_outputs = 1;
    g_array_set_size(filter->item_moves, 0);
    filter->is_idle = filter->mixes_rows = FALSE;
    filter->is_stale = !check_output_size(filter, error) || !klass->configure(filter, error);
    return !filter->is_stale;
}

static gboolean follow_memory(GstVopsFilter *filter, const GstCaps *in_caps, GError **error)
{
    if (!gst_vops_backend_must_move(&filter->backend, in_caps))
        return TRUE;
    GST_VOPS_FILTER_GET_CLASS(filter)->release(filter);
    gst_vops_mapper_close(&filter->in);
    gst_vops_mapper_close(&filter->out);
    return gst_vops_backend_move(&filter->backend, error);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *in_caps, GstCaps *out_caps)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    gst_base_transform_set_in_place(transform, GST_VOPS_FILTER_GET_CLASS(filter)->inspect != NULL);
    GST_VOPS_INFO(filter, "input caps: %" GST_PTR_FORMAT, in_caps);
    GST_VOPS_INFO(filter, "output caps: %" GST_PTR_FORMAT, out_caps);
    filter->is_stale = TRUE;
    GError *error = NULL;
    filter->has_caps = follow_memory(filter, in_caps, &error) &&
                       gst_vops_mapper_open(&filter->in, &filter->backend, in_caps, &error) &&
                       gst_vops_mapper_open(&filter->out, &filter->backend, out_caps, &error) &&
                       check_output_size(filter, &error);
    return flow_of(filter, error) == GST_FLOW_OK;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    klass->release(filter);
    if (klass->stop)
        klass->stop(filter);
    gst_clear_buffer(&transform->queued_buf);
    gst_vops_mapper_close(&filter->in);
    gst_vops_mapper_close(&filter->out);
    g_clear_pointer(&filter->mover, gst_vops_mover_free);
    g_clear_pointer(&filter->item_moves, g_array_unref);
    gst_vops_filter_pools_clear(filter);
    gst_vops_backend_stop(&filter->backend);
    return TRUE;
}

static gboolean start(GstBaseTransform *transform)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    if (!gst_vops_backend_start(&filter->backend))
        return FALSE;
    filter->frame = 0;
    filter->has_caps = filter->has_refused_caps = filter->was_passing = FALSE;
    filter->warned_of_fields = filter->warned_of_labels = filter->warned_of_boxes = FALSE;
    filter->wanted_batch = 0;
    filter->item_moves = g_array_new(FALSE, FALSE, sizeof(GstVopsMove));
    filter->mover = gst_vops_mover_new(GST_ELEMENT(filter));
    GError *error = NULL;
    if (!klass->start || klass->start(filter, &error))
        return TRUE;
    stop(transform);
    gst_vops_post_error(filter, error);
    return FALSE;
}

/* Gives whether anything has changed. */
static gboolean adopt_settings(GstVopsFilter *filter)
{
    const GstVopsAdopted adopted = gst_vops_settings_adopt(filter);
    if (adopted == GST_VOPS_ADOPTED_ANY ||
        (adopted == GST_VOPS_ADOPTED_CONTROLLABLE &&
         !GST_VOPS_FILTER_GET_CLASS(filter)->plans_ignore_controllables))
        filter->is_stale = TRUE;
    return adopted != GST_VOPS_ADOPTED_NOTHING;
}

static gboolean take_caps(GstVopsFilter *filter, GstEvent *event)
{
    g_autoptr(GstEvent) held = event;
    GstCaps *caps;
    gst_event_parse_caps(held, &caps);
    adopt_settings(filter);
    gst_vops_rollback_try_with_caps(filter, caps);
    if (PARENT_CLASS->sink_event(&filter->parent, gst_event_ref(held)))
        return TRUE;
    gst_vops_filter_caps_explain(filter, caps);
    return FALSE;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    GError *error = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        return take_caps(filter, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS && klass->finish && !klass->finish(filter, &error))
        gst_vops_post_error(filter, error);
    return PARENT_CLASS->sink_event(transform, event);
}

/* The parent class negotiates after this, so new settings give new caps for this very frame. */
static GstFlowReturn submit_input_buffer(GstBaseTransform *transform, gboolean is_discont,
                                         GstBuffer *buffer)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    const GstClockTime time = gst_vops_filter_stream_time(filter, buffer);
    if (GST_CLOCK_TIME_IS_VALID(time))
        gst_object_sync_values(GST_OBJECT(filter), time);
    gboolean changed = adopt_settings(filter);
    changed |= gst_vops_rollback_try_with_frame(filter, buffer);
    if (klass->preview)
        changed |= klass->preview(filter, buffer);
    if (changed)
        gst_vops_filter_caps_review(filter);
    filter->output = 0;
    const gboolean is_frame = !gst_vops_buffer_is_gap(buffer);
    const GstFlowReturn flow = PARENT_CLASS->submit_input_buffer(transform, is_discont, buffer);
    /* A frame that QoS drops still counts, so that the later ones keep their numbers. */
    if (is_frame && flow == GST_BASE_TRANSFORM_FLOW_DROPPED)
        filter->frame++;
    return flow;
}

static void follow_labels(GstVopsFilter *filter, GstBuffer *buffer)
{
    const GstVopsFilterSettings *settings = gst_vops_settings_peek(filter);
    const GstVopsFormat *in = &filter->in.format;
    GstVopsLabels labels;
    const gboolean knows_ignore = gst_vops_labels_get(buffer, &labels) && labels.ignore_index >= 0;
    const int automatic = knows_ignore ? labels.ignore_index : DEFAULT_LABEL_FILL;
    const int fill = settings->mask_fill >= 0 ? settings->mask_fill : automatic;
    filter->is_stale |= fill != filter->label_fill;
    filter->label_fill = fill;

    GError *error = NULL;
    if (in->is_labels && !filter->warned_of_labels &&
        !gst_vops_labels_check(buffer, in->width, in->height, in->planes[0].shape.depth, &error)) {
        filter->warned_of_labels = TRUE;
        gst_vops_post_warning(filter, error);
    }
}

static void warn_of_blended_fields(GstVopsFilter *filter)
{
    const GstVopsFormat *in = &filter->in.format;
    if (filter->warned_of_fields || in->is_tensor || !GST_VIDEO_INFO_IS_INTERLACED(&in->video))
        return;
    const double *y = filter->move.matrix.m[1];
    const gboolean rows_stay =
        y[0] == 0 && y[1] == 1 && fmod(y[2], 2) == 0 && vops_matrix_is_affine(&filter->move.matrix);
    if (rows_stay && !filter->mixes_rows)
        return;
    filter->warned_of_fields = TRUE;
    gst_vops_warn(filter, "the video is interlaced, and working on whole frames blends its two "
                          "fields; put deinterlace first");
}

gboolean gst_vops_filter_prepare(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    gst_vops_backend_begin(&filter->backend);
    if (buffer)
        follow_labels(filter, buffer);
    return (!filter->is_stale || configure(filter, error)) &&
           (!buffer || !klass->begin_frame || klass->begin_frame(filter, buffer, error));
}

static gboolean begin_frame(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    if (!filter->has_caps)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "a frame came before any usable caps");
    if (!gst_vops_mapper_check(&filter->in, buffer, error) ||
        !gst_vops_filter_prepare(filter, buffer, error))
        return FALSE;
    warn_of_blended_fields(filter);
    return TRUE;
}

/* We offer upstream any stride, so a buffer may pass on only if downstream can read it. */
static gboolean can_pass(const GstVopsFilter *filter, GstBuffer *buffer)
{
    return filter->is_idle &&
           (filter->takes_video_meta || gst_vops_mapper_is_plain(&filter->in, buffer));
}

static void announce_gap(GstVopsFilter *filter, GstBuffer *buffer)
{
    GstEvent *gap = gst_vops_gap_event_for(buffer, filter->parent.sinkpad);
    if (gap)
        gst_pad_push_event(filter->parent.srcpad, gap);
}

static void log_frame(GstVopsFilter *filter, gboolean passes)
{
    if (passes != filter->was_passing)
        GST_VOPS_DEBUG(filter, "passthrough is %s",
                       passes ? "on, since the output would equal the input" : "off");
    filter->was_passing = passes;
    GST_VOPS_LOG(filter, "frame %" G_GUINT64_FORMAT ", output %u of %u", filter->frame,
                 MIN(filter->output + 1, filter->n_outputs), filter->n_outputs);
}

/* Called after each input until it gives no buffer. */
static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **output)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    g_autoptr(GstBuffer) input = g_steal_pointer(&transform->queued_buf);
    if (!input || gst_vops_buffer_is_gap(input)) {
        *output = g_steal_pointer(&input);
        return GST_FLOW_OK;
    }
    GError *error = NULL;
    if (filter->output == 0 && !begin_frame(filter, input, &error))
        return flow_of(filter, error);

    GstFlowReturn flow = GST_FLOW_OK;
    const gboolean is_last = filter->output + 1 >= filter->n_outputs;
    const gboolean passes = can_pass(filter, input);
    log_frame(filter, passes);
    if (filter->n_outputs == 0) {
        announce_gap(filter, input);
    } else if (passes) {
        *output = g_steal_pointer(&input);
    } else {
        transform->queued_buf = is_last ? g_steal_pointer(&input) : gst_buffer_ref(input);
        flow = PARENT_CLASS->generate_output(transform, output);
        gst_vops_backend_end(&filter->backend);
    }
    if (*output)
        gst_vops_navigation_note_move(transform->srcpad, &filter->move);
    filter->output++;
    if (is_last)
        filter->frame++;
    else
        transform->queued_buf = g_steal_pointer(&input);
    return flow;
}

/* Only the flags and times: the metas follow once it is known how the picture moved. */
static gboolean copy_metadata(G_GNUC_UNUSED GstBaseTransform *transform, GstBuffer *input,
                              GstBuffer *output)
{
    gst_buffer_copy_into(output, input, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    GST_BUFFER_FLAG_UNSET(output, GST_BUFFER_FLAG_GAP);
    return TRUE;
}

static gboolean carry_metas(GstVopsFilter *filter, GstBuffer *input, GstBuffer *output,
                            GError **error)
{
    const GArray *items = filter->item_moves;
    const gboolean is_last = filter->output + 1 >= filter->n_outputs;
    if (items->len > 0) {
        const GstVopsMove *moves = (const GstVopsMove *)items->data;
        gst_vops_carry_to_batch(moves, items->len, input, output);
        if (!moves->one_region)
            return TRUE;
        gst_vops_name_batch(output, input, filter->frame, moves->region, items->len);
        gst_vops_name_set_last_crop(output, input, is_last);
        return TRUE;
    }
    const GstVopsFilterSettings *settings = gst_vops_settings_peek(filter);
    filter->move.min_visibility = settings->min_visibility;
    filter->move.mask_fill = settings->mask_fill;
    if (!gst_vops_mover_carry(filter->mover, &filter->move, input, output, error))
        return FALSE;
    /* A model's output may be smaller than its input, so even a tensor of the frame's own size
     * needs the way back. */
    if (filter->out.format.is_tensor && !filter->in.format.is_tensor &&
        !gst_vops_meta_first(output, GST_VOPS_SOURCE_META))
        gst_vops_source_carry(&filter->move, input, output);
    if (filter->move.one_region) {
        gst_vops_name_crop(output, input, filter->frame, filter->move.region);
        gst_vops_name_set_last_crop(output, input, is_last);
    }
    return TRUE;
}

static GstFlowReturn transform_frame(GstBaseTransform *transform, GstBuffer *input,
                                     GstBuffer *output)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    GError *error = NULL;
    filter->in.rereads = filter->output > 0;
    const gboolean made = gst_vops_mapper_map(&filter->in, input, GST_MAP_READ, &error) &&
                          gst_vops_mapper_map(&filter->out, output, GST_MAP_WRITE, &error) &&
                          GST_VOPS_FILTER_GET_CLASS(filter)->process(filter, &error) &&
                          gst_vops_mapper_commit(&filter->out, &error);
    gst_vops_mapper_unmap(&filter->out);
    gst_vops_mapper_unmap(&filter->in);
    if (made)
        carry_metas(filter, input, output, &error);
    return flow_of(filter, error);
}

static GstFlowReturn inspect_frame(GstBaseTransform *transform, GstBuffer *buffer)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    GError *error = NULL;
    if (gst_vops_mapper_map(&filter->in, buffer, GST_MAP_READ, &error))
        GST_VOPS_FILTER_GET_CLASS(filter)->inspect(filter, buffer, &error);
    gst_vops_mapper_unmap(&filter->in);
    return flow_of(filter, error);
}

GstClockTime gst_vops_filter_stream_time(const GstVopsFilter *filter, GstBuffer *buffer)
{
    const GstSegment *segment = &filter->parent.segment;
    if (segment->format != GST_FORMAT_TIME)
        return GST_CLOCK_TIME_NONE;
    return gst_segment_to_stream_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
}

char *gst_vops_filter_draw_key(const GstVopsFilter *filter, GstBuffer *buffer)
{
    const char *name = gst_vops_name_get(buffer);
    const GstClockTime time = gst_vops_filter_stream_time(filter, buffer);
    if (name)
        return g_strconcat("name:", name, NULL);
    /* To the nearest millisecond, as Matroska stores it. */
    if (GST_CLOCK_TIME_IS_VALID(time))
        return g_strdup_printf("time:%" G_GUINT64_FORMAT, (time + GST_MSECOND / 2) / GST_MSECOND);
    return g_strdup_printf("frame:%" G_GUINT64_FORMAT, filter->frame);
}

GstVopsRegions *gst_vops_filter_read_regions(GstVopsFilter *filter, GstBuffer *buffer,
                                             gboolean scales_them, GError **error)
{
    const GstVopsFormat *in = &filter->in.format;
    GstVopsRegions *regions = gst_vops_regions_read(buffer, in->width, in->height, error);
    GError *stale = NULL;
    if (regions && !scales_them && !filter->warned_of_boxes &&
        !gst_vops_regions_check(regions, &stale)) {
        filter->warned_of_boxes = TRUE;
        gst_vops_post_warning(filter, stale);
    }
    return regions;
}

void gst_vops_filter_install_moves(gpointer element_class)
{
    static const GstVopsProperty properties[] = {
        {"min-visibility",
         "A box is dropped if less than this share of its area is left in the frame.",
         GST_VOPS_DOUBLE, offsetof(GstVopsFilterSettings, min_visibility), GST_VOPS_CONTROLLABLE,
         .high = 1},
        {"mask-fill",
         "The id for pixels of masks and labels that the input does not cover. With -1, instance "
         "masks get 0, and class masks get their ignore index, or 255 if they have none.",
         GST_VOPS_INT, offsetof(GstVopsFilterSettings, mask_fill), GST_VOPS_CONTROLLABLE,
         .initial = -1, .low = -1, .high = G_MAXUINT16},
        {0},
    };
    gst_vops_settings_install(element_class, properties, 0);
}

static void add_template(gpointer element_class, const char *name, GstPadDirection direction,
                         const char *text)
{
    g_autoptr(GstCaps) caps = gst_vops_cuda_add_caps(gst_caps_from_string(text));
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(element_class,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

void gst_vops_filter_install_output(gpointer element_class, const char *caps)
{
    add_template(element_class, "src", GST_PAD_SRC, caps);
}

static void gst_vops_filter_class_init(GstVopsFilterClass *klass)
{
    add_template(klass, "sink", GST_PAD_SINK, GST_VOPS_VIDEO_CAPS "; " GST_VOPS_ALL_TENSOR_CAPS);
    gst_vops_filter_install_output(klass, GST_VOPS_CAPS);
    gst_vops_backend_install(klass);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(klass);
    gst_vops_filter_caps_install(transform);
    gst_vops_filter_pools_install(transform);
    transform->start = start;
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->sink_event = sink_event;
    transform->submit_input_buffer = submit_input_buffer;
    transform->generate_output = generate_output;
    transform->copy_metadata = copy_metadata;
    transform->transform = transform_frame;
    transform->transform_ip = inspect_frame;
}

static void gst_vops_filter_init(GstVopsFilter *filter)
{
    gst_vops_backend_init(&filter->backend, filter);
    gst_vops_tensor_input_install(filter->parent.sinkpad, gst_vops_filter_choose_type);
    gst_vops_navigation_install(filter->parent.srcpad);
}
