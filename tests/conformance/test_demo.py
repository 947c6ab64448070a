# SPDX-License-Identifier: LGPL-2.1-or-later
"""pipelines/demo, as a new user runs it."""

import csv
import json
import os
import shutil
import subprocess

import models
import numpy as np
import pytest
from conftest import BUILD
from PIL import Image
from pipeline import ROOT, launch, need_onnxrun
from sklearn.metrics import jaccard_score


def demo(output, *arguments, program=ROOT / "pipelines/demo"):
    environment = {
        **os.environ,
        "VISIONOPS_DEMO_OUTPUT": str(output),
        "VISIONOPS_BUILD": str(BUILD),
    }
    command = [program, *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=900)


def sums_in(output):
    return list(csv.DictReader((output / "sums.csv").read_text().splitlines()))


def labels_in(folder):
    return np.array([Image.open(path).getchannel("R") for path in sorted(folder.iterdir())]).ravel()


def test_the_demo_scores_its_model(tmp_path):
    need_onnxrun()
    result = demo(tmp_path)
    assert result.returncode == 0 and "WARNING" not in result.stdout + result.stderr, result.stderr
    network, photos = models.scene_network(), sorted((tmp_path / "scene/images").iterdir())
    pred = np.ravel([models.predict_photo(network, path, "letterbox") for path in photos])
    matrix = np.bincount(labels_in(tmp_path / "scene/truth") * 7 + pred).reshape(7, 7)
    want = (matrix.diagonal() / (matrix.sum(0) + matrix.sum(1) - matrix.diagonal())).mean()
    miou = json.loads((tmp_path / "scores.json").read_text())["miou"]
    assert miou == pytest.approx(want, abs=1e-5) and miou > 0.9
    assert "neural network" in result.stdout and f"mIoU      {miou:.4f}" in result.stdout


def test_the_built_in_scene_without_onnx_runtime(tmp_path):
    # A copy of the scripts, whose search for the runtime fails.
    scripts = shutil.copytree(ROOT / "pipelines", tmp_path / "checkout/pipelines")
    (scripts / "support/onnxruntime.sh").write_text("need_onnxruntime() { false; }")
    result = demo(tmp_path, program=scripts / "demo")
    assert result.returncode == 0, result.stderr
    assert "without ONNX Runtime" in result.stderr and "simulated" in result.stdout
    assert "WARNING" not in result.stdout + result.stderr
    truth, pred = (labels_in(tmp_path / "scene" / name) for name in ("truth", "pred"))
    want = jaccard_score(truth, pred, average="macro")
    assert json.loads((tmp_path / "scores.json").read_text())["miou"] == pytest.approx(want)
    assert f"mIoU      {want:.4f}" in result.stdout
    rows = sums_in(tmp_path)
    assert {row["label"] for row in rows} == {"car", "person"} and rows[0]["sum"] in result.stdout
    for name in ("stages.png", "dashboard.png"):
        assert np.array(Image.open(tmp_path / name)).std() > 10


def test_a_users_video(tmp_path):
    source = "videotestsrc num-buffers=5 ! video/x-raw,width=99,height=77"
    assert (
        launch(f"{source} ! jpegenc ! avimux ! filesink location=a.avi", cwd=tmp_path).returncode
        == 0
    )
    video = (tmp_path / "a.avi").rename(tmp_path / 'my café,\t\\take "1"!.avi')
    result = demo(tmp_path / "the\t100%d output", video)
    assert result.returncode == 0, result.stderr
    assert {row["frame"] for row in sums_in(tmp_path / "the\t100%d output")} == set("01234")


@pytest.mark.parametrize(("contents", "words"), [(None, "is not a file"), ("text", "failed")])
def test_a_file_that_is_no_video_fails(contents, words, tmp_path):
    if contents:
        (tmp_path / "a.mp4").write_text(contents)
    result = demo(tmp_path / "output", tmp_path / "a.mp4")
    assert result.returncode == 1 and words in result.stderr
