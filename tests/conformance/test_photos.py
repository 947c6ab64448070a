# SPDX-License-Identifier: LGPL-2.1-or-later
"""segconfmat's optional pad video: the right photo beside each pair, and no other effect."""

import base64
import io
import re

import numpy as np
import pytest
from masks import blobs, save
from PIL import Image
from pipeline import Gst, playing, run, table

FRAMES = 40
TRUTH, PRED = blobs(FRAMES, range(4), (32, 64))
LETTERBOX = "regionresize width=96 height=96 fit=letterbox"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The red and green of a photo's left half tell its number, and its right half is blue."""
    root = tmp_path_factory.mktemp("photos")
    photos = np.zeros((FRAMES, 32, 64, 3), np.uint8)
    photos[:, :, :32, :2] = 30 * np.column_stack(divmod(np.arange(FRAMES), 8))[:, None, None]
    photos[:, :, 32:, 2] = 200
    for name, frames in ("truth", TRUTH), ("pred", PRED), ("photos", photos):
        save(root / name, frames)
    return root


def line(root, video, properties="view=dashboard"):
    return (
        f"foldersrc location={root}/pred ! labeldec ! m.pred "
        f"foldersrc location={root}/truth ! labeldec ! m.truth "
        f"{video} segconfmat name=m {properties}"
    )


def photos(root, elements="identity", source=""):
    return f"foldersrc location={root}/photos {source} ! pngdec ! {elements} ! m.video"


def numbers_shown(done):
    """The number of the photo in each dashboard's first panel, or None."""
    numbers = []
    for red, green, blue in done.frames:
        has_photo = abs(int(blue[220, 290]) - 200) < 6
        numbers.append(
            8 * round(red[220, 40] / 30) + round(green[220, 40] / 30) if has_photo else None
        )
    return numbers


def matrix_of(done):
    return table(done.messages[-1], "matrix", np.uint64).tolist()


@pytest.fixture(scope="module")
def counts(root):
    return matrix_of(run(line(root, "", "")))


@pytest.mark.parametrize(
    "elements",
    [
        f"videoconvert ! video/x-raw,format=NV12 ! {LETTERBOX}",
        "affinewarp angle=90 expand=true ! videoconvert ! video/x-raw,format=P010_10LE",
        f"gridwarp camera-matrix=9,9,32,16 new-camera-matrix=9,9,32.25,16 ! {LETTERBOX}",
    ],
)
def test_each_pair_shows_its_photo_as_the_truth_lies(root, counts, elements):
    done = run(line(root, photos(root, elements)))
    assert numbers_shown(done) == list(range(FRAMES))
    assert matrix_of(done) == counts
    assert not done.warnings


def test_photos_may_be_sparse_and_end_early(root):
    done = run(line(root, photos(root, source="shard=0/4 num-buffers=5")))
    assert numbers_shown(done) == [n if n % 4 == 0 and n < 20 else None for n in range(FRAMES)]


@pytest.mark.parametrize(
    "video",
    [
        "appsrc ! m.video",
        "videotestsrc is-live=true ! video/x-raw,width=64,height=32 ! m.video",
        "videotestsrc ! video/x-raw,width=64,height=32,framerate=1000/1 ! m.video",
    ],
    ids=["silent", "live", "endless"],
)
def test_no_video_changes_the_counts_or_holds_back_the_end(root, counts, video):
    done = run(line(root, video, ""))
    assert len(done.samples) == FRAMES
    assert matrix_of(done) == counts


def test_a_tee_may_feed_the_pad_while_the_prediction_is_sparse():
    done = run(
        "videotestsrc num-buffers=400 pattern=black ! "
        "video/x-raw,format=GRAY8,width=8,height=8,framerate=30/1 ! "
        "tee name=t t. ! m.video t. ! videorate drop-only=true ! video/x-raw,framerate=1/5 ! "
        "tee name=u u. ! queue ! m.pred u. ! queue ! m.truth segconfmat name=m"
    )
    assert done.messages[-1].get_value("frames") == 3


def test_photos_that_match_nothing_draw_a_warning(root, tmp_path):
    save(tmp_path / "photos", np.zeros((2, 4, 4), np.uint8), "other{}.png")
    (warning,) = run(line(root, photos(tmp_path), "")).warnings
    assert "matched a pair" in warning


@pytest.mark.parametrize("can_seek", [True, False])
def test_a_seek_does_not_depend_on_the_video(root, can_seek):
    video = photos(root) if can_seek else "appsrc ! m.video"
    sink = "appsink name=out sync=false max-buffers=1"
    with playing(f"{line(root, video)} ! {sink}") as running:
        running.pull()
        running.pipeline.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, 6 * Gst.SECOND // 5)
        running.samples.extend(iter(running.pull, None))
    assert numbers_shown(running) == (list(range(36, 40)) if can_seek else [None] * 4)


def test_the_worst_frames_of_the_report_have_their_photos(root, tmp_path):
    run(line(root, photos(root, LETTERBOX), f"location={tmp_path}/report.html"))
    page = (tmp_path / "report.html").read_text()
    found = re.findall(
        r'<h3 class=name>(\d+) .*?alt="photo" src="data:image/png;base64,([^"]*)', page
    )
    assert len(found) == 10
    for name, encoded in found:
        photo = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))
        assert photo.shape == (200, 400, 3)
        assert (
            photo[0, 0].tolist() == [int(name) // 8 * 30, int(name) % 8 * 30, 0]
            and photo[-1, -1, 2] == 200
        )
