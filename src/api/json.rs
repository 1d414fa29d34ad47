//! A summary as JSON.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use serde_json::{Map, Value, json};

use crate::api::summary::{Counts, Defects, Summary};
use crate::diagnostics::warning::Warning;
use crate::mesh::{Label, Material, NamedArray, Property};
use crate::obj8::{Command, Document};
use crate::ops::appearance::TextureInfo;
use crate::ops::{Measures, Simplification};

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
            "precision": self.precision().name(),
            "warnings": self.warnings.iter().map(warning_json).collect::<Value>(),
        });
        if let Some(crs) = self.crs() {
            members["crs"] = crs.as_str().into();
            members["epsg"] = crs.epsg().into();
        }
        if let Some(name) = self.offset_file() {
            members["offset_file"] = name.into();
        }
        if !self.textures.is_empty() {
            let texture = |own: &TextureInfo| json!({"path": text(&own.path), "width": own.width, "height": own.height, "bytes": own.bytes});
            members["textures"] = self.textures.iter().map(texture).collect();
        }
        let of_positions: Vec<Value> = self.position_properties().map(property_json).collect();
        let of_faces: Vec<Value> = self.face_properties().map(property_json).collect();
        for (key, properties) in [("position_properties", of_positions), ("face_properties", of_faces)] {
            if !properties.is_empty() {
                members[key] = properties.into();
            }
        }
        if let Some(Measures { area, volume, base, components, boundary_edges, non_manifold_edges, watertight }) =
            self.measures()
        {
            members["measures"] = json!({
                "area": area, "volume": volume, "components": components, "boundary_edges": boundary_edges,
                "non_manifold_edges": non_manifold_edges, "watertight": watertight,
            });
            if let Some((up, height)) = base {
                members["measures"]["base"] = json!(height);
                members["measures"]["up"] = json!(up.name());
            }
        }
        if let Some(Simplification { before, after, error, .. }) = self.simplification() {
            members["simplification"] = json!({"before": before, "after": after, "error": error});
        }
        if let Some(document) = &self.document {
            members["obj8"] = document_json(document);
        }
        if let Some(Defects { degenerate_faces, unused_vertices, missing_textures }) = &self.defects {
            members["degenerate_faces"] = json!(degenerate_faces);
            members["unused_vertices"] = json!(unused_vertices);
            members["missing_textures"] = missing_textures.iter().map(|path| text(path)).collect();
        }
        to_text(&WithMaterials {
            materials: Materials { materials: self.materials(), faces: &self.material_faces },
            members,
        })
    }
}

/// Escapes all control characters. JSON allows some of them raw, but a terminal would act on them.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, fragment: &str) -> io::Result<()> {
        fragment.chars().try_for_each(|character| {
            if character.is_control() {
                write!(writer, "\\u{:04x}", u32::from(character))
            } else {
                writer.write_all(character.encode_utf8(&mut [0; 4]).as_bytes())
            }
        })
    }
}

fn to_text(value: &impl Serialize) -> String {
    let mut text = Vec::new();
    value
        .serialize(&mut serde_json::Serializer::with_formatter(&mut text, TerminalSafe))
        .expect("all keys are strings");
    String::from_utf8(text).expect("JSON is UTF-8")
}

/// Serialises the materials one at a time, since a million at once would take a gigabyte.
struct Materials<'a> {
    materials: &'a [Material],
    faces: &'a [u64],
}

impl Serialize for Materials<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_seq(self.materials.iter().zip(self.faces).map(|(material, &faces)| material_json(material, faces)))
    }
}

#[derive(Serialize)]
struct WithMaterials<'a> {
    materials: Materials<'a>,
    #[serde(flatten)]
    members: Value,
}

fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

/// The number with the digits of the f32, not those of the f64 that it widens to.
fn number(value: f32) -> Value {
    value.to_string().parse::<f64>().map_or(Value::Null, Value::from)
}

fn property_json(property: NamedArray) -> Value {
    json!({"name": property.name, "type": property.data_type.name()})
}

fn warning_json(warning: &Warning) -> Value {
    json!({
        "kind": warning.kind().name(), "count": warning.count(), "file": warning.file(), "line": warning.line(),
        "message": warning.message(), "options": warning.related_options(),
    })
}

pub(crate) fn materials_json(materials: &[Material], faces: &[u64]) -> String {
    to_text(&Materials { materials, faces })
}

fn material_json(material: &Material, faces: u64) -> Value {
    let mut known = json!({"name": text(material.name()), "faces": faces, "d": 1.0});
    let mut extra = Map::new();
    let mut options = Map::new();
    for (keyword, property) in material.properties() {
        match property {
            Property::Color(color) => known[keyword] = color.into_iter().map(number).collect(),
            Property::Number(value) => known[keyword] = number(value),
            Property::Text(value) => {
                extra.insert(keyword.into(), text(value));
            }
            Property::Map(map) => {
                known[keyword] = text(map.path());
                if !map.options().is_empty() {
                    options.insert(keyword.into(), map.options().into());
                }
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
