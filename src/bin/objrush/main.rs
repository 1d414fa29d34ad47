//! The `objrush` command. It uses the library's public API alone.

mod advice;
mod arguments;
mod batch;
mod bench;
mod check;
mod convert;
mod files;
mod info;
mod merge;
mod origins;
mod preview;
mod progress;
mod search;
mod signals;
mod terminal;
mod truncation;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use objrush::ErrorKind;

use crate::arguments::{Arguments, Command};
use crate::terminal::{Failure, Outcome};
use crate::truncation::watch;

fn main() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    match run(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Info(arguments) => watch([&arguments.file], || info::run(&arguments)),
        Command::Check(arguments) => check::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Merge(arguments) => merge::run(&arguments),
        Command::Preview(arguments) => watch([&arguments.input], || preview::run(&arguments)),
        Command::Bench(arguments) => watch([&arguments.file], || bench::run(&arguments)).map_err(with_load_advice),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "objrush", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Only `bench` must hold a whole mesh in memory.
fn with_load_advice(failure: Failure) -> Failure {
    match failure {
        Failure::Library(error) if error.kind() == ErrorKind::Memory => {
            Failure::Other(format!("{error}\n  help: `info` and `convert` do not hold the whole mesh in memory"))
        }
        failure => failure,
    }
}
