//! Lexical rules that the text formats share.

pub(crate) mod choice;
pub(crate) mod decimal;
pub(crate) mod fields;
pub(crate) mod grouping;
pub(crate) mod lines;
mod locate;
pub(crate) mod nul_runs;
pub(crate) mod numbers;
pub(crate) mod powers;
pub(crate) mod spelling;
pub(crate) mod statements;
