//! The materials of a baked mesh.

use hashbrown::HashMap;

use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::mesh::Material;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED, NORMAL_CHANNELS, X_PLANE};
use crate::obj8::walk::WalkState;
use crate::obj8::{Blend, Document, Pose, State, Statement};

/// A material takes twenty times the memory of the lines that call for it, so their number is limited.
const MOST_MATERIALS: usize = 1 << 16;
/// No system has a longer path, and comparing it for each batch would be quadratic.
const LONGEST_PATH: usize = 4096;
const UNTEXTURED: [f32; 3] = [0.8; 3];
/// The colour of the cockpit panel, like a screen that is switched off. The simulator draws the real panel, so the
/// object has no texture for it.
const PANEL: [f32; 3] = [0.03; 3];

/// The textures and settings of the ordinary or of the draped triangles.
#[derive(Clone, Copy, Default)]
struct TextureSet<'a> {
    day: Option<&'a [u8]>,
    lit: Option<&'a [u8]>,
    normal: Option<&'a [u8]>,
    material_gloss: Option<&'a [u8]>,
    gloss: Option<&'a [u8]>,
    has_metalness: bool,
    cutoff: Option<f64>,
    shininess: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct TextureSets<'a> {
    ordinary: TextureSet<'a>,
    draped: TextureSet<'a>,
    /// `NORMAL_METALNESS` belongs to the normal map that was named last.
    last_normal_is_draped: bool,
}

impl<'a> TextureSets<'a> {
    fn read(mut self, property: &'a Statement) -> Self {
        let path = || Some(property).filter(|own| own.text().len() <= LONGEST_PATH)?.texture_path();
        let usage = || property.argument("usage");
        match property.keyword() {
            "TEXTURE" => self.ordinary.day = path(),
            "TEXTURE_LIT" => self.ordinary.lit = path(),
            "TEXTURE_DRAPED" => self.draped.day = path(),
            "TEXTURE_MAP" if usage() == Some("material_gloss") => self.ordinary.material_gloss = path(),
            "TEXTURE_MAP" if usage() == Some("gloss") => self.ordinary.gloss = path(),
            "TEXTURE_MAP" if usage() != Some("normal") => {}
            "TEXTURE_MAP" | "TEXTURE_NORMAL" => {
                self.ordinary.normal = path();
                self.last_normal_is_draped = false;
            }
            "TEXTURE_DRAPED_NORMAL" => {
                self.draped.normal = path();
                self.last_normal_is_draped = true;
            }
            "NORMAL_METALNESS" if self.last_normal_is_draped => self.draped.has_metalness = true,
            "NORMAL_METALNESS" => self.ordinary.has_metalness = true,
            "NO_BLEND" => self.draped.cutoff = Some(property.number("cutoff").unwrap_or(0.5)),
            "SPECULAR" => self.draped.shininess = property.number("ratio"),
            _ => {}
        }
        self
    }
}

/// All that tells materials apart. Numbers are the bits of an f32.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct MaterialKey<'a> {
    kind: &'static str,
    double_sided: bool,
    /// By the keywords of [`MaterialKey::MAPS`].
    maps: [Option<&'a [u8]>; 5],
    has_metalness: bool,
    diffuse: [u32; 3],
    emission: [u32; 3],
    roughness: Option<u32>,
    cutoff: Option<u32>,
}

impl MaterialKey<'_> {
    const MAPS: [&'static str; 5] = ["map_Kd", "map_Ke", "norm", "map_material_gloss", "map_gloss"];

    fn material(&self, number: usize) -> Material {
        let sides = if self.double_sided { "_double_sided" } else { "" };
        let mut material = Material::new(format!("{}{sides}_{number}", self.kind));
        material = material.with_color("Kd", self.diffuse.map(f32::from_bits));
        if self.emission != [0; 3] {
            material = material.with_color("Ke", self.emission.map(f32::from_bits));
        }
        if let Some(roughness) = self.roughness {
            material = material.with_number("Pr", f32::from_bits(roughness));
        }
        // The alpha of the texture is the opacity.
        for (keyword, path) in Self::MAPS.into_iter().zip(self.maps).chain([("map_d", self.maps[0])]) {
            if let Some(path) = path {
                material = material.with_map(keyword, path);
            }
        }
        let texts = [
            (ALPHA_CUTOFF, self.cutoff.map(|cutoff| f32::from_bits(cutoff).to_string())),
            (DOUBLE_SIDED, self.double_sided.then(|| "1".into())),
            (NORMAL_CHANNELS, self.has_metalness.then(|| "metalness".into())),
            (X_PLANE, Some("1".into())),
        ];
        for (keyword, text) in texts {
            if let Some(text) = text {
                material = material.with(keyword, text.into());
            }
        }
        material
    }
}

pub(super) struct MaterialSet<'a> {
    pose: &'a Pose,
    /// The object's own textures, which a statement in a conditional can override.
    texture_sets: TextureSets<'a>,
    known: HashMap<MaterialKey<'a>, usize>,
    revision: Option<u64>,
    pub materials: Vec<Material>,
    pub runs: Vec<[u64; 2]>,
}

fn unit(value: f64) -> f32 {
    value.clamp(0.0, 1.0) as f32 + 0.0
}

fn color(statement: Option<&Statement>) -> Option<[f32; 3]> {
    let channel = |name: &str| statement?.number(name).map(unit);
    Some([channel("r")?, channel("g")?, channel("b")?])
}

impl<'a> MaterialSet<'a> {
    pub fn new(document: &'a Document, pose: &'a Pose) -> Self {
        let texture_sets = document.properties.iter().fold(TextureSets::default(), TextureSets::read);
        Self { pose, texture_sets, known: HashMap::new(), revision: None, materials: Vec::new(), runs: Vec::new() }
    }

    /// Gives the faces from `first` on the material that the attributes call for.
    pub fn assign(&mut self, first: usize, site: &WalkState<'a>) -> Result<()> {
        if self.revision.replace(site.revision) == Some(site.revision) {
            return Ok(());
        }
        let material_key = self.material_key(&site.state);
        let index = *self.known.entry(material_key).or_insert_with(|| {
            self.materials.push(material_key.material(self.materials.len()));
            self.materials.len() - 1
        });
        if index >= MOST_MATERIALS {
            let message = format!("the pose needs more than the limit of {MOST_MATERIALS} materials");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        if self.runs.last().is_none_or(|run| run[1] != index as u64) {
            reserve(&mut self.runs, 1)?;
            self.runs.push([first as u64, index as u64]);
        }
        Ok(())
    }

    fn material_key(&self, state: &State<'a>) -> MaterialKey<'a> {
        let double_sided = state.is_double_sided();
        if state.slot("cockpit").is_some() {
            return MaterialKey {
                kind: "panel",
                double_sided,
                diffuse: PANEL.map(f32::to_bits),
                ..MaterialKey::default()
            };
        }
        let texture_sets = state.iter().map(|(_, statement)| statement).fold(self.texture_sets, TextureSets::read);
        let textures = if state.is_draped() { texture_sets.draped } else { texture_sets.ordinary };
        let level = self.light_level(state);
        let lit = textures.lit.filter(|_| level > 0.0);
        let emission = if lit.is_some() { [level; 3] } else { color(state.slot("emission")).unwrap_or_default() };
        let diffuse =
            color(state.slot("diffuse")).unwrap_or(if textures.day.is_some() { [1.0; 3] } else { UNTEXTURED });
        let has_metalness = textures.has_metalness && textures.normal.is_some();
        let has_gloss = has_metalness || textures.material_gloss.or(textures.gloss).is_some();
        let shininess = textures.shininess.or_else(|| state.slot("shininess")?.number("ratio"));
        let tested = if let Blend::Test(cutoff) = state.blend() { Some(cutoff) } else { None };
        MaterialKey {
            kind: if state.is_draped() { "draped" } else { "object" },
            double_sided,
            maps: [textures.day, lit, textures.normal, textures.material_gloss, textures.gloss],
            has_metalness,
            diffuse: diffuse.map(f32::to_bits),
            emission: emission.map(f32::to_bits),
            roughness: shininess.filter(|&ratio| ratio > 0.0 && !has_gloss).map(|ratio| unit(1.0 - ratio).to_bits()),
            cutoff: textures.cutoff.or(tested).filter(|_| textures.day.is_some()).map(|cutoff| unit(cutoff).to_bits()),
        }
    }

    /// How brightly the lit texture glows: fully, unless `ATTR_light_level` ties it to a dataref.
    fn light_level(&self, state: &State) -> f32 {
        let Some(level) = state.slot("light_level") else { return 1.0 };
        let (Some(dark), Some(bright)) = (level.number("v1"), level.number("v2")) else { return 1.0 };
        let value = level.datarefs().next().and_then(|name| self.pose.datarefs.get(name)).copied().unwrap_or(0.0);
        let part = (value - dark) / (bright - dark);
        if part.is_nan() { 1.0 } else { unit(part) }
    }
}
