"""Installs the peers that registries have into one folder, and nothing on the system.

Each command takes a path and prints `POSITIONS FACES`, `-` if unknown.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from measuring import HARNESS, ROOT, Command

LOAD_WITH_WHEEL = "import sys, rapidobj; print(len(rapidobj.parse_obj(sys.argv[1]).vertices), '-')"


def quietly(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True)


def tinyobjloader(folder: Path) -> Command:
    if not Path("/usr/include/tiny_obj_loader.h").exists():
        raise FileNotFoundError("it needs a system package; on Debian, run `apt-get install libtinyobjloader-dev`")
    quietly("g++", "-O3", ROOT / "harness/tinyobjloader.cpp", "-ltinyobjloader", "-o", folder / "tinyobjloader")
    return [folder / "tinyobjloader"]


def rapidobj_wheel(folder: Path) -> Command:
    python = folder / "python3.12/bin/python"
    if not python.exists() and shutil.which("micromamba"):
        quietly("micromamba", "create", "-y", "-p", python.parents[1], "-c", "conda-forge", "python=3.12", "pip")
    elif not python.exists():
        quietly("python3.12", "-m", "venv", python.parents[1])
    quietly(python, "-m", "pip", "install", "--only-binary=:all:", "rapidobj", "numpy")
    return [python, "-c", LOAD_WITH_WHEEL]


PEERS: dict[str, Callable[[Path], Command]] = {
    "tobj": lambda _: [HARNESS, "tobj"],
    "ufbx": lambda _: [HARNESS, "ufbx"],
    "tinyobjloader": tinyobjloader,
    "rapidobj-wheel": rapidobj_wheel,
}


def install(names: list[str], folder: Path) -> dict[str, Command]:
    folder.mkdir(parents=True, exist_ok=True)
    commands = {}
    for name in names:
        try:
            commands[name] = PEERS[name](folder)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"skipped {name}: it cannot be installed here ({error})", file=sys.stderr)
    return commands
