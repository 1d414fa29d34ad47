"""Turns the benchmark's results into tables and a chart."""

from typing import Any

from measuring import ROOT, replace_section, table

Entry = dict[str, Any]
Inputs = dict[str, Entry]


def timed(entry: Entry, is_ours: bool) -> dict[str, dict[str, Any]]:
    """Objrush's back ends, or the peers, fastest first. One that found other counts is left out."""
    results = [
        (name.removeprefix("objrush-"), result)
        for name, result in entry["results"].items()
        if "best" in result and name != "floor" and name.startswith("objrush-") == is_ours
        if "DIFFER" not in agreement(result["counts"], entry["counts"])
    ]
    return dict(sorted(results, key=lambda pair: pair[1]["best"]))


def agreement(found: list[int | None], expected: list[int]) -> str:
    known = [(count, right, noun) for count, right, noun in zip(found, expected, ("positions", "faces"), strict=True)]
    known = [(count, right, noun) for count, right, noun in known if count is not None]
    if wrong := [f"{count:,} {noun}" for count, right, noun in known if count != right]:
        return f"DIFFER: {', '.join(wrong)}"
    return "not printed" if not known else "agree" if len(known) == 2 else f"{known[0][2]} agree"


def comparison(name: str, entry: Entry, threads: int) -> str:
    """One input's results, for a terminal."""
    results = entry["results"]
    ran = sorted((item for item in results.items() if "best" in item[1]), key=lambda item: item[1]["best"])
    ours = next((result["best"] for reader, result in ran if reader.startswith("objrush-")), None)
    rows = [["Reader", "Best, ms", "Median, ms", "GB/s", "Peak memory, MB", "Time / objrush", "Counts"]]
    for reader, result in ran:
        rows.append(
            [
                label(reader),
                f"{result['best'] * 1e3:.1f}",
                f"{result['median'] * 1e3:.1f}",
                f"{entry['bytes'] / 1e9 / result['best']:.2f}",
                f"{result['peak_mb']:.0f}",
                f"{result['best'] / ours:.1f}" if ours else "",
                "only counts lines" if reader == "floor" else agreement(result["counts"], entry["counts"]),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    positions, faces = entry["counts"]
    lines = [
        f"{name}: {entry['bytes'] / 1e6:,.1f} MB, {positions:,} positions, {faces:,} faces",
        f"Whole processes, with the file in the page cache. Threads for objrush: {threads}.",
        "",
    ]
    for reader, *figures, counts in rows:
        aligned = [figure.rjust(width) for figure, width in zip(figures, widths[1:], strict=False)]
        lines.append("  ".join([reader.ljust(widths[0]), *aligned, counts]))
    skipped = [f"  {label(reader)}: {result['skipped']}" for reader, result in results.items() if "skipped" in result]
    return "\n".join([*lines, *(["", "Not run:", *skipped] if skipped else []), ""])


def label(reader: str) -> str:
    return reader.replace("objrush-", "objrush, ").replace("floor", "(floor)")


def milliseconds(result: dict[str, Any]) -> str:
    if "best" not in result:
        return "skipped" if result else ""
    return f"{result['best'] * 1e3:.0f}" + (f" ({result['median'] * 1e3:.0f})" if result["runs"] > 1 else "")


def row(name: str, entry: Entry, backends: list[str]) -> list[str]:
    ours = timed(entry, is_ours=True)
    own = next(iter(ours.values()))
    peer, theirs = next(iter(timed(entry, is_ours=False).items()), ("", {}))
    ratios = [theirs["best"] / ours[backend]["best"] for backend in backends if theirs and backend in ours]
    return [
        name,
        f"{entry['bytes'] / 1e6:.0f}",
        *(milliseconds(entry["results"].get(f"objrush-{backend}", {})) for backend in backends),
        milliseconds(entry["results"]["floor"]),
        f"{peer} {milliseconds(theirs)}".strip(),
        ", ".join(f"{ratio:.1f}" for ratio in ratios),
        f"{own['peak_mb']:.0f} / {entry['array_mb']:.0f}",
    ]


def tables(inputs: Inputs) -> str:
    parts = []
    for title, is_generated in (("Files that other programs saved:", False), ("Generated files:", True)):
        chosen = {name: entry for name, entry in inputs.items() if entry["generated"] == is_generated}
        backends = list(dict.fromkeys(backend for entry in chosen.values() for backend in timed(entry, is_ours=True)))
        header = ["Input", "MB", *(f"{column}, ms" for column in [*backends, "Floor", "Fastest peer"])]
        header += ["Times as fast", "Peak / arrays, MB"]
        if chosen:
            parts += [title, table(header, [row(name, entry, backends) for name, entry in chosen.items()])]
    return "\n\n".join(parts)


def chart(inputs: Inputs) -> str:
    groups = {}
    for name, entry in inputs.items():
        backend, own = next(iter(timed(entry, is_ours=True).items()))
        if not entry["generated"] and (peers := timed(entry, is_ours=False)):
            results = {f"objrush, {backend}": own} | peers
            groups[name] = {contender: entry["bytes"] / 1e9 / result["best"] for contender, result in results.items()}
    scale, y, shapes = 480 / max(max(rates.values()) for rates in groups.values()), 6, []
    for name, rates in groups.items():
        y += 24
        shapes.append(f'<text x="10" y="{y}" font-weight="bold">{name}, GB/s</text>')
        for contender, rate in sorted(rates.items(), key=lambda pair: -pair[1]):
            y += 16
            fill = "#d9480f" if contender.startswith("objrush") else "#868e96"
            shapes.append(f'<text x="130" y="{y}" text-anchor="end">{contender}</text>')
            shapes.append(f'<rect x="136" y="{y - 10}" width="{rate * scale:.0f}" height="12" fill="{fill}"/>')
            shapes.append(f'<text x="{141 + rate * scale:.0f}" y="{y}">{rate:.2f}</text>')
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="670" height="{y + 14}" style="font:12px sans-serif">'
    return "\n".join([frame, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])


def write_docs(inputs: Inputs) -> None:
    replace_section(ROOT / "docs/benchmarks.md", "loads", tables(inputs))
    (ROOT / "docs/benchmarks.svg").write_text(chart(inputs))
