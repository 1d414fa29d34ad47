//! Baked colours, and what PLY holds of textures and properties.

use objrush::{Format, Mesh, MeshBuilder, Options, Source};

use super::{BLUE, Glb, RED, SQUARE, kinds, png, says};
use crate::support::Folder;

fn baked(library: &str, text: &str) -> Mesh {
    let options = Options::new().asset("m.mtl", library).asset("t.png", png(RED, BLUE)).bake_colors(true);
    let mut dump = Vec::new();
    options.convert_to(Source::bytes(&format!("mtllib m.mtl\nusemtl a\n{text}")), &mut dump, Format::Dump).unwrap();
    objrush::load(Source::bytes(&dump)).unwrap()
}

fn bytes(mesh: &Mesh) -> Vec<[u8; 3]> {
    mesh.colors().iter().map(|color| color.map(|value| (value * 255.0).round() as u8)).collect()
}

#[test]
fn baking_samples_the_texture_the_right_way_up_and_removes_the_seams() {
    let [red, blue] = [RED, BLUE].map(|[red, green, blue, _]| [red, green, blue]);
    let mesh = baked("newmtl a\nKd 0 0 0\nmap_Kd t.png", SQUARE);
    assert_eq!(bytes(&mesh), [blue, blue, red, red]);
    assert!(mesh.texcoords().is_empty() && mesh.materials().is_empty() && mesh.alphas().is_empty());
    assert_eq!(mesh.faces().sizes(), [4]);
    assert_eq!(bytes(&baked("newmtl a\nKd 1 0.5 0\nmap_Kd -o 0 2.75 t.png", SQUARE)), [[200, 26, 0]; 4]);
}

#[test]
fn baking_blends_at_a_border_and_keeps_a_vertexs_own_colour() {
    let text = "v 0 0 0\nv 1 0 0\nv 1 1 0 0 1 0\nv 0 1 0\nv 5 5 5\nf 1 2 3\nusemtl b\nf 1 3 4\n";
    let mesh = baked("newmtl a\nKd 0.8 0 0\nnewmtl b\nKd 0 0 0.4\nd 0.5", text);
    assert_eq!(bytes(&mesh), [[116, 0, 85], [231, 0, 0], [0, 255, 0], [0, 0, 170], [255; 3]]);
    assert_eq!(mesh.alphas(), [0.75, 1.0, 0.75, 0.5, 1.0]);
    assert_eq!(baked("newmtl a\nillum 0", SQUARE).materials()[0].number("illum"), Some(0.0));
}

#[test]
fn baking_leaves_the_light_that_gltf_shows() {
    let options = Options::new().asset("m.mtl", "newmtl a\nKd 0.5 0.2 0.02");
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
    let plain = Glb::of(&options, Source::bytes(&text));
    let baked = Glb::of(&options.bake_colors(true), Source::bytes(&text)).attribute("COLOR_0");
    for (channel, light) in [0.5, 0.2, 0.02].into_iter().enumerate() {
        assert!((plain.finish()["baseColorFactor"][channel].as_f64().unwrap() - light).abs() < 1e-6);
        assert!((f64::from(baked[channel]) - light).abs() < 1e-3, "{baked:?}");
    }
}

#[test]
fn a_splat_has_its_colour_in_gltf_and_no_invented_normals() {
    let properties = ["x", "y", "z", "nx", "ny", "nz", "f_dc_0", "f_dc_1", "f_dc_2"];
    let header = properties.map(|name| format!("property float {name}\n")).concat();
    let ply = format!("ply\nformat ascii 1.0\nelement vertex 1\n{header}end_header\n1 2 3 0 0 0 0 9 -1\n");
    for bakes in [false, true] {
        let glb = Glb::of(&Options::new().bake_colors(bakes), Source::bytes(&ply));
        // The sRGB values 0.5, 1 and 0.2179.
        let errors = glb.attribute("COLOR_0").into_iter().zip([0.2140, 1.0, 0.0390]).map(|(own, right)| own - right);
        assert_eq!(errors.filter(|error| error.abs() < 1e-4).count(), 3);
        assert!(glb.primitives()[0]["attributes"]["NORMAL"].is_null() && kinds(&glb.warnings) == ["not-written"]);
    }
}

#[test]
fn the_values_decide_the_scale_of_face_colours_and_no_alpha_at_all_is_opaque() {
    fn shown<T: objrush::Scalar>(values: [T; 4]) -> Vec<f32> {
        let named = ["red", "green", "blue", "alpha"].into_iter().zip(values);
        let mesh = named.fold(triangle(), |mesh, (name, value)| mesh.face_property(name, vec![value]));
        let mut bytes = Vec::new();
        Options::new().write(&mesh.build().unwrap(), &mut bytes, Format::Glb).unwrap();
        Glb::parse(&bytes).attribute("COLOR_0")
    }
    let orange = shown([255u8, 51, 0, 255]);
    assert_eq!((orange.len(), orange[0]), (9, 1.0));
    for other in [
        shown([255u8, 51, 0, 0]),
        shown([255u16, 51, 0, 255]),
        shown([65535u16, 13107, 0, 65535]),
        shown([65535i32, 13107, 0, 0]),
        shown([255f32, 51.2, 0.0, 1.0]),
        shown([1f32, 0.2, 0.0, 1.0]),
    ] {
        assert_eq!(other, orange);
    }
}

#[test]
fn ply_with_several_textures_keeps_its_vertices_and_reads_back() {
    let folder = Folder::new();
    folder.write("in/a.png", png(RED, RED));
    folder.write("in/b b.png", png(BLUE, BLUE));
    folder.write("in/m.mtl", "newmtl a\nmap_Kd a.png\nnewmtl b\nmap_Kd b b.png\nnewmtl c\n");
    let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}usemtl b\nf 1/3 2/4 3/1\nusemtl c\nf 1/1 2/1 3/1\n");
    let summary = Options::new().convert(folder.write("in/m.obj", text), folder.path("m.ply"), Format::Ply).unwrap();
    assert!(says(summary.warnings(), "MeshLab"));
    let mesh = objrush::load(folder.path("m.ply")).unwrap();
    let paths: Vec<_> = mesh.materials().iter().map(|material| material.map("map_Kd").unwrap().path()).collect();
    assert_eq!((mesh.positions().len(), paths), (4, vec![&b"in/a.png"[..], b"in/b b.png"]));
    let runs: Vec<_> = mesh.faces().runs(objrush::Label::Material).map(|run| (run.elements, run.name)).collect();
    assert_eq!(runs, [(0..2, Some(0)), (2..3, Some(1)), (3..4, None)]);
    assert_eq!(mesh.texcoords()[mesh.faces().texcoord_indices()[6] as usize], [1.0, 1.0]);
}

fn triangle() -> MeshBuilder {
    MeshBuilder::new(vec![[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]).faces(vec![0, 1, 2], vec![])
}

fn through(mesh: &Mesh, format: Format) -> (Mesh, Vec<objrush::Warning>) {
    let mut bytes = Vec::new();
    let warnings = Options::new().write(mesh, &mut bytes, format).unwrap();
    (objrush::load(Source::bytes(&bytes)).unwrap(), warnings)
}

#[test]
fn properties_pass_through_dump_and_ply_with_their_types_and_other_formats_say_that_they_do_not() {
    let builder = triangle().position_property("a", vec![-1i8, 2, 3]).position_property("size", vec![0.1f64, 2.0, 3.0]);
    let builder = builder.position_property("id", vec![u32::MAX, 0, 1]).face_property("a", vec![65535u16]);
    let mesh = builder.face_property("area", vec![0.5f32]).build().unwrap();
    let (again, warnings) = through(&through(&mesh, Format::Dump).0, Format::Ply);
    assert!(again.position_properties().eq(mesh.position_properties()) && warnings.is_empty());
    assert!(again.face_properties().eq(mesh.face_properties()));
    for format in [Format::Stl, Format::Obj, Format::Obj8, Format::Glb] {
        let warnings = Options::new().write(&mesh, Vec::new(), format).unwrap();
        assert!(says(&warnings, "position properties") && says(&warnings, "face properties"), "{format}");
    }
}

#[test]
fn a_propertys_name_cannot_change_the_header() {
    let names = ["x", "a b", "a_b", "c\nelement face 9", "end_header"];
    let mesh = names
        .iter()
        .fold(triangle(), |builder, name| builder.position_property(name, vec![1u8, 2, 3]))
        .build()
        .unwrap();
    let (again, warnings) = through(&mesh, Format::Ply);
    let found: Vec<_> = again.position_properties().map(|property| property.name).collect();
    assert_eq!(found, ["x_", "a_b", "a_b_", "c_element_face_9", "end-header"]);
    assert_eq!((again.positions(), kinds(&warnings)), (mesh.positions(), vec!["value-replaced"]));
}

#[test]
fn an_alpha_out_of_range_is_reported() {
    let mesh = triangle().colors(vec![[0.5; 3]; 3]).alphas(vec![1.0, 128.0, 1.0]).build().unwrap();
    for format in [Format::Ply, Format::Glb] {
        assert!(says(&Options::new().write(&mesh, Vec::new(), format).unwrap(), "alpha values clamped"), "{format}");
    }
}
