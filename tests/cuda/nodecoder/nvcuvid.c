/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A libnvcuvid.so.1 that decodes nothing. GStreamer registers cudaupload and cudadownload only if
 * it can load one. */

enum {
    CUDA_ERROR_NOT_SUPPORTED = 801,
};

#define UNSUPPORTED(name)                                                                          \
    int name(void);                                                                                \
    int name(void)                                                                                 \
    {                                                                                              \
        return CUDA_ERROR_NOT_SUPPORTED;                                                           \
    }

/* clang-format off */
UNSUPPORTED(cuvidCtxLockCreate) UNSUPPORTED(cuvidCtxLockDestroy) UNSUPPORTED(cuvidCtxLock)
UNSUPPORTED(cuvidCtxUnlock) UNSUPPORTED(cuvidCreateDecoder) UNSUPPORTED(cuvidDestroyDecoder)
UNSUPPORTED(cuvidDecodePicture) UNSUPPORTED(cuvidCreateVideoParser) UNSUPPORTED(cuvidParseVideoData)
UNSUPPORTED(cuvidDestroyVideoParser) UNSUPPORTED(cuvidMapVideoFrame64)
UNSUPPORTED(cuvidUnmapVideoFrame64) UNSUPPORTED(cuvidGetDecoderCaps)
