//! Reads runs of lines of indices.

use super::indices::{IndexStencil, IndexSyntax};
use super::reader::{PREFETCH_DISTANCE, Reader};
use super::shelf::{Habit, Shelf, slot_of};
use super::sieve::{Run, Sieve, Sifted, Sifting};
use super::simd::{Simd, View, below, equal};
use super::skeleton::{LANES, group_size};
use crate::text::lines::Cursor;

const MOST_LINES: usize = 256;
/// The lines to a change of shape from which it pays to expect none.
const LEAST_STEADY_RUN: u32 = 8;

/// Lines of one syntax and tag, to be checked and stored together.
pub(crate) struct IndexRows {
    syntax: &'static IndexSyntax,
    habit: Habit,
    lines: usize,
    indices: usize,
    /// For each line, the indices in its first list.
    sizes: [u8; MOST_LINES],
    lists: [[u32; 4 * MOST_LINES + LANES]; 3],
    sifting: Sifting<u8>,
    /// Of the lines.
    sifted: usize,
}

impl IndexRows {
    pub fn new(syntax: &'static IndexSyntax) -> Self {
        Self {
            syntax,
            habit: Habit::default(),
            lines: 0,
            indices: 0,
            sizes: [0; _],
            lists: [[0; _]; 3],
            sifting: Sifting::new(),
            sifted: 0,
        }
    }

    #[inline(always)]
    pub fn lines(&self) -> usize {
        self.lines
    }

    /// From line `first` on, each size and how many lines in a row have it.
    #[inline(always)]
    pub fn runs_of_sizes(&self, first: usize) -> impl Iterator<Item = (u32, usize)> {
        let mut rest = &self.sizes[first..self.lines];
        let are_alike = rest.iter().fold(true, |all, size| all & (*size == rest[0]));
        std::iter::from_fn(move || {
            let size = *rest.first()?;
            let count = if are_alike { rest.len() } else { rest.iter().take_while(|&&own| own == size).count() };
            rest = &rest[count..];
            Some((size.into(), count))
        })
    }

    /// As they are written, without signs. Each line has as many as in its first list, with zeros for any that it lacks.
    #[inline(always)]
    pub fn list(&self, list: usize) -> &[u32] {
        &self.lists[list][..self.indices]
    }

    /// For lines whose `width` indices fill the lists in turn: puts them in `out` in the order written.
    #[inline(always)]
    pub fn join_lists(&self, width: usize, out: &mut [u32]) {
        let Some(&size) = self.sizes[..self.lines].first() else { return };
        for (first, list) in (0..width).step_by(4).zip(&self.lists) {
            for (line, own) in out.chunks_exact_mut(width).zip(list.chunks_exact(size.into())) {
                line[first..].iter_mut().zip(own).for_each(|(slot, &index)| *slot = index);
            }
        }
    }

    #[inline(always)]
    fn sift<const LISTS: usize>(&mut self, sieve: impl Sieve, text: &[u8], tag: u8, most: usize) -> Option<Sifted> {
        let most = most.min(MOST_LINES) - self.lines;
        let skeleton = self.sifting.skeleton(tag, most, || self.syntax.skeleton(text.first_chunk()?, tag, LISTS))?;
        let (lists, first, size) = (&mut self.lists, self.indices, skeleton.widest);
        let sifted = sieve.indices(
            Run { text, skeleton, most },
            #[inline(always)]
            move |lines, lanes| {
                for (list, lanes) in lists[..LISTS].iter_mut().zip(lanes.chunks_exact(group_size(LISTS))) {
                    list[first + lines * size..][..lanes.len()].copy_from_slice(lanes);
                }
            },
        );
        self.sifting.review(sifted, most);
        self.sizes[self.lines..][..sifted.lines].fill(size as u8);
        (self.lines, self.indices) = (self.lines + sifted.lines, first + sifted.lines * size);
        self.sifted += sifted.lines;
        Some(sifted)
    }

    /// Reads lines whose stencils have the `label`, but for their length. Returns what is left of `text`.
    #[inline(always)]
    fn read<'t, S: Simd, const LISTS: usize, const IS_STEADY: bool>(
        &mut self,
        simd: S,
        mut text: &'t [u8],
        shelf: &Shelf<IndexStencil>,
        label: u32,
        most: usize,
    ) -> &'t [u8] {
        let (mut habit, mut lines, mut indices) = (self.habit, self.lines, self.indices);
        let is_wanted = |stencil: &&IndexStencil| stencil.label & !0xFF == label;
        let Some(mut stencil) = shelf.stencils.get(usize::from(habit.last)).filter(is_wanted) else { return text };
        let Some(first_view) = text.first_chunk() else { return text };
        let greatest_start = stencil.template.first_byte().max(b'9');
        // Converting each line one turn late keeps its steps from waiting in the processor for its stencil. What the
        // first turn converts is overwritten, or lies past the end.
        let mut pending = (first_view, stencil, indices);
        while lines < most.min(MOST_LINES)
            && let Some(view) = text.first_chunk()
        {
            simd.prefetch(text.as_ptr().wrapping_add(PREFETCH_DISTANCE));
            let mut length = stencil.length();
            if !(IS_STEADY && stencil.template.fits::<LISTS>(simd, view, length)) {
                // A label among faces is common enough to be turned away at once.
                if view[0] > greatest_start {
                    break;
                }
                let Some(found) = look_up::<LISTS>(simd, view, shelf, label) else { break };
                (stencil, length) = (found.stencil, found.length);
                habit.note(found.place);
            }
            self.convert::<LISTS>(simd, pending);
            pending = (view, stencil, indices);
            self.sizes[lines] = stencil.count;
            (lines, indices) = (lines + 1, indices + usize::from(stencil.count));
            text = &text[length.into()..];
        }
        self.convert::<LISTS>(simd, pending);
        (self.habit, self.lines, self.indices) = (habit, lines, indices);
        text
    }

    #[inline(always)]
    fn convert<const LISTS: usize>(&mut self, simd: impl Simd, (text, stencil, at): (&View, &IndexStencil, usize)) {
        let at = at.min(4 * MOST_LINES);
        if LISTS > 1 && stencil.count == 3 {
            for list in 0..LISTS {
                self.lists[list][at..at + 4].copy_from_slice(&simd.integers::<false>(text, &stencil.lists[list]));
            }
        } else {
            for list in 0..LISTS {
                self.lists[list][at..at + 4].copy_from_slice(&simd.integers::<true>(text, &stencil.lists[list]));
            }
        }
        if stencil.has_ninths {
            for list in 0..LISTS {
                let ninths = simd.integers::<true>(text, &stencil.ninths[list]);
                let slots = &mut self.lists[list][at..at + 4];
                let sums: [u32; 4] = std::array::from_fn(|lane| slots[lane] + 100_000_000 * ninths[lane]);
                slots.copy_from_slice(&sums);
            }
        }
    }
}

struct Found<'s> {
    stencil: &'s IndexStencil,
    place: u16,
    length: u8,
}

/// The slot and the length of the line that `text` starts with, if it ends within `BLOCKS` blocks.
#[inline(always)]
fn measure<const BLOCKS: usize>(simd: impl Simd, text: &View) -> Option<(usize, u8)> {
    let ends = equal::<BLOCKS>(simd, text, b'\n');
    if ends == 0 {
        return None;
    }
    let last = if BLOCKS <= 2 { (ends as u64).trailing_zeros() } else { ends.trailing_zeros() };
    Some((slot_of(below::<BLOCKS>(simd, text, b'0'), ends, 0), last as u8 + 1))
}

#[inline(always)]
fn look_up<'s, const BLOCKS: usize>(
    simd: impl Simd,
    text: &View,
    shelf: &'s Shelf<IndexStencil>,
    label: u32,
) -> Option<Found<'s>> {
    match measure::<BLOCKS>(simd, text) {
        Some(measured) => check::<BLOCKS>(simd, text, shelf, label, measured),
        None => check::<4>(simd, text, shelf, label, measure::<4>(simd, text)?),
    }
}

#[inline(always)]
fn check<'s, const BLOCKS: usize>(
    simd: impl Simd,
    text: &View,
    shelf: &'s Shelf<IndexStencil>,
    label: u32,
    (slot, length): (usize, u8),
) -> Option<Found<'s>> {
    let (place, stencil) = shelf.proposal(slot)?;
    let fits = stencil.label == label | u32::from(length) && stencil.template.fits_blocks::<BLOCKS>(simd, text);
    fits.then_some(Found { stencil, place, length })
}

impl<S: Simd> Reader<'_, S> {
    /// Empties `rows` for a batch that starts at `at`. Returns the tag of that line, if it has their syntax.
    pub fn start_index_rows(&mut self, at: usize, rows: &mut IndexRows) -> Option<u8> {
        rows.habit.review(rows.lines - std::mem::take(&mut rows.sifted), LEAST_STEADY_RUN);
        (rows.lines, rows.indices) = (0, 0);
        let (simd, text, shelf) = (self.simd, self.peek(at)?, &mut self.stencils.indices);
        simd.enter(
            #[inline(always)]
            move || {
                shelf.make_room();
                let place = if let Some(last) = shelf.stencils.get(usize::from(rows.habit.last))
                    && last.fits(simd, rows.syntax, text)
                {
                    rows.habit.last
                } else {
                    let (slot, length) = measure::<4>(simd, text)?;
                    match shelf.proposal(slot) {
                        Some((place, stencil)) if stencil.fits(simd, rows.syntax, text) => place,
                        _ => shelf.add(slot, IndexStencil::learn(rows.syntax, text, length)?)?,
                    }
                };
                rows.habit.last = place;
                Some((shelf.stencils[usize::from(place)].label >> 8) as u8)
            },
        )
    }

    /// Like [`Self::index_rows`] for a single line, at less cost. Returns the size of its first list too.
    #[inline(always)]
    pub fn index_row<const LISTS: usize>(
        &self,
        cursor: Cursor,
        rows: &mut IndexRows,
        tag: u8,
    ) -> Option<(Cursor, u32)> {
        let view = self.peek(cursor.offset).filter(|_| rows.lines < MOST_LINES)?;
        let label = u32::from_le_bytes([0, tag, rows.syntax.code, 0]);
        let Found { stencil, length, .. } = look_up::<LISTS>(self.simd, view, &self.stencils.indices, label)?;
        rows.convert::<LISTS>(self.simd, (view, stencil, rows.indices));
        rows.sizes[rows.lines] = stencil.count;
        (rows.lines, rows.indices) = (rows.lines + 1, rows.indices + usize::from(stencil.count));
        Some((cursor.next_at(cursor.offset + usize::from(length)), stencil.count.into()))
    }

    /// Adds the first `LISTS` lists of the lines that have the `tag`, until there are `most`. It stops at a shape that
    /// no batch has started with. Lines are found soonest if they take at most a block for each list.
    #[inline(always)]
    pub fn index_rows<const LISTS: usize>(
        &mut self,
        cursor: Cursor,
        rows: &mut IndexRows,
        tag: u8,
        most: usize,
    ) -> Cursor {
        let (simd, text) = (self.simd, &self.text[cursor.offset..]);
        let label = u32::from_le_bytes([0, tag, rows.syntax.code, 0]);
        let (lines, is_steady) = (rows.lines, rows.habit.is_steady);
        let sifted = simd
            .sieve()
            .filter(|_| rows.habit.is_restless)
            .and_then(|sieve| rows.sift::<LISTS>(sieve, text, tag, most))
            .unwrap_or_default();
        self.tally.sifted_lines += sifted.lines as u64;
        let (text, shelf) = (&text[sifted.bytes..], &self.stencils.indices);
        let rest = match is_steady {
            true => simd.enter(
                #[inline(always)]
                || rows.read::<S, LISTS, true>(simd, text, shelf, label, most),
            ),
            false => simd.enter(
                #[inline(always)]
                || rows.read::<S, LISTS, false>(simd, text, shelf, label, most),
            ),
        };
        Cursor { offset: self.text.len() - rest.len(), line: cursor.line + (rows.lines - lines) as u32 }
    }
}
