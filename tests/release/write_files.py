# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes one small file of every kind that version 0.1.0 could write.

    python tests/release/write_files.py FOLDER

It uses the build that VISIONOPS_BUILD names. With a build of that release it made 0.1.0/files/.
The inputs in 0.1.0/scene/ are the first four frames that the release's pipelines/scene drew.
"""

import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "conformance"))

from masks import EVAL
from pipeline import launch

RELEASE = Path(__file__).resolve().parent / "0.1.0"
SCENE = RELEASE / "scene"

# The options of visionops-eval. Each set makes a whole report and its two shards.
EVALUATIONS = {
    "plain": "",
    "classes": "--classes scene/classes.txt --boundary-ratio 0.02 --bootstrap 200 --seed 7",
    "cityscapes": "--dataset cityscapes --truth-map 0=10,1=2,2=8,3=1,4=0,5=13,6=11 "
    "--pred-map 0=10,1=2,2=8,3=1,4=0,5=13,6=11",
    "binary": "--truth-map binary --pred-map binary",
    "ignoring": "--num-classes 7 --ignore-index 6",
}

PICTURES = "foldersrc location=scene/images ! pngdec"
BOXES = f"{PICTURES} ! regionattach location=scene/boxes.csv"
PREDICTION = "foldersrc location=scene/pred ! labeldec"
TRUTH = "foldersrc location=scene/truth ! labeldec"
SCORES = f"{PREDICTION} ! m.pred {TRUTH} ! m.truth segconfmat name=m"
CLASSES = "classes-location=scene/classes.txt"

# Each line ends with the element that writes the file, so that append=true can follow.
LOGS = {
    "frames.jsonl": f"{SCORES} frames-location=frames.jsonl",
    "sums.jsonl": f"{BOXES} ! roisum variance=true location=sums.jsonl",
    "sums.csv": f"{BOXES} ! roisum variance=true location=sums.csv",
    "grid-sums.jsonl": f"{PICTURES} ! roisum grid=2x1 location=grid-sums.jsonl",
    "boxes.jsonl": f"{BOXES} ! regionlog location=boxes.jsonl",
    "boxes.csv": f"{BOXES} ! regionlog location=boxes.csv",
    "boxes-mot.txt": f"{BOXES} ! regionlog format=mot {CLASSES} location=boxes-mot.txt",
    "detections.jsonl": f"{PICTURES} ! regionattach location=scene/detections.json "
    "! regionlog location=detections.jsonl",
    "detections.csv": f"{PICTURES} ! regionattach location=scene/detections.json "
    "! regionlog location=detections.csv",
    "detections-mot.txt": f"{PICTURES} ! regionattach location=scene/detections.json "
    f"! regionlog format=mot {CLASSES} location=detections-mot.txt",
}

WHOLE_FILES = [
    f"{BOXES} ! regionlog format=coco location=boxes-coco.json",
    f"{BOXES} ! regionlog format=yolo location=boxes-yolo",
    f"{PICTURES} ! regionattach location=scene/detections.json "
    "! regionlog format=coco location=detections-coco.json",
    f"{PICTURES} ! regionattach location=scene/detections.json "
    "! regionlog format=yolo location=detections-yolo",
    f"{SCORES} {CLASSES} location=report.csv html-location=report.html",
    f"{SCORES} {CLASSES} consistency-frames=2 location=video.json",
    # Past 2,048 frames without names, a report joins neighbours into blocks. These hold only sky.
    "filesrc location=scene/truth/0000.png ! image/png ! labeldec "
    "! videocrop right=636 bottom=358 ! imagefreeze num-buffers=2050 ! tee name=t "
    "t. ! queue ! m.pred t. ! queue ! m.truth segconfmat name=m location=blocks.json",
]

# These end with an error, and the files say that they are incomplete.
INTERRUPTED = [
    f"{BOXES} ! identity error-after=3 ! regionlog format=coco location=incomplete-coco.json",
    f"{SCORES} location=incomplete.json ! identity error-after=3",
]


def play(line, folder, fails=False):
    done = launch(f"{line} ! fakesink", cwd=folder)
    assert fails == ("ERROR" in done.stderr), f"{line}\n{done.stderr}"


def evaluate(arguments, folder):
    subprocess.run([EVAL, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def write_files(folder):
    # Relative paths keep the place of the checkout out of the files.
    (folder / "scene").symlink_to(SCENE)
    for name, options in EVALUATIONS.items():
        call = f"scene/pred scene/truth {options}"
        evaluate(f"{call} --json {name}.json", folder)
        for shard in range(2):
            evaluate(f"{call} --shard {shard}/2 --json {name}-{shard}.json", folder)
    evaluate("merge classes-0.json classes-1.json --json merged.json --html merged.html", folder)
    evaluate("scene/pred/000[012].png scene/truth --allow-missing --json missing.json", folder)
    for line in [*LOGS.values(), *WHOLE_FILES]:
        play(line, folder)
    for line in INTERRUPTED:
        play(line, folder, fails=True)
    (folder / "scene").unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True)
    write_files(Path(sys.argv[1]))
