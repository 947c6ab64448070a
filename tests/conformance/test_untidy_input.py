# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that could be misread without a word give the right value, or an error that names why."""

import json

import numpy as np
import pytest
from pipeline import launch, run, through, video_caps

FRAME = f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', 64, 48)}"


def error_from(reader, text, path):
    path.write_text(text)
    done = launch(f"{FRAME} ! {reader}={path} ! fakesink")
    assert done.returncode > 0
    return done.stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[010, 2, 3, 4]]", "needless 0"),
        ("[[0x10, 2, 3, 4]]", "needless 0"),
        ("[[18446744073709551615, 2, 3, 4]]", "limit of 2^63"),
        (r'[{"bbox": [1, 2, 3, 4], "label": "\ud800\u0041"}]', "begins no valid escape"),
        (r'[{"bbox": [1, 2, 3, 4], "label": "\ude00"}]', "begins no valid escape"),
        (r'[{"bbox": [1, 2, 3, 4], "label": "a\377"}]', "begins no valid escape"),
        (r'[{"bbox": [1, 2, 3, 4], "label": "\u1"}]', "begins no valid escape"),
        ('[\n{"name": "C:\\data", "rois": []}]', "line 2"),
        ("[[1, 2, 3, 4] / 5 /]", "outside the strings"),
    ],
)
def test_json_that_a_lenient_parser_misreads(text, cause, tmp_path):
    assert cause in error_from("regionattach location", text, tmp_path / "boxes.json")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (r'[{"bbox": [0.05, 2e-05, 3, 1E+02], "label": "\u00e9\ud83d\ude00\"]\\"}]', 'é😀"]\\'),
        ("[{'bbox': [0.05, 2e-05, 3, 100], 'label': '\"]}'}]", '"]}'),
    ],
)
def test_json_escapes_and_exponents(text, label, tmp_path):
    path, log = tmp_path / "boxes.json", tmp_path / "log.jsonl"
    path.write_text(text)
    run(f"{FRAME} ! regionattach location={path} ! regionlog location={log}")
    (box,) = json.loads(log.read_bytes())["rois"]
    assert (box["x"], box["h"], box["label"]) == (0.05, 100, label)


@pytest.mark.parametrize("text", [",2,3\n4,5,6\n", ",1,2\n,3,4\n5,6,7\n"])
def test_a_missing_first_number_is_no_margin(text, tmp_path):
    assert "line 1" in error_from("fftconv kernel-location", text, tmp_path / "kernel.csv")


def test_a_margin_of_empty_columns_is_passed_over(tmp_path):
    path, impulse = tmp_path / "kernel.csv", np.ones((1, 1), np.uint8)
    path.write_text(",,\n,1,2\n,3,4\n")
    line = f"fftconv kernel-location={path} operation=convolve mode=full border=zero"
    (got,) = through(line, [impulse], video_caps("GRAY8", 1, 1))
    assert got.tolist() == [[1, 2], [3, 4]]


TWO_FRAMES = f"videotestsrc num-buffers=2 ! {video_caps('GRAY8', 200, 100)}"
BOX_READERS = ["roisum rois-location", "regionattach location"]
DOOR = [(10, 20, 30, 40, "door")]
PLAIN = [(10, 20, 30, 40, None)]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "input.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def boxes_from(reader, path):
    """Each frame's boxes, and the warnings."""
    log = path.with_name("log.jsonl")
    writer = "" if reader.startswith("roisum") else "! regionlog"
    warnings = run(f"{TWO_FRAMES} ! {reader}={path} {writer} location={log}").warnings
    frames = [json.loads(line)["rois"] for line in log.read_bytes().splitlines()]
    keys = ("x", "y", "w", "h", "label")
    return [[tuple(map(box.get, keys)) for box in boxes] for boxes in frames], " ".join(warnings)


@pytest.mark.parametrize("reader", BOX_READERS)
@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("x1,y1,x2,y2\n#1,2,3,4\n10,20,40,60\n", PLAIN),
        ("x1,y1,x2,y2\n# door, gate, yard, lane\n10,20,40,60\n", PLAIN),
        ("x1,y1,x2,y2\n# x,y,w,h\n10,20,40,60\n", PLAIN),
        ("x1,y1,x2,y2\nCamera 3, north side\n10,20,40,60\n", PLAIN),
        ("# x1,y1,x2,y2\n# door, gate, yard, lane\n10,20,40,60\n", PLAIN),
        ("label,x1,y1,x2,y2\n#1 door,1,2,3,4\ndoor,10,20,40,60\n", DOOR),
        ("# links,oben,breit,hoch\n10,20,30,40\n", PLAIN),
        ("Exported,2024-05-01\n2024-05-01 12:00\n10,20,30,40\n", PLAIN),
        ("x,y,w,h\n0.05,0.2,0.15,0.4\n", PLAIN),
        ("door,0.05,0.2,0.15,0.4\n", DOOR),
        ("door,10,20,30,40\ngate,1,2,3,4\n", [*DOOR, (1, 2, 3, 4, "gate")]),
        ("x,y,w,h,class,name\n10,20,30,40,7,door\n", DOOR),
        ('{"rois": [[10, 20, 30, 40]]}', PLAIN),
        ('{"zones": [{"name": "door", "bbox": [10, 20, 30, 40]}]}', DOOR),
        ("# cameras 1,2\n10.000 20.000 30.000 40.000\n", PLAIN),
    ],
)
def test_both_readers_take_zones_alike(reader, text, want, saved):
    assert boxes_from(reader, saved(text))[0] == [want, want]


def test_words_before_boxes_are_pictures_where_frames_go_by_number(saved):
    path = saved("a,10,20,30,40\nb,1,2,3,4\n")
    got = boxes_from("regionattach match=number location", path)
    assert got == ([PLAIN, [(1, 2, 3, 4, None)]], "")


def test_shares_do_not_depend_on_the_spatial_scale(saved):
    path = saved("0.05,0.2,0.15,0.4\n")
    assert boxes_from("roisum spatial-scale=0.25 rois-location", path)[0] == [PLAIN, PLAIN]


@pytest.mark.parametrize("reader", BOX_READERS)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("10px,20px,30px,40px\n1,2,3,4\n", 'line 1: ("10px"|its 4 values)'),
        ("x,y,w,h\n10px,20px,30px,40px\n1,2,3,4\n", 'line 2: "10px"'),
        ("x,y,w,h\n#N/A,#N/A,#N/A,#N/A\n1,2,3,4\n", 'line 2: "#N/A"'),
        ("links,oben,rechts,unten\n1,2,3,4\n", "line 1: the header does not name the sides"),
        ("x1,y1,x2,yy\n# x,y,w,h\n1,2,3,4\n", "line 1: the header's x1, y1, x2 are not"),
        ("id,a,b,c,d\n1,1,2,3,4\n", "line 1: the header does not name the sides"),
        ("x (%),y (%),w (%),h (%)\n1,2,3,4\n", "is in %; give pixels"),
        ("x%,y%,w%,h%\n1,2,3,4\n", "is in %; give pixels"),
        ("x,y,w,h\nmm,mm,mm,mm\n1,2,3,4\n", "is in mm; give pixels"),
        ("x;y;w;h\n1.200;50;60;70\n", 'line 2: the point in "1.200" may mark'),
        ("1.200\t0.5\t60\t70\n1\t2,5\t3\t4\n", 'line 1: the point in "1.200" may mark'),
        ('"x" "y" "w" "h"\n"1" 10 20 30 40\n', "it has 5 values, but the header names 4"),
    ],
)
def test_boxes_in_doubt_are_refused(reader, text, cause, saved):
    with pytest.raises(RuntimeError, match=cause):
        boxes_from(reader, saved(text))


@pytest.mark.parametrize(
    "text", ["frame,x,y,w,h\n0,1,2,3,4\n1,1,2,3,4\n", "a.bmp,1,2,3,4\nb.bmp,1,2,3,4\n"]
)
def test_the_boxes_of_several_frames_are_no_zones(text, saved):
    with pytest.raises(RuntimeError, match="belongs to a different frame"):
        boxes_from("roisum rois-location", saved(text))


LOG_HEADER = "frame,pts,name,x,y,w,h,label,id,confidence\n"
CUT = "the last line is cut short"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("door,10,20,30,40\n", "the first column is read as labels"),
        ("door 0.5 0.5 0.25 0.25\n", "read as YOLO's"),
        ("name,label,x,y,w,h\ndoor,red,1,2,3,4\n", "read as the picture's"),
        ("x,y,w,h,label\n1,2,3,4,a\n1,2,3,4", "line 3: the last line has no line end"),
        (f"{LOG_HEADER}0,0,,1,2,3,4,,,0.9", "its last value may be cut short"),
    ],
)
def test_a_guess_draws_a_warning(text, words, saved):
    assert words in boxes_from("regionattach location", saved(text))[1]


@pytest.mark.parametrize(
    ("head", "last", "label"),
    [
        (
            '{"rois":[{"bbox":[10,20,30,40],"label":"Tür"}]}\n',
            '{"rois":[{"label":"ü\\"","x":15}]}',
            "Tür",
        ),
        (f"{LOG_HEADER}0,0,,10,20,30,40,Tür,,\n", "1,4,,1,2,3,20,ü,7,", "Tür"),
        ("1,3,10,20,30,40,1,-1,-1,-1\n", "2,3,1,2,3,20,1,-1,-1,", None),
    ],
)
def test_a_log_that_is_cut_anywhere_loses_only_its_last_line(head, last, label, saved):
    for length in range(1, len(last.encode())):
        path = saved(head.encode() + last.encode()[:length])
        frames, warnings = boxes_from("regionattach location", path)
        assert frames == [[(10, 20, 30, 40, label)], []]
        assert CUT in warnings


def kernel_from(path):
    line = f"fftconv kernel-location={path} operation=convolve mode=full border=zero"
    impulse = [np.ones((1, 1), np.uint8)]
    got = through(f"{line} ! other/tensors,types=float32", impulse, video_caps("GRAY8", 1, 1))
    return got.reshape(got.shape[-2:])


SOBEL = [[-1, -2, -1], [1, 2, 1]]
SQUARE = [[5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "want"),
    [
        ("\u20131 \u20132 \u20131\n1 2 1\n", SOBEL),
        ("\u22121,\u22122,\u22121\n1,2,1\n", SOBEL),
        ("\u22121,5 \u22122,5\n", [[-1.5, -2.5]]),
        ("Sobel 3x2\n-1,-2,-1;1,2,1\n", SOBEL),
        ("[[-1,-2,-1],[1,2,1]]", SOBEL),
        ("[[-1. -2. -1.]\n [ 1.  2.  1.]]\n", SOBEL),
        ("[-1 -2 -1; 1 2 1]", SOBEL),
        (json.dumps(SOBEL, indent=2), SOBEL),
        (json.dumps([1, 2, 1], indent=2), [[1, 2, 1]]),
        ('"","V1","V2"\n"1",5,2\n"2",3,4\n', SQUARE),
        ('"V1" "V2"\n"1" 5 2\n"2" 3 4\n', SQUARE),
        (",0,1\n0,5,2\n1,3,4\n", SQUARE),
        (",a,b\n0,5,2\n1,3,4\n", SQUARE),
        ("5, 2; 3, 4", SQUARE),
        ("5,2\n3,4\n", SQUARE),
        ("0,1\n-1,0\n", [[0, 1], [-1, 0]]),
        ("0,25;0,5;0,25\n", [[0.25, 0.5, 0.25]]),
    ],
)
def test_kernels_as_people_save_them(text, want, saved):
    np.testing.assert_array_equal(kernel_from(saved(text)), np.float32(want), strict=True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/4 1/2 1/4\n1 2 1\n", 'line 1: "1/4" in column 1 is not a number'),
        ("¼ ½ ¼\n1 2 1\n", "line 1"),
        ("1/16\n1 2 1\n2 4 2\n", 'line 1: "1/16"'),
        ("nan nan\n1 2\n", 'line 1: "nan"'),
        ("0,25\n0,5\n0,25\n", "may mark decimals or separate two columns"),
        ("1,2;3,4\n", "one row with decimal commas, or several rows"),
        ("1,2,1;2,4,2\n1,2,1;0,0,0\n", "must be the only line"),
        ("0,1\n5,2\n3,4\n", "first row may number the columns"),
        (",a,b\n7,5,2\n3,3,4\n", "are not row numbers"),
        ("[[1,2],[3,4", "brackets must be closed"),
    ],
)
def test_kernels_in_doubt_are_refused(text, cause, saved):
    with pytest.raises(RuntimeError, match=cause):
        kernel_from(saved(text))
