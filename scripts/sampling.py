"""Times `Mesh.sample` beside `trimesh.sample.sample_surface`: python scripts/sampling.py FILE…

Each run of trimesh is timed with its cache of areas filled ("warm"), and as the first call on a mesh ("cold"). objrush
keeps nothing between calls, and also makes normals, which trimesh is not asked for.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import objrush
import trimesh

RUNS = 7


def median_seconds(work: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    seconds = []
    for _ in range(RUNS):
        prepare()
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def compare(mesh: objrush.Mesh, surface: trimesh.Trimesh, count: int) -> str:
    def theirs() -> object:
        return trimesh.sample.sample_surface(surface, count, seed=0)[0]

    centre = mesh.sample(count, seed=0).positions.mean(axis=0, dtype=np.float64)
    assert np.allclose(centre, np.mean(np.asarray(theirs()), axis=0), atol=5 * surface.scale / count**0.5)
    ours = median_seconds(lambda: mesh.sample(count, seed=0))
    warm = median_seconds(theirs)
    cold = median_seconds(theirs, surface._cache.clear)
    return (
        f"objrush {ours:.4f} s, trimesh warm {warm:.4f} s ({warm / ours:.1f}×), cold {cold:.4f} s ({cold / ours:.1f}×)"
    )


if __name__ == "__main__":
    for path in sys.argv[1:]:
        mesh = objrush.load(path, load_materials=False, without=["colors"]).triangulated()
        surface = trimesh.Trimesh(mesh.positions, mesh.position_indices.reshape(-1, 3), process=False)
        print(f"{path}, {len(surface.faces)} triangles, median of {RUNS}")
        for count in [2048, 100_000, 1_000_000]:
            print(f"  {count:>9} points: {compare(mesh, surface, count)}")
