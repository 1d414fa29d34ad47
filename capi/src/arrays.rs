//! A mesh's arrays: the common ones by function, and all by their names in a dump.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;

use objrush_bindings::{DumpArray, dump_arrays};

use crate::foreign::{c_string, lend, optional_bytes, store_some};
use crate::mesh::objrush_mesh;

/// Stands where a corner has no texture coordinate or no normal.
#[allow(dead_code)]
pub const OBJRUSH_NO_INDEX: u32 = 0xFFFF_FFFF;

/// An array as a dump stores it.
#[repr(C)]
pub struct objrush_array {
    /// Such as "line_position_indices" or "position_property.intensity".
    pub name: *const c_char,
    /// "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F32" or "F64".
    pub data_type: *const c_char,
    /// Aligned for the type.
    pub data: *const c_void,
    pub rows: usize,
    /// Entries a row.
    pub width: usize,
}

/// The arrays of a mesh or batch, which must outlive it.
pub struct ArrayList(Vec<ListedArray>);

struct ListedArray {
    name: CString,
    data_type: CString,
    address: usize,
    rows: usize,
    width: usize,
}

impl ArrayList {
    pub fn new<'a>(arrays: impl Iterator<Item = DumpArray<'a>>) -> Self {
        let entry = |array: DumpArray| ListedArray {
            name: c_string(&array.name),
            data_type: c_string(array.data_type.name()),
            address: array.bytes.as_ptr().expose_provenance(),
            rows: array.rows(),
            width: array.width,
        };
        Self(arrays.map(entry).collect())
    }

    pub fn get(&self, index: usize) -> Option<objrush_array> {
        self.0.get(index).map(|own| objrush_array {
            name: own.name.as_ptr(),
            data_type: own.data_type.as_ptr(),
            data: std::ptr::with_exposed_provenance(own.address),
            rows: own.rows,
            width: own.width,
        })
    }

    pub fn find(&self, name: Option<&[u8]>) -> Option<objrush_array> {
        self.get(self.0.iter().position(|own| Some(own.name.as_bytes()) == name)?)
    }
}

fn array_list(own: &objrush_mesh) -> &ArrayList {
    own.array_list.get_or_init(|| {
        let mut arrays: Vec<DumpArray> = dump_arrays(&own.mesh).collect();
        if let Some(doubles) = own.positions.doubles(&own.mesh)
            && let Some(array) = arrays.iter_mut().find(|array| array.name == "positions")
        {
            array.bytes = objrush::Positions::F64(doubles).as_bytes();
        }
        ArrayList::new(arrays.into_iter())
    })
}

/// `count` positions, three floats each, less `objrush_mesh_origin`. NULL if the option "precision" was "f64".
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_positions(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(mesh.and_then(|own| own.positions.floats(&own.mesh)), count)
}

/// `count` positions, three doubles each, less `objrush_mesh_origin`. NULL unless they were read as doubles: because the
/// mesh lies far from 0, the option "precision" was "f64", or a dump has such.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_positions_f64(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f64 {
    lend(mesh.and_then(|own| own.positions.doubles(&own.mesh)), count)
}

/// `count` texture coordinates, two floats each.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_texcoords(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(mesh.map(|own| own.mesh.texcoords()), count)
}

/// `count` normals, three floats each.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_normals(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(mesh.map(|own| own.mesh.normals()), count)
}

/// Red, green and blue of each position, from 0 to 1.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_colors(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(mesh.map(|own| own.mesh.colors()), count)
}

/// The opacity of each position.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_alphas(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const f32 {
    lend(mesh.map(|own| own.mesh.alphas()), count)
}

/// The position of each of the `count` corners of the faces, from 0.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_position_indices(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const u32 {
    lend(mesh.map(|own| own.mesh.faces().position_indices()), count)
}

/// The texture coordinate of each corner, or `OBJRUSH_NO_INDEX`. NULL if no corner has one.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_texcoord_indices(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const u32 {
    lend(mesh.map(|own| own.mesh.faces().texcoord_indices()), count)
}

/// The normal of each corner, or `OBJRUSH_NO_INDEX`. NULL if no corner has one.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_normal_indices(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const u32 {
    lend(mesh.map(|own| own.mesh.faces().normal_indices()), count)
}

/// The number of corners of each face. NULL if every face is a triangle.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_face_sizes(
    mesh: Option<&objrush_mesh>,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const u32 {
    lend(mesh.map(|own| own.mesh.faces().sizes()), count)
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_face_count(mesh: Option<&objrush_mesh>) -> usize {
    mesh.map_or(0, |own| own.mesh.faces().len())
}

/// Any array, lines, points and named properties included. False if it has no entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_mesh_array(
    mesh: Option<&objrush_mesh>,
    name: *const c_char,
    array: Option<&mut MaybeUninit<objrush_array>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let name = unsafe { optional_bytes(name) };
    store_some(array, mesh.and_then(|own| array_list(own).find(name)))
}

/// Lists the arrays that have entries. False once `index` is past the last.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_array_at(
    mesh: Option<&objrush_mesh>,
    index: usize,
    array: Option<&mut MaybeUninit<objrush_array>>,
) -> bool {
    store_some(array, mesh.and_then(|own| array_list(own).get(index)))
}
