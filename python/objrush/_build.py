"""Checks the arguments of `Mesh.from_arrays`, so that a fault is reported under the name that the user gave."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array

NO_INDEX = 0xFFFFFFFF
# A property's name, its type as a dump names it, and its values.
Property = tuple[str, str, bytes]


def numbers(name: str, value: object) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of one length") from None
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    return array


def rows(name: str, value: ArrayLike, *widths: int, count: int | None = None) -> Array:
    """A table with one of these widths, and with one row for each of `count` positions if that is given."""
    array = numbers(name, value)
    if array.shape == (0,):
        array = array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        shapes = " or ".join(f"[N, {width}]" for width in widths)
        raise ValueError(f"{name} must have the shape {shapes}, not {list(array.shape)}")
    if count is not None and len(array) != count:
        raise ValueError(f"{name} has {len(array)} rows, but positions has {count}")
    return array


def points(value: ArrayLike, count: int | None = None) -> Array:
    """Positions, as float32 if that holds them exactly, else as float64."""
    array = rows("positions", value, 3, count=count)
    return array.astype("<f4" if np.can_cast(array.dtype, np.float32) else "<f8", copy=False)


def _whole(name: str, value: object) -> Array:
    array = numbers(name, value)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {array.dtype}")
    return array


def _flattened(name: str, value: Any) -> tuple[Array, Array | None]:
    """The corners end to end, and the number in each row if there are rows."""
    if isinstance(value, Sequence) and len({len(row) if hasattr(row, "__len__") else -1 for row in value}) > 1:
        lists = [np.atleast_1d(_whole(name, row)) for row in value]
        return np.concatenate(lists), np.array([len(row) for row in lists])
    array = _whole(name, value)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have one or two dimensions, not the shape {list(array.shape)}")
    return array.ravel(), np.full(len(array), array.shape[1]) if array.ndim == 2 else None


def _within(name: str, indices: Array, target: str, count: int, *, optional: bool = False) -> Array:
    """As uint32. Where indices are optional, -1 and NO_INDEX mean none."""
    wrong = (indices < 0) | (indices >= count)
    if optional:
        wrong &= (indices != -1) & (indices != NO_INDEX)
    if wrong.any():
        raise ValueError(f"{name} holds {indices[wrong][0]}, but {target} has {count} entries")
    return indices.astype("<u4")


def polygons(faces: Any, face_sizes: ArrayLike | None, position_count: int) -> tuple[Array, Array]:
    """The position of each corner, and the size of each face."""
    corners, sizes = _flattened("faces", [] if faces is None else faces)
    if face_sizes is not None and np.size(face_sizes):
        if sizes is not None:
            raise ValueError("face_sizes goes with a flat faces, not with one that has rows")
        sizes = _whole("face_sizes", face_sizes).ravel()
        if sizes.sum() != len(corners):
            raise ValueError(f"face_sizes adds up to {sizes.sum()}, but faces has {len(corners)} corners")
    if sizes is None:
        if len(corners) % 3:
            raise ValueError(f"faces has {len(corners)} corners, which is no number of triangles; pass face_sizes")
        sizes = np.full(len(corners) // 3, 3)
    if (sizes < 3).any():
        raise ValueError(f"face {np.argmax(sizes < 3)} of faces has fewer than three corners")
    return _within("faces", corners, "positions", position_count), sizes.astype("<u4")


def attribute(
    noun: str, width: int, values: ArrayLike | None, indices: Any, corners: Array, position_count: int
) -> tuple[bytes, bytes]:
    """Texture coordinates or normals, and the one of each corner."""
    if values is None or not np.size(values):
        if indices is not None and len(indices):
            raise ValueError(f"{noun}_indices needs {noun}s")
        return b"", b""
    if indices is None or not len(indices):
        table = rows(f"{noun}s", values, width, count=position_count)
        return table.astype("<f4").tobytes(), corners.tobytes()
    table = rows(f"{noun}s", values, width)
    flat, _ = _flattened(f"{noun}_indices", indices)
    if len(flat) != len(corners):
        raise ValueError(f"{noun}_indices has {len(flat)} corners, but faces has {len(corners)}")
    chosen = _within(f"{noun}_indices", flat, f"{noun}s", len(table), optional=True)
    return table.astype("<f4").tobytes(), chosen.tobytes()


def tints(colors: ArrayLike | None, position_count: int) -> tuple[bytes, bytes]:
    """Colours and opacities on the 0-1 scale."""
    if colors is None or not np.size(colors):
        return b"", b""
    table = rows("colors", colors, 3, 4, count=position_count)
    if table.dtype.kind != "f":
        full = 65535 if table.dtype == np.uint16 else 255 if table.dtype == np.uint8 or table.max() > 1 else 1
        if table.min() < 0 or table.max() > full:
            raise ValueError(f"colors that are integers must lie between 0 and {full}")
        table = table / full
    table = table.astype("<f4")
    return table[:, :3].tobytes(), table[:, 3:].tobytes()


def properties(name: str, given: Mapping[str, ArrayLike] | None, count: int) -> list[Property]:
    if not isinstance(given, Mapping | None) or not all(isinstance(key, str) for key in given or {}):
        raise TypeError(f"{name} must be a dict of arrays by name")
    made = []
    for key, values in (given or {}).items():
        array = numbers(f"{name}[{key!r}]", values)
        if array.shape != (count,):
            raise ValueError(f"{name}[{key!r}] must have the shape [{count}], not {list(array.shape)}")
        kind = "u" if array.dtype.kind == "b" else array.dtype.kind
        size = min(max(array.itemsize, 4), 8) if kind == "f" else array.itemsize
        made.append((key, f"{kind.upper()}{8 * size}", array.astype(f"<{kind}{size}").tobytes()))
    return made


def material_runs(face_materials: ArrayLike | None, material_count: int, face_count: int) -> list[tuple[int, int]]:
    """The first face and the material, or NO_INDEX, at each change."""
    if face_materials is None:
        if material_count > 1:
            raise ValueError("several materials need face_materials")
        return [(0, 0)] if material_count and face_count else []
    chosen = _whole("face_materials", face_materials)
    if chosen.shape != (face_count,):
        raise ValueError(f"face_materials must have the shape [{face_count}], not {list(chosen.shape)}")
    chosen = _within("face_materials", chosen, "materials", material_count, optional=True)
    starts = np.flatnonzero(np.diff(chosen.astype(np.int64), prepend=NO_INDEX))
    return list(zip(starts.tolist(), chosen[starts].tolist(), strict=True))


def affine_matrix(value: ArrayLike) -> Array:
    """A 4 × 4 matrix of one that may lack its last row and column."""
    given = numbers("matrix", value)
    if given.shape not in [(4, 4), (3, 4), (3, 3)]:
        raise ValueError(f"matrix must have the shape [4, 4], [3, 4] or [3, 3], not {list(given.shape)}")
    matrix = np.eye(4)
    matrix[: given.shape[0], : given.shape[1]] = given
    return matrix


def fitting_matrix(positions: Array, into: str) -> Array:
    """The matrix that centres the finite positions and fits them into a unit cube or sphere."""
    is_finite = np.isfinite(positions).all(axis=1)
    if not is_finite.any():
        return np.eye(4)
    # Column by column, which NumPy reduces many times faster.
    columns = (positions if is_finite.all() else positions[is_finite]).T
    low = np.array([column.min() for column in columns], np.float64)
    high = np.array([column.max() for column in columns], np.float64)
    centre = low / 2 + high / 2
    if into == "cube":
        size = (high - low).max()
    else:
        centred = positions - centre
        size = np.sqrt(np.einsum("ij,ij->i", centred, centred)[is_finite].max())
    scale = 1 / (size or 1.0)
    return affine_matrix(np.column_stack([np.eye(3) * scale, -centre * scale]))
