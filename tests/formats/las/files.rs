//! Makes LAS files by the specification, with none of the crate's code.

use bytemuck::Pod;

pub const RECORD_BYTES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];
pub const UTM_WKT: &str = r#"PROJCS["WGS 84 / UTM zone 32N",GEOGCS["WGS 84"],AUTHORITY["EPSG","32632"]]"#;

pub fn get<T: Pod>(bytes: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[at..at + size_of::<T>()])
}

pub fn set<T: Pod>(bytes: &mut [u8], at: usize, value: T) {
    bytes[at..at + size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

#[derive(Clone)]
pub struct Record {
    pub user: &'static str,
    pub id: u16,
    pub data: Vec<u8>,
}

impl Record {
    pub fn wkt(text: &str) -> Self {
        Self { user: "LASF_Projection", id: 2112, data: format!("{text}\0").into() }
    }

    pub fn keys(keys: &[[u16; 2]]) -> Self {
        let entries = keys.iter().flat_map(|&[id, value]| [id, 0, 1, value]);
        let data = [1, 1, 0, keys.len() as u16].into_iter().chain(entries).flat_map(u16::to_le_bytes).collect();
        Self { user: "LASF_Projection", id: 34735, data }
    }

    pub fn descriptors(descriptors: &[[u8; 192]]) -> Self {
        Self { user: "LASF_Spec", id: 4, data: descriptors.concat() }
    }

    pub fn bytes(&self, is_extended: bool) -> Vec<u8> {
        let mut bytes = vec![0; if is_extended { 60 } else { 54 }];
        bytes[2..2 + self.user.len()].copy_from_slice(self.user.as_bytes());
        set(&mut bytes, 18, self.id);
        set(&mut bytes, 20, self.data.len() as u32);
        [bytes, self.data.clone()].concat()
    }
}

pub fn descriptor(name: &str, code: u8, scale_and_offset: Option<[f64; 2]>) -> [u8; 192] {
    let mut bytes = [0; 192];
    bytes[2] = code;
    bytes[4..4 + name.len()].copy_from_slice(name.as_bytes());
    if let Some([scale, offset]) = scale_and_offset {
        bytes[3] = 8 | 16;
        set(&mut bytes, 112, scale);
        set(&mut bytes, 136, offset);
    }
    bytes
}

#[derive(Clone)]
pub struct LasFile {
    pub minor: u8,
    pub format: u8,
    pub record_bytes: usize,
    pub scale: [f64; 3],
    pub offset: [f64; 3],
    pub vlrs: Vec<Record>,
    pub evlrs: Vec<Record>,
    /// Unused bytes before the points.
    pub gap: usize,
    pub points: Vec<u8>,
}

impl LasFile {
    /// LAS 1.4 whose points are random bytes.
    pub fn random(seed: u64, format: u8, extra_bytes: usize, count: usize) -> Self {
        let record_bytes = RECORD_BYTES[usize::from(format)] + extra_bytes;
        let mut points = vec![0; record_bytes * count];
        fastrand::Rng::with_seed(seed).fill(&mut points);
        let (scale, offset) = ([0.01, 0.001, 0.00025], [500_000.0, 5_400_000.5, -3.0]);
        Self { minor: 4, format, record_bytes, scale, offset, vlrs: Vec::new(), evlrs: Vec::new(), gap: 0, points }
    }

    pub fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.points.chunks(self.record_bytes)
    }

    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut [u8]> {
        self.points.chunks_mut(self.record_bytes)
    }

    pub fn positions(&self) -> Vec<[f64; 3]> {
        let coordinate =
            |record, axis: usize| f64::from(get::<i32>(record, 4 * axis)) * self.scale[axis] + self.offset[axis];
        self.records().map(|record| [0, 1, 2].map(|axis| coordinate(record, axis))).collect()
    }

    /// The header and all that precedes the points.
    pub fn start(&self) -> Vec<u8> {
        let header_bytes = [227, 227, 227, 235, 375, 393][usize::from(self.minor)];
        let count = self.records().count();
        let mut bytes = vec![0; header_bytes];
        bytes.extend(self.vlrs.iter().flat_map(|record| record.bytes(false)));
        bytes.extend(vec![0xEE; self.gap]);
        let start = bytes.len();
        set(&mut bytes, 0, *b"LASF");
        set(&mut bytes, 24, [1, self.minor]);
        set(&mut bytes, 94, header_bytes as u16);
        set(&mut bytes, 96, [start as u32, self.vlrs.len() as u32]);
        set(&mut bytes, 104, self.format);
        set(&mut bytes, 105, self.record_bytes as u16);
        set(&mut bytes, 107, if self.format < 6 { count as u32 } else { 0 });
        set(&mut bytes, 131, [self.scale, self.offset]);
        if self.minor >= 4 {
            set(&mut bytes, 247, count as u64);
        }
        bytes
    }

    /// Adds the extended records to `bytes`, which ends with the points.
    pub fn end(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        if !self.evlrs.is_empty() {
            let end = bytes.len() as u64;
            set(&mut bytes, 235, end);
            set(&mut bytes, 243, self.evlrs.len() as u32);
            bytes.extend(self.evlrs.iter().flat_map(|record| record.bytes(true)));
        }
        bytes
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.end([self.start(), self.points.clone()].concat())
    }
}

/// The records of the points of a LAS file.
pub fn points_of(bytes: &[u8]) -> &[u8] {
    let count = if bytes[25] >= 4 { get::<u64>(bytes, 247) as usize } else { get::<u32>(bytes, 107) as usize };
    &bytes[get::<u32>(bytes, 96) as usize..][..count * usize::from(get::<u16>(bytes, 105))]
}

pub fn contains(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}
