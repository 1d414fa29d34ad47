//! The ways to read an input.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use crate::dispatch::Goal;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::defects::{degenerate_faces, unused_positions};
use crate::input::Source;
use crate::input::assets::{find_texture, named_textures};
use crate::mesh::{Batch, Mesh};
use crate::obj8::Document;
use crate::options::Options;
use crate::summary::{Defects, Summary};
use crate::text::printable::quoted;
use crate::warning::{WarningKind, Warnings};

/// Loads a Wavefront OBJ, an OBJ8 in its default pose or a dump, compressed or not, with the default [`Options`].
///
/// ```
/// let mesh = objrush::load("samples/cube.obj")?;
/// assert_eq!((mesh.positions().len(), mesh.faces().len()), (8, 6));
/// # Ok::<(), objrush::Error>(())
/// ```
pub fn load<'a>(source: impl Into<Source<'a>>) -> Result<Mesh> {
    Options::new().load(source)
}

impl Options {
    /// Loads a mesh. A dump is mapped, not copied, and only its structure is checked; see [`Mesh::verify`].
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
    ///     batch.positions().as_f32().unwrap().iter().for_each(|position| highest = highest.max(position[1]));
    ///     ControlFlow::Continue(())
    /// })?;
    /// assert_eq!((highest, summary.counts().faces), (1.0, 6));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn stream<'a>(
        &self,
        source: impl Into<Source<'a>>,
        mut consume: impl FnMut(&Batch) -> ControlFlow<()>,
    ) -> Result<Summary> {
        Ok(self.read(source.into(), Goal::Summary, Some(&mut consume))?.summary)
    }

    /// Reads and validates an input in bounded memory, keeping only its summary.
    pub fn summarize<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        Ok(self.read(source.into(), Goal::Summary, None)?.summary)
    }

    /// Like [`summarize`](Self::summarize), and also finds the [`Defects`]. A missing texture is a warning. The arrays
    /// of an input above 2 GiB, or of unknown size, go through the system's temporary folder.
    pub fn check<'a>(&self, source: impl Into<Source<'a>>) -> Result<Summary> {
        let source = source.into();
        let (name, folder) = (source.name().to_owned(), std::env::temp_dir());
        let (mesh, mut summary) =
            self.read(source, Goal::Both { largest: 2 << 30, folder: &folder }, None)?.into_mesh()?;
        let count = || Ok((degenerate_faces(&mesh), unused_positions(&mesh)?));
        let (degenerate_faces, unused_vertices) = self.control.install_for(summary.counts.corners as usize, count)?;
        let (missing_textures, mut warnings) = (missing_textures(&mesh, summary.obj8()), Warnings::default());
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

    /// Loads an OBJ8 file as a document.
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
    pub fn load<'a>(source: impl Into<Source<'a>>) -> Result<Self> {
        Options::new().load_obj8(source)
    }
}

fn missing_textures(mesh: &Mesh, document: Option<&Document>) -> Vec<Vec<u8>> {
    let exists = |folder: &[u8], path: &[u8]| {
        mesh.asset_folder().is_some_and(|assets| find_texture(assets, folder, path).is_some())
    };
    let missing: BTreeSet<&[u8]> = match document {
        // X-Plane takes a DDS in place of the PNG that a file names.
        Some(document) => {
            let compressed = |path: &[u8]| [path.strip_suffix(b".png").unwrap_or(path), b".dds"].concat();
            document
                .textures()
                .map(|(_, path)| path)
                .filter(|path| !exists(b"", path) && !exists(b"", &compressed(path)))
                .collect()
        }
        None => {
            let maps: BTreeSet<_> = named_textures(mesh.materials()).collect();
            maps.into_iter().filter(|(folder, path)| !exists(folder, path)).map(|(_, path)| path).collect()
        }
    };
    missing.into_iter().map(<[u8]>::to_vec).collect()
}
