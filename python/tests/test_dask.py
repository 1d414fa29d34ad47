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
        read = objrush._read.convert
        objrush._read.convert = lambda source, *rest, **options: (
            os.kill(os.getpid(), signal.SIGKILL) if source.name == "5.obj" else read(source, *rest, **options)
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
    records = objrush.dask.convert(files, tmp_path / "out", client=client, shared_origin=True, weld=True)
    tiles = [objrush.load(record.output) for record in records]
    assert [(tile.origin[0], tile.positions[:, 0].tolist()) for tile in tiles] == [(612000, [345]), (612000, [7999])]
