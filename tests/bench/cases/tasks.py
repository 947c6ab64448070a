# SPDX-License-Identifier: LGPL-2.1-or-later
"""visionops-eval's scores for videos, panoptic masks and volumes, from its start to its report.

Its time is the CPU time of all its threads. The peers run in this process, so they pay for no start
and no import, and count as scaling perfectly over cores. Files repeat, to be made quickly. Where a
peer would take too long, it scores a part that the data set repeats, and its time is multiplied.
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from bench import BUILD, content
from bench.cases.evaluation import children_time
from bench.harness import Case, Peer, Row
from references import tasks

SIDES = "pred", "truth"


def case(folder, options, keys, peers, repeats=1):
    root = Path(folder.name)

    def ours():
        call = [BUILD / "pipelines" / "visionops-eval", *SIDES, *options, "--json=-"]
        report = json.loads(subprocess.check_output(call, cwd=folder.name))
        return np.array([report[key] for key in keys])

    return Case(
        ours=ours,
        peers={
            name: Peer(run, clock=lambda: time.process_time() * repeats)
            for name, run in peers.items()
        },
        floor=lambda: [len(path.read_bytes()) for path in root.rglob("*.*")],
        tolerance=1e-6,
        clock=children_time,
        fewest_rounds=1,
    )


def repeat(folder, name, distinct, count):
    for index in range(distinct, count):
        (folder / name.format(index)).hardlink_to(folder / name.format(index % distinct))


def videos(count=30, frames=66, distinct=4):
    """As many as DAVIS 2017 has for validation, and about as long."""
    folder = tempfile.TemporaryDirectory()
    root, rng = Path(folder.name), np.random.default_rng(0)
    for index in range(distinct):
        masks = tasks.lumps(rng, (480, 854), [(220, 280), (270, 560)], 110, 0.06)
        for side, mask in zip(SIDES, masks[::-1], strict=True):
            tasks.save_with_palette(root / "part" / side / "video" / f"{index:05d}.png", mask)
    for side in SIDES:
        video = root / "part" / side / "video"
        repeat(video, "{:05d}.png", distinct, frames)
        for index in range(count):
            shutil.copytree(video, root / side / f"video{index}", copy_function=os.link)

    def peer():
        objects = tasks.vos_benchmark(*(root / "part" / side for side in SIDES))
        return np.mean(list(objects.values()), axis=0)

    return case(folder, ["--task=vos"], ["j_mean", "f_mean"], {"vos-benchmark": peer}, count)


def coco_pairs():
    """COCO's masks, each predicted by a shifted copy. Gives the pairs and the categories."""
    if not (path := content.real("coco/panoptic.json")):
        rng = np.random.default_rng(0)
        return [tasks.panoptic_pair(rng, (480, 640), 11) for _ in range(2)], tasks.CATEGORIES
    truth, pairs = json.loads(path.read_text()), []
    for annotation in truth["annotations"]:
        ids = tasks.read_ids(path.with_suffix("") / annotation["file_name"])
        infos = annotation["segments_info"]
        pairs.append([(ids, infos), (np.roll(ids, (3, 6), (0, 1)), infos)])
    return pairs, truth["categories"]


def panoptic(pictures=2000, part=100):
    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name)
    pairs, categories = coco_pairs()
    truths, preds = zip(*pairs, strict=True)
    for side, made in zip(SIDES, (preds, truths), strict=True):
        tasks.save_panoptic(root / side, made)
        repeat(root / side, "{:03d}.png", len(made), pictures)
        infos = [made[index % len(made)][1] for index in range(pictures)]
        tasks.save_annotations(root / side, infos, categories)
        (root / f"part-{side}").symlink_to(side)
        tasks.save_annotations(root / f"part-{side}", infos[:part], categories)

    def peer():
        scores = tasks.official_panoptic(root / "part-pred.json", root / "part-truth.json")["All"]
        return np.array([scores["pq"], scores["sq"], scores["rq"]])

    peers = {"cityscapesScripts": peer}
    return case(folder, ["--task=panoptic"], ["pq", "sq", "rq"], peers, pictures / part)


def volumes(count=2):
    folder = tempfile.TemporaryDirectory()
    root, rng = Path(folder.name), np.random.default_rng(0)
    masks = tasks.lumps(rng, (100, 100, 90), [(40, 40, 45), (62, 55, 40), (45, 62, 55)], 24, 0.08)
    for side, mask in zip(SIDES, masks[::-1], strict=True):
        voxels = np.pad(mask, [(70, 70), (70, 70), (30, 35)])
        tasks.save_volume(root / side / "0.nii.gz", voxels)
        repeat(root / side, "{}.nii.gz", 1, count)

    def peer():
        pairs = [[root / side / f"{index}.nii.gz" for side in SIDES] for index in range(count)]
        return np.mean([tasks.monai_on_files(*pair, 4, 1) for pair in pairs], axis=(0, 1))

    return case(folder, ["--surface"], tasks.SURFACE_KEYS, {"MONAI": peer})


ROWS = [
    Row(f"visionops-eval {option}", target=10, cases={name: make}, in_readme=False)
    for option, name, make in [
        ("--task vos", "30 videos of 66 frames of 854x480, two objects", videos),
        ("--task panoptic", "2,000 pairs of COCO's masks", panoptic),
        ("--surface", "2 NIfTI pairs of 240x240x155, three classes", volumes),
    ]
]
