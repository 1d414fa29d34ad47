//! Threads, progress, cancelling and scratch files, for every call that works on a whole mesh.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use objrush::{ErrorKind, Layout, Mesh, MeshBuilder, Options, Result, Shading, Stage, Target, VertexAttribute};

use super::{LEAST_MEMORY, torus};
use crate::support::{Folder, positions};

type Call = fn(Options, &Mesh) -> Result<()>;

const CALLS: [(&str, Call); 9] = [
    ("triangulate", |options, mesh| options.triangulate(mesh).map(drop)),
    ("normals", |options, mesh| options.compute_normals(mesh, Shading::Smooth).map(drop)),
    ("render buffers", |options, mesh| options.render_buffers(mesh).map(drop)),
    ("pack", |options, mesh| options.pack(mesh, &Layout::new([VertexAttribute::Normal])).map(drop)),
    ("measure", |options, mesh| options.measure(mesh).map(drop)),
    ("crop", |options, mesh| options.crop([[0.0; 3], [1.0; 3]]).reshape(mesh).map(drop)),
    ("weld", |options, mesh| options.weld(true).reshape(mesh).map(drop)),
    ("scale", |options, mesh| options.scale(2.0).reshape(mesh).map(drop)),
    ("simplify", |options, mesh| options.simplify(Target::Percent(10.0)).reshape(mesh).map(drop)),
];

fn quads() -> Mesh {
    let triangles = torus(250_000, false);
    let corners =
        triangles.faces().position_indices().as_chunks().0.iter().flat_map(|&[a, b, c, _, _, d]| [a, b, c, d]);
    let sizes = vec![4; triangles.faces().len() / 2];
    MeshBuilder::new(positions(&triangles).to_vec()).faces(corners.collect(), sizes).build().unwrap()
}

#[test]
fn each_call_finishes_when_no_pool_thread_is_free() {
    let mesh = quads();
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let gate = Arc::new(Barrier::new(3));
    let held = gate.clone();
    pool.spawn_broadcast(move |_| {
        held.wait();
        held.wait();
    });
    gate.wait();
    for (name, call) in CALLS {
        let reports = Arc::new(AtomicUsize::new(0));
        let counted = reports.clone();
        let count = move |progress: objrush::Progress| {
            counted.fetch_add((progress.stage == Stage::Computing).into(), Relaxed);
        };
        call(Options::new().pool(pool.clone()).on_progress(count), &mesh).unwrap();
        assert!(reports.load(Relaxed) > 1, "{name}");
    }
    gate.wait();
}

#[test]
fn each_call_can_be_cancelled_midway() {
    let mesh = quads();
    for (name, call) in CALLS {
        let flag = Arc::new(AtomicBool::new(false));
        let options = Options::new().cancel_flag(flag.clone()).on_progress(move |_| flag.store(true, Relaxed));
        assert_eq!(call(options, &mesh).unwrap_err().kind(), ErrorKind::Cancelled, "{name}");
    }
}

#[test]
fn a_scratch_folder_that_fails_is_named_and_one_that_works_is_left_empty() {
    let mesh = quads();
    let folder = Folder::new();
    for (name, call) in &CALLS[4..] {
        let error = call(Options::new().memory(LEAST_MEMORY).scratch(folder.path("gone")), &mesh).unwrap_err();
        assert!(error.kind() == ErrorKind::Io && error.message().contains("gone"), "{name}: {error}");
        call(Options::new().memory(LEAST_MEMORY).scratch(folder.path("")), &mesh).unwrap();
        assert!(folder.names().is_empty(), "{name}");
    }
}
