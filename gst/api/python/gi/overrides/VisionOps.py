# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives the library visionops-meta a Python form, with NumPy arrays that own their data.

PyGObject loads this file by itself on `from gi.repository import VisionOps`.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from gi.module import get_introspection_module
from gi.overrides import override
from gi.repository import GLib, Gst
from numpy.typing import ArrayLike, NDArray

__all__ = ["Detection", "Frame", "to_dict"]

_library = get_introspection_module("VisionOps")
_Detection: Any = _library.Detection
_Frame: Any = _library.Frame

# In the order of VisionOpsNumber.
_DTYPES = [np.uint8, np.uint16, np.int32, np.uint64, np.float64]
_KINDS = {"class": _library.MaskKind.CLASS, "instance": _library.MaskKind.INSTANCE}
_COORDINATES = {"frame": _library.Coordinates.FRAME, "source": _library.Coordinates.SOURCE}
_HIGHEST_ID = 65535


def _choose(choices: dict[str, Any], name: str, value: str) -> Any:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(choices)}, not {value!r}.")
    return choices[value]


def _to_numpy(array: Any) -> NDArray[Any]:
    data = array.get_bytes().get_data() or b""
    return np.frombuffer(data, _DTYPES[array.get_number()]).reshape(array.get_shape()).copy()


def _to_mask(ids: NDArray[Any], ignore_index: int = -1) -> Any:
    if ids.ndim != 2 or ids.size == 0:
        raise ValueError(f"A mask must have the shape (height, width), not {ids.shape}.")
    if ids.dtype.kind not in "biu":
        raise TypeError(f"A mask must hold integers or booleans, not {ids.dtype}.")
    lowest, highest = int(ids.min()), int(ids.max())
    if lowest < 0 or highest > _HIGHEST_ID:
        raise ValueError(f"A mask's ids must be 0 to {_HIGHEST_ID}, not {lowest} to {highest}.")
    is_deep = max(highest, ignore_index) > 255 or ids.dtype == np.uint16
    number = _library.Number.UINT16 if is_deep else _library.Number.UINT8
    data = ids.astype(_DTYPES[number], copy=False).tobytes()
    return _library.Array.new(number, ids.shape, GLib.Bytes.new(data))


def _flatten(points: ArrayLike, name: str, columns: int) -> list[float]:
    rows = np.asarray(points, np.float64)
    if rows.size > 0 and (rows.ndim != 2 or rows.shape[1] != columns):
        raise ValueError(f"{name} must have the shape (N, {columns}), not {rows.shape}.")
    return [float(value) for value in rows.flat]


def _to_rows(values: list[float], columns: int) -> NDArray[np.float64]:
    return np.array(values, np.float64).reshape(-1, columns)


def to_dict(results: Gst.Structure) -> dict[str, Any]:
    """Copies the results of roisum or segconfmat, and makes their tables NumPy arrays.

    Gst.Structure.get_value only lends a table, which is freed together with the structure.
    """
    fields = {}
    for index in range(results.n_fields()):
        name = results.nth_field_name(index)
        if results.get_field_type(name) == GLib.Bytes.__gtype__:
            fields[name] = _to_numpy(_library.get_table(results, name))
        else:
            fields[name] = results.get_value(name)
    return fields


@override
class Detection(_Detection):  # type: ignore[misc]
    """One object. Its box is x, y, width and height, in pixels."""

    def __new__(cls, box: Iterable[float], **_: Any) -> Any:
        numbers = tuple(box)
        if len(numbers) != 4:
            raise ValueError(f"A box is x, y, width and height, not {len(numbers)} values.")
        return _Detection.new(*numbers)

    def __init__(
        self,
        box: Iterable[float],
        *,
        label: str | None = None,
        id: int | None = None,
        confidence: float | None = None,
        keypoints: ArrayLike = (),
        polygons: Iterable[ArrayLike] = (),
        corners: ArrayLike | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        if label is not None and not isinstance(label, str):
            raise TypeError(f"label must be the name of a class, as a string, not {label!r}.")
        self.set_label(label)
        if id is not None:
            if id % 1 != 0:  # PyGObject would cut the fraction off.
                raise ValueError(f"id must be a whole number, not {id!r}.")
            self.set_id(id)
        if confidence is not None:
            self.set_confidence(confidence)
        self.set_keypoints(_flatten(keypoints, "keypoints", 3))
        for polygon in polygons:
            values = _flatten(polygon, "A polygon", 2)
            if len(values) < 6:
                raise ValueError(f"A polygon needs 3 corners or more, not {len(values) // 2}.")
            self.add_polygon(values)
        if corners is not None:
            values = _flatten(corners, "corners", 2)
            if len(values) != 8:
                raise ValueError(f"An oriented box has 4 corners, not {len(values) // 2}.")
            self.set_corners(values)
        if mask is not None:
            self.set_mask(_to_mask(np.asarray(mask)))

    def __repr__(self) -> str:
        return (
            f"Detection({self.box}, label={self.label!r}, id={self.id}, "
            f"confidence={self.confidence})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a detector in another process send its detections."""
        names = "label", "id", "confidence", "keypoints", "polygons", "corners", "mask"
        details = {name: getattr(self, name) for name in names}
        return functools.partial(_restored, self.box, **details), ()

    @property
    def box(self) -> tuple[float, ...]:
        return tuple(self.get_box())

    @property
    def label(self) -> str | None:
        label: str | None = self.get_label()
        return label

    @property
    def id(self) -> int | None:
        has_id, value = self.get_id()
        return int(value) if has_id else None

    @property
    def confidence(self) -> float | None:
        value: float = self.get_confidence()
        return None if math.isnan(value) else value

    @property
    def keypoints(self) -> NDArray[np.float64]:
        return _to_rows(self.get_keypoints(), 3)

    @property
    def polygons(self) -> list[NDArray[np.float64]]:
        return [_to_rows(self.get_polygon(index), 2) for index in range(self.get_n_polygons())]

    @property
    def corners(self) -> NDArray[np.float64] | None:
        values = self.get_corners()
        return _to_rows(values, 2) if values else None

    @property
    def mask(self) -> NDArray[np.bool_] | None:
        array = self.get_mask()
        return None if array is None else _to_numpy(array).astype(bool)


def _restored(box: Iterable[float], **details: Any) -> Detection:
    return Detection(box, **details)


@override
class Frame(_Frame):  # type: ignore[misc]
    """A buffer with the size of its picture. After attaching, push get_buffer()."""

    def __new__(cls, buffer: Gst.Buffer, caps: Gst.Caps | None = None) -> Any:
        return _Frame.new(buffer, caps)

    def __init__(self, buffer: Gst.Buffer, caps: Gst.Caps | None = None) -> None:
        pass

    def get_detections(self, coordinates: str = "frame") -> list[Detection]:
        return list(super().get_detections(_choose(_COORDINATES, "coordinates", coordinates)))

    def attach_detections(self, detections: Iterable[Detection]) -> None:
        checked = list(detections)
        for index, detection in enumerate(checked):
            if not isinstance(detection, _Detection):
                raise TypeError(f"Item {index} must be a Detection, not {detection!r}.")
        super().attach_detections(checked)

    def get_mask(self, kind: str = "class", coordinates: str = "frame") -> NDArray[Any] | None:
        array, _ = super().get_mask(
            _choose(_KINDS, "kind", kind), _choose(_COORDINATES, "coordinates", coordinates)
        )
        return None if array is None else _to_numpy(array)

    def attach_mask(self, mask: ArrayLike, kind: str = "class", ignore_index: int = -1) -> None:
        ids = _to_mask(np.asarray(mask), ignore_index)
        super().attach_mask(_choose(_KINDS, "kind", kind), ids, ignore_index)

    def map_to_source(self, points: ArrayLike, item: int = 0) -> NDArray[np.float64]:
        return _to_numpy(super().map_to_source(item, _flatten(points, "points", 2)))

    def get_results(self, element: str) -> dict[str, Any] | None:
        if element not in ("roisum", "segconfmat"):
            raise ValueError(f"element must be roisum or segconfmat, not {element!r}.")
        results = super().get_results(element)
        return None if results is None else to_dict(results)
