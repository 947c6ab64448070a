# SPDX-License-Identifier: LGPL-2.1-or-later
"""Mistakes that spoil a score get a message that says what to set. Bad predictions get none."""

import io

import numpy as np
import pytest
from masks import blobs, command, load, save
from PIL import Image
from pipeline import data, run
from scipy.ndimage import gaussian_filter

LABEL_IDS = np.uint8([7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33])
SHAPE = (96, 128)


def said(folder, pred, truth, *options, status=0):
    pair = save(folder / "pred", pred), save(folder / "truth", truth)
    return command(*pair, *options, status=status).stderr


def jpeg(mask, quality):
    file = io.BytesIO()
    Image.fromarray(mask).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def blur(mask):
    return gaussian_filter(mask.astype(float), 1).round().astype(np.uint8)


def rescale(mask):
    picture = Image.fromarray(mask)
    half = picture.resize((picture.width // 2, picture.height // 2), Image.NEAREST)
    return np.asarray(half.resize(picture.size, Image.BILINEAR))


@pytest.mark.parametrize("side", ["pred", "truth"])
def test_label_ids_against_train_ids(side, tmp_path):
    masks = dict(zip(["truth", "pred"], blobs(2, range(19)), strict=True))
    masks[side] = LABEL_IDS[masks[side]]
    advice = f"--{side}-map cityscapes, and --dataset cityscapes"
    assert f"set {advice}" in said(tmp_path, **masks)
    options = advice.replace(", and", "").split()
    assert said(tmp_path, masks["pred"], masks["truth"], *options) == ""


def test_label_id_files_point_to_the_preset(tmp_path):
    masks = LABEL_IDS[blobs(1, range(19))[0]]
    pair = save(tmp_path / "pred", masks), save(tmp_path / "gt", masks, "{:03d}_labelIds.png")
    assert "set --dataset cityscapes" in command(*pair).stderr
    assert command(*pair, "--num-classes=34").stderr == ""


def test_ids_that_are_off_by_one(tmp_path):
    truth, pred = blobs(2, [1, 2, 3, 6, 13])
    ade = "--dataset=ade20k"
    assert "set --pred-map reduce-zero too, or give the truth no map" in said(
        tmp_path, pred, truth, ade, "--truth-map=reduce-zero"
    )
    assert "set --truth-map reduce-zero" in said(tmp_path, pred - 1, truth)
    assert (
        said(tmp_path, pred, truth, ade, "--truth-map=reduce-zero", "--pred-map=reduce-zero") == ""
    )


def test_other_numberings(tmp_path):
    truth, pred = blobs(2, range(5))
    advice = said(tmp_path, pred * 17, truth)
    assert "the truth's 1 is the pred's 17" in advice and "set --pred-map or" in advice


DAMAGES = {
    "jpeg 50": lambda mask: jpeg(mask, 50),
    "jpeg 75": lambda mask: jpeg(mask, 75),
    "jpeg 95": lambda mask: jpeg(mask, 95),
    "blur": blur,
    "bilinear": rescale,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_blended_ids_within_the_classes(damage, tmp_path):
    """The first frame is sound, and no id is refused."""
    masks = blobs(2, [0, 3, 7, 12, 20], SHAPE)[0]
    advice = said(tmp_path, [masks[0], DAMAGES[damage](masks[1])], masks, "--num-classes=150")
    assert f"{tmp_path}/pred/001.png: the pred looks as if a lossy codec" in advice


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_map_does_not_hide_blending(damage, tmp_path):
    masks = blobs(1, [0, 255], SHAPE)[0]
    advice = said(tmp_path, masks // 255, map(DAMAGES[damage], masks), "--truth-map=binary")
    assert f"{tmp_path}/truth/000.png: the mask looks as if a lossy codec" in advice


@pytest.mark.parametrize(
    "path",
    [
        "ade20k/labels/0002.png",
        "camvid/labels/0000.png",
        "coco_yolo/semantic/0001.png",
        "davis_car_shadow/gt/0000.png",
        "labelme/class/0001.png",
        "voc/2007_000129_gt_gray.png",
    ],
)
def test_real_masks_are_told_from_their_blended_copies(path, tmp_path):
    masks = load(data(path))
    for name, damage in DAMAGES.items():
        advice = said(tmp_path, map(damage, masks), masks, "--ignore-index=-1")
        assert "the pred looks as if" in advice and "the truth looks" not in advice, name


@pytest.mark.parametrize(
    "spoiler, words",
    [
        ("fftconv kernel=box:3", "a convolution would blend"),
        ("regionresize content=picture width=50 height=40", "smooth scaling"),
        (
            "videoscale ! video/x-raw,width=64,height=48 "
            "! videoscale ! video/x-raw,width=128,height=96",
            "smooth scaling",
        ),
    ],
)
def test_filters_on_the_way(spoiler, words, tmp_path):
    source = f"foldersrc location={save(tmp_path, blobs(1, [0, 7, 20], SHAPE)[0])} ! labeldec"
    scorer = "segconfmat name=m dataset=voc resize-pred=true"
    warnings = run(f"{source} ! {spoiler} ! m.pred {source} ! m.truth {scorer}").warnings
    assert words in " ".join(warnings)


@pytest.mark.parametrize("properties", ["", "dataset=voc"])
@pytest.mark.parametrize("sides", [["pred"], ["truth"], ["pred", "truth"]])
def test_a_palette_turned_into_grey(sides, properties, tmp_path):
    picture = Image.fromarray(blobs(1, range(3))[0][0])
    picture.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    picture.save(tmp_path / "0.png")
    grey = "pngdec ! videoconvert ! video/x-raw,format=GRAY8"
    line = " ".join(
        f"foldersrc location={tmp_path} ! {grey if side in sides else 'labeldec'} ! m.{side}"
        for side in ("pred", "truth")
    )
    try:
        advice = run(f"{line} segconfmat name=m {properties}").warnings
    except RuntimeError as error:
        advice = [str(error)]
    assert "read the palette PNG itself, with labeldec" in " ".join(advice)


def bad_predictions(truth, ids):
    rng = np.random.default_rng(len(ids))
    noise = rng.choice(ids, truth.shape)
    often_first = 1 / np.arange(1, len(ids) + 1)
    chance = rng.random(truth.shape)
    yield noise
    yield rng.choice(ids, truth.shape, p=often_first / often_first.sum())
    yield np.where(chance < 0.2, noise, truth)
    yield np.where(chance < 0.1, 255, truth)
    yield np.where((truth < 2) & (chance < 0.5), 1 - truth, truth)
    yield np.full_like(truth, 1)
    yield np.where(truth < 2, 1 - truth, truth)
    yield np.roll(truth, 30, axis=2)
    yield truth[:, ::8, ::8].repeat(8, 1).repeat(8, 2)
    yield blobs(len(truth), ids, SHAPE, seed=1)[0]


@pytest.mark.parametrize("classes", [2, 3, 6, 12, 19, 60, 150])
def test_bad_predictions_raise_no_alarm(classes, tmp_path):
    ids = np.arange(classes, dtype=np.uint8)
    truth = blobs(2, ids, SHAPE)[0]
    for index, pred in enumerate(bad_predictions(truth, ids)):
        assert said(tmp_path, pred.astype(np.uint8), truth) == "", index


def test_ordered_layers_raise_no_alarm(tmp_path):
    layers = np.broadcast_to(np.arange(128, dtype=np.uint8) // 8, (1, *SHAPE))
    assert said(tmp_path, np.roll(layers, 3, axis=2), layers) == ""
