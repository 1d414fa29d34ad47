//! Borrows pool threads without ever waiting for one.
//!
//! A rayon scope waits until each of its tasks has run, which in a busy pool is never. A crew waits only for helpers
//! that have started. One that starts later finds the gate shut, and leaves without touching the work.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rayon::ThreadPool;

type Help<'a> = &'a (dyn Fn() + Sync + 'a);

/// A pointer, since a reference would have to stay valid for as long as a late helper holds the gate.
struct Erased(*const (dyn Fn() + Sync));

// SAFETY: it stands for a shared reference to a closure that is `Sync`.
unsafe impl Send for Erased {}
// SAFETY: as for `Send`.
unsafe impl Sync for Erased {}

struct Gate {
    /// Helpers hold the read lock while they work. `None` once the gate is shut.
    help: RwLock<Option<Erased>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Gate {
    fn pass(&self) {
        let open = self.help.read().unwrap_or_else(PoisonError::into_inner);
        let Some(Erased(help)) = &*open else { return };
        // SAFETY: the gate is open, so `with_crew` has not returned and still borrows the closure. It cannot return
        // before it has shut the gate, which waits for this read lock.
        let help: Help = unsafe { &**help };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(help)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    }
}

/// Shuts the gate, on a panic too.
struct Shutter<'a>(&'a Gate);

impl Drop for Shutter<'_> {
    fn drop(&mut self) {
        *self.0.help.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `lead`, whose argument asks `pool`, or else the current one, for a thread that calls `help`. A helper's panic is
/// passed on.
pub(super) fn with_crew<R>(pool: Option<&ThreadPool>, help: Help, lead: impl FnOnce(&dyn Fn()) -> R) -> R {
    // SAFETY: only the lifetime changes, and the pointer is used only while the gate is open.
    let erased = Erased(unsafe { std::mem::transmute::<Help<'_>, *const (dyn Fn() + Sync)>(help) });
    let gate = Arc::new(Gate { help: RwLock::new(Some(erased)), panic: Mutex::new(None) });
    let shutter = Shutter(&gate);
    let result = lead(&|| {
        let gate = gate.clone();
        match pool {
            Some(pool) => pool.spawn(move || gate.pass()),
            None => rayon::spawn(move || gate.pass()),
        }
    });
    drop(shutter);
    let panic = gate.panic.lock().unwrap_or_else(PoisonError::into_inner).take();
    panic.map_or(result, |payload| resume_unwind(payload))
}
