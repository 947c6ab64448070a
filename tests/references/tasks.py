# SPDX-License-Identifier: LGPL-2.1-or-later
"""Made-up videos, panoptic masks and volumes, and the outside code that scores such files.

The tests and the benchmark share these.
"""

import json
import sys
import warnings
from contextlib import redirect_stdout
from types import SimpleNamespace
from unittest import mock

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter, zoom

SURFACE_KEYS = ["hausdorff", "hausdorff_95", "mean_surface_distance", "surface_dice"]


def smooth_noise(rng, shape, cell):
    """Noise whose hills are about a cell wide, with a deviation of 1."""
    coarse = gaussian_filter(rng.normal(size=[side // cell + 2 for side in shape]), 0.7)
    field = zoom(coarse.astype(np.float32), np.divide(shape, coarse.shape), order=1)
    return field / field.std()


def lumps(rng, shape, centres, radius, roughness):
    """A true and a predicted mask, with one uneven ball for each centre. Ids count from 1."""
    grid = np.ogrid[tuple(slice(side) for side in shape)]
    truth, error = (smooth_noise(rng, shape, max(int(np.max(radius)) // 3, 2)) for _ in range(2))
    masks = np.zeros((2, *shape), np.uint8)
    for id, centre in enumerate(centres, 1):
        steps = zip(grid, centre, np.broadcast_to(radius, len(shape)), strict=True)
        reach = np.sqrt(sum(np.float32((at - mid) / size) ** 2 for at, mid, size in steps))
        masks[0][reach + 0.12 * truth < 1] = id
        masks[1][reach + 0.12 * truth + roughness * error < 1] = id
    return masks


# Video object segmentation.


def disk(radius):
    """Stands in for skimage.morphology.disk, which is all that vos-benchmark takes from there."""
    steps = np.arange(-radius, radius + 1)
    return np.uint8(steps**2 + steps[:, None] ** 2 <= radius**2)


def vos_benchmark(pred, truth, skips_ends=True):
    """J and F of each object, by its name in our reports."""
    import cv2  # noqa: F401  It must be loaded for good, before the patch below.

    stand_in = SimpleNamespace(disk=disk)
    with mock.patch.dict(sys.modules, {"skimage": stand_in, "skimage.morphology": stand_in}):
        from vos_benchmark.benchmark import VideoEvaluator
    scores = {}
    for video in sorted(truth.iterdir()):
        _, js, fs = VideoEvaluator(truth, pred, skips_ends)(video.name)
        scores |= {f"{video.name}/{id}": (js[id] / 100, fs[id] / 100) for id in js}
    return scores


def save_with_palette(path, mask):
    """As DAVIS stores its masks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = Image.fromarray(mask)
    picture.putpalette(bytes(range(256)) * 3)
    picture.save(path)


# Panoptic segmentation.

CATEGORIES = [
    {"id": id, "name": f"kind {id}", "isthing": int(id < 90)} for id in (1, 2, 7, 18, 92, 150, 200)
]


def panoptic_pair(rng, shape, segments):
    """Gives (ids, segments_info) for a truth and for its prediction, with void and crowds."""
    cell = min(shape) // 5
    fields = np.stack([smooth_noise(rng, shape, cell) for _ in range(segments + 1)])
    errors = np.stack([smooth_noise(rng, shape, cell) for _ in range(segments + 1)])
    classes = rng.choice([category["id"] for category in CATEGORIES], segments + 1)
    guesses = np.where(rng.random(segments + 1) < 0.2, rng.permutation(classes), classes)
    crowds = (classes < 90) & (rng.random(segments + 1) < 0.3)
    pair = []
    for places, categories, is_crowd in (
        (fields.argmax(0), classes, crowds),
        ((fields + 0.45 * errors).argmax(0), guesses, np.zeros_like(crowds)),
    ):
        ids = rng.choice((1 << 24) - 1, segments + 1, replace=False) + 1
        ids[0 if is_crowd is crowds else rng.integers(segments)] = 0
        areas = np.bincount(places.ravel(), minlength=segments + 1)
        columns = np.column_stack([ids, categories, is_crowd, areas])[(ids > 0) & (areas > 0)]
        keys = "id", "category_id", "iscrowd", "area"
        pair.append((ids[places], [dict(zip(keys, row, strict=True)) for row in columns.tolist()]))
    return pair


def save_ids(path, ids):
    Image.fromarray(np.uint8(np.stack([ids, ids >> 8, ids >> 16], -1) & 255)).save(path)


def read_ids(path):
    return np.asarray(Image.open(path))[..., :3] @ [1, 1 << 8, 1 << 16]


def save_annotations(folder, infos, categories=CATEGORIES):
    annotations = [
        {"image_id": index, "file_name": f"{index:03d}.png", "segments_info": info}
        for index, info in enumerate(infos)
    ]
    path = folder.with_suffix(".json")
    path.write_text(json.dumps({"annotations": annotations, "categories": categories}))
    return path


def save_panoptic(folder, pictures, categories=CATEGORIES):
    """Writes the folder, and gives the JSON file beside it."""
    folder.mkdir()
    for index, (ids, _) in enumerate(pictures):
        save_ids(folder / f"{index:03d}.png", ids)
    return save_annotations(folder, [info for _, info in pictures], categories)


def official_panoptic(pred, truth):
    """cityscapesScripts' copy of COCO's code, on two JSON files, without its pool of processes."""
    from cityscapesscripts.evaluation import evalPanopticSemanticLabeling as official

    preds, truths = (json.loads(path.read_text()) for path in (pred, truth))
    categories = {category["id"]: category for category in truths["categories"]}
    pairs = list(zip(truths["annotations"], preds["annotations"], strict=True))
    with redirect_stdout(None):
        counts = official.pq_compute_single_core(
            0, pairs, truth.with_suffix(""), pred.with_suffix(""), categories
        )
    return official.average_pq(counts, categories)


# Surfaces.


def save_volume(path, voxels, spacing=(1, 1, 1)):
    import nibabel

    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.Nifti1Image(voxels, np.diag([*spacing, 1]), dtype=voxels.dtype).to_filename(path)


def monai_surfaces(pred, truth, classes, spacing, tolerance):
    """For each class from 1, the scores of SURFACE_KEYS."""
    import torch
    from monai import metrics

    sides = [
        torch.from_numpy(np.stack([ids == id for id in range(1, classes)]))[None]
        for ids in (pred, truth)
    ]
    shared = {"include_background": True, "spacing": [float(step) for step in spacing]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        scores = [
            metrics.compute_hausdorff_distance(*sides, **shared),
            metrics.compute_hausdorff_distance(*sides, percentile=95, **shared),
            metrics.compute_average_surface_distance(*sides, symmetric=True, **shared),
            metrics.compute_surface_dice(*sides, [tolerance] * (classes - 1), **shared),
        ]
    return torch.cat(scores).T.double().numpy()


def monai_on_files(pred, truth, classes, tolerance):
    import nibabel

    files = [nibabel.load(path) for path in (pred, truth)]
    voxels = [np.asanyarray(file.dataobj) for file in files]
    return monai_surfaces(*voxels, classes, files[1].header.get_zooms(), tolerance)
