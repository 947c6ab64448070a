# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the samples in a page of the manual. docs/testing.md says how they are marked."""

import re
import shlex
import textwrap
from dataclasses import dataclass

FENCED = r"^(?P<indent> *)```(?P<info>[^\n]*)\n(?P<text>(?s:.*?))^(?P=indent)```$"
INDENTED = r"^ *(?P<command>(?:gst-launch-1\.0|pipelines/visionops-eval) (?:.*\\\n)*.*)$"
SAMPLE = re.compile(f"{FENCED}|{INDENTED}", re.MULTILINE)


@dataclass
class Sample:
    place: str
    language: str
    marks: dict
    text: str


def samples_of(page):
    content = page.read_text()
    for found in SAMPLE.finditer(content):
        line = content.count("\n", 0, found.start()) + 1
        place = f"{page.name}:{line}"
        if found["command"]:
            yield Sample(place, "sh", {}, found["command"])
            continue
        language, *words = shlex.split(found["info"]) or [""]
        marks = dict(word.partition("=")[::2] for word in words)
        yield Sample(place, language, marks, textwrap.dedent(found["text"]))
