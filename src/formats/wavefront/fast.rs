//! The fast path: sorts the numbers of ordinary lines into queues, and converts each queue at once.
//!
//! It knows the common forms only, and declines anything else for the grammar to read.

use super::parser::Parser;
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::ingest::Mark;
use crate::kernel::queue::Queue;
use crate::kernel::scalar::Real;
use crate::kernel::scan::Grammar;
use crate::kernel::window::{Place, Text, Window};
use crate::kernel::{Engine, Marks, Prefix, SLACK, Selection};
use crate::mesh::positions::LARGE_COORDINATE;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES};
use crate::mesh::{Label, NO_INDEX};
use crate::storage::growing::Growing;
use crate::text::fields::trim_end;
use crate::text::lines::Cursor;

/// Larger polygons are left to the grammar.
const MOST_CORNERS: u16 = 64;
const ANY_NUMBER: u16 = u16::MAX;
/// Past this many in a batch, faces are taken singly: a triangle and the digits of the name after it look like a quad.
const FEW_LABELS: usize = 8;

/// The lines in a queue all have one form. A line of another form ends the batch.
#[derive(Default)]
pub(super) struct Queues {
    positions: Queue,
    colors: Queue,
    /// Weights or alphas.
    fourths: Queue,
    position_width: u16,
    texcoords: Queue,
    depths: Queue,
    normals: Queue,
    indices: Queue,
    form: Form,
    /// For each stretch of negative indices, where it starts in `indices` and the counts that it is relative to.
    anchors: Vec<(usize, [u32; 3])>,
    labels: usize,
    unshifted: Growing<f64>,
}

impl Queues {
    pub fn clear(&mut self) {
        let Self { positions, colors, fourths, texcoords, depths, normals, indices, .. } = self;
        [positions, colors, fourths, texcoords, depths, normals, indices].into_iter().for_each(Queue::clear);
        self.anchors.clear();
        self.labels = 0;
    }
}

/// How the corners of a face are written.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Form {
    has_texcoord: bool,
    has_normal: bool,
    is_negative: bool,
}

impl Form {
    /// Going by the first corner, which follows `lead`. Conversion checks the others.
    #[inline(always)]
    fn of(window: &Window, place: Place, lead: u16) -> Self {
        let text = window.text();
        let [_, first_end, second_end] = *window.bounds(place.token);
        let [first, second] = text.bytes(first_end, 0).map(|byte: u8| byte == b'/');
        let has_normal = first & (second | (text.byte(second_end) == b'/'));
        Self { has_texcoord: first & !second, has_normal, is_negative: text.byte(lead + 1) == b'-' }
    }

    #[inline(always)]
    fn width(self) -> u16 {
        1 + u16::from(self.has_texcoord) + u16::from(self.has_normal)
    }
}

impl Grammar for Parser<'_> {
    type Mark = Mark;

    fn separator(&self) -> u8 {
        b'/'
    }

    fn statement(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.read_statement(cursor)
    }

    #[inline(never)]
    fn queue(&mut self, window: &mut Window, mut place: Place, origin: usize) -> Place {
        let text = window.text();
        loop {
            let at = place.at;
            let taken = match text.bytes::<7>(at, 0) {
                [b'f', b' ' | b'\t', ..] => self.queue_faces(window, &mut place, text.last_blank(at + 1)),
                [b'v', b' ' | b'\t', ..] => self.queues.queue_positions(window, &mut place, text.last_blank(at + 1)),
                [b'v', b'n', b' ' | b'\t', ..] => window
                    .take_rows(&mut place, text.last_blank(at + 2), 3, ANY_NUMBER, true)
                    .map(|rows| self.queues.normals.push_rows(window, rows)),
                [b'v', b't', b' ' | b'\t', ..] => {
                    self.queues.queue_texcoords(window, &mut place, text.last_blank(at + 2))
                }
                [b'g', b' ', ..] => self.take_label(Label::Group, window, &mut place, at + 1, origin),
                [b's', b' ', ..] => self.take_label(Label::Smoothing, window, &mut place, at + 1, origin),
                [b'o', b' ', ..] => self.take_label(Label::Object, window, &mut place, at + 1, origin),
                b"usemtl " => self.take_label(Label::Material, window, &mut place, at + 6, origin),
                [b' ' | b'\t', ..] => {
                    place.at = text.last_blank(at) + 1;
                    continue;
                }
                [b'#', b'M', ..] => None,
                [b'#', ..] => window.pass_line(place, at).map(|next| place = next),
                _ => window.next_line(place, at).map(|next| place = next),
            };
            if taken.is_none() {
                return place;
            }
        }
    }

    fn flush<E: Engine>(&mut self, engine: E, window: &mut Window) -> Option<usize> {
        let positions = self.part.count(List::Position);
        let texcoords = self.part.count(List::Texcoord);
        let (mut fallbacks, large) = self.flush_positions(engine, window)?;
        let part = &mut *self.part;
        let queues = &mut *self.queues;
        fallbacks += convert(engine, window, &mut queues.texcoords, &mut part.texcoords)?;
        fallbacks += convert(engine, window, &mut queues.normals, &mut part.normals)?;
        let fourth = if queues.position_width == 4 { ArrayId::Weights } else { ArrayId::Alphas };
        let companions = [
            (&mut queues.colors, ArrayId::Colors, positions),
            (&mut queues.fourths, fourth, positions),
            (&mut queues.depths, ArrayId::TexcoordDepths, texcoords),
        ];
        for (queue, id, row) in companions.into_iter().filter(|(queue, ..)| !queue.is_empty()) {
            fallbacks += convert(engine, window, queue, part.padded(id, row))?;
        }
        self.flush_faces(engine, window)?;
        self.part.warnings.add_many(WarningKind::LargeCoordinate, large, None, String::new);
        self.queues.clear();
        Some(fallbacks)
    }

    fn mark(&self) -> Mark {
        self.part.mark()
    }

    fn rewind(&mut self, mark: &Mark) {
        self.part.rewind(mark);
        self.queues.clear();
    }
}

fn convert<E: Engine, F: Real>(
    engine: E,
    window: &mut Window,
    queue: &mut Queue,
    out: &mut Growing<F>,
) -> Option<usize> {
    if queue.is_empty() {
        return Some(0);
    }
    let marks = Marks::after(queue.blank(window));
    let slots = out.lengthen_with_slack(queue.len(), SLACK);
    engine.floats(window, queue, marks, slots)
}

impl Queues {
    /// Queues a `v` line, and those like it that follow. Like the others, it moves `place` past them, or declines.
    #[inline(always)]
    fn queue_positions(&mut self, window: &Window, place: &mut Place, lead: u16) -> Option<()> {
        let width =
            if self.positions.is_empty() { window.width_among(*place, [3, 4, 6, 7])? } else { self.position_width };
        let rows = window.take_rows(place, lead, width, ANY_NUMBER, true)?;
        self.position_width = width;
        if width == 3 {
            self.positions.push_rows(window, rows);
            return Some(());
        }
        self.positions.push_columns(window, rows, 0, 3);
        if width >= 6 {
            self.colors.push_columns(window, rows, 3, 3);
        }
        if width != 6 {
            self.fourths.push_columns(window, rows, width - 1, 1);
        }
        Some(())
    }

    #[inline(always)]
    fn queue_texcoords(&mut self, window: &Window, place: &mut Place, lead: u16) -> Option<()> {
        let width = match self.texcoords.is_empty() {
            true => window.width_among(*place, [2, 3])?,
            false => 2 + u16::from(!self.depths.is_empty()),
        };
        let rows = window.take_rows(place, lead, width, ANY_NUMBER, true)?;
        if width == 2 {
            self.texcoords.push_rows(window, rows);
        } else {
            self.texcoords.push_columns(window, rows, 0, 2);
            self.depths.push_columns(window, rows, 2, 1);
        }
        Some(())
    }
}

/// Where the first byte from `at` on is that ends a plain name: a line end, a control byte, `#` or `\`.
#[inline(always)]
fn name_end(text: Text, mut at: u16) -> u16 {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Only the lowest flag of each test is sure, and only that one is used.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES * 0x80);
    loop {
        let word = text.word(at);
        let stops =
            below(word, 14) | below(word ^ (ONES * u64::from(b'#')), 1) | below(word ^ (ONES * u64::from(b'\\')), 1);
        if stops != 0 {
            return at + stops.trailing_zeros() as u16 / 8;
        }
        at += 8;
    }
}

impl Parser<'_> {
    #[inline(always)]
    fn queue_faces(&mut self, window: &Window, place: &mut Place, lead: u16) -> Option<()> {
        let queues = &mut *self.queues;
        let form = Form::of(window, *place, lead);
        if !queues.indices.is_empty() && form != queues.form {
            return None;
        }
        let line = place.line + 1;
        let width = window.width_among(*place, (3..MOST_CORNERS).map(|corners| corners * form.width()))?;
        let most = if queues.labels > FEW_LABELS { 1 } else { ANY_NUMBER };
        let rows = window.take_rows(place, lead, width, most, true)?;
        queues.form = form;
        if form.is_negative {
            let queued = [queues.positions.len() / 3, queues.texcoords.len() / 2, queues.normals.len() / 3];
            let counts = List::ALL.map(|list| (self.part.count(list) + queued[list as usize]) as u32);
            queues.anchors.push((queues.indices.len(), counts));
        }
        queues.indices.push_rows(window, rows);
        self.part.faces().add_from_line((width / form.width()).into(), rows.count.into(), line);
        Some(())
    }

    /// Reads a label whose name follows `blank`. Some exporters write one for every face.
    #[inline(always)]
    fn take_label(
        &mut self,
        label: Label,
        window: &Window,
        place: &mut Place,
        blank: u16,
        origin: usize,
    ) -> Option<()> {
        let text = window.text();
        let start = text.last_blank(blank) + 1;
        let end = name_end(text, start);
        *place = window.next_line(*place, end)?;
        self.queues.labels += 1;
        let length = trim_end(&text.from(start)[..usize::from(end - start)]).len();
        self.part.labels.note(label, origin + window.offset(start), length, self.part.element_counts(), place.line);
        Some(())
    }

    /// Returns the number of scalar fallbacks, and of positions that earn the precision warning.
    fn flush_positions<E: Engine>(&mut self, engine: E, window: &mut Window) -> Option<(usize, u64)> {
        let part = &mut *self.part;
        let Queues { positions, unshifted, .. } = &mut *self.queues;
        let narrow_start = part.narrow.len();
        let wide_start = part.wide.len();
        let fallbacks = match self.context.shift {
            None if self.context.is_wide() => return Some((convert(engine, window, positions, &mut part.wide)?, 0)),
            None => convert(engine, window, positions, &mut part.narrow)?,
            Some(_) => {
                unshifted.clear();
                let fallbacks = convert(engine, window, positions, unshifted)?;
                engine.enter(
                    #[inline(always)]
                    || part.push_wide_positions(unshifted.as_chunks().0, &self.context),
                );
                part.wide[wide_start..].iter().all(|coordinate| coordinate.is_finite()).then_some(fallbacks)?
            }
        };
        Some((fallbacks, self.count_large(engine, narrow_start)?))
    }

    /// The positions, from coordinate `start` on, that earn the precision warning. `None` declines them.
    fn count_large<E: Engine>(&self, engine: E, start: usize) -> Option<u64> {
        let added = &self.part.narrow[start..];
        let magnitude = |coordinate: &f32| coordinate.abs().to_bits() as i32;
        let largest = engine.enter(
            #[inline(always)]
            || added.iter().map(magnitude).fold(0, i32::max),
        );
        if largest < magnitude(&LARGE_COORDINATE) {
            return Some(0);
        }
        // The grammar words the chunk's first such warning; later ones are only counted.
        self.part.warnings.get(WarningKind::LargeCoordinate).filter(|_| largest < magnitude(&f32::INFINITY))?;
        let is_large = |position: &&[f32]| position.iter().any(|coordinate| coordinate.abs() >= LARGE_COORDINATE);
        Some(added.chunks_exact(3).filter(is_large).count() as u64)
    }

    fn flush_faces<E: Engine>(&mut self, engine: E, window: &mut Window) -> Option<()> {
        use List::*;
        let blank = &[self.queues.indices.blank(window)][..];
        match (self.queues.form.has_texcoord, self.queues.form.has_normal) {
            _ if self.queues.indices.is_empty() => Some(()),
            (false, false) => self.store_faces(engine, window, [(Position, blank)]),
            (true, false) => self.store_faces(engine, window, [(Position, blank), (Texcoord, b"/")]),
            (false, true) => self.store_faces(engine, window, [(Position, blank), (Normal, b"//")]),
            (true, true) => self.store_faces(engine, window, [(Position, blank), (Texcoord, b"/"), (Normal, b"/")]),
        }
    }

    /// A corner has an index for each of `lists`, after that separator.
    fn store_faces<E: Engine, const STRIDE: usize>(
        &mut self,
        engine: E,
        window: &mut Window,
        lists: [(List, &[u8]); STRIDE],
    ) -> Option<()> {
        let Queues { indices, anchors, form, .. } = &mut *self.queues;
        let start = self.part.faces().corners();
        let count = indices.len() / STRIDE;
        for (first, (list, separator)) in lists.into_iter().enumerate() {
            let list = list as usize;
            let target = &mut self.part.faces().indices[list];
            target.pad(start, NO_INDEX);
            let added = target.lengthen_with_slack(count, SLACK);
            let selection = Selection { first, prefix: Prefix::new(separator, form.is_negative), base: 1 };
            let farthest = u64::from(engine.integers::<STRIDE>(window, indices, selection, added)?) + 1;
            (farthest <= MOST_VERTICES).then_some(())?;
            if form.is_negative {
                let reach = engine.enter(
                    #[inline(always)]
                    || count_back::<STRIDE>(&mut added[..count], farthest, anchors, list),
                );
                self.part.demands.earlier[list] = self.part.demands.earlier[list].max(reach);
                self.part.faces().note_relative(list, start..start + count);
            } else {
                self.part.demands.total[list] = self.part.demands.total[list].max(farthest);
            }
        }
        Some(())
    }
}

/// Makes negative indices count from the chunk's start. Returns how far they reach before it. `farthest` is their
/// greatest magnitude.
#[inline(always)]
fn count_back<const STRIDE: usize>(
    indices: &mut [u32],
    farthest: u64,
    anchors: &[(usize, [u32; 3])],
    list: usize,
) -> u64 {
    let mut end = indices.len();
    let mut reach = 0;
    for &(start, counts) in anchors.iter().rev() {
        let stretch = &mut indices[start / STRIDE..end];
        if farthest > counts[list].into() {
            let own_farthest = u64::from(stretch.iter().copied().fold(0, u32::max)) + 1;
            reach = reach.max(own_farthest.saturating_sub(counts[list].into()));
        }
        stretch.iter_mut().for_each(|index| *index = counts[list].wrapping_add(!*index));
        end = start / STRIDE;
    }
    reach
}
