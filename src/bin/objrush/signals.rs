//! Turns Ctrl-C, a file size limit and a truncated mapping into clear failures.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::SeqCst};

pub const INTERRUPTED: &str = "interrupted; unfinished outputs were not written";

static SIGNAL: AtomicU8 = AtomicU8::new(0);

/// The shell's convention for a command that a signal ended.
pub fn status() -> u8 {
    128 + SIGNAL.load(SeqCst)
}

/// Returns the flag that an interruption sets.
pub fn install() -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    if let Err(error) = unix::install(cancel.clone()) {
        crate::terminal::note(&format!("warning: cannot handle signals: {error}"));
    }
    cancel
}

#[cfg(unix)]
mod unix {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::time::Duration;

    use signal_hook::consts::{SIGBUS, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level;

    /// How long the work has to notice the flag and tidy up. It cannot while it waits on a pipe.
    const GRACE: Duration = Duration::from_millis(500);

    pub fn install(cancel: Arc<AtomicBool>) -> std::io::Result<()> {
        on_bus_error()?;
        // With a handler, passing `ulimit -f` is a failed write instead of sudden death.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let mut signals = Signals::new([SIGINT, SIGTERM])?;
        let watch = move || {
            let Some(signal) = signals.forever().next() else { return };
            super::SIGNAL.store(signal as u8, SeqCst);
            cancel.store(true, SeqCst);
            std::thread::sleep(GRACE);
            crate::terminal::note(&format!("error: {}", super::INTERRUPTED));
            low_level::exit(super::status().into());
        };
        std::thread::Builder::new().stack_size(64 << 10).spawn(watch).map(drop)
    }

    #[allow(unsafe_code)]
    fn on_bus_error() -> std::io::Result<()> {
        const MESSAGE: &[u8] = b"error: a mapped input was truncated or became unreadable during the run\n  help: --io read maps no input\n";
        static REPORTED: AtomicBool = AtomicBool::new(false);
        let report = || {
            // Any later thread faults again and again until the first has written and left.
            if !REPORTED.swap(true, SeqCst) {
                // SAFETY: the pointer and length are those of a constant.
                unsafe { libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len()) };
                low_level::exit(1);
            }
        };
        // SAFETY: the handler uses only an atomic, `write` and `_exit`, which are all safe in a signal handler.
        unsafe { low_level::register(SIGBUS, report) }.map(drop)
    }
}
