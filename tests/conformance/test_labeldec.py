# SPDX-License-Identifier: LGPL-2.1-or-later
"""labeldec and foldersrc against Pillow, NumPy and torch."""

import struct
import zlib

import numpy as np
import pytest
import torch
from masks import blobs, load
from PIL import Image
from pipeline import data, run, tensor_caps, through

ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def decode(location, properties=""):
    return [f[0] for f in run(f"foldersrc location={location} ! labeldec {properties}").frames]


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def filtered(samples, depth):
    """Rows of (height, width, channels) samples, with the five filters in turn."""
    flat = samples.reshape(len(samples), -1).astype(int)
    bits = (flat[..., None] >> np.arange(depth)[::-1] & 1).reshape(len(flat), -1)
    rows = np.packbits(bits, axis=1).astype(int)
    step = max(samples.shape[2] * depth // 8, 1)
    padded = np.pad(rows, ((1, 0), (step, 0)))
    left, up, corner = near = np.array(
        [padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]]
    )
    paeth = np.choose(abs(near - (left + up - corner)).argmin(0), near)
    guesses = [0 * left, left, up, (left + up) // 2, paeth]
    return b"".join(
        bytes([(y + 4) % 5, *(row - guesses[(y + 4) % 5][y]) % 256]) for y, row in enumerate(rows)
    )


def write_png(path, samples, depth, color_type, interlaced):
    passes = [samples[y::dy, x::dx] for y, x, dy, dx in ADAM7] if interlaced else [samples]
    packed = zlib.compress(b"".join(filtered(part, depth) for part in passes if part.size))
    header = struct.pack(">2I5B", *samples.shape[1::-1], depth, color_type, 0, 0, interlaced)
    palette = chunk(b"PLTE", bytes(range(3)) * 2**depth) if color_type == 3 else b""
    body = chunk(b"IDAT", packed[:5]) + chunk(b"IDAT", packed[5:])
    gamma = chunk(b"gAMA", struct.pack(">I", 100000))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + gamma + palette + body + chunk(b"IEND", b"")
    )


@pytest.mark.parametrize("interlaced", [False, True])
def test_every_kind_of_png_keeps_its_values(tmp_path, interlaced):
    rng = np.random.default_rng(0)
    kinds = [(0, d) for d in (1, 2, 4, 8, 16)] + [(3, d) for d in (1, 2, 4, 8)]
    kinds += [(color_type, d) for color_type in (2, 4, 6) for d in (8, 16)]
    regions = blobs(1, range(6), (37, 75))[0][0]
    want = []
    for color_type, depth in kinds:
        top = 2**depth
        for ids in (
            rng.integers(0, top, 6)[regions],
            rng.integers(0, top, (11, 13)),
            np.ones((1, 1), int),
        ):
            channels = [ids] * (3 if color_type in (2, 6) else 1)
            channels += [rng.integers(0, top, ids.shape)] * (color_type in (4, 6))
            write_png(
                tmp_path / f"{len(want)}.png", np.dstack(channels), depth, color_type, interlaced
            )
            want.append(ids)
    for got, ids in zip(decode(tmp_path), want, strict=True):
        np.testing.assert_array_equal(got, ids)


def test_long_runs_pass_through_every_filter(tmp_path):
    """The decoder skips where the filtered bytes are zero. Few values make many such places."""
    rng = np.random.default_rng(0)
    want = []
    for color_type, depth in (0, 8), (0, 16), (2, 8), (2, 16):
        for longest in 4, 20, 200:
            lengths = rng.integers(1, longest, 31 * 401)
            ids = np.repeat(rng.integers(0, 3, lengths.size), lengths)[: 31 * 401].reshape(31, 401)
            ids = np.maximum(ids, np.roll(ids, 1, axis=0)) * (2**depth // 3)
            samples = np.dstack([ids] * (color_type + 1))
            write_png(tmp_path / f"{len(want)}.png", samples, depth, color_type, False)
            want.append(ids)
    for got, ids in zip(decode(tmp_path), want, strict=True):
        np.testing.assert_array_equal(got, ids)


@pytest.mark.parametrize("color_type", [0, 3])
def test_masks_are_mapped_while_they_are_decoded(tmp_path, color_type):
    """That needs a well packed file, and spares the first eight, whose raw ids are looked at."""
    rng = np.random.default_rng(0)
    want = []
    # A row is searched in blocks of 48 bytes, and in stretches of 3,072.
    for width in [200] * 8 + [47, 48, 49, 97, 500, 3071, 3072, 3073, 7001]:
        ids = np.zeros((300 if width < 100 else 60, width), int)
        for _ in range(12):
            (top, bottom), (left, right) = (np.sort(rng.integers(0, n + 9, 2)) for n in ids.shape)
            ids[top:bottom, left:right] = rng.choice([1, 2, 7, 130, 255])
        ids[rng.integers(len(ids), size=9), [0, 0, -1, -1, *rng.integers(width, size=5)]] = 2
        write_png(tmp_path / f"{len(want)}.png", ids[..., None], 8, color_type, False)
        want.append(np.select([ids == 0, ids == 7, ids == 130, ids == 1], [5, 0, 3, 3], 255))
    got = decode(tmp_path, 'map="0=5,7=0,130=3,1=3,*=255" n-threads=1')
    for labels, ids in zip(got, want, strict=True):
        np.testing.assert_array_equal(labels, ids)


def test_a_png_that_claims_a_huge_size_is_refused_at_once(tmp_path):
    for side, words in (16000, "cannot hold 16000x16000"), (40000, "32768"):
        header = chunk(b"IHDR", struct.pack(">2I5B", side, side, 16, 6, 0, 0, 0))
        rest = chunk(b"IDAT", zlib.compress(b"\0")) + chunk(b"IEND", b"")
        (tmp_path / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + rest)
        with pytest.raises(RuntimeError, match=words):
            decode(tmp_path)


@pytest.mark.parametrize(
    "path",
    [
        "ade20k/labels",
        "coco_yolo/semantic",
        "cwfid_1bit/masks",
        "davis_dogs_jump/pred_rvos",
        "labelme/object",
        "palette_4bit/seg.png",
        "repacked",
        "photos/camera.png",
    ],
)
def test_real_files_decode_as_in_pillow(path):
    for got, want in zip(decode(data(path)), load(data(path)), strict=True):
        np.testing.assert_array_equal(got, want.astype(int))


def test_camvid_colours_fall_into_the_eleven_classes():
    (ids,) = decode(data("camvid_color/labels/0000.png"), "dataset=camvid")
    published = np.asarray(Image.open(data("camvid/labels/0000.png")))
    # The published maps are of half the size, and were resampled in a way of their own.
    assert (ids[::2, ::2] == published).mean() > 0.97


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("channels", [2, 21, 300])
def test_logits_are_torchs_argmax(dtype, layout, channels):
    logits = np.random.default_rng(channels).normal(size=(channels, 17, 23)).astype(dtype)
    given = logits if layout == "chw" else logits.transpose(1, 2, 0)
    caps = tensor_caps(given, layout)
    np.testing.assert_array_equal(through("labeldec", given, caps)[0], logits.argmax(0))
    for height, width in (68, 92), (50, 71), (9, 10):
        (ids,) = through(f"labeldec width={width} height={height}", given, caps)
        wide = torch.from_numpy(logits).double()[None]
        large = torch.nn.functional.interpolate(wide, (height, width), mode="bilinear")[0].numpy()
        chosen = np.take_along_axis(large, ids[None].astype(int), 0)[0]
        # Another class may be chosen only where float32 cannot tell the two apart.
        assert (large.max(0) - chosen).max() < 1e-6


@pytest.mark.parametrize("order", "CF")
def test_arrays_of_every_type_and_byte_order(tmp_path, order):
    values = np.random.default_rng(0).integers(0, 100, (2, 5, 3, 7))
    types = ["?", "u1", "i1"] + [
        o + t for o in "<>" for t in ("u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8")
    ]
    arrays = [np.asarray(values[(0,) * (i % 3)], dtype, order) for i, dtype in enumerate(types)]
    for index, array in enumerate(arrays):
        np.save(tmp_path / f"{index}.npy", array)
    for wanted in "", "! other/tensors,types=float32", "! other/tensors,types=uint16":
        frames = run(f"foldersrc location={tmp_path} {wanted}").frames
        for got, array in zip(frames, arrays, strict=True):
            np.testing.assert_array_equal(got, array.reshape((1,) * (4 - array.ndim) + array.shape))


def test_arrays_are_narrowed_with_a_check(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[0.1, -np.inf, np.nan]]))
    (got,) = run(f"foldersrc location={tmp_path}").frames
    np.testing.assert_array_equal(got.ravel(), np.float32([0.1, -np.inf, np.nan]))
    np.save(tmp_path / "a.npy", np.array([[2**24 + 1]]))
    with pytest.raises(RuntimeError, match="16777217 does not fit float32"):
        run(f"foldersrc location={tmp_path} ! roisum grid=1x1")
