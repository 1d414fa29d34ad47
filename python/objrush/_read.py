"""The entry points. Each releases the GIL, and Ctrl-C interrupts it."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import as_info
from ._mesh import Mesh, View
from ._options import Loading, Options, Previewing, Reading
from ._source import Source, prepared
from ._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack


def load(source: Source, **options: "Unpack[Loading]") -> Mesh:
    """Loads a mesh of any format, compressed or not, from a path, bytes or a file object, and reshapes it if asked."""
    return Mesh(_native.load(prepared(source), options))


def stream(source: Source, *, batch_size: int | None = None, **options: "Unpack[Reading]") -> Stream:
    """Iterates over a file of any size in batches, while later ones are parsed.

    With `batch_size`, a batch has at most that many positions, faces, and so on, and ends only when one more would not
    fit. So each batch of a point cloud but the last has exactly that many points.
    """
    return Stream(_native.Stream(prepared(source), batch_size, options))


def info(
    source: Source, *, measure: bool = False, base: float | None = None, **options: "Unpack[Loading]"
) -> dict[str, Any]:
    """What `objrush info --json` prints. With `measure` or `base`, also what `Mesh.measure` gives, after any steps."""
    return as_info(_native.info(prepared(source), bool(measure), base, options))


def check(source: Source, **options: "Unpack[Reading]") -> dict[str, Any]:
    """Like `info`, with `degenerate_faces`, `unused_vertices` and `missing_textures`. Raises if the file is bad."""
    return as_info(_native.check(prepared(source), options))


def convert(
    source: Source, output: str | PathLike[str], format: str | None = None, **options: "Unpack[Options]"
) -> dict[str, Any]:
    """Writes `output` whole or not at all, in `format` or that of its extension, and returns the input's `info`."""
    summary, _ = _native.convert(prepared(source), output, format, options)
    return as_info(summary)


def preview(
    source: Source,
    output: str | PathLike[str],
    *,
    size: tuple[int, int] = (1024, 768),
    view: View = "corner",
    color_by: str | None = None,
    **options: "Unpack[Previewing]",
) -> dict[str, Any]:
    """Draws a file of any size as a shaded PNG, and returns its `info`."""
    return as_info(_native.preview(prepared(source), output, (size, view, color_by), options))


def merge(
    sources: str | PathLike[str] | Iterable[str | PathLike[str]],
    output: str | PathLike[str],
    format: str | None = None,
    **options: "Unpack[Options]",
) -> dict[str, Any]:
    """Like `convert`, for files, folders or zips of tiles that become one mesh. They need not fit in memory."""
    if isinstance(sources, str | PathLike):
        sources = [sources]
    if isinstance(sources, bytes) or not isinstance(sources, Iterable):
        raise TypeError(f"sources must be a path or a list of paths, not {type(sources).__name__}")
    return as_info(_native.merge(list(sources), output, format, options))
