# SPDX-License-Identifier: LGPL-2.1-or-later
"""visionops-eval on folders of PNG masks, from its start to its report.

Its time is the CPU time of all its threads, so each peer counts as scaling perfectly over cores.
A peer's time leaves out its start, and so is the same for each pair. It therefore scores only the
distinct pairs, and its time is multiplied by the number of times that the folders repeat them.
"""

import json
import resource
import subprocess
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import cv2
import numpy as np
from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official
from PIL import Image

from bench import BUILD
from bench.cases.confmat import c_loops, histogram, in_c, street_labels
from bench.harness import Case, Peer, Row

WIDTH, HEIGHT, LABEL_IDS, DISTINCT = 2048, 1024, 34, 20
# CamVid's classes and void, as Cityscapes' label ids.
AS_CITYSCAPES = np.uint8([23, 11, 17, 7, 8, 21, 20, 13, 26, 24, 25, 0])


def make_folders(root, count):
    """Each frame's labels are predicted by the next one's. Files repeat, to be made quickly."""
    for frame in range(DISTINCT + 1):
        Image.fromarray(AS_CITYSCAPES[street_labels(frame, WIDTH, HEIGHT)]).save(
            root / f"{frame}.png"
        )
    for side, lead in ("pred", 1), ("truth", 0):
        (root / side).mkdir()
        for index in range(count):
            (root / side / f"{index}.png").hardlink_to(root / f"{index % DISTINCT + lead}.png")
    return [[f"{root}/{side}/{i}.png" for i in range(count)] for side in ("pred", "truth")]


def children_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(folder):
    maps = ["--dataset=cityscapes", "--pred-map=cityscapes", "--truth-map=cityscapes"]
    call = [BUILD / "pipelines" / "visionops-eval", "pred", "truth", *maps, "--json=-"]
    return json.loads(subprocess.check_output(call, cwd=folder.name))["miou"]


def read_by_opencv(path):
    return cv2.imread(path, cv2.IMREAD_GRAYSCALE)


def read_by_pillow(path):
    return np.asarray(Image.open(path))


def count_in_c(truth, pred, classes):
    """By the run-length loop, or by the plain one on a CPU that has no AVX2."""
    *_, fastest = c_loops().values()
    return in_c(fastest, truth, pred, classes)()


def script(read, count, preds, truths):
    """Label ids are counted as they are, which spares mapping each pixel."""
    matrix = np.zeros((LABEL_IDS, LABEL_IDS), np.int64)
    for truth, pred in zip(truths, preds, strict=True):
        matrix += count(read(truth), read(pred), LABEL_IDS).astype(np.int64)
    official.generateMatrix(official.args)
    scores = {
        id: official.getIouScoreForLabel(id, matrix, official.args) for id in range(LABEL_IDS)
    }
    return official.getScoreAverage(scores, official.args)


def cityscapes_scripts(folder, preds, truths):
    official.args.evalInstLevelScore, official.args.quiet = False, True
    official.args.exportFile = f"{folder.name}/official.json"
    with redirect_stdout(None):
        return official.evaluateImgLists(preds, truths, official.args)["averageScoreClasses"]


def case(count):
    folder = tempfile.TemporaryDirectory()
    preds, truths = make_folders(Path(folder.name), count)
    distinct = preds[:DISTINCT], truths[:DISTINCT]
    peers = {
        "OpenCV with a C loop": lambda: script(read_by_opencv, count_in_c, *distinct),
        "OpenCV": lambda: script(read_by_opencv, histogram, *distinct),
        "Pillow with a C loop": lambda: script(read_by_pillow, count_in_c, *distinct),
        "cityscapesScripts": lambda: cityscapes_scripts(folder, *distinct),
    }
    return Case(
        ours=lambda: ours(folder),
        peers={
            name: Peer(run, clock=lambda: time.thread_time() * count / DISTINCT)
            for name, run in peers.items()
        },
        floor=lambda: [len(Path(path).read_bytes()) for path in preds + truths],
        tolerance=1e-8,
        clock=children_time,
        fewest_rounds=2,
    )


ROWS = [
    Row(
        "visionops-eval, 2048x1024 PNG masks",
        target=15,
        # As many as Cityscapes has for validation.
        cases={"500 pairs": lambda: case(500)},
    )
]
