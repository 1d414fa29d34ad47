//! The materials as the glTF writer sees them, with their pictures shrunk to a fixed budget.

use std::collections::{BTreeMap, BTreeSet};

use super::canvas::decoded;
use super::facet::mix;
use crate::assets::pixels::{Light, Opacity, Pixels};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};
use crate::ops::appearance::{Surface, Texture, TextureCache};

/// For all pictures together: forty times the pixels of a preview of the usual size, and at most 180 MB.
const MOST_TEXELS: usize = 32 << 20;
const LONGEST_SIDE: usize = 4096;
/// For what has no colour.
const CLAY: [f32; 4] = [0.62, 0.58, 0.51, 1.0];

pub(super) struct Swatch {
    /// Linear, with the opacity.
    pub color: [f32; 4],
    /// Whether the material gives any colour, and whether a texture does.
    pub has_color: bool,
    pub is_pictured: bool,
    pub emission: [f32; 3],
    pub base: Option<Texture>,
    pub glow: Option<Texture>,
    pub unlit: bool,
    pub cutoff: Option<f32>,
}

const PLAIN: Swatch = Swatch {
    color: CLAY,
    has_color: false,
    is_pictured: false,
    emission: [0.0; 3],
    base: None,
    glow: None,
    unlit: false,
    cutoff: None,
};

/// A picture at ever halved sizes.
struct Pyramid {
    levels: Vec<Pixels>,
    has_holes: bool,
}

impl Pyramid {
    fn new(pixels: Pixels, longest_side: usize) -> Result<Self> {
        let longest = |level: &Pixels| level.width.max(level.height);
        let mut levels = vec![pixels.shrunk(longest_side, Light::Srgb)?];
        while let Some(last) = levels.last().filter(|last| longest(last) > 1) {
            levels.push(last.try_clone()?.shrunk(longest(last) / 2, Light::Srgb)?);
        }
        Ok(Self { has_holes: levels[0].opacity() != Opacity::Opaque, levels })
    }
}

pub(super) struct Swatches {
    /// Those of the materials that are in use.
    used: BTreeMap<usize, Swatch>,
    pictures: BTreeMap<usize, Pyramid>,
}

/// A texture as one triangle shows it.
pub(super) struct SwatchSampler<'a> {
    pixels: &'a Pixels,
    corners: [[f32; 2]; 3],
    clamp: bool,
}

impl SwatchSampler<'_> {
    /// The linear colour and the opacity.
    #[inline]
    pub fn at(&self, weights: [f32; 3]) -> [f32; 4] {
        let [red, green, blue, opacity] = self.pixels.sample(mix(&self.corners, weights), self.clamp);
        [decoded(red), decoded(green), decoded(blue), opacity]
    }
}

impl Swatches {
    pub fn new(mesh: &Mesh, context: &Context, warnings: &mut Warnings) -> Result<Self> {
        let runs = Shape::ALL.into_iter().flat_map(|shape| mesh.elements(shape).runs(Label::Material));
        let used: BTreeSet<usize> = runs.filter_map(|run| run.name).collect();
        let mut texture_cache = TextureCache::new(mesh.resolver());
        let surface = |index: usize| (index, Surface::of(&mesh.materials()[index], &mut texture_cache, warnings));
        let surfaces: Vec<(usize, Surface)> = used.into_iter().map(surface).collect();

        let textures = surfaces.iter().flat_map(|(_, surface)| [&surface.base, &surface.glow]).flatten();
        let has_texcoords = !mesh.faces().texcoord_indices().is_empty();
        let wanted: BTreeSet<usize> = textures.filter(|_| has_texcoords).map(|texture| texture.picture).collect();
        let longest_side = (MOST_TEXELS / wanted.len().max(1)).isqrt().clamp(1, LONGEST_SIDE);
        let mut pictures = BTreeMap::new();
        let keep = |picture: usize, pyramid: Pyramid| {
            pictures.insert(picture, pyramid);
            Ok(())
        };
        texture_cache.decode(context, wanted, warnings, |_, pixels| Pyramid::new(pixels, longest_side), keep)?;

        let swatch = |(index, surface): (usize, Surface)| {
            let [base, glow] =
                [surface.base, surface.glow].map(|own| own.filter(|own| pictures.contains_key(&own.picture)));
            let is_pictured = base.is_some() && surface.has_color_image();
            let has_color = is_pictured || mesh.materials()[index].color("Kd").is_some();
            let mut color = surface.base_factor(base.is_some());
            if !has_color {
                color[..3].copy_from_slice(&CLAY[..3]);
            }
            let emission = surface.emission(glow.is_some()).map(|own| own * surface.emission_strength);
            (
                index,
                Swatch {
                    color,
                    has_color,
                    is_pictured,
                    emission,
                    base,
                    glow,
                    unlit: surface.unlit,
                    cutoff: surface.cutoff,
                },
            )
        };
        Ok(Self { used: surfaces.into_iter().map(swatch).collect(), pictures })
    }

    pub fn get(&self, material: Option<usize>) -> &Swatch {
        material.and_then(|material| self.used.get(&material)).unwrap_or(&PLAIN)
    }

    pub fn has_holes(&self, swatch: &Swatch) -> bool {
        swatch.base.as_ref().is_some_and(|base| self.pictures[&base.picture].has_holes)
    }

    /// Picks the level that has about one texel for each of the triangle's `area` samples.
    pub fn sampler(&self, texture: &Texture, texcoords: [[f32; 2]; 3], area: f64) -> Option<SwatchSampler<'_>> {
        let levels = &self.pictures.get(&texture.picture)?.levels;
        let corners @ [a, b, c] = texcoords.map(|texcoord| texture.place(texcoord));
        let share = ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs() / 2.0;
        let texels = f64::from(share) * levels[0].width as f64 * levels[0].height as f64;
        let level = ((texels / area).log2() / 2.0 + 0.25) as usize;
        Some(SwatchSampler { pixels: &levels[level.min(levels.len() - 1)], corners, clamp: texture.clamp })
    }
}
