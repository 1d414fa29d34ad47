//! Writes a generated file, and prints what a reader must find in it.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use data_gen::{Style, generate, parse_size};

/// Writes a seeded OBJ file, and prints its counts and checksums as JSON
#[derive(Parser)]
struct Arguments {
    style: Style,
    /// Such as 50KB or 20GB
    #[arg(value_parser = parse_size)]
    size: u64,
    output: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> ExitCode {
    let Arguments { style, size, output, seed } = Arguments::parse();
    match File::create(&output)
        .and_then(|file| generate(style, size, seed, &mut BufWriter::with_capacity(8 << 20, file)))
    {
        Ok(expected) => println!("{}", expected.to_json()),
        Err(error) => {
            eprintln!("error: cannot write {}: {error}", output.display());
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
