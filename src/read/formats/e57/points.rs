//! Decodes a range of a scan's points, one field at a time.

use super::field::FieldBits;
use super::plan::{FilePlan, ScanPlan};
use crate::diagnostics::warning::WarningKind;
use crate::exec::storage::growing::Growing;
use crate::mesh::origin::is_finite;
use crate::mesh::properties::with_scalar;
use crate::mesh::schema::ArrayId;
use crate::read::ingest::{ChunkMesh, DecodeParams};

/// Positions are posed in groups of this many, which stay in the first-level cache.
const GROUP: usize = 256;

/// What a task works in. It is reused, so that it stays allocated and in the cache.
#[derive(Default)]
pub(super) struct PointBuffers {
    /// The bits of each field.
    pub streams: Vec<FieldBits>,
    /// The three fields of a position or of a normal.
    coordinates: [Vec<f64>; 3],
    channels: [Vec<f32>; 3],
    is_flagged: Vec<bool>,
    /// The points that have a position.
    kept: Vec<u32>,
}

/// The `count` points of a scan whose bits are in the buffers.
pub(super) struct PointRange<'a> {
    pub file: &'a FilePlan,
    pub scan: &'a ScanPlan,
    pub count: usize,
    pub buffers: &'a mut PointBuffers,
    pub params: &'a DecodeParams,
}

/// Moves the values of the `kept` points to the front.
fn compact<T: Copy>(values: &mut [T], kept: &[u32]) {
    if kept.len() < values.len() {
        for (to, &from) in kept.iter().enumerate() {
            values[to] = values[from as usize];
        }
    }
}

#[inline(always)]
fn interleaved<T: Copy>([x, y, z]: &[Vec<T>; 3]) -> impl Iterator<Item = [T; 3]> {
    x.iter().zip(y).zip(z).map(|((&x, &y), &z)| [x, y, z])
}

/// The elevation is above the XY plane. Angles outside their usual ranges need no special care.
fn cartesian([range, azimuth, elevation]: [f64; 3]) -> [f64; 3] {
    let (sin_azimuth, cos_azimuth) = azimuth.sin_cos();
    let (sin_elevation, cos_elevation) = elevation.sin_cos();
    let horizontal = range * cos_elevation;
    [horizontal * cos_azimuth, horizontal * sin_azimuth, range * sin_elevation]
}

impl PointRange<'_> {
    pub fn decode(&mut self, part: &mut ChunkMesh) {
        self.unpack_coordinates(self.scan.position);
        self.choose_points(part);
        self.add_positions(part);
        if let Some(fields) = self.scan.color {
            self.add_colors(fields, part);
        }
        if self.file.has_normals {
            self.add_normals(&mut part.normals);
        }
        self.add_properties(part);
    }

    fn unpack_coordinates(&mut self, fields: [usize; 3]) {
        let PointBuffers { streams, coordinates, .. } = &mut *self.buffers;
        for (values, field) in coordinates.iter_mut().zip(fields) {
            values.resize(self.count, 0.0);
            self.scan.fields[field].unpack(&streams[field], values, |whole| whole as f64, |real| real);
        }
    }

    fn compact_coordinates(&mut self) {
        let PointBuffers { coordinates, kept, .. } = &mut *self.buffers;
        for values in coordinates {
            compact(values, kept);
            values.truncate(kept.len());
        }
    }

    /// Notes where a field is not 0. Flags are meant to be integers, but some writers store floats.
    fn unpack_flags(&mut self, field: Option<usize>) {
        let PointBuffers { streams, is_flagged, .. } = &mut *self.buffers;
        is_flagged.clear();
        is_flagged.resize(self.count, false);
        if let Some(field) = field {
            self.scan.fields[field].unpack(&streams[field], is_flagged, |whole| whole != 0, |real| real != 0.0);
        }
    }

    fn choose_points(&mut self, part: &mut ChunkMesh) {
        self.unpack_flags(self.scan.invalid_state);
        let PointBuffers { coordinates, is_flagged, kept, .. } = &mut *self.buffers;
        let ScanPlan { has_misses, is_spherical, .. } = *self.scan;
        let is_miss = |[x, y, z]: [f64; 3]| has_misses & (x == 0.0) & (is_spherical | ((y == 0.0) & (z == 0.0)));
        let points = || interleaved(coordinates).zip(is_flagged.iter().copied());
        let is_kept = |position, is_invalid: bool| !is_invalid & is_finite(position) & !is_miss(position);
        kept.resize(self.count, 0);
        // Most ranges lose no point, which vectors can tell quickly. The indices are then never looked at.
        let keeps_all = self.params.kernel.enter(
            #[inline(always)]
            || points().fold(true, |all, (position, is_invalid)| all & is_kept(position, is_invalid)),
        );
        if keeps_all {
            return;
        }
        let mut length = 0;
        let mut unflagged = 0;
        for (index, (position, is_invalid)) in points().enumerate() {
            kept[length] = index as u32;
            length += usize::from(is_kept(position, is_invalid));
            unflagged += u64::from(!is_invalid & !is_kept(position, is_invalid));
        }
        kept.truncate(length);
        part.warnings.add_many(WarningKind::SkippedData, unflagged, None, || {
            "dropped a point that is not marked as invalid, but lies at the scanner itself or is not finite".into()
        });
    }

    fn add_positions(&mut self, part: &mut ChunkMesh) {
        self.compact_coordinates();
        let [x, y, z] = &mut self.buffers.coordinates;
        if self.scan.is_spherical {
            for ((x, y), z) in x.iter_mut().zip(y.iter_mut()).zip(z.iter_mut()) {
                [*x, *y, *z] = cartesian([*x, *y, *z]);
            }
        }
        let (pose, params) = (self.scan.pose, self.params);
        params.kernel.enter(
            #[inline(always)]
            || {
                let mut group = [[0.0; 3]; GROUP];
                for ((x, y), z) in x.chunks(GROUP).zip(y.chunks(GROUP)).zip(z.chunks(GROUP)) {
                    for (slot, ((&x, &y), &z)) in group.iter_mut().zip(x.iter().zip(y).zip(z)) {
                        *slot = pose.place([x, y, z]);
                    }
                    part.push_f64_positions(&group[..x.len()], params);
                }
            },
        );
    }

    fn add_colors(&mut self, fields: [usize; 3], part: &mut ChunkMesh) {
        self.unpack_flags(self.scan.invalid_color);
        let PointBuffers { streams, channels, is_flagged, kept, .. } = &mut *self.buffers;
        let scales_bytes = self.params.scales_colors && self.file.layout.color_limit == Some(255);
        let limits = self.scan.color_limits.unwrap_or([[0.0, if scales_bytes { 255.0 } else { 1.0 }]; 3]);
        for (values, field) in channels.iter_mut().zip(fields) {
            values.resize(self.count, 0.0);
            self.scan.fields[field].unpack(&streams[field], values, |whole| whole as f32, |real| real as f32);
            compact(values, kept);
            values.truncate(kept.len());
        }
        let low = limits.map(|[low, _]| low as f32);
        let span = limits.map(|[low, high]| (high - low) as f32);
        let scaled = |[r, g, b]: [f32; 3]| [(r - low[0]) / span[0], (g - low[1]) / span[1], (b - low[2]) / span[2]];
        if self.scan.invalid_color.is_some() && is_flagged.contains(&true) {
            compact(is_flagged, kept);
            for (row, color) in interleaved(channels).enumerate().filter(|&(row, _)| !is_flagged[row]) {
                part.padded(ArrayId::Colors, row).extend_from_slice(&scaled(color));
            }
            return;
        }
        let slots = part.colors.lengthen(3 * kept.len()).as_chunks_mut().0;
        self.params.kernel.enter(
            #[inline(always)]
            || slots.iter_mut().zip(interleaved(channels)).for_each(|(slot, color)| *slot = scaled(color)),
        );
    }

    /// A scan without normals gets zeros, so that those of other scans stay with their positions.
    fn add_normals(&mut self, normals: &mut Growing<f32>) {
        let slots = normals.lengthen(3 * self.buffers.kept.len());
        let Some(fields) = self.scan.normal else { return slots.fill(0.0) };
        self.unpack_coordinates(fields);
        self.compact_coordinates();
        for (slot, normal) in slots.as_chunks_mut().0.iter_mut().zip(interleaved(&self.buffers.coordinates)) {
            *slot = if is_finite(normal) { self.scan.pose.rotate(normal).map(|own| own as f32) } else { [0.0; 3] };
        }
    }

    fn add_properties(&self, part: &mut ChunkMesh) {
        let PointBuffers { streams, kept, .. } = &*self.buffers;
        let columns = &self.file.layout.extra_columns;
        for &(column, field) in &self.scan.properties {
            let array = &mut part.extra_columns[column];
            with_scalar!(columns[column].data_type, T => {
                let values = array.lengthen::<T>(self.count);
                self.scan.fields[field].unpack(&streams[field], values, |whole| whole as T, |real| real as T);
                compact(values, kept);
                array.truncate(kept.len() * size_of::<T>());
            });
        }
        part.extra_columns[columns.len() - 1].lengthen(kept.len()).fill(self.scan.number);
        // A property that only other scans have is NaN, which in a type of whole numbers is 0.
        let missing = f64::NAN;
        for (array, column) in part.extra_columns.iter_mut().zip(columns).filter(|(array, _)| array.bytes().is_empty())
        {
            with_scalar!(column.data_type, T => array.lengthen::<T>(kept.len()).fill(missing as T));
        }
    }
}
