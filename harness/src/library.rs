//! Times the library within one process.

use std::hint::black_box;
use std::time::Instant;

use crate::{Outcome, tobj};

fn best_seconds<R>(runs: usize, mut work: impl FnMut() -> R) -> f64 {
    let time = |_| {
        let started = Instant::now();
        let _kept = black_box(work());
        started.elapsed().as_secs_f64()
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}

/// The seconds of a load, and of its single-index buffers.
pub fn buffers(path: &str) -> Outcome {
    let mesh = objrush::load(path)?;
    mesh.render_buffers()?;
    Ok(format!("{} {}", best_seconds(5, || objrush::load(path)), best_seconds(5, || mesh.render_buffers())))
}

/// The seconds of one load within a process, for objrush and for tobj.
pub fn small(path: &str) -> Outcome {
    assert_eq!(objrush::load(path)?.faces().len(), tobj(path)?);
    Ok(format!("{} {}", best_seconds(2000, || objrush::load(path)), best_seconds(2000, || tobj(path))))
}
