//! The materials of a baked mesh.

use hashbrown::HashMap;

use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::mesh::Material;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED, NORMAL_CHANNELS, X_PLANE};
use crate::obj8::walk::Site;
use crate::obj8::{Blend, Document, Pose, State, Statement};

/// A material takes twenty times the bytes of the lines that call for it.
const MOST_MATERIALS: usize = 1 << 16;
/// No system has a longer path, and comparing it for each batch would be quadratic.
const LONGEST_PATH: usize = 4096;
const UNTEXTURED: [f32; 3] = [0.8; 3];
/// The simulator draws the panel, and no file of the object holds it. This is a screen that is switched off.
const PANEL: [f32; 3] = [0.03; 3];

/// The textures and settings of the ordinary or of the draped triangles.
#[derive(Clone, Copy, Default)]
struct Skin<'a> {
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
struct Skins<'a> {
    ordinary: Skin<'a>,
    draped: Skin<'a>,
    /// `NORMAL_METALNESS` belongs to the normal map that was named last.
    last_normal_is_draped: bool,
}

impl<'a> Skins<'a> {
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
struct Look<'a> {
    kind: &'static str,
    double_sided: bool,
    /// By the keywords of [`Look::MAPS`].
    maps: [Option<&'a [u8]>; 5],
    has_metalness: bool,
    diffuse: [u32; 3],
    emission: [u32; 3],
    roughness: Option<u32>,
    cutoff: Option<u32>,
}

impl Look<'_> {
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
            material = path.into_iter().fold(material, |material, path| material.with_map(keyword, path));
        }
        let texts = [
            (ALPHA_CUTOFF, self.cutoff.map(|cutoff| f32::from_bits(cutoff).to_string())),
            (DOUBLE_SIDED, self.double_sided.then(|| "1".into())),
            (NORMAL_CHANNELS, self.has_metalness.then(|| "metalness".into())),
            (X_PLANE, Some("1".into())),
        ];
        let present = texts.into_iter().filter_map(|(keyword, text)| Some((keyword, text?)));
        present.fold(material, |material, (keyword, text)| material.with(keyword, text.into()))
    }
}

pub(super) struct Palette<'a> {
    pose: &'a Pose,
    /// The object's own, which a statement in a taken branch overrides.
    skins: Skins<'a>,
    known: HashMap<Look<'a>, usize>,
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

impl<'a> Palette<'a> {
    pub fn new(document: &'a Document, pose: &'a Pose) -> Self {
        let skins = document.properties.iter().fold(Skins::default(), Skins::read);
        Self { pose, skins, known: HashMap::new(), revision: None, materials: Vec::new(), runs: Vec::new() }
    }

    /// Gives the faces from `first` on the material that the attributes call for.
    pub fn assign(&mut self, first: usize, site: &Site<'a>) -> Result<()> {
        if self.revision.replace(site.revision) == Some(site.revision) {
            return Ok(());
        }
        let look = self.look(&site.state);
        let index = *self.known.entry(look).or_insert_with(|| {
            self.materials.push(look.material(self.materials.len()));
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

    fn look(&self, state: &State<'a>) -> Look<'a> {
        let double_sided = state.is_double_sided();
        if state.slot("cockpit").is_some() {
            return Look { kind: "panel", double_sided, diffuse: PANEL.map(f32::to_bits), ..Look::default() };
        }
        let skins = state.iter().map(|(_, statement)| statement).fold(self.skins, Skins::read);
        let skin = if state.is_draped() { skins.draped } else { skins.ordinary };
        let level = self.light_level(state);
        let lit = skin.lit.filter(|_| level > 0.0);
        let emission = if lit.is_some() { [level; 3] } else { color(state.slot("emission")).unwrap_or_default() };
        let diffuse = color(state.slot("diffuse")).unwrap_or(if skin.day.is_some() { [1.0; 3] } else { UNTEXTURED });
        let has_metalness = skin.has_metalness && skin.normal.is_some();
        let has_gloss = has_metalness || skin.material_gloss.or(skin.gloss).is_some();
        let shininess = skin.shininess.or_else(|| state.slot("shininess")?.number("ratio"));
        let tested = if let Blend::Test(cutoff) = state.blend() { Some(cutoff) } else { None };
        Look {
            kind: if state.is_draped() { "draped" } else { "object" },
            double_sided,
            maps: [skin.day, lit, skin.normal, skin.material_gloss, skin.gloss],
            has_metalness,
            diffuse: diffuse.map(f32::to_bits),
            emission: emission.map(f32::to_bits),
            roughness: shininess.filter(|&ratio| ratio > 0.0 && !has_gloss).map(|ratio| unit(1.0 - ratio).to_bits()),
            cutoff: skin.cutoff.or(tested).filter(|_| skin.day.is_some()).map(|cutoff| unit(cutoff).to_bits()),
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
