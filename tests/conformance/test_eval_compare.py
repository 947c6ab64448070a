# SPDX-License-Identifier: LGPL-2.1-or-later
"""visionops-eval compare."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from masks import EVAL, blobs, command, report_of, save, sklearn_matrix
from pipeline import ROOT
from scipy.stats import bootstrap

FRAMES = 30
RELEASED = ROOT / "tests/release/0.1.0/files"


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """B is better on most frames, and worse on two."""
    root = tmp_path_factory.mktemp("models")
    truth, a = blobs(FRAMES, range(4), (24, 32))
    b = a.copy()
    b[:, :9] = truth[:, :9]
    b[7, 12:] = 0
    b[20, 20:] = 1
    for name, masks in ("truth", truth), ("a", a), ("b", b):
        save(root / name, masks)
    for name in "ab":
        command(root / name, root / "truth", "--json", root / f"{name}.json")
    matrices = [
        np.array([sklearn_matrix([t], [p], 4)[:, :4] for t, p in zip(truth, side, strict=True)])
        for side in (a, b)
    ]
    return root, matrices


def ious(matrix):
    hits = np.diagonal(matrix, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        return hits / (matrix.sum(-1) + matrix.sum(-2) - hits)


def test_the_differences_and_the_paired_interval(models):
    root, (a, b) = models
    ours = report_of("compare", root / "a.json", root / "b.json", "--bootstrap=20000")
    by_class = ious(b.sum(0)) - ious(a.sum(0))
    assert ours["miou_difference"] == pytest.approx(by_class.mean(), abs=1e-8)
    assert [row["iou_difference"] for row in ours["classes"]] == pytest.approx(by_class, abs=1e-8)

    by_frame = np.nanmean(ious(b), 1) - np.nanmean(ious(a), 1)
    order = np.argsort(by_frame)
    assert [row["frame"] for row in ours["gained_frames"]] == list(order[::-1][:10])
    lost = [f"{frame:03d}" for frame in order if by_frame[frame] < 0]
    assert [row["name"] for row in ours["lost_frames"]] == lost == ["020", "007"]
    assert (ours["gained"], ours["lost"]) == ((by_frame > 0).sum(), len(lost))

    def difference(frames, axis):
        return (ious(b[frames].sum(-3)) - ious(a[frames].sum(-3))).mean(-1)

    theirs = bootstrap([np.arange(FRAMES)], difference, method="percentile", random_state=0)
    # The two draw other random numbers, so the ends agree to a share of their distance.
    slack = 0.05 * np.ptp(theirs.confidence_interval)
    assert ours["miou_difference_interval"] == pytest.approx(theirs.confidence_interval, abs=slack)


def test_the_table_and_the_page(models, tmp_path):
    a, b = models[0] / "a.json", models[0] / "b.json"
    table = command("compare", a, b, "--html", tmp_path / "c.html").stdout
    page = (tmp_path / "c.html").read_text()
    for words in "B is better in mIoU", "lost most", "007", "95% interval", "image_miou":
        assert words in table and words in page
    assert "A is better" in command("compare", b, a).stdout
    assert "do not show that either" in command("compare", a, a).stdout
    assert report_of("compare", a, b, "--bootstrap=0")["miou_difference_interval"] is None
    assert "too few resamples" in command("compare", a, b, "--bootstrap=1").stdout


def test_files_that_are_no_reports_are_named_for_what_they_are(models, tmp_path):
    a, other = models[0] / "a.json", tmp_path / "other.json"
    other.touch()
    assert "the file is empty" in command("compare", a, other, status=1).stderr
    command("compare", a, a, "--json", other)
    assert "this is a comparison" in command("compare", a, other, status=1).stderr


@pytest.mark.parametrize("name", ["plain", "cityscapes", "merged", "video", "blocks"])
def test_released_reports_are_compared(name):
    path = RELEASED / f"{name}.json"
    same = report_of("compare", path, path)
    assert same["miou_a"] == json.loads(path.read_text())["miou"]
    assert (same["miou_difference"], same["miou_difference_interval"]) == (0, [0, 0])


def test_a_released_report_is_compared_with_a_new_one(tmp_path):
    truth = RELEASED.parent / "scene/truth"
    command(truth, truth, "--json", tmp_path / "new.json")
    ours = report_of("compare", RELEASED / "video.json", tmp_path / "new.json")
    assert ours["miou_difference"] == pytest.approx(1 - 0.840958189, abs=1e-8)
    assert ours["miou_difference_interval"] == pytest.approx([1 - 0.843431055, 1 - 0.838392504])


def test_samples_are_read_once_wherever_they_stand(models, tmp_path):
    """A comment makes the parser start again, after it has handed over the earlier samples."""
    a, b = models[0] / "a.json", tmp_path / "b.json"
    report = json.loads((models[0] / "b.json").read_text())
    b.write_text(text := json.dumps(report))
    want = report_of("compare", a, b)
    first = json.dumps({"samples": report["samples"]} | report, indent=1)
    comment = text.replace('{"name": "015", "frames"', '/* mark */ {"name": "015", "frames"')
    assert comment != text
    for variant in first, comment:
        b.write_text(variant)
        assert report_of("compare", a, b) == want

    b.write_text(comment[: comment.index("/* mark */") + 30])
    assert "it is not JSON" in command("compare", a, b, status=1).stderr
    report["samples"][3]["counts"].append([4, 0, 0, 0])
    b.write_text(json.dumps(report))
    assert '"counts" is missing, or does not agree' in command("compare", a, b, status=1).stderr


def test_reports_on_other_truth_are_refused(models, tmp_path):
    root, other = models[0], tmp_path / "other.json"

    def refusal():
        return command("compare", root / "a.json", other, status=1).stderr

    for arguments, words in [
        (["a"], "frame 000 has"),
        (["truth", "--ignore-index=2"], "true pixels of class 2"),
        (["truth", "--shard=0/2"], "the first has 30 frames and the second 15"),
    ]:
        command(root / "b", root / arguments[0], *arguments[1:], "--json", other)
        assert words in refusal()
    text = (root / "b.json").read_text()
    other.write_text(text.replace('"name": "004"', '"name": "1004"'))
    assert "the frame 004 where the second has 1004" in refusal()
    other.write_text(text.replace('"complete": true', '"complete": false'))
    assert "did not finish" in refusal()
    other.write_text(text.replace('"name": "004"', '"name": "004_gt"'))
    command("compare", root / "a.json", other)


def test_wrong_calls(models, tmp_path):
    root = models[0]
    a, b = root / "a.json", root / "b.json"
    for arguments, words in [
        ([a], "two JSON reports"),
        ([a, b, "--dataset=voc"], "takes only"),
        ([a, b, "--json", b], "would overwrite"),
        ([a, b, "--seed=x"], "--seed cannot be"),
    ]:
        assert words in command("compare", *arguments, status=2).stderr
    shutil.copytree(root / "a", tmp_path / "compare")
    assert b"30 frames" in subprocess.check_output([EVAL, "compare", root / "truth"], cwd=tmp_path)
