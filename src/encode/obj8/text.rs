//! Spells a document out. Numbers have no exponent, which X-Plane's reader lacks.

use std::ops::Range;

use crate::diagnostics::error::Result;
use crate::obj8::keywords::FLOAT_TABLES;
use crate::obj8::{Command, Document, Statement, Track};
use crate::text::numbers::{push_integer, push_positional};

/// The sections of a file, in order. Each has rows that can be written apart.
#[derive(Clone, Copy)]
pub(crate) enum Obj8Section {
    Header,
    Floats(usize),
    TenIndices,
    SingleIndices,
    Commands,
}

impl Obj8Section {
    pub const ALL: [Self; 7] = [
        Self::Header,
        Self::Floats(0),
        Self::Floats(1),
        Self::Floats(2),
        Self::TenIndices,
        Self::SingleIndices,
        Self::Commands,
    ];
}

impl Document {
    /// The file's text, which reads back as an equal document. [`save`](Self::save) writes it in parallel.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.validate()?;
        let mut out = Vec::new();
        Obj8Section::ALL.into_iter().for_each(|section| self.write_rows(section, 0..self.rows(section), &mut out));
        Ok(out)
    }

    fn floats(&self, table: usize) -> &[f32] {
        match table {
            0 => bytemuck::cast_slice(&self.vertices),
            1 => bytemuck::cast_slice(&self.line_vertices),
            _ => bytemuck::cast_slice(&self.light_points),
        }
    }

    pub(crate) fn rows(&self, section: Obj8Section) -> usize {
        match section {
            Obj8Section::Header | Obj8Section::Commands => 1,
            Obj8Section::Floats(table) => self.floats(table).len() / FLOAT_TABLES[table].1,
            Obj8Section::TenIndices => self.indices.len() / 10,
            Obj8Section::SingleIndices => self.indices.len() % 10,
        }
    }

    pub(crate) fn write_rows(&self, section: Obj8Section, rows: Range<usize>, out: &mut Vec<u8>) {
        let (tens, singles) = self.indices.as_chunks::<10>();
        match section {
            Obj8Section::Header => {
                out.extend_from_slice(b"I\n800\nOBJ\n\n");
                self.properties.iter().for_each(|property| write_statement(property, out));
                let counts =
                    [self.vertices.len(), self.line_vertices.len(), self.light_points.len(), self.indices.len()];
                write_line("POINT_COUNTS", counts.map(|count| count as f64), None, out);
            }
            Obj8Section::Floats(table) => {
                let (keyword, width) = FLOAT_TABLES[table];
                for row in self.floats(table)[rows.start * width..rows.end * width].chunks_exact(width) {
                    out.extend_from_slice(keyword.as_bytes());
                    push_positional(out, row);
                    out.push(b'\n');
                }
            }
            Obj8Section::TenIndices => tens[rows].iter().for_each(|row| write_indices(b"IDX10", row, out)),
            Obj8Section::SingleIndices => singles[rows].iter().for_each(|&index| write_indices(b"IDX", &[index], out)),
            Obj8Section::Commands => {
                for lod in &self.lods {
                    lod.range.into_iter().for_each(|range| write_line("ATTR_LOD", range, None, out));
                    write_commands(&lod.commands, 0, out);
                }
            }
        }
    }
}

fn write_indices(keyword: &[u8], indices: &[u32], out: &mut Vec<u8>) {
    out.extend_from_slice(keyword);
    for &index in indices {
        out.push(b' ');
        push_integer(out, index);
    }
    out.push(b'\n');
}

fn write_statement(statement: &Statement, out: &mut Vec<u8>) {
    let blank: &[u8] = if statement.text().is_empty() { b"" } else { b" " };
    out.extend([statement.keyword().as_bytes(), blank, statement.text(), b"\n"].concat());
}

fn write_line(keyword: &str, numbers: impl IntoIterator<Item = f64>, last: Option<&str>, out: &mut Vec<u8>) {
    let words = [keyword.to_owned()]
        .into_iter()
        .chain(numbers.into_iter().map(|number| number.to_string()))
        .chain(last.map(str::to_owned));
    out.extend(words.collect::<Vec<_>>().join(" ").bytes().chain([b'\n']));
}

/// A transform in its one-line form if it has two keys, else as a table.
fn write_track<T>(
    keyword: &str,
    axis: &[f64],
    track: &Track<T>,
    output: impl Fn(&T) -> Vec<f64>,
    mut line: impl FnMut(&str, &[f64], Option<&str>),
) {
    let dataref = Some(track.dataref.as_deref().unwrap_or("none"));
    if let [a, b] = &track.keys[..] {
        line(keyword, &[axis, &output(&a.output), &output(&b.output), &[a.value, b.value]].concat(), dataref);
    } else {
        line(&format!("{keyword}_begin"), axis, dataref);
        track
            .keys
            .iter()
            .for_each(|key| line(&format!("{keyword}_key"), &[vec![key.value], output(&key.output)].concat(), None));
    }
    track.period.into_iter().for_each(|period| line("ANIM_keyframe_loop", &[period], None));
    if track.keys.len() != 2 {
        line(&format!("{keyword}_end"), &[], None);
    }
}

fn write_commands(commands: &[Command], depth: usize, out: &mut Vec<u8>) {
    let indent = |out: &mut Vec<u8>| out.resize(out.len() + depth.min(16), b'\t');
    let line = |out: &mut Vec<u8>, keyword: &str, numbers: &[f64], last: Option<&str>| {
        indent(out);
        write_line(keyword, numbers.iter().copied(), last, out);
    };
    for command in commands {
        match command {
            Command::Triangles { offset, count } => line(out, "TRIS", &[*offset, *count].map(f64::from), None),
            Command::Lines { offset, count } => line(out, "LINES", &[*offset, *count].map(f64::from), None),
            Command::Lights { offset, count } => line(out, "LIGHTS", &[*offset, *count].map(f64::from), None),
            Command::Attribute(statement) | Command::Item(statement) | Command::Comment(statement) => {
                indent(out);
                write_statement(statement, out);
            }
            Command::Group(inner) => {
                line(out, "ANIM_begin", &[], None);
                write_commands(inner, depth + 1, out);
                line(out, "ANIM_end", &[], None);
            }
            Command::Translate(track) => write_track(
                "ANIM_trans",
                &[],
                track,
                |offset| offset.to_vec(),
                |keyword, numbers, last| line(out, keyword, numbers, last),
            ),
            Command::Rotate { axis, angle } => write_track(
                "ANIM_rotate",
                axis,
                angle,
                |&degrees| vec![degrees],
                |keyword, numbers, last| line(out, keyword, numbers, last),
            ),
            Command::Hide(own) | Command::Show(own) => {
                let keyword = if matches!(command, Command::Hide(_)) { "ANIM_hide" } else { "ANIM_show" };
                line(out, keyword, &own.range, Some(own.dataref.as_deref().unwrap_or("none")));
                own.period.into_iter().for_each(|period| line(out, "ANIM_keyframe_loop", &[period], None));
            }
            Command::Conditional(branches) => {
                for (place, branch) in branches.iter().enumerate() {
                    let test = branch.condition.as_ref().map(|own| if own.negated { "IF NOT" } else { "IF" });
                    let keyword = (place > 0).then_some("ELSE").into_iter().chain(test).collect::<Vec<_>>().join(" ");
                    line(out, &keyword, &[], branch.condition.as_ref().map(|own| own.name.as_str()));
                    write_commands(&branch.commands, depth + 1, out);
                }
                line(out, "ENDIF", &[], None);
            }
        }
    }
}
