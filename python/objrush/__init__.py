"""Reads huge meshes and point clouds into NumPy at gigabytes a second.

>>> mesh = objrush.load("samples/cube.obj")
>>> mesh.positions.shape
(8, 3)
"""

from . import _native
from ._errors import Error, Notice
from ._mesh import Buffers, MaterialRange, Mesh, Run
from ._options import Progress
from ._read import check, convert, info, load, merge, preview, stream
from ._stream import Batch, Stream
from ._writer import Writer

__version__ = _native.VERSION
__all__ = [
    "Batch",
    "Buffers",
    "Error",
    "MaterialRange",
    "Mesh",
    "Notice",
    "Progress",
    "Run",
    "Stream",
    "Writer",
    "check",
    "convert",
    "info",
    "load",
    "merge",
    "preview",
    "stream",
]
