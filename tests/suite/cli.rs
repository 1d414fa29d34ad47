//! The commands, as a script would use them.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, TRIANGLE, repository};

pub const BINARY: &str = env!("CARGO_BIN_EXE_objrush");

/// The exit status, standard output and standard error.
pub fn finish(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8_lossy(&output.stdout).into(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

pub fn command(folder: &Folder, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(folder.path("")).args(arguments.split(' ')).stdin(Stdio::null());
    command
}

fn run(folder: &Folder, arguments: &str) -> (i32, String, String) {
    finish(&mut command(folder, arguments))
}

#[test]
fn info_has_the_promised_keys_and_reads_standard_input() {
    let folder = Folder::new();
    std::fs::copy(repository("samples/cube.mtl"), folder.path("cube.mtl")).unwrap();
    let (status, out, _) =
        finish(command(&folder, "info - --json").stdin(std::fs::File::open(repository("samples/cube.obj")).unwrap()));
    let expected = json!({
        "format": "wavefront", "positions": 8, "texcoords": 14, "normals": 0, "colors": 0, "faces": 6, "corners": 24, "lines": 0,
        "points": 0, "objects": 1, "groups": 0, "bounds": [[-1.0, -1.0, -1.0], [1.0, 1.0, 1.0]], "origin": null, "color_scale": 1,
        "precision": "f32", "materials": [{"name": "clay", "faces": 6, "Kd": [0.8, 0.5, 0.3], "d": 1.0}], "warnings": [],
    });
    assert_eq!((status, serde_json::from_str::<Value>(&out).unwrap()), (0, expected));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::new();
    // Windows allows no ASCII control character in a name.
    let name = if cfg!(windows) { "a\u{9b}.obj" } else { "a\u{1b}.obj" };
    folder.write(name, [TRIANGLE.as_bytes(), b"usemtl \x1b[2J\xc2\x9b\x7f\"\xff\n\x07bell\n"].concat());
    for arguments in ["info NAME", "info NAME --json", "check . --json", "check .", "info NAME --strict"] {
        let (_, out, err) = run(&folder, &arguments.replace("NAME", name));
        assert!(
            !(out.clone() + &err).chars().any(|character| character.is_control() && character != '\n'),
            "{out:?} {err:?}"
        );
        assert!(
            !arguments.contains("json")
                || serde_json::from_str::<Value>(&out).unwrap()["materials"][0]["name"]
                    == "\u{1b}[2J\u{9b}\u{7f}\"\u{FFFD}"
        );
    }
}

#[test]
fn a_refusal_names_the_line_and_leaves_the_old_output() {
    let folder = Folder::new();
    folder.write("bad.obj", format!("{TRIANGLE}f 1 2 4\n"));
    folder.write("out.rush", "old");
    let (status, _, err) = run(&folder, "convert bad.obj out.rush");
    assert!(
        status == 1 && err.contains("bad.obj:4:7: the position index 4 is out of range") && err.contains("f 1 2 4"),
        "{err}"
    );
    assert_eq!((folder.read("out.rush"), folder.names()), (b"old".to_vec(), vec!["bad.obj".into(), "out.rush".into()]));
    assert_eq!(run(&folder, "convert bad.obj out.rush --skip-invalid").0, 0);
}

#[test]
fn bad_usage_exits_with_two() {
    let usages = [
        "convert a.obj",
        "convert a.obj b.fbx",
        "convert a b --out-dir c",
        "info",
        "info a --threads 0",
        "info a --origin 1,2",
        "info a --dataref x",
        "preview a b.jpg",
    ];
    usages.into_iter().for_each(|arguments| assert_eq!(run(&Folder::new(), arguments).0, 2, "{arguments}"));
}

#[test]
fn a_back_end_that_the_cpu_lacks_is_an_error() {
    let (status, _, err) = run(
        &Folder::new(),
        if cfg!(target_arch = "x86_64") { "info - --backend neon" } else { "info - --backend avx2" },
    );
    assert!(status == 1 && err.contains("this CPU cannot run"), "{err}");
}

#[test]
fn check_gives_one_verdict_a_file_and_carries_on() {
    let folder = Folder::new();
    folder.write("in/a.obj", "v 1 2\n");
    folder.write("in/b.mtl", "newmtl m\nmap_Kd gone.png\n");
    folder.write(
        "in/b.obj",
        format!("mtllib b.mtl\nusemtl m\n{TRIANGLE}v 2 0 0\nv 9 9 9\nf 1 2 3\nf 1 2 4\nf 1 1 2 3\n"),
    );
    let mut dump = std::fs::read(repository("tests/fixtures/version-1.rush")).unwrap();
    *dump.last_mut().unwrap() ^= 1;
    folder.write("in/deep/c.rush", dump);
    let (status, out, _) = run(&folder, "check in missing.obj --json");
    let verdicts: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Value = verdicts.iter().map(|verdict| verdict["error"]["kind"].clone()).collect();
    assert_eq!((status, kinds), (1, json!(["syntax", null, "corrupt", "io"])));
    let found: Value =
        ["ok", "degenerate_faces", "unused_vertices", "missing_textures"].map(|key| verdicts[1][key].clone()).into();
    assert_eq!(found, json!([true, 2, 1, ["gone.png"]]));
}

#[test]
fn converting_many_keeps_folders_and_never_shares_a_name() {
    let folder = Folder::new();
    for (name, text) in
        [("in/a.obj", TRIANGLE), ("in/a.rush", "v 5 5 5\n"), ("in/bad.obj", "v\n"), ("in/sub/a.obj", TRIANGLE)]
    {
        folder.write(name, text);
    }
    let (status, out, err) = run(&folder, "convert in --out-dir out --to safetensors");
    assert_eq!(
        (status, out.lines().map(|line| line.contains(": ok")).collect::<Vec<_>>()),
        (1, vec![true, false, false, true])
    );
    assert!(err.contains("is also that of") && err.contains("2 of 4 files failed"), "{err}");
    assert_eq!(folder.read("out/a.safetensors"), folder.read("out/sub/a.safetensors"));
}

#[test]
fn writing_over_the_input_is_refused_under_any_name() {
    let folder = Folder::new();
    std::fs::hard_link(folder.write("a.obj", TRIANGLE), folder.path("link.obj")).unwrap();
    for arguments in ["convert a.obj ./a.obj", "convert a.obj link.obj", "convert a.obj --out-dir . --to obj"] {
        let (status, _, err) = run(&folder, arguments);
        assert!(
            status == 1 && err.contains("would replace") && folder.read("a.obj") == TRIANGLE.as_bytes(),
            "{arguments}: {err}"
        );
    }
}

#[test]
fn obj8_is_listed_and_posed() {
    let folder = Folder::new();
    std::fs::copy(repository("samples/door.obj"), folder.path("door.obj")).unwrap();
    let (_, out, _) = run(&folder, "info door.obj");
    assert!(
        ["obj8", "LODs", "batches    2", "LIGHT_NAMED porch", "demo/door"].iter().all(|word| out.contains(word)),
        "{out}"
    );
    let (_, out, err) = run(&folder, "info door.obj --json --lod 0 --dataref demo/door=1 --dataref typo=1");
    assert!(
        serde_json::from_str::<Value>(&out).unwrap()["bounds"][0][2].as_f64().unwrap() < -0.89
            && err.contains("`typo`")
    );
    assert_eq!(command(&folder, "convert door.obj - --to stl").output().unwrap().stdout.len(), 84 + 4 * 50);
}

#[test]
fn bench_and_completions_print_their_results() {
    let folder = Folder::new();
    folder.write("a.obj", TRIANGLE);
    let report: Value =
        serde_json::from_str(&run(&folder, "bench a.obj --runs 2 --threads 3 --backend scalar --json").1).unwrap();
    assert_eq!(
        json!([report["seconds"].as_array().unwrap().len(), report["threads"], report["backend"], report["positions"]]),
        json!([2, 3, "scalar", 3])
    );
    assert!(run(&folder, "completions bash").1.contains("--skip-invalid"));
}

#[cfg(unix)]
#[test]
fn messages_name_real_files() {
    let folder = Folder::new();
    folder.write("a\tb.obj", format!("{TRIANGLE}l 1 2\n"));
    assert_eq!(serde_json::from_str::<Value>(&run(&folder, "check a\tb.obj --json").1).unwrap()["file"], "a\tb.obj");
    assert!(run(&folder, "convert a\tb.obj - --to ply").2.starts_with("warning: <stdout>: "));
}

#[test]
fn messages_name_the_flags_that_would_help() {
    let folder = Folder::new();
    folder.write("bad.obj", format!("{TRIANGLE}f 1 2 3\nf 1 2 4\n"));
    folder.write("far.obj", "v 612345.671 0 0\n");
    let (_, out, err) = run(&folder, "check bad.obj --json");
    let help = serde_json::from_str::<Value>(&out).unwrap()["error"]["help"].as_str().unwrap().to_owned();
    assert!(help.ends_with("(--skip-invalid)") && err.contains(&format!("\n  help: {help}\n")), "{err}");
    for arguments in ["info far.obj --precision f32", "convert far.obj - --to ply --precision f32"] {
        assert!(run(&folder, arguments).2.contains("(see --precision auto or --origin auto)"), "{arguments}");
    }
    assert!(run(&folder, "info far.obj --precision f32 --strict").2.contains("--strict"));
}

#[test]
fn a_search_says_what_it_passed_over_and_can_include_it() {
    let folder = Folder::new();
    folder.write("in/a.obj", format!("{TRIANGLE}f 1 2 3\n"));
    for name in ["in/b.ply", "in/c.STL"] {
        assert_eq!(run(&folder, &format!("convert in/a.obj {name}")).0, 0);
    }
    folder.write("in/d.xyz", "1 2 3\n");
    folder.write("in/e.csv", "1,2,3\n");
    folder.write("in/f.txt", "1 2 3\n");
    folder.write("in/notes.md", "no mesh");
    let searched = |arguments: &str| {
        let (status, out, err) = run(&folder, arguments);
        assert_eq!(status, 0, "{err}");
        (out.lines().count(), err.split_once("passed over ").map(|said| said.1.lines().next().unwrap().to_owned()))
    };
    assert_eq!(searched("check in"), (4, Some("1 possible mesh file (see --include csv or --include all)".into())));
    assert_eq!(searched("check in --include csv"), (5, None));
    assert_eq!(searched("convert in --include all --out-dir out --to rush"), (6, None));
}

#[test]
fn tiles_line_up_under_a_shared_origin_and_a_warning_says_when_they_do_not() {
    let folder = Folder::new();
    folder.write("in/0-broken.obj", "v 1\n");
    folder.write("in/a.obj", "v nan 0 0\nv 612400.25 5432100 10\n");
    folder.write("in/b.obj", "v 613600.25 5432100 10\n");
    folder.write("c.obj", "v 615000.25 5432100 10\n");
    // These two carry an origin of their own.
    for output in ["in/c.obj", "in/d.rush"] {
        assert_eq!(run(&folder, &format!("convert c.obj {output} --origin 615000,5432000,7")).0, 0);
    }
    let (_, _, err) = run(&folder, "convert in --out-dir apart --to rush --origin auto");
    assert!(err.contains("origins differ (612000,5432000,0 for in") && err.contains("--origin shared"), "{err}");

    let (_, _, err) = run(&folder, "convert in --out-dir out --to rush --origin shared");
    assert!(!err.contains("differ") && err.contains("1 of 5 files failed"), "{err}");
    for (name, x) in [("a", 400.25), ("b", 1600.25), ("c", 3000.25), ("d", 3000.25)] {
        let tile = objrush::load(folder.path(&format!("out/{name}.rush"))).unwrap();
        assert_eq!((tile.origin(), tile.bounds()), (Some([612000.0, 5432000.0, 0.0]), Some([[x, 100.0, 10.0]; 2])));
    }
}

#[test]
fn no_output_of_a_batch_replaces_what_another_input_names() {
    let folder = Folder::new();
    folder.write("in/a.obj", format!("{TRIANGLE}f 1 2 3\n"));
    assert_eq!(run(&folder, "convert in --out-dir out --to glb").0, 0);
    let earlier = folder.read("out/a.glb");
    folder.write("in/a.obj", format!("{TRIANGLE}f 3 2 1\n"));
    folder.write("in/b.mtl", "newmtl unused\nmap_Kd ../out/a.glb\n");
    // A bad input's files are spared too.
    for faces in ["f 1 2 3", "f 1 2 3\nf 1 2 9"] {
        folder.write("in/b.obj", format!("mtllib b.mtl\n{TRIANGLE}{faces}\n"));
        let (status, out, err) = run(&folder, "convert in --out-dir out --to glb");
        assert!(status == 1 && out.contains("a.obj: failed") && err.contains("would replace"), "{err}");
        assert_eq!(folder.read("out/a.glb"), earlier);
    }

    // Nor does the library that goes with an output.
    folder.write("in/a.obj", format!("mtllib b.mtl\nusemtl unused\n{TRIANGLE}f 1 2 3\n"));
    assert_eq!(run(&folder, "convert in/a.obj out/a.obj").0, 0);
    let edited = [folder.read("out/a.mtl"), b"newmtl added\n".to_vec()].concat();
    folder.write("out/a.mtl", &edited);
    folder.write("in/b.obj", format!("mtllib ../out/a.mtl\n{TRIANGLE}"));
    assert!(run(&folder, "convert in --out-dir out --to obj").1.contains("b.obj: ok"));
    assert_eq!(folder.read("out/a.mtl"), edited);
}

#[test]
fn merge_replaces_a_file_only_when_the_output_flag_names_it() {
    let folder = Folder::new();
    let tile = format!("{TRIANGLE}f 1 2 3\n");
    for name in ["a.obj", "b.obj", "c.obj"] {
        folder.write(name, &tile);
    }
    let (status, _, errors) = run(&folder, "merge a.obj b.obj c.obj");
    assert!(status == 2 && errors.contains("-o c.obj"), "{errors}");
    assert_eq!(folder.read("c.obj"), tile.as_bytes());
    for (arguments, output, faces) in [
        ("merge a.obj b.obj new.obj", "new.obj", 2),
        ("merge a.obj b.obj c.obj -o new.obj", "new.obj", 3),
        ("convert -o one.ply a.obj", "one.ply", 1),
    ] {
        assert_eq!(run(&folder, arguments).0, 0, "{arguments}");
        assert_eq!(objrush::load(folder.path(output)).unwrap().faces().len(), faces);
    }
    assert_eq!(run(&folder, "convert a.obj b.obj -o c.obj").0, 2);
}

#[test]
fn a_folder_is_searched_for_every_mesh_format() {
    let folder = Folder::new();
    folder.write("in/good.obj", TRIANGLE);
    folder.write("in/broken.PLY", "ply\nformat ascii 1.0\nelement vertex 3\n");
    folder.write("in/prices.csv", "name,price\nclay,high\n");
    let (status, out, errors) = run(&folder, "check in");
    assert!(status == 1 && out.contains("broken.PLY: failed") && !out.contains("prices"), "{out}");
    assert!(errors.contains("--include csv"), "{errors}");
    assert!(run(&folder, "check in --include csv").1.contains("prices.csv: failed"));
}

#[test]
fn every_command_that_may_spill_takes_a_budget_and_a_scratch_folder() {
    let folder = Folder::new();
    // More than an input that a budget of 16 MB lets into memory.
    folder.write("a.obj", format!("{TRIANGLE}f 1 2 3\n{}", "v 0 0 0\n".repeat(100_000)));
    let commands = [
        "check a.obj",
        "info a.obj --measure",
        "preview a.obj a.png --size 8x8",
        "convert a.obj a.ply",
        "merge a.obj -o b.ply",
    ];
    for arguments in commands {
        let (status, _, err) = run(&folder, &format!("{arguments} --memory 16M --scratch ."));
        assert_eq!(status, 0, "{arguments}: {err}");
        let (status, _, err) = run(&folder, &format!("{arguments} --memory 16M --scratch missing"));
        assert!(status == 1 && err.contains("missing"), "{arguments}: {err}");
        assert_eq!(run(&folder, &format!("{arguments} --memory 1M")).0, 2, "{arguments}");
    }
}

#[test]
fn the_help_names_every_format() {
    let (_, help, _) = run(&Folder::new(), "convert --help");
    let line_with = |start: &str| help.lines().find(|line| line.contains(start)).unwrap();
    assert!(objrush::Format::ALL.iter().all(|format| line_with("possible values: dump").contains(format.name())));
    assert!(objrush::InputFormat::ALL.iter().all(|format| line_with("The input's format").contains(format.name())));
}
