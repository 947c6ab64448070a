# SPDX-License-Identifier: LGPL-2.1-or-later
"""The interface list, the manual and the examples tell the truth about the build."""

import re
import subprocess
import sys

import interface
from conftest import BUILD, ROOT

REWRITE = "if that is meant, run tests/conformance/interface.py"


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


def test_the_interface_is_the_committed_one():
    """The list shows each change in a review. tests/release decides which changes are allowed."""
    offered, listed = set(interface.offered()), set(interface.LIST.read_text().splitlines())
    assert not listed - offered, f"gone or changed; {REWRITE}"
    assert not offered - listed, f"new; {REWRITE}"


def test_only_the_public_api_is_exported():
    headers = "".join(path.read_text() for path in (ROOT / "kernels/include/visionops").iterdir())
    declared = re.findall(r"^VOPS_API[^(;]*?(vops_\w+)\(", headers, re.MULTILINE)
    assert sorted(interface.exported_by(BUILD / "kernels/libvisionops.so")) == sorted(declared)
    header = (ROOT / "gst/api/include/visionops/meta.h").read_text()
    declared = re.findall(r"^VISIONOPS_API[^(;]*?(visionops_\w+)\(", header, re.MULTILINE)
    assert sorted(interface.exported_by(BUILD / "gst/api/libvisionops-meta.so")) == sorted(declared)
    plugin = interface.exported_by(BUILD / "gst/libgstvisionops.so")
    assert plugin == ["gst_plugin_visionops_get_desc", "gst_plugin_visionops_register"]


def test_the_property_tables_are_the_plugins():
    stale = [page.name for page, text in interface.pages() if page.read_text() != text]
    assert not stale, REWRITE


def test_descriptions_are_sentences():
    for factory in interface.factories():
        texts = [factory.get_metadata("description")]
        for spec in interface.properties_of(factory):
            choices = interface.choices_of(spec) if interface.is_enum(spec) else []
            texts += [spec.blurb, *(choice.value_name for choice in choices)]
        assert not [text for text in texts if not re.fullmatch(r"[A-Z].*\.", text)]


def test_the_man_page_has_every_option():
    options = set(re.findall(r"--[a-z-]+", output_of(BUILD / "pipelines/visionops-eval", "--help")))
    manual = set(re.findall(r"--[a-z-]+", (ROOT / "pipelines/eval/visionops-eval.1").read_text()))
    assert options == manual


def test_the_command_has_the_version_of_the_plugin():
    version = interface.factories()[0].get_plugin().get_version()
    printed = output_of(BUILD / "pipelines/visionops-eval", "--version")
    assert printed == f"visionops-eval {version}\n"


def test_the_embedding_examples():
    assert output_of(BUILD / "pipelines/embed-library") == "10 40\n"
    assert output_of(BUILD / "pipelines/embed").splitlines() == [
        f"frame {frame}, box 50,40,20,10: 51000 51000 51000" for frame in range(3)
    ]
    assert output_of(BUILD / "pipelines/embed-detections") == "car at 200,100,80,40\n"
    printed = output_of(sys.executable, ROOT / "pipelines/embed.py")
    assert printed == "box [180, 80, 40, 20]: [800.0, 1600.0, 2400.0]\n"
