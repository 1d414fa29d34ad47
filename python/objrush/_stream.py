"""An iterator over a file's batches."""

import json
from typing import Any

from . import _native
from ._arrays import Geometry, views
from ._mesh import Elements, Label, Run


class Batch(Geometry):
    """The next stretch of a file. Indices count over the whole file, and colours are as written."""

    def __init__(self, native: _native.Batch) -> None:
        self.arrays = views(native)
        self.offsets = native.offsets
        """How many positions, texcoords, normals, faces, corners, lines and points earlier batches had."""
        self.origin = native.origin
        self._runs = native.runs

    def runs(self, label: Label, elements: Elements = "faces") -> list[Run]:
        """Ranges that cover the batch's faces, lines or points, counted within the batch."""
        return [Run(*run) for run in self._runs[elements, label]]


class Stream:
    """What `stream` returns. Closing or dropping it stops the reader."""

    def __init__(self, native: _native.Stream) -> None:
        self._native: _native.Stream | None = native
        self.summary: dict[str, Any] | None = None
        """What `info` would give, once the last batch has been taken."""

    def __iter__(self) -> "Stream":
        return self

    def __next__(self) -> Batch:
        message = self._native.receive() if self._native else None
        if isinstance(message, _native.Batch):
            return Batch(message)
        if message is not None:
            self.summary = json.loads(message)
        self.close()
        raise StopIteration

    def close(self) -> None:
        self._native = None

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
