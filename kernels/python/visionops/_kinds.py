# SPDX-License-Identifier: LGPL-2.1-or-later
"""What differs between NumPy, torch and other libraries of arrays. None but NumPy is imported."""

import dataclasses
import functools
import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._runtime import context_on
from visionops._views import HOST, View, gapless_strides, view_of

DLPACK_CPU, DLPACK_CUDA = 1, 2
DLPACK_TYPES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
DLPACK_BOOL = 6
DLPACK_DEFAULT_STREAM = 1

COLOUR_COUNTS = 3, 4
SMALLEST_LIKELY_SIDE = 64

# NumPy refuses to give the address of some others, such as dates.
NUMBER_DTYPES = frozenset(np.dtype(code).name for code in "?bBhHiIqQef")


class Kind:
    """NumPy's arrays. The subclasses change what another library does differently."""

    library: Any = np

    def adopt(self, given: Any, name: str) -> Any:
        """The array that the other methods work on."""
        return given

    def present(self, result: Any) -> Any:
        """The way back from `adopt`."""
        return result

    def read(self, given: Any, name: str, layout: str) -> tuple[Any, int, View]:
        """Gives what `adopt` does, with its address and its view."""
        view = _numpy_view(given.shape, given.strides, given.dtype, layout)
        return given, (_kernels.address_of(given) if view.dtype in NUMBER_DTYPES else 0), view

    def dtype_of(self, array: Any) -> str:
        return _name_of(array.dtype)

    def stream_of(self, array: Any) -> int:
        return 0

    def after_queueing(self, result: Any) -> None:
        """Is called once the work that fills an array on a GPU has been queued."""

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        """Gives a new array on the device of another, and its address."""
        array = np.empty(shape, dtype)
        return array, _kernels.address_of(array)

    def permute(self, array: Any, order: tuple[int, ...]) -> Any:
        return array.transpose(order)

    def copy(self, array: Any, dtype: str) -> Any:
        """A copy without gaps, with its axes in memory as they are in its shape."""
        return np.array(array, dtype, order="C")

    def before_writing(self, array: Any) -> None:
        if not array.flags.writeable:
            raise ValueError("out is read-only")

    def to_host(self, given: Any, name: str) -> NDArray[Any]:
        return np.asarray(self.adopt(given, name))

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        """NumPy's values as the caller's kind of array, on the device of another."""
        return self.present(values)


@functools.cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy works the name out anew each time, which takes microseconds."""
    return dtype.name


def _given_view(
    shape: tuple[int, ...], strides: tuple[int, ...], dtype: str, device: int, layout: str
) -> View:
    """The view of a caller's array. It warns if the array seems to have the other layout."""
    view = view_of(shape, strides, dtype, device, layout)
    few, many = (view.width, view.height) if layout == "chw" else (view.height, view.width)
    if few in COLOUR_COUNTS and min(many, view.channels) >= SMALLEST_LIKELY_SIDE:
        side, other = ("wide", "hwc") if layout == "chw" else ("high", "chw")
        warnings.warn(
            f"with layout={layout!r} this picture is {few} pixels {side} and has many channels. "
            f"If it has {few} channels, pass layout={other!r}",
            stacklevel=1,
        )
    return view


@functools.lru_cache(maxsize=1024)
def _numpy_view(
    shape: tuple[int, ...], strides: tuple[int, ...], dtype: np.dtype[Any], layout: str
) -> View:
    size = dtype.itemsize or 1
    view = _given_view(shape, tuple(stride // size for stride in strides), dtype.name, HOST, layout)
    if dtype.isnative and all(stride % size == 0 for stride in strides):
        return view
    return dataclasses.replace(view, description=b"", needs_copy=True)


@functools.lru_cache(maxsize=1024)
def _torch_view(shape: Any, strides: tuple[int, ...], dtype: Any, device: int, layout: str) -> View:
    # A trace would record only the new, empty output. Its sizes are tensors, so none is cached.
    if sys.modules["torch"].jit.is_tracing():
        raise ValueError("visionops cannot be traced or exported. Call it outside the model")
    return _given_view(tuple(shape), strides, str(dtype).removeprefix("torch."), device, layout)


class TorchKind(Kind):
    """Tensors are asked directly, which is several microseconds faster than through DLPack."""

    def __init__(self) -> None:
        torch = self.library = sys.modules["torch"]
        dtypes = [value for value in vars(torch).values() if isinstance(value, torch.dtype)]
        self.names = {dtype: str(dtype).removeprefix("torch.") for dtype in dtypes}
        self.strided, self.note_change = torch.strided, torch.autograd.graph.increment_version
        self.dtypes = {name: dtype for dtype, name in self.names.items()}

    def adopt(self, given: Any, name: str) -> Any:
        if given.requires_grad:
            if self.library.is_grad_enabled():
                raise ValueError(
                    f"{name} requires a gradient, and visionops gives none. "
                    f"Pass {name}.detach(), or call it under torch.no_grad()"
                )
            given = given.detach()
        if not (given.is_cpu or given.is_cuda) or given.layout is not self.strided:
            raise TypeError(f"{name} must be a dense tensor on the CPU or on a CUDA device")
        return given.resolve_neg() if given.is_neg() else given

    def read(self, given: Any, name: str, layout: str) -> tuple[Any, int, View]:
        array, device = given, HOST
        if (
            given.requires_grad
            or not given.is_cpu
            or given.layout is not self.strided
            or given.is_neg()
        ):
            array = self.adopt(given, name)
            device = array.get_device()
        view = _torch_view(array.shape, array.stride(), array.dtype, device, layout)
        return array, array.data_ptr(), view

    def dtype_of(self, array: Any) -> str:
        return self.names[array.dtype]

    def stream_of(self, array: Any) -> int:
        return int(self.library.cuda.current_stream(array.device).cuda_stream)

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        # torch reads separate numbers faster than a tuple.
        array = like.new_empty(*shape or [()], dtype=self.dtypes[dtype])
        return array, array.data_ptr()

    def permute(self, array: Any, order: tuple[int, ...]) -> Any:
        return array.permute(order)

    def copy(self, array: Any, dtype: str) -> Any:
        return self.allocate(array, array.shape, dtype)[0].copy_(array)

    def before_writing(self, array: Any) -> None:
        # Autograd then notices if it had saved the old values.
        self.note_change(array)

    def to_host(self, given: Any, name: str) -> NDArray[Any]:
        try:
            values = given.numpy()
        except (RuntimeError, TypeError):  # Asking for the reasons first would slow every call.
            array = self.adopt(given, name).cpu()
            values = (array.float() if array.dtype is self.library.bfloat16 else array).numpy()
        return values  # type: ignore[no-any-return]  # A cast would cost a call.

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        tensor = self.library.from_numpy(values)
        return tensor if like.is_cpu else tensor.to(like.device)


class DlpackHostKind(Kind):
    """Another library's arrays on the CPU. NumPy works on their memory in place."""

    def __init__(self, owner: Any) -> None:
        self.from_dlpack = getattr(owner, "from_dlpack", np.asarray)

    def adopt(self, given: Any, name: str) -> Any:
        return np.from_dlpack(given)

    def present(self, result: Any) -> Any:
        return self.from_dlpack(result)

    def read(self, given: Any, name: str, layout: str) -> tuple[Any, int, View]:
        return super().read(np.from_dlpack(given), name, layout)


class DlpackCudaKind(Kind):
    """Another library's arrays on a GPU. It must follow the Python array API, as CuPy does."""

    def __init__(self, library: Any) -> None:
        self.library = library

    def after_queueing(self, result: Any) -> None:
        # Without a stream to share, only waiting puts the caller's next step after ours.
        if self._named_stream(result) is None:
            _kernels.context_synchronize(context_on(result.__dlpack_device__()[1]).handle)

    @staticmethod
    def _named_stream(array: Any) -> int | None:
        stream: int | None = getattr(array, "__cuda_array_interface__", {}).get("stream")
        return stream

    def stream_of(self, array: Any) -> int:
        stream = self._named_stream(array)
        return 0 if stream is None or stream == DLPACK_DEFAULT_STREAM else stream

    def _read(self, array: Any) -> tuple[int, tuple[int, ...], tuple[int, ...], str, int]:
        capsule = array.__dlpack__(stream=self.stream_of(array) or DLPACK_DEFAULT_STREAM)
        address, shape, strides, code, bits, device = _kernels.read_dlpack(capsule)
        dtype = "bool" if code == DLPACK_BOOL else f"{DLPACK_TYPES.get(code, 'unknown')}{bits}"
        return address, shape, strides or gapless_strides(shape), dtype, device

    def read(self, given: Any, name: str, layout: str) -> tuple[Any, int, View]:
        address, shape, strides, dtype, device = self._read(given)
        return given, address, _given_view(shape, strides, dtype, device, layout)

    def dtype_of(self, array: Any) -> str:
        return self._read(array)[3]

    def allocate(self, like: Any, shape: tuple[int, ...], dtype: str) -> tuple[Any, int]:
        array = self.library.empty(shape, dtype=getattr(self.library, dtype))
        if array.__dlpack_device__() != like.__dlpack_device__():
            raise ValueError("the array is on a GPU that is not its library's current device")
        return array, self._read(array)[0]

    def permute(self, array: Any, order: tuple[int, ...]) -> Any:
        return self.library.permute_dims(array, order)

    def copy(self, array: Any, dtype: str) -> Any:
        # The array API has no order of memory, but a flat array has only one.
        flat = self.library.reshape(array, (-1,))
        copy = self.library.astype(flat, getattr(self.library, dtype))
        return self.library.reshape(copy, array.shape)

    def before_writing(self, array: Any) -> None:
        pass

    def to_host(self, given: Any, name: str) -> NDArray[Any]:
        return np.from_dlpack(given, device="cpu")

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        return self.library.asarray(values)


NUMPY = Kind()
_torch_kind = functools.cache(TorchKind)
_dlpack_host_kind = functools.cache(DlpackHostKind)
_dlpack_cuda_kind = functools.cache(DlpackCudaKind)
KNOWN_KINDS: dict[type, Kind] = {np.ndarray: NUMPY}


def kind_of(array: Any, name: str) -> Kind:
    return KNOWN_KINDS.get(type(array)) or _find_kind(array, name)


def _find_kind(array: Any, name: str) -> Kind:
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, whose mask would be lost. Pass {name}.filled()")
    if isinstance(array, np.ndarray):
        return NUMPY
    if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())):
        return KNOWN_KINDS.setdefault(type(array), _torch_kind())
    if not hasattr(array, "__dlpack__"):
        raise TypeError(
            f"{name} must be a NumPy array, a torch tensor or another array with DLPack, "
            f"not {type(array).__name__}"
        )
    if hasattr(array, "__array_namespace__"):
        library = array.__array_namespace__()
    else:
        library = sys.modules[type(array).__module__.partition(".")[0]]
    device_type = array.__dlpack_device__()[0]
    if device_type == DLPACK_CPU:
        return _dlpack_host_kind(library)
    if device_type == DLPACK_CUDA:
        return _dlpack_cuda_kind(library)
    raise TypeError(f"{name} must be on the CPU or on a CUDA device")


def host_array(given: Any, name: str) -> NDArray[Any]:
    """A small argument, such as boxes or a matrix, as a NumPy array. It may also be a list."""
    if type(given) is np.ndarray:
        values = given
    elif isinstance(given, (list, tuple)):
        try:
            values = np.array(given)
        except ValueError:
            raise ValueError(f"the rows of {name} differ in length") from None
    else:
        values = (KNOWN_KINDS.get(type(given)) or kind_of(given, name)).to_host(given, name)
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {values.dtype}")
    return values


def like(values: NDArray[Any], given: Any) -> Any:
    """NumPy's values as the kind of array that the caller gave. A list counts as NumPy's."""
    if isinstance(given, (list, tuple)):
        return values
    return kind_of(given, "the array").from_host(values, given)
