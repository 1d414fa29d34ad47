//! Loads through a dump that is kept from an earlier load.

mod record;
mod stamp;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::SystemTime;

use self::stamp::{Stamp, unrepeatable};
use super::options::Options;
use super::write::PendingOutput;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::dump;
use crate::encode::dump::write_contents;
use crate::exec::storage::column::Destination;
use crate::mesh::Mesh;
use crate::ops::RenderBuffers;
use crate::publish::is_stream;
use crate::read::input::{Raw, Source};

/// What [`Options::load_cached`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Cached {
    /// What [`Options::load`] would give, warnings included.
    pub mesh: Mesh,
    /// Its [render buffers](Mesh::render_buffers).
    pub buffers: RenderBuffers,
    /// Whether both came from the cache.
    pub is_hit: bool,
    /// Why no new cache could be written, as in a read-only folder. The next load will parse again.
    pub store_error: Option<Error>,
}

impl Options {
    /// Loads a mesh and its render buffers from the dump at `cache`, or else from `source`, and then writes that dump.
    ///
    /// The cache is used if a build of the same code of this crate wrote it whole, with the same options for reading,
    /// from the same source, glTF buffers and material libraries. A file counts as the same by its path, size and
    /// times, and on Unix its inode; bytes and libraries, by their length and CRC-32. A pipe or reader cannot be
    /// cached.
    ///
    /// A hit maps the cache and, as with any dump, checks only its structure. [`Mesh::verify`] checks its checksums,
    /// those of the buffers too. A file at `cache` that is neither a cache nor a damaged dump is an error, and is kept.
    ///
    /// ```
    /// let cache = std::env::temp_dir().join("objrush-example-cube.cache");
    /// let options = objrush::Options::new();
    /// options.load_cached("samples/cube.obj", &cache)?;
    /// let again = options.load_cached("samples/cube.obj", &cache)?;
    /// assert!(again.is_hit && again.buffers.indices().len() == 36);
    /// # drop(again);
    /// # std::fs::remove_file(cache).unwrap();
    /// # Ok::<(), objrush::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails as [`load`](Self::load) does, if the source is a pipe or a reader, or if another kind of file is at
    /// `cache`. A failure to write the cache is no error: see [`Cached::store_error`].
    pub fn load_cached<'a>(&self, source: impl Into<Source<'a>>, cache: impl AsRef<Path>) -> Result<Cached> {
        let source = source.into();
        let cache = cache.as_ref();
        self.context.check_cancelled()?;
        let stamp = Stamp::of(&source, &self.context)?;
        let key = self.cache_key(&source, &stamp);
        if let Some((mesh, extras)) = self.open_cache(cache)?
            && let Some((mesh, buffers)) =
                record::restore(mesh, &extras, &key, || self.resolver_for(source.twin()?).ok())
        {
            return Ok(Cached { mesh, buffers, is_hit: true, store_error: None });
        }

        stamp.settle();
        let load = || self.load(source.twin().ok_or_else(|| unrepeatable(&source))?);
        let start = SystemTime::now();
        let mut mesh = load()?;
        // Only the load tells which buffers a glTF has. If one may have changed meanwhile, it is read again.
        let buffer_stamps = Stamp::of_buffers(mesh.resolver());
        if !buffer_stamps.iter().flatten().all(|own| own.was_settled_at(start)) {
            buffer_stamps.iter().flatten().for_each(Stamp::settle);
            drop(mesh);
            mesh = load()?;
        }
        let buffers = self.render_buffers(&mesh)?;
        let store = || {
            stamp.check_unchanged(&source)?;
            // The cache is no output of the caller's, so the options for writing do not apply to it.
            let options = Self { writing: Default::default(), ..self.clone() };
            let mut output = PendingOutput::file(&options, cache, source.identity())?;
            output.protect(mesh.resolver().clone(), mesh.materials.clone())?;
            let contents = dump::Contents {
                extras: record::extras(&mesh, &buffers, &key, &buffer_stamps),
                ..dump::Contents::of(&mesh)
            };
            write_contents(&mut output.encoder(), &contents)?;
            output.finish()
        };
        match store().err() {
            Some(error) if error.kind() == ErrorKind::Cancelled => Err(error),
            store_error => Ok(Cached { mesh, buffers, is_hit: false, store_error }),
        }
    }

    /// Everything but the libraries and buffers that a load's result depends on.
    fn cache_key(&self, source: &Source, stamp: &Stamp) -> String {
        let Self { reading, formats, input, assets, pose, strict, .. } = self;
        let input = crate::read::input::InputSettings { io: Default::default(), chunk_bytes: 0, ..input.clone() };
        let home = crate::assets::Home { path: source.as_path().map(Into::into), ..Default::default() };
        let offset_file = crate::read::offset::find(&home, assets.is_confined).ok();
        format!(
            "{:?}",
            (
                env!("OBJRUSH_SOURCE_HASH"),
                offset_file,
                source.name(),
                stamp,
                reading,
                formats,
                input,
                assets,
                pose,
                strict
            )
        )
    }

    /// The cache, if there is one that is whole. Fails if the file is something else, which must not be replaced.
    fn open_cache(&self, path: &Path) -> Result<Option<(Mesh, dump::Extras)>> {
        let foreign = || {
            Error::invalid("this is not a cache, so it is not replaced").in_path(path).with_help("choose another name")
        };
        if is_stream(path) {
            return Err(foreign());
        }
        let mut head = Vec::new();
        if File::open(path).and_then(|file| file.take(9).read_to_end(&mut head)).is_err() {
            return Ok(None);
        }
        // What is left of a cut cache: part of its header's length, and perhaps the header's brace.
        if head.iter().skip(3).zip(b"\0\0\0\0\0{").any(|(byte, expected)| byte != expected) {
            return Err(foreign());
        }
        let open = || {
            let source = Source::path(path);
            let name = source.name().to_owned();
            let bytes = Raw::open(source, self.input.io)?.input(&self.context)?.into_bytes(
                &Destination::Memory,
                None,
                &self.context,
            )?;
            crate::read::formats::dump::open_with_extras(bytes, &name, &self.context)
        };
        match open() {
            Ok((_, extras)) if !record::is_cache(&extras) => Err(foreign()),
            Err(error) if error.kind() == ErrorKind::Unsupported => Err(foreign()),
            opened => Ok(opened.ok()),
        }
    }
}
