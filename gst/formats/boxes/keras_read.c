/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A line for each picture, with its path and then "xmin,ymin,xmax,ymax,class" for each box. Keras
 * YOLO defined it, and Roboflow exports it as _annotations.txt, with the names in _classes.txt. */
#include "formats/boxes/fields.h"
#include "formats/boxes/readers.h"
#include "formats/classes/read.h"

#define PICTURE "[^,;\\t\\n]*?\\.(?:jpe?g|png|bmp|tiff?|webp)"

gboolean vops_is_keras_list(const char *text)
{
    /* Pictures with no boxes may come first. */
    g_autofree char *start = g_utf8_make_valid(text, (gssize)strnlen(text, 1 << 14));
    return g_regex_match_simple("^" PICTURE " +(-?[0-9.]+,){4}[0-9]+( |$)", start,
                                G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

static gboolean read_box(VopsAnnotations *annotations, VopsAnnotated *frame, const char *word,
                         GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, ",", 6);
    double sides[4];
    gint64 class_number;
    gboolean is_box = g_strv_length(parts) == 5 &&
                      g_ascii_string_to_signed(parts[4], 10, 0, G_MAXINT, &class_number, NULL);
    for (int side = 0; is_box && side < 4; side++)
        is_box = vops_text_to_number(parts[side], &sides[side]);
    if (!is_box)
        return VOPS_FILE_FAIL(error, "\"%s\" is not xmin,ymin,xmax,ymax,class", word);
    VopsBox box = VOPS_BARE_BOX;
    vops_box_set_sides(&box, sides);
    box.label = vops_box_number_label(class_number);
    vops_annotations_shift_origin(annotations, &box);
    return vops_annotations_add(annotations, frame, box, VOPS_BOX_XYXY, NULL, error);
}

static gboolean read_line(VopsAnnotations *annotations, const GRegex *picture, const char *line,
                          GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(picture, line, 0, &match))
        return VOPS_FILE_FAIL(error, "it does not begin with a picture's file name");
    g_autofree char *path = g_match_info_fetch(match, 0);
    VopsAnnotated *frame = vops_annotations_frame(annotations, path, VOPS_NO_NUMBER);
    g_auto(GStrv) words = g_strsplit_set(line + strlen(path), " \t", -1);
    for (char **word = words; *word; word++)
        if (**word && !read_box(annotations, frame, *word, error))
            return FALSE;
    return TRUE;
}

static gboolean load_classes(VopsAnnotations *annotations, const VopsTextOptions *options,
                             GError **error)
{
    g_autofree char *folder = g_path_get_dirname(annotations->path);
    g_autofree char *beside = g_build_filename(folder, "_classes.txt", NULL);
    const char *path = annotations->params.classes_path;
    if (!path && g_file_test(beside, G_FILE_TEST_EXISTS))
        path = beside;
    const VopsTextOptions own = {options->encoding, .warning = options->warning};
    return !path || (annotations->classes = vops_classes_load_for_yolo(path, &own, error));
}

gboolean vops_read_keras_list(VopsAnnotations *annotations, const char *text,
                              const VopsTextOptions *options, GError **error)
{
    if (!load_classes(annotations, options, error))
        return FALSE;
    g_autoptr(GRegex) picture = g_regex_new("^" PICTURE "(?=\\s|$)", G_REGEX_CASELESS, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (int i = 0; lines[i]; i++) {
        g_autoptr(GError) cause = NULL;
        const char *line = g_strstrip(lines[i]);
        if (*line && *line != '#' && !read_line(annotations, picture, line, &cause))
            return vops_text_fail(error, annotations->path, i + 1, "%s", cause->message);
    }
    return TRUE;
}
