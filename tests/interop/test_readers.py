"""Checks what the command in $OBJRUSH writes with independent readers: trimesh, assimp and the glTF validator.

$MESHES adds folders to the project's own files. Every mesh in them must convert.
"""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import trimesh

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("OBJRUSH", ROOT / "target/release/objrush")
CASES = ROOT / "tests/cases"
FOLDERS = [CASES, ROOT / "tests/fixtures", ROOT / "samples", *os.environ.get("MESHES", "").split()]
INPUTS = sorted(path for folder in FOLDERS for path in Path(folder).rglob("*.obj"))
SCANS = sorted(
    path
    for folder in FOLDERS
    for path in Path(folder).rglob("*")
    if path.suffix.lower() in (".ply", ".stl", ".off", ".xyz", ".pts", ".asc", ".csv", ".zip")
)
# The files that objrush must refuse, each with a part of its error. Every other file must convert.
REFUSED = {
    CASES / "comma-separated.obj": "is not a number",
    CASES / "position-out-of-range.obj": "is out of range",
    CASES / "truncated-in-corner.obj": "corners differ in form",
    CASES / "truncated-in-vertex.obj": "a coordinate is missing",
    CASES / "zero-position-index.obj": "a position index is 0",
    CASES / "scans/absurd-count.ply": "declares 4000000000 vertices",
    CASES / "scans/binary-cut.stl": "declares 3 triangles",
    CASES / "scans/negative-index.ply": "is out of range",
    CASES / "scans/one-face-short.ply": "declares 3 faces",
    CASES / "scans/ragged.xyz": "the row has 2 fields",
    CASES / "wild/four-dimensions.off": "4OFF",
    CASES / "wild/nested.zip": "is an archive",
    CASES / "wild/packed-splat.ply": "Gaussian splat",
    CASES / "wild/point-number-first.csv": "which columns are x, y and z",
    CASES / "wild/rows-longer-than-declared.ply": "longer than the header declares",
}
# The OBJ files that convert, but have no surface to measure, because they have no faces or a position is not finite.
WITHOUT_SURFACE = {
    CASES / "nan-msvc-legacy.obj",
    CASES / "no-geometry.obj",
    CASES / "point-cloud.obj",
}


def run_convert(source, output, *options):
    return subprocess.run([BINARY, "convert", source, output, *options], capture_output=True, errors="replace")


def convert(source, output, *options):
    done = run_convert(source, output, *options)
    assert done.returncode == 0, done.stderr


def accepted(sources):
    return [source for source in sources if source not in REFUSED]


def measure(triangles):
    """Count, bounds and area."""
    area = (
        np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1).sum() / 2
    )
    return [len(triangles), *triangles.min(axis=(0, 1)), *triangles.max(axis=(0, 1)), area]


def read_with_trimesh(path):
    scene = trimesh.load(path, force="scene", process=False)
    return np.concatenate([mesh.triangles for mesh in scene.dump() if isinstance(mesh, trimesh.Trimesh)])


def read_with_assimp(path):
    subprocess.run(["assimp", "export", path, f"{path}.obj", "-fobjnomtl"], capture_output=True, check=True)
    text = Path(f"{path}.obj").read_text(errors="replace")
    positions = np.array([line.split()[:3] for line in re.findall(r"^v (.*)", text, re.M)], float)
    return positions[
        [[int(corner.split("/")[0]) - 1 for corner in line.split()] for line in re.findall(r"^f (.*)", text, re.M)]
    ]


@pytest.mark.parametrize("source", REFUSED, ids=lambda path: path.name)
def test_a_broken_file_is_refused(source, tmp_path):
    done = run_convert(source, tmp_path / "a.glb")
    assert done.returncode == 1 and REFUSED[source] in done.stderr, done.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_validator_finds_no_error(tmp_path):
    (tmp_path / "t.png").write_bytes((ROOT / "docs/preview.png").read_bytes())
    (tmp_path / "t.mtl").write_text("newmtl m\nmap_Kd -s 2 2 -clamp on t.png\nmap_Ke t.png\nnorm t.png\nd 0.5\n")
    (tmp_path / "t.obj").write_text("mtllib t.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\nl 1 2\n")
    jobs = [
        (source, tmp_path / f"{number}.{kind}")
        for number, source in enumerate([tmp_path / "t.obj", *accepted(INPUTS + SCANS)])
        for kind in ("glb", "gltf")
    ]
    for source, output in jobs:
        convert(source, output)
    outputs = [output for _, output in jobs]
    for number, source in enumerate((CASES / "looks").rglob("*.obj")):
        for options in (["--bake-colors"], ["--max-texture", "1", "--double-sided", "--nodes", "none"]):
            outputs.append(tmp_path / f"{number}{options[0]}.glb")
            convert(source, outputs[-1], *options)
    done = subprocess.run(["node", Path(__file__).with_name("validate.cjs"), *outputs], capture_output=True, text=True)
    assert len(outputs) > 100 and done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("source", accepted(INPUTS), ids=lambda path: path.name)
def test_readers_find_the_same_triangles(source, tmp_path):
    # These readers know no recorded origin, and some hold only f32.
    as_written = ["--precision=f32", "--origin=0,0,0", "--up=y"]
    convert(source, tmp_path / "a.rush", *as_written)
    dump = safetensors.numpy.load_file(tmp_path / "a.rush")
    has_surface = "position_indices" in dump and np.isfinite(dump["positions"]).all()
    if source.is_relative_to(ROOT):
        assert has_surface == (source not in WITHOUT_SURFACE)
    if not has_surface:
        return
    corners = dump["positions"][dump["position_indices"]].astype(float)
    count = len(corners) - 2 * len(dump["face_sizes"]) if "face_sizes" in dump else len(corners) // 3
    found = []
    for kind in ("stl", "ply", "glb"):
        convert(source, tmp_path / f"a.{kind}", *as_written)
        found += [measure(read(tmp_path / f"a.{kind}")) for read in (read_with_trimesh, read_with_assimp)]
    # A polygon's area depends on its triangles unless it is planar, so there the readers are held to each other.
    area = found[0][-1] if "face_sizes" in dump else measure(corners.reshape(-1, 3, 3))[-1]
    assert found == [pytest.approx([count, *corners.min(axis=0), *corners.max(axis=0), area], rel=1e-5, abs=1e-5)] * 6


def test_map_coordinates_keep_their_digits(tmp_path):
    corners = np.array([[612345.671, 5432109.013, 231.449], [612345.689, 5432109.013, 231.45], [612345, 5432110, 232]])
    (tmp_path / "a.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 2 3\n")
    convert(tmp_path / "a.obj", tmp_path / "a.ply")
    convert(tmp_path / "a.obj", tmp_path / "a.glb")
    assert read_with_trimesh(tmp_path / "a.ply")[0].tolist() == corners.tolist()
    y_up = corners[:, [0, 2, 1]] * [1, 1, -1]
    assert read_with_trimesh(tmp_path / "a.glb")[0] == pytest.approx(y_up, rel=0, abs=1e-4)


def test_a_concave_face_keeps_its_area(tmp_path):
    (tmp_path / "a.obj").write_text("v -1 0 0\nv 0 10 0\nv 1 0 0\nv 0 1 0\nf 1 2 3 4\n")
    convert(tmp_path / "a.obj", tmp_path / "a.ply")
    assert measure(read_with_trimesh(tmp_path / "a.ply"))[-1] == pytest.approx(9)


def test_ply_data_may_start_with_the_byte_of_a_line_feed(tmp_path):
    (tmp_path / "a.obj").write_text("v 0.08 0 0\nv 2.08 0 0\nv 0 1 0\nf 1 2 3\n")
    convert(tmp_path / "a.obj", tmp_path / "a.ply")
    assert np.float32(0.08).tobytes()[:1] == b"\n"
    assert [measure(read(tmp_path / "a.ply"))[-1] for read in (read_with_trimesh, read_with_assimp)] == pytest.approx(
        [1, 1]
    )


def test_ply_with_several_textures_keeps_its_corners_coordinates(tmp_path):
    convert(CASES / "looks/udim/m.obj", tmp_path / "a.ply")
    faces = trimesh.load(tmp_path / "a.ply", process=False, skip_materials=True).metadata["_ply_raw"]["face"]["data"]
    assert faces["texnumber"].ravel().tolist() == [0, 1]
    assert np.floor(faces["texcoord"]["f1"].reshape(2, 3, 2).mean(axis=1)).tolist() == [[0, 0], [1, 0]]
