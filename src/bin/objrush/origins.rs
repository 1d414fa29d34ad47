//! Warns when the outputs of a batch have different origins, and so do not line up.

use std::path::Path;

use crate::terminal::{self, shown_path};

#[derive(Default)]
pub struct Origins {
    /// The first output's origin and the first that differs from it, each with the name of its input.
    seen: Vec<(Option<[f64; 3]>, String)>,
}

impl Origins {
    pub fn add(&mut self, origin: Option<[f64; 3]>, input: &Path) {
        if self.seen.len() < 2 && self.seen.iter().all(|seen| seen.0 != origin) {
            self.seen.push((origin, shown_path(input)));
        }
    }

    pub fn warn_if_different(&self) {
        let described = |(origin, input): &(Option<[f64; 3]>, String)| match origin {
            Some([x, y, z]) => format!("{x},{y},{z} for {input}"),
            None => format!("none for {input}"),
        };
        if let [first, other] = &self.seen[..] {
            terminal::note(&format!(
                "warning: the origins differ ({}, {}), so the outputs' coordinates do not line up (see --origin shared)",
                described(first),
                described(other)
            ));
        }
    }
}
