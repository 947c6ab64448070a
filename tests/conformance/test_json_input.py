# SPDX-License-Identifier: LGPL-2.1-or-later
"""JSON is read record by record, and the loose spellings of earlier versions still open."""

import json

import pytest
from pipeline import launch, run, video_caps

FRAME = f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', 64, 48)}"


@pytest.fixture
def boxes_in(tmp_path):
    def read(text):
        path, log = tmp_path / "boxes.json", tmp_path / "log.jsonl"
        path.write_text(text)
        run(f"{FRAME} ! regionattach location={path} ! regionlog location={log}")
        return json.loads(log.read_bytes())["rois"]

    return read


@pytest.mark.parametrize(
    ("members", "label"),
    [
        (r'"label": "it\'s"', "it's"),
        (r"'label': 'C:\new \ud800'", r"C:\new \ud800"),
        ('"label": "a\tb\nc"', "a\tb\nc"),
        ('/* it\'s a "note" ] */ "label": "a/*b*/"', "a/*b*/"),
        ('"label": "first", "label": "last"', "last"),
    ],
)
def test_loose_strings(members, label, boxes_in):
    (box,) = boxes_in(f'[{{"bbox": [1, 2, 3, 4], {members}}}]')
    assert box["label"] == label


def test_loose_numbers(boxes_in):
    (box,) = boxes_in("[[-.5, - 2, 3., 1.e1]]")
    assert [box[side] for side in "xywh"] == [-0.5, -2, 3, 10]


@pytest.mark.parametrize("number", [2**53 + 1, 2**63 - 1, 1 - 2**63])
def test_large_ids_are_exact(number, boxes_in):
    assert boxes_in(json.dumps([{"bbox": [1, 2, 3, 4], "id": number}]))[0]["id"] == number


def test_values_may_lie_across_the_parsers_chunks(boxes_in):
    boxes = [{"bbox": [1.25, 2, 3, 4], "pad": " " * n, "label": '😀\\"é'} for n in range(930, 1030)]
    found = boxes_in(json.dumps(boxes))
    assert [(box["x"], box["label"]) for box in found] == [(1.25, '😀\\"é')] * len(boxes)


@pytest.mark.parametrize("order", [1, -1])
def test_the_keys_of_coco_may_come_in_any_order(order, boxes_in):
    members = [
        ("categories", [{"id": 3, "name": "car"}]),
        ("images", [{"id": 9, "file_name": "a.png"}]),
        ("annotations", [{"image_id": 9, "category_id": 3, "bbox": [1, 2, 3, 4]}]),
    ]
    (box,) = boxes_in(json.dumps(dict(members[::order])))
    assert (box["label"], box["w"]) == ("car", 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[\n" + "[1, 2, 3, 4],\n" * 500 + "[1, 2,, 4]]", "line 502: it is not JSON"),
        ("[\n" + "[1, 2, 3, 4],\n" * 500 + "[1, 2, 3]]", "line 502: box 501"),
        ("[{'bbox': [1, 2, 3, 4], 'label': 'a\nb'}, /*\n*/\n[1, 2, 3]]", "line 4: box 2"),
        (
            f'[\n{{"bbox": [1, 2, 3, 4], "id": {2**63}}}]',
            "line 2: a whole number is past the limit",
        ),
        ("[[1, 2, 3, 4],\n[1, 2", "line 2: it is not JSON (it ends before"),
        ("[[1, 2, NaN, 4]]", "near: [[1, 2, NaN, 4]]"),
    ],
    ids=["syntax", "meaning", "loose", "id", "cut", "excerpt"],
)
def test_errors_name_the_line(text, cause, tmp_path):
    path = tmp_path / "boxes.json"
    path.write_text(text)
    assert cause in launch(f"{FRAME} ! regionattach location={path} ! fakesink").stderr
