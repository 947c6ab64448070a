# SPDX-License-Identifier: LGPL-2.1-or-later
"""A locale with decimal commas changes no file that is written, and no number that is read."""

import os
import shutil
import subprocess

import masks
import pytest
from pipeline import launch, video_caps

# Turkish also has letters whose upper and lower case are not ASCII's.
LOCALE = "tr_TR.UTF-8"
VIDEO = f"videotestsrc num-buffers=2 ! {video_caps('RGB', 640, 360)}"
BOXES = "regionattach rois=10.25,20.5,300.75,140.125"
INPUTS = {
    "kernel.csv": "0.125,0.25\n0.5,1.25e-1\n",
    "commas.csv": "0,125;0,25\n0,5;0,125\n",
    "boxes.csv": "ID,XMIN,YMIN,XMAX,YMAX,CONFIDENCE\n1234,1.5,2.25,30.75,40.5,0.875\n",
    "boxes.json": '[{"x": 1.5, "y": 2.25, "w": 3e1, "h": "40.5", "confidence": 0.875}]',
    "mot.txt": "1,7,1.5,2.25,30.75,40.5,0.875,-1,-1,-1\n",
    "coco.json": '[{"image_id": 0, "score": 0.5, "segmentation": [[1.5, 2.5, 30.5, 2.5, 9, 40]]}]',
    "yolo.txt": "0 0.5 0.25 0.125 0.0625\n",
    "voc.xml": "<annotation><object><bndbox><xmin>1.5</xmin><ymin>2.25</ymin>"
    "<xmax>30.75</xmax><ymax>40.5</ymax></bndbox></object></annotation>",
}
SCORING = (
    "foldersrc location=../pred ! labeldec ! m.pred foldersrc location=../truth ! labeldec ! "
    "m.truth segconfmat name=m"
)


@pytest.fixture(scope="module")
def comma_locale(tmp_path_factory):
    if not (shutil.which("localedef") and os.path.exists("/usr/share/i18n/locales/tr_TR")):
        pytest.skip("the package locales is not installed")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", folder / LOCALE], check=True)
    settings = {"LOCPATH": str(folder), "LC_ALL": LOCALE}
    assert subprocess.check_output(["locale", "decimal_point"], env=os.environ | settings) == b",\n"
    return settings


@pytest.fixture
def assert_same_files(comma_locale, tmp_path):
    """Calls a function in each locale, in a folder beside the inputs, and compares the folders."""
    for name, text in INPUTS.items():
        (tmp_path / name).write_text(text)
    for name, side in zip(("truth", "pred"), masks.blobs(6, [0, 1, 2]), strict=True):
        masks.save(tmp_path / name, side)

    def files_of(start, settings):
        folder = tmp_path / settings["LC_ALL"]
        folder.mkdir()
        done = start(cwd=folder, env=os.environ | settings)
        assert done.returncode == 0, done.stderr
        paths = (path for path in folder.rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.read_bytes() for path in paths}

    def compare(start):
        plain = files_of(start, {"LC_ALL": "C"})
        assert plain and all(plain.values())
        assert files_of(start, comma_locale) == plain

    return compare


LINES = {
    "sums": f"{VIDEO} ! {BOXES} ! roisum variance=true location=s.jsonl ! roisum location=s.csv",
    "float sums": f"{VIDEO} ! regionresize mean=0.485,0.456,0.406 std=0.229,0.224,0.225 ! "
    "other/tensors,types=float32 ! roisum grid=3x2 spatial-scale=0.75 location=s.jsonl ! "
    "roisum rois-location=../boxes.json variance=true location=s.csv",
    "box logs": f"{VIDEO} ! regionattach location=../boxes.csv ! "
    + " ! ".join(
        f"regionlog format={name} location={name}"
        for name in ("jsonl", "csv", "mot", "coco", "yolo")
    ),
    "annotations": f"{VIDEO} ! "
    + "".join(
        f"regionattach location=../{name} ! "
        for name in ("boxes.json", "mot.txt", "coco.json", "yolo.txt", "voc.xml")
    )
    + "regionlog location=boxes.jsonl",
    "kernels": f"{VIDEO} ! fftconv kernel=GAUSSIAN:1.5 ! fftconv kernel=0.25,0.75 gain=0.5 ! "
    "fftconv kernel-location=../kernel.csv ! fftconv kernel-location=../commas.csv",
    "warps": f"{VIDEO} ! affinewarp angle=12.5 center=100.5,50.25 random-scale=0.5,1.5 seed=1 ! "
    "affinewarp matrix=1.25,0.5,0.75,0,1.5,2.5",
    "overlay": f"{VIDEO} ! regionattach location=../boxes.csv ! roisum ! regionoverlay",
    "JSON report": f"{SCORING} location=r.json frames-location=frames.jsonl min-miou=0.25",
    "CSV report": f"{SCORING} location=r.csv view=matrix",
    "web page": f"{SCORING} location=r.html view=dashboard",
}


@pytest.mark.parametrize("name", LINES)
def test_pipelines(name, assert_same_files):
    assert_same_files(lambda **where: launch(f"{LINES[name]} ! filesink location=frames", **where))


def test_the_command(assert_same_files):
    def score_and_merge(**where):
        script = (
            '"$0" ../pred ../truth --json r.json --html r.html --min-miou 0.25 >table && '
            '"$0" merge r.json --json merged.json >merged'
        )
        return subprocess.run(["sh", "-c", script, masks.EVAL], capture_output=True, **where)

    assert_same_files(score_and_merge)
