//! Turns the statements that name objects, groups, materials and smoothing groups into runs.
//!
//! These four kinds of name are called labels. A run starts at each element whose name differs from the previous
//! element's, so runs do not depend on where the chunks were split. Each part interns its own names and builds its own
//! runs, so the merge handles each distinct name of a part only once.

use crate::diagnostics::error::{Result, reserve};
use crate::mesh::Label;
use crate::mesh::names::{Interner, Names};
use crate::mesh::schema::{NO_NAME, Shape};

/// A statement that sets a label.
struct Event {
    label: Label,
    /// Whether the name is in `copied` instead of the chunk.
    is_copied: bool,
    start: u32,
    length: u32,
    /// The faces, lines and points before it.
    counts: [u32; 3],
    line: u32,
}

/// The names and runs of one label within a part.
#[derive(Default)]
struct LabelTrack {
    names: Interner,
    first_lines: Vec<u32>,
    /// The last name set, if any was.
    last: Option<u64>,
    /// For each shape, the first element and the name of each run. Both count within the part until `make_global`, and
    /// within the file after it.
    runs: [Vec<[u64; 2]>; 3],
    /// From the part's name indices to the file's.
    translation: Vec<u64>,
    joins: [Join; 3],
}

/// How a part's runs join those before them.
#[derive(Clone, Copy, Default)]
struct Join {
    /// The name of a run to add at the part's first element, if a statement in an earlier chunk set a name that no
    /// element has used yet.
    head: Option<u64>,
    /// Whether the first run only repeats the name before it.
    repeats: bool,
    /// The name of the last element before the part.
    initial: u64,
}

#[derive(Default)]
pub(crate) struct PartLabels {
    events: Vec<Event>,
    copied: Vec<u8>,
    tracks: [LabelTrack; 4],
    /// A small hash table from [`short_key`] to the name's index. It pays off because some exporters name a group for
    /// every face.
    recent: Vec<(u128, u64)>,
}

/// Packs a label and a name of 1 to 15 bytes into a number other than 0. `from_name` starts with the name, and must
/// have 16 bytes.
#[inline(always)]
fn short_key(label: Label, from_name: &[u8], length: u32) -> Option<u128> {
    let bytes = u128::from_le_bytes(*from_name.first_chunk().filter(|_| (1..16).contains(&length))?);
    Some(bytes << (128 - 8 * length) | u128::from(length << 2 | label as u32))
}

impl LabelTrack {
    fn index_of(&mut self, name: &[u8], line: u32) -> Result<u64> {
        let index = if name.is_empty() { NO_NAME } else { self.names.intern(name)? as u64 };
        if index == self.first_lines.len() as u64 {
            self.first_lines.push(line);
        }
        Ok(index)
    }
}

/// The name in the form that is stored. An empty name means none, as for `s off` and `s 0`.
fn normal_form(label: Label, name: &[u8]) -> &[u8] {
    let is_off = || [&b"off"[..], b"null"].iter().any(|off| name.eq_ignore_ascii_case(off));
    match label {
        Label::Smoothing if name.iter().all(u8::is_ascii_digit) => {
            &name[name.iter().take_while(|&&digit| digit == b'0').count()..]
        }
        Label::Smoothing if is_off() => &[],
        _ => name,
    }
}

impl PartLabels {
    /// Records a statement whose name is `length` bytes of the chunk from `start` on. `counts` are the faces, lines and
    /// points before it.
    #[inline(always)]
    pub fn note(&mut self, label: Label, start: usize, length: usize, counts: [u32; 3], line: u32) {
        self.events.push(Event { label, is_copied: false, start: start as u32, length: length as u32, counts, line });
    }

    /// Like [`Self::note`], for a name that does not stand in the chunk as one piece.
    pub fn note_copied(&mut self, label: Label, name: &[u8], counts: [u32; 3], line: u32) -> Result<()> {
        let start = self.copied.len() as u32;
        let length = name.len() as u32;
        self.events.push(Event { label, is_copied: true, start, length, counts, line });
        reserve(&mut self.copied, name.len())?;
        self.copied.extend_from_slice(name);
        Ok(())
    }

    pub fn clear(&mut self) {
        self.events.clear();
        self.copied.clear();
        for track in &mut self.tracks {
            track.names.clear();
            track.first_lines.clear();
            track.runs.iter_mut().for_each(Vec::clear);
            track.last = None;
        }
    }

    /// Builds the runs over `totals` faces, lines and points.
    pub fn finalize(&mut self, text: &[u8], totals: [u32; 3]) -> Result<()> {
        self.recent.clear();
        self.recent.resize(if self.events.len() > 64 { 256 } else { 0 }, (0, 0));
        let shapes = if totals[1..] == [0, 0] { 1 } else { 3 };
        for event in &self.events {
            let from_name = &(if event.is_copied { &self.copied } else { text })[event.start as usize..];
            let track = &mut self.tracks[event.label as usize];
            let mut look_up =
                || track.index_of(normal_form(event.label, &from_name[..event.length as usize]), event.line);
            let name = match short_key(event.label, from_name, event.length).filter(|_| !self.recent.is_empty()) {
                Some(key) => {
                    let hash = (key as u64 ^ ((key >> 64) as u64).swap_bytes()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                    let slot = &mut self.recent[(hash >> 56) as usize];
                    if slot.0 != key {
                        *slot = (key, look_up()?);
                    }
                    slot.1
                }
                None => look_up()?,
            };
            track.last = Some(name);
            for shape in (0..shapes).filter(|&shape| event.counts[shape] < totals[shape]) {
                let runs = &mut track.runs[shape];
                let first = u64::from(event.counts[shape]);
                runs.pop_if(|empty| empty[0] == first);
                if runs.last().is_none_or(|last| last[1] != name) {
                    runs.push([first, name]);
                }
            }
        }
        Ok(())
    }

    pub fn runs(&self, shape: Shape, label: Label) -> &[[u64; 2]] {
        &self.tracks[label as usize].runs[shape as usize]
    }

    /// How many runs there will be after [`Self::make_global`].
    pub fn joined_run_count(&self, shape: Shape, label: Label) -> usize {
        let join = self.tracks[label as usize].joins[shape as usize];
        self.runs(shape, label).len() + usize::from(join.head.is_some()) - usize::from(join.repeats)
    }

    pub fn initial_names(&self, shape: Shape) -> [u64; 4] {
        self.tracks.each_ref().map(|track| track.joins[shape as usize].initial)
    }

    /// Renumbers the runs for the whole file, which has `before` faces, lines and points before the part.
    pub fn make_global(&mut self, before: [u64; 3]) {
        for LabelTrack { runs, translation, joins, .. } in &mut self.tracks {
            for ((runs, join), before) in runs.iter_mut().zip(joins).zip(before) {
                runs.iter_mut().for_each(|run| *run = [before + run[0], translate(translation, run[1])]);
                runs.splice(..usize::from(join.repeats), join.head.map(|name| [before, name]));
            }
        }
    }
}

fn translate(translation: &[u64], name: u64) -> u64 {
    if name == NO_NAME { NO_NAME } else { translation[name as usize] }
}

/// The labels of the file so far.
pub(super) struct FileLabels {
    pub names: [Interner; 4],
    /// For each material, the line of its first use and its number of faces.
    pub materials: Vec<(u64, u64)>,
    /// Whether the file has any `s` statement, even `s off`.
    pub states_smoothing: bool,
    /// For each label, the name that the last statement set.
    in_force: [u64; 4],
    /// For each label, the name of the last face, line and point.
    latest: [[u64; 3]; 4],
}

impl Default for FileLabels {
    fn default() -> Self {
        Self {
            names: Default::default(),
            materials: Vec::new(),
            states_smoothing: false,
            in_force: [NO_NAME; 4],
            latest: [[NO_NAME; 3]; 4],
        }
    }
}

impl FileLabels {
    /// Names materials ahead of their use. The first is in force from the start.
    pub fn declare_materials(&mut self, names: &[Vec<u8>]) -> Result<()> {
        for name in names {
            if self.names[Label::Material as usize].intern(name)? == self.materials.len() {
                self.materials.push((1, 0));
                self.in_force[Label::Material as usize] = 0;
            }
        }
        Ok(())
    }

    pub fn views(&self) -> [Names<'_>; 4] {
        self.names.each_ref().map(Interner::names)
    }

    /// Appends a part that has `totals` faces, lines and points, and that `lines` lines precede.
    pub fn append(&mut self, part: &mut PartLabels, totals: [u64; 3], lines: u64) -> Result<()> {
        self.states_smoothing |= part.tracks[Label::Smoothing as usize].last.is_some();
        for (label, track) in part.tracks.iter_mut().enumerate() {
            track.translation.clear();
            for (name, &line) in track.names.names().iter().zip(&track.first_lines) {
                let index = self.names[label].intern(name)?;
                track.translation.push(index as u64);
                if label == Label::Material as usize && index == self.materials.len() {
                    reserve(&mut self.materials, 1)?;
                    self.materials.push((lines + u64::from(line), 0));
                }
            }
            let global = |run: &[u64; 2]| translate(&track.translation, run[1]);
            for (shape, runs) in track.runs.iter().enumerate() {
                let initial = self.latest[label][shape];
                let inherits = totals[shape] > 0 && runs.first().is_none_or(|first| first[0] > 0);
                let opening = if inherits { self.in_force[label] } else { initial };
                let repeats = runs.first().map(global) == Some(opening);
                track.joins[shape] = Join { head: (opening != initial).then_some(opening), repeats, initial };
                self.latest[label][shape] = runs.last().map_or(opening, global);
            }
            if label == Label::Material as usize {
                let runs = track.runs[Shape::Face as usize].iter().map(|run| (run[0], global(run)));
                let mut end = totals[Shape::Face as usize];
                for (first, name) in runs.rev().chain([(0, self.in_force[label])]) {
                    if name != NO_NAME {
                        self.materials[name as usize].1 += end - first;
                    }
                    end = first;
                }
            }
            self.in_force[label] = track.last.map_or(self.in_force[label], |name| translate(&track.translation, name));
        }
        Ok(())
    }
}
