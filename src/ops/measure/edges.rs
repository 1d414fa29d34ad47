//! Counts edges by how many faces they have. Edges are distributed into bins by a hash, so that all uses of one edge
//! meet in one bin.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::CORNERS;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::schema::Shape;
use crate::mesh::{Mesh, Span};
use crate::ops::spill::{BinnedWords, Bins, corners_in, read};

#[derive(Default)]
pub(super) struct EdgeCounts {
    /// The edges with one face, with two, and with more.
    pub boundary: u64,
    pub shared: u64,
    pub non_manifold: u64,
    /// The edges with several faces, of which more run along the edge in one direction than in the other.
    pub misoriented: u64,
}

/// The faces at one edge.
#[derive(Default)]
struct EdgeUse {
    count: u8,
    /// The faces that run from the lower index to the higher, minus those that run the other way.
    balance: i16,
}

fn undirected(from: u32, to: u32) -> (u32, u32) {
    (from.min(to), from.max(to))
}

impl EdgeCounts {
    pub fn of(mesh: &Mesh, spans: &[Span], context: &Context) -> Result<Self> {
        let bytes = 8 * mesh.rows(CORNERS);
        let bin_count = Bins::count_for(bytes, context);
        let hasher = DefaultHashBuilder::default();
        let bin_of = |edge: &[u32]| (hasher.hash_one(undirected(edge[0], edge[1])) >> 32) as usize % bin_count;
        let sort = |span: &Span| {
            let indices = read::<u32>(&mesh.arrays[CORNERS], span.corners.clone());
            let mut edges = Vec::with_capacity(2 * indices.len());
            for face in corners_in(mesh, Shape::Face, span).map(|corners| &indices[corners]) {
                for (&from, &to) in face.iter().zip(face[1..].iter().chain(&face[..1])) {
                    if from != to {
                        edges.extend([from, to]);
                    }
                }
            }
            Ok(BinnedWords::new(&edges, 2, bin_count, bin_of))
        };
        let mut bins = Bins::new(bin_count, context);
        context.map_in_order_with_progress(spans, sort, |sorted| bins.add(&sorted))?;
        bins.close()?;
        let context = context.for_tasks_of(6 * bytes / bin_count);
        let mut total = Self::default();
        for own in context.map_with_progress(0..bin_count, |bin| Self::in_bin(&bins, bin))? {
            total.boundary += own.boundary;
            total.shared += own.shared;
            total.non_manifold += own.non_manifold;
            total.misoriented += own.misoriented;
        }
        Ok(total)
    }

    fn in_bin(bins: &Bins, bin: usize) -> Result<Self> {
        let mut table = HashMap::<(u32, u32), EdgeUse>::with_capacity((bins.bytes(bin) / 16).min(1 << 20));
        for block in bins.blocks(bin) {
            for &[from, to] in block?.as_chunks().0 {
                let faces = table.entry(undirected(from, to)).or_default();
                faces.count = faces.count.saturating_add(1);
                faces.balance = faces.balance.wrapping_add(if from < to { 1 } else { -1 });
            }
        }
        let mut edges = Self::default();
        for EdgeUse { count, balance } in table.into_values() {
            edges.boundary += u64::from(count == 1);
            edges.shared += u64::from(count == 2);
            edges.non_manifold += u64::from(count > 2);
            edges.misoriented += u64::from(count > 1 && balance != 0);
        }
        Ok(edges)
    }

    /// Whether the faces enclose a volume. Solids that touch along an edge do, although they are not watertight.
    pub fn enclose(&self) -> bool {
        self.shared + self.non_manifold > 0 && self.boundary == 0 && self.misoriented == 0
    }
}
