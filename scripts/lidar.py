#!/usr/bin/env python3
"""Times loads of LAS, LAZ and E57 beside laspy and pye57, and measures the memory of `info` and of a dump.

It needs a Python with laspy[lazrs] and pye57, and 100 bytes of disk for each point.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measuring import OBJRUSH, Command, build_command, measure, run_once, summarise, table

# An airborne scan: rows of points with noise over rolling ground, with colours, intensities, classes and times.
WRITE_FILES = """
import sys, laspy, numpy as np, pye57
folder, count, piece = sys.argv[1], int(sys.argv[2]), 5_000_000
random = np.random.default_rng(1)
header = laspy.LasHeader(version="1.4", point_format=7)
header.scales, header.offsets = [0.001] * 3, [512_000, 5_412_000, 0]
with (
    laspy.open(f"{folder}/scan.las", "w", header=header) as las,
    laspy.open(f"{folder}/scan.laz", "w", header=header) as laz,
    pye57.E57(f"{folder}/scan.e57", mode="w") as e57,
):
    for first in range(0, count, piece):
        index = np.arange(first, min(first + piece, count))
        noise = lambda scale: random.normal(0, scale, len(index))
        x, y = index % 3000 * 0.1 + noise(0.02), index // 3000 * 0.1 + noise(0.02)
        z = 210 + 5 * np.sin(x / 31) * np.cos(y / 23) + noise(0.02)
        colors = [np.clip(130 + 60 * np.sin(x / side + y / 9) + noise(6), 0, 255).astype("u1") for side in (5, 7, 11)]
        points = laspy.ScaleAwarePointRecord.zeros(len(index), header=header)
        points.x, points.y, points.z = x + 512_000, y + 5_412_000, z
        points.red, points.green, points.blue = (color.astype("u2") * 257 for color in colors)
        points.intensity, points.gps_time = (2000 + noise(200)).astype("u2"), index * 1e-5
        points.classification = np.where(z > 213, 5, 2)
        las.write_points(points)
        laz.write_points(points)
        fields = dict(cartesianX=x, cartesianY=y, cartesianZ=z, intensity=points.intensity.astype("f4"))
        fields.update(zip(["colorRed", "colorGreen", "colorBlue"], colors))
        e57.write_scan_raw(fields, rotation=np.array([0.8, 0, 0, 0.6]), translation=np.array([512e3, 5412e3, 0]))
"""

# Each peer prints the points that it found, and the seconds from the start of its read to coordinates and colours.
LASPY = """
import sys, time, laspy, numpy as np
started = time.perf_counter()
las = laspy.read(sys.argv[1], laz_backend=laspy.LazBackend.LazrsParallel)
positions, colors = las.xyz, np.column_stack([las.red, las.green, las.blue])
print(len(positions), time.perf_counter() - started)
"""
PYE57 = """
import sys, time, pye57
started = time.perf_counter()
e57 = pye57.E57(sys.argv[1])
scans = [e57.read_scan(scan, colors=True, ignore_missing_fields=True) for scan in range(e57.scan_count)]
print(sum(len(scan["cartesianX"]) for scan in scans), time.perf_counter() - started)
"""
PEERS = {"las": ("laspy", LASPY), "laz": ("laspy with lazrs", LASPY), "e57": ("pye57", PYE57)}


def compare_loads(path: Path, points: int, runs: int) -> list[str]:
    """The two take turns, so that a slow moment of the machine hits both."""
    name, program = PEERS[path.suffix[1:]]
    own_runs, peer_seconds = [], []
    for _ in range(runs):
        own_runs += [run_once([OBJRUSH, "bench", "--runs=1", "--json", "--threads=2", path]) for _ in range(2)]
        found, seconds = run_once(["env", "RAYON_NUM_THREADS=2", sys.executable, "-c", program, path])[2].split()
        if not int(found) == json.loads(own_runs[-1][2])["positions"] == points:
            sys.exit(f"{path.name}: the readers disagree on the number of points")
        peer_seconds.append(float(seconds))
    own, peer = summarise(own_runs), min(peer_seconds)
    return [f"{own.best:.2f} s", f"{name}, {peer:.2f} s", f"{peer / own.best:.1f}"]


def bounded_tasks(path: Path, runs: int) -> list[str]:
    dump = path.with_suffix(".rush")
    commands: list[Command] = [[OBJRUSH, "info", path], [OBJRUSH, "convert", path, dump]]
    timings = [measure([*command, "--threads=2"], runs=runs, budget=10) for command in commands]
    dump.unlink()
    return [f"{timing.best:.2f} s, {timing.peak_mb:.0f} MB" for timing in timings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-loads", action="store_true", help="for files whose arrays would not fit in memory")
    arguments = parser.parse_args()
    build_command()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        run_once([sys.executable, "-c", WRITE_FILES, folder, str(arguments.points)])
        run_once(["sync"])
        for extension in PEERS:
            path = Path(folder, f"scan.{extension}")
            loads = [""] * 3 if arguments.no_loads else compare_loads(path, arguments.points, arguments.runs)
            size = f"{path.stat().st_size / 1e6:.0f}"
            rows.append([extension.upper(), size, *loads, *bounded_tasks(path, arguments.runs)])
    print(table(["Input", "MB", "objrush's load", "Peer's read", "Times as fast", "`info`", "To a dump"], rows))


if __name__ == "__main__":
    main()
