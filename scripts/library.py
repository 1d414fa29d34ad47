#!/usr/bin/env python3
"""Measures the library within one process: the serial share of loading each file, and many small models."""

import argparse
import random
import shlex
import sys
import tempfile
from pathlib import Path

from measuring import HARNESS, Command, RunError, build_harness, generate, run_once, summarise

STYLES = ("blender", "meshlab", "open3d", "max", "zbrush", "scene", "textured")
ROUNDS = 7


def many_models(count: int, peer: str | None, harness: Path) -> None:
    """The sizes are spread evenly on a logarithmic scale, from 50 KB to 1 MB."""
    sizes = random.Random(1)
    commands: dict[str, Command] = {"objrush": [harness, "many"]}
    if peer:
        commands["peer"] = shlex.split(peer)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{number}.obj" for number in range(count)]
        for number, path in enumerate(paths):
            generate(STYLES[number % len(STYLES)], f"{round(50 * 20 ** sizes.random())}KB", path, seed=number)
        print(f"{count:,} models, {sum(path.stat().st_size for path in paths) / 1e6:.0f} MB, on one thread:")
        rounds = [[run_once([*command, *paths]) for command in commands.values()] for _ in range(ROUNDS)]
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        timing = summarise(runs)
        print(f"  {name}: {timing.best:.3f} s, median {timing.median:.3f} s; counts {timing.output.strip()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="files whose serial share is wanted")
    parser.add_argument("--models", type=int, default=0, help="how many small models to generate and load")
    parser.add_argument("--peer", help="a command that loads every path it is given, and prints POSITIONS FACES")
    parser.add_argument("--harness", type=Path, help="a binary to use in place of a release build")
    options = parser.parse_args()
    if not options.files and options.models <= 0:
        parser.error("give some files, or --models")
    try:
        if not options.harness:
            build_harness("library")
        harness = options.harness or HARNESS
        for path in options.files:
            print(f"{path.name}: {run_once([harness, 'serial-share', path])[2].strip()}% serial", flush=True)
        if options.models > 0:
            many_models(options.models, options.peer, harness)
    except RunError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
