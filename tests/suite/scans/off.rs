use objrush::InputFormat;

use super::random_ply::Model;
use super::{damage, property, read, refusal};
use crate::support::positions;

fn off(model: &Model) -> String {
    let value = |name: &str, row: usize| model.column(name).unwrap()[row] as f32;
    let count = model.columns[0].2.len();
    let vertex = |row: usize| format!("{} {} {}\n", value("x", row), value("y", row), value("z", row));
    let face = |face: &Vec<u32>| {
        format!("{}{}\n", face.len(), face.iter().map(|index| format!(" {index}")).collect::<String>())
    };
    let rows: String = (0..count).map(vertex).chain(model.faces.iter().map(face)).collect();
    format!("# a comment\nOFF\n{count} {} 0\n{rows}", model.faces.len())
}

#[test]
fn random_files_read_like_their_ply() {
    for seed in 0..12 {
        let model = Model::new(seed, 200);
        let expected = read(model.write("binary_little_endian"));
        for text in [off(&model), off(&model).replace('\n', " # note 1\r\n\r\n").replace(' ', "  ")] {
            let mesh = read(text);
            assert!(positions(&mesh) == positions(&expected) && mesh.faces().sizes() == expected.faces().sizes());
            assert_eq!(mesh.faces().position_indices(), expected.faces().position_indices());
        }
    }
}

#[test]
fn damaged_files_give_the_same_result_everywhere() {
    assert!((60..290).contains(&damage(off(&Model::new(2, 50)).as_bytes(), InputFormat::Off, 0)));
}

#[test]
fn vertices_and_faces_can_have_colours() {
    let mesh = read(format!(
        "cnoff 3 3\n{}3 0 1 2\n3 0 1 2 255 0 51\n3 0 1 2 0.5 1 1\n",
        "1 2 3 0 0 1 255 0 51 102\n".repeat(3)
    ));
    assert_eq!((mesh.normals()[2], mesh.colors()[2], mesh.alphas()[2]), ([0.0, 0.0, 1.0], [1.0, 0.0, 0.2], 0.4));
    assert_eq!((property(&mesh, "red"), property(&mesh, "green")), (vec![1.0, 1.0, 0.5], vec![1.0, 0.0, 1.0]));
    assert_eq!(mesh.face_properties().count(), 3);
    assert!(refusal("OFF\n2 0 0\n1 2 3\n").message().contains("declares 2 vertices, but has 1"));
    assert_eq!(refusal("OFF\n1 1 0\n1 2 3\n3 0 0 1\n").line(), Some(4));
}
