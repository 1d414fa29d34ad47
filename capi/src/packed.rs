//! Vertices and indices in the caller's layout, written into the caller's memory.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use objrush::{Layout, Packed, VertexAttribute};

use crate::buffers::objrush_range;
use crate::error::{Result, guarded, objrush_error};
use crate::foreign::{lend, optional_slice, required, store, store_some};
use crate::labels::OBJRUSH_NONE;
use crate::mesh::{objrush_mesh, objrush_point, point, with_mesh};
use crate::options::objrush_options;

/// Three floats, less `objrush_packed_origin`.
pub const OBJRUSH_POSITION: u32 = 0;
/// Two floats.
pub const OBJRUSH_TEXCOORD: u32 = 1;
/// Three floats, computed if the mesh has none.
pub const OBJRUSH_NORMAL: u32 = 2;
/// Four floats, by MikkTSpace.
pub const OBJRUSH_TANGENT: u32 = 3;
/// Three floats.
pub const OBJRUSH_COLOR: u32 = 4;
/// Four floats.
pub const OBJRUSH_COLOR_ALPHA: u32 = 5;
/// Four bytes.
pub const OBJRUSH_COLOR_BYTES: u32 = 6;

/// Zero is the default of every member after the attributes.
#[repr(C)]
pub struct objrush_layout {
    /// `OBJRUSH_POSITION` and its like, in the order wanted.
    pub attributes: *const u32,
    pub attribute_count: usize,
    /// One attribute after the other, in place of one vertex after the other.
    pub separate: bool,
    /// 16-bit indices, if they fit.
    pub short_indices: bool,
    /// 1 - v, for images that start at the top.
    pub flip_v: bool,
    /// Bytes of which an interleaved vertex's size, or a separate array's start, is a multiple.
    pub alignment: usize,
}

/// A mesh's triangles, ready to be written in a layout.
pub struct objrush_packed {
    packed: Packed,
    ranges: Vec<objrush_range>,
    groups: Vec<usize>,
}

#[repr(C)]
#[derive(Default)]
pub struct objrush_sizes {
    pub vertex_count: usize,
    pub index_count: usize,
    /// The bytes of one index: 2 or 4.
    pub index_size: usize,
    pub vertex_bytes: usize,
    pub index_bytes: usize,
}

fn to_attribute(number: u32) -> Result<VertexAttribute> {
    Ok(match number {
        OBJRUSH_POSITION => VertexAttribute::Position,
        OBJRUSH_TEXCOORD => VertexAttribute::Texcoord,
        OBJRUSH_NORMAL => VertexAttribute::Normal,
        OBJRUSH_TANGENT => VertexAttribute::Tangent,
        OBJRUSH_COLOR => VertexAttribute::Color,
        OBJRUSH_COLOR_ALPHA => VertexAttribute::ColorAlpha,
        OBJRUSH_COLOR_BYTES => VertexAttribute::ColorBytes,
        _ => return Err(objrush_error::invalid(format!("{number} is no vertex attribute"))),
    })
}

/// Triangulates and indexes the faces. The result may outlive the mesh.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_packed_new(
    mesh: Option<&objrush_mesh>,
    layout: Option<&objrush_layout>,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_packed>> {
    with_mesh(mesh, options, error, |options, mesh| {
        let own = required("layout", layout)?;
        // SAFETY: it is null or has that many numbers.
        let numbers = unsafe { optional_slice(own.attributes.cast(), own.attribute_count * size_of::<u32>()) };
        let numbers = required("layout->attributes", numbers)?.as_chunks().0.iter().copied().map(u32::from_ne_bytes);
        let layout = Layout::new(numbers.map(to_attribute).collect::<Result<Vec<_>>>()?);
        let layout = layout.interleaved(!own.separate).short_indices(own.short_indices).flip_v(own.flip_v);
        let packed = options.pack(mesh, &if own.alignment > 0 { layout.alignment(own.alignment) } else { layout })?;
        let ranges = packed.ranges().iter().map(|own| objrush_range::new(&own.indices, own.material, own.object));
        let groups = packed.ranges().iter().map(|own| own.group.unwrap_or(OBJRUSH_NONE)).collect();
        Ok(Box::new(objrush_packed { ranges: ranges.collect(), groups, packed }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_packed_free(packed: Option<Box<objrush_packed>>) {
    drop(packed);
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_packed_sizes(packed: Option<&objrush_packed>) -> objrush_sizes {
    packed.map_or_else(objrush_sizes::default, |objrush_packed { packed, .. }| objrush_sizes {
        vertex_count: packed.vertex_count(),
        index_count: packed.index_count(),
        index_size: packed.index_size(),
        vertex_bytes: packed.vertex_bytes(),
        index_bytes: packed.index_bytes(),
    })
}

/// Where the first vertex has an attribute, and how many bytes on the next has it. False if the layout lacks it.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_packed_placement(
    packed: Option<&objrush_packed>,
    attribute: u32,
    offset: Option<&mut MaybeUninit<usize>>,
    stride: Option<&mut MaybeUninit<usize>>,
) -> bool {
    let Some(placement) = packed.and_then(|own| own.packed.placement(to_attribute(attribute).ok()?)) else {
        return false;
    };
    store(offset, placement.offset);
    store(stride, placement.stride);
    true
}

/// What to add to the positions to get true coordinates. False if there is nothing to add.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_packed_origin(
    packed: Option<&objrush_packed>,
    origin: Option<&mut MaybeUninit<objrush_point>>,
) -> bool {
    store_some(origin, packed.and_then(|own| own.packed.origin()).map(point))
}

/// One range for each object, group and material that have triangles together.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_packed_ranges(
    packed: Option<&objrush_packed>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const objrush_range {
    lend(packed.map(|own| &own.ranges[..]), count)
}

/// For each range, an index into the names of the mesh's groups, or `OBJRUSH_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_packed_range_groups(
    packed: Option<&objrush_packed>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const usize {
    lend(packed.map(|own| &own.groups[..]), count)
}

/// The first `needed` bytes of `memory`, which must be null or have `size` bytes that nothing else uses during `'a`.
unsafe fn cleared<'a>(memory: *mut c_void, size: usize, needed: usize) -> Result<&'a mut [u8]> {
    if size < needed {
        return Err(objrush_error::invalid(format!("the memory has {size} bytes, but needs {needed}")));
    }
    if needed == 0 {
        return Ok(&mut []);
    }
    let start = required("memory", std::ptr::NonNull::new(memory.cast::<u8>()))?.as_ptr();
    // SAFETY: the caller vouches for the bytes. They may be uninitialised, which a slice must not be.
    unsafe {
        start.write_bytes(0, needed);
        Ok(std::slice::from_raw_parts_mut(start, needed))
    }
}

/// Fills the first `vertex_bytes` of `memory`, which can be a mapped GPU buffer and needs no alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_packed_write_vertices(
    packed: Option<&objrush_packed>,
    memory: *mut c_void,
    size: usize,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    let write = || {
        let packed = &required("packed", packed)?.packed;
        // SAFETY: it is null or has `size` bytes.
        Ok(packed.write_vertices(unsafe { cleared(memory, size, packed.vertex_bytes()) }?)?)
    };
    guarded(error, write).is_some()
}

/// Fills the first `index_bytes` of `memory`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_packed_write_indices(
    packed: Option<&objrush_packed>,
    memory: *mut c_void,
    size: usize,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    let write = || {
        let packed = &required("packed", packed)?.packed;
        // SAFETY: it is null or has `size` bytes.
        Ok(packed.write_indices(unsafe { cleared(memory, size, packed.index_bytes()) }?)?)
    };
    guarded(error, write).is_some()
}
