//! Draws a picture of an input or a mesh.

use std::io::Write;
use std::path::Path;

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use super::write::PendingOutput;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{Warning, Warnings};
use crate::encode::preview::Preview;
use crate::encode::{self, Format};
use crate::mesh::{Mesh, Precision};
use crate::read::input::Source;

impl Options {
    /// Draws any input, of any size, as a shaded PNG with its textures and colours.
    ///
    /// Unless a [precision](Self::precision) is set, positions are read in f64, which keeps the detail of map coordinates.
    /// It obeys the options for reading, [`up`](Self::up) and [`spare`](Self::spare). The mesh is not reshaped.
    ///
    /// # Errors
    ///
    /// Fails as [`convert`](Self::convert) does, or if the preview's [size](Preview::size) or
    /// [property](Preview::color_by) is invalid.
    pub fn preview<'a>(
        &self,
        source: impl Into<Source<'a>>,
        output: impl AsRef<Path>,
        preview: &Preview,
    ) -> Result<Summary> {
        preview.check()?;
        let source = source.into();
        let output = PendingOutput::file(self, output.as_ref(), source.identity())?;
        self.preview_into(source, output, preview)
    }

    /// Like [`preview`](Self::preview), into any writer, which gets nothing until the picture is whole.
    ///
    /// # Errors
    ///
    /// Fails as [`preview`](Self::preview) does, or if the writer fails.
    pub fn preview_to<'a>(
        &self,
        source: impl Into<Source<'a>>,
        mut writer: impl Write,
        preview: &Preview,
    ) -> Result<Summary> {
        preview.check()?;
        self.preview_into(source.into(), PendingOutput::writer(self, &mut writer), preview)
    }

    fn preview_into(&self, source: Source, mut output: PendingOutput, preview: &Preview) -> Result<Summary> {
        let mut options = self.clone();
        // A dump has no more digits to give, and widening would copy it.
        if source.as_path().and_then(Format::from_path) != Some(Format::Dump) {
            options.reading.precision.get_or_insert(Precision::F64);
        }
        let goal = Goal::Both { largest: self.context.budget.largest_input(), folder: &output.scratch_folder() };
        let (mesh, mut summary) = options.read(source, goal, None)?.into_mesh()?;
        output.protect(summary.resolver(), mesh.materials.clone())?;
        encode::preview::write(&mut output.encoder(), &mesh, &preview.or_up(self.reshaping.up))?;
        summary.warnings.extend(output.finish()?);
        Ok(summary)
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
    ///
    /// # Errors
    ///
    /// Fails if the mesh or the preview is invalid, if the writer fails, or at any warning if
    /// [`strict`](Self::strict) is set.
    pub fn draw(&self, mesh: &Mesh, preview: &Preview, mut output: impl Write) -> Result<Vec<Warning>> {
        preview.check()?;
        mesh.verify_with(&self.context)?;
        let mut warnings = Warnings::default();
        let preview = preview.or_up(self.reshaping.up);
        let png = preview.render(mesh, &self.context.for_arrays_of(mesh.array_bytes()), &mut warnings)?;
        if self.strict {
            warnings.deny()?;
        }
        output.write_all(&png).map_err(|error| Error::io("write the picture", error))?;
        Ok(warnings.into_vec())
    }
}
