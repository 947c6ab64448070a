# SPDX-License-Identifier: LGPL-2.1-or-later
"""Surface distances against MONAI, and the NIfTI volumes that they are mostly measured in."""

import gzip
import re

import nibabel
import numpy as np
import pytest
from masks import assert_shards_add_up, command, full_matrix, report_of, save, sklearn_matrix
from pipeline import PATIENCE, launch, playing, run

from references.tasks import SURFACE_KEYS, lumps, monai_on_files, monai_surfaces, save_volume

CLASSES = 4
SPACINGS = [(0.7, 0.9, 2.5), (1, 1, 1), (0.8, 0.8, 0.8), (3, 0.5, 1.2)]


def organs(seed, shape):
    rng = np.random.default_rng(seed)
    truth, pred = lumps(rng, shape, rng.random((3, len(shape))) * shape, min(shape) / 2.5, 0.15)
    # A stray voxel sets the Hausdorff distance apart from its percentile.
    pred[(0,) * len(shape)] = 1
    return truth, pred


@pytest.fixture(scope="module")
def volumes(tmp_path_factory):
    root = tmp_path_factory.mktemp("volumes")
    for case, spacing in enumerate(SPACINGS):
        truth, pred = organs(case, (37 + case, 30, 22))
        if case == 1:
            pred[pred == 2] = 0
        if case == 2:
            truth[truth == 3] = pred[pred == 3] = 0
        save_volume(root / "truth" / f"case{case}.nii.gz", truth, spacing)
        save_volume(root / "pred" / f"case{case}.nii", pred.astype(np.int16), spacing)
    return root / "pred", root / "truth"


def values_of(entry):
    return np.array([entry[key] for key in SURFACE_KEYS], float)


def assert_close(got, want):
    """MONAI works in float32."""
    np.testing.assert_allclose(got, want, rtol=3e-7, atol=1e-7)


def assert_means(report, scores):
    """scores is by case, class and key. An infinite distance is left out of the means."""
    by_class = np.nanmean(np.where(np.isinf(scores), np.nan, scores), axis=0)
    assert_close([values_of(entry) for entry in report["classes"][1:]], by_class)
    assert_close(values_of(report), by_class.mean(axis=0))
    assert report["surface_one_sided"] == np.isinf(scores[..., 0]).sum()


def test_volumes(volumes):
    """The tolerance is exactly two steps of one spacing, so that ties are tested."""
    report = report_of(*volumes, "--surface", "--surface-tolerance=1.6")
    files = [sorted(side.iterdir()) for side in volumes]
    scores = np.array([monai_on_files(*pair, CLASSES, 1.6) for pair in zip(*files, strict=True)])
    assert_means(report, scores)
    assert len(report["surface_cases"]) == 11 and report["surface_one_sided"] == 1
    for entry in report["surface_cases"]:
        want = scores[int(entry["name"][-1]), entry["id"] - 1]
        assert_close(values_of(entry), np.where(np.isinf(want), np.nan, want))

    preds, truths = ([nibabel.load(path).get_fdata() for path in side] for side in files)
    assert (full_matrix(report) == sklearn_matrix(truths, preds, CLASSES)).all()
    assert report["frames"] == len(SPACINGS)


def test_pictures_with_void_on_a_stream(tmp_path):
    truths, preds = np.stack([organs(seed, (70, 95)) for seed in range(3)], 1)
    truths[:, 30:34] = 255
    folders = save(tmp_path / "pred", preds), save(tmp_path / "truth", truths)
    preds[truths == 255] = 0
    pairs = zip(preds, truths, strict=True)
    scores = np.array([monai_surfaces(*pair, CLASSES, (2, 0.5), 1) for pair in pairs])
    assert_means(report_of(*folders, "--surface", "--spacing=0.5,2"), scores)
    messages = run(
        f"foldersrc location={folders[0]} ! labeldec ! m.pred foldersrc location={folders[1]} "
        "! labeldec ! m.truth segconfmat name=m surface=true spacing=0.5,2 interval=0"
    ).messages
    assert_close(messages[0].get_value("hausdorff-95"), scores[0, :, 1].mean())
    assert (
        "set --spacing X,Y." in command(*folders, "--surface", "--spacing=1,1,3", status=1).stderr
    )


def test_shards_add_up(volumes, tmp_path):
    keys = [*SURFACE_KEYS, "surface_cases", "surface_counts", "classes", "frames"]
    assert_shards_add_up(tmp_path, [*volumes, "--surface"], keys)


def test_the_spacing_can_be_overruled(volumes):
    pair = volumes[0] / "case1.nii", volumes[1] / "case1.nii.gz"
    plain, doubled = (report_of(*pair, "--surface", *more) for more in ([], ["--spacing=2"]))
    assert doubled["hausdorff"] == pytest.approx(2 * plain["hausdorff"])
    assert "only in the truth or only in the pred" in command(*pair, "--surface").stderr
    assert "set --spacing X,Y,Z" in command(*pair, "--surface", "--spacing=1,1", status=1).stderr
    assert "spacing" in command(*pair, "--surface", "--spacing=1,0,1", status=2).stderr


# Reading NIfTI.

TRUTH = organs(9, (13, 11, 7))[0]


def encode(voxels, kind=nibabel.Nifti1Image, stored=None, order="<"):
    header = kind.header_class(endianness=order)
    return kind(voxels, np.eye(4), header, dtype=stored or voxels.dtype).to_bytes()


def score_file(folder, content, *options, status=0):
    (folder / "truth.nii").write_bytes(encode(TRUTH))
    (folder / "pred.nii.gz").write_bytes(content)
    return command(folder / "pred.nii.gz", folder / "truth.nii", *options, status=status)


PLAIN = encode(TRUTH)
SAME_VOLUMES = {
    **{name: encode(TRUTH.astype(name)) for name in ("i1", "u2", "i4", "i8", "f4", "f8")},
    "big-endian": encode(TRUTH.astype("i2"), order=">"),
    "NIfTI-2": encode(TRUTH, nibabel.Nifti2Image),
    "big-endian NIfTI-2": encode(TRUTH.astype("f4"), nibabel.Nifti2Image, order=">"),
    "scaled to fill int16": encode(TRUTH.astype("f8"), stored="i2"),
    "scaled to fill uint8": encode(TRUTH.astype("f8"), stored="u1"),
    "a fourth side of 1": encode(TRUTH[..., None]),
    "two gzip members": gzip.compress(PLAIN[:-9]) + gzip.compress(PLAIN[-9:]),
}


@pytest.mark.parametrize("name", SAME_VOLUMES)
def test_every_way_to_store_a_volume(tmp_path, name):
    assert not score_file(tmp_path, SAME_VOLUMES[name], "--min-miou=1").stderr


WRONG_VOLUMES = {
    "cut short": PLAIN[:-1],
    "gzip data is damaged": gzip.compress(PLAIN)[:-12],
    "valid NIfTI header": gzip.compress(b"some text"),
    ".5 does not fit": encode(np.float32(TRUTH / 2)),
    "the value -1": encode(TRUTH.astype("i2") - 1),
    "take the argmax": encode(np.stack([TRUTH, TRUTH], -1)),
    "COMPLEX64": encode(TRUTH.astype("c8")),
    "the pred is 7x11x13": encode(TRUTH.T),
}


@pytest.mark.parametrize("words", WRONG_VOLUMES)
def test_wrong_volumes(tmp_path, words):
    assert words in score_file(tmp_path, WRONG_VOLUMES[words], status=1).stderr


def test_a_map_applies_to_every_slice(tmp_path):
    score_file(tmp_path, encode(TRUTH * 10), "--pred-map=10=1,20=2,30=3", "--min-miou=1")


def test_a_mirrored_affine_draws_a_warning(tmp_path):
    mirrored = nibabel.Nifti1Image(TRUTH, np.diag([-1, 1, 1, 1])).to_bytes()
    assert "spacing or orientation" in score_file(tmp_path, mirrored).stderr


def test_a_volume_is_not_scored_by_one_slice(volumes, tmp_path):
    pred, truth = volumes[0] / "case0.nii", volumes[1] / "case0.nii.gz"
    picture = save(tmp_path, np.zeros((1, 30, 37), np.uint8)) / "000.png"
    assert "only the truth is a volume" in command(picture, truth, status=1).stderr
    resize = "regionresize width=20 height=20"
    done = launch(
        f"segconfmat name=m ! fakesink foldersrc location={pred} ! labeldec ! {resize} ! m.pred "
        f"foldersrc location={truth} ! labeldec ! {resize} ! m.truth"
    )
    assert "but not the volume" in done.stderr


@pytest.mark.parametrize("branches", [["m.truth"], ["fakesink"], ["m.truth", "foldersink"]])
def test_an_element_that_sees_one_slice_draws_a_warning(volumes, tmp_path, branches):
    pred, truth = volumes[0] / "case0.nii", volumes[1] / "case0.nii.gz"
    line = f"foldersrc location={truth} ! labeldec ! tee name=t"
    line += "".join(f" t. ! queue ! {branch}" for branch in branches)
    if "foldersink" in branches:
        line += f" location={tmp_path}"
    if "m.truth" in branches:
        line += f" segconfmat name=m ! fakesink foldersrc location={pred} ! labeldec ! m.pred"
    with playing(line) as running:
        assert running.has_ended or running.read_bus(PATIENCE)
    warned = re.findall(
        r"but (?:vops)?([a-z]+)\d+ gets only the middle one", " ".join(running.warnings)
    )
    assert set(warned) == set(branches) - {"m.truth"}


@pytest.mark.parametrize("background", [2, 255, 300])
def test_surfaces_leave_out_the_background_that_is_named(tmp_path, background):
    truth, pred = organs(1, (70, 95))
    ids = np.uint16([background, 1, 0, 3])
    plain = save(tmp_path / "a", [pred]), save(tmp_path / "b", [truth])
    moved = save(tmp_path / "c", [ids[pred]]), save(tmp_path / "d", [ids[truth]])
    options = ["--surface", "--ignore-index=-1"]
    want, got = report_of(*plain, *options), report_of(*moved, *options, "--background", background)
    assert_close(values_of(got), values_of(want))
    assert_close(values_of(got["classes"][0]), values_of(want["classes"][2]))


def test_an_array_is_not_taken_for_a_volume_in_silence(volumes, tmp_path):
    array, volume = tmp_path / "case.npy", volumes[1] / "case0.nii.gz"
    np.save(array, TRUTH)
    for option in "--surface", "--case-dice":
        assert "each of its slices" in command(array, array, option).stderr
    assert not command(array, array).stderr
    assert "save both as NIfTI" in command(array, volume, status=1).stderr


@pytest.mark.parametrize("option", ["--spacing=2", "--surface-tolerance=2", "--vos-all-frames"])
def test_an_option_needs_its_score(volumes, option):
    assert f"{option.split('=')[0]} needs --" in command(*volumes, option, status=2).stderr


def test_a_comparison_tells_what_it_leaves_out(tmp_path):
    truth, pred = organs(1, (70, 95))
    runs = {"a": (pred, 1), "b": (pred * (pred != 2), 1), "c": (pred, 2)}
    for name, (mask, tolerance) in runs.items():
        folders = save(tmp_path / name, [mask]), save(tmp_path / "truth", [truth])
        options = "--surface", "--surface-tolerance", tolerance
        command(*folders, *options, "--json", tmp_path / f"{name}.json")
    a, b, c = (tmp_path / f"{name}.json" for name in runs)
    assert report_of("compare", a, b)["left_out"] == [{"name": "surface_one_sided", "a": 0, "b": 1}]
    assert "differ in --surface-tolerance" in command("compare", a, c).stderr
