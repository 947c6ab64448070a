/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random draws that depend only on a seed and a key, so that runs repeat and two branches agree.
 * They are a part of the documented interface, and must never change. */
#pragma once

#include <glib.h>

/* SplitMix64's step. */
static inline guint64 vops_random_next(guint64 *state)
{
    guint64 bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* A number from 0 up to, but not including, 1. */
static inline double vops_random_share(guint64 *state)
{
    return (double)(vops_random_next(state) >> 11) * 0x1p-53;
}

/* The first state: a step from the seed, mixed with the key's FNV-1a hash. */
static inline guint64 vops_random_start(guint64 seed, const char *key)
{
    guint64 hash = 0xCBF29CE484222325U;
    for (; *key; key++)
        hash = (hash ^ (guchar)*key) * 0x100000001B3U;
    return vops_random_next(&seed) ^ hash;
}
