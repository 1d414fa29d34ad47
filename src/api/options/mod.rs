//! The builder for everything that a caller can choose.

mod assets;
mod reshaping;
mod writing;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::exec::{Context, Progress};
use crate::mesh::{ColorScale, Crs, Origin, Precision};
use crate::obj8::Pose;
use crate::read::ingest::{self, Attribute};
use crate::read::input::{self, Io};
use crate::read::kernel::Backend;

/// How to read and write meshes. One value serves any number of files, on any number of threads.
///
/// Each setting says which operations obey it. The others ignore it. They are grouped as follows:
///
/// | Group | Operations |
/// |---|---|
/// | Reading | All that take a [`Source`](crate::Source): [`load`](Self::load), [`stream`](Self::stream), [`summarize`](Self::summarize), [`check`](Self::check), [`convert`](Self::convert), [`merge`](Self::merge) and the like |
/// | Reshaping | [`reshape`](Self::reshape), [`summarize_measured`](Self::summarize_measured), and writing |
/// | Writing | [`convert`](Self::convert), [`convert_to`](Self::convert_to), [`save`](Self::save), [`write`](Self::write) and [`merge`](Self::merge) |
///
/// ```
/// use objrush::{Options, Origin, Source};
///
/// let text = "v 612345.671 5432109.013 231.457\n";
/// let mesh = Options::new().origin(Origin::Auto).strict(true).load(Source::bytes(text))?;
/// assert_eq!(mesh.origin(), Some([612000.0, 5432000.0, 0.0]));
/// assert_eq!(mesh.positions().as_f32().unwrap(), [[345.671, 109.013, 231.457]]);
/// # Ok::<(), objrush::Error>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Options {
    pub(crate) context: Context,
    pub(crate) input: input::InputSettings,
    pub(crate) reading: ingest::ReadSettings,
    pub(crate) assets: crate::assets::AssetSettings,
    pub(crate) reshaping: crate::ops::ReshapeSettings,
    pub(crate) writing: crate::encode::WriteSettings,
    pub(crate) formats: crate::read::formats::FormatSettings,
    pub(crate) backend: Backend,
    pub(crate) pose: Pose,
    pub(crate) strict: bool,
    pub(crate) batch_origin: Option<Arc<dyn Fn() -> Option<[f64; 3]> + Send + Sync>>,
}

impl Options {
    /// The defaults: all cores, the best back end, the precision that the positions need, and warnings that do not fail.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most threads to use, the calling one included. Zero means as many as the rayon pool has.
    ///
    /// Every operation obeys it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.context.threads = threads;
        self
    }

    /// Works on this pool instead of the current one. The pool is one of rayon 1.
    ///
    /// Every operation obeys it.
    pub fn pool(mut self, pool: Arc<rayon::ThreadPool>) -> Self {
        self.context.pool = Some(pool);
        self
    }

    /// Forces a back end. Reading fails if this CPU lacks it.
    ///
    /// Reading obeys it.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// How a regular file is read.
    ///
    /// Reading obeys it.
    pub fn io(mut self, io: Io) -> Self {
        self.input.io = io;
        self
    }

    /// The bytes of text in a unit of parallel work, and so roughly in a [`Batch`](crate::Batch). It is kept from one
    /// byte to 32 MiB, and never changes the result.
    ///
    /// Reading obeys it.
    pub fn chunk_size(mut self, bytes: usize) -> Self {
        self.input.chunk_bytes = bytes.clamp(1, 32 << 20);
        self
    }

    /// Reads the input as this format, whatever it looks like. By default its content decides, and then its extension.
    ///
    /// Reading obeys it.
    pub fn input_format(mut self, format: crate::mesh::InputFormat) -> Self {
        self.formats.hint = Some(format);
        self
    }

    /// The mesh to read from a zip archive that holds several: its path there, or just its file name.
    ///
    /// Reading obeys it.
    pub fn entry(mut self, name: impl Into<String>) -> Self {
        self.input.entry = Some(name.into());
        self
    }

    /// Names the columns of point text, in place of the file's own names: `x`, `y`, `z`; `r`, `g`, `b`; `nx`, `ny`, `nz`;
    /// `_` to pass one over; or anything else for a property.
    ///
    /// Reading obeys it.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.formats.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Forces the type of the positions.
    ///
    /// By default they are f64 if a coordinate reaches 10,000, or if the mesh lies further from 0 than a hundred times its
    /// size, in space or in x and y alone. Otherwise they are f32, as are those of a file that stores binary f32. A dump
    /// keeps what it has. Each streamed [`Batch`](crate::Batch) has what the positions up to its end need.
    ///
    /// Reading, reshaping and writing obey it.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.reading.precision = Some(precision);
        self
    }

    /// Subtracts a point from the positions, in f64, and records it in the mesh.
    ///
    /// Reading, reshaping and writing obey it.
    pub fn origin(mut self, origin: Origin) -> Self {
        self.reading.origin = Some(origin);
        self
    }

    /// Names the coordinate system that the positions are in. It replaces the input's own, with a warning if the two
    /// differ. Nothing is reprojected.
    ///
    /// Reading, reshaping and writing obey it.
    pub fn crs(mut self, crs: Crs) -> Self {
        self.reading.crs = Some(crs);
        self
    }

    /// Reads a mesh without the origin and the coordinate system of its delivery's offset file.
    ///
    /// By default, `metadata.xml`, OpenDroneMap's `coords.txt` and Pix4D's `NAME_offset.xyz` are looked for beside an
    /// OBJ, PLY, STL or OFF and up to three folders above it. The offset becomes the mesh's origin, unless the
    /// coordinates have it already.
    ///
    /// Reading obeys it.
    pub fn ignore_offset_file(mut self, ignore: bool) -> Self {
        self.reading.ignores_offset_file = ignore;
        self
    }

    /// Makes the outputs of a batch line up. glTF, STL and OBJ8 hold only f32, so a mesh far from 0 takes an origin on its
    /// way there. With this, it takes the one that `choose` gives, unless that is too far away to keep its digits.
    ///
    /// `choose` is called for each mesh that needs an origin, so a batch of ordinary meshes never pays for it. See
    /// [`Summary::origin_for_f32`](crate::Summary::origin_for_f32).
    ///
    /// Writing obeys it.
    pub fn batch_origin(mut self, choose: impl Fn() -> Option<[f64; 3]> + Send + Sync + 'static) -> Self {
        self.batch_origin = Some(Arc::new(choose));
        self
    }

    /// Overrides the guess of the scale on which vertex colours are written.
    ///
    /// Reading obeys it.
    pub fn color_scale(mut self, scale: ColorScale) -> Self {
        self.reading.color_scale = Some(scale);
        self
    }

    /// Leaves an attribute out of the result. Its lines are still checked.
    ///
    /// Reading, reshaping and writing obey it.
    pub fn without(mut self, attribute: Attribute) -> Self {
        self.reading.skipped.push(attribute);
        self
    }

    /// Makes the first warning an error.
    ///
    /// Every operation that gives warnings obeys it.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Drops bad statements with a warning instead of failing. A bad vertex keeps its slot, as NaN.
    ///
    /// A Wavefront input is then read twice, since only its end shows which indices are out of range; a pipe is first
    /// copied to a temporary file.
    ///
    /// Reading obeys it.
    pub fn skip_invalid(mut self, skip: bool) -> Self {
        self.reading.skip_invalid = skip;
        self
    }

    /// Fails a load whose arrays and names pass this size. A few megabytes of scratch a thread come on top.
    ///
    /// Reading obeys it.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.reading.memory_limit = Some(bytes);
        self
    }

    /// Calls `report` on the calling thread as the work advances, up to thousands of times a second.
    ///
    /// Every operation obeys it.
    pub fn on_progress(mut self, report: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.context.progress = Some(Arc::new(report));
        self
    }

    /// Stops the work with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) soon after `flag` is set.
    ///
    /// Every operation obeys it.
    pub fn cancel_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.context.cancel = Some(flag);
        self
    }

    /// The pose in which an OBJ8 input becomes a mesh.
    ///
    /// Reading obeys it.
    pub fn pose(mut self, pose: Pose) -> Self {
        self.pose = pose;
        self
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Options");
        shown.field("threads", &self.context.threads).field("backend", &self.backend).field("io", &self.input.io);
        shown.field("precision", &self.reading.precision).field("origin", &self.reading.origin).finish_non_exhaustive()
    }
}
