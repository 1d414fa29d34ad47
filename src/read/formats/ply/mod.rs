//! PLY: text, and binary in either byte order.

mod header;
mod plan;

use self::header::{PlyEncoding, PlyHeader};
use super::rows::text::TextRows;
use super::rows::{Dialect, MemberTarget, RowTable, binary, check_counts};
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::Result;
use crate::mesh::{DataType, Label, Material};
use crate::read::ingest::{Consumer, Pass};
use crate::read::input::{Chunking, Input, LineRule};

pub(super) const READER: FormatReader = FormatReader { recognise: header::recognise, count_positions: None, read };

fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let mut header = input.examine(header::LONGEST, PlyHeader::parse)?;
    let (tables, mut layout) = plan::tables(&mut header, request.assets)?;
    layout.stores_f32 = header.encoding != PlyEncoding::Text && tables.iter().any(has_f32_positions);
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(header.bytes, header.lines);
    pass.warnings().absorb(&mut header.warnings, 0);
    if header.encoding == PlyEncoding::Text {
        let dialect = Dialect { allows_surplus: true, has_ply_comments: true, ..Dialect::MESH };
        pass.run(Chunking::Lines(LineRule::Any), &TextRows { tables: &tables, layout: &layout, dialect })?;
    } else {
        let mut declared = 0u64;
        for table in &tables {
            if pass.totals().rows == declared {
                binary::read(&mut pass, table, &layout, header.encoding == PlyEncoding::BigEndian)?;
            }
            declared = declared.saturating_add(table.rows);
        }
        binary::check_surplus(&mut pass, &tables)?;
    }
    check_counts(&mut pass, &tables, request.setup.settings.skip_invalid)?;
    let mut merged = pass.finish()?;
    let material = |path: &[u8]| Material::new(path).with_color("Kd", [1.0; 3]).with_map("map_Kd", path);
    let materials: Vec<Material> = merged.mesh.names(Label::Material).iter().map(material).collect();
    merged.mesh.set_materials(materials)?;
    Ok(request.conclude(merged))
}

fn has_f32_positions(table: &RowTable) -> bool {
    let is_f32 = |&member: &u16| table.type_of(member) == DataType::F32;
    table.groups.iter().any(|group| group.target == MemberTarget::Positions && group.members.iter().all(is_f32))
}
