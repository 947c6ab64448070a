/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and attaches the detections, masks and results on a GStreamer buffer.
 *
 * This header belongs to a library of its own, whose pkg-config name is visionops-meta. Positions
 * are in pixels, and the top left corner of the picture is at 0, 0. Errors have the domain
 * GST_STREAM_ERROR. Do not change a frame or a detection while another thread uses it. */
#pragma once

#include <gst/gst.h>

#define VISIONOPS_API __attribute__((visibility("default")))

G_BEGIN_DECLS

/* The type of an array's numbers. They are in the machine's byte order. */
typedef enum {
    VISIONOPS_NUMBER_UINT8,
    VISIONOPS_NUMBER_UINT16,
    VISIONOPS_NUMBER_INT32,
    VISIONOPS_NUMBER_UINT64,
    VISIONOPS_NUMBER_FLOAT64,
} VisionOpsNumber;

/* The picture in which positions are measured. */
typedef enum {
    VISIONOPS_COORDINATES_FRAME,  /* The frame as it is now. */
    VISIONOPS_COORDINATES_SOURCE, /* The picture before it was resized, cropped or warped. */
} VisionOpsCoordinates;

/* What the ids in a mask stand for. */
typedef enum {
    VISIONOPS_MASK_KIND_CLASS,    /* Each pixel has the id of its class. */
    VISIONOPS_MASK_KIND_INSTANCE, /* Each pixel has the number of its object, or 0. */
} VisionOpsMaskKind;

/* A mask or a table of results. It never changes, and it does not depend on any buffer. */
typedef struct VisionOpsArray VisionOpsArray;

/* One object: a box, and perhaps a label, an id, a confidence, points and a mask. */
typedef struct VisionOpsDetection VisionOpsDetection;

/* A buffer, together with the size of its picture. */
typedef struct VisionOpsFrame VisionOpsFrame;

/* The boxed type of an array. */
VISIONOPS_API GType visionops_array_get_type(void);

/* Makes an array that shares the bytes. The shape has one to four sides, the outermost first, so a
 * mask's shape is its height and then its width. The bytes must fit the shape exactly. */
VISIONOPS_API VisionOpsArray *visionops_array_new(VisionOpsNumber number, const int *shape,
                                                  guint n_sides, GBytes *bytes, GError **error);

/* Adds a reference. */
VISIONOPS_API VisionOpsArray *visionops_array_ref(VisionOpsArray *array);

/* Gives up a reference. */
VISIONOPS_API void visionops_array_unref(VisionOpsArray *array);

/* The type of the array's numbers. */
VISIONOPS_API VisionOpsNumber visionops_array_get_number(const VisionOpsArray *array);

/* The length of each side, the outermost first. The array owns the result. */
VISIONOPS_API const int *visionops_array_get_shape(const VisionOpsArray *array, guint *n_sides);

/* The numbers, with no gaps between rows. The array owns the result. */
VISIONOPS_API GBytes *visionops_array_get_bytes(const VisionOpsArray *array);

/* The boxed type of a detection. */
VISIONOPS_API GType visionops_detection_get_type(void);

/* Makes a detection that has only a box. */
VISIONOPS_API VisionOpsDetection *visionops_detection_new(double x, double y, double width,
                                                          double height);

/* Adds a reference. */
VISIONOPS_API VisionOpsDetection *visionops_detection_ref(VisionOpsDetection *detection);

/* Gives up a reference. */
VISIONOPS_API void visionops_detection_unref(VisionOpsDetection *detection);

/* The top left corner of the box, and its size. */
VISIONOPS_API void visionops_detection_get_box(const VisionOpsDetection *detection, double *x,
                                               double *y, double *width, double *height);

/* The name of the object's class, or NULL. */
VISIONOPS_API const char *visionops_detection_get_label(const VisionOpsDetection *detection);

/* Sets the name of the object's class. NULL removes it. */
VISIONOPS_API void visionops_detection_set_label(VisionOpsDetection *detection, const char *label);

/* Gives the id of the object's track. Returns FALSE if it has none. */
VISIONOPS_API gboolean visionops_detection_get_id(const VisionOpsDetection *detection, gint64 *id);

/* Sets the id of the object's track. G_MININT64 removes it. */
VISIONOPS_API void visionops_detection_set_id(VisionOpsDetection *detection, gint64 id);

/* The detector's confidence, or NaN. */
VISIONOPS_API double visionops_detection_get_confidence(const VisionOpsDetection *detection);

/* Sets the detector's confidence. NaN removes it. */
VISIONOPS_API void visionops_detection_set_confidence(VisionOpsDetection *detection,
                                                      double confidence);

/* The x, y and visibility of each keypoint. The detection owns the result. */
VISIONOPS_API const double *visionops_detection_get_keypoints(const VisionOpsDetection *detection,
                                                              guint *n_values);

/* Sets the keypoints, from three values for each. A visibility is 0 if the keypoint is absent, 1 if
 * it is hidden and 2 if it is visible. A model gives a confidence instead. */
VISIONOPS_API void visionops_detection_set_keypoints(VisionOpsDetection *detection,
                                                     const double *values, guint n_values);

/* The number of polygons in the object's outline. */
VISIONOPS_API guint visionops_detection_get_n_polygons(const VisionOpsDetection *detection);

/* The x and y of each corner of one polygon. The detection owns the result. */
VISIONOPS_API const double *visionops_detection_get_polygon(const VisionOpsDetection *detection,
                                                            guint index, guint *n_values);

/* Adds a polygon to the object's outline, from the x and y of three or more corners. */
VISIONOPS_API void visionops_detection_add_polygon(VisionOpsDetection *detection,
                                                   const double *values, guint n_values);

/* The x and y of the four corners of the object's oriented box. There are no values if it has none.
 * The detection owns the result. */
VISIONOPS_API const double *visionops_detection_get_corners(const VisionOpsDetection *detection,
                                                            guint *n_values);

/* Sets the oriented box, from the x and y of four corners that follow one another around it. */
VISIONOPS_API void visionops_detection_set_corners(VisionOpsDetection *detection,
                                                   const double *values, guint n_values);

/* A new reference to the object's mask, or NULL if it has none. The mask of a detection that was
 * read has the size of the picture. It is 1 on the object, also where others hide it, and else 0.
 */
VISIONOPS_API VisionOpsArray *visionops_detection_get_mask(const VisionOpsDetection *detection);

/* Sets the object's mask, which is not 0 on the object. It has 8 or 16 bits and any size, and is
 * stretched over the whole frame. NULL removes it. */
VISIONOPS_API void visionops_detection_set_mask(VisionOpsDetection *detection,
                                                VisionOpsArray *mask);

/* The object's number in the instance mask of the frame that it was read from, or 0. */
VISIONOPS_API guint visionops_detection_get_instance(const VisionOpsDetection *detection);

/* The boxed type of a frame. */
VISIONOPS_API GType visionops_frame_get_type(void);

/* Makes a frame, which takes over the caller's reference to the buffer. The size comes from the
 * caps. If they are NULL or are not those of a picture, call visionops_frame_set_size(). */
VISIONOPS_API VisionOpsFrame *visionops_frame_new(GstBuffer *buffer, const GstCaps *caps);

/* Adds a reference. */
VISIONOPS_API VisionOpsFrame *visionops_frame_ref(VisionOpsFrame *frame);

/* Gives up a reference. */
VISIONOPS_API void visionops_frame_unref(VisionOpsFrame *frame);

/* The size of the picture. It is 0 by 0 while it is not known. */
VISIONOPS_API void visionops_frame_get_size(const VisionOpsFrame *frame, int *width, int *height);

/* Sets the size of the picture, which the caps of a tensor do not tell. */
VISIONOPS_API void visionops_frame_set_size(VisionOpsFrame *frame, int width, int height);

/* The buffer with all that has been attached. The frame owns the result.
 *
 * Attaching never changes a buffer that others hold too. The frame then goes on with a new buffer,
 * which shares the pixels of the first. So ask for the buffer after attaching, and push that. */
VISIONOPS_API GstBuffer *visionops_frame_get_buffer(const VisionOpsFrame *frame);

/* A new array of the frame's detections, with those that other plugins have attached. In the
 * source's coordinates, an object that lies wholly in the padding is left out. Fails if another
 * element has moved the picture and has not moved the detections. */
VISIONOPS_API GPtrArray *visionops_frame_get_detections(const VisionOpsFrame *frame,
                                                        VisionOpsCoordinates coordinates,
                                                        GError **error);

/* Attaches detections in the frame's coordinates, after those that it has. Among these, a later
 * mask lies over an earlier one. If this fails, nothing is attached. */
VISIONOPS_API gboolean visionops_frame_attach_detections(VisionOpsFrame *frame,
                                                         VisionOpsDetection *const *detections,
                                                         guint count, GError **error);

/* A new array with the frame's mask of that kind, at the size of the frame or of its source.
 * Returns NULL and sets no error if there is no such mask. blank, which may be NULL, gets the id of
 * the pixels that the mask says nothing about. */
VISIONOPS_API VisionOpsArray *visionops_frame_get_mask(const VisionOpsFrame *frame,
                                                       VisionOpsMaskKind kind,
                                                       VisionOpsCoordinates coordinates, int *blank,
                                                       GError **error);

/* Attaches a mask in place of those of its kind. It has 8 or 16 bits and any size, and is stretched
 * over the whole frame. ignore_index is the id of pixels that have no class, or -1. */
VISIONOPS_API gboolean visionops_frame_attach_mask(VisionOpsFrame *frame, VisionOpsMaskKind kind,
                                                   VisionOpsArray *mask, int ignore_index,
                                                   GError **error);

/* Maps pairs of x and y from the frame to its source, and returns a new array with a row for each.
 * item is the picture's index in a batch, and else 0. A point that has no place in the source's
 * plane gives NaN. A frame that has no record of a move is its own source. */
VISIONOPS_API VisionOpsArray *visionops_frame_map_to_source(const VisionOpsFrame *frame, int item,
                                                            const double *values, guint n_values,
                                                            GError **error);

/* A copy of the results that an element has left on the frame, or NULL. The element is "roisum" for
 * sums or "segconfmat" for scores. The structure is like that of the element's message. */
VISIONOPS_API GstStructure *visionops_frame_get_results(const VisionOpsFrame *frame,
                                                        const char *element);

/* Attaches results in place of earlier ones. The structure is named "roisum" or "segconfmat". */
VISIONOPS_API gboolean visionops_frame_attach_results(VisionOpsFrame *frame,
                                                      const GstStructure *results, GError **error);

/* A new array for one table of the results, such as "sums" or "matrix". The results may come from a
 * frame, from a message or from the property stats. Fails if they have no such table. */
VISIONOPS_API VisionOpsArray *visionops_get_table(const GstStructure *results, const char *field,
                                                  GError **error);

/* Reads a frame, or attaches to it, on the streaming thread. */
typedef void (*VisionOpsProbeFunc)(VisionOpsFrame *frame, gpointer user_data);

/* Calls the function for each buffer that passes the pad. What it attaches travels on with the
 * buffer. Returns an id for gst_pad_remove_probe(). */
VISIONOPS_API gulong visionops_add_probe(GstPad *pad, VisionOpsProbeFunc func, gpointer user_data,
                                         GDestroyNotify destroy);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VisionOpsArray, visionops_array_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VisionOpsDetection, visionops_detection_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VisionOpsFrame, visionops_frame_unref)

G_END_DECLS
