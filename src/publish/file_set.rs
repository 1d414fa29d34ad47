//! A main file and the files beside it that it names, which appear together or not at all.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::folder_lock::FolderLock;
use super::{FolderFiles, OutputFile, OverwriteGuard, is_stream};
use crate::diagnostics::error::{Error, Result};
use crate::exec::Context;
use crate::exec::storage::file::folder_of;

/// A main file names its side files within this many bytes of its start or its end.
const SEARCHED_BYTES: u64 = 64 << 10;

pub(crate) struct FileSet {
    path: PathBuf,
    /// The main file's path in messages. It differs from `path` inside a folder that still has a temporary name.
    shown_path: PathBuf,
    guard: OverwriteGuard,
    main: Option<Arc<OutputFile>>,
    sides: Vec<Side>,
    copies: Vec<OutputFile>,
    /// The name, length and checksum of each copy, by its name in lower case, since some file systems ignore case.
    copy_names: HashMap<String, (String, (usize, u32))>,
    lock: Option<FolderLock>,
    /// Set if the files are in a folder of their own.
    pub folder_files: Option<Arc<FolderFiles>>,
}

/// A file that belongs to this main file alone, such as its material library.
struct Side {
    path: PathBuf,
    /// The text by which the main file names it.
    mention: Vec<u8>,
    file: Arc<OutputFile>,
}

/// A file that several main files in a folder may share, such as a texture. It never replaces a file.
pub(crate) struct FileCopy {
    pub bytes: Vec<u8>,
    pub stem: String,
    pub extension: String,
    /// The canonical path of a file that serves as well as the copy, if it already has the copy's name.
    pub original: Option<PathBuf>,
}

impl FileSet {
    /// Fails now, before any work is done, if `path` is protected or cannot be created.
    pub fn new(path: &Path, guard: OverwriteGuard, context: &Context) -> Result<Self> {
        Self::shown_as(path, path, guard, context)
    }

    pub(super) fn shown_as(path: &Path, shown_path: &Path, guard: OverwriteGuard, context: &Context) -> Result<Self> {
        let set = Self {
            path: path.to_owned(),
            shown_path: shown_path.to_owned(),
            guard,
            main: None,
            sides: Vec::new(),
            copies: Vec::new(),
            copy_names: HashMap::new(),
            lock: None,
            folder_files: None,
        };
        set.create(path, context)?;
        Ok(set)
    }

    pub fn shown_path(&self) -> &Path {
        &self.shown_path
    }

    /// Whether the main file is a pipe or a device, so that no other file can stand beside it.
    pub fn is_stream(&self) -> bool {
        is_stream(&self.path)
    }

    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// Lets `extend` protect more files, and fails if the main file would replace one of them.
    pub fn extend_guard(&mut self, extend: impl FnOnce(&mut OverwriteGuard)) -> Result<()> {
        extend(&mut self.guard);
        self.guard.check_file(&self.path)
    }

    fn create(&self, path: &Path, context: &Context) -> Result<OutputFile> {
        self.guard.check_file(path)?;
        if path == self.path {
            return OutputFile::create(path, &self.shown_path, context);
        }
        OutputFile::create(path, &self.shown_path.with_file_name(path.file_name().unwrap_or_default()), context)
    }

    /// Starts the main file. A second call starts it anew.
    pub fn start_main(&mut self, context: &Context) -> Result<Arc<OutputFile>> {
        let file = Arc::new(self.create(&self.path, context)?);
        Ok(self.main.insert(file).clone())
    }

    /// Starts a side file, and returns it with its name: the main file's stem and `extension`, or `stem.1.extension`
    /// and so on.
    ///
    /// An existing file is replaced only if it belongs to the main file that is being replaced. That is so if the
    /// earlier main file holds `mention(name)`.
    pub fn start_side(
        &mut self,
        extension: &str,
        mention: &dyn Fn(&[u8]) -> Vec<u8>,
        context: &Context,
    ) -> Result<(Vec<u8>, Arc<OutputFile>)> {
        // While another process is committing, its side file is there before the main file that names it.
        let _lock = if self.lock.is_none() { Some(FolderLock::wait(folder_of(&self.path), context)?) } else { None };
        let earlier_main = self.earlier_main();
        let mut number = 0u64;
        loop {
            let suffix = if number == 0 { extension.into() } else { format!("{number}.{extension}") };
            number += 1;
            let path = self.path.with_extension(suffix);
            let name = path.file_name().unwrap_or_default().as_encoded_bytes().to_vec();
            let mention = mention(&name);
            let is_in_set = path == self.path || self.sides.iter().any(|side| side.path == path);
            if !is_in_set && may_replace(&path, &mention, &earlier_main) && self.guard.check_file(&path).is_ok() {
                let file = Arc::new(self.create(&path, context)?);
                self.sides.push(Side { path, mention, file: file.clone() });
                return Ok((name, file));
            }
        }
    }

    /// Adds the copies, unless equal files are there already, and returns the name of the first. If another file has
    /// one of their names, they all get the same number, which keeps the tiles of a texture together.
    pub fn add_copies(&mut self, copies: &[FileCopy], context: &Context) -> Result<String> {
        // The lock is kept until the commit, so that no other process chooses the same names.
        self.lock_folder(context)?;
        let fits = |copy: &FileCopy, number: u32| {
            let name = copy.name(number);
            let path = self.path.with_file_name(&name);
            match self.copy_names.get(&name.to_lowercase()) {
                Some(known) => *known == (name, copy.checksum()),
                None => path != self.path && (!exists(&path) || copy.is_at(&path)),
            }
        };
        let number = (0..u32::MAX).find(|&number| copies.iter().all(|copy| fits(copy, number)));
        let number = number.ok_or_else(|| Error::invalid("no name is free for the copy of a texture"))?;
        for copy in copies {
            let name = copy.name(number);
            let path = self.path.with_file_name(&name);
            let is_new = self.copy_names.insert(name.to_lowercase(), (name, copy.checksum())).is_none();
            if is_new && !exists(&path) {
                let mut file = self.create(&path, context)?;
                file.write_at(&copy.bytes, 0)?;
                file.close()?;
                self.copies.push(file);
            }
        }
        Ok(copies[0].name(number))
    }

    fn lock_folder(&mut self, context: &Context) -> Result<()> {
        if self.lock.is_none() {
            self.lock = Some(FolderLock::wait(folder_of(&self.path), context)?);
        }
        Ok(())
    }

    /// The start and the end of the file that the main file will replace, if this crate wrote that file.
    fn earlier_main(&self) -> Vec<u8> {
        let ends = read_ends(&self.path).unwrap_or_default();
        let is_ours = memmem::find(&ends[..ends.len().min(64)], b"objrush").is_some();
        if is_ours { ends } else { Vec::new() }
    }

    /// Puts all the files in place. Whoever was writing them must have dropped them.
    pub fn commit(mut self, context: &Context) -> Result<()> {
        let sides = self.sides.iter().map(|side| &*side.file);
        for file in self.copies.iter().chain(sides).chain(self.main.as_deref()) {
            file.sync()?;
        }
        if !self.sides.is_empty() {
            self.lock_folder(context)?;
            let earlier_main = self.earlier_main();
            if let Some(side) = self.sides.iter().find(|side| !may_replace(&side.path, &side.mention, &earlier_main)) {
                let error = Error::invalid("another program made this file while the output was being written");
                return Err(error.in_path(&side.path).with_help("convert again"));
            }
        }
        let written = self.sides.into_iter().map(|side| side.file).chain(self.main);
        let written = written.map(|file| Arc::into_inner(file).expect("the file is no longer being written"));
        OutputFile::commit_all(self.copies.into_iter().chain(written).collect())
    }
}

impl FileCopy {
    /// `wood.png`, then `wood_1.png`.
    fn name(&self, number: u32) -> String {
        let Self { stem, extension, .. } = self;
        if number == 0 { format!("{stem}.{extension}") } else { format!("{stem}_{number}.{extension}") }
    }

    fn checksum(&self) -> (usize, u32) {
        (self.bytes.len(), crc32fast::hash(&self.bytes))
    }

    /// Whether the existing file at `path` serves as this copy.
    fn is_at(&self, path: &Path) -> bool {
        // A link may lead where a reader of the output will not follow.
        if path.is_symlink() {
            return false;
        }
        let Ok(real) = path.canonicalize() else { return false };
        self.original.as_ref() == Some(&real)
            || (real.metadata().is_ok_and(|file| file.is_file() && file.len() == self.bytes.len() as u64)
                && fs::read(real).is_ok_and(|bytes| bytes == self.bytes))
    }
}

/// Unlike `Path::exists`, this counts a link that leads nowhere.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn may_replace(path: &Path, mention: &[u8], earlier_main: &[u8]) -> bool {
    !exists(path) || memmem::find(earlier_main, mention).is_some()
}

fn read_ends(path: &Path) -> io::Result<Vec<u8>> {
    let mut ends = Vec::new();
    if path.is_file() {
        let mut file = File::open(path)?;
        (&file).take(SEARCHED_BYTES).read_to_end(&mut ends)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SEARCHED_BYTES)))?;
        file.take(SEARCHED_BYTES).read_to_end(&mut ends)?;
    }
    Ok(ends)
}
