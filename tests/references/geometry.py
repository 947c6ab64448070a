# SPDX-License-Identifier: LGPL-2.1-or-later
"""Matrices and boxes to work with."""

import numpy as np


def about_centre(size, angle=0.0, scale=1.0, tilt=(0.0, 0.0)):
    """The matrix that scales, turns clockwise and then tilts a picture of this width and height."""
    cosine, sine = scale * np.cos(np.radians(angle)), scale * np.sin(np.radians(angle))
    to_centre = np.array([[1, 0, size[0] / 2], [0, 1, size[1] / 2], [0, 0, 1]])
    turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    return (
        to_centre @ np.array([[1, 0, 0], [0, 1, 0], [*tilt, 1]]) @ turn @ np.linalg.inv(to_centre)
    )


def random_boxes(count, width, height):
    """Rows of x, y, width and height. A box covers a ninth of the frame on average."""
    corners = np.random.default_rng(0).integers(0, (width, height), (2, count, 2))
    first, last = corners.min(axis=0), corners.max(axis=0)
    return np.hstack([first, last - first + 1]).astype(np.int32)
