# SPDX-License-Identifier: LGPL-2.1-or-later
"""The launch line from a camera to a model to a score, against the same job in plain torch."""

import shutil
import time
from types import SimpleNamespace

import models
import numpy as np
import pytest
import torch
from masks import sklearn_matrix
from pipeline import Gst, data, launch, need_onnxrun, playing, run, table, unpack
from torch.nn import functional

LINE = """segconfmat name=m dataset=camvid view=dashboard ! fakesink
    {source} ! decodebin ! regionresize fit={fit} mean=0.485,0.456,0.406 std=0.229,0.224,0.225
    ! onnxrun model=seg.onnx ! labeldec coordinates=source ! m.pred
    foldersrc location=gt framerate=15/1 ! labeldec ! m.truth"""
CLASSES = VOID = 11

# Each frame is a key frame, so that one that is lost on the network spoils no other.
H264 = "video/x-raw,format=I420 ! openh264enc gop-size=1 bitrate=8000000 ! h264parse ! mp4mux"
LOSSLESS = "video/x-raw,format=RGB ! pngenc compression-level=1 ! qtmux"


def make_drive(folder, network, photos, masks):
    """The files that the line names: seg.onnx is the caller's to add."""
    for name, paths in ("photos", photos), ("gt", masks):
        (folder / name).mkdir()
        for index, path in enumerate(paths):
            shutil.copy(path, folder / name / f"{index:03d}.png")
    for name, encoder in ("drive.mp4", H264), ("drive.mov", LOSSLESS):
        source = "foldersrc location=photos framerate=15/1 ! pngdec ! videoconvert"
        made = launch(f"{source} ! {encoder} ! filesink location={name}", cwd=folder)
        assert made.returncode == 0, made.stderr
    truths = [models.read_mask(path) for path in masks]
    return SimpleNamespace(folder=folder, network=network, photos=photos, truths=truths)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    need_onnxrun()
    folder = tmp_path_factory.mktemp("scene")
    shutil.copy(models.SCENE_MODEL, folder / "seg.onnx")
    frames = (models.scene(layer, step=6) for layer in ("images", "truth"))
    return make_drive(folder, models.scene_network(), *frames)


@pytest.fixture(scope="module")
def camvid(tmp_path_factory):
    need_onnxrun()
    folder = tmp_path_factory.mktemp("camvid")
    photos, masks = (sorted(data(f"camvid/{name}").iterdir())[:30] for name in ("images", "labels"))
    try:
        network = models.fit_head_on_resnet(photos[::6], masks[::6], CLASSES)
    except OSError as error:
        pytest.skip(f"ResNet-18 cannot be downloaded: {error}")
    models.export(network, folder / "seg.onnx")
    return make_drive(folder, network, photos[3::6], masks[3::6])


def play(line, feed=None):
    """Gives the labels that reach segconfmat, its totals, and the warnings."""
    labels = []

    def keep(pad, probe):
        sample = Gst.Sample.new(probe.get_buffer(), pad.get_current_caps(), None, None)
        labels.append(unpack(sample)[0])
        return Gst.PadProbeReturn.OK

    def watch(pipeline):
        pipeline.get_by_name("m").get_static_pad("pred").add_probe(Gst.PadProbeType.BUFFER, keep)

    with playing(line, watch) as running:
        if feed:
            feed(running.pipeline)
        assert running.read_bus(60 * Gst.SECOND)
        return labels, running.pipeline.get_by_name("m").get_property("stats"), running.warnings


def miou_of(truths, labels):
    matrix = sklearn_matrix(truths, labels, CLASSES, VOID)
    hits = matrix.diagonal()
    union = matrix.sum(1) + matrix.sum(0)[:CLASSES] - hits
    return (hits[union > 0] / union[union > 0]).mean()


def resize_yuv(planes, size):
    """BT.601 with limited range. Each chroma sample lies on an even column, as in H.264."""
    y, *chroma = (torch.tensor(plane).float()[None, None] for plane in planes)
    shift = torch.tensor([[[1, 0, 1 / y.shape[3]], [0, 1, 0]]])
    grid = functional.affine_grid(shift, (1, 1, *size), align_corners=False)
    u, v = (
        (functional.grid_sample(plane, grid, padding_mode="border", align_corners=False) - 128)
        / 224
        for plane in chroma
    )
    y = (models.resize(y, size) - 16) / 219
    rgb = torch.cat([y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u], dim=1)
    return rgb.clamp(0, 1)


def torch_labels(drive, video, fit):
    if video == "drive.mov":
        return [models.predict_photo(drive.network, path, fit) for path in drive.photos]
    shape = drive.truths[0].shape
    frames = run(f"filesrc location={video} ! decodebin").frames
    resized = (resize_yuv(planes, models.inner_size(shape, fit)) for planes in frames)
    return [models.predict(drive.network, pixels, shape) for pixels in resized]


@pytest.mark.parametrize("fit", ["letterbox", "stretch"])
@pytest.mark.parametrize("video", ["drive.mp4", "drive.mov"])
@pytest.mark.parametrize(("name", "least_miou"), [("scene", 0.7), ("camvid", 0.4)])
def test_a_trained_model_gives_torchs_labels(name, least_miou, video, fit, request, monkeypatch):
    drive = request.getfixturevalue(name)
    monkeypatch.chdir(drive.folder)
    labels, totals, warnings = play(LINE.format(source=f"filesrc location={video}", fit=fit))
    want = torch_labels(drive, video, fit)
    agreement = (np.array(labels) == np.array(want)).mean()
    miou, want_miou = totals.get_value("miou"), miou_of(drive.truths, want)
    print(f"{agreement:.6%} of the pixels agree; mIoU is {miou:.6f} here, {want_miou:.6f} in torch")
    assert agreement >= 0.999 and miou == pytest.approx(want_miou, abs=0.001)
    assert miou > least_miou and totals.get_value("frames") == len(drive.truths)
    assert not warnings


def send_over_rtp(port, lost):
    """Plays drive.mp4 in real time, and loses every packet of some frames."""

    def lose(_pad, probe):
        frame = round(probe.get_buffer().pts * 15 / Gst.SECOND)
        return Gst.PadProbeReturn.DROP if frame in lost else Gst.PadProbeReturn.OK

    def add_loss(pipeline):
        pipeline.get_by_name("net").get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, lose)

    line = (
        "filesrc location=drive.mp4 ! qtdemux ! h264parse ! rtph264pay config-interval=-1 "
        f"timestamp-offset=0 ! identity name=net ! udpsink host=127.0.0.1 port={port}"
    )
    with playing(line, add_loss) as running:
        assert running.read_bus(60 * Gst.SECOND)


def anchor_start(pipeline):
    """As docs/evaluation.md shows it."""

    def anchor(_pad, probe):
        ticks = int.from_bytes(probe.get_buffer().extract_dup(4, 4), "big")
        pipeline.get_by_name("jitter").set_property("ts-offset", ticks * Gst.SECOND // 90000)
        return Gst.PadProbeReturn.REMOVE

    pad = pipeline.get_by_name("jitter").get_static_pad("sink")
    pad.add_probe(Gst.PadProbeType.BUFFER, anchor)


def play_over_rtp(scene, lost, is_anchored):
    kept = [frame for frame in range(len(scene.truths)) if frame not in lost]

    def stream(pipeline):
        if is_anchored:
            anchor_start(pipeline)
        camera = pipeline.get_by_name("camera")
        received = []
        pipeline.get_by_name("depay").get_static_pad("src").add_probe(
            Gst.PadProbeType.BUFFER, lambda *_: received.append(1) or Gst.PadProbeReturn.OK
        )
        send_over_rtp(camera.get_property("port"), lost)
        # RTP has no end of its own.
        deadline = time.monotonic() + 30
        while len(received) < len(kept) and time.monotonic() < deadline:
            time.sleep(0.01)
        camera.send_event(Gst.Event.new_eos())

    # With mode=none the frames keep the sender's times, counted from the first.
    source = (
        "udpsrc name=camera address=127.0.0.1 port=0 buffer-size=4000000 "
        "caps=application/x-rtp,media=video,encoding-name=H264,clock-rate=90000 "
        "! rtpjitterbuffer name=jitter mode=none ! rtph264depay name=depay "
        "! video/x-h264,alignment=au"
    )
    return kept, *play(LINE.format(source=source, fit="letterbox"), stream)[1:]


def test_a_live_stream_that_lost_its_start_draws_a_warning(scene, monkeypatch):
    monkeypatch.chdir(scene.folder)
    _, _, warnings = play_over_rtp(scene, {0, 1, 5}, is_anchored=False)
    assert "every pair is shifted" in warnings[-1]


@pytest.mark.parametrize(("lost", "is_anchored"), [({2, 5, 6}, False), ({0, 1, 2, 6}, True)])
def test_a_live_stream_with_dropped_frames_counts_the_true_pairs(
    lost, is_anchored, scene, monkeypatch
):
    monkeypatch.chdir(scene.folder)
    every_label, _, _ = play(LINE.format(source="filesrc location=drive.mp4", fit="letterbox"))
    kept, totals, warnings = play_over_rtp(scene, lost, is_anchored)
    assert ("every pair is shifted" in warnings[0]) == (0 in lost)
    counts = [totals.get_value(key) for key in ("frames", "unpaired-pred", "unpaired-truth")]
    assert counts == [len(kept), 0, len(lost)]
    pairs = ([side[frame] for frame in kept] for side in (scene.truths, every_label))
    want = sklearn_matrix(*pairs, CLASSES, VOID)[:, :CLASSES]
    np.testing.assert_array_equal(table(totals, "matrix", np.uint64).reshape(want.shape), want)
