/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every form is first reduced to the same thing: the names at the top level, each with the text of
 * its value. That of a matrix is its numbers, row by row. */
#include "formats/calibration.h"

#include <math.h>
#include <visionops/image.h>

#include "util/parsenumbers.h"
#include "util/xml.h"
#include "util/yaml.h"

/* The names in OpenCV's samples, Python tutorial and interactive calibration, and in ROS's files
 * and messages. */
#define CAMERA_NAMES "cameramatrix|k|mtx"
#define DISTORTION_NAMES "distortioncoefficients|distcoeffs|distcoeff|d|dist"
#define FISHEYE_MODELS "equidistant|fisheye"

enum {
    MOST_NUMBERS = 16, /* that any entry of interest has. Longer lists are cut off */
};

typedef struct Entries {
    const char *path;
    GPtrArray *names; /* ends with NULL once the file is read */
    GPtrArray *values;
    char *data; /* in XML, that of the matrix which is still open */
} Entries;

static void clear_entries(Entries *entries)
{
    g_ptr_array_unref(entries->names);
    g_ptr_array_unref(entries->values);
    g_free(entries->data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entries, clear_entries)

static void add_entry(Entries *entries, const char *name, const char *value)
{
    g_ptr_array_add(entries->names, g_strdup(name));
    g_ptr_array_add(entries->values, g_strdup(value));
}

/* A list may hold rows. Whatever else is no scalar becomes a word, which no number parses. */
static void append_scalars(GString *text, const VopsYaml *node, int depth)
{
    if (vops_yaml_text(node))
        g_string_append_printf(text, "%s%s", text->len ? " " : "", vops_yaml_text(node));
    else if (depth == 0 || vops_yaml_key(node, 0))
        g_string_append(text, " nested");
    else
        for (guint i = 0; i < MIN(vops_yaml_length(node), MOST_NUMBERS); i++)
            append_scalars(text, vops_yaml_item(node, i), depth - 1);
}

/* JSON is YAML too. */
static gboolean read_yaml(Entries *entries, const char *text, GError **error)
{
    g_autoptr(VopsYaml) root = vops_yaml_parse(entries->path, text, error);
    for (guint i = 0; vops_yaml_key(root, i); i++) {
        const VopsYaml *node = vops_yaml_item(root, i), *data = vops_yaml_member(node, "data");
        g_autoptr(GString) value = g_string_new(NULL);
        append_scalars(value, data ? data : node, 2);
        add_entry(entries, vops_yaml_key(root, i), value->str);
    }
    return root != NULL;
}

static gboolean start_element(G_GNUC_UNUSED gpointer data,
                              G_GNUC_UNUSED const VopsXmlElement *element,
                              G_GNUC_UNUSED GError **error)
{
    return TRUE;
}

static gboolean end_element(gpointer data, const VopsXmlElement *element,
                            G_GNUC_UNUSED GError **error)
{
    Entries *entries = data;
    if (element->depth == 3 && !entries->data && strcmp(element->name, "data") == 0)
        entries->data = g_strdup(element->text);
    if (element->depth == 2) {
        add_entry(entries, element->name, entries->data ? entries->data : element->text);
        g_clear_pointer(&entries->data, g_free);
    }
    return TRUE;
}

static int find_entry(const Entries *entries, const char *names)
{
    return vops_text_find_named((const char *const *)entries->names->pdata, names);
}

static gboolean blame(const Entries *entries, int index, GError **error)
{
    g_prefix_error(error, "%s: %s: ", entries->path, (const char *)entries->names->pdata[index]);
    return FALSE;
}

/* Follows an error that shows the file to be of a kind that is not read. Gives FALSE. */
static gboolean say_what_is_accepted(GError **error)
{
    gst_vops_error_append(
        error,
        ". A calibration must be an uncompressed YAML, JSON or XML file of one camera, as OpenCV "
        "or ROS writes it. It has camera_matrix and distortion_coefficients, or K and D, as plain "
        "numbers at its top level. For any other file, such as .npz, pickle, base64, Kalibr's, a "
        "stereo pair's or ost.txt, copy the numbers to the properties camera-matrix and "
        "distortion");
    return FALSE;
}

/* Gives an array of double. */
static GArray *numbers_of(const Entries *entries, int index, GError **error)
{
    GArray *numbers = vops_numbers_parse(entries->values->pdata[index], error);
    if (!numbers)
        say_what_is_accepted(error);
    return numbers;
}

/* Leaves the matrix as it is if the file has none of the names. */
static gboolean read_camera(const Entries *entries, const char *names, VopsMatrix *matrix,
                            GError **error)
{
    const int index = find_entry(entries, names);
    g_autoptr(GArray) numbers = index >= 0 ? numbers_of(entries, index, error) : NULL;
    return index < 0 ||
           (numbers &&
            vops_camera_matrix_of((const double *)numbers->data, numbers->len, matrix, error)) ||
           blame(entries, index, error);
}

/* Leaves the numbers as they are if the file has none of the names. */
static gboolean read_exactly(const Entries *entries, const char *names, void *into, guint count,
                             GError **error)
{
    const int index = find_entry(entries, names);
    if (index < 0)
        return TRUE;
    g_autoptr(GArray) numbers = numbers_of(entries, index, error);
    if (!numbers ||
        !(numbers->len == count ||
          VOPS_FILE_FAIL(error, "it has %u numbers, and must have %u", numbers->len, count)))
        return blame(entries, index, error);
    memcpy(into, numbers->data, count * sizeof(double));
    return TRUE;
}

static gboolean read_ros_model(const Entries *entries, int model_index, VopsLens *lens,
                               GError **error)
{
    const char *model = entries->values->pdata[model_index];
    lens->names_model = TRUE;
    if (vops_text_is_named(model, FISHEYE_MODELS))
        lens->model = VOPS_LENS_FISHEYE;
    else if (!vops_text_is_named(model, "plumbbob|rationalpolynomial"))
        return vops_text_fail(error, entries->path, 0,
                              "the distortion_model is \"%.60s\", and only plumb_bob, "
                              "rational_polynomial and equidistant are known",
                              model);
    return TRUE;
}

/* Only ROS states the view, and its oldest files name no model. In a file of OpenCV's, the short
 * names R and P would belong to some other step. */
static gboolean read_view(const Entries *entries, VopsLens *lens, GError **error)
{
    const gboolean is_ros = find_entry(entries, "distortionmodel") >= 0;
    lens->view = lens->camera;
    return read_exactly(entries, is_ros ? "rectificationmatrix|r" : "rectificationmatrix",
                        &lens->rotation, 9, error) &&
           read_camera(entries, is_ros ? "projectionmatrix|p" : "projectionmatrix", &lens->view,
                       error);
}

static gboolean read_model(const Entries *entries, VopsLens *lens, GError **error)
{
    const int model_index = find_entry(entries, "distortionmodel");
    if (model_index >= 0)
        return read_ros_model(entries, model_index, lens, error);
    /* Any other text under these names may be the camera's make. */
    const int loose_index = find_entry(entries, "cameramodel|model");
    if (loose_index >= 0 && vops_text_is_named(entries->values->pdata[loose_index], FISHEYE_MODELS))
        return read_ros_model(entries, loose_index, lens, error);
    double is_fisheye = NAN;
    if (!read_exactly(entries, "fisheyemodel", &is_fisheye, 1, error))
        return FALSE;
    lens->names_model = !isnan(is_fisheye);
    lens->model = is_fisheye > 0 ? VOPS_LENS_FISHEYE : VOPS_LENS_PINHOLE;
    return TRUE;
}

static gboolean read_size(const Entries *entries, VopsLens *lens, GError **error)
{
    double size[2] = {0};
    /* These names may also stand for something else, such as "1080p", which is passed over. */
    read_exactly(entries, "dim|resolution", size, 2, NULL);
    if (!read_exactly(entries, "cameraresolution|imagesize", size, 2, error) ||
        !read_exactly(entries, "imagewidth|width", &size[0], 1, error) ||
        !read_exactly(entries, "imageheight|height", &size[1], 1, error))
        return FALSE;
    if (size[0] == 0 && size[1] == 0)
        return TRUE;
    for (int axis = 0; axis < 2; axis++)
        if (size[axis] < 1 || size[axis] > VOPS_MAX_SIDE || size[axis] != floor(size[axis]))
            return vops_text_fail(error, entries->path, 0, "%gx%g is not the size of a picture",
                                  size[0], size[1]);
    lens->width = (int)size[0];
    lens->height = (int)size[1];
    return TRUE;
}

static gboolean read_lens(const Entries *entries, VopsLens *lens, GError **error)
{
    const int index = find_entry(entries, DISTORTION_NAMES);
    const gboolean has_camera = find_entry(entries, CAMERA_NAMES) >= 0;
    if (index < 0 || !has_camera) {
        vops_text_fail(error, entries->path, 0, "it has no %s",
                       has_camera ? "distortion coefficients" : "camera matrix");
        return say_what_is_accepted(error);
    }
    *lens = (VopsLens){.rotation = vops_matrix_identity()};
    if (!read_camera(entries, CAMERA_NAMES, &lens->camera, error) ||
        !read_view(entries, lens, error) || !read_model(entries, lens, error) ||
        !read_size(entries, lens, error))
        return FALSE;
    g_autoptr(GArray) numbers = numbers_of(entries, index, error);
    return (numbers &&
            vops_lens_set_distortion(lens, (const double *)numbers->data, numbers->len, error)) ||
           blame(entries, index, error);
}

gboolean vops_calibration_parse(const char *path, const char *text, VopsLens *lens, GError **error)
{
    g_auto(Entries) entries = {path, g_ptr_array_new_with_free_func(g_free),
                               g_ptr_array_new_with_free_func(g_free)};
    const gboolean is_read =
        vops_text_first_char(text) == '<'
            ? vops_xml_read(path, text, &(VopsXmlReader){start_element, end_element}, &entries,
                            error)
            : read_yaml(&entries, text, error);
    g_ptr_array_add(entries.names, NULL);
    return is_read ? read_lens(&entries, lens, error) : say_what_is_accepted(error);
}

GBytes *vops_calibration_load(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(path, options, error);
    if (!text && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        say_what_is_accepted(error);
    VopsLens lens;
    return text && vops_calibration_parse(path, text, &lens, error)
               ? g_bytes_new(&lens, sizeof lens)
               : NULL;
}
