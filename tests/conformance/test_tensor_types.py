# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each of NNStreamer's sample types, in each of its forms, against NumPy."""

import json
import struct

import numpy as np
import pytest
from conftest import ROOT
from pipeline import Gst, feed, need_onnxrun, playing, run, table, tensor_caps

# In the order of NNStreamer's numbers.
TYPES = ["int32", "uint32", "int16", "uint16", "int8", "uint8", "float64", "float32"]
TYPES += ["int64", "uint64", "float16"]
FORMS = ["static", "single", "flexible"]
IDS = np.array([[[0, 1, 2, 2, 0], [1, 1, 0, 2, 0]]])


def as_sent(array, form):
    """The frames and the caps."""
    sides = array.shape[::-1]
    caps = tensor_caps(array, "chw").replace("layout=chw,", "")
    header = b""
    if form == "single":
        dimension = ":".join(map(str, sides))
        caps = f"other/tensor,type={array.dtype},dimension=(string){dimension},framerate=25/1"
    elif form == "flexible":
        caps = "other/tensors,format=flexible,framerate=25/1"
        words = [0xFEEDCCED, 0xDE001000, TYPES.index(array.dtype.name), *sides]
        header = struct.pack("=32I", *words, *[0] * (16 - len(sides)), 1, 4, *[0] * 11)
    return [Gst.Buffer.new_wrapped(header + array.tobytes())], caps


def send(elements, array, form="static"):
    """Through a capsfilter, so that the elements must link to that very form."""
    frames, caps = as_sent(array, form)
    return run(f'capsfilter caps="{caps}" ! {elements}', frames, caps)


def noise(dtype, shape):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 100, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(max(limits.min, -(2**45)), min(limits.max, 2**45), shape, dtype)


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", TYPES)
def test_roisum_sums_the_samples_as_they_are(dtype, form, layout):
    planar = noise(dtype, (2, 3, 6, 7))
    sent = planar if layout == "chw" else planar.transpose(0, 2, 3, 1).copy()
    done = send(f"roisum tensor-layout={layout} rois=1,2,4,3 grid=1x1 variance=true", sent, form)
    parts = [planar[:, :, 2:5, 1:5].astype(float), planar.astype(float)]
    for name, reduce in ("sums", np.sum), ("variances", np.var):
        want = np.stack([reduce(part, axis=(2, 3)) for part in parts], axis=1).ravel()
        is_exact = name == "sums" and sent.dtype.kind != "f"
        got = table(done.messages[0], name)
        np.testing.assert_allclose(got, want, rtol=0 if is_exact else 1e-6)
    np.testing.assert_array_equal(done.frames[0], sent, strict=True)
    assert not done.warnings


def test_roisum_reads_every_half():
    halves = np.arange(65536, dtype=np.uint16).view(np.float16).reshape(1, 256, 256)
    done = send("roisum tensor-layout=chw grid=256x256", halves)
    np.testing.assert_array_equal(table(done.messages[0], "sums"), halves.ravel())


def test_roisum_logs_large_sums_exactly_or_warns(tmp_path):
    line = f"roisum tensor-layout=chw grid=1x1 location={tmp_path}/log"
    assert not send(line, np.array([[[-(2**52), -3]]])).warnings
    assert json.loads((tmp_path / "log").read_text())["rois"][0]["sum"] == [-(2**52) - 3]
    (warning,) = send(line, np.array([[[2**60 + 1, -(2**60)]]])).warnings
    assert "may be rounded" in warning


@pytest.mark.parametrize("dtype", TYPES)
def test_a_filter_keeps_the_values_or_warns(dtype):
    sent = noise(dtype, (2, 5, 6))
    done = send("affinewarp tensor-layout=chw flip=horizontal", sent, "single")
    np.testing.assert_array_equal(done.frames[0][0], sent[:, :, ::-1].astype(np.float32))
    assert ["rounds" in warning for warning in done.warnings] == [True] * (
        sent.itemsize >= 4 and dtype != "float32"
    )
    assert not send("lbprotate tensor-layout=chw", IDS.astype(dtype)).warnings


def test_ids_stay_integers_in_a_filter():
    done = send("regionresize tensor-layout=chw content=labels width=10 height=2", IDS)
    want = IDS.repeat(2, axis=2).astype(np.uint16)
    np.testing.assert_array_equal(done.frames[0][0], want, strict=True)


@pytest.mark.parametrize("dtype", [name for name in TYPES if "int" in name])
def test_labeldec_reads_ids(dtype):
    done = send("labeldec tensor-layout=chw", IDS.astype(dtype), "flexible")
    np.testing.assert_array_equal(done.frames[0], IDS)


@pytest.mark.parametrize("dtype", ["int8", "int16", "float64"])
def test_labeldec_reads_logits(dtype):
    logits = noise(dtype, (5, 6, 7))
    done = send("labeldec tensor-layout=chw", logits, "single")
    np.testing.assert_array_equal(done.frames[0][0], logits.argmax(axis=0))
    assert len(done.warnings) == (dtype == "float64")


def score(truth, pred, form):
    line = "segconfmat name=m num-classes=3 tensor-layout=chw ! fakesink"
    sent = {"truth": as_sent(truth, form), "pred": as_sent(pred, form)}
    for pad, (_, caps) in sent.items():
        line += f' appsrc name={pad} format=time ! capsfilter caps="{caps}" ! m.{pad}'
    with playing(line) as running:
        for pad, stream in sent.items():
            feed(running.pipeline.get_by_name(pad), *stream)
        assert running.read_bus(60 * Gst.SECOND)
    return table(running.messages[-1], "matrix", np.uint64).reshape(3, 3).tolist()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", TYPES)
def test_segconfmat_counts_ids(dtype, form):
    pred = np.array([[[0, 1, 2, 1, 0], [1, 0, 0, 2, 0]]], dtype)
    assert score(IDS.astype(dtype), pred, form) == [[4, 0, 0], [1, 2, 0], [0, 1, 2]]


@pytest.mark.parametrize("value", [-1, 65536, 0.5, np.nan])
def test_segconfmat_refuses_what_is_no_id(value):
    with pytest.raises(RuntimeError, match=f"holds {value}, but ids are whole numbers"):
        score(IDS, np.full(IDS.shape, value), "static")


@pytest.mark.parametrize("form", FORMS)
def test_onnxrun_gives_the_same_in_each_form(form):
    need_onnxrun()
    line = f"onnxrun model={ROOT}/tests/elements/models/dynamic.onnx"
    sent = noise("float32", (1, 3, 8, 8))
    (want,) = run(line, [sent], tensor_caps(sent, "chw")).frames
    for dtype in "float32", "float64":
        done = send(line, sent.astype(dtype), form)
        np.testing.assert_array_equal(done.frames[0], want)
        assert not done.warnings
    with pytest.raises(RuntimeError, match="the tensor is int16"):
        send(line, sent.astype("int16"), form)


def test_foldersrc_picks_a_type_that_the_next_element_prefers(tmp_path):
    np.save(tmp_path / "a.npy", IDS)
    (summed,) = run(f"foldersrc location={tmp_path} ! roisum tensor-layout=chw grid=1x1").frames
    np.testing.assert_array_equal(summed.ravel(), np.float32(IDS).ravel(), strict=True)


@pytest.mark.parametrize(("dtype", "form"), list(zip(TYPES, FORMS * 4, strict=False)))
def test_foldersink_writes_the_samples_as_they_are(dtype, form, tmp_path):
    sent = noise(dtype, (2, 5, 6))
    with playing(f"appsrc name=in format=time ! foldersink location={tmp_path}") as running:
        feed(running.pipeline.get_by_name("in"), *as_sent(sent, form))
        assert running.read_bus(60 * Gst.SECOND)
    (path,) = tmp_path.iterdir()
    np.testing.assert_array_equal(np.load(path), sent, strict=True)
