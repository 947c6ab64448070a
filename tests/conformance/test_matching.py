# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which frame an annotation belongs to: by name, then by time, then by number."""

from pathlib import Path

import pytest
from attaching import lines, pictures, read, save, video
from pipeline import run

pytestmark = pytest.mark.usefixtures("in_tmp_path")

MS = 1_000_000


def box(x, **more):
    return {"x": x, "y": 2, "w": 3, "h": 4, **more}


def xs(*arguments, **options):
    """The x of each frame's boxes."""
    return [[x for (x,) in boxes] for boxes in read(*arguments, **options).values("x")]


@pytest.mark.parametrize("log", ["log.jsonl", "log.csv"])
def test_two_runs_in_one_log(log):
    for x, name in enumerate("ab"):
        source = pictures(name, folder=name)
        run(f"{source} ! regionattach rois={x},2,3,4 ! regionlog append=true location={log}")
    assert xs(log, pictures("a", "b")) == [[0], [1]]
    with pytest.raises(RuntimeError, match="several frames with the number 0"):
        read(log)
    assert xs(log, options="match=number") == [[0, 1]]


@pytest.mark.parametrize(
    "content",
    [
        "filename,frame,x,y,w,h\nb.png,0,2,2,3,4\na.png,0,1,2,3,4\n",
        [box(2, filename="b.png"), box(1, filename="a.png")],
        [box(2, picture="x/b.jpg"), box(1, picture="x/a.jpg")],
        [box(2, frame=1), box(1, frame=0)],
        [{"frame_id": 1, "bbox": [2, 2, 3, 4]}, {"frame_id": 0, "bbox": [1, 2, 3, 4]}],
        lines(box(2, file_name="b.png"), box(1, file_name="a.png")),
        lines({"file_name": "b.png", "rois": [box(2)]}, {"file_name": "a.png", "rois": [box(1)]}),
        lines({"frame_index": 1, "boxes": [box(2)]}, {"frame_index": 0, "boxes": [box(1)]}),
        lines({"file": "v.mp4", "rois": [box(1)]}, {"file": "v.mp4", "rois": [box(2)]}),
    ],
)
def test_any_key_that_names_or_numbers_the_frame(content):
    save({"boxes": content})
    assert xs("boxes", pictures("a", "b")) == [[1], [2]]


def test_the_name_of_a_video_does_not_join_its_frames():
    save({"boxes": "filename,frame,x,y,w,h\nv.mp4,1,2,2,3,4\nv.mp4,0,1,2,3,4\n"})
    assert xs("boxes", video(2)) == [[1], [2]]


def test_records_with_and_without_a_frame_are_refused():
    save({"boxes": [box(1, frame=0), box(2)]})
    with pytest.raises(RuntimeError, match="box 2: some boxes say which frame"):
        read("boxes")


def dl_streamer(*times):
    size = {"width": 100, "height": 50}
    found = [{"objects": [box(x, region_id=9)], "timestamp": t} for x, t in enumerate(times)]
    save({"found.json": lines(*({**frame, "resolution": size} for frame in found))})
    return "found.json"


def test_dl_streamer_has_no_line_for_an_empty_frame():
    assert xs(dl_streamer(40 * MS, 161 * MS), video(5)) == [[], [0], [], [], [1]]
    assert xs(dl_streamer(40 * MS), video(2)) == [[], [0]]
    shard = pictures(*"abcd", options="framerate=25/1 shard=1/2")
    assert xs(dl_streamer(0, 120 * MS), shard) == [[], [1]]


def test_times_that_match_no_frame_are_reported():
    read(dl_streamer(0, 50 * MS, 160 * MS), video(5), warns="no frame at 1 of its times")
    with pytest.raises(RuntimeError, match=r"its times begin at 4[.]000 s"):
        read(dl_streamer(4000 * MS), video(2))


@pytest.mark.parametrize("log", ["log.jsonl", "log.csv"])
def test_a_log_that_begins_later_in_the_video(log):
    later = video(2, f"timestamp-offset={80 * MS}")
    run(f"{later} ! regionattach rois=1,2,3,4 ! regionlog location={log}")
    assert xs(log, video(5)) == [[], [], [1], [1], []]
    assert xs(log, video(3), "match=number") == [[1], [1], []]
    read(log, video(2, f"timestamp-offset={40 * MS}"), warns="no frame at 1 of its times")


@pytest.mark.parametrize("match", ["number", "time"])
def test_boxes_after_the_end_of_the_stream_are_reported(match):
    save({"log": lines(*({"frame": n, "pts": n * 40 * MS, "rois": [box(n)]} for n in range(4)))})
    assert xs("log", video(2), f"match={match}", warns="boxes of 2 later frames") == [[0], [1]]


def test_a_stream_that_begins_later_than_its_log():
    save({"log": lines(*({"frame": n, "pts": n * 40 * MS, "rois": [box(n)]} for n in range(4)))})
    assert xs("log", video(2, f"timestamp-offset={80 * MS}")) == [[2], [3]]


def test_a_log_on_another_clock_goes_by_number():
    save({"log": lines(*({"frame": n, "pts": n * 100 * MS, "rois": [box(n)]} for n in range(3)))})
    assert xs("log", video(3), warns="do not fit the stream's frame rate") == [[0], [1], [2]]
    assert xs("log", video(3), "match=time", warns="2 later frames") == [[0], [], []]
    assert xs("log", pictures(*"abc")) == [[0], [1], [2]]


def test_an_annotated_picture_that_never_comes_draws_a_warning():
    save({f"labels/val/{name}.txt": "0 .5 .5 .4 .4" for name in "abc"})
    save({"labels/val/empty.txt": "", "labels/train/d.txt": "0 .5 .5 .4 .4"})
    read("labels", pictures(*"abc"))
    for part in ("shard=0/3", "shard=1/2", "num-buffers=2"):
        read("labels", pictures(options=part))
    read("labels", "foldersrc location=pictures/a.png ! pngdec")
    read("labels", f"{pictures()} ! identity eos-after=2")
    Path("pictures/b.png").rename("pictures/b.heic")
    read("labels", pictures(), warns="1 of its annotated pictures never came in the stream (val/b)")


def test_zones_may_name_the_snapshot_on_which_they_were_drawn():
    save({"zones": {"image": "a.jpg", "zones": [box(1)]}})
    assert xs("zones", video(2), warns="go on every frame") == [[1], [1]]
    assert xs("zones", pictures("a", "b")) == [[1], []]


def test_a_name_that_is_a_picture_is_no_label():
    save({"boxes": [box(1, name="b.png")]})
    assert read("boxes", pictures("a", "b")).values("x", "label") == [[], [(1, None)]]
