//! Writing batch by batch, and planning a batch of files.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use objrush::{
    BatchInput, ErrorKind, FileSelection, Format, Label, Material, MeshBuilder, MeshPart, NO_INDEX, Options,
    OutputConflict, Source,
};

use crate::support::{Folder, TRIANGLE};

const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
const UP: [f32; 3] = [0.0, 0.0, 1.0];

#[test]
fn parts_give_the_bytes_that_the_whole_mesh_gives_in_every_format() {
    let red = Material::new("red").with_color("Kd", [1.0, 0.0, 0.0]);
    let raised = SQUARE.map(|[x, y, _]| [x, y, 1.0]);
    let corners = vec![0, 1, 2, 4, 5, 6, 7, 4, 6, 7, 0, 1, 5];
    let mut texcoord_indices = vec![NO_INDEX; 13];
    texcoord_indices[3..7].copy_from_slice(&[1, 2, NO_INDEX, 1]);
    let whole = MeshBuilder::new([SQUARE, raised].concat())
        .faces(corners.clone(), vec![3, 4, 3, 3])
        .normals(vec![UP; 8], corners)
        .texcoords(vec![[0.0, 0.0], [0.5, 0.0], [0.5, 1.0]], texcoord_indices)
        .colors([[[1.0, 0.0, 0.0]; 4], [[0.0, 1.0, 0.0]; 4]].concat())
        .position_property("class", vec![1u8, 2, 3, 4, 5, 6, 7, 8])
        .face_property("area", vec![0.5f32, 1.0, 0.5, 0.25])
        .material(red.clone())
        .label_faces(Label::Material, 0, "red")
        .label_faces(Label::Material, 2, "plain")
        .label_faces(Label::Material, 3, "")
        .label_faces(Label::Group, 3, "wall")
        .origin([1000.0, 0.0, 0.0])
        .build()
        .unwrap();
    let parts = [
        MeshPart::new(&SQUARE)
            .faces(&[0, 1, 2], &[])
            .vertex_normals(&[UP; 4])
            .texcoords(&[[0.0, 0.0]], &[])
            .colors(&[[1.0, 0.0, 0.0]; 4])
            .position_property("class", &[1u8, 2, 3, 4])
            .face_property("area", &[0.5f32])
            .label_faces(Label::Material, 0, "red"),
        MeshPart::new(&[]),
        MeshPart::new(&raised)
            .faces(&[0, 1, 2, 3, 0, 2, 3], &[4, 3])
            .vertex_normals(&[UP; 4])
            .texcoords(&[[0.5, 0.0], [0.5, 1.0]], &[0, 1, NO_INDEX, 0, NO_INDEX, NO_INDEX, NO_INDEX])
            .colors(&[[0.0, 1.0, 0.0]; 4])
            .position_property("class", &[5u8, 6, 7, 8])
            .face_property("area", &[1.0f32, 0.5])
            .label_faces(Label::Material, 0, "red")
            .label_faces(Label::Material, 1, "plain"),
        MeshPart::new(&[]).faces(&[0, 1, 5], &[]).global_indices().face_property("area", &[0.25f32]).label_faces(
            Label::Group,
            0,
            "wall",
        ),
    ];
    for options in [Options::new(), Options::new().weld(true).scale(2.0)] {
        for &format in Format::ALL.iter().filter(|format| !format.is_folder()) {
            let (expected, found) = (Folder::new(), Folder::new());
            let name = format!("out.{}", format.extension());
            let warnings = options.save(&whole, expected.path(&name), format).unwrap();
            let mut writer = options.writer(found.path(&name), format).unwrap();
            writer.origin([1000.0, 0.0, 0.0]).unwrap();
            for part in &parts {
                writer.append(part).unwrap();
            }
            writer.material(red.clone()).unwrap();
            assert_eq!((writer.position_count(), writer.face_count()), (8, 4));
            assert_eq!(writer.finish().unwrap().len(), warnings.len());
            assert_eq!(found.names(), expected.names());
            assert!(found.names().iter().all(|name| found.read(name) == expected.read(name)), "{format}");
        }
    }
}

#[test]
fn streamed_batches_can_be_written_as_they_come() {
    let text = format!("{TRIANGLE}f 1 2 3\nf -1 -2 -3 1\n").repeat(50);
    let folder = Folder::new();
    let options = Options::new().chunk_size(100).precision(objrush::Precision::F64);
    let mut writer = options.writer(folder.path("out.rush"), Format::Dump).unwrap();
    let copy = |batch: &objrush::Batch| {
        let part = MeshPart::from_positions(batch.positions()).global_indices();
        writer.append(&part.faces(batch.faces().position_indices(), batch.faces().sizes())).unwrap();
        ControlFlow::Continue(())
    };
    options.stream(Source::bytes(&text), copy).unwrap();
    writer.finish().unwrap();
    assert_eq!(objrush::load(folder.path("out.rush")).unwrap(), options.load(Source::bytes(&text)).unwrap());
}

#[test]
fn a_bad_part_is_refused_and_leaves_the_writer_as_it_was() {
    let folder = Folder::new();
    let mut writer = Options::new().writer(folder.path("out.rush"), Format::Dump).unwrap();
    let good = || MeshPart::new(&SQUARE).vertex_normals(&[UP; 4]).faces(&[0, 1, 2], &[]);
    writer.append(&good()).unwrap();
    let refused = [
        (good().faces(&[0, 1, 4], &[]), "corner 2 uses position 4, but the batch has 4"),
        (good().faces(&[0, 1, 8], &[]).global_indices(), "corner 2 uses position 8, but the mesh so far has 8"),
        (good().faces(&[0, 1, NO_INDEX], &[]), "corner 2 uses position 4294967295"),
        (good().faces(&[0, 1], &[]), "2 corners are not a whole number of triangles"),
        (good().faces(&[0, 1, 2], &[4]), "the face sizes add up to 4, but there are 3 corners"),
        (good().faces(&[0, 1, 2], &[1, 2]), "face 0 has fewer than three corners"),
        (good().colors(&[UP]), "there are 1 colours for 4 positions"),
        (good().colors(&[UP; 4]), "it has colours, unlike the earlier batches"),
        (good().alphas(&[1.0; 4]), "there are alphas but no colours"),
        (good().texcoords(&[[0.0; 2]], &[0]), "there are 1 texture coordinate indices for 3 corners"),
        (good().normals(&[UP], &[0, 0, 0]), "some batches index their normals"),
        (MeshPart::new(&SQUARE), "it lacks vertex normals"),
        (MeshPart::new_f64(&[[0.0; 3]]).vertex_normals(&[UP]), "it has f64 positions"),
        (good().face_property("a", &[1u8]), "of type u8, unlike the earlier batches"),
        (good().face_property("a", &[1u8, 2]), "has 2 values, but needs 1"),
        (good().face_property("a", &[1u8]).face_property("a", &[1u8]), "is given twice"),
        (good().label_faces(Label::Group, 1, "late"), "at face 1 is out of order or out of range"),
    ];
    for (part, message) in refused {
        let error = writer.append(&part).unwrap_err();
        let text = error.to_string();
        assert!(
            error.kind() == ErrorKind::Invalid && text.contains("out.rush: batch 1: ") && text.contains(message),
            "{text}"
        );
    }
    writer.material(Material::new("a")).unwrap();
    writer.material(Material::new("a").with_color("Kd", UP)).unwrap_err();
    writer.origin([f64::NAN; 3]).unwrap_err();
    writer.append(&good()).unwrap();
    writer.finish().unwrap();
    let mesh = objrush::load(folder.path("out.rush")).unwrap();
    assert_eq!((mesh.positions().len(), mesh.faces().normal_indices()), (8, &[0, 1, 2, 4, 5, 6][..]));
}

#[test]
fn a_bad_path_fails_at_once_and_a_dropped_writer_leaves_nothing() {
    let folder = Folder::new();
    let output = folder.write("out.ply", "old");
    let kind = |options: Options, path: &Path| options.writer(path, Format::Ply).unwrap_err().kind();
    assert_eq!(kind(Options::new(), &folder.path("missing/out.ply")), ErrorKind::Io);
    assert_eq!(kind(Options::new().scratch(folder.path("missing")), &output), ErrorKind::Io);
    assert_eq!(kind(Options::new().scale(0.0), &output), ErrorKind::Invalid);
    let mut writer = Options::new().writer(&output, Format::Ply).unwrap();
    writer.append(&MeshPart::new(&SQUARE)).unwrap();
    drop(writer);
    assert_eq!((folder.names(), folder.read("out.ply")), (vec!["out.ply".to_owned()], b"old".to_vec()));
}

#[cfg(unix)]
#[test]
fn a_part_that_could_not_be_stored_fails_the_whole_output() {
    let (folder, scratch) = (Folder::new(), Folder::new());
    let mut writer = Options::new().scratch(scratch.path("")).writer(folder.path("out.ply"), Format::Ply).unwrap();
    writer.append(&MeshPart::new(&SQUARE)).unwrap();
    // The positions have their file already, and the indices can no longer get one.
    drop(scratch);
    assert_eq!(writer.append(&MeshPart::new(&SQUARE).faces(&[0, 1, 2], &[])).unwrap_err().kind(), ErrorKind::Io);
    assert!(writer.finish().unwrap_err().message().contains("incomplete") && folder.names().is_empty());
}

/// Runs in a process of its own, whose peak memory no other test raises.
#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_mesh() {
    if std::env::var_os("OBJRUSH_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        alone.args(["--exact", "writer::memory_does_not_grow_with_the_mesh"]).env("OBJRUSH_TEST_ALONE", "1");
        let printed = String::from_utf8(alone.output().unwrap().stdout).unwrap();
        return assert!(printed.contains("1 passed"), "{printed}");
    }
    let peak_bytes = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() * 1024
    };
    let folder = Folder::new();
    let positions = vec![[1.0, 2.0, 3.0]; 100_000];
    let triangles: Vec<u32> = (0..30_000).collect();
    let before = peak_bytes();
    let options = Options::new().memory(16_000_000).threads(2);
    let mut writer = options.writer(folder.path("out.rush"), Format::Dump).unwrap();
    for _ in 0..150 {
        writer.append(&MeshPart::new(&positions).faces(&triangles, &[])).unwrap();
    }
    writer.finish().unwrap();
    let (growth, written) = (peak_bytes() - before, folder.path("out.rush").metadata().unwrap().len());
    assert!(written > 198_000_000 && growth < written / 3, "{growth} bytes to write {written}");
}

#[test]
fn a_plan_keeps_folders_and_finds_conflicts() {
    let folder = Folder::new();
    let paths = ["in/a/1.obj.GZ", "in/a/1.ply", "in/2.stl"].map(|name| folder.write(name, TRIANGLE));
    let inputs = BatchInput::below(&paths, None).unwrap();
    let planned = |into: &str, format: &str| -> Vec<(PathBuf, Option<OutputConflict>)> {
        let outputs = objrush::plan_outputs(&inputs, folder.path(into), format).unwrap();
        outputs.into_iter().map(|output| (output.path, output.conflict)).collect()
    };
    let first = folder.path("out/a/1.rush");
    let expected = [(first.clone(), None), (first, Some(OutputConflict::SameAs(0))), (folder.path("out/2.rush"), None)];
    assert_eq!(planned("out", "dump"), expected);
    assert_eq!(planned("out", "safetensors")[2].0, folder.path("out/2.safetensors"));
    assert_eq!(planned("in", "stl")[2].1, Some(OutputConflict::ReplacesInput));
    assert_eq!(BatchInput::below(&paths[..1], None).unwrap()[0].relative, Path::new("1.obj.GZ"));
    assert!(
        BatchInput::below(&paths, Some(&folder.path("in/a"))).unwrap_err().message().contains("2.stl is not below")
    );

    let selected = |name: &str, include: &[&str]| FileSelection::of(Path::new(name), include);
    assert_eq!(
        [selected("a.PLY.zst", &[]), selected("a.txt", &["all"])],
        [FileSelection::Selected, FileSelection::Selected]
    );
    assert_eq!([selected("a.txt", &[]), selected("a.png", &["all"])], [FileSelection::Ignored, FileSelection::Ignored]);
    assert_eq!(selected("a.csv.gz", &[]), FileSelection::PassedOver("csv".into()));
}

#[test]
fn the_shared_origin_is_that_of_the_first_file_with_a_position() {
    let folder = Folder::new();
    let files = [("bad.obj", "v 1\n"), ("empty.obj", ""), ("a.obj", "v 612345 0 0\n"), ("b.obj", "v 912345 0 0\n")];
    let paths = files.map(|(name, text)| folder.write(name, text));
    assert_eq!(Options::new().shared_origin(&paths).unwrap(), Some([612_000.0, 0.0, 0.0]));
}
