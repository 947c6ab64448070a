# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a whole process costs on input that is large, or that only claims to be."""

import json
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from bench import BUILD
from bench.elements import cost_of_command
from bench.harness import Comparison

EVAL = BUILD / "pipelines" / "visionops-eval"
# File systems limit the links to one file.
LINKS_PER_FILE = 5000

Cost = tuple[float, float]


def best_cost(line: str, status: int = 0) -> Cost:
    rounds = [cost_of_command(shlex.split(line), status) for _ in range(3)]
    seconds, peak_bytes = np.min(rounds, axis=0)
    return seconds, peak_bytes


def make_cases(folder: Path, count: int) -> None:
    """Pictures called caseN/image.png, and beside their folder a COCO file with a box for each."""
    for index in range(count):
        path = folder / f"case{index}" / "image.png"
        path.parent.mkdir(parents=True)
        if index % LINKS_PER_FILE == 0:
            original = path
            Image.new("L", (8, 8)).save(path)
        else:
            path.hardlink_to(original)
    coco = {
        "images": [{"id": i, "file_name": f"case{i}/image.png"} for i in range(count)],
        "annotations": [
            {"id": i, "image_id": i, "category_id": 1, "bbox": [1, 1, 2, 2]} for i in range(count)
        ],
        "categories": [{"id": 1, "name": "thing"}],
    }
    folder.with_suffix(".json").write_text(json.dumps(coco))


def pictures_with_one_name() -> Iterator[Comparison]:
    """Many pictures: 50,000 called `caseN/image.png` against 5,000, for a whole process"""
    source = "gst-launch-1.0 --quiet foldersrc location={0} decode=true"
    jobs = {
        "foldersrc": f"{source} ! fakesink",
        "regionattach": f"{source} ! regionattach location={{0}}.json ! fakesink",
        "visionops-eval": f"{EVAL} {{0}} {{0}}",
    }
    with tempfile.TemporaryDirectory() as root:
        make_cases(Path(root, "many"), 50_000)
        make_cases(Path(root, "few"), 5000)
        for name, line in jobs.items():
            many, few = (best_cost(line.format(Path(root, size)))[0] for size in ("many", "few"))
            yield Comparison(name, many, few, at_most=12)


def within_bounds(name: str, cost: Cost) -> Iterator[Comparison]:
    yield Comparison(f"{name}, time", cost[0], 1, at_most=1)
    yield Comparison(f"{name}, peak memory", cost[1], 200e6, at_most=1, in_bytes=True)


def costly_files() -> Iterator[Comparison]:
    """Files that could be costly: `visionops-eval` against 1 s and 200 MB, best of three"""
    with tempfile.TemporaryDirectory() as root:
        pixel, huge = Path(root, "pixel.png"), Path(root, "huge.png")
        Image.fromarray(np.full((1, 1), 4095, np.uint16)).save(pixel)
        with huge.open("wb") as file:
            file.truncate(3 << 30)
        yield from within_bounds("one pixel with id 4095", best_cost(f"{EVAL} {pixel} {pixel}"))
        refusal = best_cost(f"{EVAL} {huge} {pixel}", status=1)
        yield from within_bounds("a `.png` of 3 GiB that is no PNG", refusal)


GROUPS = [pictures_with_one_name, costly_files]
