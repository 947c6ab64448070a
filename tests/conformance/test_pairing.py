# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whole pipelines in which frames find their partners, or fail to."""

import json

import numpy as np
import pytest
from masks import blobs, save
from pipeline import Gst, launch, playing


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    """Frame n holds the id n % 5."""
    masks = np.arange(200, dtype=np.uint8)[:, None, None] % 5 * np.ones((4, 4), np.uint8)
    return save(tmp_path_factory.mktemp("frames"), masks)


@pytest.mark.parametrize("element", ["segconfmat pred truth", "maskattach video mask"])
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("dropped", [range(20, 80), range(180)], ids=["some", "past-max-queued"])
def test_gaps_among_named_frames_do_not_stop_a_tee(frames, element, side, dropped):
    name, *pads = element.split()

    def work_the_valve(pad, info):
        pad.get_parent().set_property("drop", info.get_buffer().offset in dropped)
        return Gst.PadProbeReturn.OK

    def prepare(pipeline):
        valve = pipeline.get_by_name("v").get_static_pad("sink")
        valve.add_probe(Gst.PadProbeType.BUFFER, work_the_valve)

    with playing(
        f"{name} name=m ! appsink name=out sync=false foldersrc location={frames} ! tee name=t "
        f"t. ! queue ! valve name=v drop-mode=transform-to-gap ! labeldec ! m.{pads[side]} "
        f"t. ! queue ! labeldec ! m.{pads[1 - side]}",
        prepare,
    ) as running:
        assert len(list(iter(running.pull, None))) == 200 - (0 if side else len(dropped))
        running.read_bus()
    assert f"{len(dropped)} of {pads[1 - side]}" in running.warnings[-1]
    if name == "segconfmat":
        last = running.messages[-1]
        assert (last.get_value("frames"), last.get_value("miou")) == (200 - len(dropped), 1)


def test_a_folders_default_rate_is_not_trusted_against_another(tmp_path):
    folder = save(tmp_path, blobs(6, range(4))[0])
    raw = tmp_path / "masks.raw"
    assert not launch(
        f"foldersrc location={folder} ! labeldec ! filesink location={raw}"
    ).returncode

    def against(rate, source="", properties=""):
        return launch(
            f"segconfmat name=m location=- {properties} ! fakesink filesrc location={raw} ! "
            f"rawvideoparse format=gray8 width=64 height=48 framerate={rate} ! m.pred "
            f"foldersrc location={folder} {source} ! labeldec ! m.truth"
        )

    assert "set framerate=15/1 on foldersrc" in against("15/1").stderr
    assert "set framerate=60/1 on foldersrc" in against("60/1").stderr
    for done in (
        against("15/1", "framerate=15/1"),
        against("15/1", "", "pairing=order"),
        against("30000/1001"),
    ):
        report = json.JSONDecoder().raw_decode(done.stdout[done.stdout.index('{"format"') :])[0]
        assert (report["frames"], report["miou"]) == (6, 1)
