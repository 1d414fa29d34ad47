import gzip
import io
import pickle
import signal
import struct
import tempfile
import threading
import zipfile

import numpy as np
import objrush
import pytest

TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
LARGE = b"v 1 2 3\nv 4 5 6\nv 7 8 0\nv 0 8 0\nf -4 -3 -2 -1\n" * 25_000
PLY = (
    b"ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
    b"property short heat\nelement face 1\nproperty list uchar int vertex_indices\nproperty uchar label\nend_header\n"
    b"0 0 0 -1\n1 0 0 2\n0 1 0 3\n3 0 1 2 7\n"
)
STL = bytes(80) + struct.pack("<I12fH", 1, *[0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0], 0)


def test_file_objects_are_read_from_where_they_stand(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(LARGE))
    skipped = io.BytesIO(b"junk" + LARGE)
    skipped.seek(4)
    with open(tmp_path / "a.gz", "rb") as raw, gzip.open(tmp_path / "a.gz", "rt") as text:
        for source in [raw, text, skipped, io.StringIO(LARGE.decode())]:
            assert objrush.load(source).positions.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 0], [0, 8, 0]] * 25_000
    with gzip.open(tmp_path / "a.gz") as file:
        assert sum(len(batch.positions) for batch in objrush.stream(file)) == 100_000


def test_only_a_file_on_the_disk_has_libraries_beside_it(flag, monkeypatch):
    with open(flag, "rb") as file:
        assert objrush.load(file).materials[0]["map_Kd"] == "flag.png"
    monkeypatch.chdir(flag.parent)
    impostor = io.BytesIO(flag.read_bytes())
    impostor.name = "flag.obj"
    assert objrush.load(impostor).warnings[0][:3] == ("missing-library", 1, "flag.obj")


def test_a_file_object_is_read_on_the_calling_thread_and_its_error_comes_through():
    class Failing:
        def read(self, size):
            raise ConnectionResetError(threading.get_ident())

    with pytest.raises(ConnectionResetError, match=str(threading.get_ident())):
        objrush.load(Failing())


@pytest.mark.parametrize(
    ("data", "format"),
    [
        (PLY, "ply"),
        (STL, "stl"),
        (b"OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "off"),
        (b"0,0,0\n1,0,0\n0,1,0\n", "points"),
    ],
)
def test_every_format_loads(data, format):
    for options in [{}, {"input_format": format}]:
        mesh = objrush.load(io.BytesIO(data), **options)
        assert (mesh.format, mesh.positions.tolist()) == (format, [[0, 0, 0], [1, 0, 0], [0, 1, 0]])


def test_properties_keep_their_names_and_types():
    mesh = objrush.load(PLY)
    for own in [mesh, pickle.loads(pickle.dumps(mesh))]:
        assert own.position_properties["heat"].dtype == np.int16 and own.face_properties["label"].tolist() == [7]
    heats = [batch.position_properties.get("heat", []) for batch in objrush.stream(PLY, chunk_size=10)]
    assert np.concatenate(heats).tolist() == [-1, 2, 3]
    cloud = objrush.load(b"9 1 2 3\n", columns=["time", "x", "y", "z"])
    assert (cloud.positions.tolist(), cloud.position_properties["time"].tolist()) == ([[1, 2, 3]], [9])


def test_a_zipped_mesh_is_pickled_with_its_textures_and_no_folder(flag, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("other.obj", TRIANGLE)
        for name in ["flag.obj", "m/a.mtl", "m/flag.png"]:
            archive.write(tmp_path / name, f"scan/{name}")
    with pytest.raises(objrush.Error, match="entry="):
        objrush.load(tmp_path / "a.zip")
    mesh = objrush.load(tmp_path / "a.zip", entry="scan/flag.obj")
    image = (tmp_path / "m/flag.png").read_bytes()
    (tmp_path / "m/flag.png").unlink()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "nowhere"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    copy = pickle.loads(pickle.dumps(mesh))
    assert (copy.read_texture(0), copy.materials, copy.format) == (image, mesh.materials, "wavefront")


@pytest.mark.parametrize("is_in_memory", [False, True])
def test_a_pickle_keeps_the_material_that_no_face_names(flag, tmp_path, is_in_memory):
    (tmp_path / "m/a.mtl").write_text("newmtl flag\nmap_Kd flag.png\n")
    flag.write_text(flag.read_text().replace("usemtl", "g"))
    files = {name: (tmp_path / name).read_bytes() for name in ["m/a.mtl", "m/flag.png"]}
    mesh = objrush.load(flag.read_bytes(), asset_files=files) if is_in_memory else objrush.load(flag)
    colors = pickle.loads(pickle.dumps(mesh)).sample(100, seed=0).colors
    assert np.array_equal(colors, mesh.sample(100, seed=0).colors) and [1, 0, 0] in colors.round().tolist()
    assert not mesh.save(io.BytesIO(), "dump")


def test_check_and_preview(flag, tmp_path):
    (tmp_path / "m/flag.png").unlink()
    assert objrush.check(flag)["missing_textures"] == ["flag.png"]
    assert objrush.check(TRIANGLE + b"v 5 5 5\nf 1 1 2\n")["degenerate_faces"] == 1
    assert objrush.preview(flag, tmp_path / "a.png", size=(40, 30), view="front")["faces"] == 2
    assert objrush.load(flag).preview(size=(40, 30), view="front") == (tmp_path / "a.png").read_bytes()
    assert objrush.load(TRIANGLE)._repr_png_().startswith(b"\x89PNG") and objrush.load(b"")._repr_png_() is None


def test_a_preview_stands_a_survey_upright_and_colours_by_a_property():
    survey = objrush.load(b"v 500000 5400000 100\nv 500050 5400000 100\nv 500000 5400050 105\nf 1 2 3\n")
    assert survey.preview() == survey.preview(up="z") != survey.preview(up="y")
    assert survey.preview(color_by="z") != survey.preview()
    with pytest.raises(objrush.Error, match="intensity"):
        survey.preview(color_by="intensity")


def test_progress_comes_on_the_calling_thread_and_can_stop_the_work(tmp_path):
    reports = []
    objrush.convert(LARGE, tmp_path / "a.ply", progress=lambda own: reports.append((threading.get_ident(), *own)))
    assert (threading.get_ident(), "reading", len(LARGE), len(LARGE)) in reports and reports[-1][1] == "writing"
    with pytest.raises(ZeroDivisionError):
        objrush.load(LARGE, progress=lambda own: own.done / 0)


@pytest.mark.parametrize("call", ["triangulated", "with_normals", "buffers", "measure"])
def test_geometry_takes_threads_and_ctrl_c(call):
    work = getattr(objrush.load(LARGE[: len(LARGE) // 25]), call)
    work(threads=1)
    with pytest.raises(KeyboardInterrupt):
        work(progress=lambda _: signal.raise_signal(signal.SIGINT))


def test_messages_name_keywords():
    with pytest.raises(objrush.Error) as caught:
        objrush.load(TRIANGLE + b"f 1 2 9\n")
    assert "skip_invalid=" in str(caught.value) and "skip_invalid=" in caught.value.help
    far = b"v 612345.671 0 0\n"
    assert "origin=" in objrush.load(far, precision="f32").warnings[0].message
    assert "origin=" in objrush.info(far, precision="f32")["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (TypeError, "source must be", lambda _: objrush.load(3)),
        (TypeError, "threads must be a whole number", lambda _: objrush.load(b"", threads="2")),
        (ValueError, "threads must be 0 or more", lambda mesh: mesh.buffers(threads=-1)),
        (ValueError, "origin must be", lambda _: objrush.load(b"", origin=(1, 2))),
        (TypeError, "strict must be .* not <object", lambda _: objrush.load(b"", strict=object())),
        (TypeError, "without must be a list", lambda _: objrush.load(b"", without="normals")),
        (TypeError, "assets must be a path", lambda _: objrush.load(b"", assets=3)),
        (TypeError, "asset_files must be", lambda _: objrush.load(b"", asset_files={"a": 3})),
        (ValueError, "simplify must be", lambda mesh: mesh.reshaped(simplify="many")),
        (ValueError, "encoding must be", lambda _: objrush.load(b"", encoding="klingon")),
        (TypeError, "output must be a path", lambda _: objrush.convert(b"", None, "ply")),
        (TypeError, "path must be a path", lambda mesh: mesh.save(3)),
        (ValueError, "pass format=", lambda mesh: mesh.save(io.BytesIO())),
        (ValueError, "label must be one of", lambda mesh: mesh.runs("colour")),
        (ValueError, "elements must be one of", lambda _: next(objrush.stream(TRIANGLE)).runs("group", "edges")),
        (ValueError, "material must be 0 or more", lambda mesh: mesh.find_texture(-1)),
        (ValueError, "size must be", lambda mesh: mesh.preview(size=(1, 2, 3))),
        (TypeError, "but not weld", lambda mesh: mesh.triangulated(weld=True)),
        (TypeError, "n must be a whole number", lambda mesh: mesh.sample(1.5)),
    ],
)
def test_errors_name_the_argument(error, words, call):
    with pytest.raises(error, match=words):
        call(objrush.load(TRIANGLE))


def test_numpy_values_serve_as_options():
    options = {"origin": np.array([1, 0, 0], np.float32), "threads": np.int64(1), "strict": np.True_}
    assert objrush.load(TRIANGLE, **options).origin == (1, 0, 0)


def test_a_coordinate_system_comes_from_the_option_or_the_file(tmp_path):
    assert objrush.info(TRIANGLE)["crs"] is None
    assert objrush.convert(TRIANGLE, tmp_path / "a.ply", crs="epsg:32632")["crs"] == "EPSG:32632"
    assert objrush.load(tmp_path / "a.ply").crs == objrush.info(tmp_path / "a.ply")["crs"] == "EPSG:32632"


def test_merge_takes_a_folder_with_its_offset_file(tmp_path):
    (tmp_path / "tiles").mkdir()
    for name in ["a.obj", "b.obj"]:
        (tmp_path / "tiles" / name).write_bytes(TRIANGLE)
    offset = "<ModelMetadata><SRS>EPSG:32632</SRS><SRSOrigin>612000,5432000,0</SRSOrigin></ModelMetadata>"
    (tmp_path / "tiles/metadata.xml").write_text(offset)
    for sources in [tmp_path / "tiles", [str(tmp_path / "tiles")]]:
        merged = objrush.merge(sources, tmp_path / "all.rush")
        assert (merged["faces"], merged["crs"], merged["origin"]) == (2, "EPSG:32632", [612000, 5432000, 0])
    assert objrush.load(tmp_path / "tiles/a.obj", ignore_offset_file=True).origin is None
