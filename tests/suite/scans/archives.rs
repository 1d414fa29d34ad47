use std::io::{Cursor, Write};

use objrush::{ErrorKind, Format, Options, Source};
use zip::write::SimpleFileOptions;

use super::random_ply::Model;
use crate::support::{Folder, TRIANGLE};

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (number, (name, contents)) in files.iter().enumerate() {
        writer.start_file(name, SimpleFileOptions::default().large_file(number % 2 == 0)).unwrap();
        writer.write_all(contents).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_file_a_pipe_and_an_archive_give_the_same_dump() {
    let folder = Folder::new();
    let ply = Model::new(6, 9000).write("binary_little_endian");
    let archive =
        zipped(&[("scan/a.ply", &ply), ("__MACOSX/scan/._a.ply", b"x"), ("cameras.csv", b"1,2,3\n"), ("read me", b"")]);
    let dump = |source: Source| {
        Options::new().convert(source, folder.path("out"), Format::Dump).map(|_| folder.read("out")).unwrap()
    };
    let expected = dump(Source::bytes(&ply));
    for source in [
        Source::reader(&ply[..]),
        Source::bytes(&archive),
        Source::reader(&archive[..]),
        Source::path(folder.write("a.zip", &archive)),
    ] {
        assert!(dump(source) == expected);
    }
    assert_eq!(folder.names(), ["a.zip", "out"]);
}

#[test]
fn libraries_come_from_the_archive() {
    let model = format!("mtllib a.mtl\nusemtl red\n{TRIANGLE}f 1 2 3\n");
    let archive = zipped(&[("m/a.obj", model.as_bytes()), ("m/a.mtl", b"newmtl red\nKd 1 0 0\n")]);
    let mesh = Options::new().strict(true).load(Source::bytes(&archive)).unwrap();
    assert_eq!(mesh.materials()[0].color("Kd"), Some([1.0, 0.0, 0.0]));
}

#[test]
fn several_meshes_are_listed_and_one_can_be_chosen() {
    let archive = zipped(&[("a/one.obj", TRIANGLE.as_bytes()), ("two.xyz", b"1 2 3\n4 5 6\n7 8\n")]);
    let found = objrush::load(Source::bytes(&archive)).unwrap_err();
    assert!(found.message().contains("`a/one.obj`, `two.xyz`") && found.related_options() == ["entry"], "{found}");
    let load = |entry: &str| Options::new().entry(entry).load(Source::bytes(&archive));
    assert_eq!(
        (load("one.obj").unwrap().positions().len(), load("ne.obj").unwrap_err().kind()),
        (3, ErrorKind::Invalid)
    );
    assert!(load("two.xyz").unwrap_err().to_string().starts_with("<bytes>/two.xyz:3"));
}

#[test]
fn copies_of_a_model_and_offset_files_are_passed_over() {
    let load = |others: &[&str]| {
        let others = others.iter().map(|&name| (name, &b"1 2 3\n"[..]));
        let files: Vec<_> = others.chain([("site/a.obj", TRIANGLE.as_bytes())]).collect();
        objrush::load(Source::bytes(&zipped(&files)))
    };
    assert_eq!(load(&["site/A.glb", "site/a.xyz.gz", "other/b_offset.xyz"]).unwrap().positions().len(), 3);
    for other in ["site/b.glb", "other/a.glb", "site/a.e57", "site/b.laz"] {
        assert!(load(&[other]).unwrap_err().message().contains("holds 2 meshes"), "{other}");
    }
}

#[test]
fn damage_is_an_error_wherever_it_lies() {
    let text = TRIANGLE.repeat(50);
    let archive = zipped(&[("a.obj", text.as_bytes())]);
    let whole = objrush::load(Source::bytes(&text)).unwrap();
    for place in 4..archive.len() {
        let mut damaged = archive.clone();
        damaged[place] ^= 0x10;
        assert!(objrush::load(Source::bytes(&damaged)).ok().is_none_or(|mesh| mesh == whole), "{place}");
        assert!(objrush::load(Source::bytes(&archive[..place])).ok().is_none_or(|mesh| mesh == whole), "{place}");
    }
}

#[test]
fn the_last_of_two_entries_of_one_name_is_read_with_a_warning() {
    let archive = zipped(&[("m\\a.obj", b"v 1 2 3\n"), ("m/a.obj", TRIANGLE.as_bytes())]);
    let mesh = objrush::load(Source::bytes(&archive)).unwrap();
    assert_eq!((mesh.positions().len(), mesh.warnings()[0].kind().name()), (3, "duplicate-entry"));
}

#[test]
fn an_entry_that_cannot_be_read_is_refused_by_name() {
    let message = |archive: &[u8]| objrush::load(Source::bytes(archive)).unwrap_err().to_string();
    assert!(message(&zipped(&[("a.fbx", b"x"), ("a.png", b"x")])).contains("`a.fbx` is an FBX file"));
    let mut archive = zipped(&[("a.obj", TRIANGLE.as_bytes())]);
    let directory = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    // The method of compression, in both headers.
    [archive[8], archive[directory + 10]] = [12; 2];
    assert!(message(&archive).contains("bzip2"), "{}", message(&archive));
}
