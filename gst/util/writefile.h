/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing results. The path "-" is standard output. Errors name the file and the system's reason.
 */
#pragma once

#include <glib.h>

/* A file that grows by whole lines. */
typedef struct VopsLog VopsLog;

/* An earlier file stays as it is until the first write, so a pipeline that fails to start destroys
 * nothing. That write empties it or, to append, removes a last line that was cut short. The header
 * (borrowed text) comes first whenever the file is empty; a file with another is not appended to.
 */
VopsLog *vops_log_open(const char *path, const char *header, gboolean appends, GError **error);

/* For a header that is not known at the start. Call it before any line is written. The text must
 * outlast the log. */
void vops_log_set_header(VopsLog *log, const char *header);

/* Writes whole lines at once. If that fails, the file ends with the last whole line. */
gboolean vops_log_write(VopsLog *log, const GString *lines, GError **error);

/* At the end of a stream, which may have had no frames: as a write of no lines. NULL is accepted.
 */
gboolean vops_log_finish(VopsLog *log, GError **error);
void vops_log_close(VopsLog *log);

/* Whether an earlier file has this header. Never so for standard output, a device or a pipe. */
gboolean vops_file_begins_with(const char *path, const char *header);

/* Writes a file whole or not at all; an earlier one stays intact on failure, and otherwise
 * hands on its permissions. */
gboolean vops_file_replace(const char *path, const char *contents, gsize length, GError **error);

/* Whether vops_file_replace is likely to work, to fail at the start instead of the end. */
gboolean vops_file_check_writable(const char *path, GError **error);

/* Whether writing to one would overwrite the other. Neither need exist yet, and each may be NULL.
 * Never so for standard output, a device or a pipe. */
gboolean vops_paths_are_one_file(const char *a, const char *b);

/* A text that is the same for all names and links of one file. NULL if there is no such file. */
char *vops_file_identity(const char *path);

/* Whether the path lies below the folder, at any depth. Neither need exist yet. */
gboolean vops_path_is_inside(const char *path, const char *folder);

/* Makes a folder to write into, with its parents, unless it is there. */
gboolean vops_folder_make(const char *path, GError **error);

/* Whatever the letter case. The extension is given with its dot. */
gboolean vops_path_has_extension(const char *path, const char *extension);
