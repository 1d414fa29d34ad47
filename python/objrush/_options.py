"""The keywords that the functions share. The native half checks them."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Literal, NamedTuple, TypedDict


class Progress(NamedTuple):
    """How far a stage has come. `total` is None for a pipe or a file object."""

    stage: Literal["reading", "computing", "writing"]
    done: int
    total: int | None


class Control(TypedDict, total=False):
    threads: int
    progress: Callable[[Progress], object]


class Options(Control, total=False):
    backend: Literal["auto", "scalar", "avx2", "avx512", "neon"]
    io: Literal["auto", "mmap", "read"]
    chunk_size: int
    precision: Literal["f32", "f64"]
    origin: Literal["auto"] | Sequence[float]
    color_scale: Literal["auto", 1, 255, 65535]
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
    input_format: Literal["wavefront", "obj8", "dump", "ply", "stl", "off", "points"]
    entry: str
    columns: Sequence[str]
    encoding: str
    confine_assets: bool
    asset_files: Mapping[str, bytes]
    crop: Sequence[float] | Sequence[Sequence[float]]
    weld: bool
    simplify: int | str
    max_error: float
    memory: int
    scratch: str | PathLike[str]
    scale: float
    up: Literal["y", "z"]
    to_up: Literal["y", "z"]
    max_texture: int
    copy_textures: bool
    bake_colors: bool
    double_sided: bool
    nodes: Literal["object", "group", "none"]
    animate: bool
    split_textures: bool
