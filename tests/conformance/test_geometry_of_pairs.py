# SPDX-License-Identifier: LGPL-2.1-or-later
"""The elements that join two streams place one on the other by their recorded geometry."""

import json

import numpy as np
import pytest
from masks import blobs, full_matrix, save, sklearn_matrix
from pipeline import playing, run

LETTERBOX = "regionresize width=128 height=128 fit=letterbox"
TRUTH, PRED = blobs(2, range(5), (32, 64))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("pairs")
    padded = np.pad(PRED, ((0, 0), (16, 16), (0, 0)), constant_values=255)
    for name, masks in ("truth", TRUTH), ("pred", PRED), ("padded", padded):
        save(root / name, masks)
    return root


def scored(root, pred, truth="identity", properties="", truth_folder="truth"):
    """The matrix with its column of misses, and the warnings."""
    with playing(
        f"segconfmat name=m num-classes=5 {properties} ! appsink name=out sync=false "
        f"foldersrc location={root}/pred ! labeldec ! {pred} ! m.pred "
        f"foldersrc location={root}/{truth_folder} ! labeldec ! {truth} ! m.truth"
    ) as running:
        assert len(list(iter(running.pull, None))) == len(TRUTH)
        running.read_bus()
        report = json.loads(running.pipeline.get_by_name("m").get_property("report"))
    return full_matrix(report), running.warnings


@pytest.mark.parametrize(
    ("pred", "truth", "properties", "times"),
    [
        (LETTERBOX, "identity", "", 1),
        (LETTERBOX, "identity", "resize-pred=true", 1),
        (f"{LETTERBOX} mask-fill=3", "identity", "ignore-index=-1", 1),
        ("identity", LETTERBOX, "", 4),
        (LETTERBOX, LETTERBOX, "", 4),
        (LETTERBOX, "regionresize width=64 height=40 fit=letterbox", "", 1),
        ("regionresize width=128 height=128", "identity", "", 1),
        (f"affinewarp angle=90 expand=true ! {LETTERBOX}", "affinewarp flip=vertical", "", 1),
        ("affinewarp flip=horizontal", "identity", "geometry=source", 1),
    ],
)
def test_counts_are_those_of_the_sources(folders, pred, truth, properties, times):
    matrix, warnings = scored(folders, pred, truth, properties)
    np.testing.assert_array_equal(matrix, times * sklearn_matrix(TRUTH, PRED, 5))
    assert not warnings


@pytest.mark.parametrize("ignore_index", [11, 1000])
@pytest.mark.parametrize("last", ["identity", "labeldec coordinates=source"])
def test_truth_that_the_model_did_not_see_is_missed(folders, last, ignore_index):
    pred = f"regionresize width=64 height=64 fit=cover ! {last}"
    matrix, (warning,) = scored(folders, pred, properties=f"ignore-index={ignore_index}")
    seen = np.full_like(PRED, 255)
    seen[..., 16:48] = PRED[..., 16:48]
    np.testing.assert_array_equal(matrix, sklearn_matrix(TRUTH, seen, 5))
    assert "covers only a part of the truth" in warning
    with pytest.raises(RuntimeError, match="needs an ignore index; replace ignore-index=-1"):
        scored(folders, pred, properties="ignore-index=-1")


def test_files_that_were_letterboxed_beforehand_match_the_frame(folders):
    pred = "regionresize width=64 height=64 fit=letterbox"
    matrix, warnings = scored(folders, pred, truth_folder="padded")
    np.testing.assert_array_equal(matrix, sklearn_matrix(PRED, PRED, 5))
    assert not warnings


def test_padding_that_is_not_the_data_sets_void_gets_advice(tmp_path):
    save(tmp_path, blobs(1, [0, 10, 11], (32, 64))[0])
    side = f"foldersrc location={tmp_path} ! labeldec {{}} ! {LETTERBOX}"
    line = f"{side} ! m.pred {side} ! m.truth segconfmat name=m dataset=camvid"
    with pytest.raises(RuntimeError, match="Set the same dataset on the truth's labeldec"):
        run(line.format("", ""))
    assert run(line.format("", "dataset=camvid")).messages[-1].get_value("miou") == 1


def test_a_flip_on_one_side_leaves_a_doubt(folders):
    matrix, (warning,) = scored(folders, "affinewarp flip=horizontal")
    np.testing.assert_array_equal(matrix, sklearn_matrix(TRUTH, PRED, 5))
    assert "geometry=frame" in warning
    matrix, _ = scored(folders, "affinewarp flip=horizontal", properties="geometry=frame")
    np.testing.assert_array_equal(matrix, sklearn_matrix(TRUTH, PRED[..., ::-1], 5))


def masks_after(root, element, pad, video, other):
    done = run(
        f"foldersrc location={root}/truth ! pngdec ! {video} ! m.video "
        f"foldersrc location={root}/pred ! labeldec ! {other} ! m.{pad} "
        f"{element} name=m ! maskextract"
    )
    assert not done.warnings
    return np.array(done.frames)[:, 0]


@pytest.mark.parametrize(("element", "pad"), [("maskattach", "mask"), ("regionmerge", "regions")])
def test_a_label_stream_lands_on_the_picture(folders, element, pad):
    np.testing.assert_array_equal(masks_after(folders, element, pad, "identity", LETTERBOX), PRED)
    want = np.full((2, 40, 40), 255)
    want[:, 10:30] = PRED[:, 4:24, 8:48]
    video = "regionresize crop=8,4,40,20 width=40 height=40 fit=letterbox"
    for other in "identity", LETTERBOX:
        got = masks_after(folders, element, pad, video, other)
        np.testing.assert_array_equal(got, want)
