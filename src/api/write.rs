//! The ways to write an output.

use std::path::Path;

use crate::api::dispatch::{Goal, Reading};
use crate::api::options::Options;
use crate::api::summary::Summary;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{Warning, WarningKind};
use crate::export::{Export, Format};
use crate::formats::InputFormat;
use crate::formats::obj8::{Command, Document, Statement};
use crate::input::Source;
use crate::mesh::Mesh;
use crate::storage::column::Stored;

/// Inputs up to these sizes are converted in memory. Arrays can take six times their text.
const LARGEST_DUMPED_IN_MEMORY: u64 = 16 << 20;
pub(super) const LARGEST_EXPORTED_IN_MEMORY: u64 = 256 << 20;

impl Options {
    /// Converts any input to `format`. The output appears whole or not at all, and never replaces the input or its
    /// materials and textures.
    ///
    /// Large inputs pass through temporary files beside the output, so they need not fit in memory. The summary's
    /// warnings include what the format could not hold.
    ///
    /// ```
    /// use objrush::{Format, Options};
    ///
    /// let dump = std::env::temp_dir().join("objrush-example-cube.rush");
    /// Options::new().convert("samples/cube.obj", &dump, Format::Dump)?;
    /// assert_eq!(objrush::load(&dump)?, objrush::load("samples/cube.obj")?);
    /// # std::fs::remove_file(dump).unwrap();
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn convert<'a>(
        &self,
        source: impl Into<Source<'a>>,
        output: impl AsRef<Path>,
        format: Format,
    ) -> Result<Summary> {
        let source = source.into();
        let mut export = Export::new(output.as_ref(), source.identity(), &self.control)?;
        let folder = &export.scratch_folder();
        let goal = match format {
            Format::Dump => Goal::Both { largest: LARGEST_DUMPED_IN_MEMORY, folder },
            _ => Goal::Both { largest: LARGEST_EXPORTED_IN_MEMORY, folder },
        };
        let Reading { summary, mut arrays } = self.read(source, goal, None)?;
        export.spare_assets(&summary.mesh)?;
        let summary = match (format, summary.obj8()) {
            (Format::Obj8, Some(document)) => {
                if self.pose != Default::default() || self.reading.origin.is_some() {
                    export
                        .warnings()
                        .add_note(WarningKind::UnusedOption, "OBJ8 is written whole, with no pose or origin".into());
                }
                export.rewrite_document(document).map(|()| summary)?
            }
            // Spooled arrays are joined without being mapped, so that not even address space grows with them.
            (Format::Dump, None) if summary.format == InputFormat::Wavefront => {
                for (id, bytes) in summary.mesh.arrays.iter().filter(|(_, bytes)| !bytes.is_empty()) {
                    arrays[id] = Stored::Bytes(bytes.clone());
                }
                export.write_dump(&arrays, summary.mesh.encoding).map(|()| summary)?
            }
            (_, document) => {
                if document.is_some_and(has_more_than_geometry) {
                    let note = "a posed OBJ8 leaves out: animation, other levels of detail, placed items, and most attributes and properties";
                    export.warnings().add_note(WarningKind::NotWritten, note.into());
                }
                let (mesh, summary) = Reading { summary, arrays }.into_mesh()?;
                export.write_mesh(&mesh, format).map(|()| summary)?
            }
        };
        self.conclude(export, summary)
    }

    /// Writes a mesh, as safely as [`convert`](Self::convert), and returns what the format could not hold.
    pub fn save(&self, mesh: &Mesh, output: impl AsRef<Path>, format: Format) -> Result<Vec<Warning>> {
        let mut export = Export::new(output.as_ref(), None, &self.control)?;
        export.spare_assets(mesh)?;
        export.write_mesh(mesh, format)?;
        Ok(export.commit(self.strict)?.into_vec())
    }

    /// Writes an OBJ8 document, as safely as [`convert`](Self::convert).
    pub fn save_obj8(&self, document: &Document, output: impl AsRef<Path>) -> Result<()> {
        let mut export = Export::new(output.as_ref(), None, &self.control)?;
        self.control.install(|| document.validate())?;
        export.write_document(document)?;
        export.commit(self.strict).map(drop)
    }

    pub(super) fn conclude(&self, export: Export, mut summary: Summary) -> Result<Summary> {
        summary.warnings.extend(export.commit(self.strict)?.into_vec());
        Ok(summary)
    }
}

fn has_more_than_geometry(document: &Document) -> bool {
    const BAKED: [&str; 8] = [
        "TEXTURE",
        "TEXTURE_LIT",
        "TEXTURE_NORMAL",
        "GLOBAL_no_blend",
        "ATTR_no_blend",
        "ATTR_blend",
        "ATTR_cull",
        "ATTR_no_cull",
    ];
    let is_baked = |own: &Statement| own.is_comment() || BAKED.contains(&own.keyword());
    let is_kept = |command: &Command| match command {
        Command::Triangles { .. } | Command::Lines { .. } | Command::Lights { .. } | Command::Comment(_) => true,
        Command::Attribute(attribute) => is_baked(attribute),
        _ => false,
    };
    document.lods.len() > 1 || !document.commands().all(is_kept) || !document.properties.iter().all(is_baked)
}

impl Mesh {
    /// Writes the mesh with the default [`Options`]; see [`Options::save`].
    pub fn save(&self, output: impl AsRef<Path>, format: Format) -> Result<Vec<Warning>> {
        Options::new().save(self, output, format)
    }
}

impl Document {
    /// Writes the document with the default [`Options`]; see [`Options::save_obj8`].
    pub fn save(&self, output: impl AsRef<Path>) -> Result<()> {
        Options::new().save_obj8(self, output)
    }
}
