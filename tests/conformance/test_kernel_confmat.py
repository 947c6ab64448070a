# SPDX-License-Identifier: LGPL-2.1-or-later
"""The confusion matrix against scikit-learn, on the scalar code and on this CPU's best."""

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import confusion_matrix

import visionops
from bench import content

VOID = 255


@pytest.mark.parametrize("run", [1, 50])
@pytest.mark.parametrize(
    ("classes", "dtype"),
    [
        (2, np.uint8),
        (150, np.uint8),
        (847, np.uint16),
        (19, np.float32),
        (150, np.int64),
        (847, np.int32),
    ],
)
def test_equals_scikit_learn(backend, classes, dtype, run):
    rng = np.random.default_rng(0)
    ids = np.append(np.arange(classes), VOID)
    truth, pred = rng.choice(ids, (2, 120, 500 // run)).repeat(run, axis=2).astype(dtype)
    visionops.set_num_threads(2)
    total = visionops.ConfusionMatrix(classes, ignore_index=VOID)
    total.update(pred, truth)

    counted = (truth != VOID) & (pred != VOID)
    want = confusion_matrix(truth[counted], pred[counted], labels=range(classes))
    np.testing.assert_array_equal(total.matrix(), want)
    missed = truth[(truth != VOID) & (pred == VOID)].astype(int)
    np.testing.assert_array_equal(total.missed(), np.bincount(missed, minlength=classes))


def test_real_predictions(backend):
    folder = content.DATA / "davis_car_shadow"
    if not folder.exists():
        pytest.skip(f"{folder} is absent")
    visionops.set_num_threads(2)
    total = visionops.ConfusionMatrix()
    for path in sorted((folder / "gt").glob("*.png")):
        truth = np.asarray(Image.open(path)) // 255
        total.update(np.asarray(Image.open(folder / "pred_osvos" / path.name)), truth)
    assert total.matrix().tolist() == [[15345261, 55907], [10403, 985229]]


def test_one_frame_counts_past_32_bits():
    """The batch's items overlap, so that it takes little memory."""
    items, side = 4097, 1024
    ones = np.ones(side * side + items, np.uint8)
    batch = np.lib.stride_tricks.as_strided(ones, (items, side, side), (1, side, 1))
    if visionops.cpu_capability() == "scalar":
        pytest.skip("too slow without SIMD")
    matrix = visionops.confusion_matrix(batch, batch, num_classes=2)
    assert matrix.tolist() == [[0, 0], [0, items * side * side]]
