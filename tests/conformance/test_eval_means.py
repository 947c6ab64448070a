# SPDX-License-Identifier: LGPL-2.1-or-later
"""The means over frames, cases, folders and objects, and those without the background."""

import json

import numpy as np
import pytest
from masks import blobs, command, report_of, save, score
from pipeline import ROOT
from sklearn.metrics import f1_score, jaccard_score

MEANS = ["--background=0", "--case-dice", "--per-folder"]
FOLDERS = {"v1": slice(0, 2), "v2": slice(2, 7), "v10": slice(7, 9)}
RELEASED = ROOT / "tests/release/0.1.0/files"


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root = tmp_path_factory.mktemp("videos")
    truth, pred = blobs(9, range(5), (24, 32))
    truth[1], pred[1] = 0, 0
    truth[2][truth[2] == 3] = 0
    truth[:, :2] = truth[5] = 255
    for name, frames in FOLDERS.items():
        save(root / "truth" / name, truth[frames])
        save(root / "pred" / name, pred[frames])
    return root / "pred", root / "truth", pred, truth


def by_class(metric, pred, truth):
    """NaN for a class that occurs on neither side."""
    pred, truth = pred[truth != 255], truth[truth != 255]
    scores = np.full(5, np.nan)
    if truth.size:
        scores[np.union1d(pred, truth)] = metric(truth, pred, average=None)
    return scores


def merged(arguments, folder, shards=3):
    paths = [folder / f"{index}.json" for index in range(shards)]
    for index, path in enumerate(paths):
        command(*arguments, f"--shard={index}/{shards}", "--json", path)
    return report_of("merge", *reversed(paths))


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_the_means_are_those_of_scikit_learn(videos):
    *folders, pred, truth = videos
    ours = report_of(*folders, *MEANS)
    ious, dices = (
        np.array([by_class(metric, *pair) for pair in zip(pred, truth, strict=True)])
        for metric in (jaccard_score, f1_score)
    )
    of_folders = [by_class(jaccard_score, pred[part], truth[part]) for part in FOLDERS.values()]
    want = {
        "image_miou": np.nanmean(np.nanmean(ious, 1)),
        "case_dice": np.nanmean(np.nanmean(dices, 1)),
        "foreground_case_dice": np.nanmean(np.nanmean(dices[:, 1:], 1)),
        "foreground_miou": by_class(jaccard_score, pred, truth)[1:].mean(),
        "foreground_dice": by_class(f1_score, pred, truth)[1:].mean(),
        "folder_miou": np.nanmean(of_folders, 1).mean(),
    }
    assert {key: ours[key] for key in want} == pytest.approx(want, abs=1e-8)
    assert [entry["case_dice"] for entry in ours["classes"]] == pytest.approx(np.nanmean(dices, 0))
    rows = ours["folders"]
    assert [(row["name"], row["frames"]) for row in rows] == [("v1", 2), ("v2", 5), ("v10", 2)]
    assert [row["miou"] for row in rows] == pytest.approx(np.nanmean(of_folders, 1), abs=1e-8)

    in_a_pipeline = score(*folders, "background=0 case-dice=true per-folder=true")
    assert in_a_pipeline == {key: value for key, value in ours.items() if key != "inputs"}


def test_only_the_free_mean_is_on_by_default(videos):
    report = report_of(*videos[:2])
    assert "image_miou" in report
    assert not {"case_dice", "foreground_miou", "folders", "iiou"} & set(report)


def test_the_means_merge_to_the_last_bit(videos, tmp_path):
    arguments = [*videos[:2], *MEANS]
    assert merged(arguments, tmp_path) == report_of(*arguments)
    command(*videos[:2], "--shard=1/3", "--json", tmp_path / "1.json")
    refused = command("merge", tmp_path / "0.json", tmp_path / "1.json", status=1)
    assert "disagree on the setting case-dice" in refused.stderr


def test_the_table_and_the_page_show_them(videos, tmp_path):
    table = command(*videos[:2], *MEANS, "--html", tmp_path / "r.html").stdout
    for words in "per-image IoU", "foreground mIoU", "foreground case Dice", "v10":
        assert words in table and words in (tmp_path / "r.html").read_text()


def test_a_released_report_gains_the_mean_of_its_frames():
    frames = json.loads((RELEASED / "video.json").read_text())["worst_frames"]
    want = np.mean([frame["miou"] for frame in frames])
    assert report_of("merge", RELEASED / "video.json")["image_miou"] == pytest.approx(want)
    assert report_of("merge", RELEASED / "blocks.json")["image_miou"] is None


def test_likely_mistakes_draw_warnings(videos, tmp_path):
    assert "check --background 7" in command(*videos[:2], "--background=7").stderr
    for video in "a", "b":
        save(tmp_path / video / "masks", videos[3][:1], video + "{}.png")
    assert 'together as "masks"' in command(tmp_path, tmp_path, "--per-folder").stderr


@pytest.fixture(scope="module")
def cityscapes(tmp_path_factory):
    root = tmp_path_factory.mktemp("cityscapes")
    # No caravan (29) or trailer (30) is predicted; the manual says why.
    labels, pred = blobs(6, [0, 7, 11, 23, 24, 25, 26, 27, 28, 29, 31, 33], (64, 97))
    pred[pred == 29] = 32
    numbers = blobs(6, range(4), (64, 97), seed=1)[0]
    # Number 3 stands for a group, which has the bare label id.
    wide = labels.astype(np.uint16)
    instances = np.where((labels >= 24) & (numbers < 3), wide * 1000 + numbers, wide)
    save(root / "gtFine/val/ulm", labels, "ulm_{:06d}_gtFine_labelIds.png")
    save(root / "gtFine/val/ulm", instances, "ulm_{:06d}_gtFine_instanceIds.png")
    save(root / "results", pred, "ulm_{:06d}_leftImg8bit.png")
    options = ["--dataset=cityscapes", "--pred-map=cityscapes", "--instance-iou"]
    return root / "results", root / "gtFine", *options


def test_iiou_is_that_of_cityscapes_scripts(cityscapes, tmp_path, monkeypatch):
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official

    # The script calls a function that NumPy has since dropped.
    monkeypatch.setattr(np, "in1d", np.isin, raising=False)
    official.args.evalInstLevelScore = official.args.quiet = True
    official.args.exportFile = str(tmp_path / "official.json")
    preds, truths = sorted(cityscapes[0].iterdir()), sorted(cityscapes[1].rglob("*labelIds.png"))
    theirs = official.evaluateImgLists(list(map(str, preds)), list(map(str, truths)), official.args)
    ours = report_of(*cityscapes)
    for key, name in (
        ("miou", "Classes"),
        ("iiou", "InstClasses"),
        ("category_iiou", "InstCategories"),
    ):
        assert ours[key] == pytest.approx(theirs[f"averageScore{name}"], abs=1e-8)
    for rows, name in ("classes", "classInstScores"), ("instance_categories", "categoryInstScores"):
        for row in ours[rows]:
            want = theirs[name][row["name"]]
            assert row["iiou"] == (None if np.isnan(want) else pytest.approx(want, abs=1e-8))
    assert merged(cityscapes, tmp_path) == ours


def test_iiou_says_what_it_needs(cityscapes, tmp_path):
    pred, truth, *options = cityscapes

    def refusal(*arguments):
        return command(*arguments, status=1).stderr

    assert "set --dataset cityscapes" in refusal(pred, truth, "--instance-iou")
    assert "leave out --truth-map cityscapes" in refusal(*cityscapes, "--truth-map=cityscapes")
    assert "_instanceIds files" in refusal(pred, truth / "val/ulm/*_labelIds.png", *options)
    road = save(tmp_path / "road", np.full((1, 4, 4), 7, np.uint16))
    assert "has no objects" in command(road, road, *options).stderr
    for id in 7001, 40, 65535:
        odd = save(tmp_path / "odd", np.full((1, 4, 4), id, np.uint16))
        assert f"holds {id}, which is none" in refusal(road, odd, *options)
