/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/register.h"
#include "onnx/onnxrun.h"
#include "util/debug.h"

static gboolean plugin_init(GstPlugin *plugin)
{
    /* Whichever of the two plugins loads first registers the metas. */
    gst_vops_metas_register();
    return gst_vops_element_register(plugin, "onnxrun", gst_vops_onnx_run_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, visionopsonnx,
                  "Runs ONNX models on the tensors of visionops", plugin_init, VERSION, "LGPL",
                  PACKAGE_NAME, PACKAGE_ORIGIN)
