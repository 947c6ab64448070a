/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The butterflies of the transform, on vectors of complex numbers.
 *
 * The including file defines Lanes, a vector of floats that takes C's operators, and
 * lanes_splat, lanes_add_product (c + a * b) and lanes_sub_product (c - a * b). */
#pragma once

#include "conv/fft_tables.h"

enum {
    MAX_RADIX = 5
};

typedef struct Complex {
    Lanes re, im;
} Complex;

VOPS_INLINE Complex add(Complex a, Complex b)
{
    return (Complex){a.re + b.re, a.im + b.im};
}

VOPS_INLINE Complex subtract(Complex a, Complex b)
{
    return (Complex){a.re - b.re, a.im - b.im};
}

VOPS_INLINE Complex multiply(Complex a, Complex w)
{
    return (Complex){lanes_sub_product(a.im, w.im, a.re * w.re),
                     lanes_add_product(a.re, w.im, a.im * w.re)};
}

VOPS_INLINE Complex multiply_conjugate(Complex a, Complex w)
{
    return (Complex){lanes_add_product(a.im, w.im, a.re * w.re),
                     lanes_sub_product(a.re, w.im, a.im * w.re)};
}

/* sum + factor * a */
VOPS_INLINE Complex add_scaled(Complex sum, float factor, Complex a)
{
    const Lanes scale = lanes_splat(factor);
    return (Complex){lanes_add_product(scale, a.re, sum.re),
                     lanes_add_product(scale, a.im, sum.im)};
}

/* a + i * b and a - i * b */
VOPS_INLINE void cross(Complex a, Complex b, Complex *plus, Complex *minus)
{
    *plus = (Complex){a.re - b.im, a.im + b.re};
    *minus = (Complex){a.re + b.im, a.im - b.re};
}

/* The same with b times a factor. */
VOPS_INLINE void cross_scaled(Complex a, float factor, Complex b, Complex *plus, Complex *minus)
{
    const Lanes scale = lanes_splat(factor);
    *plus = (Complex){lanes_sub_product(scale, b.im, a.re), lanes_add_product(scale, b.re, a.im)};
    *minus = (Complex){lanes_add_product(scale, b.im, a.re), lanes_sub_product(scale, b.re, a.im)};
}

VOPS_INLINE void dft2(Complex x[2])
{
    const Complex first = x[0];
    x[0] = add(first, x[1]);
    x[1] = subtract(first, x[1]);
}

VOPS_INLINE void dft3(Complex x[3])
{
    const float sine = 0.8660254038F;
    const Complex sum = add(x[1], x[2]);
    cross_scaled(add_scaled(x[0], -0.5F, sum), sine, subtract(x[1], x[2]), &x[1], &x[2]);
    x[0] = add(x[0], sum);
}

VOPS_INLINE void dft4(Complex x[4])
{
    const Complex even = add(x[0], x[2]), odd = add(x[1], x[3]);
    cross(subtract(x[0], x[2]), subtract(x[1], x[3]), &x[1], &x[3]);
    x[0] = add(even, odd);
    x[2] = subtract(even, odd);
}

VOPS_INLINE void dft5(Complex x[5])
{
    /* Of one and two fifths of a turn. The ratio is the second sine over the first. */
    const float cos1 = 0.3090169944F, cos2 = -0.8090169944F;
    const float sin1 = 0.9510565163F, ratio = 0.6180339887F;
    const Complex outer = add(x[1], x[4]), outer_gap = subtract(x[1], x[4]);
    const Complex inner = add(x[2], x[3]), inner_gap = subtract(x[2], x[3]);
    cross_scaled(add_scaled(add_scaled(x[0], cos1, outer), cos2, inner), sin1,
                 add_scaled(outer_gap, ratio, inner_gap), &x[1], &x[4]);
    cross_scaled(add_scaled(add_scaled(x[0], cos2, outer), cos1, inner), sin1,
                 add_scaled(inner_gap, -ratio, outer_gap), &x[3], &x[2]);
    x[0] = add(x[0], add(outer, inner));
}

/* x[k] becomes the sum of x[j] * exp(2 pi i j k / radix). */
VOPS_INLINE void dft(Complex *x, int radix)
{
    if (radix == 2)
        dft2(x);
    else if (radix == 3)
        dft3(x);
    else if (radix == 4)
        dft4(x);
    else
        dft5(x);
}

/* Twice a, less b. */
VOPS_INLINE Complex mirror(Complex a, Complex b)
{
    const Lanes two = lanes_splat(2);
    return (Complex){lanes_add_product(two, a.re, -b.re), lanes_add_product(two, a.im, -b.im)};
}

/* a + w * b and a - w * b in six fused steps rather than eight: the second mirrors the first. */
VOPS_INLINE void split2(Complex a, Complex w, Complex b, Complex *plus, Complex *minus)
{
    *plus = (Complex){lanes_sub_product(b.im, w.im, lanes_add_product(b.re, w.re, a.re)),
                      lanes_add_product(b.re, w.im, lanes_add_product(b.im, w.re, a.im))};
    *minus = mirror(a, *plus);
}

/* Two levels of split2. The second of the odd pair has the twiddle i * w. */
VOPS_INLINE void split4(Complex x[4], const Complex w[2])
{
    Complex even[2], odd[2];
    split2(x[0], w[1], x[2], &even[0], &even[1]);
    split2(x[1], w[1], x[3], &odd[0], &odd[1]);
    split2(even[0], w[0], odd[0], &x[0], &x[2]);
    split2(even[1], w[0], (Complex){-odd[1].im, odd[1].re}, &x[1], &x[3]);
}

/* From the parts of a block to its remainders. w holds w, w^2..., or is NULL where they are 1. */
VOPS_INLINE void split(Complex *x, const Complex *w, int radix)
{
    if (w && radix == 2) {
        split2(x[0], w[0], x[1], &x[0], &x[1]);
    } else if (w && radix == 4) {
        split4(x, w);
    } else {
        for (int j = 1; w && j < radix; j++)
            x[j] = multiply(x[j], w[j - 1]);
        dft(x, radix);
    }
}

/* Undoes split, but for a factor of the radix. The inverse DFT is the DFT read backwards. */
VOPS_INLINE void join(Complex *x, const Complex *w, int radix)
{
    Complex sums[MAX_RADIX];
    for (int k = 0; k < radix; k++)
        sums[k] = x[k];
    dft(sums, radix);
    x[0] = sums[0];
    for (int j = 1; j < radix; j++)
        x[j] = w ? multiply_conjugate(sums[radix - j], w[j - 1]) : sums[radix - j];
}
