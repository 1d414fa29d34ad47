//! The options that say how an input is read.

use clap::Args;
use objrush::obj8::Pose;
use objrush::{Backend, ColorScale, Crs, InputFormat, Io, Options, Origin, Precision};

use super::assets::AssetArguments;
use super::values::{choice, choice_or_auto, finite, listed};
use crate::signals;
use crate::terminal::Failure;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingArguments {
    /// How many threads to work on [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// The instruction set; an error if this CPU lacks it
    #[arg(long, default_value = "auto", value_parser = choice::<Backend>())]
    pub backend: Backend,
    /// How a regular file is read
    #[arg(long, default_value = "auto", value_parser = choice::<Io>())]
    io: Io,
    #[arg(long, value_name = "FORMAT", help = format!(
        "The input's format, where its content does not show it: {} [default: by its extension]",
        listed::<InputFormat>()
    ))]
    from: Option<InputFormat>,
    /// The mesh to read from a zip archive that holds several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Point text: the columns' names, such as x,y,z,r,g,b,intensity; `_` passes one over
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,
    /// The type of the positions; `auto` is f64 for a mesh far from 0, such as a survey, and f32 for any other
    #[arg(long, default_value = "auto", value_parser = choice_or_auto::<Precision>())]
    // With the full path of `Option`, clap takes the whole value from the parser, and does not make the flag optional.
    precision: std::option::Option<Precision>,
    /// Subtract a point from the positions, in f64, and record it in the output; `shared` is one `auto` for all inputs
    #[arg(long, value_name = "auto|shared|X,Y,Z", value_parser = origin, allow_hyphen_values = true)]
    origin: Option<OriginChoice>,
    /// The coordinate system that the input is in, such as EPSG:32632; nothing is reprojected
    #[arg(long, value_name = "SYSTEM")]
    crs: Option<Crs>,
    /// Do not take the origin and the system from a metadata.xml, coords.txt or _offset.xyz near the input
    #[arg(long)]
    ignore_offset_file: bool,
    /// The scale on which vertex colours are written
    #[arg(long, default_value = "auto", value_parser = choice_or_auto::<ColorScale>())]
    color_scale: std::option::Option<ColorScale>,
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
    assets: AssetArguments,
}

#[derive(Clone, Copy)]
struct OriginChoice {
    origin: Origin,
    is_shared: bool,
}

impl ReadingArguments {
    /// Whether all inputs are to have one origin.
    pub fn shares_origin(&self) -> bool {
        self.origin.is_some_and(|choice| choice.is_shared)
    }

    /// Sets up the threads and the signal handlers, and gives the library's options.
    pub fn start(&self) -> Result<Options, Failure> {
        let mut options = Options::new()
            .backend(self.backend)
            .io(self.io)
            .pose(self.pose())
            .ignore_offset_file(self.ignore_offset_file)
            .strict(self.strict)
            .skip_invalid(self.skip_invalid)
            .cancel_flag(signals::install());
        if let Some(precision) = self.precision {
            options = options.precision(precision);
        }
        if let Some(choice) = self.origin {
            options = options.origin(choice.origin);
        }
        if let Some(crs) = &self.crs {
            options = options.crs(crs.clone());
        }
        if let Some(scale) = self.color_scale {
            options = options.color_scale(scale);
        }
        if let Some(format) = self.from {
            options = options.input_format(format);
        }
        if let Some(name) = &self.entry {
            options = options.entry(name);
        }
        if !self.columns.is_empty() {
            options = options.columns(&self.columns);
        }
        options = self.assets.apply(options)?;
        // The pool is started here because one that starts on first use panics if the system refuses it a thread.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into());
        // This thread works too, so one fewer is started.
        pool.use_current_thread()
            .build_global()
            .map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?;
        Ok(options)
    }

    fn pose(&self) -> Pose {
        let mut pose = Pose::new();
        if let Some(level) = self.lod {
            pose = pose.lod(level);
        }
        for (name, value) in &self.dataref {
            pose = pose.dataref(name, *value);
        }
        pose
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
