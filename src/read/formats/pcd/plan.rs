//! Decides which array of the mesh each field goes to, and finishes the parts that the row decoders have filled.

use bytemuck::Pod;

use super::header::{PcdEncoding, PcdField, PcdHeader};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::WarningKind;
use crate::exec::storage::bytes::cast;
use crate::exec::storage::growing::Growing;
use crate::mesh::DataType;
use crate::mesh::properties::{Owner, with_scalar};
use crate::mesh::schema::ArrayId;
use crate::read::formats::rows::{Member, MemberTarget, RowTable};
use crate::read::ingest::{ChunkMesh, DecodeParams, ExtraColumn, InputLayout};

const NORMALS: [[&str; 3]; 3] =
    [["normal_x", "normal_y", "normal_z"], ["normalx", "normaly", "normalz"], ["nx", "ny", "nz"]];
const COLORS: [[&str; 3]; 2] = [["red", "green", "blue"], ["r", "g", "b"]];

pub(super) struct PcdPlan {
    pub table: RowTable,
    pub layout: InputLayout,
    /// The extra column that holds `0xAARRGGBB` until a part is finished.
    packed_colors: Option<usize>,
}

impl PcdPlan {
    pub fn new(header: &PcdHeader) -> Result<Self> {
        let is_stored = |field: &&PcdField| !field.is_padding() || header.encoding != PcdEncoding::Compressed;
        let mut table = RowTable { noun: "points".into(), rows: header.points, ..RowTable::default() };
        let mut names = Vec::new();
        for field in header.fields.iter().filter(is_stored) {
            for index in 0..field.count {
                table.members.push(Member::Scalar(field.data_type));
                let is_numbered = field.count > 1 && !field.is_padding();
                names.push(if is_numbered { format!("{}_{index}", field.name) } else { field.name.clone() });
            }
        }
        let find = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)).map(|own| own as u16);
        let triple = |[x, y, z]: [&str; 3]| Some([find(x)?, find(y)?, find(z)?]);
        let Some(position) = triple(["x", "y", "z"]) else {
            return Err(Error::new(ErrorKind::Unsupported, "the points need the fields x, y and z"));
        };
        let is_text = header.encoding == PcdEncoding::Text;
        let stores_f32 = !is_text && position.iter().all(|&member| table.type_of(member) == DataType::F32);
        let mut layout = InputLayout { stores_f32, ..InputLayout::default() };
        table.add_group(MemberTarget::Positions, position);
        if let Some(normal) = NORMALS.into_iter().find_map(triple) {
            table.add_group(MemberTarget::Normals, normal);
        }
        let mut packed_colors = None;
        if let Some(member) = find("rgb").or(find("rgba")).filter(|&member| table.type_of(member).size() == 4) {
            // As a float the bits may be a NaN, which a conversion could change. f64 holds either spelling in text.
            let data_type = if is_text { DataType::F64 } else { DataType::U32 };
            table.members[usize::from(member)] = Member::Scalar(data_type);
            packed_colors = Some(layout.extra_columns.len());
            table.add_group(MemberTarget::Extra(layout.extra_columns.len()), [member]);
            layout.extra_columns.push(ExtraColumn { data_type, ..ExtraColumn::raw_bytes() });
            layout.color_limit = Some(255);
        } else if let Some(color) = COLORS.into_iter().find_map(triple) {
            table.add_colors(color, None, &mut layout);
        }
        for (member, name) in (0..).zip(&names) {
            if name != "_" && !table.groups.iter().any(|group| group.members.contains(&member)) {
                table.add_property(member, Owner::Position, name, &mut layout);
            }
        }
        Ok(Self { table, layout, packed_colors })
    }

    /// Drops the misses of a grid, and unpacks the colours.
    pub fn finish(&self, params: &DecodeParams, part: &mut ChunkMesh) {
        self.drop_misses(part);
        let Some(index) = self.packed_colors else { return };
        let mut column = std::mem::take(&mut part.extra_columns[index]);
        let divisor = if params.scales_colors { 255.0 } else { 1.0 };
        let unpack = |packed: u32| [16, 8, 0].map(|shift| f32::from((packed >> shift) as u8) / divisor);
        if self.layout.extra_columns[index].data_type == DataType::U32 {
            let packed: &[u32] = cast(column.bytes());
            let slots = part.colors.lengthen(3 * packed.len()).as_chunks_mut().0;
            slots.iter_mut().zip(packed).for_each(|(slot, &packed)| *slot = unpack(packed));
        } else {
            for (row, &value) in cast::<f64>(column.bytes()).iter().enumerate() {
                if value.is_nan() {
                    let message = || "a colour was written as NaN, which has lost its bits".into();
                    part.warnings.add(WarningKind::VertexColors, None, message);
                } else {
                    part.padded(ArrayId::Colors, row).extend_from_slice(&unpack(bits_of_text(value)));
                }
            }
        }
        column.truncate(0);
        part.extra_columns[index] = column;
    }

    fn drop_misses(&self, part: &mut ChunkMesh) {
        let narrow = part.positions_f32.as_chunks::<3>().0.iter().map(|own| own.iter().any(|value| value.is_nan()));
        let wide = part.positions_f64.as_chunks::<3>().0.iter().map(|own| own.iter().any(|value| value.is_nan()));
        let is_miss = narrow.chain(wide);
        if !is_miss.clone().fold(false, |any, own| any | own) {
            return;
        }
        let kept: Vec<usize> = is_miss.enumerate().filter(|(_, is_miss)| !is_miss).map(|(row, _)| row).collect();
        keep_triples(&mut part.positions_f64, &kept);
        for array in [&mut part.positions_f32, &mut part.normals, &mut part.colors] {
            keep_triples(array, &kept);
        }
        for (array, column) in part.extra_columns.iter_mut().zip(&self.layout.extra_columns) {
            with_scalar!(column.data_type, T => {
                let values: Vec<T> = kept.iter().map(|&row| cast::<T>(array.bytes())[row]).collect();
                array.truncate(0);
                array.lengthen(values.len()).copy_from_slice(&values);
            });
        }
    }
}

fn keep_triples<T: Pod>(array: &mut Growing<T>, kept: &[usize]) {
    if array.is_empty() {
        return;
    }
    let triples = array.as_chunks_mut::<3>().0;
    for (to, &from) in kept.iter().enumerate() {
        triples[to] = triples[from];
    }
    array.truncate(3 * kept.len());
}

/// Text has a packed colour either as its integer, or as the float with the same bits, whatever the header's type.
/// With the usual opacities of 0 and 255, that float is below 1e-37 or beyond -1e38, and so never like the integer.
fn bits_of_text(value: f64) -> u32 {
    let whole = value as i64;
    let is_integer = whole as f64 == value && (i32::MIN.into()..=u32::MAX.into()).contains(&whole);
    if is_integer { whole as u32 } else { (value as f32).to_bits() }
}
