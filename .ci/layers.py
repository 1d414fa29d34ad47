#!/usr/bin/env python3
"""Checks that each folder of `src` imports only from the layers below it, which rules out import cycles."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. `read` stands for the files that lie directly in that folder.
LAYERS = [
    "diagnostics",
    "text",
    "exec",
    "mesh",
    "assets",
    "dump",
    "ops",
    "obj8",
    "read::input",
    "read::kernel",
    "read::ingest",
    "read::formats",
    "read",
    "publish",
    "encode",
    "api",
]
COMMENTS_AND_LITERALS = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\bpub\((?:in [^)]*|crate|super)\)""",
    re.S,
)

ModulePath = list[str]


def tokens_of(source: str) -> list[tuple[str, int]]:
    """The words and punctuation of Rust code, each with its line."""
    code = COMMENTS_AND_LITERALS.sub(lambda found: " " + "\n" * found[0].count("\n"), source)
    lines = enumerate(code.split("\n"), start=1)
    return [(token, number) for number, line in lines for token in re.findall(r"\w+|::|\S", line)]


def read_tree(tokens: list[str], at: int, prefix: ModulePath) -> tuple[list[ModulePath], int]:
    """Expands the path that starts at a token, such as `a::{b, c::d}`. Also returns the index of the token after it."""
    if tokens[at] == "{":
        paths = []
        at += 1
        while tokens[at] != "}":
            branch, at = read_tree(tokens, at, prefix)
            paths += branch
            while tokens[at] not in (",", "}"):
                at += 1
            if tokens[at] == ",":
                at += 1
        return paths, at + 1
    path = [*prefix, tokens[at]]
    if tokens[at + 1] == "::":
        return read_tree(tokens, at + 2, path)
    return [path], at + 1


def absolute(path: ModulePath, module: ModulePath) -> ModulePath:
    """A path that starts with `crate` or `super`, as seen from the crate's root."""
    result = list(module)
    for segment in path:
        if segment == "crate":
            result.clear()
        elif segment == "super":
            result.pop()
        elif segment != "self":
            result.append(segment)
    return result


def imports_in(source: str, module: ModulePath) -> Iterator[tuple[ModulePath, int]]:
    """Every path that starts with `crate` or `super`, in a `use` or elsewhere, with its line."""
    located = tokens_of(source)
    tokens = [token for token, _ in located]
    # For each open brace, the name of the inline module that it opens, or an empty string.
    scopes: list[str] = []
    at = 0
    while at < len(tokens):
        if tokens[at] in ("crate", "super") and tokens[at + 1] == "::":
            line = located[at][1]
            paths, at = read_tree(tokens, at, [])
            for path in paths:
                yield absolute(path, [*module, *filter(None, scopes)]), line
            continue
        if tokens[at] == "{":
            scopes.append(tokens[at - 1] if tokens[at - 2] == "mod" else "")
        elif tokens[at] == "}":
            scopes.pop()
        at += 1


def reexports_in(root_source: str) -> dict[str, ModulePath]:
    """Where each name that lib.rs exports is defined."""
    tokens = [token for token, _ in tokens_of(root_source)]
    starts = [at + 1 for at, token in enumerate(tokens) if token == "use"]
    return {path[-1]: absolute(path, []) for at in starts for path in read_tree(tokens, at, [])[0] if path[-1] != "*"}


def layer_of(path: ModulePath) -> str | None:
    return next((name for name in ("::".join(path[:2]), "::".join(path[:1])) if name in LAYERS), None)


def violations(src: Path) -> list[str]:
    reexports = reexports_in((src / "lib.rs").read_text(encoding="utf-8"))
    found = []
    for file in sorted(src.rglob("*.rs")):
        module = [part for part in file.relative_to(src).with_suffix("").parts if part != "mod"]
        # The command is a crate of its own, which can reach only the public API.
        if module[0] in ("lib", "bin"):
            continue
        shown = file.relative_to(src.parent).as_posix()
        own = layer_of(module)
        if own is None:
            found.append(f"{shown}: `{module[0]}` has no place in the layers of .ci/layers.py")
            continue
        for path, line in imports_in(file.read_text(encoding="utf-8"), module):
            # A name at the root that cannot be traced, such as a glob, may come from the top layer.
            used = layer_of(path) or layer_of(reexports.get("::".join(path[:1]), [])) or LAYERS[-1]
            if LAYERS.index(used) > LAYERS.index(own):
                found.append(f"{shown}:{line}: `{own}` imports `{'::'.join(path)}` from `{used}`, a higher layer")
    return found


if __name__ == "__main__":
    if problems := violations(Path(__file__).resolve().parents[1] / "src"):
        sys.exit("\n".join(problems))
