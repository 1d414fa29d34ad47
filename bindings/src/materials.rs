//! Reads a material from JSON.

use objrush::{Material, PropertyKind};
use serde_json::Value;

use crate::argument::{Argument, Refusal};

/// A material from the JSON that a summary has for one. `place` names it in a refusal.
pub fn material_from_json(place: &str, members: &Value) -> Result<Material, Refusal> {
    let member = |key: &str| format!("{place}[{key:?}]");
    drop(Argument::new(place, members).table()?);
    let mut material = Material::new(Argument::new(&member("name"), &members["name"]).line()?);
    for (keyword, value) in members.as_object().into_iter().flatten() {
        let place = member(keyword);
        let argument = Argument::new(&place, value);
        match (keyword.as_str(), PropertyKind::of(keyword)) {
            ("name" | "faces" | "options", _) => {}
            ("extra", _) => {
                for (keyword, text) in argument.table()? {
                    if keyword.is_empty() || keyword.contains(char::is_whitespace) {
                        return Err(argument.wrong_value("a table whose keys are single words"));
                    }
                    material = material.with_text(keyword, text.line()?);
                }
            }
            (_, PropertyKind::Color) => {
                material = material.with_color(keyword, argument.numbers()?.map(|channel| channel as f32));
            }
            (_, PropertyKind::Number) => material = material.with_number(keyword, argument.number()? as f32),
            (_, PropertyKind::Map) if !keyword.contains(char::is_whitespace) => {
                let options = match &members["options"][keyword] {
                    Value::Null => "",
                    options => Argument::new(&member("options"), options).line()?,
                };
                material = material.with_map_options(keyword, argument.line()?, options);
            }
            _ => return Err(Refusal::Value(format!("{place} is no keyword of MTL; others go under \"extra\""))),
        }
    }
    Ok(material)
}
