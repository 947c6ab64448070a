# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which files foldersrc takes, and what decode=true makes of them, against Pillow."""

import numpy as np
import pytest
from masks import command, report_of
from pictures import bmp, tiff
from PIL import Image, ImageOps
from pipeline import run
from scipy.ndimage import gaussian_filter

NOISE = np.random.default_rng(0).uniform(-500, 750, (70, 131, 4))
PHOTO = Image.fromarray(gaussian_filter(NOISE, (2, 2, 0)).clip(0, 255).astype(np.uint8))

PICTURES = {
    "png": ["1", "L", "LA", "P", "RGB", "RGBA"],
    "jpg": ["L", "RGB", "CMYK"],
    "tif": ["1", "L", "LA", "P", "RGB", "RGBA"],
    "gif": ["L", "P"],
    "bmp": ["1", "L", "P", "RGB", "RGBA"],
    "webp": ["RGB", "RGBA"],
}


def names_of(done):
    metas = (sample.get_buffer().get_custom_meta("VisionOpsName") for sample in done.samples)
    return [meta.get_structure().get_string("name") for meta in metas]


def upright(path, mode):
    return np.atleast_3d(ImageOps.exif_transpose(Image.open(path)).convert(mode))


@pytest.mark.filterwarnings("ignore:Palette images with Transparency")
@pytest.mark.parametrize("video_format, mode", [("RGB", "RGB"), ("RGBA", "RGBA"), ("GRAY8", "L")])
def test_a_mix_of_formats_decodes_as_in_pillow(video_format, mode, tmp_path):
    for extension, modes in PICTURES.items():
        for stored in modes:
            PHOTO.convert(stored).save(tmp_path / f"{extension}-{stored}.{extension}")
    rgb = PHOTO.convert("RGB")
    rgb.save(tmp_path / "progressive.jpeg", progressive=True, subsampling=0)
    rgb.convert("YCbCr").save(tmp_path / "ycbcr.tif", compression="jpeg")
    rgb.convert("P").save(tmp_path / "transparent.gif", transparency=17)
    (tmp_path / "planar.tif").write_bytes(tiff(np.asarray(rgb), planar=True, tile=32))
    (tmp_path / "runs.bmp").write_bytes(bmp(np.asarray(rgb)[..., 0], runs=True))
    done = run(f"foldersrc location={tmp_path} decode=true ! video/x-raw,format={video_format}")
    paths = {path.stem: path for path in tmp_path.iterdir()}
    assert sorted(names_of(done)) == sorted(paths) and not done.warnings
    for name, frame in zip(names_of(done), done.frames, strict=True):
        np.testing.assert_array_equal(np.dstack(frame), upright(paths[name], mode), name)


def test_each_picture_keeps_its_own_format_if_it_may(tmp_path):
    deep = np.asarray(PHOTO)[..., 0] * np.uint16(250)
    bands = np.float32(NOISE)
    PHOTO.convert("L").save(tmp_path / "0.bmp")
    PHOTO.save(tmp_path / "1.png")
    Image.fromarray(deep).save(tmp_path / "2.tif")
    (tmp_path / "3.tif").write_bytes(tiff(bands, planar=True))
    grey, rgba, sixteen, tensor = run(f"foldersrc location={tmp_path} decode=true").frames
    np.testing.assert_array_equal(grey, [PHOTO.convert("L")])
    np.testing.assert_array_equal(np.dstack(rgba), PHOTO)
    np.testing.assert_array_equal(sixteen, [deep])
    np.testing.assert_array_equal(tensor, [bands])


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif", "tiff"])
def test_every_orientation_comes_out_upright(extension, tmp_path):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        options = {"compression": "jpeg" if extension == "tiff" else "tiff_lzw"}
        photo = PHOTO.convert({"tiff": "YCbCr", "png": "L"}.get(extension, "RGB"))
        photo.save(tmp_path / f"{orientation}.{extension}", exif=exif, **options)
    done = run(f"foldersrc location={tmp_path} decode=true ! video/x-raw,format=RGB")
    assert not done.warnings
    for path, frame in zip(sorted(tmp_path.iterdir()), done.frames, strict=True):
        np.testing.assert_array_equal(np.dstack(frame), upright(path, "RGB"), path.name)
    assert done.frames[5][0].shape == PHOTO.size


def test_the_orientation_may_be_ignored_or_refused(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    PHOTO.convert("L").save(tmp_path / "a.jpg", exif=exif)
    line = f"foldersrc location={tmp_path} decode=true on-orientation="
    np.testing.assert_array_equal(run(line + "ignore").frames, [[Image.open(tmp_path / "a.jpg")]])
    with pytest.raises(RuntimeError, match="EXIF orientation 6"):
        run(line + "error")


def test_a_damaged_jpeg_is_an_error_and_not_a_grey_patch(tmp_path):
    PHOTO.convert("RGB").save(tmp_path / "a.jpg", quality=95)
    sound = (tmp_path / "a.jpg").read_bytes()
    (tmp_path / "a.jpg").write_bytes(sound[: len(sound) // 2] + sound[-2:])
    with pytest.raises(RuntimeError, match=r"a\.jpg: the JPEG cannot be decoded"):
        run(f"foldersrc location={tmp_path} decode=true")


def make(folder, names):
    folder.mkdir(exist_ok=True)
    for name in names.split():
        Image.new("L", (16, 16)).save(folder / name, lossless=True)
    return folder


@pytest.mark.parametrize(
    "files, rest, frames, warning",
    [
        ("a.png a.tif b.png", "! labeldec", "a b", "a.tif is passed over"),
        ("a.png a.tif b.tif", "decode=true", "a b", "has the same name"),
        ("a.jpg b.jpg c.gif", "! decodebin", "a b", "c.gif is passed over"),
        ("a.jpg b.bmp c.gif d.tif", "! decodebin", "a", "b.bmp and 2 more"),
        ("a.png b.png c.gif", "! labeldec", "a b", "formats=all"),
        ("a.png b.png c.gif", "formats=all ! labeldec", "a b c", None),
        ("a.png b.bmp c.gif d.webp", "! queue ! labeldec", "a b c d", None),
        ("a.png b.png c.gif", "decode=true formats=most", "a b", "c.gif is passed over"),
        ("a.tif b.gif", "", "a b", None),
        ("a.png b.pgm", "decode=true", "a", "b.pgm is passed over, because that format cannot"),
    ],
)
def test_no_picture_is_passed_over_in_silence(files, rest, frames, warning, tmp_path):
    done = run(f"foldersrc location={make(tmp_path, files)} {rest}")
    assert names_of(done) == frames.split()
    assert [warning in text for text in done.warnings] == ([True] if warning else [])


def test_a_pattern_or_a_list_takes_what_it_names(tmp_path):
    make(tmp_path, "a.png a.tif b.png b.tif")
    (tmp_path / "list.txt").write_text("a.png\nb.tif\n")
    for location, second in ("*.tif", "image/tiff"), ("list.txt", "image/tiff"):
        done = run(f"foldersrc location={tmp_path}/{location}")
        assert (names_of(done), done.warnings) == (["a", "b"], [])
        assert done.samples[1].get_caps().get_structure(0).get_name() == second


def test_the_command_passes_strays_over_with_a_warning(tmp_path):
    pred = make(tmp_path / "pred", "1_pred.png 2_pred.png preview.gif legend.bmp legend.tif")
    truth = make(tmp_path / "truth", "1.tif 2.tif 1.jpg 2.jpg")
    assert "legend.bmp and 2 more are passed over" in command(pred, truth).stderr
    assert report_of(pred, truth)["frames"] == 2
