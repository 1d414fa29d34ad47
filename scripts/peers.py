"""Installs the peers, which are the other readers that objrush is timed against, into target/peers and nowhere else.

Each peer's command takes a path and prints `POSITIONS FACES`, with `-` for a count that it does not know.
"""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from measuring import HARNESS, ROOT, Command, RunError, build_harness, run_once

FOLDER = ROOT / "target/peers"
LOAD_WITH_WHEEL = "import sys, rapidobj; print(len(rapidobj.parse_obj(sys.argv[1]).vertices), '-')"


@dataclass(frozen=True)
class Peer:
    name: str
    # The extension of the files that it reads, with its dot.
    extension: str
    command: Command


@cache
def harness() -> Path:
    build_harness()
    return HARNESS


def tinyobjloader() -> Command:
    if not Path("/usr/include/tiny_obj_loader.h").exists():
        raise RunError("it needs a system package; on Debian, run `apt-get install libtinyobjloader-dev`")
    run_once(
        ["g++", "-O3", ROOT / "benches/harness/tinyobjloader.cpp", "-ltinyobjloader", "-o", FOLDER / "tinyobjloader"]
    )
    return [FOLDER / "tinyobjloader"]


def rapidobj_wheel() -> Command:
    python = FOLDER / "python3.12/bin/python"
    if not python.exists() and shutil.which("micromamba"):
        run_once(["micromamba", "create", "-y", "-p", python.parents[1], "-c", "conda-forge", "python=3.12", "pip"])
    elif not python.exists() and shutil.which("python3.12"):
        run_once(["python3.12", "-m", "venv", python.parents[1]])
    elif not python.exists():
        raise RunError("its wheel needs Python 3.12, or micromamba to install that")
    run_once([python, "-m", "pip", "install", "--only-binary=:all:", "rapidobj", "numpy"])
    return [python, "-c", LOAD_WITH_WHEEL]


# All of these read Wavefront OBJ.
PEERS: dict[str, Callable[[], Command]] = {
    "tobj": lambda: [harness(), "tobj"],
    "ufbx": lambda: [harness(), "ufbx"],
    "tinyobjloader": tinyobjloader,
    "rapidobj-wheel": rapidobj_wheel,
}


@cache
def install(name: str) -> Peer | RunError:
    print(f"preparing {name}", file=sys.stderr)
    FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        return Peer(name, ".obj", PEERS[name]())
    except RunError as error:
        return error


def readers_of(extension: str, names: list[str], extras: list[Peer]) -> tuple[dict[str, Command], dict[str, str]]:
    """The command of each peer that can read such a file, and for each other the reason why it cannot."""
    commands: dict[str, Command] = {}
    skipped: dict[str, str] = {}
    known = {name: install(name) if extension == ".obj" else Peer(name, ".obj", []) for name in names}
    for name, peer in (known | {peer.name: peer for peer in extras}).items():
        if isinstance(peer, RunError):
            skipped[name] = str(peer)
        elif peer.extension != extension:
            skipped[name] = f"it reads only {'Wavefront OBJ' if peer.extension == '.obj' else peer.extension} files"
        else:
            commands[name] = peer.command
    return commands, skipped
