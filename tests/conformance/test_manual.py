# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's samples run and print what it shows, and its links lead somewhere."""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD
from interface import exported_by
from manual_files import make_files
from manual_samples import blocks_of, samples_of
from pipeline import ROOT, need_introspection, need_onnxrun

import visionops

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MARKS = {"title", "output", "from", "tested-by"}  # These test a block in any language.
EMULATION = BUILD / "tests/cuda/emulation"

# There is no display, camera or GPU here. Pipelines on CUDA have their own tests, on the emulation.
STAND_INS = {
    "autovideosink": "fakesink",
    "v4l2src": "videotestsrc num-buffers=3",
    "cuda(up|down)load": "identity",
    "parsebin ! (nvh264dec|nvv4l2decoder)": "decodebin",
    "nvvidconv": "videoconvert",
    "(backend|provider)=cuda": r"\1=cpu",
}


def run_shell(script):
    for pattern, stand_in in STAND_INS.items():
        script = re.sub(pattern, stand_in, script)
    script = script.replace(" -q ", " ")  # which would hide warnings
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(BUILD / "meson-uninstalled"),
        "LD_LIBRARY_PATH": f"{BUILD}/kernels:{BUILD}/gst/api",
    }
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(command, env=environment, timeout=300, **pipes)


def run_command(sample):
    script = sample.text
    if "fails" in sample.marks:
        # After an error that came before its main loop began, gst-launch 1.22 may wait for ever.
        script = script.replace("gst-launch-1.0", "timeout 10 gst-launch-1.0")
    result = run_shell(script)
    assert (result.returncode != 0) == ("fails" in sample.marks), (sample.place, result.stdout)
    if "fails" not in sample.marks:
        warned = "WARNING" in result.stdout
        assert warned == ("warns" in sample.marks), (sample.place, result.stdout)
    return result.stdout


def run_python(sample, variables):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(sample.text, sample.place, "exec"), variables)
    return printed.getvalue()


def run_c(sample):
    Path("sample.c").write_text(sample.text)
    if "VOPS_BACKEND_CUDA" in sample.text and not (EMULATION / "libcuda.so.1").exists():
        pytest.skip("the CUDA emulation is not built")
    result = run_shell(
        "cc -Werror sample.c $(pkg-config --cflags --libs visionops)\n"
        f"LD_LIBRARY_PATH+=:{shlex.quote(str(EMULATION))} ./a.out"
    )
    assert result.returncode == 0, (sample.place, result.stdout)
    return result.stdout


def expect_within(sample, whole):
    """Spacing does not count, and three dots stand for anything."""
    rest = " ".join(whole.split())
    for piece in sample.text.split("..."):
        piece = " ".join(piece.split())
        assert piece in rest, (sample.place, piece, whole[:4000])
        rest = rest.partition(piece)[2] if piece else rest


def try_sample(sample, variables, printed):
    """Returns what has been printed last."""
    if "title" in sample.marks:
        file = Path(sample.marks["title"])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(sample.text)
    elif "output" in sample.marks:
        expect_within(sample, printed)
    elif "from" in sample.marks:
        expect_within(sample, (ROOT / sample.marks["from"]).read_text())
    elif "tested-by" in sample.marks:
        assert (ROOT / sample.marks["tested-by"]).is_file(), sample.place
    elif sample.language == "sh":
        return run_command(sample)
    elif sample.language == "python":
        return run_python(sample, variables)
    elif sample.language == "c":
        return run_c(sample)
    return printed


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    make_files(folder)
    return folder


def pages_with_samples():
    return [pytest.param(page, id=page.stem) for page in PAGES if any(samples_of(page))]


@pytest.mark.parametrize("page", pages_with_samples())
def test_the_samples_of_a_page(page, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "page", symlinks=True))
    variables, printed = {"__name__": "__main__"}, ""
    for sample in samples_of(page):
        if ".onnx" in sample.text:
            need_onnxrun()
        if sample.language == "python" and '"VisionOps"' in sample.text:
            need_introspection()
        printed = try_sample(sample, variables, printed)


def test_no_page_has_an_indented_code_block():
    """Only fenced blocks are run."""
    assert [place for page in PAGES for place, _ in blocks_of(page, "code_block")] == []


def is_tested_or_prose(sample):
    if sample.language in ("sh", "python", "c") or MARKS & set(sample.marks):
        return True
    is_code = re.search(r"gst-launch| ! |^pipelines/\w|;$", sample.text, re.MULTILINE)
    return sample.language == "text" and not is_code


def test_no_sample_has_a_language_that_is_not_run():
    samples = [sample for page in PAGES for sample in samples_of(page)]
    assert [sample.place for sample in samples if not is_tested_or_prose(sample)] == []


def test_each_elements_figure_can_be_drawn(files, tmp_path):
    need_onnxrun()
    draw = [sys.executable, ROOT / "docs/figures/draw.py", files / "demo-output/scene", tmp_path]
    subprocess.run(draw, check=True)
    drawn = {figure.name for figure in tmp_path.iterdir()}
    assert drawn == {figure.name for figure in ROOT.glob("docs/figures/*.jpg")}


def test_the_references_describe_the_interface(tmp_path):
    subprocess.run([ROOT / "docs/reference/build", tmp_path], check=True)
    pages = "".join(page.read_text() for page in tmp_path.glob("c/*_8h.html"))
    exported = exported_by(BUILD / "kernels/libvisionops.so")
    exported += exported_by(BUILD / "gst/api/libvisionops-meta.so")
    assert [name for name in exported if f"{name}()" not in pages] == []
    assert "The two images must not overlap" in pages
    page = (tmp_path / "python/visionops.html").read_text()
    assert [name for name in visionops.__all__ if f'id="{name}"' not in page] == []


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
