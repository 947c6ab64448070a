# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compares the interface of a release with today's, so that only additions pass.

    python tests/release/promises.py > tests/release/VERSION/interface.txt

freezes the interface of the build that VISIONOPS_BUILD names. That is done once, at its release.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "conformance"))

import interface
from conftest import ROOT
from masks import EVAL
from pipeline import Gst, run
from write_files import SCENE

PROPERTY = re.compile(
    r"(?P<name>\S+ property \S+) (?P<type>\S+)(?: (?P<least>\S+)\.\.(?P<most>\S+))? "
    r"default=(?P<default>.*?)(?P<flags>(?: live)?(?: controllable)?)"
)

METAS = ["Labels", "Mask", "Name", "Regions", "RoiSums", "Scores", "Source"]
PRIVATE_FIELDS = ["mirror"]

PICTURES = f'foldersrc location="{SCENE}/images" ! pngdec'

# Between them, these post every message and attach every public meta.
PIPELINES = [
    f'{PICTURES} ! regionattach location="{SCENE}/detections.json" '
    "! regionresize width=32 height=18 ! roisum variance=true",
    f"{PICTURES} ! regionattach rois=0,0,8,8 ! regionresize per-region=true width=4 height=4",
    f'foldersrc location="{SCENE}/truth" ! labeldec ! m.truth '
    f'foldersrc location="{SCENE}/pred" ! labeldec ! m.pred segconfmat name=m',
]


def fields_of(kind, name, structure):
    for index in range(structure.n_fields()):
        field = structure.nth_field_name(index)
        if field not in PRIVATE_FIELDS:
            yield f"{kind} {name} {field} {structure.get_field_type(field).name}"


def message_and_meta_fields():
    for result in map(run, PIPELINES):
        for message in result.messages:
            yield from fields_of("message", message.get_name(), message)
        buffer = result.samples[0].get_buffer()
        for name in (f"VisionOps{name}" for name in METAS):
            if meta := buffer.get_custom_meta(name):
                yield from fields_of("meta", name, meta.get_structure())


def commands_and_options():
    for path in (ROOT / "pipelines").iterdir():
        if path.is_file() and (os.access(path, os.X_OK) or path.suffix == ".py"):
            yield f"command pipelines/{path.name}"
    usage = subprocess.run([EVAL, "--help-all"], capture_output=True, text=True, check=True).stdout
    for option in re.findall(r"^ +(--[a-z-]+=?)", usage, re.MULTILINE):
        yield f"option visionops-eval {option}"


def offered():
    return sorted({*interface.offered(), *message_and_meta_fields(), *commands_and_options()})


def property_keeps(released, today):
    old, new = PROPERTY.fullmatch(released), PROPERTY.fullmatch(today)
    if not new or new["name"] != old["name"]:
        return False
    # An enum is listed as its values, and any other type as its name.
    keeps_values = set(old["type"].split("|")) <= set(new["type"].split("|"))
    keeps_range = not old["least"] or (
        keeps_values
        and float(new["least"]) <= float(old["least"])
        and float(new["most"]) >= float(old["most"])
    )
    keeps_default = old["default"] in (new["default"], "read-only")
    keeps_flags = set(old["flags"].split()) <= set(new["flags"].split())
    return keeps_values and keeps_range and keeps_default and keeps_flags


def pad_keeps(released, today):
    *old_pad, old_caps = released.split(" ", 3)
    *new_pad, new_caps = today.split(" ", 3)
    return old_pad == new_pad and Gst.Caps.from_string(old_caps).is_subset(
        Gst.Caps.from_string(new_caps)
    )


def broken(released, today):
    """The lines of the release that no line of today keeps, either as they are or by widening."""

    def is_kept(line):
        keeps = {"property": property_keeps, "pad": pad_keeps}.get(line.split()[1])
        return line in today or (keeps and any(keeps(line, other) for other in today))

    return [line for line in released if not is_kept(line)]


if __name__ == "__main__":
    print("\n".join(offered()))
