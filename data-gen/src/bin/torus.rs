//! Writes the rippled torus.

use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use data_gen::{Torus, parse_size};

/// Writes a closed, rippled torus as OBJ, and prints its number of triangles
#[derive(Parser)]
struct Arguments {
    /// About how many triangles, such as 24M
    #[arg(value_parser = parse_size)]
    triangles: u64,
    output: PathBuf,
    /// Put the vertices and the triangles in no spatial order
    #[arg(long)]
    shuffled: bool,
}

fn main() -> ExitCode {
    let Arguments { triangles, output, shuffled } = Arguments::parse();
    let torus = Torus::new(triangles, shuffled);
    if let Err(error) = File::create(&output).and_then(|mut file| torus.write(&mut file)) {
        eprintln!("error: cannot write {}: {error}", output.display());
        return ExitCode::FAILURE;
    }
    println!("{}", torus.triangle_count());
    ExitCode::SUCCESS
}
