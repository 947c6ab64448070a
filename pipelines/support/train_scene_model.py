#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains the demo's tiny segmentation network on the built-in scene, and writes scene.onnx.

    build/pipelines/scene FOLDER && pipelines/support/train_scene_model.py FOLDER

The network knows nothing but that scene. It shows the way from a camera to a score, and how to
export a model for onnxrun. Training needs torch, onnx and onnxscript, and takes about half a minute
on one core.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 7
SIDE = 320  # The model takes a square, into which regionresize letterboxes the scene.
MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
STD = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)
VOID = 255
STEPS, BATCH, CROP = 1000, 12, 48


def make_network() -> nn.Module:
    """Its logits have half the input's width and height."""
    layers: list[nn.Module] = [nn.Conv2d(3, 16, 4, stride=2, padding=1), nn.ReLU()]
    for dilation in (1, 3):
        layers += [nn.Conv2d(16, 16, 3, padding="same", dilation=dilation)]
        layers += [nn.BatchNorm2d(16), nn.ReLU()]
    return nn.Sequential(*layers, nn.Conv2d(16, CLASSES, 1))


def load_letterboxed(path: Path, method: Image.Resampling, fill: int) -> Tensor:
    picture = Image.open(path).convert("RGB")
    height = round(SIDE * picture.height / picture.width)
    pixels = torch.tensor(np.array(picture.resize((SIDE, height), method))).permute(2, 0, 1)
    top = (SIDE - height) // 2
    return functional.pad(pixels, (0, 0, top, SIDE - height - top), value=fill)


def load_scene(folder: Path) -> tuple[Tensor, Tensor]:
    """Takes every third frame, so that the demo also scores frames that training never saw."""
    names = sorted(path.name for path in (folder / "images").iterdir())[::3]
    photos = [load_letterboxed(folder / "images" / n, Image.Resampling.BILINEAR, 0) for n in names]
    masks = [load_letterboxed(folder / "truth" / n, Image.Resampling.NEAREST, VOID) for n in names]
    return (torch.stack(photos) / 255 - MEAN) / STD, torch.stack(masks)[:, 0].long()


def random_crops(photos: Tensor, masks: Tensor, pixels: list[Tensor]) -> tuple[Tensor, Tensor]:
    """Each crop lies around a pixel of a random class, so that rare classes are learnt too."""
    photo_crops, mask_crops = [], []
    for of_class in (pixels[i] for i in torch.randint(CLASSES, (BATCH,)).tolist()):
        frame, y, x = of_class[torch.randint(len(of_class), ())].tolist()
        top, left = (min(max(centre - CROP // 2, 0), SIDE - CROP) for centre in (y, x))
        photo_crops.append(photos[frame, :, top : top + CROP, left : left + CROP])
        mask_crops.append(masks[frame, top : top + CROP, left : left + CROP])
    return torch.stack(photo_crops), torch.stack(mask_crops)


def train(network: nn.Module, photos: Tensor, masks: Tensor) -> None:
    pixels = [(masks == label).nonzero() for label in range(CLASSES)]
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, total_steps=STEPS)
    for _ in range(STEPS):
        crops, truth = random_crops(photos, masks, pixels)
        # The noise stands for what a video codec does to the colours.
        logits = network(crops + 0.05 * torch.randn_like(crops))
        logits = functional.interpolate(logits, (CROP, CROP), mode="bilinear")
        optimiser.zero_grad()
        functional.cross_entropy(logits, truth, ignore_index=VOID).backward()
        optimiser.step()
        schedule.step()


def export(network: nn.Module, path: Path) -> None:
    torch.onnx.export(
        network.eval(),
        (torch.zeros(1, 3, SIDE, SIDE),),
        path,
        input_names=["image"],
        output_names=["logits"],
        opset_version=18,
        external_data=False,
        verbose=False,
    )
    # The exporter notes the source line of each node, with this machine's paths.
    model = onnx.load(path)
    for node in model.graph.node:
        del node.metadata_props[:]
    model.ir_version = 9  # The newest that ONNX Runtime 1.16 reads.
    onnx.save(model, path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where the program scene has drawn its frames")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("scene.onnx"))
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    network = make_network()
    train(network, *load_scene(options.folder))
    export(network, options.output)


if __name__ == "__main__":
    main()
