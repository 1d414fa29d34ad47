//! A summary as JSON.

use serde_json::{Map, Value, json};

use crate::api::summary::{Counts, Defects, Summary};
use crate::diagnostics::warning::Warning;
use crate::formats::obj8::{Command, Document};
use crate::mesh::{Label, Material, Precision, Property};

impl Summary {
    /// The JSON object that `objrush info --json` prints, on one line.
    pub fn to_json(&self) -> String {
        let Counts { positions, texcoords, normals, colors, faces, corners, lines, points } = self.counts;
        let mut members = json!({
            "format": self.format.name(),
            "positions": positions, "texcoords": texcoords, "normals": normals, "colors": colors,
            "faces": faces, "corners": corners, "lines": lines, "points": points,
            "objects": self.names(Label::Object).len(), "groups": self.names(Label::Group).len(),
            "bounds": self.bounds, "origin": self.origin(), "color_scale": self.color_scale().maximum(),
            "precision": if self.precision() == Precision::F64 { "f64" } else { "f32" },
            "warnings": self.warnings.iter().map(warning_json).collect::<Value>(),
        });
        if let Some(document) = &self.document {
            members["obj8"] = document_json(document);
        }
        if let Some(Defects { degenerate_faces, unused_vertices, missing_textures }) = &self.defects {
            (members["degenerate_faces"], members["unused_vertices"]) =
                (json!(degenerate_faces), json!(unused_vertices));
            members["missing_textures"] = missing_textures.iter().map(|path| text(path)).collect();
        }
        let materials = materials_json(self.materials(), &self.material_faces);
        let json = format!(r#"{{"materials":{materials},{}"#, &members.to_string()[1..]);
        escape_controls(&json)
    }
}

/// JSON allows some of them raw, but a terminal would act on them.
fn escape_controls(json: &str) -> String {
    json.chars().fold(String::new(), |mut safe, character| {
        if character.is_control() {
            safe += &format!("\\u{:04x}", character as u32)
        } else {
            safe.push(character)
        }
        safe
    })
}

fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

/// With the digits of the f32, not those of the f64 that it widens to.
fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

fn warning_json(warning: &Warning) -> Value {
    json!({"kind": warning.kind().name(), "count": warning.count(), "file": warning.file(), "line": warning.line(), "message": warning.message()})
}

/// One at a time, since a million materials as a tree of values would take a gigabyte.
pub(crate) fn materials_json(materials: &[Material], faces: &[u64]) -> String {
    let each = materials.iter().zip(faces).map(|(material, &faces)| material_json(material, faces).to_string());
    format!("[{}]", each.collect::<Vec<_>>().join(","))
}

fn material_json(material: &Material, faces: u64) -> Value {
    let (mut known, mut extra, mut options) =
        (json!({"name": text(material.name()), "faces": faces, "d": 1.0}), Map::new(), Map::new());
    for (keyword, property) in material.properties() {
        match property {
            Property::Color(color) => known[keyword] = color.into_iter().map(number).collect(),
            Property::Number(value) => known[keyword] = number(value),
            Property::Text(value) => drop(extra.insert(keyword.into(), text(value))),
            Property::Map(map) => {
                known[keyword] = text(map.path());
                options.extend((!map.options().is_empty()).then(|| (keyword.into(), map.options().into())));
            }
        }
    }
    for (key, members) in
        [("extra", extra), ("options", options)].into_iter().filter(|(_, members)| !members.is_empty())
    {
        known[key] = members.into();
    }
    known
}

fn document_json(document: &Document) -> Value {
    let lods = document.lods.iter().map(|lod| {
        let counts = lod.all_commands().filter_map(|command| {
            if let Command::Triangles { count, .. } = command { Some(u64::from(count / 3)) } else { None }
        });
        let (batches, triangles) =
            counts.fold((0u64, 0), |(batches, triangles), count| (batches + 1, triangles + count));
        json!({"range": lod.range, "batches": batches, "triangles": triangles})
    });
    let lights = document.commands().filter_map(|command| match command {
        Command::Item(item) if item.keyword().starts_with("LIGHT_") => {
            Some(json!({"keyword": item.keyword(), "name": item.argument_bytes("name").map(text), "position": item.position()}))
        }
        _ => None,
    });
    json!({
        "lods": lods.collect::<Value>(),
        "batches": document.commands().filter(|command| matches!(command, Command::Triangles { .. })).count(),
        "textures": document.textures().map(|(keyword, path)| json!({"keyword": keyword, "path": text(path)})).collect::<Value>(),
        "lights": lights.collect::<Value>(),
        "datarefs": document.datarefs(),
        "indices": document.indices.len(), "line_vertices": document.line_vertices.len(), "light_points": document.light_points.len(),
    })
}
