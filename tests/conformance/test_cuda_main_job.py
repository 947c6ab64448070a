# SPDX-License-Identifier: LGPL-2.1-or-later
"""The two main pipelines with backend=cuda, on the emulation, against the CPU."""

import json
import os
import subprocess
import sys
from itertools import chain

import numpy as np
import pytest
from conftest import BUILD, ROOT
from pipeline import Gst, data, launch, run, table
from test_main_job import STAGES, expected_box, source

FRAMES = 2  # of the video's 30 seconds, at one in 20
CUDA = BUILD / "tests" / "cuda"

pytestmark = pytest.mark.skipif(
    not (CUDA / "emulation" / "libcuda.so.1").exists(), reason="the CUDA emulation is not built"
)


def emulate(line, folder):
    """In a process of its own, as a driver is found only when a process starts."""
    environment = {
        "LD_LIBRARY_PATH": f"{CUDA / 'emulation'}:{CUDA / 'nodecoder'}",
        "GST_CUDA_NVRTC_LIBNAME": str(CUDA / "nodecoder" / "libnvcuvid.so.1"),
        "GST_REGISTRY_1_0": str(CUDA / "conformance-registry.bin"),
    }
    result = launch(line, cwd=folder, env=os.environ | environment)
    assert result.returncode == 0 and "WARNING" not in result.stderr, result.stderr


def takes_cuda_memory():
    templates = Gst.ElementFactory.find("roisum").get_static_pad_templates()
    return "CUDAMemory" in templates[0].get_caps().to_string()


@pytest.mark.parametrize("memory", ["system", "cuda"])
def test_each_stage_gives_the_cpus_result_on_the_same_input(memory, tmp_path):
    if memory == "cuda" and not takes_cuda_memory():
        pytest.skip("built without GStreamer's CUDA library")
    upload, download = ("cudaupload !", "cudadownload !") if memory == "cuda" else ("", "")
    start = f"{source()} ! videorate drop-only=true ! video/x-raw,framerate=1/20 !"
    stages = [STAGES[0], *(f"{stage} backend=cuda" for stage in STAGES[1:])]
    stages[-1] += " location=sums.jsonl"
    line = " ! ".join(f"{stage} ! tee name=t{i}" for i, stage in enumerate(stages))
    taps = [
        f"t{i}. ! queue ! {download} video/x-raw ! gdppay ! filesink location={i}.gdp"
        for i in range(len(stages))
    ]
    emulate(f"{start} {upload} {line} {' '.join(taps)}", tmp_path)

    def replay(index, then="identity"):
        return run(f"filesrc location={tmp_path}/{index}.gdp ! gdpdepay ! {then}")

    for index, stage in enumerate(STAGES[1:], 1):
        on_cuda, on_cpu = replay(index).frames, replay(index - 1, stage).frames
        assert len(on_cuda) == FRAMES
        for got, want in zip(chain(*on_cuda), chain(*on_cpu), strict=True):
            assert np.abs(got.astype(int) - want).max() <= (stage not in ("lbprotate", "roisum"))

    box = ",".join(map(str, expected_box()))
    messages = replay(len(STAGES) - 2, f"roisum rois={box}").messages
    lines = (tmp_path / "sums.jsonl").read_text().splitlines()
    sums = [json.loads(line)["rois"][0]["sum"] for line in lines]
    assert len(sums) == FRAMES and sums == [list(table(message, "sums")) for message in messages]


def test_scoring_gives_the_known_miou(tmp_path):
    folder = data("davis_car_shadow")
    emulate(
        "segconfmat name=m backend=cuda num-classes=2 location=r.json ! fakesink "
        f"foldersrc location={folder}/pred_osvos ! labeldec ! m.pred "
        f"foldersrc location={folder}/gt ! labeldec map=binary ! m.truth",
        tmp_path,
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["frames"] == 40 and report["miou"] == pytest.approx(0.966319, abs=1e-6)
    assert report["matrix"] == [[15345261, 55907], [10403, 985229]]


def test_the_python_package_works_on_the_device_and_on_the_callers_stream():
    command = [sys.executable, ROOT / "tests" / "cuda" / "python_package.py"]
    environment = os.environ | {"LD_LIBRARY_PATH": str(CUDA / "emulation")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0 and result.stdout.count("ok ") == 10, result.stderr
