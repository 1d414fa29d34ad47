//! Writes a mesh batch by batch. One thread owns the library's writer, so that progress and Ctrl-C work as in any call.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};

use objrush::{ErrorKind, Format, Label, MeshPart, MeshWriter, Options};
use objrush_bindings::Call;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::aligned::AlignedBytes;
use crate::build::{Arrays, Description, DescriptionArguments, Property, with_scalar};
use crate::messages::{Notice, notices};
use crate::options::{self, Keywords};
use crate::worker::{Job, Outbox};

/// A batch, with the names of its object and its group.
struct Append {
    arrays: Arrays,
    object: Option<String>,
    group: Option<String>,
    has_global_indices: bool,
}

enum Request {
    Append(Box<Append>),
    Finish,
}

/// The answer to a request: the warnings, or why a batch was refused.
type Reply = Result<Vec<Notice>, String>;

#[pyclass(frozen, module = "objrush._native")]
pub struct Writer {
    job: Job<Reply>,
    requests: Sender<Request>,
}

#[pymethods]
impl Writer {
    #[new]
    fn new(
        output: &Bound<PyAny>,
        format: &Bound<PyAny>,
        description: DescriptionArguments,
        keywords: &Bound<PyDict>,
    ) -> PyResult<Self> {
        let py = keywords.py();
        let output = options::path("output", output)?;
        let format = options::format(format, Some(&output))?;
        let description = Description::parse(&description)?;
        let (requests, inbox) = mpsc::channel();
        let job = Job::start(py, Keywords::parse(keywords, Call::Save)?, move |options, outbox| {
            match open(&options, &output, format, &description) {
                Ok(writer) => serve(writer, &description, &inbox, &outbox),
                Err(error) => _ = outbox.send(Err(error)),
            }
        })?;
        job.receive(py)?.map_err(PyValueError::new_err)?;
        Ok(Self { job, requests })
    }

    /// Gives the reason if the batch is refused. After an exception, the writer cannot be used any more.
    fn append(
        &self,
        py: Python,
        arrays: Arrays,
        object: Option<String>,
        group: Option<String>,
        has_global_indices: bool,
    ) -> PyResult<Option<String>> {
        Ok(self.ask(py, Request::Append(Box::new(Append { arrays, object, group, has_global_indices })))?.err())
    }

    fn finish(&self, py: Python) -> PyResult<Vec<Notice>> {
        self.ask(py, Request::Finish)?.map_err(PyValueError::new_err)
    }
}

impl Writer {
    fn ask(&self, py: Python, request: Request) -> PyResult<Reply> {
        // If the thread has ended, `receive` reports that.
        let _ = self.requests.send(request);
        self.job.receive(py)
    }
}

fn open(options: &Options, output: &Path, format: Format, description: &Description) -> objrush::Result<MeshWriter> {
    let mut writer = options.writer(output, format)?;
    for material in &description.materials {
        writer.material(material.clone())?;
    }
    if let Some(origin) = description.origin {
        writer.origin(origin)?;
    }
    if let Some(folder) = &description.assets {
        writer.assets(folder);
    }
    Ok(writer)
}

/// Reports that the writer is open, and answers requests until it is finished or Python drops it.
fn serve(mut writer: MeshWriter, description: &Description, inbox: &Receiver<Request>, outbox: &Outbox<Reply>) {
    outbox.send(Ok(Ok(Vec::new())));
    for request in inbox {
        match request {
            Request::Append(batch) => _ = outbox.send(append(&mut writer, &batch, description)),
            Request::Finish => {
                outbox.send(writer.finish().map(|warnings| Ok(notices(&warnings))));
                return;
            }
        }
    }
}

fn append(writer: &mut MeshWriter, batch: &Append, description: &Description) -> objrush::Result<Reply> {
    let arrays = &batch.arrays;
    let [positions, corners, sizes, texcoords, normals, colors, alphas] = [
        &arrays.positions,
        &arrays.corners,
        &arrays.sizes,
        &arrays.texcoords.0,
        &arrays.normals.0,
        &arrays.colors,
        &arrays.alphas,
    ]
    .map(|bytes| AlignedBytes::new(bytes));
    let [texcoord_indices, normal_indices] =
        [&arrays.texcoords.1, &arrays.normals.1].map(|indices| indices.as_deref().map(AlignedBytes::new));
    let aligned = |all: &[Property]| all.iter().map(|(_, _, values)| AlignedBytes::new(values)).collect::<Vec<_>>();
    let (of_positions, of_faces) = (aligned(&arrays.position_properties), aligned(&arrays.face_properties));

    let mut part =
        if arrays.is_f64 { MeshPart::new_f64(positions.values()) } else { MeshPart::new(positions.values()) };
    part = part.faces(corners.values(), sizes.values()).colors(colors.values()).alphas(alphas.values());
    part = match &texcoord_indices {
        Some(indices) => part.texcoords(texcoords.values(), indices.values()),
        None => part.vertex_texcoords(texcoords.values()),
    };
    part = match &normal_indices {
        Some(indices) => part.normals(normals.values(), indices.values()),
        None => part.vertex_normals(normals.values()),
    };
    for ((name, kind, _), values) in arrays.position_properties.iter().zip(&of_positions) {
        part = with_scalar!(kind, T => part.position_property::<T>(name, values.values()));
    }
    for ((name, kind, _), values) in arrays.face_properties.iter().zip(&of_faces) {
        part = with_scalar!(kind, T => part.face_property::<T>(name, values.values()));
    }
    for &(first, material) in &arrays.material_runs {
        part = part.label_faces(Label::Material, first, description.material_name(material));
    }
    for (label, name) in [(Label::Object, &batch.object), (Label::Group, &batch.group)] {
        if let Some(name) = name.as_ref().filter(|_| !arrays.corners.is_empty()) {
            part = part.label_faces(label, 0, name);
        }
    }
    if batch.has_global_indices {
        part = part.global_indices();
    }
    match writer.append(&part) {
        Err(error) if error.kind() == ErrorKind::Invalid => Ok(Err(error.message().to_owned())),
        other => other.map(|()| Ok(Vec::new())),
    }
}
