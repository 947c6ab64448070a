# SPDX-License-Identifier: LGPL-2.1-or-later
"""What foldersink writes, as Pillow and NumPy read it, and what it refuses to write."""

import io
import resource
import signal

import numpy as np
import pytest
from masks import blobs, save
from PIL import Image
from pipeline import PATIENCE, Gst, feed, launch, playing, tensor_caps, video_caps

IDS = blobs(3, range(5), (21, 33))[0]
PHOTO = np.random.default_rng(0).integers(0, 256, (21, 33, 4), np.uint8)


def finish(line, frames=None, caps=None):
    with playing(line if frames is None else f"appsrc name=in format=time ! {line}") as running:
        if frames is not None:
            feed(running.pipeline.get_by_name("in"), frames, caps)
        assert running.has_ended or running.read_bus(PATIENCE)


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "video_format, picture",
    [
        ("RGB", PHOTO[..., :3]),
        ("RGBA", PHOTO),
        ("GRAY8", PHOTO[..., 0]),
        ("GRAY16_LE", PHOTO[..., 0] * np.uint16(250)),
    ],
)
def test_pictures_are_written_exactly(video_format, picture, tmp_path):
    frames = [list(np.atleast_3d(picture).transpose(2, 0, 1))] * 2
    for kind in "auto", "npy":
        line = f"foldersink location={tmp_path}/new format={kind}"
        finish(line, frames, video_caps(video_format, 33, 21))
    assert files_in(tmp_path) == [f"new/00000{i}.{kind}" for i in "01" for kind in ("npy", "png")]
    np.testing.assert_array_equal(Image.open(tmp_path / "new/000001.png"), picture)
    np.testing.assert_array_equal(np.load(tmp_path / "new/000001.npy"), picture, strict=True)


def test_a_jpeg_has_the_pixels_of_pillows(tmp_path):
    line = f"foldersink location={tmp_path} format=jpeg quality=80 names=x{{frame}}"
    finish(line, [list(PHOTO.transpose(2, 0, 1)[:3])], video_caps("RGB", 33, 21))
    want = io.BytesIO()
    Image.fromarray(PHOTO[..., :3]).save(want, "JPEG", quality=80)
    np.testing.assert_array_equal(Image.open(tmp_path / "x000000.jpg"), Image.open(want))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "i8", "f2", "f4"])
@pytest.mark.parametrize("shape", [(21, 33), (3, 5, 7), (2, 1, 5, 7), (5000, 2, 3)])
def test_tensors_keep_their_shape_and_type(dtype, shape, tmp_path):
    array = np.random.default_rng(0).uniform(0, 200, shape).astype(dtype)
    finish(f"foldersink location={tmp_path}", [array], tensor_caps(array, "hwc"))
    np.testing.assert_array_equal(np.load(tmp_path / "000000.npy"), array, strict=True)


@pytest.mark.parametrize(
    "decoder, sink, mode, lift",
    [
        ("", "", "L", 0),
        ("", "dataset=voc", "P", 0),
        ("map=4=4000", "dataset=voc", "I;16", 3996),
        ("map=9=4000", "dataset=voc", "P", 0),
    ],
)
def test_labels_keep_their_ids_and_names(decoder, sink, mode, lift, tmp_path):
    masks, out = save(tmp_path / "in", IDS, "case{}/mask.png"), tmp_path / "out"
    finish(f"foldersrc location={masks} ! labeldec {decoder} ! foldersink location={out} {sink}")
    assert files_in(out) == files_in(masks)
    for name, ids in zip(files_in(out), IDS.astype(int), strict=True):
        written = Image.open(out / name)
        np.testing.assert_array_equal(written, ids + lift * (ids == 4))
        assert written.mode == mode
        assert mode != "P" or written.getpalette()[:9] == [0, 0, 0, 128, 0, 0, 0, 128, 0]


def test_encoded_pictures_are_written_as_they_come(tmp_path):
    masks, out = save(tmp_path / "in", IDS), tmp_path / "out"
    finish(f"foldersrc location={masks} ! foldersink location={out}")
    assert (out / "002.png").read_bytes() == (masks / "002.png").read_bytes()
    with pytest.raises(RuntimeError, match="JPEG is lossy"):
        finish(f"foldersrc location={masks} ! labeldec ! foldersink location={out} format=jpeg")


@pytest.mark.parametrize("name", ["../a", "a/../../a", "{root}/a", "link/a", "linked"])
def test_no_name_leads_out_of_the_folder(name, tmp_path):
    save(tmp_path, IDS[:1], "a.png")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/link").symlink_to(tmp_path)
    (tmp_path / "out/linked.png").symlink_to(tmp_path / "a.png")
    (tmp_path / "list.txt").write_text(f"a.png\t{name.format(root=tmp_path)}\n")
    with pytest.raises(RuntimeError, match="leads out of the folder"):
        finish(f"foldersrc location={tmp_path}/list.txt ! foldersink location={tmp_path}/out")


@pytest.mark.parametrize(
    "source",
    [
        "foldersrc location={} ! labeldec map=binary",
        "foldersrc location={}/*.png decode=true",
        "filesrc location={}/000000.png ! pngdec",
        "multifilesrc location={}/%06d.png caps=image/png ! pngdec",
    ],
)
def test_an_input_is_never_overwritten(source, tmp_path):
    masks = save(tmp_path / "in", IDS, "{:06d}.png")
    (tmp_path / "link").symlink_to(masks)
    before = (masks / "000000.png").stat().st_ino
    with pytest.raises(RuntimeError, match=r"000000\.png is not overwritten"):
        finish(f"{source.format(masks)} ! foldersink location={tmp_path}/link")
    assert (masks / "000000.png").stat().st_ino == before


def test_two_frames_never_share_a_file(tmp_path):
    masks, out = save(tmp_path / "in", IDS), tmp_path / "out"
    with pytest.raises(RuntimeError, match="two frames would be the file"):
        finish(f"foldersrc location={masks} decode=true ! foldersink location={out} names=one")
    np.testing.assert_array_equal(Image.open(out / "one.png"), IDS[0])
    with pytest.raises(RuntimeError, match="a folder of its own"):
        finish(
            f"foldersrc location={masks} ! tee name=t t. ! queue ! foldersink location={out} "
            f"t. ! queue ! foldersink location={out}/inner"
        )


def test_a_later_run_or_a_seek_replaces_its_own_files(tmp_path):
    masks, out = save(tmp_path / "in", IDS), save(tmp_path / "out", 0 * IDS)
    log = f"regionlog format=yolo location={out}/labels"
    finish(f"foldersrc location={masks} decode=true ! {log} ! foldersink location={out}")
    with playing(f"foldersrc location={masks} decode=true ! foldersink location={out}") as running:
        assert running.has_ended or running.read_bus(PATIENCE)
        assert running.pipeline.seek_simple(Gst.Format.TIME, Gst.SeekFlags.FLUSH, 0)
        assert running.read_bus(PATIENCE)
    np.testing.assert_array_equal(Image.open(out / "002.png"), IDS[2])


def test_a_full_disk_leaves_no_part_of_a_file(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    (tmp_path / "000000.npy").write_bytes(b"earlier")
    source = "videotestsrc num-buffers=1 ! video/x-raw,format=RGB,width=1000,height=1000"
    done = launch(f"{source} ! foldersink location={tmp_path} format=npy", preexec_fn=limit_files)
    assert "cannot write" in done.stderr
    assert files_in(tmp_path) == ["000000.npy"]
    assert (tmp_path / "000000.npy").read_bytes() == b"earlier"
