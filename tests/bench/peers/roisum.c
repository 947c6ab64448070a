/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The four look-ups for each box in an integral image, which OpenCV leaves to its user. */
#include <stddef.h>
#include <stdint.h>

typedef struct Corners {
    size_t top_left, top_right, bottom_left, bottom_right;
} Corners;

static Corners corners_of(const int32_t *box, int width, int channels)
{
    const size_t row = (size_t)(width + 1) * channels, first = box[1] * row + box[0] * channels;
    const size_t across = box[2] * channels, down = box[3] * row;
    return (Corners){first, first + across, first + down, first + down + across};
}

void look_up_i32(const int32_t *table, int width, int channels, const int32_t *boxes, int count,
                 double *restrict sums)
{
    for (int i = 0; i < count; i++) {
        const Corners at = corners_of(boxes + 4 * i, width, channels);
        for (int c = 0; c < channels; c++)
            *sums++ = table[at.bottom_right + c] - table[at.bottom_left + c] -
                      table[at.top_right + c] + table[at.top_left + c];
    }
}

void look_up_f64(const double *table, int width, int channels, const int32_t *boxes, int count,
                 double *restrict sums)
{
    for (int i = 0; i < count; i++) {
        const Corners at = corners_of(boxes + 4 * i, width, channels);
        for (int c = 0; c < channels; c++)
            *sums++ = table[at.bottom_right + c] - table[at.bottom_left + c] -
                      table[at.top_right + c] + table[at.top_left + c];
    }
}
