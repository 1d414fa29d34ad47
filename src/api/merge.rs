//! Joins several inputs into one mesh.

use std::io::Write;
use std::path::Path;

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use super::tile_sets::MergeInput;
use super::write::PendingOutput;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{Warning, Warnings};
use crate::encode::Format;
use crate::exec::Context;
use crate::mesh::{Mesh, Origin, Precision};
use crate::ops::Findings;
use crate::ops::reshape::merge::merged;
use crate::publish::default_scratch_folder;
use crate::read::input::Source;

type SaveMesh<'a> = dyn FnMut(&Mesh) -> Result<(Vec<Warning>, Findings)> + 'a;

impl Options {
    /// Joins meshes end to end, under the first origin that one of them has. The other steps are not applied.
    ///
    /// Elements that are in no object go into one that has their mesh's name. Materials that share a name and differ
    /// are kept apart, as `name`, `name.2` and so on. Positions are f64 if those of any input are, or if f32 would round
    /// them under the common origin. The result has the warnings of the merge.
    ///
    /// ```
    /// let cube = objrush::load("samples/cube.obj")?;
    /// let two = objrush::Options::new().merge_meshes([("left", &cube), ("right", &cube)])?;
    /// assert_eq!((two.faces().len(), two.materials().len()), (12, 1));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if a name is empty, a mesh is invalid, two meshes have different coordinate systems or the result is too
    /// large for 32-bit indices, and at any warning if [`strict`](Self::strict) is set.
    pub fn merge_meshes<'a>(&self, inputs: impl IntoIterator<Item = (impl Into<Vec<u8>>, &'a Mesh)>) -> Result<Mesh> {
        self.merged(inputs.into_iter().map(|(name, mesh)| (name.into(), mesh.clone())).collect(), &self.context)
    }

    fn merged(&self, mut inputs: Vec<(Vec<u8>, Mesh)>, context: &Context) -> Result<Mesh> {
        let context = self.context_for_steps(context)?;
        let mut warnings = Warnings::default();
        self.context.check_cancelled()?;
        for (name, mesh) in &mut inputs {
            if name.is_empty() {
                return Err(Error::invalid("a mesh to merge has an empty name"));
            }
            mesh.verify_with(&self.context)?;
            // What an input leaves implied, such as the one material of its library, would be lost among the others.
            *mesh = mesh.with_implicit_resolved(&context, &mut warnings)?;
        }
        let mesh = merged(inputs, self.reading.precision == Some(Precision::F32), &context, &mut warnings)?;
        if self.strict {
            warnings.deny()?;
        }
        Ok(Mesh { warnings: warnings.into_vec(), ..mesh })
    }

    /// Reads the sources, [merges](Self::merge_meshes) them under their file names, and goes on as
    /// [`convert`](Self::convert) does. The summary is that of the merged mesh before the other steps, with the first
    /// input's format and the warnings of all.
    ///
    /// A source may be a folder or a zip archive of tiles, and then stands for all the meshes in it.
    ///
    /// # Errors
    ///
    /// Fails as [`convert`](Self::convert) and [`merge_meshes`](Self::merge_meshes) do, or if there is no source.
    pub fn merge<'a>(
        &self,
        sources: impl IntoIterator<Item = impl Into<Source<'a>>>,
        output: impl AsRef<Path>,
        format: Format,
    ) -> Result<Summary> {
        let output = output.as_ref();
        let sources = self.merge_inputs(sources.into_iter().map(Into::into).collect(), Some(output))?;
        let context = self.context.or_scratch(&default_scratch_folder(output));
        self.merge_and_save(sources, &context, &mut |mesh| self.save_mesh(mesh, output, format))
    }

    /// Like [`merge`](Self::merge), into any writer; see [`write`](Self::write).
    ///
    /// # Errors
    ///
    /// Fails as [`merge`](Self::merge) and [`write`](Self::write) do.
    pub fn merge_to<'a>(
        &self,
        sources: impl IntoIterator<Item = impl Into<Source<'a>>>,
        mut writer: impl Write,
        format: Format,
    ) -> Result<Summary> {
        let sources = self.merge_inputs(sources.into_iter().map(Into::into).collect(), None)?;
        self.merge_and_save(sources, &self.context, &mut |mesh| {
            self.save_into(mesh, PendingOutput::writer(self, &mut writer), format)
        })
    }

    fn merge_and_save(&self, sources: Vec<MergeInput>, context: &Context, save: &mut SaveMesh) -> Result<Summary> {
        self.check_steps()?;
        let folder = &context.scratch_folder().unwrap_or_default();
        let goal = Goal::Both { largest: self.context.budget.largest_input() / sources.len().max(1) as u64, folder };
        let mut reader = self.clone();
        let mut first_format = None;
        let mut warnings = Vec::new();
        let mut inputs = Vec::new();
        let mut repeats = Vec::new();
        for input in sources {
            let name = input.object_name();
            let MergeInput { source, entry } = input;
            reader.input.entry = entry.or_else(|| self.input.entry.clone());
            repeats.push(source.twin().map(|twin| (twin, reader.clone())));
            let (mesh, summary) = reader.read(source, goal, None)?.into_mesh()?;
            // The later inputs are shifted as they are read, and so are rounded only once.
            if let Some(origin) = mesh.origin() {
                reader = reader.origin(Origin::At(origin));
            }
            first_format.get_or_insert(summary.format);
            warnings.extend(summary.warnings);
            inputs.push((name, mesh));
        }
        // A tile that f32 suits by itself must keep the same digits as its neighbours, or their shared edge would open.
        if inputs.iter().any(|(_, mesh)| mesh.encoding.precision == Precision::F64) {
            for ((_, mesh), repeat) in inputs.iter_mut().zip(repeats) {
                if let Some((source, reader)) = repeat.filter(|_| mesh.encoding.precision == Precision::F32) {
                    *mesh = reader.precision(Precision::F64).read(source, goal, None)?.into_mesh()?.0;
                }
            }
        }
        let first_format = first_format.ok_or_else(|| Error::invalid("there is nothing to merge"))?;
        let mesh = self.merged(inputs, context)?;
        let mut summary = Summary::of_mesh(first_format, &mesh, &self.context)?;
        let (of_output, findings) = save(&mesh)?;
        summary.warnings = [warnings, mesh.warnings, of_output].concat();
        summary.findings = findings;
        Ok(summary)
    }
}
