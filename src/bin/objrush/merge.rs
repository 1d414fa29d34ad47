//! `objrush merge`.

use std::path::{Path, PathBuf};

use crate::arguments::MergeArguments;
use crate::terminal::{Failure, Outcome, shown_path};
use crate::{convert, files, truncation};

pub fn run(arguments: &MergeArguments) -> Outcome {
    let (output, inputs) = output_and_inputs(arguments)?;
    if inputs.iter().filter(|input| files::is_stream(input)).count() > 1 {
        return Err(Failure::Usage("standard input can be read only once".into()));
    }
    let format = convert::output_format(arguments.to.as_ref(), output)?;
    let options =
        arguments.memory.apply(arguments.writing.apply(arguments.reshaping.apply(arguments.reading.start()?)))?;
    truncation::watch(inputs, || {
        files::write_to(output, options, |options, output| {
            options.merge(inputs.iter().map(|input| files::source(input)), output, format)
        })
    })
}

fn output_and_inputs(arguments: &MergeArguments) -> Result<(&PathBuf, &[PathBuf]), Failure> {
    match (&arguments.output, &arguments.paths[..]) {
        (Some(output), inputs) => Ok((output, inputs)),
        (None, [] | [_]) => Err(Failure::Usage("name the output with -o OUT".into())),
        // In `merge tiles/*.obj`, the last path is a tile and the output has been forgotten.
        (None, [.., last]) if is_existing_file(last) => Err(Failure::Usage(format!(
            "{0} exists, so it may be an input: name the output with -o OUT, or replace this file with -o {0}",
            shown_path(last)
        ))),
        (None, [inputs @ .., last]) => Ok((last, inputs)),
    }
}

fn is_existing_file(path: &Path) -> bool {
    // These lead to a regular file when the shell redirects a stream.
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|stream| path.starts_with(stream));
    !files::is_stream(path) && !is_descriptor && path.is_file()
}
