//! Decides which array of the mesh each field of each scan goes to.

use e57::{PointCloud, Record, RecordDataType, RecordName, RecordValue, Transform};

use super::field::FieldType;
use super::pages::damaged;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::ColorScale;
use crate::mesh::properties::Owner;
use crate::read::formats::pose::{MOST_SCANS, ScanPose, scan_property};
use crate::read::ingest::{Attribute, ExtraColumn, InputLayout, ReadSettings};

/// As for PLY, each property may take a temporary file.
const MOST_FIELDS: usize = 900;
/// A scan whose points are all the same needs no data, so the length of the file does not limit their number.
const MOST_CONSTANT_POINTS: u64 = 1024;

const CARTESIAN: [&str; 3] = ["cartesianX", "cartesianY", "cartesianZ"];
const SPHERICAL: [&str; 3] = ["sphericalRange", "sphericalAzimuth", "sphericalElevation"];
const COLORS: [&str; 3] = ["colorRed", "colorGreen", "colorBlue"];
const NORMALS: [&str; 3] = ["nor:normalX", "nor:normalY", "nor:normalZ"];

/// The values of black and of full brightness, in red, green and blue.
pub(super) type ColorLimits = [[f64; 2]; 3];

/// How to read one scan. Fields are given by their index in `fields`.
pub(super) struct ScanPlan {
    pub number: u16,
    /// The physical offset of its points.
    pub section: u64,
    pub points: u64,
    pub pose: ScanPose,
    pub fields: Vec<FieldType>,
    pub position: [usize; 3],
    pub is_spherical: bool,
    /// Whether it has a point for each direction that was measured, so that one at the scanner itself is a miss.
    pub has_misses: bool,
    /// The field that is 0 for a point that has a position.
    pub invalid_state: Option<usize>,
    pub color: Option<[usize; 3]>,
    pub invalid_color: Option<usize>,
    /// What to bring to the 0–1 scale, unless the pass is to do that.
    pub color_limits: Option<ColorLimits>,
    pub normal: Option<[usize; 3]>,
    /// The index of an extra column, and the field that goes to it.
    pub properties: Vec<(usize, usize)>,
}

pub(super) struct FilePlan {
    /// The scans that have points.
    pub scans: Vec<ScanPlan>,
    /// Its last extra column is `scan`.
    pub layout: InputLayout,
    pub has_normals: bool,
    /// The scale that the colours are decoded to, where the pass could guess another.
    pub color_scale: Option<ColorScale>,
}

impl FilePlan {
    pub fn new(clouds: &[PointCloud], settings: &ReadSettings) -> Result<Self> {
        if clouds.len() > MOST_SCANS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("the file has more scans than the limit of {MOST_SCANS}"),
            ));
        }
        let mut properties = Vec::new();
        let mut scans = Vec::new();
        for (number, cloud) in clouds.iter().enumerate().filter(|(_, cloud)| cloud.records > 0) {
            let mut scan = plan_scan(number as u16, cloud, &mut properties)?;
            if settings.skipped.contains(&Attribute::Colors) {
                scan.color = None;
            }
            if settings.skipped.contains(&Attribute::Normals) {
                scan.normal = None;
            }
            scans.push(scan);
        }
        let is_f32 = |scan: &ScanPlan| {
            let are_single = scan.position.iter().all(|&field| scan.fields[field] == FieldType::Single);
            are_single && !scan.is_spherical && scan.pose == ScanPose::IDENTITY
        };
        let mut layout = InputLayout { stores_f32: scans.iter().all(is_f32), ..InputLayout::default() };
        for (name, field_type) in properties {
            layout.extra_columns.push(ExtraColumn::property(Owner::Position, name, field_type.data_type()));
        }
        layout.extra_columns.push(scan_property());
        let has_normals = scans.iter().any(|scan| scan.normal.is_some());
        let mut plan = Self { scans, layout, has_normals, color_scale: settings.color_scale };
        plan.choose_color_scale();
        Ok(plan)
    }

    /// Colours stay as they were written if all scans have one of the usual scales, or none says what its scale is.
    fn choose_color_scale(&mut self) {
        let all_have = |limits: Option<ColorLimits>| {
            self.scans.iter().all(|scan| scan.color.is_none() || scan.color_limits == limits)
        };
        if self.color_scale.is_some() || all_have(None) {
            // The caller or the pass chooses.
        } else if all_have(Some([[0.0, 255.0]; 3])) {
            self.layout.color_limit = Some(255);
        } else if all_have(Some([[0.0, 65535.0]; 3])) {
            self.color_scale = Some(ColorScale::Short);
        } else {
            self.color_scale = Some(ColorScale::Unit);
            for scan in &mut self.scans {
                if scan.color.is_some_and(|[red, ..]| matches!(scan.fields[red], FieldType::Integer { .. })) {
                    scan.color_limits.get_or_insert([[0.0, 255.0]; 3]);
                }
            }
            return;
        }
        for scan in &mut self.scans {
            scan.color_limits = None;
        }
    }
}

/// `properties` has the names and types of those of the earlier scans, and gets this one's.
fn plan_scan(number: u16, cloud: &PointCloud, properties: &mut Vec<(String, FieldType)>) -> Result<ScanPlan> {
    let too_many =
        || Error::new(ErrorKind::Limit, format!("the scans have more fields than the limit of {MOST_FIELDS}"));
    if cloud.prototype.len() > MOST_FIELDS {
        return Err(too_many());
    }
    let names: Vec<String> = cloud.prototype.iter().map(name_of).collect();
    let fields: Vec<FieldType> = cloud.prototype.iter().map(|record| FieldType::of(&record.data_type)).collect();
    if cloud.records > MOST_CONSTANT_POINTS && fields.iter().all(|field| field.width() == 0) {
        return Err(damaged(format!("scan {number} declares {} points that are all the same", cloud.records)));
    }
    let find = |wanted: &str| names.iter().position(|name| name == wanted);
    let triple = |[x, y, z]: [&str; 3]| Some([find(x)?, find(y)?, find(z)?]);
    let Some(position) = triple(CARTESIAN).or(triple(SPHERICAL)) else {
        let message = format!("scan {number} has neither Cartesian nor spherical coordinates");
        return Err(Error::new(ErrorKind::Unsupported, message));
    };
    let is_spherical = triple(CARTESIAN).is_none();
    let invalid_state = find(if is_spherical { "sphericalInvalidState" } else { "cartesianInvalidState" });
    let (color, normal) = (triple(COLORS), triple(NORMALS));
    let used: Vec<usize> =
        [Some(position), color, normal].into_iter().flatten().flatten().chain(invalid_state).collect();
    let mut own_properties: Vec<(usize, usize)> = Vec::new();
    for field in (0..fields.len()).filter(|field| !used.contains(field)) {
        // The crate drops the prefix of an extension's field if the rest is a standard name, so names can repeat.
        let repeats = names[..field].iter().filter(|&name| *name == names[field]).count();
        let repeats = repeats + usize::from(names[field] == "scan");
        let name = if repeats == 0 { names[field].clone() } else { format!("{}#{}", names[field], repeats + 1) };
        let column = properties.iter().position(|(known, _)| *known == name).unwrap_or(properties.len());
        match properties.get_mut(column) {
            Some((_, known)) => *known = known.union(fields[field]),
            None if column == MOST_FIELDS => return Err(too_many()),
            None => properties.push((name, fields[field])),
        }
        own_properties.push((column, field));
    }
    Ok(ScanPlan {
        number,
        section: cloud.file_offset,
        points: cloud.records,
        pose: pose_of(&cloud.transform.clone().unwrap_or_default())
            .ok_or_else(|| damaged(format!("the pose of scan {number} is not finite")))?,
        fields,
        position,
        is_spherical,
        has_misses: is_spherical || (find("rowIndex").is_some() && find("columnIndex").is_some()),
        invalid_state,
        color,
        invalid_color: find("isColorInvalid"),
        color_limits: color.and_then(|color| color_limits(cloud, color)),
        normal,
        properties: own_properties,
    })
}

/// The field's name in the XML.
fn name_of(record: &Record) -> String {
    match &record.name {
        RecordName::Unknown { namespace, name } if namespace.is_empty() => name.clone(),
        RecordName::Unknown { namespace, name } => format!("{namespace}:{name}"),
        // The crate has no public function for this, but its variants are the names with a capital.
        standard => {
            let mut name = format!("{standard:?}");
            name[..1].make_ascii_lowercase();
            name
        }
    }
}

fn pose_of(Transform { rotation, translation }: &Transform) -> Option<ScanPose> {
    let (w, x, y, z) = (rotation.w, rotation.x, rotation.y, rotation.z);
    let square = w * w + x * x + y * y + z * z;
    // This allows for a quaternion that is not of unit length. One of all zeros means no rotation.
    let s = if square == 0.0 { 0.0 } else { 2.0 / square };
    let axes = [
        [1.0 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)],
        [s * (x * y - w * z), 1.0 - s * (x * x + z * z), s * (y * z + w * x)],
        [s * (x * z + w * y), s * (y * z - w * x), 1.0 - s * (x * x + y * y)],
    ];
    let translation = [translation.x, translation.y, translation.z];
    let is_finite = axes.as_flattened().iter().chain(&translation).all(|value| value.is_finite());
    is_finite.then_some(ScanPose { axes, translation })
}

/// The limits that the scan states, or else the ranges of its colour fields. `None` if neither tells a scale.
fn color_limits(cloud: &PointCloud, fields: [usize; 3]) -> Option<ColorLimits> {
    // A writer that knows no limits gives those of its type.
    let is_scale = |&[low, high]: &[f64; 2]| low < high && high - low <= f64::from(u32::MAX);
    let channel = |channel: usize| {
        let data_type = &cloud.prototype[fields[channel]].data_type;
        let stated = cloud.color_limits.as_ref().and_then(|own| {
            let pairs =
                [(&own.red_min, &own.red_max), (&own.green_min, &own.green_max), (&own.blue_min, &own.blue_max)];
            let value = |limit: &Option<RecordValue>| limit.as_ref()?.to_f64(data_type).ok();
            Some([value(pairs[channel].0)?, value(pairs[channel].1)?])
        });
        stated.filter(is_scale).or(range_of(data_type).filter(is_scale))
    };
    Some([channel(0)?, channel(1)?, channel(2)?])
}

fn range_of(data_type: &RecordDataType) -> Option<[f64; 2]> {
    Some(match *data_type {
        RecordDataType::Single { min, max } => [min?.into(), max?.into()],
        RecordDataType::Double { min, max } => [min?, max?],
        RecordDataType::Integer { min, max } => [min as f64, max as f64],
        RecordDataType::ScaledInteger { min, max, scale, offset } => [min, max].map(|own| own as f64 * scale + offset),
    })
}
