#!/usr/bin/env python3
"""Times whole loads by objrush and other readers, side by side: on your own files, exporters', or generated ones."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import exporters
import peers
import report
from measuring import OBJRUSH, Command, RunError, build_command, generate, run_once, summarise

STYLES = (
    "scan textured colored scene precise blender meshlab open3d zbrush max reality-capture map-grid nine-digit "
    "hostile obj8"
)
BACKENDS = "auto avx512 avx2 neon scalar"
ROUNDS = 15

Result = dict[str, Any]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILE | [ply:]NAME=COMMAND",
        help="a file to read; or a further reader of OBJ or PLY, which is given a path and prints POSITIONS FACES",
    )
    parser.add_argument("--file", action="append", type=Path, default=[], help="a file to read, whatever its name")
    parser.add_argument("--mesh", type=Path, help="a mesh for real exporters to save, so that their files are read")
    parser.add_argument("--styles", default=STYLES, help="the files to generate, if no other is given")
    parser.add_argument("--size", default="1GB", help="the size of each generated file")
    parser.add_argument("--peers", default=" ".join(peers.PEERS), help="the readers to install below target/peers")
    parser.add_argument("--backends", default="auto scalar", help=f"any of: {BACKENDS}")
    parser.add_argument("--objrush", type=Path, help="a binary to use in place of a release build")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--budget", type=float, default=5, help="the seconds after which a reader gets no further run")
    parser.add_argument("--json", type=Path, help="a file for the results; those of other inputs in it are kept")
    parser.add_argument("--docs", action="store_true", help="rewrite the tables and the chart in docs from that file")
    options = parser.parse_intermixed_args()

    options.extras = []
    for word in options.words:
        label, _, command = word.partition("=")
        if "=" not in word or Path(word).exists():
            options.file.append(Path(word))
            continue
        extension, _, name = label.rpartition(":")
        try:
            options.extras.append(peers.Peer(name, f".{extension or 'obj'}", shlex.split(command)))
        except ValueError as error:
            parser.error(f"cannot split the command of {name}: {error}")
        if not name or not command.strip():
            parser.error(f"{word!r} needs a name before its `=`, and a command after it")
    for path in [*options.file, options.mesh, options.objrush]:
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    for flag, known in (("styles", STYLES.split()), ("peers", list(peers.PEERS)), ("backends", BACKENDS.split())):
        for name in getattr(options, flag).replace(",", " ").split():
            if name not in known:
                parser.error(f"--{flag} takes any of {', '.join(known)}, and not {name!r}")
        setattr(options, flag, getattr(options, flag).replace(",", " ").split())
    if options.threads < 1 or options.budget <= 0 or not options.backends:
        parser.error("--threads and --budget must be positive, and --backends must name one")
    if options.docs and not options.json:
        parser.error("--docs needs --json")
    return options


def counts_in(output: str) -> list[int | None]:
    """The positions and the faces that a reader printed, with None for one that it does not know."""
    try:
        if output.startswith("{"):
            return [json.loads(output)[key] for key in ("positions", "faces")]
        positions, faces = (None if word == "-" else int(word) for word in output.split()[-2:])
        return [positions, faces]
    except (ValueError, KeyError):
        return [None, None]


def time_in_turns(commands: dict[str, Command], path: Path, budget: float) -> dict[str, Result]:
    """The readers take turns, so that a slow minute of the machine hits them all."""
    runs: dict[str, list[tuple[float, float, str]]] = {name: [] for name in commands}
    results: dict[str, Result] = {}
    for name in [*commands] * ROUNDS:
        if name in results or sum(run[0] for run in runs[name]) > budget:
            continue
        try:
            runs[name].append(run_once([*commands[name], path.absolute()]))
        except RunError as error:
            results[name] = {"skipped": str(error)}
    for name in (name for name in commands if name not in results):
        timing = summarise(runs[name])
        figures = {"best": timing.best, "median": timing.median, "runs": timing.runs, "peak_mb": timing.peak_mb}
        results[name] = {key: round(value, 5) for key, value in figures.items()} | {"counts": counts_in(timing.output)}
    return results


def compare(path: Path, truth: Result | None, options: argparse.Namespace) -> Result:
    load: Command = [options.objrush, "bench", "--runs=1", "--json", f"--threads={options.threads}"]
    first = json.loads(run_once([*load, path.absolute()])[2])
    # The mesh of an OBJ8 repeats vertices that several batches share, so it has more than the generator wrote.
    is_obj8 = bool(truth) and path.stem == "obj8"
    expected = [(truth if truth and not is_obj8 else first)["positions"], (truth or first)["faces"]]
    backends = dict.fromkeys(first["backend"] if name == "auto" else name for name in options.backends)
    commands: dict[str, Command] = {f"objrush-{name}": [*load, f"--backend={name}"] for name in backends}
    peer_commands, skipped = peers.readers_of(
        ".obj8" if is_obj8 else path.suffix.lower(), options.peers, options.extras
    )
    try:
        commands["floor"] = [peers.harness(), "floor", str(first["array_bytes"])]
    except RunError as error:
        skipped["floor"] = str(error)
    results = time_in_turns(commands | peer_commands, path, options.budget)
    return {
        "bytes": first["bytes"],
        "array_mb": first["array_bytes"] / 1e6,
        "counts": expected,
        "generated": bool(truth),
        "results": results | {name: {"skipped": reason} for name, reason in skipped.items()},
    }


def inputs_of(options: argparse.Namespace, folder: Path) -> Iterator[tuple[str, Path, Result | None]]:
    """Each input's name and path, and what it must hold if it was generated."""
    if options.mesh:
        if subprocess.run([sys.executable, exporters.__file__, options.mesh, folder], check=False).returncode:
            raise RunError(f"the exporters could not save {options.mesh}")
        os.sync()
    files = [*options.file, *exporters.files_in(folder)]
    yield from ((path.name, path, None) for path in files)
    for style in [] if files else options.styles:
        path = folder / f"{style}.obj"
        yield style, path, generate(style, options.size, path)
        path.unlink()


def machine(threads: int) -> Result:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.split(":")[1].strip() for line in lines if "model name" in line)
    return {"cpu": next(models, "unknown"), "threads": threads}


def run(options: argparse.Namespace) -> None:
    inputs = json.loads(options.json.read_text())["inputs"] if options.json and options.json.exists() else {}
    if not options.objrush:
        build_command()
    options.objrush = (options.objrush or OBJRUSH).absolute()
    with tempfile.TemporaryDirectory() as folder:
        for name, path, truth in inputs_of(options, Path(folder)):
            inputs[name] = compare(path, truth, options)
            print(report.comparison(name, inputs[name], options.threads), flush=True)
    if options.json:
        options.json.write_text(json.dumps({"machine": machine(options.threads), "inputs": inputs}, indent=1) + "\n")
    if options.docs:
        report.write_docs(inputs)


def main() -> None:
    if sys.platform != "linux":
        sys.exit("error: this script measures on Linux only; elsewhere, run `objrush bench FILE`")
    options = arguments()
    try:
        run(options)
    except (RunError, OSError) as error:
        sys.exit(f"error: {error}")
    except (json.JSONDecodeError, KeyError):
        sys.exit(f"error: {options.json} does not hold results of this script")
    except KeyboardInterrupt:
        sys.exit("interrupted")


if __name__ == "__main__":
    main()
