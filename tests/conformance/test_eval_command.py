# SPDX-License-Identifier: LGPL-2.1-or-later
"""visionops-eval, its web page, and the two examples that build on evaluation."""

import csv
import html
import json
import os
import pty
import re
import runpy
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from masks import EVAL, blobs, command, full_matrix, report_of, save, sklearn_matrix
from PIL import Image
from pipeline import ROOT, data, launch, run


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("masks")
    truth, pred = blobs(14, range(5))
    truth[:, :3] = 255
    pred[:, 2:4] = 255
    # One shard alone sees the last class.
    pred[4, 9, 9] = 7
    return save(folder / "pred", pred), save(folder / "truth", truth)


@pytest.mark.parametrize("truth", ["palette", "gray"])
def test_the_voc_pair(truth):
    pair = data("voc/2007_000129_pred_fcn8s_rgb.png"), data(f"voc/2007_000129_gt_{truth}.png")
    table = command(*pair, "--dataset", "voc").stdout
    assert re.search(r"mIoU +0\.719616", table) and "3 of 21 classes" in table
    matrix = np.array(report_of(*pair, "--classes", data("voc/classes.txt"))["matrix"])
    want = [[52692, 1398, 299], [4618, 28404, 1161], [8782, 7320, 45041]]
    assert matrix[[0, 2, 15]][:, [0, 2, 15]].tolist() == want


def test_cityscapes_as_it_is_shipped_gives_the_official_scores(tmp_path):
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official

    truth, pred = blobs(6, range(34))
    for split, city, frames in ("val", "ulm", 0), ("val", "bonn", 3), ("train", "jena", 0):
        part = slice(frames, frames + 3)
        for kind in "labelIds", "instanceIds", "color":
            masks = truth[part] if kind == "labelIds" else pred[part]
            save(
                tmp_path / "gtFine" / split / city,
                masks,
                f"{city}_{{:06d}}_000019_gtFine_{kind}.png",
            )
        if split == "val":
            save(tmp_path / "results", pred[part], f"{city}_{{:06d}}_000019_leftImg8bit.png")
    ours = report_of(
        tmp_path / "results", tmp_path / "gtFine", "--dataset=cityscapes", "--pred-map=cityscapes"
    )

    official.args.evalInstLevelScore, official.args.quiet = False, True
    official.args.exportFile = str(tmp_path / "official.json")
    preds, truths = (
        sorted(tmp_path.glob("results/*")),
        sorted(tmp_path.glob("gtFine/val/*/*labelIds.png")),
    )
    theirs = official.evaluateImgLists(list(map(str, preds)), list(map(str, truths)), official.args)
    assert ours["miou"] == pytest.approx(theirs["averageScoreClasses"], abs=1e-8)
    assert ours["category_miou"] == pytest.approx(theirs["averageScoreCategories"], abs=1e-8)
    for entries, scores in ("classes", "classScores"), ("categories", "categoryScores"):
        for entry in ours[entries]:
            assert entry["iou"] == pytest.approx(theirs[scores][entry["name"]], abs=1e-8)

    failed = command(
        tmp_path / "results", tmp_path / "gtFine/val", "--dataset=cityscapes", status=1
    )
    assert "set --pred-map cityscapes" in failed.stderr


@pytest.mark.parametrize(
    "pred, truth",
    [
        (["{}_pred.png"], ["x/{}_gt_L.png"]),
        (["pred_{}.png"], ["mask-{}.png"]),
        (["a/{}.png", "b/{}.png"], ["480p/a/{}_L.png", "480p/b/{}_L.png"]),
        (["{}.png"], ["SegmentationClass/{}.png", "SegmentationObject/{}.png"]),
        (["{}.png"], ["{}.png", "{}.jpg"]),
    ],
)
def test_layouts_are_worked_out(pred, truth, tmp_path):
    masks = [np.full((2, 2), id, np.uint8) for id in range(3)]
    for side, names in ("pred", pred), ("truth", truth):
        for name in names:
            save(tmp_path / side, masks, name)
    report = report_of(tmp_path / "pred", tmp_path / "truth")
    assert (report["frames"], report["miou"]) == (3 * len(pred), 1)


def test_missing_files_are_listed_before_the_start(folders, tmp_path):
    pred = shutil.copytree(folders[0], tmp_path / "pred")
    (pred / "003.png").rename(pred / "extra.png")
    said = command(pred, folders[1], status=1).stderr
    assert (
        f"1 with no truth:\n  {pred}/extra.png\n1 with no prediction:\n  {folders[1]}/003.png"
        in said
    )
    report = report_of(pred, folders[1], "--allow-missing")
    assert (report["frames"], report["unpaired"]) == (13, {"pred": 1, "truth": 1})
    warned = command(pred, folders[1], "--allow-missing").stderr
    assert warned == said.replace(": ", ": warning: ", 1).rpartition("To score the rest")[0]


@pytest.mark.parametrize("side", ["pred", "truth"])
@pytest.mark.parametrize(
    "mask, words",
    [
        (np.uint8([[0, 30]]), "holds 30"),
        (np.uint8([[[0, 0, 0], [1, 2, 3]]]), "check --dataset or --classes"),
    ],
)
def test_an_error_names_the_file_at_fault(side, mask, words, tmp_path):
    masks = {"pred": np.uint8([[0, 1]]), "truth": np.uint8([[0, 1]]), side: mask}
    for name in masks:
        save(tmp_path, [masks[name]], f"{name}_mask.png")
    pair = [tmp_path / f"{name}_mask.png" for name in masks]
    said = command(*pair, "--dataset=voc", status=1).stderr
    assert said.startswith(f"visionops-eval: {tmp_path}/{side}_mask.png: ") and words in said


def test_a_dangling_link_is_named(folders, tmp_path):
    pred = shutil.copytree(folders[0], tmp_path / "pred")
    (pred / "003.png").unlink()
    (pred / "003.png").symlink_to("gone.png")
    said = command(pred, folders[1], status=1).stderr
    assert said == f"visionops-eval: {pred}/003.png is a link to gone.png, which leads to no file\n"


def test_no_report_overwrites_another_or_an_input(folders, tmp_path):
    (tmp_path / "here").symlink_to(".")
    report, alias, table = tmp_path / "r", tmp_path / "here" / "r", tmp_path / "table"
    for one, other in (report, report), (report, alias), ("-", "-"):
        assert "cannot both" in command(*folders, "--json", one, "--html", other, status=2).stderr
    assert not report.exists()
    table.write_text("sky")
    assert "overwrite" in command(*folders, "--classes", table, "--json", table, status=2).stderr
    command(*folders, "--json", report)
    assert "overwrite" in command("merge", report, "--html", alias, status=2).stderr
    command("merge", report, "--json", report)
    with pytest.raises(RuntimeError, match="location and frames-location are the same file"):
        run(f"segconfmat location={report} frames-location={alias}")
    assert json.loads(report.read_text())["frames"] == 14


def test_exit_statuses(folders, tmp_path):
    assert "Examples:" in command("--help").stdout
    command(*folders, "--min-miou", 0.1)
    assert "below --min-miou" in command(*folders, "--min-miou", 0.99, status=3).stderr
    for wrong in (
        "--dataset=x",
        "--num-classes=-1",
        "--pred-map=x",
        "--shard=2/2",
        "--what",
        "third",
    ):
        command(*folders, wrong, status=2)
    command("merge", status=2)
    command(folders[0], tmp_path / "nowhere", status=1)
    assert (
        "cannot write" in command(*folders, "--html", tmp_path / "no" / "r.html", status=1).stderr
    )
    command(*folders, "--num-classes=5", "--json", tmp_path / "r.json", status=1)
    written = json.loads((tmp_path / "r.json").read_text())
    assert (written["complete"], written["frames"]) == (False, 4)


def test_videos_and_logits_are_inputs_too(folders, tmp_path):
    want = report_of(*folders)["matrix"]
    for name, writer in ("a.mkv", "avenc_ffv1 ! matroskamux"), ("a.mov", "pngenc ! qtmux"):
        launch(
            f"foldersrc location={folders[1]} ! labeldec ! {writer} "
            f"! filesink location={tmp_path / name}"
        )
        assert report_of(folders[0], tmp_path / name)["matrix"] == want
    truth, pred = blobs(1, range(6))
    np.save(tmp_path / "logits.npy", np.eye(6)[pred[0]])
    pair = tmp_path / "logits.npy", save(tmp_path, truth) / "000.png"
    assert "set --tensor-layout" in command(*pair, status=1).stderr
    report = report_of(*pair, "--tensor-layout=hwc")
    np.testing.assert_array_equal(full_matrix(report), sklearn_matrix(truth, pred, 6))


def test_a_terminal_gets_a_progress_bar(folders):
    screen, terminal = pty.openpty()
    subprocess.run([EVAL, *folders], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    assert re.search(rb"[#.]{30} \d+/14", os.read(screen, 1 << 16))
    os.close(screen)
    assert command(*folders).stderr == ""


def test_ctrl_c_leaves_the_command_an_incomplete_report(tmp_path):
    mask = save(tmp_path, [np.zeros((2048, 2048), np.uint8)]) / "000.png"
    names, report = tmp_path / "list.txt", tmp_path / "r.json"
    names.write_text("".join(f"{mask}\t{index}\n" for index in range(10000)))
    screen, terminal = pty.openpty()
    with subprocess.Popen([EVAL, names, names, "--json", report], stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"mIoU" not in shown:
            shown += os.read(screen, 1 << 16)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
    os.close(screen)
    written = json.loads(report.read_text())
    assert not written["complete"] and written["pixels"] == written["frames"] * 2048**2 > 0


def test_shards_merge_into_the_very_report_of_one_run(folders, tmp_path):
    def shard(part, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        command(*folders, "--boundary-ratio=0.02", "--shard", part, "--json", path, *options)
        return path

    shards = [shard(f"{index}/3") for index in (2, 0, 1)]
    whole = report_of(*folders, "--boundary-ratio=0.02", "--jobs=1")
    assert report_of("merge", *shards) == whole
    assert "this shard is missing: 1/3" in command("merge", *shards[:2]).stderr
    assert report_of(*folders, "--seed=1")["miou_interval"] != whole["miou_interval"]

    def edited(old, new):
        (tmp_path / "edited").write_text(shards[0].read_text().replace(old, new, 1))
        return tmp_path / "edited"

    def refusal(other):
        return command("merge", shards[1], other, status=1).stderr

    assert "overlap: both hold frame 000" in refusal(shard("0/2"))
    assert "overlap" in refusal(shards[1])
    assert "disagree on the number of classes" in refusal(shard("2/3", "--num-classes=9"))
    assert "the name of class 0" in refusal(edited('"name": null', '"name": "sky"'))
    assert "the colour of class 0" in refusal(edited('"color": "#4', '"color": "#5'))
    assert "did not finish" in refusal(edited("true", "false"))
    assert '"matrix"' in refusal(edited('"matrix": [\n  [', '"matrix": [\n  [9'))
    assert "line" in refusal(edited("]}]}", ""))


def test_merge_warns_of_shards_that_may_not_make_up_one_run(folders, tmp_path):
    def warning(*parts, preds=(folders[0],) * 3):
        paths = [tmp_path / f"{number}.json" for number in range(len(parts))]
        for part, pred, path in zip(parts, preds, paths, strict=False):
            command(pred, folders[1], "--shard", part, "--json", path)
        return command("merge", *paths).stderr

    assert "2 shards are missing: 0/4, 2/4" in warning("3/4", "1/4")
    assert "13 shards are missing: 1/14, 2/14" in warning("0/14")
    assert "only 75% of it" in warning("0/4", "1/2")
    assert warning("0/4", "1/2", "2/4") == ""
    assert f"run on {folders[0]} and on {folders[1]}" in warning("0/2", "1/2", preds=folders)


@pytest.mark.parametrize(
    "options, words",
    [
        (["--truth-map=1:2"], 'a rule as in "7=0'),
        (["--task=instance"], "give one of semantic, vos, panoptic"),
        (["--num-classes=-1"], "give a whole number from 0 to"),
        (["--surface", "--spacing=0"], '--spacing cannot be "0": give up to three numbers'),
    ],
)
def test_a_wrong_value_is_told_what_the_option_takes(options, words, folders):
    assert words in command(*folders, *options, status=2).stderr


@pytest.mark.parametrize(
    "options, words",
    [
        (["--truth-map=1=2,2=1"], "the truth's map: none and 1=2,2=1"),
        (["--pred-map=binary"], "the pred's map: none and binary"),
        (["--threshold=0.5"], "the pred's threshold: 0 and 0.5"),
        (["--ignore-index=4", "--num-classes=256"], "the ignore index"),
        (["--dataset=voc"], "the name of class 0"),
    ],
)
def test_merge_refuses_shards_that_were_scored_otherwise(options, words, folders, tmp_path):
    first, second = tmp_path / "0.json", tmp_path / "1.json"
    command(*folders, "--num-classes=256", "--shard=0/2", "--json", first)
    command(*folders, "--num-classes=256", "--shard=1/2", "--json", second, *options)
    assert f"disagree on {words}" in command("merge", first, second, status=1).stderr


def test_merge_goes_by_what_a_map_does_and_keeps_it(folders, tmp_path):
    """One shard is from a pipeline of one's own, whose regionresize passes the map on."""
    first, second, both = (tmp_path / f"{name}.json" for name in ("0", "1", "both"))
    command(*folders, "--truth-map=1=2,2=1", "--shard=0/3", "--json", first)
    pred, truth = (f"foldersrc location={folder} shard=1/3 ! labeldec" for folder in folders)
    resize = "regionresize width=128 height=96 ! regionresize width=64 height=48"
    scorer = f"segconfmat name=m location={second}"
    run(f"{pred} ! m.pred {truth} map=2=1,1=2 ! {resize} ! m.truth {scorer}")
    command("merge", first, second, "--json", both)
    command(*folders, "--shard=2/3", "--json", second)
    assert "the truth's map" in command("merge", both, second, status=1).stderr


PROBE = """<script>
const rows = () => [...document.querySelector('tbody').rows].map(row => row.cells[1].textContent);
const seen = {first: rows()}, iou = document.querySelectorAll('th')[2];
iou.click(); seen.up = rows();
iou.click(); seen.down = rows();
onload = () => {
  seen.pictures = [...document.images].map(image => image.naturalWidth);
  seen.frames = [...document.querySelectorAll('h3')].map(title => title.firstChild.data.trim());
  seen.cells = document.querySelectorAll('rect title').length;
  seen.marked = document.querySelectorAll('u').length;
  document.body.textContent = JSON.stringify(seen);
};
</script>"""


def test_the_page_in_chromium_and_names_stay_text(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    names = ["<u>a</u>", '</title></svg><u>"b"', "=c & d, é"]
    (tmp_path / "names.json").write_text(json.dumps(names))
    truth, pred = blobs(2, range(3))
    pair = [save(tmp_path / side, m, "<u>{}.png") for side, m in (("pred", pred), ("truth", truth))]
    page = tmp_path / "r.html"
    report = report_of(*pair, "--classes", tmp_path / "names.json", "--html", page)
    assert not re.search(r"(src|href)=\"?(?!\"?data:)|url\(|@import", page.read_text())

    page.write_text(page.read_text() + PROBE)
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shown = subprocess.run(
        [*browser, *offline, f"--user-data-dir={tmp_path}/profile", page.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", shown)[1]))
    by_iou = [c["name"] for c in sorted(report["classes"], key=lambda c: c["iou"])]
    assert (seen["first"], seen["up"], seen["down"]) == (names, by_iou, by_iou[::-1])
    assert (seen["pictures"], sorted(seen["frames"])) == ([400] * 6, ["<u>0", "<u>1"])
    assert (seen["cells"], seen["marked"]) == (np.count_nonzero(report["matrix"]), 0)

    launch(
        f"segconfmat name=m classes-location={tmp_path}/names.json "
        f"location={tmp_path}/r.csv ! fakesink "
        f"foldersrc location={pair[0]} ! labeldec ! m.pred "
        f"foldersrc location={pair[1]} ! labeldec ! m.truth"
    )
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == [*names[:2], "'" + names[2], "mean"]


def test_dask_survives_a_worker_that_is_killed_half_way(folders, tmp_path):
    # The script's parent is the worker that runs it.
    killer = tmp_path / "killer"
    killer.write_text(
        f'#!/bin/sh\ncase "$*" in *3/6*) '
        f"mkdir {tmp_path}/killed && kill -9 $PPID && exit 1 ;; esac\n"
        f'exec {EVAL} "$@"\n'
    )
    killer.chmod(0o755)
    program = [sys.executable, ROOT / "pipelines" / "eval_on_dask.py", "--command", killer]
    options = [*folders, "--shards", "6", "--num-classes", "8", "--json", tmp_path / "r.json"]
    done = subprocess.run([*program, *options], capture_output=True, text=True, timeout=150)
    assert done.returncode == 0 and (tmp_path / "killed").exists(), done.stderr
    assert json.loads((tmp_path / "r.json").read_text()) == report_of(*folders, "--num-classes=8")


def test_a_model_is_scored_inside_a_pipeline(tmp_path, monkeypatch, capsys):
    """A tiny model of the default's architecture. Its own predictions, by torch, are the truth."""
    import torch
    import transformers

    torch.manual_seed(0)
    backbone = transformers.ConvNextConfig(
        hidden_sizes=[8] * 4, depths=[1] * 4, out_features=[f"stage{i}" for i in (1, 2, 3, 4)]
    )
    config = transformers.UperNetConfig(
        backbone_config=backbone,
        hidden_size=8,
        use_auxiliary_head=False,
        initializer_range=0.5,
        id2label=dict(enumerate("abcd")),
    )
    model = transformers.UperNetForSemanticSegmentation(config).eval()
    processor = transformers.SegformerImageProcessor(size={"height": 64, "width": 96})
    for part in model, processor:
        part.save_pretrained(tmp_path / "model")
    mean, std = (
        torch.tensor(v)[:, None, None] for v in (processor.image_mean, processor.image_std)
    )
    resize = torch.nn.functional.interpolate
    photos = [
        np.dstack(blobs(3, range(0, 256, 32), shape, 1)[0])
        for shape in ((90, 120), (70, 50), (64, 96), (64, 96), (50, 70))
    ]
    # Every other photo is a JPEG, and the truth is made from what GStreamer decodes of it.
    save(tmp_path / "photos", photos)
    for index in 1, 3:
        png = tmp_path / "photos" / f"{index:03d}.png"
        Image.open(png).save(png.with_suffix(".jpg"))
        png.unlink()
        decoder = "jpegdec ! videoconvert ! video/x-raw,format=RGB"
        (frame,) = run(f"foldersrc location={png.with_suffix('.jpg')} ! {decoder}").frames
        photos[index] = np.dstack(frame)
    truths = []
    for photo in photos:
        pixels = torch.from_numpy(photo).permute(2, 0, 1)[None] / 255
        with torch.inference_mode():
            logits = model(
                (resize(pixels, (64, 96), mode="bilinear", antialias=True) - mean) / std
            ).logits
        truths.append(resize(logits, photo.shape[:2], mode="bilinear")[0].argmax(0).byte().numpy())
    assert len(np.unique(truths[0])) > 1

    arguments = [tmp_path / "photos", save(tmp_path / "truth", truths)]
    arguments += ["--model", tmp_path / "model", "--report", tmp_path / "r.json"]
    # In this process, which has already spent the seconds that importing transformers takes.
    monkeypatch.setattr(sys, "argv", ["score_model.py", *map(str, arguments)])
    assert runpy.run_path(ROOT / "pipelines" / "score_model.py")["main"]() == 0
    report = json.loads((tmp_path / "r.json").read_text())
    assert capsys.readouterr().out.splitlines()[-1] == f"final: mIoU {report['miou']:.6f}"
    assert (report["frames"], report["classes"][3]["name"]) == (5, "d")
    # Only near ties may fall otherwise.
    assert report["pixel_accuracy"] > 0.999
