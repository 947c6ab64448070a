/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a context. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_THREADS 64

/* Host memory, aligned to a cache line, that grows on demand. Zero is an empty one. */
typedef struct VopsScratch {
    void *data;
    size_t size;
} VopsScratch;

typedef struct VopsCuda VopsCuda;
typedef struct VopsEngine VopsEngine;

struct VopsContext {
    unsigned cpu;      /* the VOPS_CPU_* flags that plans may use */
    VopsMemory memory; /* of the images that runs take */
    VopsCuda *cuda;    /* NULL on the CPU */
    int threads;
    double nanos_per_thread;           /* the least work that is worth waking a thread for */
    VopsImplementation implementation; /* of the last run */
    const char *last_engine;
    const VopsEngine *forced_engine; /* set only by tests; see vops_engine_choose */
    VopsScratch scratch[VOPS_MAX_THREADS];
};

/* Zeroed host memory, aligned to a cache line, for free(). On failure sets the error: NULL. */
void *vops_alloc(size_t count, size_t size);

/* Makes room for size bytes. Growing zeroes the contents. */
VopsStatus vops_scratch_reserve(VopsScratch *scratch, size_t size);
void vops_scratch_free(VopsScratch *scratch);
