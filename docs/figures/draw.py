#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draws each element's before-and-after picture, by running it on a frame of the built-in scene.

    docs/figures/draw.py SCENE FOLDER [ELEMENT...]

SCENE is the folder that pipelines/demo leaves in demo-output/scene. GStreamer must find the plugin.
"""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

MODEL = Path(__file__).resolve().parents[2] / "pipelines" / "support" / "scene.onnx"
HEIGHT, CAPTION_HEIGHT, GAP, TEXT_WIDTH = 240, 26, 12, 426
FONT = ImageFont.truetype("DejaVuSans.ttf", 14)
CODE_FONT = ImageFont.truetype("DejaVuSansMono.ttf", 12)


@dataclass
class Panel:
    caption: str
    line: str  # It ends with the video to show, unless `shows` is set.
    shows: str = ""  # A text file or a folder, which the line may write.


PHOTO = "foldersrc location=images decode=true ! videoconvert"
BOXES = f"{PHOTO} ! regionattach location=boxes.csv"
TRUTH = "foldersrc location=truth ! labeldec"
DRAW = "videoconvert ! regionoverlay line-width=3 background=-1 classes-location=classes.txt"
MASKED = f"{TRUTH} ! m.mask {BOXES} ! m.video maskattach name=m"
COLOURS = "regionoverlay background=-1 mask-opacity=1 boxes=false classes-location=classes.txt"
INPUT = "regionresize fit=letterbox mean=0.485,0.456,0.406 std=0.229,0.224,0.225"
PREDICTION = f"{PHOTO} ! {INPUT} ! onnxrun model=seg.onnx ! labeldec coordinates=source"
SMALL = "regionresize width=160 height=160 fit=letterbox ! regionattach rois=6,103,42,18"


def coloured(labels: str) -> str:
    """Class ids look black, so this paints them in their classes' colours."""
    return f"{labels} ! c.mask {PHOTO} ! c.video maskattach name=c ! {COLOURS}"


def moved(element: str) -> list[Panel]:
    return [
        Panel("A frame with boxes and a mask", f"{MASKED} ! {DRAW}"),
        Panel(element, f"{MASKED} ! {element} ! {DRAW}"),
    ]


def filtered(element: str, rest: str = "identity") -> list[Panel]:
    return [Panel("A frame", PHOTO), Panel(element, f"{PHOTO} ! {element} ! {rest}")]


DETAIL = f"{PHOTO} ! regionresize crop=440,170,168,96"
ENLARGE = "regionresize width=840 height=480 method=nearest-exact"

FIGURES = {
    "regionresize": moved("regionresize width=360 height=360 fit=letterbox"),
    "affinewarp": moved("affinewarp angle=15 scale=0.9"),
    "gridwarp": moved("gridwarp elastic-alpha=400 elastic-sigma=14"),
    "fftconv": filtered("fftconv kernel=disk:7"),
    "lbprotate": [
        Panel("A detail of a frame, enlarged", f"{DETAIL} ! {ENLARGE}"),
        Panel("lbprotate", f"{DETAIL} ! lbprotate ! {ENLARGE}"),
    ],
    "roisum": filtered("roisum grid=3x2", "regionoverlay values=mean"),
    "regionattach": filtered("regionattach location=boxes.csv", DRAW),
    "regionoverlay": [
        Panel("A frame that carries boxes and a mask", MASKED),
        Panel("regionoverlay", f"{MASKED} ! {DRAW}"),
    ],
    "regionlog": [
        Panel("A frame with boxes", f"{BOXES} ! {DRAW}"),
        Panel("regionlog location=log.csv", f"{BOXES} ! regionlog location=log.csv", "log.csv"),
    ],
    "regionmerge": [
        Panel("A box on a small frame", f"{PHOTO} ! {SMALL} ! {DRAW}"),
        Panel(
            "regionmerge puts it on the original",
            f"{PHOTO} ! tee name=t ! queue ! m.video t. ! queue ! {SMALL} ! m.regions "
            f"regionmerge name=m ! {DRAW}",
        ),
    ],
    "maskattach": [
        Panel("A frame", PHOTO),
        Panel("maskattach, drawn by regionoverlay", f"{MASKED} ! {DRAW} boxes=false labels=false"),
    ],
    "maskextract": [
        Panel("A mirrored frame with its mask", f"{MASKED} ! affinewarp flip=horizontal ! {DRAW}"),
        Panel(
            "maskextract, with the ids brightened",
            f"{MASKED} ! affinewarp flip=horizontal ! maskextract ! labeldec "
            'map="1=40,2=80,3=120,4=160,5=200,6=240"',
        ),
    ],
    "onnxrun": [
        Panel("A frame", PHOTO),
        Panel("The classes in the model's output", coloured(PREDICTION)),
    ],
    "labeldec": [
        Panel("A mask, as a picture viewer shows it", "foldersrc location=truth decode=true"),
        Panel("labeldec's class ids, in their colours", coloured(TRUTH)),
    ],
    "segconfmat": [
        Panel("A prediction", coloured("foldersrc location=pred ! labeldec")),
        Panel(
            "segconfmat view=errors",
            f"foldersrc location=pred ! labeldec ! s.pred {TRUTH} ! s.truth "
            "segconfmat name=s view=errors",
        ),
    ],
    "foldersrc": [Panel("A folder", "", "images"), Panel("foldersrc location=images", PHOTO)],
    "foldersink": [
        Panel("A frame", PHOTO),
        Panel("foldersink location=out", f"{PHOTO} ! foldersink location=out", "out"),
    ],
}


def launch(line: str, folder: Path) -> None:
    subprocess.run(["gst-launch-1.0", "--quiet", *line.split()], cwd=folder, check=True)


def text_of(path: Path) -> str:
    if path.is_file():
        return path.read_text()
    return "\n".join([f"{path.name}/", *(f"    {file.name}" for file in sorted(path.iterdir()))])


def picture_of(panel: Panel, folder: Path) -> Image.Image:
    if panel.shows:
        if panel.line:
            launch(panel.line + ("" if "sink" in panel.line else " ! fakesink"), folder)
        page = Image.new("RGB", (TEXT_WIDTH, HEIGHT), "#f3f3f3")
        ImageDraw.Draw(page).text((8, 8), text_of(folder / panel.shows), "black", CODE_FONT)
        return page
    save = "videoconvert ! video/x-raw,format=RGB ! pngenc ! multifilesink location=panel.png"
    launch(f"{panel.line} ! {save}", folder)
    picture = Image.open(folder / "panel.png")
    return picture.resize((round(picture.width * HEIGHT / picture.height), HEIGHT))


def draw(panels: list[Panel], folder: Path) -> Image.Image:
    pictures = [picture_of(panel, folder) for panel in panels]
    widths = [
        max(picture.width, int(FONT.getlength(panel.caption)) + 1) + GAP
        for picture, panel in zip(pictures, panels, strict=True)
    ]
    figure = Image.new("RGB", (sum(widths) - GAP, CAPTION_HEIGHT + HEIGHT), "white")
    for place, (picture, panel) in enumerate(zip(pictures, panels, strict=True)):
        left = sum(widths[:place])
        ImageDraw.Draw(figure).text((left, 4), panel.caption, "black", FONT)
        figure.paste(picture, (left, CAPTION_HEIGHT))
    return figure


def copy_first_frame(scene: Path, folder: Path) -> None:
    for name in ("images", "truth", "pred"):
        (folder / name).mkdir()
        shutil.copy(scene / name / "0000.png", folder / name)
    rows = (scene / "boxes.csv").read_text().splitlines(keepends=True)
    (folder / "boxes.csv").write_text("".join(row for row in rows if row.startswith(("f", "0,"))))
    shutil.copy(scene / "classes.txt", folder)
    shutil.copy(MODEL, folder / "seg.onnx")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    scene, output, *elements = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        copy_first_frame(Path(scene), Path(folder))
        for element in elements or FIGURES:
            draw(FIGURES[element], Path(folder)).save(Path(output, f"{element}.jpg"), quality=88)


if __name__ == "__main__":
    main()
