/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/labelinput.h"

#include "util/error.h"

gboolean gst_vops_label_input_open(GstVopsLabelInput *input, GstVopsBackend *backend,
                                   const GstVopsFrame *frame, const char *role, GError **error)
{
    if (input->caps != frame->caps) {
        gst_clear_caps(&input->caps);
        if (!gst_vops_tensor_check_flat(gst_caps_get_structure(frame->caps, 0), error) ||
            !gst_vops_mapper_open(&input->mapper, backend, frame->caps, error))
            return FALSE;
        if (input->mapper.format.channels != 1)
            return GST_VOPS_FAIL(
                error, STREAM, FORMAT,
                "the %s must have one channel, not %d channels; put labeldec first", role,
                input->mapper.format.channels);
        input->caps = gst_caps_ref(frame->caps);
    }
    return TRUE;
}

gboolean gst_vops_label_input_map(GstVopsLabelInput *input, GstVopsBackend *backend,
                                  const GstVopsFrame *frame, const char *role, GError **error)
{
    return gst_vops_label_input_map_in(input, backend, VOPS_HOST, frame, role, error);
}

gboolean gst_vops_label_input_map_in(GstVopsLabelInput *input, GstVopsBackend *backend,
                                     VopsMemory memory, const GstVopsFrame *frame, const char *role,
                                     GError **error)
{
    if (!gst_vops_label_input_open(input, backend, frame, role, error))
        return FALSE;
    gst_vops_mapper_keep_on_host(&input->mapper);
    if (memory == VOPS_DEVICE)
        gst_vops_mapper_follow_to_device(&input->mapper, frame->buffer);
    return gst_vops_mapper_map(&input->mapper, frame->buffer, GST_MAP_READ, error);
}

void gst_vops_label_input_close(GstVopsLabelInput *input)
{
    gst_vops_mapper_close(&input->mapper);
    gst_clear_caps(&input->caps);
}
