//! Builds the tree of commands from the lines outside the tables. It keeps its own stack, so nesting cannot overflow.

use super::tables::whole_number;
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::printable::quoted;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::obj8::document::DEEPEST_NESTING;
use crate::obj8::keywords::{self, KeywordRole};
use crate::obj8::ranges::RangeChecker;
use crate::obj8::{Branch, Command, Condition, Key, Lod, Statement, Track, Visibility};
use crate::text::fields::{split_word, trim, words};
use crate::text::spelling::{self, Spelling};

/// A group or conditional that is still open, with the list of commands that it will be added to.
enum Open {
    Group(Vec<Command>),
    Branch { outer: Vec<Command>, earlier: Vec<Branch>, condition: Option<Condition> },
}

pub(super) struct Assembler<'a> {
    ranges: &'a RangeChecker<'a>,
    warnings: &'a mut Warnings,
    skip_invalid: bool,
    properties: Vec<Statement>,
    lods: Vec<Lod>,
    range: Option<[f64; 2]>,
    commands: Vec<Command>,
    open: Vec<Open>,
    /// The place in `commands` of the latest transform, show or hide, and whether it is a key table that is still open.
    latest: Option<(usize, bool)>,
    in_header: bool,
    line: u64,
}

/// The arguments of a command.
struct CommandArguments<'a> {
    keyword: &'a str,
    words: Vec<&'a [u8]>,
}

fn syntax(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Syntax, message)
}

/// Takes the items without spare capacity, which would add up over millions of short lists.
fn take_fitted<T>(items: &mut Vec<T>) -> Vec<T> {
    items.shrink_to_fit();
    std::mem::take(items)
}

impl CommandArguments<'_> {
    fn read<T: Copy + Default, const N: usize>(
        &self,
        first: usize,
        read: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<[T; N]> {
        let short = || syntax(format!("{} needs {} numbers, but has {}", self.keyword, first + N, self.words.len()));
        let mut values = [T::default(); N];
        for (value, word) in values.iter_mut().zip(self.words.get(first..first + N).ok_or_else(short)?) {
            let bad = || {
                syntax(format!("{} is not a valid number here", quoted(word)))
                    .about_field(String::from_utf8_lossy(word))
            };
            *value = read(word).ok_or_else(bad)?;
        }
        Ok(values)
    }

    fn numbers<const N: usize>(&self, first: usize) -> Result<[f64; N]> {
        self.read(first, |word| {
            spelling::number::<f64>(word)
                .filter(|read| read.0.is_finite() && read.1 == Spelling::Plain)
                .map(|read| read.0)
        })
    }

    fn dataref(&self, place: usize) -> Option<String> {
        keywords::dataref(&String::from_utf8_lossy(self.words.get(place)?)).map(str::to_owned)
    }

    /// A two-key transform, whose optional `v1 v2 dref` start at `place`.
    fn track<T>(&self, outputs: [T; 2], place: usize) -> Result<Track<T>> {
        let values = if self.words.len() > place { self.numbers(place)? } else { [0.0; 2] };
        let keys = values.into_iter().zip(outputs).map(|(value, output)| Key { value, output }).collect();
        Ok(Track { dataref: self.dataref(place + 2), keys, period: None })
    }

    fn condition(&self, first: usize) -> Result<Condition> {
        let negated = self.words.get(first).is_some_and(|word| word == b"NOT");
        let name = self.words.get(first + usize::from(negated)).ok_or_else(|| syntax("IF needs a condition"))?;
        Ok(Condition { name: String::from_utf8_lossy(name).into_owned(), negated })
    }
}

impl<'a> Assembler<'a> {
    pub fn new(ranges: &'a RangeChecker<'a>, warnings: &'a mut Warnings, skip_invalid: bool) -> Self {
        Self {
            ranges,
            warnings,
            skip_invalid,
            properties: Vec::new(),
            lods: Vec::new(),
            range: None,
            commands: Vec::new(),
            open: Vec::new(),
            latest: None,
            in_header: true,
            line: 0,
        }
    }

    pub fn add(&mut self, text: &[u8], line: u64, follows_table: bool) -> Result<()> {
        self.line = line;
        self.in_header &= !follows_table;
        // Reserving what a line can add turns a lack of memory into an error instead of an abort.
        reserve(&mut self.commands, 1)?;
        reserve(&mut self.properties, 1)?;
        reserve(&mut self.lods, 1)?;
        match self.interpret(text) {
            Err(error) if error.kind() == ErrorKind::Limit => Err(error.at_line(line).with_line_text(text)),
            Err(error) if !self.skip_invalid => Err(error.at_line(line).with_line_text(text).skippable()),
            Err(error) => {
                // What follows a dropped transform must not amend the one before it.
                let keyword = split_word(text).0;
                self.latest = self.latest.filter(|_| !keyword.starts_with(b"ANIM_") || keyword.ends_with(b"_key"));
                self.warnings.add(WarningKind::SkippedInvalid, Some(line), || format!("skipped: {}", error.message()));
                Ok(())
            }
            Ok(()) => Ok(()),
        }
    }

    pub fn finish(mut self) -> (Vec<Statement>, Vec<Lod>) {
        self.close_lod();
        (self.properties, self.lods)
    }

    fn deviation(&mut self, message: impl FnOnce() -> String) {
        self.warnings.add(WarningKind::Obj8Deviation, Some(self.line), message);
    }

    fn interpret(&mut self, text: &[u8]) -> Result<()> {
        if text.contains(&0) {
            return Err(syntax("the line has NUL bytes inside it: part of the file may be lost"));
        }
        let (keyword, rest) = match (text, split_word(text)) {
            (_, split) if str::from_utf8(split.0).is_ok() => split,
            ([b'#', ..], _) => text.split_at(1),
            ([b'/', b'/', ..], _) => text.split_at(2),
            (_, split) => split,
        };
        let is_typed = keyword.starts_with(b"ANIM_") || keyword == b"IF" || keyword == b"ELSE";
        let mut names = words(rest).take_while(|word| is_typed && !word.starts_with(b"#")).chain([keyword]);
        if let Some(name) = names.find(|name| str::from_utf8(name).is_err()) {
            self.deviation(|| format!("replaced the bytes of {} that are not UTF-8", quoted(name)));
        }
        let keyword = &*String::from_utf8_lossy(keyword);
        let arguments = CommandArguments {
            keyword,
            words: words(rest).take_while(|word| !word.starts_with(b"#")).take(10).collect(),
        };
        match keyword {
            "POINT_COUNTS" => self.check_counts(&arguments),
            "TRIS" | "LINES" | "LIGHTS" => self.draw(&arguments)?,
            "ATTR_LOD" => self.start_lod(&arguments)?,
            "ANIM_begin" | "ANIM_end" | "IF" | "ELSE" | "ENDIF" => self.nest(&arguments)?,
            _ if self.animate(&arguments)? => {}
            "NORMAL" if trim(rest) == b"METALNESS" => return self.keep(keyword, Some("NORMAL_METALNESS"), b""),
            _ => return self.keep(keyword, keywords::corrected(keyword), rest),
        }
        self.in_header = false;
        Ok(())
    }

    fn check_counts(&mut self, arguments: &CommandArguments) {
        let [vertices, line_vertices, light_points] = self.ranges.lengths;
        let actual = [vertices, line_vertices, light_points, self.ranges.index_count()];
        if arguments.read(0, whole_number).ok().map(|declared| declared.map(|count| count as usize)) != Some(actual) {
            self.deviation(|| format!("POINT_COUNTS differs from the tables, whose sizes are {actual:?}"));
        }
    }

    fn draw(&mut self, arguments: &CommandArguments) -> Result<()> {
        let [offset, count] = arguments.read(0, whole_number)?;
        let (command, unit) = match arguments.keyword {
            "TRIS" => (Command::Triangles { offset, count }, 3),
            "LINES" => (Command::Lines { offset, count }, 2),
            _ => (Command::Lights { offset, count }, 1),
        };
        if let Some(fault) = self.ranges.fault(&command) {
            return Err(Error::new(ErrorKind::Index, fault));
        }
        if count % unit != 0 {
            let message = || format!("the count {count} is not a multiple of {unit}; the remainder is not drawn");
            self.warnings.add(WarningKind::ShortElement, Some(self.line), message);
        }
        self.commands.push(command);
        Ok(())
    }

    fn keep(&mut self, written: &str, corrected: Option<&str>, rest: &[u8]) -> Result<()> {
        if let Some(corrected) = corrected {
            self.deviation(|| format!("read {} as `{corrected}`", quoted(written.as_bytes())));
        }
        let statement = Statement::new(corrected.unwrap_or(written), rest);
        if !statement.is_known() {
            let message = || format!("kept the unknown statement {}", quoted(written.as_bytes()));
            self.warnings.add(WarningKind::UnknownStatement, Some(self.line), message);
        }
        if statement.lacks_position() {
            return Err(syntax(format!("{written} needs a position of three numbers")));
        }
        let in_branch = self.open.iter().any(|open| matches!(open, Open::Branch { .. }));
        let before_commands = self.commands.is_empty() && self.open.is_empty() && self.range.is_none();
        let command = match statement.role() {
            _ if statement.is_comment() && !before_commands => Command::Comment,
            Some(KeywordRole::Item) => Command::Item,
            _ if statement.is_comment()
                || (statement.is_property() && !in_branch)
                || (!statement.is_known() && self.in_header) =>
            {
                self.properties.push(statement);
                return Ok(());
            }
            _ => Command::Attribute,
        };
        self.commands.push(command(statement));
        self.in_header = false;
        Ok(())
    }

    fn start_lod(&mut self, arguments: &CommandArguments) -> Result<()> {
        let range = match arguments.words.len() {
            1 => [self.range.map_or(0.0, |previous| previous[1]), arguments.numbers::<1>(0)?[0]],
            _ => arguments.numbers(0)?,
        };
        if self.open.iter().any(|open| matches!(open, Open::Branch { .. })) {
            return Err(syntax("ATTR_LOD cannot stand inside IF"));
        }
        if arguments.words.len() == 1 {
            self.deviation(|| "read the one number of ATTR_LOD as its far distance".into());
        }
        self.close_lod();
        let only_sets =
            |own: &Command| matches!(own, Command::Attribute(_) | Command::Comment(_) | Command::Conditional(_));
        if self.range.is_none() && !self.lods.iter().flat_map(Lod::all_commands).all(only_sets) {
            self.deviation(|| "what stands before the first ATTR_LOD is drawn with the first level".into());
        }
        self.range = Some(range);
        Ok(())
    }

    fn close_lod(&mut self) {
        while let Some(open) = self.open.pop() {
            self.deviation(|| "closed an ANIM_begin or IF that has no end".into());
            self.close(open);
        }
        if self.range.is_some() || !self.commands.is_empty() {
            let commands = take_fitted(&mut self.commands);
            self.lods.push(Lod { range: self.range, commands });
        }
        self.latest = None;
    }

    fn close(&mut self, open: Open) {
        let inner = take_fitted(&mut self.commands);
        let command;
        (self.commands, command) = match open {
            Open::Group(outer) => (outer, Command::Group(inner)),
            Open::Branch { outer, mut earlier, condition } => {
                earlier.push(Branch { condition, commands: inner });
                (outer, Command::Conditional(take_fitted(&mut earlier)))
            }
        };
        self.commands.push(command);
    }

    fn nest(&mut self, arguments: &CommandArguments) -> Result<()> {
        let depth = self.open.len();
        match (arguments.keyword, self.open.last_mut()) {
            ("ANIM_begin" | "IF", _) if depth == DEEPEST_NESTING => {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("groups and conditionals nest deeper than the limit of {DEEPEST_NESTING}"),
                ));
            }
            ("ANIM_begin", _) => self.open.push(Open::Group(std::mem::take(&mut self.commands))),
            ("IF", _) => {
                let condition = Some(arguments.condition(0)?);
                self.open.push(Open::Branch {
                    outer: std::mem::take(&mut self.commands),
                    earlier: Vec::new(),
                    condition,
                });
            }
            ("ELSE", Some(Open::Branch { earlier, condition: condition @ Some(_), .. })) => {
                let next = arguments
                    .words
                    .first()
                    .is_some_and(|word| word == b"IF")
                    .then(|| arguments.condition(1))
                    .transpose()?;
                earlier.push(Branch {
                    condition: std::mem::replace(condition, next),
                    commands: take_fitted(&mut self.commands),
                });
            }
            ("ANIM_end", Some(Open::Group(_))) | ("ENDIF", Some(Open::Branch { .. })) => {
                let open = self.open.remove(depth - 1);
                self.close(open);
            }
            ("ANIM_end", _) => return Err(syntax("ANIM_end has no ANIM_begin to close")),
            (keyword, _) => return Err(syntax(format!("{keyword} has no IF that is open at this level"))),
        }
        self.latest = None;
        Ok(())
    }

    /// Handles an animation command. Returns false if the keyword is not one.
    fn animate(&mut self, arguments: &CommandArguments) -> Result<bool> {
        let visibility =
            || arguments.numbers(0).map(|range| Visibility { dataref: arguments.dataref(2), range, period: None });
        let command = match arguments.keyword {
            "ANIM_trans" => Command::Translate(arguments.track([arguments.numbers(0)?, arguments.numbers(3)?], 6)?),
            "ANIM_rotate" => {
                Command::Rotate { axis: arguments.numbers(0)?, angle: arguments.track(arguments.numbers(3)?, 5)? }
            }
            "ANIM_trans_begin" => Command::Translate(Track::new(arguments.dataref(0).as_deref(), [])),
            "ANIM_rotate_begin" => {
                Command::Rotate { axis: arguments.numbers(0)?, angle: Track::new(arguments.dataref(3).as_deref(), []) }
            }
            "ANIM_hide" => Command::Hide(visibility()?),
            "ANIM_show" => Command::Show(visibility()?),
            "ANIM_trans_key" | "ANIM_rotate_key" | "ANIM_trans_end" | "ANIM_rotate_end" | "ANIM_keyframe_loop" => {
                self.amend_latest(arguments)?;
                return Ok(true);
            }
            _ => return Ok(false),
        };
        self.latest = Some((self.commands.len(), arguments.keyword.ends_with("_begin")));
        self.commands.push(command);
        Ok(true)
    }

    fn amend_latest(&mut self, arguments: &CommandArguments) -> Result<()> {
        let latest = self.latest.as_mut().map(|(place, is_open)| (&mut self.commands[*place], is_open));
        match (arguments.keyword, latest) {
            ("ANIM_trans_key", Some((Command::Translate(track), true))) => {
                track.keys.push(Key { value: arguments.numbers::<1>(0)?[0], output: arguments.numbers(1)? });
            }
            ("ANIM_rotate_key", Some((Command::Rotate { angle, .. }, true))) => {
                let [value, output] = arguments.numbers(0)?;
                angle.keys.push(Key { value, output });
            }
            ("ANIM_trans_end" | "ANIM_rotate_end", Some((_, is_open @ true))) => *is_open = false,
            (
                "ANIM_keyframe_loop",
                Some((
                    Command::Translate(Track { period, .. }) | Command::Rotate { angle: Track { period, .. }, .. },
                    _,
                )),
            )
            | (
                "ANIM_keyframe_loop",
                Some((Command::Hide(Visibility { period, .. }) | Command::Show(Visibility { period, .. }), _)),
            ) => {
                *period = Some(arguments.numbers::<1>(0)?[0]);
            }
            (keyword, _) if keyword.ends_with("_key") => {
                return Err(syntax(format!("{keyword} stands outside a key table of its kind")));
            }
            (keyword, _) => self.deviation(|| format!("ignored {keyword}, which has nothing to act on")),
        }
        Ok(())
    }
}
