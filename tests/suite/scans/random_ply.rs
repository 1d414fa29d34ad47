//! Random PLY files, with the values that they hold.

use fastrand::Rng;

/// Each type's name, size, and whether it is a float or signed.
const TYPES: [(&str, usize, char); 10] = [
    ("char", 1, 'i'),
    ("uchar", 1, 'u'),
    ("int16", 2, 'i'),
    ("ushort", 2, 'u'),
    ("int", 4, 'i'),
    ("uint32", 4, 'u'),
    ("int64", 8, 'i'),
    ("uint64", 8, 'u'),
    ("float", 4, 'f'),
    ("float64", 8, 'f'),
];
const UCHAR: usize = 1;
const FLOAT: usize = 8;

pub struct Model {
    /// The name, type and values of each property of the vertices.
    pub columns: Vec<(String, usize, Vec<f64>)>,
    pub faces: Vec<Vec<u32>>,
    /// A property of the faces, or nothing.
    pub flags: Vec<f64>,
    count_type: usize,
    index_type: usize,
    faces_first: bool,
}

fn value(rng: &mut Rng, own: usize) -> f64 {
    let (_, size, class) = TYPES[own];
    let half = 2f64.powi((8 * size).min(50) as i32 - 1);
    match class {
        'f' if size == 4 => f64::from((rng.f32() - 0.5) * 10f32.powi(rng.i32(-6..4))),
        'f' => (rng.f64() - 0.5) * 1000.0,
        'i' => (rng.f64() * 2.0 * half - half).floor(),
        _ => (rng.f64() * 2.0 * half).floor(),
    }
}

impl Model {
    pub fn new(seed: u64, vertices: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let position_type = rng.usize(FLOAT..TYPES.len());
        let mut named: Vec<(String, usize)> = ["x", "y", "z"].map(|name| (name.into(), position_type)).into();
        named
            .extend(["nx", "ny", "nz"].map(|name| (name.into(), FLOAT)).into_iter().filter(|_| seed.is_multiple_of(2)));
        named.extend(
            ["red", "green", "blue"].map(|name| (name.into(), UCHAR)).into_iter().filter(|_| seed.is_multiple_of(3)),
        );
        named.extend((0..rng.usize(..5)).map(|number| (format!("extra\"\\{number}"), rng.usize(..TYPES.len()))));
        if seed.is_multiple_of(4) {
            rng.shuffle(&mut named);
        }
        let columns = named
            .into_iter()
            .map(|(name, own)| (name, own, (0..vertices).map(|_| value(rng, own)).collect()))
            .collect();
        let odd_share = [0.0, 0.02, 0.5][rng.usize(..3)];
        let mut face = |_| {
            (0..if rng.f64() < odd_share { rng.usize(4..7) } else { 3 }).map(|_| rng.u32(..vertices as u32)).collect()
        };
        let faces: Vec<Vec<u32>> = (0..2 * vertices).map(&mut face).collect();
        let flags = faces.iter().filter(|_| seed.is_multiple_of(5)).map(|_| value(rng, 2)).collect();
        Self {
            columns,
            faces,
            flags,
            count_type: [1, 3, 4][rng.usize(..3)],
            index_type: rng.usize(3..8),
            faces_first: seed.is_multiple_of(7),
        }
    }

    pub fn column(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find(|column| column.0 == name).map(|column| &column.2[..])
    }

    pub fn write(&self, encoding: &str) -> Vec<u8> {
        let row = |values: &mut dyn Iterator<Item = (usize, f64)>| -> Vec<u8> {
            if encoding == "ascii" {
                let spell = |(own, value): (usize, f64)| {
                    if own == FLOAT { (value as f32).to_string() } else { value.to_string() }
                };
                return (values.map(spell).collect::<Vec<_>>().join(" ") + "\n").into();
            }
            let bytes = |(own, value): (usize, f64)| {
                let mut bytes = match TYPES[own] {
                    (_, 4, 'f') => (value as f32).to_le_bytes().to_vec(),
                    (_, _, 'f') => value.to_le_bytes().to_vec(),
                    (_, size, _) => (value as i64).to_le_bytes()[..size].to_vec(),
                };
                if encoding == "binary_big_endian" {
                    bytes.reverse();
                }
                bytes
            };
            values.flat_map(bytes).collect()
        };
        let count = self.columns[0].2.len();
        let properties: String =
            self.columns.iter().map(|(name, own, _)| format!("property {} {name}\n", TYPES[*own].0)).collect();
        let vertices: Vec<u8> =
            (0..count).flat_map(|vertex| row(&mut self.columns.iter().map(|own| (own.1, own.2[vertex])))).collect();
        let face = |(number, face): (usize, &Vec<u32>)| {
            let corners = face.iter().map(|&index| (self.index_type, f64::from(index)));
            row(&mut [(self.count_type, face.len() as f64)]
                .into_iter()
                .chain(corners)
                .chain(self.flags.get(number).map(|&flag| (2, flag))))
        };
        let list = format!("property list {} {} vertex_indices\n", TYPES[self.count_type].0, TYPES[self.index_type].0);
        let flags = if self.flags.is_empty() { "" } else { "property short flags\n" };
        let mut elements = [
            (format!("element vertex {count}\n{properties}"), vertices),
            (
                format!("element face {}\n{list}{flags}", self.faces.len()),
                self.faces.iter().enumerate().flat_map(face).collect(),
            ),
        ];
        if self.faces_first {
            elements.reverse();
        }
        let [first, second] = elements;
        [format!("ply\nformat {encoding} 1.0\n{}{}end_header\n", first.0, second.0).into_bytes(), first.1, second.1]
            .concat()
    }
}
