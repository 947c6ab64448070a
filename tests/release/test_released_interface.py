# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the release offered is still offered. Rewriting today's interface list does not help."""

import hashlib
import math

import numpy as np
import promises
import pytest
from pipeline import run, table, video_caps
from write_files import RELEASE

from gi.repository import GLib  # isort: skip

WIDTH = "e property width gint 0..100 default=0 live"
METHOD = "e property method a=0|b=1 default=a"
PAD = "e pad sink video/x-raw, format=(string){ RGB, BGR }, width=(int)[ 1, 100 ]"

# The box's record in the meta VisionOpsRegions, as the release's manual gives it.
BOX = np.dtype(
    [(name, "f8") for name in ("x", "y", "w", "h", "confidence")]
    + [("id", "i8"), ("label", "u4"), ("instance", "u2"), ("is_crowd", "u2")]
)


def test_the_record_of_the_release_is_untouched():
    """When a test here fails, it is the product that needs the fix."""
    digest = hashlib.sha256()
    for path in sorted(path for path in RELEASE.rglob("*") if path.is_file()):
        digest.update(str(path.relative_to(RELEASE)).encode() + path.read_bytes())
    assert digest.hexdigest() == "7e0cc8c688c7f938e2e7eb71009120c6809e27bde5b128f765320e8fffce491f"


def test_nothing_released_is_gone_or_changed():
    released = (RELEASE / "interface.txt").read_text().splitlines()
    assert promises.broken(released, promises.offered()) == []


@pytest.mark.parametrize(
    "line, old, new",
    [
        (WIDTH, "0..100", "-1..1e+06"),
        (WIDTH, "live", "live controllable"),
        (METHOD, "b=1", "b=1|c=2"),
        (PAD, "BGR", "NV12, BGR"),
        (PAD, ", width=(int)[ 1, 100 ]", ""),
    ],
)
def test_widening_is_an_addition(line, old, new):
    assert promises.broken([line], ["e signal new", line.replace(old, new)]) == []


@pytest.mark.parametrize(
    "line, old, new",
    [
        (WIDTH, "width", "wide"),
        (WIDTH, "gint", "guint"),
        (WIDTH, "gint 0..100", "gchararray"),
        (WIDTH, "0..100", "1..100"),
        (WIDTH, "0..100", "0..99"),
        (WIDTH, "default=0", "default=1"),
        (WIDTH, "default=0", "default=read-only"),
        (WIDTH, " live", ""),
        (METHOD, "|b=1", ""),
        (METHOD, "b=1", "c=1|b=2"),
        (PAD, "sink", "src"),
        (PAD, "BGR", "NV12"),
        (PAD, "100", "99"),
        (PAD, "x-raw,", "x-raw, height=(int)8,"),
        ("meta VisionOpsName number guint64", "guint64", "gint"),
    ],
)
def test_narrowing_or_changing_is_a_break(line, old, new):
    assert promises.broken([line], [line.replace(old, new)]) == [line]


def test_a_box_is_the_same_record_of_56_bytes(tmp_path):
    (tmp_path / "set.json").write_text(
        '{"images": [{"id": 1}], "categories": [{"id": 1, "name": "car"}], "annotations": ['
        '{"image_id": 1, "category_id": 1, "bbox": [1.5, 2, 3, 4], "score": 0.25, "iscrowd": 1,'
        ' "track_id": 5000000000, "segmentation": {"size": [8, 8], "counts": [9, 2, 53]}}]}'
    )
    line = f'regionattach location="{tmp_path}/set.json" ! regionattach rois=4,3,2,1'
    (sample,) = run(line, [[np.zeros((8, 8))]], video_caps("GRAY8", 8, 8)).samples
    buffer = sample.get_buffer()
    fields = buffer.get_custom_meta("VisionOpsRegions").get_structure()
    assert fields.get_value("boxes").get_size() == 2 * 56
    full, bare = table(fields, "boxes", BOX).tolist()
    assert full == (1.5, 2, 3, 4, 0.25, 5_000_000_000, GLib.quark_from_string("car"), 1, 1)
    assert bare[:4] == (4, 3, 2, 1) and math.isnan(bare[4]) and bare[5:] == (-(2**63), 0, 0, 0)
