# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing photos that each have a size of their own, so that everyone's time includes planning."""

from functools import partial

import numpy as np

import visionops
from bench import content, ipp, native, ours
from bench.cases import resize as peers
from bench.harness import Case, Peer, Row

# Sizes that are common in ImageNet, VOC and COCO.
SIZES = [(500, 375), (333, 500), (640, 480), (500, 334), (427, 640), (640, 426), (375, 500)]
SIZE = (224, 224)


def planning_anew(photos, antialias):
    """The package would keep these few plans, so it is made to forget them before each round."""
    run = peers.in_turn([ours.resize(photo, SIZE, antialias=antialias) for photo in photos])

    def forget_and_run():
        visionops.clear_plans()
        return run()

    return forget_and_run


def zimg(src):
    """It gets planes with aligned rows, and one plan serves all three."""
    width, height = peers.size_of(src)
    planes = peers.with_aligned_rows((width, 3 * height), np.uint8)
    planes[...] = np.vstack(peers.planes_of(src))
    dst = peers.with_aligned_rows((SIZE[0], 3 * SIZE[1]), np.uint8)
    job = peers.Job(planes.ctypes.data, dst.ctypes.data, (width, height, *SIZE), 0)
    job.array = planes
    run = native.bound(
        peers.library().zimg_once, job, planes.strides[0], dst.strides[0], result=dst
    )
    return Peer(run, lambda stacked: peers.interleaved(np.vsplit(stacked, 3)))


def peers_of(src, antialias):
    if antialias:
        found = {
            "zimg": zimg(src),
            "torch": peers.by_torch(src, SIZE, "bilinear"),
            "fast_image_resize": peers.fast_image_resize(src, SIZE, "bilinear"),
            "Pillow": peers.pillow(src, SIZE, "bilinear"),
        }
    else:
        found = peers.plain_peers(src, SIZE)
    if ipp.AVAILABLE:
        plan, run = ipp.resize_steps(src, SIZE, "bilinear" if antialias else "plain bilinear")
        found["IPP"] = native.in_turn([plan, run], run())
    return {name: peer if isinstance(peer, Peer) else Peer(peer) for name, peer in found.items()}


def on_all_photos(by_photo):
    """One peer for the whole set, from that peer for each photo."""

    def check(all_ours, all_theirs):
        for peer, got, theirs in zip(by_photo, all_ours, all_theirs, strict=True):
            (peer.check or peers.same_filter)(got, peer.convert(theirs))

    return Peer(peers.in_turn([peer.run for peer in by_photo]), convert=list, check=check)


def case(antialias):
    photos = [content.photo(*size, 3) for size in SIZES]
    by_photo = [peers_of(photo, antialias) for photo in photos]
    rivals = {name: on_all_photos([found[name] for found in by_photo]) for name in by_photo[0]}
    run = planning_anew(photos, antialias)
    return Case(run, rivals, native.floor(photos, run()))


ROWS = [
    Row(
        "Resize, a new size each frame",
        target=2,
        cases={
            "7 RGB photos to 224x224, antialiased": partial(case, True),
            "7 RGB photos to 224x224, plain": partial(case, False),
        },
    )
]
