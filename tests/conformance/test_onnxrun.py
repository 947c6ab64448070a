# SPDX-License-Identifier: LGPL-2.1-or-later
"""onnxrun between the other elements."""

import json

import numpy as np
import pytest
from masks import save
from pipeline import ROOT, Gst, launch, need_onnxrun, playing, run, video_caps

RUN = f"onnxrun model={ROOT}/tests/elements/models/dynamic.onnx"
VIDEO = "videotestsrc num-buffers=4 ! video/x-raw,format=RGB,width=40,height=20"
TRUTH = "videotestsrc num-buffers=4 pattern=black ! video/x-raw,format=GRAY8,width=40,height=20"


@pytest.mark.parametrize(
    ("model", "size"),
    [("dynamic", "width=16 height=12"), ("any-batch", ""), ("halves", "")],
)
def test_a_batch_of_crops_gives_the_labels_of_single_crops(model, size):
    """The first model halves its input's size, and the last takes only batches of one."""
    need_onnxrun()
    frames = list(np.random.default_rng(0).integers(0, 256, (2, 3, 40, 60), np.uint8))

    def labels(options):
        done = run(
            'regionattach rois="2,4,20,10;30,8,12,24;40,20,18,12" '
            f"! regionresize per-region=true fit=letterbox {size} {options} "
            f"! onnxrun model={ROOT}/tests/elements/models/{model}.onnx "
            "! labeldec coordinates=source",
            frames,
            video_caps("RGB", 60, 40),
        )
        assert not done.warnings
        return np.array(done.frames)

    batched = labels("batch=true")
    np.testing.assert_array_equal(batched, labels(""))
    assert batched.shape == (6, 1, 40, 60) and set(np.unique(batched)) == {0, 1, 2, 255}
    seen = np.zeros((40, 60), bool)
    seen[8:32, 30:42] = True
    np.testing.assert_array_equal(batched[1, 0] != 255, seen)


def crops_from(frame, folder):
    """A stream of four frames, in which those before this one are gaps."""
    rows = [f"{number},0,0,40,20" for number in range(frame, 4)]
    (folder / "boxes.csv").write_text("\n".join(["frame,x,y,w,h", *rows, ""]))
    attach = f"regionattach location={folder}/boxes.csv match=number"
    return attach, "regionresize per-region=true width=40 height=20"


@pytest.mark.parametrize("batch", ["true", "false"])
@pytest.mark.parametrize(
    "tail", ["labeldec", "other/tensors ! labeldec", "labeldec ! video/x-raw,format=GRAY8"]
)
def test_gaps_before_the_first_output_keep_the_order(tail, batch, tmp_path):
    need_onnxrun()
    attach, crop = crops_from(2, tmp_path)
    truth = save(tmp_path / "truth", [np.full((10, 20), n, np.uint8) for n in range(4)])
    line = (
        f"segconfmat name=m pairing=order geometry=frame frames-location={tmp_path}/frames.jsonl "
        f"! fakesink {VIDEO} ! {attach} ! {crop} batch={batch} ! {RUN} ! {tail} ! m.pred "
        f"foldersrc location={truth} ! labeldec ! m.truth"
    )
    with playing(line) as running:
        assert running.has_ended or running.read_bus(30 * Gst.SECOND)
    lines = (tmp_path / "frames.jsonl").read_text().splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["002", "003"]


@pytest.mark.parametrize("batch", ["true", "false"])
def test_gaps_before_the_first_output_hold_up_no_frame(batch, tmp_path):
    need_onnxrun()
    attach, crop = crops_from(3, tmp_path)
    branch = f"t. ! {crop} batch={batch} ! {RUN} ! labeldec ! m.regions"
    done = run(f"{VIDEO} ! {attach} ! tee name=t t. ! m.video {branch} regionmerge name=m")
    masks = [sample.get_buffer().get_custom_meta("VisionOpsMask") for sample in done.samples]
    assert [mask is not None for mask in masks] == [False, False, False, True]


MODEL = f"{VIDEO} ! regionresize ! {RUN}"
SCORE = f"m.pred {TRUTH} ! m.truth segconfmat name=m"
MERGE = f"m.regions {VIDEO} ! m.video regionmerge name=m"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{VIDEO} ! pngenc ! decodebin ! {RUN}", "put regionresize before onnxrun"),
        (f"{MODEL} ! {SCORE}", "labeldec"),
        (f"{MODEL} ! {MERGE}", "put labeldec after the model"),
        (f"{MODEL} output=scores ! labeldec coordinates=source ! {SCORE}", "classifier"),
        (f"{MODEL} output=scores ! labeldec ! {SCORE}", "classifier"),
        (f"{VIDEO} ! regionresize width=5 ! {RUN.replace('dynamic', 'any-batch')}", "sizes differ"),
    ],
)
def test_a_mistake_is_named_once(line, words):
    need_onnxrun()
    pipeline = Gst.parse_launch(f"{line} ! fakesink")
    pipeline.set_state(Gst.State.PLAYING)
    said, patience = [], 30 * Gst.SECOND
    kinds = Gst.MessageType.ERROR | Gst.MessageType.WARNING | Gst.MessageType.EOS
    while message := pipeline.get_bus().timed_pop_filtered(patience, kinds):
        if message.type != Gst.MessageType.EOS:
            said.append(message.get_structure().get_value("gerror").message)
        if message.type != Gst.MessageType.WARNING:
            patience = 200 * Gst.MSECOND
    pipeline.set_state(Gst.State.NULL)
    assert sum(words in text for text in said) == 1, said


def test_labeldec_logs_its_engine(monkeypatch):
    need_onnxrun()
    monkeypatch.setenv("GST_DEBUG", "labeldec:5")
    assert launch(f"{MODEL} ! labeldec ! fakesink").stderr.count("the engine is labels/") == 1
