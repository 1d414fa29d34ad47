#!/usr/bin/env python3
"""Refines a mesh, and has real exporters save it. One that is not installed is skipped.

It uses open3d, pymeshlab and trimesh from PyPI, and the programs blender and assimp.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

FACES = 4_000_000

IN_BLENDER = """
import bpy, sys
source, target = sys.argv[-2:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.wm.obj_import(filepath=source)
mesh = bpy.context.selected_objects[0].data
mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
mesh.update()
bpy.ops.wm.obj_export(filepath=target)
"""


def with_open3d(source: Path, folder: Path, faces: int) -> None:
    """Also leaves what the other exporters start from: scan.ply, and a coarser mesh with texture coordinates."""
    import numpy as np

    open3d = import_module("open3d")
    coarse = mesh = open3d.io.read_triangle_mesh(str(source)).remove_duplicated_vertices()
    if not mesh.triangles:
        sys.exit(f"{source} has no triangles")
    while len(mesh.triangles) < faces:
        coarse, mesh = mesh, mesh.subdivide_loop(1)
    points = np.asarray(mesh.vertices)
    shades = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
    mesh.vertex_colors = open3d.utility.Vector3dVector(np.rint(shades * 255) / 255)
    for name in ("scan.ply", "scan-text.ply", "open3d.obj"):
        open3d.io.write_triangle_mesh(str(folder / name), mesh, write_ascii=name != "scan.ply")
    open3d.io.write_point_cloud(str(folder / "points.xyz"), open3d.geometry.PointCloud(mesh.vertices))

    points = np.asarray(coarse.vertices)
    with (folder / "mapped.obj").open("w") as file:
        np.savetxt(file, points, "v %.6f %.6f %.6f")
        np.savetxt(file, (points - points.min(axis=0))[:, :2] / np.ptp(points, axis=0).max(), "vt %.6f %.6f")
        np.savetxt(file, np.repeat(np.asarray(coarse.triangles) + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")


def with_meshlab(folder: Path) -> None:
    meshes = import_module("pymeshlab").MeshSet()
    meshes.load_new_mesh(str(folder / "scan.ply"))
    meshes.save_current_mesh(str(folder / "meshlab.obj"))
    meshes.save_current_mesh(str(folder / "scan.stl"), colormode=False)


def with_trimesh(folder: Path) -> None:
    trimesh = import_module("trimesh")
    scan = trimesh.load(folder / "scan.ply", process=False)
    trimesh.Trimesh(scan.vertices, scan.faces, process=False).export(folder / "trimesh.obj")


def with_blender(folder: Path) -> None:
    command = ["blender", "--background", "--python-exit-code", "1", "--python-expr", IN_BLENDER]
    subprocess.run([*command, "--", "mapped.obj", "./blender.obj"], cwd=folder, check=True, capture_output=True)


def with_assimp(folder: Path) -> None:
    subprocess.run(["assimp", "export", "blender.obj", "assimp.obj"], cwd=folder, check=True, capture_output=True)


FOLLOWERS: dict[str, Callable[[Path], None]] = {
    "MeshLab": with_meshlab,
    "trimesh": with_trimesh,
    "Blender": with_blender,
    "assimp": with_assimp,
}
NAMES = "meshlab.obj open3d.obj trimesh.obj blender.obj assimp.obj scan.ply scan-text.ply scan.stl points.xyz"


def files_in(folder: Path) -> list[Path]:
    return [folder / name for name in NAMES.split() if (folder / name).exists()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--faces", type=int, default=FACES, help="the mesh is refined until it has this many")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    with_open3d(options.mesh, options.folder, options.faces)
    for name, export in FOLLOWERS.items():
        try:
            export(options.folder)
        except (ImportError, OSError, subprocess.CalledProcessError) as error:
            print(f"skipped {name}: {error}", file=sys.stderr)
    (options.folder / "mapped.obj").unlink()


if __name__ == "__main__":
    main()
