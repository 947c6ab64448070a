/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files that the command makes for the elements to read. */
#pragma once

#include <glib.h>

/* The path of a file that is removed with it. */
typedef char TempFile;

/* The pattern is a file's name with XXXXXX in it. NULL on failure. */
TempFile *temp_file_new(const char *pattern, const GString *text, GError **error);
void temp_file_remove(TempFile *path);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TempFile, temp_file_remove)
