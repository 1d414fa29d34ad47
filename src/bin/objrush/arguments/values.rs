//! Parsers that the groups of options share.

use std::fmt::Debug;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// One of these words, with its meaning.
pub fn choice<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = (&'static str, T)> {
    let words = PossibleValuesParser::new(choices.iter().map(|choice| choice.0));
    words.map(|word| *choices.iter().find(|choice| choice.0 == word).expect("clap admits only these words"))
}

pub fn value<T: Copy + Debug + Send + Sync + 'static>(
    choices: &'static [(&'static str, T)],
) -> impl TypedValueParser<Value = T> {
    choice(choices).map(|choice| choice.1)
}

pub fn finite(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}
