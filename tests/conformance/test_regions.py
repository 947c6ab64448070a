# SPDX-License-Identifier: LGPL-2.1-or-later
"""Boxes against torchvision and masks against pycocotools, from real files through pipelines."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from PIL import Image
from pipeline import data, run, video_caps
from pycocotools import mask as rle
from pycocotools.coco import COCO
from torchvision import tv_tensors
from torchvision.transforms.v2 import InterpolationMode
from torchvision.transforms.v2 import functional as F

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SIDE = 416
POSE = {"angle": 17.0, "translate": [11.0, -7.0], "scale": 1.1, "shear": [5.0, -3.0]}
CHAIN = (
    "affinewarp angle=17 translate-x=11 translate-y=-7 scale=1.1 shear-x=5 shear-y=-3"
    f" ! regionresize width={SIDE} height={SIDE} fit=letterbox"
)


def decoded(folder):
    return f"foldersrc location={folder} ! jpegdec ! videoconvert ! video/x-raw,format=RGB"


def logged(path):
    frames = [json.loads(line)["rois"] for line in path.read_text().splitlines()]
    return [np.reshape([[roi[key] for key in "xywh"] for roi in rois], (-1, 4)) for rois in frames]


def letterbox(height, width):
    """The inner size, and the padding on the left, top, right and bottom."""
    inner = [int(side * SIDE / max(height, width) + 0.5) for side in (height, width)]
    top, left = ((SIDE - side) // 2 for side in inner)
    return inner, [left, top, SIDE - inner[1] - left, SIDE - inner[0] - top]


def torchvision_boxes(boxes, height, width):
    boxes = tv_tensors.BoundingBoxes(
        np.array(boxes, np.float64),
        format="XYWH",
        canvas_size=(height, width),
        clamping_mode="hard",
    )
    inner, padding = letterbox(height, width)
    moved = F.pad(F.resize(F.affine(boxes, **POSE), inner), padding).numpy()
    return moved[(moved[:, 2:] > 0).all(axis=1)]


def torchvision_mask(ids, fill, nudge=(0, 0)):
    pose = POSE | {"translate": np.add(POSE["translate"], nudge).tolist()}
    # Ids are shifted so that the fill is 0, and in float64 so that ties are the only doubt.
    shifted = torch.from_numpy(ids.astype(np.float64) - fill)[None]
    warped = F.affine(shifted, **pose, interpolation=InterpolationMode.NEAREST)
    inner, padding = letterbox(*ids.shape)
    # Resizing's own ties are defined in integers, as torch's vary with the data type.
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(inner, ids.shape, strict=True)
    )
    resized = warped[:, rows][:, :, columns]
    by_torch = F.resize(warped, inner, InterpolationMode.NEAREST_EXACT)
    assert (resized != by_torch).double().mean() < 0.002
    return F.pad(resized, padding)[0].numpy() + fill


def assert_equal_but_for_ties(got, ids, fill):
    nudges = [(x, y) for x in (-0.002, 0.002) for y in (-0.002, 0.002)]
    assert np.any([got == torchvision_mask(ids, fill, nudge) for nudge in nudges], axis=0).all()
    assert (got != torchvision_mask(ids, fill)).mean() < 1e-3


def mot_sample(_):
    rows = np.loadtxt(data("mot17_04/gt.txt"), delimiter=",")
    boxes = [rows[rows[:, 0] == frame + 1, 2:6] for frame in range(8)]
    return data("mot17_04/images"), data("mot17_04/gt.txt"), boxes


def yolo_sample(_):
    boxes = []
    for picture in sorted(data("coco_yolo/images").iterdir()):
        shares = np.loadtxt(data(f"coco_yolo/yolo/{picture.stem}.txt"), ndmin=2)[:, 1:]
        shares[:, :2] -= shares[:, 2:] / 2
        boxes.append(shares * np.tile(Image.open(picture).size, 2))
    return data("coco_yolo/images"), data("coco_yolo/yolo"), boxes


def voc_sample(_):
    boxes = []
    for path in sorted(data("labelme/voc_xml").iterdir()):
        found = ElementTree.parse(path).findall("object/bndbox")
        keys = ("xmin", "ymin", "xmax", "ymax")
        corners = np.array([[float(box.findtext(key)) for key in keys] for box in found])
        boxes.append(np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]))
    return data("labelme/images"), data("labelme/voc_xml"), boxes


def annotations_by_name(coco):
    images = sorted(coco.imgs.values(), key=lambda image: image["file_name"])
    return [coco.imgToAnns[image["id"]] for image in images]


def boxes_in(path):
    return [[item["bbox"] for item in frame] for frame in annotations_by_name(COCO(path))]


def coco_sample(_):
    path = data("coco/instances.json")
    return data("coco/images"), path, boxes_in(path)


def labelme_sample(folder):
    """Its COCO file knows the pictures by their original names."""
    (folder / "images").mkdir()
    for line in data("labelme/original_names.txt").read_text().splitlines():
        number, name = line.split()
        shutil.copy(data(f"labelme/images/{number}.jpg"), folder / f"images/{name}.jpg")
    path = data("labelme/coco_annotations.json")
    return folder / "images", path, boxes_in(path)


@pytest.mark.parametrize(
    "sample", [mot_sample, yolo_sample, voc_sample, coco_sample, labelme_sample]
)
def test_boxes_are_torchvisions(sample, tmp_path):
    pictures, annotations, boxes = sample(tmp_path)
    log = tmp_path / "boxes.jsonl"
    done = run(
        f"{decoded(pictures)} ! regionattach location={annotations} ! {CHAIN}"
        f" ! regionlog shapes=drop location={log}"
    )
    assert not done.warnings
    for picture, given, got in zip(sorted(pictures.iterdir()), boxes, logged(log), strict=True):
        expected = torchvision_boxes(given, *Image.open(picture).size[::-1])
        assert len(expected) > 0
        np.testing.assert_allclose(got, expected, atol=0.01, rtol=0)


def painted(masks):
    ids = np.zeros_like(masks[0], np.uint16)
    for index, mask in enumerate(masks):
        ids[mask > 0] = index + 1
    return ids


def masks_in(path):
    coco = COCO(path)
    return [[coco.annToMask(item) for item in frame] for frame in annotations_by_name(coco)]


@pytest.mark.parametrize("sample", [coco_sample, labelme_sample])
def test_coco_masks_are_pycocotools_and_move_as_torchvisions(sample, tmp_path):
    pictures, path, _ = sample(tmp_path)
    attached = f"{decoded(pictures)} ! regionattach location={path}"
    plain = run(f"{attached} ! regionlog format=coco location={tmp_path}/out.json ! maskextract")
    moved = run(f"{attached} ! {CHAIN} ! maskextract")
    for masks, written, (before,), (after,) in zip(
        masks_in(path), masks_in(tmp_path / "out.json"), plain.frames, moved.frames, strict=True
    ):
        np.testing.assert_array_equal(written, masks)
        np.testing.assert_array_equal(before, painted(masks))
        assert_equal_but_for_ties(after, painted(masks), 0)


@pytest.mark.parametrize(
    ("folder", "kind", "fill"), [("class", "class", 255), ("object", "instance", 0)]
)
def test_label_files_move_as_torchvisions(folder, kind, fill):
    labels = data(f"labelme/{folder}")
    done = run(
        f"{decoded(data('labelme/images'))} ! m.video foldersrc location={labels} ! labeldec"
        f" ! m.mask maskattach name=m kind={kind} ! {CHAIN} ! maskextract"
    )
    for path, (got,) in zip(sorted(labels.iterdir()), done.frames, strict=True):
        assert_equal_but_for_ties(got, np.array(Image.open(path)), fill)


def write_coco(path, width, height, objects):
    annotations = [
        {"id": i + 1, "image_id": 1, "category_id": 1, **o} for i, o in enumerate(objects)
    ]
    image = {"id": 1, "file_name": "a.jpg", "width": width, "height": height}
    path.write_text(json.dumps({"images": [image], "annotations": annotations}))
    return path


def on_blank_frame(elements, width, height):
    frame = [np.zeros((height, width), np.uint8)]
    return run(elements, [frame], video_caps("GRAY8", width, height))


@pytest.mark.parametrize("seed", range(10))
def test_any_polygon_has_pycocotools_pixels(seed, tmp_path):
    """They overlap, cross themselves, repeat corners and leave the picture."""
    rng = np.random.default_rng(seed)
    width, height = rng.integers(1, 90, 2).tolist()

    def polygon():
        corners = rng.uniform(-0.3, 1.3, (rng.integers(3, 8), 2)) * (width, height)
        return corners.repeat(rng.integers(1, 3), axis=0).round(rng.integers(3)).ravel().tolist()

    objects = [{"segmentation": [polygon() for _ in range(rng.integers(1, 3))]} for _ in range(12)]
    path = write_coco(tmp_path / "in.json", width, height, objects)
    on_blank_frame(
        f"regionattach location={path} ! regionlog format=coco location={tmp_path}/out.json",
        width,
        height,
    )
    written = json.loads((tmp_path / "out.json").read_text())["annotations"]
    for given, got in zip(objects, written, strict=True):
        expected = rle.merge(rle.frPyObjects(given["segmentation"], height, width))
        assert got["segmentation"]["counts"] == expected["counts"].decode()
        assert got["area"] == rle.area(expected)


def test_more_than_255_objects_get_16_bits(tmp_path):
    objects = [{"segmentation": {"size": [1, 300], "counts": [x, 1, 299 - x]}} for x in range(300)]
    path = write_coco(tmp_path / "in.json", 300, 1, objects)
    done = on_blank_frame(
        f"regionattach location={path} ! affinewarp flip=horizontal ! maskextract", 300, 1
    )
    assert done.frames[0][0].tolist() == [list(range(300, 0, -1))]


@pytest.mark.parametrize("seed", range(20))
def test_a_resized_mask_is_nearest_exact(seed, tmp_path):
    rng = np.random.default_rng(seed)
    # Sizes with common factors have many ties.
    old, new = rng.integers(1, 40, (2, 2)) * rng.choice([1, 2, 6, 10], (2, 2))
    ids = rng.integers(0, 65536, old[::-1]).astype(np.uint16)
    np.save(tmp_path / "ids.npy", ids)
    done = run(
        f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', *old)} ! m.video"
        f" foldersrc location={tmp_path}/ids.npy ! m.mask maskattach name=m"
        f" ! regionresize width={new[0]} height={new[1]} ! maskextract"
    )
    columns, rows = ((2 * np.arange(n) + 1) * o // (2 * n) for o, n in zip(old, new, strict=True))
    np.testing.assert_array_equal(done.frames[0][0], ids[rows][:, columns])


def random_stage(rng):
    width, height = rng.integers(60, 140, 2)
    tilt = ",".join(f"{value:.5f}" for value in rng.uniform(-0.002, 0.002, 2))
    return rng.choice(
        [
            f"affinewarp seed={rng.integers(1000)} random-angle=-180,180 random-scale=0.7,1.3"
            " random-shear=-15,15 random-translate=-20,20 random-flip=0.5"
            f" border={rng.choice(['constant', 'reflect', 'wrap'])} expand={rng.random() < 0.3}",
            f"affinewarp matrix=1,0.1,-3,0,1,2,{tilt},1 min-visibility=0.7",
            f"regionresize width={width} height={height}"
            f" fit={rng.choice(['stretch', 'letterbox', 'cover'])}",
            f"regionresize crop={rng.integers(-15, 25)},{rng.integers(-15, 25)},{width},{height}",
            f"fftconv kernel=box:{rng.integers(2, 9)} mode={rng.choice(['valid', 'full'])}",
            "lbprotate padding=2",
        ]
    )


@pytest.mark.parametrize("seed", range(40))
def test_boxes_enclose_their_masks_after_any_chain(seed, tmp_path):
    rng = np.random.default_rng(seed)
    objects = []
    for x, y, w, h in np.hstack(
        [rng.integers(0, 70, (8, 2)), rng.integers(8, 30, (8, 2))]
    ).tolist():
        corners = [x, y, x + w, y, x + w, y + h, x, y + h]
        objects.append({"bbox": [x, y, w, h], "segmentation": [corners]})
    path = write_coco(tmp_path / "in.json", 100, 100, objects)
    stages = [random_stage(rng) for _ in range(rng.integers(1, 5))]
    done = on_blank_frame(
        f"regionattach location={path} ! {' ! '.join(stages)}"
        f" ! regionlog location={tmp_path}/out.jsonl ! maskextract",
        100,
        100,
    )
    boxes = {roi["id"]: roi for roi in json.loads((tmp_path / "out.jsonl").read_text())["rois"]}
    ((ids,),) = done.frames
    assert ids.any()
    # One stage leaves every centre inside. Each further one starts from whole pixels.
    slack = 0.01 + 1.5 * (len(stages) - 1)
    for instance in np.unique(ids[ids > 0]):
        y, x = np.add(np.nonzero(ids == instance), 0.5)
        box = boxes[instance]
        assert box["x"] - slack <= x.min() and x.max() <= box["x"] + box["w"] + slack, stages
        assert box["y"] - slack <= y.min() and y.max() <= box["y"] + box["h"] + slack, stages
