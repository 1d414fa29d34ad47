//! Finds out what the numbers of a vertex are. The keyword is only a hint, as writers disagree about it.

use super::header::{OffKeyword, count};
use crate::mesh::DataType;
use crate::mesh::schema::List;
use crate::read::formats::rows::{Member, MemberTarget, RowTable, is_face};
use crate::read::ingest::InputLayout;
use crate::text::fields::words;
use crate::text::spelling;

/// How many lines after the counts are looked at.
pub(super) const SAMPLE_LINES: usize = 200;
/// A position, a normal, a colour with its opacity, and texture coordinates.
const MOST_NUMBERS: usize = 12;

/// The numbers that follow a vertex's position. Texture coordinates are always last.
#[derive(Clone, Copy)]
pub(super) struct VertexColumns {
    /// The number of colour channels: 0, 3 or 4, or 1 for an index into a colour map.
    channels: u16,
    has_normals: bool,
    has_texcoords: bool,
    has_color_first: bool,
}

impl VertexColumns {
    /// The columns that the keyword stands for, by Geomview's definition.
    pub fn announced(keyword: OffKeyword) -> Self {
        let OffKeyword { has_colors, has_normals, has_texcoords, has_color_first, .. } = keyword;
        Self { channels: if has_colors { 4 } else { 0 }, has_normals, has_texcoords, has_color_first }
    }

    pub fn of_text(keyword: OffKeyword, sample: &[&[u8]], vertices: u64, faces: u64) -> Self {
        let announced = Self::announced(keyword);
        let with = |channels: u16| Self { channels, ..announced };
        let first_width = sample.first().map_or(0, |line| words(line).count());
        let by_first_line = match first_width.checked_sub(with(0).width()) {
            Some(extra @ (0 | 3 | 4)) => Some(with(extra as u16)),
            Some(1) if keyword.has_colors => Some(with(1)),
            Some(extra @ (6 | 7)) if !keyword.has_normals => Some(Self { has_normals: true, ..with(extra as u16 - 3) }),
            _ => None,
        };
        // Where a vertex spans lines, the first line does not show its width.
        let channels: &[u16] = if keyword.has_colors { &[4, 3, 0] } else { &[0] };
        let mut candidates = by_first_line.into_iter().chain(channels.iter().map(|&channels| with(channels)));
        let fitting = candidates.find(|own| split_rows(sample, own.width(), vertices, faces).1);
        let columns = fitting.or(by_first_line).unwrap_or(announced);
        columns.by_values(keyword, &split_rows(sample, columns.width(), vertices, faces).0)
    }

    /// Tells normals from colours, where the keyword does not or may be wrong.
    fn by_values(self, keyword: OffKeyword, rows: &[Vec<f32>]) -> Self {
        let triples = |first: u16| rows.iter().map(move |row| &row[usize::from(first)..][..3]);
        let are_unit = |first: u16| {
            triples(first).all(|own| (own.iter().map(|value| value * value).sum::<f32>() - 1.0).abs() < 0.04)
        };
        let are_whole = |first: u16| triples(first).flatten().all(|value| value.fract() == 0.0);
        let has_negative = |first: u16| triples(first).flatten().any(|&value| value < 0.0);
        if self.has_normals && self.channels >= 3 {
            let score = |own: Self| {
                let color = own.color();
                let is_dim = triples(color).flatten().all(|&value| value <= 1.0);
                u8::from(are_unit(own.normal())) + u8::from(!has_negative(color) && (is_dim || are_whole(color)))
            };
            let exchanged = Self { has_color_first: !self.has_color_first, ..self };
            return if score(exchanged) > score(self) { exchanged } else { self };
        }
        // `1 0 0` has unit length too, but is more often red.
        if self.channels == 3 && !keyword.has_colors && (has_negative(3) || (are_unit(3) && !are_whole(3))) {
            return Self { channels: 0, has_normals: true, ..self };
        }
        self
    }

    fn width(self) -> usize {
        3 + usize::from(self.channels) + 3 * usize::from(self.has_normals) + 2 * usize::from(self.has_texcoords)
    }

    /// The first column of the normal.
    fn normal(self) -> u16 {
        if self.has_color_first { 3 + self.channels } else { 3 }
    }

    /// The first column of the colour.
    fn color(self) -> u16 {
        if self.has_normals && !self.has_color_first { 6 } else { 3 }
    }

    pub fn has_color_index(self) -> bool {
        self.channels == 1
    }

    pub fn describe(self, table: &mut RowTable, layout: &mut InputLayout) {
        let triple = |first: u16| [first, first + 1, first + 2];
        table.members = vec![Member::Scalar(DataType::F32); self.width()];
        table.add_group(MemberTarget::Positions, triple(0));
        if self.has_normals {
            table.add_group(MemberTarget::Normals, triple(self.normal()));
        }
        if self.channels >= 3 {
            table.add_colors(triple(self.color()), (self.channels == 4).then_some(self.color() + 3), layout);
        }
        if self.has_texcoords {
            let end = self.width() as u16;
            table.add_group(MemberTarget::Texcoords, [end - 2, end - 1]);
        }
        layout.shares_position_indices[List::Normal as usize] = self.has_normals;
        layout.shares_position_indices[List::Texcoord as usize] = self.has_texcoords;
    }
}

/// Splits the sample into vertices of `width` numbers. Also returns whether that width fits: each vertex ends at a line
/// end, and the faces start after the last.
fn split_rows(sample: &[&[u8]], width: usize, vertices: u64, faces: u64) -> (Vec<Vec<f32>>, bool) {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    for line in sample {
        if rows.len() as u64 == vertices {
            let starts_face = is_face(line) || (words(line).count() < 3 && words(line).all(|own| count(own).is_some()));
            return (rows, faces > 0 && starts_face);
        }
        let value = |field: &[u8]| spelling::number(field).map_or(f32::NAN, |read| read.0);
        row.extend(words(line).take(MOST_NUMBERS + 1).map(value));
        if row.len() > width {
            return (rows, false);
        }
        if row.len() == width {
            rows.push(std::mem::take(&mut row));
        }
    }
    let fits = sample.len() == SAMPLE_LINES || rows.len() as u64 == vertices;
    (rows, fits)
}
