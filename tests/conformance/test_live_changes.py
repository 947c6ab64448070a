# SPDX-License-Identifier: LGPL-2.1-or-later
"""Properties that are set while playing: a bad value never stops the stream."""

import numpy as np
import pytest
from pipeline import Gst, pack, playing, run, unpack, video_caps

CAPS = video_caps("GRAY8", 16, 12)
FRAME = [np.random.default_rng(0).integers(0, 256, (12, 16))]
CROPS = "regionattach rois=1,1,200,4 ! regionresize name=it per-region=true width=8 height=8"
MASKS = "tee name=t t. ! queue ! m.video t. ! queue ! m.mask maskattach name=m"


def live(elements):
    return playing(f"appsrc name=in format=time ! {elements} ! appsink name=out sync=false")


def step(running, *changes, caps=CAPS):
    """Makes the changes, and gives the next frame's pixels."""
    for change in changes:
        Gst.util_set_object_arg(running.pipeline.get_by_name("it"), *change.split("=", 1))
    source = running.pipeline.get_by_name("in")
    source.set_property("caps", Gst.Caps.from_string(caps))
    source.emit("push-buffer", pack(FRAME, caps))
    (pixels,) = unpack(running.pull())
    running.read_bus()
    return pixels.tolist()


def value_of(running, name):
    return running.pipeline.get_by_name("it").get_property(name)


def restart(running):
    running.pipeline.set_state(Gst.State.READY)
    running.pipeline.set_state(Gst.State.PLAYING)


def result_of(elements):
    return run(elements, [FRAME], CAPS).frames[0][0].tolist()


@pytest.mark.parametrize("caps", [CAPS, f"{CAPS},field=new"], ids=["same caps", "new caps"])
@pytest.mark.parametrize(
    "elements, change",
    [
        ("affinewarp name=it angle=9", "scale=0"),
        ("affinewarp name=it angle=9", "shear-x=90"),
        ("affinewarp name=it angle=9", "random-scale=0,0"),
        ("affinewarp name=it angle=9", "fill=300"),
        ("affinewarp name=it expand=true", "scale=1e6"),
        ("affinewarp name=it expand=true", "matrix=1,0,0,0,1,0,-1,0,1"),
        ("affinewarp name=it ! video/x-raw,width=16", "width=8"),
        ("affinewarp name=it angle=9 content=labels", "mask-fill=300"),
        (f"{MASKS} ! affinewarp name=it angle=9", "mask-fill=300"),
        ("regionresize name=it width=8", "fill=1,2"),
        ("regionresize name=it width=8", "width=40000"),
        ("regionresize name=it width=8 ! video/x-raw", "mean=0.5"),
        ("regionresize name=it width=8", "per-region=true"),
        (CROPS, "fill=1,2"),
        (CROPS, "crop=0,0,4,4"),
        (CROPS, "region-margin=100"),
        ("fftconv name=it kernel=sobel-x", "normalize=true"),
        ("fftconv name=it kernel=disk:3", "method=separable"),
        ("fftconv name=it kernel=box:3 mode=valid", "kernel=box:99"),
        ("lbprotate name=it", "padding=30000"),
        ("roisum name=it rois=1,1,4,4", "rois=1,1,-4,4"),
        ("roisum name=it rois=5,5,2,2", "box-format=xyxy"),
        ("regionattach name=it rois=1,1,4,4", "rois=1,1,-4,4"),
        ("labeldec name=it", "width=8"),
    ],
)
def test_a_bad_value_is_a_warning_while_playing_and_an_error_at_the_start(elements, change, caps):
    name = change.partition("=")[0]
    with live(elements) as running:
        before, old = step(running), value_of(running, name)
        running.warnings.clear()
        assert step(running, change, caps=caps) == before == step(running)
        (warning,) = running.warnings
        assert warning.startswith(f"{name}: ") and warning.endswith("the old value stays")
        assert value_of(running, name) == old
        restart(running)
        assert step(running) == before

    def spoil(pipeline):
        Gst.util_set_object_arg(pipeline.get_by_name("it"), *change.split("=", 1))

    line = f"appsrc name=in format=time ! {elements} ! appsink name=out"
    with pytest.raises(RuntimeError), playing(line, spoil) as running:
        step(running)


def test_a_mean_that_is_set_while_playing_does_not_turn_video_into_tensors():
    with live("regionresize name=it width=8") as running:
        before = step(running)
        assert step(running, "mean=0.5") == before
        assert running.warnings[-1].endswith("the old value stays")


def test_good_changes_outlive_a_bad_one_among_them():
    with live("affinewarp name=it") as running:
        step(running, "translate-x=2")
        got = step(running, "angle=30", "scale=0", "width=9", "fill=1,2", "method=nearest")
        assert [warning.partition(":")[0] for warning in sorted(running.warnings)] == [
            "fill",
            "scale",
        ]
    assert got == result_of("affinewarp translate-x=2 angle=30 width=9 method=nearest")


def test_the_kernel_that_was_set_last_counts(tmp_path):
    path = tmp_path / "k.txt"
    path.write_text("0 0 1\n")
    shifted, blurred = result_of("fftconv kernel=0,0,1"), result_of("fftconv kernel=box:3")
    with live(f"fftconv name=it normalize=true kernel-location={path}") as running:
        assert step(running) == shifted
        for change, want in ("kernel=box:3", blurred), (f"kernel-location={path}", shifted):
            assert step(running, change) == want
            restart(running)
            assert step(running) == want
        assert running.warnings == []
        assert step(running, "kernel=sobel-x") == shifted and len(running.warnings) == 1
        assert [value_of(running, name) for name in ("kernel", "kernel-location")] == [
            None,
            str(path),
        ]


def test_a_change_that_the_matrix_overrules_draws_one_warning():
    with live("affinewarp name=it matrix=1,0,2,0,1,0") as running:
        assert step(running) == step(running, "angle=20", "angle=30")
        assert running.warnings == ["angle has no effect while matrix is set"]
        assert step(running, "matrix=") == result_of("affinewarp angle=30")
