/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/filelist.h"

#include <fnmatch.h>
#include <glib/gstdio.h>
#include <glob.h>

#include "util/error.h"
#include "util/readfile.h"
#include "util/text.h"
#include "util/writefile.h"

#define DIGITS "0123456789"
#define ANY_DEPTH "**/"

static void clear_listed(gpointer item)
{
    VopsListedFile *listed = item;
    g_free(listed->path);
    g_free(listed->name);
}

GArray *vops_file_list_new(void)
{
    GArray *listing = g_array_new(FALSE, TRUE, sizeof(VopsListedFile));
    g_array_set_clear_func(listing, clear_listed);
    return listing;
}

void vops_passed_over_add(VopsPassedOver *passed, const char *path)
{
    if (passed->count++ > 0 && vops_name_compare(passed->first, path) < 0)
        return;
    g_free(passed->first);
    passed->first = g_strdup(path);
}

char *vops_passed_over_finish(VopsPassedOver *passed, const char *reason)
{
    const guint count = passed->count;
    g_autofree char *first = passed->first;
    *passed = (VopsPassedOver){0};
    if (count <= 1)
        return count ? g_strdup_printf("%s is passed over, because %s", first, reason) : NULL;
    return g_strdup_printf("%s and %u more are passed over, because %s", first, count - 1, reason);
}

static gboolean is_unreadable_picture(const char *path)
{
    static const char *const extensions[] = {
        ".avif", ".dcm", ".dng", ".exr", ".hdr", ".heic", ".heif", ".j2k", ".jp2", ".jxl",
        ".mpo",  ".pam", ".pbm", ".pfm", ".pgm", ".pnm",  ".ppm",  ".qoi", ".tga"};
    for (gsize i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (vops_path_has_extension(path, extensions[i]))
            return TRUE;
    return FALSE;
}

typedef struct Search {
    GArray *found;
    VopsPassedOver *unreadable;
    const char *tail;   /* what a pattern fixes of the end of a name; may be NULL */
    const char *filter; /* a pattern for whole paths; may be NULL */
} Search;

static void add_file(const Search *search, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const gsize length = strlen(name), tail = search->tail ? strlen(search->tail) : 0;
    if (tail > 0 && tail < length && strchr(search->tail, '.') &&
        g_str_has_suffix(name, search->tail))
        name[length - tail] = '\0';
    else if (vops_file_extension(name) > name)
        name[vops_file_extension(name) - name] = '\0';
    const VopsListedFile listed = {g_strdup(path), g_utf8_make_valid(name, -1)};
    g_array_append_val(search->found, listed);
}

/* The folders on the way down, so that a link back to one of them is not followed. */
typedef struct Ancestor {
    GStatBuf status;
    const struct Ancestor *parent;
} Ancestor;

static gboolean walk(const Search *search, const char *path, const Ancestor *parent, GError **error)
{
    Ancestor here = {.parent = parent};
    if (g_stat(path, &here.status) != 0 || !S_ISDIR(here.status.st_mode)) {
        if (search->filter && fnmatch(search->filter, path, 0) != 0)
            return TRUE;
        if (vops_file_kind_by_name(path) != VOPS_FILE_OTHER)
            add_file(search, path);
        else if (is_unreadable_picture(path))
            vops_passed_over_add(search->unreadable, path);
        return TRUE;
    }
    for (; parent; parent = parent->parent)
        if (parent->status.st_dev == here.status.st_dev &&
            parent->status.st_ino == here.status.st_ino)
            return TRUE;
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, entry, NULL);
        if (entry[0] != '.' && !walk(search, child, &here, error))
            return FALSE;
    }
    return folder != NULL;
}

static gboolean find_pattern(const Search *plain, const char *pattern, GError **error)
{
    const char *tail = pattern + strlen(pattern);
    while (tail > pattern && !strchr("*?]/", tail[-1]))
        tail--;
    const gboolean is_wild_name = tail > pattern && tail[-1] != '/';

    /* glob knows no **, so it finds only the folders before one, and the rest is a filter. */
    const char *deep = strstr(pattern, ANY_DEPTH);
    g_autofree char *start = deep == pattern ? g_strdup(".")
                             : deep          ? g_strndup(pattern, deep - pattern)
                                             : g_strdup(pattern);
    g_autofree char *filter = deep ? g_strconcat("*/", deep + strlen(ANY_DEPTH), NULL) : NULL;
    const Search search = {plain->found, plain->unreadable, is_wild_name ? tail : NULL, filter};
    glob_t matches = {0};
    gboolean done = TRUE;
    if (glob(start, GLOB_NOSORT, NULL, &matches) == 0)
        for (gsize i = 0; i < matches.gl_pathc && done; i++)
            done = walk(&search, matches.gl_pathv[i], NULL, error);
    globfree(&matches);
    return done;
}

/* A line is a path, which may be followed by a tab and the frame's name. */
static gboolean find_listed(GArray *found, const char *list, const VopsTextOptions *options,
                            GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = vops_text_load(list, options, &cause);
    if (!text)
        return VOPS_FILE_FAIL(
            error,
            "%s cannot be read as a list of paths, and is not named as a " VOPS_FILE_KINDS
            " file (%s)",
            list, cause->message);
    g_autofree char *folder = g_path_get_dirname(list);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(lines[i], "\t", 2);
        if (!parts[0] || !*g_strstrip(parts[0]) || parts[0][0] == '#')
            continue;
        g_autofree char *beside = g_build_filename(folder, parts[0], NULL);
        const gboolean is_beside =
            !g_path_is_absolute(parts[0]) && g_file_test(beside, G_FILE_TEST_EXISTS);
        const char *path = is_beside ? beside : parts[0];
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return vops_text_fail(error, list, i + 1, "there is no file %s", path);
        if (parts[1] && *parts[1])
            g_array_append_vals(found, &(VopsListedFile){g_strdup(path), g_strdup(parts[1])}, 1);
        else
            add_file(&(Search){.found = found}, path);
        g_array_index(found, VopsListedFile, found->len - 1).is_named = TRUE;
    }
    return TRUE;
}

static gboolean find(const Search *search, const char *location, const VopsTextOptions *options,
                     GError **error)
{
    if (!g_file_test(location, G_FILE_TEST_EXISTS)) {
        if (strpbrk(location, "*?["))
            return find_pattern(search, location, error);
        return GST_VOPS_FAIL(
            error, RESOURCE, NOT_FOUND, "there is no file or folder %s%s", location,
            strchr(location, '%') ? "; for numbered files, write * in place of the number" : "");
    }
    if (g_file_test(location, G_FILE_TEST_IS_DIR) ||
        vops_file_kind_by_name(location) != VOPS_FILE_OTHER)
        return walk(search, location, NULL, error);
    return find_listed(search->found, location, options, error);
}

GArray *vops_file_list_find(const char *location, const VopsTextOptions *options, GError **error)
{
    g_autoptr(GArray) found = vops_file_list_new();
    VopsPassedOver unreadable = {0};
    const gboolean is_done = find(&(Search){found, &unreadable}, location, options, error);
    g_autofree char *notice = vops_passed_over_finish(&unreadable, "that format cannot be read");
    if (!is_done)
        return NULL;
    if (found->len == 0) {
        GST_VOPS_SET_ERROR(error, RESOURCE, NOT_FOUND,
                           "there is no PNG, JPEG or .npy file in %s, nor a TIFF, GIF, BMP, WebP, "
                           "NIfTI or .npz file%s%s",
                           location, notice ? "; " : "", notice ? notice : "");
        return NULL;
    }
    if (notice && options->warning && !*options->warning)
        GST_VOPS_SET_ERROR(options->warning, RESOURCE, READ, "%s", notice);
    return g_steal_pointer(&found);
}

int vops_name_compare(const char *a, const char *b)
{
    const char *left = a, *right = b;
    while (*left && *right) {
        if (g_ascii_isdigit(*left) && g_ascii_isdigit(*right)) {
            left += strspn(left, "0");
            right += strspn(right, "0");
            const gsize digits = strspn(left, DIGITS), others = strspn(right, DIGITS);
            const int order = digits == others  ? strncmp(left, right, digits)
                              : digits < others ? -1
                                                : 1;
            if (order != 0)
                return order;
            left += digits;
            right += digits;
        } else if (*left == *right) {
            left++;
            right++;
        } else {
            break;
        }
    }
    return *left != *right ? (guchar)*left - (guchar)*right : strcmp(a, b);
}

static int by_name(gconstpointer a, gconstpointer b)
{
    return vops_name_compare(((const VopsListedFile *)a)->name, ((const VopsListedFile *)b)->name);
}

/* Sorts, and gives the first of two neighbours with one name, or NULL. */
static const VopsListedFile *sort_and_find_repeat(GArray *listing)
{
    g_array_sort(listing, by_name);
    const VopsListedFile *items = (const VopsListedFile *)listing->data;
    for (guint i = 1; i < listing->len; i++)
        if (g_str_equal(items[i - 1].name, items[i].name))
            return &items[i - 1];
    return NULL;
}

static GStrv folders_of(const VopsListedFile *listed)
{
    g_autofree char *path = g_canonicalize_filename(listed->path, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    return g_strsplit(folder, "/", -1);
}

/* The outer and the inner folders that all files share tell none apart, and are left out: so
 * a/truth/0.png and a/pred/0.png can both be called a/0. */
static void prefix_folders(GArray *listing)
{
    VopsListedFile *items = (VopsListedFile *)listing->data;
    g_auto(GStrv) first = folders_of(&items[0]);
    const guint first_depth = g_strv_length(first);
    guint outer = first_depth, inner = first_depth;
    for (guint i = 1; i < listing->len; i++) {
        g_auto(GStrv) other = folders_of(&items[i]);
        const guint depth = g_strv_length(other);
        guint same = 0;
        while (same < MIN(outer, depth) && g_str_equal(first[same], other[same]))
            same++;
        outer = same;
        for (same = 0; same < MIN(inner, depth); same++)
            if (!g_str_equal(first[first_depth - 1 - same], other[depth - 1 - same]))
                break;
        inner = same;
    }
    for (guint i = 0; i < listing->len; i++) {
        g_auto(GStrv) folders = folders_of(&items[i]);
        const guint end = g_strv_length(folders) - inner;
        g_autoptr(GString) name = g_string_new(NULL);
        for (guint at = outer; at < end; at++)
            g_string_append_printf(name, "%s/", folders[at]);
        g_string_append(name, items[i].name);
        g_free(items[i].name);
        items[i].name = g_utf8_make_valid(name->str, -1);
    }
}

gboolean vops_file_list_settle(GArray *listing, GError **error)
{
    if (!sort_and_find_repeat(listing))
        return TRUE;
    prefix_folders(listing);
    const VopsListedFile *repeat = sort_and_find_repeat(listing);
    return !repeat || VOPS_FILE_FAIL(error,
                                     "%s and %s would both be named %s; choose one kind with a "
                                     "pattern such as *.png",
                                     repeat[0].path, repeat[1].path, repeat->name);
}

char *vops_name_expand(const char *pattern, const char *name, guint64 place)
{
    g_autofree char *number = g_strdup_printf("%06" G_GUINT64_FORMAT, place);
    GString *text = g_string_new(pattern);
    g_string_replace(text, "{frame}", number, 0);
    g_string_replace(text, "{name}", name ? name : number, 0);
    return g_string_free(text, FALSE);
}

/* The last run of digits, which may be empty, begins at *start and ends at *end. */
static void find_digits(const char *name, const char **start, const char **end)
{
    for (*end = name + strlen(name); *end > name && !g_ascii_isdigit((*end)[-1]);)
        --*end;
    for (*start = *end; *start > name && g_ascii_isdigit((*start)[-1]);)
        --*start;
}

gint64 vops_name_number(const char *name)
{
    const char *start, *end;
    find_digits(name, &start, &end);
    const guint64 number = g_ascii_strtoull(start, NULL, 10);
    return start < end && number < G_MAXINT64 ? (gint64)number : -1;
}

static gboolean differ_only_in_number(const char *a, const char *b)
{
    const char *a_start, *a_end, *b_start, *b_end;
    find_digits(a, &a_start, &a_end);
    find_digits(b, &b_start, &b_end);
    return a_start - a == b_start - b && strncmp(a, b, a_start - a) == 0 &&
           g_str_equal(a_end, b_end);
}

gboolean vops_file_list_skips_numbers(const GArray *listing)
{
    const VopsListedFile *items = (const VopsListedFile *)listing->data;
    const gint64 first = vops_name_number(items[0].name);
    gboolean skips = first > 1;
    for (guint i = 0; i < listing->len; i++) {
        const gint64 number = vops_name_number(items[i].name);
        if (number < 0 || !differ_only_in_number(items[0].name, items[i].name))
            return FALSE;
        skips |= number - first != i;
    }
    return skips;
}

gboolean vops_shard_parse(VopsShard *shard, const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", -1);
    guint64 index, count;
    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[1]), 10, 1, G_MAXINT, &count, NULL) ||
        !g_ascii_string_to_unsigned(g_strstrip(parts[0]), 10, 0, count - 1, &index, NULL))
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS, "\"%s\" is not I/N, with I from 0 to N - 1",
                             text);
    *shard = (VopsShard){index, count};
    return TRUE;
}

void vops_file_list_keep_shard(GArray *listing, VopsShard shard)
{
    VopsListedFile *items = (VopsListedFile *)listing->data;
    guint kept = 0;
    for (gsize i = shard.index; i < listing->len; i += shard.count, kept++) {
        const VopsListedFile unwanted = items[kept];
        items[kept] = items[i];
        items[i] = unwanted;
    }
    g_array_set_size(listing, kept);
}
