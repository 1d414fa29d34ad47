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

/// The seconds that a load takes, and the seconds that making its render buffers takes.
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

/// Loads each of the files in turn, on one thread. Prints the sums of their positions and faces.
pub fn many(paths: &[&str]) -> Outcome {
    let (options, mut positions, mut faces) = (objrush::Options::new().threads(1), 0, 0);
    for path in paths {
        let mesh = options.load(*path)?;
        (positions, faces) = (positions + mesh.positions().len(), faces + mesh.faces().len());
    }
    Ok(format!("{positions} {faces}"))
}

/// The percentage of a load on one thread that no other thread could have done, as the median of nine loads.
pub fn serial_share(path: &str) -> Outcome {
    let options = objrush::Options::new().threads(1);
    let mut shares = Vec::new();
    for _ in 0..9 {
        let started = Instant::now();
        let _mesh = options.load(path)?;
        shares.push(1.0 - objrush::internals::take_shared_seconds() / started.elapsed().as_secs_f64());
    }
    shares.sort_by(f64::total_cmp);
    Ok(format!("{:.2}", 100.0 * shares[4]))
}
