#!/usr/bin/env python3
"""Writes the files that the manual's examples read. It needs Pillow.

survey.zip   a drone survey: an OBJ in map coordinates, its material library and two textures
scan.obj     a bumpy ball with texture coordinates and normals, beside scan.mtl and scan.png
scan.ply     the same ball with vertex colours and an intensity
tiles/       the survey's ground as two PLY files that share an edge
models/      three small OBJ files
"""

import argparse
import io
import math
import struct
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

Point = tuple[float, float, float]
Triangle = tuple[int, int, int]
Color = tuple[int, int, int]

# The site is a square in UTM coordinates, with a vertex every 1.5 m.
EASTING, NORTHING, SIDE, CELLS = 512345.125, 5412678.375, 300, 200
# A cone of gravel stands on a level pad. Its true volume is 7,854 cubic metres.
PILE_CENTRE, PILE_RADIUS, PILE_HEIGHT = (90, 90), 25, 12
PAD_RADIUS, PAD_HEIGHT = 45, 212
TEXTURE_SIZE = (256, 512)


def grid_triangles(columns: int, rows: int) -> Iterator[Triangle]:
    """Two triangles for each cell of a grid whose vertices are numbered row by row."""
    for row in range(rows):
        for column in range(columns):
            below = row * (columns + 1) + column
            above = below + columns + 1
            yield below, below + 1, above + 1
            yield below, above + 1, above


def ground_height(x: float, y: float) -> float:
    """The height at a point that is given in metres from the site's south-west corner."""
    distance = math.dist((x, y), PILE_CENTRE)
    if distance < PAD_RADIUS:
        return PAD_HEIGHT + PILE_HEIGHT * max(0, 1 - distance / PILE_RADIUS)
    hills = 4 + 7 * math.sin(x / 37) * math.cos(y / 29) + 0.4 * math.sin(x / 5 + y / 7)
    return PAD_HEIGHT + hills * min(1, (distance - PAD_RADIUS) / 40)


def ground_color(x: float, y: float) -> Color:
    distance = math.dist((x, y), PILE_CENTRE)
    if distance < PILE_RADIUS:
        return 196, 170, 120
    if distance < PAD_RADIUS or abs(y - PILE_CENTRE[1]) < 4:
        return 130, 130, 134
    return 70, round(130 + 4 * (ground_height(x, y) - PAD_HEIGHT)), 60


def ground_positions(columns: range) -> list[Point]:
    step = SIDE / CELLS
    places = [(column * step, row * step) for row in range(CELLS + 1) for column in columns]
    return [(EASTING + x, NORTHING + y, ground_height(x, y)) for x, y in places]


def ground_texture(half: int) -> bytes:
    """A PNG of the western (0) or the eastern (1) half of the site."""
    width, height = TEXTURE_SIZE
    image = Image.new("RGB", TEXTURE_SIZE)
    for row in range(height):
        for column in range(width):
            image.putpixel((column, row), ground_color(SIDE / 2 * (half + column / width), SIDE * (1 - row / height)))
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def write_survey(path: Path) -> None:
    """Each half of the site has its own texture and texture coordinates, so a seam runs down the middle."""
    names, columns = ("west", "east"), CELLS // 2
    lines = ["mtllib survey.mtl"]
    lines += [f"v {x:.3f} {y:.3f} {z:.3f}" for x, y, z in ground_positions(range(CELLS + 1))]
    for half, name in enumerate(names):
        places = [(column, row) for row in range(CELLS + 1) for column in range(columns + 1)]
        lines += [f"vt {column / columns:.4f} {row / CELLS:.4f}" for column, row in places]
        lines.append(f"usemtl {name}")
        corners = [
            f"{row * (CELLS + 1) + half * columns + column + 1}/{half * len(places) + number + 1}"
            for number, (column, row) in enumerate(places)
        ]
        lines += [f"f {corners[a]} {corners[b]} {corners[c]}" for a, b, c in grid_triangles(columns, CELLS)]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("survey.obj", "\n".join(lines) + "\n")
        archive.writestr("survey.mtl", "".join(f"newmtl {name}\nKd 1 1 1\nmap_Kd {name}.png\n" for name in names))
        for half, name in enumerate(names):
            archive.writestr(f"{name}.png", ground_texture(half))


def write_ply(
    path: Path, properties: Sequence[str], row_format: str, rows: Sequence[Sequence[float]], faces: Sequence[Triangle]
) -> None:
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"]
    header += [f"property {name}" for name in properties]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header", ""]
    vertex_data = b"".join(struct.pack(row_format, *row) for row in rows)
    face_data = b"".join(struct.pack("<B3i", 3, *face) for face in faces)
    path.write_bytes("\n".join(header).encode() + vertex_data + face_data)


def write_tiles(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    columns = CELLS // 2
    faces = list(grid_triangles(columns, CELLS))
    for name, first in (("west", 0), ("east", columns)):
        positions = ground_positions(range(first, first + columns + 1))
        write_ply(folder / f"{name}.ply", ["double x", "double y", "double z"], "<3d", positions, faces)


def ball(segments: int) -> tuple[list[Point], list[Triangle]]:
    """A closed, bumpy ball around 0: rings of vertices from south to north, and then the two poles."""
    rings = segments // 2 - 1
    positions: list[Point] = []
    for ring in range(rings):
        latitude = math.pi * ((ring + 1) / (rings + 1) - 0.5)
        for segment in range(segments):
            longitude = math.tau * segment / segments
            radius = 1 + 0.08 * math.sin(5 * longitude) * math.sin(6 * latitude) * math.cos(latitude)
            across = radius * math.cos(latitude)
            positions.append((across * math.sin(longitude), radius * math.sin(latitude), across * math.cos(longitude)))
    south, north, last_ring = len(positions), len(positions) + 1, len(positions) - segments
    positions += [(0, -1, 0), (0, 1, 0)]

    faces: list[Triangle] = []
    for left in range(segments):
        right = (left + 1) % segments
        faces += [(south, right, left), (north, last_ring + left, last_ring + right)]
        for below in range(0, last_ring, segments):
            above = below + segments
            faces += [(below + left, below + right, above + right), (below + left, above + right, above + left)]
    return positions, faces


def write_scan(folder: Path) -> None:
    positions, faces = ball(96)
    lines = ["mtllib scan.mtl", "o ball", "usemtl stone"]
    for x, y, z in positions:
        length = math.hypot(x, y, z)
        lines += [f"v {x:.6f} {y:.6f} {z:.6f}", f"vt {0.5 + x / 2.2:.4f} {0.5 + y / 2.2:.4f}"]
        lines.append(f"vn {x / length:.4f} {y / length:.4f} {z / length:.4f}")
    lines += ["f " + " ".join(f"{index + 1}/{index + 1}/{index + 1}" for index in face) for face in faces]
    (folder / "scan.obj").write_text("\n".join(lines) + "\n")
    (folder / "scan.mtl").write_text("newmtl stone\nKd 1 1 1\nmap_Kd scan.png\n")
    Image.radial_gradient("L").convert("RGB").save(folder / "scan.png")

    properties = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue", "float intensity"]
    rows = [(*point, *(round(128 + 100 * value) for value in point), math.hypot(*point)) for point in positions]
    write_ply(folder / "scan.ply", properties, "<3f3Bf", rows, faces)


def write_models(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, segments in (("boulder", 32), ("pebble", 16), ("rock", 24)):
        positions, faces = ball(segments)
        lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in positions]
        lines += [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in faces]
        (folder / f"{name}.obj").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the files go; it is made if it does not exist")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    write_survey(folder / "survey.zip")
    write_scan(folder)
    write_tiles(folder / "tiles")
    write_models(folder / "models")


if __name__ == "__main__":
    main()
