//! Seeded random scenes beside a plain reading of the specification, and random damage to them.

use fastrand::Rng;
use objrush::{InputFormat, Precision};

use super::compression::{draco_pyramid, meshopt_square};
use super::*;

type Triangle = [[f64; 3]; 3];

/// Scales, turns by an angle about one axis, and translates.
#[derive(Clone, Copy)]
struct Move {
    scale: [f32; 3],
    axis: usize,
    angle: f64,
    translation: [f32; 3],
}

impl Move {
    fn random(random: &mut Rng) -> Self {
        Self {
            scale: [(); 3].map(|()| [1.0, 1.0, -1.0, 0.5, 2.0][random.usize(..5)]),
            axis: random.usize(..3),
            angle: if random.bool() { 0.0 } else { 6.0 * random.f64() },
            translation: [(); 3].map(|()| random.i8(..).into()),
        }
    }

    fn quaternion(self) -> [f32; 4] {
        let mut quaternion = [0.0, 0.0, 0.0, (self.angle / 2.0).cos() as f32];
        quaternion[self.axis] = (self.angle / 2.0).sin() as f32;
        quaternion
    }

    fn apply(self, triangle: Triangle) -> Triangle {
        let [a, b, c] = triangle.map(|corner| {
            let mut point = [0, 1, 2].map(|axis| corner[axis] * f64::from(self.scale[axis]));
            let [u, v] = [(self.axis + 1) % 3, (self.axis + 2) % 3];
            let (sine, cosine) = self.angle.sin_cos();
            (point[u], point[v]) = (cosine * point[u] - sine * point[v], sine * point[u] + cosine * point[v]);
            [0, 1, 2].map(|axis| point[axis] + f64::from(self.translation[axis]))
        });
        if self.scale.iter().product::<f32>() < 0.0 { [a, c, b] } else { [a, b, c] }
    }
}

fn random_primitive(model: &mut Model, random: &mut Rng) -> (Value, Vec<Triangle>) {
    let points: Vec<[i16; 3]> = (0..random.usize(3..12)).map(|_| [(); 3].map(|()| random.i16(-99..99))).collect();
    let positions = if random.bool() {
        model.accessor(&points.iter().map(|point| point.map(f32::from)).collect::<Vec<_>>(), F32)
    } else {
        let padded: Vec<[i16; 4]> = points.iter().map(|&[x, y, z]| [x, y, z, 77]).collect();
        let view = model.view(bytemuck::cast_slice(&padded));
        model.json["bufferViews"][view]["byteStride"] = 8.into();
        model.accessor_of(view, I16, 3, points.len())
    };
    let mode = random.u8(4..=6);
    let mut primitive = json!({"attributes": {"POSITION": positions}, "mode": mode});
    if random.bool() {
        primitive["attributes"]["NORMAL"] = model.accessor(&vec![[0f32, 0.0, 1.0]; points.len()], F32).into();
    }
    if random.bool() {
        primitive["attributes"]["COLOR_0"] = model.accessor(&vec![[9u8; 4]; points.len()], U8).into();
    }
    let mut order: Vec<u8> = (0..points.len() as u8).collect();
    if random.bool() {
        random.shuffle(&mut order);
        primitive["indices"] = model.accessor(order.as_chunks::<1>().0, U8).into();
    }
    let places: Vec<[usize; 3]> = match mode {
        4 => (0..order.len() / 3).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect(),
        5 => (2..order.len()).map(|at| if at % 2 == 0 { [at - 2, at - 1, at] } else { [at - 2, at, at - 1] }).collect(),
        _ => (2..order.len()).map(|at| [at - 1, at, 0]).collect(),
    };
    (primitive, places.iter().map(|three| three.map(|at| points[usize::from(order[at])].map(f64::from))).collect())
}

/// A model, and the triangles that it shows. A node's children come before it, and may have other parents too.
fn random_scene(random: &mut Rng) -> (Model, Vec<Triangle>) {
    let mut model = Model::new();
    let mut meshes = Vec::new();
    for _ in 0..random.usize(1..4) {
        let (primitives, triangles): (Vec<_>, Vec<_>) =
            (0..random.usize(1..4)).map(|_| random_primitive(&mut model, random)).unzip();
        model.add("meshes", json!({"primitives": primitives}));
        meshes.push(triangles.concat());
    }
    let mut shown: Vec<Vec<Triangle>> = Vec::new();
    for number in 0..random.usize(1..6) {
        let own = Move::random(random);
        let mesh = random.usize(..meshes.len());
        let children: Vec<usize> = (0..number).filter(|_| random.bool()).collect();
        let mut node = json!({
            "name": format!("n{}", random.u8(..3)), "mesh": mesh, "children": children,
            "scale": own.scale, "rotation": own.quaternion(), "translation": own.translation,
        });
        let mut triangles = meshes[mesh].clone();
        if random.u8(..3) == 0 {
            let moves: Vec<Move> = (0..random.usize(1..4)).map(|_| Move::random(random)).collect();
            node["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] = json!({
                "SCALE": model.accessor(&moves.iter().map(|own| own.scale).collect::<Vec<_>>(), F32),
                "ROTATION": model.accessor(&moves.iter().map(|own| own.quaternion()).collect::<Vec<_>>(), F32),
                "TRANSLATION": model.accessor(&moves.iter().map(|own| own.translation).collect::<Vec<_>>(), F32),
            });
            triangles = moves.iter().flat_map(|own| triangles.iter().map(|&triangle| own.apply(triangle))).collect();
        }
        triangles.extend(children.iter().flat_map(|&child| &shown[child]));
        shown.push(triangles.into_iter().map(|triangle| own.apply(triangle)).collect());
        model.add("nodes", node);
    }
    model.json["scenes"][0]["nodes"] = json!([shown.len() - 1]);
    (model, shown.pop().unwrap())
}

#[test]
fn random_scenes_are_placed_as_the_specification_says() {
    for seed in 0..80 {
        println!("seed {seed}");
        let (model, want) = random_scene(&mut Rng::with_seed(seed));
        let mesh = load_with(&Options::new().precision(Precision::F64), &model.glb()).unwrap();
        assert_near(&corners(&mesh), want.as_flattened(), 1e-2);
        assert_near(&corners(&model.load()), want.as_flattened(), 1e-2);
    }
}

fn numbers<'a>(json: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match json {
        Value::Array(entries) => entries.iter_mut().for_each(|entry| numbers(entry, found)),
        Value::Object(members) => members.values_mut().for_each(|member| numbers(member, found)),
        Value::Number(_) => found.push(json),
        _ => {}
    }
}

#[test]
fn random_damage_gives_an_error_or_a_valid_mesh() {
    let mut outcomes = [0, 0];
    for seed in 0..800 {
        println!("seed {seed}");
        let random = &mut Rng::with_seed(seed);
        let mut model = match seed % 4 {
            0 => meshopt_square("EXT_meshopt_compression", ["TRIANGLES", "INDICES"][random.usize(..2)], U16),
            1 => draco_pyramid(random.bool()),
            _ => random_scene(random).0,
        };
        for _ in 0..random.usize(1..3) {
            if random.bool() {
                let place = random.usize(..model.buffer.len());
                model.buffer[place] = random.u8(..);
            } else {
                let mut found = Vec::new();
                numbers(&mut model.json, &mut found);
                let values = [0.0, 1.0, 2.0, 3.0, 5.0, 255.0, 5121.0, 5126.0, 4_294_967_295.0, 1e15, 1e300, -1.0];
                **random.choice(&mut found).unwrap() = random.choice(values).unwrap().into();
            }
        }
        let options = Options::new().input_format(InputFormat::Gltf).skip_invalid(random.bool()).memory_limit(1 << 20);
        outcomes[usize::from(load_with(&options.threads(1), &model.glb()).is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
