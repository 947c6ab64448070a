# SPDX-License-Identifier: LGPL-2.1-or-later
"""iIoU, the means over frames, and the comparison of two models, each from files to a result."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import torch
from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official
from PIL import Image
from torchmetrics.functional.classification import multiclass_stat_scores

from bench import BUILD
from bench.cases.confmat import street_labels
from bench.cases.evaluation import AS_CITYSCAPES, HEIGHT, WIDTH, children_time, read_by_opencv
from bench.harness import Case, Peer, Row
from bench.peers import paired_bootstrap

FIRST_WITH_OBJECTS, OBJECTS_OF_A_CLASS = 24, 6


def ours(folder, *arguments):
    call = [BUILD / "pipelines" / "visionops-eval", *arguments, "--json=-"]
    return json.loads(subprocess.check_output(call, cwd=folder.name))


def save_repeated(folder, pattern, masks, count):
    """Files repeat, to be made quickly."""
    paths = [Path(folder.name) / pattern.format(index) for index in range(count)]
    paths[0].parent.mkdir(exist_ok=True)
    for index, path in enumerate(paths):
        if index < len(masks):
            Image.fromarray(masks[index]).save(path)
        else:
            path.hardlink_to(paths[index % len(masks)])
    return [str(path) for path in paths]


def case_of(ours, peers, paths, **more):
    def floor():
        return [len(Path(path).read_bytes()) for path in paths]

    return Case(ours, peers, floor, clock=children_time, fewest_rounds=2, **more)


def as_instances(labels):
    """Cuts each class that has objects into upright bands, which stand for them."""
    numbers = np.arange(WIDTH, dtype=np.uint16) * OBJECTS_OF_A_CLASS // WIDTH
    return np.where(labels >= FIRST_WITH_OBJECTS, labels * np.uint16(1000) + numbers, labels)


def iiou_case(count, part=20):
    """The peer scores a part that the data set repeats, and its time is multiplied."""
    folder = tempfile.TemporaryDirectory()
    labels = [AS_CITYSCAPES[street_labels(frame, WIDTH, HEIGHT)] for frame in range(3)]
    preds = save_repeated(folder, "pred/{}.png", labels[1:], count)
    truths = save_repeated(folder, "truth/{}_labelIds.png", labels[:-1], count)
    instances = [as_instances(mask) for mask in labels[:-1]]
    paths = preds + save_repeated(folder, "truth/{}_instanceIds.png", instances, count)

    def theirs():
        official.args.evalInstLevelScore = official.args.quiet = True
        official.args.exportFile = f"{folder.name}/official.json"
        # The script calls a function that NumPy has since dropped.
        with redirect_stdout(None), patch.object(np, "in1d", np.isin, create=True):
            scores = official.evaluateImgLists(preds[:part], truths[:part], official.args)
        return scores["averageScoreInstClasses"]

    options = ["--dataset=cityscapes", "--pred-map=cityscapes", "--instance-iou"]
    return case_of(
        lambda: ours(folder, "pred", "truth", *options)["iiou"],
        {"cityscapesScripts": Peer(theirs, clock=lambda: time.thread_time() * count / part)},
        paths,
        tolerance=1e-8,
    )


def means_case(count):
    folder = tempfile.TemporaryDirectory()
    labels = [street_labels(frame, WIDTH, HEIGHT) for frame in range(3)]
    preds = save_repeated(folder, "pred/{}.png", labels[1:], count)
    truths = save_repeated(folder, "truth/{}.png", labels[:-1], count)

    def means_of(*paths):
        pred, truth = (torch.from_numpy(read_by_opencv(path))[None] for path in paths)
        counts = multiclass_stat_scores(pred, truth, len(AS_CITYSCAPES), None, validate_args=False)
        hits, false, _, missed, _ = counts.double().T
        iou = hits / (hits + false + missed)
        return [iou.nanmean().item(), (2 * iou / (1 + iou)).nanmean().item()]

    def our_means():
        report = ours(folder, "pred", "truth", "--case-dice")
        return np.array([report["image_miou"], report["case_dice"]])

    peers = {"torchmetrics": lambda: np.mean(list(map(means_of, preds, truths)), 0)}
    return case_of(our_means, peers, preds + truths, tolerance=1e-8)


def compare_case(count, peer_starts):
    """Starting is much of so short a job, so the peer is timed both with its start and without."""
    folder = tempfile.TemporaryDirectory()
    labels = [street_labels(frame, 128, 64) for frame in range(21)]
    blurred = [cv2.medianBlur(mask, 7) for mask in labels[:-1]]
    for name, masks in ("truth", labels[:-1]), ("a", labels[1:]), ("b", blurred):
        save_repeated(folder, name + "/{}.png", masks, count)
    paths = [f"{folder.name}/{name}.json" for name in "ab"]
    for name, path in zip("ab", paths, strict=True):
        Path(path).write_text(json.dumps(ours(folder, name, "truth")))

    def check(one, other):
        """The two draw other random numbers, so the ends agree to a share of their distance."""
        assert np.abs(one - other).max() < 0.15 * np.ptp(other)

    def script():
        call = [sys.executable, paired_bootstrap.__file__, *paths]
        return np.array(json.loads(subprocess.check_output(call)))

    def function():
        return paired_bootstrap.interval(paths)

    return case_of(
        lambda: np.array(ours(folder, "compare", *paths)["miou_difference_interval"]),
        {"SciPy": Peer(script, clock=children_time) if peer_starts else function},
        paths,
        check=check,
    )


ROWS = [
    Row("visionops-eval, Cityscapes' iIoU", 10, {"500 pairs": lambda: iiou_case(500)}, False),
    Row("visionops-eval, means over frames", 10, {"100 pairs": lambda: means_case(100)}, False),
    *(
        Row(f"visionops-eval compare, {name}", 10, {"2,000 frames": make}, False)
        for name, make in [
            ("against a script", lambda: compare_case(2000, peer_starts=True)),
            ("against a Python that is running", lambda: compare_case(2000, peer_starts=False)),
        ]
    ),
]
