/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A tee with no queues feeds both pads from one thread. If it sends a frame's crops before the
 * frame, the second crop waits for room and the frame never comes. This turns that hang into an
 * error. */
#pragma once

#include <gst/gst.h>

/* For as long as the pads live. */
void gst_vops_one_thread_watch(GstPad *frames, GstPad *crops);
