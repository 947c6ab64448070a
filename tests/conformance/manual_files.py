# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the files that the manual's samples name. They are tiny, so the samples run quickly."""

import numpy as np
from conftest import BUILD
from PIL import Image
from pipeline import ROOT, launch

MASKS = [
    "pred/a.png",
    "gt/a.png",
    "masks/a.png",
    "images/a.png",
    "gtFine/val/ulm/a_gtFine_labelIds.png",
]


def run(line, folder):
    made = launch(line, cwd=folder)
    assert made.returncode == 0, made.stderr


def make_pictures(folder):
    for name in MASKS:
        (folder / name).parent.mkdir(parents=True)
        Image.fromarray(np.eye(8, dtype=np.uint8)).save(folder / name)
    (folder / "photos").mkdir()
    Image.open(folder / "gt/a.png").convert("RGB").save(folder / "photos/a.png")


def make_videos(folder):
    source = "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=640,height=360"
    run(f"{source} ! avenc_mpeg4 ! mp4mux ! filesink location=in.mp4", folder)
    # MP4 holds nothing as small as the masks, and decodebin goes by the content.
    source = "foldersrc location=photos framerate=15/1 ! pngdec ! videoconvert"
    run(f"{source} ! avenc_ffv1 ! matroskamux ! filesink location=drive.mp4", folder)


def link_checkout(folder):
    """The manual's commands are typed at the top of a checkout."""
    (folder / "pipelines").symlink_to(ROOT / "pipelines")
    (folder / "build").symlink_to(BUILD)
    (folder / "seg.onnx").symlink_to(ROOT / "tests/elements/models/dynamic.onnx")


def make_files(folder):
    make_pictures(folder)
    make_videos(folder)
    link_checkout(folder)
