//! Validates an input, and finds the flaws that are legal.

use super::dispatch::{Goal, Reading};
use super::options::Options;
use super::summary::{Defects, Summary};
use crate::assets::files::check_textures;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::InputFormat;
use crate::mesh::{Mesh, Precision};
use crate::ops::defects::{degenerate_faces, unused_positions};
use crate::read::input::Source;

impl Options {
    /// Like [`summarize`](Self::summarize), and also finds the [`Defects`]. A missing texture is a warning. The arrays
    /// of a large input, or of one of unknown size, go through the [`scratch`](Self::scratch) folder.
    ///
    /// Faces are judged as the input has them, whatever f32 makes of them. If some seem degenerate, a file is read
    /// again in f64; a pipe is read in f64 at once.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load). Defects are not errors.
    pub fn check<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        let source = source.into();
        let name = source.name().to_owned();
        let context = &self.context;
        let wide = self.clone().precision(Precision::F64);
        let twin = source.twin();
        let mut warnings = Warnings::default();
        let reading = if twin.is_some() { self } else { &wide }.read_whole(source)?;
        let precision =
            self.reading.precision.unwrap_or(if reading.needs_f64 { Precision::F64 } else { Precision::F32 });
        let (mesh, mut summary) = reading.into_mesh()?;
        let mut degenerate_faces = degenerate_faces(&mesh, context)?;
        let unused_vertices = unused_positions(&mesh, context)?;
        let x_plane_textures = summary.obj8().map(|document| document.textures().map(|(_, path)| path).collect());
        let missing_textures = check_textures(&mesh, x_plane_textures, &mut warnings);
        let was_rounded = summary.precision() == Precision::F32 && summary.format != InputFormat::Obj8;
        match twin {
            Some(twin) if was_rounded && degenerate_faces > 0 => {
                drop(mesh);
                degenerate_faces = self::degenerate_faces(&wide.read_whole(twin)?.into_mesh()?.0, context)?;
            }
            None if precision == Precision::F32 => {
                narrow(mesh, &mut summary, &self.context, &mut warnings)?;
                // Far positions that are f32 by default were so in the file, and have lost nothing.
                if self.reading.precision.is_none() {
                    warnings.remove(WarningKind::LargeCoordinate);
                }
            }
            _ => {}
        }
        warnings.in_file(&name);
        if self.strict {
            warnings.deny()?;
        }
        summary.warnings.extend(warnings.into_vec());
        summary.defects = Some(Defects { degenerate_faces, unused_vertices, missing_textures });
        Ok(summary)
    }

    fn read_whole(&self, source: Source) -> Result<Reading> {
        let folder = self.context.scratch_folder().unwrap_or_default();
        self.read(source, Goal::Both { largest: self.context.budget.largest_sole_input(), folder: &folder }, None)
    }
}

/// Makes the summary of a reading in f64 that of one in f32.
fn narrow(mesh: Mesh, summary: &mut Summary, context: &Context, warnings: &mut Warnings) -> Result<()> {
    let mesh = mesh.repositioned(Some(Precision::F32), None, &context.spilling(true), warnings)?;
    summary.bounds = mesh.bounds_with(context)?;
    summary.mesh.encoding = mesh.encoding;
    if summary.warnings.iter().any(|warning| warning.kind() == WarningKind::NonFinite) {
        warnings.remove(WarningKind::NonFinite);
    }
    Ok(())
}
