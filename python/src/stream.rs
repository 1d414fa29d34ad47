//! Turns the library's streaming callback into an iterator. A thread of its own reads, and waits when a short queue of
//! batches is full.

use std::ops::ControlFlow;

use objrush_bindings::Call;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::batches::{NativeBatch, Rebatcher};
use crate::input::Input;
use crate::messages::{Info, info};
use crate::options::{Keywords, optional_argument};
use crate::worker::Job;

#[derive(IntoPyObject)]
#[allow(clippy::large_enum_variant, reason = "all messages but the last are batches")]
enum Message {
    Batch(NativeBatch),
    Summary(Info),
}

#[pyclass(frozen, module = "objrush._native")]
pub struct Stream(Job<Message>);

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, input: Input, batch_size: &Bound<PyAny>, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let batch_size = optional_argument("batch_size", batch_size, |size| match size.value.as_i64() {
            Some(..=0) => Err(size.wrong_value("1 or more")),
            _ => size.count(),
        })?;
        let keywords = Keywords::parse(keywords, Call::Read)?.reading(py, &input);
        let job = Job::start(py, keywords, move |options, outbox| {
            let mut batches = Rebatcher::new(batch_size, |batch| {
                if outbox.send(Ok(Message::Batch(batch))) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            let summary = options
                .check_no_steps()
                .and_then(|()| options.stream(outbox.source(&input), |batch| batches.push(batch)));
            if summary.is_ok() {
                batches.finish();
            }
            outbox.send(summary.map(info).map(Message::Summary));
        });
        job.map(Self)
    }

    /// A batch, or at the end the summary.
    fn receive(&self, py: Python) -> PyResult<Message> {
        self.0.receive(py)
    }
}
