//! Streaming, turned inside out for an iterator: a thread of its own reads, and a short queue holds it back.

use std::collections::HashMap;
use std::ops::ControlFlow;

use objrush::internals::{Call, DumpArray, batch_arrays, refuse_reshaping};
use objrush::{Batch, DataType};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{LABELS, Lent, Run, lend, runs};
use crate::input::Input;
use crate::messages::{Info, info};
use crate::options::Keywords;
use crate::worker::Job;

struct Copied {
    name: String,
    data_type: DataType,
    width: usize,
    /// Aligned for any type.
    words: Vec<u64>,
    length: usize,
}

impl Copied {
    fn new(DumpArray { name, data_type, width, bytes }: DumpArray) -> Self {
        Self { name, data_type, width, words: bytemuck::pod_collect_to_vec(bytes), length: bytes.len() }
    }

    fn lend(&self) -> Lent {
        lend(DumpArray::new(&self.name, self.data_type, self.width, &bytemuck::cast_slice(&self.words)[..self.length]))
    }
}

/// A copy of a batch, whose own memory the parser is about to reuse.
#[pyclass(frozen, name = "Batch", module = "objrush._native")]
pub struct NativeBatch {
    arrays: Vec<Copied>,
    #[pyo3(get)]
    offsets: HashMap<&'static str, u64>,
    #[pyo3(get)]
    origin: Option<(f64, f64, f64)>,
    #[pyo3(get)]
    color_scale: Option<u32>,
    #[pyo3(get)]
    runs: HashMap<(&'static str, &'static str), Vec<Run>>,
}

impl NativeBatch {
    fn new(batch: &Batch) -> Self {
        let kinds = [("faces", batch.faces()), ("lines", batch.lines()), ("points", batch.points())];
        let offsets = [
            ("positions", batch.first_position()),
            ("texcoords", batch.first_texcoord()),
            ("normals", batch.first_normal()),
            ("corners", batch.faces().first_corner()),
            ("zbrush_colors", batch.first_zbrush_color()),
        ];
        Self {
            arrays: batch_arrays(batch).map(Copied::new).collect(),
            origin: batch.origin().map(Into::into),
            color_scale: batch.color_scale().map(|scale| scale.maximum()),
            offsets: offsets
                .into_iter()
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
        self.arrays.iter().map(Copied::lend).collect()
    }
}

#[derive(IntoPyObject)]
enum Message {
    Batch(NativeBatch),
    Summary(Info),
}

#[pyclass(frozen, module = "objrush._native")]
pub struct Stream(Job<Message>);

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, input: Input, keywords: &Bound<PyDict>) -> PyResult<Self> {
        let keywords = Keywords::parse(keywords, Call::Read)?.reading(py, &input);
        let job = Job::start(py, keywords, move |options, outbox| {
            let pass_on = |batch: &Batch| match outbox.send(Ok(Message::Batch(NativeBatch::new(batch)))) {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            };
            let summary = refuse_reshaping(&options).and_then(|()| options.stream(outbox.source(&input), pass_on));
            outbox.send(summary.map(info).map(Message::Summary));
        });
        job.map(Self)
    }

    /// A batch, or at the end the summary.
    fn receive(&self, py: Python) -> PyResult<Message> {
        self.0.receive(py)
    }
}
