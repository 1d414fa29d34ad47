//! Makes outputs appear whole or not at all, and keeps them from replacing inputs. Nothing here knows a format.
//!
//! - [`OutputFile`] is one file. It is written without a name, or under a temporary one, and is then renamed.
//! - [`FileSet`] is a main file and the files beside it that it names.
//! - [`OutputFolder`] is a whole folder.
//!
//! Dropping any of them before it is committed leaves nothing behind.

mod file;
mod file_set;
mod folder;
mod folder_files;
mod folder_lock;
mod guard;
mod spool;
mod target;
pub(crate) mod temporary;

pub(crate) use file::OutputFile;
pub(crate) use file_set::{FileCopy, FileSet};
pub(crate) use folder::OutputFolder;
pub(crate) use folder_files::FolderFiles;
pub(crate) use guard::OverwriteGuard;
pub(crate) use target::{default_scratch_folder, is_stream};
