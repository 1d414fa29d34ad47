"""The formats of laser scanners, and glTF, are in the package's build."""

import pickle
from pathlib import Path

import numpy as np
import objrush
import pytest

# laspy and pye57 wrote `three.laz` and `three.e57`, with these points.
FIXTURES = Path(__file__).parents[2] / "js/tests/fixtures"
POINTS = np.array([[612345.671, 5432109.013, 231], [612346.671, 5432109.013, 231], [612345.671, 5432110.013, 232]])


@pytest.mark.parametrize(("name", "format"), [("three.laz", "las"), ("three.e57", "e57")])
def test_scans_load_and_stream(name, format):
    scan = objrush.load(FIXTURES / name)
    assert scan.format == format and np.abs(scan.positions - POINTS).max() < 1e-6
    with open(FIXTURES / name, "rb") as file:
        assert [len(batch.positions) for batch in objrush.stream(file, batch_size=2)] == [2, 1]


def test_ptx_and_pcd_load():
    ptx = b"1\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.5\n"
    pcd = b"VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA ascii\n1 2 3\n"
    for format, cloud in {"ptx": objrush.load(ptx), "pcd": objrush.load(pcd)}.items():
        assert (cloud.format, cloud.positions.tolist()) == (format, [[1, 2, 3]])


@pytest.mark.parametrize("format", ["las", "laz", "xyz", "csv"])
def test_a_selection_of_a_scan_is_saved(format, tmp_path):
    scan = objrush.load(FIXTURES / "three.laz")
    scan.select_points(scan.position_properties["intensity"] > 1).save(tmp_path / f"a.{format}")
    copy = objrush.load(tmp_path / f"a.{format}")
    assert np.abs(copy.positions - POINTS[1:]).max() < 1e-6
    if format in ["las", "laz"]:
        assert (copy.crs, copy.position_properties["intensity"].tolist()) == ("EPSG:32632", [2, 3])


def test_a_glb_reads_back_with_its_texture(flag, tmp_path):
    objrush.convert(flag, tmp_path / "a.glb")
    mesh = objrush.load((tmp_path / "a.glb").read_bytes())
    assert (mesh.format, len(mesh.triangles), mesh.read_texture(0)[:4]) == ("gltf", 4, b"\x89PNG")
    assert pickle.loads(pickle.dumps(mesh)).read_texture(0) == mesh.read_texture(0)
