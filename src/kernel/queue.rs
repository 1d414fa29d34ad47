//! Tokens that await conversion.

use bytemuck::zeroed_box;

use super::Marks;
use super::simd::{GROUP, Token};
use super::window::{ROOM, Rows, Window, array_at, array_at_mut};
use crate::text::fields::is_blank;

/// Each token starts at the separator before its number.
pub(crate) struct Queue {
    tokens: Box<[Token; ROOM]>,
    len: u16,
}

impl Default for Queue {
    fn default() -> Self {
        Self { tokens: zeroed_box(), len: 0 }
    }
}

impl Queue {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub(super) fn as_slice(&self) -> &[Token] {
        &self.tokens[..self.len()]
    }

    /// The tokens from `first` on. Those past the last real one are stale.
    #[inline(always)]
    pub(super) fn group(&self, first: u16) -> &[Token; GROUP] {
        array_at(&*self.tokens, first.into())
    }

    /// The blank that stands before the first number, and so most likely before all.
    #[inline(always)]
    pub fn blank(&self, window: &Window) -> u8 {
        if window.text().byte(self.tokens[0][0]) == b'\t' { b'\t' } else { b' ' }
    }

    /// Copies `N` tokens of the window to place `at`. A move of fixed size beats a loop.
    #[inline(always)]
    fn put<const N: usize>(&mut self, at: u16, window: &Window, first: u16) {
        let starts: [u16; N] = *window.bounds(first);
        let ends: [u16; N] = *array_at(window.bounds::<32>(first), 1);
        *array_at_mut(&mut *self.tokens, at.into()) =
            std::array::from_fn::<_, N, _>(|token| [starts[token], ends[token]]);
    }

    /// Appends every number of `rows`.
    #[inline(always)]
    pub fn push_rows(&mut self, window: &Window, rows: Rows) {
        let first = self.len;
        let count = rows.count * rows.width;
        let mut done = 0;
        loop {
            self.put::<8>(first + done, window, rows.first_token + done);
            done += 8;
            if done >= count {
                break;
            }
        }
        self.len += count;
        self.tokens[usize::from(first)][0] = rows.first_lead;
        let mut later = first + rows.width;
        while later < self.len {
            self.tokens[usize::from(later)][0] += rows.later_lead;
            later += rows.width;
        }
    }

    /// Appends `count` neighbouring numbers, at most four, from `column` on in each of `rows`.
    #[inline(always)]
    pub fn push_columns(&mut self, window: &Window, rows: Rows, column: u16, count: u16) {
        let first = self.len;
        let shift = if column == 0 { rows.later_lead } else { 0 };
        let mut at = first;
        let mut token = rows.first_token + column;
        for _ in 0..rows.count {
            self.put::<4>(at, window, token);
            self.tokens[usize::from(at)][0] = window.bounds::<1>(token)[0] + shift;
            at += count;
            token += rows.width;
        }
        self.len = at;
        if column == 0 {
            self.tokens[usize::from(first)][0] = rows.first_lead;
        }
    }

    /// Appends the numbers in `columns`, which can have any order, of each of `rows`.
    pub fn push_scattered(&mut self, window: &Window, rows: Rows, columns: &[u16]) {
        for row in 0..rows.count {
            let first_lead = window.lead_of(rows, row);
            let one = Rows { first_token: rows.first_token + row * rows.width, count: 1, first_lead, ..rows };
            columns.iter().for_each(|&column| self.push_columns(window, one, column, 1));
        }
    }

    /// Makes every `stride`th token start with just its separator, where that is padded with blanks, or is a blank and
    /// another stands for it. Returns whether any changed.
    pub(super) fn tidy(&mut self, window: &mut Window, Marks { lead, is_strict, .. }: Marks, stride: usize) -> bool {
        let is_padding = |byte: &&u8| is_blank(**byte) && !(is_strict && **byte == lead);
        let mut has_changed = false;
        for [start, _] in self.tokens[..self.len.into()].iter_mut().step_by(stride) {
            let text = window.text();
            let past_padding = |at: u16| at + text.from(at).iter().take_while(is_padding).count() as u16;
            let last = match past_padding(*start) {
                at if is_strict && text.byte(at) == lead => past_padding(at + 1) - 1,
                at if !is_strict && at > *start => at - 1,
                _ => continue,
            };
            has_changed |= last != *start || text.byte(last) != lead;
            window.overwrite(last, lead);
            *start = last;
        }
        has_changed
    }
}
