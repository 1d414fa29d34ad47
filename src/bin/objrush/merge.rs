//! `objrush merge`.

use crate::arguments::MergeArguments;
use crate::terminal::{Failure, Outcome, shown_path};
use crate::{convert, files, truncation};

pub fn run(arguments: &MergeArguments) -> Outcome {
    let (output, inputs) = arguments.paths.split_last().expect("clap demands two paths");
    if let Some(folder) = inputs.iter().find(|input| input.is_dir()) {
        return Err(Failure::Usage(format!("{} is a folder: name the files in it", shown_path(folder))));
    }
    if inputs.iter().filter(|input| files::is_stream(input)).count() > 1 {
        return Err(Failure::Usage("standard input can be read only once".into()));
    }
    let format = convert::output_format(arguments.to, output)?;
    let options = arguments.writing.apply(arguments.reshaping.apply(arguments.reading.start()?)?)?;
    truncation::watch(inputs, || {
        files::write_to(output, options, |options, output| {
            options.merge(inputs.iter().map(|input| files::source(input)), output, format)
        })
    })
}
