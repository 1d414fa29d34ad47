//! The ways to write an output.

mod file_sink;
mod output;

use std::io::Write;
use std::path::{Path, PathBuf};

pub(super) use self::output::PendingOutput;
use crate::api::dispatch::Goal;
use crate::api::options::Options;
use crate::api::summary::Summary;
use crate::assets::Finder;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{Warning, WarningKind};
use crate::encode::{self, Encoder, Format, TextureStorage};
use crate::mesh::Mesh;
use crate::obj8::{Command, Document, Statement};
use crate::ops::Findings;
use crate::read::input::Source;

impl Options {
    /// Converts any input to `format`. The output appears whole or not at all, and never replaces the input or its
    /// materials and textures.
    ///
    /// Large inputs pass through temporary files, so they need not fit in memory. Those go to the
    /// [scratch](Self::scratch) folder, which by default is the output's. The summary's warnings include what the format
    /// could not hold. It obeys all options for reading, reshaping and writing.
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
    ///
    /// # Errors
    ///
    /// Fails as [`load`](Self::load) does for the input, and as [`save`](Self::save) does for the output.
    pub fn convert<'a>(
        &self,
        source: impl Into<Source<'a>>,
        output: impl AsRef<Path>,
        format: Format,
    ) -> Result<Summary> {
        let source = source.into();
        let output = PendingOutput::for_format(self, output.as_ref(), source.identity(), format)?;
        self.convert_into(source, output, format)
    }

    /// Like [`convert`](Self::convert), into any writer, such as standard output. The writer gets nothing until the
    /// output is whole, and the input need not fit in memory. See [`write`](Self::write) for what a writer cannot take.
    ///
    /// # Errors
    ///
    /// Fails as [`convert`](Self::convert) and [`write`](Self::write) do.
    pub fn convert_to<'a>(
        &self,
        source: impl Into<Source<'a>>,
        mut writer: impl Write,
        format: Format,
    ) -> Result<Summary> {
        self.convert_into(source.into(), PendingOutput::writer(self, &mut writer), format)
    }

    /// Like [`convert`](Self::convert), into a folder of its own that appears whole or not at all.
    ///
    /// The model is named after the folder, so `out/cube` gets `cube.gltf`. Its side files go with it, and so do copies
    /// of its textures unless [`keep_texture_paths`](Self::keep_texture_paths) is set.
    ///
    /// If the folder exists and is not empty, `may_replace` is asked about it, more than once. If the answer is yes,
    /// the folder is replaced, and **all that it held is removed**.
    ///
    /// ```
    /// use objrush::{Format, Options};
    ///
    /// let folder = std::env::temp_dir().join("objrush-example-folder");
    /// let is_earlier_output = |folder: &std::path::Path| folder.join("objrush-example-folder.gltf").exists();
    /// Options::new().convert_to_folder("samples/cube.obj", &folder, Format::Gltf, is_earlier_output)?;
    /// assert!(folder.join("objrush-example-folder.bin").exists());
    /// # std::fs::remove_dir_all(folder).unwrap();
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`convert`](Self::convert) does. It also fails if `may_replace` says no, or if the folder holds the
    /// input, a file that the input names or a [spared](Self::spare) file. An existing folder then stays as it was.
    pub fn convert_to_folder<'a>(
        &self,
        source: impl Into<Source<'a>>,
        folder: impl AsRef<Path>,
        format: Format,
        may_replace: impl Fn(&Path) -> bool,
    ) -> Result<Summary> {
        let (source, folder) = (source.into(), folder.as_ref());
        let mut options = self.clone();
        if format.spec().textures == TextureStorage::ByPath && !self.writing.keep_texture_paths {
            options.writing.copy_textures = true;
        }
        let mut name = folder.file_name().unwrap_or_default().to_owned();
        name.push(format!(".{}", format.extension()));
        #[cfg(feature = "web")]
        if format == Format::Tiles3d {
            name = encode::tiles::MAIN_FILE.into();
        }
        let output = PendingOutput::folder(&options, folder, name.as_ref(), source.identity(), &may_replace)?;
        options.convert_into(source, output, format)
    }

    fn convert_into(&self, source: Source, mut output: PendingOutput, format: Format) -> Result<Summary> {
        let mut summary = self.read_and_encode(source, &mut output, format)?;
        summary.warnings.extend(output.finish()?);
        Ok(summary)
    }

    fn read_and_encode(&self, source: Source, output: &mut PendingOutput, format: Format) -> Result<Summary> {
        self.check_steps()?;
        self.writing.check_for(format)?;
        let budget = self.context.budget;
        let largest = match format {
            Format::Dump => budget.largest_passing_input(),
            _ if self.reshaping.has_large_step() || self.writing.max_size.is_some() || format.is_folder() => {
                budget.largest_input()
            }
            _ => budget.largest_sole_input(),
        };
        let folder = output.scratch_folder();
        let goal = Goal::Both { largest, folder: &folder };
        let mut reading = self.read(source, goal, None)?;
        let summary = &reading.summary;
        output.protect(summary.resolver(), summary.mesh.materials.clone())?;
        let encoder = &mut output.encoder();
        self.writing.warn_of_unused(format, encoder.warnings);
        // Whether the up axis must change depends on the positions, unless they are X-Plane's, which are always y up.
        let may_rotate = self.reshaping.to_up.is_some() && summary.obj8().is_none();
        let is_unchanged = !self.changes_mesh(format) && !may_rotate;
        let is_animated = self.writing.animate
            && self.writing.max_size.is_none()
            && is_unchanged
            && matches!(format, Format::Glb | Format::Gltf);
        match (format, summary.obj8()) {
            (_, Some(document)) if is_animated => {
                return encode::gltf::write_animated(encoder, document, &self.pose, format).map(|()| reading.summary);
            }
            _ => self.warn_unless_animated(encoder),
        }
        match (format, summary.obj8()) {
            (Format::Obj8, Some(document)) if is_unchanged && !self.writing.double_sided => {
                if self.pose != Default::default() || self.reading.origin.is_some() {
                    let note = "OBJ8 is written whole, with no pose or origin";
                    encoder.warnings.add_note(WarningKind::UnusedOption, note.into());
                }
                encode::obj8::rewrite_document(encoder, document).map(|()| reading.summary)
            }
            (Format::Dump, None) if is_unchanged && !self.writing.double_sided => {
                let dumped = encode::dump::with_paths_for_dump(encoder, &summary.mesh)?;
                let mesh = std::mem::replace(&mut reading.summary.mesh, dumped);
                let (contents, summary) = reading.into_dump();
                encode::dump::write_contents(encoder, &contents).map(|()| Summary { mesh, ..summary })
            }
            (_, document) => {
                if document.is_some_and(has_more_than_geometry) {
                    let note = "a posed OBJ8 leaves out: animation, other levels of detail, placed items, and most attributes and properties";
                    encoder.warnings.add_note(WarningKind::NotWritten, note.into());
                }
                let (mesh, mut summary) = reading.into_mesh()?;
                summary.findings = self.write_with(encoder, mesh, format)?;
                Ok(summary)
            }
        }
    }

    /// Whether anything is done to a mesh on its way to this format.
    fn changes_mesh(&self, format: Format) -> bool {
        self.writing.bake_colors || self.reshapes(Some(format))
    }

    fn warn_unless_animated(&self, encoder: &mut Encoder) {
        if self.writing.animate {
            let note = "only an OBJ8 that goes to glTF, and is neither baked nor reshaped, keeps its animation";
            encoder.warnings.add_note(WarningKind::UnusedOption, note.into());
        }
    }

    /// Bakes, reshapes and writes.
    fn write_with(&self, encoder: &mut Encoder, mut mesh: Mesh, format: Format) -> Result<Findings> {
        let options = self.with_up_axis_of(&mesh);
        let mut findings = Findings::default();
        let is_shared = self.take_batch_origin(&mut mesh, format, encoder)?;
        if options.changes_mesh(format) {
            // What is implied by the positions' count and order must be spelled out before they change.
            encoder.prepare(&mesh)?;
            mesh = mesh.with_implicit_resolved(&encoder.context, encoder.warnings)?;
            if self.writing.bake_colors {
                mesh = mesh.with_baked_colors(&encoder.context, encoder.warnings)?;
            }
        }
        if options.reshapes(Some(format)) {
            let after_turn = options.metadata_after_turn(&mesh, format);
            (mesh, findings) = options.reshaped(&mesh, Some(format), &encoder.context_for(&mesh), encoder.warnings)?;
            if let Some(metadata) = after_turn {
                mesh.metadata = metadata;
            }
        }
        let mesh = self.narrowed_for(mesh, format, is_shared, encoder)?;
        #[cfg(feature = "web")]
        if let Some(limit) = self.writing.max_size {
            let fitted = encode::fit::write(encoder, &mesh, limit, !self.reshaping.keeps_atlases)?;
            findings.simplification = crate::ops::Simplification::in_turn(findings.simplification, fitted);
            return Ok(findings);
        }
        encoder.encode(&mesh, format).map(|()| findings)
    }

    pub(super) fn save_into(
        &self,
        mesh: &Mesh,
        mut output: PendingOutput,
        format: Format,
    ) -> Result<(Vec<Warning>, Findings)> {
        self.check_steps()?;
        self.writing.check_for(format)?;
        output.protect(mesh.resolver().clone(), mesh.materials.clone())?;
        let encoder = &mut output.encoder();
        self.writing.warn_of_unused(format, encoder.warnings);
        self.warn_unless_animated(encoder);
        let mesh = self.as_if_read(mesh.clone(), &encoder.context_for(mesh), encoder.warnings)?;
        let findings = self.write_with(encoder, mesh, format)?;
        Ok((output.finish()?, findings))
    }

    /// Writes a mesh, as safely as [`convert`](Self::convert) and after the same steps, and returns what the format
    /// could not hold. [`precision`](Self::precision), [`origin`](Self::origin) and [`without`](Self::without) apply too.
    ///
    /// # Errors
    ///
    /// Fails with [`Io`](crate::ErrorKind::Io) if a file cannot be written, with [`Limit`](crate::ErrorKind::Limit) if
    /// the mesh is too large for the format, and with [`Cancelled`](crate::ErrorKind::Cancelled). It also fails if the
    /// mesh or an option is invalid, if the output would replace the input or a file that the input names, and at any
    /// warning if [`strict`](Self::strict) is set. Existing files then stay as they were.
    pub fn save(&self, mesh: &Mesh, output: impl AsRef<Path>, format: Format) -> Result<Vec<Warning>> {
        self.save_mesh(mesh, output.as_ref(), format).map(|(warnings, _)| warnings)
    }

    pub(super) fn save_mesh(&self, mesh: &Mesh, output: &Path, format: Format) -> Result<(Vec<Warning>, Findings)> {
        self.save_into(mesh, PendingOutput::for_format(self, output, None, format)?, format)
    }

    /// Like [`save`](Self::save), into any writer, which gets nothing until the output is whole.
    ///
    /// [`Format::Gltf`] is several files, and is refused. An OBJ goes without its library, with a warning. The output
    /// is gathered in memory, or in the [scratch](Self::scratch) folder if it is large for the
    /// [memory](Self::memory) budget.
    ///
    /// ```
    /// use objrush::{Format, Options};
    ///
    /// let mut glb = Vec::new();
    /// Options::new().write(&objrush::load("samples/cube.obj")?, &mut glb, Format::Glb)?;
    /// assert!(glb.starts_with(b"glTF"));
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`save`](Self::save) does, if the output would be several files, or if the writer fails.
    pub fn write(&self, mesh: &Mesh, mut writer: impl Write, format: Format) -> Result<Vec<Warning>> {
        self.save_into(mesh, PendingOutput::writer(self, &mut writer), format).map(|(warnings, _)| warnings)
    }

    /// Writes an OBJ8 document, as safely as [`convert`](Self::convert). It obeys the options for textures, but
    /// neither poses nor reshapes the document.
    ///
    /// # Errors
    ///
    /// Fails as [`save`](Self::save) does, or if the document is [invalid](Document::validate).
    pub fn save_obj8(&self, document: &Document, output: impl AsRef<Path>) -> Result<()> {
        let mut output = PendingOutput::file(self, output.as_ref(), None)?;
        output
            .protect(document.assets.clone().naming(document.textures().map(|(_, path)| path)), Default::default())?;
        document.validate_with(&self.context)?;
        // A document that was built in memory has no folder for its paths to start from.
        if Finder::new(&document.assets).has_nowhere_to_look() {
            encode::obj8::write_document(&mut output.encoder(), document)?;
        } else {
            encode::obj8::rewrite_document(&mut output.encoder(), document)?;
        }
        output.finish().map(drop)
    }
}

/// Whether the document holds anything that is lost when it is posed as a mesh.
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
        self.mesh.resolver().clone().naming(self.obj8().into_iter().flat_map(Document::textures).map(|(_, path)| path))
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
