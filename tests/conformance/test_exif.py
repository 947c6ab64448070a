# SPDX-License-Identifier: LGPL-2.1-or-later
"""foldersrc finds a JPEG's orientation wherever the EXIF segment stands."""

import io

import pytest
from PIL import Image
from pipeline import run


def segment(marker, content):
    return bytes([0xFF, marker]) + (len(content) + 2).to_bytes(2, "big") + content


BEFORE_EXIF = {
    "nothing": b"",
    "JFIF": segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0"),
    "XMP": segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0<x/>"),
    "a comment": segment(0xFE, b"a comment"),
    "a quantisation table": segment(0xDB, bytes([0, *[1] * 64])),
    "a large colour profile": segment(0xE2, bytes(60_000)) * 2,
    "padding": b"\xff\xff",
}


@pytest.mark.parametrize("before", BEFORE_EXIF)
def test_the_orientation_is_found(before, tmp_path):
    exif, plain = Image.Exif(), io.BytesIO()
    exif[0x112] = 6
    Image.new("L", (8, 8)).save(plain, "JPEG")
    head = b"\xff\xd8" + BEFORE_EXIF[before] + segment(0xE1, exif.tobytes())
    (tmp_path / "a.jpg").write_bytes(head + plain.getvalue()[2:])
    (warning,) = run(f"foldersrc location={tmp_path}").warnings
    assert "EXIF orientation 6" in warning
