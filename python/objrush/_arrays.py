"""NumPy views of native memory, under the dump's names."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._frozen import FrozenDict

Array = NDArray[Any]
Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]
Positions = NDArray[np.floating[Any]]
Point = tuple[float, float, float]


def _typestr(kind: str) -> str:
    """NumPy's name for a dump's type: `<f4` for `F32`."""
    return np.dtype(f"<{kind[0].lower()}{int(kind[1:]) // 8}").str


class _Lender:
    """Becomes an array's base, and so keeps the owner of its memory alive."""

    def __init__(self, owner: object, typestr: str, shape: tuple[int, ...], address: int) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "typestr": typestr, "shape": shape, "data": (address, True)}


def views(owner: _native.Mesh | _native.Buffers | _native.Batch) -> dict[str, Array]:
    """The arrays by name. They are read-only, because Rust threads and mapped files share this memory."""
    return {
        name: np.asarray(_Lender(owner, _typestr(kind), (rows,) if width == 1 else (rows, width), address))
        for name, kind, width, address, rows in owner.arrays()
    }


class Geometry:
    """The arrays that meshes and batches share. One that the file does not use is empty."""

    arrays: dict[str, Array]
    """Every array that has entries, under its name in a dump."""

    def _get(self, name: str, dtype: str, *width: int) -> Array:
        return self.arrays[name] if name in self.arrays else np.empty((0, *width), dtype)

    def _with_prefix(self, prefix: str) -> dict[str, Array]:
        return FrozenDict({name[len(prefix) :]: own for name, own in self.arrays.items() if name.startswith(prefix)})

    @property
    def position_properties(self) -> dict[str, Array]:
        """Named arrays with one value a position, such as a scan's intensity, each of its own type."""
        return self._with_prefix("position_property.")

    @property
    def face_properties(self) -> dict[str, Array]:
        """Named arrays with one value a face."""
        return self._with_prefix("face_property.")

    @property
    def positions(self) -> Positions:
        """[V, 3], float32 or float64."""
        return self._get("positions", "f4", 3)

    @property
    def texcoords(self) -> Floats:
        """[T, 2], float32."""
        return self._get("texcoords", "f4", 2)

    @property
    def normals(self) -> Floats:
        """[N, 3], float32."""
        return self._get("normals", "f4", 3)

    @property
    def colors(self) -> Floats:
        """[V, 3], float32."""
        return self._get("colors", "f4", 3)

    @property
    def alphas(self) -> Floats:
        """[V], float32."""
        return self._get("alphas", "f4")

    @property
    def position_indices(self) -> Indices:
        """[corners], uint32, from 0."""
        return self._get("position_indices", "u4")

    @property
    def texcoord_indices(self) -> Indices:
        """[corners], uint32; 0xFFFFFFFF where a corner has none."""
        return self._get("texcoord_indices", "u4")

    @property
    def normal_indices(self) -> Indices:
        """[corners], uint32; 0xFFFFFFFF where a corner has none."""
        return self._get("normal_indices", "u4")

    @property
    def face_sizes(self) -> Indices:
        """[faces], uint32; empty if every face is a triangle."""
        return self._get("face_sizes", "u4")
