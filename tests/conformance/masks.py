# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of evaluation share: made-up masks, and the two ways to score them."""

import json
import subprocess

import numpy as np
from conftest import BUILD
from PIL import Image
from pipeline import launch
from scipy.ndimage import gaussian_filter
from sklearn.metrics import confusion_matrix

EVAL = BUILD / "pipelines" / "visionops-eval"


def blobs(frames, ids, shape=(48, 64), seed=0):
    """A truth and a prediction of it, whose regions drift from frame to frame."""
    rng = np.random.default_rng(seed)
    size = (frames, len(ids), *shape)
    truth, error = (gaussian_filter(rng.normal(size=size), (3, 0, 5, 5)) for _ in range(2))
    ids = np.array(ids, np.uint8)
    return ids[truth.argmax(1)], ids[(truth + 0.4 * error).argmax(1)]


def save(folder, masks, name="{:03d}.png"):
    for index, mask in enumerate(masks):
        path = folder / name.format(index)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mask).save(path)
    return folder


def load(location):
    paths = sorted(location.glob("*.png")) if location.is_dir() else [location]
    return [np.asarray(Image.open(path)) for path in paths]


def sklearn_matrix(truths, preds, classes, void=255):
    """With one more column, for predictions of void."""
    truth, pred = (
        np.concatenate([m.ravel() for m in side]).astype(int) for side in (truths, preds)
    )
    pairs = np.bincount(truth << 10 | pred)
    seen = np.flatnonzero(pairs)
    labels = [-1 if id == void else id for id in range(classes)] + [void]
    return confusion_matrix(seen >> 10, seen & 1023, labels=labels, sample_weight=pairs[seen])[:-1]


def full_matrix(report):
    return np.column_stack([report["matrix"], report["missed"]])


def score(pred, truth, properties="", pred_decoder="", truth_decoder=""):
    """The report, from gst-launch."""
    done = launch(
        f"segconfmat name=m location=- {properties} ! fakesink "
        f"foldersrc location={pred} ! labeldec {pred_decoder} ! m.pred "
        f"foldersrc location={truth} ! labeldec {truth_decoder} ! m.truth"
    )
    assert done.returncode == 0, done.stderr
    return json.JSONDecoder().raw_decode(done.stdout[done.stdout.index('{"format"') :])[0]


def command(*arguments, status=0):
    done = subprocess.run([EVAL, *map(str, arguments)], capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def report_of(*arguments):
    return json.loads(command(*arguments, "--json", "-").stdout)


def assert_shards_add_up(folder, arguments, keys):
    """The merged report of two shards must have the very values of one run under these keys."""
    paths = [folder / f"{shard}.json" for shard in range(2)]
    for shard, path in enumerate(paths):
        command(*arguments, "--shard", f"{shard}/2", "--json", path)
    whole, merged = report_of(*arguments), report_of("merge", *paths[::-1])
    assert {key: merged[key] for key in keys} == {key: whole[key] for key in keys}
