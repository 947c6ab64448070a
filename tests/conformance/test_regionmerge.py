# SPDX-License-Identifier: LGPL-2.1-or-later
"""regionmerge brings a branch's boxes and masks back to the original frames."""

import json

import numpy as np
import pytest
from masks import blobs, save
from pipeline import Gst, launch, playing, run, table

BOX = np.dtype(
    [
        ("xywh", "4f8"),
        ("confidence", "f8"),
        ("id", "i8"),
        ("rest", "u4"),
        ("instance", "u2"),
        ("crowd", "u2"),
    ]
)
VIDEO = "videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=200,height=100,framerate=30/1"
LETTERBOX = "regionresize width=50 height=50 fit=letterbox"
CROPS = "regionresize per-region=true width=10 height=10"


def line(source, branch, properties=""):
    return (
        f"{source} ! tee name=t t. ! queue ! m.video t. ! queue ! {branch} ! m.regions "
        f"regionmerge name=m {properties}"
    )


def boxes_of(sample):
    meta = sample.get_buffer().get_custom_meta("VisionOpsRegions")
    return table(meta.get_structure(), "boxes", BOX) if meta else np.zeros(0, BOX)


def places(done):
    assert not done.warnings
    return [boxes_of(sample)["xywh"].round(6).tolist() for sample in done.samples]


@pytest.mark.parametrize(
    ("branch", "found", "want"),
    [
        (LETTERBOX, "5,17,10,5;0,0,50,10;40,30,20,20", [[20, 20, 40, 20], [160, 72, 40, 28]]),
        (f"{LETTERBOX} crop=100,0,100,50", "5,17,10,5;0,0,50,10", [[110, 10, 20, 10]]),
        (f"{LETTERBOX} ! other/tensors,types=float32", "5,17,10,5", [[20, 20, 40, 20]]),
        ("affinewarp flip=horizontal", "0,0,10,20", [[190, 0, 10, 20]]),
        ("affinewarp angle=90 expand=true", "0,0,10,20", [[0, 90, 20, 10]]),
        ("videoscale ! video/x-raw,width=100,height=50", "1,2,3,4", [[2, 4, 6, 8]]),
        (
            "regionresize crop=9,9,80,80 ! affinewarp angle=30 ! affinewarp angle=-30",
            "30,30,5,5",
            [[39, 39, 5, 5]],
        ),
        ("identity", "1,2,3,4", [[1, 2, 3, 4]]),
    ],
)
def test_new_boxes_come_back_and_old_ones_are_not_doubled(branch, found, want):
    own = [[30.5, 20, 100, 40], [-10, 50, 40, 80]]
    source = f'{VIDEO} ! regionattach rois="30.5,20,100,40;-10,50,40,80"'
    assert places(run(line(source, f'{branch} ! regionattach rois="{found}"'))) == [own + want] * 3


@pytest.mark.parametrize("pairing", ["auto", "order", "name"])
@pytest.mark.parametrize("live", [False, True])
def test_any_number_of_crops_join_their_frame(tmp_path, pairing, live):
    own = [[], [[0, 0, 20, 20], [100, 50, 40, 40]], [], [], [[50, 0, 10, 10]], []]
    rows = [f"{n},{x},{y},{w},{h}" for n, frame in enumerate(own) for x, y, w, h in frame]
    (tmp_path / "boxes.csv").write_text("\n".join(["frame,x,y,w,h", *rows, ""]))
    save(tmp_path / "frames", np.zeros((6, 100, 200), np.uint8))
    source = VIDEO.replace("buffers=3", f"buffers=6 is-live={live}")
    if pairing == "name":
        source = f"foldersrc location={tmp_path}/frames ! pngdec ! identity sync={live}"
    source += f" ! regionattach location={tmp_path}/boxes.csv match=number"
    properties = f"pairing={pairing} latency={10 * Gst.SECOND}"
    done = run(line(source, f"{CROPS} ! regionattach rois=5,0,5,5", properties))
    halves = [[[x + w / 2, y, w / 2, h / 2] for x, y, w, h in frame] for frame in own]
    assert places(done) == [old + new for old, new in zip(own, halves, strict=True)]


@pytest.mark.parametrize("branch", [CROPS, f"queue ! {CROPS}", f"{CROPS} ! {CROPS}"])
def test_crops_need_no_queue_before_the_video(branch):
    source = f'{VIDEO} ! regionattach rois="0,0,20,20;50,0,20,20;100,0,20,20" ! tee name=t'
    found = f"t. ! {branch} ! regionattach rois=5,0,5,5 ! m.regions"
    done = run(f"{source} t. ! m.video {found} regionmerge name=m")
    assert [len(boxes) for boxes in places(done)] == [6, 6, 6]


def test_crops_that_block_their_own_frame_are_an_error():
    source = f'{VIDEO} ! regionattach rois="0,0,20,20;50,0,20,20" ! tee name=t'
    done = launch(f"{source} t. ! {CROPS} ! m.regions t. ! m.video regionmerge name=m ! fakesink")
    assert "each branch of the tee with a queue" in done.stderr


def test_untimed_frames_without_crops_keep_the_order(tmp_path):
    (tmp_path / "boxes.csv").write_text("frame,x,y,w,h\n1,0,0,20,20\n3,20,0,20,20\n")
    (tmp_path / "raw").write_bytes(bytes(4 * 64 * 32))
    source = (
        f"filesrc location={tmp_path}/raw ! rawvideoparse format=gray8 width=64 height=32 ! "
        f"regionattach name=a location={tmp_path}/boxes.csv"
    )

    def forget_time(_pad, info):
        info.get_buffer().pts = Gst.CLOCK_TIME_NONE
        return Gst.PadProbeReturn.OK

    def prepare(pipeline):
        pad = pipeline.get_by_name("a").get_static_pad("src")
        pad.add_probe(Gst.PadProbeType.BUFFER, forget_time)

    branch = f"{CROPS} ! regionattach rois=0,0,5,5"
    with playing(f"{line(source, branch)} ! appsink name=out sync=false", prepare) as running:
        running.samples.extend(iter(running.pull, None))
    assert [boxes[1:] for boxes in places(running)] == [[], [[0, 0, 10, 10]], [], [[20, 0, 10, 10]]]


def test_the_labels_of_crops_make_one_class_mask(tmp_path):
    masks = blobs(2, range(4), (100, 200))[0]
    save(tmp_path, masks)
    source = f'foldersrc location={tmp_path} ! pngdec ! regionattach rois="0,0,20,20;10,10,40,40"'
    branch = "regionresize per-region=true width=40 height=40 method=nearest-exact ! labeldec"
    done = run(f"{line(source, branch)} ! maskextract")
    want = np.full_like(masks, 255)
    for part in np.s_[:, :20, :20], np.s_[:, 10:50, 10:50]:
        want[part] = masks[part]
    np.testing.assert_array_equal(np.array(done.frames)[:, 0], want)
    assert not done.warnings


def coco(path, size, x, y, w, h):
    outline = [x, y, x + w, y, x + w, y + h, x, y + h]
    found = {"id": 1, "category_id": 1, "bbox": [x, y, w, h], "segmentation": [outline]}
    pictures = [{"id": n, "width": size[0], "height": size[1]} for n in range(1, 4)]
    annotations = [found | {"image_id": n} for n in range(1, 4)]
    path.write_text(json.dumps({"images": pictures, "annotations": annotations}))
    return f"regionattach location={path} match=number"


def test_objects_get_ids_of_their_own(tmp_path):
    source = f"{VIDEO} ! {coco(tmp_path / 'own.json', (200, 100), 101, 11, 30, 30)}"
    branch = f"{LETTERBOX} ! {coco(tmp_path / 'found.json', (50, 50), 5, 17, 10, 5)}"
    boxes = boxes_of(run(line(source, branch)).samples[0])
    assert boxes["instance"].tolist() == [1, 2]
    want = np.zeros((100, 200))
    want[11:41, 101:131], want[20:40, 20:60] = 1, 2
    np.testing.assert_array_equal(run(f"{line(source, branch)} ! maskextract").frames[0][0], want)
