#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the C file that holds the GPU code: embed_code.py OUTPUT.c FILE...

Each FILE is a fatbin, or else a .cu file that was not compiled and so gets no code.
"""

import sys
from pathlib import Path

BYTES_PER_LINE = 64


def literal(data: bytes) -> str:
    """A string, which compiles many times faster than a list of numbers."""
    lines = (data[at : at + BYTES_PER_LINE] for at in range(0, len(data), BYTES_PER_LINE))
    return "\n".join('"\\x' + line.hex(" ").replace(" ", "\\x") + '"' for line in lines) or '""'


def main() -> None:
    output, *paths = map(Path, sys.argv[1:])
    codes = {path.stem: path.read_bytes() if path.suffix == ".fatbin" else b"" for path in paths}
    text = ['#include "cuda/device.h"']
    for stem, data in codes.items():
        text.append(f"static _Alignas(16) const char code_{stem}[] =\n{literal(data)};")
    text.append("const VopsCudaCode vops_cuda_codes[] = {")
    text += [f'{{"{stem}", code_{stem}, {len(data)}}},' for stem, data in codes.items()]
    text += ["{0}};", f"const int vops_cuda_code_count = {len(codes)};\n"]
    output.write_text("\n".join(text))


if __name__ == "__main__":
    main()
