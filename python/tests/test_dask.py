import os
import signal
import threading
from pathlib import Path

import dask
import objrush
import objrush.dask
import pytest
from distributed import Client, LocalCluster

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=3, threads_per_worker=1, **LOOPBACK) as cluster, Client(cluster) as client:
        yield client


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_bad_files_are_recorded_and_done_ones_skipped(client, tmp_path):
    texts = {"a/x.obj": TRIANGLE, "b/x.obj": TRIANGLE, "b/x.txt": TRIANGLE, "bad.obj": "\nv 1\n"}
    files = [write(tmp_path / "in" / name, text) for name, text in texts.items()] + [tmp_path / "in/missing.obj"]
    records = objrush.dask.convert(files, tmp_path / "out", client=client)
    assert [record.status for record in records] == ["converted", "converted", "failed", "failed", "failed"]
    assert (records[0].info["faces"], records[3].line) == (1, 2)
    assert len(objrush.load(tmp_path / "out/b/x.rush").positions) == 3
    write(files[3], TRIANGLE)
    again = objrush.dask.convert(files, tmp_path / "out", client=client)
    assert [record.status for record in again] == ["skipped", "skipped", "failed", "converted", "failed"]


def test_a_killed_worker_costs_nothing(client, tmp_path):
    files = [write(tmp_path / f"{number}.obj", TRIANGLE) for number in range(20)]
    slow, workers, killed = files[7], list(client.run(os.getpid).values()), []
    slow.unlink()
    os.mkfifo(slow)

    def has_it_open(pid):
        return any(os.path.realpath(link) == str(slow) for link in Path(f"/proc/{pid}/fd").iterdir())

    def kill_its_reader():
        with open(slow, "wb"):
            while not killed:
                killed.extend(filter(has_it_open, workers))
            write(tmp_path / "whole", TRIANGLE).replace(slow)
            os.kill(killed[0], signal.SIGKILL)

    threading.Thread(target=kill_its_reader, daemon=True).start()
    records = objrush.dask.convert(files, tmp_path / "out", "ply", client=client)
    assert killed and all(record.status != "failed" for record in records) and records[7].info["faces"] == 1
    assert sorted(os.listdir(tmp_path / "out")) == sorted(f"{number}.ply" for number in range(20))


def test_a_file_that_kills_its_workers_fails_alone(tmp_path):
    def plant():
        read = objrush._native.convert
        objrush._native.convert = lambda source, *rest: (
            os.kill(os.getpid(), signal.SIGKILL) if source.name == "5.obj" else read(source, *rest)
        )

    files = [write(tmp_path / f"{number}.obj", TRIANGLE) for number in range(12)]
    # Every task is on the one worker when it dies, and Dask gives up on them all at once.
    impatient = {"distributed.scheduler.allowed-failures": 0, "distributed.scheduler.worker-saturation": "inf"}
    # On a busy machine the cluster would otherwise retire the worker while it restarts.
    impatient["distributed.deploy.lost-worker-timeout"] = "10m"
    with (
        dask.config.set(impatient),
        LocalCluster(n_workers=1, threads_per_worker=2, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.register_worker_callbacks(plant)
        records = objrush.dask.convert(files, tmp_path / "out", "ply", client=client)
    assert [record.input.name for record in records if record.status == "failed"] == ["5.obj"]
    assert "KilledWorker" in records[5].error and len(os.listdir(tmp_path / "out")) == 11


def test_tiles_of_any_format_share_an_origin_and_take_the_steps(client, tmp_path):
    files = [write(tmp_path / f"{x}.xyz", f"{x} 0 0\n{x} 0 0\n") for x in (612345, 619999)]
    records = objrush.dask.convert(
        files, tmp_path / "out", client=client, shared_origin=True, weld=True, memory=1 << 26
    )
    tiles = [objrush.load(record.output) for record in records]
    assert [(tile.origin[0], tile.positions[:, 0].tolist()) for tile in tiles] == [(612000, [345]), (612000, [7999])]


def statuses(records):
    return [record.status for record in records]


@pytest.mark.parametrize("has_attributes", [True, False])
def test_only_an_output_of_the_same_options_is_skipped(tmp_path, monkeypatch, has_attributes):
    if not has_attributes:
        monkeypatch.delattr(os, "setxattr", raising=False)
    files = [write(tmp_path / "a.obj", TRIANGLE)]
    output = write(tmp_path / "out/a.ply", "newer, but made by something else")
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp://", **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as own,
    ):

        def run(format="ply", **options):
            return statuses(objrush.dask.convert(files, tmp_path / "out", format, client=own, **options))[0]

        assert [run(), run(), run(threads=2, weld=None)] == ["converted", "skipped", "skipped"]
        assert [run(scale=2), run(scale=2)] == ["converted", "skipped"] and objrush.load(output).positions.max() == 2
        assert [run(asset_files={"a": data}) for data in (b"1", b"1", b"2")] == ["converted", "skipped", "converted"]
        assert [run("obj"), run("obj8")] == ["converted", "converted"]
        run()
        write(output, "changed")
        assert [run(), run(overwrite=True)] == ["converted", "converted"]


@pytest.mark.parametrize("names", [["west", "east", "near"], ["near", "west", "east"]])
def test_tiles_in_an_f32_format_take_the_origin_of_the_first_that_needs_one(client, tmp_path, names):
    places = {"west": (612345.671, 5432109.013), "east": (614345.671, 5432109.013), "near": (0, 0)}
    texts = {name: f"v {x} {y} 0\nv {x + 50} {y} 0\nv {x} {y + 50} 0\nf 1 2 3\n" for name, (x, y) in places.items()}
    for name, text in texts.items():
        write(tmp_path / f"{name}.obj", text)

    def run(names):
        files = [tmp_path / f"{name}.obj" for name in names]
        return statuses(objrush.dask.convert(files, tmp_path / "out", "stl", client=client))

    def tile(name):
        return objrush.load(tmp_path / f"out/{name}.stl")

    assert run(names) == ["converted"] * 3 and run(names) == ["skipped"] * 3
    assert [tile(name).origin for name in ["west", "east", "near"]] == [(612000, 5432000, 0)] * 2 + [None]
    assert tile("east").positions[0, 0] == pytest.approx(2345.671, abs=1e-3)
    assert run(["east", "west", "near"]) == ["converted", "converted", "skipped"]
    assert tile("west").origin == tile("east").origin == (614000, 5432000, 0)


def test_scans_become_laz_with_their_coordinate_system(client, tmp_path):
    files = [
        write(tmp_path / "a.xyz", "612345.5 5432109 231\n"),
        Path(__file__).parents[2] / "js/tests/fixtures/three.e57",
    ]
    records = objrush.dask.convert(files, tmp_path / "out", "laz", client=client, crs="EPSG:32632")
    infos = [objrush.info(record.output) for record in records]
    assert [(info["format"], info["positions"], info["epsg"]) for info in infos] == [
        ("las", 1, 32632),
        ("las", 3, 32632),
    ]


def test_no_output_replaces_an_input_or_leaves_the_output_folder(client, tmp_path):
    files = [write(tmp_path / "a.obj", TRIANGLE)]
    (record,) = objrush.dask.convert(files, tmp_path, "obj", client=client)
    assert (record.status, record.error) == ("failed", "the output would replace one of the inputs")
    with pytest.raises(ValueError, match="is not below root"):
        objrush.dask.convert(files, tmp_path / "out", root=tmp_path / "elsewhere", client=client)
