import os
import signal
import threading
from pathlib import Path

import objrush
import objrush.dask
import pytest
from distributed import Client, LocalCluster

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=3, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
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
