"""A loaded mesh, and its single-index buffers."""

import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array, Geometry, views
from ._errors import Notice

if TYPE_CHECKING:
    import trimesh

Label = Literal["object", "group", "material", "smoothing"]
Elements = Literal["faces", "lines", "points"]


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

    positions: Array
    texcoords: Array
    normals: Array
    colors: Array
    alphas: Array
    triangles: Array
    source_positions: Array
    material_ranges: list[MaterialRange]


class Mesh(Geometry):
    """What `load` returns. Its arrays are read-only views of native memory, and may outlive it."""

    def __init__(self, native: _native.Mesh, warnings: list[Notice] | None = None) -> None:
        self._native = native
        self.arrays = views(native)
        self.origin = native.origin()
        self.warnings = [Notice(*notice) for notice in native.warnings()] if warnings is None else warnings

    @cached_property
    def materials(self) -> list[dict[str, Any]]:
        """In order of first use, with the keys of `info`."""
        return list(json.loads(self._native.materials()))

    def find_texture(self, material: int, keyword: str = "map_Kd") -> Path | None:
        """The file of a map of `materials[material]`, if it has that map and the file exists."""
        return self._native.find_texture(material, keyword)

    def runs(self, label: Label, elements: Elements = "faces") -> list[Run]:
        """Ranges that cover all the faces, lines or points, in order."""
        return [Run(*run) for run in self._native.runs(elements, label)]

    def verify(self) -> None:
        """Checks a dump's checksums and index ranges; loading one checks only its structure."""
        self._native.verify()

    def triangulated(self) -> "Mesh":
        """The same mesh with every face cut into triangles."""
        return Mesh(self._native.triangulated(), self.warnings)

    def with_normals(self, shading: Literal["groups", "smooth", "flat"] = "groups") -> "Mesh":
        """The same mesh with computed normals."""
        return Mesh(self._native.with_normals(shading), self.warnings)

    def buffers(self) -> Buffers:
        """Triangulated single-index buffers. The first vertices are the positions, in order."""
        native = self._native.buffers()
        return Buffers(**views(native), material_ranges=[MaterialRange(*own) for own in native.material_ranges()])

    def save(self, path: str | PathLike[str], format: str | None = None) -> list[Notice]:
        """Writes the mesh, and returns what the format could not hold."""
        return [Notice(*notice) for notice in self._native.save(path, format)]

    def to_trimesh(self) -> "trimesh.Trimesh | trimesh.PointCloud":
        """A copy for trimesh, less `origin`, with vertex colours or else UVs. A mesh with no faces is a cloud."""
        import trimesh

        own = self.buffers()
        positions = self.positions[own.source_positions].astype(np.float64)
        colors = None
        if len(own.colors):
            rgba = np.column_stack([own.colors, own.alphas if len(own.alphas) else np.ones(len(own.colors))])
            colors = np.rint(np.nan_to_num(rgba, nan=1).clip(0, 1) * 255).astype(np.uint8)
        if not len(own.triangles):
            return trimesh.PointCloud(positions, colors=colors)  # type: ignore[no-untyped-call]
        normals = own.normals if len(own.normals) else None
        mesh = trimesh.Trimesh(positions, own.triangles, vertex_normals=normals, vertex_colors=colors, process=False)
        if colors is None and len(own.texcoords):
            plain = trimesh.visual.material.PBRMaterial()  # type: ignore[no-untyped-call]
            mesh.visual = trimesh.visual.TextureVisuals(own.texcoords, plain)  # type: ignore[no-untyped-call]
        return mesh

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            dump = Path(folder) / "mesh.rush"
            self.save(dump)
            return _unpickle, (dump.read_bytes(), self._native.assets(), self.warnings)

    def __repr__(self) -> str:
        return f"<objrush.Mesh {', '.join(f'{name}{list(array.shape)}' for name, array in self.arrays.items())}>"


def _unpickle(dump: bytes, assets: Path | None, warnings: list[Notice]) -> Mesh:
    return Mesh(_native.load(dump, {"assets": assets}), warnings)
