# SPDX-License-Identifier: LGPL-2.1-or-later
"""What GST_DEBUG shows, and where errors say that they come from."""

import os
import re

import pytest
from conftest import ROOT
from pipeline import Gst, launch

SOURCE = "videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=320,height=240"
BOXES = "regionattach rois=0,0,10,10;90,90,40,40;120,120,20,20"


def debug_log(setting, line):
    result = launch(line, env={**os.environ, "GST_DEBUG": setting, "GST_DEBUG_NO_COLOR": "1"})
    assert result.returncode == 0, result.stderr
    return result.stderr


def test_every_element_has_a_category_of_its_own_name():
    factories = Gst.Registry.get().get_feature_list_by_plugin("visionops")
    names = {factory.load().get_name() for factory in factories}
    assert len(names) >= 13
    assert names <= {category.get_name() for category in Gst.debug_get_all_categories()}


@pytest.mark.parametrize(
    "element, operation",
    [
        ("regionresize width=100", "resize"),
        ("affinewarp angle=10", "warp"),
        ("fftconv kernel=box:3", "conv"),
        ("lbprotate kernel-size=5", "lbp"),
        ("roisum grid=2x2", "roisum"),
    ],
)
def test_an_operation_logs_its_caps_plan_and_engine(element, operation):
    name, setting = element.split()
    log = debug_log(f"{name}:5", f"{SOURCE} ! {BOXES} ! {element} ! fakesink")
    assert f"starting with {setting.split('=')[0]}=" in log
    assert "input caps: video/x-raw, format=(string)GRAY8" in log
    assert "plan: " in log
    assert len(re.findall(f"the engine is {operation}/", log)) == 1
    assert all(f" {name} " in line for line in log.splitlines())


def test_each_dropped_box_is_logged_with_its_reason():
    crop = "regionresize crop=100,100,100,100 min-visibility=0.9"
    log = debug_log("regionresize:5", f"{SOURCE} ! {BOXES} ! {crop} ! fakesink")
    assert log.count("dropped box 0, 10x10 at (0, 0), because none of it is left") == 3
    assert log.count("dropped box 1, 40x40 at (90, 90), because less of it is left") == 3
    assert "dropped box 2" not in log


def test_passthrough_is_logged_once():
    log = debug_log("affinewarp:5", f"{SOURCE} ! affinewarp ! fakesink")
    assert log.count("passthrough is on") == 1


@pytest.mark.parametrize(
    "elements, file",
    [
        ("fftconv kernel=disk:x", "gst/formats/convkernel/"),
        ("regionresize per-region=true", "gst/elements/regionresize/"),
        ("regionattach location=TABLE", "gst/util/table/"),
    ],
)
def test_an_error_names_the_line_that_raised_it(tmp_path, elements, file):
    table = tmp_path / "boxes.csv"
    table.write_text("x,y,w,h\n1,2,3,4\n1,2,three,4\n")
    result = launch(f"{SOURCE} ! {elements.replace('TABLE', str(table))} ! fakesink")
    origin = re.search(r"(gst/[\w/]+\.c)\((\d+)\)", result.stderr)
    assert origin[1].startswith(file)
    line = (ROOT / origin[1]).read_text().splitlines()[int(origin[2]) - 1]
    assert re.search("FAIL|SET_ERROR|_fail", line)
