/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/engine.h"

static bool takes(const VopsContext *context, const VopsEngine *engine, const void *job)
{
    return (context->cpu & engine->cpu) == engine->cpu && (!engine->suits || engine->suits(job));
}

static const VopsEngine *first_to_take(const VopsContext *context, const VopsEngine *const *from,
                                       const void *job)
{
    while (*from && !takes(context, *from, job))
        from++;
    return *from;
}

/* Gives the table's end if the engine is not in it. */
static const VopsEngine *const *find(const VopsEngine *const *table, const VopsEngine *engine)
{
    while (*table && *table != engine)
        table++;
    return table;
}

const VopsEngine *vops_engine_choose(const VopsContext *context, const VopsEngine *const *table,
                                     const void *job)
{
    const VopsEngine *forced = context->forced_engine;
    if (forced && *find(table, forced) && takes(context, forced, job))
        return forced;
    return first_to_take(context, table, job);
}

const VopsEngine *vops_engine_after(const VopsContext *context, const VopsEngine *const *table,
                                    const void *job, const VopsEngine *engine)
{
    return first_to_take(context, find(table, engine) + 1, job);
}
