//! What every format's `write` function is given beside the mesh.

use std::sync::Arc;

use super::double_sided::with_double_sided_materials;
use super::format::{Implied, TwoSided};
use super::sections::{Section, write_sections};
use super::sink::needs_several_files;
use super::{Format, Sink, WriteSettings};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::Mesh;
use crate::publish::OutputFile;

/// The settings, context, warnings and sink of one output. It is cheap to make, so a writer of many files makes one
/// for each.
pub(crate) struct Encoder<'a> {
    pub settings: &'a WriteSettings,
    pub context: Context,
    pub warnings: &'a mut Warnings,
    pub sink: &'a mut dyn Sink,
}

impl Encoder<'_> {
    /// Writes the mesh in `format`.
    pub fn encode(&mut self, mesh: &Mesh, format: Format) -> Result<()> {
        let spec = format.spec();
        self.prepare(mesh)?;
        let marks_materials = self.settings.double_sided && spec.two_sided == TwoSided::InMaterials;
        let must_resolve = match spec.implied {
            Implied::Ignored => false,
            // Faces that are made two-sided get a material, which must be the implied one if there is any.
            Implied::Kept => marks_materials && mesh.resolver().implied_material().is_some(),
            Implied::Resolved => true,
        };
        let mut mesh = mesh.clone();
        if must_resolve {
            mesh = mesh.with_implicit_resolved(&self.context, self.warnings)?;
        }
        if marks_materials {
            mesh = with_double_sided_materials(mesh)?;
        }
        if mesh.crs().is_some() && matches!(format, Format::Stl | Format::Obj8) {
            self.warn_lost(spec.title, &["the coordinate system"]);
        }
        (spec.write)(self, &mesh)
    }

    /// The context for making copies of this mesh's arrays.
    pub fn context_for(&self, mesh: &Mesh) -> Context {
        self.context.for_arrays_of(mesh.array_bytes())
    }

    /// Verifies the mesh. If it is large, working arrays go to temporary files from now on.
    pub fn prepare(&mut self, mesh: &Mesh) -> Result<()> {
        self.context = self.context_for(mesh);
        mesh.verify_with(&self.context)
    }

    pub(super) fn main_file(&mut self) -> Result<Arc<OutputFile>> {
        self.sink.main_file(&self.context)
    }

    /// See [`SideFiles::create`](super::SideFiles::create). Fails if the sink is a stream.
    pub(super) fn side_file(
        &mut self,
        extension: &str,
        mention: &dyn Fn(&[u8]) -> Vec<u8>,
    ) -> Result<(Vec<u8>, Arc<OutputFile>)> {
        self.sink.side_files().ok_or_else(needs_several_files)?.create(extension, mention, &self.context)
    }

    /// Whether no file can stand beside the output.
    pub(super) fn is_stream(&mut self) -> bool {
        self.sink.side_files().is_none()
    }

    /// Makes `sections` the main file, and returns it so that a header can still be patched.
    pub(super) fn write_sections(&mut self, sections: &[Section]) -> Result<Arc<OutputFile>> {
        let file = self.main_file()?;
        write_sections(sections, &file, &self.context)?;
        Ok(file)
    }

    /// Reports what the output leaves out, if anything.
    pub(super) fn warn_lost(&mut self, format: &str, lost: &[&str]) {
        if !lost.is_empty() {
            self.warnings.add_note(WarningKind::NotWritten, format!("the {format} leaves out: {}", lost.join(", ")));
        }
    }

    /// Reports how many values had to be changed, if any.
    pub(super) fn warn_replaced(&mut self, count: u64, what: &str) {
        if count > 0 {
            self.warnings.add_note(WarningKind::ValueReplaced, format!("{what}: {count}"));
        }
    }
}
