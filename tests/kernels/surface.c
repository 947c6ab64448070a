/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Surfaces: values worked out here, and random volumes against a search of every two points. */
#include <math.h>
#include <stdlib.h>

#include "support/compare.h"

enum {
    MOST_POINTS = 4096,
    IDS = 4,
};

typedef struct Surface {
    int count;
    double at[MOST_POINTS][3];
} Surface;

static bool is_in(const Picture *ids, int id, int x, int y, int z)
{
    const VopsShape *shape = &ids->image.shape;
    return x >= 0 && x < shape->width && y >= 0 && y < shape->height && z >= 0 &&
           z < shape->batch && picture_get(ids, picture_index(ids, z, y, x, 0)) == id;
}

static bool is_on_surface(const Picture *ids, VopsSurfaceKind kind, int id, int x, int y, int z)
{
    const VopsShape *shape = &ids->image.shape;
    if (kind == VOPS_SURFACE_SQUARES) {
        const int right = x + (x < shape->width - 1), below = y + (y < shape->height - 1);
        const int corners = is_in(ids, id, x, y, z) + is_in(ids, id, right, y, z) +
                            is_in(ids, id, x, below, z) + is_in(ids, id, right, below, z);
        return corners > 0 && corners < 4;
    }
    const int step = shape->batch > 1;
    return is_in(ids, id, x, y, z) &&
           !(is_in(ids, id, x - 1, y, z) && is_in(ids, id, x + 1, y, z) &&
             is_in(ids, id, x, y - 1, z) && is_in(ids, id, x, y + 1, z) &&
             is_in(ids, id, x, y, z - step) && is_in(ids, id, x, y, z + step));
}

static void find_surface(Surface *surface, const Picture *ids, const VopsSurfaceParams *params,
                         int id)
{
    const VopsShape *shape = &ids->image.shape;
    surface->count = 0;
    for (int i = 0; i < (int)picture_samples(ids); i++) {
        const int at[] = {i % shape->width, i / shape->width % shape->height,
                          i / shape->width / shape->height};
        if (!is_on_surface(ids, params->kind, id, at[0], at[1], at[2]))
            continue;
        for (int axis = 0; axis < 3; axis++)
            surface->at[surface->count][axis] = at[axis] * params->spacing[axis];
        surface->count++;
    }
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static VopsSurfaceSide search(const Surface *from, const Surface *to,
                              const VopsSurfaceParams *params)
{
    static double distances[MOST_POINTS];
    VopsSurfaceSide side = {.points = from->count};
    for (int i = 0; i < from->count; i++) {
        double best = INFINITY;
        for (int j = 0; j < to->count; j++) {
            const double *a = from->at[i], *b = to->at[j];
            const double square = (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
                                  (a[2] - b[2]) * (a[2] - b[2]);
            best = square < best ? square : best;
        }
        distances[i] = sqrt(best);
        side.matched += (float)distances[i] <= (float)params->tolerance;
    }
    if (params->only_matches || from->count == 0)
        return side;
    qsort(distances, from->count, sizeof *distances, ascending);
    for (int i = 0; i < from->count; i++)
        side.sum += distances[i];
    side.most = side.percentile = distances[from->count - 1];
    const float rank = (float)(params->percentile / 100) * (float)(from->count - 1);
    const int below = (int)rank;
    if (to->count > 0 && below < from->count - 1)
        side.percentile =
            distances[below] + (rank - (float)below) * (distances[below + 1] - distances[below]);
    return side;
}

static void expect_side(VopsSurfaceSide got, VopsSurfaceSide want)
{
    const double values[][2] = {{(double)got.points, (double)want.points},
                                {(double)got.matched, (double)want.matched},
                                {got.sum, want.sum},
                                {got.most, want.most},
                                {got.percentile, want.percentile}};
    for (int i = 0; i < COUNT_OF(values); i++)
        CHECK_THAT(values[i][0] == values[i][1] || fabs(values[i][0] - values[i][1]) < 1e-8,
                   "member %d is %.12g, not %.12g", i, values[i][0], values[i][1]);
}

static void known_distances(void)
{
    uint8_t truth[] = {0, 2, 2, 0, 0, 0, 0, 7}, pred[] = {0, 0, 2, 0, 0, 2, 0, 0};
    const VopsShape shape = {.width = 8, .height = 1};
    const VopsSurfaceParams params = {sizeof params, .spacing = {0.5}, .tolerance = 0.5,
                                      .percentile = 50};
    VopsSurfacePair *pairs;
    int count;
    CHECK_OK(vops_surfaces_compare(runner_context(RUNNER_FAST), &params,
                                   &(VopsImage){truth, .shape = shape},
                                   &(VopsImage){pred, .shape = shape}, &pairs, &count));
    CHECK(count == 2 && pairs[0].id == 2 && pairs[1].id == 7);
    expect_side(pairs[0].truth, (VopsSurfaceSide){2, 2, 0.5, 0.5, 0.25});
    expect_side(pairs[0].pred, (VopsSurfaceSide){2, 1, 1.5, 1.5, 0.75});
    expect_side(pairs[1].truth, (VopsSurfaceSide){1, 0, INFINITY, INFINITY, INFINITY});
    expect_side(pairs[1].pred, (VopsSurfaceSide){0});
    free(pairs);
}

/* Blocks of random ids, over noise or over the background. */
static Picture random_ids(VopsShape shape)
{
    const Picture ids = picture_new(shape);
    const bool is_noisy = check_random_int(0, 3) == 0;
    for (size_t i = 0; i < picture_samples(&ids); i++)
        picture_set(&ids, i, is_noisy ? check_random_int(0, IDS - 1) : 0);
    for (int blocks = check_random_int(0, 5); blocks > 0; blocks--) {
        const int id = check_random_int(0, IDS - 1);
        const int sides[] = {shape.width, shape.height, shape.batch};
        int low[3], high[3];
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = check_random_int(0, sides[axis] - 1);
            high[axis] = check_random_int(low[axis], sides[axis] - 1);
        }
        for (int z = low[2]; z <= high[2]; z++)
            for (int y = low[1]; y <= high[1]; y++)
                for (int x = low[0]; x <= high[0]; x++)
                    picture_set(&ids, picture_index(&ids, z, y, x, 0), id);
    }
    return ids;
}

static void expect_search(VopsContext *context, const VopsSurfaceParams *params,
                          const Picture *truth, const Picture *pred)
{
    static Surface surfaces[2];
    VopsSurfacePair *pairs;
    int count, found = 0;
    CHECK_OK(vops_surfaces_compare(context, params, &truth->image, &pred->image, &pairs, &count));
    for (int id = 1; id < IDS; id++) {
        find_surface(&surfaces[0], truth, params, id);
        find_surface(&surfaces[1], pred, params, id);
        if (surfaces[0].count + surfaces[1].count == 0)
            continue;
        CHECK(found < count && pairs[found].id == id);
        expect_side(pairs[found].truth, search(&surfaces[0], &surfaces[1], params));
        expect_side(pairs[found++].pred, search(&surfaces[1], &surfaces[0], params));
    }
    CHECK(found == count);
    free(pairs);
}

static void random_ids_give_what_a_full_search_gives(void)
{
    for (int round = 0; round < 300; round++) {
        if (runner_skips(4))
            continue;
        check_case("round %d", round);
        VopsSurfaceParams params = {sizeof params, .kind = round % 3 == 0,
                                    .tolerance = check_random_int(0, 4),
                                    .percentile = round % 7 ? check_random_real(1, 100) : 100,
                                    .only_matches = round % 4 == 0};
        for (int axis = 0; axis < 3; axis++)
            params.spacing[axis] = round % 5 ? check_random_real(0.3, 3) : 1;
        const bool is_volume = round % 3 == 1;
        VopsShape shape = {check_random_int(0, 1),
                           .width = 1 + round / 3 % 40 * (is_volume ? 1 : 4),
                           .height = check_random_int(1, is_volume ? 10 : 25),
                           .batch = is_volume ? check_random_int(2, 10) : 1};
        Picture truth = random_ids(shape);
        shape.type = check_random_int(0, 1);
        Picture pred = random_ids(shape);
        expect_search(runner_context(round % 2 ? RUNNER_FAST : RUNNER_THREADED), &params, &truth,
                      &pred);
        picture_free(&truth);
        picture_free(&pred);
    }
}

static void bad_arguments_are_refused(void)
{
    uint8_t samples[16] = {0};
    const VopsImage truth = {samples, .shape = {.width = 2, .height = 2, .batch = 2}};
    const size_t size = sizeof(VopsSurfaceParams);
    const struct {
        VopsSurfaceParams params;
        const char *words;
    } cases[] = {
        {{0}, "their size"},
        {{size, .kind = 2}, "kind of surface"},
        {{size, .kind = VOPS_SURFACE_SQUARES}, "needs one image"},
        {{size, .spacing = {1, -1}}, "spacing"},
        {{size, .spacing = {NAN}}, "spacing"},
        {{size, .tolerance = -1}, "tolerance"},
        {{size, .percentile = 101}, "percentile"},
        {{size, .tolerance = 1}, "the prediction is"},
    };
    const VopsImage pred = {samples, .shape = {.width = 2, .height = 2}};
    VopsSurfacePair *pairs;
    int count;
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(vops_surfaces_compare(runner_context(RUNNER_FAST), &cases[i].params, &truth,
                                          &pred, &pairs, &count),
                    VOPS_ERROR_INVALID, cases[i].words);
}

int main(int argc, char **argv)
{
    static const CheckTest tests[] = {
        CHECK_TEST(known_distances),
        CHECK_TEST(random_ids_give_what_a_full_search_gives),
        CHECK_TEST(bad_arguments_are_refused),
    };
    return check_main(argc, argv, tests, COUNT_OF(tests));
}
