//! Hooks for this repository's benchmarks and Python package. Nothing here is stable.

use std::time::{Duration, Instant};

use crate::api::dispatch::Goal;
pub use crate::formats::wavefront::stages::{ChunkParser, time_merge};
use crate::kernel::integers::{self, Column};
use crate::kernel::simd::Simd;
use crate::kernel::window::{Queue, Window};
use crate::kernel::{Kernel, Task, floats, scalar};
use crate::{Backend, Mesh, Options, Result, Source};

/// The JSON array that a summary has for the mesh's materials.
pub fn materials_json(mesh: &Mesh) -> String {
    crate::api::json::materials_json(mesh.materials(), &mesh.material_faces())
}

/// Where a load's work went.
pub struct Profile {
    /// The share of lines that the scalar grammar read.
    pub scalar_share: f64,
    /// The time in the serial step.
    pub serial: Duration,
}

pub fn profile<'a>(options: &Options, source: impl Into<Source<'a>>) -> Result<Profile> {
    let (tally, serial) = options.read(source.into(), Goal::Mesh, None)?.summary.profile;
    Ok(Profile { scalar_share: tally.scalar_lines as f64 / tally.lines.max(1) as f64, serial })
}

struct Conversion<'a> {
    line: &'a [u8],
    as_integers: bool,
    rounds: u64,
}

impl Task for Conversion<'_> {
    type Output = Duration;

    fn scalar(self) -> Duration {
        let (words, started): (Vec<_>, _) =
            (crate::text::fields::words(self.line.trim_ascii()).collect(), Instant::now());
        for word in (0..self.rounds).flat_map(|_| &words) {
            let mut value = 0;
            assert!(if self.as_integers {
                scalar::digits(word, 0, &mut value) > 0
            } else {
                scalar::finite::<f32>(word).is_some()
            });
            std::hint::black_box(value);
        }
        started.elapsed()
    }

    fn vector<S: Simd>(self, simd: S) -> Duration {
        let (mut window, mut queue, mut narrow, mut whole) =
            (Window::new(), Queue::default(), Vec::<f32>::new(), Vec::new());
        window.fill(simd, self.line);
        let count = window.line(0).count;
        queue.push(window.tokens().slice(0, count), count.into());
        let started = Instant::now();
        for _ in 0..self.rounds {
            narrow.clear();
            whole.clear();
            assert!(match self.as_integers {
                true => integers::convert(simd, &window, &queue, Column::<1>::default(), &mut whole).is_some(),
                false => floats::convert(simd, &window, &queue, &mut narrow).is_some(),
            });
        }
        started.elapsed()
    }
}

/// The time to convert the numbers of `line`, which fits a window and has a line end, `rounds` times.
pub fn time_conversion(backend: Backend, line: &[u8], as_integers: bool, rounds: u64) -> Result<Duration> {
    Ok(Kernel::select(backend)?.run(Conversion { line, as_integers, rounds }))
}
