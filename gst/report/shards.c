/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/shards.h"

enum {
    MOST_LISTED = 10,
};

static gboolean has_index(const GArray *shards, guint index)
{
    for (guint i = 0; i < shards->len; i++)
        if (g_array_index(shards, VopsShard, i).index == index)
            return TRUE;
    return FALSE;
}

static char *list_missing(const GArray *shards, guint count)
{
    const guint missing = count - shards->len;
    GString *text = g_string_new(missing == 1 ? "this shard is missing: " : NULL);
    if (missing > 1)
        g_string_printf(text, "%u shards are missing: ", missing);
    for (guint index = 0, listed = 0; listed < MIN(missing, MOST_LISTED); index++)
        if (!has_index(shards, index))
            g_string_append_printf(text, "%s%u/%u", listed++ ? ", " : "", index, count);
    if (missing > MOST_LISTED)
        g_string_append(text, " and more");
    return g_string_free(text, FALSE);
}

char *vops_shards_describe_missing(const GArray *shards)
{
    const guint first_count = g_array_index(shards, VopsShard, 0).count;
    gboolean have_one_count = TRUE;
    double share = 0;
    for (guint i = 0; i < shards->len; i++) {
        const guint count = g_array_index(shards, VopsShard, i).count;
        if (count == 0)
            return NULL;
        have_one_count &= count == first_count;
        share += 1.0 / count;
    }
    if (have_one_count)
        return shards->len < first_count ? list_missing(shards, first_count) : NULL;
    /* The margin is for the rounding of the sum. */
    return share < 1 - 1e-9 ? g_strdup_printf("these shards are only %.4g%% of it", 100 * share)
                            : NULL;
}
