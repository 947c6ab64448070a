# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a call of the Python package costs, apart from the work on the pixels."""

from collections.abc import Callable, Iterator

import numpy as np
import torch

import visionops
from bench.harness import Comparison, best_times

ALLOWED = 5e-6
SECONDS = 1.0


def tiny_calls(wrap: Callable) -> dict[str, Callable]:
    """On a picture of 4x4 pixels. `wrap` makes the kind of array that each argument is."""
    x, logits = wrap(np.zeros((4, 4), np.uint8)), wrap(np.zeros((2, 4, 4), np.float32))
    matrix, kernel = wrap(np.eye(2, 3)), wrap(np.ones((3, 3), np.float32))
    homography, boxes = wrap(np.eye(3)), wrap(np.float32([[0, 0, 2, 2]]))
    positions, out = wrap(np.zeros((4, 4, 2), np.float32)), wrap(np.zeros((2, 2), np.uint8))
    total, (_, placement) = visionops.ConfusionMatrix(4), visionops.model_input(x, (4, 4))
    return {
        "resize": lambda: visionops.resize(x, (2, 2)),
        "resize with out": lambda: visionops.resize(x, (2, 2), out=out),
        "resize_volume": lambda: visionops.resize_volume(logits, (1, 2, 2)),
        "warp_affine": lambda: visionops.warp_affine(x, matrix),
        "warp_perspective": lambda: visionops.warp_perspective(x, homography),
        "remap": lambda: visionops.remap(x, positions),
        "correlate": lambda: visionops.correlate(x, kernel),
        "lbp_rotate": lambda: visionops.lbp_rotate(x),
        "roi_sum": lambda: visionops.roi_sum(x, boxes),
        "roi_variance": lambda: visionops.roi_variance(x, boxes),
        "confusion_matrix": lambda: visionops.confusion_matrix(x, x, num_classes=4),
        "ConfusionMatrix.update": lambda: total.update(x, x),
        "model_input": lambda: visionops.model_input(x, (2, 2), mean=0.5),
        "model_crops": lambda: visionops.model_crops(x, boxes, (2, 2)),
        "argmax": lambda: visionops.argmax(logits),
        "labels_to_source": lambda: visionops.labels_to_source(logits, placement),
    }


def cost_of_a_call() -> Iterator[Comparison]:
    """Cost of a Python call: a whole call on 4x4 pixels, with its kernel, against 5 µs"""
    for library, wrap in ("NumPy", np.asarray), ("torch", torch.from_numpy):
        calls = tiny_calls(wrap)
        for name, seconds in zip(calls, best_times(calls.values(), SECONDS), strict=True):
            yield Comparison(f"`{name}`, {library}", seconds, ALLOWED, at_most=1)


GROUPS = [cost_of_a_call]
