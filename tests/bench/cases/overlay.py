# SPDX-License-Identifier: LGPL-2.1-or-later
"""regionoverlay beside OpenCV's drawing. Both draw into the frame that they are given.

We also outline each class of a mask, and give each box a dark rim. OpenCV is spared that work.
"""

import tempfile
import time
from functools import partial

import cv2
import numpy as np

from bench import native, stream
from bench.arrays import aligned, empty
from bench.cases.confmat import street_labels
from bench.cases.tensor import people, planes_of
from bench.harness import Case, Peer, Row, expect_close

WIDTH, HEIGHT = SIZE = 1920, 1080
OPACITY, LINE_WIDTH = 0.4, 3
# One for each of CamVid's classes, and one for its void, which counts as a class here.
COLOURS = np.random.default_rng(0).integers(0, 256, (12, 3), np.uint8)
BOX_COLOUR = (0x4C, 0xC9, 0xFF)
RGB_TO_BT709 = np.array([[46.56, 156.63, 15.81], [-25.66, -86.34, 112], [112, -101.73, -10.27]])


def as_frame(video_format):
    """NV12 is one array, with the rows of chroma below those of luma."""
    planes = planes_of(video_format)
    return aligned(np.vstack([plane.reshape(len(plane), -1) for plane in planes]))


def table_of(colours):
    table = np.zeros((256, 1, colours.shape[1]), np.uint8)
    table[: len(colours), 0] = colours
    return table


def tint(plane, ids, colours):
    """The steps that blend the colours of the ids into a plane with as many channels."""
    channels, table = colours.shape[1], table_of(colours)
    plane = plane.reshape(*ids.shape, channels)
    layer = aligned(plane)
    steps = [partial(cv2.LUT, ids, table, layer)]
    if channels > 1:
        steps = [partial(cv2.merge, [ids] * channels, layer), partial(cv2.LUT, layer, table, layer)]
    return [*steps, partial(cv2.addWeighted, plane, 1 - OPACITY, layer, OPACITY, 0, plane)]


def opencv_mask(frame, video_format, mask):
    if video_format == "RGB":
        return native.in_turn(tint(frame, mask, COLOURS), frame)
    yuv = np.round(COLOURS / 255 @ RGB_TO_BT709.T + [16, 128, 128])
    half = empty((HEIGHT // 2, WIDTH // 2), np.uint8)
    steps = [
        *tint(frame[:HEIGHT], mask, yuv[:, :1]),
        partial(cv2.resize, mask, half.shape[::-1], half, interpolation=cv2.INTER_NEAREST),
        *tint(frame[HEIGHT:], half, yuv[:, 1:]),
    ]
    return native.in_turn(steps, frame)


def opencv_boxes(frame, boxes):
    """Thin rectangles inside one another, or filled bars. A thick line would have round corners."""
    pixels = frame.reshape(HEIGHT, WIDTH, 3)
    rings = [
        [(left, top), (right, top), (right, bottom), (left, bottom)]
        for x, y, width, height in boxes
        for i in range(LINE_WIDTH)
        for left, top, right, bottom in [(x + i, y + i, x + width - 1 - i, y + height - 1 - i)]
    ]
    bars = [
        bar
        for x, y, width, height in boxes
        for bar in [
            (x, y, width, LINE_WIDTH),
            (x, y + height - LINE_WIDTH, width, LINE_WIDTH),
            (x, y, LINE_WIDTH, height),
            (x + width - LINE_WIDTH, y, LINE_WIDTH, height),
        ]
    ]
    lines = [partial(cv2.polylines, pixels, np.int32(rings), True, BOX_COLOUR)]
    fills = [partial(cv2.rectangle, pixels, bar, BOX_COLOUR, cv2.FILLED) for bar in bars]
    return {
        "OpenCV (polylines)": native.in_turn(lines, frame),
        "OpenCV (rectangle)": native.in_turn(fills, frame),
    }


def make_case(video_format, frames, draw, peers, compared, floor):
    """`frames` are ours and the peers'. `compared` says which of their samples must agree."""

    def check(_ours, _theirs, peer):
        for frame in frames:
            frame[...] = as_frame(video_format)
        draw()
        peer()
        expect_close(*(frame[compared] for frame in frames), 2)

    peers = {name: Peer(peer, check=partial(check, peer=peer)) for name, peer in peers.items()}
    # maskattach works on a thread of its own.
    return Case(draw, peers, floor, clock=time.process_time)


def mask_case(video_format):
    frames = [as_frame(video_format) for _ in range(2)]
    mask = aligned(street_labels(0, *SIZE))
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as classes:
        classes.writelines(f"class{i} #{rgb.tobytes().hex()}\n" for i, rgb in enumerate(COLOURS))
        classes.flush()
        draw = stream.prepare(
            f"maskattach ! regionoverlay classes-location={classes.name} background=-1"
            f" mask-opacity={OPACITY} line-width={LINE_WIDTH}",
            [video_format, "GRAY8"],
            SIZE,
            [frames[0], mask],
            in_place=True,
        )
    square = np.ones((4 * LINE_WIDTH + 1,) * 2, np.uint8)
    inside = cv2.erode(mask, square) == cv2.dilate(mask, square)
    inside = np.repeat(inside, 3, 1) if video_format == "RGB" else np.vstack([inside, inside[::2]])
    peers = {"OpenCV": opencv_mask(frames[1], video_format, mask)}
    return make_case(video_format, frames, draw, peers, inside, native.floor([frames[0], mask]))


def boxes_case():
    frames, boxes = [as_frame("RGB") for _ in range(2)], people().tolist()
    draw = stream.prepare(
        f"regionattach rois={stream.as_property(boxes)}"
        f" ! regionoverlay labels=false line-width={LINE_WIDTH}",
        "RGB",
        SIZE,
        frames[:1],
        in_place=True,
    )
    rims = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for x, y, width, height in boxes:
        cv2.rectangle(rims, (x - 1, y - 1, width + 2, height + 2), (1, 1, 1))
    off_the_rims = rims.reshape(HEIGHT, -1) == 0
    floor = native.floor([], np.empty((2 * people()[:, 2:].sum(), LINE_WIDTH, 3), np.uint8))
    return make_case("RGB", frames, draw, opencv_boxes(frames[1], boxes), off_the_rims, floor)


ROWS = [
    Row(
        "Drawing a class mask, 1080p",
        target=5,
        cases={name: partial(mask_case, name) for name in ("RGB", "NV12")},
    ),
    Row("Drawing boxes, 1080p", target=1, cases={"RGB, 32 boxes": boxes_case}),
]
