//! Draws a picture of an input or a mesh.

use std::io::Write;
use std::path::Path;

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{Warning, Warnings};
use crate::encode::preview::Preview;
use crate::encode::{Export, Format};
use crate::mesh::{Mesh, Precision};
use crate::read::input::Source;

impl Options {
    /// Draws any input, of any size, as a shaded PNG with its textures and colours.
    ///
    /// Unless a [precision](Self::precision) is set, positions are read in f64, which keeps the detail of map coordinates.
    pub fn preview<'a>(
        &self,
        source: impl Into<Source<'a>>,
        output: impl AsRef<Path>,
        preview: &Preview,
    ) -> Result<Summary> {
        preview.check()?;
        let source = source.into();
        let mut export = Export::new(output.as_ref(), source.identity(), &self.context)?.with_settings(&self.writing);
        let mut options = self.clone();
        // A dump has no more digits to give, and widening would copy it.
        if source.as_path().and_then(Format::from_path) != Some(Format::Dump) {
            options.reading.precision.get_or_insert(Precision::F64);
        }
        let goal = Goal::Both { largest: self.context.budget.largest_input(), folder: &export.scratch_folder() };
        let (mesh, summary) = options.read(source, goal, None)?.into_mesh()?;
        export.spare_named(&summary.resolver(), mesh.materials.clone())?;
        export.write_preview(&mesh, &preview.or_up(self.reshaping.up))?;
        self.conclude(export, summary)
    }

    /// Draws a mesh as [`preview`](Self::preview) does, writes the PNG to `output`, and returns what could not be shown.
    ///
    /// ```
    /// use objrush::{Options, Preview};
    ///
    /// let mut png = Vec::new();
    /// Options::new().draw(&objrush::load("samples/cube.obj")?, &Preview::new().size(64, 48), &mut png)?;
    /// assert!(png.starts_with(b"\x89PNG"));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn draw(&self, mesh: &Mesh, preview: &Preview, mut output: impl Write) -> Result<Vec<Warning>> {
        preview.check()?;
        mesh.verify_with(&self.context)?;
        let mut warnings = Warnings::default();
        let preview = preview.or_up(self.reshaping.up);
        let png = preview.render(mesh, &self.context, &mut warnings)?;
        if self.strict {
            warnings.deny()?;
        }
        output.write_all(&png).map_err(|error| Error::io("write the picture", error))?;
        Ok(warnings.into_vec())
    }
}
