//! What the command leaves behind when the world fails it.

use std::io::Write;
use std::process::{Child, Command, Stdio};

use crate::cli::{BINARY, command, finish};
use crate::support::{Folder, TRIANGLE, repository};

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
    for (name, expected) in [("INT", Some(130)), ("TERM", Some(143)), ("XCPU", Some(152)), ("KILL", None)] {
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
fn an_open_descriptor_is_written_where_it_stands() {
    let folder = Folder::new();
    folder.write("in.obj", TRIANGLE);
    assert_eq!(shell(&folder, "$0 convert in.obj out.ply; ln -s /dev/stdout link").0, 0);
    let ply = folder.read("out.ply");
    let outputs = [
        ("-", 1),
        ("/dev/stdout", 1),
        ("link", 1),
        ("/dev/stderr", 2),
        ("/dev/fd/7", 7),
        ("/proc/self/fd/7", 7),
        ("/proc/thread-self/fd/7", 7),
    ];
    for (path, number) in outputs {
        for (redirection, kept) in [(">>", "old\n"), (">", "")] {
            folder.write("log", "old\n");
            let commands = format!("echo a >&{number}; $0 convert in.obj {path} --to ply; echo b >&{number};");
            shell(&folder, &format!("{{ {commands} }} {number}{redirection} log"));
            assert_eq!(folder.read("log"), [kept.as_bytes(), b"a\n", &ply, b"b\n"].concat(), "{path} {redirection}");
        }
    }
    // The shell's descriptor, which the command does not have.
    folder.write("log", "old\n");
    shell(&folder, "exec 7>> log; $0 convert in.obj /proc/$$/fd/7 --to ply 7>&-; true");
    assert_eq!(folder.read("log"), [b"old\n", &ply[..]].concat());
    for refused in ["/dev/fd/77", "/dev/stdin < log", "/dev/stdout >> in.obj"] {
        assert_eq!(shell(&folder, &format!("$0 convert in.obj {refused} --to ply")).0, 1, "{refused}");
    }
    assert_eq!((folder.read("in.obj"), folder.read("log").len()), (TRIANGLE.into(), 4 + ply.len()));
}

/// A model in `in` with this many textures, and an empty folder `out`.
fn with_textures(count: usize) -> Folder {
    let folder = Folder::new();
    let image = std::fs::read(repository("docs/preview.png")).unwrap();
    let mut model = format!("mtllib a.mtl\n{TRIANGLE}vt 0 0\n");
    let mut library = String::new();
    for number in 0..count {
        folder.write(&format!("in/{number}.png"), &image);
        model += &format!("usemtl m{number}\nf 1/1 2/1 3/1\n");
        library += &format!("newmtl m{number}\nmap_Kd {number}.png\n");
    }
    folder.write("in/a.obj", model);
    folder.write("in/a.mtl", library);
    std::fs::create_dir(folder.path("out")).unwrap();
    folder
}

fn names_in(folder: &Folder, inner: &str) -> Vec<String> {
    folder.path(inner).read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Runs in a process of its own, since abandoning outputs lasts for good.
#[test]
fn abandoning_outputs_removes_the_copies_of_textures_and_the_lock() {
    if std::env::var_os("OBJRUSH_TEST_ABANDON").is_none() {
        let name = "faults::abandoning_outputs_removes_the_copies_of_textures_and_the_lock";
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("ulimit -n 32; OBJRUSH_TEST_ABANDON=1 $0 --exact {name}")]);
        let (status, out, err) = finish(shell.arg(std::env::current_exe().unwrap()));
        return assert!(status == 0 && out.contains("1 passed"), "{out}{err}");
    }
    let folder = std::sync::Arc::new(with_textures(40));
    let (sender, receiver) = std::sync::mpsc::channel();
    let watched = folder.clone();
    let options = objrush::Options::new().copy_textures(true).on_progress(move |_| {
        let before = names_in(&watched, "out");
        if before.iter().any(|name| name.ends_with(".tmp")) {
            objrush::abandon_outputs();
            sender.send((before, names_in(&watched, "out"))).unwrap();
        }
    });
    options.convert(folder.path("in/a.obj"), folder.path("out/a.obj"), objrush::Format::Obj).unwrap_err();
    let (before, after) = receiver.try_recv().unwrap();
    assert!(before.contains(&".objrush.lock".into()) && after.is_empty(), "{before:?} {after:?}");
    assert_eq!(names_in(&folder, "out"), [""; 0]);
}

#[test]
fn a_table_of_300_columns_is_welded_with_256_open_files() {
    let folder = Folder::new();
    let title: String = (0..297).map(|column| format!(",c{column}")).collect();
    let row = |row: usize| format!("{}.5,0,0{}\n", row % 15_000, ",1".repeat(297));
    folder.write("in.csv", format!("x,y,z{title}\n{}", (0..30_000).map(row).collect::<String>()));
    let (status, _, err) = shell(&folder, "ulimit -n 256; $0 convert in.csv out.ply --weld --memory 16M");
    assert_eq!(status, 0, "{err}");
    let mesh = objrush::load(folder.path("out.ply")).unwrap();
    assert_eq!((mesh.positions().len(), mesh.position_properties().count()), (15_000, 297));
}

/// Starts a conversion, and returns once a copy of a texture has a temporary name.
fn start_copying_textures(folder: &Folder) -> Child {
    // So few descriptors make the copies take names, and shrinking makes them slow.
    let line = "ulimit -n 32; exec $0 convert in/a.obj out/a.obj --copy-textures --max-texture 64";
    let mut shell = Command::new("bash");
    let mut child =
        shell.current_dir(folder.path("")).args(["-c", line, BINARY]).stderr(Stdio::null()).spawn().unwrap();
    while !names_in(folder, "out").iter().any(|name| name.ends_with(".tmp")) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before any copy had a name");
    }
    child
}

#[test]
fn a_signal_while_textures_are_copied_leaves_no_temporary_file() {
    for name in ["INT", "TERM", "XCPU"] {
        let folder = with_textures(60);
        let mut child = start_copying_textures(&folder);
        signal(&child, name);
        child.wait().unwrap();
        let left = names_in(&folder, "out");
        assert!(left.iter().all(|name| !name.starts_with('.')), "{name}: {left:?}");
    }
}

#[test]
fn the_folder_lock_holds_between_users() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let folder = with_textures(1);
    // Only root can be another user, and to anyone else a read-only lock file is like another user's.
    assert_eq!(shell(&folder, "cp $0 objrush && chmod -R a+rwX .").0, 0);
    let lock = std::fs::File::create(folder.path("out/.objrush.lock")).unwrap();
    lock.set_permissions(PermissionsExt::from_mode(0o444)).unwrap();
    lock.lock().unwrap();
    let mut convert = Command::new("bash");
    convert.current_dir(folder.path("")).args(["-c", "./objrush convert in/a.obj out/a.obj --copy-textures"]);
    if lock.metadata().unwrap().uid() == 0 {
        convert.uid(65534).gid(65534);
    }
    let mut child = convert.spawn().unwrap();
    // Far longer than a lock file that cannot be opened is waited for.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(names_in(&folder, "out"), [".objrush.lock"]);
    drop(lock);
    assert!(child.wait().unwrap().success() && folder.path("out/a.obj").exists());
}

#[test]
fn a_closed_pipe_is_an_error_and_not_a_panic() {
    let (status, _, err) = shell(&Folder::new(), "mkfifo p; exec 3<>p 4>p 3<&-; $0 info - </dev/null >&4");
    assert!(status == 1 && err.contains("cannot write to standard output"), "{err}");
}

/// A temporary file with contents shows that parsing has begun. The one that only proves the folder writable is empty.
fn wait_until_parsing(child: &mut Child) {
    let descriptors = format!("/proc/{}/fd", child.id());
    let open_files =
        || std::fs::read_dir(&descriptors).unwrap().flatten().filter_map(|entry| entry.path().metadata().ok());
    while !open_files().any(|file| std::os::unix::fs::MetadataExt::nlink(&file) == 0 && file.len() > 0) {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it had a temporary file");
    }
}

#[test]
fn an_input_truncated_during_the_run_is_reported() {
    for io in ["mmap", "read"] {
        let folder = with_old_output();
        let input = folder.write("in.obj", TRIANGLE.repeat(2_000_000));
        let mut child = command(&folder, &format!("convert in.obj out.rush --io {io} --backend scalar --threads 1"))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        wait_until_parsing(&mut child);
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
fn a_mapped_input_that_is_truncated_is_named_and_ends_its_batch() {
    let folder = Folder::new();
    let text = TRIANGLE.repeat(700_000);
    folder.write("in/b.obj", &text);
    let slowly = "--io mmap --backend scalar --threads 2";
    for arguments in ["convert in --out-dir out --to rush", "check in", "check in --json"] {
        folder.write("in/a.obj", &text);
        let (status, out, err) =
            truncate_while_mapped(&folder, &format!("{arguments} {slowly}"), &["in/a.obj", "in/b.obj"]);
        assert_eq!((status, &*out), (Some(1), ""), "{err}");
        assert_eq!(err, "error: in/a.obj: the file was truncated while it was being read\n");
    }
    let left = if folder.path("out").exists() { names_in(&folder, "out") } else { Vec::new() };
    assert!(left.iter().all(|name| name == "b.rush"), "{left:?}");
}

#[test]
fn an_input_that_is_truncated_fails_alone_if_nothing_is_mapped() {
    let folder = Folder::new();
    let input = folder.write("in/a.obj", TRIANGLE.repeat(2_000_000));
    folder.write("in/b.obj", TRIANGLE);
    let arguments = "convert in --out-dir out --to rush --io read --backend scalar --threads 1";
    let mut child = command(&folder, arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until_parsing(&mut child);
    std::fs::File::options().write(true).open(input).unwrap().set_len(100).unwrap();
    let output = child.wait_with_output().unwrap();
    let (out, err) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert_eq!((output.status.code(), &*out), (Some(1), "in/a.obj: failed\nin/b.obj: ok (out/b.rush)\n"));
    assert!(err.starts_with("error: in/a.obj: the file was truncated") && err.contains("1 of 2"), "{err}");
    assert_eq!(names_in(&folder, "out"), ["b.rush"]);
}

#[test]
fn a_bus_error_while_textures_are_copied_leaves_no_temporary_file() {
    let folder = with_textures(60);
    let mut child = start_copying_textures(&folder);
    // `kill` can deliver the signal to any thread. Linux prefers the main one, which is the one at work.
    signal(&child, "BUS");
    assert_eq!((child.wait().unwrap().code(), names_in(&folder, "out")), (Some(1), Vec::new()));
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
