//! What the command leaves behind when the world fails it.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::cli::{BINARY, command, finish};
use crate::support::{Folder, TRIANGLE};

fn with_old_output() -> Folder {
    let folder = Folder::new();
    folder.write("out.rush", "old");
    folder
}

fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.read("out.rush"), b"old");
    assert!(folder.names().iter().all(|name| name == "out.rush" || name == "in.obj"), "{:?}", folder.names());
}

/// Runs a shell line in which `$0` is the binary.
fn shell(folder: &Folder, line: &str) -> (i32, String, String) {
    finish(Command::new("bash").current_dir(folder.path("")).args(["-c", line, BINARY]))
}

fn signal(child: &Child, name: &str) {
    assert!(Command::new("bash").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

#[test]
fn a_failed_write_keeps_the_old_output() {
    let folder = with_old_output();
    folder.write("in.obj", TRIANGLE.repeat(20_000));
    for line in [
        "ulimit -f 50; $0 convert in.obj out.rush",
        "ulimit -f 50; $0 convert - out.rush < in.obj",
        "$0 convert in.obj /dev/full --to ply",
    ] {
        let (status, _, err) = shell(&folder, line);
        assert!(status == 1 && err.contains("cannot write"), "{line}: {err}");
        assert_untouched(&folder);
    }
}

#[test]
fn an_interruption_or_a_kill_leaves_nothing() {
    for (name, expected) in [("INT", Some(130)), ("TERM", Some(143)), ("KILL", None)] {
        let folder = with_old_output();
        let mut child =
            command(&folder, "convert - out.rush").stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // More than a pipe holds, so the command is at work when this returns.
        let mut input = child.stdin.take().unwrap();
        input.write_all(TRIANGLE.repeat(200_000).as_bytes()).unwrap();
        signal(&child, name);
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.starts_with(b"error: interrupted")),
            (expected, expected.is_some())
        );
        assert_untouched(&folder);
    }
}

#[test]
fn a_closed_pipe_is_an_error_and_not_a_panic() {
    let (status, _, err) = shell(&Folder::new(), "mkfifo p; exec 3<>p 4>p 3<&-; $0 info - </dev/null >&4");
    assert!(status == 1 && err.contains("cannot write to standard output"), "{err}");
}

#[test]
fn an_input_truncated_during_the_run_is_reported() {
    for io in ["mmap", "read"] {
        let folder = with_old_output();
        let input = folder.write("in.obj", TRIANGLE.repeat(2_000_000));
        let child = command(&folder, &format!("convert in.obj out.rush --io {io} --backend scalar --threads 1"))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A spool file shows that parsing has begun; the file that only proves the folder writable stays empty.
        let open_files = || {
            std::fs::read_dir(format!("/proc/{}/fd", child.id()))
                .unwrap()
                .flatten()
                .filter_map(|entry| entry.path().metadata().ok())
        };
        while !open_files().any(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0 && file.len() > 0) {
            std::thread::yield_now();
        }
        std::fs::File::options().write(true).open(input).unwrap().set_len(100).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.code() == Some(1) && output.stderr.starts_with(b"error: in.obj: the file was truncated"),
            "{output:?}"
        );
        assert_untouched(&folder);
    }
}

/// Truncates the first of `names` once the command has them all mapped.
fn truncate_while_mapped(folder: &Folder, arguments: &str, names: &[&str]) -> (Option<i32>, String, String) {
    let mut child = command(folder, arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let maps = format!("/proc/{}/maps", child.id());
    while !std::fs::read_to_string(&maps).is_ok_and(|maps| names.iter().all(|name| maps.contains(name))) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before the files were mapped");
    }
    std::fs::File::options().write(true).open(folder.path(names[0])).unwrap().set_len(100).unwrap();
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn an_input_truncated_during_a_batch_fails_alone() {
    let folder = Folder::new();
    let text = TRIANGLE.repeat(700_000);
    folder.write("in/b.obj", &text);
    folder.write("in/c.obj", TRIANGLE);
    let slowly = "--io mmap --backend scalar --threads 2";
    for arguments in ["convert in --out-dir out --to rush", "check in", "check in --json"] {
        folder.write("in/a.obj", &text);
        let (status, out, err) =
            truncate_while_mapped(&folder, &format!("{arguments} {slowly}"), &["in/a.obj", "in/b.obj"]);
        let passed: Vec<bool> =
            out.lines().map(|line| line.contains(": ok") || line.contains(r#""ok":true"#)).collect();
        assert_eq!((status, passed), (Some(1), vec![false, true, true]), "{out}{err}");
        assert!(err.starts_with("error: in/a.obj: the file was truncated") && err.contains("1 of 3"), "{err}");
    }
    assert!(!folder.path("out/a.rush").exists());
    assert_eq!(objrush::load(folder.path("out/b.rush")).unwrap(), objrush::load(folder.path("in/b.obj")).unwrap());
}

#[test]
fn a_truncated_dump_is_named_and_nothing_is_written() {
    for arguments in ["convert in.rush out.obj", "preview in.rush out.png"] {
        let folder = Folder::new();
        let text = format!("{TRIANGLE}v 1 1 0\nf -4 -3 -1 -2\n").repeat(400_000);
        objrush::load(objrush::Source::bytes(&text))
            .unwrap()
            .save(folder.path("in.rush"), objrush::Format::Dump)
            .unwrap();
        let (status, _, err) = truncate_while_mapped(&folder, &format!("{arguments} --threads 1"), &["in.rush"]);
        assert_eq!((status, &*err), (Some(1), "error: in.rush: the file was truncated while it was being read\n"));
        assert_eq!(folder.names(), ["in.rush"]);
    }
}

#[test]
fn obj8_commands_take_little_memory_and_its_lack_is_an_error() {
    let folder = Folder::new();
    let tables = "I\n800\nOBJ\nVT 0 0 0 0 0 1 0 0\nVLINE 0 0 0 1 1 1\nIDX 0\nIDX 0\nIDX 0\n";
    for commands in ["TRIS 0 3\nTRIS 0 3\n", "LINES 0 2\nLINES 1 2\n", "ATTR_no_cull\nTRIS 0 3\n"] {
        folder.write("in.obj", tables.to_owned() + &commands.repeat(500_000));
        let (status, _, err) = shell(&folder, "ulimit -d 200000; $0 info in.obj --threads 2");
        assert_eq!(status, 0, "{commands}: {err}");
    }
    let (status, _, err) = shell(&folder, "ulimit -d 60000; $0 info in.obj --threads 1");
    assert!(status == 1 && err.contains("out of memory") && !err.contains("help"), "{err}");
}

#[test]
fn memory_is_bounded_and_its_lack_is_an_error() {
    let folder = Folder::new();
    folder.write("in.obj", "v 0 0 0\n".repeat(8_000_000));
    // The arrays take 192 MB, and the limit on data is 100 MB.
    let limited = |line: &str| shell(&folder, &format!("ulimit -d 100000; {line} --precision f64 --threads 2"));
    assert_eq!(
        [limited("$0 info in.obj").0, limited("cat in.obj | $0 convert - out.rush").0, limited("$0 info out.rush").0],
        [0; 3]
    );
    // Whichever allocation is the one to meet the limit.
    for limit in (90_000..110_000).step_by(1300) {
        let (status, _, err) =
            shell(&folder, &format!("ulimit -d {limit}; $0 bench in.obj --precision f64 --threads 2"));
        assert!(status == 1 && err.contains("out of memory"), "{limit}: {err}");
    }
    let (status, _, err) = shell(&folder, "ulimit -v 2097152; $0 info /dev/zero --threads 2");
    assert!(status == 1 && err.contains("/dev/zero:1"), "{err}");
}
