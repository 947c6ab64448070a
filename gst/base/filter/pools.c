/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The filter base class's buffer pools. */
#include "base/filter/caps.h"
#include "frame/cuda.h"
#include "util/error.h"

static const GstAllocationParams cache_aligned = {.align = 63};

static GstBaseTransformClass *parent_class(void)
{
    return g_type_class_peek(GST_TYPE_BASE_TRANSFORM);
}

/* Upstream would make a pool of its own, but that would have another stream. */
static void offer_cuda_pool(GstVopsFilter *filter, GstQuery *query)
{
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    GstVideoInfo info;
    if (!caps || !gst_vops_caps_are_cuda(caps) || !gst_video_info_from_caps(&info, caps))
        return;
    guint size = info.size;
    g_autoptr(GstBufferPool) pool = gst_vops_cuda_pool(&filter->backend, NULL, caps, &size, NULL);
    if (pool)
        gst_query_add_allocation_pool(query, pool, size, 0, 0);
}

static gboolean propose_allocation(GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
    if (!parent_class()->propose_allocation(transform, decided, query))
        return FALSE;
    /* Where the buffers pass on, downstream has answered. A crop that is only noted in a meta would
     * leave it unclear what the boxes' coordinates count from. */
    guint index;
    if (gst_query_find_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, &index))
        gst_query_remove_nth_allocation_meta(query, index);
    if (decided) {
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
        gst_query_add_allocation_param(query, NULL, &cache_aligned);
        offer_cuda_pool(GST_VOPS_FILTER(transform), query);
    }
    if (GST_VOPS_FILTER(transform)->backend.is_on_cuda)
        gst_vops_device_welcome(query);
    return TRUE;
}

static void ask_for_video_meta(GstBufferPool *pool, GstQuery *query, guint size)
{
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, size, 0, 0);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    gst_buffer_pool_set_config(pool, config);
}

/* CUDA memory is always pitched, so whoever takes it reads the video meta. */
static gboolean decide_cuda_pool(GstVopsFilter *filter, GstQuery *query)
{
    GstCaps *caps;
    gst_query_parse_allocation(query, &caps, NULL);
    g_autoptr(GstBufferPool) offered = NULL;
    guint least, most, size = gst_vops_format_bytes(&filter->out.format);
    gst_query_parse_nth_allocation_pool(query, 0, &offered, NULL, &least, &most);
    GError *error = NULL;
    g_autoptr(GstBufferPool) pool =
        gst_vops_cuda_pool(&filter->backend, offered, caps, &size, &error);
    if (!pool) {
        gst_vops_post_error(filter, error);
        return FALSE;
    }
    filter->takes_video_meta = TRUE;
    gst_query_set_nth_allocation_pool(query, 0, pool, size, least, most);
    return parent_class()->decide_allocation(&filter->parent, query);
}

/* What GStreamer's CUDA memory cannot hold stays on the GPU too, if downstream can use it there. */
static gboolean choose_output_device(GstVopsFilter *filter, GstQuery *query)
{
    const gboolean stays = filter->backend.is_on_cuda && !filter->out.format.is_cuda &&
                           gst_vops_device_is_welcome(query);
    GError *error = NULL;
    GstVopsDevice *device = stays ? gst_vops_backend_device(&filter->backend, &error) : NULL;
    if (error) {
        gst_vops_post_error(filter, error);
        return FALSE;
    }
    if (device != filter->output_device) {
        GST_VOPS_DEBUG(filter, "the output is in %s memory", device ? "device" : "system");
        gst_vops_filter_pools_clear(filter);
        filter->output_device = device ? gst_object_ref(device) : NULL;
    }
    return TRUE;
}

/* Puts a pool that fits first in the query; the parent class then configures it. */
static gboolean decide_allocation(GstBaseTransform *transform, GstQuery *query)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    const GstVopsFormat *format = &filter->out.format;
    filter->takes_video_meta = gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);

    g_autoptr(GstBufferPool) pool = NULL;
    guint size = 0, least = 0, most = 0;
    if (gst_query_get_n_allocation_pools(query) == 0)
        gst_query_add_allocation_pool(query, NULL, 0, 0, 0);
    if (!choose_output_device(filter, query))
        return FALSE;
    if (format->is_cuda)
        return decide_cuda_pool(filter, query);
    gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &least, &most);
    if (format->is_tensor || filter->output_device || !pool) {
        gst_clear_object(&pool);
        pool = format->is_tensor ? gst_buffer_pool_new() : gst_video_buffer_pool_new();
        size = 0;
    }
    size = MAX(size, gst_vops_format_bytes(format));
    if (!format->is_tensor && filter->takes_video_meta)
        ask_for_video_meta(pool, query, size);
    gst_query_set_nth_allocation_pool(query, 0, pool, size, least, most);
    if (gst_query_get_n_allocation_params(query) == 0)
        gst_query_add_allocation_param(query, NULL, &cache_aligned);
    if (filter->output_device)
        gst_query_set_nth_allocation_param(query, 0, filter->output_device, NULL);
    return parent_class()->decide_allocation(transform, query);
}

static void clear_batch_pool(GstVopsFilter *filter)
{
    if (filter->batch_pool)
        gst_buffer_pool_set_active(filter->batch_pool, FALSE);
    gst_clear_object(&filter->batch_pool);
    filter->batch_bytes = 0;
}

void gst_vops_filter_pools_clear(GstVopsFilter *filter)
{
    clear_batch_pool(filter);
    gst_clear_object(&filter->output_device);
}

/* The parent class makes a new pool whenever the caps change, and so whenever a batch has another
 * size. Touching fresh memory takes longer than making the crops, so batches have a pool of their
 * own, whose buffers only ever grow. */
static GstFlowReturn prepare_batch(GstVopsFilter *filter, GstBuffer *input, GstBuffer **output)
{
    const gsize size = gst_vops_format_bytes(&filter->out.format);
    if (size > filter->batch_bytes) {
        clear_batch_pool(filter);
        filter->batch_bytes = size;
        filter->batch_pool = gst_buffer_pool_new();
        GstStructure *config = gst_buffer_pool_get_config(filter->batch_pool);
        gst_buffer_pool_config_set_params(config, NULL, size, 0, 0);
        gst_buffer_pool_config_set_allocator(config, filter->output_device, &cache_aligned);
        gst_buffer_pool_set_config(filter->batch_pool, config);
        gst_buffer_pool_set_active(filter->batch_pool, TRUE);
    }
    const GstFlowReturn flow = gst_buffer_pool_acquire_buffer(filter->batch_pool, output, NULL);
    if (flow == GST_FLOW_OK) {
        gst_buffer_set_size(*output, (gssize)size);
        GST_BASE_TRANSFORM_GET_CLASS(filter)->copy_metadata(&filter->parent, input, *output);
    }
    return flow;
}

static GstFlowReturn prepare_output_buffer(GstBaseTransform *transform, GstBuffer *input,
                                           GstBuffer **output)
{
    GstVopsFilter *filter = GST_VOPS_FILTER(transform);
    const GstFlowReturn flow =
        filter->traits.makes_batches
            ? prepare_batch(filter, input, output)
            : parent_class()->prepare_output_buffer(transform, input, output);
    if (flow == GST_FLOW_ERROR && (filter->out.format.is_cuda || filter->output_device)) {
        GError *error = NULL;
        gst_vops_backend_blame_device(&filter->backend, gst_vops_format_bytes(&filter->out.format),
                                      &error);
        gst_vops_post_error(filter, error);
    }
    return flow;
}

void gst_vops_filter_pools_install(GstBaseTransformClass *klass)
{
    klass->propose_allocation = propose_allocation;
    klass->decide_allocation = decide_allocation;
    klass->prepare_output_buffer = prepare_output_buffer;
}
