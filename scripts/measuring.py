"""What the measuring scripts share: the binaries, timed processes and the page cache. Linux only."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
OBJRUSH = ROOT / "target/release/objrush"
DATA_GEN = ROOT / "target/release/data-gen"
HARNESS = ROOT / "harness/target/release/harness"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    best: float
    median: float
    runs: int
    peak_mb: float
    output: str


def build(harness_features: str = "") -> None:
    cargo = ["cargo", "build", "--release", "--quiet"]
    subprocess.run(cargo, cwd=ROOT, check=True)
    subprocess.run([*cargo, f"--features={harness_features}"], cwd=ROOT / "harness", check=True)


def generate(style: str, size: str, path: Path, seed: int = 1) -> dict[str, Any]:
    """Writes the file, waits for the disk, and returns what a reader must find."""
    done = subprocess.run([DATA_GEN, style, size, path, f"--seed={seed}"], check=True, stdout=subprocess.PIPE)
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return dict(json.loads(done.stdout))


def evict(path: Path) -> None:
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run_once(command: Command) -> tuple[float, float, str]:
    """The seconds from start to exit, the peak resident megabytes, and standard output."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise RuntimeError(f"exit status {process.returncode}: {err.read()[-200:].strip()}")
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
