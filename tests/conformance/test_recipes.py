# SPDX-License-Identifier: LGPL-2.1-or-later
"""The recipes in pipelines/, run as a user runs them."""

import csv
import json
import struct
import subprocess

import cv2
import numpy as np
import pytest
from conftest import ROOT
from PIL import ExifTags, Image
from pycocotools.coco import COCO
from scipy import ndimage

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

BOX = (60, 40, 80, 50)


def recipe(name, *arguments, status=0):
    command = [ROOT / "pipelines" / name, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def bright_box(path):
    return cv2.boundingRect((np.array(Image.open(path).convert("L")) > 185).astype(np.uint8))


@pytest.fixture
def pictures(tmp_path):
    """Two pictures of different sizes and kinds, each with a white box."""
    folder = tmp_path / "my pictures"
    folder.mkdir()
    for name, size in (("a.png", (200, 120)), ("b.jpg", (240, 160))):
        picture = Image.new("RGB", size)
        picture.paste("white", (BOX[0], BOX[1], BOX[0] + BOX[2], BOX[1] + BOX[3]))
        picture.save(folder / name, quality=98)
    return folder


@pytest.mark.parametrize("is_quoted", [False, True])
def test_zone_stats(tmp_path, is_quoted):
    (tmp_path / "zones.csv").write_text("x,y,w,h,label\n0,0,10,20,door\n50,50,4,4,desk\n")
    camera = ["videotestsrc", "is-live=true", "pattern=red", "num-buffers=3", "!", "jpegenc"]
    if is_quoted:
        camera = [" ".join(camera) + ' name="the encoder"']
    recipe("zone-stats", tmp_path / "zones.csv", tmp_path / "out.csv", *camera)
    written = rows(tmp_path / "out.csv")
    assert [row["label"] for row in written] == (["door"] * 3 + ["desk"] * 3) * 3
    assert [float(row["mean"]) for row in written] == pytest.approx([255, 0, 0] * 6, abs=25)


@pytest.mark.parametrize("lens", ["pinhole", "fisheye"])
def test_undistort(pictures, tmp_path, lens):
    camera, distortion = (
        np.array([[90, 0, 60], [0, 90, 30], [0, 0, 1.0]]),
        np.array([-0.1, 0, 0, 0]),
    )
    storage = cv2.FileStorage(str(tmp_path / "camera.xml"), cv2.FILE_STORAGE_WRITE)
    storage.write("camera_matrix", camera)
    storage.write("distortion_coefficients", distortion)
    storage.release()
    source = [
        "filesrc",
        f"location={pictures}/a.png",
        "!",
        "pngdec",
        "!",
        "imagefreeze",
        "num-buffers=2",
    ]
    recipe("undistort", f"--lens={lens}", tmp_path / "camera.xml", tmp_path / "out.mkv", *source)
    picture = cv2.imread(str(pictures / "a.png"))
    undistort = cv2.fisheye.undistortImage if lens == "fisheye" else cv2.undistort
    want = undistort(picture, camera, distortion, None, camera)
    got = cv2.VideoCapture(str(tmp_path / "out.mkv")).read()[1]
    assert cv2.absdiff(got, want).max() < 30 < cv2.absdiff(picture, want).max()


def test_zone_stats_takes_the_path_of_a_file(pictures, tmp_path):
    (tmp_path / "zones.csv").write_text("x,y,w,h\n60,40,80,50\n")
    recipe("zone-stats", tmp_path / "zones.csv", tmp_path / "out.csv", pictures / "a.png")
    assert [row["mean"] for row in rows(tmp_path / "out.csv")] == ["255"] * 3


@pytest.mark.parametrize(
    "source",
    ["{}", "filesrc location={}", 'filesrc location="{}" ! queue', "urisourcebin uri=file://{}"],
)
def test_undistort_keeps_its_input(tmp_path, source):
    video = tmp_path / "in.mkv"
    video.write_text("precious")
    assert "is the input" in recipe("undistort", "c.yaml", video, source.format(video), status=1)
    assert video.read_text() == "precious"


def test_undistort_takes_the_name_of_a_file(pictures, tmp_path):
    camera = tmp_path / "camera.yaml"
    camera.write_text("K: [90, 90, 100, 60]\nD: [0, 0, 0, 0, 0]\n")
    recipe("undistort", camera, tmp_path / "out.png", pictures / "a.png")
    assert bright_box(tmp_path / "out.png") == BOX
    assert "is the input" in recipe("undistort", camera, *[pictures / "a.png"] * 2, status=1)
    assert "is not a file" in recipe("undistort", camera, "out.mkv", "absent.mp4", status=1)
    assert "frames with boxes" in recipe("zone-occupancy", "z.csv", "o.csv", "in.mp4", status=1)


def test_a_video_is_not_written_under_another_formats_name(pictures, tmp_path):
    given, out = pictures / "a.png", tmp_path / "out.mp4"
    assert "must end in .mkv" in recipe("undistort", "c.yaml", out, given, status=1)
    assert "must end in .mkv" in recipe("blur-people", given, "b.csv", out, status=1)
    assert not out.exists()
    assert "will be a Matroska video" in recipe("blur", given, out)


def test_letterbox(pictures, tmp_path):
    (tmp_path / "found.csv").write_text("a,30,40,40,25\nb,25,33.5,25,12.5\n")
    detector = ["regionattach", f"location={tmp_path}/found.csv"]
    recipe("letterbox", pictures, 100, tmp_path / "out.csv", *detector)
    first, second = ([float(row[key]) for key in "xywh"] for row in rows(tmp_path / "out.csv"))
    assert first == list(BOX)
    assert second == pytest.approx([60, 17.5 * 160 / 67, 60, 12.5 * 160 / 67], abs=1e-3)


def test_augment_coco(pictures, tmp_path):
    x, y, w, h = BOX
    outline = [[x, y, x + w, y, x + w, y + h, x, y + h]]
    data_set = {
        "images": [{"id": 1, "file_name": "a.png"}, {"id": 2, "file_name": "b.jpg"}],
        "categories": [{"id": 3, "name": "other"}, {"id": 17, "name": "box"}],
        "annotations": [
            {"id": i, "image_id": i, "category_id": 17, "bbox": BOX, "segmentation": outline}
            for i in (1, 2)
        ],
    }
    (tmp_path / "coco.json").write_text(json.dumps(data_set))
    for out, seed in (("one", 1), ("same", 1), ("other", 2)):
        recipe("augment", pictures, tmp_path / "coco.json", tmp_path / out, seed)
    one, same, other = (tmp_path / out / "annotations.json" for out in ("one", "same", "other"))
    assert one.read_text() == same.read_text() != other.read_text()
    made = COCO(one)
    assert len(made.anns) == 2
    for annotation in made.anns.values():
        picture = tmp_path / "one/images" / made.imgs[annotation["image_id"]]["file_name"]
        white = np.array(Image.open(picture).convert("L")) > 128
        assert annotation["category_id"] == 17
        assert annotation["bbox"] == pytest.approx(bright_box(picture), abs=2.5)
        assert (made.annToMask(annotation) != white).sum() < 0.02 * white.sum()
    assert "not empty" in recipe("augment", pictures, one, tmp_path / "one", status=1)


def test_augment_refuses_pictures_that_do_not_fit(pictures, tmp_path):
    doubled = [2 * side for side in BOX]
    data_set = {
        "images": [{"id": 1, "file_name": "a.png", "width": 400, "height": 240}],
        "categories": [{"id": 1, "name": "box"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": doubled}],
    }
    coco = tmp_path / "coco.json"
    coco.write_text(json.dumps(data_set))
    assert "400x240" in recipe("augment", pictures, coco, tmp_path / "refused", status=1)
    recipe("augment", "--on-other-size=scale", pictures, coco, tmp_path / "out")
    (annotation,) = COCO(tmp_path / "out/annotations.json").anns.values()
    assert annotation["bbox"] == pytest.approx(
        bright_box(tmp_path / "out/images/000000.jpg"), abs=2.5
    )

    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 30)).save(pictures / "c.jpg", exif=exif)
    given = ("--on-other-size=scale", pictures, coco)
    assert "c.jpg: viewers turn" in recipe("augment", *given, tmp_path / "turned", status=1)
    assert "EXIF" not in recipe("augment", "--on-orientation=ignore", *given, tmp_path / "stored")


def test_augment_can_be_run_again_as_its_error_advises(pictures, tmp_path):
    data_set = {
        "images": [{"id": 1, "file_name": "x.png"}, {"id": 2, "file_name": "y.png"}],
        "categories": [{"id": 1, "name": "box"}],
        "annotations": [{"id": i, "image_id": i, "category_id": 1, "bbox": BOX} for i in (1, 2)],
    }
    (tmp_path / "coco.json").write_text(json.dumps(data_set))
    given = (pictures, tmp_path / "coco.json", tmp_path / "out")
    assert "match=number" in recipe("augment", *given, status=1)
    assert not any((tmp_path / "out").iterdir())
    recipe("augment", "--match=number", *given)
    assert len(COCO(tmp_path / "out/annotations.json").anns) == 2


def test_augment_yolo(pictures, tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.txt").write_text(f"1 0.5 {65 / 120} 0.4 {50 / 120}\n")
    (tmp_path / "labels/classes.txt").write_text("other\nbox\n")
    recipe("augment", pictures, tmp_path / "labels", tmp_path / "out")
    label, *shares = np.loadtxt(tmp_path / "out/labels/000000.txt")
    x, y, w, h = np.multiply(shares, [200, 120, 200, 120])
    assert label == 1
    assert (x - w / 2, y - h / 2, w, h) == pytest.approx(
        bright_box(tmp_path / "out/images/000000.jpg"), abs=2.5
    )
    assert (tmp_path / "out/labels/000001.txt").read_text() == ""
    assert (tmp_path / "out/labels/classes.txt").read_text() == "other\nbox\n"


def test_augment_tells_what_it_changes(pictures, tmp_path):
    Image.fromarray(np.zeros((120, 200), np.uint16)).save(pictures / "c.png")
    urls = {"coco_url": "val2017/a.png", "flickr_url": "photos/1.png"}
    inside = {"id": 1, "category_id": 1, "bbox": BOX, "attributes": {"x": 1}}
    outside = {"id": 2, "category_id": 1, "bbox": [900, 900, 5, 5]}
    data_set = {
        "images": [{"id": 1, **urls}],
        "annotations": [{"image_id": 1, "segments_info": [inside, outside]}],
    }
    (tmp_path / "set.json").write_text(json.dumps(data_set))
    said = recipe("augment", pictures, tmp_path / "set.json", tmp_path / "out")
    assert "1 of 2 objects were left out" in said and "masks are left behind" in said
    assert said.count("more than 8 bits") == 1 and said.count("WARNING") == 2
    sources = (tmp_path / "out/sources.jsonl").read_text().splitlines()
    assert [json.loads(line)["name"] for line in sources] == ["a", "b", "c"]
    image = COCO(tmp_path / "out/annotations.json").imgs[1]
    assert image["coco_url"] == "000000.jpg" and "flickr_url" not in image


def test_augment_takes_the_task_of_upright_oriented_boxes(pictures, tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.txt").write_text("0 .4 .3 .6 .3 .6 .6 .4 .6\n")
    given = (pictures, tmp_path / "labels")
    assert "yolo-task=obb" in recipe("augment", *given, tmp_path / "guessed")
    assert not recipe("augment", "--yolo-task=obb", "--yolo-extras=none", *given, tmp_path / "out")
    assert "task: obb" in (tmp_path / "out/data.yaml").read_text()


def test_crop_people(pictures, tmp_path):
    (tmp_path / "gt.txt").write_text(
        "2,7,60,40,80,50,1,1,1\n2,8,0,0,9,9,0,7,1\n2,9,0,0,20,20,1,1,1"
    )
    recipe("crop-people", pictures, tmp_path / "gt.txt", tmp_path / "out")
    listed = rows(tmp_path / "out/crops.csv")
    assert [(row["frame"], row["name"], row["id"]) for row in listed] == [
        ("0", "b_0", "7"),
        ("1", "b_1", "9"),
    ]
    assert [float(listed[0][key]) for key in "xywh"] == list(BOX)
    white, black = (np.array(Image.open(path)) for path in sorted(tmp_path.glob("out/*.jpg")))
    assert white.shape == black.shape == (256, 128, 3)
    assert white[30:-30, 15:-15].min() > 230 and black.max() < 25


def test_blur(pictures, tmp_path):
    recipe("blur", pictures / "a.png", tmp_path / "out.png")
    disk = np.hypot(*np.mgrid[-31:32, -31:32]) <= 31
    source = np.array(Image.open(pictures / "a.png").convert("L"), float)
    expected = cv2.filter2D(source, -1, disk / disk.sum())
    assert np.abs(np.array(Image.open(tmp_path / "out.png").convert("L")) - expected).max() <= 1.5

    recipe("blur", pictures / "a.png", tmp_path / "out.mkv", "gaussian:9")
    _, frame = cv2.VideoCapture(str(tmp_path / "out.mkv")).read()
    assert np.abs(frame[..., 1] - ndimage.gaussian_filter(source, 9, mode="mirror")).mean() < 3


def test_blur_people(tmp_path):
    source = np.random.default_rng(0).integers(0, 256, (120, 200, 3), np.uint8)
    Image.fromarray(source).save(tmp_path / "in.png")
    (tmp_path / "found.csv").write_text("x,y,w,h,label\n-5,10,45,50,person\n100,0,50,50,car\n")
    given = [tmp_path / name for name in ("in.png", "found.csv", "out.png")]
    assert "WARNING" not in recipe("blur-people", *given, "person")
    made = np.array(Image.open(given[2]).convert("RGB"))
    want = ndimage.gaussian_filter(source.astype(float), (15, 15, 0), mode="mirror")
    assert np.abs(made - want)[10:60, :40].max() <= 1.5
    made[10:60, :40] = source[10:60, :40]
    assert np.array_equal(made, source)
    recipe("blur-people", *given)
    assert np.array(Image.open(given[2]).convert("RGB"))[:50, 100:150].std() < 5


def save_on_its_side(path, picture):
    """As a phone saves a photo or a video that is to be turned clockwise."""
    if path.suffix == ".jpg":
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6
        Image.fromarray(picture).save(path, exif=exif)
        return
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"jpeg"), 25, picture.shape[1::-1])
    video.write(picture)
    video.release()
    data = bytearray(path.read_bytes())
    matrix = data.rindex(b"tkhd") + 44
    struct.pack_into(">9i", data, matrix, 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    path.write_bytes(data)


@pytest.mark.parametrize("name", ["IMG_0042.jpg", "in.mov"])
@pytest.mark.parametrize("options", [[], ["--on-orientation=ignore"]])
def test_blur_people_turns_its_input_upright(tmp_path, name, options):
    stored = np.dstack([np.random.default_rng(0).integers(0, 256, (64, 96), np.uint8)] * 3)
    save_on_its_side(tmp_path / name, stored)
    (tmp_path / "found.csv").write_text("frame,x,y,w,h\n0,0,0,32,32\n")
    recipe("blur-people", *options, *(tmp_path / it for it in (name, "found.csv", "out.mkv")))
    made = cv2.VideoCapture(str(tmp_path / "out.mkv")).read()[1]
    want = stored if options else np.rot90(stored, -1)
    assert made.shape == want.shape
    assert made[:32, :32].std() < 5
    assert np.corrcoef(made[32:].ravel(), want[32:].ravel())[0, 1] > 0.9


def test_zone_occupancy(tmp_path):
    (tmp_path / "zones.csv").write_text('name,polygon\ndoor,"0,0,640,0,0,480"\n')
    (tmp_path / "found.csv").write_text(
        "frame,x,y,w,h,label\n0,10,10,20,50,person\n0,250,150,20,50,person\n2,10,10,20,50,dog\n"
    )
    camera = "videotestsrc num-buffers=5 ! video/x-raw,width=320,height=240,framerate=2/1"
    detector = ["!", "regionattach", f"location={tmp_path}/found.csv"]
    options = ["--reference-size=640x480", "--source-name=hall"]
    files = [tmp_path / "zones.csv", tmp_path / "out.csv"]
    recipe("zone-occupancy", *options, *files, camera, *detector)
    counts = [row for row in rows(files[1]) if row["channel"].startswith("count")]
    assert [(row["frame"], row["channel"], row["sum"]) for row in counts] == [
        ("0", "count:person", "1"),
        ("0", "count", "1"),
        ("2", "count:dog", "1"),
        ("2", "count", "1"),
        ("4", "count", "0"),
    ]
    assert {(row["label"], row["source"], row["clock"]) for row in counts} == {
        ("door", "hall", "host")
    }


ODD_NAMES = ["a\\b", "a\tname=b\n! c\\\" 'd' %d & (e)", '"a"', "NULL"]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_paths_are_not_pipeline_text(pictures, tmp_path, monkeypatch, name):
    monkeypatch.chdir(pictures)
    (pictures / "a.png").rename(name)
    recipe("blur", name, f"{name}.png", "disk:1")
    assert {path.name for path in pictures.iterdir()} == {name, f"{name}.png", "b.jpg"}
    assert bright_box(pictures / f"{name}.png") == BOX


def test_odd_paths_in_the_other_recipes(pictures, tmp_path):
    odd = tmp_path / "".join(ODD_NAMES)
    odd.mkdir()
    pictures = pictures.rename(odd / "pictures")
    (odd / "gt.txt").write_text("1,7,60,40,80,50,1,1,1\n")
    (odd / "labels").mkdir()
    (odd / "labels/a.txt").write_text("0 0.5 0.5 0.4 0.4\n")
    (odd / "zones.csv").write_text("x,y,w,h\n0,0,10,20\n")
    recipe("crop-people", pictures, odd / "gt.txt", odd / "crops")
    recipe("augment", pictures, odd / "labels", odd / "more")
    recipe("letterbox", pictures, 100, odd / "boxes.csv", "regionattach rois=40,40,9,9")
    recipe("zone-stats", odd / "zones.csv", odd / "sums.csv", "videotestsrc num-buffers=1")
    assert (odd / "crops/000000.jpg").exists() and (odd / "more/images").is_dir()
    assert len(rows(odd / "boxes.csv")) == 2 and len(rows(odd / "sums.csv")) == 3
    assert "ends in a backslash" in recipe("blur", pictures, odd / "out\\", status=1)


@pytest.mark.parametrize(
    "name",
    [
        "zone-occupancy",
        "blur-people",
        "zone-stats",
        "letterbox",
        "augment",
        "crop-people",
        "blur",
        "undistort",
    ],
)
def test_help(name):
    assert f"pipelines/{name} " in recipe(name, "--help") == recipe(name, status=2)


def test_a_launcher_that_hangs_after_an_error_still_gives_the_status_1(tmp_path):
    launcher = tmp_path / "gst-launch-1.0"
    launcher.write_text("#!/bin/bash\necho 'ERROR: from element x' >&2\nexec sleep 120\n")
    launcher.chmod(0o755)
    script = 'source "$0"; PATH=$1:$PATH gst_launch fakesrc'
    command = ["bash", "-c", script, ROOT / "pipelines/support/setup.sh", tmp_path]
    assert subprocess.run(command, capture_output=True).returncode == 1
