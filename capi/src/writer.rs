//! Writing a mesh that arrives batch by batch.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use objrush::{MeshPart, MeshWriter, Scalar};
use objrush_bindings::material_from_json;

use crate::arrays::objrush_array;
use crate::error::{Result, guarded, objrush_error};
use crate::foreign::{optional_bytes, required, text, to_path};
use crate::labels::to_label;
use crate::mesh::objrush_point;
use crate::options::{for_call, objrush_options};
use crate::warnings::objrush_warnings;
use crate::write::to_format;

/// An output that takes its mesh batch by batch, so that the mesh need not fit in memory.
pub struct objrush_writer(MeshWriter);

/// Names the faces of a part from `first` on, up to the next entry with the same label or the end of the part.
#[repr(C)]
pub struct objrush_face_label {
    /// One of `OBJRUSH_LABEL_*`.
    pub label: u32,
    pub first: usize,
    /// NULL or empty for faces without a name.
    pub name: *const c_char,
}

/// One batch for a writer. Start from all zeros, and fill in what the mesh has.
///
/// All parts that have positions must have the same kinds of arrays with one row a position, and all parts that have
/// faces must have the same face properties.
#[repr(C)]
pub struct objrush_part {
    pub position_count: usize,
    /// Three floats a position.
    pub positions: *const f32,
    /// Three doubles a position, in place of `positions`.
    pub positions_f64: *const f64,
    /// Three floats a position, from 0 to 1.
    pub colors: *const f32,
    /// One float a position. It needs colours.
    pub alphas: *const f32,
    /// Two floats a position, in place of `texcoords`.
    pub vertex_texcoords: *const f32,
    /// Three floats a position, in place of `normals`.
    pub vertex_normals: *const f32,
    pub corner_count: usize,
    /// The position of each corner.
    pub position_indices: *const u32,
    /// The length of `face_sizes`. Leave both zero if every face is a triangle.
    pub face_size_count: usize,
    /// The number of corners of each face.
    pub face_sizes: *const u32,
    pub texcoord_count: usize,
    /// Two floats each.
    pub texcoords: *const f32,
    /// The texture coordinate of each corner, or `OBJRUSH_NO_INDEX`.
    pub texcoord_indices: *const u32,
    pub normal_count: usize,
    /// Three floats each.
    pub normals: *const f32,
    /// The normal of each corner, or `OBJRUSH_NO_INDEX`.
    pub normal_indices: *const u32,
    pub property_count: usize,
    /// Arrays of width 1, whose names start with "position_property." or "face_property.".
    pub properties: *const objrush_array,
    pub label_count: usize,
    pub labels: *const objrush_face_label,
    /// Whether indices count from the start of the whole mesh, so that faces can use the vertices of earlier parts.
    /// Otherwise they count from the start of this part.
    pub global_indices: bool,
}

/// The `count` rows at `data`, which may be null only if there are none.
///
/// `data` must be null, or point to that many rows that do not change during `'a`.
unsafe fn rows<'a, Row, Entry>(name: &str, data: *const Entry, count: usize) -> Result<&'a [Row]> {
    if count == 0 {
        return Ok(&[]);
    }
    let data = data.cast::<Row>();
    if data.is_null() || !data.is_aligned() {
        return Err(objrush_error::invalid(format!("{name} is NULL or misaligned, but has {count} rows")));
    }
    // SAFETY: it is aligned and not null, and the caller vouches for its length.
    Ok(unsafe { std::slice::from_raw_parts(data, count) })
}

/// Like [`rows`], with the same condition, for an array that null leaves out.
unsafe fn optional_rows<'a, Row, Entry>(name: &str, data: *const Entry, count: usize) -> Result<&'a [Row]> {
    // SAFETY: the caller keeps the same condition.
    unsafe { rows(name, data, if data.is_null() { 0 } else { count }) }
}

impl objrush_part {
    /// Each pointer must be null or have as many rows as its count says.
    unsafe fn borrow(&self) -> Result<MeshPart<'_>> {
        let rivals = [
            ("positions or positions_f64", !self.positions.is_null() && !self.positions_f64.is_null()),
            (
                "texcoords or vertex_texcoords",
                !self.vertex_texcoords.is_null() && (self.texcoord_count > 0 || !self.texcoord_indices.is_null()),
            ),
            (
                "normals or vertex_normals",
                !self.vertex_normals.is_null() && (self.normal_count > 0 || !self.normal_indices.is_null()),
            ),
        ];
        if let Some((names, _)) = rivals.into_iter().find(|&(_, has_both)| has_both) {
            return Err(objrush_error::invalid(format!("a part has either {names}, not both")));
        }
        let (positions, corners) = (self.position_count, self.corner_count);
        // SAFETY: each array is read with the count that the header gives it, and the caller vouches for those.
        unsafe {
            let mut part = if self.positions_f64.is_null() {
                MeshPart::new(rows("positions", self.positions, positions)?)
            } else {
                MeshPart::new_f64(rows("positions_f64", self.positions_f64, positions)?)
            };
            part = part
                .colors(optional_rows("colors", self.colors, positions)?)
                .alphas(optional_rows("alphas", self.alphas, positions)?)
                .faces(
                    rows("position_indices", self.position_indices, corners)?,
                    rows("face_sizes", self.face_sizes, self.face_size_count)?,
                )
                .texcoords(
                    rows("texcoords", self.texcoords, self.texcoord_count)?,
                    optional_rows("texcoord_indices", self.texcoord_indices, corners)?,
                )
                .normals(
                    rows("normals", self.normals, self.normal_count)?,
                    optional_rows("normal_indices", self.normal_indices, corners)?,
                );
            // Without its count, such an array would be dropped unnoticed.
            let uncounted = [
                ("face_sizes", !self.face_sizes.is_null() && self.face_size_count == 0 && corners > 0),
                (
                    "texcoords",
                    !self.texcoords.is_null()
                        && self.texcoord_count == 0
                        && self.texcoord_indices.is_null()
                        && positions > 0,
                ),
                (
                    "normals",
                    !self.normals.is_null() && self.normal_count == 0 && self.normal_indices.is_null() && positions > 0,
                ),
            ];
            if let Some((name, _)) = uncounted.into_iter().find(|&(_, is_uncounted)| is_uncounted) {
                return Err(objrush_error::invalid(format!("{name} is not NULL, but its count is 0")));
            }
            if !self.vertex_texcoords.is_null() {
                part = part.vertex_texcoords(rows("vertex_texcoords", self.vertex_texcoords, positions)?);
            }
            if !self.vertex_normals.is_null() {
                part = part.vertex_normals(rows("vertex_normals", self.vertex_normals, positions)?);
            }
            for array in rows::<objrush_array, _>("properties", self.properties, self.property_count)? {
                part = with_property(part, array)?;
            }
            for entry in rows::<objrush_face_label, _>("labels", self.labels, self.label_count)? {
                let unknown = || objrush_error::invalid(format!("{} is not one of OBJRUSH_LABEL_*", entry.label));
                let name = optional_bytes(entry.name).unwrap_or_default();
                part = part.label_faces(to_label(entry.label).ok_or_else(unknown)?, entry.first, name);
            }
            Ok(if self.global_indices { part.global_indices() } else { part })
        }
    }
}

/// The array's strings must be null or end in a zero, and its data must be null or have its rows.
unsafe fn with_property<'a>(part: MeshPart<'a>, array: &'a objrush_array) -> Result<MeshPart<'a>> {
    // SAFETY: the caller vouches for the string.
    let data_type = text("a property's data_type", unsafe { optional_bytes(array.data_type) })?;
    let add = match data_type {
        "U8" => with_typed_property::<u8>,
        "I8" => with_typed_property::<i8>,
        "U16" => with_typed_property::<u16>,
        "I16" => with_typed_property::<i16>,
        "U32" => with_typed_property::<u32>,
        "I32" => with_typed_property::<i32>,
        "U64" => with_typed_property::<u64>,
        "I64" => with_typed_property::<i64>,
        "F32" => with_typed_property::<f32>,
        "F64" => with_typed_property::<f64>,
        _ => return Err(objrush_error::invalid(format!("{data_type:?} is not a data type"))),
    };
    // SAFETY: the caller keeps the same condition, and the type is the one that the array states.
    unsafe { add(part, array) }
}

/// The condition is that of [`with_property`], and the rows must be of type `T`.
unsafe fn with_typed_property<'a, T: Scalar>(part: MeshPart<'a>, array: &'a objrush_array) -> Result<MeshPart<'a>> {
    // SAFETY: the caller vouches for the string.
    let name = text("a property's name", unsafe { optional_bytes(array.name) })?;
    if array.width != 1 {
        return Err(objrush_error::invalid(format!("the width of the property {name:?} must be 1")));
    }
    // SAFETY: the caller vouches for the rows.
    let values: &[T] = unsafe { rows(name, array.data, array.rows) }?;
    if let Some(name) = name.strip_prefix("position_property.") {
        Ok(part.position_property(name, values))
    } else if let Some(name) = name.strip_prefix("face_property.") {
        Ok(part.face_property(name, values))
    } else {
        Err(objrush_error::invalid(format!("{name:?} must start with \"position_property.\" or \"face_property.\"")))
    }
}

/// Starts an output, and fails at once if it cannot be created. `format` is as for `objrush_save`. The parts wait in
/// temporary files beside the output, or in the folder of the option "scratch".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_writer_new(
    path: *const c_char,
    format: *const c_char,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_writer>> {
    // SAFETY: each is null or a string, by the header's rules.
    let [path, format] = [path, format].map(|string| unsafe { optional_bytes(string) });
    guarded(error, || {
        let path = to_path("path", path)?;
        Ok(Box::new(objrush_writer(for_call(options).writer(path, to_format(format, path)?)?)))
    })
}

/// Adds a part to the end of the mesh. Its arrays are not needed afterwards. A part that is refused as "invalid" leaves
/// the writer as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_writer_append(
    writer: Option<&mut objrush_writer>,
    part: Option<&objrush_part>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    let append = || {
        // SAFETY: each of its pointers is null or valid for its count, by the header's rules.
        let part = unsafe { required("part", part)?.borrow() }?;
        Ok(required("writer", writer)?.0.append(&part)?)
    };
    guarded(error, append).is_some()
}

/// Defines a material, before or after the parts that name it. `json` is an object whose keys are "name" and MTL
/// keywords, such as {"name": "clay", "Kd": [0.8, 0.5, 0.3], "map_Kd": "clay.png"}.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_writer_add_material(
    writer: Option<&mut objrush_writer>,
    json: *const c_char,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let json = unsafe { optional_bytes(json) };
    let add = || {
        let members = serde_json::from_str(text("json", json)?)
            .map_err(|error| objrush_error::invalid(format!("the material is not JSON: {error}")))?;
        Ok(required("writer", writer)?.0.material(material_from_json("material", &members)?)?)
    };
    guarded(error, add).is_some()
}

/// Sets the folder that the materials' texture paths are relative to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_writer_set_assets(
    writer: Option<&mut objrush_writer>,
    folder: *const c_char,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let folder = unsafe { optional_bytes(folder) };
    let set = || {
        required("writer", writer)?.0.assets(to_path("folder", folder)?);
        Ok(())
    };
    guarded(error, set).is_some()
}

/// Records what has been subtracted from the positions of every part.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_writer_set_origin(
    writer: Option<&mut objrush_writer>,
    origin: objrush_point,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    guarded(error, || Ok(required("writer", writer)?.0.origin([origin.x, origin.y, origin.z])?)).is_some()
}

/// Writes the output as `objrush_save` does, and returns what the format could not hold, for the caller to free. It frees
/// the writer, whether it succeeds or not.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_writer_finish(
    writer: Option<Box<objrush_writer>>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_warnings>> {
    guarded(error, || Ok(Box::new(objrush_warnings::new(&required("writer", writer)?.0.finish()?))))
}

/// Frees a writer that was not finished. Nothing is written.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_writer_free(writer: Option<Box<objrush_writer>>) {
    drop(writer);
}
