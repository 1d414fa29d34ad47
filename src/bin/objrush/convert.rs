//! `objrush convert`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use objrush::{Format, Options};

use crate::arguments::ConvertArguments;
use crate::search::{self, Entry};
use crate::survey::{self, Origins};
use crate::terminal::{self, Failure, Outcome, shown_path};
use crate::{batch, files, truncation};

pub fn run(arguments: &ConvertArguments) -> Outcome {
    match (&arguments.out_dir, arguments.to, &arguments.paths[..], &arguments.output) {
        (Some(folder), Some((word, format)), ..) => {
            convert_many(arguments, folder, format, if word == "safetensors" { word } else { format.extension() })
        }
        (_, _, [input, output], None) | (_, _, [input], Some(output)) if !input.is_dir() => {
            truncation::watch(&[input], || convert_one(arguments, input, output))
        }
        _ => Err(Failure::Usage("give one input file and one output, or use --out-dir DIR --to FORMAT".into())),
    }
}

fn start(arguments: &ConvertArguments) -> Result<Options, Failure> {
    arguments.writing.apply(arguments.reshaping.apply(arguments.reading.start()?)?)
}

/// The format that `--to` or the output's name asks for.
pub fn output_format(to: Option<(&str, Format)>, output: &Path) -> Result<Format, Failure> {
    let Some(format) = to.map(|(_, format)| format).or(Format::from_path(output)) else {
        let known = ".rush, .safetensors, .ply, .stl, .glb, .gltf or .obj";
        return Err(Failure::Usage(format!(
            "cannot tell the format of {}: end its name in {known}, or pass --to",
            shown_path(output)
        )));
    };
    if files::is_stream(output) && matches!(format, Format::Gltf | Format::Obj | Format::Obj8) {
        return Err(Failure::Usage(format!("{format} refers to files beside it, so it cannot go to standard output")));
    }
    Ok(format)
}

fn convert_one(arguments: &ConvertArguments, input: &Path, output: &Path) -> Outcome {
    let format = output_format(arguments.to, output)?;
    files::write_to(output, start(arguments)?, |options, output| options.convert(files::source(input), output, format))
}

fn convert_many(arguments: &ConvertArguments, folder: &Path, format: Format, extension: &str) -> Outcome {
    let mut options = start(arguments)?;
    let entries = search::expand(&arguments.paths, &arguments.search.include, Some(folder))?;
    let outputs: Vec<PathBuf> = entries
        .iter()
        .map(|entry| folder.join(search::uncompressed(&entry.relative).with_extension(extension)))
        .collect();
    let clashes = clashes(&entries, &outputs);
    if entries.len() > 1 && arguments.reading.shares_origin() {
        options = survey::share_origin(&entries, options)?;
    }
    if entries.len() > 1 {
        options = survey::with_batch_origin(&entries, options);
    }
    // Finding what the inputs name means reading them all, which is needless if there is nothing to replace.
    if entries.len() > 1 && outputs.iter().any(|output| output.exists()) {
        let named = survey::named_files(&entries, &options)?;
        options = options.spare(named.into_iter().chain(entries.iter().map(|entry| entry.path.clone())));
    }
    let convert = |index: usize, options: &Options| {
        let input = &entries[index].path;
        let output = &outputs[index];
        if let Some(clash) = clashes.get(&index) {
            return Err(Failure::Other(format!("{}: its output {} {clash}", shown_path(input), shown_path(output))));
        }
        let parent = output.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent)
            .map_err(|error| Failure::Other(format!("cannot create {}: {error}", shown_path(parent))))?;
        let summary = options.convert(files::source(input), output, format)?;
        Ok((summary.warnings().to_vec(), Origins::of(&summary)))
    };
    let mut failed = 0;
    let mut origins = Origins::default();
    batch::for_each(&entries, &options, convert, |index, result| {
        let verdict = match result {
            Ok((warnings, origin)) => {
                origin.into_iter().for_each(|origin| origins.add(origin, &entries[index]));
                terminal::warn(&warnings);
                format!("ok ({})", shown_path(&outputs[index]))
            }
            Err(failure) => {
                failed += 1;
                failure.report();
                "failed".to_owned()
            }
        };
        terminal::print(&format!("{}: {verdict}\n", shown_path(&entries[index].path)))
    })?;
    origins.warn();
    batch::conclude(failed, entries.len())
}

/// The inputs whose output an earlier one has taken, or is itself an input.
fn clashes(entries: &[Entry], outputs: &[PathBuf]) -> HashMap<usize, String> {
    let inputs: HashSet<PathBuf> = entries.iter().filter_map(|entry| entry.path.canonicalize().ok()).collect();
    // The usual file systems of these two ignore letter case.
    let folds_case = cfg!(any(windows, target_os = "macos"));
    let key =
        |output: &PathBuf| if folds_case { output.to_string_lossy().to_lowercase().into() } else { output.clone() };
    let mut owners = HashMap::<PathBuf, usize>::new();
    let clash = |(index, output): (usize, &PathBuf)| match *owners.entry(key(output)).or_insert(index) {
        _ if output.canonicalize().is_ok_and(|real| inputs.contains(&real)) => {
            Some((index, "would replace an input".to_owned()))
        }
        owner if owner != index => Some((index, format!("is also that of {}", shown_path(&entries[owner].path)))),
        _ => None,
    };
    outputs.iter().enumerate().filter_map(clash).collect()
}
