# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftconv inside boxes and masks, and with a kernel for each channel, against SciPy and torch."""

from pathlib import Path

import definitions as d
import numpy as np
import pytest
import torch
from attaching import save
from pipeline import Gst, feed, pack, playing, run, table, tensor_caps, through, video_caps
from test_cuda_main_job import CUDA, emulate
from test_zones import inside, logged, touched

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WIDTH, HEIGHT = 301, 203
GREY = video_caps("GRAY8", WIDTH, HEIGHT)
BLUR = "fftconv kernel=disk:3"
# Over two corners and an edge, overlapping, between two centres, and outside.
BOXES = [
    (-9, -4, 30, 21),
    (280.5, 190.2, 90, 90),
    (101, 51, 33, 40),
    (120, 81, 41, 17.1),
    (200.6, 0, 0.3, 9),
    (900, 0, 9, 9),
]
ROIS = 'regionattach rois="' + ";".join(",".join(map(str, box)) for box in BOXES) + '"'


def covered(*boxes):
    y, x = np.indices((HEIGHT, WIDTH))
    masks = [(x + 1 > a) & (x < a + w) & (y + 1 > b) & (y < b + h) for a, b, w, h in boxes]
    return np.any(masks, axis=0) if boxes else np.zeros((HEIGHT, WIDTH), bool)


def assert_filtered(got, mask, caps=GREY, kernel=None, border="reflect101"):
    """Inside the mask as if the whole frame of noise were filtered, and untouched outside."""
    kernel = d.disk(3) if kernel is None else kernel
    for made, plane, grid in zip(got, d.noise_frame(caps), d.grids(caps), strict=True):
        samples = touched(mask, grid) & (not grid.is_alpha)
        assert np.array_equal(made[~samples], plane[~samples])
        want = np.where(samples, d.correlate_on_grid(plane, grid, kernel, border), plane)
        d.assert_close(made, want, grid.top)


def blur(line, caps=GREY, frames=1):
    return run(line, [d.noise_frame(caps)] * frames, caps)


def quietly(line, caps=GREY):
    done = blur(line, caps)
    assert not [text for text in done.warnings if "wholly outside" not in text]
    return done.frames[0]


@pytest.mark.parametrize("apply_to", ["boxes", "background"])
@pytest.mark.parametrize("video_format", ["BGR", "ARGB", "NV12", "I420", "UYVY", "P010_10LE"])
def test_boxes_in_every_plane(video_format, apply_to):
    caps = video_caps(video_format, WIDTH, HEIGHT)
    got = quietly(f"{ROIS} ! {BLUR} apply-to={apply_to}", caps)
    assert_filtered(got, covered(*BOXES) ^ (apply_to == "background"), caps)


@pytest.mark.parametrize("method", ["direct", "fft"])
@pytest.mark.parametrize("border", d.PAD_MODES)
def test_a_box_has_the_frames_border(border, method):
    kernel = np.random.default_rng(0).uniform(0, 1, (14, 23)) ** 9
    kernel[::13, ::22] = 4  # so that the farthest taps count
    np.save("k.npy", kernel / kernel.sum())
    caps = video_caps("NV12", WIDTH, HEIGHT)
    line = f"{ROIS} ! fftconv kernel-location=k.npy apply-to=boxes border={border} method={method}"
    assert_filtered(quietly(line, caps), covered(*BOXES), caps, kernel / kernel.sum(), border)


def test_boxes_that_change_from_frame_to_frame():
    """The last but one frame has too many boxes to filter one by one, and the last has none."""
    frames = [[(5, 7, 20, 30)], [(90, 9, 1, 150), (50, 50, 9, 9), (20, 170, 75, 3)]]
    frames.append([(x, y, 1, 1) for x in range(0, WIDTH, 11) for y in range(0, HEIGHT, 11)])
    rows = [f"{n},{x},{y},{w},{h}\n" for n, boxes in enumerate(frames) for x, y, w, h in boxes]
    save({"b.csv": "frame,x,y,w,h\n" + "".join(rows)})
    done = blur(f"regionattach location=b.csv ! {BLUR} apply-to=boxes", frames=len(frames) + 1)
    for got, boxes in zip(done.frames, [*frames, []], strict=True):
        assert_filtered(got, covered(*boxes))


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ("labels=person", [0, 3]),
        ('labels="15, CAR"', [1, 2, 3]),
        ("labels=person dataset=voc", [0, 2, 3]),
        ("labels=7 dataset=voc", [1, 3]),
    ],
)
def test_labels_choose_the_boxes_and_a_box_without_one_is_filtered(options, chosen):
    boxes, labels = [(70 * i, 20, 30, 40) for i in range(4)], ["Person", "car", "15", ""]
    rows = [f"{x},{y},{w},{h},{label}\n" for (x, y, w, h), label in zip(boxes, labels, strict=True)]
    save({"b.csv": "x,y,w,h,label\n" + "".join(rows)})
    got = quietly(f"regionattach location=b.csv ! {BLUR} apply-to=boxes {options}")
    assert_filtered(got, covered(*(boxes[i] for i in chosen)))


def test_a_label_that_never_matches_draws_a_warning():
    save({"b.csv": "x,y,w,h,label\n0,0,9,9,pedestrian\n"})
    (warning,) = blur(f"regionattach location=b.csv ! {BLUR} apply-to=boxes labels=person").warnings
    assert "nothing has been filtered" in warning and '"pedestrian"' in warning


@pytest.mark.parametrize("apply_to", ["boxes", "mask"])
@pytest.mark.parametrize("name", ["persn", "human"])
def test_one_label_that_never_matches_draws_a_warning(apply_to, name):
    save({"b.csv": "x,y,w,h,label\n0,0,9,9,person\n20,0,9,9,car\n40,0,9,9,dog\n"})
    line = f"regionattach location=b.csv ! {BLUR} apply-to={apply_to} labels={name},car"
    (warning,) = blur(line, frames=2).warnings
    assert f'"{name}"' in warning and '"person", "dog"' in warning and '"car"' not in warning


@pytest.mark.parametrize(
    ("options", "frames"),
    [("labels=persn,car", 2), ("labels=human,car dataset=voc", 2), ("labels=human,car", 302)],
)
def test_a_stream_that_does_not_end_is_warned_too(options, frames):
    save({"b.csv": "x,y,w,h,label\n0,0,9,9,person\n20,0,9,9,car\n"})
    line = f"regionattach location=b.csv ! {BLUR} apply-to=boxes {options}"
    with playing(f"videotestsrc ! {GREY} ! {line} ! appsink name=out max-buffers=1 sync=0") as live:
        for _ in range(frames):
            live.pull()
        live.read_bus()
    (warning,) = live.warnings
    assert "check the spelling" in warning


def test_a_label_that_comes_late_or_leaves_nothing_sharp_draws_no_warning():
    save({"b.csv": "frame,x,y,w,h,label\n0,0,0,9,9,dog\n0,9,0,9,9,car\n1,0,0,9,9,person\n"})
    for labels in "person,car", "person,car,dog,face":
        line = f"regionattach location=b.csv ! {BLUR} apply-to=boxes labels={labels}"
        assert not blur(line, frames=2).warnings


def save_objects():
    """A person whom a car partly hides, and another person who has only a box."""
    person, car, bare = (20, 30, 60, 90), (50, 80, 100, 50), (200, 10, 20, 30)
    objects = [{"label": "person", "bbox": bare}]
    for label, (x, y, w, h) in (("person", person), ("car", car)):
        outline = [[x, y, x + w, y, x + w, y + h, x, y + h]]
        objects.append({"label": label, "bbox": [0, 0, 170, 170], "segmentation": outline})
    save({"a.json": {"frame": 0, "rois": objects}})
    return person, car, bare


@pytest.mark.parametrize("masks", [True, False])
def test_instance_masks_and_polygons(masks):
    person, car, bare = save_objects()
    line = f"regionattach location=a.json masks={masks} ! {BLUR}"
    assert_filtered(quietly(f"{line} apply-to=mask"), covered(person, car, bare))
    assert_filtered(quietly(f"{line} apply-to=mask labels=person"), covered(person, bare))
    sharp = covered(person) if masks else covered(person, bare)
    assert_filtered(quietly(f"{line} apply-to=background labels=person"), ~sharp)


def replace_instances(how):
    """The person has the id 1 and the car 2. In the new mask, the id 1 lies in a corner."""
    corner = (250, 150, 40, 40)
    if how == "maskattach":
        np.save("ids.npy", covered(corner).astype(np.uint8))
        return corner, "m.video foldersrc location=ids.npy ! m.mask maskattach name=m kind=instance"
    outline = [[250, 150, 290, 150, 290, 190, 250, 190]]
    save(
        {
            "b.json": {
                "frame": 0,
                "rois": [{"label": "dog", "bbox": corner, "segmentation": outline}],
            }
        }
    )
    return corner, "regionattach location=b.json masks=true"


@pytest.mark.parametrize("how", ["maskattach", "regionattach"])
def test_boxes_do_not_claim_the_ids_of_a_new_instance_mask(how):
    person, car, _ = save_objects()
    corner, replace = replace_instances(how)
    line = f"regionattach location=a.json masks=true ! {replace}"
    # An object that no box claims has no label, and so is filtered to be safe.
    unclaimed = [corner] if how == "maskattach" else []
    got = quietly(f"{line} ! {BLUR} apply-to=mask labels=car")
    assert_filtered(got, covered(car, *unclaimed))
    (sums,) = run(f"{line} ! roisum shape=mask", [[np.ones((HEIGHT, WIDTH))]], GREY).messages
    assert list(table(sums, "sums")[1:3]) == [person[2] * person[3], car[2] * car[3]]


def with_mask(ids, kind, options, caps):
    with playing(
        "appsrc name=in format=time ! m.video appsrc name=ids format=time ! m.mask "
        f"maskattach name=m kind={kind} ! {BLUR} {options} ! appsink name=out sync=false"
    ) as done:
        feed(done.pipeline.get_by_name("in"), [d.noise_frame(caps)], caps)
        feed(done.pipeline.get_by_name("ids"), [[ids]], video_caps("GRAY8", *ids.shape[::-1]))
        done.samples.extend(iter(done.pull, None))
        done.read_bus()
    return done


@pytest.mark.parametrize(
    ("kind", "options", "filtered"),
    [
        ("class", "apply-to=mask", [7, 15, 255]),
        ("class", "apply-to=mask labels=person dataset=voc", [15, 255]),
        ("class", "apply-to=mask labels=0,7", [0, 7, 255]),
        ("class", "apply-to=background", [0, 255]),
        ("class", "apply-to=background labels=15", [0, 7, 255]),
        ("instance", "apply-to=mask labels=person", [7, 15, 255]),
        ("instance", "apply-to=background", [0]),
    ],
)
def test_a_small_mask_whose_unknown_pixels_are_filtered(kind, options, filtered):
    ids = 15 * inside([[3, 2], [15.2, 5], [8, 20.1]], 43, 29)
    ids[20:, 30:], ids[:3, 35:] = 7, 255
    caps = video_caps("I420", WIDTH, HEIGHT)
    done = with_mask(ids, kind, options, caps)
    assert_filtered(done.frames[0], np.isin(ids, filtered).repeat(7, 0).repeat(7, 1), caps)
    assert not done.warnings


def test_a_label_that_is_no_class():
    ids = np.zeros((29, 43))
    with pytest.raises(RuntimeError, match='no class is called "person"'):
        with_mask(ids, "class", "apply-to=mask labels=person", GREY)
    done = with_mask(ids + 15, "class", "apply-to=mask labels=person,rider dataset=voc", GREY)
    assert len(done.warnings) == 1 and '"rider"' in done.warnings[0]


def test_a_frame_without_a_mask():
    done = blur(f"{BLUR} apply-to=mask", frames=2)
    assert_filtered(done.frames[1], ~covered())
    assert len(done.warnings) == 1 and "filtered whole" in done.warnings[0]
    assert_filtered(blur(f"{BLUR} apply-to=mask on-no-mask=pass").frames[0], covered())
    assert_filtered(quietly(f"{BLUR} apply-to=background"), ~covered())
    with pytest.raises(RuntimeError, match="has no mask and no box"):
        blur(f"{BLUR} apply-to=mask on-no-mask=error")


@pytest.mark.skipif(Gst.version() >= (1, 27), reason="boxes follow videoflip there")
@pytest.mark.parametrize("apply_to", ["boxes", "mask on-no-mask=pass"])
def test_a_frame_that_has_lost_its_boxes_is_filtered_whole(apply_to):
    flip = "videoflip video-direction=horiz"
    done = blur(f"regionattach rois=5,5,9,9 ! {flip} ! {flip} ! {BLUR} apply-to={apply_to}")
    assert_filtered(done.frames[0], ~covered())
    assert "filtered whole" in done.warnings[0]


@pytest.mark.parametrize(
    ("options", "shape", "words"),
    [
        ("apply-to=boxes", None, "would hide nothing without a kernel"),
        ("apply-to=mask kernel=box:3 mode=valid", None, "needs mode=same"),
        ("apply-to=mask kernel=box:3 labels=a,,b", None, "an empty label"),
        ("", (3, 5, 5), "holds 3 kernels, but the input has 1"),
        ("", (1, 3, 5, 5), r"shape \(1, 3, 5, 5\)"),
        ("", (5000, 1, 1), "past the limit"),
        ("normalize=true", (2, 1, 1), "kernel 1 of the file"),
    ],
)
def test_mistakes_are_named(options, shape, words):
    if shape:
        np.save("k.npy", np.zeros(shape))
    with pytest.raises(RuntimeError, match=words):
        blur(f"fftconv {options} {'kernel-location=k.npy' if shape else ''}")


def save_kernels(*shape):
    kernels = np.random.default_rng(0).uniform(0, 1, shape)
    kernels /= kernels.sum(axis=(-1, -2), keepdims=True)
    np.save("k.npy", kernels)
    return kernels


def depthwise(nchw, weights, padding=0):
    nchw, weights = torch.from_numpy(np.float64(nchw)), torch.from_numpy(weights)
    return torch.conv2d(nchw, weights, padding=padding, groups=len(weights)).numpy()


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", d.TYPES)
def test_a_kernel_for_each_channel_equals_a_depthwise_conv2d(dtype, layout):
    nchw, weights = d.noise_tensor((2, 5, 33, 45), dtype), save_kernels(5, 1, 3, 6)
    tensor = d.to_layout(nchw, layout)
    got = through("fftconv kernel-location=k.npy mode=valid", tensor, tensor_caps(tensor, layout))
    d.assert_close(got, d.to_layout(depthwise(nchw, weights), layout))


@pytest.mark.parametrize("apply_to", ["frame", "boxes"])
@pytest.mark.parametrize("video_format", ["BGR", "ABGR", "xRGB", "GBR", "YV12", "NV21", "YUY2"])
def test_kernels_come_in_component_order(video_format, apply_to):
    caps, kernels = video_caps(video_format, WIDTH, HEIGHT), save_kernels(3, 4, 5)
    got = quietly(f"{ROIS} ! fftconv kernel-location=k.npy apply-to={apply_to}", caps)
    mask = covered(*BOXES) | (apply_to == "frame")
    for index, (plane, grid) in enumerate(zip(d.noise_frame(caps), d.grids(caps), strict=True)):
        want = plane if grid.is_alpha else d.correlate_on_grid(plane, grid, kernels[index])
        d.assert_close(got[index], np.where(touched(mask, grid), want, plane), grid.top)


@pytest.mark.parametrize("video_format", ["BGRA", "GBR"])
def test_a_kernel_for_each_channel_into_a_tensor(video_format):
    caps, kernels = video_caps(video_format, 45, 33), save_kernels(3, 1, 3, 3)
    np.save("k.npy", kernels * np.reshape([1, 2, 3], (3, 1, 1, 1)))
    line = "fftconv kernel-location=k.npy normalize=true border=zero ! other/tensors,types=float32"
    frame = d.noise_frame(caps)
    d.assert_close(through(line, frame, caps), depthwise([frame[:3]], kernels, padding=1))


@pytest.mark.skipif(not (CUDA / "emulation/libcuda.so.1").exists(), reason="no CUDA emulation")
@pytest.mark.parametrize("apply_to", ["boxes", "background"])
def test_emulated_cuda_blurs_the_same_pixels_and_sums_polygons(apply_to):
    caps = video_caps("NV12", 128, 96)
    buffer = pack(d.noise_frame(caps), caps)
    Path("in.raw").write_bytes(buffer.extract_dup(0, buffer.get_size()))
    zones, outputs = {}, {}
    for backend in ("cpu", "cuda"):
        emulate(
            "filesrc location=in.raw ! rawvideoparse format=nv12 width=128 height=96 ! "
            f"roisum rois=1,1,9,9 polygons=2,1,60,7,20,40 variance=true backend={backend} "
            f"location=log.jsonl ! regionattach rois=-3,5,20,21;70,60,15,50 ! "
            f"{BLUR} apply-to={apply_to} backend={backend} ! filesink location=out.raw",
            ".",
        )
        zones[backend], outputs[backend] = logged(), np.fromfile("out.raw", np.uint8).astype(int)
    assert zones["cuda"] == zones["cpu"]
    assert np.abs(outputs["cuda"] - outputs["cpu"]).max() <= 1
    assert (outputs["cuda"] != np.fromfile("in.raw", np.uint8)).sum() > 1000
