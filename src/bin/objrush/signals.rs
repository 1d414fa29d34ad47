//! Ends the command tidily after Ctrl-C, a closed terminal, or the truncation of a mapped file.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

pub const INTERRUPTED: &str = "interrupted; unfinished outputs were not written";

/// The signal that asked the command to end, or zero.
static INTERRUPTION: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// The exit status that shells give a command that this signal ended.
pub fn status() -> u8 {
    128 + INTERRUPTION.load(SeqCst) as u8
}

/// Sets up the handlers, and returns the cancel flag that an interruption sets.
pub fn install() -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    #[cfg(unix)]
    if let Err(error) = unix::install(&cancel) {
        crate::terminal::note(&format!("warning: cannot handle signals: {error}"));
    }
    #[cfg(windows)]
    windows::install();
    cancel
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod windows {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetConsoleCtrlHandler(handler: extern "system" fn(event: u32) -> i32, add: i32) -> i32;
    }

    /// Runs on a thread of its own. Returning 0 lets the system end the process.
    extern "system" fn tidy_up(_event: u32) -> i32 {
        objrush::abandon_outputs();
        0
    }

    pub fn install() {
        // SAFETY: the handler has the signature that the system expects, and lasts as long as the process.
        unsafe { SetConsoleCtrlHandler(tidy_up, 1) };
    }
}

#[cfg(unix)]
mod unix {
    use std::io;
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;
    use std::time::Duration;

    use signal_hook::consts::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::{flag, low_level};

    use crate::{terminal, truncation};

    /// How long the work has to notice the cancel flag and tidy up. It cannot notice while it waits on a pipe.
    const GRACE: Duration = Duration::from_millis(500);
    /// How long a thread that got `SIGBUS` waits for the report, in case the report needs a lock that this thread holds.
    const MOST_SECONDS_TO_REPORT: u32 = 30;

    pub fn install(cancel: &Arc<AtomicBool>) -> io::Result<()> {
        // With a handler, passing `ulimit -f` is a failed write and does not kill the process.
        flag::register(SIGXFSZ, Arc::default())?;
        // A signal that the parent process has set to be ignored, as `nohup` does, stays ignored.
        let others = [SIGHUP, SIGQUIT, SIGXCPU].into_iter().filter(|&signal| !is_ignored(signal));
        let ending: Vec<i32> = [SIGINT, SIGTERM].into_iter().chain(others).collect();
        for &signal in &ending {
            flag::register_usize(signal, super::INTERRUPTION.clone(), signal as usize)?;
            flag::register(signal, cancel.clone())?;
        }
        let mut signals = Signals::new(ending)?;
        let handle = signals.handle();
        std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            if let Some(signal) = signals.forever().next() {
                end_process(signal);
            }
        })?;
        stop_at_lost_pages(&handle)
    }

    /// Runs on a thread of its own and not in a handler, so it may allocate and take locks.
    fn end_process(signal: i32) -> ! {
        if signal == SIGBUS {
            objrush::abandon_outputs();
            truncation::explain_lost_page().report();
            low_level::exit(1);
        }
        std::thread::sleep(GRACE);
        objrush::abandon_outputs();
        terminal::note(&format!("error: {}", super::INTERRUPTED));
        low_level::exit(super::status().into())
    }

    #[allow(unsafe_code)]
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the present one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }

    /// A thread gets `SIGBUS` when it reads a page that a mapped file no longer has. It must never go on, so its handler
    /// wakes the thread that runs [`end_process`], and then sleeps until the process ends.
    #[allow(unsafe_code)]
    fn stop_at_lost_pages(signals: &signal_hook::iterator::Handle) -> io::Result<()> {
        // SAFETY: the default is a valid disposition. Rust's own handler would uninstall ours when it first ran.
        unsafe { libc::signal(SIGBUS, libc::SIG_DFL) };
        // The actions for a signal run in the order of their registration, so the waking comes first.
        signals.add_signal(SIGBUS)?;
        let sleep_until_the_end = || {
            let mut seconds = MOST_SECONDS_TO_REPORT;
            while seconds > 0 {
                // SAFETY: `sleep` has no preconditions. Another signal ends it early, and it returns the time left.
                seconds = unsafe { libc::sleep(seconds) };
            }
            low_level::exit(128 + SIGBUS);
        };
        // SAFETY: the action calls only `sleep` and `_exit`, which are both async-signal-safe.
        unsafe { low_level::register(SIGBUS, sleep_until_the_end) }.map(drop)
    }
}
