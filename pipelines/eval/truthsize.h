/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of --resize-pred that comes before the argmax. */
#pragma once

#include "run.h"
#include "util/image/picture.h"

typedef struct Size {
    int width, height; /* 0 if it is not known, and labeldec then keeps the logits' own */
} Size;

/* Of a picture or an array. */
Size size_of_file(const char *path, VopsExifUse exif);

/* Has the labeldec called pred resize each frame's logits to the size of that frame's truth. The
 * sources must last as long as the pipeline runs. */
void resize_logits_to_truth(GstBin *pipeline, const Source sources[2]);
