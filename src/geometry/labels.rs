//! Reads several labels' runs as one.

use std::ops::Range;

use crate::mesh::{Elements, Label};

/// The stretches of `range` in which none of `labels` changes, each with its names.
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
