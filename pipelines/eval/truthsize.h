/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of --resize-pred that comes before the argmax. */
#pragma once

#include "run.h"

/* Has the labeldec called pred resize each frame's logits to the size of that frame's truth. The
 * sources must last as long as the pipeline runs. */
void resize_logits_to_truth(GstBin *pipeline, const Source sources[2]);
