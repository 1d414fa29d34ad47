//! Where an encoder's bytes go.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use crate::assets::{Found, Resolver};
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::publish::{FileCopy, OutputFile};

/// Gives an encoder the files to write into. The sink keeps them, and its owner decides what becomes of them.
pub(crate) trait Sink {
    /// What messages call the output.
    fn name(&self) -> String;

    /// Starts the main file. A second call starts it anew, and only the last is kept.
    fn main_file(&mut self, context: &Context) -> Result<Arc<OutputFile>>;

    /// A file for data that must wait until its place in the main file is known.
    fn scratch_file(&self, context: &Context) -> Result<Arc<OutputFile>>;

    /// The means to put other files beside the main one. A stream has none.
    fn side_files(&mut self) -> Option<&mut dyn SideFiles>;

    /// The means to put any number of files around the main one, if the output is a folder of its own.
    #[cfg(feature = "web")]
    fn own_folder(&self) -> Option<Arc<crate::publish::FolderFiles>> {
        None
    }
}

/// The files that a main file can name.
pub(crate) trait SideFiles {
    /// Starts a file with this extension, and returns it with its name. `mention` gives the text by which the main
    /// file will refer to a name. That text lets a later output see that it may replace this file too.
    fn create(
        &mut self,
        extension: &str,
        mention: &dyn Fn(&[u8]) -> Vec<u8>,
        context: &Context,
    ) -> Result<(Vec<u8>, Arc<OutputFile>)>;

    /// Adds copies of a texture or of its tiles, and returns the name of the first.
    fn add_texture(&mut self, copies: &[FileCopy], context: &Context) -> Result<Vec<u8>>;

    /// How the main file can name a texture where it is. `None` if the texture is not a file on a disk.
    fn path_to(&self, texture: &Found) -> Option<Vec<u8>>;

    /// Whether a reader of the output will be allowed to open these files where they are.
    fn may_read(&self, textures: &[Found]) -> bool;

    /// How a reader of the output will look for the files that it names.
    fn resolver(&self) -> Resolver;
}

/// Gathers an output of one file in memory, or in the scratch folder if it would take over half of the budget.
#[derive(Default)]
pub(crate) struct BufferSink {
    main: Option<Arc<OutputFile>>,
}

impl BufferSink {
    const NAME: &str = "<output>";

    pub fn copy_to(&self, writer: &mut dyn Write) -> Result<()> {
        self.main.as_ref().map_or(Ok(()), |main| main.copy_to(writer))
    }

    #[cfg(feature = "web")]
    pub fn copy_into(&self, file: &OutputFile) -> Result<()> {
        self.for_each_block(|block, offset| file.write_at(block, offset)).map(drop)
    }

    #[cfg(feature = "web")]
    pub fn length(&self) -> Result<u64> {
        self.for_each_block(|_, _| Ok(()))
    }

    /// Shows `visit` each block of the output with its offset, and returns the length of them all.
    #[cfg(feature = "web")]
    fn for_each_block(&self, visit: impl Fn(&[u8], u64) -> Result<()>) -> Result<u64> {
        let mut length = 0;
        if let Some(main) = &self.main {
            main.read_back(0, &mut |block| visit(block, length).map(|()| length += block.len() as u64))?;
        }
        Ok(length)
    }
}

impl Sink for BufferSink {
    fn name(&self) -> String {
        Self::NAME.into()
    }

    fn main_file(&mut self, context: &Context) -> Result<Arc<OutputFile>> {
        let file = self.scratch_file(context)?;
        Ok(self.main.insert(file).clone())
    }

    fn scratch_file(&self, context: &Context) -> Result<Arc<OutputFile>> {
        let most_in_memory = if context.spill_folder().is_some() { 0 } else { context.budget.bytes() / 2 };
        OutputFile::spooled(Path::new(Self::NAME), most_in_memory, context).map(Arc::new)
    }

    fn side_files(&mut self) -> Option<&mut dyn SideFiles> {
        None
    }
}

/// The error for a side file that a sink cannot take.
pub(super) fn needs_several_files() -> Error {
    Error::invalid("the output is several files, so it cannot go to a stream")
}
