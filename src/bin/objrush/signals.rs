//! Turns Ctrl-C, a closed terminal, a file size limit and a truncated mapping into cancelled or failed work.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

pub const INTERRUPTED: &str = "interrupted; unfinished outputs were not written";

/// The signal that asked the command to end, or zero.
static INTERRUPTION: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static HAS_FAULTED: AtomicBool = AtomicBool::new(false);

pub fn is_interrupted() -> bool {
    INTERRUPTION.load(SeqCst) != 0
}

/// Whether a page of some mapped file could not be read, and reads as zeros instead.
pub fn has_faulted() -> bool {
    HAS_FAULTED.load(SeqCst)
}

/// The shell's convention for a command that a signal ended.
pub fn status() -> u8 {
    128 + INTERRUPTION.load(SeqCst) as u8
}

/// Sets up the handlers, and returns the flag of an [`Alarm`] that lasts for good.
pub fn install() -> Arc<AtomicBool> {
    #[cfg(unix)]
    if let Err(error) = unix::install() {
        crate::terminal::note(&format!("warning: cannot handle signals: {error}"));
    }
    #[cfg(windows)]
    windows::install();
    std::mem::ManuallyDrop::new(Alarm::new()).flag.clone()
}

/// A flag that an interruption or a fault in any mapped file sets, for as long as this lives. The faulting thread sets
/// it before it goes on, so work that read zeros in place of its input never commits an output.
pub struct Alarm {
    pub flag: Arc<AtomicBool>,
    #[cfg(unix)]
    _handlers: unix::Handlers,
}

impl Alarm {
    pub fn new() -> Self {
        let flag = Arc::new(AtomicBool::new(false));
        let alarm = Self {
            #[cfg(unix)]
            _handlers: unix::Handlers::setting(&flag),
            flag,
        };
        alarm.flag.fetch_or(is_interrupted(), SeqCst);
        alarm
    }

    pub fn has_rung(&self) -> bool {
        self.flag.load(SeqCst)
    }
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
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    use std::sync::{Arc, LazyLock};
    use std::time::Duration;

    use signal_hook::consts::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
    use signal_hook::iterator::Signals;
    use signal_hook::{SigId, flag, low_level};

    /// How long the work has to notice the flag and tidy up. It cannot while it waits on a pipe.
    const GRACE: Duration = Duration::from_millis(500);

    /// The signals that end the command. Those that its parent has it ignore, as `nohup` does, stay ignored.
    static ENDING: LazyLock<Vec<i32>> = LazyLock::new(|| {
        let others = [SIGHUP, SIGQUIT, SIGXCPU].into_iter().filter(|&signal| !is_ignored(signal));
        [SIGINT, SIGTERM].into_iter().chain(others).collect()
    });

    #[allow(unsafe_code)]
    fn is_ignored(signal: i32) -> bool {
        // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills in the present one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }

    pub struct Handlers(Vec<SigId>);

    impl Handlers {
        pub fn setting(flag: &Arc<AtomicBool>) -> Self {
            // This can fail only where `install` has failed and said so.
            let register = |signal| flag::register(signal, flag.clone()).ok();
            Self(ENDING.iter().copied().chain([SIGBUS]).filter_map(register).collect())
        }
    }

    impl Drop for Handlers {
        fn drop(&mut self) {
            for &handler in &self.0 {
                low_level::unregister(handler);
            }
        }
    }

    pub fn install() -> std::io::Result<()> {
        replace_lost_pages()?;
        // With a handler, passing `ulimit -f` is a failed write instead of sudden death.
        flag::register(SIGXFSZ, Arc::default())?;
        for &signal in ENDING.iter() {
            flag::register_usize(signal, super::INTERRUPTION.clone(), signal as usize)?;
        }
        let mut signals = Signals::new(ENDING.iter())?;
        let watch = move || {
            if signals.forever().next().is_some() {
                std::thread::sleep(GRACE);
                objrush::abandon_outputs();
                crate::terminal::note(&format!("error: {}", super::INTERRUPTED));
                low_level::exit(super::status().into());
            }
        };
        std::thread::Builder::new().stack_size(64 << 10).spawn(watch).map(drop)
    }

    /// Puts zeros where a mapped file has lost a page, so that the thread can go on until it sees its alarm.
    #[allow(unsafe_code)]
    fn replace_lost_pages() -> std::io::Result<()> {
        // SAFETY: `sysconf` has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let replace = move |fault: &libc::siginfo_t| {
            super::HAS_FAULTED.store(true, SeqCst);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            let kind = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: with this code the signal carries an address in a page of a mapped file that has no contents any
            // more. The new page takes only its place, and goes when the mapping is unmapped.
            let is_replaced = fault.si_code == libc::BUS_ADRERR
                && unsafe { libc::mmap(fault.si_addr().map_addr(|at| at & !(page - 1)), page, access, kind, -1, 0) }
                    != libc::MAP_FAILED;
            if !is_replaced {
                low_level::exit(128 + SIGBUS);
            }
        };
        // SAFETY: the default is a valid disposition. The runtime's own handler would uninstall ours when it first ran.
        unsafe { libc::signal(SIGBUS, libc::SIG_DFL) };
        // SAFETY: the handler uses only an atomic and two bare system calls, which take no lock.
        unsafe { signal_hook_registry::register_sigaction(SIGBUS, replace) }.map(drop)
    }
}
