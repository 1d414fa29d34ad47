//! The `objrush` command. It uses the library's public API alone.

mod arguments;
mod bench;
mod check;
mod convert;
mod files;
mod info;
mod progress;
mod signals;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use objrush::Preview;

use crate::arguments::{Arguments, Command, PreviewArguments};
use crate::terminal::{Failure, Outcome};

fn main() -> ExitCode {
    let Arguments { command } = Arguments::parse();
    match run(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Info(arguments) => info::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Preview(arguments) => preview(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "objrush", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))
        }
    }
}

fn preview(arguments: &PreviewArguments) -> Outcome {
    if arguments.output.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("png")) {
        return Err(Failure::Usage("a preview is a PNG, so its name must end in .png".into()));
    }
    let (options, (width, height)) = (arguments.reading.start()?, arguments.size);
    let preview = Preview::new().size(width, height).view(arguments.view).z_up(arguments.up == "z");
    files::write_to(&arguments.output, options, |options, output| {
        options.preview(files::source(&arguments.input), output, &preview)
    })
}
