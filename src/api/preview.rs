//! Draws a picture of an input.

use std::path::Path;

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use super::write::LARGEST_EXPORTED_IN_MEMORY;
use crate::diagnostics::error::Result;
use crate::export::Export;
use crate::export::preview::Preview;
use crate::input::Source;

impl Options {
    /// Draws any input, of any size, as a shaded PNG with its vertex or material colours.
    pub fn preview<'a>(
        &self,
        source: impl Into<Source<'a>>,
        output: impl AsRef<Path>,
        preview: &Preview,
    ) -> Result<Summary> {
        let source = source.into();
        let mut export = Export::new(output.as_ref(), source.identity(), &self.control)?;
        let goal = Goal::Both { largest: LARGEST_EXPORTED_IN_MEMORY, folder: &export.scratch_folder() };
        let (mesh, summary) = self.read(source, goal, None)?.into_mesh()?;
        export.write_preview(&mesh, preview)?;
        self.conclude(export, summary)
    }
}
