#!/usr/bin/env python3
"""Measures small models and 3D Tiles. It needs a Python with NumPy and Pillow."""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from measuring import OBJRUSH, Command, Timing, build_command, measure, run_once, table
from PIL import Image

# The usual way to make a web model without a new atlas, which the others are compared with.
SHRUNK = ["--simplify", "200000", "--max-texture", "1024", "--keep-atlases"]
CROP_SIDE = 30


def convert(source: Path, output: Path, *options: str) -> Timing:
    return measure([OBJRUSH, "convert", source, output, "--threads=2", *options], runs=3, budget=20)


def megabytes(path: Path) -> float:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file()) / 1e6


def describe(timing: Timing, output: Path) -> list[str]:
    return [f"{timing.best:.1f} s", f"{timing.peak_mb:.0f} MB", f"{megabytes(output):.1f} MB"]


def from_above(source: Path, picture: Path) -> Path:
    run_once([OBJRUSH, "preview", source, picture, "--view", "top", "--size", "2048x2048"])
    return picture


def likeness(first: Path, second: Path) -> str:
    """The peak signal-to-noise ratio of two pictures."""
    own, other = (np.asarray(Image.open(path).convert("RGB"), dtype=float) for path in (first, second))
    return f"{10 * np.log10(255**2 / np.mean((own - other) ** 2)):.1f} dB"


def scan_rows(scan: Path, folder: Path, crs: str) -> list[list[str]]:
    model, site = folder / "model.glb", folder / "site"
    info = json.loads(run_once([OBJRUSH, "info", "--json", scan])[2])
    x, y, _ = np.mean(info["bounds"], axis=0) + (info["origin"] or 0)
    crop = f"--crop={x},{y},-inf,{x + CROP_SIDE},{y + CROP_SIDE},inf"
    rows = [[f"A crop of {CROP_SIDE} m, as GLB", *describe(convert(scan, model, crop), model), ""]]
    pictures = {}
    for options in [SHRUNK, SHRUNK[:-1], ["--max-size", "5M"], ["--max-size", "5M", "--compress"]]:
        done = describe(convert(scan, model, *options), model)
        pictures[len(rows)] = from_above(model, folder / f"{len(rows)}.png")
        rows.append([f"`{' '.join(options)}`", *done, ""])
    for options in [["--to", "3dtiles", "--memory", "512M"], ["--to", "3dtiles", "--memory", "512M", "--compress"]]:
        rows.append([f"`{' '.join(options)}`", *describe(convert(scan, site, *options, "--crs", crs), site), ""])
    # This comes last, since a child's peak memory is never reported as less than this process's.
    original = from_above(scan, folder / "original.png")
    for row, picture in pictures.items():
        rows[row][-1] = likeness(original, picture)
    return rows


def compression_row(mesh: Path, folder: Path, gltfpack: str) -> list[str]:
    """Both start from the same GLB, and neither simplifies. Images are not counted."""
    plain, own, theirs = (folder / f"{name}.glb" for name in ("plain", "own", "theirs"))
    run_once([OBJRUSH, "convert", mesh, plain])
    run_once([OBJRUSH, "convert", plain, own, "--compress"])
    run_once([gltfpack, "-cc", "-i", plain, "-o", theirs])
    sizes = [geometry_bytes(path) for path in (own, theirs)]
    return [mesh.name, *(f"{size / 1e3:,.0f} KB" for size in sizes), f"{sizes[0] / sizes[1]:.2f}"]


def geometry_bytes(glb: Path) -> int:
    data = glb.read_bytes()
    gltf = json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])
    images = (gltf["bufferViews"][image["bufferView"]]["byteLength"] for image in gltf.get("images", []))
    return len(data) - int(sum(images))


def cloud_rows(cloud: Path, folder: Path, crs: str, py3dtiles: str | None) -> list[list[str]]:
    site = folder / "cloud"
    rows = [["objrush", *describe(convert(cloud, site, "--to=3dtiles", "--memory=512M", "--crs", crs), site)]]
    if py3dtiles:
        shutil.rmtree(site)
        systems = ["--srs_in", crs.removeprefix("EPSG:"), "--srs_out", "4978"]
        command: Command = [py3dtiles, "convert", cloud, "--out", site, "--jobs", "2", *systems]
        rows.append(["py3dtiles", *describe(measure(command, runs=1), site)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scan", type=Path, help="a textured survey in map coordinates")
    parser.add_argument("--cloud", type=Path, help="a LAS file to make tiles of")
    parser.add_argument("--crs", default="EPSG:32632", help="the coordinate system of both")
    parser.add_argument("--py3dtiles", metavar="PATH", help="tile the cloud with this too")
    parser.add_argument("--gltfpack", metavar="PATH", help="compare --compress with this, on the meshes")
    parser.add_argument("meshes", nargs="*", type=Path)
    arguments = parser.parse_args()
    build_command()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if arguments.scan:
            rows = scan_rows(arguments.scan, folder, arguments.crs)
            print(table(["Work", "Time", "Peak memory", "Output", "Likeness"], rows), end="\n\n")
        if arguments.gltfpack:
            rows = [compression_row(mesh, folder, arguments.gltfpack) for mesh in arguments.meshes]
            print(table(["Mesh", "`--compress`", "`gltfpack -cc`", "Ratio"], rows), end="\n\n")
        if arguments.cloud:
            rows = cloud_rows(arguments.cloud, folder, arguments.crs, arguments.py3dtiles)
            print(table(["Tiler", "Time", "Peak memory", "Output"], rows))


if __name__ == "__main__":
    main()
