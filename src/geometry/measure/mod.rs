//! Area, volume, edges and components, of a mesh of any size.

mod components;

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap};

use super::Measures;
use super::polygon::Cutter;
use super::room::{Bins, CornerPositions, Room, Sorted, corners_in, read, spans};
use super::vector::{Vector, dot, polygon_normal, sub, triangle_normal};
use crate::diagnostics::error::Result;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Mesh, Span};

const CORNERS: ArrayId = ArrayId::Indices(Shape::Face, List::Position);

pub(crate) fn measure(mesh: &Mesh, room: &Room) -> Result<Measures> {
    room.control().check_cancelled()?;
    mesh.verify_with(room.control())?;
    let spans = spans(mesh, Shape::Face);
    let [area, volume] = area_and_volume(mesh, &spans, room)?;
    let [boundary_edges, shared_edges, non_manifold_edges] = count_edges(mesh, &spans, room)?;
    Ok(Measures {
        area,
        volume,
        components: components::count(mesh, &spans, room)?,
        boundary_edges,
        non_manifold_edges,
        watertight: shared_edges > 0 && boundary_edges == 0 && non_manifold_edges == 0,
    })
}

fn area_and_volume(mesh: &Mesh, spans: &[Span], room: &Room) -> Result<[f64; 2]> {
    // About the centre, since the terms at map coordinates would cancel.
    let [low, high] = mesh.bounds_with(room.control())?.unwrap_or_default();
    let centre = [0, 1, 2].map(|axis| low[axis].midpoint(high[axis]));
    let corner_positions = CornerPositions::new(mesh, Shape::Face, spans, 0, room)?;
    let sums = room.workspace().map(spans.iter().enumerate(), |(number, span)| {
        corner_positions.visit(number, |_, positions| {
            let mut cutter = Cutter::default();
            let mut sums = [0.0; 2];
            let mut add = |normal: Vector, point: Vector| {
                sums[0] += dot(normal, normal).sqrt() / 2.0;
                sums[1] += dot(normal, point) / 6.0;
            };
            for corners in corners_in(mesh, Shape::Face, span) {
                let point = |corner: usize| sub(positions.at((corners.start + corner) as u32), centre);
                if !(0..corners.len()).map(point).all(is_finite) {
                    continue;
                }
                let add_triangle = |triangle: [usize; 3]| add(triangle_normal(triangle.map(point)), point(triangle[0]));
                if cutter.cut(corners.len(), point, add_triangle).is_none() {
                    // Too large to cut, so it is taken to be planar.
                    add(polygon_normal(corners.len(), point), point(0));
                }
            }
            sums
        })
    })?;
    Ok(sums.into_iter().fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]))
}

/// The edges that have one face, two, and more. Each goes to a bin by its hash, where it meets its other faces.
fn count_edges(mesh: &Mesh, spans: &[Span], room: &Room) -> Result<[u64; 3]> {
    let bytes = 8 * mesh.rows(CORNERS);
    let bin_count = Bins::count_for(bytes, room);
    let dealer = DefaultHashBuilder::default();
    let deal = |span: &Span| {
        let indices = read::<u32>(&mesh.arrays[CORNERS], span.corners.clone());
        let mut edges = Vec::with_capacity(2 * indices.len());
        for own in corners_in(mesh, Shape::Face, span).map(|corners| &indices[corners]) {
            let ends = own.iter().zip(own[1..].iter().chain(&own[..1]));
            ends.filter(|(from, to)| from != to).for_each(|(&from, &to)| edges.extend([from.min(to), from.max(to)]));
        }
        Ok(Sorted::new(&edges, 2, bin_count, |edge| (dealer.hash_one((edge[0], edge[1])) >> 32) as usize % bin_count))
    };
    let mut bins = Bins::new(bin_count, room);
    room.in_order(spans, deal, |sorted| bins.add(&sorted))?;
    bins.close()?;
    let tallies = room.for_tasks_of(6 * bytes / bin_count).workspace().map(0..bin_count, |bin| {
        let mut faces = HashMap::<(u32, u32), u8>::with_capacity(bytes / bin_count / 16);
        for block in bins.blocks(bin) {
            for &[from, to] in block?.as_chunks().0 {
                let count = faces.entry((from, to)).or_default();
                *count = (*count + 1).min(3);
            }
        }
        let mut tally = [0; 3];
        faces.into_values().for_each(|count| tally[usize::from(count) - 1] += 1);
        Ok(tally)
    })?;
    Ok([0, 1, 2].map(|kind| tallies.iter().map(|tally| tally[kind]).sum()))
}
