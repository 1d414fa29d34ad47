"""Results are right with no options, and an option that is given is obeyed or refused."""

import io

import numpy as np
import objrush
import pytest
from objrush import Mesh, _options

TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nvn 0 0 1\nf 1//1 2//1 3//1\n"
CORNERS = np.array([[612345.671, 5432109.013, 231], [612346.671, 5432109.013, 231], [612345.671, 5432110.013, 231]])
SURVEY = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS).encode() + b"f 1 2 3\n"


def test_map_coordinates_keep_their_digits():
    for options in [{}, {"precision": "auto"}]:
        assert np.array_equal(objrush.load(SURVEY, **options).positions, CORNERS)
        assert objrush.load(TRIANGLE, **options).positions.dtype == np.float32
    buffers = objrush.load(SURVEY).buffers()
    assert buffers.positions.dtype == np.float32 and np.abs(buffers.positions + buffers.origin - CORNERS).max() < 1e-4
    assert objrush.load(TRIANGLE).buffers().origin is None
    for options in [{}, {"origin": "auto"}]:
        assert np.abs(objrush.load(SURVEY, **options).to_trimesh().vertices - CORNERS).max() < 1e-4


def test_samples_of_a_far_mesh_lie_on_it():
    x, y, z = (objrush.load(SURVEY).sample(1000, seed=0).positions - CORNERS[0]).T
    assert len(set(y)) == 1000 and (z == 0).all() and min(x.min(), y.min()) >= 0 and (x + y).max() < 1 + 1e-8


def test_saving_and_reshaping_obey_precision_origin_and_without():
    options = {"origin": (1, 0, 0), "precision": "f64", "without": ["normals"]}
    mesh, file = objrush.load(TRIANGLE), io.BytesIO()
    mesh.save(file, "dump", **options)
    for made in [objrush.load(file.getvalue()), mesh.reshaped(**options)]:
        assert (made.origin, made.positions.dtype, made.positions[0, 0], len(made.normals)) == ((1, 0, 0), "f8", -1, 0)


def test_a_load_turns_map_coordinates_from_z_up():
    assert objrush.load(SURVEY, to_up="y").positions[0].tolist() == [612345.671, 231, -5432109.013]


@pytest.mark.parametrize(
    ("keywords", "call"),
    [
        (_options.Loading, lambda mesh, **own: objrush.load(TRIANGLE, **own)),
        (_options.Loading, lambda mesh, **own: objrush.info(TRIANGLE, measure=True, **own)),
        (_options.Reading, lambda mesh, **own: objrush.info(TRIANGLE, **own)),
        (_options.Reading, lambda mesh, **own: objrush.check(TRIANGLE, **own)),
        (_options.Reading, lambda mesh, **own: list(objrush.stream(TRIANGLE, **own))),
        (_options.Previewing, lambda mesh, **own: objrush.preview(TRIANGLE, "unused.png", **own)),
        (_options.Options, lambda mesh, **own: objrush.convert(TRIANGLE, "unused.ply", **own)),
        (_options.Options, lambda mesh, **own: objrush.merge([], "unused.ply", **own)),
        (_options.Saving, lambda mesh, **own: mesh.save("unused.ply", **own)),
        (_options.Saving, lambda mesh, **own: mesh.save(io.BytesIO(), "ply", **own)),
        (_options.Reshaping, Mesh.reshaped),
        (_options.Reshaping, Mesh.measure),
        (_options.Drawing, Mesh.preview),
        (_options.Control, Mesh.buffers),
        (_options.Spilling, lambda mesh, **own: Mesh.merged([mesh], **own)),
        (_options.Spilling, lambda mesh, **own: mesh.select_faces([True], **own)),
        (_options.Spilling, lambda mesh, **own: mesh.sample(1, **own)),
        (_options.Spilling, Mesh.normalized),
    ],
)
def test_each_call_takes_the_keywords_of_its_type_and_no_others(keywords, call):
    mesh = objrush.load(TRIANGLE)
    steps = {"crop": [0, 0, 0, 1, 1, 1], "weld": True, "simplify": 1, "max_error": 1, "scale": 2, "to_up": "y"}
    for name in _options.Options.__optional_keys__:
        if name in keywords.__optional_keys__:
            with pytest.raises((TypeError, ValueError), match=f"^{name} must be"):
                call(mesh, **{name: object()})
        else:
            with pytest.raises((TypeError, objrush.Error), match=f"not (take )?{name}|cannot reshape"):
                call(mesh, **{name: steps.get(name, True)})


def test_other_positions_get_normals_to_match():
    # A roof: the first two faces share their normals, and the ridge to the third is hard.
    text = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 1 0 -1\nvn 0 0 1\nvn 1 0 0\n"
    mesh = objrush.load(text + b"f 1//1 2//1 3//1\nf 1//1 3//1 4//1\nf 2//2 5//2 3//2\n")
    turned = mesh.with_positions(mesh.positions[:, [2, 0, 1]])
    assert turned.normals[turned.normal_indices].tolist() == [[1, 0, 0]] * 6 + [[0, 1, 0]] * 3
    cloud = Mesh.from_arrays([[0, 0, 0]], normals=[[0, 0, 1]])
    assert not len(cloud.with_positions([[1, 0, 0]]).normals) and cloud.normalized().normals.tolist() == [[0, 0, 1]]
    assert not len(objrush.load(SURVEY).with_positions(CORNERS).normals)


def test_material_colours_are_linear_in_trimesh_and_in_samples():
    library = {"a.mtl": b"newmtl grey\nKd 0.5 0.5 0.5\nnewmtl glass\nKd 0 0 255\nd 0.2\n"}
    start = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl grey\n"
    for face in [b"f 1 2 3\n", b"f 1/1 2/1 3/1\n"]:
        mesh = objrush.load(start + face + b"usemtl glass\n" + face, asset_files=library)
        assert mesh.to_trimesh().visual.face_colors.tolist() == [[188, 188, 188, 255], [0, 0, 255, 51]]
    grey = objrush.load(start + b"f 1/1 2/1 3/1\n", asset_files=library)
    assert grey.to_trimesh().visual.material.baseColorFactor.tolist() == [128, 128, 128, 255]
    assert np.allclose(grey.sample(5).colors * 255, 187.5, atol=0.6)


def test_trimesh_gets_the_colours_of_faces():
    channels = {name: np.uint8([10, 20, 30]) for name in ["red", "green", "blue"]}
    parts = {"face_properties": channels, "materials": [{"name": "a"}, {"name": "b"}], "face_materials": [0, 1, 0]}
    made = Mesh.from_arrays(CORNERS, [[0, 1, 2], [1, 2, 0], [2, 0, 1]], **parts).to_trimesh()
    assert dict(zip(made.faces[:, 0], made.visual.face_colors[:, 0], strict=True)) == {0: 10, 1: 20, 2: 30}


def test_a_matrix_moves_positions_normals_and_the_origin():
    turn = [[0, 0, 2, 10], [2, 0, 0, 0], [0, 2, 0, 0], [0, 0, 0, 1]]
    moved = objrush.load(TRIANGLE).transformed(turn)
    assert (moved.positions.tolist(), moved.normals.tolist()) == ([[10, 0, 0], [10, 2, 0], [10, 0, 2]], [[1, 0, 0]])
    far = objrush.load(SURVEY, origin="auto").transformed(np.array(turn))
    assert np.abs(far.positions + far.origin - (2 * CORNERS[:, [2, 0, 1]] + [10, 0, 0])).max() < 1e-3
    assert objrush.load(TRIANGLE).transformed(np.diag([-1, 1, 1])).position_indices.tolist() == [0, 2, 1]
    for bad in [np.eye(2), np.zeros((3, 3)), np.transpose(turn)]:
        with pytest.raises(ValueError, match="matrix"):
            moved.transformed(bad)


def test_normalising_scales_splats_too():
    names = ["scale_0", "scale_1", "scale_2", "rot_0", "rot_1", "rot_2", "rot_3", "opacity", "f_dc_0"]
    properties = {name: np.float32([name == "rot_0"] * 2) for name in names}
    splats = Mesh.from_arrays([[0, 0, 0], [4, 0, 0]], position_properties=properties).normalized()
    assert np.exp(splats.position_properties["scale_0"]) == pytest.approx([0.25, 0.25])


def test_an_open_surface_has_a_volume_only_above_a_base():
    assert objrush.load(SURVEY).measure()["volume"] is None
    for measures in [objrush.load(SURVEY).measure(base=221), objrush.info(SURVEY, base=221)["measures"]]:
        assert (measures["volume"], measures["base"], measures["up"]) == (pytest.approx(5), 221, "z")
