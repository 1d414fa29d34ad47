//! Translates materials, and finds and embeds their textures.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::buffers::{Buffers, percent_encoded};
use super::primitive::Features;
use super::{Export, List};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::WarningKind;
use crate::mesh::material::{ALPHA_CUTOFF, DOUBLE_SIDED};
use crate::mesh::{Material, Mesh, Property, TextureMap};
use crate::text::printable::printable_path;

/// The maps that glTF has a place for: base colour, emission and normals.
const MAPS: [&str; 3] = ["map_Kd", "map_Ke", "norm"];
const VALUES: [&str; 9] = ["Kd", "Ke", "d", "Tr", "Ns", "Pr", "Pm", DOUBLE_SIDED, ALPHA_CUTOFF];
const CLAMP_TO_EDGE: u32 = 33071;

pub(super) struct Palette<'a> {
    mesh: &'a Mesh,
    /// For each material, the reference to each of [`MAPS`].
    references: Vec<[Option<Value>; 3]>,
    known_images: HashMap<PathBuf, Option<usize>>,
    /// A material's textures need coordinates, so it may be written in more than one form.
    variants: HashMap<(Option<usize>, Features), usize>,
    materials: List,
    textures: List,
    images: List,
    has_transform: bool,
}

/// An upper bound on the JSON that one use of a material adds, apart from its name.
pub(super) fn json_room(material: Option<&Material>) -> u64 {
    440 + material
        .map_or(0, |material| 450 * MAPS.iter().filter(|keyword| material.map(keyword).is_some()).count() as u64)
}

fn media_type(file: &mut File) -> io::Result<Option<&'static str>> {
    let mut head = Vec::new();
    file.take(16).read_to_end(&mut head)?;
    file.rewind()?;
    Ok(match head[..] {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', _, _, _, _, b'I', b'H', b'D', b'R'] => Some("image/png"),
        [0xFF, 0xD8, 0xFF, ..] => Some("image/jpeg"),
        _ => None,
    })
}

/// Whether `map` names the image of the material's base colour.
fn is_base(material: &Material, map: TextureMap) -> bool {
    material.map("map_Kd").is_some_and(|base| base.path() == map.path())
}

fn unit_range(value: f32) -> f32 {
    if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) }
}

impl<'a> Palette<'a> {
    /// Brings in the textures of the materials that are `used`.
    pub fn new(export: &mut Export, mesh: &'a Mesh, used: &[bool], buffers: &mut Buffers) -> Result<Self> {
        let (references, known_images, variants, materials, textures, images) = Default::default();
        let mut palette =
            Self { mesh, references, known_images, variants, materials, textures, images, has_transform: false };
        for (material, &used) in mesh.materials().iter().zip(used) {
            let mut references = [None, None, None];
            for (reference, keyword) in references.iter_mut().zip(MAPS).filter(|_| used) {
                let Some(map) = material.map(keyword) else { continue };
                let Some(path) = export.locate(mesh, material, map) else { continue };
                if !palette.known_images.contains_key(&path) {
                    let image = add_image(export, &path, buffers)?.map(|image| palette.images.push(image));
                    palette.known_images.insert(path.clone(), image);
                }
                *reference = palette.known_images[&path].map(|image| palette.reference(image, map));
            }
            palette.references.push(references);
        }
        Ok(palette)
    }

    fn reference(&mut self, image: usize, map: TextureMap) -> Value {
        let sampler = usize::from(map.option("-clamp").is_some_and(|words| words == ["on"]));
        let mut reference =
            json!({"index": self.textures.push(json!({"source": image, "sampler": sampler}).to_string())});
        let pair = |option: &str, default: f32| {
            let words = map.option(option).unwrap_or_default();
            [0, 1].map(|axis| {
                words
                    .get(axis)
                    .and_then(|word| word.parse().ok())
                    .filter(|value: &f32| value.abs() < 1e30)
                    .unwrap_or(default)
            })
        };
        let (scale, offset) = (pair("-s", 1.0), pair("-o", 0.0));
        if (scale, offset) != ([1.0; 2], [0.0; 2]) {
            // v runs the other way in glTF.
            reference["extensions"] =
                json!({"KHR_texture_transform": {"scale": scale, "offset": [offset[0], 1.0 - scale[1] - offset[1]]}});
            self.has_transform = true;
        }
        reference
    }

    pub fn has_base_texture(&self, material: usize) -> bool {
        self.references[material][0].is_some()
    }

    /// The index of the glTF material for a primitive. Even one with no material needs it: the default is metal.
    pub fn variant(&mut self, index: Option<usize>, features: Features) -> usize {
        if let Some(&known) = self.variants.get(&(index, features)) {
            return known;
        }
        let fallback = Material::new("default");
        let material = index.map_or(&fallback, |index| &self.mesh.materials()[index]);
        let [base, emission, normal] =
            index.filter(|_| features.has_texcoords).map(|index| self.references[index].clone()).unwrap_or_default();
        // Vertex colours stand in place of the diffuse colour, which would darken them.
        let [red, green, blue] =
            material.color("Kd").filter(|_| !features.has_colors).unwrap_or([1.0; 3]).map(unit_range);
        let opacity = unit_range(material.number("d").unwrap_or(1.0));
        let roughness = material.number("Pr").or(material.number("Ns").map(|exponent| (2.0 / (exponent + 2.0)).sqrt()));
        let mut described = json!({
            "name": String::from_utf8_lossy(material.name()),
            "pbrMetallicRoughness": {
                "baseColorFactor": [red, green, blue, opacity],
                "metallicFactor": unit_range(material.number("Pm").unwrap_or(0.0)),
                "roughnessFactor": unit_range(roughness.unwrap_or(1.0)),
            },
        });
        let alpha_map = material.map("map_d").filter(|&map| base.is_some() && is_base(material, map));
        let has_alpha_map = alpha_map
            .and_then(|map| self.mesh.find_texture(material, map))
            .is_some_and(|path| may_be_transparent(&path));
        let cutoff = material.alpha_cutoff().filter(|_| has_alpha_map);
        let mode = if cutoff.is_some() { "MASK" } else { "BLEND" };
        let glow = material.color("Ke").or(emission.as_ref().map(|_| [1.0; 3]));
        let optional = [
            ("alphaMode", (opacity < 1.0 || features.has_alphas || has_alpha_map).then(|| json!(mode))),
            ("alphaCutoff", cutoff.map(|cutoff| json!(unit_range(cutoff)))),
            ("doubleSided", material.is_double_sided().then_some(json!(true))),
            ("emissiveFactor", glow.map(|glow| json!(glow.map(unit_range)))),
            ("emissiveTexture", emission),
            ("normalTexture", normal),
        ];
        for (key, value) in optional {
            value.into_iter().for_each(|value| described[key] = value);
        }
        base.into_iter().for_each(|base| described["pbrMetallicRoughness"]["baseColorTexture"] = base);
        *self.variants.entry((index, features)).or_insert(self.materials.push(described.to_string()))
    }

    /// What the materials have that glTF has not.
    pub fn losses(&self) -> impl Iterator<Item = &'static str> + use<> {
        let (mut maps, mut values) = (false, false);
        for material in self.mesh.materials() {
            for (keyword, property) in material.properties() {
                match property {
                    Property::Map(map) => maps |= !MAPS.contains(&keyword) && !is_base(material, map),
                    _ => values |= !VALUES.contains(&keyword),
                }
            }
        }
        let has_texture = |index: usize| self.references[index].iter().any(Option::is_some);
        let unmapped = self.variants.keys().any(|(index, own)| !own.has_texcoords && index.is_some_and(has_texture));
        let losses = [
            (maps, "texture maps other than map_Kd, map_Ke and norm"),
            (values, "material values other than Kd, Ke, d, Ns, Pr and Pm"),
            (unmapped, "the textures of faces that have no texture coordinates"),
        ];
        losses.into_iter().filter_map(|(is_lost, what)| is_lost.then_some(what))
    }

    pub fn members(self) -> impl Iterator<Item = String> {
        let samplers = format!(r#","samplers":[{{}},{{"wrapS":{CLAMP_TO_EDGE},"wrapT":{CLAMP_TO_EDGE}}}]"#);
        let extensions = r#","extensionsUsed":["KHR_texture_transform"]"#.to_owned();
        let optional = [(self.textures.length > 0).then_some(samplers), self.has_transform.then_some(extensions)];
        let lists =
            [self.materials.member("materials"), self.textures.member("textures"), self.images.member("images")];
        lists.into_iter().flatten().chain(optional.into_iter().flatten())
    }
}

/// Whether the image is a PNG with a palette or an alpha channel.
fn may_be_transparent(path: &Path) -> bool {
    let mut head = [0; 26];
    File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && matches!(head, [0x89, .., 3 | 4 | 6])
}

/// The image's description. Only a real PNG or JPEG is taken, so that a path cannot pull any other file into the output.
fn add_image(export: &mut Export, path: &Path, buffers: &mut Buffers) -> Result<Option<String>> {
    let opened = File::open(path).and_then(|mut file| Ok((file.metadata()?.len(), media_type(&mut file)?, file)));
    let Ok((length, Some(media_type), file)) = opened else {
        let message = || format!("left out the texture `{}`: it is not a readable PNG or JPEG", printable_path(path));
        export.warnings.add(WarningKind::MissingTexture, None, message);
        return Ok(None);
    };
    if !buffers.is_embedded() {
        return Ok(export.path_to(path).map(|relative| json!({"uri": percent_encoded(&relative)}).to_string()));
    }
    let (view, mut place) = buffers.reserve(export, &[(length, None)])?;
    let (mut reader, mut block) = (file.take(length), Vec::new());
    while reader
        .by_ref()
        .take(1 << 20)
        .read_to_end(&mut block)
        .map_err(|error| Error::io("read", error).in_path(path))?
        > 0
    {
        place.write(&block)?;
        block.clear();
    }
    place.write(&[0; 3][..(length.next_multiple_of(4) - length) as usize])?;
    Ok(Some(json!({"bufferView": view, "mimeType": media_type}).to_string()))
}
