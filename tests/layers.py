# SPDX-License-Identifier: LGPL-2.1-or-later
"""Refuses an include that points the wrong way between the layers of gst/.

Usage: layers.py FILE..., with paths that start at the project's root.
docs/architecture.md draws the same layers.
"""

import re
import sys
from pathlib import Path

# Each folder of gst/, and the folders whose headers it may include besides its own.
MAY_INCLUDE = {
    "util": [],
    "model": ["util"],
    "formats": ["util", "model"],
    "scores": ["util", "model"],
    "draw": ["util", "model", "scores"],
    "report": ["util", "model", "scores", "draw"],
    "meta": ["util", "model"],
    "props": ["util", "model", "formats"],
    "frame": ["util", "model", "props"],
    "base": ["util", "model", "meta", "props", "frame"],
}
MAY_INCLUDE["elements"] = list(MAY_INCLUDE)
MAY_INCLUDE["onnx"] = list(MAY_INCLUDE)
MAY_INCLUDE["api"] = ["util", "model", "meta"]

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')


def fault_in_plugin(file: Path, header: Path) -> str | None:
    """Says why the file may not include the header. Both paths start inside gst/."""
    if len(file.parts) == 1:
        return None
    layer, target = file.parts[0], header.parts[0]
    if layer not in MAY_INCLUDE:
        return f"gst/{layer} is not a layer; add it to tests/layers.py and docs/architecture.md"
    if len(header.parts) == 1 or ".." in header.parts:
        return "write the header's path from gst/, so that its layer can be seen"
    if target != layer and target not in MAY_INCLUDE[layer]:
        return f"gst/{layer} may not include gst/{target}"
    if target == "elements" and len(header.parts) > 2 and header.parts[1] != file.parts[1]:
        return f"that header is private to {header.parts[1]}; move what is shared to a lower layer"
    return None


def faults(file: Path) -> list[str]:
    found = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        if not include:
            continue
        header, fault = Path(include[2]), None
        if file.parts[0] == "gst" and (include[1] == '"' or header.parts[0] in MAY_INCLUDE):
            fault = fault_in_plugin(file.relative_to("gst"), header)
        elif file.parts[0] == "kernels" and re.match("glib|gio|gst", header.parts[0]):
            fault = "the library may not depend on GLib or GStreamer"
        if fault:
            found.append(f"{file}:{number}: {header}: {fault}")
    return found


if __name__ == "__main__":
    all_faults = [fault for name in sys.argv[1:] for fault in faults(Path(name))]
    sys.exit("\n".join(all_faults) or None)
