//! The rules of `docs/wavefront.md` that have no file in `tests/cases`, and the finer points of those that have.

use objrush::{Attribute, ColorScale, ErrorKind, Label, NO_INDEX, Options, Origin, Precision, Source};

use crate::support::{TRIANGLE, error, kinds, labels, load, positions, try_load_with};

fn with_triangle(rest: &str) -> String {
    format!("{TRIANGLE}{rest}")
}

#[test]
fn lines_are_counted_through_mixed_ends_and_continuations() {
    let found = error("v 0 0 0\r\nv 1 0 0\rv 0 \\\r\n1 0\n\n\rf 1 2 \\\n  x\n");
    assert_eq!((found.line(), found.column(), found.excerpt()), (Some(8), Some(3), Some("  x")));
}

#[test]
fn errors_read_like_a_compilers() {
    let found = Options::new().load(Source::bytes("v 0 0 0\nv 1 2.x\x1b[0m 3\nv 1 1 1\n").named("a.obj")).unwrap_err();
    let expected = "a.obj:2:5: `2.x\\u{1b}[0m` is not a number\n  2 | v 1 2.x\\u{1b}[0m 3\n    |     ^\n  help: skipping what is invalid";
    assert!(found.to_string().starts_with(expected), "{found}");
    assert!(error(format!("v 1 {} {}x\n", "2".repeat(5000), "3".repeat(5000))).to_string().len() < 500);
}

#[test]
fn an_index_out_of_range_names_its_first_line_and_field() {
    let found = error(with_triangle("f 1 2 3\nf 1 77/1 3\nf 99 2 3\n"));
    assert_eq!(
        (found.kind(), found.line(), found.column(), found.excerpt()),
        (ErrorKind::Index, Some(5), Some(5), Some("f 1 77/1 3"))
    );
    assert_eq!(error(with_triangle("f 1 2 -4\nv 1 1 1\nv x\n")).line(), Some(4));
    for bad in ["f 1 2 4294967297", "f 1 2 18446744073709551617", "f 1 2 -4294967297", "f 1 2 -0", "l 1 4", "p 4"] {
        assert_eq!(error(with_triangle(&format!("{bad}\n"))).kind(), ErrorKind::Index, "{bad}");
    }
}

#[test]
fn malformed_statements_are_errors() {
    let vertices = [
        "v",
        "v 1 2",
        "v 1 2 3 4 5",
        "v 1 2 3 4 5 6 7 8",
        "vt",
        "vt 1 2 3 4",
        "vn 1 2",
        "vn 1 2 3 4",
        "v 1/2/3",
        "v 1 2 3/",
    ];
    let numbers = ["1.5,", "1,", ",5", "1,000,5", "1e", "1e+", ".", "-", "--1", "1.2.3", "0x10", "1f", "e5"]
        .map(|number| format!("v 1 {number} 3"));
    let faces = [
        "f 1 2 1,004",
        "f 1 2 3.5",
        "f /1 2 3",
        "f 1/1/1/1 2 3",
        "f 1///1 2 3",
        "f 1 /2 3 1",
        "f 1 2 3-",
        "\0\0v 1 2 3",
    ];
    for bad in vertices.into_iter().chain(faces).chain(numbers.iter().map(String::as_str)) {
        let found = error(with_triangle(&format!("{bad}\nv 1 1 1\n")));
        assert_eq!((found.kind(), found.line()), (ErrorKind::Syntax, Some(4)), "{bad}");
    }
}

#[test]
fn blank_forms_and_letter_case_mean_nothing() {
    let plain = load("v 0 0 0\nvt 0 1\nvn 0 0 1\no a\nf 1/1/1 1/1/1 1/1/1\n");
    let odd = load("\u{FEFF}V 0 0 0\n\0\0\n\u{FEFF}VT 0 1\nVn\\\n0 0 1\nO a\nF +1/1/1 01/1/1 1/1/-1\0\0");
    assert_eq!((odd.warnings(), &odd), (&[][..], &plain));
}

#[test]
fn utf16_is_transcoded_in_both_byte_orders() {
    let text = format!("\u{FEFF}#{}\n{TRIANGLE}o 🙂é\nf 1 2 3\n", "🙂".repeat(40_000));
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(load(text.encode_utf16().flat_map(encode).collect::<Vec<u8>>()), load(&text));
    }
}

#[test]
fn backslashes_and_hashes_in_names_and_comments() {
    let mesh = load(with_triangle(
        "# note \\\nv 1 1 1 # note \\\nv 2 2 2\no a#b #c # d\ng left \\\n  wing\nf 1 2 3\ng dir\\\nf 1 2 5\n",
    ));
    assert_eq!(labels(&mesh, mesh.faces(), Label::Object), ["a#b #c"; 2]);
    assert_eq!(labels(&mesh, mesh.faces(), Label::Group), ["left wing", "dir\\"]);
}

#[test]
fn foreign_files_are_named() {
    let files: [(&[u8], &str, u64); 5] = [
        (b"\n<!DOCTYPE html>\n<html>", "HTML", 2),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS", 1),
        (b"\x64\x86\x03\0\0\0\0\0\0\0junk\nf \x01\n", "object file", 1),
        (b"\x7fELF\x02\x01", "object file", 1),
        (b"# notes\nhello there\n", "no vertices", 2),
    ];
    for (text, name, line) in files {
        let found = error(text);
        assert!(found.message().contains(name) && found.line() == Some(line), "{found}");
    }
    assert!(error(b"glTF\x02\0\0\0").message().contains("GLB"));
    assert_eq!(kinds(load("").warnings()), [("empty-mesh", 1, None)]);
}

#[test]
fn values_that_are_not_finite_keep_their_slots() {
    let text = "v -nan(ind) 0 0\nv 1e39 0 0\nv -1.#INF00 0 0 # x\nv 1.#QNAN0 0 0\nv 1 2 3.#note\n";
    let mesh = try_load_with(&Options::new().precision(Precision::F32), text).unwrap();
    let first: Vec<f32> = positions(&mesh).iter().map(|position| position[0]).collect();
    assert_eq!(format!("{first:?}"), "[NaN, inf, -inf, NaN, 1.0]");
    assert_eq!((kinds(mesh.warnings()), mesh.bounds()), (vec![("non-finite", 4, Some(1))], Some([[1.0, 2.0, 3.0]; 2])));
}

#[test]
fn weights_alphas_and_depths_are_kept() {
    let mesh = load("v 2 4 6 2\nv 0 0 0 0.5 0.5 0.5 0.25\nv 1 1 1\nvt 1\nvt 1 2 3\n");
    assert_eq!(
        (positions(&mesh)[0], mesh.weights(), mesh.alphas()),
        ([2.0, 4.0, 6.0], &[2.0, 1.0, 1.0][..], &[1.0, 0.25, 1.0][..])
    );
    assert_eq!((mesh.texcoords(), mesh.texcoord_depths()), (&[[1.0, 0.0], [1.0, 2.0]][..], &[0.0, 3.0][..]));
    let names: Vec<_> = load("v 0 0 0 1\nvt 0 0 0\nf 1 1/ 1//\n").arrays().map(|array| array.name.to_owned()).collect();
    assert_eq!(names, ["positions", "texcoords", "position_indices"]);
}

#[test]
fn the_colour_scale_is_decided_for_the_whole_file() {
    let bytes = load("v 0 0 0\nv 0 0 0 1 1 0\nv 0 0 0 255 51 0 51\n");
    assert_eq!(
        (bytes.colors(), bytes.alphas()),
        (&[[1.0; 3], [1.0 / 255.0, 1.0 / 255.0, 0.0], [1.0, 0.2, 0.0]][..], &[1.0, 1.0, 0.2][..])
    );
    assert_eq!(load("v 0 0 0 2 3 4\nv 0 0 0 0.5 -1 0\n").colors(), [[2.0, 3.0, 4.0], [0.5, -1.0, 0.0]]);
    assert_eq!(load("v 0 0 0 255 0 0 1\n").alphas(), [1.0]);
    let forced = |scale| try_load_with(&Options::new().color_scale(scale), "v 0 0 0 51 0 0\n").unwrap().colors()[0][0];
    assert_eq!((forced(ColorScale::Unit), forced(ColorScale::Byte)), (51.0, 0.2));
}

#[test]
fn zbrush_colours_that_do_not_match_the_vertices_warn() {
    let mesh = load(with_triangle("#MRGB ffff0000\n#MRGB 000033FF\n"));
    assert_eq!(mesh.colors(), [[1.0, 0.0, 0.0], [0.0, 0.2, 1.0], [1.0; 3]]);
    assert_eq!(kinds(mesh.warnings()), [("vertex-colors", 1, None)]);
}

#[test]
fn zbrush_colours_take_hex_digits_and_no_other_byte() {
    for byte in (0..=255u8).filter(|byte| !b" \t\r\n".contains(byte)) {
        let mesh = load([b"v 0 0 0\n#MRGB ff0", &[byte][..], b"a09F\n"].concat());
        let expected = match char::from(byte).to_digit(16) {
            Some(digit) => [digit as f32 / 255.0, 160.0 / 255.0, 159.0 / 255.0],
            None => [1.0; 3],
        };
        assert_eq!(mesh.colors(), [expected], "{byte}");
    }
}

#[test]
fn a_name_on_every_face_is_kept_apart_from_its_lookalikes() {
    let name = |face: usize| format!("{}{}", "\0".repeat(face % 2), "n".repeat(face % 19)) + &(face % 300).to_string();
    let faces: String = (0..1500).map(|face| format!("g {}\no {}\nf 1 2 3\n", name(face), name(face + 1))).collect();
    let mesh = load(with_triangle(&faces));
    assert_eq!(labels(&mesh, mesh.faces(), Label::Group), (0..1500).map(name).collect::<Vec<_>>());
    assert_eq!(labels(&mesh, mesh.faces(), Label::Object), (1..1501).map(name).collect::<Vec<_>>());
}

#[test]
fn of_two_bad_indices_in_a_face_the_same_one_is_named_at_any_chunk_size() {
    let mesh = try_load_with(&Options::new().skip_invalid(true), "f -3 -2 71\nv 0 0 0\nf -3 -2 -1\n").unwrap();
    assert!(mesh.warnings()[0].message().contains("71"));
}

#[test]
fn bad_texture_and_normal_indices_cost_only_themselves() {
    let mesh = load(with_triangle("vt 0 0\nf 1/1/1 2/9/1 3/0/-1\nf 1/-2 2/9 3/1\n"));
    assert_eq!(mesh.faces().texcoord_indices(), [0, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, 0]);
    assert!(mesh.faces().normal_indices().is_empty());
    assert_eq!(kinds(mesh.warnings()), [("texcoord-index", 4, Some(5)), ("normal-index", 3, Some(5))]);
}

#[test]
fn lines_and_points_have_their_own_labels() {
    let mesh = load(with_triangle(
        "vt 0 0\no a\ns 08589934592\nl 1/1 2/1 3/1\nf 1 2 3\no b\ns on\np 1 -1\nl 1 2\nl 1\ns 0\nf 1 2 3\n",
    ));
    assert_eq!(
        (mesh.lines().sizes(), mesh.lines().texcoord_indices()),
        (&[3, 2][..], &[0, 0, 0, NO_INDEX, NO_INDEX][..])
    );
    assert_eq!(labels(&mesh, mesh.lines(), Label::Object), ["a", "b"]);
    assert_eq!(
        (mesh.points().position_indices(), labels(&mesh, mesh.points(), Label::Object)),
        (&[0, 2][..], vec!["b".into(); 2])
    );
    assert_eq!(labels(&mesh, mesh.faces(), Label::Smoothing), ["8589934592", ""]);
    assert_eq!(kinds(mesh.warnings()), [("short-element", 1, Some(13))]);
}

#[test]
fn strict_turns_the_first_warning_into_an_error() {
    let found = try_load_with(&Options::new().strict(true), with_triangle("f 1 2\nwhat\n")).unwrap_err();
    assert_eq!((found.kind(), found.line(), found.excerpt()), (ErrorKind::Strict, Some(4), Some("f 1 2")));
}

#[test]
fn skip_invalid_drops_elements_and_keeps_vertex_slots() {
    let (text, options) = (
        "v 0 0 0\nv 1 x 0\nv 0 1 0\ng a\nf 1 2 9\nf 1 2 0\nf 1 2 -4\nf 1 2 x\ng b\nf 1 3 4\nv 1 1 1\n",
        Options::new().skip_invalid(true),
    );
    let mesh = try_load_with(&options, text).unwrap();
    assert!(positions(&mesh)[1][0].is_nan());
    assert_eq!(
        (mesh.faces().position_indices(), labels(&mesh, mesh.faces(), Label::Group)),
        (&[0, 2, 3][..], vec!["b".into()])
    );
    assert_eq!(kinds(mesh.warnings()), [("skipped-invalid", 5, Some(2))]);
    assert_eq!(options.load(Source::reader(text.as_bytes())).unwrap(), mesh);
}

#[test]
fn map_coordinates_survive_in_f64_or_with_an_origin() {
    let text = format!("v nan 7 7\n{}", "v 612345.671 5432109.013 231.457\n".repeat(400));
    let warnings = try_load_with(&Options::new().precision(Precision::F32), &text).unwrap().warnings().to_vec();
    assert_eq!(kinds(&warnings)[1], ("large-coordinate", 1, None));
    assert_eq!(warnings[1].related_options(), ["precision", "origin"]);
    let wide = try_load_with(&Options::new().precision(Precision::F64), &text).unwrap();
    assert_eq!((wide.positions().get(400), wide.warnings().len()), (Some([612345.671, 5432109.013, 231.457]), 1));
    let automatic = Options::new().origin(Origin::Auto);
    let shifted = try_load_with(&automatic, &text).unwrap();
    assert_eq!(
        (shifted.origin(), positions(&shifted)[400]),
        (Some([612000.0, 5432000.0, 0.0]), [345.671, 109.013, 231.457])
    );
    assert_eq!(try_load_with(&automatic, TRIANGLE).unwrap(), load(TRIANGLE));
}

#[test]
fn unwanted_attributes_are_left_out() {
    let options = Options::new().without(Attribute::Texcoords).without(Attribute::Normals).without(Attribute::Colors);
    let mesh = try_load_with(&options, "v 0 0 0 1 0 0\nvt 0 0\nvn 0 0 1\nf 1/1/1 1/-1/-1 1/5/5\n").unwrap();
    assert_eq!((mesh.warnings(), &mesh), (&[][..], &load("v 0 0 0\nf 1 1 1\n")));
}

#[test]
fn a_line_past_the_limit_is_refused() {
    let text = with_triangle(&format!("# {}\nv 1 1 1\n", "x".repeat(66 << 20)));
    for source in [Source::bytes(&text), Source::reader(text.as_bytes())] {
        let found = Options::new().load(source).unwrap_err();
        assert_eq!((found.kind(), found.line()), (ErrorKind::Limit, Some(4)));
    }
}

/// Any of these would take hours in quadratic time.
#[test]
fn awkward_inputs_finish() {
    const MANY: usize = 300_000;
    let load = |rest: String| objrush::load(Source::bytes(&with_triangle(&rest))).unwrap();
    let named = load((0..MANY).map(|index| format!("o {index}\rusemtl {index}\rf 1 2 3\r")).collect());
    assert_eq!(
        (named.names(Label::Object).len(), named.materials().len(), named.warnings()[0].count()),
        (MANY, MANY, MANY as u64)
    );
    assert_eq!(load(format!("f{}\n", " 1 -1".repeat(MANY))).faces().sizes(), [2 * MANY as u32]);
    assert_eq!(load(format!("f{}\n", " 1 \\\n".repeat(MANY))).faces().sizes(), [MANY as u32]);
    assert_eq!(kinds(load("f 1/1 2/2 3/3\n".repeat(MANY)).warnings()), [("texcoord-index", 3 * MANY as u64, Some(4))]);
}

#[test]
fn an_index_may_be_written_as_a_whole_float() {
    let mesh = load(with_triangle("f 1.0 2.000e+00 -1.\n"));
    assert_eq!(
        (mesh.faces().position_indices(), kinds(mesh.warnings())),
        (&[0, 1, 2][..], vec![("float-index", 1, Some(4))])
    );
}

#[test]
fn a_missing_coordinate_is_worth_skipping_only_among_whole_positions() {
    let flat = error("v 1 2\nv 3 4\n");
    assert!(flat.message().contains("a coordinate is missing") && flat.related_options().is_empty());
    assert_eq!(error(with_triangle("v 1 2")).related_options(), ["skip_invalid"]);
}

#[test]
fn call_is_an_error_that_can_be_skipped() {
    let text = with_triangle("call other.obj\nf 1 2 3\n");
    assert_eq!(error(&text).line(), Some(4));
    assert_eq!(try_load_with(&Options::new().skip_invalid(true), text).unwrap().faces().len(), 1);
}

#[test]
fn materials_can_be_defined_in_the_model() {
    let mesh = load(with_triangle("Kd 0 0 1\nnewmtl red\nKd 1 0 0\nusemtl red\nf 1 2 3\n"));
    assert_eq!(
        (mesh.materials()[0].color("Kd"), kinds(mesh.warnings())),
        (Some([1.0, 0.0, 0.0]), vec![("unknown-statement", 1, Some(4))])
    );
}
