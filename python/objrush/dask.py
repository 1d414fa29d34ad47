"""Converts a data set on a Dask cluster, one task a file. The workers must see the same file system."""

import os
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from distributed import Client, as_completed, get_client

from . import _native, _stamps
from ._errors import Error, as_info
from ._options import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Record", "convert"]

# The scheduler slows down with millions of tasks, so only this many are handed to it at a time.
_MOST_PENDING = 4096


@dataclass(frozen=True, kw_only=True)
class Record:
    """What became of one file."""

    input: Path
    output: Path
    status: Literal["converted", "skipped", "failed"]
    info: dict[str, Any] | None = None
    error: str | None = None
    line: int | None = None


def convert(
    files: Iterable[str | os.PathLike[str]],
    out_dir: str | os.PathLike[str],
    format: str = "dump",
    *,
    root: str | os.PathLike[str] | None = None,
    client: Client | None = None,
    overwrite: bool = False,
    shared_origin: bool = False,
    **options: "Unpack[Options]",
) -> list[Record]:
    """Converts each file into `out_dir`, and returns one record a file, in order.

    Outputs keep their paths below `root`, by default the folder that all the files share. One that an earlier run made
    from the same file with the same options is skipped. In a format that holds only f32, the meshes that need an origin
    all take that of the first. With `shared_origin`, every file in any format gets the automatic origin of the first.
    """
    holds_only_f32 = _native.holds_only_f32(format, options)
    if shared_origin and options.get("origin") is not None:
        raise ValueError("pass either origin or shared_origin")
    if isinstance(files, str | os.PathLike):
        raise TypeError("files must be a list of paths, not one path")
    inputs = [Path(os.path.abspath(file)) for file in files]
    if not inputs:
        return []
    plan = _native.plan_outputs(inputs, os.path.abspath(root) if root else None, os.path.abspath(out_dir), format)
    outputs = [output for output, _ in plan]
    records = {
        index: Record(input=inputs[index], output=output, status="failed", error=conflict)
        for index, (output, conflict) in enumerate(plan)
        if conflict
    }
    cluster = client or get_client()
    task_options = {"threads": 1, **options}
    if shared_origin:
        task_options["origin"] = cluster.submit(_shared_origin, inputs, task_options, pure=False).result()
    placements: dict[int, _stamps.Placement] = {}

    def attempt(indices: Iterable[int], origin: list[float] | None, most_pending: int) -> dict[int, Exception]:
        """Records what becomes of these files, and returns those that Dask gave up on."""
        waiting = iter(indices)
        run = uuid.uuid4().hex
        pending = as_completed(loop=cluster.loop)  # type: ignore[no-untyped-call]
        lost = {}

        def submit() -> None:
            if (index := next(waiting, None)) is not None:
                task = (inputs[index], outputs[index], format, overwrite, origin, task_options)
                pending.add(cluster.submit(_convert_one, *task, key=(f"objrush-{run}", index)))  # type: ignore[no-untyped-call]

        for _ in range(most_pending):
            submit()
        for future in pending:
            index = future.key[1]
            try:
                records[index], placements[index] = future.result()
            except Exception as error:
                lost[index] = error
            future.release()
            submit()
        return lost

    def run_all(indices: list[int], origin: list[float] | None) -> None:
        # Dask blames every task of a worker that dies. Only a file that runs alone is surely the cause.
        suspects = attempt(indices, origin, _MOST_PENDING)
        for index, error in attempt(sorted(suspects), origin, 1).items():
            records[index] = Record(input=inputs[index], output=outputs[index], status="failed", error=repr(error))

    def batch_origin() -> list[float] | None:
        return next((own.needed for _, own in sorted(placements.items()) if own.needed), None)

    todo = [index for index in range(len(inputs)) if index not in records]
    is_chosen = options.get("batch_origin") is not None or not isinstance(task_options.get("origin"), str | None)
    if len(todo) < 2 or is_chosen or not holds_only_f32:
        run_all(todo, None)
    else:
        # Only reading a file shows whether it needs an origin. The first one usually settles it for the rest, and those
        # that were written before the origin was known are written again.
        run_all(todo[:1], None)
        run_all(todo[1:], batch_origin())
        origin = batch_origin()
        run_all([index for index, own in placements.items() if own.needed and own.shared != origin], origin)
    return [records[index] for index in range(len(inputs))]


def _shared_origin(inputs: list[Path], options: dict[str, Any]) -> list[float] | None:
    """Runs on a worker, because the client need not see the files."""
    return _native.shared_origin(inputs, options)


def _convert_one(
    source: Path, output: Path, format: str, overwrite: bool, origin: list[float] | None, options: dict[str, Any]
) -> tuple[Record, _stamps.Placement]:
    """`origin` is that of the batch, if it is known."""
    try:
        recipe = _stamps.recipe(source, format, options)
        earlier = None if overwrite else _stamps.read(output, recipe)
        if earlier and (earlier.needed is None or origin in (None, earlier.shared)):
            return Record(input=source, output=output, status="skipped"), earlier
        output.parent.mkdir(parents=True, exist_ok=True)
        keywords = options if origin is None else options | {"batch_origin": origin}
        summary, needed = _native.convert(source, output, format, keywords)
        placement = _stamps.Placement(needed, origin)
        _stamps.record(output, recipe, placement)
        return Record(input=source, output=output, status="converted", info=as_info(summary)), placement
    except (Error, OSError) as error:
        line = getattr(error, "line", None)
        failure = Record(input=source, output=output, status="failed", error=str(error), line=line)
        return failure, _stamps.Placement(None, None)
