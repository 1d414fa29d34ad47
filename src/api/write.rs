//! The ways to write an output.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::api::dispatch::Goal;
use crate::api::options::Options;
use crate::api::summary::Summary;
use crate::assets::Finder;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{Warning, WarningKind};
use crate::encode::{Export, Format};
use crate::mesh::Mesh;
use crate::obj8::{Command, Document, Statement};
use crate::ops::Findings;
use crate::read::input::Source;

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
        let mut export = Export::new(output.as_ref(), source.identity(), &self.context)?.with_settings(&self.writing);
        let summary = self.convert_with(&mut export, source, format)?;
        self.conclude(export, summary)
    }

    /// Like [`convert`](Self::convert), into any writer; see [`write`](Self::write).
    pub fn convert_to<'a>(
        &self,
        source: impl Into<Source<'a>>,
        mut writer: impl Write,
        format: Format,
    ) -> Result<Summary> {
        let mut export = Export::detached(&self.context).with_settings(&self.writing);
        let mut summary = self.convert_with(&mut export, source.into(), format)?;
        summary.warnings.extend(export.deliver(self.strict, &mut writer)?.into_vec());
        Ok(summary)
    }

    fn convert_with(&self, export: &mut Export, source: Source, format: Format) -> Result<Summary> {
        self.check_steps()?;
        let budget = self.context.budget;
        let largest = match format {
            Format::Dump => budget.largest_passing_input(),
            _ if self.reshaping.has_large_step() => budget.largest_input(),
            _ => budget.largest_sole_input(),
        };
        let folder = export.scratch_folder();
        let goal = Goal::Both { largest, folder: &folder };
        let mut reading = self.read(source, goal, None)?;
        let summary = &reading.summary;
        export.spare_named(&summary.resolver(), summary.mesh.materials.clone())?;
        export.warn_of_unused_settings(format);
        // Whether a turn is needed depends on the positions, unless they are X-Plane's, which are always y up.
        let may_turn = self.reshaping.to_up.is_some() && summary.obj8().is_none();
        let is_whole = !self.changes_mesh(format) && !may_turn;
        let is_animated = self.writing.animate && is_whole && matches!(format, Format::Glb | Format::Gltf);
        match (format, summary.obj8()) {
            (_, Some(document)) if is_animated => {
                return export.write_animated(document, &self.pose, format).map(|()| reading.summary);
            }
            _ => self.warn_unless_animated(export),
        }
        match (format, summary.obj8()) {
            (Format::Obj8, Some(document)) if is_whole && !self.writing.double_sided => {
                if self.pose != Default::default() || self.reading.origin.is_some() {
                    let note = "OBJ8 is written whole, with no pose or origin";
                    export.warnings().add_note(WarningKind::UnusedOption, note.into());
                }
                export.rewrite_document(document).map(|()| reading.summary)
            }
            (Format::Dump, None) if is_whole && !self.writing.double_sided => {
                let dumped = export.for_dump(&summary.mesh)?;
                let mesh = std::mem::replace(&mut reading.summary.mesh, dumped);
                let (contents, summary) = reading.into_dump();
                export.write_dump(&contents).map(|()| Summary { mesh, ..summary })
            }
            (_, document) => {
                if document.is_some_and(has_more_than_geometry) {
                    let note = "a posed OBJ8 leaves out: animation, other levels of detail, placed items, and most attributes and properties";
                    export.warnings().add_note(WarningKind::NotWritten, note.into());
                }
                let (mesh, mut summary) = reading.into_mesh()?;
                summary.findings = self.write_with(export, mesh, format)?;
                Ok(summary)
            }
        }
    }

    /// Whether anything is done to a mesh on its way to this format.
    fn changes_mesh(&self, format: Format) -> bool {
        self.writing.bake_colors || self.reshapes(Some(format))
    }

    fn warn_unless_animated(&self, export: &mut Export) {
        if self.writing.animate {
            let note = "only an OBJ8 that goes to glTF, and is neither baked nor reshaped, keeps its animation";
            export.warnings().add_note(WarningKind::UnusedOption, note.into());
        }
    }

    /// Bakes, reshapes and writes.
    fn write_with(&self, export: &mut Export, mut mesh: Mesh, format: Format) -> Result<Findings> {
        let options = self.with_up_axis_of(&mesh);
        let mut findings = Findings::default();
        let is_shared = self.take_batch_origin(&mut mesh, format, export)?;
        if options.changes_mesh(format) {
            // What is implied by the positions' count and order must be spelled out before they change.
            mesh = export.dress(&mesh)?;
        }
        if options.reshapes(Some(format)) {
            (mesh, findings) = options.reshaped(&mesh, Some(format), &export.context_for(&mesh), export.warnings())?;
        }
        let mesh = self.narrowed_for(mesh, format, is_shared, export)?;
        export.write_mesh(&mesh, format).map(|()| findings)
    }

    fn save_with(&self, export: &mut Export, mesh: &Mesh, format: Format) -> Result<Findings> {
        self.check_steps()?;
        export.spare_assets(mesh)?;
        export.warn_of_unused_settings(format);
        self.warn_unless_animated(export);
        let mesh = self.as_if_read(mesh.clone(), &export.context_for(mesh), export.warnings())?;
        self.write_with(export, mesh, format)
    }

    /// Writes a mesh, as safely as [`convert`](Self::convert) and after the same steps, and returns what the format
    /// could not hold. [`precision`](Self::precision), [`origin`](Self::origin) and [`without`](Self::without) apply too.
    pub fn save(&self, mesh: &Mesh, output: impl AsRef<Path>, format: Format) -> Result<Vec<Warning>> {
        self.save_mesh(mesh, output.as_ref(), format).map(|(warnings, _)| warnings)
    }

    pub(super) fn save_mesh(&self, mesh: &Mesh, output: &Path, format: Format) -> Result<(Vec<Warning>, Findings)> {
        let mut export = Export::new(output, None, &self.context)?.with_settings(&self.writing);
        let findings = self.save_with(&mut export, mesh, format)?;
        Ok((export.commit(self.strict)?.into_vec(), findings))
    }

    /// Like [`save`](Self::save), into any writer, which gets nothing until the output is whole.
    ///
    /// [`Format::Gltf`] is several files, and is refused. An OBJ goes without its library, with a warning. The output
    /// is gathered in memory, or for a large mesh in the system's temporary folder.
    ///
    /// ```
    /// use objrush::{Format, Options};
    ///
    /// let mut glb = Vec::new();
    /// Options::new().write(&objrush::load("samples/cube.obj")?, &mut glb, Format::Glb)?;
    /// assert!(glb.starts_with(b"glTF"));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    pub fn write(&self, mesh: &Mesh, mut writer: impl Write, format: Format) -> Result<Vec<Warning>> {
        let mut export = Export::detached(&self.context).with_settings(&self.writing);
        self.save_with(&mut export, mesh, format)?;
        Ok(export.deliver(self.strict, &mut writer)?.into_vec())
    }

    /// Writes an OBJ8 document, as safely as [`convert`](Self::convert).
    pub fn save_obj8(&self, document: &Document, output: impl AsRef<Path>) -> Result<()> {
        let mut export = Export::new(output.as_ref(), None, &self.context)?.with_settings(&self.writing);
        export.spare_named(
            &document.assets.clone().naming(document.textures().map(|(_, path)| path)),
            Default::default(),
        )?;
        document.validate_with(&self.context)?;
        // A document that was built in memory has no folder for its paths to start from.
        if Finder::new(&document.assets).has_nowhere_to_look() {
            export.write_document(document)?;
        } else {
            export.rewrite_document(document)?;
        }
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

impl Summary {
    /// The real paths of the existing material libraries and textures that the input names, those of unused materials
    /// too. See [`Options::spare`].
    pub fn named_files(&self) -> Vec<PathBuf> {
        self.resolver().named_files(self.materials()).into_iter().collect()
    }

    pub(super) fn resolver(&self) -> crate::assets::Resolver {
        self.mesh.assets.clone().naming(self.obj8().into_iter().flat_map(Document::textures).map(|(_, path)| path))
    }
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
