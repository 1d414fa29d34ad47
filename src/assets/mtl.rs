//! The grammar of MTL.

use std::io::Read;

use crate::diagnostics::error::{Error, Result, reserve};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::mesh::Material;
use crate::mesh::material::{Entry, Meaning, canonical};
use crate::text::fields::{offset_in, split_word, trim, trim_end, trim_padding, trim_start, words};
use crate::text::lines::{Cursor, line_around};
use crate::text::spelling::{self, Spelling};
use crate::text::statements::{name_argument, physical_line};

/// The most properties of one material. Real materials have a few dozen.
const MOST_PROPERTIES: usize = 256;

/// Each map option, with its most arguments, and whether those are numbers.
#[rustfmt::skip]
const MAP_OPTIONS: [(&str, usize, bool); 14] = [
    ("-o", 3, true), ("-s", 3, true), ("-t", 3, true), ("-mm", 2, true),
    ("-bm", 1, true), ("-boost", 1, true), ("-texres", 1, true),
    ("-blendu", 1, false), ("-blendv", 1, false), ("-cc", 1, false), ("-clamp", 1, false),
    ("-imfchan", 1, false), ("-type", 1, false), ("-colorspace", 1, false),
];

/// A library is read this much at a time.
const BLOCK_BYTES: usize = 1 << 20;

/// A material that is being read.
struct PartialMaterial {
    name: Vec<u8>,
    /// The keyword, value and options of each property.
    entries: Vec<(String, Vec<u8>, String)>,
    line: u64,
    transparency_line: u64,
}

/// Passes each material of a library to `found` with its line, in file order. A bad line costs only that line.
///
/// `mtllib` can name any file near the model. Unless `is_mtl` says that it is named as a library is, it may be somebody's
/// notes, so a line that is no known statement is neither kept nor quoted.
pub(super) fn read(
    mut library: impl Read,
    is_mtl: bool,
    warnings: &mut Warnings,
    mut found: impl FnMut(Material, u64, &mut Warnings) -> Result<()>,
) -> Result<()> {
    let mut finish = |open: Option<PartialMaterial>, warnings: &mut Warnings| {
        open.map_or(Ok(()), |open| found(open.close(warnings), open.line, warnings))
    };
    let mut buffer = Vec::new();
    let mut cursor = Cursor::default();
    let mut open = None;
    loop {
        // Doubling keeps the search for a statement's end linear.
        let wanted = BLOCK_BYTES.max(buffer.len());
        reserve(&mut buffer, wanted)?;
        let read = library.by_ref().take(wanted as u64).read_to_end(&mut buffer);
        let is_last = read.map_err(|error| Error::io("read it", error))? < wanted;
        let text = if is_last { &buffer[..] } else { whole_statements(&buffer) };
        while cursor.offset < text.len() {
            let (keyword, rest) = split_word(physical_line(text, &mut cursor).0);
            if keyword.starts_with(b"#") || trim_padding(keyword).is_empty() {
                continue;
            }
            let line = u64::from(cursor.line);
            let value = name_argument(text, rest, &mut cursor)?;
            if keyword.eq_ignore_ascii_case(b"newmtl") {
                let next =
                    PartialMaterial { name: value.into_owned(), entries: Vec::new(), line, transparency_line: line };
                finish(open.replace(next), warnings)?;
                continue;
            }
            let is_unknown = || canonical(&String::from_utf8_lossy(keyword)).1 == Meaning::Unknown;
            let added = match &mut open {
                None => Err("it comes before any `newmtl`".to_owned()),
                Some(open) if is_mtl => open.add(keyword, &value, line, warnings),
                Some(_) if is_unknown() => {
                    Err("it is no known statement, and the file's name does not end in .mtl".into())
                }
                Some(open) => open.add(keyword, &value, line, warnings).map_err(|_| "its value is not valid".into()),
            };
            if let Err(reason) = added {
                warnings.add(WarningKind::MaterialSyntax, Some(line), || format!("skipped a line: {reason}"));
            }
        }
        if is_last {
            return finish(open, warnings);
        }
        buffer.drain(..std::mem::take(&mut cursor.offset));
    }
}

/// The text up to its last line feed that no continuation mark stands before.
fn whole_statements(text: &[u8]) -> &[u8] {
    let is_final = |&end: &usize| {
        let content = text[..end].strip_suffix(b"\r").unwrap_or(&text[..end]);
        !trim_end(line_around(text, content.len()).0).ends_with(b"\\")
    };
    &text[..memchr::memrchr_iter(b'\n', text).find(is_final).map_or(0, |end| end + 1)]
}

impl PartialMaterial {
    fn add(
        &mut self,
        written: &[u8],
        text: &[u8],
        line: u64,
        warnings: &mut Warnings,
    ) -> std::result::Result<(), String> {
        let spelled = String::from_utf8_lossy(written);
        let (keyword, meaning) = canonical(&spelled);
        let form = split_word(text).0.to_ascii_lowercase();
        let mut has_comma = false;
        let (value, options) = match meaning {
            Meaning::Unknown => (text.to_vec(), String::new()),
            Meaning::Map => {
                let (path, options) = texture(text).ok_or_else(|| format!("{} has no path", quoted(written)))?;
                has_comma = options.contains(',');
                (path, options.replace(',', "."))
            }
            Meaning::Color if form == b"spectral" => {
                return Err(format!("{} is given as a spectrum, which is not supported", quoted(written)));
            }
            Meaning::Number if form == b"-halo" => {
                return Err("a halo, whose opacity depends on the view, is not supported".into());
            }
            Meaning::Color | Meaning::Number => {
                let unreadable = || format!("{} is no value for {}", quoted(text), quoted(written));
                let is_xyz = meaning == Meaning::Color && form == b"xyz";
                let mut values = numbers(if is_xyz { split_word(text).1 } else { text }, meaning, &mut has_comma);
                if is_xyz {
                    values = values.map(|xyz| from_xyz(&xyz));
                }
                let shortest: Vec<String> = values.ok_or_else(unreadable)?.iter().map(f32::to_string).collect();
                (shortest.join(" ").into_bytes(), String::new())
            }
        };
        if has_comma {
            warnings.add(WarningKind::DecimalComma, Some(line), || "read a comma as a decimal mark".into());
        }
        // A later value replaces an earlier one, but a cube map takes six `refl` lines.
        let repeatable = meaning == Meaning::Unknown || keyword == "refl";
        self.entries.retain(|(own, ..)| repeatable || own != keyword);
        if self.entries.len() == MOST_PROPERTIES {
            return Err(format!("the material has more properties than the limit of {MOST_PROPERTIES}"));
        }
        self.entries.push((keyword.to_owned(), value, options));
        if keyword == "Tr" {
            self.transparency_line = line;
        }
        Ok(())
    }

    fn close(&self, warnings: &mut Warnings) -> Material {
        let entries = self.entries.iter().map(|(keyword, value, options)| Entry { keyword, value, options });
        let mut material = Material::from_parts(&self.name, b"", entries);
        match (material.number("d"), material.number("Tr")) {
            (None, Some(1.0)) => {
                // An untinted texture is what those tools write, so then nothing is in doubt.
                let is_tinted = material.color("Kd").is_some_and(|[red, green, blue]| red != green || green != blue);
                if is_tinted || material.map("map_Kd").is_none() {
                    let message = || "read a lone `Tr 1` as opaque, which is how scanning tools mean it".into();
                    warnings.add(WarningKind::GuessedOpacity, Some(self.transparency_line), message);
                }
                material = material.with_number("d", 1.0);
            }
            (None, Some(transparency)) => material = material.with_number("d", 1.0 - transparency),
            _ => {}
        }
        if material.map("map_Kd").is_some() && material.color("Kd").is_none() {
            material = material.with_color("Kd", [1.0; 3]);
        }
        material
    }
}

/// The numbers of a value. A colour has at least three.
fn numbers(text: &[u8], meaning: Meaning, has_comma: &mut bool) -> Option<Vec<f32>> {
    let uncommented = text
        .split(|&byte| byte == b'#')
        .next()
        .filter(|before| !before.ends_with(b"1.") || before.len() == text.len())?;
    let number = |word: &[u8]| {
        let (value, spelling) = spelling::number::<f32>(word)?;
        *has_comma |= spelling == Spelling::DecimalComma;
        value.is_finite().then_some(value)
    };
    let values: Vec<f32> = words(uncommented).take(4).map(number).collect::<Option<_>>()?;
    match (meaning, values.len()) {
        (_, 0) | (Meaning::Color, 2) => None,
        (Meaning::Color, 1) => Some(vec![values[0]; 3]),
        _ => Some(values),
    }
}

/// From CIE XYZ to the linear primaries of sRGB. MTL's white is 1 1 1, so that is scaled to D65 first.
fn from_xyz(xyz: &[f32]) -> Vec<f32> {
    const D65: [f64; 3] = [0.95047, 1.0, 1.08883];
    const TO_RGB: [[f64; 3]; 3] =
        [[3.2404542, -1.5371385, -0.4985314], [-0.969266, 1.8760108, 0.041556], [0.0556434, -0.2040259, 1.0572252]];
    let channel = |row: &[f64; 3]| (0..3).map(|axis| row[axis] * D65[axis] * f64::from(xyz[axis])).sum::<f64>();
    TO_RGB.iter().map(|row| ((channel(row) * 1e4).round() / 1e4).clamp(0.0, f32::MAX.into()) as f32).collect()
}

/// Passes over the options that `text` starts with, adding their words to `options`.
fn skip_options<'a>(mut text: &'a [u8], options: &mut Vec<&'a [u8]>) -> &'a [u8] {
    loop {
        let (name, rest) = split_word(text);
        let known = MAP_OPTIONS.iter().find(|(known, ..)| name.eq_ignore_ascii_case(known.as_bytes()));
        let Some(&(_, most, numeric)) = known else { return trim_start(text) };
        let arguments: Vec<&[u8]> =
            words(rest).take(most).take_while(|word| !numeric || spelling::number::<f32>(word).is_some()).collect();
        let Some(last) = arguments.last() else { return trim_start(text) };
        text = &rest[offset_in(rest, last) + last.len()..];
        options.push(name);
        options.extend(arguments);
    }
}

/// The path of a map statement, and its options, which may stand on either side of it.
fn texture(text: &[u8]) -> Option<(Vec<u8>, String)> {
    // No real statement is longer than a path can be.
    let text = Some(text).filter(|text| text.len() <= 1 << 16)?;
    let mut options = Vec::new();
    let rest = skip_options(text, &mut options);
    let leading = options.len();
    let mut tail = split_word(rest).1;
    while !trim(tail).is_empty() {
        let after = skip_options(tail, &mut options);
        if after.is_empty() {
            break;
        }
        options.truncate(leading);
        tail = split_word(after).1;
    }
    let path = trim(&rest[..rest.len() - tail.len()]);
    (!path.is_empty()).then(|| (path.to_vec(), String::from_utf8_lossy(&options.join(&b' ')).into_owned()))
}
