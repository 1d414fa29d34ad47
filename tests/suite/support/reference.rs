//! A naive reader of well-formed OBJ, for the real one to be held to. It shares no code with it.

use objrush::{Label, Mesh, NO_INDEX};

use super::labels;

#[derive(Debug, Default, PartialEq)]
pub struct Plain {
    /// Positions, texture coordinates and normals, as bits.
    lists: [Vec<Vec<u32>>; 3],
    colors: Vec<Vec<u32>>,
    faces: Vec<Vec<[u32; 3]>>,
    /// The object, group, material and smoothing group of each face.
    labels: [Vec<String>; 4],
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

pub fn read(text: &str) -> Plain {
    let (mut plain, mut current, mut any_color) = (Plain::default(), <[String; 4]>::default(), false);
    for line in text.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", " ").lines() {
        let words: Vec<&str> = line.split('#').next().unwrap().split_whitespace().collect();
        let numbers = || bits(&words[1..].iter().map(|word| word.parse().unwrap()).collect::<Vec<f32>>());
        match words.first().map(|word| word.to_lowercase()).as_deref() {
            Some("v") => {
                plain.lists[0].push(numbers()[..3].to_vec());
                plain.colors.push(numbers().get(3..6).map_or(bits(&[1.0; 3]), <[u32]>::to_vec));
                any_color |= words.len() > 6;
            }
            Some("vt") => plain.lists[1].push([numbers(), vec![0]].concat()[..2].to_vec()),
            Some("vn") => plain.lists[2].push(numbers()),
            Some("f") => {
                let index = |corner: &str, list: usize| match corner
                    .split('/')
                    .nth(list)
                    .and_then(|index| index.parse::<i64>().ok())
                {
                    Some(back @ ..0) => (plain.lists[list].len() as i64 + back) as u32,
                    Some(index) => index as u32 - 1,
                    None => NO_INDEX,
                };
                plain.faces.push(words[1..].iter().map(|corner| [0, 1, 2].map(|list| index(corner, list))).collect());
                plain.labels.iter_mut().zip(&current).for_each(|(names, name)| names.push(name.clone()));
            }
            Some(keyword) => {
                if let Some(label) = ["o", "g", "usemtl", "s"].iter().position(|known| *known == keyword) {
                    current[label] = words[1..].join(" ").replace("off", "");
                }
            }
            None => {}
        }
    }
    plain.colors.retain(|_| any_color);
    plain
}

pub fn of(mesh: &Mesh) -> Plain {
    let (faces, triples) = (mesh.faces(), |rows: &[[f32; 3]]| rows.iter().map(|row| bits(row)).collect());
    let lists = [faces.position_indices(), faces.texcoord_indices(), faces.normal_indices()];
    let corner = |corner: usize| lists.map(|list| list.get(corner).copied().unwrap_or(NO_INDEX));
    Plain {
        lists: [
            triples(super::positions(mesh)),
            mesh.texcoords().iter().map(|row| bits(row)).collect(),
            triples(mesh.normals()),
        ],
        colors: triples(mesh.colors()),
        faces: faces.corners().map(|corners| corners.map(corner).collect()).collect(),
        labels: [Label::Object, Label::Group, Label::Material, Label::Smoothing]
            .map(|label| labels(mesh, faces, label)),
    }
}
