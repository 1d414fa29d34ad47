//! The types in a written PLY, which other programs must be able to read.

use objrush::{DataType, Format, MeshBuilder, Options, Source};

use super::property;

#[test]
fn integers_of_64_bits_take_a_type_that_ply_has() {
    let builder = MeshBuilder::new(vec![[0.0; 3]; 2]).position_property("small", vec![-5i64, 7]);
    let builder = builder.position_property("unsigned", vec![0u64, 1 << 31]);
    let mesh = builder.position_property("large", vec![0i64, 1 << 40]).build().unwrap();
    let mut ply = Vec::new();
    assert!(Options::new().write(&mesh, &mut ply, Format::Ply).unwrap().is_empty());
    let again = objrush::load(Source::bytes(&ply)).unwrap();
    let types: Vec<_> = again.position_properties().map(|own| own.data_type).collect();
    assert_eq!(types, [DataType::I32, DataType::U32, DataType::F64]);
    assert!(["small", "unsigned", "large"].iter().all(|name| property(&again, name) == property(&mesh, name)));
}

#[test]
fn an_integer_that_a_double_cannot_hold_earns_a_warning() {
    let mesh = MeshBuilder::new(vec![[0.0; 3]]).position_property("id", vec![u64::MAX - 1]).build().unwrap();
    let warnings = Options::new().write(&mesh, Vec::new(), Format::Ply).unwrap();
    assert_eq!(warnings[0].kind().name(), "value-replaced");
}
