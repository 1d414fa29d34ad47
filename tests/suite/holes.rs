//! A run of NUL bytes in place of part of a file never hides a statement without an error or a warning.

use objrush::{Options, Source};

use crate::support::{TRIANGLE, error, kinds, load, try_load_with};

#[test]
fn no_run_of_nuls_loses_a_vertex_unnoticed() {
    let files = [
        "v 0 0 0\n# a comment\nv 1 0 0 # another\ng a name\nv 0 1 0\nusemtl m\nunknown thing\nv 1 1 1\nv 2 2 2\nv 3 3 3\n",
        "I\n800\nOBJ\n# a comment\nVT 0 0 0 0 0 1 0 0 # 0\nVT 1 0 0 0 0 1 0 0 # 1\nVT 0 1 0 0 0 1 0 0\nVT 1 1 1 0 0 1 0 0\n",
        "1 2 3\n1 2 3\n1 2 3\n# a comment\n4 5 6\n// another\n7 8 9\n1 2 3\n1 2 3\n1 2 3\n",
    ];
    for text in files {
        let options = Options::new().load_materials(false);
        let read = |bytes: &[u8]| {
            options.summarize(Source::bytes(bytes)).map(|own| (own.counts().positions, kinds(own.warnings())))
        };
        let (positions, warnings) = read(text.as_bytes()).unwrap();
        for start in 0..text.len() {
            for end in start + 2..text.len() - 1 {
                let mut damaged = text.as_bytes().to_vec();
                damaged[start..end].fill(0);
                let is_noticed = read(&damaged)
                    .map_or(true, |(found, said)| found == positions || said.iter().any(|own| !warnings.contains(own)));
                assert!(is_noticed, "{}", damaged.escape_ascii());
            }
        }
    }
}

#[test]
fn a_run_of_nuls_is_an_error_at_its_place_and_can_be_skipped() {
    let text = format!("{TRIANGLE}# note\0\0\0\0 2 3\n");
    assert_eq!((error(&text).line(), error(&text).column(), error(&text).byte_offset()), (Some(4), Some(7), Some(30)));
    let skipped = try_load_with(&Options::new().skip_invalid(true), &text).unwrap();
    assert_eq!(kinds(skipped.warnings()), [("skipped-invalid", 1, Some(4))]);
    assert!(load(format!("g name\0\n{TRIANGLE}\0\0\0\0\0\0\0\0\0")).warnings().is_empty());
}

#[test]
fn skipping_makes_no_mesh_of_another_kind_of_file() {
    let options = Options::new().skip_invalid(true);
    let message = |text: &[u8]| try_load_with(&options, text).unwrap_err().message().to_owned();
    assert!(message(b"glTF\x02\0\0\0\nv \x01\x02\nv \xFF\n").contains("GLB"));
    assert!(message(b"Dear reader,\nv is a letter.\n").contains("no format that objrush knows"));
}
