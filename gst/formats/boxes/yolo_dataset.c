/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that describe a YOLO data set: its list of classes, and Ultralytics' data.yaml. */
#include "formats/boxes/yolo_read.h"
#include "formats/classes/read.h"
#include "formats/classes/yaml.h"
#include "util/writefile.h"
#include "util/yaml.h"

enum {
    MAX_KEYPOINTS = 1 << 16
};

gboolean vops_is_yaml_path(const char *path)
{
    return vops_path_has_extension(path, ".yaml") || vops_path_has_extension(path, ".yml");
}

/* Darknet's folder is obj_train_data or the like, and Ultralytics' is labels. */
static gboolean is_named_for_labels(const char *folder)
{
    g_autofree char *name = g_path_get_basename(folder);
    return g_str_equal(name, "labels") || g_pattern_match_simple("obj_*_data", name);
}

/* The folder, and then the places above it that belong to the same data set. The layouts are
 * ROOT/labels, ROOT/labels/SPLIT and ROOT/SPLIT/labels. */
static GPtrArray *places_around(const char *folder)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(places, g_strdup(folder));
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(whole);
    if (is_named_for_labels(whole) || is_named_for_labels(parent)) {
        g_ptr_array_add(places, g_strdup(parent));
        g_ptr_array_add(places, g_path_get_dirname(parent));
    }
    return places;
}

static char *find_among(const char *folder, const char *const *names)
{
    for (; *names; names++) {
        g_autofree char *path = g_build_filename(folder, *names, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !vops_is_file_of_one_picture(path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* Ultralytics' own sets name the file after the folder, as in coco8/coco8.yaml. */
static char *find_yaml_in(const char *folder)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *base = g_path_get_basename(whole);
    g_autofree char *namesake = g_strconcat(base, ".yaml", NULL);
    return find_among(folder, (const char *const[]){"data.yaml", "data.yml", "dataset.yaml",
                                                    namesake, "labels/data.yaml", NULL});
}

/* Whether the labels are in ROOT/SPLIT/labels, where the last place is the root. Above
 * ROOT/labels, that place may hold another data set. */
static gboolean is_split_of(const char *root, const char *split)
{
    g_autofree char *name = g_path_get_basename(split);
    if (is_named_for_labels(split) || vops_text_is_named(name, "train|val|valid|validation|test"))
        return TRUE;
    g_autofree char *yaml = find_yaml_in(root);
    g_autofree char *text = yaml ? vops_text_load(yaml, &(VopsTextOptions){0}, NULL) : NULL;
    g_autofree char *pictures = g_strconcat(name, "/images", NULL);
    return text && strstr(text, pictures);
}

static char *find_around(const char *folder, char *(*find_in)(const char *folder))
{
    g_autoptr(GPtrArray) places = places_around(folder);
    char *found = NULL;
    for (guint i = 0; i < places->len && !found; i++)
        if (i < 2 || is_split_of(places->pdata[2], places->pdata[1]))
            found = find_in(places->pdata[i]);
    return found;
}

char *vops_yolo_find_yaml(const char *folder)
{
    return find_around(folder, find_yaml_in);
}

static char *find_class_list_in(const char *folder)
{
    return find_among(folder, (const char *const[]){"classes.txt", "obj.names", "classes.names",
                                                    "_darknet.labels", "labels.txt",
                                                    "labels/classes.txt", NULL});
}

char *vops_yolo_find_class_list(const char *folder)
{
    /* Only a list among the labels themselves wins over a data.yaml. */
    g_autofree char *yaml = vops_yolo_find_yaml(folder);
    return yaml ? find_class_list_in(folder) : find_around(folder, find_class_list_in);
}

char *vops_yolo_root_of(const char *yaml, const VopsTextOptions *options, GError **error)
{
    g_autofree char *text = vops_text_load(yaml, options, error);
    if (!text)
        return NULL;
    g_autoptr(VopsYaml) root = vops_yaml_parse(yaml, text, NULL);
    const char *path = vops_yaml_text(vops_yaml_member(root, "path"));
    g_autofree char *folder = g_path_get_dirname(yaml);
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *named = g_canonicalize_filename(path ? path : ".", whole);
    /* The path is often that of the machine on which the file was written. */
    const char *top = path && g_file_test(named, G_FILE_TEST_IS_DIR) ? named : folder;
    g_autofree char *labels = g_build_filename(top, "labels", NULL);
    return g_strdup(g_file_test(labels, G_FILE_TEST_IS_DIR) ? labels : top);
}

static gboolean read_integer(const VopsYaml *node, gint64 least, gint64 most, gint64 *value)
{
    const char *text = vops_yaml_text(node);
    return text && g_ascii_string_to_signed(text, 10, least, most, value, NULL);
}

static gboolean read_flips(const VopsYaml *list, gint64 n_keypoints, VopsSkeleton *skeleton)
{
    for (guint i = 0; i < vops_yaml_length(list); i++) {
        gint64 partner;
        if (!read_integer(vops_yaml_item(list, i), 0, n_keypoints - 1, &partner))
            return FALSE;
        vops_skeleton_add_flip(skeleton, (guint)partner);
    }
    return vops_yaml_length(list) == 0 || vops_yaml_length(list) == n_keypoints;
}

/* kpt_names has a list of names for each class, by its number or its name. */
static void read_keypoint_names(VopsAnnotations *annotations, const VopsYaml *root,
                                gint64 n_keypoints)
{
    const VopsYaml *lists = vops_yaml_member(root, "kpt_names");
    for (guint i = 0; vops_yaml_key(lists, i); i++) {
        const char *key = vops_yaml_key(lists, i);
        gint64 number;
        const GQuark label = g_ascii_string_to_signed(key, 10, 0, G_MAXINT, &number, NULL)
                                 ? vops_annotations_label(annotations, number)
                                 : g_quark_from_string(key);
        VopsSkeleton *skeleton = &vops_data_set_info_category(annotations->info, label)->skeleton;
        const VopsYaml *names = vops_yaml_item(lists, i);
        if (skeleton->names || skeleton->flips)
            continue;
        for (guint j = 0; vops_yaml_text(vops_yaml_item(names, j)); j++)
            vops_skeleton_add_name(skeleton, vops_yaml_text(vops_yaml_item(names, j)));
        read_flips(vops_yaml_member(root, "flip_idx"), n_keypoints, skeleton);
    }
}

static gboolean read_keypoint_keys(VopsYoloSet *set, const char *path, const VopsYaml *root,
                                   GError **error)
{
    const VopsYaml *shape = vops_yaml_member(root, "kpt_shape");
    const VopsYoloTask given = set->layout.task;
    if (!shape || (given != VOPS_YOLO_AUTO && vops_yolo_values_per_keypoint(given) == 0))
        return TRUE;
    gint64 n_keypoints, step;
    if (vops_yaml_length(shape) != 2 ||
        !read_integer(vops_yaml_item(shape, 0), 1, MAX_KEYPOINTS, &n_keypoints) ||
        !read_integer(vops_yaml_item(shape, 1), 2, 3, &step))
        return vops_text_fail(error, path, vops_yaml_line(shape),
                              "kpt_shape must be the number of keypoints, and 2 or 3");
    set->layout.n_keypoints = (int)n_keypoints;
    if (given == VOPS_YOLO_AUTO)
        set->layout.task = step == 3 ? VOPS_YOLO_POSE : VOPS_YOLO_POSE_XY;
    const VopsYaml *flips = vops_yaml_member(root, "flip_idx");
    if (!read_flips(flips, n_keypoints, &set->annotations->info->skeleton))
        return vops_text_fail(error, path, vops_yaml_line(flips),
                              "flip_idx must have a number from 0 to %d for each keypoint",
                              (int)n_keypoints - 1);
    read_keypoint_names(set->annotations, root, n_keypoints);
    return TRUE;
}

/* Ultralytics does not need the key task, but some exporters write it. */
static void read_task(VopsYoloSet *set, const VopsYaml *root)
{
    const char *task = vops_yaml_text(vops_yaml_member(root, "task"));
    if (set->layout.task == VOPS_YOLO_AUTO && g_strcmp0(task, "obb") == 0)
        set->layout.task = VOPS_YOLO_OBB;
    if (set->layout.task == VOPS_YOLO_AUTO && g_strcmp0(task, "segment") == 0)
        set->layout.task = VOPS_YOLO_SEGMENT;
}

/* The block runs from a key's line to the next key's. Keys that tell where this set's files are
 * would not hold for another set. */
static void keep_other_key(const VopsYaml *root, char *block, VopsFields *fields)
{
    static const char *const known[] = {"path", "train",     "val",      "valid",     "validation",
                                        "test", "minival",   "download", "names",     "nc",
                                        "task", "kpt_shape", "flip_idx", "kpt_names", NULL};
    g_autofree char *key = g_strndup(block, strcspn(block, ":"));
    if (!vops_yaml_member(root, key) || g_strv_contains(known, key))
        return;
    /* A block that refers to an anchor in another one is not valid alone. */
    g_autoptr(VopsYaml) alone = vops_yaml_parse("", block, NULL);
    if (vops_yaml_member(alone, key))
        vops_fields_add(fields, VOPS_FIELDS_YOLO, key, g_strchomp(block) + strlen(key) + 1);
}

/* Such as Roboflow's licence. They are kept as they were written. */
static void keep_other_keys(const VopsYaml *root, const char *text, VopsFields *fields)
{
    for (const char *start = text, *end = text; *start; start = end) {
        do {
            end += strcspn(end, "\n");
            end += *end != '\0';
        } while (*end && strchr(" \t\n#-]}", *end));
        g_autofree char *block = g_strndup(start, end - start);
        keep_other_key(root, block, fields);
    }
}

static gboolean read_yaml(VopsYoloSet *set, const char *path, const char *text, GError **error)
{
    /* A file that is not quite YAML may still give its names, but not its keypoints. */
    const gboolean is_needed = strstr(text, "kpt_shape") != NULL;
    g_autoptr(GError) cause = NULL;
    g_autoptr(VopsYaml) root = vops_yaml_parse(path, text, &cause);
    if (!root && is_needed)
        vops_annotations_warn(set->annotations, 0, "kpt_shape is not used. %s", cause->message);
    if (!read_keypoint_keys(set, path, root, error))
        return FALSE;
    read_task(set, root);
    keep_other_keys(root, text, &set->annotations->info->fields);
    return TRUE;
}

/* The classes keep their numbers in an output. */
static void add_categories(VopsAnnotations *annotations)
{
    for (int id = 0; annotations->classes && id < (int)annotations->classes->names->len; id++) {
        VopsCategory *category =
            vops_data_set_info_category(annotations->info, vops_annotations_label(annotations, id));
        if (category->id == VOPS_NO_ID)
            category->id = id;
    }
}

gboolean vops_yolo_set_describe(VopsYoloSet *set, const char *yaml, const char *class_list,
                                const VopsTextOptions *options, GError **error)
{
    VopsAnnotations *annotations = set->annotations;
    const VopsTextOptions own = {options->encoding, .warning = options->warning};
    const char *given = annotations->params.classes_path;
    if (given && vops_is_yaml_path(given))
        yaml = given;
    g_autofree char *text = yaml ? vops_text_load(yaml, &own, error) : NULL;
    if (yaml && !text)
        return FALSE;
    const char *names = given ? given : class_list;
    if (!names && text && vops_yaml_has_names(text))
        names = yaml;
    if (names && !(annotations->classes = vops_classes_load_for_yolo(names, &own, error)))
        return FALSE;
    add_categories(annotations);
    return !text || read_yaml(set, yaml, text, error);
}
