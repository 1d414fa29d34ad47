"""Checks that laspy agrees with how the command in $OBJRUSH reads and writes LAS and LAZ."""

import os
import subprocess
from pathlib import Path

import laspy
import numpy as np
import pyproj
import pytest
import safetensors.numpy

BINARY = os.environ.get("OBJRUSH", Path(__file__).parents[2] / "target/release/objrush")
COLORS = ["red", "green", "blue"]
VERSIONS = ["1.1", "1.2", "1.2", "1.2", "1.3", "1.4", "1.4", "1.5", "1.4", "1.4", "1.4"]


def convert(source, target, *options):
    done = subprocess.run([BINARY, "convert", source, target, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return target


def survey(point_format, count):
    random = np.random.default_rng(point_format)
    header = laspy.LasHeader(point_format=point_format, version=VERSIONS[point_format])
    header.scales, header.offsets = [0.01, 0.001, 0.00025], [500_000, 5_400_000.5, -3]
    header.add_extra_dims(
        [
            laspy.ExtraBytesParams("height", "i2", scales=np.array([0.01]), offsets=np.array([5.0])),
            laspy.ExtraBytesParams("id", "u8", description="a wide number"),
            laspy.ExtraBytesParams("direction", "3f4"),
        ]
    )
    header.add_crs(pyproj.CRS.from_epsg(25832))
    header.vlrs.append(laspy.VLR("a vendor", 7, "notes", b"\1\2\3"))
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(count, header=header))
    for name in las.points.array.dtype.names:
        values = las.points.array[name]
        if values.dtype.kind == "f":
            values[:] = random.random(values.shape)
        else:
            limits = np.iinfo(values.dtype)
            values[:] = random.integers(limits.min, limits.max, values.shape, values.dtype, endpoint=True)
    if "wavepacket_offset" in las.points.array.dtype.names:
        las.wavepacket_offset = 64 * np.arange(count)
    if header.version.minor >= 4:
        las.evlrs = laspy.vlrs.vlrlist.VLRList([laspy.VLR("a vendor", 8, "long", bytes(70_000))])
    return las


def records(las):
    return sorted(
        (vlr.user_id, vlr.record_id, bytes(vlr.record_data_bytes())) for vlr in [*las.vlrs, *(las.evlrs or [])]
    )


@pytest.mark.parametrize("extension", ["las", "laz"])
@pytest.mark.parametrize("point_format", range(11))
def test_reading_and_writing_keep_what_laspy_reads(tmp_path, point_format, extension):
    source = tmp_path / f"source.{extension}"
    survey(point_format, 50_100 if point_format in (1, 6) else 300).write(source)
    las = laspy.read(source)

    dump = convert(source, tmp_path / "cloud.rush", "--strict")
    arrays = safetensors.numpy.load_file(dump)
    assert np.array_equal(arrays["positions"], las.xyz)
    names = set(las.point_format.dimension_names)
    if "red" in names:
        assert np.array_equal(np.round(arrays["colors"] * 65535), np.stack([las[name] for name in COLORS], 1))
    for name in names - {"X", "Y", "Z", "direction", *COLORS}:
        found, expected = arrays[f"position_property.{name}"], np.array(las[name])
        assert found.dtype == expected.dtype and np.array_equal(found, expected), name
    assert np.array_equal(arrays["position_property.direction[2]"], las["direction"][:, 2])

    again = laspy.read(convert(dump, tmp_path / f"again.{extension}", "--strict"))
    assert again.points.array.tobytes() == las.points.array.tobytes()
    assert again.point_format == las.point_format and records(again) == records(las)
    assert again.header.parse_crs().to_epsg() == 25832
    for name in ["version", "scales", "offsets", "mins", "maxs", "creation_date", "min_gps_time", "max_gps_time"]:
        assert np.array_equal(getattr(again.header, name), getattr(las.header, name)), name
    assert np.array_equal(again.header.number_of_points_by_return, las.header.number_of_points_by_return)


@pytest.mark.parametrize("extension", ["las", "laz"])
@pytest.mark.parametrize("crs", ["EPSG:25832", "EPSG:25832+7837", "EPSG:4326", pyproj.CRS.from_epsg(2056).to_wkt()])
def test_laspy_reads_a_cloud_from_another_format(tmp_path, crs, extension):
    source = tmp_path / "cloud.csv"
    source.write_text("x,y,z,r,g,b,Intensity,depth\n11.125,48.5,7.001,255,0,51,900,0.1\n11.25,48.75,-2,0,0,0,3,0.2\n")
    las = laspy.read(convert(source, tmp_path / f"cloud.{extension}", "--crs", crs, "--strict"))
    assert (str(las.header.version), las.point_format.id) == ("1.4", 7)
    np.testing.assert_allclose(las.xyz, [[11.125, 48.5, 7.001], [11.25, 48.75, -2]], rtol=0, atol=1e-10)
    assert [list(las[name]) for name in ["blue", "intensity", "depth"]] == [[51 * 257, 0], [900, 3], [0.1, 0.2]]
    assert list(las.return_number) == list(las.number_of_returns) == [1, 1]
    assert las.header.parse_crs().to_epsg() == pyproj.CRS(crs.removesuffix("+7837")).to_epsg()


@pytest.mark.parametrize("point_format", [3, 6])
def test_laspy_finds_a_coordinate_system_that_was_replaced(tmp_path, point_format):
    survey(point_format, 10).write(tmp_path / "source.las")
    header = laspy.read(convert(tmp_path / "source.las", tmp_path / "other.las", "--crs", "EPSG:2056")).header
    assert [header.parse_crs(prefer_wkt).to_epsg() for prefer_wkt in (True, False)] == [2056, 2056]


def test_laspy_reads_laz_that_lacks_some_points(tmp_path):
    (tmp_path / "cloud.obj").write_text("v 1 2 3\nv nan 0 0\nv 4 5 6\n")
    assert laspy.read(convert(tmp_path / "cloud.obj", tmp_path / "cloud.laz")).xyz.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_csv_holds_the_coordinates_that_laspy_computes(tmp_path):
    las = survey(6, 100)
    las.write(tmp_path / "source.las")
    table = np.genfromtxt(convert(tmp_path / "source.las", tmp_path / "cloud.csv"), delimiter=",", names=True)
    for name in ["x", "y", "z", "gps_time", "classification", "height"]:
        assert np.array_equal(table[name], las[name]), name
