#!/usr/bin/env python3
"""Times whole loads by objrush and its peers, side by side: on exporters' files, your own, or generated ones."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import exporters
import peers
import report
from measuring import HARNESS, OBJRUSH, ROOT, Command, build, generate, run_once, summarise

STYLES = (
    "scan textured colored scene precise blender meshlab open3d zbrush max reality-capture map-grid nine-digit "
    "hostile obj8"
)
ROUNDS = 15

Contenders = dict[str, Command]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "extra",
        nargs="*",
        metavar="[ply:]NAME=COMMAND",
        help="a further peer, for OBJ or PLY: given a path, it prints POSITIONS FACES",
    )
    parser.add_argument("--mesh", type=Path, help="a mesh for real exporters to save, in place of generated files")
    parser.add_argument("--file", action="append", type=Path, default=[], help="a file to read as it is, likewise")
    parser.add_argument("--styles", default=STYLES)
    parser.add_argument("--size", default="1GB", help="of each generated file")
    parser.add_argument("--peers", default=" ".join(peers.PEERS), help="those to install from registries")
    parser.add_argument("--backends", default="avx512 avx2 neon scalar")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--budget", type=float, default=5, help="seconds after which a contender gets no further run")
    parser.add_argument(
        "--json", type=Path, default=ROOT / "target/benchmark.json", help="results of other inputs in it are kept"
    )
    parser.add_argument("--docs", action="store_true", help="rewrite the tables and the chart in docs")
    return parser.parse_args()


def check_counts(output: str, expected: list[int]) -> None:
    if output.startswith("{"):
        found = [str(json.loads(output)[key]) for key in ("positions", "faces")]
    else:
        found = output.split()[-2:]
    if set(found) <= {"-"} or any(own not in ("-", str(right)) for own, right in zip(found, expected, strict=False)):
        raise RuntimeError(f"it found {found}, not {expected}")


def race(contenders: Contenders, path: Path, expected: list[int], budget: float) -> dict[str, dict[str, Any]]:
    """The contenders take turns, so that a slow minute of the machine hits them all."""
    runs: dict[str, list[tuple[float, float, str]]] = {name: [] for name in contenders}
    results: dict[str, dict[str, Any]] = {}
    for name in [*contenders] * ROUNDS:
        if name in results or sum(run[0] for run in runs[name]) > budget:
            continue
        try:
            runs[name].append(run_once([*contenders[name], path]))
            if name != "floor":
                check_counts(runs[name][-1][2], expected)
        except RuntimeError as error:
            results[name] = {"skipped": str(error)}
    for name in (name for name in contenders if name not in results):
        timing = summarise(runs[name])
        figures = {"best": timing.best, "median": timing.median, "runs": timing.runs, "peak_mb": timing.peak_mb}
        results[name] = {key: round(value, 4) for key, value in figures.items()}
    return results


def compare(
    path: Path, truth: dict[str, Any] | None, rivals: Contenders, options: argparse.Namespace
) -> dict[str, Any]:
    precision = "f64" if truth and path.stem == "map-grid" else "f32"
    load: Command = [OBJRUSH, "bench", "--runs=1", "--json", f"--precision={precision}", f"--threads={options.threads}"]
    first = json.loads(run_once([*load, path])[2])
    # A baked OBJ8 has a copy of the vertices that its batches share.
    expected = [(truth if truth and path.stem != "obj8" else first)["positions"], (truth or first)["faces"]]
    contenders: Contenders = {f"objrush-{name}": [*load, f"--backend={name}"] for name in options.backends.split()}
    contenders["floor"] = [HARNESS, "floor", str(first["array_bytes"])]
    results = race(contenders | rivals, path, expected, options.budget)
    print(path.name, results, flush=True)
    return {
        "bytes": first["bytes"],
        "array_mb": first["array_bytes"] / 1e6,
        "generated": bool(truth),
        "results": results,
    }


def machine(threads: int) -> dict[str, Any]:
    models = (
        line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line
    )
    rustc = subprocess.check_output(["rustc", "-V"], text=True).strip()
    return {"cpu": next(models, "unknown"), "threads": threads, "rustc": rustc}


def main() -> None:
    options = arguments()
    build()
    rivals: dict[str, Contenders] = {".obj": peers.install(options.peers.split(), ROOT / "target/peers")}
    for extra in options.extra:
        label, command = extra.split("=", 1)
        extension, _, name = label.rpartition(":")
        rivals.setdefault(f".{extension or 'obj'}", {})[name] = shlex.split(command)
    inputs = json.loads(options.json.read_text())["inputs"] if options.json.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        if options.mesh:
            subprocess.run([sys.executable, exporters.__file__, options.mesh, folder], check=True)
            os.sync()
        files = [*options.file, *exporters.files_in(Path(folder))]
        for path in files:
            inputs[path.name] = compare(path, None, rivals.get(path.suffix.lower(), {}), options)
        for style in [] if files else options.styles.split():
            path = Path(folder) / f"{style}.obj"
            truth = generate(style, options.size, path)
            inputs[style] = compare(path, truth, {} if style == "obj8" else rivals[".obj"], options)
            path.unlink()
    options.json.write_text(json.dumps({"machine": machine(options.threads), "inputs": inputs}, indent=1) + "\n")
    print(report.tables(inputs))
    if options.docs:
        report.write_docs(inputs)


if __name__ == "__main__":
    main()
