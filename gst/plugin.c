/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/elements.h"
#include "meta/register.h"
#include "util/debug.h"

static const struct {
    const char *name;
    GType (*get_type)(void);
} elements[] = {
    /* Operations on one stream */
    {"affinewarp", gst_vops_affine_warp_get_type},
    {"fftconv", gst_vops_fft_conv_get_type},
    {"lbprotate", gst_vops_lbp_rotate_get_type},
    {"regionresize", gst_vops_region_resize_get_type},
    {"roisum", gst_vops_roi_sum_get_type},

    /* Evaluation */
    {"foldersink", gst_vops_folder_sink_get_type},
    {"foldersrc", gst_vops_folder_src_get_type},
    {"gridwarp", gst_vops_grid_warp_get_type},
    {"labeldec", gst_vops_label_dec_get_type},
    {"segconfmat", gst_vops_seg_confmat_get_type},

    /* Boxes and masks */
    {"regionoverlay", gst_vops_region_overlay_get_type},
    {"maskattach", gst_vops_mask_attach_get_type},
    {"maskextract", gst_vops_mask_extract_get_type},
    {"regionattach", gst_vops_region_attach_get_type},
    {"regionlog", gst_vops_region_log_get_type},
    {"regionmerge", gst_vops_region_merge_get_type},

    {NULL, NULL},
};

static gboolean plugin_init(GstPlugin *plugin)
{
    gst_vops_metas_register();
    for (int i = 0; elements[i].name; i++)
        if (!gst_vops_element_register(plugin, elements[i].name, elements[i].get_type()))
            return FALSE;
    return TRUE;
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, visionops,
                  "Fast, exact image operations that keep boxes and masks in step", plugin_init,
                  VERSION, "LGPL", PACKAGE_NAME, PACKAGE_ORIGIN)
