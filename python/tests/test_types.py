"""The package's type annotations accept what it accepts, and say what it returns."""

import subprocess
import sys
from typing import Literal, get_args, get_origin

from objrush import _native, _options

PROGRAM = """
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import objrush
from numpy.typing import NDArray
from typing_extensions import assert_type

mesh = objrush.load(Path("a.obj"))
objrush.load("b.obj", origin=mesh.origin, crop=mesh.bounds)
objrush.load(b"", origin=np.zeros(3), crop=[np.zeros(3), np.ones(3)])
objrush.convert("a.obj", "a.glb", batch_origin=mesh.positions[0])
objrush.Mesh.from_arrays(mesh.positions, mesh.triangles, colors=mesh.colors, origin=mesh.origin, crs=mesh.crs)
mesh.select_points(mesh.positions[:, 2] > 0)
with gzip.open("a.gz") as binary, gzip.open("a.gz", "rt") as text, zipfile.ZipFile("a.zip").open("a") as member:
    objrush.load(binary), objrush.info(text), objrush.stream(member, batch_size=5)
with gzip.open("a.gz", "wb") as compressed, open("a.ply", "wb") as plain:
    mesh.save(compressed, "ply"), mesh.save(plain, "ply"), mesh.save(io.BytesIO(), "ply")
with objrush.Writer("a.ply", subtracted_origin=mesh.origin, weld=True) as writer:
    writer.append(mesh.positions, mesh.triangles, position_properties=mesh.position_properties)

assert_type(mesh.triangles, NDArray[np.uint32])
assert_type(mesh.normals, NDArray[np.float32])
assert_type(mesh.buffers().positions, NDArray[np.float32])
assert_type(next(objrush.stream("a.obj")).position_indices, NDArray[np.uint32])

# With --strict, an ignored error that does not occur is an error itself.
objrush.load("a.obj", precision="f16")  # type: ignore[arg-type]
objrush.load(3)  # type: ignore[arg-type]
writer.append([], colours=[])  # type: ignore[call-arg]
"""


def test_mypy_accepts_ordinary_use(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def literals(annotation):
    if get_origin(annotation) is Literal:
        return {str(word) for word in get_args(annotation)}
    return {word for inner in get_args(annotation) for word in literals(inner)}


def test_the_annotations_have_the_keywords_and_words_of_the_native_table():
    annotations = _options.Options.__annotations__
    words = {name: set(words) for name, words, _ in _native.keywords()}
    assert annotations.keys() == words.keys()
    for name, annotation in annotations.items():
        assert annotation is str or literals(annotation) == words[name], name
