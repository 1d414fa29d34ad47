"""What the measuring scripts share: the binaries, timed processes and the page cache. Linux only."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
OBJRUSH = ROOT / "target/release/objrush"
HARNESS = ROOT / "target/release/harness"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    best: float
    median: float
    runs: int
    peak_mb: float
    output: str


class RunError(Exception):
    """A command could not be run, or failed. The message is for the user."""


def cargo_build(package: str, *arguments: str) -> None:
    """Builds a package of the workspace into target/release."""
    print(f"building {package}, which takes some minutes the first time", file=sys.stderr)
    places = [f"--manifest-path={ROOT / 'Cargo.toml'}", f"--target-dir={ROOT / 'target'}"]
    run_once(["cargo", "build", "--release", "--quiet", *places, f"--package={package}", *arguments])


def build_command() -> None:
    cargo_build("objrush")


def build_harness(feature: str = "harness") -> None:
    """With the feature `library`, the harness can also time objrush within its own process."""
    cargo_build("benches", f"--features={feature}")


@cache
def data_gen() -> Path:
    cargo_build("data-gen")
    return ROOT / "target/release/data-gen"


def generate(style: str, size: str, path: Path, seed: int = 1) -> dict[str, Any]:
    """Writes the file, waits for the disk, and returns what a reader must find."""
    output = run_once([data_gen(), style, size, path, f"--seed={seed}"])[2]
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return dict(json.loads(output))


def evict(path: Path) -> None:
    """Drops the file from the page cache, so that the next read comes from the disk."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cause_of_failure(stderr: str, status: int) -> str:
    """The first line that reports an error, or else the last."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    errors = [line.partition(":")[2].strip() for line in lines if line.lower().startswith("error:")]
    ending = f"it ended with status {status}" if status > 0 else f"it was killed by signal {-status}"
    return next(iter(errors + lines[-1:]), ending)


def run_once(command: Command) -> tuple[float, float, str]:
    """The seconds from start to exit, the peak resident megabytes, and standard output."""
    with tempfile.TemporaryFile("w+", errors="replace") as out, tempfile.TemporaryFile("w+", errors="replace") as err:
        started = time.perf_counter()
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
        except OSError as error:
            raise RunError(f"cannot run {command[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RunError(cause_of_failure(err.read(), process.returncode))
        return seconds, usage.ru_maxrss * 1024 / 1e6, out.read()


def measure(command: Command, runs: int = 5, budget: float = 3, cold: Path | None = None) -> Timing:
    """Runs back to back, `runs` times or until `budget` seconds are spent. `cold` is evicted before each run."""
    results: list[tuple[float, float, str]] = []
    while not results or (len(results) < runs and sum(result[0] for result in results) < budget):
        if cold:
            evict(cold)
        results.append(run_once(command))
    return summarise(results)


def summarise(results: Sequence[tuple[float, float, str]]) -> Timing:
    seconds = [result[0] for result in results]
    return Timing(
        min(seconds), statistics.median(seconds), len(seconds), max(result[1] for result in results), results[-1][2]
    )


def replace_section(page: Path, name: str, text: str) -> None:
    """Rewrites what stands between a page's two `<!-- name -->` marks."""
    mark = f"<!-- {name} -->\n"
    before, _, after = page.read_text().split(mark)
    page.write_text(f"{before}{mark}{text}\n{mark}{after}")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
