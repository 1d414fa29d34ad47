//! The loops that read rows with vectors.
//!
//! One loop can read any row. The common kinds of row also have loops that know their groups as constants and stop at
//! anything unusual, which takes a third fewer instructions.

use std::ops::Range;

use super::group::NumberGroup;
use super::rows::kind_of;
use super::stencil::StencilTable;
use super::{NumberRows, OtherLine, StencilCache, floats};
use crate::read::kernel::simd::{Simd, TextView, out_of_line};
use crate::text::decimal::Real;

/// How many bytes of the text are left, and how many rows were read. A function returns two words in registers.
type RowProgress = (usize, usize);

/// Adds rows of any of the `kinds`, until one has `most`. Returns the rest of the text.
#[inline(always)]
pub(in crate::read::kernel) fn read_with_vectors<'t>(
    simd: impl Simd,
    kinds: &mut [NumberRows],
    cache: &mut StencilCache,
    mut text: &'t [u8],
    most: usize,
    mut other: impl OtherLine,
) -> &'t [u8] {
    // The kinds of the last two runs, where they had only one row each.
    let (mut singles, mut runs) = ([None; 2], 0);
    while let Some(kind) = kind_of(kinds, &mut text, most, &mut other) {
        if let [Some(first), Some(second)] = singles
            && first == kind
            && let Ok([first, second]) = kinds.get_disjoint_mut([first, second])
        {
            text = alternating_rows(simd, cache.table(), text, first, second, most);
            singles = [None; 2];
            continue;
        }
        let rows = &mut kinds[kind];
        let (rest, count) = match common_rows(simd, cache.table(), text, rows, most) {
            Some((rest, count @ 1..)) => (rest, count),
            // A common kind goes back to its own loop after one row.
            Some(_) => any_rows(simd, cache, text, rows, rows.count + 1),
            None => any_rows(simd, cache, text, rows, most),
        };
        if count == 0 {
            break;
        }
        (text, rows.count) = (&text[text.len() - rest..], rows.count + count);
        (singles, runs) = ([singles[1], (count == 1).then_some(kind)], runs + 1);
    }
    for rows in kinds.iter_mut().filter(|rows| rows.count > 0) {
        rows.groups.iter_mut().for_each(|group| group.review(rows.count, runs));
    }
    text
}

#[inline(always)]
fn any_rows<S: Simd>(
    simd: S,
    cache: &mut StencilCache,
    text: &[u8],
    rows: &mut NumberRows,
    most: usize,
) -> RowProgress {
    out_of_line!(simd, {
        let (mut text, first) = (text, rows.count);
        for row in first..most {
            let mut rest = text;
            for group in &mut rows.groups {
                let after = if group.key.kind.is_f64 {
                    group.read::<S, f64>(simd, cache, rest, row)
                } else {
                    group.read::<S, f32>(simd, cache, rest, row)
                };
                let Some(after) = after else { return (text.len(), row - first) };
                rest = after;
            }
            text = rest;
        }
        (text.len(), most - first)
    })
}

/// Reads rows with a loop that is specialised for their groups. `None` if there is no such loop.
#[inline(always)]
fn common_rows<S: Simd>(
    simd: S,
    table: StencilTable,
    text: &[u8],
    rows: &mut NumberRows,
    most: usize,
) -> Option<RowProgress> {
    let (row, room) = (rows.count, most - rows.count);
    match &mut rows.groups[..] {
        [only] if !only.uses_stencils() && only.key.kind.count == 3 => Some(if only.key.kind.is_f64 {
            shape_free_rows::<S, f64>(simd, text, only, row..most)
        } else {
            shape_free_rows::<S, f32>(simd, text, only, row..most)
        }),
        [only] if only.is_steady() && !only.key.kind.is_long && !only.key.kind.has_rest => {
            Some(if only.key.kind.is_f64 {
                steady_rows::<S, f64>(simd, table, text, only, row..most)
            } else {
                steady_rows::<S, f32>(simd, table, text, only, row..most)
            })
        }
        [only] => stencilled(simd, table, text, [only], [row], room),
        [first, second] => stencilled(simd, table, text, [first, second], [row; 2], room),
        [first, second, third] => stencilled(simd, table, text, [first, second, third], [row; 3], room),
        _ => None,
    }
}

/// Rows of two kinds in turn, as where each position has its normal before it. Returns the rest of the text.
#[inline(always)]
fn alternating_rows<'t>(
    simd: impl Simd,
    table: StencilTable,
    text: &'t [u8],
    first: &mut NumberRows,
    second: &mut NumberRows,
    most: usize,
) -> &'t [u8] {
    let (early, late) = (first.count, second.count);
    let room = most - early.max(late);
    let progress = match (&mut first.groups[..], &mut second.groups[..]) {
        ([one], [two]) => stencilled(simd, table, text, [one, two], [early, late], room),
        ([one], [two, three]) => stencilled(simd, table, text, [one, two, three], [early, late, late], room),
        ([one, two], [three]) => stencilled(simd, table, text, [one, two, three], [early, early, late], room),
        _ => None,
    };
    let (rest, count) = progress.unwrap_or((text.len(), 0));
    (first.count, second.count) = (early + count, late + count);
    &text[text.len() - rest..]
}

/// Reads the `groups` in turn with stencils, up to `room` times. `rows` holds the row at which each starts. `None` if
/// no specialised loop suits them.
#[inline(always)]
fn stencilled<S: Simd, const GROUPS: usize>(
    simd: S,
    table: StencilTable,
    text: &[u8],
    groups: [&mut NumberGroup; GROUPS],
    rows: [usize; GROUPS],
    room: usize,
) -> Option<RowProgress> {
    if groups.iter().any(|group| !group.uses_stencils() || group.key.kind.has_rest)
        || groups[1..].iter().any(|group| group.key.kind.is_f64)
    {
        return None;
    }
    Some(match (groups[0].key.kind.is_f64, groups.iter().any(|group| group.key.kind.is_long)) {
        (false, false) => stencil_rows::<S, f32, GROUPS, 2>(simd, table, text, groups, rows, room),
        (false, true) => stencil_rows::<S, f32, GROUPS, 3>(simd, table, text, groups, rows, room),
        (true, false) => stencil_rows::<S, f64, GROUPS, 2>(simd, table, text, groups, rows, room),
        (true, true) => stencil_rows::<S, f64, GROUPS, 3>(simd, table, text, groups, rows, room),
    })
}

/// `F` is the type of the first group. The others have f32.
#[inline(always)]
fn stencil_rows<S: Simd, F: Real, const GROUPS: usize, const BLOCKS: usize>(
    simd: S,
    table: StencilTable,
    text: &[u8],
    groups: [&mut NumberGroup; GROUPS],
    rows: [usize; GROUPS],
    room: usize,
) -> RowProgress {
    out_of_line!(simd, {
        let (mut text, table, groups, mut starts) = (text, table, groups, rows);
        let mut counts = [0; GROUPS];
        for group in 0..GROUPS {
            counts[group] = groups[group].count();
            starts[group] *= counts[group];
        }
        for count in 0..room {
            let mut rest = stencil_group::<S, F, BLOCKS>(simd, table, Some(text), groups[0], starts[0]);
            // As a loop this is not unrolled.
            if GROUPS > 1 {
                rest = stencil_group::<S, f32, BLOCKS>(simd, table, rest, groups[1], starts[1]);
            }
            if GROUPS > 2 {
                rest = stencil_group::<S, f32, BLOCKS>(simd, table, rest, groups[2], starts[2]);
            }
            let Some(rest) = rest else { return (text.len(), count) };
            text = rest;
            for group in 0..GROUPS {
                starts[group] += counts[group];
            }
        }
        (text.len(), room)
    })
}

/// Rows of one group whose shape seldom changes. Between changes, the stencil stays in registers.
#[inline(always)]
fn steady_rows<S: Simd, F: Real>(
    simd: S,
    table: StencilTable,
    text: &[u8],
    group: &mut NumberGroup,
    rows: Range<usize>,
) -> RowProgress {
    out_of_line!(simd, {
        let (mut text, table, count) = (text, table, group.count());
        let (mut row, end) = (rows.start, rows.end);
        'changes: while row < end
            && let Some(view) = text.first_chunk()
            && let Some((&stencil, length)) = group.find_stencil::<2>(simd, table, view)
        {
            let mut view: &TextView = view;
            loop {
                simd.prefetch_after(view);
                let Some(values) = floats::convert_quickly::<S, F>(simd, view, &stencil.plan()) else {
                    break 'changes;
                };
                group.store_at(row * count, values);
                (text, row) = (&text[length..], row + 1);
                match text.first_chunk() {
                    Some(next) if row < end && stencil.fits::<2>(simd, next) => view = next,
                    _ => break,
                }
            }
        }
        (text.len(), row - rows.start)
    })
}

#[inline(always)]
fn stencil_group<'t, S: Simd, F: Real, const BLOCKS: usize>(
    simd: S,
    table: StencilTable,
    text: Option<&'t [u8]>,
    group: &mut NumberGroup,
    start: usize,
) -> Option<&'t [u8]> {
    let view: &TextView = text?.first_chunk()?;
    simd.prefetch_after(view);
    let (stencil, length) = group.find_stencil::<BLOCKS>(simd, table, view)?;
    group.store_at::<F>(start, floats::convert_quickly(simd, view, &stencil.plan())?);
    Some(&text?[length..])
}

/// Rows of three numbers, while stencils are paused.
#[inline(always)]
fn shape_free_rows<S: Simd, F: Real>(simd: S, text: &[u8], group: &mut NumberGroup, rows: Range<usize>) -> RowProgress {
    out_of_line!(simd, {
        let (mut text, mut row) = (text, rows.start);
        while row < rows.end
            && let Some(view) = text.first_chunk()
            && let Some(length) = group.read_any_shape::<S, F, 3>(simd, view, row)
            && let Some(rest) = group.after(text, length)
        {
            simd.prefetch_after(view);
            (text, row) = (rest, row + 1);
        }
        (text.len(), row - rows.start)
    })
}
