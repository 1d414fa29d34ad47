//! Materials and their files, as other languages see them.

use serde_json::Value;

use super::argument::{Argument, Refusal};
use crate::assets::paths::portable;
use crate::mesh::material::{Entry, Meaning, canonical};
use crate::{Material, Mesh, TextureMap};

/// The names under which a library was looked for in vain.
pub fn missing_libraries(mesh: &Mesh) -> Vec<String> {
    let missing = mesh.assets.lookups().iter().filter(|(_, fingerprint)| fingerprint.is_none());
    missing.map(|(name, _)| String::from_utf8_lossy(name).into_owned()).collect()
}

/// A name, a folder, and the keyword, value and options of each property.
pub type MaterialParts = (Vec<u8>, Vec<u8>, Vec<(String, Vec<u8>, String)>);

/// The material that faces show without naming it.
pub fn implied_material(mesh: &Mesh) -> Option<&Material> {
    mesh.assets.implied_material()
}

pub fn material_parts(material: &Material) -> MaterialParts {
    let entries = material.entries().map(|entry| (entry.keyword.into(), entry.value.into(), entry.options.into()));
    (material.name().into(), material.folder().into(), entries.collect())
}

pub fn with_implied_material(mesh: &Mesh, (name, folder, entries): &MaterialParts) -> Mesh {
    let entries = entries.iter().map(|(keyword, value, options)| Entry { keyword, value, options });
    let mut mesh = mesh.clone();
    mesh.assets.set_implied_material(Material::from_parts(name, folder, entries));
    mesh
}

/// The path of a map from the model's folder, with slashes.
pub fn texture_path(material: &Material, map: TextureMap) -> String {
    String::from_utf8_lossy(&[material.folder(), &portable(map.path())].concat()).into_owned()
}

/// A material from the JSON that a summary has for one. `place` names it in a refusal.
pub fn material_from_json(place: &str, members: &Value) -> Result<Material, Refusal> {
    let member = |key: &str| format!("{place}[{key:?}]");
    drop(Argument::new(place, members).table()?);
    let mut material = Material::new(Argument::new(&member("name"), &members["name"]).line()?);
    for (keyword, value) in members.as_object().into_iter().flatten() {
        let place = member(keyword);
        let argument = Argument::new(&place, value);
        match (keyword.as_str(), canonical(keyword)) {
            ("name" | "faces" | "options", _) => {}
            ("extra", _) => {
                for (keyword, text) in argument.table()? {
                    if keyword.is_empty() || keyword.contains(char::is_whitespace) {
                        return Err(argument.wrong_value("a table whose keys are single words"));
                    }
                    material = material.with(keyword, text.line()?.into());
                }
            }
            (_, (_, Meaning::Color)) => {
                material = material.with_color(keyword, argument.numbers()?.map(|channel| channel as f32));
            }
            (_, (_, Meaning::Number)) => material = material.with_number(keyword, argument.number()? as f32),
            (_, (usual, Meaning::Map)) if !keyword.contains(char::is_whitespace) => {
                let options = match &members["options"][keyword] {
                    Value::Null => "",
                    options => Argument::new(&member("options"), options).line()?,
                };
                let map = Entry { keyword: usual, value: argument.line()?.as_bytes(), options };
                material = Material::from_parts(material.name(), b"", material.entries().chain([map]));
            }
            _ => return Err(Refusal::Value(format!("{place} is no keyword of MTL; others go under \"extra\""))),
        }
    }
    Ok(material)
}
