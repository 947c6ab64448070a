# SPDX-License-Identifier: LGPL-2.1-or-later
"""With shapes=keep, the unknown columns of a table are written to a CSV log."""

import csv
from pathlib import Path

import pytest
from attaching import save, video
from pipeline import run

FIXED = "frame,pts,name,x,y,w,h,label,id,confidence"
NOTES = "frame,x,y,w,h,note,age\n1,1,2,3,4,,\n2,5,6,7,8,old,9\n"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copy(table, options="shapes=keep", before="", output="out.csv"):
    """Gives the warnings."""
    save({"in.csv": table})
    attach = f"{before} regionattach location=in.csv"
    return run(f"{video(3)} ! {attach} ! regionlog location={output} {options}").warnings


def extras():
    with open("out.csv", newline="") as file:
        return [row[10:] for row in csv.reader(file)]


def check_reading_back():
    written = Path("out.csv").read_text()
    assert not copy(written, output="again.csv")
    assert Path("again.csv").read_text() == written


def test_columns_outlast_a_frame_without_boxes_and_a_box_without_cells():
    save({"out.csv": "an earlier file\n"})
    assert not copy(NOTES)
    assert extras() == [["note", "age"], ["", ""], ["old", "9"]]
    check_reading_back()


def test_the_default_has_only_the_fixed_columns():
    (warning,) = copy(NOTES, "")
    assert '"note", "age"' in warning and "shapes=keep" in warning
    assert extras() == [[], [], []]


def test_awkward_names_and_cells_come_back():
    assert not copy(
        'frame,filename,x,y,w,h,mask,"a,b",twice,twice,depth,ratio\n'
        '0,,1.234,2,3,4,m.png,"say ""hi""\nagain",#1,é,-5,"1,5"\n'
    )
    assert extras() == [
        ["mask", "a,b", "twice", "twice", "depth", "ratio"],
        ["m.png", 'say "hi"\nagain', "#1", "é", "-5", "1,5"],
    ]
    check_reading_back()


@pytest.mark.parametrize("name", ["x", "Label", "name", "path", "x2"])
def test_a_name_that_would_be_misread_is_left_out(name):
    header = f"frame,filename,label,xmin,ymin,xmax,ymax,{name},note"
    (warning,) = copy(f"{header}\n0,,car,1,2,4,6,7,kept\n")
    assert f'"{name}"' in warning
    assert extras() == [["note"], ["kept"]]
    check_reading_back()


def test_boxes_from_elsewhere_get_empty_cells():
    save({"other.csv": "frame,x,y,w,h\n1,9,9,9,9\n2,9,9,9,9\n"})
    assert not copy(NOTES, before="regionattach location=other.csv !")
    assert extras() == [["note", "age"], *[["", ""]] * 3, ["old", "9"]]


def test_columns_that_come_after_the_header_draw_one_warning():
    (warning,) = copy(NOTES, before="regionattach rois=9,9,9,9 !")
    assert '"note", "age"' in warning
    assert extras() == [[]] * 6


@pytest.mark.parametrize("append", ["false", "true"])
def test_a_stream_without_boxes_gets_the_fixed_header(append):
    run(f"{video(2)} ! regionlog location=out.csv shapes=keep append={append}")
    assert Path("out.csv").read_text() == FIXED + "\n"


@pytest.mark.parametrize(
    ("earlier", "columns", "cells", "lost"),
    [
        ("", ["note", "age"], ["old", "9"], None),
        ("frame,pts", ["note", "age"], ["old", "9"], None),
        (FIXED + ",no", ["note", "age"], ["old", "9"], None),
        (FIXED + ",note,age\n", ["note", "age"], ["old", "9"], None),
        (FIXED + ',age,"a,b",note\n0,0,,1', ["age", "a,b", "note"], ["9", "", "old"], None),
        (FIXED + ",age\n", ["age"], ["9"], '"note"'),
        (FIXED + "\n", [], [], '"note", "age"'),
    ],
)
def test_appending_follows_the_earlier_header(earlier, columns, cells, lost):
    save({"out.csv": earlier})
    for _ in range(2):
        warnings = copy(NOTES, "shapes=keep append=true")
        assert [lost in warning for warning in warnings] == ([True] if lost else [])
    assert extras() == [columns, *[[""] * len(columns), cells] * 2]


@pytest.mark.parametrize("earlier", ["x,y,w,h\n", FIXED + "s\n", FIXED + ",x\n"])
def test_appending_to_another_table_is_refused(earlier):
    save({"out.csv": earlier})
    with pytest.raises(RuntimeError, match="cannot append"):
        copy(NOTES, "shapes=keep append=true")
    assert Path("out.csv").read_text() == earlier


def test_a_column_of_positions_that_did_not_move_draws_a_warning():
    save({"in.csv": "frame,x,y,w,h,center_x\n0,10,10,20,20,20\n"})
    line = "regionattach location=in.csv ! regionresize width=50 ! regionlog location=out.csv"
    (warning,) = run(f"{video(1)} ! {line} shapes=keep").warnings
    assert '"center_x" seems to hold positions' in warning


def test_unused_columns_with_familiar_names_are_kept():
    table = "frame,xmin,ymin,xmax,ymax,class,name,width,height,area\n0,1,2,4,6,7,dog,100,50,9\n"
    assert not copy(table)
    assert extras() == [["class", "width", "height", "area"], ["7", "100", "50", "9"]]
    assert ",1,2,3,4,dog," in Path("out.csv").read_text()
    check_reading_back()
    (warning,) = copy(table, "")
    assert '"class", "width", "height", "area"' in warning
    line = "regionattach location=in.csv ! regionresize width=50 ! regionlog location=out.csv"
    (warning,) = run(f"{video(1)} ! {line} shapes=keep").warnings
    assert '"width"' in warning and "has moved" in warning
