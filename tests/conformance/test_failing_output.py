# SPDX-License-Identifier: LGPL-2.1-or-later
"""A full disk, a missing folder, a closed pipe and a kill in mid-write."""

import json
import resource
import signal
import subprocess
import time

import pytest
from PIL import Image
from pipeline import launch

SOURCE = (
    "videotestsrc pattern=checkers-4 num-buffers={frames}"
    " ! video/x-raw,format=GRAY8,width=8,height=8"
)
SCORE = "tee name=t t. ! queue ! m.pred t. ! queue ! m.truth segconfmat name=m"
LOGS = {
    "roisum": "roisum grid=3x3 location=",
    "regionlog": "regionattach rois=1,1,4,4;2,2,3,3 ! regionlog location=",
    "segconfmat": f"{SCORE} frames-location=",
}
REPORTS = {
    "json": f"{SCORE} location=",
    "coco": "regionattach rois=1,1,4,4;2,2,3,3 ! regionlog format=coco location=",
}


def line_of(writer, path, frames=-1):
    return f"{SOURCE.format(frames=frames)} ! {writer}{path} ! fakesink"


def start(line, **options):
    return subprocess.Popen(["gst-launch-1.0", "-q", *line.split()], **options)


def disk_of(size):
    """A limit on the size of files stands in for a full disk: a write stops part of the way."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


def frames_in(lines):
    return [json.loads(line)["frame"] for line in lines]


@pytest.mark.parametrize("writer", LOGS.values(), ids=LOGS)
def test_a_full_disk_leaves_whole_lines(writer, tmp_path):
    log = tmp_path / "log.jsonl"
    result = launch(line_of(writer, log), preexec_fn=disk_of(5003))
    assert result.returncode == 1 and f"cannot write {log}" in result.stderr
    frames = frames_in(log.read_text().splitlines())
    assert log.read_text().endswith("\n") and frames == list(range(len(frames)))


@pytest.mark.parametrize("writer", REPORTS.values(), ids=REPORTS)
def test_a_full_disk_leaves_the_earlier_report(writer, tmp_path):
    report = tmp_path / "report.json"
    report.write_text("earlier")
    result = launch(line_of(writer, report, 5), preexec_fn=disk_of(100))
    assert result.returncode == 1 and f"cannot write {report}" in result.stderr
    assert report.read_text() == "earlier" and list(tmp_path.iterdir()) == [report]


@pytest.mark.parametrize("writer", [*LOGS.values(), *REPORTS.values()], ids=[*LOGS, *REPORTS])
def test_a_missing_folder_fails_the_start(writer, tmp_path):
    result = launch(line_of(writer, tmp_path / "missing" / "out.json"))
    assert result.returncode != 0 and "No such file or directory" in result.stderr


@pytest.mark.parametrize("writer", LOGS.values(), ids=LOGS)
def test_a_closed_pipe_is_an_error_and_no_signal(writer):
    with start(line_of(writer, "-"), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert frames_in([process.stdout.readline()]) == [0]
        process.stdout.close()
        assert process.wait(60) == 1 and b"Broken pipe" in process.stderr.read()


def test_a_kill_loses_only_the_last_line_and_leaves_the_earlier_report(tmp_path):
    log, report = tmp_path / "log.jsonl", tmp_path / "report.json"
    report.write_text("earlier")
    with start(line_of(f"{LOGS['roisum']}{log} ! {REPORTS['json']}", report)) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size > 200_000):
            time.sleep(0.01)
        process.kill()
    frames = frames_in(log.read_text().split("\n")[:-1])
    assert len(frames) > 100 and frames == list(range(len(frames)))
    assert report.read_text() == "earlier"


@pytest.mark.parametrize("writer", [*LOGS.values(), *REPORTS.values()], ids=[*LOGS, *REPORTS])
def test_a_failed_start_leaves_the_earlier_file(writer, tmp_path):
    earlier = tmp_path / "out.json"
    earlier.write_text("earlier")
    result = launch(f"foldersrc location={tmp_path}/typo ! labeldec ! {writer}{earlier} ! fakesink")
    assert result.returncode != 0 and earlier.read_text() == "earlier"


@pytest.mark.parametrize("writer", [LOGS["roisum"], LOGS["regionlog"]], ids=["roisum", "regionlog"])
def test_an_empty_stream_leaves_no_earlier_lines(writer, tmp_path):
    log = tmp_path / "log.jsonl"
    log.write_text("earlier")
    assert launch(line_of(writer, log, 0)).returncode == 0 and log.read_text() == ""


def test_a_percentage_does_not_open_the_gate(tmp_path):
    result = launch(line_of(f"{SCORE} min-miou=96 location=", tmp_path / "r.json", 2))
    assert result.returncode == 1 and "below min-miou=96" in result.stderr


def test_ctrl_c_that_ends_the_stream_leaves_an_incomplete_report(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "a.png")
    (tmp_path / "list.txt").write_text("".join(f"a.png\t{name}\n" for name in range(20000)))
    log, report = tmp_path / "frames.jsonl", tmp_path / "report.json"
    masks = f"foldersrc location={tmp_path}/list.txt ! labeldec"
    line = (
        f"-e segconfmat name=m location={report} frames-location={log} ! identity sleep-time=1000 "
        f"! fakesink {masks} ! queue ! m.pred {masks} ! m.truth"
    )
    with start(line) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size > 20_000):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    totals = json.loads(report.read_text())
    assert totals["complete"] is False and 0 < totals["frames"] < 20000
