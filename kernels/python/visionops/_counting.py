# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counting pairs of labels, whatever their shape and dtype."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._arguments import LARGEST_SIDE, whole_number
from visionops._images import LARGEST_EXACT_FLOAT, SAMPLE_DTYPES, Image, check_same_device
from visionops._kinds import kind_of
from visionops._views import HOST, PLANES, dense_view

MOST_CLASSES = 4096
ROW_LENGTH = 4096

# Stands in for the ignore index where the caller gives only a mask. No real label is near it.
MASKED = 1 - LARGEST_EXACT_FLOAT

# The size of each dtype that the extension can narrow.
LABEL_SIZES = {"uint8": 1, "uint16": 2, "int32": 4, "int64": 8}
LABEL_DTYPES = SAMPLE_DTYPES | frozenset(LABEL_SIZES)
MASK_DTYPES = frozenset(["bool"])
# The largest value of each narrow dtype stands for the ignored pixels.
NARROW_TOPS = {"uint8": 255, "uint16": 65535}

# A confusion matrix with one more row, which counts the predictions that are the ignore index.
Counts = NDArray[np.int64]


def make_plan(
    context: "_kernels.Context", classes: int | None, ignored: int | None
) -> "_kernels.Plan":
    count = 0 if classes is None else whole_number(classes, "num_classes", 1, MOST_CLASSES)
    return _kernels.confmat_create(context, count, ignored is not None, _index_of(ignored))


def _index_of(ignored: int | None) -> int:
    return 0 if ignored is None else whole_number(ignored, "ignore_index", MASKED, -MASKED)


def counts_of(plan: "_kernels.Plan") -> Counts:
    classes, numbers = _kernels.confmat_counts(plan)
    return np.ndarray((classes + 1, classes), np.int64, numbers)


def no_counts(classes: int | None) -> Counts:
    return np.zeros(((classes or 0) + 1, classes or 0), np.int64)


def sum_of(first: Counts, second: Counts) -> Counts:
    """The two may differ in their number of classes."""
    larger, smaller = (first, second) if len(first) >= len(second) else (second, first)
    total, classes = larger.copy(), smaller.shape[1]
    total[:classes, :classes] += smaller[:-1]
    total[-1, :classes] += smaller[-1]
    return total


def is_picture(pred: Any, truth: Any, ignore_mask: Any) -> bool:
    """Checks that the three go together, and tells whether the library takes their shape."""
    kind, shape = kind_of(truth, "truth"), truth.shape
    if type(pred) is not type(truth):
        kind_of(pred, "pred")
    if pred.shape != shape:
        raise ValueError(
            f"pred has the shape {tuple(pred.shape)}, but truth has {tuple(shape)}. "
            "Both must hold class ids, so take the argmax of logits first"
        )
    if ignore_mask is not None:
        if kind_of(ignore_mask, "ignore_mask") is not kind:
            raise TypeError("ignore_mask must be the same kind of array as truth")
        mask = kind.adopt(ignore_mask, "ignore_mask")
        if kind.dtype_of(mask) != "bool" or mask.shape != shape:
            raise ValueError(f"ignore_mask must be bool, with the shape {tuple(shape)} of truth")
    return len(shape) >= 2 and 0 < shape[-1] <= LARGEST_SIDE and 0 < shape[-2] <= LARGEST_SIDE


def _pictures_of(labels: Any, name: str) -> Iterator[Any]:
    """Labels of any shape, such as a flat list of points, in pieces that the library takes."""
    kind = kind_of(labels, name)
    flat = kind.library.reshape(kind.adopt(labels, name), (-1,))
    whole = flat.shape[0] // ROW_LENGTH * ROW_LENGTH
    if whole:
        yield kind.library.reshape(flat[:whole], (-1, 1, ROW_LENGTH))
    if whole < flat.shape[0]:
        yield kind.library.reshape(flat[whole:], (1, -1))


# The truth, which says where to count; the handles of the truth and the prediction; the ignore
# index that goes with those handles; and what owns their memory.
Frame = tuple[Image, tuple[int, bytes], tuple[int, bytes], int | None, object]


def _narrowed(
    pred: Image, truth: Image, ignore_mask: Any, classes: int | None, ignored: int | None
) -> Frame | None:
    """Gives None if the arrays are not plain ones on the CPU, or a label is out of all range."""
    mask = None if ignore_mask is None else Image(ignore_mask, PLANES, "ignore_mask", MASK_DTYPES)
    view, sizes = truth.view, (LABEL_SIZES.get(pred.view.dtype), LABEL_SIZES.get(truth.view.dtype))
    if not (sizes[0] and sizes[1] and view.device == HOST and view.is_gapless):
        return None
    if not pred.view.is_gapless or (
        mask and (mask.view.device != HOST or not mask.view.is_gapless)
    ):
        return None
    count, mask_address = math.prod(view.shape), mask.handle[0] if mask else 0
    for dtype, top in NARROW_TOPS.items():
        if classes and classes > top:
            continue
        size, both = LABEL_SIZES[dtype], np.empty(2 * count, dtype)
        first = _kernels.address_of(both)
        second, rest = first + count * size, (size, ignored is not None, _index_of(ignored))
        if _kernels.narrow_labels(
            count, truth.handle[0], sizes[1], mask_address, first, *rest
        ) and _kernels.narrow_labels(count, pred.handle[0], sizes[0], 0, second, *rest):
            narrow = dense_view(
                view.leading, 1, view.height, view.width, dtype, HOST, PLANES, False
            )
            return truth, (first, narrow.description), (second, narrow.description), top, both
    return None


def read_frame(
    pred: Any, truth: Any, ignore_mask: Any, classes: int | None, ignored: int | None
) -> Frame:
    """Takes arrays for which `is_picture` holds."""
    # An integer that float32 cannot hold is no class either way, and the library says so.
    predicted = Image(pred, PLANES, "pred", LABEL_DTYPES, False)
    true = Image(truth, PLANES, "truth", LABEL_DTYPES, False)
    check_same_device(predicted, true, "pred and truth")
    if ignore_mask is not None or not (predicted.view.description and true.view.description):
        if frame := _narrowed(predicted, true, ignore_mask, classes, ignored):
            return frame
        labels, kind = true.array, true.kind
        if ignore_mask is not None:
            ignored = MASKED if ignored is None else _index_of(ignored)
            mask = kind.adopt(ignore_mask, "ignore_mask")
            labels = kind.library.where(mask, float(ignored), kind.copy(labels, "float32"))
        predicted = Image(predicted.array, PLANES, "pred", check_range=False)
        true = Image(labels, PLANES, "truth", check_range=False)
    return true, true.handle, predicted.handle, ignored, predicted


def _count_picture(
    pred: Any, truth: Any, ignore_mask: Any, classes: int | None, ignored: int | None
) -> Counts:
    true, first, second, ignored, _owner = read_frame(pred, truth, ignore_mask, classes, ignored)
    plan = true.context().cached(make_plan, classes, ignored)
    _kernels.confmat_reset(plan)
    if true.view.items:
        _kernels.confmat_add(plan, first, second)
    return counts_of(plan)


def count(
    pred: Any, truth: Any, ignore_mask: Any, classes: int | None, ignored: int | None
) -> Counts:
    if is_picture(pred, truth, ignore_mask):
        return _count_picture(pred, truth, ignore_mask, classes, ignored)
    total = no_counts(classes)
    masks = None if ignore_mask is None else _pictures_of(ignore_mask, "ignore_mask")
    for predicted, true in zip(
        _pictures_of(pred, "pred"), _pictures_of(truth, "truth"), strict=True
    ):
        mask = next(masks) if masks else None
        total = sum_of(total, _count_picture(predicted, true, mask, classes, ignored))
    return total
