//! What the numbers of a row are, and where they go.

use crate::ingest::{Context, Layout, Part, Side};
use crate::mesh::properties::Owner;
use crate::mesh::{ColorScale, DataType};
use crate::storage::growing::Growing;

/// Rows of one form.
#[derive(Default)]
pub(crate) struct Table {
    /// What messages call its rows, such as `faces`.
    pub noun: String,
    pub rows: u64,
    pub members: Vec<Member>,
    pub groups: Vec<Group>,
    /// What its indices must stay below.
    pub vertex_count: u64,
    /// The material of each texture number.
    pub textures: Vec<Vec<u8>>,
    /// Whether an empty field in a property stands for NaN.
    pub allows_empty: bool,
    /// The first of four side arrays, for a colour that may follow a row's members.
    pub trailing_color: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Member {
    /// One that no group has is passed over.
    Scalar(DataType),
    List {
        count: DataType,
        item: DataType,
        role: Role,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Corners,
    /// Two numbers for each corner.
    Texcoords,
    Strips,
    Unused,
}

/// Scalar members that go to one array.
pub(crate) struct Group {
    pub target: Target,
    pub members: Vec<u16>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Positions,
    Normals,
    Texcoords,
    /// With the value of full brightness, where the type gives it.
    Colors(Option<u16>),
    Alphas(Option<u16>),
    /// An index into the layout's side arrays.
    Side(usize),
    /// The two ends of a line.
    Ends,
    Texture,
}

impl Target {
    /// The array of f32 that it stands for, if it does.
    pub(super) fn floats<'p>(self, part: &'p mut Part, context: &Context) -> Option<&'p mut Growing<f32>> {
        match self {
            Self::Positions if !context.is_wide() => Some(&mut part.narrow),
            Self::Normals => Some(&mut part.normals),
            Self::Texcoords => Some(&mut part.texcoords),
            Self::Colors(_) => Some(&mut part.colors),
            Self::Alphas(_) => Some(&mut part.alphas),
            _ => None,
        }
    }

    /// The greatest value, for colours whose type is whole.
    pub(super) fn full_brightness(self) -> Option<f32> {
        if let Self::Colors(full) | Self::Alphas(full) = self { full.map(f32::from) } else { None }
    }

    /// Brings colours to the 0–1 scale. Bytes stay as written where the pass settles their scale itself.
    #[inline(always)]
    pub(super) fn scale(self, values: &mut [f32], context: &Context) {
        let is_left = matches!(self, Self::Colors(Some(255)) | Self::Alphas(Some(255))) && !context.scales_colors;
        if let Some(full) = self.full_brightness().filter(|_| !is_left) {
            values.iter_mut().for_each(|value| *value /= full);
        }
    }
}

impl Table {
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

    pub fn has_role(&self, wanted: Role) -> bool {
        self.members.iter().any(|member| matches!(member, Member::List { role, .. } if *role == wanted))
    }

    pub fn has_lists(&self) -> bool {
        self.members.iter().any(|member| matches!(member, Member::List { .. }))
    }

    pub fn has_target(&self, wanted: Target) -> bool {
        self.groups.iter().any(|group| group.target == wanted)
    }

    /// The type of a scalar member.
    pub fn type_of(&self, member: u16) -> DataType {
        match self.members[usize::from(member)] {
            Member::Scalar(data_type) | Member::List { item: data_type, .. } => data_type,
        }
    }

    pub fn add_group(&mut self, target: Target, members: impl Into<Vec<u16>>) {
        self.groups.push(Group { target, members: members.into() });
    }

    /// Keeps a member as a named property. A name that is taken gets a number.
    pub fn add_property(&mut self, member: u16, owner: Owner, name: &str, layout: &mut Layout) {
        let is_free = |name: &String| !layout.sides.iter().any(|side| side.owner == Some(owner) && side.name == *name);
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let name = [name.to_owned()].into_iter().chain(numbered).find(is_free).expect("the names are endless");
        self.add_group(Target::Side(layout.sides.len()), [member]);
        layout.sides.push(Side::property(owner, name, self.type_of(member)));
    }

    /// Adds colours, and perhaps their opacity, on the scale that their types give.
    pub fn add_colors(&mut self, colors: [u16; 3], alpha: Option<u16>, layout: &mut Layout) {
        let full = |member: u16| match self.type_of(member) {
            DataType::U8 | DataType::I8 => Some(255),
            DataType::U16 | DataType::I16 => Some(u16::MAX),
            _ => None,
        };
        let colors_full = full(colors[0]);
        let alpha_full = alpha.and_then(full);
        layout.color_scale = colors_full.map(|full| if full == 255 { ColorScale::Byte } else { ColorScale::Unit });
        self.add_group(Target::Colors(colors_full), colors);
        alpha.into_iter().for_each(|alpha| self.add_group(Target::Alphas(alpha_full), [alpha]));
    }

    /// The rows that a side array of this table must have before one is added.
    pub(super) fn owned_rows(side: &Side, part: &Part) -> usize {
        match side.owner {
            Some(Owner::Face) => part.element_counts()[0] as usize,
            _ => 0,
        }
    }
}
