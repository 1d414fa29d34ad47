//! The command line.

mod assets;
mod preview;
mod reading;
mod reshaping;
mod values;
mod writing;

use std::path::PathBuf;

use clap::builder::TypedValueParser;
use clap::{Args, Parser, Subcommand, ValueHint};
use objrush::Format;

pub use self::preview::PreviewArguments;
use self::reading::Reading;
use self::reshaping::{Measuring, Reshaping};
use self::values::choice;
use self::writing::Writing;

/// Reads huge meshes at gigabytes a second, and converts and simplifies them
///
/// Input is recognised by content: OBJ, PLY, STL, OFF, point text, OBJ8 or a dump; plain, gzip, zstd or zip.
/// `-` is standard input.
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
  objrush convert survey.obj -o survey.glb
  objrush convert door.obj open.stl --dataref demo/door=1
  objrush convert models/ --out-dir out --to ply"
    )]
    Convert(ConvertArguments),
    /// Join meshes into one
    #[command(
        override_usage = "objrush merge [OPTIONS] IN... -o OUT",
        after_help = "Example:\n  objrush merge tiles/*.obj -o site.glb --simplify 500000"
    )]
    Merge(MergeArguments),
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
    pub measuring: Measuring,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Search {
    /// Search folders for these extensions too, such as zip,csv,txt; `all` is every one that can be a mesh
    #[arg(long, value_name = "EXTENSIONS", value_delimiter = ',', value_parser = extension)]
    pub include: Vec<String>,
}

#[derive(Args)]
pub struct CheckArguments {
    /// Files, or folders to search for meshes, compressed or not
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Print one JSON object a line, one line a file
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub search: Search,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct ConvertArguments {
    /// The input and the output, where `-` is a standard stream; or, with --out-dir, files and folders
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The output, in place of the second path
    #[arg(short, long, value_name = "OUT", conflicts_with = "out_dir")]
    pub output: Option<PathBuf>,
    /// The output format [default: from the output's extension]
    #[arg(long, value_name = "FORMAT", value_parser = format_word())]
    pub to: Option<(&'static str, Format)>,
    /// Convert every input into this folder, keeping the layout of input folders
    #[arg(long, value_name = "DIR", requires = "to", value_hint = ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,
    #[command(flatten)]
    pub search: Search,
    #[command(flatten)]
    pub reshaping: Reshaping,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct MergeArguments {
    /// The inputs, where `-` is standard input; without -o, the last path is the output and must be new
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The output, which may replace an existing file; `-` is standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The output format [default: from the output's extension]
    #[arg(long, value_name = "FORMAT", value_parser = format_word())]
    pub to: Option<(&'static str, Format)>,
    #[command(flatten)]
    pub reshaping: Reshaping,
    #[command(flatten)]
    pub writing: Writing,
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

/// An output format, with the word that named it.
fn format_word() -> impl TypedValueParser<Value = (&'static str, Format)> {
    choice(&[
        ("dump", Format::Dump),
        ("rush", Format::Dump),
        ("safetensors", Format::Dump),
        ("ply", Format::Ply),
        ("stl", Format::Stl),
        ("glb", Format::Glb),
        ("gltf", Format::Gltf),
        ("obj", Format::Obj),
        ("obj8", Format::Obj8),
    ])
}

fn extension(text: &str) -> Result<String, &'static str> {
    let word = text.trim().trim_start_matches('.');
    let is_extension = !word.is_empty() && word.chars().all(|own| own.is_ascii_alphanumeric());
    is_extension.then(|| word.to_ascii_lowercase()).ok_or("expected `all`, or extensions such as zip,csv")
}
