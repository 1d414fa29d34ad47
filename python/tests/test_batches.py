"""Reading and writing batch by batch."""

import os
from pathlib import Path

import numpy as np
import objrush
import pytest

EVERYTHING = Path(__file__).parents[2] / "tests/fixtures/everything.obj"
TRIANGLE = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])


def joined(batches, name):
    return np.concatenate([batch.arrays[name] for batch in batches if name in batch.arrays])


@pytest.mark.parametrize("format", ["ply", "dump"])
def test_batches_of_a_cloud_have_the_size_asked_for(format, tmp_path):
    rows = np.arange(3000, dtype=np.float32).reshape(-1, 3)
    cloud = objrush.Mesh.from_arrays(rows, normals=rows, position_properties={"number": np.arange(1000, dtype="u2")})
    cloud.save(tmp_path / "a", format)
    for size, lengths in [(300, [300, 300, 300, 100]), (500, [500, 500]), (5000, [1000])]:
        batches = list(objrush.stream(tmp_path / "a", batch_size=size, chunk_size=1000))
        assert [len(batch.positions) for batch in batches] == lengths
        assert all(np.array_equal(batch.normals, batch.positions) for batch in batches)
        assert all(batch.position_properties["number"][0] == batch.offsets["positions"] for batch in batches)
        assert np.array_equal(joined(batches, "positions"), rows)
    with pytest.raises(ValueError, match="batch_size must be 1 or more"):
        objrush.stream(tmp_path / "a", batch_size=0)


@pytest.mark.parametrize("size", [1, 2, 3, 1000])
@pytest.mark.parametrize("chunk_size", [1, 1 << 20])
def test_batches_of_any_size_add_up_to_the_mesh(size, chunk_size):
    mesh = objrush.load(EVERYTHING)
    batches = list(objrush.stream(EVERYTHING, batch_size=size, chunk_size=chunk_size))
    for name in ["positions", "texcoords", "normals", "position_indices", "line_position_indices"]:
        assert np.array_equal(joined(batches, name), mesh.arrays[name])
    sizes, normals, materials = [], [], []
    for batch in batches:
        assert (batch.offsets["faces"], batch.offsets["corners"]) == (len(sizes), sum(sizes))
        own = batch.face_sizes.tolist() or [3] * (len(batch.position_indices) // 3)
        assert max(len(own), len(batch.positions), len(batch.normals)) <= size
        sizes += own
        normals += batch.normal_indices.tolist() or [0xFFFFFFFF] * sum(own)
        materials += [name for start, stop, name in batch.runs("material") for _ in range(start, stop)]
    assert (sizes, normals) == (mesh.face_sizes.tolist(), mesh.normal_indices.tolist())
    assert materials == [name for start, stop, name in mesh.runs("material") for _ in range(start, stop)]


def test_a_joined_batch_takes_the_wider_type_and_marks_missing_colours():
    text = b"v 0 0 0\nv 1 1 1\nv 612345.671 0 0 1 0 0\nv 2 2 2\n"
    (batch,) = objrush.stream(text, batch_size=10, chunk_size=1)
    assert batch.positions[:, 0].tolist() == [0, 1, 612345.671, 2]
    assert np.isnan(batch.colors[:, 0]).tolist() == [True, True, False, True]


@pytest.mark.parametrize("format", ["dump", "ply", "glb"])
def test_a_writer_gives_the_bytes_of_the_whole_mesh(format, tmp_path):
    shared = {"materials": [{"name": "red", "Kd": [1, 0, 0]}, {"name": "plain"}], "crs": "EPSG:32632"}
    with objrush.Writer(tmp_path / "parts", format, subtracted_origin=(5, 0, 0), **shared) as writer:
        for number in range(2):
            properties = {"position_properties": {"a": np.int16([1, 2, 3])}, "face_properties": {"b": [number]}}
            arrays = {"normals": TRIANGLE, "colors": TRIANGLE, "face_materials": [number]}
            writer.append(TRIANGLE + number, [[0, 1, 2]], **arrays, **properties)
        assert writer.position_count == 6 and not (tmp_path / "parts").exists()
    properties = {"position_properties": {"a": np.int16([1, 2, 3] * 2)}, "face_properties": {"b": [0, 1]}}
    twice = np.vstack([TRIANGLE] * 2)
    arrays = {"normals": twice, "colors": twice, "face_materials": [0, 1], "origin": (5, 0, 0)}
    whole = objrush.Mesh.from_arrays(
        np.vstack([TRIANGLE, TRIANGLE + 1]), np.arange(6), **arrays, **properties, **shared
    )
    warnings = whole.save(tmp_path / "whole", format)
    assert [own.message for own in warnings] == [own.message for own in writer.warnings]
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_stream_can_feed_a_writer(flag, tmp_path):
    names = ["face_sizes", "texcoords", "texcoord_indices", "normals", "normal_indices"]
    with objrush.Writer(tmp_path / "a.rush") as writer:
        for batch in objrush.stream(flag, batch_size=2):
            arrays = {name: getattr(batch, name) for name in names}
            writer.append(batch.positions, batch.position_indices, global_indices=True, object="all", **arrays)
    mesh, copy = objrush.load(flag), objrush.load(tmp_path / "a.rush")
    assert all(np.array_equal(getattr(copy, name), getattr(mesh, name)) for name in ["triangles", "positions", *names])
    assert copy.runs("object") == [(0, 2, "all")]


def test_a_refused_batch_leaves_the_writer_as_it_was(tmp_path):
    writer = objrush.Writer(tmp_path / "a.ply")
    writer.append(TRIANGLE)
    with pytest.raises(ValueError, match="batch 1: it has colours"):
        writer.append(TRIANGLE, colors=TRIANGLE)
    with pytest.raises(ValueError, match="faces holds 3, but positions has 3"):
        writer.append([], [[0, 1, 3]], global_indices=True)
    writer.append([], [[0, 1, 2]], global_indices=True)
    assert writer.finish() == [] and objrush.load(tmp_path / "a.ply").triangles.tolist() == [[0, 1, 2]]
    with pytest.raises(ValueError, match="closed"):
        writer.append(TRIANGLE)


def test_a_writer_that_is_interrupted_writes_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), objrush.Writer(tmp_path / "a.ply") as writer:
        writer.append(TRIANGLE)
        writer.append(TRIANGLE * (1 / 0))
    with objrush.Writer(tmp_path / "a.ply") as writer:
        writer.append(TRIANGLE)
        writer.discard()
    assert os.listdir(tmp_path) == []
    with pytest.raises(TypeError, match="does not take entry"):
        objrush.Writer(tmp_path / "a.ply", entry="a")
