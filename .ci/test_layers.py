"""Shows that the check of layers finds an upward import however it is spelt, and nothing else."""

from pathlib import Path

import pytest
from layers import violations


def check(folder: Path, file: str, source: str) -> list[str]:
    path = folder / "src" / file
    path.parent.mkdir(parents=True)
    path.write_text(source)
    (folder / "src/lib.rs").write_text("pub use api::{Options, batch::*};\npub use diagnostics::error::Error;\n")
    return violations(folder / "src")


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("mesh/a.rs", "use crate::assets::Resolver;"),
        ("mesh/a.rs", "use crate::{\n    exec::{Context as Work, Stage},\n    assets::{self},\n};"),
        ("mesh/a.rs", 'fn f() { let quote = \'"\'; crate::ops::weld::<u8>(""); }'),
        ("mesh/a.rs", "use super::super::assets::Resolver;"),
        ("mesh/mod.rs", "mod tests {}\nuse super::assets;"),
        ("mesh/a.rs", "use crate::Options;"),
        ("mesh/a.rs", "use crate::*;"),
        ("read/ingest/a.rs", "use crate::read::formats::Ply;"),
        ("read/kernel/mod.rs", "use super::ingest::Part;"),
        ("unlisted/a.rs", ""),
    ],
)
def test_an_upward_import_is_found(tmp_path: Path, file: str, source: str) -> None:
    assert len(check(tmp_path, file, source)) == 1


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("mesh/a.rs", "use crate::{Error, exec::Context};\nuse super::Mesh;"),
        ("mesh/a.rs", '/// See [`crate::Options`].\nconst TEXT: &str = "crate::api";'),
        ("mesh/mod.rs", "mod tests { use super::*; }"),
        ("read/formats/a.rs", "use crate::read::{ingest, input};\npub(in crate::read) struct A;"),
    ],
)
def test_a_downward_import_passes(tmp_path: Path, file: str, source: str) -> None:
    assert check(tmp_path, file, source) == []
