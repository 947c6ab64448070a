# SPDX-License-Identifier: LGPL-2.1-or-later
"""What large annotation files cost, and the masks of many crops."""

import json
import os
import tempfile
from pathlib import Path

import numpy as np

from bench import content, stream
from bench.elements import cost_of_process
from bench.harness import Comparison, best_times
from bench.scaling import SECONDS

FILE_BYTES = 100 << 20
OBJECTS_PER_PICTURE = 7
FRAME = f"videotestsrc num-buffers=1 ! {stream.video_caps('GRAY8', 640, 480)}"


def sample_objects():
    """One object of each kind of data set, without its ids."""
    random = np.random.default_rng(0)
    outline = random.uniform(100, 470, 48)
    box = {"bbox": [199.84, 200.46, 77.71, 70.88], "area": 2765.14865, "iscrowd": 0}
    polygon = box | {"segmentation": [outline.round(2).tolist()]}
    keypoints = [[int(x), int(y), 2] for x, y in outline[:16].reshape(-1, 2)] + [[0, 0, 0]] * 9
    return {
        "polygons": polygon,
        "polygons of whole numbers": box | {"segmentation": [outline.astype(int).tolist()]},
        "polygons, keypoints and other fields": polygon
        | {"keypoints": np.ravel(keypoints).tolist(), "attributes": {"occluded": False}},
        "boxes alone": box,
    }


def write_data_set(path, sample):
    """With no spaces, which is the hardest case. Its pictures are described as COCO's are."""
    members = json.dumps(sample, separators=(",", ":"))[1:]
    count = FILE_BYTES // (len(members) + 70)
    images = [
        {"id": i, "file_name": f"{i:012}.jpg", "width": 640, "height": 480, "license": 1}
        | {"coco_url": f"http://images.cocodataset.org/train2017/{i:012}.jpg"}
        for i in range(count // OBJECTS_PER_PICTURE + 1)
    ]
    with path.open("w") as file:
        file.write('{"categories":[{"id":1,"name":"person"}],"images":')
        file.write(json.dumps(images, separators=(",", ":")) + ',"annotations":[')
        for i in range(count):
            ids = f'"id":{i},"image_id":{i // OBJECTS_PER_PICTURE},"category_id":1'
            file.write(f"{',' * (i > 0)}{{{ids},{members}")
        file.write("]}")


def coco_memory():
    """Large COCO files: the peak memory of a process that reads one against the file's size"""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "set.json")
        for name, sample in sample_objects().items():
            write_data_set(path, sample)
            _, peak = cost_of_process(f"{FRAME} ! regionattach location={path} ! fakesink")
            yield Comparison(name, peak, path.stat().st_size, at_most=3, in_bytes=True)


def write_picture_set(path, size, polygons):
    image = {"id": 0, "width": size[0], "height": size[1]}
    objects = [{"image_id": 0, "segmentation": [polygon]} for polygon in polygons]
    path.write_text(json.dumps({"images": [image], "annotations": objects}))


def claimed_size():
    """A claimed size: a process whose COCO file says 16384x16384 against one that says 1280x960"""
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for width, height in ((16384, 16384), (1280, 960)):
            path = Path(folder, f"{width}.json")
            write_picture_set(path, (width, height), [[0, 0, width, 0, width, height, 0, height]])
            launch = f"{FRAME} ! regionattach location={path} on-other-size=scale ! fakesink"
            times.append(min(cost_of_process(launch)[0] for _ in range(3)))
        yield Comparison("one polygon, scaled to a frame of 640x480", *times, at_most=1.5)


def masks_of_crops():
    """Masks of crops: logging 100 of a 4K frame in the source's coordinates against their own"""
    size, side = (3840, 2160), 128
    corners = [(300 * (i % 10), 200 * (i // 10)) for i in range(100)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "set.json")
        write_picture_set(path, size, [[x, y, x + side, y, x, y + side] for x, y in corners])
        line = (
            f"regionattach location={path} ! regionresize per-region=true width={side}"
            f" height={side} n-threads=1 ! regionlog format=coco location={os.devnull}"
        )
        frames = [content.photo(*size)]

        def once(coordinates):
            return lambda: stream.prepare(
                f"{line} coordinates={coordinates}", "GRAY8", size, frames
            )()

        times = best_times([once("source"), once("frame")], SECONDS)
        yield Comparison(f"crops of {side}x{side}", *times, at_most=1.5)


GROUPS = [coco_memory, claimed_size, masks_of_crops]
