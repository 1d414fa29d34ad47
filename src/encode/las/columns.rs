//! Chooses the point format, and gives each property its place in a record: a standard field, or extra bytes.

use std::collections::HashSet;

use super::preamble::DESCRIPTORS_PER_VLR;
use crate::diagnostics::error::Result;
use crate::encode::Encoder;
use crate::exec::Context;
use crate::exec::storage::bytes::{BLOCK_BYTES, Bytes, blocks, cast};
use crate::mesh::las::extra_bytes::{DESCRIPTOR_BYTES, ExtraFields, LONGEST_NAME, MOST_EXTRA_BYTES, descriptor};
use crate::mesh::las::fields::{FieldPacking, PointField, PointFormat};
use crate::mesh::las::header::Scaling;
use crate::mesh::las::source::LasSource;
use crate::mesh::properties::{Owner, PropertyArray, with_scalar};
use crate::mesh::schema::{ArrayId, List};
use crate::mesh::{ColorScale, DataType, Mesh};

/// laspy cannot read extra bytes of these names, or of those of the format's fields.
const RESERVED_NAMES: [&str; 12] =
    ["X", "Y", "Z", "x", "y", "z", "red", "green", "blue", "bit_fields", "raw_classification", "classification_flags"];
/// PDAL's names.
const NORMAL_NAMES: [&str; 3] = ["NormalX", "NormalY", "NormalZ"];
/// The degrees of one step of `scan_angle`.
const SCAN_ANGLE_STEP: f64 = 0.006;

/// A field, and the property that fills it.
pub(super) struct FieldSource<'a> {
    pub field: PointField,
    pub property: &'a PropertyArray,
}

pub(super) struct RecordPlan<'a> {
    pub format: PointFormat,
    pub record_bytes: usize,
    pub columns: Vec<FieldSource<'a>>,
    /// A record with the values of the fields that nothing fills.
    pub blank: Vec<u8>,
    /// Where the normal goes, if the positions have one each.
    pub normal_at: Option<usize>,
    /// The stored value of full brightness.
    pub white: f32,
    pub descriptors: Vec<u8>,
    /// Whether the extra bytes are laid out as in the source.
    pub keeps_extra_bytes: bool,
    /// The least and the greatest.
    pub gps_times: [f64; 2],
    pub has_lost_properties: bool,
}

impl<'a> RecordPlan<'a> {
    pub fn new(encoder: &mut Encoder, mesh: &'a Mesh, source: &LasSource) -> Result<Self> {
        let mut unplaced: Vec<&PropertyArray> = mesh.properties_of(Owner::Position).collect();
        let has_colors = !mesh.colors().is_empty();
        let format = match source.layout {
            Some(layout) if !has_colors || layout.format.color_at().is_some() => layout.format,
            _ => {
                let has = |name: &str| find(&unplaced, name).is_some();
                PointFormat::extended(has_colors, has("nir"), has("wavepacket_index"))
            }
        };
        let keeps_bytes = source.layout.is_some() && mesh.color_scale() == ColorScale::Byte;
        let mut plan = Self {
            format,
            record_bytes: format.bytes(),
            columns: Vec::new(),
            blank: vec![0; format.bytes()],
            normal_at: None,
            white: if keeps_bytes { 255.0 } else { 65535.0 },
            descriptors: Vec::new(),
            keeps_extra_bytes: false,
            gps_times: [0.0; 2],
            has_lost_properties: false,
        };
        for field in format.fields() {
            plan.fill_standard(field, &mut unplaced, &encoder.context)?;
        }
        let has_normals = !mesh.by_position(List::Normal, mesh.normals()).is_empty();
        plan.keeps_extra_bytes = !has_normals && plan.keep_extra_bytes(source, &unplaced);
        if !plan.keeps_extra_bytes {
            let renamed = plan.add_extra_bytes(has_normals, &unplaced);
            encoder.warn_replaced(renamed, "property names changed to have at most 32 bytes, and be unlike LAS's own");
        }
        plan.blank.resize(plan.record_bytes, 0);
        Ok(plan)
    }

    /// Gives `field` the property of its name, if it can hold all the values exactly.
    fn fill_standard(
        &mut self,
        mut field: PointField,
        unplaced: &mut Vec<&'a PropertyArray>,
        context: &Context,
    ) -> Result<()> {
        let Some(index) = find(unplaced, &field.name) else {
            match (field.name.as_str(), field.packing) {
                ("return_number" | "number_of_returns", FieldPacking::Bits { shift, .. }) => {
                    self.blank[field.at] |= 1 << shift
                }
                ("scan_angle", _) => {
                    if let Some(index) = find(unplaced, "scan_angle_rank") {
                        field.packing = FieldPacking::Scaled(Scaling { scale: SCAN_ANGLE_STEP, offset: 0.0 });
                        self.columns.push(FieldSource { field, property: unplaced[index] });
                    }
                }
                _ => {}
            }
            return Ok(());
        };
        let property = unplaced[index];
        if field.name == "gps_time" {
            self.gps_times = value_range(property, context)?;
        }
        if holds_exactly(&field, property, context)? {
            unplaced.remove(index);
        } else if field.name == "intensity" {
            // Viewers show only this field, so it gets a stretched copy. The exact values go to the extra bytes.
            let [low, high] = value_range(property, context)?;
            let [low, high] = if low >= 0.0 && high <= 1.0 { [0.0, 1.0] } else { [low, high] };
            field.packing = FieldPacking::Scaled(Scaling { scale: (high - low) / 65535.0, offset: low });
        } else {
            return Ok(());
        }
        self.columns.push(FieldSource { field, property });
        Ok(())
    }

    /// Takes over the source's extra bytes if they are just the `unplaced` properties, and says whether it did.
    fn keep_extra_bytes(&mut self, source: &LasSource, unplaced: &[&'a PropertyArray]) -> bool {
        let Some(layout) = source.layout.filter(|layout| layout.format == self.format) else { return false };
        let extra = ExtraFields::new(self.format, layout.extra_bytes, source.descriptors);
        let is_same = |(field, property): (&PointField, &&PropertyArray)| {
            field.name == *property.name && field.property_type() == property.data_type
        };
        if extra.fields.len() != unplaced.len() || !extra.fields.iter().zip(unplaced).all(is_same) {
            return false;
        }
        self.record_bytes += layout.extra_bytes;
        self.descriptors = source.descriptors[..extra.descriptors_used * DESCRIPTOR_BYTES].to_vec();
        self.columns
            .extend(extra.fields.into_iter().zip(unplaced).map(|(field, property)| FieldSource { field, property }));
        true
    }

    /// Returns how many properties had to be renamed.
    fn add_extra_bytes(&mut self, has_normals: bool, properties: &[&'a PropertyArray]) -> u64 {
        let mut taken: HashSet<String> = self.format.fields().into_iter().map(|field| field.name).collect();
        taken.extend(RESERVED_NAMES.map(String::from));
        if has_normals {
            self.normal_at = Some(self.record_bytes);
            for name in NORMAL_NAMES {
                taken.insert(name.into());
                self.describe(name, DataType::F32);
            }
        }
        let mut renamed = 0;
        for &property in properties {
            let data_type = property.data_type;
            // laspy and PDAL read only one record of descriptors.
            if self.descriptors.len() == DESCRIPTORS_PER_VLR * DESCRIPTOR_BYTES
                || self.record_bytes + data_type.size() > self.format.bytes() + MOST_EXTRA_BYTES
            {
                self.has_lost_properties = true;
                continue;
            }
            let name = free_name(&property.name, &mut taken);
            renamed += u64::from(name != *property.name);
            let at = self.describe(&name, data_type);
            self.columns.push(FieldSource {
                field: PointField { name, at, data_type, packing: FieldPacking::Plain },
                property,
            });
        }
        renamed
    }

    /// Adds a value to the extra bytes, and returns where it starts.
    fn describe(&mut self, name: &str, data_type: DataType) -> usize {
        self.descriptors.extend(descriptor(name, data_type));
        self.record_bytes += data_type.size();
        self.record_bytes - data_type.size()
    }

    pub fn count_clamped_colors(&self, mesh: &Mesh, context: &Context) -> Result<u64> {
        let is_clamped = |value: &&f32| !(0.0..=65535.0).contains(&(*value * self.white));
        let counts = map_blocks(&mesh.arrays[ArrayId::Colors], context, |bytes| {
            cast(bytes).iter().filter(is_clamped).count() as u64
        })?;
        Ok(counts.into_iter().sum())
    }
}

/// The property that has a field's name: exactly, or as other programs spell it, such as `scalar_GpsTime`.
fn find(properties: &[&PropertyArray], name: &str) -> Option<usize> {
    let key = |name: &str| name.strip_prefix("scalar_").unwrap_or(name).replace(['_', ' '], "").to_ascii_lowercase();
    let exact = properties.iter().position(|property| *property.name == *name);
    exact.or_else(|| properties.iter().position(|property| key(&property.name) == key(name)))
}

/// A name that a descriptor can hold, unlike those that are `taken`.
fn free_name(name: &str, taken: &mut HashSet<String>) -> String {
    let mut wanted = name.trim().replace(char::is_control, "_");
    if wanted.is_empty() || taken.contains(&wanted) {
        wanted = format!("original_{wanted}");
    }
    let mut number = 1;
    loop {
        let suffix = if number == 1 { String::new() } else { format!("_{number}") };
        let end = (0..=LONGEST_NAME - suffix.len()).rfind(|&end| wanted.is_char_boundary(end)).unwrap_or(0);
        let name = format!("{}{suffix}", wanted[..end].trim_end());
        if taken.insert(name.clone()) {
            return name;
        }
        number += 1;
    }
}

fn map_blocks<R: Send>(bytes: &Bytes, context: &Context, find: impl Fn(&[u8]) -> R + Sync) -> Result<Vec<R>> {
    context.map(blocks(bytes.len(), BLOCK_BYTES), |block| Ok(bytes.visit(block, &find)))
}

/// The least and the greatest of the finite values, or zeros.
fn value_range(property: &PropertyArray, context: &Context) -> Result<[f64; 2]> {
    let none = [f64::INFINITY, f64::NEG_INFINITY];
    let join = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let ranges = map_blocks(&property.bytes, context, |bytes| {
        with_scalar!(property.data_type, T => {
            cast::<T>(bytes).iter().map(|&value| value as f64).filter(|value| value.is_finite()).map(|value| [value; 2]).fold(none, join)
        })
    })?;
    let range = ranges.into_iter().fold(none, join);
    Ok(if range == none { [0.0; 2] } else { range })
}

fn holds_exactly(field: &PointField, property: &PropertyArray, context: &Context) -> Result<bool> {
    let verdicts = match field.packing {
        FieldPacking::Plain if field.data_type == property.data_type => return Ok(true),
        FieldPacking::Bits { mask, .. } if property.data_type == DataType::U8 => {
            map_blocks(&property.bytes, context, |bytes| bytes.iter().fold(0, |bits, byte| bits | byte) <= mask)?
        }
        packing => {
            let greatest = if let FieldPacking::Bits { mask, .. } = packing { mask.into() } else { f64::INFINITY };
            // Values pass through f64, which holds whole numbers exactly up to 2⁵³.
            let is_wide = matches!(property.data_type, DataType::U64 | DataType::I64);
            let holds = |value: f64| {
                let stored = with_scalar!(field.data_type, F => value as F as f64);
                stored == value && value <= greatest && !(is_wide && value.abs() >= (1u64 << 53) as f64)
            };
            map_blocks(
                &property.bytes,
                context,
                |bytes| with_scalar!(property.data_type, T => cast::<T>(bytes).iter().all(|&value| holds(value as f64))),
            )?
        }
    };
    Ok(verdicts.into_iter().all(|verdict| verdict))
}
