//! Generates OBJ files in the styles of real exporters, with the counts and checksums that a reader must find.
//!
//! The mesh is a strip of seeded terrain. Expected values come from `str::parse` on the text, so they owe nothing to
//! the reader under test. The same style, size and seed give the same bytes on any number of threads.

mod digits;
mod layout;
mod page;
mod style;
mod terrain;
mod torus;

use std::io::{self, Write};

use rayon::prelude::*;

use crate::layout::Layout;
pub use crate::page::Expected;
use crate::page::Page;
pub use crate::style::Style;
pub use crate::torus::Torus;

/// Writes about `bytes` of text to `out`.
pub fn generate(style: Style, bytes: u64, seed: u64, out: &mut (impl Write + Send)) -> io::Result<Expected> {
    let (layout, mut expected) = (Layout::sized(style, bytes, seed), Expected::default());
    let (pages, step) = (layout.pages(), 32 * rayon::current_num_threads());
    let mut ready = Vec::<Page>::new();
    // One batch of pages is written while the next is formatted.
    for first in (0..pages + step).step_by(step) {
        let format = || (first..pages.min(first + step)).into_par_iter().map(|page| layout.page(page)).collect();
        let (next, written) = rayon::join(format, || ready.iter().try_for_each(|page| out.write_all(&page.text)));
        written?;
        ready.iter().for_each(|page| expected.append(page));
        ready = next;
    }
    out.flush().map(|()| expected)
}

/// About `bytes` of text, in memory.
pub fn generate_in_memory(style: Style, bytes: u64, seed: u64) -> (Vec<u8>, Expected) {
    let mut text = Vec::new();
    let expected = generate(style, bytes, seed, &mut text).expect("writing to memory cannot fail");
    (text, expected)
}

/// Reads a size such as `50KB`, `1.5GB` or `4096`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["", "K", "M", "G", "T"].iter().position(|prefix| unit.to_uppercase().trim_end_matches('B') == *prefix);
    match (number.parse::<f64>(), power) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * 1000f64.powi(power as i32)) as u64),
        _ => Err(format!("`{text}` is not a size such as 50KB or 1GB")),
    }
}
