/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "props/classes.h"
#include "formats/classes/read.h"

static const GEnumValue datasets[] = {
    {VOPS_DATASET_NONE, "Use no preset.", "none"},
    {VOPS_DATASET_VOC, "Use the 21 classes of PASCAL VOC.", "voc"},
    {VOPS_DATASET_CITYSCAPES, "Use the 19 train ids of Cityscapes.", "cityscapes"},
    {VOPS_DATASET_CAMVID, "Use the 11 classes of CamVid, and ignore the id 11.", "camvid"},
    {VOPS_DATASET_ADE20K,
     "Use the 150 classes of ADE20K, as they are numbered after map=reduce-zero.", "ade20k"},
    {0},
};

static GBytes *load_table(const char *path, const VopsTextOptions *options, GError **error)
{
    VopsClasses *classes = vops_classes_load(path, options, error);
    return classes ? g_bytes_new_with_free_func(classes, sizeof *classes,
                                                (GDestroyNotify)vops_classes_unref, classes)
                   : NULL;
}

static const GstVopsProperty properties[] = {
    {"dataset",
     "A well-known data set to take the class names, the colours and the ignore index from. It "
     "does not renumber any ids.",
     GST_VOPS_ENUM, offsetof(GstVopsClassSettings, dataset), GST_VOPS_FIXED, .values = datasets},
    {"classes-location", "A file that lists the class names, and optionally their ids and colours.",
     GST_VOPS_TEXT, offsetof(GstVopsClassSettings, location), GST_VOPS_FIXED, .load = load_table,
     .file = GST_VOPS_READS},
    {0},
};

void gst_vops_classes_install(gpointer element_class, gsize base)
{
    gst_vops_settings_install(element_class, properties, base);
    gst_vops_text_options_install(element_class, base + offsetof(GstVopsClassSettings, text));
}

VopsClasses *gst_vops_classes_resolve(const GstVopsClassSettings *settings)
{
    const VopsClasses *file = gst_vops_text_data(&settings->location, sizeof *file, NULL);
    g_autoptr(VopsClasses) preset = vops_classes_of_dataset(settings->dataset);
    if (!file)
        return g_steal_pointer(&preset);
    VopsClasses *both = vops_classes_new();
    for (int id = 0; id < (int)file->names->len; id++) {
        const VopsClasses *grouping = file->categories->len > 0 ? file : preset;
        vops_classes_set(both, id, vops_classes_name(file, id),
                         vops_classes_category(grouping, id));
    }
    const GArray *colors = file->colors->len > 0 ? file->colors : preset->colors;
    g_array_append_vals(both->colors, colors->data, colors->len);
    both->ignore_index = file->ignore_index >= 0 ? file->ignore_index : preset->ignore_index;
    both->reduces_zero = file->reduces_zero || preset->reduces_zero;
    return both;
}
