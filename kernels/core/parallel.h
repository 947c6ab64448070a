/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sharing a range of work among threads. Operations start no threads of their own. */
#pragma once

#include "core/context.h"

typedef struct VopsWorker {
    int index;     /* below vops_parallel_workers(); for reductions that count privately */
    void *scratch; /* this worker's own scratch_bytes, aligned to a cache line, not cleared */
} VopsWorker;

typedef struct VopsJob {
    int count;    /* of units: rows, bands or tiles */
    double nanos; /* a rough time for all of them on one thread; small jobs stay whole */
    size_t scratch_bytes;
    /* Does the units [begin, end). Where the range is cut must not change any result. */
    void (*run)(void *arg, int begin, int end, const VopsWorker *worker);
    void *arg;
} VopsJob;

/* How many workers the job may get. Some of them may be given no units. */
int vops_parallel_workers(const VopsContext *context, const VopsJob *job);

/* Fails only if the scratch cannot be allocated. */
VopsStatus vops_parallel_run(VopsContext *context, const VopsJob *job);
