/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the arguments of vops_surfaces_compare, shares out the surfaces, and sums up their
 * distances. */
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/engine.h"
#include "core/image.h"
#include "core/parallel.h"
#include "core/status.h"
#include "surface/tree.h"

#define INVALID(...) VOPS_FAIL(VOPS_ERROR_INVALID, __VA_ARGS__)

static const double NANOS_PER_PIXEL = 0.1, NANOS_TO_BUILD = 30, NANOS_TO_MEASURE = 100;
static const double USUAL_PERCENTILE = 95;
static const double LEAST_SPACING = 1e-30, MOST_SPACING = 1e30;
/* A distance that is longer by this factor is also longer once both are rounded to floats. */
static const double PAST_ROUNDING = 1 + 1e-6;

static const VopsEngine engine = {.name = "surface/scalar"};

typedef struct Task {
    VopsSurfaceParams params;
    VopsImage images[2]; /* the truth and the prediction, as in every pair below */
    VopsSurfacePoints lists[2];
    VopsSurfacePair *pairs;
    VopsSurfaceTree *trees; /* two for each pair */
    int count;              /* of pairs */
    atomic_bool lacks_memory;
} Task;

static VopsStatus accept_params(const VopsSurfaceParams *given, VopsSurfaceParams *params)
{
    if (given->size != sizeof *given)
        return INVALID("the parameters give their size as %zu, but should give %zu", given->size,
                       sizeof *given);
    if ((unsigned)given->kind > VOPS_SURFACE_SQUARES)
        return INVALID("unknown kind of surface %d", (int)given->kind);
    if (!(given->tolerance >= 0 && isfinite(given->tolerance)))
        return INVALID("the tolerance must be 0 or more, not %g", given->tolerance);
    if (!(given->percentile >= 0 && given->percentile <= 100))
        return INVALID("the percentile is from 0 to 100, not %g", given->percentile);
    *params = *given;
    if (params->percentile == 0)
        params->percentile = USUAL_PERCENTILE;
    for (double *spacing = params->spacing; spacing < params->spacing + 3; spacing++) {
        if (*spacing == 0)
            *spacing = 1;
        if (!(*spacing >= LEAST_SPACING && *spacing <= MOST_SPACING))
            return INVALID("the spacing is from %g to %g, not %g", LEAST_SPACING, MOST_SPACING,
                           *spacing);
    }
    return VOPS_OK;
}

static VopsStatus accept_images(Task *task, const VopsImage *truth, const VopsImage *pred)
{
    VopsShape shape, pred_shape;
    VOPS_TRY(vops_shape_accept(&truth->shape, "the truth", &shape));
    VOPS_TRY(vops_shape_accept(&pred->shape, "the prediction", &pred_shape));
    if (shape.type == VOPS_F32 || pred_shape.type == VOPS_F32 || shape.channels != 1)
        return INVALID("the ids must be one channel of uint8 or uint16");
    if (shape.batch > VOPS_MAX_SIDE)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "the truth has %d slices, past the limit of %d",
                         shape.batch, VOPS_MAX_SIDE);
    if (shape.batch > 1 && task->params.kind == VOPS_SURFACE_SQUARES)
        return INVALID("a surface of squares needs one image, not %d slices", shape.batch);
    VOPS_TRY(vops_image_accept(truth, &shape, VOPS_HOST, "the truth", &task->images[0]));
    shape.type = pred_shape.type;
    shape.depth = pred_shape.depth;
    return vops_image_accept(pred, &shape, VOPS_HOST, "the prediction", &task->images[1]);
}

static void find_points(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    Task *task = arg;
    for (int side = begin; side < end; side++)
        if (!vops_surface_find_points(&task->lists[side], &task->images[side], task->params.kind))
            task->lacks_memory = true;
}

/* Gives each id's points, which follow one another in the lists, to a pair of trees. */
static VopsStatus list_pairs(Task *task)
{
    const int top_id = vops_max(task->lists[0].top_id, task->lists[1].top_id);
    task->pairs = vops_alloc(top_id + 1, sizeof *task->pairs);
    task->trees = vops_alloc(top_id + 1, 2 * sizeof *task->trees);
    if (!task->pairs || !task->trees)
        return VOPS_ERROR_MEMORY;
    size_t ends[2] = {0};
    for (int id = 1; id <= top_id; id++) {
        VopsSurfaceTree *trees = &task->trees[2 * task->count];
        for (int side = 0; side < 2; side++) {
            const VopsSurfacePoints *list = &task->lists[side];
            const size_t first = ends[side];
            while (ends[side] < list->count && list->points[ends[side]].id == id)
                ends[side]++;
            if (ends[side] > first)
                trees[side] = (VopsSurfaceTree){list->points + first, ends[side] - first,
                                                .spacing = task->params.spacing};
        }
        if (trees[0].count + trees[1].count > 0)
            task->pairs[task->count++].id = id;
    }
    return VOPS_OK;
}

static void build_trees(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    Task *task = arg;
    for (int i = begin; i < end; i++)
        if (!vops_surface_tree_build(&task->trees[i]))
            task->lacks_memory = true;
}

/* Hoare's selection: reorders the values so that none before the rank is greater than the one
 * there, and none after it is less. */
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        const double pivot = values[low + (high - low) / 2];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left > right)
                break;
            const double swapped = values[left];
            values[left++] = values[right];
            values[right--] = swapped;
        }
        if (right < rank)
            low = left;
        if (rank < left)
            high = right;
    }
}

static double percentile_of(double *values, size_t count, double percentile)
{
    /* torch works out the rank in floats, which shows in the fourth digit of a large surface. */
    const float rounded_rank = (float)(percentile / 100) * (float)(count - 1);
    const double rank = fmin(rounded_rank, (double)(count - 1));
    const size_t below = (size_t)rank;
    select_rank(values, (ptrdiff_t)count, (ptrdiff_t)below);
    double next = INFINITY;
    for (size_t i = below + 1; i < count; i++)
        next = values[i] < next ? values[i] : next;
    /* Infinite distances cannot be blended, and the last distance has no next one. */
    return isinf(next) ? values[below]
                       : values[below] + (rank - (double)below) * (next - values[below]);
}

/* Takes the squares of the distances, and spoils them. */
static VopsSurfaceSide sum_up(const VopsSurfaceParams *params, double *values, size_t count)
{
    VopsSurfaceSide side = {.points = count};
    for (size_t i = 0; i < count; i++) {
        values[i] = sqrt(values[i]);
        side.matched += (float)values[i] <= (float)params->tolerance;
        side.sum += values[i];
        side.most = values[i] > side.most ? values[i] : side.most;
    }
    if (params->only_matches)
        return (VopsSurfaceSide){.points = count, .matched = side.matched};
    side.percentile = percentile_of(values, count, params->percentile);
    return side;
}

static VopsSurfaceReach reach_of(const VopsSurfaceParams *params)
{
    const double past = params->tolerance * PAST_ROUNDING + LEAST_SPACING;
    return params->only_matches
               ? (VopsSurfaceReach){params->tolerance * params->tolerance, past * past}
               : (VopsSurfaceReach){0, INFINITY};
}

static void measure_trees(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    Task *task = arg;
    for (int i = begin; i < end; i++) {
        const VopsSurfaceTree *tree = &task->trees[i];
        if (tree->count == 0)
            continue;
        double *squares = malloc(tree->count * sizeof *squares);
        if (!squares) {
            task->lacks_memory = true;
            return;
        }
        vops_surface_tree_measure(tree, &task->trees[i ^ 1], reach_of(&task->params), squares);
        VopsSurfacePair *pair = &task->pairs[i / 2];
        *(i % 2 ? &pair->pred : &pair->truth) = sum_up(&task->params, squares, tree->count);
        free(squares);
    }
}

static VopsStatus run_step(VopsContext *context, Task *task,
                           void (*step)(void *, int, int, const VopsWorker *), int count,
                           double nanos)
{
    if (count > 0)
        VOPS_TRY(vops_parallel_run(
            context, &(VopsJob){.count = count, .nanos = nanos, .run = step, .arg = task}));
    return task->lacks_memory
               ? VOPS_FAIL(VOPS_ERROR_MEMORY, "there is no memory for the points of the surfaces")
               : VOPS_OK;
}

static VopsStatus compare(VopsContext *context, Task *task)
{
    const VopsShape *shape = &task->images[0].shape;
    const double pixels = 2.0 * shape->width * shape->height * shape->batch;
    VOPS_TRY(run_step(context, task, find_points, 2, NANOS_PER_PIXEL * pixels));
    VOPS_TRY(list_pairs(task));
    const double points = (double)(task->lists[0].count + task->lists[1].count);
    VOPS_TRY(run_step(context, task, build_trees, 2 * task->count, NANOS_TO_BUILD * points));
    return run_step(context, task, measure_trees, 2 * task->count, NANOS_TO_MEASURE * points);
}

VopsStatus vops_surfaces_compare(VopsContext *context, const VopsSurfaceParams *params,
                                 const VopsImage *truth, const VopsImage *pred,
                                 VopsSurfacePair **pairs, int *count)
{
    *pairs = NULL;
    *count = 0;
    if (context->cuda)
        return INVALID("surfaces are compared only on the CPU");
    Task task = {0};
    VOPS_TRY(accept_params(params, &task.params));
    VOPS_TRY(accept_images(&task, truth, pred));
    vops_engine_note(context, &engine);
    const VopsStatus status = compare(context, &task);
    for (int i = 0; i < 2 * task.count; i++)
        free(task.trees[i].nodes);
    free(task.trees);
    free(task.lists[0].points);
    free(task.lists[1].points);
    if (status != VOPS_OK) {
        free(task.pairs);
        return status;
    }
    *pairs = task.pairs;
    *count = task.count;
    return VOPS_OK;
}
