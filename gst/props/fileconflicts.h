/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a pipeline from writing over a file that it reads, or from writing one file twice. */
#pragma once

#include <gst/gst.h>

/* Compares the element's files with each other and with those of the rest of its pipeline: the
 * properties that a table marks as files, and the files of stock sources and sinks. */
gboolean gst_vops_file_conflicts_check(GstElement *element, GError **error);

/* The existing files that the rest of an element's pipeline reads or writes, down to the single
 * pictures of its foldersrc and multifilesrc elements. It is for an element that learns the names
 * of its own files only while it runs. */
typedef struct GstVopsFilesInUse GstVopsFilesInUse;

GstVopsFilesInUse *gst_vops_files_in_use_find(GstElement *element);
void gst_vops_files_in_use_free(GstVopsFilesInUse *files);

/* Fails if the path leads to one of them, under any name or link. */
gboolean gst_vops_files_in_use_check(const GstVopsFilesInUse *files, const char *path,
                                     GError **error);
