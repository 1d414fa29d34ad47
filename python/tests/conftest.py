import signal

import pytest
from PIL import Image


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_raises():
    """A job in the background inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def flag(tmp_path):
    """A unit square whose texture is red above and blue below, beside a green square with no texture."""
    image = Image.new("RGB", (64, 64), "blue")
    image.paste("red", (0, 0, 64, 32))
    (tmp_path / "m").mkdir()
    image.save(tmp_path / "m/flag.png")
    (tmp_path / "m/a.mtl").write_text("newmtl flag\nKd 0.6 0.6 0.6\nmap_Kd flag.png\nnewmtl grass\nKd 0 1 0\n")
    positions = "".join(f"v {x} {y} 0\n" for y in (0, 1) for x in (0, 1, 2))
    faces = "usemtl flag\nf 1/1 2/2 5/3 4/4\nusemtl grass\nf 2/2 3/2 6/3 5/3\n"
    (tmp_path / "flag.obj").write_text(f"mtllib m/a.mtl\n{positions}vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n{faces}")
    return tmp_path / "flag.obj"
