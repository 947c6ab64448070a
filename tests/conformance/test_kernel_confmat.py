# SPDX-License-Identifier: LGPL-2.1-or-later
"""The confusion matrix against scikit-learn, on the scalar code and on this CPU's best."""

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import confusion_matrix

from bench import content
from binding.confmat import ConfusionMatrix
from binding.core import Context

VOID = 255


@pytest.fixture(params=["scalar", "cpu"])
def context(request):
    return Context(request.param, threads=2)


@pytest.mark.parametrize("run", [1, 50])
@pytest.mark.parametrize(
    ("classes", "dtype"), [(2, np.uint8), (150, np.uint8), (847, np.uint16), (19, np.float32)]
)
def test_equals_scikit_learn(context, classes, dtype, run):
    rng = np.random.default_rng(0)
    ids = np.append(np.arange(classes), VOID)
    truth, pred = rng.choice(ids, (2, 120, 500 // run)).repeat(run, axis=2).astype(dtype)
    plan = ConfusionMatrix(classes, VOID, context).add(truth, pred)

    counted = (truth != VOID) & (pred != VOID)
    want = confusion_matrix(truth[counted], pred[counted], labels=range(classes))
    np.testing.assert_array_equal(plan.matrix(), want)
    missed = truth[(truth != VOID) & (pred == VOID)].astype(int)
    np.testing.assert_array_equal(plan.missed(), np.bincount(missed, minlength=classes))


def test_real_predictions(context):
    folder = content.DATA / "davis_car_shadow"
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    plan = ConfusionMatrix(context=context)
    for path in sorted((folder / "gt").glob("*.png")):
        truth = np.asarray(Image.open(path)) // 255
        plan.add(truth, np.asarray(Image.open(folder / "pred_osvos" / path.name)))
    assert plan.matrix().tolist() == [[15345261, 55907], [10403, 985229]]


def test_one_frame_counts_past_32_bits():
    """The batch's items overlap, so that it takes little memory."""
    items, side = 4097, 1024
    ones = np.ones(side * side + items, np.uint8)
    batch = np.lib.stride_tricks.as_strided(ones, (items, side, side, 1), (1, side, 1, 1))
    plan = ConfusionMatrix(2)
    if plan.context.implementation == "scalar":
        pytest.skip("too slow without SIMD")
    assert plan.add(batch, batch).matrix().tolist() == [[0, 0], [0, items * side * side]]
    assert plan.counts().frame.hits[1] > 2**32
