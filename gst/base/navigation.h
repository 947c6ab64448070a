/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives pointer and touch events, on their way upstream, the coordinates of an element's input. */
#pragma once

#include "meta/move.h"

/* Call it once for the source pad. Events pass unchanged until a move is noted. */
void gst_vops_navigation_install(GstPad *src);

/* Notes the matrix, from input to output, of the frame that is about to leave the pad. */
void gst_vops_navigation_note(GstPad *src, const VopsMatrix *move);

/* The same for a move that may have bends or a horizon. */
void gst_vops_navigation_note_move(GstPad *src, const GstVopsMove *move);
