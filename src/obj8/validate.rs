//! Checks a document that the caller may have changed.

use super::document::DEEPEST_NESTING;
use super::keywords::{self, KeywordRole};
use super::ranges::RangeChecker;
use super::{Command, Document, Key, Statement};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::Context;

/// Keywords that the reader turns into tables or structure. A [`Statement`] cannot have one of them.
#[rustfmt::skip]
const STRUCTURAL: [&str; 26] = [
    "VT", "VLINE", "VLIGHT", "IDX", "IDX10", "POINT_COUNTS", "TRIS", "LINES", "LIGHTS", "ATTR_LOD", "IF", "ELSE", "ENDIF",
    "ANIM_begin", "ANIM_end", "ANIM_trans", "ANIM_rotate", "ANIM_hide", "ANIM_show", "ANIM_keyframe_loop",
    "ANIM_trans_begin", "ANIM_trans_key", "ANIM_trans_end", "ANIM_rotate_begin", "ANIM_rotate_key", "ANIM_rotate_end",
];

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(invalid(&fault())) }
}

fn invalid(fault: &str) -> Error {
    Error::invalid(format!("the document is invalid: {fault}"))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && !text.contains([' ', '\t', '\r', '\n', '\0'])
}

/// `fits` is whether the reader would put the statement where it is.
fn check_statement(statement: &Statement, fits: bool) -> Result<()> {
    let keyword = statement.keyword();
    let shown = || quoted(keyword.as_bytes());
    let is_one_line = is_word(keyword) && !statement.text().iter().any(|byte| b"\r\n\0".contains(byte));
    require(is_one_line, || format!("the statement {} is not one line", shown()))?;
    require(!STRUCTURAL.contains(&keyword) && keywords::corrected(keyword).is_none(), || {
        format!("{} cannot be a statement's keyword", shown())
    })?;
    require(!statement.lacks_position(), || format!("{} needs a position", shown()))?;
    require(fits, || format!("{} does not belong where it is", shown()))
}

fn check_animation(dataref: Option<&str>, mut numbers: impl Iterator<Item = f64>) -> Result<()> {
    let is_name = |name: &str| is_word(name) && !name.starts_with('#') && keywords::dataref(name).is_some();
    require(dataref.is_none_or(is_name), || {
        format!("{} is not a valid dataref name", quoted(dataref.unwrap_or_default().as_bytes()))
    })?;
    require(numbers.all(f64::is_finite), || "an animation has a number that is not finite".into())
}

fn check_commands(commands: &[Command], ranges: &RangeChecker, depth: usize, in_branch: bool) -> Result<()> {
    require(depth <= DEEPEST_NESTING, || format!("it nests deeper than the limit of {DEEPEST_NESTING}"))?;
    commands.iter().try_for_each(|command| match command {
        Command::Attribute(own) => check_statement(
            own,
            !own.is_comment() && own.role() != Some(KeywordRole::Item) && (in_branch || !own.is_property()),
        ),
        Command::Item(own) => check_statement(own, own.role() == Some(KeywordRole::Item)),
        Command::Comment(own) => check_statement(own, own.is_comment()),
        Command::Group(inner) => check_commands(inner, ranges, depth + 1, in_branch),
        Command::Translate(track) => {
            let numbers = track.keys.iter().flat_map(|&Key { value, output: [x, y, z] }| [value, x, y, z]);
            check_animation(track.dataref.as_deref(), numbers.chain(track.period))
        }
        Command::Rotate { axis, angle } => check_animation(
            angle.dataref.as_deref(),
            angle.keys.iter().flat_map(|key| [key.value, key.output]).chain(*axis).chain(angle.period),
        ),
        Command::Hide(own) | Command::Show(own) => {
            check_animation(own.dataref.as_deref(), own.range.into_iter().chain(own.period))
        }
        Command::Conditional(branches) => {
            require(!branches.is_empty(), || "a conditional has no branch".into())?;
            branches.iter().enumerate().try_for_each(|(place, branch)| {
                let is_valid = match &branch.condition {
                    Some(condition) => {
                        is_word(&condition.name)
                            && !condition.name.starts_with('#')
                            && (condition.negated || condition.name != "NOT")
                    }
                    None => place > 0 && place == branches.len() - 1,
                };
                require(is_valid, || "each branch needs a one-word condition, except a closing ELSE".into())?;
                check_commands(&branch.commands, ranges, depth + 1, true)
            })
        }
        _ => match ranges.fault(command) {
            Some(fault) => Err(invalid(&fault)),
            None => Ok(()),
        },
    })
}

impl Document {
    /// Checks that every range lies within its table, and that the document would be read back unchanged if it were
    /// written.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Invalid`](crate::ErrorKind::Invalid), with a message that names the first fault.
    pub fn validate(&self) -> Result<()> {
        self.validate_with(&Context::default())
    }

    pub(crate) fn validate_with(&self, context: &Context) -> Result<()> {
        let ranges = RangeChecker::new(self, context)?;
        self.properties.iter().try_for_each(|own| check_statement(own, own.is_property() || own.role().is_none()))?;
        self.written_lods().enumerate().try_for_each(|(place, lod)| {
            let is_valid = lod.range.map_or(place == 0, |range| range.iter().all(|distance| distance.is_finite()));
            require(is_valid, || "each level but the first needs a finite range".into())?;
            let starts_with_comment = lod.range.is_none() && matches!(lod.commands[0], Command::Comment(_));
            require(!starts_with_comment, || "a comment before the first command belongs in the properties".into())?;
            check_commands(&lod.commands, &ranges, 0, false)
        })
    }
}
