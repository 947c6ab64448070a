# SPDX-License-Identifier: LGPL-2.1-or-later
"""Masks of every format keep their ids through labeldec and visionops-eval."""

import io
import struct

import numpy as np
import pytest
from masks import blobs, command, report_of
from pictures import DOUBLE, LONG, SHORT, bmp, tiff
from PIL import Image
from pipeline import run, tensor_caps
from scipy.ndimage import gaussian_filter

IDS = blobs(1, range(12), (37, 45))[0][0]
COLOURS = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
GEO_TAGS = {33550: (DOUBLE, [0.5, 0.5, 0]), 34735: (SHORT, [1, 1, 0, 0])}


def saved(image, kind, **options):
    file = io.BytesIO()
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(file, kind, **options)
    return file.getvalue()


def with_palette(ids):
    image = Image.fromarray(ids)
    image.putpalette(COLOURS.tobytes())
    return image


def npz(*arrays, save=np.savez_compressed):
    file = io.BytesIO()
    save(file, *arrays)
    return file.getvalue()


def decode(location, properties="", source=""):
    done = run(f"foldersrc location={location} {source} ! labeldec {properties}")
    return [frame[0] for frame in done.frames], done.warnings


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        path.write_bytes(content)
    return path


def sound_masks():
    """Each file's name, its bytes and its ids."""
    deep, binary = IDS.astype(np.uint16) * 5000, IDS > 5
    for method in "raw", "tiff_lzw", "tiff_adobe_deflate", "packbits":
        yield f"{method}.tif", saved(IDS, "TIFF", compression=method), IDS
        yield f"{method}-16.tif", saved(deep, "TIFF", compression=method), deep
    yield "predictor.tif", saved(deep, "TIFF", compression="tiff_lzw", tiffinfo={317: 2}), deep
    yield "fax.tif", saved(binary, "TIFF", compression="group4"), binary
    yield "palette.TIFF", saved(with_palette(IDS), "TIFF"), IDS
    yield "alpha.tif", saved(np.dstack([IDS, 255 - IDS]), "TIFF"), IDS
    for bits in 1, 2, 4, 7, 10, 12:
        ids = (IDS.astype(np.uint16) * 371) % (1 << bits)
        yield f"{bits}-bits.tif", tiff(ids, bits), ids
        yield f"{bits}-bits-tiled.tif", tiff(ids, bits, tile=16), ids
    for kind in "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8":
        yield f"{kind}.tif", tiff(IDS.astype(kind), order=">", deflate=False), IDS
        yield f"{kind}-big.tif", tiff(IDS.astype(kind), tile=32, big=True, tags=GEO_TAGS), IDS
    yield "planar.tif", tiff(np.dstack([deep] * 3), planar=True, tile=16), deep
    yield "turned.tif", tiff(np.rot90(IDS), tags={274: (SHORT, [6])}), IDS
    for interlace in False, True:
        yield f"{interlace}.gif", saved(with_palette(IDS), "GIF", interlace=interlace), IDS
    yield "black-and-white.gif", saved(binary.astype(np.uint8) * 255, "GIF"), binary
    yield "grey.bmp", saved(IDS, "BMP"), IDS
    yield "palette.bmp", saved(with_palette(IDS), "BMP"), IDS
    yield "rgb.bmp", saved(np.dstack([IDS] * 3), "BMP"), IDS
    yield "1-bit.bmp", saved(binary, "BMP"), binary
    for bits in 4, 8:
        for option in "runs", "top_down", "os2":
            yield f"{bits}-{option}.bmp", bmp(IDS, bits, **{option: True}), IDS
    yield "grey.webp", saved(IDS, "WEBP", lossless=True), IDS
    yield "packed.npz", npz(IDS.astype(np.int64)), IDS
    yield "stored.npz", npz(np.asfortranarray(deep), save=np.savez), deep


@pytest.mark.parametrize("source", ["", "decode=true"])
def test_every_format_keeps_its_ids(source, tmp_path, capfd):
    for name, content, ids in sound_masks():
        (got,), warnings = decode(write(tmp_path / name, content), source=source)
        np.testing.assert_array_equal(got, ids, name)
        assert not warnings, name
    assert capfd.readouterr().err == ""


def test_pillow_agrees_with_the_files_that_the_tests_make():
    for content in (
        tiff(IDS, tile=16),
        tiff(IDS.astype("f4"), big=True),
        tiff(np.rot90(IDS), tags={274: (SHORT, [6])}),
        bmp(IDS, 4, runs=True),
        bmp(IDS, top_down=True),
        bmp(IDS, 4, os2=True),
    ):
        np.testing.assert_array_equal(Image.open(io.BytesIO(content)), IDS)


def test_the_command_scores_a_mix_of_formats(tmp_path):
    masks = [mask for mask in sound_masks() if mask[2].max() < 256]
    for index, (name, content, ids) in enumerate(masks):
        write(tmp_path / f"truth/{index}.{name.split('.')[1]}", content)
        write(tmp_path / f"pred/{index}.png", saved(ids.astype(np.uint8), "PNG"))
    write(tmp_path / "truth/0.png", saved(IDS, "PNG"))
    done = command(tmp_path / "pred", tmp_path / "truth")
    assert done.stderr.count("\n") == 1 and "0.tif is passed over" in done.stderr
    report = report_of(tmp_path / "pred", tmp_path / "truth")
    assert (report["frames"], report["miou"]) == (len(masks), 1)


def test_colours_go_through_the_table(tmp_path):
    table = tmp_path / "classes.txt"
    table.write_text("".join(f"{r} {g} {b} c{i}\n" for i, (r, g, b) in enumerate(COLOURS[:12])))
    rgb = COLOURS[IDS]
    write(tmp_path / "0.tif", tiff(rgb, planar=True))
    write(tmp_path / "1.tif", saved(rgb, "TIFF", compression="tiff_lzw"))
    write(tmp_path / "2.bmp", saved(rgb, "BMP"))
    write(tmp_path / "3.webp", saved(rgb, "WEBP", lossless=True))
    np.testing.assert_array_equal(decode(tmp_path, f"classes-location={table}")[0], [IDS] * 4)


def test_a_geotiff_may_have_overviews_and_a_value_for_no_data(tmp_path):
    file = io.BytesIO()
    overview = Image.fromarray(IDS[::2, ::2])
    overview.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(IDS).save(file, "TIFF", save_all=True, append_images=[overview])
    np.testing.assert_array_equal(decode(write(tmp_path / "a.tif", file.getvalue()))[0], [IDS])
    path = write(tmp_path / "a.tif", tiff(np.where(IDS, IDS, -9999.0), tags=GEO_TAGS))
    np.testing.assert_array_equal(decode(path, "map=-9999=0")[0], [IDS])
    with pytest.raises(RuntimeError, match="the id -9999"):
        decode(path)


def test_doubtful_ids_are_pillows_and_draw_a_warning(tmp_path):
    for name, content, words in (
        ("a.tif", tiff(IDS % 2, 1, tags={262: (SHORT, [0])}), "0 is white"),
        ("a.gif", saved(IDS * 3, "GIF"), "only greys"),
    ):
        (got,), (warning,) = decode(write(tmp_path / name, content))
        np.testing.assert_array_equal(got, np.asarray(Image.open(tmp_path / name)).astype(int))
        assert words in warning


def refused_masks():
    pages = {"save_all": True, "append_images": [Image.fromarray(IDS + 1)]}
    yield "pages.tif", saved(IDS, "TIFF", **pages), "several pages"
    yield "frames.gif", saved(IDS, "GIF", **pages), "several frames"
    yield "frames.webp", saved(IDS, "WEBP", lossless=True, **pages), "an animation"
    yield "two.npz", npz(IDS, IDS), "holds 2: arr_0.npy, arr_1.npy"
    yield "none.npz", npz(), "holds 0"
    yield "objects.npz", npz(np.array([None])), "not a plain integer or float"
    yield "lossy.jpg", saved(IDS, "JPEG"), "JPEG is lossy"
    yield "lossy.webp", saved(IDS, "WEBP"), "this WebP is lossy"
    yield "lossy.tif", saved(IDS, "TIFF", compression="jpeg"), "this TIFF is lossy"
    yield "fractions.tif", tiff(IDS + 0.5), "is not a class id"
    yield "bands.tif", tiff(np.dstack([IDS] * 5)), "5 bands"
    for side, words in (16000, "cannot hold 16000x16000"), (40000, "32768"):
        sides = {256: (LONG, [side]), 257: (LONG, [side]), 278: (LONG, [side])}
        yield "huge.tif", tiff(IDS[:5], tags=sides), words
        yield "tiles.tif", tiff(IDS, tile=48, tags={322: sides[256], 323: sides[256]}), words
        gif, plain = saved(IDS, "GIF"), bmp(IDS)
        yield "huge.gif", gif[:6] + struct.pack("<2H", side, side) + gif[10:], words
        yield "huge.bmp", plain[:18] + struct.pack("<2i", side, side) + plain[26:], words
    yield "wide.npz", npz(np.zeros((2, 40000), np.uint8)), "32768"
    flipped = bytearray(npz(IDS, save=np.savez))
    flipped[1000] ^= 1
    yield "flipped.npz", bytes(flipped), "CRC"
    garbled = bytearray(tiff(IDS))
    garbled[20:40] = bytes(20)
    yield "garbled.tif", bytes(garbled), "the TIFF cannot be decoded"


def test_what_is_no_mask_is_refused_with_its_cause(tmp_path, capfd):
    for name, content, words in refused_masks():
        with pytest.raises(RuntimeError, match=words):
            decode(write(tmp_path / name, content))
    assert capfd.readouterr().err == ""


def test_a_file_that_is_cut_short_is_an_error(tmp_path):
    for name, content, _ in sound_masks():
        with pytest.raises(RuntimeError):
            decode(write(tmp_path / name, content[: len(content) * 2 // 3]))


def test_a_huge_file_that_is_no_picture_is_not_loaded(tmp_path):
    """A file of a terabyte could not be loaded at all, so the error shows that none was tried."""
    for head, words in (b"", "it is not a PNG"), (b"\x89PNG\r\n\x1a\n", "IHDR"):
        with open(tmp_path / "a.png", "wb") as file:
            file.write(head)
            file.truncate(1 << 40)
        with pytest.raises(RuntimeError, match=words):
            decode(tmp_path)
    (tmp_path / "a.png").unlink()


def soft_masks():
    shades = gaussian_filter((IDS > 5) * 255.0, 2).astype(np.uint8)
    reversed_greys = Image.fromarray(255 - shades)
    reversed_greys.putpalette(bytes(255 - grey for grey in range(256) for _ in "rgb"))
    yield "0.jpg", saved(shades, "JPEG")
    yield "1.jpg", saved(np.dstack([shades] * 3), "JPEG", quality=30)
    yield "2.webp", saved(shades, "WEBP")
    yield "3.png", saved(shades, "PNG")
    yield "4.png", saved(reversed_greys, "PNG")
    yield "5.png", saved(IDS > 5, "PNG")
    yield "6.gif", saved(shades, "GIF")
    yield "7.tif", saved(np.dstack([shades] * 3), "TIFF")


@pytest.mark.parametrize("pred_options", [[], ["--pred-map=binary"]])
def test_binary_masks_are_cut_at_the_threshold(pred_options, tmp_path):
    for name, content in soft_masks():
        want = np.asarray(Image.open(io.BytesIO(content)).convert("L")) > 127
        truth = write(tmp_path / name / "truth" / name, content).parent
        pred = write(tmp_path / name / "pred" / f"{name[0]}.png", saved(want * np.uint8(1), "PNG"))
        report = report_of(
            pred.parent, truth, "--truth-map=binary", "--threshold=127", *pred_options
        )
        assert report["matrix"] == [[(~want).sum(), 0], [0, want.sum()]], name


def test_a_threshold_for_logits_leaves_the_truth_alone(tmp_path):
    pred = write(tmp_path / "pred.npy", np.where(IDS > 0, 3.5, 2.5))
    truth = write(tmp_path / "truth.png", saved(IDS, "PNG"))
    assert report_of(pred, truth, "--truth-map=binary", "--threshold=3")["miou"] == 1
    truth = write(tmp_path / "truth.jpg", saved((IDS > 0) * np.uint8(255), "JPEG", quality=95))
    options = ["--truth-map=binary", "--threshold=3"]
    assert "--truth-threshold 127" in command(pred, truth, *options, status=1).stderr
    assert report_of(pred, truth, *options, "--truth-threshold=127")["miou"] == 1


def test_a_threshold_that_may_not_fit_draws_a_warning(tmp_path):
    cutting = "map=binary threshold=127"
    (warning,) = decode(write(tmp_path / "0.npy", IDS), cutting)[1]
    assert "no value of the mask is above the threshold" in warning
    write(tmp_path / "0.npy", IDS * 20)
    write(tmp_path / "1.npy", IDS % 2)
    frames, (warning,) = decode(tmp_path, cutting)
    np.testing.assert_array_equal(frames, [IDS * 20 > 127, IDS % 2])
    assert "binary already" in warning


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_whole_floats_are_ids(dtype, tmp_path):
    truth = write(tmp_path / "truth.npy", np.array([[0, 1, 2, 2, 0, 0]] * 6, dtype))
    pred = write(tmp_path / "pred.npy", np.array([[0, 2, 1, 1, 0, 0]] * 6, dtype))
    assert command(pred, truth).stderr == ""
    assert report_of(pred, truth)["miou"] == pytest.approx(1 / 3)
    large = write(tmp_path / "large.npy", np.load(pred).repeat(2, 0).repeat(2, 1))
    assert report_of(pred, large, "--resize-pred")["miou"] == 1


def test_whole_floats_are_logits_if_they_are_no_ids_or_have_a_threshold(tmp_path):
    path = write(tmp_path / "a.npy", IDS - np.float32(1))
    (got,), (warning,) = decode(path)
    np.testing.assert_array_equal(got, IDS > 1)
    assert 'map="-1=255"' in warning
    np.testing.assert_array_equal(decode(path, "map=-1=255")[0], [IDS - 1])
    path = write(tmp_path / "a.npy", np.float32(IDS))
    np.testing.assert_array_equal(decode(path, "threshold=0")[0], [IDS > 0])


@pytest.mark.parametrize("dtype", ["?", "u1", "i8"])
@pytest.mark.parametrize("shape", [(3, 37, 45), (7, 37, 45), (2, 3, 4), (1, 9, 9)])
def test_a_stack_of_ids_is_frames(dtype, shape, tmp_path):
    stack = np.random.default_rng(0).integers(0, 5, shape).astype(dtype)
    path = write(tmp_path / "a.npy", stack)
    np.testing.assert_array_equal(decode(path)[0], stack)
    assert report_of(path, write(tmp_path / "b.npz", npz(stack)))["frames"] == len(stack)


def test_integers_with_channels_are_no_stack(tmp_path):
    with pytest.raises(RuntimeError, match="one channel, not 3"):
        decode(write(tmp_path / "a.npy", COLOURS[IDS]))
    quantised = np.zeros((3, 9, 9), np.uint8)
    for caps in tensor_caps(quantised, "chw"), tensor_caps(quantised, "").replace("layout=,", ""):
        with pytest.raises(RuntimeError, match="one channel, not 3"):
            run("labeldec", [quantised], caps)
