# SPDX-License-Identifier: LGPL-2.1-or-later
"""Areas of any shape, in which sums are taken."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visionops._kinds import host_array

SPAN_LIST = struct.Struct("Pi0P")  # the library's VopsSpanList


def _spans_of(mask: NDArray[Any]) -> NDArray[np.int32]:
    """The runs of a mask that are not 0, as rows of y, left and right."""
    rows, edges = np.nonzero(np.diff(np.pad(mask != 0, ((0, 0), (1, 1)))))
    return np.column_stack([rows[::2], edges[::2], edges[1::2]]).astype(np.int32)


class Zones:
    """Areas of any shape, which `roi_sum` and `roi_variance` take in place of boxes.

    Make them once and use them for every frame. A sum then costs only as much as its zone's area.
    The picture must be on the CPU.

    Args:
        masks: An array of the shape (N, H, W), with the height and width of the picture. A zone has
            the pixels that are not 0 in its mask. Zones may overlap.
    """

    def __init__(self, masks: Any) -> None:
        values = host_array(masks, "masks")
        if values.ndim != 3:
            raise ValueError(f"masks must have the shape (N, H, W), not {values.shape}")
        self.__setstate__((values.shape[1:], [_spans_of(mask) for mask in values]))

    def __len__(self) -> int:
        return len(self._spans)

    def __getstate__(self) -> tuple[tuple[int, ...], list[NDArray[np.int32]]]:
        """The lists hold addresses, so a copy must make its own."""
        return self._size, self._spans

    def __setstate__(self, state: tuple[tuple[int, ...], list[NDArray[np.int32]]]) -> None:
        self._size, self._spans = state
        self._lists = b"".join(SPAN_LIST.pack(zone.ctypes.data, len(zone)) for zone in self._spans)

    def _lists_for(self, height: int, width: int) -> bytes:
        if (height, width) != self._size:
            raise ValueError(f"the zones' masks are {self._size}, but x is {(height, width)}")
        return self._lists
