"""Writes a mesh batch by batch."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _build, _native
from ._errors import Notice
from ._options import Coordinates, Saving

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Writer:
    """Writes a mesh that need not fit in memory. The batches wait in temporary files until `finish`.

    A `with` block finishes the output at its end, or writes nothing if it ends with an exception. `materials` and
    `assets` are as for `Mesh.from_arrays`, and the options are those of `Mesh.save`. `subtracted_origin` is the point
    that the caller has already subtracted from the positions.
    """

    def __init__(
        self,
        output: str | PathLike[str],
        format: str | None = None,
        *,
        materials: Sequence[Mapping[str, Any]] = (),
        assets: str | PathLike[str] | None = None,
        subtracted_origin: Coordinates | None = None,
        **options: "Unpack[Saving]",
    ) -> None:
        _build.check_materials(materials)
        description = (materials, subtracted_origin, None, assets)
        self._native: _native.Writer | None = _native.Writer(output, format, description, options)
        # A writer that has failed is not ended, so its `with` block raises even if the failure was caught.
        self._is_ended = False
        self._material_count = len(materials)
        self._counts = _build.Counts()
        self._lock = threading.Lock()
        self.warnings: list[Notice] = []
        """What the format could not hold, once the output is finished."""

    @property
    def position_count(self) -> int:
        """The number of positions so far, which is the global index of the next one."""
        return self._counts.positions

    def append(
        self,
        positions: ArrayLike,
        faces: _build.Corners | None = None,
        *,
        global_indices: bool = False,
        object: str | None = None,
        group: str | None = None,
        **attributes: "Unpack[_build.Attributes]",
    ) -> None:
        """Adds a batch, whose arrays are as for `Mesh.from_arrays`. `object` and `group` name its faces.

        Indices count from the start of the batch. With `global_indices` they count from the start of the mesh, so faces
        can use the vertices of earlier batches. All batches must have the same arrays for their positions, of the same
        types, and the same face properties. After a `TypeError` or `ValueError`, the writer is as it was.
        """
        for name, value in [("object", object), ("group", group)]:
            if not isinstance(value, str | None):
                raise TypeError(f"{name} must be a string, not {type(value).__name__}")
        with self._lock:
            earlier = self._counts if global_indices else _build.Counts()
            arrays, counts = _build.arrays(positions, faces, attributes, self._material_count, earlier)
            with self._discarding_on_error() as native:
                refusal = native.append(arrays, object, group, bool(global_indices))
            if refusal is not None:
                raise ValueError(refusal)
            self._counts = _build.Counts(*map(sum, zip(self._counts, counts, strict=True)))

    def finish(self) -> list[Notice]:
        """Applies the options' steps, writes the output whole or not at all, and returns the `warnings`."""
        with self._lock, self._discarding_on_error() as native:
            self.warnings = [Notice(*notice) for notice in native.finish()]
            self.discard()
        return self.warnings

    def discard(self) -> None:
        """Drops the batches and writes nothing."""
        self._native = None
        self._is_ended = True

    @contextmanager
    def _discarding_on_error(self) -> Iterator[_native.Writer]:
        """After a full disk or Ctrl-C, a batch may be only partly stored."""
        if self._native is None:
            raise ValueError("the writer is closed: it was finished or discarded, or it has failed")
        try:
            yield self._native
        except BaseException:
            self._native = None
            raise

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        if kind is not None:
            self.discard()
        elif not self._is_ended:
            self.finish()
