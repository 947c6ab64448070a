# SPDX-License-Identifier: LGPL-2.1-or-later
"""Picture files that Pillow cannot write: tiled or planar TIFF of any type, and unusual BMP."""

import struct
import zlib

import numpy as np

SHORT, LONG, DOUBLE = 3, 4, 12


def packed_rows(block, bits):
    if bits % 8 == 0:
        return block.tobytes()
    flat = block.reshape(len(block), -1).astype(int)
    spread = flat[..., None] >> np.arange(bits)[::-1] & 1
    return np.packbits(spread.reshape(len(block), -1), axis=1).tobytes()


def tiff_blocks(samples, bits, tile, planar):
    height, width, channels = samples.shape
    down, across = (tile, tile) if tile else (5, width)
    if tile:
        samples = np.pad(samples, ((0, -height % tile), (0, -width % tile), (0, 0)))
    for plane in np.split(samples, channels if planar else 1, axis=2):
        for y in range(0, height, down):
            for x in range(0, width, across):
                yield packed_rows(plane[y : y + down, x : x + across], bits)


def tiff(samples, bits=None, tile=0, planar=False, deflate=True, big=False, order="<", tags=None):
    """tags maps a tag's number to its type and values, and beats what the samples imply."""
    samples = np.atleast_3d(samples).astype(samples.dtype.newbyteorder(order))
    height, width, channels = samples.shape
    bits = bits or 8 * samples.itemsize
    blocks = [
        zlib.compress(block) if deflate else block
        for block in tiff_blocks(samples, bits, tile, planar)
    ]
    word, start = ("Q", 16) if big else ("I", 8)
    sizes = [len(block) for block in blocks]
    places = [int(place) for place in np.cumsum([start, *sizes[:-1]])]
    fields = {
        256: (LONG, [width]),
        257: (LONG, [height]),
        258: (SHORT, [bits] * channels),
        259: (SHORT, [8 if deflate else 1]),
        262: (SHORT, [2 if channels == 3 else 1]),
        277: (SHORT, [channels]),
        284: (SHORT, [1 + planar]),
        339: (SHORT, ["uif".index(samples.dtype.kind) + 1] * channels),
    }
    layout = (
        {322: [tile], 323: [tile], 324: places, 325: sizes}
        if tile
        else {278: [5], 273: places, 279: sizes}
    )
    fields |= {tag: (LONG, values) for tag, values in layout.items()} | (tags or {})
    body, entries, room = b"".join(blocks), b"", struct.calcsize(word)
    for tag, (kind, values) in sorted(fields.items()):
        code = {SHORT: "H", LONG: "I", DOUBLE: "d"}[kind]
        value = struct.pack(f"{order}{len(values)}{code}", *values)
        if len(value) > room:
            value, body = struct.pack(order + word, start + len(body)), body + value
        entries += struct.pack(f"{order}HH{word}", tag, kind, len(values)) + value.ljust(
            room, b"\0"
        )
    version = struct.pack(f"{order}3H", 43, 8, 0) if big else struct.pack(f"{order}H", 42)
    head = (
        (b"II" if order == "<" else b"MM") + version + struct.pack(order + word, start + len(body))
    )
    count = struct.pack(order + ("Q" if big else "H"), len(fields))
    return head + body + count + entries + bytes(room)


def bmp(indices, bits=8, runs=False, top_down=False, os2=False):
    height, width = indices.shape
    rows = indices if top_down else indices[::-1]
    if runs:
        pairs = (b"".join(bytes([1, index << (8 - bits)]) for index in row) for row in rows)
        pixels = b"\0\0".join(pairs) + b"\0\1"
    else:
        stride = (width * bits + 31) // 32 * 4
        pixels = b"".join(packed_rows(row[None], bits).ljust(stride, b"\0") for row in rows)
    colours = int(indices.max()) + 1 if not os2 else 1 << bits
    palette = b"".join(bytes([i, 255 - i, 7, 0][: 3 if os2 else 4]) for i in range(colours))
    compression = {8: 1, 4: 2}[bits] if runs else 0
    shape = (width, -height if top_down else height, 1, bits)
    header = (
        struct.pack("<I4H", 12, *shape)
        if os2
        else struct.pack("<I2i2H6I", 40, *shape, compression, len(pixels), 0, 0, colours, 0)
    )
    start = 14 + len(header) + len(palette)
    return b"BM" + struct.pack("<3I", start + len(pixels), 0, start) + header + palette + pixels
