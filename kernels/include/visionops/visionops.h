/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Include this header to get the whole public API of libvisionops.
 *
 * Make a context, make a plan in it for one shape of image, and run the plan on each frame:
 *
 *     vops_context_create(&context, &(VopsContextParams){0});
 *     vops_resize_create(&plan, context, &(VopsResizeParams){.src = big, .dst = small});
 *     vops_resize_run(plan, &input, &output);
 *
 * In every parameter struct, a field that is zero has its default. A plan copies what its
 * parameters point to. Every *_destroy accepts NULL. A run's input and output must not overlap.
 *
 * The API only grows, so a program built with older headers keeps working. A released struct never
 * gets a new member. A new capability gets new functions and structs instead, and each new
 * parameter struct begins with its own size in bytes. */
#pragma once

#include <visionops/bands.h>
#include <visionops/confmat.h>
#include <visionops/context.h>
#include <visionops/conv.h>
#include <visionops/device.h>
#include <visionops/fit.h>
#include <visionops/image.h>
#include <visionops/labels.h>
#include <visionops/lbp.h>
#include <visionops/matrix.h>
#include <visionops/pack.h>
#include <visionops/remap.h>
#include <visionops/resize.h>
#include <visionops/roisum.h>
#include <visionops/spansum.h>
#include <visionops/status.h>
#include <visionops/surface.h>
#include <visionops/tensor.h>
#include <visionops/tint.h>
#include <visionops/version.h>
#include <visionops/volume.h>
#include <visionops/warp.h>
