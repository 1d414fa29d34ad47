//! Loading a mesh, and making one of another.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use objrush::{Mesh, Options, Shading, Source};

use crate::arrays::ArrayList;
use crate::error::{Result, guarded, objrush_error};
use crate::foreign::{c_string, optional_bytes, optional_slice, pointer, required, store_some, to_path};
use crate::labels::LabelCache;
use crate::materials::objrush_materials;
use crate::options::{for_call, objrush_options};
use crate::positions::PositionViews;
use crate::warnings::objrush_warnings;

/// A mesh, in memory or in a mapped dump. It never changes.
pub struct objrush_mesh {
    pub(crate) mesh: Mesh,
    format: Option<CString>,
    crs: Option<CString>,
    warnings: objrush_warnings,
    // These are made on first use, so that a load costs no more than in Rust.
    pub(crate) array_list: OnceLock<ArrayList>,
    pub(crate) materials: OnceLock<objrush_materials>,
    pub(crate) labels: LabelCache,
    pub(crate) positions: PositionViews,
}

impl objrush_mesh {
    fn new(mesh: Mesh, has_auto_precision: bool) -> Box<Self> {
        Box::new(Self {
            format: mesh.format().map(|format| c_string(format.name())),
            crs: mesh.crs().map(|crs| c_string(crs.as_str())),
            warnings: objrush_warnings::new(mesh.warnings()),
            array_list: OnceLock::new(),
            materials: OnceLock::new(),
            labels: LabelCache::default(),
            positions: PositionViews::new(has_auto_precision),
            mesh,
        })
    }

    fn load(source: Source, options: Option<&objrush_options>) -> Result<Box<Self>> {
        let options = for_call(options);
        Ok(Self::new(options.load_reshaped(source)?, options.get_precision().is_none()))
    }

    /// A mesh that was made of this one.
    fn derive(&self, mesh: Mesh) -> Box<Self> {
        Self::new(mesh, self.positions.is_automatic)
    }
}

/// Normals by smoothing group, and flat where a face has none.
pub const OBJRUSH_SHADING_GROUPS: u32 = 0;
pub const OBJRUSH_SHADING_SMOOTH: u32 = 1;
pub const OBJRUSH_SHADING_FLAT: u32 = 2;

/// Loads a file of any format, compressed or not, and reshapes it if the options ask for that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_load(
    path: *const c_char,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_mesh>> {
    // SAFETY: it is null or a string, by the header's rules.
    let path = unsafe { optional_bytes(path) };
    guarded(error, || objrush_mesh::load(to_path("path", path)?.into(), options))
}

/// Like `objrush_load`. The bytes are not needed afterwards, and no file is opened unless the option "assets" is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn objrush_load_memory(
    data: *const c_void,
    size: usize,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_mesh>> {
    // SAFETY: it is null or has `size` bytes.
    let data = unsafe { optional_slice(data, size) };
    guarded(error, || objrush_mesh::load(Source::bytes(required("data", data)?), options))
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_free(mesh: Option<Box<objrush_mesh>>) {
    drop(mesh);
}

/// The name of the format that the mesh was read from, such as "wavefront", "ply" or "las".
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_format(mesh: Option<&objrush_mesh>) -> *const c_char {
    pointer(mesh.and_then(|own| own.format.as_ref()))
}

/// The coordinate system of the true coordinates, such as "EPSG:32632" or WKT. NULL if it is not known.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_crs(mesh: Option<&objrush_mesh>) -> *const c_char {
    pointer(mesh.and_then(|own| own.crs.as_ref()))
}

#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_warnings(mesh: Option<&objrush_mesh>) -> Option<&objrush_warnings> {
    mesh.map(|own| &own.warnings)
}

#[repr(C)]
pub struct objrush_point {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

pub fn point([x, y, z]: [f64; 3]) -> objrush_point {
    objrush_point { x, y, z }
}

/// What to add to the positions and the bounds to get true coordinates. False if there is nothing to add.
///
/// A mesh far from 0 takes an origin by itself, unless the option "precision" is set.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_origin(
    mesh: Option<&objrush_mesh>,
    origin: Option<&mut MaybeUninit<objrush_point>>,
) -> bool {
    store_some(origin, mesh.and_then(|own| own.positions.origin(&own.mesh)).map(point))
}

/// Scans the positions for their least and greatest coordinates. False if no position is finite.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_bounds(
    mesh: Option<&objrush_mesh>,
    least: Option<&mut MaybeUninit<objrush_point>>,
    greatest: Option<&mut MaybeUninit<objrush_point>>,
) -> bool {
    let bounds = guarded(None, || Ok(mesh.and_then(|own| own.positions.bounds(&own.mesh)))).flatten();
    store_some(least, bounds.map(|bounds| point(bounds[0])))
        & store_some(greatest, bounds.map(|bounds| point(bounds[1])))
}

/// Runs `work` on a mesh that must not be null.
pub fn with_mesh<T>(
    mesh: Option<&objrush_mesh>,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
    work: impl FnOnce(&Options, &Mesh) -> Result<T>,
) -> Option<T> {
    guarded(error, || work(&for_call(options), &required("mesh", mesh)?.mesh))
}

/// Checks a dump's checksums and index ranges; loading one checks only its structure. Call it before following the
/// indices of a dump that you do not trust. Any other mesh is valid already.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_verify(
    mesh: Option<&objrush_mesh>,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> bool {
    with_mesh(mesh, options, error, |options, mesh| Ok(options.verify(mesh)?)).is_some()
}

/// A new mesh with every face cut into triangles.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_triangulated(
    mesh: Option<&objrush_mesh>,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_mesh>> {
    let made = with_mesh(mesh, options, error, |options, mesh| Ok(options.triangulate(mesh)?));
    Some(mesh?.derive(made?))
}

/// A new mesh with computed normals. `shading` is one of `OBJRUSH_SHADING_*`.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_with_normals(
    mesh: Option<&objrush_mesh>,
    shading: u32,
    options: Option<&objrush_options>,
    error: Option<&mut MaybeUninit<*mut objrush_error>>,
) -> Option<Box<objrush_mesh>> {
    let made = with_mesh(mesh, options, error, |options, mesh| {
        let shading = match shading {
            OBJRUSH_SHADING_GROUPS => Shading::Groups,
            OBJRUSH_SHADING_SMOOTH => Shading::Smooth,
            OBJRUSH_SHADING_FLAT => Shading::Flat,
            _ => return Err(objrush_error::invalid(format!("{shading} is no OBJRUSH_SHADING_*"))),
        };
        Ok(options.compute_normals(mesh, shading)?)
    });
    Some(mesh?.derive(made?))
}
