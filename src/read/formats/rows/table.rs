//! What the numbers of a row are, and where they go.

use crate::exec::storage::growing::Growing;
use crate::mesh::DataType;
use crate::mesh::properties::Owner;
use crate::read::ingest::{ChunkMesh, DecodeParams, ExtraColumn, InputLayout, MOST_CORNERS};

/// A section of a file whose rows all have the same members, such as the vertices of a PLY.
#[derive(Default)]
pub(crate) struct RowTable {
    /// What messages call its rows, such as `faces`.
    pub noun: String,
    pub rows: u64,
    pub members: Vec<Member>,
    pub groups: Vec<MemberGroup>,
    /// The number of vertices in the file, which every index must stay below.
    pub vertex_count: u64,
    /// The material of each texture number.
    pub textures: Vec<Vec<u8>>,
    /// Whether an empty field in a property stands for NaN.
    pub allows_empty: bool,
    /// Whether a face's colour may follow a row's members, up to the end of the line.
    pub has_trailing_color: bool,
    /// The members of binary rows whose `U16` holds a half-precision float.
    pub halves: Vec<u16>,
}

/// One value or list in each row. PLY calls it a property.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Member {
    /// A single number. It is skipped unless a [`MemberGroup`] includes it.
    Scalar(DataType),
    List {
        count: DataType,
        item: DataType,
        role: ListRole,
    },
}

/// What the items of a list are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListRole {
    Corners,
    /// Two numbers for each corner.
    Texcoords,
    Strips,
    /// The points of a line.
    Line,
    /// A face's colour.
    Color,
    Unused,
}

impl ListRole {
    /// The most items that such a list may have.
    #[inline(always)]
    pub(super) fn longest(self) -> i128 {
        match self {
            Self::Corners | Self::Line => MOST_CORNERS as i128,
            Self::Texcoords => 2 * MOST_CORNERS as i128,
            _ => isize::MAX as i128,
        }
    }
}

/// Scalar members that go to one array.
pub(crate) struct MemberGroup {
    pub target: MemberTarget,
    pub members: Vec<u16>,
}

/// The array that a group of members goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MemberTarget {
    Positions,
    Normals,
    Texcoords,
    /// Holds the greatest value of the colours' type, if that has 8 or 16 bits.
    Colors(Option<u16>),
    Alphas(Option<u16>),
    /// An index into [`InputLayout::extra_columns`].
    Extra(usize),
    /// The two ends of a line.
    Ends,
    /// The number of a face's texture.
    Texture,
}

impl MemberTarget {
    /// The part's array for this target, if that is an array of f32.
    pub(super) fn floats<'p>(self, part: &'p mut ChunkMesh, params: &DecodeParams) -> Option<&'p mut Growing<f32>> {
        match self {
            Self::Positions if !params.reads_f64() => Some(&mut part.positions_f32),
            Self::Normals => Some(&mut part.normals),
            Self::Texcoords => Some(&mut part.texcoords),
            Self::Colors(_) => Some(&mut part.colors),
            Self::Alphas(_) => Some(&mut part.alphas),
            _ => None,
        }
    }

    /// The value of full brightness, for colours of 8 or 16 bits.
    pub(super) fn full_brightness(self) -> Option<f32> {
        if let Self::Colors(full) | Self::Alphas(full) = self { full.map(f32::from) } else { None }
    }

    /// Brings 8-bit colours to the 0–1 scale, if `params` asks for that. The scale of other colours depends on later
    /// rows.
    #[inline(always)]
    pub fn scale(self, values: &mut [f32], params: &DecodeParams) {
        if matches!(self, Self::Colors(Some(255)) | Self::Alphas(Some(255))) && params.scales_colors {
            values.iter_mut().for_each(|value| *value /= 255.0);
        }
    }
}

impl RowTable {
    /// The table that has row `number` of a file, and how many of its rows precede that.
    pub fn at_row(tables: &[Self], mut number: u64) -> Option<(&Self, u64)> {
        for table in tables {
            match number.checked_sub(table.rows) {
                Some(later) => number = later,
                None => return Some((table, number)),
            }
        }
        None
    }

    pub fn has_role(&self, wanted: ListRole) -> bool {
        self.members.iter().any(|member| matches!(member, Member::List { role, .. } if *role == wanted))
    }

    pub fn has_lists(&self) -> bool {
        self.members.iter().any(|member| matches!(member, Member::List { .. }))
    }

    pub fn has_target(&self, wanted: MemberTarget) -> bool {
        self.groups.iter().any(|group| group.target == wanted)
    }

    /// The type of a scalar member.
    pub fn type_of(&self, member: u16) -> DataType {
        match self.members[usize::from(member)] {
            _ if self.halves.contains(&member) => DataType::F32,
            Member::Scalar(data_type) | Member::List { item: data_type, .. } => data_type,
        }
    }

    pub fn add_group(&mut self, target: MemberTarget, members: impl Into<Vec<u16>>) {
        self.groups.push(MemberGroup { target, members: members.into() });
    }

    /// Keeps a member as a named property. A name that is taken gets a number.
    pub fn add_property(&mut self, member: u16, owner: Owner, name: &str, layout: &mut InputLayout) {
        let is_free =
            |name: &String| !layout.extra_columns.iter().any(|extra| extra.owner == Some(owner) && extra.name == *name);
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let name = [name.to_owned()].into_iter().chain(numbered).find(is_free).expect("the names are endless");
        self.add_group(MemberTarget::Extra(layout.extra_columns.len()), [member]);
        layout.extra_columns.push(ExtraColumn::property(owner, name, self.type_of(member)));
    }

    /// Adds colours, and perhaps their opacity.
    pub fn add_colors(&mut self, colors: [u16; 3], alpha: Option<u16>, layout: &mut InputLayout) {
        // A writer that declares `char` means the same bits as one that declares `uchar`.
        for member in colors.into_iter().chain(alpha) {
            match &mut self.members[usize::from(member)] {
                Member::Scalar(own @ DataType::I8) => *own = DataType::U8,
                Member::Scalar(own @ DataType::I16) => *own = DataType::U16,
                _ => {}
            }
        }
        let greatest = |member: u16| match self.type_of(member) {
            DataType::U8 => Some(255),
            DataType::U16 => Some(u16::MAX),
            _ => None,
        };
        (layout.color_limit, layout.alpha_limit) = (greatest(colors[0]), alpha.and_then(greatest));
        self.add_group(MemberTarget::Colors(layout.color_limit), colors);
        if let Some(alpha) = alpha {
            self.add_group(MemberTarget::Alphas(layout.alpha_limit), [alpha]);
        }
    }

    /// How many values an extra column must hold before the next row's is added. Only a column of faces can have fallen
    /// behind.
    pub(super) fn owned_rows(extra: &ExtraColumn, part: &ChunkMesh) -> usize {
        match extra.owner {
            Some(Owner::Face) => part.element_counts()[0] as usize,
            _ => 0,
        }
    }
}
