//! `objrush info`.

use std::collections::BTreeMap;

use objrush::obj8::{Command, Document};
use objrush::{Label, Material, Measures, NamedArray, Precision, Simplification, Summary, TextureInfo};

use crate::arguments::InfoArguments;
use crate::files;
use crate::progress::Bar;
use crate::terminal::{self, Outcome, counted, shown};

/// A list shows this many entries; `--json` has them all.
const LONGEST_LIST: usize = 40;

pub fn run(arguments: &InfoArguments) -> Outcome {
    let options = arguments.memory.apply(arguments.measuring.apply(arguments.reading.start()?))?;
    let bar = Bar::new();
    let options = bar.follow(options);
    let source = files::source(&arguments.file);
    let summary =
        if arguments.measuring.is_wanted() { options.summarize_measured(source) } else { options.summarize(source) };
    drop(options);
    drop(bar);
    let summary = summary?.with_textures();
    terminal::warn(summary.warnings());
    terminal::print(&if arguments.json { summary.to_json() + "\n" } else { describe(&summary) })
}

/// What simplifying did, in words.
pub fn describe_simplification(done: Simplification) -> String {
    let noun = if done.is_point_cloud { "point" } else { "triangle" };
    format!("simplified {} to {}, with an error of about {:.2e}", counted(done.before, noun), done.after, done.error)
}

fn describe_volume(measures: Measures) -> String {
    match (measures.volume, measures.base) {
        (Some(volume), Some((up, height))) => format!("{volume} above {} = {height}", up.name()),
        (Some(volume), None) => volume.to_string(),
        (None, _) if measures.area == 0.0 => "none: there is no surface".into(),
        (None, None) if measures.boundary_edges > 0 => {
            "none: the surface is open; --base HEIGHT gives the volume above a level".into()
        }
        (None, _) => "none: faces are wound against their neighbours, or have positions that are not finite".into(),
    }
}

fn describe_measures(measures: Measures) -> String {
    let edges = format!("{} open, {} non-manifold", measures.boundary_edges, measures.non_manifold_edges);
    row("area", measures.area)
        + &row("volume", describe_volume(measures))
        + &row("components", measures.components)
        + &row("edges", edges)
        + &row("watertight", if measures.watertight { "yes" } else { "no" })
}

fn describe_property(property: NamedArray, owner: &str) -> String {
    format!("{}: {} for each {owner}", shown(property.name), property.data_type.name().to_lowercase())
}

fn row(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name:11}{value}\n")
}

fn list(name: &str, entries: impl ExactSizeIterator<Item = String>) -> String {
    let rest = entries.len().checked_sub(LONGEST_LIST + 1).map(|rest| format!("  … and {} more\n", rest + 1));
    let heading = if entries.len() > 0 { row(name, entries.len()) } else { String::new() };
    heading + &entries.take(LONGEST_LIST).map(|entry| format!("  {entry}\n")).chain(rest).collect::<String>()
}

fn describe(summary: &Summary) -> String {
    let counts = summary.counts();
    let is_f64 = summary.precision() == Precision::F64;
    let mut text = row("format", summary.format().name());
    text += &row("positions", format!("{} ({})", counts.positions, if is_f64 { "f64" } else { "f32" }));
    text += &row("faces", format!("{} ({})", counts.faces, counted(counts.corners, "corner")));
    let names = |label: Label| summary.names(label).len() as u64;
    let optional = [
        ("texcoords", counts.texcoords),
        ("normals", counts.normals),
        ("lines", counts.lines),
        ("points", counts.points),
    ];
    let optional = optional.into_iter().chain([("objects", names(Label::Object)), ("groups", names(Label::Group))]);
    text.extend(optional.filter(|&(_, count)| count > 0).map(|(name, count)| row(name, count)));
    if counts.colors > 0 {
        text += &row("colors", format!("{} (written 0–{})", counts.colors, summary.color_scale().maximum()));
    }
    let point =
        |point: [f64; 3]| if is_f64 { format!("{point:?}") } else { format!("{:?}", point.map(|value| value as f32)) };
    text += &row(
        "bounds",
        summary.bounds().map_or("none".to_owned(), |[low, high]| format!("{} to {}", point(low), point(high))),
    );
    text.extend(
        summary.origin().map(|[x, y, z]| row("origin", format!("{x},{y},{z} (subtracted from the positions)"))),
    );
    text.extend(summary.crs().map(|crs| row("system", shown(crs.title()))));
    text.extend(summary.offset_file().map(|name| row("placed by", name)));
    text.extend(summary.measures().map(describe_measures));
    let of_positions = summary.position_properties().map(|property| describe_property(property, "position"));
    let of_faces = summary.face_properties().map(|property| describe_property(property, "face"));
    text += &list("properties", of_positions.chain(of_faces).collect::<Vec<_>>().into_iter());
    text += &list(
        "materials",
        summary
            .materials()
            .iter()
            .zip(summary.material_faces())
            .map(|(material, &faces)| describe_material(material, faces)),
    );
    text += &list("images", summary.textures().iter().map(describe_texture));
    text.extend(summary.obj8().map(describe_document));
    text + &list(
        "warnings",
        summary.warnings().iter().map(|warning| format!("{} × {}", warning.count(), warning.kind().name())),
    )
}

fn describe_texture(texture: &TextureInfo) -> String {
    let size = bytesize::ByteSize(texture.bytes).display().si();
    format!("{}: {} × {}, {size}", shown(&texture.path), texture.width, texture.height)
}

fn describe_material(material: &Material, faces: u64) -> String {
    let color = material.color("Kd").map(|[red, green, blue]| format!(", Kd {red} {green} {blue}"));
    let texture = material.map("map_Kd").map(|map| format!(", map_Kd {}", shown(map.path())));
    format!(
        "{}: {}{}{}",
        shown(material.name()),
        counted(faces, "face"),
        color.unwrap_or_default(),
        texture.unwrap_or_default()
    )
}

fn describe_document(document: &Document) -> String {
    let is_batch = |command: &&Command| matches!(command, Command::Triangles { .. });
    let lods = document.lods.iter().map(|lod| {
        let range = lod.range.map_or("no range".to_owned(), |[near, far]| format!("{near} to {far} m"));
        format!("{range}, batches: {}", lod.all_commands().filter(is_batch).count())
    });
    let mut lights = BTreeMap::<String, u64>::new();
    for command in document.commands() {
        match command {
            Command::Item(item) if item.keyword().starts_with("LIGHT_") => {
                *lights
                    .entry(format!("{} {}", item.keyword(), shown(item.argument_bytes("name").unwrap_or_default())))
                    .or_default() += 1;
            }
            Command::Lights { count, .. } => *lights.entry("VLIGHT".into()).or_default() += u64::from(*count),
            _ => {}
        }
    }
    let textures: Vec<String> =
        document.textures().map(|(keyword, path)| format!("{keyword} {}", shown(path))).collect();
    row("batches", document.commands().filter(is_batch).count())
        + &list("LODs", lods)
        + &list("textures", textures.into_iter())
        + &list("lights", lights.iter().map(|(light, count)| format!("{count} × {}", light.trim_end())))
        + &list("datarefs", document.datarefs().into_iter().map(shown))
}
