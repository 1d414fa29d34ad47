//! Writes E57 in ways that no library does: with streams that advance unevenly, and with any XML.

use fastrand::Rng;

pub struct Field {
    xml: String,
    stream: Vec<u8>,
}

/// `attributes` may make it a scaled integer.
fn packed(name: &str, attributes: &str, [least, greatest]: [i64; 2], values: &[i64]) -> Field {
    let width = (0..=64).find(|&width| u128::from(greatest.abs_diff(least)) >> width == 0).unwrap();
    let bits: Vec<u8> =
        values.iter().flat_map(|value| (0..width).map(move |bit| (value.abs_diff(least) >> bit) as u8 & 1)).collect();
    Field {
        xml: format!(r#"<{name} {attributes} minimum="{least}" maximum="{greatest}"/>"#),
        stream: bits.chunks(8).map(|bits| bits.iter().rfold(0, |byte, bit| 2 * byte + bit)).collect(),
    }
}

pub fn integers(name: &str, range: [i64; 2], values: &[i64]) -> Field {
    packed(name, r#"type="Integer""#, range, values)
}

pub fn scaled(name: &str, range: [i64; 2], scale: f64, offset: f64, values: &[i64]) -> Field {
    packed(name, &format!(r#"type="ScaledInteger" scale="{scale}" offset="{offset}""#), range, values)
}

pub fn doubles(name: &str, values: &[f64]) -> Field {
    Field {
        xml: format!(r#"<{name} type="Float"/>"#),
        stream: values.iter().flat_map(|own| own.to_le_bytes()).collect(),
    }
}

pub fn singles(name: &str, values: &[f32]) -> Field {
    Field {
        xml: format!(r#"<{name} type="Float" precision="single"/>"#),
        stream: values.iter().flat_map(|own| own.to_le_bytes()).collect(),
    }
}

pub fn triple(names: [&str; 3], values: &[[f64; 3]]) -> Vec<Field> {
    (0..3).map(|axis| doubles(names[axis], &values.iter().map(|own| own[axis]).collect::<Vec<_>>())).collect()
}

pub struct Scan {
    pub points: usize,
    pub fields: Vec<Field>,
    /// Further elements, such as a pose.
    pub xml: String,
}

impl Scan {
    pub fn at(positions: &[[f64; 3]]) -> Self {
        let fields = triple(["cartesianX", "cartesianY", "cartesianZ"], positions);
        Self { points: positions.len(), fields, xml: String::new() }
    }

    pub fn with(mut self, fields: impl IntoIterator<Item = Field>) -> Self {
        self.fields.extend(fields);
        self
    }

    pub fn posed(mut self, [w, i, j, k]: [f64; 4], [x, y, z]: [f64; 3]) -> Self {
        let floats = |pairs: &[(&str, f64)]| {
            pairs.iter().map(|(name, value)| format!(r#"<{name} type="Float">{value}</{name}>"#)).collect::<String>()
        };
        self.xml += &format!(
            r#"<pose type="Structure"><rotation type="Structure">{}</rotation><translation type="Structure">{}</translation></pose>"#,
            floats(&[("w", w), ("x", i), ("y", j), ("z", k)]),
            floats(&[("x", x), ("y", y), ("z", z)]),
        );
        self
    }
}

fn physical(logical: usize) -> u64 {
    (logical + 4 * (logical / 1020)) as u64
}

fn packets(scan: &Scan, rng: &mut Rng) -> Vec<u8> {
    let mut streams: Vec<&[u8]> = scan.fields.iter().map(|field| &field.stream[..]).collect();
    let mut all = Vec::new();
    while streams.iter().any(|stream| !stream.is_empty()) {
        if rng.usize(..8) == 0 {
            // An index packet or an empty one.
            all.extend([2 * rng.u8(..2), 0, 15, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
        }
        let mut packet = vec![1, 0, 0, 0];
        packet.extend((streams.len() as u16).to_le_bytes());
        let mut data = Vec::<u8>::new();
        for stream in &mut streams {
            let most = rng.choice([0, 3, 50, 1500]).unwrap();
            let size = rng.usize(..=most).min(stream.len());
            packet.extend((size as u16).to_le_bytes());
            data.extend(stream.split_off(..size).unwrap());
        }
        packet.extend(data);
        packet.resize(packet.len().next_multiple_of(4), 0);
        let last = packet.len() as u16 - 1;
        packet[2..4].copy_from_slice(&last.to_le_bytes());
        all.extend(packet);
    }
    all
}

pub fn write(scans: &[Scan], crs: &str, rng: &mut Rng) -> Vec<u8> {
    let mut data = vec![0; 48];
    let mut xml = format!(
        r#"<e57Root type="Structure" xmlns="http://www.astm.org/COMMIT/E57/2010-e57-v1.0" xmlns:nor="n" xmlns:my="m">
        <formatName type="String"/><guid type="String"/><versionMajor type="Integer">1</versionMajor>
        <coordinateMetadata type="String">{crs}</coordinateMetadata><data3D type="Vector">"#
    );
    for scan in scans {
        let prototype: String = scan.fields.iter().map(|field| &field.xml[..]).collect();
        xml += &format!(
            r#"<vectorChild type="Structure">{}<points type="CompressedVector" fileOffset="{}" recordCount="{}">
            <prototype type="Structure">{prototype}</prototype></points></vectorChild>"#,
            scan.xml,
            physical(data.len()),
            scan.points
        );
        let packets = packets(scan, rng);
        data.extend([1, 32 + packets.len() as u64, physical(data.len() + 32), 0].map(u64::to_le_bytes).as_flattened());
        data.extend(packets);
    }
    xml += "</data3D></e57Root>";
    let length = (data.len() + xml.len()).div_ceil(1020) * 1024;
    let header = [u64::from_le_bytes(*b"ASTM-E57"), 1, length as u64, physical(data.len()), xml.len() as u64, 1024];
    data[..48].copy_from_slice(header.map(u64::to_le_bytes).as_flattened());
    data.extend(xml.bytes());
    let mut file = vec![0; length];
    file.chunks_mut(1024).zip(data.chunks(1020)).for_each(|(page, own)| page[..own.len()].copy_from_slice(own));
    set_checksums(&mut file);
    file
}

pub fn set_checksums(file: &mut [u8]) {
    for page in file.chunks_exact_mut(1024) {
        let checksum = crc32c::crc32c(&page[..1020]);
        page[1020..].copy_from_slice(&checksum.to_be_bytes());
    }
}
