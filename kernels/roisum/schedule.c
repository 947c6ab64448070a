/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The cost model. Its figures are nanoseconds of the AVX2 code on a core of about 3 GHz, fitted to
 * sweeps over box counts and sizes; only their ratios decide anything. */
#include "roisum/schedule.h"

#include <string.h>

#include "core/parallel.h"

enum {
    MAX_FIXED_BANDS = 16,
    NANOS_PER_FIXED_BAND = 400000,
    LARGE_BOX_NANOS = 2000, /* of the direct method: from here on, cutting a box costs little */
    CHUNKS_PER_THREAD = 8,  /* so that boxes of any size, and threads that start late, even out */
    CACHED_BYTES = 800000,  /* what stays in L2 */
};

#define BOX_NANOS 40.0 /* to start and end a box of the direct method */
#define EDGE_ROW_NANOS 25.0
#define QUAD_ROW_NANOS 10.0  /* to start on a row of four planes */
#define BAND_NANOS 1000.0    /* to start a table */
#define SHARE_FOR_BANDS 0.03 /* of a sweep, which evening out the threads may add */
#define SORT_NANOS 5.0
#define VARIANCE_NANOS 3.0
#define INTEGER_SWEEPS 2.8 /* their squares take wider lanes */
#define TWO_PASSES 2.1     /* for sums and squares, against sums alone */

/* The time of one group of planes. */
typedef struct Cost {
    double table; /* the part that falls with the number of rows */
    double boxes; /* the part that falls with the number of boxes */
} Cost;

/* A way to do a run. */
typedef struct Candidate {
    VopsSumSchedule schedule;
    Cost cost;
} Candidate;

VopsLanes vops_roisum_lanes(const VopsSumRequest *request)
{
    const VopsSampleType type = request->params.src.type;
    if (type == VOPS_U8 && !request->variances &&
        request->survey.largest_area <= VOPS_MAX_NARROW_AREA)
        return VOPS_LANES_U32;
    return type == VOPS_F32 ? VOPS_LANES_F64 : VOPS_LANES_U64;
}

VopsSumBounds vops_covered_part(const VopsSumBounds *boxes, int count, int y0, int y1)
{
    int left = UINT16_MAX, right = 0;
    for (int i = 0; i < count; i++) {
        const int misses = -((y0 < boxes[i].y0) | (y0 >= boxes[i].y1));
        left = vops_min(left, (uint16_t)(boxes[i].x0 | misses));
        right = vops_max(right, boxes[i].x1 & ~misses);
    }
    return right ? (VopsSumBounds){left, y0, right, y1} : (VopsSumBounds){0};
}

/* What a sweep goes through. */
typedef struct Course {
    int edge_rows; /* that have an edge */
    double area;   /* that it adds */
} Course;

/* Many boxes are taken to touch every row. */
static Course survey_course(const VopsSumRequest *request)
{
    const VopsSumBounds bounds = request->survey.bounds;
    if (request->n_boxes > 2 * (bounds.y1 - bounds.y0))
        return (Course){bounds.y1 - bounds.y0, vops_bounds_area(bounds)};
    uint64_t has_edge[VOPS_MAX_SIDE / 64 + 1];
    memset(has_edge, 0, (bounds.y1 / 64 + 1) * sizeof *has_edge);
    for (const VopsSumBounds *box = request->boxes; box < request->boxes + request->n_boxes;
         box++) {
        has_edge[box->y0 / 64] |= (uint64_t)1 << box->y0 % 64;
        has_edge[box->y1 / 64] |= (uint64_t)1 << box->y1 % 64;
    }
    const bool trims = vops_sweep_trims(request->params.src.type, request->n_boxes, bounds);
    Course course = {0, trims ? 0 : vops_bounds_area(bounds)};
    for (int i = 0, above = bounds.y0; i <= bounds.y1 / 64; i++) {
        for (uint64_t rows = has_edge[i]; rows; rows &= rows - 1) {
            const int y = 64 * i + __builtin_ctzll(rows);
            course.edge_rows += y > above;
            if (trims && y > above)
                course.area +=
                    vops_bounds_area(vops_covered_part(request->boxes, request->n_boxes, above, y));
            above = vops_max(above, y);
        }
    }
    return course;
}

/* What the steps cost on one lane of a table. */
typedef struct Rates {
    double direct;  /* a sample of a box, from the L2 cache */
    double sweep;   /* a sample of the band */
    double scan;    /* a column, to store and scan it */
    double result;  /* to read a box's two edges and store its sum */
    double squares; /* what they multiply the direct method's time by */
} Rates;

static Rates find_rates(const VopsShape *shape, const VopsSumSchedule *schedule)
{
    const int channels = vops_plane_channels(shape);
    if (schedule->group > 1)
        return (Rates){0.21, 0.21, 0, 1.3, TWO_PASSES};
    if (shape->type == VOPS_F32 && channels <= 4)
        return (Rates){0.09, 0.175, schedule->sweeps ? 0.03 : 0, 3, 1.9};
    if (shape->type == VOPS_F32)
        return (Rates){0.125, 0.2, 0.32, 3, TWO_PASSES};
    /* Video is summed directly with no table, where a fourth channel of three is wasted. */
    const double direct = channels == 3 ? 0.024 : 0.017, scan = schedule->sweeps ? 0.035 : 0;
    if (channels <= 4 && shape->type == VOPS_U8)
        return (Rates){direct, 0.027, scan, 1.5, 1.5};
    if (channels <= 4)
        return (Rates){2 * direct, 0.058, 2 * scan, 2, 1.4};
    if (schedule->lanes == VOPS_LANES_U32)
        return (Rates){0.026, 0.03, 0.24, 1.4, TWO_PASSES};
    return (Rates){0.045, shape->type == VOPS_U8 ? 0.035 : 0.05,
                   shape->type == VOPS_U8 ? 0.27 : 0.18, 2, TWO_PASSES};
}

/* Of a group of planes, around all boxes. */
static double group_bytes(const VopsSumRequest *request, const VopsSumSchedule *schedule)
{
    const VopsShape *shape = &request->params.src;
    return (double)vops_bounds_area(request->survey.bounds) * schedule->group *
           vops_plane_channels(shape) * vops_type_size(shape->type);
}

static Cost find_cost(const VopsSumRequest *request, const VopsSumSchedule *schedule, Course course)
{
    const VopsShape *shape = &request->params.src;
    const VopsBoxSurvey *survey = &request->survey;
    const Rates rates = find_rates(shape, schedule);
    const int quads = vops_div_up(schedule->group, 4);
    const double lanes = schedule->group > 1 ? 4 * quads : vops_plane_channels(shape);
    const double sweeps = shape->type == VOPS_F32 ? TWO_PASSES : INTEGER_SWEEPS;
    const double passes = !request->variances ? 1 : schedule->sweeps ? sweeps : rates.squares;
    const double result =
        lanes * (passes * rates.result + (request->variances ? VARIANCE_NANOS : 0));
    if (schedule->sweeps) {
        const VopsSumBounds bounds = survey->bounds;
        const double row = schedule->group > 1       ? QUAD_ROW_NANOS * quads
                           : shape->type == VOPS_F32 ? 15
                                                     : 2.5;
        const double width = course.area / (bounds.y1 - bounds.y0);
        const double edge_row = width * lanes * rates.scan + EDGE_ROW_NANOS;
        const double sorting = SORT_NANOS / (shape->batch * schedule->groups);
        return (Cost){passes * (course.area * lanes * rates.sweep + (bounds.y1 - bounds.y0) * row +
                                course.edge_rows * edge_row + BOX_NANOS),
                      request->n_boxes * (sorting + result)};
    }
    /* From beyond the L2 cache samples come slower, and each row of a box starts with a wait. */
    const bool far = schedule->group == 1 && group_bytes(request, schedule) > 1.3 * CACHED_BYTES;
    const double row = schedule->group > 1 ? QUAD_ROW_NANOS * quads : far ? 5 : 3.2;
    const double reading = survey->area * lanes * rates.direct * (far ? 1.3 : 1) +
                           survey->widths * lanes * rates.scan + survey->heights * row;
    return (Cost){.boxes = passes * reading + request->n_boxes * (passes * BOX_NANOS + result)};
}

/* A true scan of a row's quads pays where the row has more edges than vectors. */
static VopsTableForm choose_form(const VopsSumRequest *request, const VopsSumSchedule *schedule,
                                 int edge_rows)
{
    const VopsSumBounds bounds = request->survey.bounds;
    const int channels = vops_plane_channels(&request->params.src);
    if (!request->has_quads || schedule->group > 1 || channels > 4 ||
        schedule->lanes == VOPS_LANES_F64)
        return VOPS_FORM_COLUMNS;
    if (schedule->lanes == VOPS_LANES_U64)
        return bounds.y1 - bounds.y0 <= VOPS_STRIDED_ROWS ? VOPS_FORM_STRIDED_QUADS
                                                          : VOPS_FORM_COLUMNS;
    const double vectors = (double)vops_quad_pitch(bounds.x1 - bounds.x0, channels) / 16;
    return 2.0 * request->n_boxes > vectors * edge_rows ? VOPS_FORM_SCANNED_QUADS
                                                        : VOPS_FORM_STRIDED_QUADS;
}

static Candidate weigh(const VopsSumRequest *request, bool sweeps, int group, Course course)
{
    const VopsShape *shape = &request->params.src;
    const VopsLanes lanes = vops_roisum_lanes(request);
    VopsSumSchedule schedule = {
        .sweeps = sweeps,
        .lanes = group > 1 && lanes == VOPS_LANES_U32 ? VOPS_LANES_U64 : lanes,
        .group = group,
        .groups = vops_div_up(vops_planes_per_item(shape), group),
    };
    schedule.form = choose_form(request, &schedule, course.edge_rows);
    const Cost cost = find_cost(request, &schedule, course);
    schedule.nanos = (cost.table + cost.boxes) * shape->batch * schedule.groups;
    return (Candidate){schedule, cost};
}

static int divide_into(int count, double parts)
{
    return vops_div_up(count, (int)fmax(1, fmin(parts, count)));
}

/* Bands change the order of floating-point additions. Where results have any, their number follows
 * from the work alone, and is kept low enough for one thread to lose little by it. */
static int count_bands(const VopsSumRequest *request, Cost cost, int wanted, int tasks)
{
    const VopsSumBounds bounds = request->survey.bounds;
    if (request->params.src.type != VOPS_F32 && !request->variances)
        return vops_min(wanted, bounds.y1 - bounds.y0);
    const double most = fmin(cost.table / NANOS_PER_FIXED_BAND, cost.table / (3 * cost.boxes + 1));
    int bands = 1;
    while (2 * bands <= fmin(most, bounds.y1 - bounds.y0) &&
           2 * bands * (double)tasks <= MAX_FIXED_BANDS)
        bands *= 2;
    return bands;
}

/* Large boxes are cut into bands, which also lets those that overlap find their rows in the cache.
 */
static void cut_direct(const VopsSumRequest *request, Cost cost, int threads, int tasks,
                       VopsSumSchedule *schedule)
{
    const double bytes = group_bytes(request, schedule);
    const int for_cache =
        request->n_boxes > 1 ? (int)fmin(bytes / CACHED_BYTES, MAX_FIXED_BANDS) : 1;
    const bool large = cost.boxes > (double)request->n_boxes * LARGE_BOX_NANOS;
    schedule->bands = large ? count_bands(request, (Cost){.table = cost.boxes},
                                          vops_max(for_cache, threads), tasks)
                            : 1;
    schedule->chunk = divide_into(request->n_boxes, threads > 1 ? CHUNKS_PER_THREAD * threads : 1);
}

/* Each chunk of boxes sweeps the whole table, and each band looks at every box. */
static void cut_sweep(const VopsSumRequest *request, Cost cost, int threads, int tasks,
                      VopsSumSchedule *schedule)
{
    const double affordable = SHARE_FOR_BANDS * cost.table / (cost.boxes + BAND_NANOS);
    const double each = fmin(affordable / threads, CHUNKS_PER_THREAD);
    const int wanted = threads > 1 ? threads * (int)fmax(each, 1) : 1;
    schedule->bands = cost.table > cost.boxes ? count_bands(request, cost, wanted, tasks) : 1;
    const int lanes = vops_total_lanes(vops_plane_channels(&request->params.src) * schedule->group);
    const double box_size = 2 * sizeof(VopsEdge) + lanes * vops_lane_size(schedule->lanes);
    const double for_cache =
        fmin(request->n_boxes * box_size / (3.0 * CACHED_BYTES), cost.boxes / (1.5 * cost.table));
    const int for_threads = vops_div_up(threads, schedule->bands);
    schedule->chunk =
        divide_into(request->n_boxes, fmax(floor(for_cache / for_threads), 1) * for_threads);
}

/* With each plane by itself, or in groups. */
static Candidate weigh_method(const VopsSumRequest *request, bool sweeps, Course course)
{
    const int most = request->has_quads ? VOPS_TABLE_PLANES : VOPS_AVX2_PLANES;
    const int group = vops_min(vops_planes_per_item(&request->params.src), most);
    const Candidate single = weigh(request, sweeps, 1, course);
    const Candidate grouped = group > 1 ? weigh(request, sweeps, group, course) : single;
    return grouped.schedule.nanos < single.schedule.nanos ? grouped : single;
}

static Candidate cheapest(const VopsSumRequest *request)
{
    const VopsRoiSumMethod method = request->params.method;
    const Candidate direct = weigh_method(request, false, (Course){0});
    const double to_beat = method == VOPS_ROISUM_AUTO ? direct.schedule.nanos : INFINITY;
    const bool trims =
        vops_sweep_trims(request->params.src.type, request->n_boxes, request->survey.bounds);
    const Course least = {1, trims ? request->survey.largest_area
                                   : vops_bounds_area(request->survey.bounds)};
    /* Surveying the course for small boxes takes a good part of what summing them does. */
    if (method == VOPS_ROISUM_DIRECT ||
        weigh_method(request, true, least).schedule.nanos >= to_beat)
        return direct;
    const Candidate sweep = weigh_method(request, true, survey_course(request));
    return sweep.schedule.nanos < to_beat ? sweep : direct;
}

VopsSumSchedule vops_roisum_schedule(const VopsSumRequest *request, const VopsContext *context)
{
    Candidate best = cheapest(request);
    const VopsJob job = {.count = VOPS_MAX_THREADS, .nanos = best.schedule.nanos};
    const int workers = vops_parallel_workers(context, &job);
    /* Nothing is cut for the threads where the planes alone keep them evenly busy. */
    const int tasks = request->params.src.batch * best.schedule.groups;
    const int threads = tasks >= 4 * workers || tasks % workers == 0 ? 1 : workers;
    (best.schedule.sweeps ? cut_sweep : cut_direct)(request, best.cost, threads, tasks,
                                                    &best.schedule);
    return best.schedule;
}
