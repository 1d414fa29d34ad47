//! Loads in the background, shows progress, and gives up after a time: `cargo run --example progress -- scan.obj 0.5`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use objrush::{ErrorKind, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("samples/cube.obj".into());
    let patience = Duration::try_from_secs_f64(std::env::args().nth(2).map_or(Ok(60.0), |seconds| seconds.parse())?)?;

    let cancel = Arc::new(AtomicBool::new(false));
    let percent = Arc::new(AtomicU64::new(0));
    let reported = percent.clone();
    // Reports come thousands of times a second, so this only notes the latest.
    let options = Options::new().cancel_flag(cancel.clone()).on_progress(move |progress| {
        reported.store(progress.total.and_then(|total| (100 * progress.done).checked_div(total)).unwrap_or(0), Relaxed);
    });
    let loading = std::thread::spawn(move || options.load(path));

    // An engine would do this once a frame.
    let started = Instant::now();
    while !loading.is_finished() {
        eprint!("\r{}%", percent.load(Relaxed));
        cancel.store(started.elapsed() > patience, Relaxed);
        std::thread::sleep(Duration::from_millis(16));
    }
    match loading.join().expect("loading does not panic") {
        Ok(mesh) => println!("\rloaded {} faces", mesh.faces().len()),
        Err(error) if error.kind() == ErrorKind::Cancelled => println!("\rgave up at {}%", percent.load(Relaxed)),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}
