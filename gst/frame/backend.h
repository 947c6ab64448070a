/* What all six operations share, whatever their parent class: the properties backend,
 * cuda-device-id, n-threads, tensor-layout and implementation, and the library context that they
 * describe. */
#pragma once

#include <visionops/context.h>

#include "frame/tensorcaps.h"

typedef enum GstVopsBackend {
    GST_VOPS_BACKEND_AUTO,
    GST_VOPS_BACKEND_CPU,
    GST_VOPS_BACKEND_CUDA,
} GstVopsBackend;

/* The first member of an element's settings. */
typedef struct GstVopsEngineSettings {
    GstVopsBackend backend;
    int cuda_device; /* -1 = the neighbours', or else the first */
    int threads;
    GstVopsTensorLayout tensor_layout;
} GstVopsEngineSettings;

/* A member of the element. */
typedef struct GstVopsEngine {
    GstElement *element;
    VopsContext *context; /* between start and stop */
    gboolean is_on_cuda;  /* the context's images are on the device */
    VopsContext *host;    /* of the CPU; the same as context unless that is on CUDA */
    int implementation;   /* atomic */
} GstVopsEngine;

void gst_vops_engine_install(gpointer element_class);
void gst_vops_engine_init(GstVopsEngine *engine, gpointer element);

/* Starts the element's settings too. On failure posts the error. */
gboolean gst_vops_engine_start(GstVopsEngine *engine);

/* Every plan and port of the context must be gone. Stops the settings too. */
void gst_vops_engine_stop(GstVopsEngine *engine);

/* Whether backend=auto now calls for the other kind of context. Before the engine moves there,
 * every plan and port of the old one must be gone. */
gboolean gst_vops_engine_must_move(const GstVopsEngine *engine, const GstCaps *input);
gboolean gst_vops_engine_move(GstVopsEngine *engine, GError **error);

/* Sets the error for CUDA memory of that size that GStreamer could not make. */
void gst_vops_engine_blame_device(GstVopsEngine *engine, gsize size, GError **error);

/* Around the work on each frame: they apply n-threads, and note what implementation ran. */
void gst_vops_engine_begin(GstVopsEngine *engine);
void gst_vops_engine_end(GstVopsEngine *engine);
