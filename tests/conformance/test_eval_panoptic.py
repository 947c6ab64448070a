# SPDX-License-Identifier: LGPL-2.1-or-later
"""Panoptic quality, against COCO's code as cityscapesScripts has it, and against torchmetrics."""

import ctypes
import json
import zlib

import numpy as np
import pytest
from conftest import BUILD
from masks import assert_shards_add_up, command, report_of
from PIL import Image
from pipeline import data, run

from references.tasks import (
    CATEGORIES,
    official_panoptic,
    panoptic_pair,
    read_ids,
    save_panoptic,
)

QUALITIES = "pq", "sq", "rq"


def save_pairs(folder, pairs, categories=CATEGORIES):
    truths, preds = zip(*pairs, strict=True)
    return (
        save_panoptic(folder / "pred", preds, []),
        save_panoptic(folder / "truth", truths, categories),
    )


@pytest.fixture(scope="module")
def pairs():
    rng = np.random.default_rng(3)
    # The last picture has more segments than a byte can number.
    return [panoptic_pair(rng, (60, 83), count) for count in [*range(2, 24), 400]]


@pytest.fixture(scope="module")
def files(tmp_path_factory, pairs):
    return save_pairs(tmp_path_factory.mktemp("panoptic"), pairs)


def assert_official(files):
    report, want = report_of(*files, "--task=panoptic"), official_panoptic(*files)
    assert 0 < report["rq"] < 1
    for key in QUALITIES:
        for group, suffix in ("All", ""), ("Things", "_things"), ("Stuff", "_stuff"):
            assert report[key + suffix] == pytest.approx(want[group][key], abs=1e-8)
        ours = {entry["id"]: entry[key] for entry in report["classes"]}
        for id, scores in want["per_class"].items():
            assert (ours.get(id) or 0) == pytest.approx(scores[key], abs=1e-8)
    return report


def assert_torchmetrics(folder, pairs, categories):
    """It knows no crowds, has one segment for each class of stuff, and excuses predicted void."""
    import torch
    from torchmetrics.detection import PanopticQuality

    things, stuffs = ({c["id"] for c in categories if c["isthing"] == kind} for kind in (1, 0))
    metric = PanopticQuality(things, stuffs, return_sq_and_rq=True)
    plain_pairs = []
    for pair in pairs:
        sides, plain = [], []
        for (ids, infos), void_class in zip(pair, (0, min(stuffs)), strict=True):
            classes = np.full(ids.shape, void_class)
            for info in infos:
                classes[ids == info["id"]] = info["category_id"]
            instances = np.unique(ids, return_inverse=True)[1] * np.isin(classes, list(things))
            sides.append(torch.from_numpy(np.stack([classes, instances], -1))[None])
            joined = instances << 8 | classes
            ids = np.unique(joined[joined > 0])
            infos = [{"id": id, "category_id": id & 255} for id in ids.tolist()]
            plain.append((joined, infos))
        metric.update(sides[1], sides[0])
        plain_pairs.append(plain)
    folder.mkdir()
    report = report_of(*save_pairs(folder, plain_pairs, categories), "--task=panoptic")
    assert [report[key] for key in QUALITIES] == pytest.approx(metric.compute().tolist(), abs=1e-6)


def test_made_up_masks(pairs, files, tmp_path):
    report = assert_official(files)
    assert report["classes"][1]["name"] == "kind 1" and report["ignored"] > 0
    assert_torchmetrics(tmp_path / "plain", pairs[5:10], CATEGORIES)


def test_coco(tmp_path):
    """The prediction is the truth, shifted."""
    truth = json.loads(data("coco/panoptic.json").read_text())
    pairs = []
    for annotation in truth["annotations"]:
        ids = read_ids(data("coco/panoptic") / annotation["file_name"])
        infos = annotation["segments_info"]
        pairs.append([(ids, infos), (np.roll(ids, (3, 6), (0, 1)), infos)])
    assert_official(save_pairs(tmp_path, pairs, truth["categories"]))
    small = [[(ids[::4, ::4], infos) for ids, infos in pair] for pair in pairs]
    assert_torchmetrics(tmp_path / "plain", small, truth["categories"])
    assert (
        report_of(data("coco/panoptic"), data("coco/panoptic.json"), "--task=panoptic")["pq"] == 1
    )


def test_a_forgotten_task_is_suggested(files):
    folders = [path.with_suffix("") for path in files]
    assert "add --task panoptic" in command(*folders, status=1).stderr


def test_shards_add_up(files, tmp_path):
    assert_shards_add_up(
        tmp_path, [*files, "--task=panoptic"], ["pq", "panoptic_counts", "classes"]
    )


def test_overlaps_give_the_matrix_that_the_pixels_give(files, tmp_path):
    """A web page needs pictures of the classes, and then their pixels are counted."""
    report = report_of(*files, "--task=panoptic")
    assert report == report_of(*files, "--task=panoptic", "--html", tmp_path / "page.html")


def test_a_class_past_the_matrix_is_refused_with_its_place(files):
    refusal = command(*files, "--task=panoptic", "--num-classes=2", status=1).stderr
    assert "at x=" in refusal and "outside the 2 classes" in refusal


def test_the_library_counts_none_of_the_cells_if_one_is_refused():
    library = ctypes.CDLL(BUILD / "kernels/libvisionops.so")
    library.vops_last_error.restype = ctypes.c_char_p

    class Counts(ctypes.Structure):
        _fields_ = [
            ("classes", ctypes.c_int),
            ("matrix", ctypes.POINTER(ctypes.c_uint64)),
            ("stride", ctypes.c_size_t),
            ("rest", ctypes.c_uint64 * 9),
        ]

    library.vops_confmat_counts.restype = Counts
    context, plan = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.vops_context_create(ctypes.byref(context), bytes(64)) == 0
    assert library.vops_confmat_create(ctypes.byref(plan), context, bytes(12)) == 0
    cells = np.array([(1, 0, 5), (1, 0, 2), (7, -7, 0), (0, -1, 1)], "i4,i4,u8").tobytes()
    assert library.vops_confmat_add_cells(plan, cells, ctypes.c_size_t(4)) != 0
    assert b"cell 3 has the truth 0 and the prediction -1" in library.vops_last_error()
    assert library.vops_confmat_add_cells(plan, cells, ctypes.c_size_t(3)) == 0
    counts = library.vops_confmat_counts(plan)
    assert (counts.classes, counts.matrix[counts.stride]) == (2, 7)
    library.vops_confmat_destroy(plan)
    library.vops_context_destroy(context)


def test_a_stream_has_running_scores(files):
    sides = [
        f"foldersrc location={path.with_suffix('')} ! labeldec segments-location={path} ! m.{pad}"
        for pad, path in zip(("pred", "truth"), files, strict=True)
    ]
    messages = run(f"{' '.join(sides)} segconfmat name=m task=panoptic interval=0").messages
    scores = [message.get_value("pq-things") for message in messages]
    assert len(set(scores)) > 10
    assert scores[-1] == pytest.approx(official_panoptic(*files)["Things"]["pq"], abs=1e-8)


def test_cityscapes_names_and_json_files_elsewhere(pairs, tmp_path):
    files = save_pairs(tmp_path, pairs[:3])
    want = report_of(*files, "--task=panoptic")["pq"]
    for path in (tmp_path / "truth").iterdir():
        path.rename(path.with_stem(path.stem + "_gtFine_panoptic"))
    (tmp_path / "val.json").write_text(files[1].read_text().replace(".png", "_gtFine_panoptic.png"))
    named = "--truth-segments", tmp_path / "val.json"
    assert (
        report_of(f"{tmp_path}/pred/", tmp_path / "truth", "--task=panoptic", *named)["pq"] == want
    )


def swap_red_and_blue(path):
    Image.fromarray(np.asarray(Image.open(path))[..., ::-1]).save(path)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"category_id": ', '"category_id": 3', "Write the data set's ids"),
        ('"category_id"', '"label_id"', '"category_id" must be a whole number'),
        ('"segments_info"', '"segmentation"', "not COCO's panoptic format"),
        ("001.png", "001.jpg", 'has this "file_name"'),
        ("001.png", "000.png", "two annotations"),
        ('"id": ', '"id": 0, "old": ', "count the ids from 1"),
        ('"id": ', '"id": 5, "old": ', "two segments of one picture"),
    ],
)
def test_wrong_annotations(pairs, tmp_path, old, new, words):
    pred, truth = save_pairs(tmp_path, pairs[4:6])
    pred.write_text(pred.read_text().replace(old, new))
    assert words in command(pred, truth, "--task=panoptic", status=1).stderr


def test_the_usual_mistakes(pairs, tmp_path):
    pred, truth = save_pairs(tmp_path, pairs[4:9])
    folders = tmp_path / "pred", tmp_path / "truth"

    def refusal(*arguments):
        return command(*arguments, status=1).stderr

    named = "--pred-segments", pred, "--truth-segments", truth
    assert "set --task panoptic" in refusal(*folders, *named)
    assert "would overwrite" in refusal(*folders, "--task=panoptic", "--json", pred)
    assert "set --ignore-index" in refusal(pred, truth, "--task=panoptic", "--ignore-index=-1")

    annotations = json.loads(pred.read_text())
    for annotation in annotations["annotations"]:
        for info in annotation["segments_info"]:
            info["category_id"] = 1 + (info["category_id"] == 1)
    pred.write_text(json.dumps(annotations))
    assert "have another class" in command(pred, truth, "--task=panoptic").stderr

    swap_red_and_blue(folders[0] / "001.png")
    assert "not saved as BGR" in refusal(pred, truth, "--task=panoptic")
    Image.new("L", (83, 60)).save(folders[0] / "001.png")
    assert "8-bit RGB" in refusal(pred, truth, "--task=panoptic")
    pred.unlink()
    assert "with --pred-segments" in refusal(*folders, "--task=panoptic")


def edit_annotations(path, edit):
    content = json.loads(path.read_text())
    for index, annotation in enumerate(content["annotations"]):
        edit(index, annotation)
    path.write_text(json.dumps(content))


def test_pictures_are_paired_by_image_id(pairs, tmp_path):
    pred, truth = save_pairs(tmp_path, pairs[4:8])
    want = report_of(pred, truth, "--task=panoptic")

    def rename(names):
        def edit(index, annotation):
            (tmp_path / "pred" / annotation["file_name"]).rename(tmp_path / "pred" / names[index])
            annotation["file_name"] = names[index]

        edit_annotations(pred, edit)
        done = command(pred, truth, "--task=panoptic", "--json=-")
        assert json.loads(done.stdout) == want
        return done.stderr

    assert not rename(["d.png", "c.png", "b.png", "a.png"])
    assert "although their names agree" in rename(["003.png", "002.png", "001.png", "000.png"])
    assert_shards_add_up(tmp_path, [pred, truth, "--task=panoptic"], ["pq", "samples"])
    edit_annotations(pred, lambda index, annotation: annotation.update(image_id=index or 9))
    assert "1 with no truth" in command(pred, truth, "--task=panoptic", status=1).stderr
    assert report_of(pred, truth, "--task=panoptic", "--allow-missing")["frames"] == 3


@pytest.mark.parametrize("image_id", [None, 0, "other {}"])
def test_names_pair_where_the_ids_cannot(pairs, tmp_path, image_id):
    pred, truth = save_pairs(tmp_path, pairs[4:7])
    want = report_of(pred, truth, "--task=panoptic")
    edit_annotations(pred, lambda i, entry: entry.update(image_id=image_id and image_id.format(i)))
    assert report_of(pred, truth, "--task=panoptic") == want


def test_a_listed_picture_that_neither_side_has(pairs, tmp_path):
    files = save_pairs(tmp_path, pairs[4:7])
    for path in files:
        (path.with_suffix("") / "001.png").unlink()
    assert "lists 3 pictures" in command(*files, "--task=panoptic").stderr


def test_errors_in_the_truth_name_no_other_option(pairs, tmp_path):
    pred, truth = save_pairs(tmp_path, pairs[4:6])
    assert "add --task panoptic" in command(pred, truth, status=1).stderr
    coco = tmp_path / "coco.json"
    images = [{"id": index, "file_name": f"{index:03d}.jpg"} for index in range(2)]
    with_boxes = truth.read_text().replace('"category_id"', '"bbox": [0, 0, 1, 1], "category_id"')
    coco.write_text(json.dumps({**json.loads(with_boxes), "images": images}))
    assert "add --task panoptic" in command(tmp_path / "pred", coco, status=1).stderr
    assert "the truth second" in command(truth, pred, "--task=panoptic", status=1).stderr
    text = truth.read_text()
    for spoiled in text[:-9], text.replace('"name"', '"title"'):
        truth.write_text(spoiled)
        refusal = command(pred, truth, "--task=panoptic", status=1).stderr
        assert refusal.startswith(f"visionops-eval: {truth}")


def save_with_filters(path, pixels, filters):
    """Writes an RGB PNG whose rows take these filters in turn."""
    padded = np.pad(pixels.astype(int), [(1, 0), (1, 0), (0, 0)])
    left, up, corner = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
    near = np.stack([left, up, corner])
    paeth = np.choose(np.abs(near - (left + up - corner)).argmin(0), near)
    guesses = [0 * left, left, up, (left + up) // 2, paeth]
    rows = b"".join(
        bytes([kind]) + (pixels[y] - guesses[kind][y]).astype(np.uint8).tobytes()
        for y, kind in enumerate(np.resize(filters, len(pixels)))
    )
    header = np.array(pixels.shape[1::-1], ">u4").tobytes() + bytes([8, 2, 0, 0, 0])
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + b"".join(
            (len(c) - 4).to_bytes(4, "big") + c + zlib.crc32(c).to_bytes(4, "big") for c in chunks
        )
    )


@pytest.mark.parametrize("filters", [[0], [1], [2], [3], [4], [2, 2, 4, 1, 2, 3, 0]])
def test_every_filter_of_png_gives_the_same_segments(pairs, tmp_path, filters):
    """The prediction has alpha, so it does not take the shortcut from colours to segments."""
    ids, infos = pairs[20][0]
    noisy = np.random.default_rng(0).permuted(ids)
    wide = np.tile(np.hstack([ids, noisy]), 13)  # A row is searched 1,024 pixels at a time.
    masks = ids, noisy, ids[:, 40:41], wide
    files = save_pairs(tmp_path, [[(mask, infos)] * 2 for mask in masks])
    for path in (tmp_path / "truth").iterdir():
        picture = Image.open(path)
        picture.convert("RGBA").save(tmp_path / "pred" / path.name)
        save_with_filters(path, np.asarray(picture), filters)
    report = report_of(*files, "--task=panoptic")
    assert report["pixel_accuracy"] == report["sq"] == 1
    assert report["ignored"] == sum(np.sum(mask == 0) for mask in masks)
