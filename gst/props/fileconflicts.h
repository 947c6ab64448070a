/* Keeps a pipeline from writing over a file that it reads, or from writing one file twice. */
#pragma once

#include <gst/gst.h>

/* Compares the element's files with each other and with those of the rest of its pipeline: the
 * properties that a table marks as files, and the files of stock sources and sinks. */
gboolean gst_vops_file_conflicts_check(GstElement *element, GError **error);
