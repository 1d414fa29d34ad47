"""Checks the 3D Tiles of the command in $OBJRUSH with the Khronos validator, trimesh, PROJ and CesiumJS."""

import json
import os
import subprocess
import sys
from pathlib import Path

import laspy
import numpy as np
import pyproj
import pytest
import trimesh
from PIL import Image

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BINARY = os.environ.get("OBJRUSH", ROOT / "target/release/objrush")
Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def convert(source, output, *options):
    done = subprocess.run([BINARY, "convert", source, output, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return output


def tiles_of(source, output, *options):
    convert(source, output, "--to", "3dtiles", *options)
    return json.loads((output / "tileset.json").read_text())["root"]


def validate(*files):
    done = subprocess.run(["node", HERE / "validate.cjs", *files], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def vertices(folder, tile):
    """Of one tile, in the tileset's frame."""
    scene = trimesh.load_scene(folder / tile["content"]["uri"], process=False)
    return np.concatenate([part.vertices for part in scene.dump()]) @ Y_UP_TO_Z_UP.T


def check_boxes(folder, tile):
    """Returns the vertices of the tile and of all below it."""
    below = [check_boxes(folder, child) for child in tile.get("children", [])]
    points = np.concatenate([vertices(folder, tile), *below])
    box = np.array(tile["boundingVolume"]["box"]).reshape(4, 3)
    assert (np.abs(np.linalg.solve(box[1:].T, (points - box[0]).T)) <= 1).all()
    return points


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    subprocess.run([sys.executable, ROOT / "scripts/sample_files.py", folder], check=True)
    return folder


@pytest.fixture(scope="module", params=[[], ["--compress"]], ids=["plain", "compressed"])
def site(request, samples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiles") / "site"
    tiles_of(samples / "survey.zip", folder, "--crs", "EPSG:32632", *request.param)
    return folder


def test_the_tiles_are_valid_gltf(site):
    files = list(site.glob("tiles/*.glb"))
    assert len(files) > 3
    validate(*files)


@pytest.mark.parametrize("name", ["survey.zip", "scan.obj", "scan.ply", "cloud"])
def test_each_box_holds_its_content_and_its_descendants(name, samples, tmp_path):
    source = samples / name
    if name == "cloud":
        source = tmp_path / "cloud.xyz"
        np.savetxt(source, np.random.default_rng(1).normal(size=(130_000, 3)), fmt="%.4f")
    root = tiles_of(source, tmp_path / "site")
    assert len(check_boxes(tmp_path / "site", root)) > 4000
    validate(*(tmp_path / "site").glob("tiles/*.glb"))


@pytest.mark.parametrize("options", [["--max-size", "100K"], ["--max-size", "40K", "--compress", "--unlit"]])
def test_small_models_are_valid_gltf(options, samples, tmp_path):
    validate(*(convert(samples / name, tmp_path / f"{name}.glb", *options) for name in ["survey.zip", "scan.ply"]))


@pytest.mark.parametrize(
    ("system", "corner", "extent"),
    [
        ("EPSG:32632", (663_549, 5_328_136), 5000),
        ("EPSG:32756", (334_000, 6_250_000), 20_000),
        ("EPSG:25832", (500_000, 5_900_000), 3000),
        ("EPSG:2154", (652_000, 6_862_000), 3000),
        ("EPSG:27700", (530_000, 180_000), 3000),
        ("EPSG:2056", (2_600_000, 1_200_000), 3000),
        ("EPSG:3857", (1_290_000, 6_130_000), 3000),
        ("EPSG:4326", (11.5, 48.1), 0.02),
        ("+proj=tmerc +lon_0=127 +lat_0=38 +x_0=200000 +y_0=600000 +datum=WGS84", (282_345, 530_506), 3000),
    ],
)
@pytest.mark.parametrize("count", [200, 50_000], ids=["exact", "interpolated"])
def test_points_land_where_proj_puts_them(system, corner, extent, count, tmp_path):
    random = np.random.default_rng(2)
    points = np.c_[corner + extent * random.random((count, 2)), 100 + 500 * random.random(count)]
    np.savetxt(tmp_path / "points.xyz", points, fmt="%.10f")
    root = tiles_of(tmp_path / "points.xyz", tmp_path / "site", "--crs", system, "--height-offset", "47.5")
    transform = np.array(root["transform"]).reshape(4, 4).T
    found = vertices(tmp_path / "site", root) @ transform[:3, :3].T + transform[:3, 3]

    longitude, latitude = pyproj.Transformer.from_crs(system, 4326, always_xy=True).transform(*points[:, :2].T)
    to_globe = pyproj.Transformer.from_crs(4979, 4978, always_xy=True)
    expected = np.transpose(to_globe.transform(longitude, latitude, points[:, 2] + 47.5))
    assert len(found) == count
    assert max(np.linalg.norm(found - point, axis=1).min() for point in expected[:200]) < 0.005


@pytest.mark.parametrize(
    ("code", "version", "corner", "metres"),
    [
        ("EPSG:7415", "WKT2_2019", (155_000, 463_000), 3),
        ("EPSG:27700", "WKT1_ESRI", (530_000, 180_000), 5),
        ("EPSG:2056", "WKT1_ESRI", (2_600_000, 1_200_000), 3),
        ("EPSG:2100", "WKT1_ESRI", (475_000, 4_203_000), 3),
        ("EPSG:2263+6360", "WKT1_ESRI", (990_000, 200_000), 3),
        ("EPSG:25832", "WKT1_ESRI", (512_345, 5_412_678), 0.005),
        ("EPSG:4807", None, (0.1, 52), 5),
    ],
)
def test_a_national_system_is_placed_whichever_way_it_is_written(code, version, corner, metres, tmp_path):
    """The distance allows for the several shifts that the registry has for one datum."""
    system = pyproj.CRS(code)
    np.savetxt(tmp_path / "point.xyz", [[*corner, 0]], fmt="%.10f")
    root = tiles_of(tmp_path / "point.xyz", tmp_path / "site", "--crs", system.to_wkt(version) if version else code)
    place = pyproj.Transformer.from_crs(system.to_2d(), 4326, always_xy=True).transform(*corner)
    expected = pyproj.Transformer.from_crs(4979, 4978, always_xy=True).transform(*place, 0)
    assert np.linalg.norm(np.subtract(root["transform"][12:15], expected)) < metres


@pytest.mark.parametrize("system", ["EPSG:3168", pyproj.CRS(27700).to_wkt("WKT1_ESRI").replace("OSGB", "Other")])
def test_a_datum_whose_shift_is_unknown_is_refused(system, tmp_path):
    (tmp_path / "point.xyz").write_text("500000 400000 0\n")
    command = [BINARY, "convert", tmp_path / "point.xyz", tmp_path / "site", "--to", "3dtiles", "--crs", system]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "its datum" in done.stderr and not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("keys", "metres_per_unit", "metres_per_height"),
    [
        ({3076: 9003}, 1200 / 3937, 1200 / 3937),
        ({4096: 5703, 4099: 9002}, 1, 0.3048),
        ({3076: 9002, 4099: 9001}, 0.3048, 1),
    ],
)
def test_the_units_in_geotiff_keys_override_those_of_the_code(keys, metres_per_unit, metres_per_height, tmp_path):
    keys = {1024: 1, 3072: 32615, **keys}
    directory = np.array([[1, 1, 0, len(keys)], *([key, 0, 1, value] for key, value in keys.items())], "<u2")
    header = laspy.LasHeader(version="1.2", point_format=0)
    header.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", directory.tobytes()))
    header.offsets = [500_000 / metres_per_unit, 4_000_000 / metres_per_unit, 300 / metres_per_height]
    laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(1, header=header)).write(tmp_path / "point.las")
    root = tiles_of(tmp_path / "point.las", tmp_path / "site")
    place = pyproj.Transformer.from_crs(32615, 4326, always_xy=True).transform(500_000, 4_000_000)
    expected = pyproj.Transformer.from_crs(4979, 4978, always_xy=True).transform(*place, 300)
    assert np.linalg.norm(np.subtract(root["transform"][12:15], expected)) < 0.005


def draw(folder, factor):
    picture = folder.parent / "picture.png"
    done = subprocess.run(
        ["node", HERE / "draw_tiles.mjs", folder, picture, str(factor)], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), np.asarray(Image.open(picture).convert("RGB")).astype(int)


def test_cesium_draws_the_site_in_its_place_and_refines_it_without_cracks(site):
    far, _ = draw(site, 8)
    near, pixels = draw(site, 0.6)
    assert far["failures"] == near["failures"] == []
    assert 0 < far["triangles"] < 30_000 < near["triangles"]
    middle = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform(512_495, 5_412_828)
    assert np.allclose([near["longitude"], near["latitude"]], middle, atol=1e-4, rtol=0)
    # The site fills the picture. No colour of it is bluer than the grey of its road, as the background is.
    assert (pixels[..., 2] < pixels[..., 1] + 30).all() and pixels.max(axis=2).min() > 40
    assert pixels.std(axis=(0, 1)).max() > 10
