# SPDX-License-Identifier: LGPL-2.1-or-later
"""Past a limit comes an error that names it, with too little memory and time to have tried."""

import io
import json
import os
import resource
import struct
import zlib

import numpy as np
import pytest
from pipeline import launch, video_caps

MEMORY = 512 << 20
CPU_SECONDS = 10
SIDE, PIXELS, CHANNELS = "limit of 32768", "limit of 2^28", "limit of 4096"
BOXES, BYTES, DEPTH, KERNEL = "limit of 1000000", "limit of 1 GiB", "limit of 64", "limit of 1023"
FRAME = f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', 64, 48)}"
FEW_BYTES = "fakesrc num-buffers=1 format=time sizetype=fixed sizemax=16 filltype=zero"
OPERATIONS = ["roisum grid=1x1", "regionresize width=8", "affinewarp", "lbprotate", "fftconv"]


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def launch_capped(line):
    # Each arena of the allocator would reserve 64 MiB of addresses.
    environment = os.environ | {"MALLOC_ARENA_MAX": "1", "G_DEBUG": "fatal-criticals"}
    return launch(f"{line} ! fakesink", preexec_fn=cap_resources, env=environment)


def assert_refused(line, cause):
    done = launch_capped(line)
    assert done.returncode > 0, done.stderr  # a signal is negative
    assert cause in done.stderr


def tensor(dimensions, source=FEW_BYTES):
    return (
        f"{source} ! other/tensors,format=static,num_tensors=1,types=uint8,"
        f"dimensions=(string){dimensions},layout=chw,framerate=0/1"
    )


def png_that_claims(width, height):
    def chunk(kind, body):
        checksum = zlib.crc32(kind + body)
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", checksum)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 0, 0, 0, 0))
    rest = chunk(b"IDAT", zlib.compress(bytes(8192))) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + rest


def npy_header(shape):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


@pytest.fixture
def saved(tmp_path):
    """Writes a file, and lengthens it by a hole that takes no room on the disk."""

    def save(name, content, hole=0):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.truncate(path, path.stat().st_size + hole)
        return path

    return save


@pytest.mark.parametrize(
    "line",
    [
        f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', 32768, 2)} ! affinewarp angle=1",
        f"{FRAME} ! regionresize width=2 height=32768",
        f"{FRAME} ! fftconv kernel=box:1023",
        tensor("1:1:4096", FEW_BYTES.replace("16", "4096")) + " ! roisum grid=1x1",
    ],
    ids=["width", "height", "kernel", "channels"],
)
def test_the_limits_themselves_pass_under_the_same_caps(line):
    done = launch_capped(line)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("element", [*OPERATIONS, "labeldec"])
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (f"{FEW_BYTES} ! {video_caps('GRAY8', 32769, 1)}", SIDE),
        (f"{FEW_BYTES} ! {video_caps('GRAY8', 32768, 8193)}", PIXELS),
        (tensor("1:32769:1"), SIDE),
        (tensor("8:8:4097"), CHANNELS),
    ],
    ids=["side", "pixels", "tensor-side", "channels"],
)
def test_input_caps(source, cause, element):
    assert_refused(f"{source} ! {element}", cause)


def test_masks_to_score():
    huge = f"{FEW_BYTES} ! {video_caps('GRAY8', 32768, 8193)}"
    assert_refused(f"{huge} ! m.pred {huge} ! m.truth segconfmat name=m", PIXELS)


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        ("regionresize width=32768 height=8193", PIXELS),
        ("regionresize height=32768", SIDE),
        ("affinewarp width=32768 height=8193", PIXELS),
        ("affinewarp scale=1000 expand=true", SIDE),
        ("affinewarp scale=400 expand=true", PIXELS),
        ("regionresize width=8192 height=8 ! lbprotate kernel-size=7 stride=1", SIDE),
        ("regionresize width=32768 height=2 ! fftconv kernel=box:3 mode=full", SIDE),
        ("roisum grid=1001x1000", "1000000"),
        ("fftconv kernel=box:1024", KERNEL),
        ("fftconv kernel=gaussian:1e300", KERNEL),
        ("fftconv kernel=disk:100000", KERNEL),
        ("fftconv kernel=motion:1e9,30", KERNEL),
        pytest.param("fftconv kernel=" + "1," * 1023 + "1", KERNEL, id="long row"),
    ],
)
def test_properties(elements, cause):
    assert_refused(f"{FRAME} ! {elements}", cause)


@pytest.mark.parametrize(
    "reader", ["foldersrc location={} ! labeldec", f"{FRAME} ! fftconv kernel-location={{}}"]
)
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("wide.png", png_that_claims(2**31 - 1, 1), SIDE),
        ("large.png", png_that_claims(32768, 32768), PIXELS),
        ("hollow.png", png_that_claims(16384, 16384), "cannot hold 16384x16384"),
        ("hollow.npy", npy_header((16384, 16384)), "needs 268435456 bytes"),
        ("endless.npy", npy_header((2**31 - 1,) * 4), "shape is damaged"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_tiny_file_that_claims_to_be_huge(name, content, cause, reader, saved):
    assert_refused(reader.format(saved(name, content)), cause)


@pytest.mark.parametrize(
    ("shape", "cause"), [((32769, 32768), SIDE), ((32768, 32768), PIXELS), ((4097, 8, 8), CHANNELS)]
)
def test_an_array_that_is_huge(shape, cause, saved):
    path = saved("huge.npy", npy_header(shape), hole=int(np.prod(shape)))
    assert_refused(f"foldersrc location={path} ! labeldec tensor-layout=chw", cause)


@pytest.mark.parametrize(
    ("name", "content", "hole"),
    [
        ("wide.png", png_that_claims(1024, 1), 0),
        ("wide.npy", npy_header((1, 1024)), 1024),
        ("huge.npy", npy_header((32768, 32768)), 1 << 30),
        ("wide.csv", "1," * 1023 + "1\n", 0),
        ("tall.txt", "1\n" * 1024, 0),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_kernel_files(name, content, hole, saved):
    assert_refused(f"{FRAME} ! fftconv kernel-location={saved(name, content, hole)}", KERNEL)


JSON_READERS = ["roisum rois-location", "regionattach location", "labeldec classes-location"]


@pytest.mark.parametrize("reader", [*JSON_READERS, "fftconv kernel-location"])
def test_a_text_file_over_a_gibibyte(reader, saved):
    assert_refused(f"{FRAME} ! {reader}={saved('huge.csv', '1,2,3,4', hole=1 << 30)}", BYTES)


@pytest.mark.parametrize("reader", JSON_READERS)
@pytest.mark.parametrize(
    "text",
    [
        pytest.param("[" * 65 + "]" * 65, id="just past"),
        pytest.param('{"a":' * 200_000, id="objects"),
        pytest.param("['\"'," + "[" * 200_000, id="after a quoted quote"),
        pytest.param('[/* " */' + "[" * 200_000, id="after a comment"),
    ],
)
def test_json_nested_too_deep(text, reader, saved):
    assert_refused(f"{FRAME} ! {reader}={saved('deep.json', text)}", DEPTH)


@pytest.mark.parametrize("levels", [64, 200_000])
def test_xml_nested_too_deep(levels, saved):
    path = saved("deep.xml", "<annotation>" + "<a>" * levels + "</a>" * levels + "</annotation>")
    assert_refused(f"{FRAME} ! regionattach location={path}", DEPTH)


@pytest.mark.parametrize("reader", ["roisum rois-location", "regionattach location"])
@pytest.mark.parametrize("count", [1_000_001, 8_000_000])
def test_too_many_boxes(count, reader, saved):
    path = saved("boxes.csv", "1,2,3,4\n" * count)
    assert_refused(f"{FRAME} ! {reader}={path}", BOXES)


@pytest.mark.parametrize("size", [[32769, 1], [32768, 32768], [2**40, 2**40]])
def test_a_coco_mask_of_a_huge_size(size, saved):
    mask = {"size": size, "counts": [0, 2**30]}
    path = saved("results.json", json.dumps([{"image_id": 0, "segmentation": mask}]))
    assert_refused(f"{FRAME} ! regionattach location={path}", "limits of 32768 a side")


def test_polygons_on_a_coco_picture_of_a_huge_size(saved):
    picture = {"id": 0, "width": 2**31 - 1, "height": 2**31 - 1}
    shape = {"image_id": 0, "segmentation": [[0, 0, 2e9, 0, 2e9, 2e9]]}
    path = saved("set.json", json.dumps({"images": [picture], "annotations": [shape]}))
    assert_refused(f"{FRAME} ! regionattach location={path}", SIDE)


def test_a_huge_class_id(saved):
    path = saved("classes.csv", "id,name\n2000000000,road\n")
    assert_refused(f"{FRAME} ! labeldec classes-location={path}", "limit of 4096 classes")
