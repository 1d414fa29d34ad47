"""Checks that the command in $OBJRUSH reads E57 as pye57 does, which wraps the reference library."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pye57
import pytest
import safetensors.numpy

BINARY = os.environ.get("OBJRUSH", Path(__file__).parents[2] / "target/release/objrush")
POSITION = ["cartesianX", "cartesianY", "cartesianZ"]
COLOR = ["colorRed", "colorGreen", "colorBlue"]


def random_scan(rng, count):
    scan = {name: rng.uniform(-80, 80, count) for name in POSITION}
    scan |= {name: rng.integers(0, 256, count) for name in COLOR}
    scan["intensity"] = rng.uniform(0, 1, count)
    scan["rowIndex"] = rng.integers(0, 3000, count)
    scan["columnIndex"] = rng.integers(0, 9, count)
    scan["cartesianInvalidState"] = rng.choice([0, 0, 0, 1, 2], count)
    return scan


@pytest.mark.parametrize("distance", [0, 4e6])
@pytest.mark.parametrize("from_pipe", [False, True])
def test_posed_scans_are_read_as_pye57_reads_them(distance, from_pipe, tmp_path):
    rng = np.random.default_rng(57)
    path, dump = tmp_path / "a.e57", tmp_path / "a.rush"
    with pye57.E57(str(path), mode="w") as file:
        for count in [70_001, 40, 9_000]:
            rotation = rng.normal(size=4)
            rotation /= np.linalg.norm(rotation)
            translation = distance + rng.uniform(-5, 5, 3)
            file.write_scan_raw(random_scan(rng, count), rotation=rotation, translation=translation)
    with pye57.E57(str(path)) as file:
        scans = [file.read_scan(index, intensity=True, colors=True, row_column=True) for index in range(3)]

    command = [BINARY, "convert", "-" if from_pipe else path, dump, "--strict"]
    subprocess.run(command, input=path.read_bytes() if from_pipe else None, check=True)
    ours = safetensors.numpy.load_file(dump)

    def theirs(names):
        return np.column_stack([np.concatenate([scan[name] for scan in scans]) for name in names])

    # Positions near 0 are kept as f32.
    np.testing.assert_allclose(ours["positions"], theirs(POSITION), rtol=0, atol=1e-8 if distance else 1e-5)
    np.testing.assert_array_equal(np.round(255 * ours["colors"]), theirs(COLOR))
    for name in ["intensity", "rowIndex", "columnIndex"]:
        np.testing.assert_array_equal(ours[f"position_property.{name}"].ravel(), theirs([name]).ravel())
    numbers = np.repeat(range(3), [len(scan["intensity"]) for scan in scans])
    np.testing.assert_array_equal(ours["position_property.scan"].ravel(), numbers)
