"""Checks the arrays that a user gives for a mesh or a batch, and reports a fault under the argument's name."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Array

NO_INDEX = 0xFFFFFFFF
# A property's name, its type as a dump names it, and its values.
Property = tuple[str, str, bytes]
# Rows of one length, rows of different lengths, or all the corners end to end.
Corners = ArrayLike | Sequence[Sequence[int]]


class Attributes(TypedDict, total=False):
    """The arrays besides the positions and the faces. `Mesh.from_arrays` describes them."""

    face_sizes: ArrayLike | None
    texcoords: ArrayLike | None
    texcoord_indices: Corners | None
    normals: ArrayLike | None
    normal_indices: Corners | None
    colors: ArrayLike | None
    position_properties: Mapping[str, ArrayLike] | None
    face_properties: Mapping[str, ArrayLike] | None
    face_materials: ArrayLike | None


class Counts(NamedTuple):
    """How many entries of each kind indices can refer to."""

    positions: int = 0
    texcoords: int = 0
    normals: int = 0


def arrays(
    positions: ArrayLike, faces: Corners | None, given: Attributes, material_count: int, earlier: Counts
) -> tuple[dict[str, object], Counts]:
    """The arrays as the native half takes them, and their counts. Indices may also refer to `earlier` entries."""
    if unknown := given.keys() - Attributes.__optional_keys__:
        raise TypeError(f"there is no argument {min(unknown)}")
    table = points(positions)
    count = len(table)
    corners, sizes = _polygons(faces, given.get("face_sizes"), earlier.positions + count)
    texcoords, texcoord_indices = _attribute(
        "texcoord", 2, given.get("texcoords"), given.get("texcoord_indices"), len(corners), count, earlier.texcoords
    )
    normals, normal_indices = _attribute(
        "normal", 3, given.get("normals"), given.get("normal_indices"), len(corners), count, earlier.normals
    )
    colors, alphas = _colors(given.get("colors"), count)
    checked = {
        "positions": table.tobytes(),
        "is_f64": table.itemsize == 8,
        "corners": corners.tobytes(),
        "sizes": sizes.tobytes(),
        "texcoords": (texcoords.tobytes(), texcoord_indices),
        "normals": (normals.tobytes(), normal_indices),
        "colors": colors,
        "alphas": alphas,
        "position_properties": _properties("position_properties", given.get("position_properties"), count),
        "face_properties": _properties("face_properties", given.get("face_properties"), len(sizes)),
        "material_runs": _material_runs(given.get("face_materials"), material_count, len(sizes)),
    }
    return checked, Counts(count, len(texcoords), len(normals))


def check_materials(materials: object) -> None:
    if not isinstance(materials, list | tuple):
        raise TypeError(f"materials must be a list of dicts, not {type(materials).__name__}")


def mask(value: ArrayLike, count: int) -> bytes:
    """One byte for each of `count` booleans. Integers are refused, because NumPy would take them for indices."""
    array = numbers("mask", value)
    if array.size and array.dtype.kind != "b":
        raise TypeError(f"mask must hold booleans, not {array.dtype}")
    if array.shape != (count,):
        raise ValueError(f"mask must have the shape [{count}], not {list(array.shape)}")
    return array.tobytes()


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
    """The indices as uint32, once they are known to be below `count`. Where optional, -1 and NO_INDEX mean none."""
    wrong = (indices < 0) | (indices >= count)
    if optional:
        wrong &= (indices != -1) & (indices != NO_INDEX)
    if wrong.any():
        raise ValueError(f"{name} holds {indices[wrong][0]}, but {target} has {count} entries")
    return indices.astype("<u4")


def _polygons(faces: Any, face_sizes: ArrayLike | None, position_count: int) -> tuple[Array, Array]:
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
            raise ValueError(f"faces has {len(corners)} corners, which do not make whole triangles; pass face_sizes")
        sizes = np.full(len(corners) // 3, 3)
    if (sizes < 3).any():
        raise ValueError(f"face {np.argmax(sizes < 3)} of faces has fewer than three corners")
    return _within("faces", corners, "positions", position_count), sizes.astype("<u4")


def _attribute(
    noun: str, width: int, values: ArrayLike | None, indices: Any, corner_count: int, position_count: int, earlier: int
) -> tuple[Array, bytes | None]:
    """Texture coordinates or normals, and the index of each corner, or None if there is one for each position."""
    table = rows(f"{noun}s", values if values is not None and np.size(values) else [], width).astype("<f4")
    # A loaded mesh has an empty array of indices if its values go with its positions.
    if indices is None or (corner_count and not len(indices) and len(table) == position_count):
        if len(table) not in (0, position_count):
            raise ValueError(f"{noun}s has {len(table)} rows, but positions has {position_count}")
        return table, None
    if len(indices) and not earlier + len(table):
        raise ValueError(f"{noun}_indices needs {noun}s")
    flat, _ = _flattened(f"{noun}_indices", indices)
    if len(flat) not in (0, corner_count):
        raise ValueError(f"{noun}_indices has {len(flat)} corners, but faces has {corner_count}")
    return table, _within(f"{noun}_indices", flat, f"{noun}s", earlier + len(table), optional=True).tobytes()


def _colors(colors: ArrayLike | None, position_count: int) -> tuple[bytes, bytes]:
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


def _properties(name: str, given: Mapping[str, ArrayLike] | None, count: int) -> list[Property]:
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


def _material_runs(face_materials: ArrayLike | None, material_count: int, face_count: int) -> list[tuple[int, int]]:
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
    """Completes a matrix to 4 × 4. It may lack its last row, or its last row and column."""
    given = numbers("matrix", value)
    if given.shape not in [(4, 4), (3, 4), (3, 3)]:
        raise ValueError(f"matrix must have the shape [4, 4], [3, 4] or [3, 3], not {list(given.shape)}")
    matrix = np.eye(4)
    matrix[: given.shape[0], : given.shape[1]] = given
    return matrix
