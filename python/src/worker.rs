//! Runs work off the interpreter's thread, which waits without the GIL and stays alert to Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use objrush::Options;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// This process's pool. A fork copies a pool but not its threads, so a child makes its own and never touches rayon's
/// global one. The lock is taken only with the GIL, which a fork also holds, so no child finds it locked.
pub fn pool(_: Python) -> PyResult<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.as_ref().filter(|(owner, _)| *owner == std::process::id()) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(
        ThreadPoolBuilder::new()
            .build()
            .map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?,
    );
    // Dropping the parent's pool would signal threads that do not exist here.
    std::mem::forget(known.replace((std::process::id(), pool.clone())));
    Ok(pool)
}

/// Sets its flag when the waiting side goes away.
#[derive(Default)]
pub struct Cancel(pub Arc<AtomicBool>);

impl Drop for Cancel {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// The next message, or `None` once the sender is gone.
pub fn wait<T: Send>(py: Python, receiver: &Mutex<Receiver<T>>) -> PyResult<Option<T>> {
    loop {
        match py
            .detach(|| receiver.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(Duration::from_millis(20)))
        {
            Ok(message) => return Ok(Some(message)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => py.check_signals()?,
        }
    }
}

pub fn run<R: Send + 'static>(
    py: Python,
    options: Options,
    work: impl FnOnce(Options) -> objrush::Result<R> + Send + 'static,
) -> PyResult<R> {
    let (cancel, (sender, receiver), pool) = (Cancel::default(), mpsc::channel(), pool(py)?);
    let options = options.cancel_flag(cancel.0.clone()).pool(pool.clone());
    pool.spawn(move || {
        // rayon would abort the interpreter on a panic.
        if let Ok(result) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(options))) {
            let _ = sender.send(result);
        }
    });
    let result =
        wait(py, &Mutex::new(receiver))?.ok_or_else(|| PyRuntimeError::new_err("objrush panicked; this is a bug"))?;
    result.map_err(|error| exception(py, &error))
}

pub fn exception(py: Python, error: &objrush::Error) -> PyErr {
    let cause = std::error::Error::source(error).and_then(|source| source.downcast_ref::<std::io::Error>());
    let details = (
        error.to_string(),
        error.kind().name(),
        error.file(),
        error.line(),
        error.column(),
        cause.and_then(|cause| cause.raw_os_error()),
        error.message(),
        error.help(),
    );
    let made = py.import("objrush._errors").and_then(|module| module.getattr("Error")?.call1(details));
    made.map_or_else(|failure| failure, PyErr::from_value)
}
