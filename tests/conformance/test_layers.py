# SPDX-License-Identifier: LGPL-2.1-or-later
"""The lint rule that gives the folders of gst/ one direction."""

import subprocess
import sys

import pytest
from conftest import ROOT


def lint(folder, file, include):
    (folder / file).parent.mkdir(parents=True)
    (folder / file).write_text(f"#include {include}\n")
    command = [sys.executable, ROOT / "tests/layers.py", file]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "file, include, cause",
    [
        ("gst/util/text.c", '"model/box.h"', "gst/util may not include gst/model"),
        ("gst/scores/totals.c", "<draw/masks.h>", "gst/scores may not include gst/draw"),
        ("gst/meta/mask.c", '"../base/metafilter.h"', "write the header's path from gst/"),
        ("gst/elements/fftconv.c", '"elements/roisum/planes.h"', "private to roisum"),
        ("gst/misc/new.c", '"util/text.h"', "gst/misc is not a layer"),
        ("kernels/core/pool.c", "<glib.h>", "may not depend on GLib"),
    ],
)
def test_an_include_that_points_the_wrong_way_is_refused(tmp_path, file, include, cause):
    result = lint(tmp_path, file, include)
    assert result.returncode == 1
    assert f"{file}:1" in result.stderr and cause in result.stderr


def test_an_include_that_points_down_passes(tmp_path):
    assert lint(tmp_path, "gst/draw/charts.c", '"scores/totals.h"').returncode == 0
