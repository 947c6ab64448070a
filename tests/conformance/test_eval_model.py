# SPDX-License-Identifier: LGPL-2.1-or-later
"""visionops-eval with a model or with logits, and what its reports say of their inputs."""

import hashlib
import json
import shutil
import signal
import subprocess
import sys
import time

import models
import numpy as np
import onnx
import pytest
import torch
from masks import EVAL, blobs, command, full_matrix, report_of, save, sklearn_matrix
from PIL import Image
from pipeline import ROOT, launch, need_onnxrun, through, video_caps
from torch.nn import functional

NORMALISED = ["--mean=0.485,0.456,0.406", "--std=0.229,0.224,0.225"]
OPTIONS = ["--model", models.SCENE_MODEL, "--fit=letterbox", *NORMALISED]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Four photos of the scene, and the labels that torch gives them as their truth."""
    need_onnxrun()
    folder = tmp_path_factory.mktemp("scene")
    photos = [np.array(Image.open(path)) for path in models.scene("images", step=15)]
    save(folder / "photos", photos, "ulm_{}_leftImg8bit.png")
    return folder / "photos", save(folder / "truth", predictions(folder / "photos"), "ulm_{}.png")


def predictions(photos, shape=None):
    network = models.scene_network()
    return [models.predict_photo(network, p, "letterbox", shape) for p in sorted(photos.iterdir())]


def test_a_model_is_scored_and_named(folders, tmp_path):
    report = report_of(*folders, *OPTIONS, "--html", tmp_path / "r.html")
    assert report["frames"] == 4 and report["pixel_accuracy"] >= 0.999
    checksum = hashlib.sha256(models.SCENE_MODEL.read_bytes()).hexdigest()
    assert report["inputs"] == {
        "pred": str(folders[0]),
        "truth": str(folders[1]),
        "model": str(models.SCENE_MODEL),
        "model_sha256": checksum,
        "model_settings": "fit=letterbox mean=0.485,0.456,0.406 std=0.229,0.224,0.225",
    }
    page = (tmp_path / "r.html").read_text()
    assert checksum in page and f"Photos: {folders[0]}" in page
    assert page.count("<img") == 4 * 4, "a photo, a truth, a prediction and the errors for each"


def test_photos_may_be_of_any_kind_or_a_video(folders, tmp_path):
    (tmp_path / "photos").mkdir()
    kinds = ("L", "png"), ("RGB", "jpg"), ("P", "png"), ("L", "jpg"), ("RGBA", "png")
    photo = Image.open(next(folders[0].iterdir()))
    for index, (mode, ending) in enumerate(kinds):
        photo.convert(mode).save(tmp_path / "photos" / f"{index:03d}.{ending}", quality=98)
    truth = save(tmp_path / "truth", predictions(tmp_path / "photos"))
    report = report_of(tmp_path / "photos", truth, *OPTIONS, "--html", tmp_path / "r.html")
    assert (tmp_path / "r.html").read_text().count("<img") == 4 * len(kinds)
    accuracies = {frame["name"]: frame["pixel_accuracy"] for frame in report["worst_frames"]}
    assert min(accuracies[name] for name in ("000", "002", "004")) >= 0.999
    # Pillow decodes JPEG to RGB bytes at full size first, which moves some edges.
    assert min(accuracies[name] for name in ("001", "003")) >= 0.99

    video = tmp_path / "drive.mov"
    launch(f"foldersrc location={folders[0]} ! pngdec ! pngenc ! qtmux ! filesink location={video}")
    want = report_of(*folders, *OPTIONS)["matrix"]
    assert report_of(video, folders[1], *OPTIONS, "--html", tmp_path / "r.html")["matrix"] == want
    assert (tmp_path / "r.html").read_text().count("<img") == 4 * 4


@pytest.mark.parametrize("name", ["SegformerImageProcessor", "SegformerImageProcessorPil"])
def test_a_segformer_agrees_with_transformers(name, tmp_path):
    import transformers

    need_onnxrun()
    torch.manual_seed(0)
    config = transformers.SegformerConfig(
        hidden_sizes=[16, 32, 40, 64], depths=[1] * 4, decoder_hidden_size=32, num_labels=8
    )
    network = transformers.SegformerForSemanticSegmentation(config).eval()
    processor = getattr(transformers, name)(size={"height": 128, "width": 160})
    processor.save_pretrained(tmp_path)
    (tmp_path / "onnx").mkdir()
    # As Optimum exports it, with every axis free.
    free = {"input_names": ["x"], "dynamic_axes": {"x": dict(enumerate("nchw"))}}
    models.export(network, tmp_path / "onnx/model.onnx", (1, 3, 128, 160), **free)

    rng = np.random.default_rng(0)
    photos, wanted = [], []
    for path, size in zip(
        models.scene("images", 20), [(640, 360), (211, 333), (90, 70)], strict=True
    ):
        photo = np.array(Image.open(path).resize(size)) + rng.normal(0, 8, (*size[::-1], 3))
        photos.append(photo.clip(0, 255).astype(np.uint8))
        with torch.inference_mode():
            output = network(**processor(Image.fromarray(photos[-1]), return_tensors="pt"))
        (labels,) = processor.post_process_semantic_segmentation(output, [size[::-1]])
        wanted.append(labels.byte().numpy())
    assert len(np.unique(wanted[0])) > 3

    ours = "--model", tmp_path / "onnx/model.onnx", save(tmp_path / "photos", photos)
    theirs = save(tmp_path / "theirs", wanted)
    agreement = report_of(*ours, theirs)["pixel_accuracy"]
    # Random weights score nothing on a real truth, so this one is their own labels, a pixel away.
    truth = save(tmp_path / "truth", [np.roll(labels, 1, axis=1) for labels in wanted])
    miou, want_miou = report_of(*ours, truth)["miou"], report_of(theirs, truth)["miou"]
    print(f"{agreement:.6%} of the pixels agree; mIoU is {miou:.6f} here, {want_miou:.6f} there")
    assert agreement >= 0.999 and miou == pytest.approx(want_miou, abs=0.001) and miou > 0.3


@pytest.mark.parametrize(
    ("config", "options", "settings"),
    [
        (
            {"size": 16, "resample": 3, "image_mean": [0.5] * 3, "image_std": 0.25},
            [],
            "width=16 height=16 method=bicubic pillow-exact=true mean=0.5,0.5,0.5 std=0.25",
        ),
        (
            {"size": {"shortest_edge": 9}, "image_mean": [1, 1, 1], "image_std": [1, 1, 1]},
            ["--size=12x8", "--method=area", "--mean=0.1"],
            "width=12 height=8 method=area mean=0.1 std=1,1,1",
        ),
        (
            {"do_resize": False, "do_rescale": False, "image_mean": 51, "image_std": 127.5},
            ["--method=bilinear"],
            "mean=0.2 std=0.5",
        ),
        (
            {"size": 8, "resample": 0, "do_normalize": False, "do_flip_channel_order": True},
            [],
            "width=8 height=8 method=nearest-exact channel-order=bgr",
        ),
    ],
)
def test_the_preprocessing_comes_from_the_config(config, options, settings, folders, tmp_path):
    model = shutil.copy(ROOT / "tests/elements/models/dynamic.onnx", tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    report = report_of(*folders, "--model", model, "--shard=0/4", *options)
    assert report["inputs"]["model_settings"] == settings


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('{"size": {"shortest_edge": 9}}', "no width and height; choose a --size"),
        ('{"size": 320, "do_center_crop": true}', "do_center_crop is not supported"),
        ('{"size": 320, "resample": 5}', "choose a --method"),
        ('{"size": 320, "image_mean": [1, 2]}', "image_mean is not one number or three"),
        ('{"size": 64, "do_normalize": false}', "[1, 3, 320, 320], but the tensor is"),
        ('{"size": 320}', "it has no image_mean, and names no known processor; set --mean"),
        ('{"size": 320, "crop_pct": 0.9}', "crop_pct is not supported"),
        ('{"size": 320, "max_size": 400}', "max_size is not supported"),
        ('{"size": 320, "size_divisibility": 48}', "size_divisibility is not supported"),
        ('{"size": 320, "include_top": true}', "what include_top does to a photo; set --size"),
        ('{"image_processor_type": "SamImageProcessor"}', "what SamImageProcessor does"),
        ('{"image_processor_type": "MobileViTImageProcessor"}', "do_center_crop is not"),
        ('{"feature_extractor_type": "ConvNextFeatureExtractor", "size": 320}', "choose a --size"),
        ('{"size": ', "preprocessor_config.json"),
    ],
)
def test_a_config_that_cannot_be_followed_is_an_error(config, words, folders, tmp_path):
    model = shutil.copy(models.SCENE_MODEL, tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(config)
    assert words in command(*folders, "--model", model, status=1).stderr


OBLONG = {"height": 48, "width": 80}


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("Beit", {}),
        ("ConvNext", {"size": 400, "crop_pct": 0.9}),
        ("DPT", {"size": OBLONG, "ensure_multiple_of": 32}),
        ("Mask2Former", {"size": OBLONG, "max_size": 64}),
        ("MaskFormer", {"size": OBLONG, "size_divisor": 7}),
        ("MobileNetV2", {"size": OBLONG, "do_center_crop": False}),
        ("MobileViT", {"size": OBLONG, "do_center_crop": False, "image_mean": [0.5] * 3}),
        ("Segformer", {"do_flip_channel_order": True}),
        ("ViT", {}),
    ],
)
def test_each_known_processor_makes_the_tensor_of_transformers(name, keys, folders, tmp_path):
    import transformers

    config = {"image_processor_type": f"{name}ImageProcessor", **keys}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(config))
    model = shutil.copy(ROOT / "tests/elements/models/dynamic.onnx", tmp_path)
    settings = report_of(*folders, "--model", model, "--shard=0/4")["inputs"]["model_settings"]
    photo = np.random.default_rng(0).integers(0, 256, (50, 60, 3), np.uint8)
    processor = getattr(transformers, f"{name}ImageProcessorPil").from_pretrained(tmp_path)
    want = np.array(processor(Image.fromarray(photo))["pixel_values"])
    line = f"regionresize {settings} ! other/tensors,types=float32,layout=chw"
    got = through(line, photo.transpose(2, 0, 1), video_caps("RGB", 60, 50))
    np.testing.assert_allclose(got, want, atol=1e-5)


def test_options_settle_an_unknown_config_or_ignore_it(folders, tmp_path):
    model = shutil.copy(ROOT / "tests/elements/models/bytes.onnx", tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"image_processor_type": "Other"}')
    call = *folders, "--model", model, "--shard=0/4"
    assert "--no-preprocessor-config" in command(*call, status=1).stderr
    assert "drop --mean and --std" in command(*call, "--size=8x6", *NORMALISED, status=1).stderr
    shutil.copy(models.SCENE_MODEL, model)
    report = report_of(*folders, *OPTIONS, "--model", model, "--no-preprocessor-config")
    assert report["pixel_accuracy"] >= 0.999


def test_statistics_for_bytes_draw_one_warning(folders):
    said = command(*folders, *OPTIONS, "--mean=124,116,104", "--std=58", "--shard=0/4").stderr
    assert "--mean 124,116,104 seems" in said and said.count("by 255") == 1
    assert "by 255" in command(*folders, *OPTIONS, "--std=255", "--shard=0/4").stderr


def test_mistakes_with_a_model_are_named(folders):
    assert "--fit needs --model" in command(*folders, "--fit=cover", status=2).stderr
    assert "--size needs --model" in command(*folders, "--size=5", status=2).stderr
    assert "WIDTHxHEIGHT" in command(*folders, *OPTIONS, "--size=5x", status=2).stderr
    assert "--mean: " in command(*folders, *OPTIONS, "--mean=1,2", status=1).stderr
    assert "overwrite" in command(*folders, "--model=m.onnx", "--json=m.onnx", status=2).stderr
    said = command(*folders, "--model=absent.onnx", status=1).stderr
    assert "cannot read the model absent.onnx" in said and "not normalised" in said


def test_shards_merge_only_if_they_are_of_one_model(folders, tmp_path):
    def shard(index, model, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        command(
            *folders, *OPTIONS, "--model", model, f"--shard={index}/2", "--json", path, *options
        )
        return path

    first = shard(0, models.SCENE_MODEL)
    copy = shutil.copy(models.SCENE_MODEL, tmp_path / "copy.onnx")
    merged = report_of("merge", first, shard(1, copy, "--size=320x320"))
    assert merged["frames"] == 4 and merged["inputs"]["model"] == f"{models.SCENE_MODEL} + {copy}"
    refused = command("merge", first, shard(1, copy, "--fit=stretch"), status=1)
    assert "disagree on the model's settings" in refused.stderr

    # Two checkpoints whose .onnx files are the same, and whose weights lie beside them.
    reports = []
    for index in 0, 1:
        path = tmp_path / f"epoch{index}" / "m.onnx"
        path.parent.mkdir()
        network = onnx.load(models.SCENE_MODEL)
        weights = max(network.graph.initializer, key=lambda weights: len(weights.raw_data))
        weights.raw_data = (np.frombuffer(weights.raw_data, np.float32) + index).tobytes()
        onnx.save(network, path, save_as_external_data=True, location="m.onnx.data")
        reports.append(shard(index, path))
    assert "disagree on the model: " in command("merge", *reports, status=1).stderr


def test_a_model_is_scored_on_dask(folders, tmp_path):
    program = [sys.executable, ROOT / "pipelines/eval_on_dask.py", "--command", EVAL, "--shards=2"]
    arguments = [*OPTIONS, *folders, "--json", tmp_path / "r.json"]
    done = subprocess.run([*program, *arguments], capture_output=True, text=True, timeout=150)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "r.json").read_text()) == report_of(*folders, *OPTIONS)


def test_resize_pred_takes_a_model_to_the_size_of_the_truth(folders, tmp_path):
    truth = save(tmp_path, predictions(folders[0], (540, 960)), "ulm_{}.png")
    assert "--resize-pred" in command(folders[0], truth, *OPTIONS, status=1).stderr
    assert report_of(folders[0], truth, *OPTIONS, "--resize-pred")["pixel_accuracy"] >= 0.9999


def test_resize_pred_enlarges_logits_before_the_argmax(tmp_path):
    logits = torch.randn(4, 6, 9, 12, generator=torch.Generator().manual_seed(0))
    shapes = [(48, 64), (30, 70), (30, 70), (41, 33)]
    truths = [blobs(1, range(6), shape)[0][0] for shape in shapes]
    (tmp_path / "pred").mkdir()
    for index, frame in enumerate(logits):
        np.save(tmp_path / "pred" / f"{index:03d}.npy", frame.numpy())

    def check(truth, truths, frames, *options):
        want = [
            functional.interpolate(logits[[frame]], mask.shape, mode="bilinear")[0]
            .argmax(0)
            .numpy()
            for frame, mask in zip(frames, truths, strict=True)
        ]
        options = "--resize-pred", "--tensor-layout=chw", *options
        report = report_of(tmp_path / "pred", truth, *options)
        np.testing.assert_array_equal(full_matrix(report), sklearn_matrix(truths, want, 6))

    # The second frame has no truth, and the third has it as an array.
    truth = save(tmp_path / "truth", truths)
    (truth / "001.png").unlink()
    (truth / "002.png").unlink()
    np.save(truth / "002.npy", truths[2])
    check(truth, [truths[frame] for frame in (0, 2, 3)], (0, 2, 3), "--allow-missing")

    truths, video = blobs(4, range(6))[0], tmp_path / "truth.mkv"
    source = f"foldersrc location={save(tmp_path / 'frames', truths)} ! labeldec"
    launch(f"{source} ! avenc_ffv1 ! matroskamux ! filesink location={video}")
    check(video, truths, range(4))


def test_a_report_names_any_path(tmp_path):
    truth, pred = blobs(1, range(3))
    pair = save(tmp_path / 'a "b", <c>; é\\', pred), save(tmp_path / "2024", truth)
    report = report_of(*pair, "--html", tmp_path / "r.html")
    assert report["inputs"] == {"pred": str(pair[0]), "truth": str(pair[1])}
    assert "&lt;c&gt;" in (tmp_path / "r.html").read_text()


def test_sigterm_after_the_last_frame_leaves_a_report(tmp_path):
    truth, pred = blobs(200, range(20), (8, 8))
    pair = save(tmp_path / "pred", pred), save(tmp_path / "truth", truth)
    options = ["--dataset=ade20k", "--bootstrap=30000", "--json", tmp_path / "r.json"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([EVAL, *pair, *options], **pipes) as process:
        # This warning comes at the end of the stream, just before the long bootstrap.
        assert "ignored" in process.stderr.readline()
        time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) >= 0
    assert json.loads((tmp_path / "r.json").read_text())["frames"] == 200
