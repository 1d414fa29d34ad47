import errno
import gc
import gzip
import multiprocessing
import os
import pickle
import signal
import threading
from pathlib import Path

import numpy as np
import objrush
import pytest
import safetensors.numpy

ROOT = Path(__file__).parents[2]
CUBE = ROOT / "samples/cube.obj"
LARGE = b"v 1 2 3\nv 4 5 6\nv 7 8 9\ng strip\nf -3 -2 -1\n" * 100_000


def test_arrays_have_the_names_and_values_of_a_dump(tmp_path):
    source = ROOT / "tests/fixtures/everything.obj"
    objrush.convert(source, tmp_path / "a.safetensors")
    dump, mesh = safetensors.numpy.load_file(tmp_path / "a.safetensors"), objrush.load(source)
    assert dump.keys() == mesh.arrays.keys()
    for name, array in dump.items():
        assert array.dtype == mesh.arrays[name].dtype and np.array_equal(array, mesh.arrays[name])
    assert mesh.materials == objrush.info(source)["materials"]
    assert mesh.runs("material", "lines") == [(0, 1, "glass"), (1, 2, "plain")]


def test_arrays_share_memory_safely():
    mesh = objrush.load(LARGE)
    positions = mesh.positions[1::3]
    assert np.shares_memory(mesh.positions, mesh.buffers().positions)
    with pytest.raises(ValueError):
        mesh.positions.flags.writeable = True
    del mesh
    gc.collect()
    objrush.load(LARGE.replace(b"4", b"0"))
    assert (positions == [4, 5, 6]).all()


def test_options_reach_the_reader():
    text = b"mtllib a\nusemtl m\nv 612345.671 0 0\nvn 0 0 1\nf 1 1 7\n"
    options = {"origin": "auto", "precision": "f64", "skip_invalid": True, "without": ["normals"]}
    mesh = objrush.load(bytearray(gzip.compress(text)), asset_files={"a": b"newmtl m\nNs 3"}, **options)
    assert (mesh.origin, mesh.positions.dtype, mesh.normals.shape) == ((612000, 0, 0), np.float64, (0, 3))
    assert (mesh.materials[0]["Ns"], mesh.warnings[0].kind, mesh.warnings[0].line) == (3, "skipped-invalid", 5)
    with pytest.raises(TypeError, match="thread"):
        objrush.load(text, thread=2)
    with pytest.raises(ValueError, match="f32, f64"):
        objrush.load(text, precision="f16")


def test_buffers_and_trimesh():
    mesh = objrush.load(CUBE)
    buffers = mesh.buffers()
    assert (buffers.positions.shape, buffers.triangles.shape, buffers.material_ranges) == (
        (14, 3),
        (12, 3),
        [(0, 12, 0)],
    )
    assert np.array_equal(buffers.positions, mesh.positions[buffers.source_positions])
    converted = mesh.with_normals().to_trimesh()
    assert (converted.volume, converted.visual.uv.shape) == (pytest.approx(8), (24, 2))
    assert objrush.load(b"v 0 0 0 1 0 0\n").to_trimesh().colors.tolist() == [[255, 0, 0, 255]]


def test_obj8_takes_a_pose():
    door = objrush.load(ROOT / "samples/door.obj", datarefs={"demo/door": 1}, lod=0)
    assert door.positions[:, 2].min() == pytest.approx(-0.9)


def test_streamed_batches_add_up():
    stream = objrush.stream(LARGE)
    batches = list(stream)
    assert len(batches) > 5 and stream.summary["faces"] == 100_000
    assert np.array_equal(np.concatenate([batch.position_indices for batch in batches]), np.arange(300_000))
    assert batches[1].offsets["positions"] == len(batches[0].positions) and batches[1].runs("group")[0].name == "strip"
    with objrush.stream(LARGE) as stopped:
        next(stopped)
    assert list(stopped) == [] and stopped.summary is None
    with pytest.raises(objrush.Error):
        list(objrush.stream(LARGE + b"f 1 2 0\n"))


def test_errors_and_meshes_can_be_pickled(tmp_path):
    (tmp_path / "bad.obj").write_text("v 0 0 0\nv 1 x 3\n")
    with pytest.raises(objrush.Error) as caught:
        objrush.load(tmp_path / "bad.obj")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (Path(error.file).name, error.line, error.kind, str(error)) == ("bad.obj", 2, "syntax", str(caught.value))
    with pytest.raises(objrush.Error) as caught:
        objrush.info(tmp_path / "missing.obj")
    assert caught.value.errno == errno.ENOENT
    mesh = objrush.load(CUBE.read_bytes())
    copy = pickle.loads(pickle.dumps(mesh))
    assert np.array_equal(copy.texcoords, mesh.texcoords) and copy.warnings == mesh.warnings != []


def test_ctrl_c_interrupts_while_other_threads_run(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    def feed():
        # This runs only if the load has released the GIL, and ends only if the load stops reading.
        with pytest.raises(BrokenPipeError), open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.write(LARGE)
            os.kill(os.getpid(), signal.SIGINT)
            while True:
                pipe.write(b"#\n" * 100_000)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    with pytest.raises(KeyboardInterrupt):
        objrush.load(tmp_path / "pipe")
    feeder.join(60)
    assert not feeder.is_alive()


def count_triangles(_):
    return len(objrush.load(LARGE).with_normals().buffers().triangles) + len(list(objrush.stream(CUBE)))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_can_load_after_the_parent_has(method):
    expected = count_triangles(None)
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map_async(count_triangles, range(4)).get(60) == [expected] * 4
        assert len(pool.apply_async(objrush.load, [CUBE]).get(60).positions) == 8


def test_textures_are_found_beside_their_library(tmp_path):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/a.mtl").write_text("newmtl a\nmap_Kd a.png\n")
    (tmp_path / "m/a.png").touch()
    mesh = objrush.load(b"mtllib m/a.mtl\nusemtl a\nv 0 0 0\n", assets=tmp_path)
    assert (mesh.find_texture(0), mesh.find_texture(0, "bump")) == (tmp_path / "m/a.png", None)


def test_a_batch_knows_its_origin():
    batch = next(objrush.stream(b"v 612345 0 0\n", origin="auto"))
    assert (batch.origin, batch.positions[0, 0]) == ((612000, 0, 0), 345)


def test_a_missing_file_is_an_os_error_too(tmp_path):
    missing = tmp_path / "gone/a.ply"
    for call in [objrush.load, objrush.Writer, objrush.load(CUBE).save, lambda path: list(objrush.stream(path))]:
        with pytest.raises(FileNotFoundError) as caught:
            call(missing)
        error = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(error, objrush.Error) and isinstance(error, FileNotFoundError)
        assert (error.errno, error.filename, str(error)) == (errno.ENOENT, str(missing), str(caught.value))
    with pytest.raises(objrush.Error) as caught:
        objrush.load(b"v 0 0 0\nv 1 x 3\n")
    assert not isinstance(caught.value, OSError)
