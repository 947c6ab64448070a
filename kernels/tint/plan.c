/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the arguments of vops_tint, turns its colours into inks, and shares out the rows. */
#include "tint/plan.h"

#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"

#define INVALID(...) VOPS_FAIL(VOPS_ERROR_INVALID, __VA_ARGS__)

static const double NANOS_PER_BYTE = 0.05;

typedef struct Run {
    const VopsTintTask *task;
    const VopsTintEngine *engine;
} Run;

/* clang-format off */
const VopsEngine *const vops_tint_engines[] = {
#if VOPS_ARCH_X86
    &vops_tint_avx512.base,
    &vops_tint_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_tint_neon.base,
#endif
    &vops_tint_scalar.base,
    NULL,
};
/* clang-format on */

static bool is_share(double value)
{
    return value >= 0 && value <= 1;
}

static VopsStatus accept_params(const VopsTintParams *given, VopsTintParams *params)
{
    if (given->size != sizeof *given)
        return INVALID("the parameters give their size as %zu, but should give %zu", given->size,
                       sizeof *given);
    if (given->count < 0 || given->count > UINT16_MAX + 1)
        return INVALID("the number of colours is from 0 to 65536, not %d", given->count);
    if (given->count > 0 && !given->colors)
        return INVALID("there are no colours to tint with");
    if (!is_share(given->opacity) || !is_share(given->outline_opacity))
        return INVALID("the opacities are from 0 to 1, not %g and %g", given->opacity,
                       given->outline_opacity);
    if ((unsigned)given->outline_width > VOPS_TINT_MAX_OUTLINE)
        return INVALID("an outline is from 0 to %d pixels wide, not %d", VOPS_TINT_MAX_OUTLINE,
                       given->outline_width);
    if ((unsigned)given->subsampling_x > 2 || (unsigned)given->subsampling_y > 2)
        return INVALID("the subsampling is 1 or 2, not %dx%d", given->subsampling_x,
                       given->subsampling_y);
    *params = *given;
    params->subsampling_x = vops_max(given->subsampling_x, 1);
    params->subsampling_y = vops_max(given->subsampling_y, 1);
    return VOPS_OK;
}

static VopsStatus accept_images(VopsTintTask *task, const VopsImage *ids, const VopsImage *plane)
{
    VopsShape id_shape, shape;
    VOPS_TRY(vops_shape_accept(&ids->shape, "the mask", &id_shape));
    VOPS_TRY(vops_shape_accept(&plane->shape, "the plane", &shape));
    if (id_shape.type == VOPS_F32 || id_shape.channels != 1 || id_shape.batch != 1)
        return INVALID("the mask must be one image with one channel of uint8 or uint16");
    if (shape.type == VOPS_F32 || shape.channels > 4 || vops_plane_count(&shape) != 1)
        return INVALID("the plane must be one image with up to four interleaved channels of uint8 "
                       "or uint16");
    const int most_unused = shape.type == VOPS_U16 ? 15 : 0;
    if (task->params.unused_bits < 0 || task->params.unused_bits > most_unused)
        return INVALID("these samples cannot have %d unused bits", task->params.unused_bits);
    shape.width = vops_div_up(id_shape.width, task->params.subsampling_x);
    shape.height = vops_div_up(id_shape.height, task->params.subsampling_y);
    VopsImage image;
    VOPS_TRY(vops_image_accept(ids, &id_shape, VOPS_HOST, "the mask", &image));
    task->ids = vops_image_plane(&image, 0);
    task->id_type = id_shape.type;
    VOPS_TRY(vops_image_accept(plane, &shape, VOPS_HOST, "the plane", &image));
    task->plane = vops_image_plane(&image, 0);
    task->type = shape.type;
    return VOPS_OK;
}

static VopsStatus check_colors(const VopsTintTask *task, const VopsShape *given)
{
    const VopsShape shape = vops_shape_resolve(given);
    const int top = vops_min(vops_shape_top(&shape), UINT16_MAX >> task->params.unused_bits);
    for (int i = 0; i < task->params.count * shape.channels; i++)
        if (task->params.colors[i] > top)
            return INVALID("the colour of id %d has the value %d, but the samples end at %d",
                           i / shape.channels, task->params.colors[i], top);
    return VOPS_OK;
}

static void mix_ink(const VopsTintTask *task, int id, int weight, VopsTintInk *ink)
{
    const int channels = task->plane.channels;
    for (int c = 0; c < channels; c++) {
        const int color = id < task->params.count ? task->params.colors[id * channels + c] : -1;
        const unsigned keep = VOPS_TINT_WHOLE - (color < 0 ? 0 : weight);
        if (task->type == VOPS_U8) {
            ink->keep.bytes[c] = (uint8_t)keep;
            ink->color.bytes[c] = (uint8_t)color;
        } else {
            ink->keep.words[c] = (uint16_t)keep;
            ink->color.words[c] = (uint16_t)color;
        }
    }
}

/* For free(), or NULL if there is no memory. */
static VopsTintInk *mix_inks(const VopsTintTask *task)
{
    const VopsTintParams *params = &task->params;
    const int weights[] = {
        vops_saturate(params->opacity * VOPS_TINT_WHOLE, VOPS_TINT_WHOLE),
        vops_saturate(params->outline_opacity * VOPS_TINT_WHOLE, VOPS_TINT_WHOLE)};
    const int count = 2 * (params->count + 1);
    VopsTintInk *inks = vops_alloc(count, sizeof *inks);
    for (int i = 0; inks && i < count; i++)
        mix_ink(task, i / 2, weights[i % 2], &inks[i]);
    return inks;
}

static void tint_rows(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    run->engine->rows(run->task, begin, end, worker->scratch);
}

VopsStatus vops_tint(VopsContext *context, const VopsTintParams *params, const VopsImage *ids,
                     const VopsImage *plane)
{
    if (context->cuda)
        return INVALID("tinting runs only on the CPU");
    VopsTintTask task = {0};
    VOPS_TRY(accept_params(params, &task.params));
    VOPS_TRY(accept_images(&task, ids, plane));
    VOPS_TRY(check_colors(&task, &plane->shape));
    VopsTintInk *inks = mix_inks(&task);
    if (!inks)
        return VOPS_ERROR_MEMORY;
    task.inks = inks;
    const VopsEngine *engine = vops_engine_choose(context, vops_tint_engines, &task);
    vops_engine_note(context, engine);
    Run run = {&task, (const VopsTintEngine *)engine};
    const size_t room = vops_tint_row_room(&task);
    const VopsJob job = {
        .count = task.plane.height,
        .nanos = NANOS_PER_BYTE * (double)room * task.plane.height,
        .scratch_bytes = vops_tint_scratch_bytes(&task),
        .run = tint_rows,
        .arg = &run,
    };
    const VopsStatus status = vops_parallel_run(context, &job);
    free(inks);
    return status;
}
