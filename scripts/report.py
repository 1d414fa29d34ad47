"""Turns the benchmark's results into tables and a chart."""

from typing import Any

from measuring import ROOT, replace_section, table

Entry = dict[str, Any]
Inputs = dict[str, Entry]


def timed(entry: Entry, is_ours: bool) -> dict[str, dict[str, Any]]:
    """Objrush's back ends, or the peers, fastest first."""
    results = [
        (name.removeprefix("objrush-"), result)
        for name, result in entry["results"].items()
        if "best" in result and name != "floor" and name.startswith("objrush-") == is_ours
    ]
    return dict(sorted(results, key=lambda pair: pair[1]["best"]))


def seconds(result: dict[str, Any]) -> str:
    if "best" not in result:
        return "skipped" if result else ""
    return f"{result['best']:.3g}" + (f" ({result['median']:.3g})" if result["runs"] > 1 else "")


def row(name: str, entry: Entry, backends: list[str]) -> list[str]:
    ours = timed(entry, is_ours=True)
    own = next(iter(ours.values()))
    peer, theirs = next(iter(timed(entry, is_ours=False).items()), ("", {}))
    ratios = [theirs["best"] / ours[backend]["best"] for backend in backends if theirs and backend in ours]
    return [
        name,
        f"{entry['bytes'] / 1e6:.0f}",
        *(seconds(entry["results"].get(f"objrush-{backend}", {})) for backend in backends),
        seconds(entry["results"]["floor"]),
        f"{peer} {seconds(theirs)}".strip(),
        ", ".join(f"{ratio:.1f}" for ratio in ratios),
        f"{own['peak_mb']:.0f} / {entry['array_mb']:.0f}",
    ]


def tables(inputs: Inputs) -> str:
    parts = []
    for title, is_generated in (("Exporters' files:", False), ("Generated files:", True)):
        chosen = {name: entry for name, entry in inputs.items() if entry["generated"] == is_generated}
        backends = list(dict.fromkeys(backend for entry in chosen.values() for backend in timed(entry, is_ours=True)))
        header = ["Input", "MB", *backends, "Floor", "Fastest peer", "Times as fast", "Peak / arrays, MB"]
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
