# SPDX-License-Identifier: LGPL-2.1-or-later
"""The confusion matrix, and the scores that follow from it."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._arguments import LARGEST_SIDE, Array, whole_number
from visionops._images import LARGEST_EXACT_FLOAT, Image, check_same_device
from visionops._kinds import kind_of, like
from visionops._runtime import Context
from visionops._views import HOST, PLANES

MOST_CLASSES = 4096
ROW_LENGTH = 4096

# Stands in for the ignore index where the caller gives only a mask. No real label is near it.
MASKED = 1 - LARGEST_EXACT_FLOAT

# A confusion matrix with one more row, which counts the predictions that are the ignore index.
Counts = NDArray[np.int64]


def _plan(context: "_kernels.Context", classes: int | None, ignored: int | None) -> "_kernels.Plan":
    count = 0 if classes is None else whole_number(classes, "num_classes", 1, MOST_CLASSES)
    index = 0 if ignored is None else whole_number(ignored, "ignore_index", MASKED, -MASKED)
    return _kernels.confmat_create(context, count, ignored is not None, index)


def _counts_of(plan: "_kernels.Plan") -> Counts:
    classes, numbers = _kernels.confmat_counts(plan)
    return np.frombuffer(numbers, np.int64).reshape(classes + 1, classes)


def _sum_of(first: Counts, second: Counts) -> Counts:
    """The two may differ in their number of classes."""
    larger, smaller = (first, second) if len(first) >= len(second) else (second, first)
    total, classes = larger.copy(), smaller.shape[1]
    total[:classes, :classes] += smaller[:-1]
    total[-1, :classes] += smaller[-1]
    return total


def _shape_of(pred: Any, truth: Any) -> tuple[int, ...]:
    kind_of(pred, "pred")
    kind_of(truth, "truth")
    if pred.shape != truth.shape:
        raise ValueError(
            f"pred has the shape {tuple(pred.shape)}, but truth has {tuple(truth.shape)}. "
            "Both must hold class ids, so take the argmax of logits first"
        )
    return cast(tuple[int, ...], truth.shape)


def _is_picture(shape: tuple[int, ...]) -> bool:
    return len(shape) >= 2 and 0 < shape[-1] <= LARGEST_SIDE and 0 < shape[-2] <= LARGEST_SIDE


def _pictures_of(labels: Any, name: str) -> Iterator[Any]:
    """Labels of any shape, such as a flat list of points, in pieces that the library takes."""
    if _is_picture(labels.shape):
        yield labels
        return
    kind = kind_of(labels, name)
    flat = kind.library.reshape(kind.adopt(labels, name), (-1,))
    whole = flat.shape[0] // ROW_LENGTH * ROW_LENGTH
    if whole:
        yield kind.library.reshape(flat[:whole], (-1, 1, ROW_LENGTH))
    if whole < flat.shape[0]:
        yield kind.library.reshape(flat[whole:], (1, -1))


def _read(pred: Any, truth: Any) -> tuple[Image, Image]:
    # An integer that float32 cannot hold is no class either way, and the library says so.
    predicted = Image(pred, PLANES, "pred", check_range=False)
    true = Image(truth, PLANES, "truth", check_range=False)
    check_same_device(predicted, true, "pred and truth")
    return predicted, true


def _masked(truth: Any, ignore_mask: Any, ignore_index: int) -> Any:
    kind = kind_of(truth, "truth")
    if kind_of(ignore_mask, "ignore_mask") is not kind:
        raise TypeError("ignore_mask must be the same kind of array as truth")
    mask = kind.adopt(ignore_mask, "ignore_mask")
    if kind.dtype_of(mask) != "bool" or mask.shape != truth.shape:
        raise ValueError(f"ignore_mask must be bool, with the shape {tuple(truth.shape)} of truth")
    labels = kind.copy(kind.adopt(truth, "truth"), "float32")
    return kind.library.where(mask, float(ignore_index), labels)


def _count(
    pred: Any, truth: Any, classes: int | None, ignore_index: int | None, ignore_mask: Any
) -> Counts:
    _shape_of(pred, truth)
    if ignore_mask is not None:
        ignore_index = MASKED if ignore_index is None else ignore_index
        truth = _masked(truth, ignore_mask, ignore_index)
    total = None
    for pair in zip(_pictures_of(pred, "pred"), _pictures_of(truth, "truth"), strict=True):
        predicted, true = _read(*pair)
        context = true.context()
        # A plan that grows would remember how many classes an earlier call had.
        options = classes, ignore_index
        plan = context.cached(_plan, *options) if classes else _plan(context.handle, *options)
        _kernels.confmat_reset(plan)
        if true.view.items:
            _kernels.confmat_add(plan, true.handle, predicted.handle)
        total = _counts_of(plan) if total is None else _sum_of(total, _counts_of(plan))
    return _no_counts(classes) if total is None else total


def _no_counts(classes: int | None) -> Counts:
    return np.zeros(((classes or 0) + 1, classes or 0), np.int64)


def confusion_matrix(
    pred: Array,
    truth: Any,
    *,
    num_classes: int | None = None,
    ignore_index: int | None = None,
    ignore_mask: Any = None,
) -> Array:
    """Counts how often each true class was predicted as each class.

    Args:
        pred: The predicted class ids, of any shape.
        truth: The true class ids, of the same shape.
        num_classes: The number of classes. By default it is one more than the largest id. An id
            outside the classes raises `ValueError`.
        ignore_index: Pixels whose truth is this id are not counted. A prediction of it has no
            column; `ConfusionMatrix` scores it as a miss.
        ignore_mask: A bool array of the same shape. Pixels where it is true are not counted.

    Returns:
        The int64 counts, with a row for each true class and a column for each predicted class.
    """
    counts = _count(pred, truth, num_classes, ignore_index, ignore_mask)
    return cast(Array, like(counts[:-1], pred))


@dataclass(frozen=True)
class Scores:
    """The scores of a confusion matrix, as `segconfmat` defines them. An undefined one is NaN."""

    pixels: int
    """The number of pixels that were counted."""
    miou: float
    """The mean IoU of the classes that occur in the truth or in the prediction."""
    pixel_accuracy: float
    """The share of the pixels that are right."""
    mean_accuracy: float
    """The mean recall of the classes that occur in the truth."""
    mean_dice: float
    """The mean Dice score of the same classes as `miou`."""
    fw_iou: float
    """The mean IoU, with each class weighted by its true pixels."""
    kappa: float
    """Cohen's kappa."""
    iou: NDArray[np.float64]
    """The intersection over union of each class."""
    dice: NDArray[np.float64]
    """The Dice score of each class."""


def _mean_of_defined(values: NDArray[np.float64]) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else math.nan


@np.errstate(invalid="ignore", divide="ignore")
def _scores_of(counts: Counts) -> Scores:
    matrix = counts[:-1]
    hits, predicted = matrix.diagonal(), matrix.sum(axis=0)
    true = matrix.sum(axis=1) + counts[-1]
    pixels = true.sum()
    iou, dice = hits / (true + predicted - hits), 2 * hits / (true + predicted)
    accuracy = hits.sum() / pixels
    chance = (true / pixels) @ (predicted / pixels)
    return Scores(
        pixels=int(pixels),
        miou=_mean_of_defined(iou),
        pixel_accuracy=float(accuracy),
        mean_accuracy=_mean_of_defined(hits / true),
        mean_dice=_mean_of_defined(dice),
        fw_iou=float(np.nansum(true * iou) / pixels),
        kappa=float((accuracy - chance) / (1 - chance)),
        iou=iou,
        dice=dice,
    )


class ConfusionMatrix:
    """A confusion matrix that adds up many pictures.

    The arguments are those of `confusion_matrix`. It can be pickled, and `a + b` merges two
    exactly, so each worker of an evaluation can keep its own.
    """

    def __init__(self, num_classes: int | None = None, *, ignore_index: int | None = None) -> None:
        self._options = num_classes, ignore_index
        self._lock = threading.Lock()
        # The plans hold the running counts, so they cannot be those that a thread shares.
        self._plans: dict[int, tuple[Context, _kernels.Plan]] = {}
        self._plan_on(HOST)
        self._other_counts = _no_counts(num_classes)

    def _plan_on(self, device: int) -> tuple[Context, "_kernels.Plan"]:
        if device not in self._plans:
            context = Context(device)
            self._plans[device] = context, _plan(context.handle, *self._options)
        return self._plans[device]

    def update(self, pred: Any, truth: Any, *, ignore_mask: Any = None) -> None:
        """Counts a picture or a batch. If this raises an error, none of it has been counted."""
        if ignore_mask is not None or not _is_picture(_shape_of(pred, truth)):
            counts = _count(pred, truth, *self._options, ignore_mask)
            with self._lock:
                self._other_counts = _sum_of(self._other_counts, counts)
            return
        predicted, true = _read(pred, truth)
        with self._lock:
            context, plan = self._plan_on(true.view.device)
            if true.view.device != HOST:
                true.join_stream(context)
            if true.view.items:
                _kernels.confmat_add(plan, true.handle, predicted.handle)

    def _counts(self) -> Counts:
        with self._lock:
            total = self._other_counts
            for _, plan in self._plans.values():
                total = _sum_of(total, _counts_of(plan))
            return total

    def matrix(self) -> NDArray[np.int64]:
        """Gives the counts so far as a NumPy array, with a row for each true class."""
        return self._counts()[:-1]

    def scores(self) -> Scores:
        """Gives the scores of the counts so far."""
        return _scores_of(self._counts())

    def reset(self) -> None:
        """Forgets all counts."""
        with self._lock:
            self._plans.clear()
            self._other_counts = _no_counts(self._options[0])

    def __add__(self, other: "ConfusionMatrix") -> "ConfusionMatrix":
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        if self._options != other._options:
            raise ValueError("matrices merge only if num_classes and ignore_index are the same")
        return _restored(*self._options, _sum_of(self._counts(), other._counts()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (*self._options, self._counts())


def _restored(classes: int | None, ignore_index: int | None, counts: Counts) -> ConfusionMatrix:
    matrix = ConfusionMatrix(classes, ignore_index=ignore_index)
    matrix._other_counts = counts
    return matrix
