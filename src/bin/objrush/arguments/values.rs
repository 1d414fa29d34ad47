//! Parsers that the groups of options share. The words that they accept come from the library's enums.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use objrush::{Choice, Format, InputFormat};

fn names<T: Choice>() -> impl Iterator<Item = &'static str> {
    T::ALL.iter().map(|value| value.name())
}

/// Parses the name of one of an enum's values.
pub fn choice<T: Choice>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names::<T>()).try_map(|name| name.parse::<T>())
}

/// Like [`choice`], and parses `auto` as `None`.
pub fn choice_or_auto<T: Choice>() -> impl TypedValueParser<Value = Option<T>> {
    PossibleValuesParser::new(["auto"].into_iter().chain(names::<T>())).map(|name| name.parse::<T>().ok())
}

/// An output format, and the word that named it, which decides the extension of a batch's outputs.
#[derive(Clone)]
pub struct NamedFormat {
    pub format: Format,
    pub name: String,
}

/// The extensions that an output can have, without the dot.
pub fn output_extensions() -> Vec<&'static str> {
    let mut extensions = InputFormat::Dump.extensions().to_vec();
    for extension in Format::ALL.iter().map(|format| format.extension()) {
        if !extensions.contains(&extension) {
            extensions.push(extension);
        }
    }
    extensions
}

/// Parses the name or the extension of an output format.
pub fn output_format() -> impl TypedValueParser<Value = NamedFormat> {
    let mut words: Vec<&str> = names::<Format>().collect();
    for extension in output_extensions() {
        if !words.contains(&extension) {
            words.push(extension);
        }
    }
    PossibleValuesParser::new(words).try_map(|name| name.parse().map(|format| NamedFormat { format, name }))
}

/// An enum's names for a help text: `a, b or c`.
pub fn listed<T: Choice>() -> String {
    joined_with_or(&names::<T>().collect::<Vec<_>>())
}

pub fn joined_with_or(words: &[impl std::borrow::Borrow<str>]) -> String {
    match words {
        [others @ .., last] if !others.is_empty() => format!("{} or {}", others.join(", "), last.borrow()),
        _ => words.concat(),
    }
}

pub fn finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
