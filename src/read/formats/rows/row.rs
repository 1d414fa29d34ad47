//! Checks and stores one row at a time. Unlike the fast paths, this handles every kind of row and reports what is wrong
//! with one.

use super::{ListRole, MemberTarget, RowTable};
use crate::diagnostics::error::{ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::properties::with_scalar;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{DataType, Label, NO_INDEX};
use crate::read::ingest::{ChunkMesh, DecodeParams, InputLayout, too_many_corners_message};

/// A value, exactly as its type holds it.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Whole(i128),
    F32(f32),
    F64(f64),
}

macro_rules! number_as {
    ($number:expr, $target:ty) => {
        match $number {
            Number::Whole(value) => value as $target,
            Number::F32(value) => value as $target,
            Number::F64(value) => value as $target,
        }
    };
}

#[allow(clippy::unnecessary_cast)]
impl Number {
    pub fn to_f32(self) -> f32 {
        number_as!(self, f32)
    }

    pub fn to_f64(self) -> f64 {
        number_as!(self, f64)
    }

    pub fn whole(self) -> Option<i128> {
        if let Self::Whole(value) = self {
            Some(value)
        } else {
            (self.to_f64().fract() == 0.0).then(|| self.to_f64() as i128)
        }
    }
}

/// The values that a type of whole numbers has.
pub(super) fn range_of(data_type: DataType) -> Option<std::ops::RangeInclusive<i128>> {
    let is_whole = !matches!(data_type, DataType::F32 | DataType::F64);
    is_whole.then(|| with_scalar!(data_type, T => T::MIN as i128..=T::MAX as i128))
}

/// What is wrong with a row.
pub(super) struct RowFault {
    pub kind: ErrorKind,
    pub message: String,
}

impl RowFault {
    pub fn overlong_list(role: ListRole, length: i128) -> Self {
        let corners = if role == ListRole::Texcoords { (length + 1) / 2 } else { length };
        let noun = if role == ListRole::Line { "line" } else { "face" };
        Self { kind: ErrorKind::Limit, message: too_many_corners_message(noun, corners as u64) }
    }
}

/// The numbers of one row. The buffers are reused from row to row.
#[derive(Default)]
pub(super) struct RowValues {
    /// The value of each member that is not a list.
    pub scalars: Vec<Number>,
    /// The vertex indices of a face, a line or triangle strips.
    pub indices: Vec<i64>,
    pub texcoords: Vec<f32>,
    /// A face's colour, as written.
    pub color: Vec<f32>,
    /// The texture number of the last face, so that a material is named only where it changes.
    texture: Option<i128>,
}

/// Where rows go.
pub(super) struct RowSink<'a> {
    pub layout: &'a InputLayout,
    pub params: &'a DecodeParams,
    pub part: &'a mut ChunkMesh,
    pub row: RowValues,
}

impl RowValues {
    pub fn start(&mut self, table: &RowTable) {
        self.scalars.clear();
        self.scalars.resize(table.members.len(), Number::Whole(0));
        self.indices.clear();
        self.texcoords.clear();
        self.color.clear();
    }
}

impl RowSink<'_> {
    /// What makes the row unusable, if anything.
    pub fn validate(&mut self, table: &RowTable) -> Option<RowFault> {
        let row = &mut self.row;
        if let Some(ends) = table.groups.iter().find(|group| group.target == MemberTarget::Ends) {
            let index = |&member: &u16| row.scalars[usize::from(member)].whole().map_or(-1, |whole| whole as i64);
            row.indices = ends.members.iter().map(index).collect();
        }
        let least = if table.has_role(ListRole::Strips) { -1 } else { 0 };
        let limit = table.vertex_count.min(NO_INDEX.into()) as i64;
        if let Some(index) = row.indices.iter().find(|index| !(least..limit).contains(index)) {
            let message = format!("the index {index} is out of range: the file has {} vertices", table.vertex_count);
            return Some(RowFault { kind: ErrorKind::Index, message });
        }
        if matches!(row.color.len(), 2 | 5..) {
            return Some(RowFault { kind: ErrorKind::Syntax, message: "a face's colour needs 3 or 4 numbers".into() });
        }
        if !row.texcoords.is_empty() && row.texcoords.len() != 2 * row.indices.len() {
            let message = format!(
                "a face of {} corners has {} texture numbers, but needs two for each corner",
                row.indices.len(),
                row.texcoords.len()
            );
            return Some(RowFault { kind: ErrorKind::Syntax, message });
        }
        None
    }

    /// Adds the row, which must have passed [`Self::validate`].
    pub fn keep(&mut self, table: &RowTable, line: Option<u64>) -> Result<()> {
        let is_face = table.has_role(ListRole::Corners);
        let size = self.row.indices.len();
        if is_face && size < 3 {
            self.part.warnings.add(WarningKind::ShortElement, line, || format!("skipped a face with {size} corners"));
            return Ok(());
        }
        if table.has_role(ListRole::Line) {
            self.keep_line(line);
            return Ok(());
        }
        self.part.faces().indices[0].reserve(3 * size)?;
        table.groups.iter().try_for_each(|group| self.keep_group(table, group.target, &group.members))?;
        match self.row.color.len() {
            0 => {}
            1 => {
                let message = || "passed over a face's index into a colour map".into();
                self.part.warnings.add(WarningKind::SkippedData, None, message);
            }
            _ => self.part.color_next_face(&self.row.color, self.layout),
        }
        if is_face {
            self.keep_face();
        } else if table.has_role(ListRole::Strips) {
            self.keep_strips();
        }
        Ok(())
    }

    /// Adds a vertex at NaN in place of an invalid one, so that later indices stay right.
    pub fn keep_placeholder(&mut self, table: &RowTable) -> Result<()> {
        if !table.has_target(MemberTarget::Positions) {
            return Ok(());
        }
        self.row.start(table);
        for group in &table.groups {
            let blank = if group.target == MemberTarget::Positions { f32::NAN } else { 0.0 };
            group.members.iter().for_each(|&member| self.row.scalars[usize::from(member)] = Number::F32(blank));
        }
        self.keep(table, None)
    }

    fn keep_group(&mut self, table: &RowTable, target: MemberTarget, members: &[u16]) -> Result<()> {
        let value = |place: usize| self.row.scalars[usize::from(members[place])];
        if let Some(array) = target.floats(self.part, self.params) {
            let slots = array.lengthen(members.len());
            slots.iter_mut().enumerate().for_each(|(place, slot)| *slot = value(place).to_f32());
            target.scale(slots, self.params);
            return Ok(());
        }
        match target {
            MemberTarget::Positions => {
                self.part.push_f64_positions(&[[0, 1, 2].map(|axis| value(axis).to_f64())], self.params)
            }
            MemberTarget::Extra(index) => self.keep_property(index, value(0)),
            MemberTarget::Texture => self.set_texture(table, value(0).whole().unwrap_or(-1), 0)?,
            _ => self.keep_line(None),
        }
        Ok(())
    }

    fn keep_line(&mut self, line: Option<u64>) {
        let size = self.row.indices.len();
        if size < 2 {
            self.part.warnings.add(WarningKind::ShortElement, line, || format!("skipped a line with {size} corners"));
            return;
        }
        let lines = &mut self.part.elements[Shape::Line as usize];
        for &index in &self.row.indices {
            lines.indices[0].push(index as u32);
        }
        lines.add(size as u32, 1);
    }

    fn keep_property(&mut self, index: usize, value: Number) {
        let extra = &self.layout.extra_columns[index];
        let array = self.part.padded_extra_column(index, extra, RowTable::owned_rows(extra, self.part));
        with_scalar!(extra.data_type, T => array.lengthen::<T>(1)[0] = number_as!(value, T));
    }

    /// Sets the material to that of texture `number`, starting `skipped` faces after the last one added. A number
    /// without a texture means no material.
    pub fn set_texture(&mut self, table: &RowTable, number: i128, skipped: u32) -> Result<()> {
        if self.row.texture.replace(number) == Some(number) {
            return Ok(());
        }
        let name = usize::try_from(number).ok().and_then(|number| table.textures.get(number));
        let mut counts = self.part.element_counts();
        counts[Shape::Face as usize] += skipped;
        self.part.labels.note_copied(Label::Material, name.map_or(&[], |name| name), counts, 0)
    }

    fn keep_face(&mut self) {
        let size = self.row.indices.len();
        if !self.row.texcoords.is_empty() {
            self.part.texcoords.extend_from_slice(&self.row.texcoords);
            self.index_last_texcoords(size);
        }
        let faces = self.part.faces();
        faces.indices[0].lengthen(size).iter_mut().zip(&self.row.indices).for_each(|(slot, &own)| *slot = own as u32);
        faces.add(size as u32, 1);
    }

    /// Gives the next `corners` corners the texture coordinates that were added last.
    pub fn index_last_texcoords(&mut self, corners: usize) {
        let first = (self.part.count(List::Texcoord) - corners) as u32;
        let faces = self.part.faces();
        let start = faces.corners();
        let indices = &mut faces.indices[List::Texcoord as usize];
        indices.pad(start, NO_INDEX);
        indices.lengthen(corners).iter_mut().zip(first..).for_each(|(slot, own)| *slot = own);
        faces.note_relative(List::Texcoord as usize, start..start + corners);
    }

    fn keep_strips(&mut self) {
        let faces = self.part.faces();
        for strip in self.row.indices.split(|&index| index == -1) {
            for (place, corners) in strip.windows(3).enumerate() {
                let [a, b, c] = [0, 1, 2].map(|corner| corners[corner] as u32);
                if a != b && b != c && a != c {
                    faces.indices[0].extend_from_slice(&if place % 2 == 0 { [a, b, c] } else { [b, a, c] });
                    faces.add(3, 1);
                }
            }
        }
    }
}
