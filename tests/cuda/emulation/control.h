/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What tests may ask of the emulated driver. Find these with dlsym in libcuda.so.1: a real driver
 * lacks them. */
#pragma once

#include <stdint.h>

typedef struct EmulationCounts {
    uint64_t uploads, downloads, device_copies; /* calls */
    uint64_t uploaded_bytes, downloaded_bytes;
    uint64_t launches, allocations, synchronizations, contexts;
    uint64_t event_waits;  /* by the host; synchronizations are its waits for streams */
    uint64_t live_objects; /* allocations, events, streams and modules */
} EmulationCounts;

typedef void EmulationGetCounts(EmulationCounts *counts);

/* Lets so many more calls of a function ("cuMemAlloc_v2") pass, and then fails all the others with
 * a CUresult. A function of NULL ends that. */
typedef void EmulationFail(const char *function, int passes, unsigned result);

#define EMULATED_DEVICE_NAME "visionops CUDA emulation"
