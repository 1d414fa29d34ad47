"""Reads huge Wavefront OBJ and X-Plane OBJ8 meshes into NumPy at gigabytes a second.

>>> mesh = objrush.load("samples/cube.obj")
>>> mesh.positions.shape
(8, 3)
"""

from . import _native
from ._errors import Error, Notice
from ._mesh import Buffers, MaterialRange, Mesh, Run
from ._read import convert, info, load, stream
from ._stream import Batch, Stream

__version__ = _native.VERSION
__all__ = [
    "Batch",
    "Buffers",
    "Error",
    "MaterialRange",
    "Mesh",
    "Notice",
    "Run",
    "Stream",
    "convert",
    "info",
    "load",
    "stream",
]
