# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the files that the manual's samples name. They are tiny, so the samples run quickly."""

import json
import subprocess

import numpy as np
from conftest import BUILD
from masks import save
from PIL import Image
from pipeline import ROOT, launch

from references.tasks import save_panoptic, save_volume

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


def make_instances(folder):
    coco = {
        "images": [{"id": 1, "file_name": "a.png", "width": 8, "height": 8}],
        "annotations": [{"image_id": 1, "category_id": 1, "segmentation": [[0, 0, 8, 8, 0, 8]]}],
        "categories": [{"id": 1, "name": "cat"}],
    }
    (folder / "instances.json").write_text(json.dumps(coco))


def make_videos(folder):
    source = "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=640,height=360"
    run(f"{source} ! avenc_mpeg4 ! mp4mux ! filesink location=in.mp4", folder)
    # MP4 holds nothing as small as the masks, and decodebin goes by the content.
    source = "foldersrc location=photos framerate=15/1 ! pngdec ! videoconvert"
    run(f"{source} ! avenc_ffv1 ! matroskamux ! filesink location=drive.mp4", folder)


def make_other_tasks(folder):
    """Each prediction is the truth, moved by one row or slice."""
    truth = np.zeros((16, 20), np.uint8)
    truth[4:12, 4:8] = 1
    pred = np.roll(truth, 1, axis=0)
    infos = [{"id": 1, "category_id": 92}, {"id": 2, "category_id": 1}]
    (folder / "panoptic").mkdir()
    for mask, video, panoptic, scan in [
        (pred, "results", "pred", "pred"),
        (truth, "Annotations", "val", "labels"),
    ]:
        save(folder / "vos" / video / "bear", [mask] * 4)
        save_panoptic(folder / "panoptic" / panoptic, [(mask.astype(int) + 1, infos)])
        save_volume(folder / "scans" / scan / "a.nii.gz", np.stack([mask.T] * 4), (1, 1, 2.5))


def link_checkout(folder):
    """The manual's commands are typed at the top of a checkout."""
    (folder / "pipelines").symlink_to(ROOT / "pipelines")
    (folder / "build").symlink_to(BUILD)
    (folder / "seg.onnx").symlink_to(ROOT / "tests/elements/models/dynamic.onnx")


def make_scene(folder):
    """As pipelines/demo leaves it. It is linked, since each page gets a copy of the folder."""
    scene = folder.parent / "scene"
    scene.mkdir()
    subprocess.run([BUILD / "pipelines" / "scene", scene], check=True)
    (folder / "demo-output").mkdir()
    (folder / "demo-output" / "scene").symlink_to(scene)


def make_files(folder):
    make_scene(folder)
    make_pictures(folder)
    make_instances(folder)
    make_videos(folder)
    make_other_tasks(folder)
    link_checkout(folder)
