# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the build offers its users, read from the plugin and the library themselves.

    python tests/conformance/interface.py

rewrites the committed list of it, and the property tables in docs/.
"""

import re
import subprocess
import sys

from conftest import BUILD, ROOT
from pipeline import Gst

from gi.repository import GObject  # isort: skip

LIST = ROOT / "tests/conformance/interface.txt"
LIBRARIES = ["kernels/libvisionops.so", "gst/libgstvisionops.so", "gst/api/libvisionops-meta.so"]
TABLE = re.compile(r"(<!-- properties -->\n).*?(<!-- end -->)", re.DOTALL)
COMMON = ["backend", "cuda-device-id", "n-threads", "tensor-layout", "implementation"]

# The properties that open each element's table, and those that close every table.
MOST_USED = {
    "affinewarp": "angle scale translate-x translate-y flip width height expand fill method border "
    "random-angle random-scale random-translate random-shear random-flip seed from-points "
    "to-points matrix center shear-x shear-y antialias",
    "fftconv": "kernel kernel-location apply-to labels normalize gain bias border",
    "foldersink": "location format names",
    "foldersrc": "location decode framerate shard formats on-orientation",
    "labeldec": "map dataset classes-location coordinates threshold",
    "lbprotate": "kernel-size output",
    "maskattach": "kind ignore-index",
    "regionattach": "location rois format classes-location min-confidence masks match box-format",
    "regionlog": "location format coordinates classes-location shapes append picture-names",
    "regionmerge": "geometry",
    "regionoverlay": "boxes labels mask-opacity dataset classes-location",
    "regionresize": "width height fit method mean std fill crop per-region batch region-margin "
    "align channel-order antialias pillow-exact",
    "roisum": "rois polygons rois-location grid location variance count-boxes class-areas",
    "segconfmat": "dataset classes-location num-classes ignore-index location html-location view "
    "resize-pred min-miou task pairing on-unpaired frames-location append window background "
    "per-folder boundary-ratio surface surface-tolerance spacing case-dice",
}
LEAST_USED = [
    *("min-visibility", "mask-fill", "content"),
    *("pairing", "on-unpaired", "tolerance", "max-queued"),
    *("post-messages", "interval", "stats", "report"),
    *("encoding", "separator"),
]


def factories():
    features = []
    for plugin in ("visionops", "visionopsonnx"):
        Gst.Plugin.load_by_name(plugin)
        features += Gst.Registry.get().get_feature_list_by_plugin(plugin)
    return sorted(features, key=lambda factory: factory.get_name())


def properties_of(factory):
    specs = factory.create(None).list_properties()
    return [spec for spec in specs if spec.owner_type.name.startswith("GstVops")]


def choices_of(spec):
    """An enum's values, the default first."""
    values = spec.enum_class.__enum_values__.values()
    return sorted(values, key=lambda value: value != spec.default_value)


def is_enum(spec):
    return spec.value_type.is_a(GObject.TYPE_ENUM)


def default_of(spec):
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return "read-only"
    value = spec.default_value
    if is_enum(spec):
        return value.value_nick
    if value is None or value == -sys.float_info.max:
        return ""
    return f"{value:g}" if type(value) is float else str(value).lower()


def describe(spec):
    kind = spec.value_type.name
    if is_enum(spec):
        kind = "|".join(f"{value.value_nick}={int(value)}" for value in choices_of(spec))
    elif hasattr(spec, "minimum"):
        kind += f" {spec.minimum:g}..{spec.maximum:g}"
    playing = " live" if spec.flags & Gst.PARAM_MUTABLE_PLAYING else ""
    controlled = " controllable" if spec.flags & Gst.PARAM_CONTROLLABLE else ""
    return f"{spec.name} {kind} default={default_of(spec)}{playing}{controlled}"


def describe_pad(template):
    """CUDA memory is left out, since a build offers it only where GStreamer has it."""
    for text in template.get_caps().to_string().split("; "):
        if "memory:CUDAMemory" not in text:
            yield f"{template.name_template} {text}"


def exported_by(path):
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", path]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    return [symbol for symbol in symbols if symbol not in ("__bss_start", "_edata", "_end")]


def offered():
    """A line for each thing that a user's program may rely on."""
    lines = []
    if not Gst.ElementFactory.find("onnxrun"):
        # A build without ONNX Runtime cannot tell, so the list keeps what it has.
        lines += [line for line in LIST.read_text().splitlines() if line.startswith("onnxrun ")]
    for factory in factories():
        name, pads = factory.get_name(), factory.get_static_pad_templates()
        lines += [f"{name} property {describe(spec)}" for spec in properties_of(factory)]
        lines += [f"{name} pad {text}" for pad in pads for text in describe_pad(pad)]
        lines += [
            f"{name} signal {s}" for s in GObject.signal_list_names(factory.get_element_type())
        ]
    for path in LIBRARIES:
        lines += [f"{path.split('/')[-1]} {symbol}" for symbol in exported_by(BUILD / path)]
    return sorted(lines)


def cell(text):
    return re.sub(r"([|*<])", r"\\\1", text)


def table_of(specs):
    rows = ["| Property | Default | Description |", "|---|---|---|"]
    for spec in specs:
        default = f"`{default_of(spec)}`" if is_enum(spec) else default_of(spec)
        choices = choices_of(spec) if is_enum(spec) else []
        lines = [cell(spec.blurb), *(f"`{c.value_nick}`: {cell(c.value_name)}" for c in choices)]
        rows.append(f"| `{spec.name}` | {default} | {'<br>'.join(lines)} |")
    return "\n".join(rows) + "\n"


def rank_of(spec, element):
    """Where a property stands in its table. Those of one rank keep the order of the C tables."""
    first, last = MOST_USED.get(element, "").split(), LEAST_USED + COMMON
    if spec.name in first:
        return 0, first.index(spec.name)
    return (2, last.index(spec.name)) if spec.name in last else (1, 0)


def pages():
    """Each page that has a property table, and its text with the table as the plugin gives it."""
    specs_by_page = {}
    for factory in factories():
        specs = properties_of(factory)
        if "implementation" in [spec.name for spec in specs]:
            specs_by_page["common.md"] = [spec for spec in specs if spec.name in COMMON]
            specs = [spec for spec in specs if spec.name not in COMMON]
        specs.sort(key=lambda spec: rank_of(spec, factory.get_name()))
        specs_by_page[f"elements/{factory.get_name()}.md"] = specs
    for name, specs in specs_by_page.items():
        page = ROOT / "docs" / name
        before, opening, closing, after = TABLE.split(page.read_text())
        yield page, before + opening + table_of(specs) + closing + after


if __name__ == "__main__":
    LIST.write_text("\n".join(offered()) + "\n")
    for page, text in list(pages()):
        page.write_text(text)
