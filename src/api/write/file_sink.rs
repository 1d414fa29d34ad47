//! Lets an encoder write into a set of files on a disk.

use std::path::Path;
use std::sync::Arc;

use crate::assets::paths::to_bytes;
use crate::assets::{Boundary, Found, Resolver};
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::printable_path;
use crate::encode::{SideFiles, Sink};
use crate::exec::Context;
use crate::exec::storage::file::folder_of;
use crate::publish::{FileCopy, FileSet, OutputFile};

impl Sink for FileSet {
    fn name(&self) -> String {
        printable_path(self.shown_path())
    }

    fn main_file(&mut self, context: &Context) -> Result<Arc<OutputFile>> {
        self.start_main(context)
    }

    fn scratch_file(&self, context: &Context) -> Result<Arc<OutputFile>> {
        OutputFile::spooled(self.shown_path(), 0, context).map(Arc::new)
    }

    fn side_files(&mut self) -> Option<&mut dyn SideFiles> {
        if self.is_stream() { None } else { Some(self) }
    }

    #[cfg(feature = "web")]
    fn own_folder(&self) -> Option<Arc<crate::publish::FolderFiles>> {
        self.folder_files.clone()
    }
}

impl SideFiles for FileSet {
    fn create(
        &mut self,
        extension: &str,
        mention: &dyn Fn(&[u8]) -> Vec<u8>,
        context: &Context,
    ) -> Result<(Vec<u8>, Arc<OutputFile>)> {
        self.start_side(extension, mention, context)
    }

    fn add_texture(&mut self, copies: &[FileCopy], context: &Context) -> Result<Vec<u8>> {
        self.add_copies(copies, context).map(String::into_bytes)
    }

    fn path_to(&self, texture: &Found) -> Option<Vec<u8>> {
        relative_path(self.folder(), texture.asset.on_disk()?)
    }

    fn may_read(&self, textures: &[Found]) -> bool {
        let boundary = Boundary::new(&Default::default(), Some(self.folder()));
        textures.iter().all(|texture| texture.real_path().is_some_and(|real| boundary.allows(real)))
    }

    fn resolver(&self) -> Resolver {
        Resolver::in_folder(self.folder().to_owned())
    }
}

/// The path from `folder` to `file`, with `/` between its parts. Between two drives it is absolute.
fn relative_path(folder: &Path, file: &Path) -> Option<Vec<u8>> {
    let from = folder.canonicalize().ok()?;
    let to = folder_of(file).canonicalize().ok()?.join(file.file_name()?);
    let shares_root = from.components().next() == to.components().next();
    Some(to_bytes(&pathdiff::diff_paths(&to, from).filter(|_| shares_root).unwrap_or(to)))
}
