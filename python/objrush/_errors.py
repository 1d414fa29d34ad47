"""Errors and warnings."""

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
    for warning, notice in zip(info["warnings"], notices, strict=True):
        warning["message"] = Notice(*notice).message
    return info
