//! Streaming, turned inside out for an iterator: a thread of its own reads, and a short queue holds it back.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver};

use objrush::{Batch, DataType};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::Input;
use crate::arrays::{LABELS, Lent, Run, runs};
use crate::options::parse_options;
use crate::worker::{Cancel, exception, pool, wait};

/// A copy of a batch, whose own memory the parser is about to reuse.
#[pyclass(frozen, name = "Batch", module = "objrush._native")]
pub struct NativeBatch {
    /// Name, type, width, contents aligned for any type, and length in bytes.
    arrays: Vec<(&'static str, DataType, usize, Vec<u64>, usize)>,
    #[pyo3(get)]
    offsets: HashMap<&'static str, u64>,
    #[pyo3(get)]
    origin: Option<(f64, f64, f64)>,
    #[pyo3(get)]
    runs: HashMap<(&'static str, &'static str), Vec<Run>>,
}

impl NativeBatch {
    fn new(batch: &Batch) -> Self {
        let (first_painted, painted) = (batch.first_zbrush_color(), batch.zbrush_colors());
        let own = batch.arrays().map(|array| (array.name, array.data_type, array.width, array.bytes));
        let all = own
            .chain((!painted.is_empty()).then(|| ("zbrush_colors", DataType::U32, 1, bytemuck::cast_slice(painted))));
        let arrays = all.map(|(name, data_type, width, bytes)| {
            (name, data_type, width, bytemuck::pod_collect_to_vec(bytes), bytes.len())
        });
        let kinds = [("faces", batch.faces()), ("lines", batch.lines()), ("points", batch.points())];
        let lists = [
            ("positions", batch.first_position()),
            ("texcoords", batch.first_texcoord()),
            ("normals", batch.first_normal()),
        ];
        let others = [("corners", batch.faces().first_corner()), ("zbrush_colors", first_painted)];
        Self {
            arrays: arrays.collect(),
            origin: batch.origin().map(Into::into),
            offsets: lists
                .into_iter()
                .chain(others)
                .chain(kinds.map(|(kind, elements)| (kind, elements.first_element())))
                .collect(),
            runs: kinds
                .into_iter()
                .flat_map(|(kind, elements)| {
                    LABELS.map(|(name, label)| ((kind, name), runs(elements, label, batch.names(label))))
                })
                .collect(),
        }
    }
}

#[pymethods]
impl NativeBatch {
    fn arrays(&self) -> Vec<Lent> {
        let lent = self.arrays.iter().map(|(name, data_type, width, words, length)| {
            Lent::new(name, *data_type, *width, &bytemuck::cast_slice(words)[..*length])
        });
        lent.collect()
    }
}

#[derive(IntoPyObject)]
enum Message {
    Batch(NativeBatch),
    Summary(String),
}

#[pyclass(frozen, module = "objrush._native")]
pub struct Stream {
    messages: Mutex<Receiver<objrush::Result<Message>>>,
    _cancel: Cancel,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, input: Input, options: &Bound<PyDict>) -> PyResult<Self> {
        let (cancel, (sender, receiver)) = (Cancel::default(), mpsc::sync_channel(4));
        let options = parse_options(options)?.cancel_flag(cancel.0.clone()).pool(pool(py)?);
        std::thread::Builder::new().spawn(move || {
            let pass_on = |batch: &Batch| match sender.send(Ok(Message::Batch(NativeBatch::new(batch)))) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            };
            let summary = options.stream(input.source(), pass_on);
            let _ = sender.send(summary.map(|summary| Message::Summary(summary.to_json())));
        })?;
        Ok(Self { messages: Mutex::new(receiver), _cancel: cancel })
    }

    /// A batch, then at the end the summary's JSON, then `None`.
    fn receive(&self, py: Python) -> PyResult<Option<Message>> {
        wait(py, &self.messages)?.transpose().map_err(|error| exception(py, &error))
    }
}
