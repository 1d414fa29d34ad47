//! Materials, whose properties go by their MTL keywords.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::null;

use objrush::{Material, Property};

use crate::error::{guarded, objrush_error};
use crate::foreign::{c_string, optional_bytes, pointer, required, store_some, text};
use crate::mesh::objrush_mesh;
use crate::write::{CallbackWriter, objrush_write_callback};

/// The materials of a mesh or summary, in order of first use.
pub struct objrush_materials(Vec<OwnedMaterial>);

struct OwnedMaterial {
    name: CString,
    properties: Vec<OwnedProperty>,
}

struct OwnedProperty {
    keyword: CString,
    values: Vec<f32>,
    text: Option<CString>,
    options: Option<CString>,
}

/// A colour has three values, a number one, and a map or an unknown keyword has text.
#[repr(C)]
pub struct objrush_property {
    /// Such as "Kd", "Ns" or "map_Kd". "bump" stands for "map_bump" too, and "d" is the effective opacity.
    pub keyword: *const c_char,
    pub value_count: usize,
    pub values: [f32; 3],
    /// A map's path as written, or the rest of an unknown keyword's line; or NULL.
    pub text: *const c_char,
    /// A map's options, such as "-s 2 2"; NULL for anything else.
    pub options: *const c_char,
}

impl objrush_materials {
    pub fn new(materials: &[Material]) -> Self {
        let described = |material: &Material| OwnedMaterial {
            name: c_string(material.name()),
            properties: material
                .properties()
                .map(|(keyword, property)| OwnedProperty::new(keyword, property))
                .collect(),
        };
        Self(materials.iter().map(described).collect())
    }
}

impl OwnedProperty {
    fn new(keyword: &str, property: Property) -> Self {
        let mut entry = Self { keyword: c_string(keyword), values: Vec::new(), text: None, options: None };
        match property {
            Property::Color(color) => entry.values.extend(color),
            Property::Number(number) => entry.values.push(number),
            Property::Text(text) => entry.text = Some(c_string(text)),
            Property::Map(map) => {
                entry.text = Some(c_string(map.path()));
                entry.options = Some(c_string(map.options()));
            }
            _ => {}
        }
        entry
    }

    fn view(&self) -> objrush_property {
        objrush_property {
            keyword: self.keyword.as_ptr(),
            value_count: self.values.len(),
            values: std::array::from_fn(|index| self.values.get(index).copied().unwrap_or(0.0)),
            text: pointer(self.text.as_ref()),
            options: pointer(self.options.as_ref()),
        }
    }
}

fn properties(materials: Option<&objrush_materials>, material: usize) -> &[OwnedProperty] {
    materials.and_then(|materials| materials.0.get(material)).map_or(&[], |own| &own.properties)
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_materials(mesh: Option<&objrush_mesh>) -> Option<&objrush_materials> {
    mesh.map(|own| own.materials.get_or_init(|| objrush_materials::new(own.mesh.materials())))
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_materials_count(materials: Option<&objrush_materials>) -> usize {
    materials.map_or(0, |materials| materials.0.len())
}

/// NULL if there is no such material.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_materials_name(materials: Option<&objrush_materials>, material: usize) -> *const c_char {
    materials.and_then(|materials| materials.0.get(material)).map_or(null(), |own| own.name.as_ptr())
}

/// The property with this keyword, in any letter case. False if the material has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_materials_property(
    materials: Option<&objrush_materials>,
    material: usize,
    keyword: *const c_char,
    property: Option<&mut MaybeUninit<objrush_property>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let Some(keyword) = (unsafe { optional_bytes(keyword) }) else { return false };
    let found =
        properties(materials, material).iter().rfind(|own| own.keyword.as_bytes().eq_ignore_ascii_case(keyword));
    store_some(property, found.map(OwnedProperty::view))
}

/// Lists a material's properties, in file order. False once `index` is past the last.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_materials_property_at(
    materials: Option<&objrush_materials>,
    material: usize,
    index: usize,
    property: Option<&mut MaybeUninit<objrush_property>>,
) -> bool {
    store_some(property, properties(materials, material).get(index).map(OwnedProperty::view))
}

/// Finds the image file of a map such as "map_Kd", on the disk, in the archive or among the caller's files, and hands
/// `callback` all its bytes at once. It fails if the material has no such map, or the file cannot be found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_mesh_read_texture(
    mesh: Option<&objrush_mesh>,
    material: usize,
    keyword: *const c_char,
    callback: objrush_write_callback,
    user: *mut c_void,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    // SAFETY: it is null or a string, by the header's rules.
    let keyword = unsafe { optional_bytes(keyword) };
    // SAFETY: the caller gave this function for this pointer.
    let sink = unsafe { CallbackWriter::new(callback, user) };
    let read = || {
        let mesh = &required("mesh", mesh)?.mesh;
        let keyword = text("keyword", keyword)?;
        let absent = || objrush_error::invalid(format!("material {material} has no map {keyword:?}"));
        let material = mesh.materials().get(material).ok_or_else(absent)?;
        let map = material.map(keyword).ok_or_else(absent)?;
        let missing =
            || objrush_error::new("io", &format!("cannot find the texture \"{}\"", map.path().escape_ascii()));
        let taken = sink?.take(&mesh.read_texture(material, map)?.ok_or_else(missing)?);
        if taken { Ok(()) } else { Err(objrush_error::new("cancelled", "the callback refused the texture")) }
    };
    guarded(error, read).is_some()
}
