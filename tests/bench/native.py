# SPDX-License-Identifier: LGPL-2.1-or-later
"""The C code in peers/, built for this very CPU when a case first asks for it."""

import ctypes
import functools
import os
import subprocess
import zlib
from pathlib import Path

import numpy as np

from bench import BUILD, HELD_TO_AVX2

SOURCES = Path(__file__).parent / "peers"
COMPILER = os.environ.get("CC", "cc")
FLAGS = ["-O3", "-march=native", "-Wall", "-Wextra", "-shared", "-fPIC"]
FLAGS += ["-mno-avx512f", "-DHELD_TO_AVX2"] if HELD_TO_AVX2 else []


def pkg_config(*arguments):
    return subprocess.check_output(["pkg-config", *arguments], text=True).split()


@functools.cache
def load(name, *libraries):
    """peers/NAME.c as a ctypes library. A library is a pkg-config name, or a flag like -lyuv."""
    variant = zlib.crc32(" ".join([*FLAGS, *libraries]).encode())
    source, target = SOURCES / f"{name}.c", BUILD / "bench-peers" / f"{name}-{variant:x}.so"
    newest = max(path.stat().st_mtime for path in [source, *SOURCES.glob("*.h")])
    if not target.exists() or target.stat().st_mtime < newest:
        target.parent.mkdir(parents=True, exist_ok=True)
        command = [COMPILER, *FLAGS, source, "-o", target, "-lm"]
        for library in libraries:
            command += [library] if library[0] == "-" else pkg_config("--cflags", "--libs", library)
        subprocess.run(command, check=True)
    return ctypes.CDLL(str(target))


@functools.cache
def libyuv():
    """The library itself. Its choice of instructions holds for the C peers that link it too."""
    library = ctypes.CDLL("libyuv.so")
    if HELD_TO_AVX2:
        # In libyuv/cpu_id.h, GFNI and the flags of AVX-512 begin at this bit.
        library.MaskCpuFlags(0x4000 - 1)
    return library


def to_c(argument):
    """Structures are passed by pointer, and arrays as their data."""
    if isinstance(argument, ctypes.Structure):
        return ctypes.byref(argument)
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    return ctypes.c_double(argument) if isinstance(argument, float) else argument


def bound(function, *arguments, result=None):
    """A call of a C function, made ready to be timed."""
    converted = [to_c(argument) for argument in arguments]

    def run(_keep_alive=arguments):
        function(*converted)
        return result

    return run


def in_turn(steps, result):
    """One callable that takes all the steps."""

    def run():
        for step in steps:
            step()
        return result

    return run


def floor(reads, writes=()):
    """Moves the bytes of a case and computes nothing. Each side is an array or a list of them."""
    reads, writes = ([x] if isinstance(x, np.ndarray) else x for x in (reads, writes))
    src = np.ones(sum(array.nbytes for array in reads), np.uint8)
    dst = np.ones(sum(array.nbytes for array in writes), np.uint8)
    sizes = ctypes.c_size_t(src.size), ctypes.c_size_t(dst.size)
    return bound(load("floor").move_bytes, src, dst, *sizes)
