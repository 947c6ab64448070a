# SPDX-License-Identifier: LGPL-2.1-or-later
"""affinewarp's bird's-eye view, orientation tag and antialiasing."""

import cv2
import numpy as np
import pytest
import torch
from grids import SIZE, ramps
from pipeline import Gst, pack, playing, run, tensor_caps, through, unpack, video_caps
from test_gridwarp_regions import mask_of, moved
from test_regionmerge import boxes_of
from torch.nn.functional import interpolate
from torchvision.transforms.v2 import functional as torchvision

RNG = np.random.default_rng(0)
# A road whose edges meet at the height 40. The view also holds the ground behind the camera.
ROAD = np.float32([[70, 50], [90, 50], [150, 110], [10, 110]])
PLAN = np.float32([[70, 10], [90, 10], [90, 40], [70, 40]])
BEHIND = 45


def listed(points):
    return ";".join(f"{x},{y}" for x, y in points)


VIEW = f'affinewarp from-points="{listed(ROAD)}" to-points="{listed(PLAN)}"'


def test_four_pairs_equal_torchvisions_perspective():
    picture = RNG.uniform(0, 255, (3, 12, 16)).astype(np.float32)
    start, end = [[1, 2], [15, 0], [13, 11], [0, 12]], [[0, 0], [16, 0], [16, 12], [0, 12]]
    want = torchvision.perspective(torch.from_numpy(picture).double(), start, end)
    for to in (f'to-points="{listed(end)}"', ""):
        line = f'affinewarp from-points="{listed(start)}" {to}'
        np.testing.assert_allclose(
            through(line, picture, tensor_caps(picture, "chw"))[0], want, atol=0.03
        )


@pytest.mark.parametrize("border", ["constant", "replicate", "wrap"])
def test_the_fill_lies_beyond_the_horizon(border):
    given = ramps(SIZE) + 0.5
    got = through(f"{VIEW} fill=-7 border={border}", given, tensor_caps(given, "hwc"))[0]
    want = cv2.perspectiveTransform(given, cv2.getPerspectiveTransform(PLAN, ROAD))
    in_picture = (np.minimum(want, SIZE - want) > 0.5).all(-1)
    assert in_picture[BEHIND:].sum() > 1000  # where the matrix alone would show the sky
    assert (got[BEHIND:] == -7).all()
    np.testing.assert_allclose(
        got[:BEHIND][in_picture[:BEHIND]], want[:BEHIND][in_picture[:BEHIND]], atol=0.01
    )


def test_chroma_has_the_fill_beyond_the_horizon_too():
    (frame,) = run(f"videotestsrc num-buffers=1 ! {video_caps('NV12', *SIZE)} ! {VIEW}").frames
    assert (frame[0][BEHIND:] == 16).all()
    assert (np.array(frame[1:])[:, (BEHIND + 1) // 2 :] == 128).all()


def test_nothing_of_an_object_lies_beyond_the_horizon(tmp_path):
    cloud = {"bbox": [60, 5, 40, 20]}
    pole = {
        "bbox": [78, 10, 4, 100],
        "keypoints": [80, 110, 2, 80, 15, 2, 80, 50, 2],
        "segmentation": [[78, 10, 82, 10, 82, 110, 78, 110]],
    }
    (box,) = moved(tmp_path, VIEW, cloud, pole)
    assert (box["y"], box["h"]) == pytest.approx((0, 40))
    assert box["keypoints"] == pytest.approx([80, 40, 2, 0, 0, 0, 80, 10, 2])
    (polygon,) = box["segmentation"]
    assert max(polygon[1::2]) == pytest.approx(40)
    attach = f"regionattach location={tmp_path}/set.json"
    (sample,) = run(
        f"videotestsrc num-buffers=1 ! {video_caps('RGB', *SIZE)} ! {attach} ! {VIEW}"
    ).samples
    assert mask_of(sample)[:40].any()
    assert not mask_of(sample)[40:].any()


def test_the_way_back_does_not_reach_the_sky():
    ids = np.full(SIZE[::-1], 3, np.uint8)
    line = f"labeldec ! {VIEW} ! labeldec coordinates=source"
    (got,) = through(line, [ids], video_caps("GRAY8", *SIZE))
    assert (got[:47] == 255).all()
    assert (got[50:] == 3).all()


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        (
            "from-points=0,0,9,0,5,5,1,10",
            "from-points: the points 9,0 and 5,5 and 1,10 lie on one line",
        ),
        ("to-points=0,0,0,0,5,5,1,9", "to-points: the points 0,0 and 0,0 and 5,5 lie on one line"),
        ("from-points=0,0,9,0,9,9", "four points"),
        ("from-points=0,0,9,0,0,9,9,9", "List both sets in the same order"),
        ("from-points=0,0,9,0,9,9,0,9 matrix=1,0,0,0,1,0", "matrix cannot be set together"),
    ],
)
def test_wrong_points_are_refused(properties, words):
    with pytest.raises(RuntimeError, match=words):
        run(f"videotestsrc num-buffers=1 ! affinewarp {properties}")


@pytest.mark.parametrize("name", ["from-points", "to-points"])
@pytest.mark.parametrize(
    ("points", "words"),
    [(ROAD / SIZE, "look like shares"), (ROAD * 6, "outside the frame of 160x120"), (ROAD, None)],
)
def test_points_for_another_frame_draw_a_warning(name, points, words):
    source = f"videotestsrc num-buffers=2 ! {video_caps('GRAY8', *SIZE)}"
    warnings = run(f'{source} ! affinewarp {name}="{points.tolist()}"').warnings
    assert [words in warning for warning in warnings] == ([True] if words else [])


@pytest.mark.parametrize("flip", ["", "flip-"])
@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_the_orientation_tag_is_followed_once_as_videoflip_follows_it(flip, angle):
    source = (
        f"videotestsrc num-buffers=1 ! {video_caps('RGB', 40, 30, ',pixel-aspect-ratio=4/3')} ! "
        f'taginject tags="image-orientation={flip}rotate-{angle}"'
    )
    follow = "affinewarp follow-orientation=true"
    got, want = (
        run(f"{source} ! {it}") for it in (f"{follow} ! {follow}", "videoflip video-direction=auto")
    )
    np.testing.assert_array_equal(got.frames, want.frames)
    assert (
        f"pixel-aspect-ratio=(fraction){'3/4' if angle % 180 else '4/3'}"
        in got.samples[0].get_caps().to_string()
    )
    np.testing.assert_array_equal(run(f"{source} ! affinewarp").frames, run(source).frames)


def test_a_new_tag_turns_the_next_frame_and_its_box_before_the_rest():
    picture, caps = RNG.integers(0, 256, (30, 40), np.uint8), video_caps("GRAY8", 40, 30)
    with playing(
        f"appsrc name=in format=time caps={caps} ! regionattach name=first rois=0,0,4,2 ! "
        "affinewarp follow-orientation=true flip=vertical ! appsink name=out sync=false"
    ) as running:
        for turns, box in [(0, [0, 28, 4, 2]), (1, [28, 36, 2, 4]), (0, [0, 28, 4, 2])]:
            tags = Gst.TagList.new_from_string(f"taglist,image-orientation=rotate-{90 * turns}")
            source = running.pipeline.get_by_name("in")
            source.send_event(Gst.Event.new_tag(tags))
            source.emit("push-buffer", pack([picture], caps))
            sample = running.pull()
            np.testing.assert_array_equal(unpack(sample)[0], np.rot90(picture, -turns)[::-1])
            assert boxes_of(sample)["xywh"].tolist() == [box]


@pytest.mark.parametrize("method", ["bilinear", "bicubic"])
def test_an_antialiased_shrink_equals_torchs(method):
    picture = RNG.uniform(0, 255, (3, *SIZE[::-1])).astype(np.float32)
    line = f"affinewarp antialias=true method={method} matrix=0,0.5,0,0.25,0,0 width=60 height=40"
    want = interpolate(
        torch.from_numpy(picture).double()[None], (60, 40), mode=method, antialias=True
    )
    got = through(line, picture, tensor_caps(picture, "chw"))
    np.testing.assert_allclose(got, want.transpose(2, 3), atol=0.03)


@pytest.mark.parametrize(
    "warp", ["angle=20 random-scale=0.2,0.3", "to-points=60,45,100,40,100,80,60,75"]
)
def test_antialiasing_turns_fine_stripes_into_grey(warp):
    stripes = np.resize(np.uint8([0, 255]), SIZE[::-1])
    for antialias in (False, True):
        line = f"affinewarp {warp} antialias={antialias}"
        for (frame,) in run(line, [[stripes]] * 3, video_caps("GRAY8", *SIZE)).frames:
            # A triangle filter, torch's too, lets about a tenth of this frequency through.
            contrast = np.abs(frame[54:66, 70:90] / 127.5 - 1).max()
            assert contrast < 0.15 if antialias else contrast > 0.8


@pytest.mark.parametrize("warp", ["angle=20", "scale=1.5", "scale=0.3 content=labels"])
def test_antialiasing_leaves_alone_what_does_not_shrink_and_labels(warp):
    frame, caps = [RNG.integers(0, 256, SIZE[::-1], np.uint8)], video_caps("GRAY8", *SIZE)
    got, want = (through(f"affinewarp {warp} antialias={it}", frame, caps) for it in (True, False))
    np.testing.assert_array_equal(got, want)
