/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The plan: clips the boxes, hands the tasks to the threads and merges their results. */
#include <stdlib.h>
#include <string.h>

#include "core/parallel.h"
#include "core/status.h"
#include "roisum/roisum_cuda.h"
#include "roisum/task.h"

struct VopsRoiSum {
    VopsContext *context;
    VopsRoiSumParams params;
    const VopsRoiSumEngine *engine;
    VopsScratch boxes;
    VopsScratch partials; /* the results of every band but the first */
    VopsRoiSumCuda cuda;
};

typedef struct Run {
    const VopsRoiSum *plan;
    VopsImage src;
    VopsSumRequest request;
    VopsSumSchedule schedule;
    size_t n_results;
    double *sums, *variances;
} Run;

/* clang-format off */
const VopsEngine *const vops_roisum_engines[] = {
#if VOPS_ARCH_X86
    &vops_roisum_avx512.base,
    &vops_roisum_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_roisum_neon.base,
#endif
    &vops_roisum_scalar.base,
    NULL,
};
/* clang-format on */

VopsStatus vops_roisum_create(VopsRoiSum **plan, VopsContext *context,
                              const VopsRoiSumParams *params)
{
    *plan = NULL;
    VopsShape shape;
    VOPS_TRY(vops_shape_accept(&params->src, "the source", &shape));
    if ((unsigned)params->method > VOPS_ROISUM_INTEGRAL)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown summing method %d", (int)params->method);
    VopsRoiSumCuda cuda = {0};
    if (context->cuda)
        VOPS_TRY(vops_roisum_cuda_init(&cuda, context, shape.type));
    VopsRoiSum *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->context = context;
    made->cuda = cuda;
    made->params = (VopsRoiSumParams){shape, params->method};
    made->engine = (const VopsRoiSumEngine *)vops_engine_choose(context, vops_roisum_engines, NULL);
    *plan = made;
    return VOPS_OK;
}

void vops_roisum_destroy(VopsRoiSum *plan)
{
    if (!plan)
        return;
    vops_roisum_cuda_free(&plan->cuda, plan->context);
    vops_scratch_free(&plan->boxes);
    vops_scratch_free(&plan->partials);
    free(plan);
}

/* There are no more bands than rows, so none is empty. */
static VopsSumBounds band_at(const Run *run, int index)
{
    const VopsSumBounds all = run->request.survey.bounds;
    const int rows = all.y1 - all.y0, bands = run->schedule.bands;
    return (VopsSumBounds){all.x0, all.y0 + index * rows / bands, all.x1,
                           all.y0 + (index + 1) * rows / bands};
}

/* The part of a box that lies in a band's rows. */
static VopsSumBounds box_in_band(VopsSumBounds box, VopsSumBounds band)
{
    box.y0 = (uint16_t)vops_max(box.y0, band.y0);
    box.y1 = (uint16_t)vops_min(box.y1, band.y1);
    return box.y0 < box.y1 ? box : (VopsSumBounds){0};
}

static double *band_sums(const Run *run, int band)
{
    double *partials = run->plan->partials.data;
    return band ? partials + (band - 1) * run->n_results : run->sums;
}

static double *band_variances(const Run *run, int band)
{
    return band ? band_sums(run, run->schedule.bands - 1 + band) : run->variances;
}

static int tasks_per_sort(const Run *run)
{
    return run->src.shape.batch * run->schedule.groups;
}

/* Tasks are numbered by band, chunk of boxes, item and group. None needs more memory than the
 * first. */
static void aim_task(const Run *run, int index, VopsSumTask *task)
{
    const VopsShape *shape = &run->src.shape;
    const VopsSumSchedule *schedule = &run->schedule;
    const int n_boxes = run->request.n_boxes, chunks = vops_div_up(n_boxes, schedule->chunk);
    const int plane = index % schedule->groups * schedule->group;
    const int item = index / schedule->groups % shape->batch;
    const int box = index / tasks_per_sort(run) % chunks * schedule->chunk;
    const int band = index / tasks_per_sort(run) / chunks;
    const size_t result = ((size_t)item * n_boxes + box) * shape->channels + plane;
    task->plane = vops_image_plane(&run->src, item * vops_planes_per_item(shape) + plane);
    task->planes = vops_min(schedule->group, vops_planes_per_item(shape) - plane);
    task->band = band_at(run, band);
    task->boxes = run->request.boxes + box;
    task->n_boxes = vops_min(schedule->chunk, n_boxes - box);
    task->sums = band_sums(run, band) + result;
    task->variances = run->variances ? band_variances(run, band) + result : NULL;
}

/* Gives the bytes of scratch that any of the run's tasks takes. */
static size_t prepare_task(const Run *run, VopsSumTask *task, void *scratch)
{
    *task = (VopsSumTask){.engine = run->plan->engine,
                          .type = run->src.shape.type,
                          .lanes = run->schedule.lanes,
                          .form = run->schedule.form,
                          .plane_stride = run->src.channel_stride,
                          .result_stride = run->src.shape.channels};
    aim_task(run, 0, task);
    return vops_task_lay_out(task, &run->schedule, scratch);
}

static void run_tasks(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    VopsSumTask task;
    prepare_task(run, &task, worker->scratch);
    for (int index = begin; index < end; index++) {
        aim_task(run, index, &task);
        const bool new_boxes = index == begin || index % tasks_per_sort(run) == 0;
        if (run->schedule.bands > 1) {
            for (int i = 0; new_boxes && i < task.n_boxes; i++)
                task.memory.band_boxes[i] = box_in_band(task.boxes[i], task.band);
            task.boxes = task.memory.band_boxes;
        }
        if (run->schedule.sweeps) {
            if (new_boxes)
                vops_task_sort_edges(&task);
            vops_task_sweep(&task);
        } else {
            for (int box = 0; box < task.n_boxes; box++)
                vops_task_sum_box(&task, box);
        }
    }
}

/* Two parts' variance is the mean of theirs plus that of their means, with nothing subtracted. */
static double pooled_variance(const double sums[2], const double variances[2], const int areas[2])
{
    if (areas[0] == 0)
        return variances[1];
    const double area = areas[0] + areas[1], share = areas[0] / area, rest = areas[1] / area;
    const double step = sums[1] / areas[1] - sums[0] / areas[0];
    return share * variances[0] + rest * variances[1] + share * rest * step * step;
}

static void merge_variances(const Run *run, int index)
{
    const VopsSumBounds band = band_at(run, index), above = {.y1 = band.y0};
    const double *sums = band_sums(run, index), *variances = band_variances(run, index);
    const size_t channels = run->src.shape.channels;
    for (size_t first = 0; first < run->n_results; first += channels) {
        const VopsSumBounds box = run->request.boxes[first / channels % run->request.n_boxes];
        const int areas[2] = {vops_bounds_area(box_in_band(box, above)),
                              vops_bounds_area(box_in_band(box, band))};
        for (size_t i = first; areas[1] && i < first + channels; i++)
            run->variances[i] = pooled_variance((double[]){run->sums[i], sums[i]},
                                                (double[]){run->variances[i], variances[i]}, areas);
    }
}

static void merge_bands(const Run *run)
{
    for (int band = 1; band < run->schedule.bands; band++) {
        if (run->variances)
            merge_variances(run, band);
        const double *sums = band_sums(run, band);
        for (size_t i = 0; i < run->n_results; i++)
            run->sums[i] += sums[i];
    }
}

static VopsStatus run_on_cpu(VopsRoiSum *plan, Run *run)
{
    run->schedule = vops_roisum_schedule(&run->request, plan->context);
    const VopsSumSchedule *schedule = &run->schedule;
    const size_t partials = (size_t)(schedule->bands - 1) * (run->variances ? 2 : 1);
    VOPS_TRY(vops_scratch_reserve(&plan->partials, partials * run->n_results * sizeof(double)));
    const int chunks = vops_div_up(run->request.n_boxes, schedule->chunk);
    VopsSumTask largest;
    const VopsJob job = {.count = schedule->bands * chunks * tasks_per_sort(run),
                         .nanos = schedule->nanos,
                         .scratch_bytes = prepare_task(run, &largest, NULL),
                         .run = run_tasks,
                         .arg = run};
    VOPS_TRY(vops_parallel_run(plan->context, &job));
    merge_bands(run);
    return VOPS_OK;
}

static VopsStatus check_boxes(const VopsRect *boxes, int n_boxes, const double *sums)
{
    if (n_boxes < 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "there cannot be %d boxes", n_boxes);
    if (n_boxes > VOPS_MAX_BOXES)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%d boxes are past the limit of %d", n_boxes,
                         VOPS_MAX_BOXES);
    if (n_boxes > 0 && (!boxes || !sums))
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the array of %s is NULL", boxes ? "sums" : "boxes");
    return VOPS_OK;
}

VopsStatus vops_roisum_run(VopsRoiSum *plan, const VopsImage *src, const VopsRect *boxes,
                           int n_boxes, double *sums, double *variances)
{
    const VopsShape *shape = &plan->params.src;
    Run run = {.plan = plan, .sums = sums, .variances = variances};
    VOPS_TRY(vops_image_accept(src, shape, plan->context->memory, "the source", &run.src));
    VOPS_TRY(check_boxes(boxes, n_boxes, sums));
    if (plan->context->cuda) {
        /* A run with no box in the frame launches nothing that would note this. */
        plan->context->implementation = VOPS_IMPLEMENTATION_CUDA;
        plan->context->last_engine = "roisum/cuda";
    } else {
        vops_engine_note(plan->context, &plan->engine->base);
    }
    if (n_boxes == 0)
        return VOPS_OK;

    /* In powers of two, so that a count that creeps up does not allocate on every run. */
    const size_t room = (size_t)2 << (31 - __builtin_clz(n_boxes));
    VOPS_TRY(vops_scratch_reserve(&plan->boxes, room * sizeof(VopsSumBounds)));
    run.n_results = (size_t)shape->batch * n_boxes * shape->channels;
    run.request = (VopsSumRequest){
        .params = plan->params,
        .boxes = plan->boxes.data,
        .n_boxes = n_boxes,
        .survey = plan->engine->clip(boxes, n_boxes, shape->width, shape->height, plan->boxes.data),
        .variances = variances != NULL,
        .has_quads = plan->engine->has_quads,
    };
    if (run.request.survey.largest_area > 0)
        return plan->context->cuda ? vops_roisum_cuda_run(&plan->cuda, plan->context, &run.src,
                                                          &run.request, sums, variances)
                                   : run_on_cpu(plan, &run);
    memset(sums, 0, run.n_results * sizeof *sums);
    if (variances)
        memset(variances, 0, run.n_results * sizeof *variances);
    return VOPS_OK;
}
