/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory for many small things that are all freed at once. */
#pragma once

#include <glib.h>

/* All zeros is an empty arena. */
typedef struct VopsArena {
    GSList *blocks;   /* the newest and largest first */
    gsize size, used; /* of that block */
} VopsArena;

/* The memory is aligned for pointers and doubles. */
static inline gpointer vops_arena_take(VopsArena *arena, gsize bytes)
{
    const gsize least_block = 4096;
    bytes = (bytes + 7) / 8 * 8;
    if (arena->used + bytes > arena->size) {
        arena->size = MAX(2 * arena->size + bytes, least_block);
        arena->blocks = g_slist_prepend(arena->blocks, g_malloc(arena->size));
        arena->used = 0;
    }
    arena->used += bytes;
    return (char *)arena->blocks->data + arena->used - bytes;
}

/* Takes back everything, and keeps the largest block for what comes next. */
static inline void vops_arena_rewind(VopsArena *arena)
{
    if (arena->blocks)
        g_slist_free_full(g_steal_pointer(&arena->blocks->next), g_free);
    arena->used = 0;
}

static inline void vops_arena_clear(VopsArena *arena)
{
    g_slist_free_full(arena->blocks, g_free);
    *arena = (VopsArena){0};
}
