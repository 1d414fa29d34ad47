//! The options that say how an input is read.

use clap::Args;
use objrush::obj8::Pose;
use objrush::{Backend, ColorScale, InputFormat, Io, Options, Origin, Precision};

use super::assets::Assets;
use super::values::{finite, value};
use crate::signals;
use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// How many threads to work on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// The instruction set; an error if this CPU lacks it
    #[arg(long, default_value = "auto", value_parser = value(&[
        ("auto", Backend::Auto), ("scalar", Backend::Scalar), ("avx2", Backend::Avx2), ("avx512", Backend::Avx512),
        ("neon", Backend::Neon),
    ]))]
    pub backend: Backend,
    /// How a regular file is read
    #[arg(long, default_value = "auto", value_parser = value(&[("auto", Io::Auto), ("mmap", Io::Mmap), ("read", Io::Read)]))]
    io: Io,
    /// The input's format, where its content does not show it [default: by its extension]
    #[arg(long, value_name = "FORMAT")]
    from: Option<InputFormat>,
    /// The mesh to read from a zip archive that holds several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Point text: the columns' names, such as x,y,z,r,g,b,intensity; `_` passes one over
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,
    /// Of the positions; `auto` is f64 for a mesh far from 0, such as a survey, and f32 for any other
    #[arg(long, default_value = "auto", value_parser = value(&[
        ("auto", None), ("f32", Some(Precision::F32)), ("f64", Some(Precision::F64)),
    ]))]
    // Spelled in full, so that clap takes the whole `Option` from the parser.
    precision: std::option::Option<Precision>,
    /// Subtract a point from the positions, in f64, and record it in the output; `shared` is one `auto` for all inputs
    #[arg(long, value_name = "auto|shared|X,Y,Z", value_parser = origin, allow_hyphen_values = true)]
    origin: Option<OriginChoice>,
    /// The scale on which vertex colours are written
    #[arg(long, default_value = "auto", value_parser = ["auto", "1", "255", "65535"])]
    color_scale: String,
    /// Make a warning an error
    #[arg(long)]
    strict: bool,
    /// Drop bad statements with a warning instead of failing
    #[arg(long)]
    skip_invalid: bool,
    /// OBJ8: the level of detail, from 0 [default: the most detailed model]
    #[arg(long, value_name = "N")]
    lod: Option<usize>,
    /// OBJ8: the value of a dataref; repeatable [default: 0]
    #[arg(long, value_name = "NAME=VALUE", value_parser = dataref)]
    dataref: Vec<(String, f64)>,
    #[command(flatten)]
    assets: Assets,
}

#[derive(Clone, Copy)]
struct OriginChoice {
    origin: Origin,
    is_shared: bool,
}

impl Reading {
    /// Whether all inputs are to have one origin. The options then have [`Origin::Auto`], by which to find it.
    pub fn shares_origin(&self) -> bool {
        self.origin.is_some_and(|choice| choice.is_shared)
    }

    /// Sets up the threads and the signal handlers, and gives the library's options.
    pub fn start(&self) -> Result<Options, Failure> {
        let pose = self
            .dataref
            .iter()
            .fold(self.lod.into_iter().fold(Pose::new(), Pose::lod), |pose, (name, value)| pose.dataref(name, *value));
        let mut options = Options::new().backend(self.backend).io(self.io).pose(pose).cancel_flag(signals::install());
        options = options.strict(self.strict).skip_invalid(self.skip_invalid);
        options = self.precision.into_iter().fold(options, Options::precision);
        options = self.origin.into_iter().fold(options, |options, choice| options.origin(choice.origin));
        options = self.from.into_iter().fold(options, Options::input_format);
        options = self.entry.iter().fold(options, Options::entry);
        options = if self.columns.is_empty() { options } else { options.columns(&self.columns) };
        options = self.assets.apply(options)?;
        options = match self.color_scale.as_str() {
            "1" => options.color_scale(ColorScale::Unit),
            "255" => options.color_scale(ColorScale::Byte),
            "65535" => options.color_scale(ColorScale::Short),
            _ => options,
        };
        // Left to start on first use, the pool would panic where threads or address space are short.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into());
        // This thread works too, so one fewer is started.
        pool.use_current_thread()
            .build_global()
            .map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?;
        Ok(options)
    }
}

fn origin(text: &str) -> Result<OriginChoice, &'static str> {
    let point = || text.split(',').map(finite).collect::<Option<Vec<_>>>()?.try_into().ok();
    let origin = if matches!(text, "auto" | "shared") { Some(Origin::Auto) } else { point().map(Origin::At) };
    let choice = origin.map(|origin| OriginChoice { origin, is_shared: text == "shared" });
    choice.ok_or("expected `auto`, `shared`, or three numbers such as 612000,5432000,0")
}

fn dataref(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(name, value)| Some((name.to_owned(), finite(value)?)));
    parsed.filter(|(name, _)| !name.is_empty()).ok_or("expected a name, `=` and a number")
}
