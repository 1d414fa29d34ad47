//! `objrush check`.

use std::path::Path;

use objrush::{Options, Summary};
use serde_json::{Value, json};

use crate::arguments::CheckArguments;
use crate::terminal::{self, Failure, Outcome, counted, shown, shown_path};
use crate::{advice, batch, files, search};

pub fn run(arguments: &CheckArguments) -> Outcome {
    let options = arguments.memory.apply(arguments.reading.start()?)?;
    let inputs = search::expand(&arguments.files, &arguments.search.include, None)?;
    // A summary can be large, so it becomes text before it waits for the earlier files to be printed.
    let check = |index: usize, options: &Options| {
        let path = &inputs[index].path;
        let summary = options.check(files::source(path))?;
        let verdict = if arguments.json { json_verdict(path, &summary) } else { verdict(path, &summary) };
        Ok((verdict, summary.warnings().to_vec()))
    };
    let mut failed = 0;
    batch::for_each(&inputs, &options, check, |index, result| {
        let verdict = match result {
            Ok((verdict, warnings)) => {
                terminal::warn(&warnings);
                verdict
            }
            Err(failure) => {
                failed += 1;
                let verdict = failure_verdict(&inputs[index].path, &failure, arguments.json);
                failure.report();
                verdict
            }
        };
        terminal::print(&(verdict + "\n"))
    })?;
    batch::conclude(failed, inputs.len())
}

fn verdict(path: &Path, summary: &Summary) -> String {
    let counts = summary.counts();
    let defects = summary.defects().cloned().unwrap_or_default();
    let flaws = [
        (defects.degenerate_faces, "degenerate face"),
        (defects.unused_vertices, "unused vertex"),
        (summary.warnings().len() as u64, "warning"),
    ];
    let mut parts = vec![counted(counts.positions, "position"), counted(counts.faces, "face")];
    parts.extend(flaws.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)));
    parts.extend(defects.missing_textures.iter().map(|path| format!("missing texture {}", shown(path))));
    format!("{}: ok ({})", shown_path(path), parts.join(", "))
}

/// JSON allows some control characters raw, but a terminal would act on them.
fn one_line(object: &Value) -> String {
    let escaped = |character: char| {
        if character.is_control() { format!("\\u{:04x}", character as u32) } else { character.into() }
    };
    object.to_string().chars().map(escaped).collect()
}

fn json_verdict(path: &Path, summary: &Summary) -> String {
    let verdict = one_line(&json!({"file": path.to_string_lossy(), "ok": true, "error": null}));
    // The two objects are joined as text: parsed into values, a million materials would take a gigabyte.
    format!("{},{}", &verdict[..verdict.len() - 1], &summary.to_json()[1..])
}

fn failure_verdict(path: &Path, failure: &Failure, as_json: bool) -> String {
    let of_input = |message: &str| {
        json!({
            "kind": "io", "message": message, "file": shown_path(path), "line": null, "column": null, "excerpt": null,
            "help": null,
        })
    };
    let error = match failure {
        Failure::Library(error) => json!({
            "kind": error.kind().name(), "message": error.message(), "file": error.file(), "line": error.line(),
            "column": error.column(), "excerpt": error.excerpt(), "help": advice::help(error),
        }),
        Failure::Input { message, .. } => of_input(message),
        Failure::Usage(message) | Failure::Other(message) => of_input(message),
    };
    if as_json {
        return one_line(&json!({"file": path.to_string_lossy(), "ok": false, "error": error}));
    }
    format!("{}: failed ({})", shown_path(path), error["message"].as_str().unwrap_or_default())
}
