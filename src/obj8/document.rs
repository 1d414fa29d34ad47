//! The document: properties, tables, and the commands of each level of detail.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};

use super::{Statement, Table, Track, Visibility};
use crate::diagnostics::warning::Warning;
use crate::mesh::origin;

/// The most groups and conditionals that can be open at once. Real files reach about a dozen.
pub(crate) const DEEPEST_NESTING: usize = 256;

/// A `VT` record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Vertex {
    /// The position in metres: +X is right, +Y up and +Z aft.
    pub position: [f32; 3],
    /// The normal as the file has it, which need not have unit length.
    pub normal: [f32; 3],
    /// The texture coordinates, measured from the image's bottom left.
    pub texcoord: [f32; 2],
}

/// A `VLINE` or `VLIGHT` record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct ColoredPoint {
    /// The position in metres.
    pub position: [f32; 3],
    /// Red, green and blue, from 0 to 1. A light may have other values, which are codes for how it flashes.
    pub color: [f32; 3],
}

// Deriving these traits would add five dependencies to the library.
#[allow(unsafe_code)]
const _: () = {
    assert!(size_of::<Vertex>() == 8 * 4 && size_of::<ColoredPoint>() == 6 * 4);
    // SAFETY: it is `repr(C)` and all f32, for which any bits are valid, and its size leaves no room for padding.
    unsafe impl Pod for Vertex {}
    // SAFETY: all-zero bits are a valid f32.
    unsafe impl Zeroable for Vertex {}
    // SAFETY: it is `repr(C)` and all f32, for which any bits are valid, and its size leaves no room for padding.
    unsafe impl Pod for ColoredPoint {}
    // SAFETY: all-zero bits are a valid f32.
    unsafe impl Zeroable for ColoredPoint {}
};

/// One step of drawing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Command {
    /// `TRIS`: a range of the indices, each three a clockwise triangle of vertices.
    Triangles {
        /// The first entry.
        offset: u32,
        /// The number of entries.
        count: u32,
    },
    /// `LINES`: a range of the indices, each two a segment of line vertices.
    Lines {
        /// The first entry.
        offset: u32,
        /// The number of entries.
        count: u32,
    },
    /// `LIGHTS`: a range of the light points themselves, not of the indices.
    Lights {
        /// The first entry.
        offset: u32,
        /// The number of entries.
        count: u32,
    },
    /// A change to the attribute state, a statement that is not known, or a property inside a conditional.
    Attribute(Statement),
    /// A light, smoke puff, emitter, magnet, landing gear or `TRIS_break`. Animation moves it, but attributes do not
    /// affect it.
    Item(Statement),
    /// A comment line.
    Comment(Statement),
    /// `ANIM_begin` to `ANIM_end`, which restores the transform and the visibility, but not the attributes.
    Group(Vec<Command>),
    /// Moves what follows in its group.
    Translate(Track<[f64; 3]>),
    /// Turns what follows in its group.
    Rotate {
        /// The axis, by the right-hand rule. Its length does not matter.
        axis: [f64; 3],
        /// The angle in degrees.
        angle: Track<f64>,
    },
    /// Hides what follows in its group, while the dataref is in range.
    Hide(Visibility),
    /// Shows what follows in its group, while the dataref is in range.
    Show(Visibility),
    /// `IF` to `ENDIF`. The first branch whose condition holds is taken.
    Conditional(Vec<Branch>),
}

/// A rendering setting that a branch depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// The setting's name, such as `GLOBAL_LIGHTING`.
    pub name: String,
    /// Whether `NOT` stands before it.
    pub negated: bool,
}

/// One arm of a conditional.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// When the branch is taken, or `None` for a closing `ELSE`.
    pub condition: Option<Condition>,
    /// The commands in drawing order.
    pub commands: Vec<Command>,
}

/// A level of detail.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Lod {
    /// The near and far distances from `ATTR_LOD`, in metres.
    ///
    /// Only the first level can have none. It is then either the whole of a file without `ATTR_LOD`, or the commands
    /// before the first `ATTR_LOD`, which are drawn with that level.
    pub range: Option<[f64; 2]>,
    /// The commands in drawing order. Each level starts with the default attributes.
    pub commands: Vec<Command>,
}

impl Lod {
    /// A level that is drawn from `range[0]` up to `range[1]`, or at any distance.
    pub fn new(range: Option<[f64; 2]>, commands: Vec<Command>) -> Self {
        Self { range, commands }
    }
}

/// An OBJ8 file. Its fields can be changed freely: posing and writing check them first.
///
/// ```
/// use objrush::obj8::{Command, Document, Lod, Statement, Vertex};
///
/// let corner = |x, y| Vertex { position: [x, y, 0.0], normal: [0.0, 0.0, 1.0], texcoord: [x, y] };
/// let mut sign = Document::new();
/// sign.properties.push(Statement::new("TEXTURE", "sign.png"));
/// sign.vertices = vec![corner(0.0, 0.0), corner(0.0, 1.0), corner(1.0, 0.0)].into();
/// sign.indices = vec![0, 1, 2].into();
/// sign.lods.push(Lod::new(None, vec![Command::Triangles { offset: 0, count: 3 }]));
///
/// let text = sign.to_bytes()?;
/// assert_eq!(Document::load(objrush::Source::bytes(&text))?, sign);
/// # Ok::<(), objrush::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Document {
    /// Textures and other global properties, with the header's comments and unknown lines, in file order.
    pub properties: Vec<Statement>,
    /// The `VT` records: the vertices of triangles.
    pub vertices: Table<Vertex>,
    /// The `VLINE` records: the vertices of lines.
    pub line_vertices: Table<ColoredPoint>,
    /// The `VLIGHT` records.
    pub light_points: Table<ColoredPoint>,
    /// The entries of `IDX` and `IDX10`, which triangles and lines share.
    pub indices: Table<u32>,
    /// The levels of detail, in file order.
    pub lods: Vec<Lod>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) assets: crate::assets::Resolver,
}

impl Document {
    /// An empty document.
    pub fn new() -> Self {
        Self::default()
    }

    /// The warnings from reading the file.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Every command of every level, group and branch, in file order.
    pub fn commands(&self) -> impl Iterator<Item = &Command> {
        self.lods.iter().flat_map(Lod::all_commands)
    }

    /// The last global property with this keyword.
    pub fn property(&self, keyword: &str) -> Option<&Statement> {
        self.properties.iter().rfind(|property| property.keyword() == keyword)
    }

    /// Each texture's keyword and path.
    pub fn textures(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let conditional =
            self.commands().filter_map(|command| if let Command::Attribute(own) = command { Some(own) } else { None });
        self.properties
            .iter()
            .chain(conditional)
            .filter_map(|property| Some((property.keyword(), property.texture_path()?)))
    }

    /// The datarefs that anything in the file names, sorted.
    pub fn datarefs(&self) -> Vec<&str> {
        let mut names: BTreeSet<&str> = self.properties.iter().flat_map(Statement::datarefs).collect();
        for command in self.commands() {
            match command {
                Command::Attribute(statement) | Command::Item(statement) => names.extend(statement.datarefs()),
                Command::Translate(Track { dataref, .. }) | Command::Rotate { angle: Track { dataref, .. }, .. } => {
                    names.extend(dataref.as_deref())
                }
                Command::Hide(visibility) | Command::Show(visibility) => names.extend(visibility.dataref.as_deref()),
                _ => {}
            }
        }
        names.into_iter().collect()
    }

    /// Gives each texture the path that `moved` has for it, if any.
    pub(crate) fn move_textures(&mut self, moved: &impl Fn(&[u8]) -> Option<Vec<u8>>) {
        self.properties.iter_mut().for_each(|property| property.move_texture(moved));
        let mut lists: Vec<&mut Vec<Command>> = self.lods.iter_mut().map(|lod| &mut lod.commands).collect();
        while let Some(commands) = lists.pop() {
            for command in commands {
                match command {
                    Command::Attribute(statement) => statement.move_texture(moved),
                    Command::Group(inner) => lists.push(inner),
                    Command::Conditional(branches) => lists.extend(branches.iter_mut().map(|own| &mut own.commands)),
                    _ => {}
                }
            }
        }
    }

    /// The origin that this crate subtracted from the positions when it wrote the file, as recorded in a comment.
    pub(crate) fn origin(&self) -> Option<[f64; 3]> {
        self.properties.iter().filter(|own| own.keyword() == "#").find_map(|own| origin::recorded(own.text()))
    }

    pub(crate) fn tests_condition(&self, name: &str) -> bool {
        let tests = |branch: &Branch| branch.condition.as_ref().is_some_and(|condition| condition.name == name);
        self.commands().any(|command| matches!(command, Command::Conditional(branches) if branches.iter().any(tests)))
    }

    /// The levels that appear in a written file: those with a range or a command.
    pub(crate) fn written_lods(&self) -> impl Iterator<Item = &Lod> {
        self.lods.iter().filter(|lod| lod.range.is_some() || !lod.commands.is_empty())
    }
}

impl Lod {
    /// Every command, those of groups and branches too, in file order.
    pub fn all_commands(&self) -> impl Iterator<Item = &Command> {
        let mut open = vec![self.commands.iter()];
        std::iter::from_fn(move || {
            let command = loop {
                match open.last_mut()?.next() {
                    Some(command) => break command,
                    None => open.pop(),
                };
            };
            match command {
                Command::Group(commands) => open.push(commands.iter()),
                Command::Conditional(branches) => {
                    open.extend(branches.iter().rev().map(|branch| branch.commands.iter()))
                }
                _ => {}
            }
            Some(command)
        })
    }
}

/// Warnings and the folder of the file are not compared.
impl PartialEq for Document {
    fn eq(&self, other: &Self) -> bool {
        (self.properties == other.properties && self.written_lods().eq(other.written_lods()))
            && (self.vertices == other.vertices && self.indices == other.indices)
            && (self.line_vertices == other.line_vertices && self.light_points == other.light_points)
    }
}
