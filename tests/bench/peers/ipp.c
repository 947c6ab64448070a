/* The peers that need a loop around Intel IPP. The library that is built from this file also holds
 * the functions of IPP that ipp.py calls directly. */
#include <ipp.h>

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
