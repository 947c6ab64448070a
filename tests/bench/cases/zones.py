# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sums in polygons. Each side gets its zones ready made: `Zones` for us, and masks for OpenCV."""

from functools import partial

import cv2
import numpy as np

import visionops
from bench import content, native, ours
from bench.arrays import aligned
from bench.harness import Case, Peer, Row

WIDTH, HEIGHT = 1920, 1080


def hexagons(count: int, radius: int) -> list[np.ndarray]:
    """Masks of the whole frame, each with an uneven hexagon at a random place."""
    generator, masks = np.random.default_rng(0), []
    for _ in range(count):
        centre = generator.uniform(radius, (WIDTH - radius, HEIGHT - radius))
        angles = (np.arange(6) + generator.uniform(0, 0.8, 6)) * np.pi / 3
        reach = radius * generator.uniform(0.7, 1, (6, 1))
        corners = centre + reach * np.column_stack([np.cos(angles), np.sin(angles)])
        masks.append(cv2.fillPoly(np.zeros((HEIGHT, WIDTH), np.uint8), [np.int32(corners)], 255))
    return masks


def opencv_means(src: np.ndarray, masks: list[np.ndarray]) -> Peer:
    """Only the box around each polygon is visited."""
    parts = []
    for mask in masks:
        x, y, w, h = cv2.boundingRect(mask)
        parts.append((src[y : y + h, x : x + w], aligned(mask[y : y + h, x : x + w])))
    areas = np.array([[np.count_nonzero(mask)] for mask in masks])
    channels = np.atleast_3d(src).shape[2]
    return Peer(
        lambda: [cv2.mean(view, mask) for view, mask in parts],
        convert=lambda means: np.rint(np.array(means)[:, :channels] * areas),
    )


def polygon_case(channels: int, count: int, radius: int) -> Case:
    src, masks = content.photo(WIDTH, HEIGHT, channels), hexagons(count, radius)
    run = ours.roi_sum(src, visionops.Zones(masks))
    inside = aligned(src[np.any(masks, axis=0)])
    peers = {"OpenCV (mean with a mask)": opencv_means(src, masks)}
    return Case(run, peers, native.floor(inside, run()))


ROWS = [
    Row(
        "Polygon sums, 1080p",
        target=3,
        cases={
            f"{name}, {count} polygons {2 * radius} across": partial(
                polygon_case, channels, count, radius
            )
            for name, channels in (("GRAY8", 1), ("RGB", 3))
            for count, radius in ((4, 500), (40, 120))
        },
    )
]
