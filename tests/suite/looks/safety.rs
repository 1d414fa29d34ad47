//! No output destroys a file that its input names, or mixes with another output.

use std::sync::{Arc, Barrier};

use objrush::{ErrorKind, Format, Options, Source};

use super::{BLUE, Glb, RED, SQUARE, model, png};
use crate::support::{Folder, TRIANGLE};

#[test]
fn nothing_that_the_input_names_is_replaced() {
    let lights = "I\n800\nOBJ\nTEXTURE victim.png\nVLIGHT 0 0 0 1 1 1\nLIGHTS 0 1\n";
    let unused = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
    let cases = [
        (Options::new(), &unused[..], "newmtl a\nnewmtl unused\nbump victim.png", "victim.png"),
        (Options::new(), &unused, "newmtl a\nnewmtl a\nmap_Kd C:\\VICTIM.tga", "victim.png"),
        (Options::new(), &unused, "newmtl a\nmap_Kd victim.<UDIM>.png", "victim.1012.png"),
        (Options::new().confine_assets(true), &unused, "newmtl a\nmap_Kd ../victim.png", "../victim.png"),
        (Options::new().load_materials(false), &unused, "", "m.mtl"),
        (Options::new(), lights, "", "victim.png"),
        (Options::new(), lights, "", "victim.dds"),
    ];
    for (options, text, library, victim) in cases {
        let folder = Folder::new();
        let input = folder.write("in/m.obj", text);
        folder.write("in/m.mtl", library);
        let victim = folder.write(&format!("in/{victim}"), "precious");
        assert_eq!(options.convert(&input, &victim, Format::Stl).unwrap_err().kind(), ErrorKind::Invalid, "{library}");
        assert!(options.save(&options.load(&input).unwrap(), &victim, Format::Ply).is_err(), "{library}");
        #[cfg(feature = "preview")]
        assert!(options.preview(&input, &victim, &objrush::Preview::new()).is_err(), "{library}");
        if let Ok(document) = options.load_obj8(&input) {
            assert!(document.save(&victim).is_err());
        }
        assert!(options.summarize(&input).unwrap().named_files().contains(&victim.canonicalize().unwrap()));
        assert_eq!(std::fs::read(victim).unwrap(), b"precious");
    }
}

#[test]
fn a_side_file_passes_over_what_another_input_needs() {
    let folder = Folder::new();
    let input = model(&folder, "in/", "Ns 1");
    Options::new().convert(&input, folder.path("a.obj"), Format::Obj).unwrap();
    Options::new().spare([folder.path("a.mtl")]).convert(&input, folder.path("a.obj"), Format::Obj).unwrap();
    assert_eq!(folder.names(), ["a.1.mtl", "a.mtl", "a.obj", "in"]);
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_written_through_and_a_loop_is_refused() {
    use std::os::unix::fs::symlink;
    let folder = Folder::new();
    std::fs::create_dir(folder.path("real")).unwrap();
    symlink("second", folder.path("first")).unwrap();
    symlink("real/a.stl", folder.path("second")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    symlink("nowhere/a.stl", folder.path("lost")).unwrap();
    let convert = |name| Options::new().convert(Source::bytes(SQUARE), folder.path(name), Format::Stl).is_ok();
    assert_eq!(["first", "loop", "lost"].map(convert), [true, false, false]);
    assert_eq!(folder.read("real/a.stl").len(), 184);
    assert!(["first", "second", "loop", "lost"].iter().all(|name| folder.path(name).is_symlink()));
}

/// Runs `convert` on four threads at once, which are all done before the next round.
fn in_rounds(convert: impl Fn(&Folder, usize) + Sync, check: impl Fn(&Folder)) {
    for _ in 0..10 {
        let folder = Folder::new();
        let start = Barrier::new(4);
        std::thread::scope(|scope| {
            for number in 0..4 {
                let (convert, folder, start) = (&convert, &folder, &start);
                scope.spawn(move || {
                    start.wait();
                    convert(folder, number);
                });
            }
        });
        assert!(folder.names().iter().all(|name| !name.starts_with('.')));
        check(&folder);
    }
}

#[test]
fn conversions_to_one_name_leave_one_whole_output() {
    let text = |number: usize| format!("usemtl m{number}\n{TRIANGLE}{}", "f 1 2 3\n".repeat(2 * number + 2));
    let to = |name: &'static str, format| {
        move |folder: &Folder, number| {
            drop(Options::new().convert(Source::bytes(&text(number)), folder.path(name), format).unwrap())
        }
    };
    in_rounds(to("a.obj", Format::Obj), |folder| {
        assert_eq!(objrush::load(folder.path("a.obj")).unwrap().warnings(), [])
    });
    in_rounds(to("a.gltf", Format::Gltf), |folder| {
        let json: serde_json::Value = serde_json::from_slice(&folder.read("a.gltf")).unwrap();
        assert_eq!(json["buffers"][0]["byteLength"], folder.read(json["buffers"][0]["uri"].as_str().unwrap()).len());
    });
}

#[test]
fn conversions_into_one_folder_keep_their_own_copies_of_one_name() {
    let color = |number: usize| [number as u8, 0, 0, 255];
    let convert = |folder: &Folder, number| {
        let options = Options::new().asset("m.mtl", "newmtl a\nmap_Kd t.png").asset("t.png", png(color(number), BLUE));
        let text = format!("mtllib m.mtl\nusemtl a\n{SQUARE}");
        options
            .copy_textures(true)
            .convert(Source::bytes(&text), folder.path(&format!("{number}.obj")), Format::Obj)
            .unwrap();
    };
    in_rounds(convert, |folder| {
        for number in 0..4 {
            assert_eq!(
                Glb::of(&Options::new(), folder.path(&format!("{number}.obj"))).base(),
                Some([color(number), BLUE])
            );
        }
    });
}

/// Converts the square with a material, and does `meddle` while it is being written.
fn disturbed(
    output: std::path::PathBuf,
    meddle: impl Fn() + Send + Sync + 'static,
) -> objrush::Result<objrush::Summary> {
    let options = Options::new().on_progress(move |progress| {
        if progress.stage == objrush::Stage::Writing {
            meddle();
        }
    });
    options.convert(Source::bytes(&format!("usemtl a\n{SQUARE}")), output, Format::Obj)
}

#[test]
fn a_side_file_is_taken_back_if_the_output_cannot_be_placed_and_replaces_no_newcomer() {
    let folder = Arc::new(Folder::new());
    let own = folder.clone();
    assert!(disturbed(folder.path("a.obj"), move || drop(own.write("a.obj/in the way", ""))).is_err());
    assert_eq!(folder.names(), ["a.obj"]);
    let own = folder.clone();
    assert!(disturbed(folder.path("b.obj"), move || drop(own.write("b.mtl", "precious"))).is_err());
    assert_eq!((folder.read("b.mtl"), folder.names().len()), (b"precious".to_vec(), 2));
}

#[test]
fn every_writer_finishes_while_no_pool_thread_is_free() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let gates = Arc::new([Barrier::new(3), Barrier::new(3)]);
    for _ in 0..2 {
        let gates = gates.clone();
        pool.spawn(move || {
            gates[0].wait();
            gates[1].wait();
        });
    }
    gates[0].wait();
    let library = "newmtl a\nmap_Kd t.png\nmap_Ke e.png\nmap_Pr e.png";
    let options =
        Options::new().pool(pool).asset("m.mtl", library).asset("t.png", png(RED, BLUE)).asset("e.png", png(BLUE, RED));
    let text = format!(
        "mtllib m.mtl\nusemtl a\ns 1\n{SQUARE}{}",
        "g b\nf 1/1 2/2 3/3 4/4\ng c\nf 1/2 2/2 3/3\n".repeat(12_000)
    );
    crate::support::finishes(move || {
        for format in [Format::Dump, Format::Ply, Format::Stl, Format::Glb, Format::Obj, Format::Obj8] {
            for bake in [false, true] {
                options.clone().bake_colors(bake).convert_to(Source::bytes(&text), std::io::sink(), format).unwrap();
            }
        }
    });
    gates[1].wait();
}
