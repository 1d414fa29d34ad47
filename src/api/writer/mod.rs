//! Writes a mesh that arrives batch by batch.

mod part;
mod spooled;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

pub use self::part::MeshPart;
use self::spooled::SpooledMesh;
use super::options::Options;
use super::write::PendingOutput;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::Warning;
use crate::encode::Format;
use crate::mesh::properties::Owner;
use crate::mesh::{Label, Material, MeshBuilder};

impl Options {
    /// Starts an output that takes its mesh batch by batch; see [`MeshWriter`]. Every option that
    /// [`save`](Self::save) obeys applies.
    ///
    /// # Errors
    ///
    /// It fails at once if the output cannot be created, if the scratch folder cannot take files, or if the options
    /// contradict each other.
    pub fn writer(&self, output: impl AsRef<Path>, format: Format) -> Result<MeshWriter> {
        let output = output.as_ref();
        self.check_steps()?;
        // Nobody should compute for hours and only then learn that the path is wrong.
        let scratch = PendingOutput::for_format(self, output, None, format)?.scratch_folder();
        Ok(MeshWriter {
            options: self.clone(),
            output: output.to_owned(),
            format,
            spooled: SpooledMesh::new(scratch)?,
            builder: MeshBuilder::new(Vec::new()),
            materials: HashMap::new(),
            expected_arrays: [None, None],
            batches: 0,
            has_failed: false,
        })
    }
}

/// Writes a mesh that need not fit in memory, one [`MeshPart`] at a time. [`Options::writer`] makes one.
///
/// The parts wait in temporary files, which are beside the output unless [`Options::scratch`] names a folder, so the
/// disk must hold the mesh twice. The output appears in [`finish`](Self::finish). Dropping the writer leaves nothing.
///
/// ```
/// use objrush::{Format, MeshPart, Options};
///
/// let path = std::env::temp_dir().join("objrush-example-strip.ply");
/// let mut writer = Options::new().writer(&path, Format::Ply)?;
/// writer.append(&MeshPart::new(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]))?;
/// for row in 1..=100 {
///     // Each quad shares two vertices with the part before it.
///     let first = writer.position_count() as u32;
///     let positions = [[0.0, row as f32, 0.0], [1.0, row as f32, 0.0]];
///     let quad = [first - 2, first - 1, first + 1, first];
///     writer.append(&MeshPart::new(&positions).faces(&quad, &[4]).global_indices())?;
/// }
/// writer.finish()?;
/// // PLY is written as triangles.
/// assert_eq!(objrush::load(&path)?.faces().len(), 200);
/// # std::fs::remove_file(path).unwrap();
/// # Ok::<(), objrush::Error>(())
/// ```
#[must_use = "nothing is written until `finish` is called"]
pub struct MeshWriter {
    options: Options,
    output: PathBuf,
    format: Format,
    spooled: SpooledMesh,
    /// Holds the origin and the asset folder.
    builder: MeshBuilder,
    materials: HashMap<Vec<u8>, Material>,
    /// The arrays of the first part that had positions, and of the first that had faces.
    expected_arrays: [Option<Vec<String>>; 2],
    batches: u64,
    /// Whether a part was only partly stored, as when the disk is full.
    has_failed: bool,
}

impl MeshWriter {
    /// Records what has been subtracted from the positions of every part.
    ///
    /// # Errors
    ///
    /// It fails if the origin is not finite.
    pub fn origin(&mut self, origin: [f64; 3]) -> Result<()> {
        let builder = self.builder.clone().origin(origin);
        builder.clone().build()?;
        self.builder = builder;
        Ok(())
    }

    /// Sets the folder that the materials' texture paths are relative to; see [`MeshBuilder::assets`].
    pub fn assets(&mut self, folder: impl Into<PathBuf>) {
        self.builder = self.builder.clone().assets(folder);
    }

    /// Defines a material, before or after the parts that [name](MeshPart::label_faces) it. A name that is never defined
    /// gets a material without properties.
    ///
    /// # Errors
    ///
    /// It fails if the name is empty, or if a different material already has it.
    pub fn material(&mut self, material: Material) -> Result<()> {
        let name = material.name();
        if name.is_empty() {
            return Err(Error::invalid("a material has an empty name"));
        }
        if self.materials.get(name).is_some_and(|earlier| *earlier != material) {
            return Err(Error::invalid(format!("two different materials have the name {}", quoted(name))));
        }
        self.spooled.names[Label::Material as usize].intern(name)?;
        self.materials.insert(name.to_vec(), material);
        Ok(())
    }

    /// The number of positions so far, which is the global index of the next part's first position.
    pub fn position_count(&self) -> u64 {
        self.spooled.list_lengths[0]
    }

    /// The number of faces so far.
    pub fn face_count(&self) -> u64 {
        self.spooled.faces as u64
    }

    /// Adds a part to the end of the mesh.
    ///
    /// All parts that have positions must have the same precision and the same arrays with one entry a position. All
    /// parts that have faces must have the same face properties.
    ///
    /// # Errors
    ///
    /// A part that breaks those rules, whose arrays differ in length, or whose indices are out of range is refused as
    /// [`Invalid`](crate::ErrorKind::Invalid). The message counts batches from 0, and the writer stays as it was. After a
    /// failure to store a part, as on a full disk, every later `append` and `finish` fails too.
    pub fn append(&mut self, part: &MeshPart) -> Result<()> {
        self.check_usable()?;
        self.check(part).map_err(|error| {
            Error::invalid(format!("batch {}: {}", self.batches, error.message())).in_path(&self.output)
        })?;
        self.spooled.append(part).inspect_err(|_| self.has_failed = true)?;
        for owner in Owner::ALL.into_iter().filter(|&owner| part.count(owner) > 0) {
            self.expected_arrays[owner as usize].get_or_insert_with(|| part.array_descriptions(owner));
        }
        self.batches += 1;
        Ok(())
    }

    /// Applies the options' steps, writes the output, and returns what the format could not hold.
    ///
    /// # Errors
    ///
    /// It fails as [`Options::save`] does, and then leaves any earlier file at the output's path as it was.
    pub fn finish(self) -> Result<Vec<Warning>> {
        self.check_usable()?;
        let Self { options, output, format, spooled, mut builder, mut materials, .. } = self;
        for name in spooled.names[Label::Material as usize].names().iter() {
            builder = builder.material(materials.remove(name).unwrap_or_else(|| Material::new(name)));
        }
        options.save(&spooled.fill(builder.build()?)?, output, format)
    }

    fn check_usable(&self) -> Result<()> {
        if self.has_failed {
            let message = "an earlier batch could not be stored, so the mesh is incomplete";
            return Err(Error::invalid(message).in_path(&self.output));
        }
        self.options.context.check_cancelled()
    }

    fn check(&self, part: &MeshPart) -> Result<()> {
        part.check(self.spooled.list_lengths)?;
        self.spooled.check_binding(part)?;
        for owner in Owner::ALL.into_iter().filter(|&owner| part.count(owner) > 0) {
            let Some(expected) = &self.expected_arrays[owner as usize] else { continue };
            let given = part.array_descriptions(owner);
            if let Some(extra) = given.iter().find(|array| !expected.contains(array)) {
                return Err(Error::invalid(format!("it has {extra}, unlike the earlier batches")));
            }
            if let Some(missing) = expected.iter().find(|array| !given.contains(array)) {
                return Err(Error::invalid(format!("it lacks {missing}, which the earlier batches have")));
            }
        }
        Ok(())
    }
}

impl fmt::Debug for MeshWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("MeshWriter");
        shown.field("output", &self.output).field("format", &self.format).field("batches", &self.batches);
        shown.finish_non_exhaustive()
    }
}
