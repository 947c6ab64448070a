# SPDX-License-Identifier: LGPL-2.1-or-later
"""The confusion matrix, and the scores that follow from it."""

import math
import threading
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._arguments import Array, whole_number
from visionops._counting import (
    MOST_CLASSES,
    Counts,
    count,
    counts_of,
    is_picture,
    make_plan,
    no_counts,
    read_frame,
    sum_of,
)
from visionops._images import Image
from visionops._kinds import kind_of
from visionops._runtime import Context
from visionops._views import HOST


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
    if num_classes is not None:
        whole_number(num_classes, "num_classes", 1, MOST_CLASSES)
    counts = count(pred, truth, ignore_mask, num_classes, ignore_index)
    return cast(Array, kind_of(pred, "pred").from_host(counts[:-1], pred))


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
        # There is one for each device and for each value that stands for the ignored pixels.
        self._plans: dict[tuple[int, int | None], tuple[Context, _kernels.Plan]] = {}
        self._add_plan(HOST, ignore_index)
        # The form of the last NumPy arrays that were counted in place, with their plan and their
        # descriptions. Arrays of the same form need no checks.
        self._last: tuple[object, Context, _kernels.Plan, bytes, bytes] | None = None
        self._other_counts = no_counts(num_classes)

    def _add_plan(self, device: int, ignored: int | None) -> tuple[Context, "_kernels.Plan"]:
        context = Context(device)
        self._plans[device, ignored] = context, make_plan(context.handle, self._options[0], ignored)
        return self._plans[device, ignored]

    def update(self, pred: Any, truth: Any, *, ignore_mask: Any = None) -> None:
        """Counts a picture or a batch. If this raises an error, none of it has been counted."""
        form = None
        if type(pred) is type(truth) is np.ndarray and ignore_mask is None:
            form = pred.shape, pred.strides, pred.dtype, truth.shape, truth.strides, truth.dtype
            with self._lock:
                if self._last and self._last[0] == form:
                    _, context, plan, of_truth, of_pred = self._last
                    context.follow_thread_limit()
                    first = _kernels.address_of(truth), of_truth
                    _kernels.confmat_add(plan, first, (_kernels.address_of(pred), of_pred))
                    return
        self._check_and_update(pred, truth, ignore_mask, form)

    def _check_and_update(self, pred: Any, truth: Any, ignore_mask: Any, form: object) -> None:
        classes, ignored = self._options
        if not is_picture(pred, truth, ignore_mask):
            counts = count(pred, truth, ignore_mask, classes, ignored)
            with self._lock:
                self._other_counts = sum_of(self._other_counts, counts)
            return
        true, first, second, ignored, owner = read_frame(pred, truth, ignore_mask, classes, ignored)
        key = true.view.device, ignored
        with self._lock:
            context, plan = self._plans.get(key) or self._add_plan(*key)
            context.follow_thread_limit()
            if true.view.device != HOST:
                true.join_stream(context)
            if true.view.items:
                _kernels.confmat_add(plan, first, second)
                is_pred_in_place = isinstance(owner, Image) and owner.array is pred
                if form and is_pred_in_place and true.array is truth:
                    self._last = form, context, plan, first[1], second[1]

    def _counts(self) -> Counts:
        with self._lock:
            total = self._other_counts
            for _, plan in self._plans.values():
                total = sum_of(total, counts_of(plan))
            return total

    def matrix(self) -> NDArray[np.int64]:
        """Gives the counts so far as a NumPy array, with a row for each true class."""
        return self._counts()[:-1]

    def missed(self) -> NDArray[np.int64]:
        """Gives for each true class how often `ignore_index` was predicted. The matrix has no
        column for that, and the scores count it as wrong."""
        return np.array(self._counts()[-1])

    def scores(self) -> Scores:
        """Gives the scores of the counts so far."""
        return _scores_of(self._counts())

    def reset(self) -> None:
        """Forgets all counts."""
        with self._lock:
            self._plans.clear()
            self._last = None
            self._other_counts = no_counts(self._options[0])

    def __add__(self, other: "ConfusionMatrix") -> "ConfusionMatrix":
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        if self._options != other._options:
            raise ValueError("matrices merge only if num_classes and ignore_index are the same")
        return _restored(*self._options, sum_of(self._counts(), other._counts()))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (*self._options, self._counts())


def _restored(classes: int | None, ignore_index: int | None, counts: Counts) -> ConfusionMatrix:
    matrix = ConfusionMatrix(classes, ignore_index=ignore_index)
    matrix._other_counts = counts
    return matrix
