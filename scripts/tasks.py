#!/usr/bin/env python3
"""Times what follows or surrounds a load. Needs assimp, zstd, and a Python with objrush and trimesh installed."""

import sys
import tempfile
from pathlib import Path

from measuring import HARNESS, OBJRUSH, Command, build_command, build_harness, generate, measure, run_once

IN_PYTHON = """
import sys, time, objrush
times = []
for _ in range(15):
    started = time.perf_counter()
    mesh = objrush.load(sys.argv[1])
    times.append(time.perf_counter() - started)
    size = sum(array.nbytes for array in mesh.arrays.values())
    del mesh
print(f"{min(times):.3f} s for {size / 1e6:.0f} MB of arrays")
"""


def dump(folder: Path, path: Path) -> None:
    load = measure([OBJRUSH, "bench", "--runs=1", path]).best
    converted = measure([OBJRUSH, "convert", path, folder / "a.rush"], runs=3, budget=6)
    copied = measure(["dd", f"if={folder}/a.rush", f"of={folder}/copy", "bs=1M", "conv=fsync"], runs=3).best
    print(
        f"dump: {converted.best:.2f} s, {converted.peak_mb:.0f} MB; load {load:.2f} s;",
        f"synced copy {copied:.2f} s",
    )


def compressed(folder: Path, path: Path) -> None:
    for tool, extension in (("gzip", "gz"), ("zstd", "zst")):
        whole, pieces = folder / f"whole.obj.{extension}", folder / f"pieces.obj.{extension}"
        run_once(["sh", "-c", '"$0" -1 <"$1" >"$2"', tool, path, whole])
        run_once(["sh", "-c", 'split -b 4M --filter="$0 -1" "$1" >"$2"', tool, path, pieces])
        for packed in (whole, pieces):
            load, alone = measure([OBJRUSH, "bench", "--runs=1", packed]), measure([HARNESS, "decompress", packed])
            print(f"{packed.name}: load {load.best:.2f} s, decompressing alone {alone.best:.2f} s")


def threads(path: Path) -> None:
    load: Command = [OBJRUSH, "bench", "--runs=1", path]
    times = {count: measure([*load, f"--threads={count}"], runs=15).best for count in (1, 2, 64)}
    print("threads:", ", ".join(f"{count} take {seconds:.3f} s" for count, seconds in times.items()))


def python(path: Path) -> None:
    own, rust = (
        measure([sys.executable, "-c", IN_PYTHON, path], runs=1),
        run_once([OBJRUSH, "bench", "--runs=15", path])[2],
    )
    print(f"Python: {own.output.strip()}, peak {own.peak_mb:.0f} MB; Rust: {rust.splitlines()[15]}")


def exports(folder: Path, path: Path) -> None:
    for extension, name in (("glb", "glb2"), ("ply", "plyb")):
        ours = measure([OBJRUSH, "convert", path, folder / f"a.{extension}"])
        theirs = measure(["assimp", "export", path, folder / f"b.{extension}", f"-f{name}"], runs=1)
        for tool, done in (("objrush", ours), ("assimp", theirs)):
            print(f"{extension} with {tool}: {done.best:.2f} s, {done.peak_mb:.0f} MB")
    for name, call in (("objrush", "load(sys.argv[1])"), ("trimesh", "load(sys.argv[1], process=False)")):
        done = measure([sys.executable, "-c", f"import sys, {name}; {name}.{call}", path])
        print(f"a Python process with {name}: {done.best:.2f} s, {done.peak_mb:.0f} MB")


def main() -> None:
    build_command()
    build_harness("library")
    with tempfile.TemporaryDirectory() as name:
        folder, path = Path(name), Path(name) / "in.obj"
        print("textured, 1 GB")
        generate("textured", "1GB", path)
        print("load and single-index buffers, s:", run_once([HARNESS, "buffers", path])[2].strip())
        dump(folder, path)
        threads(path)
        python(path)
        print("scan, 200 MB")
        generate("scan", "200MB", path)
        exports(folder, path)
        compressed(folder, path)
        generate("textured", "10KB", path)
        print("10 KB, objrush and tobj, s:", run_once([HARNESS, "small", path])[2].strip())


if __name__ == "__main__":
    main()
