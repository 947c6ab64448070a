# SPDX-License-Identifier: LGPL-2.1-or-later
"""TIFF maps past the limits on a frame, which are scored in pieces."""

import json

import numpy as np
import pytest
from masks import command, full_matrix, report_of, save, sklearn_matrix
from pictures import LONG, SHORT, tiff
from pipeline import launch

WIDE, TALL = (21, 33001), (33001, 21)


def noise(shape, seed):
    return np.random.default_rng(seed).integers(0, 4, shape, np.uint8)


def write(path, samples, **layout):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(tiff(samples, **layout))
    return path


@pytest.mark.parametrize(
    "shape, dtype, layout",
    [
        (WIDE, np.uint8, {"tile": 240}),
        (WIDE, np.uint8, {"bits": 2}),
        (TALL, np.uint16, {"tile": 48, "big": True, "order": ">"}),
        (TALL, np.int32, {}),
        (WIDE, np.float32, {"tile": 128}),
    ],
)
def test_every_layout_gives_the_counts_of_the_whole(shape, dtype, layout, tmp_path):
    truth, pred = noise(shape, 0), noise(shape, 1)
    report = report_of(
        write(tmp_path / "pred.tif", pred, tile=256),
        write(tmp_path / "truth.tif", truth.astype(dtype), **layout),
    )
    assert (full_matrix(report) == sklearn_matrix([truth], [pred], 4)).all()
    assert report["frames"] == 1 and report["image_miou"] == report["miou"]


def test_floats_are_ids_in_every_piece_or_in_none(tmp_path):
    truth = noise(TALL, 0).astype(np.float32)
    pred = write(tmp_path / "pred.tif", noise(TALL, 0), tile=64)
    for no_data, words in (np.nan, "is not a class id"), (-9999, "-9999"):
        truth[-1, -1] = no_data
        path = write(tmp_path / "truth.tif", truth, tile=64)
        assert words in command(pred, path, status=1).stderr
    report = report_of(pred, path, "--truth-map=-9999=255")
    assert (report["miou"], report["ignored"]) == (1, 1)


def test_colours_in_planes(tmp_path):
    truth, pred = noise(WIDE, 0), noise(WIDE, 1)
    voc = np.uint8([[0, 0, 0], [128, 0, 0], [0, 128, 0], [128, 128, 0]])
    report = report_of(
        write(tmp_path / "pred.tif", voc[pred]),
        write(tmp_path / "truth.tif", voc[truth], tile=48, planar=True),
        "--dataset=voc",
    )
    assert (full_matrix(report) == sklearn_matrix([truth], [pred], 21)).all()


def test_a_map_is_one_frame_among_others(tmp_path):
    shapes = {"a": TALL, "b": (9, 9), "c": WIDE}
    sides = {}
    for seed, side in enumerate(["pred", "truth"]):
        for name, shape in shapes.items():
            mask = noise(shape, seed)
            mask[::7] = 255
            write(tmp_path / side / f"{name}.tif", mask, tile=64)
            save(tmp_path / f"small_{side}", [fold(mask)], f"{name}.png")
        sides[side] = tmp_path / side, tmp_path / f"small_{side}"
    options = ["--case-dice", "--background=0"]
    ours, want = (report_of(*pair, *options) for pair in zip(*sides.values(), strict=True))
    assert ours | {"inputs": None} == want | {"inputs": None}

    done = launch(
        "segconfmat name=m frames-location=lines ! fakesink "
        "foldersrc location=pred pieces=true ! labeldec ! m.pred "
        "foldersrc location=truth pieces=true ! labeldec ! m.truth",
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    lines = [json.loads(line) for line in (tmp_path / "lines").read_text().splitlines()]
    assert [line["name"] for line in lines] == list(shapes)
    assert sum(line["ignored"] for line in lines) == want["ignored"]

    (tmp_path / "pred/a.tif").unlink()
    rest = report_of(tmp_path / "pred", tmp_path / "truth", "--allow-missing")
    assert (rest["frames"], rest["unpaired"]) == (2, {"pred": 0, "truth": 1})


def fold(mask):
    """The same pixels, in a shape that fits a frame."""
    return mask.reshape(3 * 61, -1) if mask.size > 81 else mask


def test_17000_pixels_a_side(tmp_path):
    """Each file is one tile, which its table of tiles names again and again."""
    side, tile = 17000, 512
    tiles = (side // tile + 1) ** 2
    blocks = [noise((8, 8), seed).repeat(64, 0).repeat(64, 1) for seed in (0, 1)]
    for name, block in zip(["pred", "truth"], blocks, strict=True):
        sizes = {256: [side], 257: [side], 324: [8] * tiles, 325: [block.size] * tiles}
        tags = {tag: (LONG, values) for tag, values in sizes.items()}
        write(tmp_path / f"{name}.tif", block, tile=tile, deflate=False, tags=tags)
    report = report_of(tmp_path / "pred.tif", tmp_path / "truth.tif")
    uses = np.bincount(np.arange(side) % tile)
    want = np.bincount((4 * blocks[1] + blocks[0]).ravel(), np.outer(uses, uses).ravel())
    assert report["matrix"] == want.reshape(4, 4).tolist()


def test_what_cannot_be_scored_in_pieces_says_why(tmp_path):
    mask = noise(TALL, 0)
    large, other = write(tmp_path / "large.tif", mask, tile=64), tmp_path / "other.tif"

    def refusal(*options):
        return command(other, large, *options, status=1).stderr

    write(other, mask[:-1], tile=64)
    assert "the pred is 21x33000 and the truth 21x33001" in refusal()
    write(other, mask[:512])
    assert "cannot be resized" in refusal("--resize-pred")
    write(other, mask, tags={274: (SHORT, [3])})
    assert "save it upright" in refusal()
    write(other, mask, tile=64)
    assert "boundary IoU needs it whole" in refusal("--boundary-ratio=0.02")
    damaged = bytearray(large.read_bytes())
    damaged[len(damaged) // 2 : len(damaged) // 2 + 999] = bytes(999)
    other.write_bytes(damaged)
    assert "other.tif: the TIFF cannot be decoded" in refusal("--json", tmp_path / "r.json")
    assert not json.loads((tmp_path / "r.json").read_text())["complete"]
