//! Makes the triangles that are left the faces of the mesh.

use super::patch::Patch;
use super::pile::Surface;
use super::source::Survey;
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::properties::{Owner, with_scalar};
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Label, Mesh};
use crate::ops::labels::Changes;
use crate::ops::spill::{Bins, Sorted, Ticket, gathered};

/// The mesh with these faces in place of its own, those of a class together. It still has all its vertices.
pub(super) fn assembled(survey: &Survey, surface: &Surface, context: &Context) -> Result<Mesh> {
    let form = &survey.form;
    // A record is a triangle's class, its three indices in each list, and the face whose properties it takes.
    let lists: Vec<(List, usize)> =
        List::ALL.into_iter().filter_map(|list| Some((list, form.indices[list as usize]?))).collect();
    let width = 1 + 3 * lists.len() + usize::from(form.face_width > 0);
    let bin_count = survey.classes.len().min(Bins::most(context));
    let deal = |patch: Patch| {
        let mut triangles: Vec<(u32, [u32; 3])> = (0..).zip(patch.corners.as_chunks().0.iter().copied()).collect();
        triangles.sort_by_key(|(_, vertices)| patch.vertex(vertices[0], form)[form.class]);
        let mut records = Vec::with_capacity(width * triangles.len());
        for (triangle, vertices) in triangles {
            let corners = vertices.map(|vertex| patch.vertex(vertex, form));
            records.push(corners[0][form.class]);
            records.extend(lists.iter().flat_map(|&(_, word)| corners.map(|corner| corner[word])));
            records.extend(patch.face(triangle, form).first());
        }
        let bin_of = |record: &[u32]| (u64::from(record[0]) * bin_count as u64 / survey.classes.len() as u64) as usize;
        Sorted::new(&records, width, bin_count, bin_of)
    };
    let mut bins = Bins::new(bin_count, context);
    surface.read(context, deal, |sorted| bins.add(&sorted))?;
    bins.close()?;

    let tickets: Vec<Ticket> = (0..bin_count).flat_map(|bin| bins.tickets(bin)).copied().collect();
    let words_at = |start: usize, count: usize, ticket: Ticket| -> Result<Vec<u32>> {
        Ok(bins.block(ticket)?.chunks_exact(width).flat_map(|record| &record[start..start + count]).copied().collect())
    };
    let column = |start, count| {
        context.array(4 * count * surface.triangles(), &tickets, |&ticket| words_at(start, count, ticket))
    };
    let mut mesh = survey.mesh.clone();
    mesh.arrays[ArrayId::Sizes(Shape::Face)] = Bytes::default();
    for (number, &(list, _)) in lists.iter().enumerate() {
        mesh.arrays[ArrayId::Indices(Shape::Face, list)] = column(1 + 3 * number, 3)?;
    }
    if form.face_width > 0 {
        let faces = column(width - 1, 1)?;
        for property in mesh.properties.iter_mut().filter(|property| property.owner == Owner::Face) {
            property.bytes = with_scalar!(property.data_type, T => gathered::<T>(&property.bytes, &faces, context)?);
        }
        mesh.properties.retain(|property| !property.bytes.is_empty());
    }
    let mut changes = Label::ALL.map(|_| Changes::default());
    let mut first = 0;
    context.map_in_order_with_progress(
        &tickets,
        |&ticket| words_at(0, 1, ticket),
        |classes| {
            for run in classes.chunk_by(|a, b| a == b) {
                changes
                    .iter_mut()
                    .zip(survey.classes[run[0] as usize])
                    .for_each(|(own, name)| own.name_from(first, name));
                first += run.len();
            }
            Ok(())
        },
    )?;
    for (label, changes) in Label::ALL.into_iter().zip(changes) {
        mesh.arrays[ArrayId::Runs(Shape::Face, label)] = changes.into_bytes();
    }
    Ok(mesh)
}
