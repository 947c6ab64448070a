/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies of pictures in device memory, made to catch stray reads and writes there. */
#pragma once

#include "picture.h"

/* Unless aligned, the copy has the picture's odd strides and ends where its allocation does.
 * If aligned, its rows are pitched as a video pool's are. Guard bytes fill the gaps. */
VopsImage device_copy_new(VopsContext *context, const Picture *picture, bool aligned);

/* Brings the samples back, frees the copy, and fails the test if a guard byte has changed. */
void device_copy_return(VopsContext *context, const Picture *picture, VopsImage *copy);
