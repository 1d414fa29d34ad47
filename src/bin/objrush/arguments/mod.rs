//! The command line.

mod assets;
mod memory;
mod preview;
mod reading;
mod reshaping;
mod values;
mod writing;

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};
use objrush::{Format, InputFormat};

use self::memory::MemoryArguments;
pub use self::preview::PreviewArguments;
use self::reading::ReadingArguments;
use self::reshaping::{MeasuringArguments, ReshapingArguments};
pub use self::values::{NamedFormat, joined_with_or, output_extensions};
use self::values::{listed, output_format};
use self::writing::WritingArguments;

const ABOUT: &str = "Reads huge meshes at gigabytes a second, and converts and simplifies them";

fn long_about() -> String {
    format!(
        "{ABOUT}\n\nAn input is recognised by its content. Its format is {}, and it may be compressed with gzip, zstd \
         or zip. `-` is standard input. The exit status is 0 on success, 1 for bad input or failed I/O, and 2 for bad \
         usage.",
        listed::<InputFormat>()
    )
}

#[derive(Parser)]
#[command(
    name = "objrush",
    version,
    about = ABOUT,
    long_about = long_about(),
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
    #[command(
        about = format!("Convert to {}", listed::<Format>()),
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
        after_help = "Example:\n  objrush merge tiles/ -o site.glb --simplify 500000"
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
    pub measuring: MeasuringArguments,
    #[command(flatten)]
    pub memory: MemoryArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
}

#[derive(Args)]
pub struct SearchArguments {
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
    pub search: SearchArguments,
    #[command(flatten)]
    pub memory: MemoryArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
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
    #[arg(long, value_name = "FORMAT", value_parser = output_format())]
    pub to: Option<NamedFormat>,
    /// Convert every input into this folder, keeping the layout of input folders
    #[arg(long, value_name = "DIR", requires = "to", value_hint = ValueHint::DirPath)]
    pub out_dir: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchArguments,
    #[command(flatten)]
    pub reshaping: ReshapingArguments,
    #[command(flatten)]
    pub writing: WritingArguments,
    #[command(flatten)]
    pub memory: MemoryArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
}

#[derive(Args)]
pub struct MergeArguments {
    /// Files, or folders or zips of tiles, where `-` is standard input; without -o, the last path is the output and must be new
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The output, which may replace an existing file; `-` is standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// The output format [default: from the output's extension]
    #[arg(long, value_name = "FORMAT", value_parser = output_format())]
    pub to: Option<NamedFormat>,
    #[command(flatten)]
    pub reshaping: ReshapingArguments,
    #[command(flatten)]
    pub writing: WritingArguments,
    #[command(flatten)]
    pub memory: MemoryArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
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
    pub reading: ReadingArguments,
}

fn extension(text: &str) -> Result<String, &'static str> {
    let word = text.trim().trim_start_matches('.');
    if word.is_empty() || !word.chars().all(|character| character.is_ascii_alphanumeric()) {
        return Err("expected `all`, or extensions such as zip,csv");
    }
    Ok(word.to_ascii_lowercase())
}
