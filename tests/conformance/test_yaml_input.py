# SPDX-License-Identifier: LGPL-2.1-or-later
"""Class names from YAML."""

import json

import pytest
from pipeline import run, video_caps

FRAME = f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', 64, 48)}"


@pytest.fixture
def names_in(tmp_path):
    def read(text):
        table, boxes, log = tmp_path / "data.yaml", tmp_path / "boxes.csv", tmp_path / "log"
        table.write_text(text)
        boxes.write_text("x,y,w,h,label\n1,2,3,4,0\n1,2,3,4,1\n")
        reader = f"regionattach location={boxes} classes-location={table}"
        run(f"{FRAME} ! {reader} ! regionlog location={log}")
        return [box["label"] for box in json.loads(log.read_bytes())["rois"]]

    return read


VALID = [
    "classes: [0, 2]\nnames: [café, big bus]\n",
    "plot:\n  labels: [x, y]\nnames:\n  1: big bus\n  0: café\n",
    "loss:\n  names: [x, y]\nclasses: [café, big bus]\n",
    "data:\n  class_names: [café, big bus]\n",
    "names: [\"caf\\u00e9\", 'big bus']\n",
    "names: [café, big\n  bus]\n",
    "names:\n- café\n- big\n  bus\n",
    "all: &all [café, big bus]\nnames: *all\n",
    "names:\n  '0': café\n  '1': big bus\n",
    "---\n- café # a comment\n- big bus\n",
    "download: |\n  names: [x, y]\nnames: {0: café, 1: big bus}\n",
]
LOOSE = [
    "names:\n\t- café\n\t- big bus\n",
    "names:\n - café\n   - big bus\nnc: 2\n",
    "names:\n0: café\n1: big bus\n",
    "names:\n  0:café\n  1:big bus\n",
    'path: "C:\\data"\nnames: [café, big bus] # two\nval: "\n',
    "My data set\n\nnames:\n  0: café\n  1: big bus\n",
    "names:[café, big bus]\n",
    "names: {1:'big bus',0:café}\n",
    "names: {café, big bus}\n",
]


@pytest.mark.parametrize("text", VALID + LOOSE)
def test_names(text, names_in):
    assert names_in(text) == ["café", "big bus"]


def test_names_keep_their_spelling(names_in):
    assert names_in("names: [no, 1.50]") == ["no", "1.50"]
    assert names_in("names:\n- %\n- @home\n") == ["%", "@home"]
    assert names_in("names: [@home, % off]\n") == ["@home", "% off"]
    assert names_in("names: ['a, @b', # more\n *]\n") == ["a, @b", "*"]
    assert names_in("names: {0: *new, 1:!}\n") == ["*new", "!"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nc: 2\nnames: [a, 'b]\n", "line 3: it cannot be read as YAML"),
        ("names:\n- a\n- [b, c]\n", "line 3: in YAML, the classes must be"),
        ("names:\n- a\n- #1 fan\n- b\n", "line 3: in YAML, the classes must be"),
        ("names:\n  0: a\n  0: b\n", 'line 3: the id 0 already belongs to "a"'),
        ("x: &x a\nnames: [*x, *b]\n", "an alias refers to no anchor"),
        ("x: &x [*x]\nnames: [*x]\n", "inside its own anchor"),
        pytest.param("names: " + "[" * 200_000, "limit of 64 levels", id="deep"),
    ],
)
def test_errors(text, cause, names_in):
    with pytest.raises(RuntimeError, match=cause):
        names_in(text)
