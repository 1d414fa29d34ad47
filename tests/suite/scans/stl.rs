use fastrand::Rng;
use objrush::{InputFormat, Label, Options, Source};

use super::{damage, read, read_with, refusal};
use crate::support::{kinds, labels, positions, try_load_with};

fn corners(seed: u64, triangles: usize) -> Vec<[f32; 3]> {
    let mut rng = Rng::with_seed(seed);
    (0..3 * triangles).map(|_| [(); 3].map(|()| (rng.f32() - 0.5) * 10f32.powi(rng.i32(-5..5)))).collect()
}

fn text(corners: &[[f32; 3]]) -> String {
    let facet = |triangle: &[[f32; 3]]| {
        let vertices: String = triangle.iter().map(|[x, y, z]| format!("    vertex {x:e} {y} {z:.8e}\n")).collect();
        format!(" facet normal 0 -1.0e+00 0\n  outer loop\n{vertices}  endloop\n endfacet\n")
    };
    format!("solid a part\n{}endsolid\n", corners.chunks(3).map(facet).collect::<String>())
}

fn binary(corners: &[[f32; 3]], count: u32) -> Vec<u8> {
    let triangle = |triangle: &[[f32; 3]]| [&[0; 12], bytemuck::cast_slice(triangle), &[0; 2][..]].concat();
    [format!("{:80}", "solid").into_bytes(), count.to_le_bytes().into(), corners.chunks(3).flat_map(triangle).collect()]
        .concat()
}

fn as_stl() -> Options {
    Options::new().input_format(InputFormat::Stl)
}

#[test]
fn random_triangles_read_back_in_every_spelling() {
    for seed in 0..6 {
        let corners = corners(seed, 120);
        let plain = text(&corners);
        let spellings = [
            plain.to_uppercase(),
            plain.replace('\n', "\r\n"),
            plain.replace('\n', " "),
            plain.replace(' ', "\t "),
            plain,
        ];
        for bytes in spellings.map(String::into_bytes).into_iter().chain([binary(&corners, 120)]) {
            let mesh = read_with(&as_stl(), bytes).unwrap();
            assert!(positions(&mesh) == corners && mesh.warnings().is_empty());
            assert!(mesh.faces().position_indices().iter().copied().eq(0..360));
        }
    }
}

#[test]
fn damaged_files_give_the_same_result_everywhere() {
    for (seed, bytes) in (0..).zip([text(&corners(1, 12)).into_bytes(), binary(&corners(2, 30), 30)]) {
        assert!((20..290).contains(&damage(&bytes, InputFormat::Stl, seed)));
    }
}

#[test]
fn the_length_of_a_binary_file_is_held_to_its_count() {
    let corners = corners(3, 30);
    assert!(
        read_with(&as_stl(), binary(&corners, 31)).unwrap_err().message().contains("declares 31 triangles, but has 30")
    );
    for (count, faces) in [(29, 29), (0, 30)] {
        let mesh = read_with(&as_stl(), binary(&corners, count)).unwrap();
        assert_eq!((mesh.faces().len(), kinds(mesh.warnings())), (faces, vec![("surplus-data", 1, None)]));
    }
    let bytes = binary(&corners.repeat(200), 6000);
    assert_eq!(objrush::load(Source::bytes(&bytes)).unwrap().faces().len(), 6000);
    for options in [Options::new(), Options::new().skip_invalid(true).chunk_size(999)] {
        assert_eq!(options.load(Source::reader(&bytes[1..])).unwrap_err().related_options(), ["input_format"]);
    }
}

#[test]
fn solids_are_objects_and_facets_have_three_vertices() {
    let one = text(&corners(5, 1));
    let mesh = read(one.replace("endsolid\n", "") + &one.replace("a part", "other"));
    assert_eq!(labels(&mesh, mesh.faces(), Label::Object), ["a part", "other"]);
    assert_eq!(kinds(mesh.warnings()), [("loose-syntax", 1, Some(1))]);
    let quad = one.replace("  endloop", "vertex 1 2 3\nendloop");
    assert!(
        refusal(&quad).message().contains("this has 4") && refusal(&one[..one.len() - 30]).message().contains("cut")
    );
    assert_eq!(try_load_with(&Options::new().skip_invalid(true), quad + &one).unwrap().faces().len(), 1);
}

#[test]
fn a_damaged_end_costs_one_facet_wherever_the_chunks_are_cut() {
    let whole = text(&corners(6, 3));
    for end in ["endloop\n xendfacet", "endloop\0\0\0 endfacet", "vertex 1 endfacet", "vertex 1 2 xendfacet"] {
        let damaged = whole.replacen("endloop\n endfacet", end, 1);
        let mesh = try_load_with(&Options::new().skip_invalid(true), damaged).unwrap();
        assert_eq!(positions(&mesh), &corners(6, 3)[3..], "{end:?}");
    }
}

#[test]
fn comments_and_keywords_in_two_words_change_nothing() {
    let corners = corners(7, 40);
    let plain = text(&corners);
    for spelling in [
        format!("# made by hand\n{plain}"),
        plain.replace(" facet normal", "; a facet\n facet normal"),
        plain.replace("endloop", "end loop // closed").replace("endsolid", "end solid"),
        plain.replace("endfacet", "end facet"),
    ] {
        let mesh = read(&spelling);
        assert!(positions(&mesh) == corners && mesh.warnings().is_empty(), "{}", &spelling[..200]);
    }
}

#[test]
fn a_colour_line_becomes_a_material() {
    let mesh = read(text(&corners(8, 2)).replace("a part\n", "a part\n color 255 0 51\n"));
    assert_eq!((mesh.faces().len(), mesh.materials()[0].color("Kd")), (2, Some([1.0, 0.0, 0.2])));
}

fn with_title(title: &[u8], spare_bits: [u16; 2]) -> Vec<u8> {
    let mut bytes = binary(&corners(9, 2), 2);
    bytes[..title.len()].copy_from_slice(title);
    for (triangle, bits) in bytes[84..].chunks_mut(50).zip(spare_bits) {
        triangle[48..].copy_from_slice(&bits.to_le_bytes());
    }
    bytes
}

#[test]
fn facet_colours_follow_their_writer() {
    let colors = |title: &[u8], bits| {
        let mesh = objrush::load(Source::bytes(&with_title(title, bits))).unwrap();
        let channels: Vec<_> = mesh.face_properties().map(|own| super::property(&mesh, own.name)).collect();
        [0, 1].map(|face| channels.iter().map(|channel| channel[face]).collect::<Vec<_>>())
    };
    assert_eq!(colors(b"VisCAM", [0x801F, 0x001F]), [[0.0, 0.0, 1.0], [1.0, 1.0, 1.0]]);
    assert_eq!(colors(b"COLOR=\0\xFF\0\xFF", [0x8000, 0x001F]), [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]);
    assert_eq!(colors(b"COLOR=\x7F\x7F\x7F MATERIAL=", [0x801F, 0xFC00]), [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    assert_eq!(colors(b"plain", [0, 0x2020]), [[0.0; 0]; 2]);
}

#[test]
fn a_binary_title_may_start_like_any_other_format() {
    for title in [&b"ply\n"[..], b"OFF\n", b"\xFF\xFE", b"\x1F\x8B\x08", b"PK\x03\x04", b"v 1 2 3\n", b"glTF"] {
        let mesh = objrush::load(Source::bytes(&with_title(title, [0; 2]))).unwrap();
        assert_eq!(positions(&mesh), corners(9, 2), "{}", title.escape_ascii());
    }
}
