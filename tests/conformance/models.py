# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of models share: networks, their export, and the same job in plain torch."""

import subprocess
import warnings
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from conftest import BUILD, ROOT
from PIL import Image
from torch import nn
from torch.nn import functional

SCENE_MODEL = ROOT / "pipelines/support/scene.onnx"
SIDE = 320
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@cache
def scene_folder():
    folder = TemporaryDirectory()
    subprocess.run([BUILD / "pipelines/scene", folder.name], check=True)
    return folder


def scene(layer, step):
    """Some files of the demo's scene. The layer is images or truth."""
    return sorted(Path(scene_folder().name, layer).iterdir())[1::step]


def scene_network():
    """The demo's network in torch, with the weights of its ONNX file."""
    graph = onnx.load(SCENE_MODEL).graph
    weights = {w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in graph.initializer}

    def network(x):
        for node in graph.node:
            if node.op_type == "Relu":
                x = x.relu()
                continue
            assert node.op_type == "Conv"
            given = {attribute.name: list(attribute.ints) for attribute in node.attribute}
            geometry = given["strides"], given["pads"][:2], given["dilations"]
            x = functional.conv2d(x, *(weights[name] for name in node.input[1:]), *geometry)
        return x

    return network


def read_mask(path):
    return np.array(Image.open(path).getchannel(0))


def read_photo(path):
    """RGB from 0 to 1, with the shape (1, 3, H, W)."""
    return torch.tensor(np.array(Image.open(path).convert("RGB"))).permute(2, 0, 1)[None] / 255


def resize(pixels, size):
    return functional.interpolate(pixels, size, mode="bilinear", antialias=True)


def inner_size(shape, fit):
    """For landscape pictures."""
    return (SIDE if fit == "stretch" else round(SIDE * shape[0] / shape[1]), SIDE)


def model_input(resized):
    border = (SIDE - resized.shape[2]) // 2
    padded = functional.pad(resized, (0, 0, border, border))
    return (padded - torch.tensor(MEAN)[:, None, None]) / torch.tensor(STD)[:, None, None]


@torch.inference_mode()
def predict(network, resized, shape):
    """Pads, normalises, runs the network, cuts the padding off, enlarges, and takes the argmax."""
    logits = network(model_input(resized))
    rows = logits.shape[2]
    border = (SIDE - resized.shape[2]) // 2 * rows // SIDE
    logits = logits[:, :, border : rows - border]
    return functional.interpolate(logits, shape, mode="bilinear")[0].argmax(0).byte().numpy()


def predict_photo(network, path, fit, shape=None):
    photo = read_photo(path)
    resized = resize(photo, inner_size(photo.shape[2:], fit))
    return predict(network, resized, shape or photo.shape[2:])


def export(network, path, shape=(1, 3, SIDE, SIDE), **options):
    """By torch's older exporter, which takes a tenth of the time."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        example = (torch.zeros(shape),)
        torch.onnx.export(network, example, path, opset_version=17, dynamo=False, **options)


def fit_head_on_resnet(photos, masks, classes):
    """A 1x1 convolution on the pretrained ResNet-18's features at an eighth of the resolution."""
    import timm

    resnet = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    body = nn.Sequential(*list(resnet.children())[:6])
    with torch.no_grad():
        features = [body(model_input(resize(read_photo(path), (SIDE, SIDE)))) for path in photos]
    features = torch.cat(features).permute(0, 2, 3, 1)
    truth = torch.tensor(np.array([read_mask(path) for path in masks]))
    truth = functional.interpolate(truth[None], features.shape[1:3], mode="nearest-exact")
    torch.manual_seed(0)
    head = nn.Conv2d(features.shape[3], classes, 1)
    optimiser = torch.optim.Adam(head.parameters(), 0.05)
    for _ in range(150):
        optimiser.zero_grad()
        logits = functional.linear(features.flatten(0, 2), head.weight.flatten(1), head.bias)
        functional.cross_entropy(logits, truth.flatten().long(), ignore_index=classes).backward()
        optimiser.step()
    return nn.Sequential(body, head).eval()
