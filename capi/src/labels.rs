//! The objects, groups, materials and smoothing groups that runs of elements belong to.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use objrush::{Elements, Label, Names};

use crate::foreign::{c_string, lend, pointer};
use crate::mesh::objrush_mesh;

/// cbindgen:ignore
pub const OBJRUSH_NONE: usize = usize::MAX;

pub const OBJRUSH_LABEL_OBJECT: u32 = 0;
pub const OBJRUSH_LABEL_GROUP: u32 = 1;
pub const OBJRUSH_LABEL_MATERIAL: u32 = 2;
pub const OBJRUSH_LABEL_SMOOTHING: u32 = 3;

pub const OBJRUSH_FACES: u32 = 0;
pub const OBJRUSH_LINES: u32 = 1;
pub const OBJRUSH_POINTS: u32 = 2;

/// Consecutive elements that share a name.
#[repr(C)]
pub struct objrush_run {
    pub first: usize,
    pub count: usize,
    /// An index into the label's names, and for `OBJRUSH_LABEL_MATERIAL` into the materials; or `OBJRUSH_NONE`.
    pub name: usize,
}

pub fn to_label(label: u32) -> Option<Label> {
    match label {
        OBJRUSH_LABEL_OBJECT => Some(Label::Object),
        OBJRUSH_LABEL_GROUP => Some(Label::Group),
        OBJRUSH_LABEL_MATERIAL => Some(Label::Material),
        OBJRUSH_LABEL_SMOOTHING => Some(Label::Smoothing),
        _ => None,
    }
}

/// The names and runs of a mesh or batch, each made when it is first asked for.
#[derive(Default)]
pub struct LabelCache {
    names: [OnceLock<Vec<CString>>; 4],
    runs: [[OnceLock<Vec<objrush_run>>; 4]; 3],
}

impl LabelCache {
    pub fn runs(&self, all: [Elements; 3], elements: u32, label: u32) -> Option<&[objrush_run]> {
        let runs = match elements {
            OBJRUSH_FACES | OBJRUSH_LINES | OBJRUSH_POINTS => all[elements as usize].runs(to_label(label)?),
            _ => return None,
        };
        let runs = runs.map(|run| objrush_run {
            first: run.elements.start,
            count: run.elements.len(),
            name: run.name.unwrap_or(OBJRUSH_NONE),
        });
        Some(self.runs[elements as usize][label as usize].get_or_init(|| runs.collect()))
    }

    pub fn name<'a>(&self, names: impl FnOnce(Label) -> Names<'a>, label: u32, index: usize) -> Option<&CString> {
        let names = names(to_label(label)?);
        self.names[label as usize].get_or_init(|| names.iter().map(c_string).collect()).get(index)
    }
}

/// `count` runs that cover all the `OBJRUSH_FACES`, `OBJRUSH_LINES` or `OBJRUSH_POINTS`, by one of `OBJRUSH_LABEL_*`.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_runs(
    mesh: Option<&objrush_mesh>,
    elements: u32,
    label: u32,
    count: Option<&mut MaybeUninit<usize>>,
) -> *const objrush_run {
    let runs =
        mesh.and_then(|own| own.labels.runs([own.mesh.faces(), own.mesh.lines(), own.mesh.points()], elements, label));
    lend(runs, count)
}

/// One of a label's names. NULL once `index` is past the last.
#[unsafe(no_mangle)]
pub extern "C" fn objrush_mesh_name(mesh: Option<&objrush_mesh>, label: u32, index: usize) -> *const c_char {
    pointer(mesh.and_then(|own| own.labels.name(|label| own.mesh.names(label), label, index)))
}
