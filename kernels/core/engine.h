/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choosing among the engines of an operation.
 *
 * An engine is one named way to do the work on the CPU. Each operation lists its engines in one
 * table in its plan.c, the fastest first, and ends the table with NULL. The last engine is scalar
 * and takes every job. An operation's own engine struct begins with a VopsEngine, so the result of
 * a choice can be cast to it. */
#pragma once

#include "core/context.h"
#include "core/cpu.h"

struct VopsEngine {
    const char *name; /* such as "resize/fixed-avx2" */
    unsigned cpu;     /* the VOPS_CPU_* flag that it needs, or 0 if it is scalar */
    /* Whether it takes this job, whose type is up to the operation. NULL takes every job. It is
     * called only on a CPU that can run the engine. */
    bool (*suits)(const void *job);
};

/* The first engine of the table that this CPU can run and that suits the job. If the context has a
 * forced engine from this table, that one is asked first. */
const VopsEngine *vops_engine_choose(const VopsContext *context, const VopsEngine *const *table,
                                     const void *job);

/* The next such engine after this one, or NULL if there is none. */
const VopsEngine *vops_engine_after(const VopsContext *context, const VopsEngine *const *table,
                                    const void *job, const VopsEngine *engine);

/* Every run on the CPU calls this. A run on CUDA sets last_engine to "OPERATION/cuda" instead. */
static inline void vops_engine_note(VopsContext *context, const VopsEngine *engine)
{
    context->last_engine = engine->name;
    context->implementation = vops_cpu_implementation(engine->cpu);
}
