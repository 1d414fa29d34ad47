"""Turns what a user can read from into what the native half takes."""

import io
import os
from typing import Any, Protocol


class Readable(Protocol):
    """What `open`, `gzip.open`, `ZipFile.open` and the like return, in binary or text mode."""

    def read(self, size: int, /) -> bytes | str: ...


class Writable(Protocol):
    """A file object in binary mode."""

    def write(self, data: memoryview, /) -> int | None: ...


Source = str | os.PathLike[str] | bytes | bytearray | memoryview | Readable


class Reader:
    """A file object. The native half calls `read` on the thread that waits for it."""

    def __init__(self, file: Readable) -> None:
        self._file = file
        name = getattr(file, "name", None)
        is_named = isinstance(name, str | bytes | os.PathLike) and bool(name)
        self.name = os.fsdecode(name) if name and is_named else "<file object>"
        self.folder = os.path.dirname(os.path.abspath(self.name)) if is_named and _is_open_at(file, self.name) else None

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        if isinstance(data, str):
            return data.encode(errors="surrogateescape")
        if not isinstance(data, bytes | bytearray | memoryview):
            raise TypeError(f"source.read() must return bytes or str, not {type(data).__name__}")
        return bytes(data)


def _is_open_at(file: Any, path: str) -> bool:
    """Whether the file object is the file at `path`. A member of an archive has a name too, but is not on the disk."""
    try:
        return os.path.isfile(path) and os.path.samestat(os.fstat(file.fileno()), os.stat(path))
    except (AttributeError, OSError, ValueError):
        return False


def prepared(source: Source) -> str | os.PathLike[str] | bytes | Reader:
    if isinstance(source, str | os.PathLike | bytes):
        return source
    if isinstance(source, bytearray | memoryview):
        return bytes(source)  # Other threads run while it is read, and could change it.
    if isinstance(source, io.BytesIO) and not hasattr(source, "name"):
        return source.read()  # With its length known, binary STL is recognised.
    if hasattr(source, "read"):
        return Reader(source)
    raise TypeError(f"source must be a path, bytes or a file object, not {type(source).__name__}")
