//! Decides what becomes of a file's extensions.

use super::leave_out;
use super::schema::Gltf;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::Warnings;

const SUPPORTED: [&str; 15] = [
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "MSFT_texture_dds",
];
/// Extensions whose names start so cannot change the geometry, so it is right without them.
const HARMLESS: [&str; 5] = ["KHR_materials_", "KHR_lights_", "EXT_lights_", "KHR_animation_", "KHR_xmp"];

/// Refuses a file that cannot be read without an unsupported extension, and names the others that are left out.
pub(super) fn check(gltf: &Gltf, warnings: &mut Warnings) -> Result<()> {
    let is_unsupported = |name: &&String| !SUPPORTED.contains(&name.as_str());
    let is_needed = |name: &&String| !HARMLESS.iter().any(|start| name.starts_with(start));
    let needed = gltf.extensions_required.iter().filter(is_unsupported).filter(is_needed);
    let names: Vec<String> = needed.take(10).map(|name| quoted(name.as_bytes())).collect();
    if !names.is_empty() {
        let message = format!("the file requires {}, which objrush does not support", names.join(" and "));
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    for name in gltf.extensions_required.iter().chain(&gltf.extensions_used).filter(is_unsupported) {
        leave_out(warnings, &format!("the extension {}", quoted(name.as_bytes())));
    }
    if !gltf.animations.is_empty() {
        leave_out(warnings, "the animations");
    }
    Ok(())
}
