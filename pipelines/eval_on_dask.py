#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Spreads visionops-eval over a Dask cluster, and merges the shards' reports.

    eval_on_dask.py --scheduler tcp://HOST:8786 --json all.json PRED TRUTH --dataset cityscapes
    eval_on_dask.py --scheduler tcp://HOST:8786 --json all.json --model seg.onnx IMAGES TRUTH

Every worker needs visionops-eval, and must see the data and any model at the same paths. Options
that this program does not know go to each shard. Dask runs a shard again if its worker dies.
A shard uses all its machine's cores, so give --jobs where a machine runs several at once.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client


def score_shard(command: list[str], shard: str) -> tuple[str, str]:
    """Gives the report and the warnings as text, so that no shared folder is written to."""
    done = subprocess.run(
        [*command, "--shard", shard, "--json", "-"], capture_output=True, text=True
    )
    if done.returncode != 0:
        raise RuntimeError(f"shard {shard}: {done.stderr.strip()}")
    return done.stdout, done.stderr


def connect(scheduler: str | None) -> Client:
    if scheduler:
        return Client(scheduler)
    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter, allow_abbrev=False
    )
    parser.add_argument(
        "--scheduler", help="The scheduler's address. By default, the work runs on this machine."
    )
    parser.add_argument(
        "--shards",
        type=int,
        default=16,
        help="How many shards to make. Give no more than there are frames.",
    )
    parser.add_argument("--command", default="visionops-eval", help="The path of visionops-eval.")
    merge_options = [parser.add_argument(name) for name in ("--json", "--html", "--min-miou")]
    options, for_shards = parser.parse_known_args()
    if options.shards < 1:
        parser.error("--shards must be at least 1")
    # The merge would refuse this too, but only after all the work.
    if (
        options.json
        and options.html
        and Path(options.json).resolve() == Path(options.html).resolve()
    ):
        parser.error(f"--json and --html cannot both be written to {options.json}")

    with connect(options.scheduler) as client:
        command = [options.command, *for_shards]
        shards = [f"{index}/{options.shards}" for index in range(options.shards)]
        futures = [client.submit(score_shard, command, shard, pure=False) for shard in shards]
        try:
            results = client.gather(futures)
        except (RuntimeError, OSError) as error:
            print(error, file=sys.stderr)
            return 1

    sys.stderr.writelines(dict.fromkeys(warnings for _, warnings in results))
    with tempfile.TemporaryDirectory() as folder:
        merge = [options.command, "merge"]
        for index, (report, _) in enumerate(results):
            merge.append(f"{folder}/{index}.json")
            Path(merge[-1]).write_text(report, encoding="utf-8")
        for option in merge_options:
            if value := getattr(options, option.dest):
                merge += [option.option_strings[0], value]
        return subprocess.run(merge).returncode


if __name__ == "__main__":
    sys.exit(main())
