/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a data set says of itself and of its categories, as opposed to its pictures and objects. */
#pragma once

#include "model/details.h"

/* Two keypoints that are drawn joined. They count from 0. */
typedef struct VopsLimb {
    guint from, to;
} VopsLimb;

/* What an object's keypoints mean. Each array is NULL if the data set does not say. An index past
 * an object's keypoints is harmless. */
typedef struct VopsSkeleton {
    GPtrArray *names;
    GArray *limbs; /* of VopsLimb */
    GArray *flips; /* of guint: the keypoint that takes each one's place in a mirror image */
} VopsSkeleton;

/* Each of these appends. */
void vops_skeleton_add_name(VopsSkeleton *skeleton, const char *name);
void vops_skeleton_add_limb(VopsSkeleton *skeleton, guint from, guint to);
void vops_skeleton_add_flip(VopsSkeleton *skeleton, guint partner);

/* Unless the skeleton has flips, pairs the keypoints whose names differ only in their side, such as
 * left_eye and right_eye, or LWrist and RWrist. */
void vops_skeleton_pair_by_names(VopsSkeleton *skeleton);

typedef struct VopsCategory {
    GQuark label;
    gint64 id; /* its number in the data set, or VOPS_NO_ID */
    VopsSkeleton skeleton;
    VopsFields fields;
} VopsCategory;

/* Reference counted, and not changed once it is shared. */
typedef struct VopsDataSetInfo {
    GPtrArray *categories; /* of VopsCategory, in the order of the file */
    GHashTable *by_label;
    VopsSkeleton skeleton; /* for the categories that have none of their own */
    VopsFields fields;
    /* What any of its objects has. YOLO needs to know before it writes the first one. */
    guint most_keypoints;
    gboolean has_outlines, has_oriented_boxes;
    gboolean has_yolo_tracks; /* it is YOLO, and its rows end in the ids of tracks */
} VopsDataSetInfo;

VopsDataSetInfo *vops_data_set_info_new(void);
VopsDataSetInfo *vops_data_set_info_ref(VopsDataSetInfo *info);
void vops_data_set_info_unref(VopsDataSetInfo *info);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsDataSetInfo, vops_data_set_info_unref)

gboolean vops_data_set_info_is_empty(const VopsDataSetInfo *info);
void vops_data_set_info_note_object(VopsDataSetInfo *info, const VopsDetails *details);

/* Of several categories with one label, the label stands for the last. */
VopsCategory *vops_data_set_info_add_category(VopsDataSetInfo *info, GQuark label);

/* The category with that label, which is added if it is new. */
VopsCategory *vops_data_set_info_category(VopsDataSetInfo *info, GQuark label);

/* The skeleton of objects with that label. It is never NULL, but may be empty. */
const VopsSkeleton *vops_data_set_info_skeleton(const VopsDataSetInfo *info, GQuark label);

/* What a data set says of one picture. */
typedef struct VopsPictureInfo {
    VopsDataSetInfo *data_set;
    VopsFields fields;
    GArray *boxes; /* of VopsBox, as the file has them */
} VopsPictureInfo;
