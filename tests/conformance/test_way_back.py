# SPDX-License-Identifier: LGPL-2.1-or-later
"""Labels that are brought back to their source, against plain torch."""

import numpy as np
import pytest
import torch
from masks import blobs
from pipeline import Gst, pack, run, table, tensor_caps, video_caps
from torch.nn.functional import grid_sample, interpolate

LETTERBOX = "regionresize width=64 height=64 fit=letterbox"
PADDING = 4  # the class that the made-up logits give to padding, by a huge margin


def prepared(elements, width, height):
    """A frame as the elements leave it, with its metas."""
    frame = [np.zeros((height, width), np.uint8)]
    return run(elements, [frame], video_caps("GRAY8", width, height)).samples[0].get_buffer()


def with_metas(buffer, frame):
    """What a runner does that knows nothing of the metas: it copies them as they are."""
    buffer.copy_into(frame, Gst.BufferCopyFlags.META, 0, frame.get_size())
    return buffer


def record_of(buffer):
    fields = buffer.get_custom_meta("VisionOpsSource").get_structure()
    return table(fields, "matrix").reshape(3, 3), table(fields, "outline").reshape(-1, 2)


def decoded(output, frames, properties="coordinates=source", layout="chw"):
    given = output if layout == "chw" else output.transpose(1, 2, 0)
    caps = tensor_caps(given, layout)
    buffers = [with_metas(pack(given, caps), frame) for frame in frames]
    return run(f"labeldec {properties}", buffers, caps)


def noise(height, width, picture=np.s_[:, :], channels=5):
    logits = np.random.default_rng(0).normal(size=(channels, height, width)).astype(np.float32)
    logits[PADDING] = 1e4
    logits[PADDING][picture] = -10
    return logits


def enlarged(logits, height, width):
    return interpolate(torch.from_numpy(logits).double()[None], (height, width), mode="bilinear")[0]


def sampled(logits, x, y):
    """The logits at positions that are given in cells. Past the edges, the edges are repeated."""
    grid = np.stack(np.broadcast_arrays(x / logits.shape[2], y / logits.shape[1]), -1) * 2 - 1
    wide = torch.from_numpy(logits).double()[None]
    grid = torch.from_numpy(grid)[None]
    return grid_sample(wide, grid, padding_mode="border", align_corners=False)[0]


def expect_argmax(ids, logits, where=np.s_[:]):
    """Another class may be chosen only where float32 cannot tell the two apart."""
    logits = np.asarray(logits)
    assert ids.shape == logits.shape[1:]
    chosen = np.take_along_axis(logits[:, where], ids[where][None].astype(int), 0)[0]
    assert (logits[:, where].max(0) - chosen).max() < 1e-5


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_a_letterbox_is_cut_off_the_logits(dtype, layout):
    logits = noise(16, 16, np.s_[4:12]).astype(dtype)
    sizes = [(200, 100), (90, 45), (32, 16)]
    done = decoded(logits, [prepared(LETTERBOX, *size) for size in sizes], layout=layout)
    for (ids,), (width, height) in zip(done.frames, sizes, strict=True):
        expect_argmax(ids, enlarged(logits[:, 4:12], height, width))
    assert not done.warnings


def test_a_frame_that_has_the_models_size_is_recorded_too():
    logits = noise(16, 16)
    done = decoded(logits, [prepared(f"{LETTERBOX} ! other/tensors,types=float32", 64, 64)])
    expect_argmax(done.frames[0][0], enlarged(logits, 64, 64))
    assert not done.warnings


def test_a_cell_that_holds_some_padding_is_not_used():
    # The picture fills the rows 14 to 50 of 64, which are the cells 3.5 to 12.5.
    logits = noise(16, 16, np.s_[4:12])
    ((ids,),) = decoded(logits, [prepared(LETTERBOX, 160, 90)]).frames
    y, x = np.mgrid[:90, :160] + 0.5
    expect_argmax(ids, sampled(logits[:, 4:12], x / 10, y / 10 + 3.5 - 4))


@pytest.mark.parametrize(
    ("elements", "cells", "seen"),
    [
        ("regionresize width=64 height=64 fit=cover", np.s_[:, :], np.s_[:, 50:150]),
        (f"{LETTERBOX} crop=30,20,120,60", np.s_[4:12, :], np.s_[20:80, 30:150]),
        (f"regionresize crop=30,20,40,80 ! {LETTERBOX}", np.s_[:, 4:12], np.s_[20:100, 30:70]),
        (f"{LETTERBOX} crop=-40,20,80,80", np.s_[:, 8:], np.s_[20:100, :40]),
    ],
)
@pytest.mark.parametrize(("properties", "void"), [("", 255), ("dataset=camvid", 11)])
def test_what_the_model_did_not_see_is_void(elements, cells, seen, properties, void):
    logits = noise(16, 16, cells)
    frame = prepared(elements, 200, 100)
    ((ids,),) = decoded(logits, [frame], f"coordinates=source {properties}").frames
    expect_argmax(ids[seen], enlarged(logits[:, cells[0], cells[1]], *ids[seen].shape))
    ids[seen] = void
    assert ids.shape == (100, 200) and (ids == void).all()


def test_the_map_leaves_void_alone_and_the_size_may_be_chosen():
    frame = prepared("regionresize width=64 height=64 fit=cover", 200, 100)
    logits = noise(16, 16)
    ((ids,),) = decoded(logits, [frame], "coordinates=source map=binary width=100").frames
    want = np.full((50, 100), 255)
    want[:, 25:75] = enlarged(logits, 50, 50).argmax(0) > 0
    np.testing.assert_array_equal(ids, want)


def test_void_is_no_class_of_a_model_with_many():
    frame = prepared("regionresize width=64 height=64 fit=cover", 200, 100)
    ((ids,),) = decoded(noise(4, 4, channels=256), [frame]).frames
    assert (ids[:, :50] == 65535).all() and (ids[:, 50:150] < 256).all()


@pytest.mark.parametrize(
    ("warp", "cells", "undo"),
    [
        ("flip=horizontal", np.s_[4:12, :], lambda cut: cut[:, :, ::-1]),
        ("angle=180", np.s_[4:12, :], lambda cut: cut[:, ::-1, ::-1]),
        ("angle=90 expand=true", np.s_[:, 4:12], lambda cut: np.rot90(cut, 1, (1, 2))),
    ],
)
def test_flips_and_quarter_turns_are_undone(warp, cells, undo):
    logits = noise(16, 16, cells)
    ((ids,),) = decoded(logits, [prepared(f"affinewarp {warp} ! {LETTERBOX}", 200, 100)]).frames
    expect_argmax(ids, enlarged(undo(logits[:, cells[0], cells[1]]).copy(), 100, 200))


def inside(outline, x, y, margin=0):
    """Whether the points are at least the margin inside an outline that runs clockwise."""
    edges = zip(outline, np.roll(outline, -1, 0) - outline, strict=True)
    depths = [(dx * (y - y0) - dy * (x - x0)) / np.hypot(dx, dy) for (x0, y0), (dx, dy) in edges]
    return np.min(depths, 0) >= margin


@pytest.mark.parametrize("warp", ["angle=30", "matrix=1,0.1,0,0,1,0,0.002,0.001,1"])
def test_any_warp_is_undone_and_its_fill_stays_out(warp):
    frame = prepared(f"regionresize crop=20,0,160,100 ! affinewarp {warp} ! {LETTERBOX}", 200, 100)
    matrix, outline = record_of(frame)
    top, left = np.mgrid[:32, :32] * 2
    whole = [inside(outline, left + dx, top + dy, -1e-6) for dx in (0, 2) for dy in (0, 2)]
    logits = noise(32, 32, np.all(whole, 0))
    ((ids,),) = decoded(logits, [frame]).frames
    y, x = np.mgrid[:100, :200] + 0.5
    u, v, w = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)
    x_in, y_in = u / w, v / w
    seen = (x > 20) & (x < 180) & (x_in > 0) & (x_in < 64) & (y_in > 12) & (y_in < 52)
    np.testing.assert_array_equal(ids != 255, seen)
    assert PADDING not in ids
    expect_argmax(ids, sampled(logits, x_in / 2, y_in / 2), inside(outline, x_in, y_in, 4.3))

    ((nearest,),) = decoded(logits.argmax(0).astype(np.uint8)[None], [frame]).frames
    np.testing.assert_array_equal(nearest != 255, seen)
    assert PADDING not in nearest


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_ids_go_back_by_nearest_exact(dtype):
    given = noise(16, 16, np.s_[4:12]).argmax(0).astype(dtype)[None]
    ((ids,),) = decoded(given, [prepared(LETTERBOX, 202, 101)]).frames
    rows, columns = (2 * np.arange(101) + 1) * 8 // 202, (2 * np.arange(202) + 1) * 16 // 404
    np.testing.assert_array_equal(ids, given[0, 4:12][np.ix_(rows, columns)])


def test_a_label_picture_comes_back_as_it_was():
    mask = blobs(1, range(5), (16, 32))[0][0]
    line = f"labeldec ! affinewarp flip=vertical ! {LETTERBOX} ! labeldec coordinates=source"
    np.testing.assert_array_equal(run(line, [[mask]], video_caps("GRAY8", 32, 16)).frames, [[mask]])


def test_labels_keep_the_way_back_at_their_own_size():
    done = decoded(noise(16, 16), [prepared(LETTERBOX, 200, 100)], "width=32")
    matrix, outline = record_of(done.samples[0].get_buffer())
    np.testing.assert_allclose(matrix, [[6.25, 0, 0], [0, 6.25, -50], [0, 0, 1]])
    assert sorted(outline.round(9).tolist()) == [[0, 8], [0, 24], [32, 8], [32, 24]]


def test_labeldec_says_when_it_cannot_know_the_way_back():
    with pytest.raises(RuntimeError, match="recorded for a frame of 64x64, and this one is 16x8"):
        decoded(noise(8, 16), [prepared(LETTERBOX, 200, 100)])
    (warning,) = decoded(noise(8, 16), [Gst.Buffer.new()] * 2).warnings
    assert "no meta VisionOpsSource" in warning
