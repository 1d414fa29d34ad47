//! MTL, and how libraries are found.

use objrush::{Material, Mesh, Options, Property, Source};

use crate::support::{Folder, TRIANGLE, kinds};

fn read(library: impl AsRef<[u8]>) -> (Material, Mesh) {
    let text = format!("mtllib a.mtl\nusemtl m\n{TRIANGLE}");
    let mesh = Options::new().asset("a.mtl", library).load(Source::bytes(&text)).unwrap();
    (mesh.materials()[0].clone(), mesh)
}

#[test]
fn colours_pbr_values_and_unknown_keys_are_kept() {
    let (material, mesh) = read(
        "newmtl m\nKE 1 2 3\nTf 0.5\nPr 0.25\nPs 0.1 0.2 0.3\nanisor 2\nmap_Pm m.png\nmap_aat on\nnorm n.png\nshine on  me\n",
    );
    assert_eq!((material.color("Ke"), material.color("Tf")), (Some([1.0, 2.0, 3.0]), Some([0.5; 3])));
    assert_eq!(["Pr", "Ps", "anisor"].map(|keyword| material.number(keyword)), [Some(0.25), Some(0.1), Some(2.0)]);
    assert_eq!(["map_Pm", "norm"].map(|keyword| material.map(keyword).unwrap().path()), [&b"m.png"[..], b"n.png"]);
    assert_eq!(material.property("map_aat"), Some(Property::Text(b"on")));
    assert_eq!((material.property("shine"), mesh.warnings()), (Some(Property::Text(b"on  me")), &[][..]));
}

#[test]
fn the_first_definition_wins_and_a_bad_line_costs_only_itself() {
    let (material, mesh) = read("newmtl m\nKd red\nKs 1 2\nNs\nKa 1 0 0\nnewmtl m\nKa 0 1 0\n");
    assert_eq!(material.properties().collect::<Vec<_>>(), [("Ka", Property::Color([1.0, 0.0, 0.0]))]);
    assert_eq!(
        (kinds(mesh.warnings()), mesh.warnings()[0].file()),
        (vec![("material-syntax", 3, Some(2)), ("redefined-material", 1, Some(6))], Some("a.mtl"))
    );
}

#[test]
fn map_options_stand_before_or_after_the_path() {
    let (material, _) = read(
        "newmtl m\nbump -mm 0 1 -type sphere my -s file.png -bm -1.5 -colorspace linear\nmap_Ks \\\n -boost 2 \\\n a.png\n",
    );
    let bump = material.map("map_bump").unwrap();
    assert_eq!(
        (bump.path(), bump.options()),
        (&b"my -s file.png"[..], "-mm 0 1 -type sphere -bm -1.5 -colorspace linear")
    );
    assert_eq!((bump.option("-bm"), bump.option("-o")), (Some(vec!["-1.5"]), None));
    assert_eq!(material.map("map_Ks").unwrap().path(), b"a.png");
}

#[test]
fn byte_order_marks_are_understood() {
    let text = "\u{FEFF}newmtl m\r\nKd 1 0 0\r\n";
    for library in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(read(library).0.color("Kd"), Some([1.0, 0.0, 0.0]));
    }
}

#[test]
fn a_library_loads_once_wherever_it_is_named() {
    let folder = Folder::new();
    folder.write("sub/a.mtl", "newmtl m\nKd oops\nmap_Kd t.png\n");
    folder.write("sub/t.png", "");
    let path = folder.write("a.obj", format!("usemtl m\n{TRIANGLE}mtllib sub\\a.mtl\nmtllib ./sub/a.mtl\n"));
    let summary = Options::new().check(path).unwrap();
    assert_eq!(kinds(summary.warnings()), [("material-syntax", 1, Some(2))]);
}

#[test]
fn bytes_open_no_file_unless_given_a_folder() {
    let (folder, text) = (Folder::new(), format!("mtllib a.mtl\nusemtl m\n{TRIANGLE}"));
    folder.write("a.mtl", "newmtl m\nNs 5\n");
    let load = |options: Options| {
        options
            .load(Source::bytes(&text))
            .map(|mesh| (mesh.materials()[0].number("Ns"), mesh.warnings().len()))
            .unwrap()
    };
    assert_eq!(load(Options::new()), (None, 2));
    assert_eq!(load(Options::new().assets(folder.path(""))), (Some(5.0), 0));
    assert_eq!(load(Options::new().assets(folder.path("")).load_materials(false)), (None, 0));
}

#[cfg(unix)]
#[test]
fn a_device_pipe_or_huge_file_is_only_a_warning() {
    let folder = Folder::new();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    std::fs::File::create(folder.path("huge")).unwrap().set_len(1 << 30).unwrap();
    let mesh = objrush::load(
        folder.write("a.obj", format!("mtllib /dev/zero\nmtllib pipe\nmtllib huge\nmtllib .\n{TRIANGLE}")),
    )
    .unwrap();
    assert_eq!(kinds(mesh.warnings()), [("missing-library", 4, Some(1))]);
}

#[test]
fn rare_forms_are_converted_or_called_unsupported() {
    let (material, mesh) = read("newmtl m\nKd xyz 1 1 1\nKs xyz 0.4339 0.2126 0.0177\nmap_Kd -s 2,5 1 t.png\n");
    assert_eq!(material.color("Kd"), Some([1.0; 3]));
    assert!(material.color("Ks").is_some_and(|[red, green, blue]| (red - 1.0).abs() + green + blue < 0.01));
    assert_eq!(material.map("map_Kd").unwrap().option("-s"), Some(vec!["2.5", "1"]));
    assert_eq!(kinds(mesh.warnings()), [("decimal-comma", 1, Some(4))]);
    for statement in ["Kd spectral sky.rfl", "d -halo 0.1"] {
        let (material, mesh) = read(format!("newmtl m\n{statement}\n"));
        assert!(material.properties().next().is_none() && mesh.warnings()[0].message().contains("not supported"));
    }
}

#[test]
fn a_long_library_keeps_its_continuations_and_line_numbers() {
    let (material, mesh) = read(format!("newmtl m\r\n{}Ns x\r\n", "Kd 1 \\\r\n 0.5 \\ \r\n 0\r\n".repeat(150_000)));
    assert_eq!(material.color("Kd"), Some([1.0, 0.5, 0.0]));
    assert_eq!(kinds(mesh.warnings()), [("material-syntax", 1, Some(450_002))]);
}

#[test]
fn a_definition_that_is_only_repeated_is_no_fault() {
    assert_eq!(read("newmtl m\nKd 1 0 0\nnewmtl m\nkd 1.0 0 0\n").1.warnings(), []);
}

#[test]
fn a_text_file_that_is_named_as_a_library_gives_up_none_of_its_other_lines() {
    let folder = Folder::new();
    folder.write("notes.txt", "pin hunter2\nnewmtl m\nNs 5\npassword hunter2\nKd hunter2\n");
    let input = folder.write("in/a.obj", format!("mtllib ../notes.txt\nusemtl m\n{TRIANGLE}"));
    let mesh = objrush::load(input).unwrap();
    assert_eq!(mesh.materials()[0].properties().collect::<Vec<_>>(), [("Ns", Property::Number(5.0))]);
    assert_eq!(kinds(mesh.warnings()), [("material-syntax", 3, Some(1))]);
    folder.write("notes.txt", "newmtl m\nKd hunter2\n");
    assert!(!objrush::load(folder.path("in/a.obj")).unwrap().warnings()[0].message().contains("hunter2"));
}
