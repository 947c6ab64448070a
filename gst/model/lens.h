/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A camera's calibration, in OpenCV's terms, and the positions that undo its distortion. */
#pragma once

#include <glib.h>
#include <visionops/matrix.h>

#define VOPS_MOST_COEFFICIENTS 14

typedef enum VopsLensModel {
    VOPS_LENS_PINHOLE,
    VOPS_LENS_FISHEYE,
} VopsLensModel;

/* The camera matrices have pixel centres at whole numbers. */
typedef struct VopsLens {
    VopsLensModel model;
    gboolean names_model; /* the model is stated, and not only the default */
    VopsMatrix camera;    /* of the distorted picture */
    VopsMatrix view;      /* of the undistorted one */
    VopsMatrix rotation;  /* from the first to the second, for a camera of a stereo pair */
    int count;            /* of the coefficients; the rest are zero */
    double coefficients[VOPS_MOST_COEFFICIENTS];
    int width, height; /* of the pictures that were calibrated; 0 = not known */
} VopsLens;

/* Takes fx,fy,cx,cy, or the 9 numbers of the matrix, or the 12 of a projection matrix. */
gboolean vops_camera_matrix_of(const double *numbers, gsize count, VopsMatrix *matrix,
                               GError **error);

/* Fails unless the model takes that many coefficients. */
gboolean vops_lens_set_distortion(VopsLens *lens, const double *numbers, gsize count,
                                  GError **error);

/* Scales the calibration to the same picture at another resolution. */
void vops_lens_resize(VopsLens *lens, int width, int height);

/* The samples of a VopsGrid, as OpenCV's initUndistortRectifyMap gives them. */
GBytes *vops_lens_positions(const VopsLens *lens, int width, int height, GError **error);
