//! Gives a mesh the origin and the coordinate system of its offset file, or the system that the caller names.

use std::ops::ControlFlow;

use super::dispatch::Goal;
use super::opening::Opened;
use super::options::Options;
use crate::diagnostics::error::Result;
use crate::diagnostics::printable::printable;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::origin::is_finite;
use crate::mesh::{Batch, InputFormat, Mesh, Precision};
use crate::read::kernel::Kernel;
use crate::read::offset::{self, OffsetFile, OffsetRelation};

impl Options {
    /// The offset file that belongs to an input, and whether its offset is still to be added.
    pub(super) fn offset_file_of(&self, opened: &mut Opened, kernel: Kernel) -> Result<Option<(OffsetFile, bool)>> {
        if self.reading.ignores_offset_file || !opened.raw.is_repeatable() {
            return Ok(None);
        }
        // The other formats hold true coordinates, and a delivery's offset is not meant for them.
        let format = self.formats.hint.or(InputFormat::from_path(&opened.name));
        if !matches!(format, Some(InputFormat::Wavefront | InputFormat::Ply | InputFormat::Stl | InputFormat::Off)) {
            return Ok(None);
        }
        let Some(file) = offset::find(&opened.assets.home, self.assets.is_confined)? else { return Ok(None) };
        let mut first = None;
        let mut until_first_position = |batch: &Batch| {
            first = (0..).map_while(|index| batch.positions().get(index)).find(|&position| is_finite(position));
            if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut reader = self.clone().strict(false).precision(Precision::F64).load_materials(false);
        reader.context = self.context.without_progress();
        reader.reading.origin = None;
        reader.reading.crs = None;
        // An input that is bad fails again when it is read in earnest, and the error then gets its place.
        let Ok(start) = reader.read_opened(opened, kernel, Goal::Summary, Some(&mut until_first_position), None) else {
            return Ok(None);
        };
        let start = start.summary;
        // A file that records its own place was written after the offset had been dealt with.
        if start.origin().is_some() || start.crs().is_some() || start.format() == InputFormat::Obj8 {
            return Ok(None);
        }
        Ok(match first.map(|position| file.relation_to(position)) {
            Some(OffsetRelation::Shifted) => Some((file, true)),
            Some(OffsetRelation::InPlace) => Some((file, false)),
            Some(OffsetRelation::Unrelated) | None => None,
        })
    }

    /// Gives the mesh the coordinate system that the caller named, if any.
    pub(super) fn assign_crs(&self, mesh: &mut Mesh, warnings: &mut Warnings) {
        let Some(named) = &self.reading.crs else { return };
        match mesh.crs() {
            // The file's own definition may say more than a code does.
            Some(own) if own.agrees_with(named) && own.vertical_epsg() >= named.vertical_epsg() => return,
            Some(own) if !own.agrees_with(named) => warnings.add(WarningKind::ReplacedCrs, None, || {
                let [own, named] = [own, named].map(|crs| printable(crs.title().as_bytes()));
                format!("the file is in {own}; it is now labelled {named}, and its coordinates are not reprojected")
            }),
            _ => {}
        }
        mesh.metadata.crs = Some(named.clone());
    }
}
