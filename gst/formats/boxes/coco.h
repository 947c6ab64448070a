/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What COCO's reader and writer agree on about the fields that are carried from one to the other.
 *
 * A picture's field "id" is its id. An annotation's id is that of its box, unless the object has a
 * field "id". An object has a field "category_id" only if its label stands for another category of
 * the same name, as in Roboflow's files. */
#pragma once

/* The field "attributes" of a rectangle that CVAT has turned begins with this, and then a 0. */
#define VOPS_COCO_ROTATION "{\"rotation\":"
