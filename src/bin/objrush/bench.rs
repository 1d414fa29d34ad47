//! `objrush bench`.

use std::time::Instant;

use serde_json::json;

use crate::arguments::BenchArguments;
use crate::terminal::{self, Failure, Outcome, counted, shown_path};

pub fn run(arguments: &BenchArguments) -> Outcome {
    let Some(bytes) =
        arguments.file.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
    else {
        let message = format!("{}: bench needs a regular file, which it can read again", shown_path(&arguments.file));
        return Err(if crate::files::is_stream(&arguments.file) {
            Failure::Usage(message)
        } else {
            Failure::Other(message)
        });
    };
    let options = arguments.reading.start()?;
    let rate = |seconds: f64| bytes as f64 / 1e9 / seconds;
    let mut times = Vec::new();
    let mut found = [0; 3];
    for run in 1..=arguments.runs {
        let started = Instant::now();
        let mesh = options.load(&arguments.file)?;
        let seconds = started.elapsed().as_secs_f64();
        times.push(seconds);
        found = [mesh.positions().len(), mesh.faces().len(), mesh.arrays().map(|array| array.bytes.len()).sum()];
        if run == 1 {
            terminal::warn(mesh.warnings());
        }
        if !arguments.json {
            terminal::print(&format!("run {run}: {seconds:.6} s, {:.2} GB/s\n", rate(seconds)))?;
        }
    }
    let mut sorted = times.clone();
    sorted.sort_by(f64::total_cmp);
    let best = sorted[0];
    let median = (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0;
    let backend = arguments.reading.backend.resolve().unwrap_or_default();
    let (threads, peak, [positions, faces, array_bytes]) = (rayon::current_num_threads(), peak_memory(), found);
    terminal::print(&if arguments.json {
        format!(
            "{}\n",
            json!({
                "bytes": bytes, "seconds": times, "best_seconds": best, "median_seconds": median, "gb_per_second": rate(best),
                "backend": backend.to_string(), "threads": threads, "peak_memory_bytes": peak,
                "positions": positions, "faces": faces, "array_bytes": array_bytes,
            })
        )
    } else {
        format!(
            "best {best:.6} s, {:.2} GB/s; median {median:.6} s\nback end {backend}, {}\npeak memory {}, arrays {:.1} MB\n{positions} positions, {faces} faces\n",
            rate(best),
            counted(threads as u64, "thread"),
            peak.map_or("unknown".to_owned(), |peak| format!("{:.1} MB", peak as f64 / 1e6)),
            array_bytes as f64 / 1e6,
        )
    })
}

/// The peak resident memory of this process, on systems that report it.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix("kB")?;
    Some(kibibytes.trim().parse::<u64>().ok()? * 1024)
}
