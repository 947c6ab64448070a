# SPDX-License-Identifier: LGPL-2.1-or-later
"""The kernels of the visionops GStreamer elements, as functions on arrays.

The functions take NumPy arrays, torch tensors and anything else that has DLPack, and return the
same kind of array on the same device. They follow torch's conventions: the axes are
`(..., channels, height, width)`, and a size is `(height, width)`. Pass `layout="hwc"` for arrays
with the channels last, such as OpenCV's. An array with two axes is one plane in either layout.

No function gives gradients. A bad argument raises `ValueError` or `TypeError` with the cause.
"""

from visionops._argmax import argmax
from visionops._confusion import ConfusionMatrix, Scores, confusion_matrix
from visionops._conv import convolve, correlate
from visionops._kernels import VERSION
from visionops._lbp import lbp_rotate
from visionops._model_input import model_crops, model_input
from visionops._resize import resize
from visionops._roisum import roi_sum, roi_variance
from visionops._runtime import (
    clear_plans,
    cpu_capability,
    last_engine,
    set_backend,
    set_num_threads,
)
from visionops._sample import Sample
from visionops._volume import resize_volume
from visionops._warp import affine_matrix, remap, warp_affine, warp_perspective
from visionops._way_back import Placement, boxes_to_input, boxes_to_source, labels_to_source
from visionops._yuv import Yuv
from visionops._zones import Zones

__version__ = VERSION

__all__ = [  # noqa: RUF022  # The reference lists them in this order.
    "resize",
    "resize_volume",
    "warp_affine",
    "warp_perspective",
    "affine_matrix",
    "remap",
    "Sample",
    "correlate",
    "convolve",
    "lbp_rotate",
    "roi_sum",
    "roi_variance",
    "Zones",
    "confusion_matrix",
    "ConfusionMatrix",
    "Scores",
    "model_input",
    "model_crops",
    "Yuv",
    "Placement",
    "argmax",
    "labels_to_source",
    "boxes_to_source",
    "boxes_to_input",
    "set_num_threads",
    "set_backend",
    "clear_plans",
    "cpu_capability",
    "last_engine",
]
