# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds the samples in a page of the manual. docs/testing.md says how they are marked."""

import shlex
from dataclasses import dataclass

from markdown_it import MarkdownIt


@dataclass
class Sample:
    place: str
    language: str
    marks: dict
    text: str


def blocks_of(page, kind):
    """Gives each block with its place. The kind is "fence", or "code_block" for indented code."""
    for block in MarkdownIt().parse(page.read_text()):
        if block.type == kind:
            yield f"{page.name}:{block.map[0] + 1}", block


def samples_of(page):
    for place, block in blocks_of(page, "fence"):
        language, *words = shlex.split(block.info) or [""]
        marks = dict(word.partition("=")[::2] for word in words)
        yield Sample(place, language, marks, block.content)
