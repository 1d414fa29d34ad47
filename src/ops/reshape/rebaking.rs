//! Simplifies a textured scan with a new atlas, where its own would spoil the result.

use super::{AtlasSettings, Dropped, simplify};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::Mesh;
use crate::ops::atlas::{OriginalSurface, TextureUse, without_textures};
use crate::ops::{ReshapeSettings, Simplification};

/// Simplifies to the settings' target, and says whether the mesh got a new atlas.
pub(super) fn simplified(
    mesh: Mesh,
    settings: &ReshapeSettings,
    dropped: &Dropped,
    atlases: AtlasSettings,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<(Mesh, Simplification, bool)> {
    let before = mesh.triangle_count();
    let target = settings.target.map_or(0, |target| target.of(before as u64)) as usize;
    let may_bake = target < before.min(TextureUse::most_triangles(context)) && !mesh.texcoords().is_empty();
    let mut resolving_warnings = Warnings::default();
    let resolved =
        if may_bake { mesh.with_implicit_resolved(context, &mut resolving_warnings)? } else { Mesh::default() };
    let texture_use = TextureUse::of(&resolved, context)?;
    if texture_use.as_ref().is_none_or(|own| !own.suffers_at(target, atlases.longest_side)) {
        let mut own_warnings = Warnings::default();
        let (kept, report) = simplify::simplified(mesh, settings, dropped, context, &mut own_warnings)?;
        if texture_use.as_ref().is_none_or(|own| report.after as usize <= target || !own.has_many_charts()) {
            warnings.absorb(&mut own_warnings, 0);
            return Ok((kept, report, false));
        }
    }
    warnings.absorb(&mut resolving_warnings, 0);
    let (bare, report) = simplify::simplified(without_textures(&resolved)?, settings, dropped, context, warnings)?;
    let original = OriginalSurface::new(&resolved, context, warnings)?;
    let shrinking = texture_use.map_or(1.0, |own| own.shrinking(atlases.longest_side));
    let baked =
        original.bake(&bare, report.error, original.texels() / shrinking.powi(2), atlases.longest_side, context)?;
    Ok((original.textured(&baked, atlases.encoding, context)?.0, report, true))
}
