# SPDX-License-Identifier: LGPL-2.1-or-later
"""The encoding of text files, and the separators and quotes of tables."""

import json
import subprocess

import masks
import numpy as np
import pytest
from conftest import BUILD
from pipeline import run, video_caps

FRAME = f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', 64, 48)}"
BOX_READERS = ["roisum rois-location", "regionattach location"]
CLASSES = "0,fond\n1,bé\n"

# Each element that reads text: a line with room for the file and a property, and a file for it.
READERS = {
    "roisum": (f"{FRAME} ! roisum rois-location={{}} {{}}", "1,2,3,4,bé\n"),
    "regionattach": (f"{FRAME} ! regionattach location={{}} {{}}", "1,2,3,4,bé\n"),
    "regionattach classes": (
        f"{FRAME} ! regionattach classes-location={{}} {{}} location=boxes.csv",
        CLASSES,
    ),
    "regionlog": (f"{FRAME} ! regionlog classes-location={{}} {{}} location=log", CLASSES),
    "regionoverlay": (f"{FRAME} ! regionoverlay classes-location={{}} {{}}", CLASSES),
    "labeldec": ("foldersrc location=é.png ! labeldec classes-location={} {}", CLASSES),
    "segconfmat": (
        "foldersrc location=é.png ! labeldec ! tee name=t ! queue ! m.pred t. ! queue ! m.truth "
        "segconfmat name=m classes-location={} {}",
        CLASSES,
    ),
    "fftconv": (f"{FRAME} ! fftconv kernel-location={{}} {{}}", "# é\n1,2,1\n"),
    "foldersrc": ("foldersrc location={} {}", "é.png\n"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    masks.save(tmp_path / "masks", [np.eye(4, dtype=np.uint8)])
    next((tmp_path / "masks").iterdir()).rename("é.png")
    (tmp_path / "boxes.csv").write_text("x,y,w,h,label\n1,2,3,4,1\n")
    return tmp_path


@pytest.fixture
def saved(folder):
    def save(content, name="input.txt"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return save


def labels_from(element):
    """The labels of the boxes that the element reads, and its warnings."""
    writer = "" if element.startswith("roisum") else "! regionlog"
    warnings = run(f"{FRAME} ! {element} {writer} location=log.jsonl").warnings
    with open("log.jsonl", "rb") as log:
        return [box.get("label") for box in json.load(log)["rois"]], warnings


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_takes_an_encoding_and_warns_of_a_guess(reader, saved):
    line, text = READERS[reader]
    assert not run(line.format(saved(text.encode("gbk")), "encoding=GBK")).warnings
    path = saved(text.encode("cp1252"))
    assert not run(line.format(path, "encoding=windows-1252")).warnings
    (warning,) = run(line.format(path, "")).warnings
    assert "input.txt, line" in warning
    assert "read as Windows-1252" in warning
    with pytest.raises(RuntimeError, match='"klingon" is not a known encoding'):
        run(line.format(path, "encoding=klingon"))


@pytest.mark.parametrize("reader", BOX_READERS)
@pytest.mark.parametrize(
    ("encoding", "label"), [("GBK", "汽车"), ("ISO-8859-2", "żółw"), ("UTF-32LE", "AĀ")]
)
def test_the_order_of_the_properties_does_not_matter(encoding, label, reader, saved):
    name, location = reader.split()
    path = saved(f"1,2,3,4,{label}\n".encode(encoding) * 2000)
    for properties in ("{0}={1} encoding={2}", "encoding={2} {0}={1}"):
        element = f"{name} {properties.format(location, path, encoding)}"
        assert labels_from(element) == ([label] * 2000, [])


def test_a_stray_byte_in_utf_8_is_found(saved):
    path = saved("1,2,3,4,café\n".encode() + b"5,6,7,8,\xff\n")
    _, (warning,) = labels_from(f"regionattach location={path}")
    assert "line 2: it is not valid UTF-8, so the whole file is read as Windows-1252" in warning
    with pytest.raises(RuntimeError, match="line 2: it is not a text file in UTF-8"):
        labels_from(f"regionattach location={path} encoding=UTF-8")


def test_the_command_reads_its_lists_and_classes_in_the_encoding(saved):
    paths, classes = saved("é.png\n".encode("gbk")), saved("背景\n汽车\n".encode("gbk"), "names")
    command = [BUILD / "pipelines/visionops-eval", paths, paths, "--classes", classes]
    done = subprocess.run([*command, "--encoding=GBK", "--json=-"], capture_output=True, check=True)
    assert [entry["name"] for entry in json.loads(done.stdout)["classes"]] == ["背景", "汽车"]
    assert b"Windows-1252" not in done.stderr
    saved("é.png\n")
    done = subprocess.run(command, capture_output=True, check=True)
    assert done.stderr.count(b"read as Windows-1252; save it as UTF-8, or set --encoding") == 1
    done = subprocess.run([*command, "--encoding=klingon"], capture_output=True, check=False)
    assert done.returncode == 2
    assert b'--encoding cannot be "klingon"' in done.stderr


@pytest.mark.parametrize("reader", BOX_READERS)
@pytest.mark.parametrize(
    ("text", "properties", "labels"),
    [
        ("x,y,w,h,label\n" + "1,2,3,4,car|truck\n" * 3, "", ["car|truck"] * 3),
        ("Zones\n# x,y,w,h,label\n" + "1,2,3,4,a;b\n" * 3, "", ["a;b"] * 3),
        ("x y w h label\n" + "1 2 3 4 a|b\n" * 3, "", ["a|b"] * 3),
        ("1,2,3,4,car|truck\n", "separator=comma", ["car|truck"]),
        ("sep=,\n1;2;3;4;a,b\n", "separator=semicolon", ["a,b"]),
        # A header that fits no row does not decide.
        ("x,y,w,h\n1,5;2,5;3,5;4,5\n", "", [None]),
        ("x y w h\n1, 2, 3, 4\n1, 2, 3, 4\n", "", [None] * 2),
        # These quotes lose no row.
        ('x,y,w,h,label\n1,2,3,4,"a,\nb"\n1,2,3,4,c\n', "", ["a,\nb", "c"]),
        ('1,2,3,4,12" pipe\n1,2,3,4,6"\n', "", ['12" pipe', '6"']),
        ('"Zones, doors, gates, and,\nmore"\n1,2,3,4,a\n', "", ["a"]),
    ],
)
def test_separators_and_quotes(text, properties, labels, reader, saved):
    assert labels_from(f"{reader}={saved(text)} {properties}")[0] == labels


@pytest.mark.parametrize(
    ("reader", "text", "line"),
    [
        ("regionattach location", 'x,y,w,h,label\n1,2,3,4,"car\n5,6,7,8,bus"\n', 2),
        ("roisum rois-location", 'a,1,2,3,4\n"car,1,2,3,4\nb,1,2,3,4\nbus",5,6,7,8\n', 2),
        ("roisum rois-location", '"Zones\n1,2,3,4,a"\n5,6,7,8,b\n', 1),
        ("regionoverlay classes-location", 'id,name\n0,sky\n1,"car\n2,bus"\n', 3),
        ("regionoverlay classes-location", 'sky\n"car\nbus"\nroad\n', 2),
    ],
)
def test_stray_quotes_that_would_swallow_a_row(reader, text, line, saved):
    with pytest.raises(RuntimeError, match=f"line {line}: a quote opens here"):
        run(f"{FRAME} ! {reader}={saved(text)}")
