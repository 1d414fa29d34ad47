"""An iterator over a file's batches."""

from typing import Any

from . import _native
from ._arrays import Geometry, views
from ._errors import as_info
from ._mesh import Elements, Label, Run, check_run_arguments


class Batch(Geometry):
    """The next part of a file. Indices count over the whole file, and colours are as written."""

    def __init__(self, native: _native.Batch) -> None:
        self.arrays = views(native)
        self.offsets = native.offsets()
        """How many positions, texcoords, normals, faces, corners, lines and points earlier batches had."""
        self.origin = native.origin
        self.color_scale = native.color_scale
        """1, 255 or 65535 if the scale of the colours is known already, else None."""
        self._runs = native.runs

    def runs(self, label: Label, elements: Elements = "faces") -> list[Run]:
        """Ranges that cover the batch's faces, lines or points, counted within the batch."""
        check_run_arguments(label, elements)
        return [Run(*run) for run in self._runs.get((elements, label), [])]


class Stream:
    """What `stream` returns. Closing or dropping it stops the reader."""

    def __init__(self, native: _native.Stream) -> None:
        self._native: _native.Stream | None = native
        self.summary: dict[str, Any] | None = None
        """What `info` would give, once the last batch has been taken."""

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Batch:
        try:
            message = self._native.receive() if self._native else None
        except Exception:
            self.close()
            raise
        if isinstance(message, _native.Batch):
            return Batch(message)
        if message is not None:
            self.summary = as_info(message)
        self.close()
        raise StopIteration

    def close(self) -> None:
        self._native = None

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
