//! Lexical rules that the text formats share.

pub(crate) mod fields;
pub(crate) mod grouping;
pub(crate) mod holes;
pub(crate) mod lines;
pub(crate) mod numbers;
pub(crate) mod printable;
pub(crate) mod statements;
