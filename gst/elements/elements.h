/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every element, for the plugin to register. */
#pragma once

#include <gst/gst.h>

#define GST_VOPS_AUTHOR "The visionops authors"

GType gst_vops_affine_warp_get_type(void);
GType gst_vops_fft_conv_get_type(void);
GType gst_vops_grid_warp_get_type(void);
GType gst_vops_lbp_rotate_get_type(void);
GType gst_vops_region_resize_get_type(void);
GType gst_vops_roi_sum_get_type(void);

GType gst_vops_folder_sink_get_type(void);
GType gst_vops_folder_src_get_type(void);
GType gst_vops_label_dec_get_type(void);
GType gst_vops_seg_confmat_get_type(void);

GType gst_vops_mask_attach_get_type(void);
GType gst_vops_mask_extract_get_type(void);
GType gst_vops_region_attach_get_type(void);
GType gst_vops_region_log_get_type(void);
GType gst_vops_region_merge_get_type(void);
GType gst_vops_region_overlay_get_type(void);
