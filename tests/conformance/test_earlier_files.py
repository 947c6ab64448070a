# SPDX-License-Identifier: LGPL-2.1-or-later
"""What becomes of files that are there already: inputs, and the results of earlier runs."""

import json
import os

import numpy as np
import pytest
from pipeline import Gst, pack, playing, run, video_caps

CAPS = video_caps("GRAY8", 8, 8)
FRAME = [np.zeros((8, 8))]
SCORE = "tee name=t t. ! queue ! m.pred t. ! queue ! m.truth segconfmat name=m"
LOGS = {
    "roisum-csv": "roisum grid=1x1 location=log.csv",
    "roisum": "roisum grid=1x1 location=log.jsonl",
    "regionlog-csv": "regionattach rois=1,1,4,4 ! regionlog location=log.csv",
    "regionlog-mot": "regionattach rois=1,1,4,4 ! regionlog format=mot location=log.txt",
    "segconfmat": f"{SCORE} frames-location=log.jsonl",
}
COCO = "regionlog format=coco location=set.json"
YOLO = "regionlog format=yolo location=labels"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def play(elements, frames=2):
    return run(elements, [FRAME] * frames, CAPS)


def push(running):
    source = running.pipeline.get_by_name("in")
    source.set_property("caps", Gst.Caps.from_string(CAPS))
    source.emit("push-buffer", pack(FRAME, CAPS))
    assert running.pull()


def live(elements):
    return playing(f"appsrc name=in format=time ! {elements} ! appsink name=out sync=false")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.stat().st_size}


@pytest.mark.parametrize(
    "elements, words",
    [
        (
            "roisum rois-location=b.csv location=./b.csv",
            "rois-location and location are the same file",
        ),
        ("roisum rois-location=b.csv location=hard.csv", "the same file"),
        ("regionattach location=b.csv ! queue ! regionlog location=soft.csv", "the same file"),
        ("regionlog location=b.csv ! regionattach location=b.csv", "the same file"),
        ("roisum name=r location=new ! regionlog location=new", "r's location are the same file"),
        ("fftconv kernel-location=b.csv ! roisum location=b.csv", "the same file"),
        (f"regionattach location=b.csv ! {SCORE} location=b.csv", "the same file"),
        ("regionlog classes-location=b.csv location=b.csv", "the same file"),
        (f"regionattach location=labels/ ! {YOLO}", "the same folder"),
        (f"regionattach location=labels/0.txt ! {YOLO}", "among the labels"),
        ("regionattach location=labels ! regionlog location=labels/0.txt", "among the labels"),
        (
            "regionlog format=yolo location=a/b/ ! regionlog format=yolo location=a/b",
            "are the same",
        ),
        ("fakesink filesrc location=b.csv ! decodebin ! roisum location=b.csv", "the same file"),
        ("fakesink foldersrc location=b.csv ! labeldec ! roisum location=b.csv", "the same file"),
    ],
)
def test_an_output_may_not_be_another_file_of_the_pipeline(elements, words, here):
    (here / "b.csv").write_text("1,1,4,4\n")
    os.link("b.csv", "hard.csv")
    os.symlink("b.csv", "soft.csv")
    (here / "labels").mkdir()
    (here / "labels/0.txt").write_text("0 0.5 0.5 0.5 0.5\n")
    before = contents(here)
    with pytest.raises(RuntimeError, match=words):
        play(elements)
    assert contents(here) == before


def test_inputs_and_devices_may_be_shared_and_a_log_may_lie_among_labels(here):
    (here / "b.csv").write_text("1,1,4,4\n")
    (here / "labels").mkdir()
    sums = "roisum rois-location=b.csv location=/dev/null"
    play(f"{sums} ! {sums} ! {YOLO} ! regionlog location=labels/log.jsonl")
    assert len((here / "labels/log.jsonl").read_text().splitlines()) == 2


@pytest.mark.parametrize("writer", LOGS.values(), ids=LOGS)
def test_append_adds_whole_lines_under_one_header(writer, here):
    log = here / writer.rpartition("=")[2]
    play(f"{writer} append=true")
    once = log.read_text()
    rows = once.partition("\n")[2] if log.suffix == ".csv" else once
    for cut_line in "", rows[:9], "9" * 5000:
        log.write_text(once + cut_line)
        play(f"{writer} append=true")
        assert log.read_text() == once + rows
    play(writer)
    assert log.read_text() == once


def test_append_spoils_no_other_file(here):
    (here / "log.csv").write_text("frame,p")
    play(f"{LOGS['roisum-csv']} append=true")
    sums = (here / "log.csv").read_text()
    assert sums.startswith("frame,pts,name,item,")
    with pytest.raises(RuntimeError, match=r"cannot append to log.csv: its first line is not"):
        play(f"{LOGS['regionlog-csv']} append=true")
    assert (here / "log.csv").read_text() == sums
    (here / "log.jsonl").write_text("{}")
    play(f"{LOGS['roisum']} append=true")
    assert (here / "log.jsonl").read_text().startswith('{}\n{"format"')


@pytest.mark.parametrize("writer", [COCO, YOLO, f"{SCORE} location=r.json"])
def test_what_is_written_whole_refuses_append(writer):
    with pytest.raises(RuntimeError, match=r"append: .* written whole"):
        play(f"{writer} append=true")


def test_a_log_outlives_a_reconnect_and_a_rotation(here):
    log = here / "log.csv"
    with live(f"{LOGS['regionlog-csv']} append=true") as running:
        push(running)
        header, row = log.read_text().splitlines()
        running.pipeline.set_state(Gst.State.READY)
        running.pipeline.set_state(Gst.State.PLAYING)
        push(running)
        assert log.read_text().splitlines() == [header, row, row]
    with live(LOGS["regionlog-csv"]) as running:
        push(running)
        os.truncate(log, 0)
        push(running)
    assert log.read_text().splitlines() == [header, "1" + row[1:]]


def labelled(*labels):
    """An element that gives frame i a box with the ith label."""
    with open("boxes.csv", "w") as file:
        file.write("frame,x,y,w,h,label\n")
        file.writelines(f"{i},1,1,4,4,{label}\n" for i, label in enumerate(labels))
    return "regionattach location=boxes.csv"


def labels_read_back(frames):
    play("regionattach location=labels ! regionlog location=back.jsonl", frames)
    with open("back.jsonl") as lines:
        return [box["label"] for line in lines for box in json.loads(line)["rois"]]


def test_a_reused_yolo_folder_is_right_at_every_moment():
    play(f"{labelled('cat', 'cat', 'bird')} ! {YOLO}", 3)
    with live(f"{labelled('dog')} ! {YOLO}") as running:
        push(running)
        assert labels_read_back(3) == ["dog", "cat", "bird"]
    (warning,) = play(f"{labelled('bird', 'dog')} ! {YOLO}").warnings
    assert "earlier run: 1, such as 000002.txt" in warning
    assert labels_read_back(3) == ["bird", "dog", "bird"]
    assert play(f"{labelled('cat', 'cat', 'cat')} ! {YOLO}", 3).warnings == []


@pytest.mark.parametrize(
    "earlier, label, options, words",
    [
        ("cat", "dog", "classes-location=names.txt", 'class 0 is "cat"'),
        ("cat", "0", "", "would both be class 0"),
        ("0", "dog", "", "no classes.txt"),
        ("cat", "cat", "picture-names=classes.jpg", "would replace the list of classes"),
    ],
)
def test_a_yolo_class_never_changes_its_meaning(earlier, label, options, words, here):
    (here / "names.txt").write_text("dog\ncat\n")
    play(f"{labelled(earlier, earlier)} ! {YOLO}")
    before = contents(here / "labels")
    with pytest.raises(RuntimeError, match=words):
        play(f"{labelled(label)} ! {YOLO} {options}", 1)
    assert contents(here / "labels") == before


def test_coco_says_whether_it_is_complete(here):
    def state():
        written = json.loads((here / "set.json").read_text())
        return written["complete"], len(written["images"])

    play(COCO, 0)
    assert state() == (False, 0)
    play(COCO, 4)
    assert state() == (True, 4)
    assert "the existing set.json is left as it was" in play(COCO, 0).warnings[0]
    assert state() == (True, 4)
    with pytest.raises(RuntimeError):
        play(f"identity error-after=3 ! {COCO}", 5)
    assert state() == (False, 2)
    read_back = play("regionattach location=set.json match=number", 2)
    assert any("it is incomplete" in warning for warning in read_back.warnings)
    with live(COCO) as running:
        push(running)
    assert state() == (False, 1)


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("writer", [COCO, f"{SCORE} location=set.json"], ids=["coco", "report"])
def test_a_rewritten_file_keeps_its_mode(writer, mode, here):
    (here / "set.json").touch()
    (here / "set.json").chmod(mode)
    play(writer)
    status = (here / "set.json").stat()
    assert status.st_size > 0 and status.st_mode & 0o777 == mode
