/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What all six operations share, whatever their parent class: the properties backend,
 * cuda-device-id, n-threads, tensor-layout and implementation, and the library context that they
 * describe. */
#pragma once

#include <visionops/context.h>

#include "frame/devicememory.h"
#include "frame/tensorcaps.h"

typedef enum GstVopsBackendChoice {
    GST_VOPS_BACKEND_AUTO,
    GST_VOPS_BACKEND_CPU,
    GST_VOPS_BACKEND_CUDA,
} GstVopsBackendChoice;

/* The first member of an element's settings. */
typedef struct GstVopsBackendSettings {
    GstVopsBackendChoice choice;
    int cuda_device; /* -1 = the neighbours', or else the first */
    int threads;
    GstVopsTensorLayout tensor_layout;
} GstVopsBackendSettings;

/* A member of the element. */
typedef struct GstVopsBackend {
    GstElement *element;
    VopsContext *context;    /* between start and stop */
    gboolean is_on_cuda;     /* the context's images are on the device */
    VopsContext *host;       /* of the CPU; the same as context unless that is on CUDA */
    GstVopsDevice *device;   /* on CUDA, once it is needed */
    int implementation;      /* atomic */
    const char *last_engine; /* as the debug log last named it */
} GstVopsBackend;

void gst_vops_backend_install(gpointer element_class);
void gst_vops_backend_init(GstVopsBackend *backend, gpointer element);

/* Starts the element's settings too. On failure posts the error. */
gboolean gst_vops_backend_start(GstVopsBackend *backend);

/* Every plan and mapper of the context must be gone. Stops the settings too. */
void gst_vops_backend_stop(GstVopsBackend *backend);

/* Whether backend=auto now calls for the other kind of context. Before the backend moves there,
 * every plan and mapper of the old one must be gone. */
gboolean gst_vops_backend_must_move(const GstVopsBackend *backend, const GstCaps *input);
gboolean gst_vops_backend_move(GstVopsBackend *backend, GError **error);

/* Moves a backend that is on the CPU to where some device memory is. */
gboolean gst_vops_backend_adopt(GstVopsBackend *backend, GstVopsDevice *device, GError **error);

/* For a backend on CUDA: the allocator of device memory in its context, or NULL on failure. */
GstVopsDevice *gst_vops_backend_device(GstVopsBackend *backend, GError **error);

/* Sets the error for CUDA memory of that size that GStreamer could not make. */
void gst_vops_backend_blame_device(GstVopsBackend *backend, gsize size, GError **error);

/* Around the work on each frame: they apply n-threads, and note which code ran. */
void gst_vops_backend_begin(GstVopsBackend *backend);
void gst_vops_backend_end(GstVopsBackend *backend);
