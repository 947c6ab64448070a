/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA's arithmetic intrinsics, with the GPU's results at the edges too. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include <limits>
#include <type_traits>

template <typename To, typename From> To bits_as(From from)
{
    To to = 0;
    memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
    return to;
}

/* A NaN loses to any number. */
template <typename A, typename B> auto min(A a, B b)
{
    const decltype(a + b) x = a, y = b;
    return x < y || y != y ? x : y;
}

template <typename A, typename B> auto max(A a, B b)
{
    const decltype(a + b) x = a, y = b;
    return x > y || y != y ? x : y;
}

/* Conversions saturate. A NaN gives 0 from float to 32 bits, and else only the top bit. */
template <typename To, typename From> To convert_whole(From whole)
{
    using Limits = std::numeric_limits<To>;
    if (whole != whole)
        return sizeof(To) == 4 && sizeof(From) == 4 ? 0 : To(1ULL << (8 * sizeof(To) - 1));
    if (whole <= From(Limits::min()))
        return Limits::min();
    return whole >= From(Limits::max()) ? Limits::max() : To(whole);
}

/* clang-format off */
#define CONVERSIONS(name, From, To)                                                                \
    inline To name##_rn(From x) { return convert_whole<To>(rint(x)); }                             \
    inline To name##_rz(From x) { return convert_whole<To>(trunc(x)); }                            \
    inline To name##_rd(From x) { return convert_whole<To>(floor(x)); }                            \
    inline To name##_ru(From x) { return convert_whole<To>(ceil(x)); }
CONVERSIONS(__float2int, float, int)
CONVERSIONS(__float2uint, float, unsigned)
CONVERSIONS(__float2ll, float, long long)
CONVERSIONS(__double2int, double, int)
CONVERSIONS(__double2uint, double, unsigned)
CONVERSIONS(__double2ll, double, long long)
#undef CONVERSIONS

inline float __int2float_rn(int x) { return x; }
inline float __uint2float_rn(unsigned x) { return x; }
inline float __double2float_rn(double x) { return x; }
inline int __float_as_int(float x) { return bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return bits_as<double>(x); }
inline int __double2loint(double x) { return bits_as<uint64_t>(x); }
inline int __double2hiint(double x) { return bits_as<uint64_t>(x) >> 32; }

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a * (1 / b); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
/* clang-format on */

inline unsigned __brev(unsigned x)
{
    unsigned reversed = 0;
    for (int i = 0; i < 32; i++)
        reversed |= (x >> i & 1) << (31 - i);
    return reversed;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return (uint64_t(high) << 32 | low) >> shift % 32;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return (uint64_t(high) << 32 | low) << shift % 32 >> 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    const uint64_t bytes = uint64_t(high) << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}

/* Part i of a word, signed if the word is. */
template <int BITS, typename Word> int64_t part_of(Word word, int i)
{
    return Word(unsigned(word) << (32 - BITS * (i + 1))) >> (32 - BITS);
}

/* CUDA has these for three ints or three unsigned, and not for a mix. */
template <typename Word> Word __dp4a(Word a, Word b, Word sum)
{
    for (int i = 0; i < 4; i++)
        sum = Word(sum + part_of<8>(a, i) * part_of<8>(b, i));
    return sum;
}

template <typename Word> Word __dp2a_lo(Word halves, Word bytes, Word sum)
{
    return Word(sum + part_of<16>(halves, 0) * part_of<8>(bytes, 0) +
                part_of<16>(halves, 1) * part_of<8>(bytes, 1));
}

template <typename Word> Word __dp2a_hi(Word halves, Word bytes, Word sum)
{
    return __dp2a_lo(halves, Word(bytes >> 16), sum);
}
