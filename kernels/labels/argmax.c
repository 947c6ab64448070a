/* Logits to ids. When they are resized, the output rows between two source rows are done together,
 * a narrow strip at a time, so that the enlarged logits never leave the first cache. */
#include <math.h>
#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"
#include "labels/argmax.h"

static const double NANOS_PER_LOGIT = 0.2;

/* Output i has its centre at origin + (i + 0.5) * step in the logits. */
typedef struct Axis {
    double origin, step;
} Axis;

struct VopsArgmax {
    VopsContext *context;
    VopsShape src, dst;
    VopsArgmaxSpec spec;
    Axis x, y;
    VopsStripTaps *strips; /* NULL if the size is kept */
    int pitch;             /* of an unpacked row's planes */
};

typedef struct Run {
    const VopsArgmax *plan;
    const VopsLabelsEngine *engine;
    VopsImage src;
    VopsPlane dst;
} Run;

static VopsLogitTap tap_of(Axis axis, int output, int in)
{
    return vops_logit_tap(axis.origin + (output + 0.5) * axis.step, in);
}

static VopsStatus plan_strips(VopsArgmax *plan)
{
    const int in = plan->src.width, out = plan->dst.width;
    const int strips = vops_div_up(out, VOPS_LABELS_STRIP);
    plan->pitch = in + 1 + VOPS_LABELS_SLACK;
    plan->strips = vops_alloc(strips, sizeof *plan->strips);
    if (!plan->strips)
        return VOPS_ERROR_MEMORY;
    for (int x = 0; x < strips * VOPS_LABELS_STRIP; x++) {
        const VopsLogitTap tap = tap_of(plan->x, vops_min(x, out - 1), in);
        plan->strips[x / VOPS_LABELS_STRIP].left[x % VOPS_LABELS_STRIP] = tap.first;
        plan->strips[x / VOPS_LABELS_STRIP].weight[x % VOPS_LABELS_STRIP] = tap.weight;
    }
    return VOPS_OK;
}

VopsStatus vops_argmax_accept(const VopsArgmaxParams *params, VopsShape *src, VopsShape *dst,
                              VopsArgmaxSpec *spec)
{
    VOPS_TRY(vops_shape_accept(&params->src, "the logits", src));
    VOPS_TRY(vops_labels_accept_shape(&params->dst, "the output", dst));
    if (src->type == VOPS_U8 || src->batch != 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the logits must be one item of float32 or float16");
    if (src->channels - 1 > vops_shape_top(dst))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the output cannot hold %d classes", src->channels);
    if (isnan(params->threshold))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the threshold is not a number");
    *spec = src->channels == 1 ? (VopsArgmaxSpec){1, 1, params->threshold}
                               : (VopsArgmaxSpec){src->channels, 0, -INFINITY};
    return VOPS_OK;
}

static bool keeps_axis(Axis axis, int in, int out)
{
    return in == out && axis.origin == 0 && axis.step == 1;
}

/* With no matrix, the logits are stretched over the output. */
static VopsStatus make_plan(VopsArgmax *plan, const VopsArgmaxParams *params,
                            const VopsMatrix *to_logits)
{
    const VopsShape *src = &plan->src, *dst = &plan->dst;
    VOPS_TRY(vops_argmax_accept(params, &plan->src, &plan->dst, &plan->spec));
    const VopsMatrix stretch =
        vops_matrix_scale((double)src->width / dst->width, (double)src->height / dst->height);
    const double(*m)[3] = to_logits ? to_logits->m : stretch.m;
    plan->x = (Axis){m[0][2] / m[2][2], m[0][0] / m[2][2]};
    plan->y = (Axis){m[1][2] / m[2][2], m[1][1] / m[2][2]};
    const bool keeps_grid = keeps_axis(plan->x, src->width, dst->width) &&
                            keeps_axis(plan->y, src->height, dst->height);
    return keeps_grid ? VOPS_OK : plan_strips(plan);
}

VopsStatus vops_argmax_create(VopsArgmax **plan, VopsContext *context,
                              const VopsArgmaxParams *params)
{
    *plan = vops_alloc(1, sizeof **plan);
    if (!*plan)
        return VOPS_ERROR_MEMORY;
    (*plan)->context = context;
    const VopsStatus status = make_plan(*plan, params, NULL);
    if (status != VOPS_OK) {
        vops_argmax_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void vops_argmax_destroy(VopsArgmax *plan)
{
    if (plan)
        free(plan->strips);
    free(plan);
}

VopsLogitRow vops_logit_row(const VopsImage *src, int y)
{
    const ptrdiff_t size = (ptrdiff_t)vops_sample_size(src->shape.type);
    return (VopsLogitRow){
        .data = (const uint8_t *)src->data + y * src->row_stride,
        .pixel_stride = size * vops_plane_channels(&src->shape),
        .channel_stride = src->shape.layout == VOPS_PLANAR ? src->channel_stride : size,
        .width = src->shape.width,
        .is_half = src->shape.type == VOPS_U16,
    };
}

static void plain_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    for (int y = begin; y < end; y++) {
        const VopsLogitRow row = vops_logit_row(&run->src, y);
        run->engine->argmax(&run->plan->spec, &row, worker->scratch);
        vops_labels_store(worker->scratch, row.width, run->plan->dst.type,
                          vops_plane_row(&run->dst, y), 0);
    }
}

/* Two neighbouring source rows. A row keeps the place of its parity, so it is unpacked once. */
typedef struct RowPair {
    int held[2];
    float *planes[2], *strips[2];
} RowPair;

static const float *unpacked_row(const Run *run, RowPair *pair, int y)
{
    const VopsArgmax *plan = run->plan;
    float *planes = pair->planes[y % 2];
    if (pair->held[y % 2] != y) {
        const VopsLogitRow row = vops_logit_row(&run->src, y);
        run->engine->unpack(&row, plan->src.channels, planes, plan->pitch);
        /* The last column is its own right neighbour. */
        for (int c = 0; c < plan->src.channels; c++)
            planes[c * plan->pitch + row.width] = planes[c * plan->pitch + row.width - 1];
        pair->held[y % 2] = y;
    }
    return planes;
}

/* Does the output rows [top, bottom), which all lie between the source row y and the next. */
static void resize_band(const Run *run, RowPair *pair, int y, int top, int bottom,
                        const float *weights)
{
    const VopsArgmax *plan = run->plan;
    const float *rows[2] = {unpacked_row(run, pair, y),
                            unpacked_row(run, pair, vops_min(y + 1, plan->src.height - 1))};
    for (int x = 0; x < plan->dst.width; x += VOPS_LABELS_STRIP) {
        for (int i = 0; i < 2; i++)
            run->engine->stretch(rows[i], plan->pitch, plan->src.channels,
                                 &plan->strips[x / VOPS_LABELS_STRIP], pair->strips[i]);
        for (int row = top; row < bottom; row++) {
            uint16_t ids[VOPS_LABELS_STRIP];
            run->engine->blend(&plan->spec, pair->strips[0], pair->strips[1], weights[row - top],
                               ids);
            vops_labels_store(ids, vops_min(VOPS_LABELS_STRIP, plan->dst.width - x), plan->dst.type,
                              vops_plane_row(&run->dst, row), x);
        }
    }
}

static size_t resize_scratch_floats(const VopsArgmax *plan)
{
    return (size_t)2 * plan->src.channels * (VOPS_LABELS_STRIP + plan->pitch) + plan->dst.height;
}

static void resized_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const VopsArgmax *plan = run->plan;
    const size_t strip_floats = (size_t)plan->src.channels * VOPS_LABELS_STRIP;
    const size_t row_floats = (size_t)plan->src.channels * plan->pitch;
    float *strips = worker->scratch, *planes = strips + 2 * strip_floats;
    float *weights = planes + 2 * row_floats;
    RowPair pair = {{-1, -1}, {planes, planes + row_floats}, {strips, strips + strip_floats}};
    for (int top = begin, bottom; top < end; top = bottom) {
        const int y = tap_of(plan->y, top, plan->src.height).first;
        for (bottom = top; bottom < end; bottom++) {
            const VopsLogitTap tap = tap_of(plan->y, bottom, plan->src.height);
            if (tap.first != y)
                break;
            weights[bottom - top] = tap.weight;
        }
        resize_band(run, &pair, y, top, bottom, weights);
    }
}

VopsStatus vops_argmax_run(VopsArgmax *plan, const VopsImage *src, const VopsImage *dst)
{
    Run run = {.plan = plan};
    VopsImage ids;
    VOPS_TRY(vops_labels_choose_engine(plan->context, &run.engine));
    VOPS_TRY(vops_image_accept(src, &plan->src, VOPS_HOST, "the logits", &run.src));
    VOPS_TRY(vops_image_accept(dst, &plan->dst, VOPS_HOST, "the output", &ids));
    run.dst = vops_image_plane(&ids, 0);
    const VopsJob job = {
        .count = plan->dst.height,
        .nanos = NANOS_PER_LOGIT * plan->dst.width * plan->dst.height * plan->src.channels,
        .scratch_bytes = plan->strips ? resize_scratch_floats(plan) * sizeof(float)
                                      : plan->dst.width * sizeof(uint16_t),
        .run = plan->strips ? resized_rows : plain_rows,
        .arg = &run,
    };
    return vops_parallel_run(plan->context, &job);
}

VopsStatus vops_argmax_run_scaled(VopsContext *context, const VopsMatrix *to_logits,
                                  float threshold, const VopsImage *src, const VopsImage *dst)
{
    VopsArgmax plan = {.context = context};
    VopsStatus status =
        make_plan(&plan, &(VopsArgmaxParams){src->shape, dst->shape, threshold}, to_logits);
    if (status == VOPS_OK)
        status = vops_argmax_run(&plan, src, dst);
    free(plan.strips);
    return status;
}
