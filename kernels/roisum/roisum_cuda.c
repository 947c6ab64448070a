/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picks the method for a run on the GPU, and launches its kernels. */
#include "roisum/roisum_cuda.h"

#include "core/status.h"

enum {
    BLOCKS_PER_MULTIPROCESSOR = 8,
    SAMPLES_PER_THREAD = 16, /* fewer do not pay for the thread's part in the reduction */
    SHORTEST_SEGMENT = 8,
    TABLE_BYTES = 1 << 30, /* more planes than fit are done in turns */
    /* In the time that the direct method takes for a sample. They are estimates from the traffic to
     * memory, and have not been fitted on a GPU. */
    TABLE_SAMPLE_COST = 8,
    DIRECT_UNIT_COST = 400,
    TABLE_LAUNCHES_COST = 4000000,
};

typedef struct Run {
    VopsRoiSumCuda *cuda;
    VopsContext *context;
    const VopsSumRequest *request;
    VopsRoiSumArgs args;
    VopsLanes lanes;
    size_t n_results;
    int full_grid; /* blocks that keep the whole device busy */
} Run;

VopsStatus vops_roisum_cuda_init(VopsRoiSumCuda *cuda, VopsContext *context, VopsSampleType type)
{
    return vops_cuda_kernel(context, &cuda->direct, "roisum_direct_%s", vops_cuda_type_name(type));
}

void vops_roisum_cuda_free(VopsRoiSumCuda *cuda, VopsContext *context)
{
    vops_cuda_free(context, &cuda->boxes);
    vops_cuda_free(context, &cuda->results);
    vops_cuda_free(context, &cuda->work);
    vops_cuda_free(context, &cuda->doubts);
}

/* With room to spare, since growing waits for the device and box counts change with each frame. */
static VopsStatus reserve(const Run *run, VopsCudaBuffer *buffer, size_t size)
{
    return size <= buffer->size ? VOPS_OK
                                : vops_cuda_reserve(run->context, buffer, size + size / 4);
}

/* Every kernel steps through its work by the size of the grid, so any number of blocks will do. */
static int blocks_for(double count, int per_block)
{
    return (int)fmin(ceil(count / per_block), 1 << 22);
}

static VopsStatus launch(const Run *run, const char *step, const char *variant,
                         VopsCudaLaunch shape)
{
    const VopsCudaKernel *kernel;
    VOPS_TRY(vops_cuda_kernel(run->context, &kernel, "roisum_%s_%s", step, variant));
    return vops_cuda_launch(run->context, kernel, &shape, &run->args);
}

static VopsCudaLaunch cover(double threads)
{
    return (VopsCudaLaunch){{blocks_for(threads, VOPS_ROISUM_THREADS)}, {VOPS_ROISUM_THREADS}};
}

static const char *lanes_name(VopsLanes lanes)
{
    return lanes == VOPS_LANES_U32 ? "u32" : lanes == VOPS_LANES_U64 ? "u64" : "f64";
}

static size_t count_units(const VopsRoiSumArgs *args)
{
    return (size_t)args->n_boxes * args->planes * args->tiles;
}

/* Small boxes get small blocks. */
static int direct_threads(const Run *run)
{
    const double samples = run->request->survey.area / run->args.n_boxes * run->args.tile;
    int threads = VOPS_CUDA_WARP;
    while (threads < VOPS_ROISUM_THREADS && threads * SAMPLES_PER_THREAD < samples)
        threads *= 2;
    return threads;
}

static VopsStatus sum_directly(Run *run)
{
    VopsRoiSumArgs *args = &run->args;
    const VopsBoxSurvey *survey = &run->request->survey;
    const int threads = direct_threads(run);
    /* The largest box is cut until it takes no longer than all boxes would on a full device. */
    const double share = survey->largest_area / (survey->area * args->planes * args->tiles);
    const double most = (double)survey->largest_area * args->tile / (threads * SAMPLES_PER_THREAD);
    const double affordable = 16.0 * run->full_grid / (double)count_units(args);
    args->slices = (int)fmax(1, fmin(fmin(share * run->full_grid, most), affordable));
    if (args->slices > 1)
        VOPS_TRY(reserve(run, &run->cuda->work,
                         args->slices * run->n_results * VOPS_ROISUM_MOMENTS_SIZE));
    args->partials = run->cuda->work.data;

    const VopsCudaLaunch shape = {{blocks_for((double)count_units(args), 1), args->slices},
                                  {threads}};
    VOPS_TRY(vops_cuda_launch(run->context, run->cuda->direct, &shape, args));
    if (args->slices == 1)
        return VOPS_OK;
    return launch(run, "merge", run->lanes == VOPS_LANES_F64 ? "f64" : "u64",
                  cover((double)run->n_results * VOPS_CUDA_WARP));
}

static int count_tables(const Run *run)
{
    return run->request->variances ? 2 : 1;
}

static size_t plane_table_size(const Run *run)
{
    return count_tables(run) * run->args.table_plane * vops_lane_size(run->lanes);
}

static VopsStatus build_table(const Run *run)
{
    const VopsRoiSumArgs *args = &run->args;
    const double rows = (double)args->planes * (args->bounds.y1 - args->bounds.y0) * args->tiles;
    VopsCudaLaunch by_rows = cover(rows * VOPS_CUDA_WARP);
    by_rows.grid.y = count_tables(run);
    const char *type = vops_cuda_type_name(args->src.shape.type);
    VOPS_TRY(launch(run, "rows", run->lanes == VOPS_LANES_U32 ? "narrow" : type, by_rows));

    const int strips = vops_div_up((int)args->table_row, VOPS_CUDA_WARP);
    const VopsCudaLaunch by_columns = {
        {strips, vops_min(args->planes * count_tables(run), VOPS_CUDA_MAX_GRID)},
        {VOPS_CUDA_WARP, args->segments}};
    return launch(run, "columns", lanes_name(run->lanes), by_columns);
}

/* The list follows its count, and the flags follow the list. */
static VopsStatus clear_doubts(Run *run)
{
    VopsRoiSumArgs *args = &run->args;
    const size_t units = count_units(args);
    const size_t size = (1 + units) * sizeof *args->doubtful + units * sizeof *args->is_doubtful;
    VOPS_TRY(reserve(run, &run->cuda->doubts, size));
    args->n_doubtful = run->cuda->doubts.data;
    args->doubtful = args->n_doubtful + 1;
    args->is_doubtful = (unsigned *)(args->doubtful + units);
    return vops_cuda_memset(run->context, args->n_doubtful, 0, size);
}

static VopsStatus look_up(Run *run)
{
    const VopsRoiSumArgs *args = &run->args;
    const double results =
        (double)args->n_boxes * args->planes * vops_plane_channels(&args->src.shape);
    if (run->lanes != VOPS_LANES_F64)
        return launch(run, "look_up", lanes_name(run->lanes), cover(results));
    VOPS_TRY(clear_doubts(run));
    VOPS_TRY(launch(run, "look_up", "f64", cover(results)));
    const int blocks = vops_min(blocks_for((double)count_units(args), 1), run->full_grid);
    const VopsCudaLaunch shape = {{blocks}, {direct_threads(run)}};
    return vops_cuda_launch(run->context, run->cuda->direct, &shape, args);
}

static VopsStatus sum_by_table(Run *run)
{
    VopsRoiSumArgs *args = &run->args;
    const int planes = args->planes, height = args->bounds.y1 - args->bounds.y0;
    const int at_once = vops_clamp((int)(TABLE_BYTES / plane_table_size(run)), 1, planes);
    args->segments = vops_clamp(height / SHORTEST_SEGMENT, 1, VOPS_ROISUM_SEGMENTS);
    args->segment_rows = vops_div_up(height, args->segments);
    VOPS_TRY(reserve(run, &run->cuda->work, at_once * plane_table_size(run)));
    args->table = run->cuda->work.data;
    for (args->first_plane = 0; args->first_plane < planes; args->first_plane += at_once) {
        args->planes = vops_min(at_once, planes - args->first_plane);
        VOPS_TRY(build_table(run));
        VOPS_TRY(look_up(run));
    }
    return VOPS_OK;
}

static bool uses_table(const Run *run)
{
    const VopsSumRequest *request = run->request;
    if (request->params.method != VOPS_ROISUM_AUTO)
        return request->params.method == VOPS_ROISUM_INTEGRAL;
    const double planes = (double)request->params.src.batch * request->params.src.channels;
    const double direct =
        planes * request->survey.area + (double)count_units(&run->args) * DIRECT_UNIT_COST;
    const double table =
        planes * vops_bounds_area(request->survey.bounds) * count_tables(run) * TABLE_SAMPLE_COST +
        TABLE_LAUNCHES_COST;
    return table < direct && plane_table_size(run) <= TABLE_BYTES;
}

static VopsRoiSumArgs describe_run(const VopsImage *src, const VopsSumRequest *request)
{
    const VopsSumBounds bounds = request->survey.bounds;
    const int channels = vops_plane_channels(&src->shape);
    const size_t table_row = (size_t)(bounds.x1 - bounds.x0 + 1) * channels;
    return (VopsRoiSumArgs){.src = *src,
                            .n_boxes = request->n_boxes,
                            .planes = vops_plane_count(&src->shape),
                            .tile = vops_min(channels, VOPS_ROISUM_TILE),
                            .tiles = vops_div_up(channels, VOPS_ROISUM_TILE),
                            .slices = 1,
                            .bounds = bounds,
                            .table_row = table_row,
                            .table_plane = table_row * (bounds.y1 - bounds.y0 + 1)};
}

VopsStatus vops_roisum_cuda_run(VopsRoiSumCuda *cuda, VopsContext *context, const VopsImage *src,
                                const VopsSumRequest *request, double *sums, double *variances)
{
    Run run = {.cuda = cuda,
               .context = context,
               .request = request,
               .args = describe_run(src, request),
               .lanes = vops_roisum_lanes(request),
               .n_results = (size_t)src->shape.batch * request->n_boxes * src->shape.channels,
               .full_grid = BLOCKS_PER_MULTIPROCESSOR * vops_cuda_limits(context).multiprocessors};
    const size_t boxes_size = request->n_boxes * sizeof(VopsSumBounds),
                 size = run.n_results * sizeof *sums;
    VOPS_TRY(reserve(&run, &cuda->boxes, boxes_size));
    VOPS_TRY(reserve(&run, &cuda->results, count_tables(&run) * size));
    VOPS_TRY(vops_cuda_upload(context, cuda->boxes.data, request->boxes, boxes_size));
    run.args.boxes = cuda->boxes.data;
    run.args.sums = cuda->results.data;
    run.args.variances = variances ? run.args.sums + run.n_results : NULL;

    VOPS_TRY(uses_table(&run) ? sum_by_table(&run) : sum_directly(&run));
    if (variances)
        VOPS_TRY(vops_cuda_download(context, variances, run.args.variances, size));
    return vops_cuda_download(context, sums, run.args.sums, size);
}
