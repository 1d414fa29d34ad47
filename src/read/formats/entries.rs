//! Chooses the mesh among the files of an archive.

use std::collections::HashMap;

use super::InputFormat;
use super::foreign::Foreign;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::mesh::format::plain_name;

const MOST_LISTED: usize = 20;

/// Which of an archive's files is the mesh. `wanted` is its whole name, or the end of it.
pub(crate) fn choose_entry(names: &[String], wanted: Option<&str>) -> Result<usize> {
    let matching =
        |test: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&index| test(&names[index])).collect::<Vec<_>>();
    let mut found = match wanted {
        Some(wanted) => matching(&|name| name == wanted),
        None if names.len() == 1 => return Ok(0),
        None => without_copies(names, matching(&|name| InputFormat::from_path(name).is_some() && !is_table(name))),
    };
    if found.is_empty() {
        found = match wanted {
            Some(wanted) => matching(&|name| name.strip_suffix(wanted).is_some_and(|folder| folder.ends_with('/'))),
            None => {
                refuse_foreign(names)?;
                matching(&is_table)
            }
        };
    }
    let (cause, listed) = match (&found[..], wanted) {
        (&[only], _) => return Ok(only),
        ([], Some(wanted)) => (
            format!("the archive has no file {}", quoted(wanted.as_bytes())),
            matching(&|name| InputFormat::from_path(name).is_some()),
        ),
        ([], None) => ("the archive has no file with the extension of a mesh".to_owned(), (0..names.len()).collect()),
        _ => (format!("the archive holds {} meshes", found.len()), found),
    };
    let mut shown: Vec<String> = listed.iter().take(MOST_LISTED).map(|&own| quoted(names[own].as_bytes())).collect();
    if listed.len() > MOST_LISTED {
        shown.push(format!("and {} more", listed.len() - MOST_LISTED));
    }
    let list = if shown.is_empty() { String::new() } else { format!("; it has {}", shown.join(", ")) };
    let error = Error::new(if wanted.is_some() { ErrorKind::Invalid } else { ErrorKind::Unsupported }, cause + &list);
    Err(error.with_help("name the entry to read").suggesting(&["entry"]))
}

/// Photogrammetry projects come with CSV files of cameras and control points, so a CSV file is chosen only if there is
/// no other mesh.
fn is_table(name: &str) -> bool {
    plain_name(name).ends_with(".csv")
}

/// Deliveries often hold one model in several formats, under one name. Leaves out the copies that keep less: glTF has
/// only f32 and triangles, and point text has no types.
fn without_copies(names: &[String], mut meshes: Vec<usize>) -> Vec<usize> {
    let loss = |index: usize| match InputFormat::from_path(&names[index]) {
        Some(InputFormat::Points) => 2,
        Some(InputFormat::Gltf) => 1,
        _ => 0,
    };
    let model = |index: usize| {
        let folder = names[index].rsplit_once('/').map_or("", |(folder, _)| folder);
        (folder, plain_name(&names[index]).rsplit_once('.').map(|(stem, _)| stem.to_owned()))
    };
    let mut least = HashMap::new();
    for &index in &meshes {
        let known = least.entry(model(index)).or_insert(loss(index));
        *known = loss(index).min(*known);
    }
    meshes.retain(|&index| least[&model(index)] == loss(index));
    meshes
}

/// Fails if an entry has the name of a model that cannot be read, or else of an archive that may hold one.
fn refuse_foreign(names: &[String]) -> Result<()> {
    let foreign = names.iter().filter_map(|name| Some((name, Foreign::of_name(&plain_name(name))?)));
    match foreign.min_by_key(|(_, kind)| kind.is_archive()) {
        Some((name, kind)) => Err(kind.refusal_of(&format!("the entry {}", quoted(name.as_bytes())))),
        None => Ok(()),
    }
}
