/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One picture's PASCAL VOC XML. Each function appends. */
#pragma once

#include "formats/boxes/loggedframe.h"

#define VOPS_VOC_END "</annotation>\n"

/* All that comes before the objects. */
void vops_print_voc_picture(GString *out, const VopsLoggedFrame *frame, const char *file_name);

/* With keeps_shapes, polygons are written as Roboflow does, and oriented boxes as roLabelImg does.
 */
void vops_print_voc_objects(GString *out, const VopsLoggedFrame *frame, gboolean keeps_shapes);
