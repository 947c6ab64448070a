/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's input by libyuv. It scales the planes first and converts only the small picture, which
 * is its fastest order. It has nothing for floats, so a loop that the compiler vectorises follows.
 */
#include <libyuv.h>
#include <stddef.h>

typedef struct Job {
    const uint8_t *planes[3];
    int src_width, src_height;
    int width, height; /* of the tensor */
    int filter;
    float gains[3], biases[3];
    uint8_t *scratch; /* as large as two frames of ARGB */
} Job;

typedef struct Box {
    int x, y, width, height;
} Box;

/* libyuv's ARGB has blue in its lowest byte. */
static void normalise(const Job *job, const uint32_t *restrict argb, int count, float *restrict red,
                      float *restrict green, float *restrict blue)
{
    for (int i = 0; i < count; i++) {
        red[i] = (float)(int)(argb[i] >> 16 & 255) * job->gains[0] + job->biases[0];
        green[i] = (float)(int)(argb[i] >> 8 & 255) * job->gains[1] + job->biases[1];
        blue[i] = (float)(int)(argb[i] & 255) * job->gains[2] + job->biases[2];
    }
}

/* Pads with black above and below. */
static void write_tensor(const Job *job, const uint8_t *argb, int rows, float *tensor)
{
    const ptrdiff_t plane = (ptrdiff_t)job->width * job->height;
    const int begin = (job->height - rows) / 2 * job->width, end = begin + rows * job->width;
    for (int c = 0; c < 3; c++) {
        const float black = job->biases[c];
        for (int i = 0; i < begin; i++)
            tensor[c * plane + i] = black;
        for (int i = end; i < plane; i++)
            tensor[c * plane + i] = black;
    }
    normalise(job, (const uint32_t *)argb, end - begin, tensor + begin, tensor + plane + begin,
              tensor + 2 * plane + begin);
}

/* The box starts and ends on even pixels. */
void from_nv12(const Job *job, const Box *box, int rows, float *tensor)
{
    const int width = job->width, stride = job->src_width;
    uint8_t *y = job->scratch, *uv = y + width * rows, *argb = uv + width * rows;
    NV12Scale(job->planes[0] + box->y * stride + box->x, stride,
              job->planes[1] + box->y / 2 * stride + box->x, stride, box->width, box->height, y,
              width, uv, width, width, rows, job->filter);
    NV12ToARGB(y, width, uv, width, argb, 4 * width, width, rows);
    write_tensor(job, argb, rows, tensor);
}

static void from_planes(const Job *job, const uint8_t *const planes[3], int rows, float *tensor)
{
    const int width = job->width, half = width / 2, stride = job->src_width;
    uint8_t *y = job->scratch, *u = y + width * rows, *v = u + half * rows, *argb = v + half * rows;
    I420Scale(planes[0], stride, planes[1], stride / 2, planes[2], stride / 2, stride,
              job->src_height, y, width, u, half, v, half, width, rows, job->filter);
    I420ToARGB(y, width, u, half, v, half, argb, 4 * width, width, rows);
    write_tensor(job, argb, rows, tensor);
}

void from_i420(const Job *job, const Box *whole, int rows, float *tensor)
{
    (void)whole;
    from_planes(job, job->planes, rows, tensor);
}

/* libyuv cannot scale YUY2. */
void from_yuy2(const Job *job, const Box *whole, int rows, float *tensor)
{
    const int width = whole->width, pixels = width * whole->height;
    uint8_t *y = job->scratch + 4 * pixels, *u = y + pixels, *v = u + pixels / 4;
    YUY2ToI420(job->planes[0], 2 * width, y, width, u, width / 2, v, width / 2, width,
               whole->height);
    from_planes(job, (const uint8_t *[]){y, u, v}, rows, tensor);
}

void crops_from_nv12(const Job *job, const Box *boxes, int count, float *batch)
{
    for (int i = 0; i < count; i++)
        from_nv12(job, &boxes[i], job->height, batch + (ptrdiff_t)i * 3 * job->width * job->height);
}

/* libyuv scales only pixels of four bytes, so each crop is widened first. Gives it in the scratch.
 */
static uint8_t *scale_rgb(const Job *job, const Box *box)
{
    const int stride = 3 * job->src_width;
    uint8_t *scaled = job->scratch, *wide = scaled + 4 * job->width * job->height;
    RAWToARGB(job->planes[0] + box->y * stride + 3 * box->x, stride, wide, 4 * box->width,
              box->width, box->height);
    ARGBScale(wide, 4 * box->width, box->width, box->height, scaled, 4 * job->width, job->width,
              job->height, job->filter);
    return scaled;
}

void crops_from_rgb(const Job *job, const Box *boxes, int count, float *batch)
{
    for (int i = 0; i < count; i++)
        write_tensor(job, scale_rgb(job, &boxes[i]), job->height,
                     batch + (ptrdiff_t)i * 3 * job->width * job->height);
}

void byte_crops_from_rgb(const Job *job, const Box *boxes, int count, uint8_t *batch)
{
    const int width = job->width, height = job->height;
    for (int i = 0; i < count; i++)
        ARGBToRAW(scale_rgb(job, &boxes[i]), 4 * width, batch + (ptrdiff_t)i * 3 * width * height,
                  3 * width, width, height);
}
