//! Measures how much of a load on one thread could have been shared with others.
//!
//! Only the benchmarks turn on the `timing` feature. Without it, these functions just do their work.

#[cfg(feature = "timing")]
thread_local! {
    static SHARED_SECONDS: std::cell::Cell<f64> = const { std::cell::Cell::new(0.0) };
}

#[cfg(feature = "timing")]
fn timed<R>(sign: f64, work: impl FnOnce() -> R) -> R {
    let started = std::time::Instant::now();
    let result = work();
    SHARED_SECONDS.set(SHARED_SECONDS.get() + sign * started.elapsed().as_secs_f64());
    result
}

#[cfg(not(feature = "timing"))]
#[inline(always)]
fn timed<R>(_sign: f64, work: impl FnOnce() -> R) -> R {
    work()
}

/// Does work that any thread can do, beside the others.
#[inline(always)]
pub(crate) fn shared<R>(work: impl FnOnce() -> R) -> R {
    timed(1.0, work)
}

/// Does a piece of [`shared`] work for which the other threads would have to wait.
#[inline(always)]
pub(crate) fn exclusive<R>(work: impl FnOnce() -> R) -> R {
    timed(-1.0, work)
}

/// The seconds of shared work that this thread has done since it last asked.
#[cfg(feature = "timing")]
pub fn take_shared_seconds() -> f64 {
    SHARED_SECONDS.take()
}
