//! Validates an input, and finds the flaws that are legal.

use super::dispatch::Goal;
use super::options::Options;
use super::summary::{Defects, Summary};
use crate::assets::files::missing_textures;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::geometry::defects::{degenerate_faces, unused_positions_in};
use crate::input::Source;
use crate::pipeline::Workspace;
use crate::text::printable::quoted;

impl Options {
    /// Like [`summarize`](Self::summarize), and also finds the [`Defects`]. A missing texture is a warning. The arrays
    /// of an input above 2 GiB, or of unknown size, go through the system's temporary folder.
    pub fn check<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        let source = source.into();
        let name = source.name().to_owned();
        let folder = std::env::temp_dir();
        let (mesh, mut summary) =
            self.read(source, Goal::Both { largest: 2 << 30, folder: &folder }, None)?.into_mesh()?;
        let workspace = Workspace::new(&self.control, None);
        let degenerate_faces = degenerate_faces(&mesh, &workspace)?;
        let unused_vertices = unused_positions_in(&mesh, &workspace)?;
        let missing_textures = missing_textures(&mesh, summary.obj8());
        let mut warnings = Warnings::default();
        for path in &missing_textures {
            warnings.add(WarningKind::MissingTexture, None, || format!("cannot find the texture {}", quoted(path)));
        }
        warnings.in_file(&name);
        if self.strict {
            warnings.deny()?;
        }
        summary.warnings.extend(warnings.into_vec());
        summary.defects = Some(Defects { degenerate_faces, unused_vertices, missing_textures });
        Ok(summary)
    }
}
