"""Has trimesh write glTF scenes, and checks that the command in $OBJRUSH reads them as trimesh does."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import trimesh
from PIL import Image

BINARY = os.environ.get("OBJRUSH", Path(__file__).parents[2] / "target/release/objrush")


def convert(source, output, *options):
    done = subprocess.run([BINARY, "convert", source, output, *options], capture_output=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return output


def arrays_of(source, *options):
    return safetensors.numpy.load_file(convert(source, source.with_suffix(".rush"), *options))


def save(scene, folder, form):
    if form == "glb":
        scene.export(folder / "scene.glb")
        return folder / "scene.glb"
    for name, contents in trimesh.exchange.gltf.export_gltf(scene, embed_buffers=form == "embedded").items():
        (folder / name).write_bytes(contents)
    return folder / "model.gltf"


def random_scene(seed):
    """Nested nodes that share meshes, with rotations, uneven scales and mirrors."""
    random = np.random.default_rng(seed)
    scene = trimesh.Scene()
    scene.geometry.update(box=trimesh.creation.box(), ball=trimesh.creation.icosphere(2))
    parents = [scene.graph.base_frame]
    for number in range(8):
        matrix = trimesh.transformations.compose_matrix(
            scale=random.uniform(0.5, 2, 3) * random.choice([1, 1, -1], 3),
            angles=random.uniform(-3, 3, 3),
            translate=random.uniform(-20, 20, 3),
        )
        parent = parents[random.integers(len(parents))]
        scene.graph.update(f"node{number}", parent, matrix=matrix, geometry=["box", "ball"][number % 2])
        parents.append(f"node{number}")
    return scene


def centres_and_normals(triangles):
    """They do not depend on which corner comes first, but they do on the winding."""
    rows = np.hstack([triangles.mean(axis=1), trimesh.triangles.cross(triangles)])
    return rows[np.argsort(rows[:, :3] @ [1, np.pi, np.e])]


@pytest.mark.parametrize("form", ["glb", "embedded", "separate"])
@pytest.mark.parametrize("seed", range(3))
def test_a_scene_is_placed_as_trimesh_places_it(tmp_path, seed, form):
    path = save(random_scene(seed), tmp_path, form)
    arrays = arrays_of(path, "--precision", "f64")
    ours = arrays["positions"][arrays["position_indices"]].reshape(-1, 3, 3)
    theirs = trimesh.load_scene(path, process=False).to_mesh().triangles
    np.testing.assert_allclose(centres_and_normals(ours), centres_and_normals(theirs), atol=1e-6)


@pytest.mark.parametrize("form", ["glb", "embedded", "separate"])
def test_a_texture_shows_where_trimesh_shows_it(tmp_path, form):
    random = np.random.default_rng(1)
    pixels = random.integers(0, 256, (8, 8, 3), dtype=np.uint8)
    ball = trimesh.creation.icosphere(1)
    # At the centres of pixels, filtering changes nothing.
    texels = random.integers(0, 8, (len(ball.vertices), 2))
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=Image.fromarray(pixels))
    ball.visual = trimesh.visual.TextureVisuals(uv=(texels + 0.5) / 8, material=material)
    path = save(trimesh.Scene(ball), tmp_path, form)
    theirs = trimesh.load_mesh(path, process=False)
    np.testing.assert_allclose(arrays_of(path)["texcoords"], theirs.visual.uv, atol=1e-6)
    baked = trimesh.load_mesh(convert(path, tmp_path / "baked.ply", "--bake-colors"), process=False)
    np.testing.assert_array_equal(baked.visual.vertex_colors[:, :3], pixels[7 - texels[:, 1], texels[:, 0]])


def test_a_cloud_has_its_points_and_its_linear_colours_become_srgb(tmp_path):
    random = np.random.default_rng(2)
    cloud = trimesh.PointCloud(random.normal(size=(50_000, 3)), random.integers(0, 256, (50_000, 4), dtype=np.uint8))
    path = save(trimesh.Scene(cloud), tmp_path, "glb")
    (theirs,) = trimesh.load_scene(path).geometry.values()
    arrays = arrays_of(path)
    np.testing.assert_array_equal(arrays["positions"], theirs.vertices)
    linear = theirs.colors[:, :3] / 255
    srgb = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    np.testing.assert_allclose(arrays["colors"], srgb, atol=1e-5)
