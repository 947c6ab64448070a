/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caps of a pad that tensorinput.h describes: those that it offers, and those that its element
 * gets. */
#pragma once

#include "base/tensorinput.h"

/* The two are the same unless samples are converted. */
typedef struct GstVopsTypeChange {
    GstVopsTensorType given, chosen;
} GstVopsTypeChange;

/* The caps that the element gets for a tensor's fixed, static caps. */
GstCaps *gst_vops_tensor_forms_adapt(GstPad *sink, GstVopsTypeChoice choose,
                                     const GstStructure *fields, GstVopsTypeChange *types);

/* Answers a query about caps that passes the pad. Gives FALSE if the query must go on as usual. */
gboolean gst_vops_tensor_forms_answer(GstPad *sink, GstVopsTypeChoice choose, GstQuery *query,
                                      gboolean goes_upstream);
