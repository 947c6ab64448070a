# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every launch line in the manual runs, and every link in it leads somewhere."""

import re
import subprocess

import numpy as np
import pytest
from PIL import Image
from pipeline import ROOT, launch, need_onnxrun

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
COMMAND = re.compile(
    r"^ *((?:gst-launch-1\.0|pipelines/visionops-eval) (?:.*\\\n)*.*)$", re.MULTILINE
)


def commands():
    for page in PAGES:
        for number, command in enumerate(COMMAND.findall(page.read_text())):
            yield pytest.param(command, id=f"{page.stem}-{number}")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the manual's commands name."""
    folder = tmp_path_factory.mktemp("manual")
    masks = [
        "pred/a.png",
        "gt/a.png",
        "masks/a.png",
        "images/a.png",
        "gtFine/val/ulm/a_gtFine_labelIds.png",
    ]
    for name in masks:
        (folder / name).parent.mkdir(parents=True)
        Image.fromarray(np.eye(8, dtype=np.uint8)).save(folder / name)
    source = "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=640,height=360"
    made = launch(f"{source} ! avenc_mpeg4 ! mp4mux ! filesink location=in.mp4", cwd=folder)
    assert made.returncode == 0, made.stderr
    (folder / "photos").mkdir()
    Image.open(folder / "gt/a.png").convert("RGB").save(folder / "photos/a.png")
    # MP4 holds nothing as small as the masks, and decodebin goes by the content.
    source = "foldersrc location=photos framerate=15/1 ! pngdec ! videoconvert"
    made = launch(f"{source} ! avenc_ffv1 ! matroskamux ! filesink location=drive.mp4", cwd=folder)
    assert made.returncode == 0, made.stderr
    (folder / "pipelines").symlink_to(ROOT / "pipelines")
    (folder / "seg.onnx").symlink_to(ROOT / "tests/elements/models/dynamic.onnx")
    return folder


@pytest.mark.parametrize("command", commands())
def test_a_command_of_the_manual(command, folder):
    if ".onnx" in command:
        need_onnxrun()
    # There is no display here, and CUDA memory has its own tests, on the emulation.
    command = command.replace("autovideosink", "fakesink")
    command = command.replace(" -q ", " ")  # which would hide warnings
    command = re.sub(r"cuda(up|down)load", "identity", command)
    result = subprocess.run(
        command, shell=True, cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0 and "WARNING" not in result.stdout + result.stderr, result.stderr


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
