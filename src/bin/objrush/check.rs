//! `objrush check`.

use std::path::Path;

use objrush::{Error, ErrorKind, Summary};
use serde_json::json;

use crate::arguments::CheckArguments;
use crate::files;
use crate::terminal::{self, Outcome, counted, shown, shown_path};

pub fn run(arguments: &CheckArguments) -> Outcome {
    let (options, mut failed) = (arguments.reading.start()?, 0);
    let entries = files::expand(&arguments.files, None)?;
    // Only the verdict waits for its turn to be printed, not the summary and what it holds.
    let check = |index: usize, options: &objrush::Options| {
        let (path, result) = (&entries[index].path, options.check(files::source(&entries[index].path)));
        let verdict = if arguments.json { json_verdict(path, &result) } else { verdict(&shown_path(path), &result) };
        (verdict + "\n", result.map(|summary| summary.warnings().to_vec()))
    };
    files::for_each(&entries, options, check, |_, (verdict, result)| {
        match result {
            Ok(warnings) => terminal::warn(&warnings),
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error.into()),
            Err(error) => {
                failed += 1;
                terminal::note(&format!("error: {error}"));
            }
        }
        terminal::print(&verdict)
    })?;
    files::conclude(failed, entries.len())
}

fn verdict(name: &str, result: &objrush::Result<Summary>) -> String {
    let summary = match result {
        Ok(summary) => summary,
        Err(error) => return format!("{name}: failed ({})", error.message()),
    };
    let (counts, defects) = (summary.counts(), summary.defects().cloned().unwrap_or_default());
    let flaws = [
        (defects.degenerate_faces, "degenerate face"),
        (defects.unused_vertices, "unused vertex"),
        (summary.warnings().len() as u64, "warning"),
    ];
    let mut parts = vec![counted(counts.positions, "position"), counted(counts.faces, "face")];
    parts.extend(flaws.into_iter().filter(|&(count, _)| count > 0).map(|(count, noun)| counted(count, noun)));
    parts.extend(defects.missing_textures.iter().map(|path| format!("missing texture {}", shown(path))));
    format!("{name}: ok ({})", parts.join(", "))
}

fn json_verdict(path: &Path, result: &objrush::Result<Summary>) -> String {
    // JSON allows some control characters raw, but a terminal would act on them.
    let escaped = |own: char| if own.is_control() { format!("\\u{:04x}", own as u32) } else { own.into() };
    let name: String = json!(path.to_string_lossy()).to_string().chars().map(escaped).collect();
    match result {
        Ok(summary) => format!(r#"{{"file":{},"ok":true,"error":null,{}"#, name, &summary.to_json()[1..]),
        Err(error) => format!(r#"{{"file":{},"ok":false,"error":{}}}"#, name, error_json(error)),
    }
}

fn error_json(error: &Error) -> serde_json::Value {
    json!({
        "kind": error.kind().name(), "message": error.message(), "file": error.file(), "line": error.line(),
        "column": error.column(), "excerpt": error.excerpt(), "help": error.help(),
    })
}
