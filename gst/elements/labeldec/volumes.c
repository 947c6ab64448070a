/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes a NIfTI file. Each slice goes the way of a picture. */
#include "elements/labeldec/canvas.h"
#include "meta/volume.h"
#include "util/image/nifti.h"

static GstBuffer *decode_slice(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                               const VopsNifti *nifti, int slice, GError **error)
{
    VopsShape shape = nifti->shape;
    shape.batch = 1;
    GstVopsCanvas canvas = {.decoder = decoder, .rules = rules};
    const gboolean is_drawn = gst_vops_canvas_open(&canvas, shape, error) &&
                              vops_nifti_read_slice(nifti, slice, &canvas.raw, error);
    if (is_drawn)
        gst_vops_canvas_cut(&canvas);
    return gst_vops_canvas_close(&canvas, is_drawn, error);
}

GstBuffer *gst_vops_decode_volume(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                  const guint8 *file, gsize size, GError **error)
{
    VopsNifti nifti;
    if (!gst_vops_decode_rules_check(rules, NULL, error) ||
        !vops_nifti_open(&nifti, file, size, decoder->file_scratch, error))
        return NULL;
    g_autoptr(GstBufferList) slices = gst_buffer_list_new_sized(nifti.shape.batch);
    for (int slice = 0; slice < nifti.shape.batch; slice++) {
        GstBuffer *labels = decode_slice(decoder, rules, &nifti, slice, error);
        if (!labels)
            return NULL;
        gst_buffer_list_add(slices, labels);
    }
    GstVopsVolume volume = {slices};
    memcpy(volume.grid.spacing, nifti.spacing, sizeof nifti.spacing);
    memcpy(volume.grid.axes, nifti.axes, sizeof nifti.axes);
    return gst_vops_volume_to_frame(&volume);
}
