//! What lines share that differ only in their numbers.
#![cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]

use std::ops::{Range, RangeInclusive};

/// The numbers that a sieve hands over at once.
pub(super) const LANES: usize = 16;
/// The most marks of a line.
const MARKS: usize = 64;
/// The most marks between two numbers, so that eight indices lie within 128 bytes.
const WIDEST_GAP: u16 = 8;
/// Added to a mark that a number stands before.
pub(super) const ENDS_NUMBER: u8 = 0x80;

/// The lanes that each of so many lists or stretches has.
pub(super) const fn group_size(groups: usize) -> usize {
    LANES / groups.next_power_of_two()
}

/// A number of the line that a skeleton is traced from.
pub(super) struct Field {
    pub bytes: Range<usize>,
    /// The most bytes that it may have.
    pub longest: u16,
    /// What it may be, if it is an index.
    pub values: RangeInclusive<u32>,
    /// Its lane, if it is wanted, and how many lanes further the same number of the next line goes.
    pub lane: Option<(usize, usize)>,
}

/// One value for each mark or number, of as many whole lines as there is room for.
pub(super) struct Pattern<T, const N: usize> {
    pub values: [T; N],
    pub lines: usize,
}

impl<T: Copy + Default, const N: usize> Pattern<T, N> {
    fn of(line: impl ExactSizeIterator<Item = T> + Clone) -> Self {
        let (mut values, lines) = ([T::default(); N], N / line.len());
        values.iter_mut().zip(line.cycle()).for_each(|(slot, value)| *slot = value);
        Self { values, lines }
    }
}

pub(crate) struct Skeleton {
    /// Of the traced line.
    pub(super) length: usize,
    pub(super) mark_count: usize,
    pub(super) number_count: usize,
    /// The marks after a line's last number.
    pub(super) trailing: u16,
    pub(super) marks: Pattern<u8, MARKS>,
    /// How many marks lie between each number and the one before it.
    pub(super) gaps: Pattern<u16, 32>,
    pub(super) longest: Pattern<u16, 32>,
    pub(super) least: Pattern<u32, LANES>,
    pub(super) greatest: Pattern<u32, LANES>,
    /// Which number goes to each lane.
    pub(super) lanes: Pattern<u8, LANES>,
    /// A bit for each lane that has one.
    pub(super) used_lanes: u16,
    /// The lanes that a line takes in each group, at most.
    pub(super) widest: usize,
}

impl Skeleton {
    /// The `fields` are in the order written. Their lanes are in groups of `group_size`.
    pub(super) fn trace(line: &[u8], fields: &[Field], group_size: usize) -> Option<Self> {
        let trailing = &line[fields.last()?.bytes.end..];
        let starts = fields.iter().map(|field| field.bytes.start);
        let ends = [0].into_iter().chain(fields.iter().map(|field| field.bytes.end));
        let pieces: Vec<&[u8]> = ends.zip(starts).map(|(end, start)| &line[end..start]).chain([trailing]).collect();
        let mut marks = pieces[0].to_vec();
        for piece in &pieces[1..] {
            marks.push(piece.first()? | ENDS_NUMBER);
            marks.extend(&piece[1..]);
        }
        (line.ends_with(b"\n") && marks.len() <= MARKS && fields.len() <= LANES).then_some(())?;

        let widest = fields.iter().filter_map(|field| Some(field.lane?.1)).max()?;
        let mut lanes = Pattern { values: [0; LANES], lines: (group_size / widest).min(LANES / fields.len()) };
        let mut used_lanes = 0;
        for (number, field) in fields.iter().cycle().take(lanes.lines * fields.len()).enumerate() {
            let Some((first, stride)) = field.lane else { continue };
            let lane = first + number / fields.len() * stride;
            lanes.values[lane] = number as u8;
            used_lanes |= 1 << lane;
        }
        let gap = |number: usize| (pieces[number].len() + if number == 0 { trailing.len() } else { 0 }) as u16;
        (0..fields.len()).all(|number| gap(number) <= WIDEST_GAP).then_some(())?;
        Some(Self {
            length: line.len(),
            mark_count: marks.len(),
            number_count: fields.len(),
            trailing: trailing.len() as u16,
            marks: Pattern::of(marks.iter().copied()),
            gaps: Pattern::of((0..fields.len()).map(gap)),
            longest: Pattern::of(fields.iter().map(|field| field.longest)),
            least: Pattern::of(fields.iter().map(|field| *field.values.start())),
            greatest: Pattern::of(fields.iter().map(|field| *field.values.end())),
            lanes,
            used_lanes,
            widest,
        })
    }
}
