# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the suites that tests/run names, and counts their single tests."""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["VISIONOPS_BUILD"])
LOGS = BUILD / "meson-logs"

TAP_LINE = re.compile(r"^(not )?ok \d+ (.*?)(?: # SKIP ?(.*))?$", re.MULTILINE)
TAP_PLAN = re.compile(r"^1\.\.\d+", re.MULTILINE)
GST_CHECK_SUMMARY = re.compile(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)")
LONGEST_OUTPUT = 20_000

# GStreamer's plugin scanner is not built with the sanitizers, so it could not load our plugin.
SANITIZER_ENVIRONMENT = {
    # GCC 12's leak check can crash on the thread-local storage of a plugin that was loaded late.
    "ASAN_OPTIONS": "halt_on_error=1:intercept_tls_get_addr=0",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "GST_REGISTRY_FORK": "no",
}


@dataclass
class Tally:
    """The single tests of one program or Python file."""

    name: str
    seconds: float = 0
    passed: int = 0
    failed: int = 0
    skips: list[str] = field(default_factory=list)  # the reasons
    output: str = ""  # shown if anything failed


def count_program(log):
    """Counts what a Meson test printed: TAP, gst-check's summary, or nothing but its status."""
    stdout = log.get("stdout") or ""
    tally = Tally(log["name"].removeprefix("visionops:"), log["duration"])
    tally.output = f"{stdout}{log.get('stderr') or ''}{log['result']}, status {log['returncode']}"
    went_well = log["result"] in ("OK", "SKIP", "EXPECTEDFAIL")
    lines = list(TAP_LINE.finditer(stdout))
    for line in lines:
        if line[1]:
            tally.failed += 1
        elif line[3] is not None:
            tally.skips.append(line[3])
        else:
            tally.passed += 1
    for checks, failures, errors in GST_CHECK_SUMMARY.findall(stdout):
        tally.failed += int(failures) + int(errors)
        tally.passed += int(checks) - int(failures) - int(errors)

    ended_early = lines and not TAP_PLAN.search(stdout)
    if ended_early or not (went_well or tally.failed):
        tally.failed += 1
    elif not (tally.passed or tally.failed or tally.skips):
        if log["result"] == "SKIP":
            tally.skips.append(stdout.strip() or "no reason given")
        else:
            tally.passed = 1
    return tally


def run_logged(command, log, environment):
    """Runs a test runner that writes the file `log`; an old one must not pass for it."""
    log.unlink(missing_ok=True)
    return subprocess.run(
        command,
        cwd=ROOT,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )


def with_runner_failure(tallies, name, runner):
    """A runner that failed, or found no test, is a failure even if no test was."""
    if not tallies or (runner.returncode and not any(tally.failed for tally in tallies)):
        tallies.append(Tally(name, failed=1, output=f"{runner.stdout}status {runner.returncode}"))
    return tallies


def run_meson(suites):
    log = LOGS / "testlog.json"
    command = ["meson", "test", "-C", BUILD, "--no-rebuild"]
    if "c" not in suites:
        command += [f"--suite={suite}" for suite in suites]
    runner = run_logged(command, log, SANITIZER_ENVIRONMENT | os.environ)
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    return with_runner_failure([count_program(json.loads(x)) for x in lines], "meson test", runner)


def run_pytest():
    log = LOGS / "conformance.xml"
    command = [sys.executable, "-m", "pytest", "--quiet", "--tb=short", f"--junit-xml={log}"]
    runner = run_logged(command, log, os.environ)
    files = {}
    for case in ElementTree.parse(log).iter("testcase") if log.exists() else []:
        file = (case.get("classname") or case.get("name")).removeprefix("tests.")
        tally = files.setdefault(file, Tally(file.replace(".", " / ", 1)))
        tally.seconds += float(case.get("time", 0))
        if faults := [child for child in case if child.tag in ("failure", "error")]:
            tally.failed += 1
            tally.output += f"--- {case.get('name')}\n{faults[0].text}\n"
        elif (skipped := case.find("skipped")) is not None:
            tally.skips.append(skipped.get("message"))
        else:
            tally.passed += 1
    return with_runner_failure(list(files.values()), "pytest", runner)


def show(tally):
    total = tally.passed + tally.failed + len(tally.skips)
    outcome = "FAIL" if tally.failed else "ok" if tally.passed else "skip"
    print(f"{outcome:<4} {tally.name:<52} {tally.passed:>4} of {total:<4} {tally.seconds:6.1f} s")
    for reason, count in Counter(tally.skips).items():
        print(f"     {count} skipped: {reason}")


def main(suites):
    start = time.monotonic()
    print("Running the tests...", flush=True)
    # Side by side, since pytest keeps only one core busy.
    with ThreadPoolExecutor() as pool:
        c_suites = [suite for suite in suites if suite != "conformance"]
        runs = [pool.submit(run_meson, c_suites)] if c_suites else []
        runs += [pool.submit(run_pytest)] if "conformance" in suites else []
        tallies = [tally for run in runs for tally in sorted(run.result(), key=lambda t: t.name)]

    for tally in tallies:
        if tally.failed:
            print(f"\n===== {tally.name} =====\n{tally.output[-LONGEST_OUTPUT:]}\n")
    for tally in tallies:
        show(tally)
    passed, failed = sum(t.passed for t in tallies), sum(t.failed for t in tallies)
    skipped = sum(len(tally.skips) for tally in tallies)
    print(f"The tests took {time.monotonic() - start:.0f} s.")
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
