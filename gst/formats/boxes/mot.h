/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MOTChallenge's text files, and those of its relatives. */
#pragma once

#include "formats/boxes/readers.h"

/* The columns that they all share. */
enum {
    VOPS_MOT_FRAME,
    VOPS_MOT_ID,
    VOPS_MOT_LEFT,
    VOPS_MOT_CONFIDENCE = 6,
};

/* They differ in the columns after those. */
typedef enum VopsMotKind {
    VOPS_MOT_CHALLENGE, /* a class and a visibility, or a position in the world; also DanceTrack */
    VOPS_MOT_VISDRONE,  /* a class, a truncation and an occlusion */
    VOPS_MOT_UAVDT,     /* no confidence, but out-of-view, an occlusion and a class */
} VopsMotKind;

/* These look at all the rows. The table stands on the first one, before and after. */
VopsMotKind vops_mot_kind_of(VopsTable *table);
gboolean vops_is_visdrone_picture(VopsTable *table);

/* Completes a box that has the shared columns of the present row. */
void vops_mot_read_extras(const VopsTable *table, VopsMotKind kind, VopsBox *box,
                          VopsDetails *details);

/* Reads labels.txt beside gt.txt, unless there are classes already. Call it before the rows. */
gboolean vops_mot_read_labels(VopsAnnotations *annotations, const VopsTextOptions *options,
                              GError **error);

/* Gives all frames the size in the sequence's seqinfo.ini, if there is one. */
void vops_mot_read_size(VopsAnnotations *annotations);

/* VisDrone's file for one picture: x, y, w, h, score, class, truncation, occlusion. */
gboolean vops_read_visdrone_picture(VopsAnnotations *annotations, VopsAnnotated *frame,
                                    VopsTable *table, GError **error);
