//! OFF, as text or binary, with the keywords of Geomview and MeshLab or with none.

mod binary;
mod header;
mod keywordless;
mod vertex;

use self::header::{LONGEST, OffHeader, OffKeyword, filled_lines};
use super::rows::text::TextRows;
use super::rows::{Dialect, ListRole, Member, RowTable, check_counts};
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::mesh::DataType;
use crate::read::ingest::{Consumer, InputLayout, Pass};
use crate::read::input::{Chunking, Head, Input, LineRule};
use crate::text::fields::trim;

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

/// An input is OFF if it starts with the keyword and counts, or with counts that match the rows after them.
fn recognise(head: Head) -> Result<Option<bool>> {
    let mut lines = filled_lines(head).map(|line| line.content);
    let Some(first) = lines.next() else { return Ok(head.is_final.then_some(false)) };
    let Some((_, rest)) = OffKeyword::parse(first) else {
        return Ok(keywordless::recognise(first, lines, head.is_final));
    };
    let counts = Some(trim(rest)).filter(|rest| !rest.is_empty()).or(lines.next());
    let starts_rows = |counts: &[u8]| counts[0].is_ascii_digit() || counts.eq_ignore_ascii_case(b"BINARY");
    Ok(counts.map(starts_rows).or(head.is_final.then_some(true)))
}

fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let header = input.examine(LONGEST, OffHeader::parse)?;
    let mut layout = InputLayout { stores_f32: header.is_big_endian.is_some(), ..InputLayout::default() };
    layout.add_face_colors();
    let table = |noun: &str, rows: u64| RowTable {
        noun: noun.into(),
        rows,
        vertex_count: header.vertices,
        ..RowTable::default()
    };
    let mut tables = [table("vertices", header.vertices), table("faces", header.faces)];
    header.columns.describe(&mut tables[0], &mut layout);
    tables[1].members.push(Member::List { count: DataType::U32, item: DataType::U32, role: ListRole::Corners });

    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(header.bytes, header.lines);
    if header.columns.has_color_index() {
        pass.warnings().add(WarningKind::SkippedData, None, || "passed over the indices into a colour map".into());
    }
    if let Some(is_big_endian) = header.is_big_endian {
        binary::read(&mut pass, &mut tables, &layout, is_big_endian)?;
    } else {
        tables[1].has_trailing_color = true;
        let dialect = Dialect { has_comments: true, ..Dialect::MESH };
        pass.run(Chunking::Lines(LineRule::Any), &TextRows { tables: &tables, layout: &layout, dialect })?;
    }
    check_counts(&mut pass, &tables, request.setup.settings.skip_invalid)?;
    Ok(request.conclude(pass.finish()?))
}
