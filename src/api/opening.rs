//! Opens a source, enters its archive if it has one, and finds its format.

use super::dispatch::Goal;
use super::options::Options;
use crate::assets::{Home, Resolver};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::printable;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::InputFormat;
use crate::read::formats::{choose_entry, recognise};
use crate::read::input::{Input, Raw, Source};
use crate::read::offset::OffsetFile;

/// A source that is open, and within its archive if it has one.
pub(super) struct Opened<'a> {
    pub raw: Raw<'a>,
    /// What messages call it.
    pub name: String,
    pub assets: Resolver,
    /// The offset file that applies to it, once that is known.
    pub offset_file: Option<OffsetFile>,
    warnings: Warnings,
}

impl Opened<'_> {
    /// The warnings about the archive or the compression around the mesh. Call it once the mesh has been read.
    pub fn warnings(&self) -> Warnings {
        let mut warnings = self.warnings.clone();
        if self.raw.has_trailing_bytes() {
            warnings
                .add(WarningKind::SurplusData, None, || "passed over bytes after the end of the gzip stream".into());
        }
        warnings
    }
}

impl Options {
    /// The resolver that a load would give the mesh, before any library is read.
    pub(crate) fn resolver_for(&self, source: Source) -> Result<Resolver> {
        Ok(self.open(source, Goal::Mesh)?.assets)
    }

    pub(super) fn open<'a>(&self, source: Source<'a>, goal: Goal) -> Result<Opened<'a>> {
        let mut name = source.name().to_owned();
        let placed = |error: Error| error.in_file(&name);
        let mut raw = Raw::open(source, self.input.io).map_err(placed)?;
        let mut home = Home { path: raw.path.clone(), folder: raw.folder.clone(), archive: None };
        let mut warnings = Warnings::default();
        let archive =
            raw.archive(self.assets.encoding, || goal.scratch_folder(&self.context), &self.context).map_err(placed)?;
        if let Some(archive) = archive {
            if archive.has_duplicates() {
                let message = || "the archive has several files of the same name; the last of each is used".into();
                warnings.add(WarningKind::DuplicateEntry, None, message);
            }
            let index = choose_entry(archive.names(), self.input.entry.as_deref()).map_err(placed)?;
            let entry = archive.names()[index].clone();
            raw.enter(&archive, index);
            name = format!("{name}/{}", printable(entry.as_bytes()));
            home.archive = Some((archive, entry));
        }
        Ok(Opened { raw, name, assets: Resolver::new(&self.assets, home), offset_file: None, warnings })
    }

    /// The format of the input that is called `name`.
    pub(super) fn format_of(&self, input: &mut Input, name: &str) -> Result<InputFormat> {
        self.formats.hint.map_or_else(|| recognise(input, name), Ok)
    }
}
