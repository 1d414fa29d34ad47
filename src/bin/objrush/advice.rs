//! Adds to the library's errors and warnings the flags that could help.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use clap::CommandFactory;
use objrush::{Error, ErrorKind, Warning};

use crate::arguments::Arguments;

static FLAGS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let command = Arguments::command();
    let arguments = command.get_subcommands().flat_map(clap::Command::get_arguments);
    arguments.filter_map(|argument| argument.get_long().map(str::to_owned)).collect()
});

/// The flag for a method of `Options`, if the command has one.
fn flag(method: &str) -> Option<String> {
    let spelled = match method {
        "backend" => "backend auto",
        "input_format" => "from",
        "io" => "io read",
        "origin" => "origin auto",
        "pose" => "dataref",
        "precision" => "precision auto",
        _ => return FLAGS.get(&method.replace('_', "-")).map(|name| format!("--{name}")),
    };
    Some(format!("--{spelled}"))
}

fn flags(methods: &[&str]) -> Option<String> {
    let flags: Vec<String> = methods.iter().copied().filter_map(flag).collect();
    if flags.is_empty() { None } else { Some(flags.join(" or ")) }
}

/// What the command adds to the library's help.
fn addition(error: &Error) -> Option<String> {
    match (flags(error.related_options()), error.help()) {
        (Some(flags), Some(_)) => Some(format!(" ({flags})")),
        (Some(flags), None) => Some(format!("see {flags}")),
        (None, None) if error.kind() == ErrorKind::Memory && rayon::current_num_threads() > 1 => {
            Some("each thread has working memory of its own, so fewer need less (--threads)".into())
        }
        (None, _) => None,
    }
}

pub fn help(error: &Error) -> Option<String> {
    let help = error.help().unwrap_or_default().to_owned() + &addition(error).unwrap_or_default();
    if help.is_empty() { None } else { Some(help) }
}

pub fn error(error: &Error) -> String {
    // An error displays its help last, so the addition can continue that line.
    match (addition(error), error.help()) {
        (Some(addition), Some(_)) => format!("{error}{addition}"),
        (Some(addition), None) => format!("{error}\n  help: {addition}"),
        (None, _) => error.to_string(),
    }
}

pub fn warning(warning: &Warning) -> String {
    match flags(warning.related_options()) {
        Some(flags) => format!("warning: {warning} (see {flags})"),
        None => format!("warning: {warning}"),
    }
}
