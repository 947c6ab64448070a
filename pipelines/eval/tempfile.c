/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tempfile.h"

#include <glib/gstdio.h>
#include <unistd.h>

TempFile *temp_file_new(const char *pattern, const GString *text, GError **error)
{
    g_autoptr(TempFile) path = NULL;
    const int descriptor = g_file_open_tmp(pattern, &path, error);
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_NONE,
                                    0600, error)
               ? g_steal_pointer(&path)
               : NULL;
}

void temp_file_remove(TempFile *path)
{
    g_unlink(path);
    g_free(path);
}
