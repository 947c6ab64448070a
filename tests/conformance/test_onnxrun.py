"""onnxrun between the other elements."""

import numpy as np
import pytest
from pipeline import ROOT, need_onnxrun, run, video_caps


@pytest.mark.parametrize(
    ("model", "size"),
    [("dynamic", "width=16 height=12"), ("any-batch", ""), ("halves", "")],
)
def test_a_batch_of_crops_gives_the_labels_of_single_crops(model, size):
    """The first model halves its input's size, and the last takes only batches of one."""
    need_onnxrun()
    frames = list(np.random.default_rng(0).integers(0, 256, (2, 3, 40, 60), np.uint8))

    def labels(options):
        done = run(
            'regionattach rois="2,4,20,10;30,8,12,24;40,20,18,12" '
            f"! regionresize per-region=true fit=letterbox {size} {options} "
            f"! onnxrun model={ROOT}/tests/elements/models/{model}.onnx "
            "! labeldec coordinates=source",
            frames,
            video_caps("RGB", 60, 40),
        )
        assert not done.warnings
        return np.array(done.frames)

    batched = labels("batch=true")
    np.testing.assert_array_equal(batched, labels(""))
    assert batched.shape == (6, 1, 40, 60) and set(np.unique(batched)) == {0, 1, 2, 255}
    seen = np.zeros((40, 60), bool)
    seen[8:32, 30:42] = True
    np.testing.assert_array_equal(batched[1, 0] != 255, seen)
