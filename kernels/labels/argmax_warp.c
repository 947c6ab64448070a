/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Logits to ids through any matrix.
 *
 * Where one class leads in all four cells around a point, it also leads in every blend of them. So
 * the cells get their ids first, and only the pixels along the borders between classes are blended.
 */
#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"
#include "labels/labels_cuda.h"

static const double NANOS_PER_PIXEL = 8;

typedef struct Run {
    const VopsLabelsEngine *engine;
    VopsArgmaxSpec spec;
    VopsMatrix to_logits;
    const int32_t *substitutes;
    VopsImage src;
    VopsPlane dst;
    VopsShape dst_shape;
    uint16_t *cell_ids;
} Run;

/* The logits of the four cells around a point, which neighbouring pixels often share. */
typedef struct Corners {
    int cell; /* the upper left one, or -1 */
    float *logits, *blended;
} Corners;

static void load_corners(const Run *run, const int cells[4], Corners *corners)
{
    for (int i = 0; i < 4; i++) {
        const int cell = run->substitutes ? run->substitutes[cells[i]] : cells[i];
        vops_logit_unpack_cell(&run->src, cell, corners->logits + i * run->spec.channels, 1);
    }
    corners->cell = cells[0];
}

static uint16_t blend_corners(const Run *run, const Corners *corners, float across, float down)
{
    const int channels = run->spec.channels;
    const float *upper = corners->logits, *lower = upper + 2 * channels;
    for (int c = 0; c < channels; c++)
        corners->blended[c] =
            (1 - down) * ((1 - across) * upper[c] + across * upper[channels + c]) +
            down * ((1 - across) * lower[c] + across * lower[channels + c]);
    const VopsLogitRow pixel = {(const uint8_t *)corners->blended, 0, sizeof(float), .width = 1};
    uint16_t id;
    vops_labels_scalar.argmax(&run->spec, &pixel, &id);
    return id;
}

static uint16_t id_at(const Run *run, VopsPoint point, Corners *corners)
{
    const int width = run->src.shape.width, height = run->src.shape.height;
    const VopsLogitTap x = vops_logit_tap(point.x, width), y = vops_logit_tap(point.y, height);
    const int cell = y.first * width + x.first;
    const int right = x.first + 1 < width, down = y.first + 1 < height ? width : 0;
    const uint16_t *ids = run->cell_ids + cell;
    if (ids[right] == ids[0] && ids[down] == ids[0] && ids[down + right] == ids[0])
        return ids[0];
    if (corners->cell != cell)
        load_corners(run, (int[]){cell, cell + right, cell + down, cell + down + right}, corners);
    return blend_corners(run, corners, x.weight, y.weight);
}

static void warped_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const double(*m)[3] = run->to_logits.m;
    const int width = run->dst_shape.width;
    float *floats = worker->scratch;
    Corners corners = {-1, floats, floats + 4 * run->spec.channels};
    uint16_t *ids = (uint16_t *)(floats + 5 * run->spec.channels);
    for (int y = begin; y < end; y++) {
        double start[3];
        for (int i = 0; i < 3; i++)
            start[i] = m[i][0] * 0.5 + m[i][1] * (y + 0.5) + m[i][2];
        for (int x = 0; x < width; x++) {
            const double scale = 1 / (start[2] + m[2][0] * x);
            const VopsPoint point = {(start[0] + m[0][0] * x) * scale,
                                     (start[1] + m[1][0] * x) * scale};
            ids[x] = id_at(run, point, &corners);
        }
        vops_labels_store(ids, width, run->dst_shape.type, vops_plane_row(&run->dst, y), 0);
    }
}

/* cell_ids has room for each cell twice if there are substitutes. */
static void find_cell_ids(const Run *run)
{
    const int width = run->src.shape.width, cells = width * run->src.shape.height;
    uint16_t *own = run->cell_ids + (run->substitutes ? cells : 0);
    for (int y = 0; y < run->src.shape.height; y++) {
        const VopsLogitRow row = vops_logit_row(&run->src, y);
        run->engine->argmax(&run->spec, &row, own + y * width);
    }
    for (int i = 0; run->substitutes && i < cells; i++)
        run->cell_ids[i] = own[run->substitutes[i]];
}

static VopsStatus check_substitutes(const int32_t *substitutes, int cells)
{
    for (int i = 0; substitutes && i < cells; i++)
        if (substitutes[i] < 0 || substitutes[i] >= cells)
            return VOPS_FAIL(VOPS_ERROR_INVALID,
                             "the substitute for cell %d is not the index of a cell", i);
    return VOPS_OK;
}

static VopsStatus run_warped(VopsContext *context, Run *run)
{
    const VopsShape *src = &run->src.shape, *dst = &run->dst_shape;
    run->cell_ids = vops_alloc((size_t)src->width * src->height * (run->substitutes ? 2 : 1),
                               sizeof *run->cell_ids);
    if (!run->cell_ids)
        return VOPS_ERROR_MEMORY;
    const VopsJob job = {
        .count = dst->height,
        .nanos = NANOS_PER_PIXEL * dst->width * dst->height,
        .scratch_bytes = 5 * sizeof(float) * src->channels + dst->width * sizeof(uint16_t),
        .run = warped_rows,
        .arg = run,
    };
    find_cell_ids(run);
    const VopsStatus status = vops_parallel_run(context, &job);
    free(run->cell_ids);
    return status;
}

VopsStatus vops_argmax_warp(VopsContext *context, const VopsArgmaxWarpParams *params,
                            const VopsImage *src, const VopsImage *dst)
{
    if (params->size != sizeof *params)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the size of the parameters is %zu, not %zu",
                         params->size, sizeof *params);
    Run run = {.substitutes = params->substitutes};
    VOPS_TRY(vops_matrix_invert(&params->matrix, &run.to_logits));
    VopsShape src_shape;
    VOPS_TRY(vops_argmax_accept(&(VopsArgmaxParams){src->shape, dst->shape, params->threshold},
                                &src_shape, &run.dst_shape, &run.spec));
    VOPS_TRY(check_substitutes(params->substitutes, src_shape.width * src_shape.height));
    const double(*m)[3] = params->matrix.m;
    if (vops_matrix_is_affine(&params->matrix) && m[0][1] == 0 && m[1][0] == 0)
        return vops_argmax_run_scaled(context, &run.to_logits, params, src, dst);

    VopsImage ids;
    VOPS_TRY(vops_image_accept(src, &src_shape, context->memory, "the logits", &run.src));
    VOPS_TRY(vops_image_accept(dst, &run.dst_shape, context->memory, "the output", &ids));
    if (context->cuda) {
        const VopsArgmaxJob job = {VOPS_ARGMAX_WARPED, run.spec, run.to_logits, run.substitutes};
        return vops_argmax_run_cuda(context, &job, &run.src, &ids);
    }
    VOPS_TRY(vops_labels_choose_engine(context, &run.engine));
    run.dst = vops_image_plane(&ids, 0);
    return run_warped(context, &run);
}
