#!/usr/bin/env python3
"""Simplifies a rippled torus beside gltfpack, and checks time, memory, distance and edges. Needs NumPy."""

import argparse
import json
import struct
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measuring import OBJRUSH, ROOT, Timing, measure
from numpy.typing import NDArray

Floats = NDArray[np.float64]

TORUS = ROOT / "target/release/torus"
BUDGET = ["--memory=256M", "--threads=2"]
BOUND_MB = 512
# The middle of a triangle, and of each of its edges.
SAMPLES = np.array([[1 / 3, 1 / 3, 1 / 3], [0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]])


@dataclass(frozen=True)
class Verdict:
    triangles: int
    largest_distance: float
    mean_distance: float
    open_edges: int
    non_manifold_edges: int


def require(holds: bool, claim: str) -> bool:
    print(f"{'ok    ' if holds else 'MISSED'} {claim}", flush=True)
    return holds


def tube_radius(along: Floats, around: Floats) -> Floats:
    """The tube's radius on the true surface. It must match data-gen/src/torus.rs."""
    return np.asarray(0.35 + 0.02 * np.maximum(np.cos(along), 0) ** 2 * np.sin(60 * along) * np.sin(20 * around))


def distances(points: Floats) -> Floats:
    """The distance of each point from the true surface, to first order."""
    x, y, z = points.T
    ring = np.hypot(x, y)
    along = np.arctan2(y, x)
    around = np.arctan2(z, ring - 1)
    tube = tube_radius(along, around)
    step = 1e-6
    slope_along = (tube_radius(along + step, around) - tube) / (step * ring)
    slope_around = (tube_radius(along, around + step) - tube) / (step * tube)
    return np.asarray(np.abs(np.hypot(z, ring - 1) - tube) / np.sqrt(1 + slope_along**2 + slope_around**2))


def corners_of(path: Path) -> NDArray[np.float32]:
    """The position of each corner in a GLB that has no transforms."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    gltf = json.loads(data[20 : 20 + length])

    def array(number: int, width: int) -> NDArray[np.generic]:
        accessor = gltf["accessors"][number]
        view = gltf["bufferViews"][accessor["bufferView"]]
        kind = np.dtype({5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]])
        start = 28 + length + view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * kind.itemsize), kind.itemsize)
        return np.ndarray((accessor["count"], width), kind, data, start, strides)

    primitives = [primitive for mesh in gltf["meshes"] for primitive in mesh["primitives"]]
    parts = [
        array(own["attributes"]["POSITION"], 3)[array(own["indices"], 1).ravel().astype(int)] for own in primitives
    ]
    return np.concatenate(parts).astype(np.float32)


def judge_here(path: Path) -> Verdict:
    corners = corners_of(path)
    triangles = corners.reshape(-1, 3, 3).astype(np.float64)
    areas = np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1)
    found = np.array([distances(np.einsum("c,tca->ta", weights, triangles)) for weights in SAMPLES])
    vertices = np.unique(corners, axis=0, return_inverse=True)[1].reshape(-1, 3).astype(np.int64)
    following = np.roll(vertices, 1, axis=1)
    faces = np.unique(np.minimum(vertices, following) << 32 | np.maximum(vertices, following), return_counts=True)[1]
    mean = float(np.sqrt(np.average((found**2).mean(axis=0), weights=areas)))
    return Verdict(len(triangles), float(found.max()), mean, int((faces == 1).sum()), int((faces > 2).sum()))


def judge(path: Path) -> Verdict:
    """Runs in another process: a child inherits this one's peak memory, which would spoil later figures."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(judge_here, path).result()


def describe(timing: Timing, verdict: Verdict) -> str:
    return (
        f"{timing.best:.1f} s, {timing.peak_mb:.0f} MB, {verdict.triangles} triangles, "
        f"distance {verdict.mean_distance:.2e} rms and {verdict.largest_distance:.2e} at most, "
        f"{verdict.open_edges} open and {verdict.non_manifold_edges} non-manifold edges"
    )


def trial(folder: Path, size: str, shuffled: bool, options: argparse.Namespace) -> bool:
    source = folder / "torus.obj"
    generate = [options.torus, size, source, *["--shuffled"] * shuffled]
    triangles = int(subprocess.run(generate, check=True, stdout=subprocess.PIPE).stdout)
    subprocess.run(["sync", source], check=True)
    convert = [options.objrush, "convert", source]
    timing = measure([*convert, folder / "ours.glb", "--simplify=1%", *BUDGET], runs=options.runs, budget=60)
    ours = judge(folder / "ours.glb")
    print(f"{triangles} triangles, {'shuffled' if shuffled else 'in order'}\n       objrush: {describe(timing, ours)}")
    print(f"       {timing.best / triangles * 1e6:.2f} s for a million triangles", flush=True)
    results = [
        require(timing.peak_mb <= BOUND_MB, f"at most {BOUND_MB} MB"),
        require(0.9 <= ours.triangles / (triangles // 100) <= 1, "90-100% of the triangles asked for"),
        require(ours.open_edges == ours.non_manifold_edges == 0, "watertight"),
    ]
    if options.gltfpack:
        command = [options.gltfpack, "-i", source, "-o", folder / "theirs.glb", "-si", "0.01", "-noq"]
        their_timing = measure(command, runs=1)
        theirs = judge(folder / "theirs.glb")
        print(f"       gltfpack: {describe(their_timing, theirs)}")
        ratio = their_timing.best / timing.best
        is_closer = ours.mean_distance <= theirs.mean_distance and ours.largest_distance <= theirs.largest_distance
        results += [
            require(ratio >= 5, f"{ratio:.1f} times as fast"),
            require(is_closer, "no further from the surface"),
        ]
    steps = {
        "weld": [*convert, folder / "out.rush", "--weld"],
        "crop": [*convert, folder / "out.rush", "--crop=-0.5,-9,-9,9,9,9"],
        "measure": [options.objrush, "info", source, "--measure", f"--scratch={folder}"],
    }
    for name, step in steps.items():
        done = measure([*step, *BUDGET], runs=1)
        results.append(require(done.peak_mb <= 256, f"{name}: {done.best:.1f} s, {done.peak_mb:.0f} MB"))
        (folder / "out.rush").unlink(missing_ok=True)
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gltfpack", help="its command; without one, only objrush runs")
    parser.add_argument("--triangles", default="24M")
    parser.add_argument("--orders", default="ordered shuffled")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", help="where the files go; it must be on a disk")
    parser.add_argument("--objrush", help="a binary to use in place of a release build")
    parser.add_argument("--torus", default=TORUS, help="the generator, if --objrush is given")
    options = parser.parse_args()
    if not options.objrush:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
        options.objrush = OBJRUSH
    results = []
    for order in options.orders.split():
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            results.append(trial(Path(folder), options.triangles, order == "shuffled", options))
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
