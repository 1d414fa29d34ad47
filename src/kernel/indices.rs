//! The stencil of a whole line of indices.

use super::scalar::digits_end;
use super::simd::{Integers, Simd, View};
use super::skeleton::{Field, Skeleton, group_size};
use super::template::Template;

/// How a format writes a line of indices.
pub(crate) struct IndexSyntax {
    /// Tells this syntax from all others. It is not zero.
    pub code: u8,
    /// Whether an index may not be zero.
    pub counts_from_one: bool,
    /// Goes through a line up to its last index, or declines it. Returns a tag of the format's own.
    ///
    /// The outcome will stand for every line that differs only in the digits of its indices.
    pub parse: fn(&mut IndexLine) -> Option<u8>,
}

impl IndexSyntax {
    /// For the first `lists` lists of lines like the one that `text` starts with, if that has the `tag`.
    #[inline(never)]
    pub(super) fn skeleton(&self, text: &View, tag: u8, lists: usize) -> Option<Skeleton> {
        let length = memchr::memchr(b'\n', &text[..u8::MAX.into()])? + 1;
        let (line, _) = IndexLine::parse(self, text, length).filter(|&(_, own)| own == tag)?;
        let (group_size, stride) = (group_size(lists), line.counts[0].into());
        // A keyword may have digits too.
        let keyword = text[..line.spans[0][0][0].into()].iter().position(u8::is_ascii_digit).map(|start| {
            let bytes = start..digits_end(text, start);
            let value = text[bytes.clone()].iter().fold(0, |value, digit| 10 * value + u32::from(digit - b'0'));
            Field { longest: bytes.len() as u16, bytes, values: value..=value, lane: None }
        });
        let mut fields = Vec::from_iter(keyword);
        for (list, (spans, count)) in line.spans.iter().zip(line.counts).enumerate().take(lists) {
            for (lane, &[start, end]) in (list * group_size..).zip(&spans[..count.into()]) {
                let values = self.counts_from_one.into()..=u32::MAX;
                fields.push(Field { bytes: start.into()..end.into(), longest: 8, values, lane: Some((lane, stride)) });
            }
        }
        fields.sort_unstable_by_key(|field| field.bytes.start);
        Skeleton::trace(&text[..length], &fields, group_size)
    }
}

/// A line whose shape is being learnt.
pub(crate) struct IndexLine<'a> {
    text: &'a View,
    length: usize,
    at: usize,
    /// For each of three lists, where up to four indices start and end.
    spans: [[[u8; 2]; 4]; 3],
    counts: [u8; 3],
}

impl<'a> IndexLine<'a> {
    /// Goes through the line that the first `length` bytes of `text` are. Returns its tag too, if the syntax accepts it.
    #[inline(always)]
    fn parse(syntax: &IndexSyntax, text: &'a View, length: usize) -> Option<(Self, u8)> {
        let mut line = Self { text, length, at: 0, spans: [[[0; 2]; 4]; 3], counts: [0; 3] };
        let tag = (syntax.parse)(&mut line)?;
        line.take_gap();
        line.take(b"\r");
        line.take(b"\n").then_some((line, tag))
    }

    /// Moves past `literal` if that comes next.
    #[inline(always)]
    pub fn take(&mut self, literal: &[u8]) -> bool {
        let is_next = self.text[self.at..self.length].starts_with(literal);
        self.at += if is_next { literal.len() } else { 0 };
        is_next
    }

    /// Moves past any blanks, and says whether there were some and more than the line's end follows them.
    #[inline(always)]
    pub fn take_gap(&mut self) -> bool {
        let start = self.at;
        while self.take(b" ") || self.take(b"\t") {}
        self.at > start && !matches!(self.text[self.at], b'\r' | b'\n')
    }

    /// Adds the digits that come next to one of three lists, each of which holds four indices.
    #[inline(always)]
    pub fn take_index(&mut self, list: usize) -> Option<()> {
        let end = Some(digits_end(self.text, self.at)).filter(|&end| end > self.at)?;
        *self.spans.get_mut(list)?.get_mut(usize::from(self.counts[list]))? = [self.at as u8, end as u8];
        self.counts[list] += 1;
        self.at = end;
        Some(())
    }

    #[inline(always)]
    pub fn count(&self, list: usize) -> u8 {
        self.counts[list]
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct IndexStencil {
    /// The last eight digits of each index.
    pub lists: [Integers; 3],
    /// From the lowest byte on: the length with the line end, the tag, and the syntax's code.
    pub label: u32,
    /// The indices in the first list.
    pub count: u8,
    pub has_ninths: bool,
    pub template: Template<4>,
    /// The digit before those.
    pub ninths: [Integers; 3],
    /// At a power of two apart, all stencils would compete for a few sets of the cache.
    stagger: [u8; 64],
}

impl IndexStencil {
    #[inline(always)]
    pub fn length(&self) -> u8 {
        self.label as u8
    }

    #[inline(always)]
    pub fn fits(&self, simd: impl Simd, syntax: &IndexSyntax, text: &View) -> bool {
        (self.label >> 16) as u8 == syntax.code && self.template.fits_blocks::<4>(simd, text)
    }

    /// The stencil for the line that the first `length` bytes of `text` are, if the syntax accepts it.
    #[inline(always)]
    pub fn learn(syntax: &IndexSyntax, text: &View, length: u8) -> Option<Self> {
        let (line, tag) = IndexLine::parse(syntax, text, length.into())?;
        let mut stencil = Self {
            lists: [Integers::ZEROS; 3],
            label: u32::from_le_bytes([length, tag, syntax.code, 0]),
            count: line.counts[0],
            has_ninths: false,
            template: Template::trace(text, length),
            ninths: [Integers::ZEROS; 3],
            stagger: [0; 64],
        };
        // A keyword may have digits too.
        (0..line.spans[0][0][0]).for_each(|at| stencil.pin(text, at));
        for list in 0..3 {
            for (lane, &span) in line.spans[list].iter().enumerate().take(line.counts[list].into()) {
                stencil.learn_index(syntax, text, (list, lane), span)?;
            }
        }
        Some(stencil)
    }

    #[inline(always)]
    fn pin(&mut self, text: &View, at: u8) {
        self.template.allow(at, text[usize::from(at)], text[usize::from(at)]);
    }

    #[inline(always)]
    fn learn_index(
        &mut self,
        syntax: &IndexSyntax,
        text: &View,
        (list, lane): (usize, usize),
        [mut start, end]: [u8; 2],
    ) -> Option<()> {
        if syntax.counts_from_one {
            // So the template itself rules out an index of zero.
            while start < end && text[usize::from(start)] == b'0' {
                self.pin(text, start);
                start += 1;
            }
            self.template.allow(start, b'1', b'9');
        }
        match end - start {
            count @ 1..=8 => self.lists[list].set(lane, start, count),
            9 => {
                self.lists[list].set(lane, start + 1, 8);
                self.ninths[list].set(lane, start, 1);
                self.has_ninths = true;
            }
            _ => return None,
        }
        Some(())
    }
}
