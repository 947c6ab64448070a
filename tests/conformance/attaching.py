# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes small annotation files, and reads them through regionattach on frames of 100x50."""

import json
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from pipeline import run, video_caps

CAPS = video_caps("GRAY8", 100, 50)


def save(files):
    """Writes each text, or else its JSON, under its path."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def video(frames=1, options=""):
    return f"videotestsrc num-buffers={frames} {options} ! {CAPS}"


def pictures(*names, folder="pictures", options=""):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in names:
        Image.new("L", (100, 50)).save(f"{folder}/{name}.png")
    return f"foldersrc location={folder} {options} ! pngdec"


@dataclass
class Read:
    frames: list  # of lists of regionlog's boxes
    warnings: str

    def values(self, *keys):
        return [[tuple(box.get(key) for key in keys) for box in boxes] for boxes in self.frames]

    @property
    def boxes(self):
        return self.values(*"xywh")

    def only(self, key):
        """One value of each box, whatever its frame."""
        return [box.get(key) for boxes in self.frames for box in boxes]


def read(location, source=None, options="", warns=None):
    """Fails on any warning of the reader, unless warns is a part of it."""
    attach = f"regionattach location={location} {options}"
    done = run(f"{source or video()} ! {attach} ! regionlog shapes=keep location=read.jsonl")
    warnings = " ".join(text for text in done.warnings if "output leaves out" not in text)
    assert warns in warnings if warns else not warnings
    log = Path("read.jsonl").read_text().splitlines()
    return Read([json.loads(line)["rois"] for line in log], warnings)
