/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The peers that need a loop around Intel IPP. The library that is built from this file also holds
 * the functions of IPP that ipp.py calls directly. */
#include <ipp.h>
#include <stddef.h>

const char *start_ipp(void)
{
    ippInit();
#ifdef HELD_TO_AVX2
    /* The flags of AVX-512 and of all later sets begin with this one. */
    ippSetCpuFeatures(ippGetEnabledCpuFeatures() & (ippCPUID_AVX512F - 1));
#endif
    return ippiGetLibVersion()->Name;
}

/* There are 1 or 3 channels. */
void sum_boxes(const Ipp8u *src, int stride, int channels, const IppiRect *boxes, int count,
               double *sums)
{
    for (const IppiRect *box = boxes; box < boxes + count; box++, sums += channels) {
        const Ipp8u *corner = src + box->y * stride + box->x * channels;
        const IppiSize size = {box->width, box->height};
        if (channels == 1)
            ippiSum_8u_C1R(corner, stride, size, sums);
        else
            ippiSum_8u_C3R(corner, stride, size, sums);
    }
}

typedef struct Crops {
    const Ipp8u *planes[2]; /* RGB and NULL, or the two of NV12 */
    int frame_width;
    IppiSize size; /* of each crop */
    double gains[3], biases[3];
    Ipp8u *spec, *work, *converted, *scaled, *split; /* each as large as a frame */
} Crops;

/* NV12 is converted first, as these boxes are smaller than their crops. */
static void crop(const Crops *job, const IppiRect *box, Ipp8u *dst)
{
    const IppiSize size = {box->width, box->height};
    const int width = job->frame_width;
    const Ipp8u *src = job->converted;
    int stride = 3 * box->width;
    if (job->planes[1]) {
        ippiYCbCr420ToRGB_8u_P2C3R(job->planes[0] + box->y * width + box->x, width,
                                   job->planes[1] + box->y / 2 * width + box->x, width,
                                   job->converted, stride, size);
    } else {
        stride = 3 * width;
        src = job->planes[0] + box->y * stride + 3 * box->x;
    }
    IppiResizeSpec_32f *spec = (IppiResizeSpec_32f *)job->spec;
    ippiResizeLinearInit_8u(size, job->size, spec);
    ippiResizeLinear_8u_C3R(src, stride, dst, 3 * job->size.width, (IppiPoint){0, 0}, job->size,
                            ippBorderRepl, NULL, spec, job->work);
}

void byte_crops(const Crops *job, const IppiRect *boxes, int count, Ipp8u *batch)
{
    for (int i = 0; i < count; i++)
        crop(job, &boxes[i], batch + i * 3 * job->size.width * job->size.height);
}

void float_crops(const Crops *job, const IppiRect *boxes, int count, float *batch)
{
    const int width = job->size.width, pixels = width * job->size.height;
    Ipp8u *const planes[] = {job->split, job->split + pixels, job->split + 2 * pixels};
    for (int i = 0; i < count; i++) {
        crop(job, &boxes[i], job->scaled);
        ippiCopy_8u_C3P3R(job->scaled, 3 * width, planes, width, job->size);
        for (int c = 0; c < 3; c++, batch += pixels)
            ippiScaleC_8u32f_C1R(planes[c], width, job->gains[c], job->biases[c], batch,
                                 width * (int)sizeof *batch, job->size, ippAlgHintFast);
    }
}
