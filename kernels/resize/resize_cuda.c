/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a resize into tiles for the GPU, uploads its tables, and launches. */
#include "resize/resize_cuda.h"

#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "cuda/runtime.h"
#include "resize/plan.h"

enum {
    MOST_CHANNELS = 32, /* in a slice */
    /* Of shared memory: 48 KB in all at most, so that any GPU has room. */
    CHUNK_BYTES = 32 * 1024,
    WEIGHTS_BYTES = 8 * 1024,
    WORD = 4, /* a weight, or a sample between the passes */
    /* For the kernel of bytes. */
    MOST_BYTE_TAPS = 64,
    BYTE_TILE_SAMPLES = 1024,
};

struct VopsResizeCuda {
    const VopsCudaKernel *kernel;
    VopsCudaLaunch launch;
    VopsCudaBuffer tables;
    VopsResizeArgs args; /* all but the images */
    bool in_bands;       /* the kernel is that of resize_bytes.cu */
};

static bool goes_across_first(const VopsResize *plan)
{
    return plan->pillow_exact && !plan->vertical_first;
}

static void cut_slices(VopsResizeArgs *args, const VopsResize *plan)
{
    /* Converted outputs that pick from many channels have no group of them in common. */
    const bool scattered =
        plan->src.layout == VOPS_PLANAR || (plan->outputs && plan->channels > MOST_CHANNELS);
    args->group = scattered ? 1 : vops_min(plan->channels, MOST_CHANNELS);
    args->fanout = scattered ? 1 : vops_min(plan->dst.channels, MOST_CHANNELS);
    args->slices_per_item = vops_div_up(plan->dst.channels, args->fanout);
    args->slices = args->slices_per_item * plan->dst.batch;
}

static VopsResizeWindow span_of_tile(const VopsResizeAxis *axis, int tile, int index)
{
    return vops_resize_axis_span(axis, index * tile, vops_min((index + 1) * tile, axis->out));
}

static int longest_span(const VopsResizeAxis *axis, int tile)
{
    int longest = 0;
    for (int i = 0; i * tile < axis->out; i++)
        longest = vops_max(longest, span_of_tile(axis, tile, i).count);
    return longest;
}

static VopsResizeAxisArgs axis_args(const VopsResizeAxis *axis, int tile)
{
    return (VopsResizeAxisArgs){.pitch = axis->taps | 1,
                                .in = axis->in,
                                .out = axis->out,
                                .tile = tile,
                                .tiles = vops_div_up(axis->out, tile),
                                .shared_offset = -1};
}

static void share_weights_if_few(VopsResizeAxisArgs *args, size_t *shared_bytes)
{
    if (args->tile * args->pitch * WORD <= WEIGHTS_BYTES) {
        args->shared_offset = (int)*shared_bytes;
        *shared_bytes += (size_t)args->tile * args->pitch * WORD;
    }
}

/* A tile is narrowed until its columns fit one chunk, if that can be. */
static void cut_tiles(VopsResizeCuda *cuda, const VopsResize *plan)
{
    VopsResizeArgs *args = &cuda->args;
    int width = VOPS_RESIZE_TILE_SAMPLES / vops_max(args->group, args->fanout);
    int line = VOPS_RESIZE_TILE_SAMPLES * WORD;
    int needed = longest_span(&plan->y, VOPS_RESIZE_TILE_ROWS);
    if (!goes_across_first(plan)) {
        /* Chunks start at multiples of 4 pixels, for aligned loads. */
        line = VOPS_RESIZE_TILE_ROWS * args->group * WORD;
        const int room = CHUNK_BYTES / line - plan->x.taps - 4;
        if (room > plan->x.taps)
            width = vops_min(width, (int)((int64_t)room * plan->x.out / plan->x.in) + 1);
        else
            width = vops_min(width, 4);
        needed = longest_span(&plan->x, width) + 3;
    }
    args->chunk = vops_min((int)vops_round_up(needed, 4), CHUNK_BYTES / line / 4 * 4);
    size_t shared_bytes = (size_t)args->chunk * line;
    args->x = axis_args(&plan->x, width);
    args->y = axis_args(&plan->y, VOPS_RESIZE_TILE_ROWS);
    share_weights_if_few(&args->x, &shared_bytes);
    share_weights_if_few(&args->y, &shared_bytes);
    const int layers = vops_div_up(args->slices, VOPS_CUDA_MAX_GRID);
    cuda->launch = (VopsCudaLaunch){
        .grid = {args->x.tiles * layers, args->y.tiles, vops_div_up(args->slices, layers)},
        .block = {VOPS_RESIZE_THREADS},
        .shared_bytes = shared_bytes,
    };
}

static bool suits_bands(const VopsResize *plan)
{
    return plan->dst.type == VOPS_U8 && plan->channels <= 4 && !plan->pillow_exact &&
           !plan->copies && plan->x.taps <= MOST_BYTE_TAPS && plan->y.taps <= MOST_BYTE_TAPS &&
           longest_span(&plan->y, VOPS_RESIZE_BAND_ROWS) <= 2 * MOST_BYTE_TAPS;
}

/* The widest tile whose source fits a line, which may start three samples early. */
static int band_width(const VopsResize *plan)
{
    const int room = (VOPS_RESIZE_LINE_SAMPLES - 3) / plan->channels;
    const int guess = (int)((int64_t)(room - plan->x.taps) * plan->x.out / plan->x.in) + 1;
    int width = vops_min(guess, BYTE_TILE_SAMPLES / plan->channels);
    while (longest_span(&plan->x, width) > room)
        width -= vops_div_up(width, 16);
    return width;
}

static void use_whole_planes(VopsResizeArgs *args, const VopsResize *plan)
{
    args->group = plan->channels;
    args->slices = plan->planes;
    args->slices_per_item = vops_planes_per_item(&plan->src);
}

static void cut_bands(VopsResizeCuda *cuda, const VopsResize *plan)
{
    VopsResizeArgs *args = &cuda->args;
    args->x = axis_args(&plan->x, band_width(plan));
    args->y = axis_args(&plan->y, VOPS_RESIZE_BAND_ROWS);
    args->y.pitch = longest_span(&plan->y, VOPS_RESIZE_BAND_ROWS);
    cuda->launch = (VopsCudaLaunch){
        .grid = {args->x.tiles, vops_div_up(plan->y.out, VOPS_RESIZE_TILE_ROWS),
                 vops_min(plan->planes, VOPS_CUDA_MAX_GRID)},
        .block = {VOPS_RESIZE_THREADS},
    };
}

/* All the tables share one allocation, and are put together on the host. */
typedef struct Tables {
    uint8_t *host;
    const uint8_t *device;
    size_t used;
} Tables;

/* Returns where the table will be on the device, and gives its place on the host. */
static const void *add_table(Tables *tables, size_t size, void **host)
{
    *host = tables->host + tables->used;
    tables->used += size;
    return tables->device + (tables->used - size);
}

static size_t axis_bytes(const VopsResizeAxisArgs *args)
{
    const size_t outputs = (size_t)args->tiles * args->tile;
    return outputs * (2 * sizeof(VopsResizeWindow) + (size_t)args->pitch * WORD);
}

static void add_spans(Tables *tables, VopsResizeAxisArgs *args, const VopsResizeAxis *axis)
{
    void *host;
    args->spans = add_table(tables, args->tiles * sizeof *args->spans, &host);
    for (int i = 0; i < args->tiles; i++)
        ((VopsResizeWindow *)host)[i] = span_of_tile(axis, args->tile, i);
}

/* The weights must be the first table, since the kernel loads four at once. */
static void add_bands(Tables *tables, VopsResizeAxisArgs *args, const VopsResizeAxis *axis)
{
    void *host;
    args->weights = add_table(tables, (size_t)args->tiles * args->tile * args->pitch * WORD, &host);
    float(*weights)[VOPS_RESIZE_BAND_ROWS] = host;
    for (int i = 0; i < axis->out; i++) {
        const int band = i / args->tile;
        const int first = band * args->pitch + axis->windows[i].start -
                          span_of_tile(axis, args->tile, band).start;
        for (int k = 0; k < axis->windows[i].count; k++)
            weights[first + k][i % args->tile] = (float)vops_resize_axis_weights(axis, i)[k];
    }
    add_spans(tables, args, axis);
}

static void add_axis(Tables *tables, VopsResizeAxisArgs *args, const VopsResizeAxis *axis,
                     bool pillow)
{
    void *host;
    args->windows = add_table(tables, axis->out * sizeof *axis->windows, &host);
    memcpy(host, axis->windows, axis->out * sizeof *axis->windows);
    add_spans(tables, args, axis);
    args->weights = add_table(tables, (size_t)axis->out * args->pitch * WORD, &host);
    for (int i = 0; i < axis->out; i++)
        for (int k = 0; k < axis->taps; k++) {
            const double weight = vops_resize_axis_weights(axis, i)[k];
            if (pillow)
                ((int32_t *)host)[i * args->pitch + k] = vops_pillow_weight(weight);
            else
                ((float *)host)[i * args->pitch + k] = (float)weight;
        }
}

static VopsResizeChannel channel_of(const VopsResize *plan, int c)
{
    if (!plan->outputs)
        return (VopsResizeChannel){c, 1, 0};
    const VopsResizeOutput output = plan->outputs[c];
    return (VopsResizeChannel){plan->source_planes[c] + output.source, (float)output.gain,
                               (float)output.bias};
}

static VopsStatus upload_tables(VopsResizeCuda *cuda, const VopsResize *plan)
{
    VopsResizeArgs *args = &cuda->args;
    const size_t channels_bytes = plan->dst.channels * sizeof *args->channels;
    const size_t size = axis_bytes(&args->x) + axis_bytes(&args->y) + channels_bytes;
    VOPS_TRY(vops_cuda_borrow(plan->context, &cuda->tables, size));
    Tables tables = {vops_alloc(size, 1), cuda->tables.data, 0};
    if (!tables.host)
        return VOPS_ERROR_MEMORY;
    if (cuda->in_bands)
        add_bands(&tables, &args->y, &plan->y);
    else
        add_axis(&tables, &args->y, &plan->y, plan->pillow_exact);
    add_axis(&tables, &args->x, &plan->x, plan->pillow_exact);
    void *host;
    args->channels = add_table(&tables, channels_bytes, &host);
    for (int c = 0; c < plan->dst.channels; c++)
        ((VopsResizeChannel *)host)[c] = channel_of(plan, c);
    const VopsStatus status =
        vops_cuda_upload(plan->context, cuda->tables.data, tables.host, tables.used);
    free(tables.host);
    return status;
}

static VopsStatus find_kernel(VopsResizeCuda *cuda, const VopsResize *plan)
{
    const char *alpha = plan->alpha >= 0 ? "_alpha" : "";
    if (cuda->in_bands)
        return vops_cuda_kernel(plan->context, &cuda->kernel, "resize_bytes%s", alpha);
    const char *job = plan->copies ? "copy" : goes_across_first(plan) ? "across" : "down";
    const char *type =
        plan->pillow_exact && !plan->copies ? "pillow" : vops_cuda_type_name(plan->src.type);
    return vops_cuda_kernel(plan->context, &cuda->kernel, "resize_%s_%s%s", job, type, alpha);
}

VopsStatus vops_resize_init_cuda(VopsResize *plan)
{
    VopsResizeCuda *cuda = plan->cuda = vops_alloc(1, sizeof *cuda);
    if (!cuda)
        return VOPS_ERROR_MEMORY;
    VopsResizeArgs *args = &cuda->args;
    args->alpha = plan->alpha;
    args->top = vops_shape_top(&plan->src);
    args->converts = plan->outputs != NULL;
    cuda->in_bands = suits_bands(plan);
    if (cuda->in_bands) {
        use_whole_planes(args, plan);
        cut_bands(cuda, plan);
    } else {
        cut_slices(args, plan);
        cut_tiles(cuda, plan);
    }
    if (plan->copies) { /* has a thread for each sample of a plane */
        use_whole_planes(args, plan);
        cuda->launch = vops_cuda_cover(plan->x.out * plan->channels, plan->y.out, plan->planes,
                                       VOPS_RESIZE_THREADS);
    }
    VOPS_TRY(find_kernel(cuda, plan));
    return upload_tables(cuda, plan);
}

void vops_resize_free_cuda(VopsResize *plan)
{
    if (plan->cuda)
        vops_cuda_free(plan->context, &plan->cuda->tables);
    free(plan->cuda);
}

static VopsResizeView view_of(const VopsImage *image)
{
    const VopsShape *shape = &image->shape;
    const ptrdiff_t size = (ptrdiff_t)vops_sample_size(shape->type);
    return (VopsResizeView){
        .data = image->data,
        .item_step = image->item_stride,
        .channel_step = shape->layout == VOPS_PLANAR ? image->channel_stride : size,
        .row_step = image->row_stride,
        .pixel_step = size * vops_plane_channels(shape),
        .channels = shape->channels,
    };
}

VopsStatus vops_resize_run_cuda(const VopsResize *plan, const VopsImage *src, const VopsImage *dst)
{
    VopsResizeArgs args = plan->cuda->args;
    args.src = view_of(src);
    args.dst = view_of(dst);
    return vops_cuda_launch(plan->context, plan->cuda->kernel, &plan->cuda->launch, &args);
}
