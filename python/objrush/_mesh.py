"""A mesh, and its single-index buffers."""

import io
import json
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _build, _native
from ._arrays import Floats, Geometry, Indices, Point, views
from ._errors import Error, Notice
from ._frozen import FrozenDict, frozen
from ._options import Control, Coordinates, Drawing, Reshaping, Saving, Spilling
from ._source import Writable

if TYPE_CHECKING:
    import trimesh
    from typing_extensions import Unpack

Label = Literal["object", "group", "material", "smoothing"]
Elements = Literal["faces", "lines", "points"]
View = Literal["corner", "front", "back", "left", "right", "top", "bottom"]

# These are copies or views of what the native mesh holds, so assigning to one could have no effect on it.
_READ_ONLY = ("arrays", "origin", "crs", "format", "materials", "triangles", "bounds")
# A notebook shows a larger mesh as text, so that naming one never takes long.
_MOST_BYTES_PICTURED = 1 << 30


def check_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def check_run_arguments(label: Label, elements: Elements) -> None:
    check_choice("label", label, get_args(Label))
    check_choice("elements", elements, get_args(Elements))


class Run(NamedTuple):
    """Consecutive elements that share a name."""

    start: int
    stop: int
    name: str | None


class MaterialRange(NamedTuple):
    """The triangles of one material, which is an index into `Mesh.materials`."""

    start: int
    stop: int
    material: int | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Buffers:
    """Triangles with one index a corner. Each vertex array is empty or has one row a vertex."""

    positions: Floats
    texcoords: Floats
    normals: Floats
    colors: Floats
    alphas: Floats
    triangles: Indices
    source_positions: Indices
    """For each vertex, the index of its position in the mesh."""
    material_ranges: list[MaterialRange]
    origin: Point | None
    """What to add to the float32 positions to get true coordinates. A mesh far from 0 takes one by itself."""


class Mesh(Geometry):
    """A mesh that never changes. Its arrays are read-only views of native memory, and may outlive it."""

    origin: Point | None
    """What was subtracted from the positions."""
    crs: str | None
    """The coordinate system of the positions with the origin added, such as "EPSG:32632" or WKT."""
    format: str | None
    """The format of the file that it was loaded from."""

    def __init__(self, native: _native.Mesh, warnings: list[Notice] | None = None) -> None:
        self._native = native
        self.warnings = [Notice(*notice) for notice in native.warnings()] if warnings is None else list(warnings)
        vars(self).update(
            arrays=FrozenDict(views(native)), origin=native.origin(), crs=native.crs(), format=native.format()
        )

    def __setattr__(self, name: str, value: object) -> None:
        if name in _READ_ONLY or isinstance(getattr(Mesh, name, None), property):
            _refuse_change(name)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if name in _READ_ONLY:
            _refuse_change(name)
        super().__delattr__(name)

    @staticmethod
    def from_arrays(
        positions: ArrayLike,
        faces: _build.Corners | None = None,
        *,
        materials: Sequence[Mapping[str, Any]] = (),
        origin: Coordinates | None = None,
        crs: str | int | None = None,
        assets: str | PathLike[str] | None = None,
        asset_files: Mapping[str, bytes] | None = None,
        **attributes: "Unpack[_build.Attributes]",
    ) -> "Mesh":
        """A validated mesh of copies of these arrays. With no faces it is a point cloud.

        - `faces` is [F, corners], rows of different lengths, or flat with `face_sizes`.
        - `texcoords` and `normals` have a row for each position, unless there are `texcoord_indices` and
          `normal_indices`. Those are shaped like `faces`, and -1 in them means none.
        - `colors` is [V, 3] or [V, 4], of floats from 0 to 1 or of bytes.
        - `position_properties` and `face_properties` are dicts of arrays by name.
        - `materials` is like `Mesh.materials`, and `face_materials` has an index into it for each face. Textures are
          looked for in the folder `assets` and among `asset_files`.
        - `origin` is the point that has already been subtracted from the positions, and `crs` their coordinate system.
        """
        _build.check_materials(materials)
        arrays, _ = _build.arrays(positions, faces, attributes, len(materials), _build.Counts())
        return Mesh(_native.Mesh(arrays, (materials, origin, crs, assets), asset_files))

    @staticmethod
    def from_trimesh(geometry: "trimesh.parent.Geometry") -> "Mesh":
        """A copy of a `Trimesh`, `PointCloud` or `Scene`, with its colours, or its material and colour texture."""
        from ._from_trimesh import converted

        return converted(geometry)

    @staticmethod
    def merged(meshes: "Mapping[str, Mesh] | Iterable[Mesh]", **control: "Unpack[Spilling]") -> "Mesh":
        """The meshes as one, in order. Each becomes an object, named by its key or number, unless it has its own."""
        if not isinstance(meshes, Iterable):
            raise TypeError(f"meshes must be a list or dict of meshes, not {type(meshes).__name__}")
        named = list(meshes.items() if isinstance(meshes, Mapping) else enumerate(meshes))
        if strangers := [type(mesh).__name__ for _, mesh in named if not isinstance(mesh, Mesh)]:
            raise TypeError(f"meshes must hold objrush meshes, not {strangers[0]}")
        return Mesh(_native.Mesh.merged([(str(name), mesh._native) for name, mesh in named], control))

    @cached_property
    def triangles(self) -> Indices:
        """[T, 3], the positions of each triangle. If there are polygons, these are the faces of `triangulated()`."""
        mesh = self.triangulated() if len(self.face_sizes) else self
        return mesh.position_indices.reshape(-1, 3)

    @cached_property
    def bounds(self) -> NDArray[np.float64] | None:
        """[2, 3], the least and the greatest of the finite `positions`, or None if there are none."""
        corners = self._native.bounds()
        if corners is None:
            return None
        bounds = np.array(corners, np.float64)
        bounds.flags.writeable = False
        return bounds

    @cached_property
    def materials(self) -> list[dict[str, Any]]:
        """The materials in order of first use, as the dicts that `info` gives."""
        materials: list[dict[str, Any]] = frozen(json.loads(self._native.materials()))
        return materials

    def find_texture(self, material: int, keyword: str = "map_Kd") -> Path | None:
        """The file of a map of `materials[material]`, if it has that map and the file exists."""
        return self._native.find_texture(material, keyword)

    def read_texture(self, material: int, keyword: str = "map_Kd") -> bytes | None:
        """The bytes of that file, also where it is in an archive or among `asset_files`."""
        return self._native.read_texture(material, keyword)

    def runs(self, label: Label, elements: Elements = "faces") -> list[Run]:
        """Ranges that cover all the faces, lines or points, in order."""
        return [Run(*run) for run in self._native.runs(elements, label)]

    def verify(self, **control: "Unpack[Control]") -> None:
        """Checks a dump's checksums and index ranges; loading one checks only its structure."""
        self._native.verify(control)

    def measure(self, *, base: float | None = None, **options: "Unpack[Reshaping]") -> dict[str, Any]:
        """`area`, `volume`, `components`, `boundary_edges`, `non_manifold_edges` and `watertight`.

        An open surface has None for its volume. With `base`, the volume is that above this height.
        """
        return self._native.measure(base, options)

    def triangulated(self, **control: "Unpack[Control]") -> "Mesh":
        """The same mesh with every face cut into triangles."""
        return Mesh(self._native.triangulated(control), self.warnings)

    def with_normals(
        self, shading: Literal["groups", "smooth", "flat"] = "groups", **control: "Unpack[Control]"
    ) -> "Mesh":
        """The same mesh with computed normals."""
        return Mesh(self._native.with_normals(shading, control), self.warnings)

    def with_positions(self, positions: ArrayLike, **control: "Unpack[Control]") -> "Mesh":
        """The same mesh with as many other positions, which count from the same `origin`.

        The normals of faces are computed again, and hard edges stay hard. A point cloud loses its normals;
        `transformed` keeps them.
        """
        points = _build.points(positions, len(self.positions))
        return Mesh(self._native.with_positions(points.tobytes(), points.itemsize == 8, control), self.warnings)

    def normalized(self, into: Literal["cube", "sphere"] = "cube", **control: "Unpack[Spilling]") -> "Mesh":
        """The same mesh with the centre of its bounds at 0, scaled to just fit a unit cube or sphere.

        The cube has sides of 1, and the sphere a radius of 1. The result has no `origin` and no `crs`.
        """
        return Mesh(self._native.normalized(into, control), self.warnings)

    def select_faces(self, mask: ArrayLike, **control: "Unpack[Spilling]") -> "Mesh":
        """The faces for which `mask` is true, with the vertices that they use. Lines and points are left out."""
        count = len(self.face_sizes) or len(self.position_indices) // 3
        return Mesh(self._native.select_faces(_build.mask(mask, count), control), self.warnings)

    def select_points(self, mask: ArrayLike, **control: "Unpack[Spilling]") -> "Mesh":
        """The positions for which `mask` is true, with their attributes. A face stays if all its corners do."""
        return Mesh(self._native.select_points(_build.mask(mask, len(self.positions)), control), self.warnings)

    def transformed(self, matrix: ArrayLike, **control: "Unpack[Spilling]") -> "Mesh":
        """The mesh under a 4 × 4 affine matrix, with its translation in the last column, or under a 3 × 3 one.

        The matrix applies to true coordinates, so it moves the `origin` too. Normals and Gaussian splats follow, and
        under a matrix that mirrors, faces are reversed so that the outside stays the outside. The `crs` is dropped.
        """
        return Mesh(self._native.transformed(_build.affine_matrix(matrix).tolist(), control), self.warnings)

    def reshaped(self, **options: "Unpack[Reshaping]") -> "Mesh":
        """The mesh after the steps that the options ask for: `crop`, `weld`, `simplify`, `scale`, `up` and `to_up`."""
        return self._derived(*self._native.reshaped(options))

    def sample(self, n: int, seed: int | None = None, **control: "Unpack[Spilling]") -> "Mesh":
        """`n` points spread evenly over the surface, in random order, with normals, colours and properties.

        The same seed gives the same points on any number of threads. With none, each call gives others.
        """
        cloud = self._native.sample(n, secrets.randbits(64) if seed is None else seed, control)
        return self._derived(cloud, cloud.warnings())

    def _derived(self, native: _native.Mesh, notices: list[tuple[str, int, str | None, int | None, str]]) -> "Mesh":
        return Mesh(native, self.warnings + [Notice(*notice) for notice in notices])

    def buffers(self, **control: "Unpack[Control]") -> Buffers:
        """Triangulated single-index buffers. The first vertices are the positions, in order."""
        native = self._native.buffers(control)
        ranges = [MaterialRange(*own) for own in native.material_ranges()]
        return Buffers(**views(native), material_ranges=ranges, origin=native.origin())

    def save(
        self, path: str | PathLike[str] | Writable, format: str | None = None, **options: "Unpack[Saving]"
    ) -> list[Notice]:
        """Writes the mesh to a path or a binary file object, and returns what the format could not hold."""
        if not hasattr(path, "write"):
            return [Notice(*notice) for notice in self._native.save(path, format, options)]
        if isinstance(path, io.TextIOBase):
            raise TypeError("path is a file object in text mode; open it with 'wb'")
        data, notices = self._native.to_bytes(format, options)
        rest = memoryview(data)
        while rest:  # An unbuffered file may take only a part.
            written = path.write(rest)
            rest = rest[len(rest) if written is None else written :]
        return [Notice(*notice) for notice in notices]

    def preview(
        self,
        *,
        size: tuple[int, int] = (1024, 768),
        view: View = "corner",
        color_by: str | None = None,
        **options: "Unpack[Drawing]",
    ) -> bytes:
        """A shaded picture, as a PNG. `color_by` names a property, or x, y or z, to colour it by."""
        return self._native.draw((size, view, color_by), options)

    def _repr_png_(self) -> bytes | None:
        if not 0 < sum(array.nbytes for array in self.arrays.values()) <= _MOST_BYTES_PICTURED:
            return None
        try:
            return self.preview(size=(640, 480))
        except Error:
            return None

    def to_trimesh(self) -> "trimesh.Trimesh | trimesh.PointCloud":
        """A copy for trimesh, in true coordinates, with its textures or colours. A mesh with no faces is a cloud."""
        from ._to_trimesh import converted

        return converted(Mesh(self._native.resolved_triangles()))

    def __reduce__(self) -> tuple[Any, ...]:
        dump, _ = self._native.to_bytes("dump", {})
        textures = self._native.carried_textures()
        return _unpickle, (dump, self._native.assets(), self.warnings, textures, self.format)

    def __repr__(self) -> str:
        return f"<objrush.Mesh {', '.join(f'{name}{list(array.shape)}' for name, array in self.arrays.items())}>"


def _refuse_change(name: str) -> NoReturn:
    raise AttributeError(f"{name} cannot be changed; make a new mesh with Mesh.from_arrays or Mesh.with_positions")


def _unpickle(
    dump: bytes, assets: Path | None, warnings: list[Notice], files: dict[str, bytes], format: str | None
) -> Mesh:
    mesh = Mesh(_native.load(dump, {"assets": assets, "asset_files": files}), warnings)
    vars(mesh).update(format=format)
    return mesh
