#!/usr/bin/env python3
"""Converts a file larger than memory within the memory bound, and measures scaling, cold reads and many files."""

import argparse
import filecmp
import json
import os
import random
import shutil
import struct
import tempfile
import zipfile
from array import array
from pathlib import Path

from measuring import HARNESS, OBJRUSH, build_command, build_harness, generate, measure

BOUND_MB = 256


def require(holds: bool, claim: str) -> None:
    print(f"{'ok    ' if holds else 'MISSED'} {claim}", flush=True)


def huge(folder: Path) -> None:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    source, dump = folder / "huge.obj", folder / "huge.rush"
    expected = generate("scan", str(int(min(1.04 * memory, shutil.disk_usage(folder).free / 2.2))), source)
    done = measure([OBJRUSH, "convert", source, dump, "--threads=2"], runs=1)
    with dump.open("rb") as file:
        header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
    checksums = {name: header["__metadata__"][f"crc32.{name}"] for name in expected["crc32"]}
    start, end = header["position_indices"]["data_offsets"]
    verified = measure([OBJRUSH, "info", dump, "--threads=2"], runs=1)
    require(
        checksums == expected["crc32"],
        f"{expected['bytes'] / 1e9:.1f} GB, with {memory / 1e9:.1f} GB of memory, gives the generator's checksums",
    )
    require(done.peak_mb < BOUND_MB, f"it converts in {done.best:.0f} s and {done.peak_mb:.0f} MB")
    require(
        verified.peak_mb < BOUND_MB, f"info verifies the dump in {verified.best:.0f} s and {verified.peak_mb:.0f} MB"
    )
    require(end - start > 4 << 30, f"position_indices has {(end - start) / 2**30:.1f} GiB")


def write_splats(path: Path, megabytes: int) -> None:
    names = ["x", "y", "z", *(f"f_{number}" for number in range(47))]
    rows = 1_000_000 // (4 * len(names))
    numbers = random.Random(1)
    block = array("f", (numbers.random() for _ in range(rows * len(names)))).tobytes()
    header = [f"ply\nformat binary_little_endian 1.0\nelement vertex {rows * megabytes}"]
    header += [*(f"property float {name}" for name in names), "end_header\n"]
    with path.open("wb") as file:
        file.write("\n".join(header).encode())
        file.writelines(block for _ in range(megabytes))
        os.fsync(file.fileno())


def properties(folder: Path) -> None:
    source, archive = folder / "splats.ply", folder / "splats.zip"
    write_splats(source, 800)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as packed:
        packed.write(source, source.name)
    convert = f"{OBJRUSH} convert --threads=2"
    ways = {"file": f"{convert} {source}", "pipe": f"cat {source} | {convert} -", "zip": f"{convert} {archive}"}
    for way, command in ways.items():
        done = measure(["sh", "-c", f"{command} {folder}/{way}.rush"], runs=1)
        require(
            done.peak_mb < BOUND_MB and filecmp.cmp(folder / "file.rush", folder / f"{way}.rush", shallow=False),
            f"800 MB of 50 properties from a {way}: {done.best:.1f} s, {done.peak_mb:.0f} MB, the same dump",
        )
    write_splats(source, 8000)
    done = measure([OBJRUSH, "convert", source, folder / "file.rush", "--threads=2"], runs=1)
    require(done.peak_mb < BOUND_MB, f"8 GB of them: {done.best:.1f} s, {done.peak_mb:.0f} MB")


def scaling(folder: Path) -> None:
    rates: dict[str, list[float]] = {"info": [], "load": []}
    for size in ("1GB", "10GB"):
        gigabytes = generate("scan", size, folder / "scan.obj")["bytes"] / 1e9
        for name, command in (("info", ["info"]), ("load", ["bench", "--runs=1"])):
            # On a virtual machine, the first few runs mostly wait for the host to supply memory.
            rates[name].append(measure([OBJRUSH, *command, folder / "scan.obj"], runs=7, budget=40).best / gigabytes)
    for name, (small, large) in rates.items():
        require(large <= 1.3 * small, f"{name}: {small:.3f} s/GB at 1 GB, {large:.3f} s/GB at 10 GB, both cached")


def cold(folder: Path) -> None:
    path = folder / "scan.obj"
    generate("scan", "1GB", path)
    plain = measure(["dd", f"if={path}", "of=/dev/null", "bs=1M"], cold=path).best
    for io in ("mmap", "read"):
        warm, first = (
            measure([OBJRUSH, "bench", "--runs=1", f"--io={io}", path], cold=evicted).best for evicted in (None, path)
        )
        require(
            first <= 1.3 * max(warm, plain),
            f"{io}: cold {first:.2f} s, warm {warm:.2f} s, plain cold read {plain:.2f} s",
        )
    piped = measure(["sh", "-c", f"cat {path} | {OBJRUSH} convert - {folder}/out.rush --threads=2"], runs=1)
    require(piped.peak_mb < BOUND_MB, f"1 GB from a pipe converts in {piped.peak_mb:.0f} MB")


def many(folder: Path) -> None:
    for number in range(10_000):
        if number < 100:
            generate(("scan", "textured", "colored", "blender")[number % 4], "50KB", folder / f"{number}.obj", number)
        else:
            shutil.copy(folder / f"{number % 100}.obj", folder / f"{number}.obj")
    os.sync()
    ours, theirs = measure([OBJRUSH, "check", folder]).best, measure([HARNESS, "tobj-folder", folder]).best
    require(theirs >= 4 * ours, f"10,000 files of 50 KB: check {ours:.2f} s, a tobj loop {theirs:.2f} s")


def main() -> None:
    steps = {step.__name__: step for step in (many, cold, properties, scaling, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", default=" ".join(steps))
    parser.add_argument("--folder", help="where the files go; it must be on a disk")
    options = parser.parse_args()
    build_command()
    build_harness()
    for name in options.steps.split():
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            steps[name](Path(folder))


if __name__ == "__main__":
    main()
