/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the arguments of vops_spansum, cuts the zones into blocks for the threads, and merges
 * their totals. */
#include "roisum/spans.h"

#include <stdlib.h>
#include <string.h>

#include "core/parallel.h"
#include "core/status.h"
#include "roisum/moments.h"

#define INVALID(...) VOPS_FAIL(VOPS_ERROR_INVALID, __VA_ARGS__)

/* The blocks do not depend on the number of threads, so neither does the rounding of floats. */
enum {
    BLOCK_SPANS = 128
};

static const double NANOS_PER_BYTE = 0.02, NANOS_PER_SPAN = 3;

typedef struct Block {
    VopsSpanList list;
    int zone;
} Block;

typedef struct Run {
    VopsImage src;
    const VopsSpanEngine *engine;
    int n_zones, n_blocks;
    size_t n_results;
    double nanos;
    bool squares; /* this is the second pass */
    int *areas;   /* by zone */
    Block *blocks;
    VopsSpanTotal *parts;  /* [item][block][channel] */
    VopsSpanTotal *totals; /* [pass][item][zone][channel] */
    float *centres;        /* [item][zone][channel] */
} Run;

/* clang-format off */
const VopsEngine *const vops_spansum_engines[] = {
#if VOPS_ARCH_X86
    &vops_spansum_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_spansum_neon.base,
#endif
    &vops_spansum_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus check_params(const VopsSpanSumParams *params, const double *sums)
{
    if (params->size != sizeof *params)
        return INVALID("the parameters give their size as %zu, but should give %zu", params->size,
                       sizeof *params);
    if (params->n_zones < 0)
        return INVALID("there cannot be %d zones", params->n_zones);
    if (params->n_zones > 0 && (!params->zones || !sums))
        return INVALID("the array of %s is NULL", params->zones ? "sums" : "zones");
    return VOPS_OK;
}

static VopsStatus measure_zone(Run *run, VopsSpanList list, int zone)
{
    const VopsShape *shape = &run->src.shape;
    if (list.count < 0 || (list.count > 0 && !list.spans))
        return INVALID(
            "zone %d has a count of %d spans, but the count is negative or the array is NULL", zone,
            list.count);
    int64_t area = 0;
    for (int i = 0; i < list.count; i++) {
        const VopsSpan span = list.spans[i];
        if (span.y < 0 || span.y >= shape->height || span.left < 0 || span.left > span.right ||
            span.right > shape->width)
            return INVALID("zone %d has a span from %d to %d in row %d, which is not inside the "
                           "image of %dx%d",
                           zone, span.left, span.right, span.y, shape->width, shape->height);
        area += span.right - span.left;
    }
    const int64_t n_blocks = run->n_blocks + (list.count + (int64_t)BLOCK_SPANS - 1) / BLOCK_SPANS;
    if (area > VOPS_MAX_PIXELS)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "zone %d is past the limit of 2^28 pixels", zone);
    if (n_blocks * vops_plane_count(shape) > INT32_MAX)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "there are too many zones for %d planes",
                         vops_plane_count(shape));
    run->areas[zone] = (int)area;
    run->n_blocks = (int)n_blocks;
    const double bytes = (double)area * vops_plane_channels(shape) * vops_type_size(shape->type);
    run->nanos += (NANOS_PER_BYTE * bytes + NANOS_PER_SPAN * list.count) * vops_plane_count(shape);
    return VOPS_OK;
}

static size_t count_parts(const Run *run)
{
    return (size_t)run->src.shape.batch * run->n_blocks * run->src.shape.channels;
}

static VopsStatus prepare(Run *run, const VopsSpanList *zones)
{
    run->areas = vops_alloc(run->n_zones, sizeof *run->areas);
    if (!run->areas)
        return VOPS_ERROR_MEMORY;
    for (int zone = 0; zone < run->n_zones; zone++)
        VOPS_TRY(measure_zone(run, zones[zone], zone));
    run->blocks = vops_alloc(run->n_blocks + (size_t)1, sizeof *run->blocks);
    run->parts = vops_alloc(count_parts(run) + 1, sizeof *run->parts);
    run->totals = vops_alloc(2 * run->n_results, sizeof *run->totals);
    run->centres = vops_alloc(run->n_results, sizeof *run->centres);
    if (!run->blocks || !run->parts || !run->totals || !run->centres)
        return VOPS_ERROR_MEMORY;
    Block *block = run->blocks;
    for (int zone = 0; zone < run->n_zones; zone++) {
        for (VopsSpanList rest = zones[zone]; rest.count > 0; block++) {
            *block = (Block){{rest.spans, vops_min(rest.count, BLOCK_SPANS)}, zone};
            rest = (VopsSpanList){rest.spans + block->list.count, rest.count - block->list.count};
        }
    }
    return VOPS_OK;
}

/* Units are numbered by plane, and then by block. */
static void add_blocks(void *arg, int begin, int end, const VopsWorker *worker)
{
    (void)worker;
    const Run *run = arg;
    const VopsShape *shape = &run->src.shape;
    for (int unit = begin; unit < end; unit++) {
        const int plane = unit / run->n_blocks, index = unit % run->n_blocks;
        const size_t item = plane / vops_planes_per_item(shape);
        const int channel = plane % vops_planes_per_item(shape);
        const Block *block = &run->blocks[index];
        run->engine->add(&(VopsSpanTask){
            .plane = vops_image_plane(&run->src, plane),
            .type = shape->type,
            .list = block->list,
            .squares = run->squares,
            .centres =
                run->centres + (item * run->n_zones + block->zone) * shape->channels + channel,
            .totals = run->parts + (item * run->n_blocks + index) * shape->channels + channel,
        });
    }
}

static VopsStatus run_pass(VopsContext *context, Run *run, VopsSpanTotal *totals)
{
    const VopsShape *shape = &run->src.shape;
    if (run->n_blocks == 0)
        return VOPS_OK;
    memset(run->parts, 0, count_parts(run) * sizeof *run->parts);
    const VopsJob job = {.count = run->n_blocks * vops_plane_count(shape),
                         .nanos = run->nanos,
                         .run = add_blocks,
                         .arg = run};
    VOPS_TRY(vops_parallel_run(context, &job));
    const VopsSpanTotal *part = run->parts;
    for (size_t item = 0; item < (size_t)shape->batch; item++) {
        for (const Block *block = run->blocks; block < run->blocks + run->n_blocks; block++) {
            VopsSpanTotal *total = totals + (item * run->n_zones + block->zone) * shape->channels;
            for (int c = 0; c < shape->channels; c++, part++) {
                if (shape->type == VOPS_F32)
                    total[c].real += part->real;
                else
                    total[c].whole += part->whole;
            }
        }
    }
    return VOPS_OK;
}

static int area_of_result(const Run *run, size_t result)
{
    return vops_max(run->areas[result / run->src.shape.channels % run->n_zones], 1);
}

/* Floats are squared about the float that is nearest to their mean. No sample is nearer to the mean
 * than that, so what is then subtracted is at most half of the squares, and nothing cancels. */
static VopsStatus find_variances(VopsContext *context, Run *run, const double *sums,
                                 double *variances)
{
    for (size_t i = 0; i < run->n_results; i++)
        run->centres[i] = (float)(sums[i] / area_of_result(run, i));
    run->squares = true;
    VopsSpanTotal *squares = run->totals + run->n_results;
    VOPS_TRY(run_pass(context, run, squares));
    for (size_t i = 0; i < run->n_results; i++) {
        const int area = area_of_result(run, i);
        const double shift = (sums[i] - (double)run->centres[i] * area) / area;
        variances[i] = run->src.shape.type == VOPS_F32
                           ? squares[i].real / area - shift * shift
                           : vops_integer_variance(run->totals[i].whole, squares[i].whole, area);
    }
    return VOPS_OK;
}

static VopsStatus sum_zones(VopsContext *context, Run *run, const VopsSpanList *zones, double *sums,
                            double *variances)
{
    VOPS_TRY(prepare(run, zones));
    VOPS_TRY(run_pass(context, run, run->totals));
    const bool is_float = run->src.shape.type == VOPS_F32;
    for (size_t i = 0; i < run->n_results; i++)
        sums[i] = is_float ? run->totals[i].real : (double)run->totals[i].whole;
    return variances ? find_variances(context, run, sums, variances) : VOPS_OK;
}

VopsStatus vops_spansum(VopsContext *context, const VopsSpanSumParams *params, const VopsImage *src,
                        double *sums, double *variances)
{
    if (context->cuda)
        return INVALID("sums over spans run only on the CPU");
    VOPS_TRY(check_params(params, sums));
    VopsShape shape;
    VOPS_TRY(vops_shape_accept(&src->shape, "the source", &shape));
    Run run = {.n_zones = params->n_zones,
               .n_results = (size_t)shape.batch * params->n_zones * shape.channels};
    VOPS_TRY(vops_image_accept(src, &shape, VOPS_HOST, "the source", &run.src));
    run.engine = (const VopsSpanEngine *)vops_engine_choose(context, vops_spansum_engines, &shape);
    vops_engine_note(context, &run.engine->base);
    const VopsStatus status =
        run.n_zones > 0 ? sum_zones(context, &run, params->zones, sums, variances) : VOPS_OK;
    free(run.areas);
    free(run.blocks);
    free(run.parts);
    free(run.totals);
    free(run.centres);
    return status;
}
