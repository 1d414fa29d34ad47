"""Containers that refuse edits, for values whose original lives in native memory. Their copies are plain."""

from typing import Any, NoReturn, TypeVar

_Value = TypeVar("_Value")


def _refuse(*_: object, **__: object) -> NoReturn:
    raise TypeError("a mesh cannot be changed; make a new one with Mesh.from_arrays or Mesh.with_positions")


class FrozenDict(dict[str, _Value]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class FrozenList(list[_Value]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def frozen(value: Any) -> Any:
    """`value`, with each dict and list in it frozen."""
    if isinstance(value, dict):
        return FrozenDict({key: frozen(member) for key, member in value.items()})
    return FrozenList(map(frozen, value)) if isinstance(value, list) else value
