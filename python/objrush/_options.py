"""The types of the keywords that each kind of function takes.

These serve only type checkers and editors. The table in `bindings/src/keywords.rs` checks the keywords when the program
runs, and a test holds these types to it.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Literal, NamedTuple, TypedDict

from ._arrays import Array

Coordinates = Sequence[float] | Array


class Progress(NamedTuple):
    """How far a stage has come. `total` is None for a pipe or a file object."""

    stage: Literal["reading", "computing", "writing"]
    done: int
    total: int | None


class Control(TypedDict, total=False):
    threads: int
    progress: Callable[[Progress], object]


class Spilling(Control, total=False):
    memory: int
    scratch: str | PathLike[str]


class Strictness(Spilling, total=False):
    strict: bool


class Drawing(Strictness, total=False):
    up: Literal["y", "z"]


class Storing(Strictness, total=False):
    precision: Literal["auto", "f32", "f64"]
    origin: Literal["auto"] | Coordinates | None
    crs: str | int | None
    without: Sequence[Literal["texcoords", "normals", "colors"]]


class Reading(Storing, total=False):
    backend: Literal["auto", "scalar", "avx2", "avx512", "neon", "simd128"]
    io: Literal["auto", "mmap", "read"]
    chunk_size: int
    color_scale: Literal["auto", 1, 255, 65535]
    assets: str | PathLike[str]
    load_materials: bool
    skip_invalid: bool
    memory_limit: int
    lod: int
    datarefs: Mapping[str, float]
    conditions: Mapping[str, bool]
    input_format: str
    entry: str
    ignore_offset_file: bool
    columns: Sequence[str]
    encoding: str
    confine_assets: bool
    asset_files: Mapping[str, bytes]


class Reshaping(Storing, Drawing, total=False):
    crop: Coordinates | Sequence[Coordinates] | None
    weld: bool
    simplify: int | str
    max_error: float
    keep_atlases: bool
    scale: float
    to_up: Literal["y", "z"]


class Saving(Reshaping, total=False):
    batch_origin: Coordinates | None
    max_texture: int
    texture_format: Literal["jpeg", "png"]
    max_size: int
    compress: bool
    height_offset: float
    unlit: bool
    copy_textures: bool
    keep_texture_paths: bool
    bake_colors: bool
    double_sided: bool
    nodes: Literal["object", "group", "none"]
    animate: bool
    split_textures: bool


class Loading(Reading, Reshaping, total=False):
    pass


class Previewing(Reading, Drawing, total=False):
    pass


class Options(Reading, Saving, total=False):
    pass
