//! Which format an input is taken for, and what is advised when it cannot be read.

use objrush::{ErrorKind, InputFormat, Options, Source};

use crate::support::{Folder, TRIANGLE, error, load};

#[test]
fn a_wavefront_statement_beats_a_first_line_like_another_format() {
    for start in ["ply exported by hand", "OFF", "solid", "1 2 3\n4 5 6", "facet normal 0 0 1"] {
        let mesh = load(format!("{start}\nv 1 2 3\n"));
        assert_eq!((mesh.format(), mesh.positions().len()), (Some(InputFormat::Wavefront), 1), "{start}");
    }
}

#[test]
fn a_named_format_is_final() {
    let read_as = |format, text: &str| Options::new().input_format(format).load(Source::bytes(text));
    assert!(read_as(InputFormat::Ply, TRIANGLE).is_err() && read_as(InputFormat::Stl, "1 2 3\n4 5 6\n").is_err());
    let off = "3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
    assert_eq!(read_as(InputFormat::Off, off).unwrap().faces().len(), 1);
    assert!(read_as(InputFormat::Points, off).is_err());
}

#[test]
fn an_extension_beats_a_guess_at_bare_numbers() {
    let folder = Folder::new();
    let load_named = |name| objrush::load(folder.write(name, "1 2 3\n4 5 6\n"));
    assert_eq!(load_named("a.txt").unwrap().format(), Some(InputFormat::Points));
    assert!(["a.ply", "a.stl", "a.off", "a.ptx"].into_iter().all(|name| load_named(name).is_err()));
}

#[test]
fn a_foreign_format_is_refused_by_its_name() {
    for (text, name) in [
        ("ncols 3\nnrows 2\n1 2 3\n4 5 6\n", "Esri"),
        ("Kaydara FBX Binary  \0\x1A\0", "FBX"),
        ("# 3D point list\n#   POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[]\n1 0 0 0 1 2 3 0.5 1 2\n", "COLMAP"),
        ("BZh91AY&SY", "bzip2"),
    ] {
        let error = error(text);
        assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(name), "{error}");
    }
}

#[test]
fn skipping_is_advised_only_where_it_leaves_the_mesh() {
    let is_advised = |text: &str| error(text).related_options() == ["skip_invalid"];
    assert!(is_advised(&format!("{TRIANGLE}v 1 2\nf 1 2 3\n")));
    assert!(!is_advised("v 1 2\nv 3 4\nv 5 6\nf 1 2 3\n"));
    assert!(!is_advised(&format!("{TRIANGLE}f 7 8 9\n")));
}
