//! No call waits for a pool thread that is not free, or for a pipe once it has an error to report.

use std::io::{self, Read};
use std::ops::ControlFlow;
use std::sync::{Arc, Barrier, mpsc};

use data_gen::{Style, generate_in_memory};
use objrush::{Format, Options, Source};
use rayon::prelude::*;

use crate::support::{Folder, TRIANGLE, finishes};

fn pool(threads: usize) -> Arc<rayon::ThreadPool> {
    Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
}

#[test]
fn a_stream_can_feed_its_own_pool() {
    for threads in [2, 4] {
        let (text, expected) = generate_in_memory(Style::Scan, 3_000_000, 1);
        let faces = finishes(move || {
            let pool = pool(threads);
            let options = Options::new().pool(pool.clone());
            let (sender, receiver) = mpsc::sync_channel(4);
            std::thread::spawn(move || {
                options.stream(Source::bytes(&text), |batch| {
                    sender.send(batch.faces().len()).unwrap();
                    ControlFlow::Continue(())
                })
            });
            pool.install(|| receiver.into_iter().par_bridge().sum::<usize>())
        });
        assert_eq!(faces as u64, expected.faces);
    }
}

#[test]
fn every_call_finishes_when_no_pool_thread_is_ever_free() {
    let pool = pool(2);
    let barrier = Arc::new(Barrier::new(3));
    for _ in 0..2 {
        let barrier = barrier.clone();
        pool.spawn(move || {
            barrier.wait();
            barrier.wait();
        });
    }
    barrier.wait();
    let options = Options::new().pool(pool);
    finishes(move || {
        let folder = Folder::new();
        for style in [Style::Scene, Style::Obj8] {
            let input = folder.write("in", generate_in_memory(style, 3_000_000, 1).0);
            for format in Format::ALL.iter().copied() {
                options.convert(&input, folder.path(format.name()), format).unwrap();
            }
            assert!(options.check(folder.path("obj8")).unwrap().counts().faces > 0);
            assert!(!options.render_buffers(&options.load(&input).unwrap()).unwrap().indices().is_empty());
            #[cfg(feature = "preview")]
            options.preview(&input, folder.path("out.png"), &objrush::Preview::new().size(64, 64)).unwrap();
        }
    });
    barrier.wait();
}

#[test]
fn a_consumers_panic_reaches_the_caller() {
    let text = generate_in_memory(Style::Scan, 1_000_000, 1).0;
    let stream =
        || Options::new().chunk_size(999).stream(Source::bytes(&text), |_| std::panic::resume_unwind(Box::new(7)));
    assert_eq!(std::panic::catch_unwind(stream).unwrap_err().downcast_ref(), Some(&7));
}

/// Gives its bytes, and then must not be asked again.
struct Stalling(io::Cursor<Vec<u8>>);

impl Read for Stalling {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| assert!(count > 0, "this read would block"))
    }
}

fn early_errors() -> [(String, u64); 6] {
    let ply =
        "ply\nformat ascii 1.0\nelement vertex 9\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    [
        ("v 1 x 3\n".into(), 1),
        (TRIANGLE.repeat(30_000) + "f 1 2 x\n" + TRIANGLE, 90_001),
        (format!("{ply}1 2 x\n"), 8),
        (format!("OFF\n900 0 0\n{}1 2 x\n", "1 2 3\n".repeat(300)), 303),
        (
            format!(
                "solid\nfacet normal 0 0 1\nouter loop\n{}endloop\nendfacet\n",
                "vertex 1.00000 x 3.00000\n".repeat(4)
            ),
            4,
        ),
        ("1 2 3\n".repeat(1500) + "1 2\n", 1501),
    ]
}

#[test]
fn an_error_in_a_readers_early_lines_does_not_wait_for_more() {
    for (text, line) in early_errors() {
        for threads in [1, 2] {
            let found = Options::new()
                .threads(threads)
                .load(Source::reader(Stalling(io::Cursor::new(text.clone().into()))))
                .unwrap_err();
            assert_eq!(found.line(), Some(line), "{found}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_error_in_a_pipes_early_lines_does_not_wait_for_more() {
    use std::io::Write;
    for (text, line) in early_errors() {
        let (reader, mut writer) = io::pipe().unwrap();
        let path = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&reader));
        let still_open = std::thread::spawn(move || writer.write_all(text.as_bytes()).map(|()| writer));
        assert_eq!(finishes(move || objrush::load(path).unwrap_err().line()), Some(line));
        drop((reader, still_open));
    }
}
