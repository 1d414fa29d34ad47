#!/usr/bin/env python3
"""Times whole loads by objrush and its peers, side by side, on generated files or your own."""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import peers
import report
from measuring import HARNESS, OBJRUSH, ROOT, Command, build, generate, measure, run_once

STYLES = (
    "scan textured colored scene precise blender meshlab open3d zbrush max reality-capture map-grid nine-digit "
    "hostile obj8"
)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "extra", nargs="*", metavar="NAME=COMMAND", help="a further peer: given a path, it prints POSITIONS FACES"
    )
    parser.add_argument(
        "--file", action="append", type=Path, default=[], help="a file of your own, in place of generated ones"
    )
    parser.add_argument("--styles", default=STYLES)
    parser.add_argument("--peers", default=" ".join(peers.PEERS))
    parser.add_argument("--size", default="1GB")
    parser.add_argument(
        "--threads", default=f"{os.cpu_count()} 1", help="the first count is the one that peers are compared with"
    )
    parser.add_argument("--budget", type=float, default=3, help="seconds after which a contender gets no further run")
    parser.add_argument(
        "--cold", default="objrush", help="the contenders, by the start of their names, to time from the disk too"
    )
    parser.add_argument(
        "--json", type=Path, default=ROOT / "target/benchmark.json", help="results of other inputs in it are kept"
    )
    parser.add_argument("--docs", action="store_true", help="rewrite the tables and the chart in docs")
    return parser.parse_args()


def counts(output: str) -> list[str]:
    if output.startswith("{"):
        return [str(json.loads(output)[key]) for key in ("positions", "faces")]
    return output.split()[-2:]


def contend(
    name: str, command: Command, path: Path, expected: list[str] | None, options: argparse.Namespace
) -> dict[str, Any]:
    try:
        warm = measure([*command, path], runs=7, budget=options.budget)
    except RuntimeError as error:
        return {"skipped": str(error)}
    if expected and (
        (found := counts(warm.output)) == ["-", "-"]
        or any(own not in ("-", right) for own, right in zip(found, expected, strict=True))
    ):
        return {"skipped": f"it found {found}, not {expected}"}
    result = {
        "best": warm.best,
        "median": warm.median,
        "runs": warm.runs,
        "gb_per_second": path.stat().st_size / 1e9 / warm.best,
        "peak_mb": warm.peak_mb,
    }
    if name.startswith(tuple(options.cold.split())):
        cold = measure([*command, path], runs=3, budget=options.budget / 3, cold=path)
        result |= {"cold_best": cold.best, "cold_median": cold.median}
    return {key: round(value, 6) for key, value in result.items()}


def compare(
    style: str, path: Path, truth: dict[str, Any] | None, rivals: dict[str, Command], options: argparse.Namespace
) -> dict[str, Any]:
    precision = "f64" if style == "map-grid" else "f32"
    load: Command = [OBJRUSH, "bench", "--runs=1", "--json", f"--precision={precision}"]
    first = json.loads(run_once([*load, path])[2])
    # A baked OBJ8 has a copy of the vertices that its batches share.
    expected = [str((truth if truth and style != "obj8" else first)["positions"]), str((truth or first)["faces"])]
    contenders: dict[str, Command] = {
        f"objrush-{backend}-{threads}": [*load, f"--backend={backend}", f"--threads={threads}"]
        for threads in options.threads.split()
        for backend in ("avx512", "avx2", "neon", "scalar")
    }
    scalar_share, serial_share = map(float, run_once([HARNESS, "profile", precision, path])[2].split())
    results = {"floor": contend("floor", [HARNESS, "floor", str(first["array_bytes"])], path, None, options)}
    for name, command in (contenders if style == "obj8" else contenders | rivals).items():
        results[name] = contend(name, command, path, expected, options)
        print(f"{style:16}{name:20}{results[name]}", flush=True)
    shares = {} if style == "obj8" else {"scalar_share": scalar_share, "serial_share": serial_share}
    return {
        "bytes": first["bytes"],
        "array_mb": first["array_bytes"] / 1e6,
        "threads": int(options.threads.split()[0]),
        **shares,
        "results": results,
    }


def main() -> None:
    options = arguments()
    build()
    rivals = {name: shlex.split(command) for name, command in (extra.split("=", 1) for extra in options.extra)}
    everyone: dict[str, Command] = {**rivals, **peers.install(options.peers.split(), ROOT / "target/peers")}
    inputs = json.loads(options.json.read_text())["inputs"] if options.json.exists() else {}
    for path in options.file:
        inputs[path.name] = compare(path.name, path, None, everyone, options)
    for style in [] if options.file else options.styles.split():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{style}.obj"
            inputs[style] = compare(style, path, generate(style, options.size, path), everyone, options)
    cpu = next(
        (line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line),
        "unknown",
    )
    machine = {
        "cpu": cpu,
        "cores": os.cpu_count(),
        "rustc": subprocess.check_output(["rustc", "-V"], text=True).strip(),
    }
    options.json.write_text(json.dumps({"machine": machine, "inputs": inputs}, indent=1) + "\n")
    print(report.tables(inputs))
    if options.docs:
        report.write_docs(inputs)


if __name__ == "__main__":
    main()
