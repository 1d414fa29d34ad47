//! Plans the conversion of many files: which are meshes, where each output goes, and which origin they share.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::options::Options;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::printable_path;
use crate::encode::Format;
use crate::mesh::format::without_compression;
use crate::mesh::{Batch, InputFormat, Origin};

/// Extensions that a mesh can have, but that most often belong to other files.
const AMBIGUOUS_EXTENSIONS: [&str; 3] = ["zip", "csv", "txt"];

/// Whether a file that was found in a folder is an input of a batch, going by its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileSelection {
    /// It is an input.
    Selected,
    /// It may be a mesh, but files with this extension more often are not. The user may want to be told.
    PassedOver(String),
    /// It is not a mesh.
    Ignored,
}

impl FileSelection {
    /// Decides by the extension, behind any `.gz` or `.zst`. `include` has further extensions to select, in lower case
    /// and without the dot; `all` stands for `zip`, `csv` and `txt`.
    pub fn of(path: &Path, include: &[impl AsRef<str>]) -> Self {
        let is_included = |word: &str| include.iter().any(|included| included.as_ref() == word);
        let extension =
            without_compression(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        if is_included(&extension) {
            return Self::Selected;
        }
        if !AMBIGUOUS_EXTENSIONS.contains(&extension.as_str()) {
            return if InputFormat::from_path(path).is_some() { Self::Selected } else { Self::Ignored };
        }
        if is_included("all") {
            return Self::Selected;
        }
        // Most folders have text files, and those are hardly ever meshes.
        if extension == "txt" { Self::Ignored } else { Self::PassedOver(extension) }
    }
}

/// One of many files to convert.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchInput {
    /// Where to read it.
    pub path: PathBuf,
    /// Its path below the folder that it was found in. Its output has the same path below the output folder.
    pub relative: PathBuf,
}

impl BatchInput {
    /// The files, with their paths below `root`, or else below the deepest folder that holds them all. The paths are
    /// compared as they are, so all must be absolute, or all relative to one folder.
    ///
    /// # Errors
    ///
    /// It fails if a file is not below `root`.
    pub fn below(paths: &[PathBuf], root: Option<&Path>) -> Result<Vec<Self>> {
        let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder) && path != folder);
        let root = root.or_else(|| paths.first()?.ancestors().find(holds_all)).unwrap_or(Path::new(""));
        let input = |path: &PathBuf| match path.strip_prefix(root) {
            // Joined to the output folder, an absolute path would replace it.
            Ok(relative) if relative.is_relative() => Ok(Self { path: path.clone(), relative: relative.to_owned() }),
            _ => Err(Error::invalid(format!("{} is not below root, {}", printable_path(path), printable_path(root)))),
        };
        paths.iter().map(input).collect()
    }
}

/// Why an input of a batch must not be converted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputConflict {
    /// Its output is one of the batch's inputs.
    ReplacesInput,
    /// The earlier input at this index has the same output.
    SameAs(usize),
}

/// Where the output of one input of a batch goes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BatchOutput {
    /// The path to write. Its folder may not exist yet.
    pub path: PathBuf,
    /// Why it must not be written, if so.
    pub conflict: Option<OutputConflict>,
}

/// Gives each input its output in `folder`. `format` is a name of a [`Format`], which decides the extension: `dump`
/// gives `.rush`, and `safetensors` gives the same format as `.safetensors`.
///
/// ```
/// use std::path::Path;
/// use objrush::{BatchInput, OutputConflict, plan_outputs};
///
/// let inputs = BatchInput::below(&["scans/a/1.obj.gz".into(), "scans/a/1.ply".into(), "scans/2.stl".into()], None)?;
/// let outputs = plan_outputs(&inputs, "web", "glb")?;
/// assert_eq!(outputs[0].path, Path::new("web/a/1.glb"));
/// assert_eq!(outputs[1].conflict, Some(OutputConflict::SameAs(0)));
/// # Ok::<(), objrush::Error>(())
/// ```
///
/// # Errors
///
/// It fails if no format has that name.
pub fn plan_outputs(inputs: &[BatchInput], folder: impl AsRef<Path>, format: &str) -> Result<Vec<BatchOutput>> {
    let extension =
        if format.eq_ignore_ascii_case("safetensors") { "safetensors" } else { format.parse::<Format>()?.extension() };
    let real_inputs: HashSet<PathBuf> = inputs.iter().filter_map(|input| input.path.canonicalize().ok()).collect();
    let mut first_users = HashMap::new();
    let mut outputs = Vec::with_capacity(inputs.len());
    for (index, BatchInput { relative, .. }) in inputs.iter().enumerate() {
        let path =
            folder.as_ref().join(relative.with_file_name(without_compression(relative)).with_extension(extension));
        let first_user = *first_users.entry(as_file_system_sees(&path)).or_insert(index);
        let conflict = if path.canonicalize().is_ok_and(|real| real_inputs.contains(&real)) {
            Some(OutputConflict::ReplacesInput)
        } else if first_user != index {
            Some(OutputConflict::SameAs(first_user))
        } else {
            None
        };
        outputs.push(BatchOutput { path, conflict });
    }
    Ok(outputs)
}

/// The usual file systems of Windows and macOS ignore letter case.
fn as_file_system_sees(path: &Path) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) { path.to_string_lossy().to_lowercase().into() } else { path.to_owned() }
}

impl Format {
    /// Whether its positions can only be f32. Far meshes then take an origin, which the outputs of a batch should
    /// [share](Options::batch_origin).
    pub fn holds_only_f32(self) -> bool {
        self.spec().holds_only_f32
    }
}

impl Options {
    /// The origin that [`Origin::Auto`] gives the first of these files that has one. Passing it to
    /// [`origin`](Self::origin) makes all outputs line up, in any format.
    ///
    /// Each file is read only up to its first finite position. Pipes, which cannot be read twice, and files that fail to
    /// load are passed over.
    ///
    /// # Errors
    ///
    /// It fails only if it is cancelled.
    pub fn shared_origin(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Option<[f64; 3]>> {
        let reader = self.clone().strict(false).origin(Origin::Auto);
        let until_finite_position = |batch: &Batch| {
            let mut positions = (0..).map_while(|index| batch.positions().get(index));
            let is_found = positions.any(|position| position.iter().all(|coordinate| coordinate.is_finite()));
            if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        for input in inputs.into_iter().filter(|input| input.as_ref().is_file()) {
            match reader.stream(input.as_ref(), until_finite_position) {
                Ok(summary) if summary.origin().is_some() => return Ok(summary.origin()),
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Sets the [`batch_origin`](Self::batch_origin) to the origin that the first of these files to need one would take.
    /// They are read only once an output asks for it. Pipes and files that fail to load are passed over.
    pub fn batch_origin_of(self, inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let inputs: Vec<PathBuf> = inputs.into_iter().map(Into::into).collect();
        let reader = self.clone().strict(false);
        let origin = LazyLock::new(move || {
            inputs
                .iter()
                .filter(|input| input.is_file())
                .find_map(|input| reader.summarize(input).ok()?.origin_for_f32())
        });
        self.batch_origin(move || *origin)
    }

    /// The material libraries and textures that a file names, even if some of its lines are bad. Passing them to
    /// [`spare`](Self::spare) keeps the other outputs of a batch from replacing them.
    ///
    /// # Errors
    ///
    /// It fails as [`summarize`](Self::summarize) does with [`skip_invalid`](Self::skip_invalid).
    pub fn named_files(&self, input: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let reader = self.clone().strict(false);
        let summary = match reader.summarize(input.as_ref()) {
            // Skipping bad lines reads the file twice, so it is only the second choice.
            Err(error) if matches!(error.kind(), ErrorKind::Syntax | ErrorKind::Index) => {
                reader.skip_invalid(true).summarize(input.as_ref())
            }
            other => other,
        };
        Ok(summary?.named_files())
    }
}
