import copy
import io
import json
import operator
import pickle
import re

import numpy as np
import objrush
import pytest
import trimesh
from objrush import Mesh

SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]


def sphere(**more):
    ball = trimesh.creation.icosphere(4)
    return Mesh.from_arrays(ball.vertices, ball.faces, **more)


@pytest.mark.parametrize(
    "edit",
    [
        lambda mesh: operator.setitem(mesh.arrays, "positions", mesh.positions * 2),
        lambda mesh: mesh.arrays.pop("texcoords"),
        lambda mesh: mesh.materials[0].update(Ns=3),
        lambda mesh: operator.setitem(mesh.materials[0]["Kd"], 0, 1),
        lambda mesh: mesh.materials.append({}),
        lambda mesh: operator.setitem(mesh.position_properties, "heat", 1),
        *(lambda mesh, name=name: setattr(mesh, name, None) for name in ["arrays", "materials", "origin", "positions"]),
        *(lambda mesh, name=name: setattr(mesh, name, None) for name in ["crs", "triangles", "bounds"]),
    ],
)
def test_an_edit_raises(flag, edit):
    with pytest.raises((TypeError, AttributeError), match="from_arrays"):
        edit(objrush.load(flag))


def test_copies_can_be_edited_and_built_from(flag, tmp_path):
    mesh = objrush.load(flag)
    materials = copy.deepcopy(mesh.materials)
    materials[1]["Kd"][0] = 0.5
    assert json.loads(json.dumps(mesh.materials))[1]["Kd"] == [0, 1, 0]
    arrays = {name: mesh.arrays[name] for name in ["face_sizes", "texcoords", "texcoord_indices"]}
    parts = {"materials": materials, "face_materials": [0, 1], "assets": tmp_path / "m", **arrays}
    Mesh.from_arrays(mesh.positions, mesh.position_indices, **parts).save(tmp_path / "new.obj")
    saved = objrush.load(tmp_path / "new.obj")
    assert saved.materials[1]["Kd"] == [0.5, 1, 0] and saved.find_texture(0).samefile(tmp_path / "m/flag.png")
    assert saved.runs("material") == mesh.runs("material")
    assert all(np.array_equal(saved.arrays[name], array) for name, array in arrays.items())


def test_from_arrays_takes_polygons_colours_and_properties():
    colors = np.array([[255, 0, 0, 51]] * 4, np.uint8)
    properties = {"position_properties": {'a "b"': np.arange(4, dtype=">i2")}, "face_properties": {"on": [True, False]}}
    mesh = Mesh.from_arrays(
        np.asfortranarray(SQUARE, np.float32), [[0, 1, 2, 3], [0, 1, 2]], colors=colors, **properties
    )
    assert (mesh.positions.dtype, mesh.positions.tolist(), mesh.face_sizes.tolist()) == (np.float32, SQUARE, [4, 3])
    assert (mesh.colors[0].tolist(), mesh.alphas[0]) == ([1, 0, 0], np.float32(0.2))
    assert (mesh.position_properties['a "b"'].tolist(), mesh.face_properties["on"].tolist()) == ([0, 1, 2, 3], [1, 0])
    cloud = Mesh.from_arrays(SQUARE, normals=[[0, 0, 1]] * 4, origin=(5, 0, 0))
    assert (cloud.positions.dtype, cloud.normals.shape, cloud.origin, cloud.format) == (
        np.float64,
        (4, 3),
        (5, 0, 0),
        None,
    )
    assert Mesh.from_arrays([]).arrays == {}


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("positions must have the shape [N, 3], not [1, 2]", {"positions": [[0, 0]]}),
        ("there is no argument colours", {"colours": SQUARE}),
        ("faces holds 4, but positions has 4", {"faces": [[0, 1, 4]]}),
        ("faces holds -1", {"faces": [[0, 1, -1]]}),
        ("faces holds 4294967296", {"faces": [[0, 1, 1 << 32]]}),
        ("faces must hold integers", {"faces": [[0, 1, 2.5]]}),
        ("face 1 of faces has fewer", {"faces": [[0, 1, 2], [0, 1]]}),
        ("face_sizes adds up to 3", {"faces": [0, 1, 2, 3], "face_sizes": [3]}),
        ("normals has 1 rows, but positions has 4", {"normals": [[0, 0, 1]]}),
        ("texcoord_indices has 1 corners", {"faces": [[0, 1, 2]], "texcoords": [[0, 0]], "texcoord_indices": [0]}),
        ("colors that are integers", {"colors": [[0, 0, 300]] * 4}),
        ("position_properties['a'] must have the shape [4]", {"position_properties": {"a": [1]}}),
        ('materials[0]["Kd"] must be 3 finite', {"materials": [{"name": "a", "Kd": [1]}]}),
        ('materials[0]["name"] must be one line', {"materials": [{"name": "a\nv 0 0 0"}]}),
        ("face_materials holds 1", {"faces": [[0, 1, 2]], "materials": [{"name": "a"}], "face_materials": [1]}),
    ],
)
def test_from_arrays_names_the_fault(words, arguments):
    with pytest.raises((TypeError, ValueError), match=re.escape(words)):
        Mesh.from_arrays(**{"positions": SQUARE, **arguments})


@pytest.mark.parametrize("format", ["ply", "stl", "glb", "obj"])
def test_trimesh_reads_what_is_saved(format, tmp_path):
    mesh, file = sphere(), io.BytesIO()
    mesh.save(tmp_path / f"a.{format}")
    mesh.save(file, format)
    file.seek(0)
    for read in [trimesh.load_mesh(tmp_path / f"a.{format}"), trimesh.load_mesh(file, format)]:
        assert read.volume == pytest.approx(mesh.measure()["volume"], rel=1e-5)


def test_normalising_fits_the_cube_or_the_sphere(flag):
    mesh = objrush.load(flag, origin=(7, 0, 0))
    cube = mesh.normalized()
    assert (cube.positions.min(0).tolist(), cube.positions.max(0).tolist()) == ([-0.5, -0.25, 0], [0.5, 0.25, 0])
    assert (cube.origin, cube.positions.dtype, cube.find_texture(0)) == (None, np.float32, mesh.find_texture(0))
    assert np.linalg.norm(mesh.normalized("sphere").positions, axis=1).max() == pytest.approx(1)
    odd = Mesh.from_arrays([[3, 3, 3], [np.inf, 0, 0]]).normalized("sphere")
    assert odd.positions[0].tolist() == [0, 0, 0] and np.isinf(odd.positions[1, 0])
    assert mesh.with_positions(mesh.positions * 2).measure()["area"] == 8


def test_samples_depend_on_the_seed_alone():
    mesh = sphere()
    cloud = mesh.sample(100_001, seed=1)
    assert np.array_equal(cloud.positions, mesh.sample(100_001, seed=1, threads=1).positions)
    assert not np.array_equal(cloud.positions, mesh.sample(100_001, seed=2).positions)
    assert not np.array_equal(mesh.sample(9).positions, mesh.sample(9).positions)
    assert np.allclose(np.linalg.norm(cloud.positions, axis=1), 1, atol=2e-3) and list(cloud.arrays) == [
        "positions",
        "normals",
    ]
    assert np.allclose(cloud.normals, cloud.positions, atol=0.06) and len(mesh.sample(0).positions) == 0
    assert np.abs(cloud.positions[:1000].mean(0)).max() < 0.08


def test_samples_are_even_whatever_the_triangles():
    # The unit square as a fan of very unequal triangles, among faces that have no area.
    rim = [[1, y**3, 0] for y in np.linspace(0, 1, 9000)] + [[0, 1, 0]]
    fan = [[0, index, index + 1] for index in range(2, len(rim) + 1)]
    mesh = Mesh.from_arrays([[0, 0, 0], [np.nan, 0, 0], *rim], [[0, 1, 2], *fan, [0, 2, 2]])
    x, y, _ = mesh.sample(100_000, seed=0).positions.T
    counts = np.histogram2d(x, y, bins=10, range=[[0, 1], [0, 1]])[0]
    # Independent points would have a deviation of 32.
    assert counts.sum() == 100_000 and counts.std() < 25
    with pytest.raises(ValueError, match="no surface"):
        Mesh.from_arrays(SQUARE).sample(5)


def test_samples_have_the_colours_of_textures_and_materials(flag):
    cloud = objrush.load(flag, origin=(0, 0, 1)).sample(2000, seed=0)
    x, y, _ = cloud.positions.T
    assert cloud.origin == (0, 0, 1) and (cloud.normals == [0, 0, 1]).all() and not len(cloud.alphas)
    for where, color in [
        (x > 1, [0, 1, 0]),
        ((x < 1) & (abs(y - 0.75) < 0.2), [1, 0, 0]),
        ((x < 1) & (abs(y - 0.25) < 0.2), [0, 0, 1]),
    ]:
        assert where.sum() > 300 and np.allclose(cloud.colors[where], color, atol=1e-3)


def test_samples_have_vertex_colours_normals_and_properties():
    properties = {"position_properties": {"corner": np.arange(4)}, "face_properties": {"half": [5, 6]}}
    mesh = Mesh.from_arrays(SQUARE, [[0, 1, 2], [0, 2, 3]], colors=SQUARE, normals=[[0, 3, 0]] * 4, **properties)
    cloud = mesh.sample(500, seed=0)
    x, y, _ = cloud.positions.T
    assert np.allclose(cloud.colors, cloud.positions, atol=1e-6) and (cloud.normals == [0, 1, 0]).all()
    assert np.array_equal(cloud.position_properties["half"], np.where(x > y, 5, 6))
    assert set(cloud.position_properties["corner"][(x > 0.8) & (y < 0.2)]) == {1}
    tinted = Mesh.from_arrays(
        SQUARE, [[0, 1, 2]], face_properties=dict(red=np.uint8([255]), green=np.uint8([0]), blue=np.uint8([51]))
    )
    assert np.allclose(tinted.sample(5).colors, [1, 0, 0.2])


def test_trimesh_gets_the_textures(flag):
    def color_at(surface, triangle, weights):
        uv = np.array(weights) @ surface.visual.uv[surface.faces[triangle]]
        material = surface.visual.material
        return trimesh.visual.uv_to_color([uv], material.baseColorTexture)[0, :3].tolist()

    both = objrush.load(flag).to_trimesh()
    one = objrush.load(flag, crop=[-1, -1, -1, 1, 2, 1]).to_trimesh()
    assert one.visual.material.baseColorTexture.size == (64, 64) and both.area == 2
    for surface in [one, both]:
        assert [color_at(surface, triangle, [1 / 3] * 3) for triangle in (0, 1)] == [[0, 0, 255], [255, 0, 0]]
    assert color_at(both, 2, [1 / 3] * 3) == [0, 255, 0]
    (flag.parent / "m/a.mtl").write_text("newmtl flag\nKd 0.2 1 1\nmap_Kd flag.png\n")
    assert color_at(objrush.load(flag).to_trimesh(), 1, [1 / 3] * 3) == [124, 0, 0]
    (flag.parent / "m/flag.png").write_bytes(b"no image")
    with pytest.warns(UserWarning, match="flag.png"):
        assert objrush.load(flag).to_trimesh().area == 2


def test_every_step_is_a_keyword(tmp_path):
    sphere().save(tmp_path / "a.stl")
    assert objrush.info(tmp_path / "a.stl", measure=True, weld=True)["measures"]["watertight"]
    small = objrush.load(tmp_path / "a.stl", weld=True, simplify="10%", scale=2, memory=64 << 20, scratch=tmp_path)
    assert 400 < len(small.position_indices) / 3 <= 512 and small.measure()["volume"] == pytest.approx(33, rel=0.05)
    assert len(sphere().reshaped(simplify=100).position_indices) <= 300
    assert len(sphere().reshaped(max_error=0.05).position_indices) < 3000
    assert Mesh.from_arrays([[1, 2, 3]]).reshaped(up="z", to_up="y").positions.tolist() == [[1, 3, -2]]
    assert objrush.load(tmp_path / "a.stl", crop=[[5, 5, 5], [6, 6, 6]]).warnings[-1].kind == "empty-crop"
    objrush.merge([tmp_path / "a.stl"] * 2, tmp_path / "b.ply", weld=True)
    assert objrush.info(tmp_path / "b.ply")["faces"] == 10240
    assert Mesh.merged({"big": sphere(), "small": small}).runs("object")[1].name == "small"
    with pytest.raises(objrush.Error, match="reshap"):
        next(objrush.stream(tmp_path / "a.stl", weld=True))


def test_small_models_and_tiles(tmp_path):
    sphere().save(tmp_path / "a.glb", max_size=9000, compress=True, unlit=True)
    assert 4000 < (tmp_path / "a.glb").stat().st_size <= 9000
    assert 100 < len(objrush.load(tmp_path / "a.glb").triangles) < len(sphere().triangles)
    sphere().save(tmp_path / "site", format="3dtiles", crs="ENU:0,0", height_offset=40)
    root = json.loads((tmp_path / "site/tileset.json").read_text())["root"]
    assert np.allclose(root["transform"][12:15], [6_378_177, 0, 0], rtol=0, atol=1e-3)
    assert len(objrush.load(tmp_path / "site" / root["content"]["uri"]).triangles) == len(sphere().triangles)


def test_writing_options_reach_the_writers(flag, tmp_path):
    objrush.convert(flag, tmp_path / "a.glb", max_texture=8, double_sided=True, nodes="none")
    materials = [part.visual.material for part in trimesh.load_scene(tmp_path / "a.glb").geometry.values()]
    assert materials[0].baseColorTexture.size == (8, 8) and materials[0].doubleSided
    objrush.load(flag).save(tmp_path / "a.ply", bake_colors=True)
    assert [0, 1, 0] in objrush.load(tmp_path / "a.ply").colors.tolist()
    text = "mtllib 木.mtl\nusemtl 木\n".encode("shift_jis")
    mesh = objrush.load(text, encoding="shift_jis", asset_files={"木.mtl": "newmtl 木\nNs 3".encode("shift_jis")})
    assert (mesh.materials[0]["name"], mesh.materials[0]["Ns"]) == ("木", 3)


def test_triangles_and_bounds(flag):
    mesh = objrush.load(flag)
    assert (mesh.triangles.shape, mesh.triangles.dtype) == ((4, 3), np.uint32)
    assert trimesh.Trimesh(mesh.positions, mesh.triangles).area == 2
    ball = sphere()
    assert np.shares_memory(ball.triangles, ball.position_indices)
    odd = Mesh.from_arrays([[1, 5, 3], [np.nan, 0, 0], [2, 4, 3]], origin=(7, 0, 0))
    assert (odd.bounds.tolist(), odd.triangles.shape) == ([[1, 4, 3], [2, 5, 3]], (0, 3))
    assert Mesh.from_arrays([]).bounds is None


def test_masks_select_faces_and_points(flag):
    mesh = objrush.load(flag)
    left = mesh.select_faces([True, False])
    assert (left.bounds[1].tolist(), left.runs("material")) == ([1, 1, 0], [(0, 1, "flag")])
    assert left.read_texture(0) == mesh.read_texture(0)
    right = mesh.select_points(mesh.positions[:, 0] > 0)
    assert (len(right.positions), right.runs("material")) == (4, [(0, 1, "grass")])
    cloud = Mesh.from_arrays(SQUARE, normals=SQUARE, position_properties={"class": np.uint8([2, 6, 2, 6])})
    ground = cloud.select_points(cloud.position_properties["class"] == 2)
    assert ground.positions.tolist() == ground.normals.tolist() == SQUARE[::2]
    with pytest.raises(TypeError, match="mask must hold booleans"):
        cloud.select_points([0, 1, 1, 0])
    with pytest.raises(ValueError, match=re.escape("mask must have the shape [2], not [4]")):
        mesh.select_faces(np.ones(len(mesh.triangles), bool))


def test_the_coordinate_system_stays_until_the_mesh_is_normalised():
    mesh = sphere(crs=32632)
    derived = [mesh.sample(3), mesh.select_points(mesh.positions[:, 0] > 0), pickle.loads(pickle.dumps(mesh))]
    assert [own.crs for own in derived] == ["EPSG:32632"] * 3
    assert mesh.normalized().crs is None and sphere().crs is None
    with pytest.raises(ValueError, match="crs must be a code"):
        sphere(crs="Earth")


def test_from_trimesh_keeps_colours_normals_and_attributes():
    box = trimesh.creation.box()
    plain = Mesh.from_trimesh(trimesh.Trimesh(box.vertices, box.faces, vertex_attributes={"heat": np.arange(8)}))
    assert np.array_equal(plain.triangles, box.faces) and np.array_equal(plain.positions, box.vertices)
    assert plain.arrays.keys() == {"positions", "position_indices", "position_property.heat"}
    made = trimesh.Trimesh(box.vertices, box.faces, vertex_normals=box.vertex_normals, vertex_colors=[255, 0, 0])
    red = Mesh.from_trimesh(made)
    assert (red.colors == [1, 0, 0]).all() and not len(red.alphas) and np.allclose(red.normals, box.vertex_normals)
    box.visual.face_colors = [0, 0, 255, 51]
    assert Mesh.from_trimesh(box).to_trimesh().visual.face_colors.tolist() == [[0, 0, 255, 51]] * 12
    assert Mesh.from_trimesh(trimesh.PointCloud(SQUARE, colors=[0, 255, 0])).colors.tolist() == [[0, 1, 0]] * 4
    assert Mesh.from_trimesh(trimesh.PointCloud(SQUARE)).arrays.keys() == {"positions"}
    with pytest.raises(TypeError, match="not list"):
        Mesh.from_trimesh([])


def test_from_trimesh_places_a_scene_and_keeps_its_textures(flag, tmp_path):
    objrush.convert(flag, tmp_path / "a.glb")
    scene = trimesh.load_scene(tmp_path / "a.glb")
    scene.apply_translation([0, 0, 5])
    mesh = pickle.loads(pickle.dumps(Mesh.from_trimesh(scene)))
    assert mesh.bounds.tolist() == [[0, 0, 5], [2, 1, 5]]
    cloud = mesh.sample(500, seed=0)
    x, y, _ = cloud.positions.T
    assert np.allclose(cloud.colors[(x < 1) & (abs(y - 0.75) < 0.2)], [1, 0, 0], atol=1e-3)
    assert np.allclose(cloud.colors[x > 1], [0, 1, 0], atol=1e-3)


def test_the_arrays_of_a_loaded_mesh_build_it_again():
    names = ["face_sizes", "texcoords", "texcoord_indices", "normals", "normal_indices", "colors"]
    for text in [b"v 1 2 3\nvn 0 0 1\n", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"]:
        mesh = objrush.load(text)
        copy = Mesh.from_arrays(mesh.positions, mesh.position_indices, **{name: getattr(mesh, name) for name in names})
        assert all(np.array_equal(getattr(copy, name), getattr(mesh, name)) for name in names)
