"""The entry points. Each releases the GIL, and Ctrl-C interrupts it."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _native
from ._mesh import Mesh
from ._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

Source = str | PathLike[str] | bytes | bytearray | memoryview


class Options(TypedDict, total=False):
    threads: int
    backend: Literal["auto", "scalar", "avx2", "avx512", "neon"]
    io: Literal["auto", "mmap", "read"]
    chunk_size: int
    precision: Literal["f32", "f64"]
    origin: Literal["auto"] | Sequence[float]
    color_scale: Literal["auto", 1, 255]
    assets: str | PathLike[str]
    load_materials: bool
    material_libraries: Mapping[str, bytes]
    without: Sequence[Literal["texcoords", "normals", "colors"]]
    strict: bool
    skip_invalid: bool
    memory_limit: int
    lod: int
    datarefs: Mapping[str, float]
    conditions: Mapping[str, bool]


def _frozen(source: Source) -> str | PathLike[str] | bytes:
    """A mutable buffer is copied, since other threads run while it is read."""
    return bytes(source) if isinstance(source, bytearray | memoryview) else source


def load(source: Source, **options: "Unpack[Options]") -> Mesh:
    """Loads a Wavefront OBJ, a posed OBJ8 or a dump, compressed or not, from a path or from bytes."""
    return Mesh(_native.load(_frozen(source), options))


def stream(source: Source, **options: "Unpack[Options]") -> Stream:
    """Iterates over a file of any size in batches, while later ones are parsed."""
    return Stream(_native.Stream(_frozen(source), options))


def info(source: Source, **options: "Unpack[Options]") -> dict[str, Any]:
    """What `objrush info --json` prints."""
    return dict(json.loads(_native.info(_frozen(source), options)))


def convert(
    source: Source, output: str | PathLike[str], format: str | None = None, **options: "Unpack[Options]"
) -> dict[str, Any]:
    """Writes `output` whole or not at all, in `format` or that of its extension, and returns the input's `info`."""
    return dict(json.loads(_native.convert(_frozen(source), output, format, options)))
