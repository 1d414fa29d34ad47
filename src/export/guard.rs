//! Keeps an output from destroying files that the caller did not name.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::Export;
use crate::assets::files::{find_texture, named_textures};
use crate::diagnostics::error::{Error, Result};
use crate::mesh::Mesh;

/// An OBJ names its library near its start, and a glTF its buffers near its end.
const ENDS: u64 = 64 << 10;

impl Export<'_> {
    /// Refuses an output that is one of the mesh's material libraries or textures.
    pub fn spare_assets(&self, mesh: &Mesh) -> Result<()> {
        let Ok(target) = self.path.canonicalize() else { return Ok(()) };
        let textures: BTreeSet<_> = named_textures(mesh.materials()).collect();
        let is_target = |&(library, path): &(&[u8], &[u8])| {
            let found = mesh.asset_folder().and_then(|folder| find_texture(folder, library, path));
            found.is_some_and(|found| found.canonicalize().is_ok_and(|real| real == target))
        };
        if mesh.assets.libraries.contains(&target) || textures.iter().any(is_target) {
            let error = Error::invalid("the output would replace a material library or texture of the input");
            return Err(error.in_path(self.path).with_help("choose another name"));
        }
        Ok(())
    }

    /// The names for files beside the output: its stem with `extension`, then numbered ones. A name that is taken is
    /// passed over, unless the earlier output that this one replaces has `reference` to it.
    pub(super) fn side_paths<F: Fn(&[u8]) -> Vec<u8>>(
        &self,
        extension: &'static str,
        reference: F,
    ) -> impl Iterator<Item = PathBuf> + use<F> {
        let (main, earlier) = (self.path.to_owned(), own_ends(self.path).unwrap_or_default());
        (0u64..).filter_map(move |number| {
            let path =
                main.with_extension(if number == 0 { extension.into() } else { format!("{number}.{extension}") });
            let is_earlier = || memmem::find(&earlier, &reference(file_name(&path))).is_some();
            (path != main && (path.symlink_metadata().is_err() || is_earlier())).then_some(path)
        })
    }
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
