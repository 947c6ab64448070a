/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "picture.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/image.h"

enum {
    GUARD = 0xA5,
    FLOAT_RANGE = 1000,
    SPARES = 8,
};

static size_t row_bytes(const VopsShape *shape)
{
    return vops_sample_size(shape->type) * shape->width * vops_plane_channels(shape);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static ptrdiff_t random_gap(VopsSampleType type)
{
    return check_random_int(0, 2) ? check_random_int(1, 37) * (ptrdiff_t)vops_sample_size(type) : 0;
}

/* Freed mappings, full of guard bytes. A case needs many pictures of one size, and mapping each
 * anew would take longer than running the kernel. */
static Picture spares[SPARES];

static uint8_t *map_between_guard_pages(size_t size)
{
    for (Picture *spare = spares; spare < spares + SPARES; spare++) {
        if (spare->mapping_size == size) {
            spare->mapping_size = 0;
            return spare->mapping;
        }
    }
    const size_t page = page_size();
    uint8_t *mapping = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED);
    CHECK(mprotect(mapping + page, size - 2 * page, PROT_READ | PROT_WRITE) == 0);
    memset(mapping + page, GUARD, size - 2 * page);
    return mapping;
}

static void keep_as_spare(const Picture *picture)
{
    static int turn;
    Picture *oldest = &spares[turn++ % SPARES];
    if (oldest->mapping_size)
        munmap(oldest->mapping, oldest->mapping_size);
    *oldest = *picture;
}

Picture picture_new(VopsShape given)
{
    CHECK_OK(vops_shape_check(&given));
    const VopsShape shape = vops_shape_resolve(&given);
    VopsImage image = {.shape = shape, .row_stride = row_bytes(&shape) + random_gap(shape.type)};
    image.channel_stride = image.row_stride * shape.height + random_gap(shape.type);
    image.item_stride =
        image.channel_stride * vops_planes_per_item(&shape) + random_gap(shape.type);

    Picture picture = {.image = vops_image_resolve(&image)};
    picture.span = (shape.batch - 1) * image.item_stride +
                   (vops_planes_per_item(&shape) - 1) * image.channel_stride +
                   (shape.height - 1) * image.row_stride + row_bytes(&shape);
    const size_t page = page_size(), usable = vops_round_up(picture.span, page);
    picture.mapping_size = usable + 2 * page;
    picture.mapping = map_between_guard_pages(picture.mapping_size);
    uint8_t *start = picture.mapping + page;
    picture.image.data = check_random_int(0, 2) ? start + usable - picture.span : start;
    return picture;
}

void picture_free(Picture *picture)
{
    const VopsShape *shape = &picture->image.shape;
    for (int index = 0; index < vops_plane_count(shape); index++) {
        const VopsPlane plane = vops_image_plane(&picture->image, index);
        for (int y = 0; y < plane.height; y++)
            memset(vops_plane_row(&plane, y), GUARD, row_bytes(shape));
    }
    const uint8_t *start = picture->mapping + page_size();
    const size_t usable = picture->mapping_size - 2 * page_size();
    CHECK_THAT(start[0] == GUARD && memcmp(start, start + 1, usable - 1) == 0,
               "a byte outside the rows was written");
    keep_as_spare(picture);
}

size_t picture_samples(const Picture *picture)
{
    return picture_index(picture, picture->image.shape.batch, 0, 0, 0);
}

size_t picture_index(const Picture *picture, int item, int y, int x, int channel)
{
    const VopsShape *shape = &picture->image.shape;
    return (((size_t)item * shape->height + y) * shape->width + x) * shape->channels + channel;
}

typedef struct Place {
    int item, y, x, channel;
} Place;

static Place place_of(const Picture *picture, size_t index)
{
    const VopsShape *shape = &picture->image.shape;
    const size_t pixel = index / shape->channels, row = pixel / shape->width;
    return (Place){row / shape->height, row % shape->height, pixel % shape->width,
                   index % shape->channels};
}

static void *address_of(const Picture *picture, size_t index)
{
    const VopsImage *image = &picture->image;
    const Place at = place_of(picture, index);
    const size_t size = vops_sample_size(image->shape.type);
    uint8_t *row = (uint8_t *)image->data + at.item * image->item_stride + at.y * image->row_stride;
    if (image->shape.layout == VOPS_PLANAR)
        return row + at.channel * image->channel_stride + at.x * size;
    return row + (at.x * image->shape.channels + at.channel) * size;
}

double picture_get(const Picture *picture, size_t index)
{
    return vops_load_sample(address_of(picture, index), picture->image.shape.type, 0);
}

void picture_set(const Picture *picture, size_t index, double value)
{
    const VopsShape *shape = &picture->image.shape;
    vops_store_sample(address_of(picture, index), shape->type, 0, value, vops_shape_top(shape));
}

Picture picture_of(VopsShape shape, const double *values)
{
    const Picture picture = picture_new(shape);
    for (size_t i = 0; i < picture_samples(&picture); i++)
        picture_set(&picture, i, values[i]);
    return picture;
}

void picture_fill(const Picture *picture, Pattern pattern)
{
    const VopsShape *shape = &picture->image.shape;
    const double low = shape->type == VOPS_F32 ? -FLOAT_RANGE : 0;
    const double high = shape->type == VOPS_F32 ? FLOAT_RANGE : vops_shape_top(shape);
    double value = check_random_real(low, high);
    for (size_t i = 0, count = picture_samples(picture); i < count; i++) {
        if (pattern == PATTERN_NOISE)
            value = check_random_real(low, high);
        else if (pattern == PATTERN_EXTREMES)
            value = check_random_int(0, 1) ? high : low;
        else if (pattern == PATTERN_FEW)
            value = check_random_int(0, 3);
        picture_set(picture, i, value);
    }
}

static void expect_sample(const Picture *picture, size_t index, double want, double tolerance)
{
    const double got = picture_get(picture, index);
    if (got == want || fabs(got - want) <= tolerance || (isnan(got) && isnan(want)))
        return;
    const Place at = place_of(picture, index);
    check_fail(__FILE__, __LINE__, "item %d, x %d, y %d, channel %d is %.9g, not %.9g within %g",
               at.item, at.x, at.y, at.channel, got, want, tolerance);
}

void picture_expect(const Picture *got, const double *want, double tolerance)
{
    for (size_t i = 0, count = picture_samples(got); i < count; i++)
        expect_sample(got, i, want[i], tolerance);
}

/* Most comparisons end here, which is far quicker than finding each sample by its number. */
static bool rows_agree(const Picture *a, const Picture *b, double tolerance)
{
    const VopsShape *shape = &a->image.shape;
    if (memcmp(shape, &b->image.shape, sizeof *shape) != 0)
        return false;
    const int count = shape->width * vops_plane_channels(shape);
    for (int index = 0; index < vops_plane_count(shape); index++) {
        const VopsPlane planes[] = {vops_image_plane(&a->image, index),
                                    vops_image_plane(&b->image, index)};
        for (int y = 0; y < shape->height; y++) {
            const void *first = vops_plane_row(&planes[0], y),
                       *second = vops_plane_row(&planes[1], y);
            if (memcmp(first, second, row_bytes(shape)) == 0)
                continue;
            for (int i = 0; i < count; i++)
                if (!(fabs(vops_load_sample(first, shape->type, i) -
                           vops_load_sample(second, shape->type, i)) <= tolerance))
                    return false;
        }
    }
    return true;
}

void picture_expect_same(const Picture *got, const Picture *want, double tolerance)
{
    CHECK(picture_samples(got) == picture_samples(want));
    if (rows_agree(got, want, tolerance))
        return;
    for (size_t i = 0, count = picture_samples(got); i < count; i++)
        expect_sample(got, i, picture_get(want, i), tolerance);
}

double picture_tolerance(VopsSampleType type)
{
    return type == VOPS_U8 ? 1 : type == VOPS_U16 ? 2 : 1e-4 * FLOAT_RANGE;
}
