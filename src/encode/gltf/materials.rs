//! Describes materials, and the textures that they use.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::images::Images;
use super::json::{
    EmissiveStrengthJson, MaterialExtensions, MaterialJson, PbrJson, SamplerJson, TextureInfoJson, TextureJson,
    TransformExtension, TransformJson, UnlitJson,
};
use super::plan::NameIndex;
use super::record::Features;
use crate::assets::pixels::Opacity;
use crate::diagnostics::warning::Warnings;
use crate::encode::WriteSettings;
use crate::mesh::{Material, Mesh, Property};
use crate::ops::appearance::{Surface, Texture, TextureCache, is_boilerplate};

const CLAMP_TO_EDGE: u32 = 33071;
const TRANSFORM: &str = "KHR_texture_transform";
const UNLIT: &str = "KHR_materials_unlit";
const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";

/// A material's textures need coordinates, so it may be written in more than one form.
type Variant = (NameIndex, Features);

/// Materials are interpreted afresh whenever they are needed, since there can be a million.
pub(super) struct GltfMaterials<'a> {
    mesh: &'a Mesh,
    fallback: Material,
    texture_cache: RefCell<TextureCache>,
    pub images: Images,
    double_sided: bool,
    variants: Vec<Variant>,
    /// The first variant of each material, counted from 1, and the further ones.
    first_variants: Vec<u32>,
    further_variants: HashMap<Variant, u32>,
    /// The image of each texture, and whether it is clamped.
    textures: Vec<(usize, bool)>,
    texture_indices: HashMap<(usize, bool), usize>,
    extensions: BTreeSet<&'static str>,
    has_unmapped_faces: bool,
}

impl<'a> GltfMaterials<'a> {
    pub fn new(mesh: &'a Mesh, texture_cache: TextureCache, images: Images, settings: &WriteSettings) -> Self {
        let fallback = Material::new("default");
        Self {
            mesh,
            fallback: if settings.unlit { unlit(&fallback) } else { fallback },
            texture_cache: RefCell::new(texture_cache),
            images,
            double_sided: settings.double_sided,
            variants: Vec::new(),
            first_variants: vec![0; mesh.materials().len() + 1],
            further_variants: HashMap::new(),
            textures: Vec::new(),
            texture_indices: HashMap::new(),
            extensions: BTreeSet::new(),
            has_unmapped_faces: false,
        }
    }

    fn material(&self, name: NameIndex) -> &Material {
        name.index().map_or(&self.fallback, |index| &self.mesh.materials()[index])
    }

    /// With only the textures that a primitive with these features can show. Its warnings have been given.
    pub fn surface(&self, name: NameIndex, features: Features) -> Surface {
        let mut surface =
            Surface::of(self.material(name), &mut self.texture_cache.borrow_mut(), &mut Warnings::default());
        for texture in [&mut surface.base, &mut surface.glow, &mut surface.normal, &mut surface.packed] {
            texture.take_if(|own| {
                !features.has_texcoords || self.images.shown.get(own.picture).is_none_or(Option::is_none)
            });
        }
        surface.normal.take_if(|_| !features.has_tangents && cfg!(feature = "tangents"));
        surface
    }

    /// The index of the glTF material for a primitive. Even one with no material needs it: the default is metal.
    pub fn variant(&mut self, name: NameIndex, features: Features) -> u32 {
        // Only a normal map depends on normals, and that has tangents.
        let variant = (name, Features { has_normals: false, ..features });
        let next = self.variants.len() as u32;
        let index = match &mut self.first_variants[name.0 as usize] {
            first @ 0 => {
                *first = next + 1;
                next
            }
            first if self.variants[*first as usize - 1] == variant => *first - 1,
            _ => *self.further_variants.entry(variant).or_insert(next),
        };
        if index == next {
            self.variants.push(variant);
            self.register(variant);
        }
        index
    }

    fn register(&mut self, (name, features): Variant) {
        let surface = self.surface(name, features);
        self.has_unmapped_faces |= !features.has_texcoords && self.material(name).map("map_Kd").is_some();
        self.extensions.extend(surface.unlit.then_some(UNLIT));
        self.extensions.extend(emission_strength(&surface).map(|_| EMISSIVE_STRENGTH));
        for texture in surface.textures() {
            self.extensions.extend(is_transformed(texture).then_some(TRANSFORM));
            let key = self.texture_key(texture);
            self.texture_indices.entry(key).or_insert_with(|| {
                self.textures.push(key);
                self.textures.len() - 1
            });
        }
    }

    fn texture_key(&self, texture: Texture) -> (usize, bool) {
        (self.images.shown[texture.picture].map_or(0, |shown| shown.image), texture.clamp)
    }

    fn reference(&self, texture: Option<Texture>, scale: Option<f32>) -> Option<TextureInfoJson> {
        let texture = texture?;
        // v runs the other way in glTF.
        let offset = [texture.offset[0], 1.0 - texture.scale[1] - texture.offset[1]];
        let transform = TransformJson { scale: texture.scale, offset };
        let extensions = is_transformed(texture).then_some(TransformExtension { transform });
        Some(TextureInfoJson { index: self.texture_indices[&self.texture_key(texture)], scale, extensions })
    }

    fn describe_material(&self, (name, features): Variant) -> MaterialJson<'_> {
        let surface = self.surface(name, features);
        let mut color = surface.base_factor(surface.base.is_some());
        if features.has_colors {
            // Vertex colours stand in place of the diffuse colour, which would darken them.
            color[..3].fill(1.0);
        }
        let [roughness, metalness] = surface.roughness_and_metalness(surface.packed.is_some());
        let of_texture = surface.base.and_then(|base| self.images.shown[base.picture]).map(|shown| shown.opacity);
        let (mode, cutoff) = match of_texture.unwrap_or_default() {
            _ if color[3] < 1.0 || features.has_alphas => (Some("BLEND"), None),
            Opacity::Opaque => (None, None),
            Opacity::Blended if surface.cutoff.is_none() => (Some("BLEND"), None),
            // A test needs no sorting, so it is right from every side.
            Opacity::Blended | Opacity::CutOut => (Some("MASK"), surface.cutoff),
        };
        let emission = emission_strength(&surface).map(|emissive_strength| EmissiveStrengthJson { emissive_strength });
        let has_extensions = surface.unlit || emission.is_some();
        MaterialJson {
            name: String::from_utf8_lossy(self.material(name).name()),
            pbr_metallic_roughness: PbrJson {
                base_color_factor: color,
                base_color_texture: self.reference(surface.base, None),
                metallic_factor: metalness,
                roughness_factor: roughness,
                metallic_roughness_texture: self.reference(surface.packed, None),
            },
            normal_texture: self.reference(surface.normal, Some(surface.normal_scale).filter(|&own| own != 1.0)),
            emissive_factor: Some(surface.emission(surface.glow.is_some())).filter(|&own| own != [0.0; 3]),
            emissive_texture: self.reference(surface.glow, None),
            alpha_mode: mode,
            alpha_cutoff: cutoff,
            double_sided: (self.double_sided || surface.double_sided).then_some(true),
            extensions: has_extensions
                .then_some(MaterialExtensions { unlit: surface.unlit.then_some(UnlitJson {}), emission }),
        }
    }

    pub fn describe_materials(&self) -> impl Iterator<Item = MaterialJson<'_>> {
        self.variants.iter().map(|&variant| self.describe_material(variant))
    }

    pub fn describe_textures(&self) -> impl Iterator<Item = TextureJson> {
        self.textures.iter().map(|&(source, clamp)| TextureJson { source, sampler: usize::from(clamp) })
    }

    pub fn describe_samplers(&self) -> impl Iterator<Item = SamplerJson> {
        let wraps = [None, Some(CLAMP_TO_EDGE)].into_iter().filter(|_| !self.textures.is_empty());
        wraps.map(|wrap| SamplerJson { wrap_s: wrap, wrap_t: wrap })
    }

    pub fn extensions(&self) -> impl Iterator<Item = &'static str> {
        self.extensions.iter().copied()
    }

    /// What the materials have that glTF has not.
    pub fn losses(&self) -> impl Iterator<Item = &'static str> + use<> {
        let mut has_maps = false;
        let mut has_values = false;
        for material in self.mesh.materials() {
            let is_base = |path: &[u8]| material.map("map_Kd").is_some_and(|base| base.path() == path);
            for entry in material.entries().filter(|entry| !Surface::KEYWORDS.contains(&entry.keyword)) {
                match entry.property() {
                    Property::Map(map) => has_maps |= !is_base(map.path()),
                    property => has_values |= !is_boilerplate(entry.keyword, property),
                }
            }
        }
        let losses = [
            (has_maps, "texture maps other than those of colour, opacity, emission, normals, roughness and metalness"),
            (has_values, "material values other than Kd, Ke, d, Ns, illum, Pr and Pm"),
            (self.has_unmapped_faces, "the textures of faces that have no texture coordinates"),
        ];
        losses.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what))
    }
}

pub(super) fn unlit(material: &Material) -> Material {
    material.clone().with_number("illum", 0.0)
}

fn is_transformed(texture: Texture) -> bool {
    texture.scale != [1.0; 2] || texture.offset != [0.0; 2]
}

fn emission_strength(surface: &Surface) -> Option<f32> {
    Some(surface.emission_strength).filter(|&own| own > 1.0 && surface.emission(surface.glow.is_some()) != [0.0; 3])
}
