/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/labelinput.h"

#include "util/error.h"

gboolean gst_vops_label_input_map(GstVopsLabelInput *input, GstVopsBackend *backend,
                                  const GstVopsFrame *frame, const char *role, GError **error)
{
    if (input->caps != frame->caps) {
        gst_clear_caps(&input->caps);
        if (!gst_vops_mapper_open(&input->mapper, backend, frame->caps, error))
            return FALSE;
        gst_vops_mapper_keep_on_host(&input->mapper);
        if (input->mapper.format.channels != 1)
            return GST_VOPS_FAIL(
                error, STREAM, FORMAT,
                "the %s must have one channel, not %d channels; put labeldec first", role,
                input->mapper.format.channels);
        input->caps = gst_caps_ref(frame->caps);
    }
    return gst_vops_mapper_map(&input->mapper, frame->buffer, GST_MAP_READ, error);
}

void gst_vops_label_input_close(GstVopsLabelInput *input)
{
    gst_vops_mapper_close(&input->mapper);
    gst_clear_caps(&input->caps);
}
