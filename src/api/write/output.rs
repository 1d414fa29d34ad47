//! One output, from the check of its path to its commit. This is where `encode` meets `publish`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use crate::api::options::Options;
use crate::assets::Resolver;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{Warning, Warnings};
use crate::encode::{BufferSink, Encoder, Format, Sink};
use crate::exec::Context;
use crate::mesh::Material;
use crate::publish::{FileSet, OutputFolder, OverwriteGuard, default_scratch_folder};

/// Dropping it before [`finish`](Self::finish) leaves nothing behind.
pub(in crate::api) struct PendingOutput<'a> {
    options: &'a Options,
    /// The caller's context, with the default scratch folder of this output.
    context: Context,
    warnings: Warnings,
    target: OutputTarget<'a>,
}

enum OutputTarget<'a> {
    Files(FileSet),
    /// The files come first, so that they are dropped before the folder that holds them.
    Folder(FileSet, OutputFolder<'a>),
    Writer(BufferSink, &'a mut dyn Write),
}

impl OutputTarget<'_> {
    fn sink(&mut self) -> &mut dyn Sink {
        match self {
            Self::Files(files) | Self::Folder(files, _) => files,
            Self::Writer(buffer, _) => buffer,
        }
    }
}

impl<'a> PendingOutput<'a> {
    fn new(options: &'a Options, context: Context, target: OutputTarget<'a>) -> Self {
        Self { options, context, warnings: Warnings::default(), target }
    }

    /// A file, or the folder that `format` needs.
    pub fn for_format(options: &'a Options, path: &Path, input: Option<Handle>, format: Format) -> Result<Self> {
        options.writing.check_for(format)?;
        #[cfg(feature = "web")]
        if format == Format::Tiles3d {
            use crate::encode::tiles::{MAIN_FILE, is_tileset};
            // People name the file that their viewer will open.
            let names_main_file = path.file_name().is_some_and(|name| name == MAIN_FILE);
            if names_main_file || crate::publish::is_stream(path) {
                let error =
                    crate::diagnostics::error::Error::invalid("3D Tiles are a folder, and the output must name one");
                return Err(error.in_path(path));
            }
            return Self::folder(options, path, MAIN_FILE.as_ref(), input, &is_tileset);
        }
        Self::file(options, path, input)
    }

    /// A file and its side files. Fails if `path` is the `input` or cannot be created.
    pub fn file(options: &'a Options, path: &Path, input: Option<Handle>) -> Result<Self> {
        let context = options.context.or_scratch(&default_scratch_folder(path));
        let files = FileSet::new(path, OverwriteGuard::new(input), &context)?;
        Ok(Self::new(options, context, OutputTarget::Files(files)))
    }

    /// A folder that holds the file `name` and its side files.
    pub fn folder(
        options: &'a Options,
        path: &Path,
        name: &Path,
        input: Option<Handle>,
        may_replace: &'a dyn Fn(&Path) -> bool,
    ) -> Result<Self> {
        let folder = OutputFolder::new(path, OverwriteGuard::new(input), may_replace)?;
        let context = options.context.or_scratch(folder.parent());
        let files = folder.file_set(name, &context)?;
        Ok(Self::new(options, context, OutputTarget::Folder(files, folder)))
    }

    /// One file, which goes to `writer` once it is whole.
    pub fn writer(options: &'a Options, writer: &'a mut dyn Write) -> Self {
        Self::new(options, options.context.clone(), OutputTarget::Writer(BufferSink::default(), writer))
    }

    pub fn scratch_folder(&self) -> PathBuf {
        self.context.scratch_folder().unwrap_or_default()
    }

    /// Refuses to replace any library or texture that the input names, used or not, and any file of
    /// [`Options::spare`]. Fails now if the output itself is one of them.
    pub fn protect(&mut self, resolver: Resolver, materials: Arc<Vec<Material>>) -> Result<()> {
        let spared = self.options.writing.spared.clone();
        let extend = |guard: &mut OverwriteGuard| guard.protect(move || resolver.named_files(&materials), spared);
        match &mut self.target {
            OutputTarget::Files(files) => files.extend_guard(extend),
            OutputTarget::Folder(_, folder) => folder.extend_guard(extend),
            OutputTarget::Writer(..) => Ok(()),
        }
    }

    pub fn encoder(&mut self) -> Encoder<'_> {
        Encoder {
            settings: &self.options.writing,
            context: self.context.clone(),
            warnings: &mut self.warnings,
            sink: self.target.sink(),
        }
    }

    /// Puts the output in place and returns its warnings. With [`Options::strict`], a warning fails instead.
    pub fn finish(mut self) -> Result<Vec<Warning>> {
        self.warnings.in_file(&self.target.sink().name());
        if self.options.strict {
            self.warnings.deny()?;
        }
        self.context.check_cancelled()?;
        match self.target {
            OutputTarget::Files(files) => files.commit(&self.context)?,
            OutputTarget::Folder(files, folder) => {
                files.commit(&self.context)?;
                folder.commit(&self.context)?;
            }
            OutputTarget::Writer(buffer, writer) => buffer.copy_to(writer)?,
        }
        Ok(self.warnings.into_vec())
    }
}
