//! Sampling a glTF animation gives the pose of its dataref.

use objrush::obj8::{Document, Pose};
use objrush::{ErrorKind, Format, Options};
use serde_json::Value;

use super::text;
use crate::support::{Folder, positions, repository};

type Point = [f64; 3];

/// A GLB, played by the rules of the glTF specification.
struct Player {
    gltf: Value,
    data: Vec<u8>,
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn slerp(from: &[f64], to: &[f64], part: f64) -> Vec<f64> {
    let cos: f64 = from.iter().zip(to).map(|(a, b)| a * b).sum();
    let angle = cos.abs().min(1.0).acos().max(1e-6);
    let weights = [1.0 - part, part].map(|share| (share * angle).sin() / angle.sin());
    from.iter().zip(to).map(|(a, b)| a * weights[0] + b * weights[1] * cos.signum()).collect()
}

fn rotated(point: Point, turn: &[f64]) -> Point {
    let cross = |b: Point| [0, 1, 2].map(|i| turn[(i + 1) % 3] * b[(i + 2) % 3] - turn[(i + 2) % 3] * b[(i + 1) % 3]);
    let once = cross(point);
    let twice = cross(once);
    [0, 1, 2].map(|axis| point[axis] + 2.0 * (turn[3] * once[axis] + twice[axis]))
}

impl Player {
    fn of(model: &[u8]) -> objrush::Result<Self> {
        let folder = Folder::new();
        Options::new().animate(true).convert(folder.write("a.obj", model), folder.path("a.glb"), Format::Glb)?;
        let bytes = folder.read("a.glb");
        let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
        Ok(Self { gltf: serde_json::from_slice(&bytes[20..end]).unwrap(), data: bytes[end + 8..].to_vec() })
    }

    fn rows(&self, accessor: &Value, width: usize) -> Vec<Vec<f64>> {
        let accessor = &self.gltf["accessors"][index(accessor)];
        let view = &self.gltf["bufferViews"][index(&accessor["bufferView"])];
        let bytes = &self.data[index(&view["byteOffset"]) + index(&accessor["byteOffset"])..];
        let number = |at: usize| match index(&accessor["componentType"]) {
            5123 => f64::from(u16::from_le_bytes(bytes.as_chunks().0[at])),
            5125 => f64::from(u32::from_le_bytes(bytes.as_chunks().0[at])),
            _ => f64::from(f32::from_le_bytes(bytes.as_chunks().0[at])),
        };
        (0..index(&accessor["count"])).map(|row| (row * width..(row + 1) * width).map(number).collect()).collect()
    }

    fn property(&self, node: usize, path: &str, animation: &Value, time: f64) -> Option<Vec<f64>> {
        let is_own = |channel: &&Value| channel["target"]["node"] == node && channel["target"]["path"] == path;
        let Some(channel) = items(&animation["channels"]).iter().find(is_own) else {
            return serde_json::from_value(self.gltf["nodes"][node][path].clone()).ok();
        };
        let sampler = &animation["samplers"][index(&channel["sampler"])];
        let times = self.rows(&sampler["input"], 1).concat();
        assert!(times[0] == 0.0 && times.is_sorted_by(|a, b| a < b));
        let outputs = self.rows(&sampler["output"], if path == "rotation" { 4 } else { 3 });
        let key = times.partition_point(|&own| own <= time) - 1;
        if key + 1 == times.len() || sampler["interpolation"] == "STEP" {
            return Some(outputs[key].clone());
        }
        let part = (time - times[key]) / (times[key + 1] - times[key]);
        Some(match path {
            "rotation" => slerp(&outputs[key], &outputs[key + 1], part),
            _ => outputs[key].iter().zip(&outputs[key + 1]).map(|(a, b)| a + (b - a) * part).collect(),
        })
    }

    /// The corners of the triangles that show, under a node.
    fn corners(&self, node: usize, animation: &Value, time: f64) -> Vec<Point> {
        let property = |path| self.property(node, path, animation, time);
        if property("scale").is_some_and(|scale| scale != [1.0; 3]) {
            return Vec::new();
        }
        let described = &self.gltf["nodes"][node];
        let mut corners: Vec<Point> = items(&described["children"])
            .iter()
            .flat_map(|child| self.corners(index(child), animation, time))
            .collect();
        let primitives =
            described.get("mesh").map_or(&[][..], |mesh| items(&self.gltf["meshes"][index(mesh)]["primitives"]));
        for primitive in primitives.iter().filter(|primitive| primitive.get("mode").is_none_or(|mode| mode == 4)) {
            let points = self.rows(&primitive["attributes"]["POSITION"], 3);
            let indices = self.rows(&primitive["indices"], 1).concat();
            corners.extend(indices.into_iter().map(|own| [0, 1, 2].map(|axis| points[own as usize][axis])));
        }
        let turn = property("rotation").unwrap_or(vec![0.0, 0.0, 0.0, 1.0]);
        let offset = property("translation").unwrap_or(vec![0.0; 3]);
        corners
            .into_iter()
            .map(|own| rotated(own, &turn))
            .map(|own| [0, 1, 2].map(|axis| own[axis] + offset[axis]))
            .collect()
    }

    fn assert_shows(&self, document: &Document, pose: &Pose, animation: &Value, time: f64) {
        let roots = items(&self.gltf["scenes"][0]["nodes"]);
        let mut shown: Vec<Point> = roots.iter().flat_map(|root| self.corners(index(root), animation, time)).collect();
        let mesh = document.bake(pose).unwrap();
        for triangle in mesh.faces().position_indices().chunks(3) {
            let expected = triangle.iter().flat_map(|&own| positions(&mesh)[own as usize]);
            let is_near =
                |own: &[Point]| own.concat().iter().zip(expected.clone()).all(|(a, b)| (a - f64::from(b)).abs() < 1e-3);
            let found = shown.chunks(3).position(is_near).unwrap_or_else(|| panic!("{pose:?}: {shown:?}"));
            shown.drain(3 * found..3 * found + 3);
        }
        assert!(shown.is_empty(), "{pose:?}");
    }
}

/// Plays every animation, and gives the name and the range of each.
fn play(model: impl AsRef<[u8]>) -> Vec<(String, [f64; 2])> {
    let player = Player::of(model.as_ref()).unwrap();
    let document = Document::load(objrush::Source::bytes(&model)).unwrap();
    player.assert_shows(&document, &Pose::new(), &Value::Null, 0.0);
    let play_one = |animation: &Value| {
        let name = animation["name"].as_str().unwrap();
        let [first, last]: [f64; 2] = serde_json::from_value(animation["extras"]["dataref_range"].clone()).unwrap();
        for value in (0..=240).map(|step| first + (last - first) * f64::from(step) / 240.0) {
            player.assert_shows(&document, &Pose::new().dataref(name, value), animation, value - first);
        }
        (name.to_owned(), [first, last])
    };
    items(&player.gltf["animations"]).iter().map(play_one).collect()
}

#[test]
fn nested_transforms_long_turns_and_loops_play_as_they_pose() {
    let commands = [
        "TRIS 0 3; ANIM_begin; ANIM_trans 1 2 3 1 2 3; ANIM_rotate 0 2 1 -30 690 -1 1 a; TRIS 0 3",
        "ANIM_begin; ANIM_trans_begin b; ANIM_trans_key 8 0 0 5; ANIM_trans_key 2 1 0 0; ANIM_trans_key 3 0 4 0; ANIM_trans_end",
        "TRIS 0 3; ANIM_rotate 1 0 0 0 180 0 0.5 a; TRIS 0 3; ANIM_end",
        "ANIM_rotate 0 0 1 0 300 0 1.5 b; ANIM_keyframe_loop 1.5; TRIS 0 3; ANIM_end",
        "ANIM_trans 0 0 0 0 7 0 0 1 a; ANIM_keyframe_loop 0.25; TRIS 0 3",
    ];
    assert_eq!(play(text(&commands.join("; "))), [("a".into(), [-1.0, 1.0]), ("b".into(), [0.0, 8.0])]);
    assert_eq!(play(std::fs::read(repository("samples/door.obj")).unwrap())[0].0, "demo/door");
    assert_eq!(play(std::fs::read(repository("tests/fixtures/every-command.obj")).unwrap()).len(), 2);
}

#[test]
fn show_and_hide_play_as_they_pose() {
    let commands = [
        "ANIM_begin; ANIM_hide 0 0 a; TRIS 0 3; ANIM_trans 1 0 0 1 0 0; ANIM_hide 0.5 99999 b; TRIS 0 3",
        "ANIM_begin; ANIM_show 0.25 0.75 b; ANIM_trans 0 1 0 0 1 0; TRIS 0 3; ANIM_end; ANIM_end",
        "ANIM_hide 2 2 c; ANIM_keyframe_loop 3; ANIM_trans 0 0 0 0 0 1 0 12 c; TRIS 0 3",
    ];
    let ranges = [("a".into(), [0.0, 1.0]), ("b".into(), [0.0, 1.0]), ("c".into(), [0.0, 12.0])];
    assert_eq!(play(text(&commands.join("; "))), ranges);
}

#[test]
fn an_animation_that_needs_endless_keys_is_refused() {
    for commands in ["ANIM_rotate 0 1 0 0 1e15 0 1 a", "ANIM_trans 0 0 0 1 0 0 0 1 a; ANIM_keyframe_loop 1e-300"] {
        assert_eq!(Player::of(text(commands).as_bytes()).err().unwrap().kind(), ErrorKind::Limit);
    }
}
