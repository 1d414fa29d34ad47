//! Finds the material libraries that a file names, and gives each used material its definition.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::Resolver;
use super::mtl;
use crate::assets::files::{decode_text, portable, read_regular, to_path};
use crate::diagnostics::error::{Result, reserve};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::names::Interner;
use crate::mesh::{Label, Material, Mesh};
use crate::text::fields::words;
use crate::text::printable::{printable, printable_path, quoted};

const LARGEST_LIBRARY: u64 = 256 << 20;
/// The most names that are tried from one statement.
const MOST_WORDS: usize = 1024;

/// The distinct `mtllib` statements, and the line of each.
#[derive(Default)]
pub(crate) struct Requests {
    texts: Interner,
    lines: Vec<u64>,
    /// The MTL statements that stand in the model itself, one a line.
    pub inline: Vec<u8>,
}

impl Requests {
    pub fn note(&mut self, text: &[u8], line: u64) -> Result<()> {
        if self.texts.intern(text)? == self.lines.len() {
            reserve(&mut self.lines, 1)?;
            self.lines.push(line);
        }
        Ok(())
    }
}

/// The definitions found so far.
struct Shelf<'a> {
    resolver: &'a Resolver,
    used: &'a Interner,
    defined: Vec<Option<Material>>,
    loaded: HashSet<PathBuf>,
    /// Those about lines of the libraries.
    warnings: Warnings,
}

/// Defines the materials that `mesh` has names for. `first_uses` has the line on which each is first named.
pub(crate) fn furnish(mesh: &mut Mesh, requests: &Requests, first_uses: &[u64], warnings: &mut Warnings) -> Result<()> {
    let mut used = Interner::default();
    mesh.names(Label::Material).iter().try_for_each(|name| used.intern(name).map(drop))?;
    let mut defined = Vec::new();
    reserve(&mut defined, used.names().len())?;
    defined.resize(used.names().len(), None);
    let reads_libraries = !mesh.assets.settings.ignore_libraries;
    let mut shelf =
        Shelf { resolver: &mesh.assets, used: &used, defined, loaded: HashSet::new(), warnings: Warnings::default() };
    if reads_libraries {
        for (text, &line) in requests.texts.names().iter().zip(&requests.lines) {
            shelf.fulfil(text, line, warnings);
        }
    }
    let uses = used.names().iter().zip(first_uses);
    let materials = shelf.defined.into_iter().zip(uses).map(|(material, (name, &line))| {
        if material.is_none() && reads_libraries {
            warnings.add(WarningKind::UndefinedMaterial, Some(line), || {
                format!("the material {} is not defined", quoted(name))
            });
        }
        material.unwrap_or_else(|| Material::new(name))
    });
    let materials = materials.collect();
    warnings.absorb(&mut shelf.warnings, 0);
    mesh.assets.libraries = shelf.loaded.into_iter().collect();
    mesh.set_materials(materials)
}

impl Shelf<'_> {
    /// Tries the whole text, then each word, then the library named after the OBJ file.
    fn fulfil(&mut self, text: &[u8], line: u64, warnings: &mut Warnings) {
        let Err(whole_error) = self.load(&portable(text)) else { return };
        let mut failures = vec![(text, whole_error)];
        if words(text).nth(1).is_some() {
            let mut any_loaded = false;
            let each = words(text).take(MOST_WORDS).filter_map(|word| {
                self.load(&portable(word)).map(|()| any_loaded = true).err().map(|error| (word, error))
            });
            let mut each: Vec<_> = each.collect();
            each.extend(
                words(text).nth(MOST_WORDS).map(|word| (word, io::Error::other("the statement names too many"))),
            );
            if any_loaded {
                return each.into_iter().for_each(|failure| warn_missing(failure, line, warnings));
            }
        }
        match self.resolver.home.path.as_deref().and_then(own_library).filter(|own| self.load(own).is_ok()) {
            Some(own) => warnings.add(WarningKind::GuessedLibrary, Some(line), || {
                format!("read {} in place of the missing library {}", quoted(&own), quoted(text))
            }),
            None => failures.drain(..).for_each(|failure| warn_missing(failure, line, warnings)),
        }
    }

    /// Loads the library with this name, unless it is loaded already.
    fn load(&mut self, name: &[u8]) -> io::Result<()> {
        let supplied = self.resolver.settings.libraries.iter().find(|(known, _)| portable(known) == name);
        let (bytes, shown) = match (supplied, self.resolver.folder()) {
            (Some(_), _) if !self.loaded.insert(to_path(name)) => return Ok(()),
            (Some((_, bytes)), _) => (bytes.to_vec(), printable(name)),
            (None, None) => return Err(io::Error::other("no folder to look in was given")),
            (None, Some(folder)) => {
                let path = folder.join(to_path(name));
                let identity = path.canonicalize()?;
                if self.loaded.contains(&identity) {
                    return Ok(());
                }
                let bytes = read_regular(&path, LARGEST_LIBRARY)?;
                self.loaded.insert(identity);
                (bytes, printable_path(&path))
            }
        };
        let mut warnings = Warnings::default();
        let read = mtl::read(&decode_text(bytes)?, &mut warnings, |mut material| {
            if let Some(index) = self.used.find(material.name()) {
                material.folder =
                    name[..name.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)].to_vec();
                self.defined[index].get_or_insert(material);
            }
        });
        warnings.in_file(&shown);
        self.warnings.absorb(&mut warnings, 0);
        read.map_err(|error| io::Error::other(error.message().to_owned()))
    }
}

fn warn_missing((name, error): (&[u8], io::Error), line: u64, warnings: &mut Warnings) {
    warnings.add(WarningKind::MissingLibrary, Some(line), || {
        format!("cannot read the material library {}: {error}", quoted(name))
    });
}

/// `scan.mtl` for `scan.obj` and `scan.obj.gz`.
fn own_library(path: &Path) -> Option<Vec<u8>> {
    let is_compressed = path.extension().is_some_and(|extension| extension == "gz" || extension == "zst");
    let name = Path::new(if is_compressed { path.file_stem()? } else { path.file_name()? });
    Some(name.with_extension("mtl").into_os_string().into_encoded_bytes())
}
