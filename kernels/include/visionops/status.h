/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A function that can fail returns a VopsStatus, and vops_last_error then describes the cause. */
#pragma once

#ifdef __cplusplus
#define VOPS_API extern "C" __attribute__((visibility("default")))
#else
#define VOPS_API __attribute__((visibility("default")))
#endif

typedef enum VopsStatus {
    VOPS_OK,
    VOPS_ERROR_INVALID, /* The operation cannot take a parameter or an image. */
    VOPS_ERROR_LIMIT,   /* A value is past one of the VOPS_MAX_* limits. */
    VOPS_ERROR_LABEL,   /* A label is not one of the classes. */
    VOPS_ERROR_MEMORY,
    VOPS_ERROR_DEVICE, /* There is no CUDA device, or the driver reported an error. */
} VopsStatus;

/* Describes the calling thread's last failure. The text is valid until that thread's next
 * failure. */
VOPS_API const char *vops_last_error(void);
