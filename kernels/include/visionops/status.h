/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How functions report failure. */
#pragma once

#ifdef __cplusplus
#define VOPS_API extern "C" __attribute__((visibility("default")))
#else
#define VOPS_API __attribute__((visibility("default")))
#endif

typedef enum VopsStatus {
    VOPS_OK,
    VOPS_ERROR_INVALID, /* a parameter or an image that the operation cannot take */
    VOPS_ERROR_LIMIT,   /* past one of the VOPS_MAX_* limits */
    VOPS_ERROR_LABEL,   /* a label outside the classes */
    VOPS_ERROR_MEMORY,
    VOPS_ERROR_DEVICE, /* no CUDA device, or the driver refused */
} VopsStatus;

/* The cause of the calling thread's last failure, in words. Valid until its next one. */
VOPS_API const char *vops_last_error(void);
