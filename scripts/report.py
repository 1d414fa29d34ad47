"""Turns the benchmark's results into tables and a chart."""

from typing import Any

from measuring import ROOT, replace_section, table

Inputs = dict[str, dict[str, Any]]
CHARTED = ("scan", "textured", "precise")


def seconds(result: dict[str, Any]) -> str:
    if "best" not in result:
        return "skipped" if result else ""
    return f"{result['best']:.3g}" + (f" ({result['median']:.3g})" if result["runs"] > 1 else "")


def ours(entry: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By back end, fastest first, at the thread count that peers are compared with."""
    named = ((name.split("-"), result) for name, result in entry["results"].items() if name.startswith("objrush-"))
    return {parts[1]: result for parts, result in named if parts[2] == str(entry["threads"]) and "best" in result}


def ratios(entry: dict[str, Any], peer: str) -> str:
    result = entry["results"].get(peer, {})
    return " / ".join(f"{result['best'] / own['best']:.1f}" for own in ours(entry).values()) if "best" in result else ""


def details(entry: dict[str, Any]) -> list[str]:
    backend, best = next(iter(ours(entry).items()))
    shares = [f"{entry[key]:.2%}" if key in entry else "" for key in ("scalar_share", "serial_share")]
    alone, cold = entry["results"].get(f"objrush-{backend}-1", {}), best.get("cold_best")
    return [
        f"{best['gb_per_second']:.2f}",
        seconds(alone),
        f"{cold:.3g}" if cold else "",
        f"{entry['array_mb']:.0f}",
        f"{best['peak_mb']:.0f}",
        *shares,
    ]


def tables(inputs: Inputs) -> str:
    backends = list(ours(next(iter(inputs.values()))))
    others = list(
        dict.fromkeys(name for entry in inputs.values() for name in entry["results"] if not name.startswith("objrush-"))
    )
    compared = [peer for peer in others if peer != "floor"]
    times = [
        [name, *map(seconds, ours(entry).values()), *(seconds(entry["results"].get(other, {})) for other in others)]
        for name, entry in inputs.items()
    ]
    speedups = [[name, *(ratios(entry, peer) for peer in compared)] for name, entry in inputs.items()]
    detailed = [
        "Input",
        "GB/s",
        "One thread, s",
        "Cold, s",
        "Arrays, MB",
        "Peak, MB",
        "Lines off the fast path",
        "Serial step",
    ]
    return "\n\n".join(
        [
            "Seconds, best (median):",
            table(["Input", *backends, *others], times),
            f"Times as fast as each peer, for {' / '.join(backends)}:",
            table(["Input", *compared], speedups),
            f"The {backends[0]} back end in detail:",
            table(detailed, [[name, *details(entry)] for name, entry in inputs.items()]),
        ]
    )


def chart(inputs: Inputs) -> str:
    groups = {
        name: {f"objrush, {backend}": own["gb_per_second"] for backend, own in ours(entry).items()}
        | {
            peer: own["gb_per_second"]
            for peer, own in entry["results"].items()
            if "best" in own and not peer.startswith(("objrush", "floor"))
        }
        for name, entry in inputs.items()
        if name in CHARTED
    }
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
