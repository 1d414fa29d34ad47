"""Runs the manual's commands and Python examples, and compares the output that it shows.

Each page runs from top to bottom in a folder of its own, which holds a copy of `samples` and the files of
`scripts/sample_files.py`. The command is $OBJRUSH, and the Python package must be importable.

- In an `sh` block each line is a command, which must succeed.
- In a `console` block each command starts with `$ `, and must print what follows it, where `...` matches anything.
  It must fail if that output reports an error, and succeed otherwise.
- A page's `python` blocks share one namespace.

Two things are not run, and pytest lists each as skipped, with its reason: a command of a program in NOT_RUN, and a
block under a comment `<!-- not run: REASON -->`. The `rust` blocks are doctests, which `cargo test` runs.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("OBJRUSH", ROOT / "target/release/objrush")).resolve()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SECONDS_A_COMMAND = 300

NOT_RUN = {
    "cargo": "it builds the project, as .ci/run does",
    "pip": "it installs a package, as python/test.sh does",
    "npm": "it builds or installs the npm package, as js/test.sh does",
    "cmake": "it builds the C library, as capi/test.sh does",
    "cc": "it links the C library, as capi/test.sh does",
    "scripts/benchmark.py": "it is a benchmark",
    "scripts/sample_files.py": "it has made the files that the page starts with",
}
# A block in any other language is an error, so that a misspelt `bash` or `py` cannot hide an example from this test.
LANGUAGES = {"sh", "console", "python", "rust", "c", "cpp", "cmake", "js", "ts", "toml", "json", "text", ""}
FENCED = re.compile(
    r"^(?:<!-- not run: (?P<reason>[^\n]+) -->\n+)? *```(?P<language>\w*)[^\n]*\n(?P<text>.*?)^ *```$", re.M | re.S
)


@dataclass(frozen=True)
class Example:
    page: Path
    line: int
    language: str
    source: str
    output: str | None = None
    why_not_run: str | None = None

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def why_command_is_not_run(command: str) -> str | None:
    programs = [part.split()[0] for part in command.split("&&")]
    return next((NOT_RUN[program] for program in programs if program in NOT_RUN), None)


def examples_in(page: Path) -> list[Example]:
    """Each Python block and each command, in the page's order."""
    markdown = page.read_text(encoding="utf-8")
    examples = []
    for block in FENCED.finditer(markdown):
        language, text = block["language"], block["text"]
        first_line = markdown.count("\n", 0, block.start("text")) + 1
        assert language in LANGUAGES, f"{page.name}:{first_line}: the language `{language}` is not known"
        if language == "python":
            examples.append(Example(page, first_line, language, text, why_not_run=block["reason"]))
            continue
        if language == "sh":
            commands = re.finditer(r"^(?P<command>[^#\n](?:.*\\\n)*.*)", text, re.M)
        elif language == "console":
            assert text.startswith("$ "), f"{page.name}:{first_line}: a console block must start with a command"
            commands = re.finditer(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", text, re.M)
        else:
            continue
        for found in commands:
            line = first_line + text.count("\n", 0, found.start())
            reason = block["reason"] or why_command_is_not_run(found["command"])
            examples.append(Example(page, line, language, found["command"], found.groupdict().get("output"), reason))
    return examples


EXAMPLES = [example for page in PAGES for example in examples_in(page)]
RUN = [example for example in EXAMPLES if not example.why_not_run]


def run_command(example: Example) -> None:
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", example.source],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=SECONDS_A_COMMAND,
    )
    report = f"{example}: `{example.source}` ended with status {done.returncode}, and printed:\n{done.stdout}"
    shows_error = re.search("^error: ", example.output or "", re.M)
    assert done.returncode == (1 if shows_error else 0), report
    if example.output is not None:
        assert doctest.OutputChecker().check_output(example.output, done.stdout, doctest.ELLIPSIS), report


@pytest.fixture(scope="session")
def sample_files(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("files")
    subprocess.run([sys.executable, ROOT / "scripts/sample_files.py", folder], check=True)
    shutil.copytree(ROOT / "samples", folder / "samples")
    return folder


@pytest.mark.parametrize("page", dict.fromkeys(example.page for example in RUN), ids=lambda page: page.name)
def test_page(page: Path, sample_files: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/objrush").symlink_to(BINARY.resolve(strict=True))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(shutil.copytree(sample_files, tmp_path / "page"))
    namespace: dict[str, object] = {"__name__": "__main__"}
    for example in (example for example in RUN if example.page == page):
        if example.language == "python":
            # The empty lines make a traceback show the page's own line numbers.
            exec(compile("\n" * (example.line - 1) + example.source, page, "exec"), namespace)
        else:
            run_command(example)


@pytest.mark.parametrize("example", [example for example in EXAMPLES if example.why_not_run], ids=str)
def test_not_run(example: Example) -> None:
    pytest.skip(f"{example}: {example.why_not_run}")


def anchors_in(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page: Path) -> None:
    prose = FENCED.sub("", page.read_text(encoding="utf-8"))
    broken = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_in(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
