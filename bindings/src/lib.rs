//! What the packages for Python, C and JavaScript share. It uses only the public API of objrush.
//!
//! A package turns each argument into JSON, checks with [`Call::check`] that the call obeys its keyword, and applies it
//! with [`set_keyword`].

mod argument;
mod arrays;
mod calls;
mod keywords;
mod materials;

pub use serde_json;

pub use self::argument::{Argument, Refusal, names};
pub use self::arrays::{DumpArray, batch_arrays, dump_arrays};
pub use self::calls::Call;
pub use self::keywords::{KEYWORDS, Keyword, related_keywords, set_keyword};
pub use self::materials::material_from_json;
