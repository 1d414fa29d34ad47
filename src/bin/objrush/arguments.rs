//! The command line.

use std::fmt::Debug;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueHint};
use objrush::obj8::Pose;
use objrush::{Backend, ColorScale, Format, Io, Options, Origin, Precision, View};

use crate::signals;
use crate::terminal::Failure;

/// Reads huge Wavefront OBJ and X-Plane OBJ8 meshes at gigabytes a second, and converts them
///
/// Input is recognised by content: OBJ, OBJ8 or a dump, plain, gzip or zstd. `-` is standard input.
/// The exit status is 0 on success, 1 for bad input or failed I/O, and 2 for bad usage.
#[derive(Parser)]
#[command(
    name = "objrush",
    version,
    after_help = "Examples:
  objrush info scan.obj
  objrush convert scan.obj.gz scan.glb
  objrush check models/
  objrush preview scan.obj preview.png"
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show counts, bounds, materials and warnings
    #[command(after_help = "Examples:\n  objrush info scan.obj\n  cat scan.obj | objrush info - --json")]
    Info(InfoArguments),
    /// Validate files, with one verdict for each
    #[command(after_help = "Examples:\n  objrush check scan.obj scan.rush\n  objrush check models/ --strict --json")]
    Check(CheckArguments),
    /// Convert to a dump, PLY, STL, glTF, OBJ or OBJ8
    #[command(
        override_usage = "objrush convert [OPTIONS] IN OUT\n       objrush convert [OPTIONS] IN... --out-dir DIR --to FORMAT",
        after_help = "Examples:
  objrush convert scan.obj scan.rush
  objrush convert survey.obj survey.glb --origin auto
  objrush convert door.obj open.stl --dataref demo/door=1
  objrush convert models/ --out-dir out --to ply"
    )]
    Convert(ConvertArguments),
    /// Draw a shaded picture
    #[command(after_help = "Example:\n  objrush preview scan.obj preview.png --view top --up z --size 1920x1080")]
    Preview(PreviewArguments),
    /// Time full loads of a file
    #[command(after_help = "Example:\n  objrush bench scan.obj --runs 5 --threads 2 --backend avx2")]
    Bench(BenchArguments),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(objrush completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct InfoArguments {
    /// The mesh
    pub file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct CheckArguments {
    /// Files, or folders to search for .obj, .rush and .safetensors files, compressed or not
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print one JSON object a line, one line a file
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct ConvertArguments {
    /// The input and the output, where `-` is a standard stream; or, with --out-dir, files and folders
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The output format [default: from the output's extension]
    #[arg(long, value_name = "FORMAT", value_parser = choice(&[
        ("dump", Format::Dump), ("rush", Format::Dump), ("safetensors", Format::Dump), ("ply", Format::Ply),
        ("stl", Format::Stl), ("glb", Format::Glb), ("gltf", Format::Gltf), ("obj", Format::Obj), ("obj8", Format::Obj8),
    ]))]
    pub to: Option<(&'static str, Format)>,
    /// Convert every input into this folder, keeping the layout of input folders
    #[arg(long, value_name = "DIR", requires = "to", value_hint = ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct PreviewArguments {
    /// The mesh
    #[arg(value_name = "FILE")]
    pub input: PathBuf,
    /// The picture
    #[arg(value_name = "OUT.png")]
    pub output: PathBuf,
    /// The side to look from
    #[arg(long, default_value = "corner", value_parser = value(&[
        ("corner", View::Corner), ("front", View::Front), ("back", View::Back), ("left", View::Left),
        ("right", View::Right), ("top", View::Top), ("bottom", View::Bottom),
    ]))]
    pub view: View,
    /// The axis that points up
    #[arg(long, default_value = "y", value_parser = ["y", "z"])]
    pub up: String,
    /// In pixels, up to 4096 a side
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1024x768", value_parser = size)]
    pub size: (u32, u32),
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct BenchArguments {
    /// The mesh
    pub file: PathBuf,
    /// How many times to load it
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: u32,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub reading: Reading,
}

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
    /// Of the positions [default: f32, or what a dump holds]
    #[arg(long, value_parser = value(&[("f32", Precision::F32), ("f64", Precision::F64)]))]
    precision: Option<Precision>,
    /// Subtract a point from the positions, in f64, and record it in the output
    #[arg(long, value_name = "auto|X,Y,Z", value_parser = origin, allow_hyphen_values = true)]
    origin: Option<Origin>,
    /// The scale on which vertex colours are written
    #[arg(long, default_value = "auto", value_parser = ["auto", "1", "255"])]
    color_scale: String,
    /// Where material libraries and textures are looked for [default: the input's folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    assets: Option<PathBuf>,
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
}

impl Reading {
    /// Sets up the threads and the signal handlers, and gives the library's options.
    pub fn start(&self) -> Result<Options, Failure> {
        let pose = self
            .dataref
            .iter()
            .fold(self.lod.into_iter().fold(Pose::new(), Pose::lod), |pose, (name, value)| pose.dataref(name, *value));
        let mut options = Options::new().backend(self.backend).io(self.io).pose(pose).cancel_flag(signals::install());
        options = options.strict(self.strict).skip_invalid(self.skip_invalid);
        options = self.precision.into_iter().fold(options, Options::precision);
        options = self.origin.into_iter().fold(options, Options::origin);
        options = self.assets.iter().fold(options, Options::assets);
        options = match self.color_scale.as_str() {
            "1" => options.color_scale(ColorScale::Unit),
            "255" => options.color_scale(ColorScale::Byte),
            _ => options,
        };
        // Left to start on first use, the pool would panic where threads or address space are short.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into()).build_global();
        pool.map_err(|error| Failure::Other(format!("cannot start threads: {error}")))?;
        Ok(options)
    }
}

/// One of these words, with its meaning.
fn choice<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = (&'static str, T)> {
    let words = PossibleValuesParser::new(choices.iter().map(|choice| choice.0));
    words.map(|word| *choices.iter().find(|choice| choice.0 == word).expect("clap admits only these words"))
}

fn value<T: Copy + Debug + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    choice(choices).map(|choice| choice.1)
}

fn finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn origin(text: &str) -> Result<Origin, &'static str> {
    let point = || text.split(',').map(finite).collect::<Option<Vec<_>>>()?.try_into().ok();
    if text == "auto" {
        Ok(Origin::Auto)
    } else {
        point().map(Origin::At).ok_or("expected `auto`, or three numbers such as 612000,5432000,0")
    }
}

fn dataref(text: &str) -> Result<(String, f64), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(name, value)| Some((name.to_owned(), finite(value)?)));
    parsed.filter(|(name, _)| !name.is_empty()).ok_or("expected a name, `=` and a number")
}

fn size(text: &str) -> Result<(u32, u32), &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=4096).contains(side));
    text.split_once('x')
        .and_then(|(width, height)| side(width).zip(side(height)))
        .ok_or("expected a size such as 1024x768, up to 4096 a side")
}
