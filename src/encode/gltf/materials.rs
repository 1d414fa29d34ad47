//! Describes materials, and the textures that they use.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::images::Images;
use super::json::object;
use super::plan::Name;
use super::record::Features;
use crate::assets::pixels::Opacity;
use crate::diagnostics::warning::Warnings;
use crate::mesh::{Material, Mesh, Property};
use crate::ops::appearance::{Surface, Texture, TextureCache, is_boilerplate};

const CLAMP_TO_EDGE: u32 = 33071;
const TRANSFORM: &str = "KHR_texture_transform";
const UNLIT: &str = "KHR_materials_unlit";
const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";

/// A material's textures need coordinates, so it may be written in more than one form.
type Variant = (Name, Features);

/// Materials are interpreted afresh whenever they are needed, since there can be a million.
pub(super) struct Palette<'a> {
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

impl<'a> Palette<'a> {
    pub fn new(mesh: &'a Mesh, texture_cache: TextureCache, images: Images, double_sided: bool) -> Self {
        Self {
            mesh,
            fallback: Material::new("default"),
            texture_cache: RefCell::new(texture_cache),
            images,
            double_sided,
            variants: Vec::new(),
            first_variants: vec![0; mesh.materials().len() + 1],
            further_variants: HashMap::new(),
            textures: Vec::new(),
            texture_indices: HashMap::new(),
            extensions: BTreeSet::new(),
            has_unmapped_faces: false,
        }
    }

    fn material(&self, name: Name) -> &Material {
        name.index().map_or(&self.fallback, |index| &self.mesh.materials()[index])
    }

    /// With only the textures that a primitive with these features can show. Its warnings have been given.
    pub fn surface(&self, name: Name, features: Features) -> Surface {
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
    pub fn variant(&mut self, name: Name, features: Features) -> u32 {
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

    fn reference(&self, texture: Option<Texture>, scale: Option<f32>) -> Option<impl Serialize + use<>> {
        let texture = texture?;
        // v runs the other way in glTF.
        let offset = [texture.offset[0], 1.0 - texture.scale[1] - texture.offset[1]];
        let transform = object().with("scale", texture.scale).with("offset", offset);
        let reference = object().with("index", self.texture_indices[&self.texture_key(texture)]).maybe("scale", scale);
        Some(reference.maybe("extensions", is_transformed(texture).then(|| object().with(TRANSFORM, transform))))
    }

    fn describe_material(&self, (name, features): Variant) -> impl Serialize {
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
        let finish = object()
            .with("baseColorFactor", color)
            .maybe("baseColorTexture", self.reference(surface.base, None))
            .with("metallicFactor", metalness)
            .with("roughnessFactor", roughness)
            .maybe("metallicRoughnessTexture", self.reference(surface.packed, None));
        let strength = emission_strength(&surface).map(|strength| object().with("emissiveStrength", strength));
        let has_extensions = surface.unlit || strength.is_some();
        let extensions = object().maybe(UNLIT, surface.unlit.then(object)).maybe(EMISSIVE_STRENGTH, strength);
        object()
            .with("name", String::from_utf8_lossy(self.material(name).name()))
            .with("pbrMetallicRoughness", finish)
            .maybe(
                "normalTexture",
                self.reference(surface.normal, Some(surface.normal_scale).filter(|&own| own != 1.0)),
            )
            .maybe("emissiveFactor", Some(surface.emission(surface.glow.is_some())).filter(|&own| own != [0.0; 3]))
            .maybe("emissiveTexture", self.reference(surface.glow, None))
            .maybe("alphaMode", mode)
            .maybe("alphaCutoff", cutoff)
            .maybe("doubleSided", (self.double_sided || surface.double_sided).then_some(true))
            .maybe("extensions", has_extensions.then_some(extensions))
    }

    pub fn describe_materials(&self) -> impl Iterator<Item = impl Serialize> {
        self.variants.iter().map(|&variant| self.describe_material(variant))
    }

    pub fn describe_textures(&self) -> impl Iterator<Item = impl Serialize> {
        self.textures.iter().map(|&(image, clamp)| object().with("source", image).with("sampler", usize::from(clamp)))
    }

    pub fn describe_samplers(&self) -> impl Iterator<Item = impl Serialize> {
        let wraps = [None, Some(CLAMP_TO_EDGE)].into_iter().filter(|_| !self.textures.is_empty());
        wraps.map(|wrap| object().maybe("wrapS", wrap).maybe("wrapT", wrap))
    }

    pub fn extensions(&self) -> impl Iterator<Item = &str> {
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

fn is_transformed(texture: Texture) -> bool {
    texture.scale != [1.0; 2] || texture.offset != [0.0; 2]
}

fn emission_strength(surface: &Surface) -> Option<f32> {
    Some(surface.emission_strength).filter(|&own| own > 1.0 && surface.emission(surface.glow.is_some()) != [0.0; 3])
}
