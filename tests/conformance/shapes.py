# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of shapes and of the writers share. Their frame is 100x50."""

import json

import numpy as np
from pipeline import run

FRAME = "videotestsrc num-buffers=1 pattern=black ! video/x-raw,format=RGB,width=100,height=50"
PERSON = {
    "id": 1,
    "name": "person",
    "supercategory": "animal",
    "keypoints": ["nose", "left_eye", "right_eye"],
    "skeleton": [[1, 2], [1, 3]],
}


def points_of(numbers, size=2):
    return np.reshape(numbers, (-1, size)).astype(float)


def coco_file(folder, *objects, size=(100, 50), **members):
    """A data set of one picture."""
    data_set = {
        "images": [{"id": 42, "file_name": "a.png", "width": size[0], "height": size[1]}],
        "categories": [PERSON],
        "annotations": [
            {"id": 70 + i, "image_id": 42, "category_id": 1, **each}
            for i, each in enumerate(objects)
        ],
    }
    path = folder / "set.json"
    path.write_text(json.dumps(data_set | members))
    return path


def logged(folder, elements, log=""):
    """The boxes of each frame, with all their shapes. There must be no warning."""
    path = folder / "log.jsonl"
    done = run(f"{FRAME} ! {elements} ! regionlog shapes=keep location={path} {log}")
    assert done.warnings == []
    return [json.loads(line)["rois"] for line in path.read_text().splitlines()]


def write(source, log, elements="identity", attach=""):
    """Gives the warnings."""
    line = f"{FRAME} ! regionattach location={source} {attach} ! {elements} ! regionlog {log}"
    return run(line).warnings


def convert(folder, source, log, elements="identity", attach=""):
    """Writes a JSON file and reads it. There must be no warning."""
    assert write(source, f"{log} location={folder}/out.json", elements, attach) == []
    return json.loads((folder / "out.json").read_text())
