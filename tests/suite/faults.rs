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
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("truncated"),
            "{output:?}"
        );
        assert_untouched(&folder);
    }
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
    for limit in (90_000..110_000).step_by(700) {
        let (status, _, err) =
            shell(&folder, &format!("ulimit -d {limit}; $0 bench in.obj --precision f64 --threads 2"));
        assert!(status == 1 && err.contains("out of memory"), "{limit}: {err}");
    }
    let (status, _, err) = shell(&folder, "ulimit -v 2097152; $0 info /dev/zero --threads 2");
    assert!(status == 1 && err.contains("/dev/zero:1"), "{err}");
}
