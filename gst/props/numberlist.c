/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/numberlist.h"

#include "util/error.h"
#include "util/parsenumbers.h"

GBytes *gst_vops_parse_numbers(const char *text, guint least, guint most, const char *form,
                               GError **error)
{
    g_autoptr(GError) cause = NULL;
    /* Python prints a matrix or a list of points in brackets. */
    g_autofree char *bare = g_strdelimit(g_strdup(text), "[]()", ' ');
    g_autoptr(GArray) numbers = vops_numbers_parse(bare, &cause);
    if (!numbers) {
        GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "%s; write %s", cause->message, form);
        return NULL;
    }
    if (numbers->len < least || numbers->len > most)
        return gst_vops_parse_refuse(NULL, text, form, error);
    return g_bytes_new(numbers->data, numbers->len * sizeof(double));
}

GBytes *gst_vops_parse_refuse(GBytes *numbers, const char *text, const char *form, GError **error)
{
    g_bytes_unref(numbers);
    GST_VOPS_SET_ERROR(error, LIBRARY, SETTINGS, "\"%s\" is not %s", text, form);
    return NULL;
}
