//! The ways to read an input.

use std::ops::ControlFlow;

use super::dispatch::Goal;
use super::options::Options;
use super::summary::Summary;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::{Batch, Mesh};
use crate::obj8::Document;
use crate::read::input::Source;

/// Loads a mesh of any [format](crate::InputFormat), compressed or not, with the default [`Options`].
///
/// ```
/// let mesh = objrush::load("samples/cube.obj")?;
/// assert_eq!((mesh.positions().len(), mesh.faces().len()), (8, 6));
/// # Ok::<(), objrush::Error>(())
/// ```
///
/// # Errors
///
/// As for [`Options::load`].
pub fn load<'a>(source: impl Into<Source<'a>>) -> Result<Mesh> {
    Options::new().load(source)
}

impl Options {
    /// Loads a mesh. A dump is mapped, not copied, and only its structure is checked; see [`Mesh::verify`].
    ///
    /// # Errors
    ///
    /// The error names the file, and the line or byte at fault. Its kind is one of these:
    ///
    /// - [`Io`](ErrorKind::Io) if the input cannot be read, and [`Unsupported`](ErrorKind::Unsupported) if it is not in
    ///   a known format.
    /// - [`Syntax`](ErrorKind::Syntax), [`Index`](ErrorKind::Index) or [`Corrupt`](ErrorKind::Corrupt) if it is damaged.
    /// - [`Limit`](ErrorKind::Limit) or [`Memory`](ErrorKind::Memory) if it is too large.
    /// - [`Strict`](ErrorKind::Strict), [`Cancelled`](ErrorKind::Cancelled) or [`Invalid`](ErrorKind::Invalid) as a
    ///   result of these options.
    ///
    /// A missing material library is only a warning.
    pub fn load<'a>(&self, source: impl Into<Source<'a>>) -> Result<Mesh> {
        Ok(self.read(source.into(), Goal::Mesh, None)?.into_mesh()?.0)
    }

    /// Hands `consume` the input as batches, in file order and on the calling thread, while later ones are parsed.
    ///
    /// Memory stays bounded, as a slow consumer holds the parser back. An error can come after some batches, even at the
    /// very end. A dump or an OBJ8 comes as one batch.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// let mut highest = f32::MIN;
    /// let summary = objrush::Options::new().stream("samples/cube.obj", |batch| {
    ///     for position in batch.positions().as_f32().unwrap() {
    ///         highest = highest.max(position[1]);
    ///     }
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!((highest, summary.counts().faces), (1.0, 6));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load). Batches before the fault have been consumed by then.
    pub fn stream<'a>(
        &self,
        source: impl Into<Source<'a>>,
        mut consume: impl FnMut(&Batch) -> ControlFlow<()>,
    ) -> Result<Summary> {
        Ok(self.read(source.into(), Goal::Summary, Some(&mut consume))?.summary)
    }

    /// Reads and validates an input in bounded memory, keeping only its summary.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load).
    pub fn summarize<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        Ok(self.read(source.into(), Goal::Summary, None)?.summary)
    }

    /// Loads an OBJ8 file as a document.
    ///
    /// # Errors
    ///
    /// As for [`load`](Self::load). Any other format is [`Unsupported`](ErrorKind::Unsupported).
    pub fn load_obj8<'a>(&self, source: impl Into<Source<'a>>) -> Result<Document> {
        let source = source.into();
        let name = source.name().to_owned();
        let summary = self.read(source, Goal::Document, None)?.summary;
        let other = || {
            Error::new(ErrorKind::Unsupported, format!("this is not OBJ8 but {}", summary.format.name())).in_file(&name)
        };
        summary.document.ok_or_else(other)
    }
}

impl Document {
    /// Loads an OBJ8 file with the default [`Options`].
    ///
    /// # Errors
    ///
    /// As for [`Options::load_obj8`].
    pub fn load<'a>(source: impl Into<Source<'a>>) -> Result<Self> {
        Options::new().load_obj8(source)
    }
}
