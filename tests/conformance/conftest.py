# SPDX-License-Identifier: LGPL-2.1-or-later
"""Points GStreamer, here and in every child process, at the plugin that was built.

Python is pointed at the package that was built in the same way.
"""

import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VISIONOPS_BUILD", ROOT / "build")).resolve()

os.environ["GST_PLUGIN_PATH_1_0"] = str(BUILD / "gst")
os.environ["GST_REGISTRY_1_0"] = str(BUILD / "conformance-registry.bin")
os.environ["GI_TYPELIB_PATH"] = str(BUILD / "gst/api")
sys.path[:0] = [str(BUILD / "kernels/python"), str(ROOT / "gst/api/python")]
os.environ["PYTHONPATH"] = os.pathsep.join(sys.path[:2])


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def package():
    """The Python package, whose settings go back to their defaults after the test."""
    import visionops

    yield visionops
    visionops.set_backend("cpu")
    visionops.set_num_threads(None)


@pytest.fixture(params=["scalar", "cpu"])
def backend(request, package):
    """Runs a test of the package on the scalar code, and on this CPU's best."""
    package.set_backend(request.param)
