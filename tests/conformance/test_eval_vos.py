# SPDX-License-Identifier: LGPL-2.1-or-later
"""J and F of video object segmentation, against vos-benchmark."""

import json

import numpy as np
import pytest
from masks import assert_shards_add_up, command, load, report_of, save
from pipeline import data, launch, run

from references.tasks import lumps, save_with_palette, vos_benchmark


def save_video(root, name, truths, preds):
    for side, masks in ("truth", truths), ("pred", preds):
        for index, mask in enumerate(masks):
            save_with_palette(root / side / name / f"{index:05d}.png", mask)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("videos"), np.random.default_rng(5)
    for name, shape in ("bear", (90, 161)), ("dogs", (200, 260)), ("kite", (67, 45)):
        centres = rng.random((3, 2)) * shape
        frames = [lumps(rng, shape, centres + 3 * step, shape[0] / 4, 0.1) for step in range(7)]
        truths, preds = np.stack(frames, 1)
        # Objects come late, leave for a while, are missed, are seen too early and fill the frame.
        truths[:3][truths[:3] == 3] = preds[:2][preds[:2] == 3] = 0
        truths[4][truths[4] == 2] = preds[3:5][preds[3:5] == 2] = 0
        if name == "kite":
            truths[5] = preds[5] = 1
        save_video(root, name, truths, preds)
    return root / "pred", root / "truth"


def assert_equals(report, want):
    got = {entry["name"]: (entry["j_mean"], entry["f_mean"]) for entry in report["objects"]}
    assert got.keys() == want.keys()
    for name in want:
        assert got[name] == pytest.approx(want[name], abs=1e-8), name
    j, f = np.mean(list(want.values()), axis=0)
    means = [report[key] for key in ("j_mean", "f_mean", "jf_mean")]
    assert means == pytest.approx([j, f, (j + f) / 2], abs=1e-8)


def test_made_up_videos(videos):
    assert_equals(report_of(*videos, "--task=vos"), vos_benchmark(*videos))
    everything = report_of(*videos, "--task=vos", "--vos-all-frames")
    assert_equals(everything, vos_benchmark(*videos, skips_ends=False))


def test_davis(tmp_path):
    """The truth here has 255 for its object. Every fourth frame is enough."""
    for name in "car_shadow", "bmx_trees":
        truths, preds = (load(data(f"davis_{name}/{side}"))[::4] for side in ("gt", "pred_osvos"))
        save_video(tmp_path, name, [truth // 255 for truth in truths], preds)
    folders = tmp_path / "pred", tmp_path / "truth"
    assert_equals(report_of(*folders, "--task=vos"), vos_benchmark(*folders))


def test_void_is_background(videos, tmp_path):
    truths = np.stack(load(videos[1] / "bear"))
    truths[:, 30:50] = 0
    plain = report_of(
        videos[0] / "bear", save(tmp_path / "a/v", truths, "{:05d}.png"), "--task=vos"
    )
    truths[:, 30:50] = 255
    void = report_of(videos[0] / "bear", save(tmp_path / "b/v", truths, "{:05d}.png"), "--task=vos")
    assert void["objects"] == plain["objects"]


def test_shards_hold_whole_videos(videos, tmp_path):
    assert_shards_add_up(tmp_path, [*videos, "--task=vos"], ["jf_mean", "objects", "vos_counts"])


def test_halves_of_one_video_are_not_merged(videos, tmp_path):
    pred, truth = (side / "bear" for side in videos)
    for half in range(2):
        done = launch(
            f"segconfmat name=m task=vos location={tmp_path}/{half}.json ! fakesink "
            f"foldersrc location={pred} shard={half}/2 ! labeldec ! m.pred "
            f"foldersrc location={truth} shard={half}/2 ! labeldec ! m.truth"
        )
        assert done.returncode == 0, done.stderr
    refusal = command("merge", tmp_path / "0.json", tmp_path / "1.json", status=1).stderr
    assert 'two reports have the video "bear"' in refusal


def test_a_stream_is_one_video_with_running_scores(videos):
    pred, truth = (side / "dogs" for side in videos)
    messages = run(
        f"foldersrc location={truth} ! labeldec ! m.truth foldersrc location={pred} ! labeldec "
        "! m.pred segconfmat name=m task=vos interval=0"
    ).messages
    scores = [message.get_value("jf-mean") for message in messages]
    assert np.isnan(scores[:2]).all() and len(set(scores[2:])) == 5
    assert scores[-1] == pytest.approx(report_of(pred, truth, "--task=vos")["jf_mean"], abs=1e-8)


@pytest.mark.parametrize(
    ("truth_ids", "pred_ids", "frames", "words"),
    [
        ([0, 1, 2], [0, 5, 4], 4, "seem not to follow the truth's"),
        ([0, 1, 1], [0, 255, 255], 4, "--pred-map 255=1,*=0"),
        ([0, 255, 255], [0, 1, 1], 4, "--truth-map binary"),
        ([0, 1, 1], [0, 1, 2], 4, "--pred-map binary"),
        ([0, 1, 2], [0, 1, 2], 2, "set --vos-all-frames"),
        ([0, 1, 2], [0, 1, 2], 4, None),
    ],
)
def test_the_usual_mistakes(tmp_path, truth_ids, pred_ids, frames, words):
    places = np.zeros((frames, 20, 30), int)
    places[:, 2:12, 2:15], places[:, 14:18, 20:28] = 1, 2
    save_video(tmp_path, "v", np.uint8(truth_ids)[places], np.uint8(pred_ids)[places])
    done = command(tmp_path / "pred", tmp_path / "truth", "--task=vos", "--json=-")
    assert words in done.stderr if words else json.loads(done.stdout)["jf_mean"] == 1
    assert words or not done.stderr


def test_predictions_that_lack_the_ends_of_a_video(tmp_path):
    truths = np.zeros((6, 20, 20), np.uint8)
    truths[:, 5:15, 5:15] = 1
    preds = [np.roll(truth, frame, 0) for frame, truth in enumerate(truths)]
    call = save(tmp_path / "pred", preds), save(tmp_path / "truth", truths), "--task=vos"
    want = report_of(*call)["jf_mean"]
    for name in "000.png", "005.png":
        (call[0] / name).unlink()
    assert "add --vos-all-frames" in command(*call, "--allow-missing").stderr
    assert report_of(*call, "--allow-missing", "--vos-all-frames")["jf_mean"] == want


def test_all_the_videos_without_objects_are_counted(tmp_path):
    for name, value in ("a", 255), ("b", 1), ("c", 255):
        masks = np.zeros((4, 16, 16), np.uint8)
        masks[:, 4:9, 4:9] = value
        save_video(tmp_path, name, masks, masks)
    done = command(tmp_path / "pred", tmp_path / "truth", "--task=vos")
    assert "leave out 2 of the 3 videos" in done.stderr and 'the video "a"' in done.stderr


def test_compare_says_that_its_verdict_is_not_about_j_and_f(videos, tmp_path):
    report = tmp_path / "report.json"
    command(*videos, "--task=vos", "--json", report)
    assert "about mIoU alone" in command("compare", report, report).stderr
