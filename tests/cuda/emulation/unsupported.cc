/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What GStreamer's CUDA library insists on finding in a driver, and the emulation does not do. */
#include "state.h"

#define UNSUPPORTED(name)                                                                          \
    DRIVER_API name()                                                                              \
    {                                                                                              \
        return emulation::NOT_SUPPORTED;                                                           \
    }

/* clang-format off */
UNSUPPORTED(cuCtxDisablePeerAccess) UNSUPPORTED(cuCtxEnablePeerAccess) UNSUPPORTED(cuCtxGetLimit)
UNSUPPORTED(cuCtxSetLimit) UNSUPPORTED(cuCtxSynchronize) UNSUPPORTED(cuDeviceGetUuid)
UNSUPPORTED(cuGetExportTable) UNSUPPORTED(cuGLGetDevices_v2) UNSUPPORTED(cuGraphicsGLRegisterBuffer)
UNSUPPORTED(cuGraphicsGLRegisterImage) UNSUPPORTED(cuGraphicsMapResources)
UNSUPPORTED(cuGraphicsResourceGetMappedPointer_v2) UNSUPPORTED(cuGraphicsResourceSetMapFlags_v2)
UNSUPPORTED(cuGraphicsSubResourceGetMappedArray) UNSUPPORTED(cuGraphicsUnmapResources)
UNSUPPORTED(cuGraphicsUnregisterResource) UNSUPPORTED(cuIpcCloseMemHandle)
UNSUPPORTED(cuIpcGetEventHandle) UNSUPPORTED(cuIpcGetMemHandle) UNSUPPORTED(cuIpcOpenEventHandle)
UNSUPPORTED(cuIpcOpenMemHandle) UNSUPPORTED(cuMemcpyDtoD_v2)
UNSUPPORTED(cuMemcpyDtoH_v2) UNSUPPORTED(cuMemcpyDtoHAsync_v2) UNSUPPORTED(cuMemcpyHtoD_v2)
UNSUPPORTED(cuMemcpyHtoDAsync_v2) UNSUPPORTED(cuMemsetD2D8_v2) UNSUPPORTED(cuMemsetD2D8Async)
UNSUPPORTED(cuMemsetD2D16_v2) UNSUPPORTED(cuMemsetD2D16Async) UNSUPPORTED(cuMemsetD2D32_v2)
UNSUPPORTED(cuMemsetD2D32Async) UNSUPPORTED(cuTexObjectCreate) UNSUPPORTED(cuTexObjectDestroy)
