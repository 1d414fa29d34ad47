"""Records how an output was made, so that a second run skips only what it would make again."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from . import _native

_ATTRIBUTE = "user.objrush"
_CAN_CHANGE_OUTPUT = {name for name, _, can_change_output in _native.keywords() if can_change_output}


class Placement(NamedTuple):
    """The origin that an output needs, and the one that it was given. They tell whether it must be made again."""

    needed: list[float] | None
    """The origin that the mesh would choose in order to fit f32, if it needs one."""
    shared: list[float] | None
    """The batch's origin, if that was known when the output was made."""


def recipe(source: Path, format: str, options: Mapping[str, Any]) -> str:
    """A digest of the input's identity, the options and this package's version."""
    chosen = {name: value for name, value in options.items() if name in _CAN_CHANGE_OUTPUT and value is not None}
    text = json.dumps([_native.VERSION, source, _state(source), format, chosen], sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()


def read(output: Path, recipe: str) -> Placement | None:
    """What was recorded with this recipe, if the output has not changed since."""
    try:
        try:
            text = os.getxattr(output, _ATTRIBUTE)
        except (OSError, AttributeError):
            text = _sidecar(output).read_bytes()
        key, needed, shared = json.loads(text)
        return Placement(needed, shared) if key == _key(output, recipe) else None
    except (OSError, TypeError, ValueError):
        return None


def record(output: Path, recipe: str, placement: Placement) -> None:
    """Stores the recipe in an extended attribute of the output, or else in a hidden file beside it."""
    stamp = json.dumps([_key(output, recipe), *placement]).encode()
    try:
        os.setxattr(output, _ATTRIBUTE, stamp)
    except (OSError, AttributeError):
        # An output with no stamp is merely made again.
        with suppress(OSError):
            _sidecar(output).write_bytes(stamp)


def _sidecar(output: Path) -> Path:
    return output.with_name(f".{output.name}.objrush")


def _key(output: Path, recipe: str) -> str:
    return f"{recipe} {_state(output)}"


def _state(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _plain(value: Any) -> object:
    """What JSON holds in place of a value that it has no form for."""
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bytes | bytearray):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if hasattr(value, "__len__") else repr(value)
