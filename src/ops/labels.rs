//! Reads and builds the run-length lists that give elements their object, group, material and smoothing group.

use std::ops::Range;

use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::NO_NAME;
use crate::mesh::{Elements, Label};

/// Splits `range` into the runs in which none of `labels` changes, and gives each with its name for every label.
pub(super) fn joint_runs<const N: usize>(
    elements: Elements<'_>,
    labels: [Label; N],
    range: Range<usize>,
) -> impl Iterator<Item = ([Option<usize>; N], Range<usize>)> {
    let mut runs = labels.map(|label| elements.runs_in(label, range.clone()).peekable());
    let mut start = range.start;
    std::iter::from_fn(move || {
        let end = runs.iter_mut().map(|own| own.peek().map(|run| run.elements.end)).min()??;
        let names = runs.each_mut().map(|own| {
            let name = own.peek().and_then(|run| run.name);
            own.next_if(|run| run.elements.end == end);
            name
        });
        Some((names, std::mem::replace(&mut start, end)..end))
    })
}

/// Builds the runs of one label as a mesh stores them: pairs of a first element and the index of a name.
#[derive(Default)]
pub(super) struct LabelChanges(Vec<[u64; 2]>);

impl LabelChanges {
    /// Gives this name to the elements from `first` on. Each call must have a greater `first` than the one before.
    pub fn name_from(&mut self, first: usize, name: Option<usize>) {
        let name = name.map_or(NO_NAME, |name| name as u64);
        if self.0.last().map_or(NO_NAME, |last| last[1]) != name {
            self.0.push([first as u64, name]);
        }
    }

    pub fn into_bytes(self) -> Bytes {
        Bytes::new(self.0)
    }
}
