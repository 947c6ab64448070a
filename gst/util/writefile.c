/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/writefile.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/error.h"

struct VopsLog {
    char *path;
    int descriptor;
    const char *header;
    gboolean is_file; /* and not standard output, a device or a pipe */
    gboolean appends, has_begun, has_header;
};

static gboolean is_stdout(const char *path)
{
    return g_str_equal(path, "-");
}

static gboolean fail_to_write(const char *path, int reason, GError **error)
{
    gst_vops_error_set(
        error, GST_VOPS_HERE, GST_RESOURCE_ERROR,
        reason == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
        "cannot write %s: %s", is_stdout(path) ? "to standard output" : path, g_strerror(reason));
    return FALSE;
}

/* Gives how much was written. If that is not all, errno has the reason. */
static gsize write_all(int descriptor, const char *bytes, gsize length)
{
    gsize done = 0;
    while (done < length) {
        const ssize_t written = write(descriptor, bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            break;
        done += MAX(written, 0);
    }
    return done;
}

/* A closed pipe must give an error, not a SIGPIPE that ends the application. */
static gboolean write_without_signal(int descriptor, const char *bytes, gsize length)
{
    sigset_t broken_pipe, before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
    /* What the program has printed so far comes first, and is not cut in two. */
    if (descriptor == STDOUT_FILENO)
        fflush(stdout);
    const gboolean written = write_all(descriptor, bytes, length) == length;
    const int reason = errno;
    if (!written && !sigismember(&before, SIGPIPE))
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = reason;
    return written;
}

/* A device or a pipe must be written to, and not replaced. */
static gboolean is_stream(const char *path)
{
    struct stat status;
    return is_stdout(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static off_t log_length(const VopsLog *log)
{
    return lseek(log->descriptor, 0, SEEK_END);
}

/* A file that ends within the header has it too. */
static gboolean check_header(const VopsLog *log, GError **error)
{
    const gsize length = strlen(log->header);
    g_autofree char *first = g_malloc(length + 1);
    const ssize_t found = pread(log->descriptor, first, length, 0);
    if (found < 0)
        return fail_to_write(log->path, errno, error);
    return memcmp(first, log->header, found) == 0 ||
           GST_VOPS_FAIL(error, RESOURCE, WRITE, "cannot append to %s: its first line is not %.*s",
                         log->path, (int)length - 1, log->header);
}

VopsLog *vops_log_open(const char *path, const char *header, gboolean appends, GError **error)
{
    const gboolean is_file = !is_stream(path), reads = is_file && appends;
    /* O_APPEND follows the file's end when logrotate's copytruncate moves it. */
    const int flags = (reads ? O_RDWR : O_WRONLY) | O_APPEND | O_CREAT | O_CLOEXEC;
    const int descriptor = is_stdout(path) ? STDOUT_FILENO : open(path, flags, 0666);
    if (descriptor < 0) {
        fail_to_write(path, errno, error);
        return NULL;
    }
    VopsLog *log = g_new(VopsLog, 1);
    *log = (VopsLog){g_strdup(path), descriptor, header, is_file, appends};
    if (reads && !check_header(log, error))
        g_clear_pointer(&log, vops_log_close);
    return log;
}

static gboolean log_cut(const VopsLog *log, off_t length, GError **error)
{
    return ftruncate(log->descriptor, length) == 0 || fail_to_write(log->path, errno, error);
}

static gboolean log_add(const VopsLog *log, const char *bytes, gsize length, GError **error)
{
    if (!log->is_file)
        return write_without_signal(log->descriptor, bytes, length) ||
               fail_to_write(log->path, errno, error);
    const gsize written = write_all(log->descriptor, bytes, length);
    if (written == length)
        return TRUE;
    fail_to_write(log->path, errno, error);
    log_cut(log, log_length(log) - (off_t)written, NULL);
    return FALSE;
}

/* Where the last whole line ends; -1 on failure. */
static off_t end_of_lines(const VopsLog *log, off_t end)
{
    char block[4096];
    while (end > 0) {
        const off_t start = MAX(end - (off_t)sizeof block, 0);
        const ssize_t count = pread(log->descriptor, block, end - start, start);
        if (count < 0)
            return -1;
        for (ssize_t i = count; i > 0; i--)
            if (block[i - 1] == '\n')
                return start + i;
        end = start;
    }
    return 0;
}

/* A line that a kill cut short would stop a reader, or pass for one with other numbers. But a file
 * with no whole line and no header may be no log at all, and loses nothing. */
static gboolean log_mend(const VopsLog *log, GError **error)
{
    const off_t length = log_length(log), whole = end_of_lines(log, length);
    if (whole < 0)
        return fail_to_write(log->path, errno, error);
    if (whole == length)
        return TRUE;
    return whole > 0 || *log->header ? log_cut(log, whole, error) : log_add(log, "\n", 1, error);
}

static gboolean log_prepare(VopsLog *log, GError **error)
{
    const gboolean is_first = !log->has_begun;
    log->has_begun = TRUE;
    if (is_first && log->is_file && !(log->appends ? log_mend(log, error) : log_cut(log, 0, error)))
        return FALSE;
    const gboolean lacks_header =
        *log->header && (log->is_file ? log_length(log) == 0 : !log->has_header);
    log->has_header |= lacks_header;
    return !lacks_header || log_add(log, log->header, strlen(log->header), error);
}

void vops_log_set_header(VopsLog *log, const char *header)
{
    log->header = header;
}

gboolean vops_log_write(VopsLog *log, const GString *lines, GError **error)
{
    return log_prepare(log, error) && log_add(log, lines->str, lines->len, error);
}

gboolean vops_log_finish(VopsLog *log, GError **error)
{
    return !log || log_prepare(log, error);
}

void vops_log_close(VopsLog *log)
{
    if (!log)
        return;
    if (!is_stdout(log->path))
        close(log->descriptor);
    g_free(log->path);
    g_free(log);
}

gboolean vops_file_begins_with(const char *path, const char *header)
{
    const int descriptor = is_stream(path) ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FALSE;
    const gsize length = strlen(header);
    g_autofree char *first = g_malloc(length + 1);
    const gboolean is_whole = pread(descriptor, first, length, 0) == (ssize_t)length;
    close(descriptor);
    return is_whole && memcmp(first, header, length) == 0;
}

/* A link stays, and the file behind it is replaced. */
static char *follow_links(const char *path)
{
    char *target = realpath(path, NULL);
    return target ? target : g_strdup(path);
}

/* The new file is never more open than the earlier one, not even while it is written. */
static gboolean replace_file(const char *path, const char *contents, gsize length, GError **error)
{
    struct stat earlier;
    const gboolean exists = stat(path, &earlier) == 0;
    if (!g_file_set_contents_full(path, contents, (gssize)length,
                                  G_FILE_SET_CONTENTS_CONSISTENT |
                                      G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                  exists ? (int)(earlier.st_mode & 0600) : 0666, error))
        return FALSE;
    if (!exists)
        return TRUE;
    /* Only root may give a file away, and some file systems have neither owners nor modes. */
    if (chown(path, earlier.st_uid, earlier.st_gid) != 0 && chown(path, -1, earlier.st_gid) != 0)
        g_debug("%s changes its group", path);
    chmod(path, earlier.st_mode & 0777);
    return TRUE;
}

gboolean vops_file_replace(const char *path, const char *contents, gsize length, GError **error)
{
    if (is_stream(path)) {
        VopsLog *log = vops_log_open(path, "", FALSE, error);
        const gboolean written = log && log_add(log, contents, length, error);
        vops_log_close(log);
        return written;
    }
    g_autofree char *target = follow_links(path);
    g_autoptr(GError) cause = NULL;
    return vops_file_check_writable(path, error) &&
           (replace_file(target, contents, length, &cause) ||
            GST_VOPS_FAIL(error, RESOURCE, WRITE, "cannot write %s: %s", path, cause->message));
}

gboolean vops_file_check_writable(const char *path, GError **error)
{
    if (is_stream(path))
        return is_stdout(path) || access(path, W_OK) == 0 || fail_to_write(path, errno, error);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail_to_write(path, EISDIR, error);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return fail_to_write(path, errno, error);
    g_autofree char *target = follow_links(path);
    g_autofree char *folder = g_path_get_dirname(target);
    return access(folder, W_OK | X_OK) == 0 || fail_to_write(path, errno, error);
}

/* Also of a file that does not exist yet, in folders that do not. */
static char *true_path(const char *path)
{
    char *target = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    if (target || g_str_equal(folder, path))
        return target ? target : g_strdup(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *true_folder = true_path(folder);
    /* Of "new/", the folder and the name are both "new". */
    if (g_str_has_suffix(path, "/"))
        return g_steal_pointer(&true_folder);
    g_autofree char *joined = g_build_filename(true_folder, name, NULL);
    return g_canonicalize_filename(joined, NULL);
}

gboolean vops_paths_are_one_file(const char *a, const char *b)
{
    if (!a || !b || is_stream(a) || is_stream(b))
        return FALSE;
    struct stat one, other;
    if (stat(a, &one) == 0 && stat(b, &other) == 0)
        return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
    g_autofree char *first = true_path(a), *second = true_path(b);
    return g_str_equal(first, second);
}

char *vops_file_identity(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0
               ? g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)
               : NULL;
}

gboolean vops_path_is_inside(const char *path, const char *folder)
{
    g_autofree char *inner = true_path(path), *outer = true_path(folder);
    return g_str_has_prefix(inner, outer) && inner[strlen(outer)] == '/';
}

gboolean vops_folder_make(const char *path, GError **error)
{
    return (g_mkdir_with_parents(path, 0777) == 0 && access(path, W_OK | X_OK) == 0) ||
           fail_to_write(path, errno, error);
}

gboolean vops_path_has_extension(const char *path, const char *extension)
{
    const gsize length = strlen(path), tail = strlen(extension);
    return length >= tail && g_ascii_strcasecmp(path + length - tail, extension) == 0;
}
