/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the place of driver.c where CUDA is turned off, so that no CUDA context is ever made. */
#include "core/status.h"
#include "cuda/driver.h"

VopsStatus vops_cuda_driver(const VopsCudaDriver **driver)
{
    *driver = NULL;
    return VOPS_FAIL(VOPS_ERROR_DEVICE, "visionops was built without CUDA");
}
