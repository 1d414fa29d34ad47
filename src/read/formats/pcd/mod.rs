//! The Point Cloud Library's PCD: text, binary, and compressed.

#[cfg(feature = "pcd")]
mod compressed;
mod header;
mod plan;

use self::header::{PcdEncoding, PcdField, PcdHeader};
use self::plan::PcdPlan;
use super::rows::binary::BinaryRows;
use super::rows::text::TextRows;
use super::rows::{Dialect, check_counts};
use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::WarningKind;
use crate::read::ingest::{ChunkMesh, Consumer, DecodeParams, Decoder, Pass, RunningTotals};
use crate::read::input::{Chunk, Chunking, Input, LineRule};
use crate::read::kernel::scan::LineCounts;

pub(super) const READER: FormatReader = FormatReader { recognise: header::recognise, count_positions: None, read };

/// How much is looked at after binary rows. PCL pads them with up to a page of zeros.
const LONGEST_PADDING: usize = 64 << 10;

/// A decoder of rows, followed by what is particular to PCD.
struct PcdRows<'a> {
    rows: &'a dyn Decoder,
    plan: &'a PcdPlan,
}

impl Decoder for PcdRows<'_> {
    fn decode(&self, chunk: &Chunk, params: &DecodeParams, part: &mut ChunkMesh) -> Result<LineCounts> {
        let counts = self.rows.decode(chunk, params, part);
        self.plan.finish(params, part);
        counts
    }

    fn is_still_valid(&self, part: &ChunkMesh, guessed: &RunningTotals, actual: &RunningTotals) -> bool {
        self.rows.is_still_valid(part, guessed, actual)
    }
}

fn read(request: &ReadRequest, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let mut header = input.examine(header::LONGEST, PcdHeader::parse)?;
    let plan = PcdPlan::new(&header)?;
    let mut pass = match header.encoding {
        PcdEncoding::Text | PcdEncoding::Binary => read_rows(request, input, &header, &plan, consumer)?,
        #[cfg(feature = "pcd")]
        PcdEncoding::Compressed => compressed::read(request, input, &header, &plan, consumer)?,
        #[cfg(not(feature = "pcd"))]
        PcdEncoding::Compressed => {
            use crate::diagnostics::error::{Error, ErrorKind};
            let message = "this PCD file is compressed, and this build lacks the `pcd` feature";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    };
    pass.warnings().absorb(&mut header.warnings, 0);
    check_counts(&mut pass, std::slice::from_ref(&plan.table), request.setup.settings.skip_invalid)?;
    Ok(request.conclude(pass.finish()?))
}

fn read_rows<'a, 'c>(
    request: &ReadRequest<'a>,
    input: Input<'a>,
    header: &PcdHeader,
    plan: &'a PcdPlan,
    consumer: Option<Consumer<'c>>,
) -> Result<Pass<'a, 'c>> {
    let PcdPlan { table, layout, .. } = plan;
    let mut pass = Pass::new(request.setup, input, layout, consumer)?;
    pass.skip_header(header.bytes, header.lines);
    if header.encoding == PcdEncoding::Text {
        let dialect = Dialect { has_comments: true, wraps: false, ..Dialect::MESH };
        let rows = TextRows { tables: std::slice::from_ref(table), layout, dialect };
        pass.run(Chunking::Lines(LineRule::Any), &PcdRows { rows: &rows, plan })?;
        return Ok(pass);
    }
    let size = header.fields.iter().map(PcdField::bytes).sum();
    let rows = BinaryRows::little_endian(table, layout);
    pass.run(Chunking::Records { size, left: header.points }, &PcdRows { rows: &rows, plan })?;
    if !pass.is_stopped() && pass.totals().rows == header.points {
        let rest = pass.feed().peek(LONGEST_PADDING)?;
        if rest.iter().any(|byte| *byte != 0 && !byte.is_ascii_whitespace()) {
            let message = || format!("passed over data after the {} points that the header declares", header.points);
            pass.warnings().add(WarningKind::SurplusData, None, message);
        }
    }
    Ok(pass)
}
