//! The base colour of each material, with its texture decoded into a [`TextureStore`].

use std::collections::HashMap;

use super::store::{StoredTexture, TextureStore};
use crate::assets::pixels::{Light, Pixels, to_byte, to_linear, to_srgb};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED};
use crate::mesh::{Material, Mesh};
use crate::ops::appearance::{Surface, Texture, TextureCache};
use crate::ops::patches::WHITE;

#[derive(Clone, Copy)]
pub(in crate::ops) struct Paint {
    /// An index into [`Paints::textures`], and how texture coordinates lead into that texture.
    pub texture: Option<(u32, Texture)>,
    /// In sRGB, where there is no texture.
    color: [u8; 4],
}

impl Paint {
    /// The colour of a vertex or face whose own colour stands in place of the material's, unless it is white.
    pub fn color_with(&self, own: [u8; 4]) -> [u8; 4] {
        let [red, green, blue, alpha] = own;
        if own == WHITE {
            self.color
        } else {
            [red, green, blue, (u16::from(alpha) * u16::from(self.color[3]) / 255) as u8]
        }
    }
}

pub(in crate::ops) struct Paints {
    pub store: TextureStore,
    /// Their materials' colour factors have been applied.
    pub textures: Vec<StoredTexture>,
    /// A material without colour or texture that has what the materials in use have in common.
    pub finish: Material,
    /// Whether some material has a texture that is not its base colour, or glows.
    pub has_other_maps: bool,
    of_materials: Vec<Paint>,
}

/// The surface of each material that some face has.
pub(super) fn used_surfaces(mesh: &Mesh, cache: &mut TextureCache, warnings: &mut Warnings) -> Vec<Option<Surface>> {
    let counted = mesh.materials().iter().zip(mesh.material_faces());
    counted.map(|(material, faces)| (faces > 0).then(|| Surface::of(material, cache, warnings))).collect()
}

/// Whether a surface shows more than its base colour.
pub(super) fn has_other_maps(surface: &Surface) -> bool {
    surface.textures().count() > usize::from(surface.base.is_some()) || surface.emission(false) != [0.0; 3]
}

impl Paints {
    /// `mesh` must be [resolved](Mesh::with_implicit_resolved). Textures are shrunk to `longest_side`.
    pub fn of(mesh: &Mesh, longest_side: usize, context: &Context, warnings: &mut Warnings) -> Result<Self> {
        let mut cache = TextureCache::new(mesh.resolver());
        let surfaces = used_surfaces(mesh, &mut cache, warnings);
        let is_mapped = !mesh.faces().texcoord_indices().is_empty();
        // One picture is stored once for each way in which materials tint it and wrap it.
        let variant = |surface: &Surface| {
            let base = surface.base.filter(|_| is_mapped)?;
            Some((base.picture, (base.clamp, surface.base_factor(true).map(f32::to_bits))))
        };
        let mut variants_of = HashMap::<usize, Vec<_>>::new();
        for (picture, variant) in surfaces.iter().flatten().filter_map(variant) {
            let variants = variants_of.entry(picture).or_default();
            if !variants.contains(&variant) {
                variants.push(variant);
            }
        }
        let store = TextureStore::new(context);
        let keep = |picture: usize, pixels: Pixels| {
            let pixels = pixels.shrunk(longest_side, Light::Srgb)?;
            let add = |&(clamps, factor): &(bool, [u32; 4])| {
                store.add(&pixels, clamps, tables(factor.map(f32::from_bits)).as_ref())
            };
            variants_of[&picture].iter().map(add).collect::<Result<Vec<_>>>()
        };
        let mut textures = Vec::new();
        let mut indices = HashMap::new();
        cache.decode(context, variants_of.keys().copied(), warnings, keep, |picture, stored| {
            indices
                .extend(variants_of[&picture].iter().map(|&variant| (picture, variant)).zip(textures.len() as u32..));
            textures.extend(stored);
            Ok(())
        })?;
        let paint = |surface: &Option<Surface>| {
            let Some(surface) = surface else { return Paint { texture: None, color: WHITE } };
            let [red, green, blue, alpha] = surface.base_factor(false);
            let index = variant(surface).and_then(|variant| indices.get(&variant).copied());
            Paint {
                texture: index.zip(surface.base),
                color: [to_srgb(red), to_srgb(green), to_srgb(blue), alpha].map(to_byte),
            }
        };
        Ok(Self {
            of_materials: surfaces.iter().map(paint).collect(),
            finish: common_finish(&surfaces.iter().flatten().collect::<Vec<_>>()),
            has_other_maps: surfaces.iter().flatten().any(has_other_maps),
            store,
            textures,
        })
    }

    pub fn of_material(&self, material: Option<usize>) -> Paint {
        material.map_or(Paint { texture: None, color: WHITE }, |index| self.of_materials[index])
    }
}

/// What each byte of each channel becomes under a linear factor, unless that changes nothing.
fn tables(factor: [f32; 4]) -> Option<[[u8; 256]; 4]> {
    let entry = |channel: usize, byte: usize| {
        let value = byte as f32 / 255.0;
        to_byte(if channel == 3 { factor[3] * value } else { to_srgb(factor[channel] * to_linear(value)) })
    };
    (factor != [1.0; 4]).then(|| std::array::from_fn(|channel| std::array::from_fn(|byte| entry(channel, byte))))
}

fn common_finish(surfaces: &[&Surface]) -> Material {
    let mut finish = Material::new("surface");
    let Some(first) = surfaces.first() else { return finish };
    let [roughness, metalness] = first.roughness_and_metalness(false);
    if surfaces.iter().all(|own| own.roughness_and_metalness(false) == [roughness, metalness]) {
        finish = finish.with_number("Pr", roughness).with_number("Pm", metalness);
    }
    if surfaces.iter().all(|own| own.unlit) {
        finish = finish.with_number("illum", 0.0);
    }
    if surfaces.iter().any(|own| own.double_sided) {
        finish = finish.with(DOUBLE_SIDED, b"1".to_vec());
    }
    if let Some(cutoff) = surfaces.iter().find_map(|own| own.cutoff) {
        finish = finish.with(ALPHA_CUTOFF, cutoff.to_string().into_bytes());
    }
    finish
}
