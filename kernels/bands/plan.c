/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the arguments of vops_bands_count, and chooses its engine. */
#include "bands/plan.h"

#include "core/parallel.h"
#include "core/status.h"
#include "labels/rows.h"

#define INVALID(...) VOPS_FAIL(VOPS_ERROR_INVALID, __VA_ARGS__)

typedef struct Run {
    VopsBandTask *task;
    const VopsBandEngine *engine;
} Run;

/* clang-format off */
const VopsEngine *const vops_bands_engines[] = {
#if VOPS_ARCH_X86
    &vops_bands_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_bands_neon.base,
#endif
    &vops_bands_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus accept_ids(const VopsImage *given, const VopsShape *size, const char *role,
                             VopsIdPlane *ids)
{
    VopsShape shape;
    VOPS_TRY(vops_labels_accept_shape(&given->shape, role, &shape));
    shape.width = size->width;
    shape.height = size->height;
    VopsImage image;
    VOPS_TRY(vops_image_accept(given, &shape, VOPS_HOST, role, &image));
    *ids = (VopsIdPlane){vops_image_plane(&image, 0), shape.type};
    return VOPS_OK;
}

static void count(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)begin;
    (void)end;
    const Run *run = arg;
    run->engine->count(run->task, worker->scratch);
}

VopsStatus vops_bands_count(VopsContext *context, const VopsBandParams *params,
                            const VopsImage *truth, const VopsImage *pred, VopsBandCounts *counts)
{
    if (context->cuda)
        return INVALID("bands are counted only on the CPU");
    if (params->size != sizeof *params)
        return INVALID("the parameters give their size as %zu, but should give %zu", params->size,
                       sizeof *params);
    if (params->reach < 1)
        return INVALID("the band's reach must be at least 1 pixel, not %d", params->reach);
    if (params->classes < 0)
        return INVALID("there cannot be %d classes", params->classes);
    VopsBandTask task = {.ignore_index = params->has_ignore_index ? params->ignore_index : -1,
                         .classes = params->classes,
                         .counts = counts,
                         .stray_id = -1};
    VOPS_TRY(accept_ids(truth, &truth->shape, "the truth", &task.truth));
    VOPS_TRY(accept_ids(pred, &truth->shape, "the prediction", &task.pred));
    /* From there on, every pixel is in a band. */
    task.reach = vops_min(params->reach, vops_min(truth->shape.width, truth->shape.height) / 2 + 1);
    for (int id = 0; id < params->classes; id++)
        counts[id] = (VopsBandCounts){0};

    const VopsEngine *engine = vops_engine_choose(context, vops_bands_engines, &task);
    vops_engine_note(context, engine);
    Run run = {&task, (const VopsBandEngine *)engine};
    const VopsJob job = {
        .count = 1, .scratch_bytes = run.engine->scratch_bytes(&task), .run = count, .arg = &run};
    VOPS_TRY(vops_parallel_run(context, &job));
    if (task.stray_id >= 0)
        return VOPS_FAIL(VOPS_ERROR_LABEL, "the id %d is outside the %d classes", task.stray_id,
                         params->classes);
    return VOPS_OK;
}
