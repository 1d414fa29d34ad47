//! LAS and LAZ. A mesh that came from one of them is written in the shape of its source, and any other as LAS 1.4.

mod columns;
#[cfg(feature = "laz")]
mod compress;
mod grid;
mod pack;
mod preamble;

use std::sync::Mutex;

use self::columns::RecordPlan;
use self::grid::PointGrid;
use self::pack::Packer;
use self::preamble::Preamble;
use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::{Content, beyond_points, present_of};
use super::sections::Section;
use crate::diagnostics::error::Result;
use crate::mesh::Mesh;
use crate::mesh::las::header::PointStatistics;
use crate::mesh::las::source::LasSource;
use crate::mesh::las::vlr::Vlr;
use crate::publish::OutputFile;

/// The usual size of a LAZ chunk.
const PIECE_POINTS: usize = 50_000;
/// A piece of very long records has fewer points.
const MOST_PIECE_BYTES: usize = 4_000_000;

pub(super) const LAS_FORMAT: FormatSpec = FormatSpec {
    title: "LAS",
    extension: "las",
    write: write_las,
    holds_only_f32: false,
    textures: TextureStorage::None,
    two_sided: TwoSided::Unsupported,
    implied: Implied::Ignored,
};

#[cfg(feature = "laz")]
pub(super) const LAZ_FORMAT: FormatSpec =
    FormatSpec { title: "LAZ", extension: "laz", write: compress::write, ..LAS_FORMAT };

/// All that is decided before the first point is written.
struct LasOutput<'a> {
    preamble: Preamble,
    packer: Packer<'a>,
    piece_points: usize,
}

fn write_las(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let output = LasOutput::new(encoder, mesh, &LAS_FORMAT)?;
    let start = output.preamble.points_start();
    let points = Section::positions(mesh, output.piece_points, |rows, out| {
        output.packer.pack(rows, &mut |records| out.extend_from_slice(records));
    });
    let file = encoder.write_sections(&[Section::fixed(vec![0; start]), points])?;
    let end = start as u64 + output.packer.grid.count * output.packer.plan.record_bytes as u64;
    output.finish(&file, end)
}

impl<'a> LasOutput<'a> {
    fn new(encoder: &mut Encoder, mesh: &'a Mesh, spec: &FormatSpec) -> Result<Self> {
        let source = LasSource::of(&mesh.metadata);
        let grid = PointGrid::choose(encoder, mesh, source.grid)?;
        let plan = RecordPlan::new(encoder, mesh, &source)?;
        let preamble = Preamble::new(mesh, source, &plan, &grid);

        let mut lost = beyond_points(mesh);
        lost.extend(present_of(mesh, &[Content::Alphas]));
        if plan.has_lost_properties {
            lost.push("the properties that pass the limit on extra bytes");
        }
        if preamble.has_lost_crs {
            lost.push("the coordinate system, which has neither WKT nor an EPSG code that LAS can hold");
        }
        encoder.warn_lost(spec.title, &lost);
        encoder.warn_replaced(
            mesh.positions().len() as u64 - grid.count,
            "points dropped for a position that is not finite",
        );
        encoder.warn_replaced(
            plan.count_clamped_colors(mesh, &encoder.context)?,
            "colour values clamped to the range of LAS",
        );

        let piece_points = PIECE_POINTS.min(MOST_PIECE_BYTES / plan.record_bytes);
        Ok(Self { preamble, packer: Packer { mesh, plan, grid, returns: Mutex::default() }, piece_points })
    }

    /// Writes what goes before the points, and from byte `end` on what goes after them.
    fn finish(mut self, file: &OutputFile, end: u64) -> Result<()> {
        let after: Vec<&Vlr> = self.preamble.vlrs.iter().filter(|vlr| vlr.is_extended).collect();
        if !after.is_empty() {
            let mut bytes = Vec::new();
            after.iter().for_each(|vlr| vlr.write(self.preamble.header.minor, &mut bytes));
            file.write_at(&bytes, end)?;
            self.preamble.header.evlrs_start = end;
            self.preamble.header.evlr_count = after.len() as u32;
        }
        let Packer { plan, grid, returns, .. } = self.packer;
        let returns = returns.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
        let statistics = PointStatistics { bounds: grid.bounds, returns, gps_times: plan.gps_times };
        file.write_at(&self.preamble.to_bytes(&statistics), 0)
    }
}
