//! Keeps an output from destroying the input, what the input names, and files that the caller did not name.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use same_file::Handle;

use super::Export;
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, Result};
use crate::exec::storage::file::folder_of;
use crate::mesh::{Material, Mesh};
use crate::publish::output::Turn;

/// An OBJ names its library near its start, and a glTF its buffers near its end.
const ENDS: u64 = 64 << 10;

pub(super) struct Guard {
    /// The file being converted.
    input: Option<Handle>,
    model: (Resolver, Arc<Vec<Material>>),
    /// What the model names. It is found only once some file is about to be replaced.
    named: OnceLock<BTreeSet<PathBuf>>,
    /// The side files so far, each with how the output refers to it.
    sides: Vec<(PathBuf, Vec<u8>)>,
}

impl Guard {
    pub fn new(input: Option<Handle>) -> Self {
        Self { input, model: Default::default(), named: OnceLock::new(), sides: Vec::new() }
    }
}

impl Export<'_> {
    /// From now on refuses to replace any library or texture that the mesh's input names, used or not.
    pub fn spare_assets(&mut self, mesh: &Mesh) -> Result<()> {
        self.spare_named(&mesh.assets, mesh.materials.clone())
    }

    pub fn spare_named(&mut self, resolver: &Resolver, materials: Arc<Vec<Material>>) -> Result<()> {
        self.guard.model = (resolver.clone(), materials);
        self.guard.named = OnceLock::new();
        if self.is_detached { Ok(()) } else { self.refuse_if_spared(self.path) }
    }

    pub(super) fn refuse_if_spared(&self, path: &Path) -> Result<()> {
        let Some(real) = path.canonicalize().ok().filter(|real| real.is_file()) else { return Ok(()) };
        let Guard { input, model: (resolver, materials), named, .. } = &self.guard;
        let victim = if input.is_some() && Handle::from_path(path).ok() == *input {
            "the input"
        } else if named.get_or_init(|| resolver.named_files(materials)).contains(&real) {
            "a material library or texture of the input"
        } else if self.settings.spared.contains(&real) {
            "a file that another input needs"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("the output would replace {victim}")).in_path(path).with_help("choose another name"))
    }

    /// A name for one more file beside the output: its stem with `extension`, or with a number before that. A name that
    /// is taken is passed over, unless the earlier output that this one replaces has `reference` to it.
    pub(super) fn side_path(&mut self, extension: &str, reference: impl Fn(&[u8]) -> Vec<u8>) -> PathBuf {
        // Halfway through another conversion's placing, its side file would look like a stranger's.
        let _turn = self.turn.is_none().then(|| Turn::wait(folder_of(self.path), &self.context));
        let earlier = own_ends(self.path).unwrap_or_default();
        let candidates = (0u64..).map(|number| {
            let path =
                self.path.with_extension(if number == 0 { extension.into() } else { format!("{number}.{extension}") });
            let reference = reference(file_name(&path));
            (path, reference)
        });
        let is_free = |side: &(PathBuf, Vec<u8>)| {
            side.0 != self.path
                && !self.guard.sides.contains(side)
                && may_take(side, &earlier)
                && self.refuse_if_spared(&side.0).is_ok()
        };
        let side = candidates.into_iter().find(is_free).expect("the names are endless");
        self.guard.sides.push(side.clone());
        side.0
    }

    /// Fails if another program has taken a side file's name since it was chosen.
    pub(super) fn confirm_side_paths(&self) -> Result<()> {
        let earlier = own_ends(self.path).unwrap_or_default();
        let Some((path, _)) = self.guard.sides.iter().find(|side| !may_take(side, &earlier)) else { return Ok(()) };
        let error = Error::invalid("another program made this file while the output was being written");
        Err(error.in_path(path).with_help("convert again"))
    }
}

fn may_take((path, reference): &(PathBuf, Vec<u8>), earlier_output: &[u8]) -> bool {
    path.symlink_metadata().is_err() || memmem::find(earlier_output, reference).is_some()
}

pub(super) fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_encoded_bytes()
}

/// The start and the end of the file, if this crate wrote it.
fn own_ends(path: &Path) -> io::Result<Vec<u8>> {
    let mut ends = Vec::new();
    if path.is_file() {
        let mut file = File::open(path)?;
        (&file).take(ENDS).read_to_end(&mut ends)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(ENDS)))?;
        file.take(ENDS).read_to_end(&mut ends)?;
    }
    let is_own = memmem::find(&ends[..ends.len().min(64)], b"objrush").is_some();
    Ok(if is_own { ends } else { Vec::new() })
}
