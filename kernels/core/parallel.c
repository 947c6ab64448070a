/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/parallel.h"

#include <stdatomic.h>

#include "core/arith.h"
#include "core/pool.h"
#include "core/status.h"

typedef struct SharedJob {
    const VopsContext *context;
    const VopsJob *job;
    int workers;
    atomic_int next;
} SharedJob;

int vops_parallel_workers(const VopsContext *context, const VopsJob *job)
{
    const int most = vops_clamp(job->count, 1, context->threads);
    if (job->nanos >= most * context->nanos_per_thread)
        return most;
    return vops_max((int)(job->nanos / context->nanos_per_thread), 1);
}

/* Pieces shrink as the work runs out: large ones keep the cost of starting a piece low, and small
 * ones let a late or slow thread end with the others. */
static int piece_size(const SharedJob *shared, int begin)
{
    const int left = shared->job->count - begin;
    const int smallest = vops_div_up(shared->job->count, 16 * shared->workers);
    return vops_min(vops_max(left / (2 * shared->workers), smallest), left);
}

static void take_pieces(void *arg, int index)
{
    SharedJob *shared = arg;
    const VopsJob *job = shared->job;
    const VopsWorker worker = {index, shared->context->scratch[index].data};
    int begin = shared->next;
    while (begin < job->count) {
        const int end = begin + piece_size(shared, begin);
        if (atomic_compare_exchange_weak(&shared->next, &begin, end)) {
            job->run(job->arg, begin, end, &worker);
            begin = shared->next;
        }
    }
}

VopsStatus vops_parallel_run(VopsContext *context, const VopsJob *job)
{
    const int workers = vops_parallel_workers(context, job);
    for (int i = 0; i < workers; i++)
        VOPS_TRY(vops_scratch_reserve(&context->scratch[i], job->scratch_bytes));
    if (workers > 1)
        vops_pool_run(workers - 1, take_pieces,
                      &(SharedJob){.context = context, .job = job, .workers = workers});
    else if (job->count > 0)
        job->run(job->arg, 0, job->count, &(VopsWorker){0, context->scratch[0].data});
    return VOPS_OK;
}
