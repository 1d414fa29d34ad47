//! Batches, and the caller's control over running work.

use std::cell::Cell;
use std::io::Read;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use objrush::{ErrorKind, Label, NO_INDEX, Options, Source};
use rayon::prelude::*;

use crate::support::{TRIANGLE, labels, positions, random_text};

#[test]
fn batches_add_up_to_the_mesh() {
    let text = random_text::mesh(9, 300, 20);
    let options = Options::new().precision(objrush::Precision::F32);
    let mesh = options.load(Source::bytes(&text)).unwrap();
    let (mut points, mut indices, mut normals, mut groups, mut batches) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new(), 0);
    let summary = options.chunk_size(900).threads(4).stream(Source::bytes(&text), |batch| {
        let faces = batch.faces();
        assert_eq!(
            [batch.first_position(), faces.first_corner(), faces.first_element()],
            [points.len(), indices.len(), groups.len()].map(|count| count as u64)
        );
        points.extend_from_slice(batch.positions().as_f32().unwrap());
        indices.extend_from_slice(faces.position_indices());
        normals.extend_from_slice(faces.normal_indices());
        normals.resize(indices.len(), NO_INDEX);
        for run in faces.runs(Label::Group) {
            let name = run.name.map_or(&b""[..], |name| batch.names(Label::Group).get(name).unwrap());
            groups.extend(vec![String::from_utf8_lossy(name).into_owned(); run.elements.len()]);
        }
        batches += 1;
        ControlFlow::Continue(())
    });
    assert!(batches > 50 && points == positions(&mesh) && groups == labels(&mesh, mesh.faces(), Label::Group));
    assert!(indices == mesh.faces().position_indices() && normals == mesh.faces().normal_indices());
    let summary = summary.unwrap();
    assert_eq!((summary.is_complete(), summary.bounds(), summary.warnings()), (true, mesh.bounds(), mesh.warnings()));
}

#[test]
fn colours_come_as_written_and_the_summary_gives_their_scale() {
    let mut colors = Vec::new();
    let summary = Options::new().stream(Source::bytes("v 0 0 0 255 0 0\nv 0 0 0\n"), |batch| {
        colors.extend(batch.colors().iter().map(|color| color[0]));
        ControlFlow::Continue(())
    });
    assert_eq!((format!("{colors:?}").as_str(), summary.unwrap().color_scale().maximum()), ("[255.0, NaN]", 255));
}

/// An endless file that counts what is taken from it.
struct Endless<'a>(&'a Cell<usize>);

impl Read for Endless<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        buffer.iter_mut().for_each(|byte| *byte = b"v 1 2 3\n"[self.0.replace(self.0.get() + 1) % 8]);
        Ok(buffer.len())
    }
}

#[test]
fn the_consumer_holds_the_parser_back_and_can_stop_it() {
    let taken = Cell::new(0);
    let summary = Options::new().chunk_size(4096).threads(2).stream(Source::reader(Endless(&taken)), |batch| {
        assert!(taken.get() < 8 * batch.first_position() as usize + 12 * 4096);
        if batch.first_position() < 100_000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    assert!(!summary.unwrap().is_complete());
}

#[test]
fn cancellation_and_the_memory_limit_stop_a_load() {
    let (taken, flag) = (Cell::new(0), Arc::new(AtomicBool::new(false)));
    let cancelling = Options::new()
        .cancel_flag(flag.clone())
        .on_progress(move |progress| flag.store(progress.done > 1 << 20, Ordering::Relaxed));
    assert_eq!(cancelling.load(Source::reader(Endless(&taken))).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(
        Options::new().memory_limit(1 << 20).load(Source::reader(Endless(&Cell::new(0)))).unwrap_err().kind(),
        ErrorKind::Memory
    );
}

#[test]
fn progress_rises_to_the_size_of_the_input() {
    let (text, seen) = (TRIANGLE.repeat(1000), Arc::new(Mutex::new(Vec::new())));
    let record = seen.clone();
    let options = Options::new()
        .chunk_size(1000)
        .on_progress(move |progress| record.lock().unwrap().push((progress.done, progress.total)));
    options.load(Source::bytes(&text)).unwrap();
    let seen = seen.lock().unwrap();
    assert!(seen.len() == 24 && seen.is_sorted() && seen[23] == (24_000, Some(24_000)));
}

#[test]
fn loads_nest_inside_a_callers_busy_pool() {
    let text = TRIANGLE.repeat(2000);
    for threads in [1, 2, 5] {
        let count = |_| {
            let mut total = 0;
            let consume = |batch: &objrush::Batch| {
                total += batch.positions().as_f32().unwrap().par_iter().count();
                ControlFlow::Continue(())
            };
            Options::new().chunk_size(500).stream(Source::bytes(&text), consume).unwrap();
            total
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| (0..20).into_par_iter().map(count).sum::<usize>()), 20 * 6000);
    }
}

#[test]
#[should_panic(expected = "from the consumer")]
fn a_panic_in_the_consumer_reaches_the_caller() {
    let _ = Options::new()
        .chunk_size(100)
        .threads(3)
        .stream(Source::bytes(&TRIANGLE.repeat(500)), |_| panic!("from the consumer"));
}
