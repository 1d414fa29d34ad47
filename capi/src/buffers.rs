//! Triangles with one index a corner, in the library's own memory.

use std::mem::MaybeUninit;

use objrush::RenderBuffers;

use crate::error::objrush_error;
use crate::foreign::{lend, store_some};
use crate::labels::OBJRUSH_NONE;
use crate::mesh::{objrush_mesh, objrush_point, point, with_mesh};
use crate::options::objrush_options;

/// Triangles with one index a corner. Each vertex array is NULL or has one row a vertex.
pub struct objrush_buffers {
    buffers: RenderBuffers,
    ranges: Vec<objrush_range>,
}

/// The indices of one draw call.
#[repr(C)]
pub struct objrush_range {
    pub first_index: usize,
    pub index_count: usize,
    /// An index into the mesh's materials, or `OBJRUSH_NONE`.
    pub material: usize,
    /// An index into the names of the mesh's objects, or `OBJRUSH_NONE`. Only packed buffers tell objects apart.
    pub object: usize,
}

impl objrush_range {
    pub fn new(indices: &std::ops::Range<usize>, material: Option<usize>, object: Option<usize>) -> Self {
        Self {
            first_index: indices.start,
            index_count: indices.len(),
            material: material.unwrap_or(OBJRUSH_NONE),
            object: object.unwrap_or(OBJRUSH_NONE),
        }
    }
}

/// Triangulates and indexes the faces. The buffers may outlive the mesh.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_new(
    mesh: Option<&objrush_mesh>,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_buffers>> {
    with_mesh(mesh, options, error, |options, mesh| {
        let buffers = options.render_buffers(mesh)?;
        let ranges = buffers.material_ranges().iter().map(|own| objrush_range::new(&own.indices, own.material, None));
        Ok(Box::new(objrush_buffers { ranges: ranges.collect(), buffers }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_free(buffers: Option<Box<objrush_buffers>>) {
    drop(buffers);
}

/// What to add to the positions to get true coordinates. False if there is nothing to add.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_origin(
    buffers: Option<&objrush_buffers>,
    origin: Option<&mut MaybeUninit<objrush_point>>,
) -> bool {
    store_some(origin, buffers.and_then(|own| own.buffers.origin()).map(point))
}

/// `count` vertices, three floats each, less `objrush_buffers_origin`.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_positions(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(buffers.map(|own| own.buffers.positions()), count)
}

/// Two floats a vertex.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_texcoords(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(buffers.map(|own| own.buffers.texcoords()), count)
}

/// Three floats a vertex.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_normals(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(buffers.map(|own| own.buffers.normals()), count)
}

/// Three floats a vertex.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_colors(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(buffers.map(|own| own.buffers.colors()), count)
}

/// One float a vertex.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_alphas(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(buffers.map(|own| own.buffers.alphas()), count)
}

/// `count` indices, three a triangle, grouped by material.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_indices(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const u32 {
    lend(buffers.map(|own| own.buffers.indices()), count)
}

/// One range for each material that has triangles.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_buffers_ranges(
    buffers: Option<&objrush_buffers>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const objrush_range {
    lend(buffers.map(|own| &own.ranges[..]), count)
}
