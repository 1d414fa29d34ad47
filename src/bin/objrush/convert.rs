//! `objrush convert`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use objrush::{BatchInput, BatchOutput, Format, Options, Origin, OutputConflict, Summary};

use crate::arguments::{ConvertArguments, NamedFormat, joined_with_or, output_extensions};
use crate::origins::Origins;
use crate::terminal::{self, Failure, Outcome, shown_path};
use crate::{batch, files, search, truncation};

pub fn run(arguments: &ConvertArguments) -> Outcome {
    match (&arguments.out_dir, &arguments.to, &arguments.paths[..], &arguments.output) {
        (Some(folder), Some(to), ..) => convert_many(arguments, folder, to),
        (_, _, [input, output], None) | (_, _, [input], Some(output)) if !input.is_dir() => {
            truncation::watch([input], || convert_one(arguments, input, output))
        }
        _ => Err(Failure::Usage("give one input file and one output, or use --out-dir DIR --to FORMAT".into())),
    }
}

fn start(arguments: &ConvertArguments) -> Result<Options, Failure> {
    arguments.memory.apply(arguments.writing.apply(arguments.reshaping.apply(arguments.reading.start()?)))
}

/// The format that `--to` or the output's name asks for.
pub fn output_format(to: Option<&NamedFormat>, output: &Path) -> Result<Format, Failure> {
    let Some(format) = to.map(|to| to.format).or(Format::from_path(output)) else {
        let extensions: Vec<String> = output_extensions().iter().map(|extension| format!(".{extension}")).collect();
        return Err(Failure::Usage(format!(
            "cannot tell the format of {}: end its name in {}, or pass --to",
            shown_path(output),
            joined_with_or(&extensions)
        )));
    };
    if files::is_stream(output) && format.is_folder() {
        return Err(Failure::Usage(format!("{format} is a folder, so it cannot go to standard output")));
    }
    if files::is_stream(output) && matches!(format, Format::Gltf | Format::Obj | Format::Obj8) {
        return Err(Failure::Usage(format!("{format} refers to files beside it, so it cannot go to standard output")));
    }
    Ok(format)
}

fn convert_one(arguments: &ConvertArguments, input: &Path, output: &Path) -> Outcome {
    let format = output_format(arguments.to.as_ref(), output)?;
    files::write_to(output, start(arguments)?, |options, output| options.convert(files::source(input), output, format))
}

fn convert_many(arguments: &ConvertArguments, folder: &Path, to: &NamedFormat) -> Outcome {
    let mut options = start(arguments)?;
    let inputs = search::expand(&arguments.paths, &arguments.search.include, Some(folder))?;
    let outputs = objrush::plan_outputs(&inputs, folder, &to.name)?;
    // While one input is converted, any other may be read for the origin that they share.
    let failed = truncation::watch(inputs.iter().map(|input| &input.path), || {
        if inputs.len() > 1 {
            options = for_batch(options, &inputs, &outputs, arguments.reading.shares_origin())?;
        }
        convert_planned(&inputs, &outputs, to.format, &options)
    })?;
    batch::conclude(failed, inputs.len())
}

/// Adds to the options what each conversion must know of the other inputs.
fn for_batch(
    mut options: Options,
    inputs: &[BatchInput],
    outputs: &[BatchOutput],
    shares_origin: bool,
) -> Result<Options, Failure> {
    // Only a regular file can be read twice.
    let is_regular = |input: &&BatchInput| !files::is_stream(&input.path) && input.path.is_file();
    let regular: Vec<BatchInput> = inputs.iter().filter(is_regular).cloned().collect();
    let paths = || regular.iter().map(|input| &input.path);
    if shares_origin && let Some(origin) = options.shared_origin(paths())? {
        options = options.origin(Origin::At(origin));
    }
    options = options.batch_origin_of(paths());
    // Finding the libraries and textures means reading every input, which is needless if no output replaces a file.
    if outputs.iter().any(|output| output.path.exists()) {
        let mut spared: BTreeSet<PathBuf> = inputs.iter().map(|input| input.path.clone()).collect();
        let named_files = |index: usize, options: &Options| Ok(options.named_files(&regular[index].path)?);
        batch::for_each(&regular, &options, named_files, |_, named| {
            // A bad input is reported later, when it is converted.
            spared.extend(named.unwrap_or_default());
            Ok(())
        })?;
        options = options.spare(spared);
    }
    Ok(options)
}

/// Prints a verdict for each input, and returns how many failed.
fn convert_planned(
    inputs: &[BatchInput],
    outputs: &[BatchOutput],
    format: Format,
    options: &Options,
) -> Result<usize, Failure> {
    let convert = |index: usize, options: &Options| {
        let summary = convert_entry(inputs, index, &outputs[index], format, options)?;
        Ok((summary.warnings().to_vec(), summary.bounds().is_some(), summary.origin()))
    };
    let mut failed = 0;
    let mut origins = Origins::default();
    batch::for_each(inputs, options, convert, |index, result| {
        let verdict = match result {
            Ok((warnings, has_positions, origin)) => {
                if has_positions {
                    origins.add(origin, &inputs[index].path);
                }
                terminal::warn(&warnings);
                format!("ok ({})", shown_path(&outputs[index].path))
            }
            Err(failure) => {
                failed += 1;
                failure.report();
                "failed".to_owned()
            }
        };
        terminal::print(&format!("{}: {verdict}\n", shown_path(&inputs[index].path)))
    })?;
    origins.warn_if_different();
    Ok(failed)
}

fn convert_entry(
    inputs: &[BatchInput],
    index: usize,
    output: &BatchOutput,
    format: Format,
    options: &Options,
) -> Result<Summary, Failure> {
    let input = &inputs[index].path;
    if let Some(conflict) = output.conflict {
        let problem = match conflict {
            OutputConflict::ReplacesInput => "would replace an input".to_owned(),
            OutputConflict::SameAs(earlier) => format!("is also that of {}", shown_path(&inputs[earlier].path)),
        };
        let (input, output) = (shown_path(input), shown_path(&output.path));
        return Err(Failure::Other(format!("{input}: its output {output} {problem}")));
    }
    if let Some(parent) = output.path.parent() {
        std::fs::create_dir_all(parent)
            .map_err(|error| Failure::Other(format!("cannot create {}: {error}", shown_path(parent))))?;
    }
    Ok(options.convert(files::source(input), &output.path, format)?)
}
