# SPDX-License-Identifier: LGPL-2.1-or-later
"""Volumes in the Python package and in pipelines, against torch's interpolate."""

import os

import definitions as d
import numpy as np
import pytest
import torch
from pipeline import launch, run, tensor_caps, through
from test_cuda_main_job import CUDA

import visionops

pytestmark = pytest.mark.usefixtures("in_tmp_path")

MODES = ["trilinear", "area", "nearest-exact", "nearest"]
# No output centre of these falls on the edge of a sample, where torch's choice varies.
SHAPE = (11, 19, 37)
SIZES = [(4, 8, 16), (24, 32, 64), (24, 8, 16), (4, 32, 64), (11, 8, 16), (4, 19, 37), (1, 1, 1)]
RESIZE = "regionresize depth=4 height=8 width=16"


def with_torch(volume, size=SIZES[0], mode="trilinear"):
    return torch.nn.functional.interpolate(
        torch.from_numpy(volume.astype(np.float64)), size, mode=mode
    ).numpy()


def last(volume):
    return np.moveaxis(volume, 1, -1)


def noise(batch=2, channels=1, dtype="float32"):
    return d.noise_tensor((batch, channels, *SHAPE), dtype)


def assert_agrees(got, want, mode):
    d.assert_close(got, want)
    assert "nearest" not in mode or np.array_equal(got, want)


@pytest.fixture(params=["cpu", "scalar"])
def backend(request):
    visionops.set_backend(request.param)
    yield request.param
    visionops.set_backend("cpu")


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("mode", MODES)
def test_the_function_equals_torch(backend, mode, dtype):
    volume = noise(2, 3, dtype)
    for size in SIZES:
        want = with_torch(volume, size, mode)
        assert_agrees(visionops.resize_volume(volume, size, mode=mode), want, mode)
        got = visionops.resize_volume(last(volume).copy(), size, mode=mode, layout="hwc")
        assert_agrees(got, last(want), mode)
    assert backend == "cpu" or visionops.last_engine() == "volume/scalar"


def test_the_function_takes_any_strides_and_leading_axes():
    volume = noise(2, 3)
    for view in volume[:, :, ::2], volume.swapaxes(2, 3), volume[..., 1:], volume[:, :1, ::-1]:
        d.assert_close(visionops.resize_volume(view, SIZES[0]), with_torch(view))
    want = with_torch(volume)
    d.assert_close(visionops.resize_volume(last(volume), SIZES[0], layout="hwc"), last(want))
    d.assert_close(visionops.resize_volume(volume[0, 0], SIZES[0]), want[0, 0])
    assert visionops.resize_volume(volume[:0], SIZES[0]).shape == (0, 3, *SIZES[0])
    labels = torch.randint(-1, 70000, (1, 1, *SHAPE))
    got = visionops.resize_volume(labels, SIZES[1], mode="nearest-exact")
    assert got.dtype == torch.int64
    assert np.array_equal(got, with_torch(labels.numpy(), SIZES[1], "nearest-exact"))


@pytest.mark.parametrize(
    ("shape", "size", "options", "words"),
    [
        ((4, 4), (2, 2, 2), {}, "needs a depth"),
        ((0, 4, 4), (2, 2, 2), {}, "needs a depth"),
        ((4, 4, 4), (2, 2, 2), {"layout": "hwc"}, "needs a depth"),
        ((4, 4, 4), (2, 2), {}, "a depth, a height and a width"),
        ((4, 4, 4), (0, 2, 2), {}, "the depth of size"),
        ((4, 4, 4), (2, 2, 2), {"mode": "bicubic"}, "'trilinear'"),
    ],
)
def test_the_function_refuses(shape, size, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        visionops.resize_volume(np.zeros(shape, np.uint8), size, **options)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("batch", "channels", "dtype"), [(1, 1, "float32"), (2, 3, "uint16")])
def test_from_folder_to_folder(mode, batch, channels, dtype):
    volume = noise(batch, channels, dtype)
    os.mkdir("in")
    np.save("in/first.npy", volume)
    np.save("in/last.npy", last(volume).copy())
    np.save("in/fortran.npy", np.asfortranarray(volume))
    np.savez_compressed("in/packed.npz", volume)
    method = mode.replace("tri", "bi")
    done = launch(
        f"foldersrc location=in formats=all ! {RESIZE} method={method} ! foldersink location=out"
    )
    assert done.returncode == 0 and "WARNING" not in done.stdout + done.stderr, done.stderr
    want = with_torch(volume, mode=mode)
    for name in "first", "fortran", "packed":
        assert_agrees(np.load(f"out/{name}.npy"), want, mode)
    assert_agrees(np.load("out/last.npy"), last(want), mode)


@pytest.mark.parametrize("batch", [1, 2])
def test_sides_that_are_left_open(batch):
    volume = noise(batch)
    np.save("a.npy", volume)
    done = run("foldersrc location=a.npy ! regionresize height=8 width=16")
    d.assert_close(done.frames[0], with_torch(volume, (11, 8, 16)))
    assert not done.warnings
    line = f"foldersrc location=a.npy ! regionresize ! other/tensors,dimensions=16:8:4:1:{batch}"
    d.assert_close(run(line).frames[0], with_torch(volume))
    done = run("foldersrc location=a.npy ! regionresize depth=4")
    d.assert_close(done.frames[0], with_torch(volume, (4, 19, 37)))


@pytest.mark.parametrize(("option", "field"), [("content=labels", ""), ("", ",labels=true")])
def test_labels_are_never_blended(option, field):
    ids = noise(1, 1, "uint8")
    line = f"{RESIZE} {option} method=area ! regionresize depth=8 height=16 width=32"
    got = through(line, ids, tensor_caps(ids, "chw") + field)
    small = with_torch(ids, mode="nearest-exact")
    assert np.array_equal(got, with_torch(small, (8, 16, 32), "nearest-exact"))


@pytest.mark.parametrize(
    "element",
    [
        "affinewarp angle=5",
        "gridwarp elastic-alpha=9",
        "fftconv kernel=box:3",
        "lbprotate",
        "roisum rois=0,0,2,2",
        "labeldec",
        "maskextract",
        "regionlog location=a.csv",
        "m.mask videotestsrc num-buffers=1 ! m.video maskattach name=m",
    ],
)
def test_other_elements_refuse_a_volume(element):
    for batch, before in (2, ""), (1, f"{RESIZE} !"):
        volume = noise(batch, 1, "uint8")
        with pytest.raises(RuntimeError, match="is a volume"):
            run(f"{before} {element}", [volume], tensor_caps(volume, "chw"))


def test_a_fifth_dimension_of_one_stays_a_batch_but_not_in_silence():
    batch = noise(1, 2)
    done = run("affinewarp flip=horizontal", [batch], tensor_caps(batch, "chw"))
    assert np.array_equal(done.frames[0], batch[0, ..., ::-1])
    (warning,) = done.warnings
    assert "may be a volume" in warning
    picture = d.noise_tensor((1, 1, 3, 8, 9), "uint8")
    assert not run("affinewarp flip=horizontal", [picture], tensor_caps(picture, "chw")).warnings
    np.save("a.npy", noise(1))
    with pytest.raises(RuntimeError, match="is a volume"):
        run("foldersrc location=a.npy ! affinewarp angle=5")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("method=bicubic", "cannot be resized by bicubic"),
        ("crop=0,0,4,4", "a crop applies only to pictures"),
        ("crop-x=0.5", "a crop applies only to pictures"),
        ("random-scale=0.5,1", "a random crop applies only"),
        ("fit=cover", "fit applies only"),
        ("mean=0.5", "a mean or a std applies only"),
        ("! other/tensors,types=float16", "keeps its type and layout"),
        ("! other/tensors,dimensions=16:8:5:1:2", "downstream asks for"),
    ],
)
def test_what_a_volume_cannot_have(options, words):
    with pytest.raises(RuntimeError, match=words):
        through(f"{RESIZE} {options}", noise(), tensor_caps(noise(), "chw"))


def test_depth_needs_a_volume():
    with pytest.raises(RuntimeError, match="depth applies only to a volume"):
        run(f"videotestsrc num-buffers=1 ! {RESIZE}")
    with pytest.raises(RuntimeError, match="depth applies only to a volume"):
        through(RESIZE, noise()[0], tensor_caps(noise()[0], "chw"))


def test_antialias_draws_a_warning():
    (warning,) = run(f"{RESIZE} antialias=true", [noise()], tensor_caps(noise(), "chw")).warnings
    assert "method=area" in warning


def test_emulated_cuda_gives_a_clear_error():
    if not (CUDA / "emulation" / "libcuda.so.1").exists():
        pytest.skip("the CUDA emulation is not built")
    np.save("a.npy", noise())
    environment = os.environ | {"LD_LIBRARY_PATH": str(CUDA / "emulation")}
    done = launch(f"foldersrc location=a.npy ! {RESIZE} backend=cuda ! fakesink", env=environment)
    assert done.returncode != 0 and "only on the CPU" in done.stderr


def through_files(array, element):
    np.save("a.npy", array)
    done = launch(f"foldersrc location=a.npy ! {element} ! foldersink location=out")
    assert done.returncode == 0 and "WARNING" not in done.stdout + done.stderr, done.stderr
    return np.load("out/a.npy")


@pytest.mark.parametrize("shape", [(1, 1, 3, 8, 9), (1, 1, 1, 8, 9), (1, 1, 8, 9, 3)])
def test_a_few_slices_keep_their_five_dimensions(shape):
    array = d.noise_tensor(shape, "uint8")
    got = through_files(array, "regionresize width=18 height=16 method=nearest-exact")
    rows = shape.index(8)
    assert np.array_equal(got, array.repeat(2, rows).repeat(2, rows + 1))


@pytest.mark.parametrize("dtype", ["int64", "int32", "int16", ">i8"])
@pytest.mark.parametrize(("content", "want"), [("labels", "uint16"), ("auto", "float32")])
def test_wide_integers_from_a_file(dtype, content, want):
    ids = noise(1, 1, "uint8")
    got = through_files(ids.astype(dtype), f"{RESIZE} content={content} method=nearest-exact")
    assert got.dtype == want and np.array_equal(got, with_torch(ids, mode="nearest-exact"))


def test_depth_tells_an_array_of_three_dimensions_what_it_lacks():
    np.save("a.npy", noise()[0, 0])
    with pytest.raises(RuntimeError, match=r"x\[None, None\]"):
        run(f"foldersrc location=a.npy ! {RESIZE}")
