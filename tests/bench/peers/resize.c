/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizing by zimg, swscale and GStreamer. Each *_new makes a plan, which lasts as long as the
 * process. Images have no gaps, but for zimg, whose rows must be aligned. */
#include <gst/video/video.h>
#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
#include <stdlib.h>
#include <zimg.h>

enum {
    BILINEAR,
    BICUBIC,
    NEAREST
};

typedef struct Job {
    uint8_t *src, *dst;
    int src_width, src_height, dst_width, dst_height;
    int filter;
} Job;

typedef struct Zimg {
    zimg_filter_graph *graph;
    zimg_image_buffer_const src;
    zimg_image_buffer dst;
    void *scratch;
} Zimg;

/* One plane, of bytes or floats. */
Zimg *zimg_new(const Job *job, int is_float, int src_stride, int dst_stride)
{
    zimg_image_format from, to;
    zimg_image_format_default(&from, ZIMG_API_VERSION);
    from.pixel_type = is_float ? ZIMG_PIXEL_FLOAT : ZIMG_PIXEL_BYTE;
    from.width = job->src_width;
    from.height = job->src_height;
    to = from;
    to.width = job->dst_width;
    to.height = job->dst_height;

    zimg_graph_builder_params params;
    zimg_graph_builder_params_default(&params, ZIMG_API_VERSION);
    static const zimg_resample_filter_e filters[] = {ZIMG_RESIZE_BILINEAR, ZIMG_RESIZE_BICUBIC,
                                                     ZIMG_RESIZE_POINT};
    params.resample_filter = filters[job->filter];
    params.filter_param_a = 0;
    params.filter_param_b = 0.5;
#ifdef HELD_TO_AVX2
    params.cpu_type = ZIMG_CPU_X86_AVX2;
#else
    params.cpu_type = ZIMG_CPU_AUTO_64B;
#endif

    Zimg *plan = g_new0(Zimg, 1);
    plan->graph = zimg_filter_graph_build(&from, &to, &params);
    size_t size;
    zimg_filter_graph_get_tmp_size(plan->graph, &size);
    plan->scratch = aligned_alloc(64, GST_ROUND_UP_64(size + 1));
    plan->src =
        (zimg_image_buffer_const){ZIMG_API_VERSION, {{job->src, src_stride, ZIMG_BUFFER_MAX}}};
    plan->dst = (zimg_image_buffer){ZIMG_API_VERSION, {{job->dst, dst_stride, ZIMG_BUFFER_MAX}}};
    return plan;
}

void zimg_run(Zimg *plan)
{
    zimg_filter_graph_process(plan->graph, &plan->src, &plan->dst, plan->scratch, NULL, NULL, NULL,
                              NULL);
}

/* Plans, resizes three planes of bytes that follow one another, and frees the plan. */
void zimg_once(const Job *job, int src_stride, int dst_stride)
{
    Zimg *plan = zimg_new(job, 0, src_stride, dst_stride);
    for (int c = 0; c < 3; c++) {
        plan->src.plane[0].data = job->src + c * job->src_height * src_stride;
        plan->dst.plane[0].data = job->dst + c * job->dst_height * dst_stride;
        zimg_run(plan);
    }
    zimg_filter_graph_free(plan->graph);
    free(plan->scratch);
    g_free(plan);
}

typedef struct Swscale {
    struct SwsContext *context;
    uint8_t *src[4], *dst[4];
    int src_strides[4], dst_strides[4];
    int height;
} Swscale;

Swscale *swscale_new(const Job *job, const char *format_name)
{
    static const int filters[] = {SWS_BILINEAR, SWS_BICUBIC, SWS_POINT};
    static const double catmull_rom[] = {0, 0.5};
    const enum AVPixelFormat format = av_get_pix_fmt(format_name);
    Swscale *plan = g_new0(Swscale, 1);
    plan->context =
        sws_getContext(job->src_width, job->src_height, format, job->dst_width, job->dst_height,
                       format, filters[job->filter], NULL, NULL, catmull_rom);
    av_image_fill_arrays(plan->src, plan->src_strides, job->src, format, job->src_width,
                         job->src_height, 1);
    av_image_fill_arrays(plan->dst, plan->dst_strides, job->dst, format, job->dst_width,
                         job->dst_height, 1);
    plan->height = job->src_height;
    return plan;
}

void swscale_run(Swscale *plan)
{
    sws_scale(plan->context, (const uint8_t *const *)plan->src, plan->src_strides, 0, plan->height,
              plan->dst, plan->dst_strides);
}

typedef struct Videoscale {
    GstVideoConverter *converter;
    GstVideoFrame src, dst;
} Videoscale;

static void wrap_frame(GstVideoFrame *frame, const char *format, uint8_t *data, int width,
                       int height)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, gst_video_format_from_string(format), width, height);
    if (GST_VIDEO_INFO_N_PLANES(&info) == 1) {
        info.stride[0] = width * GST_VIDEO_INFO_COMP_PSTRIDE(&info, 0);
        info.size = (gsize)info.stride[0] * height;
    }
    GstBuffer *buffer = gst_buffer_new_wrapped_full(0, data, info.size, 0, info.size, NULL, NULL);
    gst_video_frame_map(frame, &info, buffer, GST_MAP_READWRITE);
}

/* As videoscale sets its converter up for bilinear2, catrom and nearest-neighbour. */
Videoscale *videoscale_new(const Job *job, const char *format)
{
    static const GstVideoResamplerMethod methods[] = {GST_VIDEO_RESAMPLER_METHOD_LINEAR,
                                                      GST_VIDEO_RESAMPLER_METHOD_CUBIC,
                                                      GST_VIDEO_RESAMPLER_METHOD_NEAREST};
    gst_init(NULL, NULL);
    Videoscale *plan = g_new0(Videoscale, 1);
    wrap_frame(&plan->src, format, job->src, job->src_width, job->src_height);
    wrap_frame(&plan->dst, format, job->dst, job->dst_width, job->dst_height);
    plan->dst.info.colorimetry = plan->src.info.colorimetry;
    plan->dst.info.chroma_site = plan->src.info.chroma_site;
    GstStructure *options = gst_structure_new(
        "options", GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD, GST_TYPE_VIDEO_RESAMPLER_METHOD,
        methods[job->filter], GST_VIDEO_CONVERTER_OPT_CHROMA_RESAMPLER_METHOD,
        GST_TYPE_VIDEO_RESAMPLER_METHOD, methods[job->filter], GST_VIDEO_RESAMPLER_OPT_CUBIC_B,
        G_TYPE_DOUBLE, 0.0, GST_VIDEO_RESAMPLER_OPT_CUBIC_C, G_TYPE_DOUBLE, 0.5, NULL);
    plan->converter = gst_video_converter_new(&plan->src.info, &plan->dst.info, options);
    return plan;
}

void videoscale_run(Videoscale *plan)
{
    gst_video_converter_frame(plan->converter, &plan->src, &plan->dst);
}
