//! Runs work on a thread of its own. The interpreter's thread waits without the GIL, stays alert to Ctrl-C, and makes
//! every call into Python that the work needs.

use std::io::{self, Cursor, Read};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use objrush::{Options, Progress, Source, Stage};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::input::Input;
use crate::messages::exception;
use crate::options::Keywords;

/// How often signals are checked and progress is passed on.
const TICK: Duration = Duration::from_millis(20);
const READ_BYTES: usize = 1 << 20;

/// This process's pool. A fork copies a pool but not its threads, so a child makes its own and never touches rayon's
/// global one. The lock is taken only with the GIL, which a fork also holds, so no child finds it locked.
fn pool(_: Python) -> PyResult<Arc<ThreadPool>> {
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

enum Event<T> {
    Made(objrush::Result<T>),
    Progress(Progress),
    /// The work wants the next bytes of the file object.
    Read(Sender<Vec<u8>>),
}

/// The sending end of the queue from the work to the interpreter's thread.
pub struct Outbox<T>(SyncSender<Event<T>>);

impl<T> Outbox<T> {
    /// False if nobody waits any more.
    pub fn send(&self, made: objrush::Result<T>) -> bool {
        self.0.send(Event::Made(made)).is_ok()
    }

    pub fn source<'a>(&'a self, input: &'a Input) -> Source<'a> {
        match input {
            Input::Bytes(bytes) => Source::bytes(&**bytes),
            Input::Path(path) => Source::path(path),
            Input::File { name, .. } => {
                Source::reader(FileObject { events: &self.0, rest: Cursor::default() }).named(name)
            }
        }
    }
}

struct FileObject<'a, T> {
    events: &'a SyncSender<Event<T>>,
    rest: Cursor<Vec<u8>>,
}

impl<T> Read for FileObject<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest.position() == self.rest.get_ref().len() as u64 {
            let (reply, answer) = mpsc::channel();
            let bytes = self.events.send(Event::Read(reply)).ok().and_then(|()| answer.recv().ok());
            self.rest = Cursor::new(bytes.ok_or_else(|| io::Error::other("the file object failed"))?);
        }
        self.rest.read(buffer)
    }
}

/// Running work. Dropping it cancels the work.
pub struct Job<T> {
    events: Mutex<Receiver<Event<T>>>,
    cancel: Arc<AtomicBool>,
    progress: Option<Py<PyAny>>,
    file: Option<Py<PyAny>>,
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.store(true, Relaxed);
    }
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        py: Python,
        keywords: Keywords,
        work: impl FnOnce(Options, Outbox<T>) + Send + 'static,
    ) -> PyResult<Self> {
        let Keywords { options, progress, file } = keywords;
        let cancel = Arc::new(AtomicBool::new(false));
        let (sender, receiver) = mpsc::sync_channel(4);
        let mut options = options.cancel_flag(cancel.clone()).pool(pool(py)?);
        if progress.is_some() {
            options = options.on_progress(reporter(sender.clone()));
        }
        std::thread::Builder::new().spawn(move || work(options, Outbox(sender)))?;
        Ok(Self { events: Mutex::new(receiver), cancel, progress, file })
    }

    /// Waits for the next result. Meanwhile it passes on progress, reads the file object and checks for signals.
    pub fn receive(&self, py: Python) -> PyResult<T> {
        loop {
            py.check_signals()?;
            match py.detach(|| self.events.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(TICK)) {
                Ok(Event::Made(made)) => return made.map_err(|error| exception(py, &error)),
                Ok(Event::Progress(progress)) => self.report(py, progress)?,
                Ok(Event::Read(reply)) => {
                    let file = self.file.as_ref().expect("only a file object is read");
                    let bytes = file.call1(py, (READ_BYTES,))?;
                    let _ = reply.send(bytes.extract::<&[u8]>(py)?.to_vec());
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("objrush panicked; this is a bug"));
                }
            }
        }
    }

    fn report(&self, py: Python, progress: Progress) -> PyResult<()> {
        let stage = match progress.stage {
            Stage::Reading => "reading",
            Stage::Writing => "writing",
            _ => "computing",
        };
        let report = py.import("objrush._options")?.call_method1("Progress", (stage, progress.done, progress.total))?;
        if let Some(callback) = &self.progress {
            callback.call1(py, (report,))?;
        }
        Ok(())
    }
}

/// Passes on the first report and the last of each stage, and between them at most one for each [`TICK`].
fn reporter<T: Send>(events: SyncSender<Event<T>>) -> impl Fn(Progress) + Send + Sync {
    let latest = Mutex::new(None::<Instant>);
    move |progress| {
        let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
        if progress.total == Some(progress.done) || latest.is_none_or(|time| time.elapsed() >= TICK) {
            *latest = Some(Instant::now());
            let _ = events.send(Event::Progress(progress));
        }
    }
}

/// Runs work that has one result, and waits for that.
pub fn run<T: Send + 'static>(
    py: Python,
    keywords: Keywords,
    work: impl FnOnce(&Options) -> objrush::Result<T> + Send + 'static,
) -> PyResult<T> {
    Job::start(py, keywords, |options, outbox| _ = outbox.send(work(&options)))?.receive(py)
}

/// Like [`run`], for work that reads an input.
pub fn read<T: Send + 'static>(
    py: Python,
    input: Input,
    keywords: Keywords,
    work: impl FnOnce(&Options, Source) -> objrush::Result<T> + Send + 'static,
) -> PyResult<T> {
    let keywords = keywords.reading(py, &input);
    Job::start(py, keywords, move |options, outbox| _ = outbox.send(work(&options, outbox.source(&input))))?.receive(py)
}
