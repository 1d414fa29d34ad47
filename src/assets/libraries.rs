//! Finds the material libraries that a file names, and gives each used material its definition.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::resolver::{Lookup, Record};
use super::{Asset, Finder, Found, Resolver, Sought, mtl};
use crate::diagnostics::error::{Error, Result, reserve};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::format::without_compression;
use crate::mesh::names::Interner;
use crate::mesh::{Label, Material, Mesh, Names};
use crate::text::fields::words;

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

/// A material's range of [`Definitions::text`].
#[derive(Clone, Copy)]
struct Definition {
    start: usize,
    length: u32,
    /// An index into [`Definitions::folders`], from 1.
    folder: std::num::NonZeroU32,
}

/// The definitions found so far.
struct Definitions<'a> {
    used: Names<'a>,
    /// Indices into `used`, which for a million names is far smaller than a second copy of them.
    lookup: HashTable<u32>,
    hasher: DefaultHashBuilder,
    defined: Vec<Option<Definition>>,
    /// The keywords, values and options of the used materials, each with a line feed after it.
    text: Vec<u8>,
    /// The folder of each library.
    folders: Vec<Vec<u8>>,
    /// How many materials were seen, and the first.
    count: usize,
    first: Option<Material>,
    record: Record,
    /// The warnings about lines of the libraries.
    warnings: Warnings,
}

/// Finds and reads each library once.
struct LibraryLoader<'a> {
    resolver: &'a Resolver,
    finder: Finder,
    definitions: Definitions<'a>,
    loaded: HashMap<(usize, usize, PathBuf), (u64, u32)>,
    tried: HashSet<Vec<u8>>,
}

/// Defines the materials that `mesh` has names for. `first_uses` has the line on which each is first named.
pub(crate) fn define_materials(
    mesh: &mut Mesh,
    requests: &Requests,
    first_uses: &[u64],
    context: &Context,
    warnings: &mut Warnings,
) -> Result<()> {
    if mesh.resolver().settings.encoding.is_some() {
        Label::ALL.into_iter().try_for_each(|label| decode_names(mesh, label))?;
    }
    if first_uses.is_empty() && requests.lines.is_empty() && requests.inline.is_empty() {
        return Ok(());
    }
    let named = mesh.clone();
    let resolver = mesh.resolver().clone();
    let mut loader = LibraryLoader {
        resolver: &resolver,
        finder: Finder::new(&resolver),
        definitions: Definitions::new(named.names(Label::Material))?,
        loaded: Default::default(),
        tried: HashSet::new(),
    };
    let statements = requests.texts.names().iter().map(|text| resolver.decoded(text)).zip(&requests.lines);
    if resolver.settings.ignore_libraries {
        for (text, _) in statements {
            let names = [&text[..]].into_iter().chain(words(&text).take(MOST_WORDS));
            loader.definitions.record.lookups.extend(names.map(|name| (name.to_vec(), None)));
        }
    } else {
        for (text, &line) in statements {
            loader.load_statement(&text, line, warnings);
        }
        if !requests.inline.is_empty() {
            let read = loader.definitions.read_library(
                &requests.inline[..],
                &resolver,
                b"",
                "the model's own materials",
                true,
            );
            read.map_err(|error| Error::io("read the model's own materials", error))?;
        } else if requests.lines.is_empty() {
            loader.load_own("a library, since none is named", first_uses.first().copied(), warnings);
        }
        let uses = mesh.names(Label::Material).iter().zip(first_uses).zip(&loader.definitions.defined);
        for ((name, &line), _) in uses.filter(|(_, definition)| definition.is_none()) {
            let message = || format!("the material {} is not defined", quoted(name));
            warnings.add(WarningKind::UndefinedMaterial, Some(line), message);
        }
    }
    loader.definitions.apply_to(mesh, context, warnings)
}

/// Converts names to UTF-8. Two that differ only in undecodable bytes get a suffix, so that they stay apart.
fn decode_names(mesh: &mut Mesh, label: Label) -> Result<()> {
    let mut decoded = Interner::default();
    for (index, name) in mesh.names(label).iter().enumerate() {
        let mut name = mesh.resolver().decoded(name);
        while decoded.intern(&name)? != index {
            name.to_mut().extend(format!(".{index}").bytes());
        }
    }
    mesh.set_names(label, decoded.into_strings());
    Ok(())
}

impl<'a> Definitions<'a> {
    fn new(used: Names<'a>) -> Result<Self> {
        let hasher = DefaultHashBuilder::default();
        let hash = |&index: &u32| hasher.hash_one(used.get(index as usize).unwrap_or_default());
        let mut lookup = HashTable::new();
        lookup.try_reserve(used.len(), hash).map_err(|_| Error::out_of_memory())?;
        for index in 0..used.len() as u32 {
            lookup.insert_unique(hash(&index), index, hash);
        }
        let mut defined = Vec::new();
        reserve(&mut defined, used.len())?;
        defined.resize(used.len(), None);
        Ok(Self {
            used,
            lookup,
            hasher,
            defined,
            text: Vec::new(),
            folders: Vec::new(),
            count: 0,
            first: None,
            record: Record::default(),
            warnings: Warnings::default(),
        })
    }

    /// Reads one library, which lies in `folder`. See [`mtl::read`] for `is_mtl`.
    fn read_library(
        &mut self,
        library: impl Read,
        resolver: &Resolver,
        folder: &[u8],
        shown: &str,
        is_mtl: bool,
    ) -> io::Result<()> {
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(resolver.settings.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(library);
        self.folders.push(folder.to_vec());
        let mut warnings = Warnings::default();
        let read =
            mtl::read(text, is_mtl, &mut warnings, |material, line, warnings| self.add(material, line, warnings));
        warnings.in_file(shown);
        self.warnings.absorb(&mut warnings, 0);
        read.map_err(|error| io::Error::other(error.message().to_owned()))
    }

    fn add(&mut self, material: Material, line: u64, warnings: &mut Warnings) -> Result<()> {
        let folder = self.folders.last().map_or(&[][..], |folder| folder);
        self.count += 1;
        self.first.get_or_insert_with(|| material.in_folder(folder));
        if material.name().is_empty() {
            self.record.implied.get_or_insert_with(|| material.in_folder(folder));
        }
        let start = self.text.len();
        let has_name = |&index: &u32| self.used.get(index as usize) == Some(material.name());
        if let Some(index) = self.lookup.find(self.hasher.hash_one(material.name()), has_name).map(|&own| own as usize)
        {
            for entry in material.entries() {
                for string in [entry.keyword.as_bytes(), entry.value, entry.options.as_bytes()] {
                    reserve(&mut self.text, string.len() + 1)?;
                    self.text.extend_from_slice(string);
                    self.text.push(b'\n');
                }
            }
            let Some(first) = self.defined[index] else {
                let folder = (self.folders.len() as u32).try_into().expect("a library is being read");
                self.defined[index] = Some(Definition { start, length: (self.text.len() - start) as u32, folder });
                return Ok(());
            };
            if self.text[first.start..][..first.length as usize] != self.text[start..] {
                warnings.add(WarningKind::RedefinedMaterial, Some(line), || {
                    format!("the material {} is defined again, differently; the first stands", quoted(material.name()))
                });
            }
            self.text.truncate(start);
        }
        let mut paths = material.maps().map(|map| [folder, b"\n", map.path()].concat());
        paths.try_for_each(|path| self.record.unused_textures.intern(&path).map(drop))
    }

    fn apply_to(self, mesh: &mut Mesh, context: &Context, warnings: &mut Warnings) -> Result<()> {
        let Self { lookup, defined, text, folders, count, first, mut record, warnings: mut own_warnings, .. } = self;
        drop(lookup);
        let is_lone = count == 1 && defined.is_empty();
        record.implied = record.implied.or(first.filter(|only| is_lone && only.map("map_Kd").is_some()));
        mesh.set_resolver(Resolver { record: Arc::new(record), ..mesh.resolver().clone() });
        warnings.absorb(&mut own_warnings, 0);
        mesh.define_materials(context, |index| {
            let strings = defined[index].map(|Definition { start, length, folder }| {
                let folder = &folders[folder.get() as usize - 1][..];
                let lines = text[start..][..length as usize].split_inclusive(|&byte| byte == b'\n');
                let folder = (length > 0 || !folder.is_empty()).then_some(folder);
                folder.into_iter().chain(lines.map(|line| &line[..line.len() - 1]))
            });
            strings.into_iter().flatten()
        })
    }
}

impl LibraryLoader<'_> {
    /// Tries the whole text, then each word, then the library named after the OBJ file.
    fn load_statement(&mut self, text: &[u8], line: u64, warnings: &mut Warnings) {
        let exists = |name: &[u8]| !self.finder.find_exactly(b"", name).is_empty();
        let each = || words(text).take(MOST_WORDS);
        let is_library = |word: &&[u8]| word.to_ascii_lowercase().ends_with(b".mtl");
        // The text is one name with blanks, or a list. Guessing at a whole list would find only its last library.
        let is_list =
            each().count() > 1 && !exists(text) && (each().filter(is_library).count() > 1 || each().any(exists));
        let names: Vec<&[u8]> = if is_list { each().collect() } else { vec![text] };
        let outcomes = names.iter().map(|&name| (name, self.load(name, line, warnings)));
        let mut failures: Vec<_> = outcomes.filter_map(|(name, outcome)| Some((name, outcome.err()?))).collect();
        if failures.len() == names.len() {
            if self.load_own(&format!("the missing library {}", quoted(text)), Some(line), warnings) {
                return;
            }
            failures.truncate(1);
            failures[0].0 = text;
        } else if let Some(word) = words(text).nth(MOST_WORDS).filter(|_| is_list) {
            failures.push((word, io::Error::other("the statement names too many")));
        }
        for (name, error) in failures {
            warnings.add(WarningKind::MissingLibrary, Some(line), || {
                format!("cannot read the material library {}: {error}", quoted(name))
            });
            self.resolver.warn_unless_utf8(name, warnings);
        }
    }

    fn load(&mut self, name: &[u8], line: u64, warnings: &mut Warnings) -> io::Result<()> {
        let found = self.look_up(name);
        if self.finder.warn_of_refused(Some(line), warnings) && found.is_err() {
            return Ok(());
        }
        let found = found?;
        if found.is_guess {
            let message = || format!("took `{}` for the library {}", found.asset.shown(), quoted(name));
            warnings.add(WarningKind::GuessedLibrary, Some(line), message);
        }
        Ok(())
    }

    /// Loads the library that has the model's stem in place of `what`. False if there is none.
    fn load_own(&mut self, what: &str, line: Option<u64>, warnings: &mut Warnings) -> bool {
        let home = &self.resolver.home;
        let model = home.archive.as_ref().map(|(_, entry)| Path::new(entry)).or(home.path.as_deref());
        let found = model.map(own_library).and_then(|own| self.look_up(&own).ok());
        self.finder.warn_of_refused(line, warnings);
        let Some(found) = found else { return false };
        warnings
            .add(WarningKind::GuessedLibrary, line, || format!("read {} in place of {what}", quoted(&found.relative)));
        true
    }

    /// Finds the library with this name, and reads it unless that has been done.
    fn look_up(&mut self, name: &[u8]) -> io::Result<Found> {
        let found = self.finder.find(Sought::Library, b"", name).ok_or_else(|| {
            io::Error::other(if self.finder.has_nowhere_to_look() {
                "no folder to look in was given"
            } else {
                "there is no such file"
            })
        });
        let read = found.and_then(|found| Ok((self.read(&found)?, found)));
        if self.tried.insert(name.to_vec()) {
            self.definitions
                .record
                .lookups
                .push((name.to_vec(), read.as_ref().ok().map(|(fingerprint, _)| *fingerprint)));
        }
        read.map(|(_, found)| found)
    }

    fn read(&mut self, found: &Found) -> io::Result<(u64, u32)> {
        if let Some(&known) = self.loaded.get(&found.identity) {
            return Ok(known);
        }
        let folder = library_folder(found);
        self.definitions.record.library_roots.entry(folder.to_vec()).or_insert(found.root);
        let is_mtl =
            found.real_path().is_none_or(|real| real.extension().is_some_and(|own| own.eq_ignore_ascii_case("mtl")));
        let read_library = |library: &mut dyn Read| {
            self.definitions.read_library(library, self.resolver, folder, &found.asset.shown(), is_mtl)
        };
        let fingerprint = read_with_fingerprint(&found.asset, read_library)?;
        self.loaded.insert(found.identity.clone(), fingerprint);
        Ok(fingerprint)
    }
}

/// The length and checksum of a library, all of which `consume` reads.
fn read_with_fingerprint(
    asset: &Asset,
    consume: impl FnOnce(&mut dyn Read) -> io::Result<()>,
) -> io::Result<(u64, u32)> {
    struct ChecksumReader<R>(R, crc32fast::Hasher);
    impl<R: Read> Read for ChecksumReader<R> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.0.read(buffer).inspect(|&count| self.1.update(&buffer[..count]))
        }
    }
    let (contents, length) = asset.open(LARGEST_LIBRARY)?;
    let mut reader = ChecksumReader(contents, crc32fast::Hasher::new());
    consume(&mut reader)?;
    Ok((length, reader.1.finalize()))
}

impl Resolver {
    /// Takes over the [lookups](Self::lookups) of an earlier load. False if a library has since changed, come or gone.
    pub fn restore_lookups(&mut self, lookups: Vec<Lookup>) -> bool {
        let mut finder = Finder::new(self);
        let record = Arc::make_mut(&mut self.record);
        for (name, earlier) in &lookups {
            let found = finder.find(Sought::Library, b"", name).filter(|_| !self.settings.ignore_libraries);
            let skip = |library: &mut dyn Read| io::copy(library, &mut io::sink()).map(drop);
            if found.as_ref().and_then(|found| read_with_fingerprint(&found.asset, skip).ok()) != *earlier {
                return false;
            }
            if let Some(found) = found {
                record.library_roots.entry(library_folder(&found).to_vec()).or_insert(found.root);
            }
        }
        record.lookups = lookups;
        true
    }
}

/// Its folder from the root that it was found under, with a slash at the end; or nothing.
fn library_folder(library: &Found) -> &[u8] {
    &library.relative[..memchr::memrchr(b'/', &library.relative).map_or(0, |slash| slash + 1)]
}

/// `scan.mtl` for `scan.obj` and `scan.obj.gz`.
fn own_library(path: &Path) -> Vec<u8> {
    without_compression(path).with_extension("mtl").into_os_string().into_encoded_bytes()
}
