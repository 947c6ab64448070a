#pragma once

#include <gst/gst.h>

GType gst_vops_onnx_run_get_type(void);
