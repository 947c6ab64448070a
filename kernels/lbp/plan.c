/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The LBP plan: its geometry and tables, and a run's walk over bands of rows. */
#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"
#include "lbp/lbp_cuda.h"
#include "lbp/plan.h"

/* clang-format off */
const VopsEngine *const vops_lbp_engines[] = {
#if VOPS_ARCH_X86
    &vops_lbp_rows_avx512.base,
    &vops_lbp_floats_avx2.base,
    &vops_lbp_groups_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_lbp_groups_neon.base,
#endif
    &vops_lbp_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus check_params(const VopsLbpParams *params, int size)
{
    if (size != 3 && size != 5 && size != 7)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the kernel size must be 3, 5 or 7, not %d", size);
    if (params->stride < 0 || params->stride > VOPS_MAX_SIDE)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the stride must be from 0 to %d, not %d",
                         VOPS_MAX_SIDE, params->stride);
    if (params->padding < 0 || params->padding > VOPS_MAX_SIDE)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the padding must be from 0 to %d, not %d",
                         VOPS_MAX_SIDE, params->padding);
    if ((unsigned)params->tie_break > VOPS_LBP_TIE_INVARIANT)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown tie-break %d", (int)params->tie_break);
    if ((unsigned)params->output > VOPS_LBP_CODES)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown output %d", (int)params->output);
    return VOPS_OK;
}

static int count_windows(const VopsLbpSpec *spec, int length)
{
    const int room = length + 2 * spec->padding - spec->size;
    return room < 0 ? 0 : room / spec->stride + 1;
}

static VopsShape shape_of_output(const VopsLbpSpec *spec)
{
    VopsShape shape = spec->src;
    if (spec->output == VOPS_LBP_CODES) {
        shape.type = VOPS_U8;
        shape.depth = 0;
        shape.width = spec->columns;
        shape.height = spec->rows;
    } else if (spec->stride == spec->size) {
        shape.width += 2 * spec->padding;
        shape.height += 2 * spec->padding;
    } else {
        shape.width = spec->columns * spec->size;
        shape.height = spec->rows * spec->size;
    }
    return shape;
}

static VopsStatus lay_out(const VopsLbpParams *params, VopsLbpSpec *spec)
{
    const int size = params->kernel_size ? params->kernel_size : 3;
    *spec = (VopsLbpSpec){
        .size = size,
        .stride = params->stride ? params->stride : size,
        .padding = params->padding,
        .tie_break = params->tie_break,
        .output = params->output,
        .alpha = vops_alpha_channel(params->alpha),
    };
    VOPS_TRY(check_params(params, size));
    VOPS_TRY(vops_shape_accept(&params->src, "the source", &spec->src));
    VOPS_TRY(vops_shape_check_alpha(&spec->src, params->alpha));
    spec->columns = count_windows(spec, spec->src.width);
    spec->rows = count_windows(spec, spec->src.height);

    const VopsShape dst = shape_of_output(spec);
    if (dst.width == 0 || dst.height == 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "no %dx%d window fits a source of %dx%d with a padding of %d", size, size,
                         spec->src.width, spec->src.height, spec->padding);
    spec->keeps_alpha = dst.width == spec->src.width && dst.height == spec->src.height &&
                        dst.type == spec->src.type;
    return vops_shape_accept(&dst, "the output", &spec->dst);
}

static int turn_pattern(int pattern, int steps)
{
    return (pattern >> steps | pattern << (8 - steps)) & 0xFF;
}

uint8_t vops_lbp_code(int pattern, int steps)
{
    static const uint8_t weights[8] = {1, 2, 4, 16, 128, 64, 32, 8};
    uint8_t code = 0;
    for (int place = 0; place < 8; place++)
        code += turn_pattern(pattern, steps) >> place & 1 ? weights[place] : 0;
    return code;
}

static void make_pattern_tables(VopsLbpSpec *spec)
{
    static const uint8_t order[8] = {0, 1, 3, 6, 2, 7, 5, 4};
    for (int pattern = 0; pattern < 256; pattern++) {
        int best = 0, period = 1;
        for (int i = 1; i < 8; i++)
            if (vops_lbp_code(pattern, order[i]) < vops_lbp_code(pattern, best))
                best = order[i];
        while (turn_pattern(pattern, period) != pattern)
            period *= 2;
        spec->code[pattern] = vops_lbp_code(pattern, best);
        spec->steps[pattern] = (uint8_t)best;
        spec->period[pattern] = (uint8_t)period;
    }
}

static void make_turn_tables(VopsLbpSpec *spec)
{
    const int size = spec->size, centre = size * size / 2;
    for (int steps = 0; steps < 8; steps++) {
        spec->turned[steps][centre] = (uint8_t)centre;
        for (int radius = 1; radius <= size / 2; radius++)
            for (int place = 0; place < 8 * radius; place++)
                spec->turned[steps][vops_lbp_ring_cell(size, radius, place)] =
                    (uint8_t)vops_lbp_ring_cell(size, radius, place + steps * radius);
    }
}

VopsStatus vops_lbp_output_shape(const VopsLbpParams *params, VopsShape *dst)
{
    VopsLbpSpec spec;
    VOPS_TRY(lay_out(params, &spec));
    *dst = spec.dst;
    return VOPS_OK;
}

VopsStatus vops_lbp_create(VopsLbp **plan, VopsContext *context, const VopsLbpParams *params)
{
    *plan = NULL;
    VopsLbpSpec spec;
    VOPS_TRY(lay_out(params, &spec));
    make_pattern_tables(&spec);
    make_turn_tables(&spec);
    VopsLbp *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->context = context;
    made->spec = spec;
    made->engine = (const VopsLbpEngine *)vops_engine_choose(context, vops_lbp_engines, &spec);
    made->engine->prepare(made);
    const VopsStatus status = context->cuda ? vops_lbp_init_cuda(made) : VOPS_OK;
    if (status == VOPS_OK)
        *plan = made;
    else
        vops_lbp_destroy(made);
    return status;
}

void vops_lbp_destroy(VopsLbp *plan)
{
    if (plan)
        vops_cuda_free(plan->context, &plan->tables);
    free(plan);
}

typedef struct Run {
    const VopsLbp *plan;
    VopsImage src, dst;
} Run;

/* A band is the output of two rows of windows, the most that a vector takes. Rows that are left
 * over belong to the last band, or make one more. */
static int bands_per_plane(const VopsLbpSpec *spec)
{
    return vops_div_up(spec->dst.height, 2 * vops_lbp_output_side(spec));
}

static ptrdiff_t clamp_offset(ptrdiff_t offset, ptrdiff_t most)
{
    return offset < 0 ? 0 : offset < most ? offset : most;
}

void vops_lbp_read_padded(const VopsLbpSpec *spec, const VopsPlane *src, int y, ptrdiff_t from,
                          ptrdiff_t count, uint8_t *to)
{
    const ptrdiff_t pixel_bytes = src->channels * (ptrdiff_t)vops_type_size(spec->src.type);
    from -= spec->padding * pixel_bytes;
    y -= spec->padding;
    /* The bytes [begin, end) of the copy lie inside the source. */
    const ptrdiff_t begin = clamp_offset(-from, count);
    const ptrdiff_t end =
        y >= 0 && y < src->height ? clamp_offset(src->width * pixel_bytes - from, count) : begin;
    if (begin > 0)
        memset(to, 0, begin);
    if (begin < end)
        memcpy(to + begin, vops_plane_row(src, y) + (from + begin), end - begin);
    if (end < count)
        memset(to + end, 0, count - end);
}

/* Copies what no window covers of the output rows [top, bottom). */
static void copy_leftovers(const VopsLbpSpec *spec, const VopsPlane *src, const VopsPlane *dst,
                           int top, int bottom)
{
    const int side = vops_lbp_output_side(spec);
    const ptrdiff_t pixel_bytes = dst->channels * (ptrdiff_t)vops_type_size(spec->dst.type);
    const int right = spec->columns * side, below = spec->rows * side;
    for (int y = right < dst->width ? top : vops_max(top, below); y < bottom; y++) {
        const int first = y < below ? right : 0;
        vops_lbp_read_padded(spec, src, y, first * pixel_bytes, (dst->width - first) * pixel_bytes,
                             vops_plane_row(dst, y) + first * pixel_bytes);
    }
}

enum {
    ALPHA_BLOCK = 16
}; /* holds whole pixels of any type */

/* Written on bytes under a mask, which compilers turn into vector code. */
VOPS_INLINE void blend_bytes(uint8_t *restrict to, const uint8_t *restrict from,
                             const uint8_t *restrict mask, int count)
{
#pragma GCC unroll 1
    for (int i = 0; i < count; i++)
        to[i] ^= (to[i] ^ from[i]) & mask[i];
}

static void set_alpha(const VopsLbpSpec *spec, const VopsPlane *src, const VopsPlane *dst, int top,
                      int bottom)
{
    const VopsSampleType type = spec->dst.type;
    const int size = (int)vops_sample_size(type), row_bytes = 4 * size * dst->width;
    _Alignas(uint32_t) uint8_t mask[ALPHA_BLOCK] = {0}, opaque[ALPHA_BLOCK] = {0};
    for (int i = spec->alpha; i < ALPHA_BLOCK / size; i += 4) {
        vops_lbp_store(mask, type, i, UINT32_MAX);
        vops_lbp_store(opaque, type, i, vops_lbp_opaque(&spec->dst));
    }
    const int from_step = spec->keeps_alpha ? ALPHA_BLOCK : 0;
    for (int y = top; y < bottom; y++) {
        const uint8_t *from = spec->keeps_alpha ? vops_plane_row(src, y) : opaque;
        uint8_t *to = vops_plane_row(dst, y);
        for (int i = row_bytes / ALPHA_BLOCK; i > 0; i--, to += ALPHA_BLOCK, from += from_step)
            blend_bytes(to, from, mask, ALPHA_BLOCK);
        blend_bytes(to, from, mask, row_bytes % ALPHA_BLOCK);
    }
}

static void run_bands(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const VopsLbpSpec *spec = &run->plan->spec;
    const int bands = bands_per_plane(spec), side = vops_lbp_output_side(spec);
    /* Alpha is set band by band, while the rows are in the cache. */
    const int most_at_once = spec->alpha >= 0 ? 1 : bands;
    while (begin < end) {
        const VopsPlane src = vops_image_plane(&run->src, begin / bands);
        const VopsPlane dst = vops_image_plane(&run->dst, begin / bands);
        const int first = begin % bands;
        const int count = vops_min(vops_min(end - begin, bands - first), most_at_once);
        const int top = 2 * first, bottom = 2 * (first + count);
        run->plan->dsp.windows(run->plan, &src, &dst, top, vops_min(bottom, spec->rows),
                               worker->scratch);
        copy_leftovers(spec, &src, &dst, top * side, vops_min(bottom * side, dst.height));
        if (spec->alpha >= 0)
            set_alpha(spec, &src, &dst, top * side, vops_min(bottom * side, dst.height));
        begin += count;
    }
}

VopsStatus vops_lbp_run(VopsLbp *plan, const VopsImage *src, const VopsImage *dst)
{
    VopsContext *context = plan->context;
    const VopsLbpSpec *spec = &plan->spec;
    Run run = {.plan = plan};
    VOPS_TRY(vops_image_accept(src, &spec->src, context->memory, "the source", &run.src));
    VOPS_TRY(vops_image_accept(dst, &spec->dst, context->memory, "the output", &run.dst));
    if (src->data == dst->data)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the output cannot be the source itself");
    if (context->cuda) {
        context->last_engine = "lbp/cuda";
        return vops_lbp_run_cuda(plan, &run.src, &run.dst);
    }

    const double windows =
        (double)spec->columns * spec->rows * spec->src.channels * spec->src.batch;
    const int cells = spec->output == VOPS_LBP_CODES ? 9 : spec->size * spec->size;
    const VopsJob job = {
        .count = vops_plane_count(&spec->dst) * bands_per_plane(spec),
        .nanos = windows * cells * plan->dsp.nanos_per_sample,
        .scratch_bytes = plan->dsp.scratch_bytes,
        .run = run_bands,
        .arg = &run,
    };
    vops_engine_note(context, &plan->engine->base);
    return vops_parallel_run(context, &job);
}
