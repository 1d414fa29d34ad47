//! The grammar of MTL.

use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::kernel::spelling::{self, Spelling};
use crate::mesh::Material;
use crate::mesh::material::{Entry, Meaning, canonical};
use crate::text::fields::{offset_in, split_word, trim, trim_padding, trim_start, words};
use crate::text::lines::Cursor;
use crate::text::printable::quoted;
use crate::text::statements::{name_argument, physical_line};

/// Real materials have a few dozen.
const MOST_PROPERTIES: usize = 256;

/// Each map option, with its most arguments, and whether those are numbers.
#[rustfmt::skip]
const MAP_OPTIONS: [(&str, usize, bool); 14] = [
    ("-o", 3, true), ("-s", 3, true), ("-t", 3, true), ("-mm", 2, true),
    ("-bm", 1, true), ("-boost", 1, true), ("-texres", 1, true),
    ("-blendu", 1, false), ("-blendv", 1, false), ("-cc", 1, false), ("-clamp", 1, false),
    ("-imfchan", 1, false), ("-type", 1, false), ("-colorspace", 1, false),
];

/// A material that is being read, and the line of its `Tr`.
struct Open {
    material: Material,
    transparency_line: u64,
}

/// Passes each material of a library to `found`, in file order. A bad line costs only that line.
pub(super) fn read(text: &[u8], warnings: &mut Warnings, mut found: impl FnMut(Material)) -> Result<()> {
    let (mut cursor, mut open) = (Cursor::default(), None::<Open>);
    while cursor.offset < text.len() {
        let (keyword, rest) = split_word(physical_line(text, &mut cursor).0);
        if keyword.starts_with(b"#") || trim_padding(keyword).is_empty() {
            continue;
        }
        let line = u64::from(cursor.line);
        let value = name_argument(text, rest, &mut cursor)?;
        if keyword.eq_ignore_ascii_case(b"newmtl") {
            let next = Open { material: Material::new(value), transparency_line: line };
            open.replace(next).into_iter().for_each(|done| found(done.close(warnings)));
            continue;
        }
        // The text of a line outside any material is not shown: `mtllib` could have named any file.
        let added = open.as_mut().ok_or_else(|| "it comes before any `newmtl`".to_owned());
        if let Err(reason) = added.and_then(|open| open.add(keyword, &value, line, warnings)) {
            warnings.add(WarningKind::MaterialSyntax, Some(line), || format!("skipped a line: {reason}"));
        }
    }
    open.into_iter().for_each(|done| found(done.close(warnings)));
    Ok(())
}

impl Open {
    fn add(
        &mut self,
        written: &[u8],
        text: &[u8],
        line: u64,
        warnings: &mut Warnings,
    ) -> std::result::Result<(), String> {
        let spelled = String::from_utf8_lossy(written);
        let (keyword, meaning) = canonical(&spelled);
        let (value, options) = match meaning {
            Meaning::Unknown => (text.to_vec(), String::new()),
            Meaning::Map => texture(text).ok_or_else(|| format!("{} has no path", quoted(written)))?,
            Meaning::Color | Meaning::Number => {
                let unreadable = || format!("{} is no value for {}", quoted(text), quoted(written));
                let (numbers, has_comma) = numbers(text, meaning).ok_or_else(unreadable)?;
                if has_comma {
                    warnings.add(WarningKind::DecimalComma, Some(line), || "read a comma as a decimal mark".into());
                }
                (numbers.into_bytes(), String::new())
            }
        };
        // A later value replaces an earlier one, but a cube map takes six `refl` lines.
        let entries = &mut self.material.entries;
        let repeatable = meaning == Meaning::Unknown || keyword == "refl";
        entries.retain(|entry| repeatable || entry.keyword != keyword);
        if entries.len() == MOST_PROPERTIES {
            return Err(format!("the material has more properties than the limit of {MOST_PROPERTIES}"));
        }
        entries.push(Entry { keyword: keyword.to_owned(), value, options });
        if keyword == "Tr" {
            self.transparency_line = line;
        }
        Ok(())
    }

    fn close(self, warnings: &mut Warnings) -> Material {
        let mut material = self.material;
        match (material.number("d"), material.number("Tr")) {
            (None, Some(1.0)) => {
                let message = || "read a lone `Tr 1` as opaque, which is how scanning tools mean it".into();
                warnings.add(WarningKind::GuessedOpacity, Some(self.transparency_line), message);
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

/// The numbers of a value in their shortest form, and whether any had a decimal comma.
fn numbers(text: &[u8], meaning: Meaning) -> Option<(String, bool)> {
    let uncommented = text
        .split(|&byte| byte == b'#')
        .next()
        .filter(|before| !before.ends_with(b"1.") || before.len() == text.len())?;
    let fields = words(uncommented).filter(|word| *word != b"-halo").take(4);
    let read: Vec<(f32, Spelling)> = fields.map(spelling::number).collect::<Option<_>>()?;
    let mut values: Vec<String> =
        read.iter().map(|(value, _)| value.is_finite().then(|| value.to_string())).collect::<Option<_>>()?;
    match (meaning, values.len()) {
        (_, 0) | (Meaning::Color, 2) => return None,
        (Meaning::Color, 1) => values = vec![values[0].clone(); 3],
        _ => {}
    }
    Some((values.join(" "), read.iter().any(|&(_, spelling)| spelling == Spelling::DecimalComma)))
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
    let (mut options, text) = (Vec::new(), Some(text).filter(|text| text.len() <= 1 << 16)?);
    let rest = skip_options(text, &mut options);
    let (leading, mut tail) = (options.len(), split_word(rest).1);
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
