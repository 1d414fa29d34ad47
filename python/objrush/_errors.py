"""Errors and warnings."""

import errno as codes
import json
from typing import Any, NamedTuple


class Error(Exception):
    """Bad input or failed I/O. It prints like a compiler's message, and can be pickled."""

    def __init__(
        self,
        text: str,
        kind: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        errno: int | None = None,
        message: str = "",
        help: str | None = None,
        byte_offset: int | None = None,
    ) -> None:
        super().__init__(text, kind, file, line, column, errno, message, help, byte_offset)
        self.kind = kind
        self.file = file
        self.line = line
        self.column = column
        self.errno = errno
        self.message = message
        self.help = help
        self.byte_offset = byte_offset

    def __str__(self) -> str:
        return str(self.args[0])


class FileError(Error, OSError):
    """A file that cannot be read or written."""

    def __init__(self, *details: Any) -> None:
        super().__init__(*details)
        self.filename = self.file
        self.strerror = self.message


class MissingFileError(FileError, FileNotFoundError):
    """A file or folder that does not exist."""


class FilePermissionError(FileError, PermissionError):
    """A file that this process may not read or write."""


def make_error(text: str, kind: str, file: str | None, line: int | None, column: int | None, *rest: Any) -> Error:
    """The native half calls this with the arguments of `Error`. An I/O error is also the built-in one for its errno."""
    by_errno = {codes.ENOENT: MissingFileError, codes.EACCES: FilePermissionError, codes.EPERM: FilePermissionError}
    chosen = by_errno.get(rest[0], FileError) if kind == "io" else Error
    return chosen(text, kind, file, line, column, *rest)


class Notice(NamedTuple):
    """All warnings of one kind, described by the first."""

    kind: str
    count: int  # type: ignore[assignment]  # hides tuple.count, to match the JSON key
    file: str | None
    line: int | None
    message: str


def as_info(summary: tuple[str, list[tuple[str, int, str | None, int | None, str]]]) -> dict[str, Any]:
    """A native summary as a dict, with warnings that name Python's keywords."""
    text, notices = summary
    info: dict[str, Any] = json.loads(text)
    info.setdefault("crs", None)
    for warning, notice in zip(info["warnings"], notices, strict=True):
        warning["message"] = Notice(*notice).message
    return info
