# SPDX-License-Identifier: LGPL-2.1-or-later
"""segconfmat's counts against scikit-learn, and its scores against the tools that define them."""

import json
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from masks import EVAL, blobs, full_matrix, load, report_of, save, score, sklearn_matrix
from PIL import Image
from pipeline import Gst, data, launch, playing, run, table
from scipy.ndimage import minimum_filter
from sklearn import metrics
from torchmetrics.functional import classification


def by_color(colors):
    def convert(picture):
        keys = picture[..., :3].astype(int) @ [65536, 256, 1]
        ids = np.full(1 << 24, 1023, np.int16)
        ids[np.array(colors) @ [65536, 256, 1]] = range(len(colors))
        return ids[keys]

    return convert


def expect_agreement(report, truths, preds, void=255):
    classes = len(report["classes"])
    want = sklearn_matrix(truths, preds, classes, void)
    np.testing.assert_array_equal(full_matrix(report), want)
    # torchmetrics knows no missed pixels, so they get a class that is left out of the mean.
    truth, pred = (np.concatenate([m.ravel() for m in side]) for side in (truths, preds))
    pred = torch.from_numpy(np.where(pred == void, classes, pred.astype(int)))
    each = classification.multiclass_jaccard_index(
        pred,
        torch.from_numpy(np.where(truth == void, -1, truth.astype(int))),
        classes + 1,
        "none",
        ignore_index=-1,
        validate_args=False,
    )[:classes]
    occurs = want.sum(1) + want.sum(0)[:-1] > 0
    assert report["miou"] == pytest.approx(each[occurs].mean().item(), abs=1e-6)


def test_davis_gives_the_known_score():
    folder = data("davis_car_shadow")
    report = score(
        folder / "pred_osvos", folder / "gt", "num-classes=2", truth_decoder="map=binary"
    )
    assert (report["complete"], report["frames"], round(report["miou"], 6)) == (True, 40, 0.966319)
    assert report["matrix"] == [[15345261, 55907], [10403, 985229]]


def reduce_zero(mask):
    return np.where(mask == 0, 255, mask.astype(int) - 1)


# Predictions, truth, segconfmat's properties, labeldec's, the same in NumPy, and void.
KINDS = {
    "grey": ("camvid/labels/0001.png", "camvid/labels/0000.png", "dataset=camvid", "", None, 11),
    "palette": ("labelme/class/0001.png", "labelme/class/0002.png", "dataset=voc", "", None, 255),
    "instances": (
        "davis_bmx_trees/pred_rvos/0009.png",
        "davis_bmx_trees/pred_osvos/0009.png",
        "",
        "",
        None,
        255,
    ),
    "0 and 255": (
        "davis_bmx_trees/pred_osvos/0005.png",
        "davis_bmx_trees/gt/0005.png",
        "",
        "map=binary",
        np.sign,
        255,
    ),
    "1 and 2 bits": ("repacked/palette_1bit.png", "repacked/palette_2bit.png", "", "", None, 255),
    "4 bits": ("repacked/palette_2bit.png", "palette_4bit/seg.png", "", "", None, 255),
    "1-bit grey": ("cwfid_1bit/masks/0001.png", "cwfid_1bit/masks/0000.png", "", "", np.uint8, 255),
    "from 1": (
        "ade20k/labels/0001.png",
        "ade20k/labels/0000.png",
        "dataset=ade20k",
        "map=reduce-zero",
        reduce_zero,
        255,
    ),
    "sparse": (
        "coco_yolo/semantic/0001.png",
        "coco_yolo/semantic/0000.png",
        "ignore-index=0",
        "",
        None,
        0,
    ),
}


def nearest_exact(mask, shape):
    rows, columns = (
        (2 * np.arange(o) + 1) * i // (2 * o) for i, o in zip(mask.shape, shape, strict=True)
    )
    return mask[rows][:, columns]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_real_mask(kind):
    pred, truth, properties, decoder, convert, void = KINDS[kind]
    properties += " pairing=order resize-pred=true"
    report = score(data(pred), data(truth), properties, decoder, decoder)
    pred, truth = ((convert or np.asarray)(load(data(path))[0]) for path in (pred, truth))
    expect_agreement(report, [truth], [nearest_exact(pred, truth.shape)], void)


@pytest.mark.parametrize("kind", ["camvid_color/labels", "cwfid_1bit/annotations", "coco/panoptic"])
def test_real_colour_masks(kind, tmp_path):
    paths = sorted(data(kind).glob("*.png"))[:2]
    pictures = [load(path)[0] for path in paths]
    table = data(kind).parent / "label_colors.txt"
    if not table.exists():
        colors = {color[:3] for path in paths for _, color in Image.open(path).getcolors(999)}
        table = tmp_path / "colors.txt"
        table.write_text("".join(f"{r} {g} {b} thing\n" for r, g, b in sorted(colors)))
    convert = by_color(
        [list(map(int, line.split()[:3])) for line in table.read_text().splitlines()]
    )
    classes = f"classes-location={table}"
    report = score(*paths, f"{classes} pairing=order resize-pred=true", classes, classes)
    pred, truth = map(convert, pictures)
    expect_agreement(report, [truth], [nearest_exact(pred, truth.shape)])


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """Twelve frames of five classes out of seven, with void in the truth."""
    folder = tmp_path_factory.mktemp("scene")
    truth, pred = blobs(12, [0, 1, 2, 4, 5])
    truth[:, :5, 20:30] = 255
    properties = "num-classes=7 boundary-ratio=0.03 consistency-frames=4 window=3"
    properties += f" frames-location={folder}/f"
    report = score(save(folder / "pred", pred), save(folder / "truth", truth), properties)
    lines = [json.loads(line) for line in (folder / "f").read_text().splitlines()]
    return truth, pred, report, lines


def miou(truth, pred):
    return metrics.jaccard_score(truth[truth != 255], pred[truth != 255], average="macro")


def test_scores_are_scikit_learns(scene):
    truth, pred, report, _ = scene
    expect_agreement(report, truth, pred)
    pair = truth[truth != 255], pred[truth != 255]
    assert report["ignored"] == (truth == 255).sum()
    for name, want in {
        "pixel_accuracy": metrics.accuracy_score(*pair),
        "mean_accuracy": metrics.balanced_accuracy_score(*pair),
        "mean_dice": metrics.f1_score(*pair, average="macro"),
        "fw_iou": metrics.jaccard_score(*pair, average="weighted"),
        "kappa": metrics.cohen_kappa_score(*pair),
    }.items():
        assert report[name] == pytest.approx(want, abs=1e-8), name
    present = [c for c in report["classes"] if c["iou"] is not None]
    got = [[c[name] for c in present] for name in ("precision", "recall", "dice", "support")]
    np.testing.assert_allclose(got, metrics.precision_recall_fscore_support(*pair), atol=1e-8)


def test_frames_windows_and_weak_spots(scene):
    truth, pred, report, lines = scene
    each = [miou(t, p) for t, p in zip(truth, pred, strict=True)]
    assert [line["miou"] for line in lines] == pytest.approx(each)
    assert lines[-1]["window_miou"] == pytest.approx(miou(truth[-3:], pred[-3:]))
    assert [f["name"] for f in report["worst_frames"]] == [
        f"{i:03d}" for i in np.argsort(each)[:10]
    ]
    wrong = np.array(report["matrix"]) * (1 - np.eye(7, dtype=int))
    assert [c["pixels"] for c in report["most_confused"]] == sorted(wrong.ravel())[::-1][:10]
    assert all(wrong[c["truth"], c["pred"]] == c["pixels"] for c in report["most_confused"])


def test_the_interval_is_a_bootstrap_over_frames(scene):
    truth, pred, report, _ = scene
    each = np.array([sklearn_matrix([t], [p], 7)[:, :-1] for t, p in zip(truth, pred, strict=True)])
    drawn = each[np.random.default_rng(0).integers(0, 12, (20000, 12))].sum(1)
    hits = np.diagonal(drawn, axis1=1, axis2=2)
    with np.errstate(invalid="ignore"):
        scores = np.nanmean(hits / (drawn.sum(1) + drawn.sum(2) - hits), axis=1)
    # With 1,000 resamples a 2.5% point falls within 1.5% of its rank, at three sigma.
    ranks = [(scores < end).mean() for end in report["miou_interval"]]
    assert ranks == pytest.approx([0.025, 0.975], abs=0.015)


def test_boundary_iou_is_that_of_eroded_masks(scene):
    truth, pred, report, _ = scene
    side = 2 * round(0.03 * np.hypot(*truth.shape[1:])) + 1
    want = []
    for id in 0, 1, 2, 4, 5:
        a, b = (
            (m == id) & ~minimum_filter(m == id, (1, side, side), mode="constant") & (truth != 255)
            for m in (truth, pred)
        )
        want.append((a & b).sum() / (a | b).sum())
        assert report["classes"][id]["boundary_iou"] == pytest.approx(want[-1])
    assert report["boundary_miou"] == pytest.approx(np.mean(want))


def test_video_consistency_over_two_videos(scene, tmp_path):
    truth, pred, report, _ = scene

    def window(start):
        steady, kept = ((m[start : start + 4] == m[start]).all(0) for m in (truth, pred))
        return (steady & kept).sum() / steady.sum()

    assert report["mvc"] == pytest.approx(np.mean([window(start) for start in range(9)]))
    for side, masks in ("truth", truth), ("pred", pred):
        save(tmp_path / side / "a", masks[:7])
        save(tmp_path / side / "b", masks[7:])
    report = score(tmp_path / "pred", tmp_path / "truth", "consistency-frames=4")
    assert report["mvc"] == pytest.approx(np.mean([window(start) for start in (0, 1, 2, 3, 7, 8)]))


def test_video_consistency_compares_ids_of_either_depth(tmp_path):
    """257 and 1 share their low byte. The rows are longer than what is counted at a time."""
    rng = np.random.default_rng(0)
    depths = np.uint8, np.uint8, np.uint16, np.uint16, np.uint8, np.uint8
    masks = {}
    for side in "truth", "pred":
        masks[side] = np.array([rng.choice([1, 257, 2], (2, 4500)).astype(d) for d in depths])
        (tmp_path / side).mkdir()
        for index, depth in enumerate(depths):
            Image.fromarray(masks[side][index].astype(depth)).save(tmp_path / side / f"{index}.png")
    steady, kept = (m[1:] == m[:-1] for m in masks.values())
    want = np.mean((steady & kept).sum((1, 2)) / steady.sum((1, 2)))
    report = score(tmp_path / "pred", tmp_path / "truth", "consistency-frames=2")
    assert report["mvc"] == pytest.approx(want)


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_the_view_of_errors_marks_the_wrong_pixels(tmp_path, depth):
    truth, pred = blobs(2, [0, 1, 2, 255], (40, 333))
    save(tmp_path / "pred", pred.astype(depth))
    save(tmp_path / "truth", truth)
    sources = [f"foldersrc location={tmp_path / s} ! labeldec ! m.{s}" for s in ("pred", "truth")]
    frames = run(f"{' '.join(sources)} segconfmat name=m view=errors").frames
    for frame, true_ids, ids in zip(frames, truth, pred, strict=True):
        is_red = (np.dstack(frame[:3]) == (0xFF, 0x4D, 0x5E)).all(-1)
        np.testing.assert_array_equal(is_red, (ids != true_ids) & (true_ids != 255))


def test_a_view_that_the_next_element_refuses_is_named(tmp_path):
    masks = save(tmp_path / "masks", blobs(2, [0, 1], (8, 8))[0])
    sources = " ".join(f"foldersrc location={masks} ! labeldec ! m.{s}" for s in ("pred", "truth"))
    done = launch(f"{sources} segconfmat name=m view=errors ! foldersink location={tmp_path}/out")
    first_error = done.stderr.splitlines()[0]
    assert "does not take video/x-raw" in first_error and "videoconvert" in first_error


def test_a_folder_begins_a_video_even_if_no_name_repeats(tmp_path):
    for video, predicted in ("a", 0), ("b", 1):
        for side, id in ("truth", 0), ("pred", predicted):
            save(tmp_path / side / video, np.full((3, 4, 4), id, np.uint8), video + "{}.png")
    assert score(tmp_path / "pred", tmp_path / "truth", "consistency-frames=2")["mvc"] == 1
    assert report_of(tmp_path / "pred", tmp_path / "truth", "--consistency-frames", 2)["mvc"] == 1


def test_one_stray_high_id_takes_little_memory(tmp_path):
    truth = np.zeros((1, 8, 8), np.uint16)
    pred = truth.copy()
    pred[0, 0, 0] = 4095
    folders = save(tmp_path / "pred", pred), save(tmp_path / "truth", truth)
    limit = 200 << 20
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", peak, EVAL, *folders],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "4095" in done.stdout and int(done.stdout.split()[-1]) << 10 < limit


@pytest.mark.parametrize(
    "text",
    [
        "sky\ntraffic light\nlane 2\n",
        "__ignore__\r\nsky\r\ntraffic light\r\nlane 2",
        "sky\ntraffic light\nlane 2\n\nand 255 marks the pixels that are left out\n",
        "2 lane 2\n0 sky\n1 traffic light\n255 void\n",
        "0: sky\n1: traffic light\n2: lane 2\n",
        "1 2 3\tsky\n4 5 6\ttraffic light\n7 8 9\tlane 2",
        "My classes\n\nname;r;g;b\nsky;1;2;3\ntraffic light;4;5;6\nlane 2;7;8;9\n",
        "Name,Colour,ID\nlane 2,#070809,2\nsky,#010203,0\ntraffic light,#040506,1.0\n",
        'sky,"(1, 2, 3)"\ntraffic light,"(4, 5, 6)"\nlane 2,"(7, 8, 9)"\n',
        "Idx\tRatio\tName\n1\t0.5\tsky\n2\t0.3\ttraffic light, stoplight\n3\t0.2\tlane 2\n",
        "1 2 3\tsky\tblue\n4 5 6\ttraffic light\tsmall\n7 8 9\tlane 2\tnew",
        '```json\n// ours\n["sky", "traffic light", "lane 2"]\n```',
        '{"id2label": {"2": "lane 2", "0": "sky", "1": "traffic light"}}',
        "Our street classes:\n\nsky\ntraffic light\nlane 2\n",
        "sky\n\ntraffic light\n\nlane 2\n",
        "sky\n# things\ntraffic light\nlane 2\n",
        "names:\n- sky\n- traffic light # small\n- 'lane 2'\n",
        "- sky\n- traffic light\n- lane 2\n",
        "path: ../a\nnames:\n  0: sky\n  2: lane 2\n  1: traffic light\ndownload: |\n  - x\n",
        "nc: 3\nnames: ['sky', \"traffic light\",\n  lane 2]  # all\n",
    ],
)
def test_class_tables_as_people_write_them(text, tmp_path):
    (tmp_path / "table").write_text(text)
    masks = save(tmp_path / "masks", [np.uint8([[0, 1, 255]])])
    classes = score(masks, masks, f"classes-location={tmp_path}/table")["classes"]
    assert [c["name"] for c in classes] == ["sky", "traffic light", "lane 2"]
    assert (classes[2]["color"] == "#070809") == ("9" in text)


@pytest.mark.parametrize(
    "text, words",
    [
        ("0 sky\n0 road\n", 'line 2: the id 0 already belongs to "sky"'),
        ("0 sky\nroad\n2 car\n", "line 2: the other lines have 1 numbers"),
        ("0 sky\n5000 road\n", "4096"),
        ("1 2 300 sky\n", "from 0 to 255"),
        ("id,name\nx,sky\n", "not a number"),
        ('{"a": "sky"}', "from ids to names"),
        ("Street scenes\n\nsky\nroad\n", 'line 1: "Street scenes" may be a title or a class'),
        ("Street\n======\nsky\nroad\n", "may be a title or a class"),
        ("names:\n- name: sky\n  id: 0\n", "line 2: in YAML"),
        ("things:\n- sky\n- road\n", "line 2: it is an item of a YAML list"),
    ],
)
def test_bad_class_tables_are_explained(text, words, tmp_path):
    (tmp_path / "table").write_text(text)
    with pytest.raises(RuntimeError, match=words):
        run(f"videotestsrc ! labeldec classes-location={tmp_path}/table")


@pytest.mark.parametrize(
    "table, properties, count, id, name",
    [
        ("voc/classes.txt", "", 21, 20, "tvmonitor"),
        ("labelme/class_names.txt", "", 21, 0, "_background_"),
        ("camvid/classes.txt", "", 12, 6, "SignSymbol"),
        ("camvid_color/label_colors.txt", "", 32, 31, "Wall"),
        ("coco_yolo/semantic_classes.txt", "", 201, 10, "traffic light"),
        ("ade20k/objectInfo150.txt", "", 150, 1, "building"),
        ("ade20k/objectInfo150.txt", "ignore-index=0", 151, 1, "wall"),
    ],
)
def test_class_tables_as_data_sets_ship_them(table, properties, count, id, name, tmp_path):
    masks = save(tmp_path, [np.uint8([[0, 1]])])
    classes = score(masks, masks, f"classes-location={data(table)} {properties}")["classes"]
    assert (len(classes), classes[id]["name"]) == (count, name)


@pytest.mark.parametrize(
    "spoiler, words",
    [
        ("jpegenc quality=60 ! jpegdec", "lossy codec"),
        ("videoconvert ! video/x-raw,format=GRAY16_LE", "257"),
        ("videoscale ! video/x-raw,width=100", "videoscale"),
    ],
)
def test_spoiled_ids_are_named(spoiler, words, tmp_path):
    masks = save(tmp_path, blobs(1, [0, 3, 7, 12, 20], (96, 128))[0])
    source = f"foldersrc location={masks} ! labeldec"
    classes = 0 if "scale" in spoiler else 21
    try:
        said = run(
            f"{source} ! {spoiler} ! m.pred {source} ! m.truth "
            f"segconfmat name=m num-classes={classes} resize-pred=true"
        ).warnings
    except RuntimeError as error:
        said = [str(error)]
    assert words in " ".join(said)


def test_matroska_rounds_times_and_still_pairs(tmp_path):
    truth, pred = blobs(31, range(4), (16, 16))
    for side, masks in ("truth", truth), ("pred", pred):
        save(tmp_path / side, masks)
    rate = "framerate=30000/1001"
    made = launch(
        f"foldersrc location={tmp_path}/truth {rate} ! labeldec ! avenc_ffv1 ! matroskamux "
        f"! filesink location={tmp_path}/truth.mkv"
    )
    assert made.returncode == 0, made.stderr
    run(
        f"filesrc location={tmp_path}/truth.mkv ! decodebin ! labeldec ! m.truth "
        f"foldersrc location={tmp_path}/pred {rate} ! labeldec ! m.pred "
        f"segconfmat name=m location={tmp_path}/r.json"
    )
    report = json.loads((tmp_path / "r.json").read_text())
    np.testing.assert_array_equal(full_matrix(report), sklearn_matrix(truth, pred, 4))


CAMERA = (
    "videotestsrc is-live=true pattern=snow "
    "! video/x-raw,format=GRAY8,width=16,height=16,framerate=100/1"
)


def test_real_live_sources_with_late_predictions_and_sparse_truth():
    """Frames of noise agree only with themselves."""
    line = (
        f"{CAMERA} ! identity eos-after=62 ! tee name=t "
        "t. ! queue min-threshold-buffers=8 ! m.pred "
        "t. ! queue ! identity name=thin ! m.truth "
        "segconfmat name=m ignore-index=-1 ! fakesink sync=true"
    )
    seen = []

    def thin_out(_pad, _info):
        seen.append(len(seen) % 30 == 0)
        return Gst.PadProbeReturn.OK if seen[-1] else Gst.PadProbeReturn.DROP

    def prepare(pipeline):
        pipeline.get_by_name("thin").get_static_pad("src").add_probe(
            Gst.PadProbeType.BUFFER, thin_out
        )

    with playing(line, prepare) as running:
        assert running.read_bus(30 * Gst.SECOND)
    final = running.messages[-1].get_value
    assert (final("frames"), final("unpaired-pred"), final("miou")) == (3, len(seen) - 3, 1)
    assert "unpaired frames were skipped" in running.warnings[-1]


@pytest.mark.parametrize("early", ["pred", "truth"])
def test_real_live_sources_that_drop_frames_and_end_early(early):
    steps, passed = {"pred": 3, "truth": 4}, {"pred": [], "truth": []}
    branches = (
        f"t. ! queue ! identity eos-after={21 if side == early else 41} ! identity name={side} "
        f"! m.{side}"
        for side in steps
    )
    line = (
        f"{CAMERA} ! tee name=t {' '.join(branches)} segconfmat name=m ignore-index=-1 ! fakesink"
    )

    def drop_some(_pad, info, side):
        number = info.get_buffer().offset
        if number % steps[side] == 0:
            return Gst.PadProbeReturn.DROP
        passed[side].append(number)
        return Gst.PadProbeReturn.OK

    def prepare(pipeline):
        for side in steps:
            pad = pipeline.get_by_name(side).get_static_pad("src")
            pad.add_probe(Gst.PadProbeType.BUFFER, drop_some, side)

    with playing(line, prepare) as running:
        assert running.read_bus(30 * Gst.SECOND)
    final = running.messages[-1].get_value
    pairs = len(set(passed["pred"]) & set(passed["truth"]))
    assert (final("frames"), final("miou")) == (pairs, 1) and pairs == 10
    assert [final(f"unpaired-{side}") + pairs for side in steps] == list(map(len, passed.values()))


@pytest.mark.parametrize("element", ["segconfmat pred truth", "maskattach video mask"])
@pytest.mark.parametrize(
    "silent",
    [
        "appsrc is-live=true format=time",  # can hold nothing
        "appsrc is-live=true format=time min-latency=50000000 max-latency=50000000",
        "appsrc is-live=true ! matroskademux ! avdec_ffv1 ! labeldec",  # gives no answer
        "appsrc format=time",
    ],
)
def test_a_silent_source_does_not_hold_up_the_camera(element, silent):
    name, lead, other = element.split()
    line = f"{CAMERA} ! m.{lead} {silent} ! m.{other} {name} name=m ! appsink name=out"
    with playing(line) as running:
        frames = [running.pull().get_buffer().offset for _ in range(8)]
    assert frames == list(range(8))
    assert not [warning for warning in running.warnings if "unpaired" not in warning]


@pytest.mark.parametrize("element, seconds", [("segconfmat", 0.01), ("maskattach", 5)])
def test_only_maskattach_allows_for_the_latency_of_the_labels(element, seconds):
    lead, other = ("pred", "truth") if element == "segconfmat" else ("video", "mask")
    slow = "appsrc is-live=true format=time min-latency=5000000000"
    camera = "appsrc is-live=true format=time min-latency=10000000 max-latency=10000000"
    line = f"{camera} ! m.{lead} {slow} ! m.{other} {element} name=m ! fakesink"
    with playing(line) as running:
        query = Gst.Query.new_latency()
        assert running.pipeline.get_by_name("m").get_static_pad("src").query(query)
    assert query.parse_latency() == (True, seconds * Gst.SECOND, seconds * Gst.SECOND)


@pytest.mark.parametrize("sought", ["pred", "truth"])
def test_a_seek_on_one_real_branch_leaves_true_pairs(sought, tmp_path):
    masks = save(tmp_path, [np.full((2, 4), id, np.uint8) for id in range(40)])
    branches = (
        f"foldersrc name={side} location={masks} ! labeldec n-threads=1 ! m.{side}"
        for side in ("pred", "truth")
    )
    line = f"{' '.join(branches)} segconfmat name=m pairing=time ! appsink name=out max-buffers=1"
    with playing(f"{line} sync=false") as running:
        running.pull()
        source = running.pipeline.get_by_name(sought)
        assert source.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, Gst.SECOND)
        list(iter(running.pull, None))
        stats = running.pipeline.get_by_name("m").get_property("stats")
    matrix = table(stats, "matrix", np.uint64).reshape(40, 40)
    assert stats.get_value("pixel-accuracy") == 1 and matrix.diagonal()[30:].tolist() == [8] * 10
    assert 11 <= stats.get_value("frames") < 20


def test_ctrl_c_leaves_a_report(tmp_path):
    report, frames = tmp_path / "r.json", tmp_path / "f"
    line = (
        f"gst-launch-1.0 -q {CAMERA} ! m.pred {CAMERA} ! identity drop-probability=0.5 ! m.truth "
        f"segconfmat name=m location={report} frames-location={frames} ! fakesink"
    )
    with subprocess.Popen(line.split(), stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 60
            while not (frames.exists() and frames.read_text().count("\n") >= 5):
                assert time.monotonic() < deadline and process.poll() is None
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            process.wait(60)
        finally:
            process.kill()
    written = json.loads(report.read_text())
    assert not written["complete"] and written["frames"] == frames.read_text().count("\n")


def test_a_failure_exits_non_zero_and_leaves_an_incomplete_report(tmp_path):
    masks = save(tmp_path / "masks", [np.uint8([[0, 1]]), np.uint8([[0, 2]])])
    source = f"foldersrc location={masks} ! labeldec"
    done = launch(
        f"segconfmat name=m num-classes=2 location={tmp_path}/r.json ! fakesink "
        f"{source} ! m.pred {source} ! m.truth"
    )
    assert done.returncode != 0 and "frame 001: the truth holds 2" in done.stderr
    written = json.loads((tmp_path / "r.json").read_text())
    assert (written["complete"], written["frames"]) == (False, 1)
