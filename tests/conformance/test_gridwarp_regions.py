# SPDX-License-Identifier: LGPL-2.1-or-later
"""Boxes, masks and points follow gridwarp, and find their way back through it."""

import json

import cv2
import numpy as np
import pytest
from grids import CAMERA, COEFFICIENTS, LENS, SIZE, elastic_map, lens_map, ramps, saved, undistorted
from masks import blobs, full_matrix, save, sklearn_matrix
from pipeline import playing, run, table, video_caps
from scipy import ndimage
from shapes import coco_file, points_of
from test_regionmerge import boxes_of
from test_way_back import LETTERBOX, decoded, prepared

FRAMES = f"videotestsrc num-buffers=1 ! {video_caps('GRAY8', *SIZE)}"
TRIANGLE = [30, 20, 130, 24, 60, 100]
PERSON = {
    "bbox": [30, 20, 100, 80],
    "keypoints": [40, 25, 2, 120.5, 30.25, 1, 1, 1, 2],
    "segmentation": [TRIANGLE],
}


def moved(tmp_path, elements, *objects, log=""):
    source = f"{FRAMES} ! regionattach location={coco_file(tmp_path, *objects, size=SIZE)}"
    done = run(f"{source} ! {elements} ! regionlog shapes=keep location={tmp_path}/log.jsonl {log}")
    assert done.warnings == []
    return json.loads((tmp_path / "log.jsonl").read_text())["rois"]


def mask_of(sample):
    fields = sample.get_buffer().get_custom_meta("VisionOpsMask").get_structure()
    ids = table(fields, "data", f"u{fields.get_value('depth') // 8}")
    return ids.reshape(fields.get_value("height"), -1)


def outline_of(x, y, width, height):
    steps = np.linspace(0, 1, 400)[:, None]
    corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
    return np.concatenate(
        [a + steps * (b - a) for a, b in zip(corners, np.roll(corners, -1, 0), strict=True)]
    )


def distorted(points):
    rays = (np.reshape(points, (-1, 2)) - 0.5 - CAMERA[:2, 2]) / CAMERA.diagonal()[:2]
    arguments = np.zeros(3), np.zeros(3), CAMERA, np.array(COEFFICIENTS[:5])
    return cv2.projectPoints(np.c_[rays, np.ones(len(rays))], *arguments)[0].reshape(-1, 2) + 0.5


def envelope(points):
    return [*points.min(0), *np.ptp(points, axis=0)]


def random_objects(rng):
    """Rectangles fill their boxes to the corners, which is the hardest case. Some touch an edge."""
    objects = []
    for _ in range(6):
        x, y = (max(int(rng.integers(-15, side - 1)), 0) for side in SIZE)
        right, bottom = np.minimum(
            rng.integers(1, rng.choice([4, 60]), 2) + np.array([x, y]), SIZE
        ).tolist()
        outline = [x, y, right, y, right, bottom, x, bottom]
        objects.append({"bbox": [x, y, right - x, bottom - y], "segmentation": [outline]})
    return objects


@pytest.mark.parametrize("seed", range(30))
def test_boxes_enclose_their_masks_after_random_elastic_warps(tmp_path, seed):
    """The stronger of these warps fold the picture over many times."""
    rng = np.random.default_rng(seed)
    alpha, sigma = 10 ** rng.uniform(1, 3), rng.uniform(1, 12)
    path = coco_file(tmp_path, *random_objects(rng), size=SIZE)
    attach = f"{FRAMES} ! regionattach location={path}"
    warp = f"gridwarp elastic-alpha={alpha} elastic-sigma={sigma} seed={seed}"
    (before,), (after,) = (run(line).samples for line in (attach, f"{attach} ! {warp}"))
    positions = elastic_map(alpha, sigma, seed).astype(np.float32)
    ids = mask_of(after)
    assert (ids != cv2.remap(mask_of(before), positions, None, cv2.INTER_NEAREST)).mean() < 1e-3
    boxes = {box["instance"]: box["xywh"] for box in boxes_of(after)}
    assert ids.any()
    assert set(np.unique(ids)) - {0} <= set(boxes)
    largest_shift = np.abs(positions - ramps(SIZE)).max()
    for box in boxes_of(before):
        if box["instance"] not in boxes:
            continue
        x, y, width, height = boxes[box["instance"]]
        rows, columns = np.nonzero(ids == box["instance"])
        assert ((columns + 0.5 > x) & (columns + 0.5 < x + width)).all()
        assert ((rows + 0.5 > y) & (rows + 0.5 < y + height)).all()
        assert (np.array([width, height]) <= box["xywh"][2:] + 2 * largest_shift + 2).all()


def test_shapes_go_where_opencv_undistorts_them(tmp_path):
    corners = [60, 40, 90, 50, 87, 59, 57, 49]
    person, ship = moved(tmp_path, f"gridwarp {LENS}", PERSON, {"poly": corners})
    want = envelope(undistorted(outline_of(*PERSON["bbox"])))
    assert [person[key] for key in "xywh"] == pytest.approx(want, abs=0.01)
    keypoints = points_of(person["keypoints"], 3)
    assert keypoints[:2, :2] == pytest.approx(undistorted([40, 25, 120.5, 30.25]), abs=0.01)
    assert keypoints[:, 2].tolist() == [2, 1, 0]
    assert points_of(ship["poly"]) == pytest.approx(undistorted(corners), abs=0.01)
    # The middles of the curved edges must lie on the triangle too, and not only the corners.
    polygon = points_of(person["segmentation"])
    triangle = points_of(TRIANGLE).astype(np.float32)
    for point in distorted((polygon + np.roll(polygon, 1, 0)) / 2):
        assert abs(cv2.pointPolygonTest(triangle, tuple(point), True)) < 0.02


def test_keypoints_stay_on_their_pixels_in_an_elastic_warp(tmp_path):
    points = np.random.default_rng(0).uniform(20, 100, (40, 3, 2))
    objects = [
        {"bbox": [20, 20, 80, 80], "keypoints": np.c_[p, [2] * 3].ravel().tolist()} for p in points
    ]
    found = moved(tmp_path, "gridwarp elastic-alpha=150", *objects)
    places = np.concatenate([points_of(each["keypoints"], 3)[:, :2] for each in found])
    shown = [
        ndimage.map_coordinates(plane, (places[:, ::-1] - 0.5).T, order=1) + 0.5
        for plane in elastic_map(150, 5).transpose(2, 0, 1)
    ]
    assert np.transpose(shown) == pytest.approx(points.reshape(-1, 2), abs=0.01)


@pytest.mark.parametrize("share", [0.3, 0.7])
def test_a_map_that_mirrors_and_crops_moves_shapes_as_a_matrix_does(tmp_path, share):
    path = saved(tmp_path, ramps(SIZE)[:, 79::-1])
    got = moved(tmp_path, f"gridwarp map-location={path} min-visibility={share}", PERSON)
    line = f"affinewarp matrix=-1,0,80,0,1,0 width=80 min-visibility={share}"
    want = moved(tmp_path, line, PERSON)
    assert len(got) == len(want) == (share < 0.5)
    for ours, theirs in zip(got, want, strict=True):
        for key in ("x", "y", "w", "h", "keypoints"):
            assert ours[key] == pytest.approx(theirs[key], abs=1e-3)


def test_a_box_that_a_map_shows_twice_holds_both_copies(tmp_path):
    path = saved(tmp_path, np.tile(ramps(SIZE)[:, :80], (1, 2, 1)))
    boxes = [{"bbox": [10, 20, 30, 40]}, {"bbox": [100, 20, 30, 40]}]
    (box,) = moved(tmp_path, f"gridwarp map-location={path}", *boxes)
    assert [box[key] for key in "xywh"] == [10, 20, 110, 40]


@pytest.mark.parametrize(
    "warp",
    [
        f"gridwarp {LENS}",
        f"regionresize crop=5,5,150,110 ! gridwarp elastic-alpha=60 ! {LETTERBOX}",
        f"gridwarp {LENS} ! affinewarp flip=vertical ! gridwarp elastic-alpha=60 ! videoscale ! "
        "video/x-raw,width=320,height=240",
    ],
)
def test_keypoints_find_the_way_back(tmp_path, warp):
    (person,) = moved(tmp_path, warp, PERSON, log="coordinates=source")
    assert person["keypoints"][:6] == pytest.approx(PERSON["keypoints"][:6], abs=0.01)


def test_regionmerge_distorts_what_a_branch_found():
    branch = f"gridwarp {LENS} ! regionresize width=80 ! regionattach rois=50,5,25,20"
    done = run(
        f"{FRAMES} ! regionattach rois=20,60,30,30 ! tee name=t t. ! queue ! m.video "
        f"t. ! queue ! {branch} ! m.regions regionmerge name=m"
    )
    assert done.warnings == []
    own, found = boxes_of(done.samples[0])["xywh"]
    assert own.tolist() == [20, 60, 30, 30]
    assert found == pytest.approx(envelope(distorted(outline_of(100, 10, 50, 40))), abs=0.02)


def lens_places():
    """Where each source pixel lies in the undistorted frame, and how far inside that it is."""
    places = undistorted(ramps(SIZE).astype(float) + 0.5).reshape(*SIZE[::-1], 2)
    return places, np.minimum(places, SIZE - places).min(-1)


def test_labels_find_the_way_back(tmp_path):
    (ids,), _ = blobs(1, range(5), SIZE[::-1])
    source = f"foldersrc location={save(tmp_path, [ids])} ! labeldec"
    done = run(f"{source} ! gridwarp {LENS} ! labeldec coordinates=source")
    assert done.warnings == []
    places, depth = lens_places()
    warped = cv2.remap(ids, lens_map(), None, cv2.INTER_NEAREST)
    want = cv2.remap(warped, (places - 0.5).astype(np.float32), None, cv2.INTER_NEAREST)
    ((got,),) = done.frames
    assert (got != want)[depth > 0.01].mean() < 1e-3
    assert (got[depth < -0.01] == 255).all()
    assert (got == ids)[depth > 0].mean() > 0.97


def test_logits_find_the_way_back_past_a_letterbox():
    """The two classes meet on a slanted line, and a third one fills the padding."""
    x, y = ramps((16, 16)).transpose(2, 0, 1) + 0.5
    logits = np.stack([x - y / 2, 0 * x + 4.2, np.where(abs(y - 8) > 6, 1e4, -1e4)]).astype("f4")
    done = decoded(logits, [prepared(f"gridwarp {LENS} ! {LETTERBOX}", *SIZE)])
    ((got,),) = done.frames
    places, depth = lens_places()
    margin = places[..., 0] / 10 - (places[..., 1] / 10 + 2) / 2 - 4.2
    assert (got == (margin < 0))[(depth > 5) & (abs(margin) > 0.08)].all()
    assert (got[depth > 0.01] < 2).all()
    assert (got[depth < -0.01] == 255).all()


def test_a_crop_of_a_warped_frame_is_merged_as_a_mask(tmp_path):
    (ids,), _ = blobs(1, range(1, 5), SIZE[::-1])
    done = run(
        f"foldersrc location={save(tmp_path, [ids])} ! labeldec ! tee name=t t. ! queue ! m.video "
        f"t. ! queue ! gridwarp {LENS} ! regionresize crop=90,10,60,50 ! m.regions "
        "regionmerge name=m"
    )
    got, (places, _) = mask_of(done.samples[0]), lens_places()
    depth = np.minimum(places - (90, 10), (150, 60) - places).min(-1)
    assert (got == ids)[depth > 0.01].mean() > 0.97
    assert np.isin(got[depth < -0.01], [0, 255]).all()


def scored(tmp_path, pred, truth):
    with playing(
        "segconfmat name=m num-classes=5 geometry=source ! appsink name=out sync=false "
        f"foldersrc location={tmp_path}/pred ! labeldec ! {pred} ! m.pred "
        f"foldersrc location={tmp_path}/truth ! labeldec ! {truth} ! m.truth"
    ) as running:
        list(iter(running.pull, None))
        running.read_bus()
        return full_matrix(
            json.loads(running.pipeline.get_by_name("m").get_property("report"))
        ), running.warnings


def test_segconfmat_places_a_pred_on_a_warped_truth(tmp_path):
    truth, pred = blobs(1, range(5), SIZE[::-1])
    save(tmp_path / "truth", truth), save(tmp_path / "pred", pred)
    positions = elastic_map(200, 5).astype(np.float32)
    truth, pred = (
        [cv2.remap(ids[0], positions, None, 0, borderValue=255)] for ids in (truth, pred)
    )
    warp = f"gridwarp map-location={saved(tmp_path, positions)}"
    for pred_warp in (warp, "identity"):
        matrix, warnings = scored(tmp_path, pred_warp, warp)
        assert (matrix == sklearn_matrix(truth, pred, 5)).all()
        assert warnings == []
    assert "covers only a part" in scored(tmp_path, f"gridwarp {LENS}", "identity")[1][0]


def test_the_record_has_no_matrix_that_could_be_mistaken_for_the_way_back():
    (sample,) = run(f"{FRAMES} ! gridwarp {LENS} ! regionresize width=80").samples
    fields = sample.get_buffer().get_custom_meta("VisionOpsSource").get_structure()
    assert (fields.has_field("matrix"), fields.get_value("grids")) == (False, 1)


def test_a_way_back_through_too_many_grids_is_an_error():
    with pytest.raises(RuntimeError, match="way back to the source"):
        run(f"{FRAMES} ! {'gridwarp elastic-alpha=9 ! ' * 4} labeldec coordinates=source")
