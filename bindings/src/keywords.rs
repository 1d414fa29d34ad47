//! The one table of keywords. A keyword is spelt like the method of [`Options`] that it calls.

use objrush::{
    Attribute, Backend, Bounds, ColorScale, InputFormat, Io, Nodes, Options, Origin, Precision, TextureFormat, Up,
};

use crate::argument::{AUTO, Argument, Refusal, names, names_with_auto};
use crate::calls::Call::{self, Compute, Convert, Derive, Draw, Load, Preview, Read, Reshape, Save};

/// An option that can be set by name.
pub struct Keyword {
    /// Its name, in snake case.
    pub name: &'static str,
    pub(crate) scope: Scope,
    /// False if it changes only how the work is done, and never an output.
    pub can_change_output: bool,
    words: fn() -> Vec<&'static str>,
    /// `None` if JSON cannot hold the value, so that each package sets it in its own way.
    set: Option<Setter>,
}

type Setter = fn(Options, Argument) -> Result<Options, Refusal>;

/// The calls that obey a keyword, and how a refusal describes them.
pub(crate) struct Scope {
    pub calls: &'static [Call],
    pub purpose: &'static str,
}

const ANY: Scope =
    Scope { calls: &[Read, Load, Preview, Convert, Reshape, Save, Draw, Derive, Compute], purpose: "any call" };
const SPILLING: Scope = Scope {
    calls: &[Read, Load, Preview, Convert, Reshape, Save, Draw, Derive],
    purpose: "calls that can use temporary files",
};
const WARNING: Scope =
    Scope { calls: &[Read, Load, Preview, Convert, Reshape, Save, Draw], purpose: "calls that can warn" };
const READING: Scope = Scope { calls: &[Read, Load, Preview, Convert], purpose: "reading a file" };
const STORING: Scope =
    Scope { calls: &[Read, Load, Preview, Convert, Reshape, Save], purpose: "reading, reshaping and saving" };
/// Reading and drawing let these pass here, and then refuse them with [`Options::check_no_steps`], which says why.
const RESHAPING: Scope = Scope { calls: &[Read, Load, Preview, Convert, Reshape, Save, Draw], purpose: "reshaping" };
const ORIENTING: Scope =
    Scope { calls: &[Load, Preview, Convert, Reshape, Save, Draw], purpose: "reshaping and drawing" };
const TEXTURING: Scope = Scope { calls: &[Load, Convert, Reshape, Save], purpose: "cropping and simplifying" };
const WRITING: Scope = Scope { calls: &[Convert, Save], purpose: "writing a mesh" };

/// The setter if this crate has the Cargo feature, and otherwise one that refuses the keyword.
macro_rules! with_feature {
    ($feature:literal, $set:expr) => {{
        #[cfg(feature = $feature)]
        let set: Setter = $set;
        #[cfg(not(feature = $feature))]
        let set: Setter = |_, value| Err(value.needs_feature($feature));
        set
    }};
}

/// Every keyword. A new row reaches all three packages. Its type goes into `python/objrush/_options.py`, and for a
/// keyword that a load obeys, into `js/src/types.ts`.
#[rustfmt::skip]
pub const KEYWORDS: &[Keyword] = &[
    Keyword::new("threads", ANY, |options, value| Ok(options.threads(value.count()?))).same_output(),
    Keyword::set_by_package("progress", ANY).same_output(),
    Keyword::new("memory", SPILLING, |options, value| Ok(options.memory(value.count()?))),
    Keyword::set_by_package("scratch", SPILLING).same_output(),
    Keyword::new("strict", WARNING, |options, value| Ok(options.strict(value.flag()?))),
    Keyword::new("backend", READING, |options, value| Ok(options.backend(value.named()?)))
        .one_of(names::<Backend>).same_output(),
    Keyword::new("io", READING, |options, value| Ok(options.io(value.named()?))).one_of(names::<Io>).same_output(),
    Keyword::new("chunk_size", READING, |options, value| Ok(options.chunk_size(value.count()?))).same_output(),
    Keyword::new("color_scale", READING, color_scale).one_of(names_with_auto::<ColorScale>),
    Keyword::new("skip_invalid", READING, |options, value| Ok(options.skip_invalid(value.flag()?))),
    Keyword::new("memory_limit", READING, |options, value| Ok(options.memory_limit(value.count()?))),
    Keyword::new("lod", READING, lod),
    Keyword::new("datarefs", READING, datarefs),
    Keyword::new("conditions", READING, conditions),
    Keyword::new("input_format", READING, |options, value| Ok(options.input_format(value.named()?)))
        .one_of(names::<InputFormat>),
    Keyword::new("entry", READING, |options, value| Ok(options.entry(value.text()?))),
    Keyword::new("ignore_offset_file", READING, |options, value| Ok(options.ignore_offset_file(value.flag()?))),
    Keyword::new("columns", READING, columns),
    Keyword::new("encoding", READING, encoding),
    Keyword::new("assets", READING, |options, value| Ok(options.assets(value.text()?))),
    Keyword::new("confine_assets", READING, |options, value| Ok(options.confine_assets(value.flag()?))),
    Keyword::set_by_package("asset_files", READING),
    Keyword::new("load_materials", READING, |options, value| Ok(options.load_materials(value.flag()?))),
    Keyword::new("precision", STORING, precision).one_of(names_with_auto::<Precision>),
    Keyword::new("origin", STORING, origin).one_of(|| vec![AUTO]),
    Keyword::new("crs", STORING, |options, value| Ok(options.crs(value.crs()?))),
    Keyword::new("without", STORING, without).one_of(names::<Attribute>),
    Keyword::new("crop", RESHAPING, |options, value| Ok(options.crop(bounds(value)?))),
    Keyword::new("weld", RESHAPING, |options, value| Ok(options.weld(value.flag()?))),
    Keyword::new("simplify", RESHAPING, with_feature!("simplify", simplify)),
    Keyword::new("max_error", RESHAPING, with_feature!("simplify", |options, value| Ok(options.max_error(value.number()?)))),
    Keyword::new("keep_atlases", TEXTURING, |options, value| Ok(options.keep_atlases(value.flag()?))),
    Keyword::new("scale", RESHAPING, |options, value| Ok(options.scale(value.number()?))),
    Keyword::new("to_up", RESHAPING, |options, value| Ok(options.to_up(value.named()?))).one_of(names::<Up>),
    Keyword::new("up", ORIENTING, |options, value| Ok(options.up(value.named()?))).one_of(names::<Up>),
    Keyword::new("batch_origin", WRITING, batch_origin),
    Keyword::new("max_texture", WRITING, with_feature!("images", |options, value| Ok(options.max_texture(value.count()?)))),
    Keyword::new("texture_format", WRITING, with_feature!("images", |options, value| Ok(options.texture_format(value.named()?))))
        .one_of(names::<TextureFormat>),
    Keyword::new("max_size", WRITING, with_feature!("web", |options, value| Ok(options.max_size(value.count()?)))),
    Keyword::new("compress", WRITING, with_feature!("web", |options, value| Ok(options.compress(value.flag()?)))),
    Keyword::new("height_offset", WRITING, with_feature!("web", |options, value| Ok(options.height_offset(value.number()?)))),
    Keyword::new("unlit", WRITING, |options, value| Ok(options.unlit(value.flag()?))),
    Keyword::new("copy_textures", WRITING, |options, value| Ok(options.copy_textures(value.flag()?))),
    Keyword::new("keep_texture_paths", WRITING, |options, value| Ok(options.keep_texture_paths(value.flag()?))),
    Keyword::new("bake_colors", WRITING, |options, value| Ok(options.bake_colors(value.flag()?))),
    Keyword::new("double_sided", WRITING, |options, value| Ok(options.double_sided(value.flag()?))),
    Keyword::new("nodes", WRITING, |options, value| Ok(options.nodes(value.named()?))).one_of(names::<Nodes>),
    Keyword::new("animate", WRITING, |options, value| Ok(options.animate(value.flag()?))),
    Keyword::new("split_textures", WRITING, |options, value| Ok(options.split_textures(value.flag()?))),
];

impl Keyword {
    const fn new(name: &'static str, scope: Scope, set: Setter) -> Self {
        Self { name, scope, can_change_output: true, words: Vec::new, set: Some(set) }
    }

    const fn set_by_package(name: &'static str, scope: Scope) -> Self {
        Self { name, scope, can_change_output: true, words: Vec::new, set: None }
    }

    const fn one_of(self, words: fn() -> Vec<&'static str>) -> Self {
        Self { words, ..self }
    }

    const fn same_output(self) -> Self {
        Self { can_change_output: false, ..self }
    }

    pub(crate) fn find(name: &str) -> Option<&'static Self> {
        KEYWORDS.iter().find(|keyword| keyword.name == name)
    }

    /// The fixed words that it takes as values, if it has any.
    pub fn words(&self) -> Vec<&'static str> {
        (self.words)()
    }

    /// Whether it has an effect on this kind of call.
    pub fn is_obeyed_by(&self, call: Call) -> bool {
        let is_refused_later = self.scope.purpose == RESHAPING.purpose && matches!(call, Read | Preview | Draw);
        self.scope.calls.contains(&call) && !is_refused_later
    }
}

/// The options with one more set. It gives `None` if `keyword` is unknown, or is one that the package must set itself.
pub fn set_keyword(options: &Options, keyword: &str, argument: Argument) -> Result<Option<Options>, Refusal> {
    match Keyword::find(keyword).and_then(|keyword| keyword.set) {
        Some(set) => set(options.clone(), argument).map(Some),
        None => Ok(None),
    }
}

/// The keywords for the methods that an error or warning points to.
pub fn related_keywords(methods: &[&'static str]) -> Vec<&'static str> {
    let keywords = |method: &&'static str| match *method {
        "pose" => vec!["lod", "datarefs"],
        "asset" | "asset_source" => vec!["asset_files"],
        same => vec![same],
    };
    methods.iter().flat_map(keywords).collect()
}

fn color_scale(options: Options, value: Argument) -> Result<Options, Refusal> {
    Ok(match value.named_or_auto()? {
        Some(scale) => options.color_scale(scale),
        None => options.auto_color_scale(),
    })
}

fn precision(options: Options, value: Argument) -> Result<Options, Refusal> {
    Ok(match value.named_or_auto()? {
        Some(precision) => options.precision(precision),
        None => options.auto_precision(),
    })
}

fn origin(options: Options, value: Argument) -> Result<Options, Refusal> {
    if value.value == AUTO {
        return Ok(options.origin(Origin::Auto));
    }
    let point = value.numbers().map_err(|_| value.wrong_value("\"auto\" or three finite numbers"))?;
    Ok(options.origin(Origin::At(point)))
}

fn batch_origin(options: Options, value: Argument) -> Result<Options, Refusal> {
    let point = value.numbers()?;
    Ok(options.batch_origin(move || Some(point)))
}

fn without(mut options: Options, value: Argument) -> Result<Options, Refusal> {
    for attribute in value.list()? {
        options = options.without(attribute.named()?);
    }
    Ok(options)
}

#[cfg(feature = "simplify")]
fn simplify(options: Options, value: Argument) -> Result<Options, Refusal> {
    Ok(options.simplify(value.parsed("a count from 1, or a share such as \"1%\"")?))
}

fn columns(options: Options, value: Argument) -> Result<Options, Refusal> {
    Ok(options.columns(value.list()?.map(Argument::text).collect::<Result<Vec<_>, _>>()?))
}

fn encoding(options: Options, value: Argument) -> Result<Options, Refusal> {
    options.encoding(value.text()?).map_err(|_| value.wrong_value("a WHATWG label, such as shift_jis"))
}

fn lod(options: Options, value: Argument) -> Result<Options, Refusal> {
    let pose = options.get_pose().clone().lod(value.count()?);
    Ok(options.pose(pose))
}

fn datarefs(options: Options, table: Argument) -> Result<Options, Refusal> {
    let mut pose = options.get_pose().clone();
    for (name, value) in table.table()? {
        let number = match value.value.as_bool() {
            Some(is_on) => is_on.into(),
            None => value.number()?,
        };
        pose = pose.dataref(name, number);
    }
    Ok(options.pose(pose))
}

fn conditions(options: Options, table: Argument) -> Result<Options, Refusal> {
    let mut pose = options.get_pose().clone();
    for (name, holds) in table.table()? {
        pose = pose.condition(name, holds.flag()?);
    }
    Ok(options.pose(pose))
}

/// Reads six numbers, or two corners of three.
fn bounds(value: Argument) -> Result<Bounds, Refusal> {
    if let Ok([x0, y0, z0, x1, y1, z1]) = value.numbers() {
        return Ok([[x0, y0, z0], [x1, y1, z1]]);
    }
    let corners = value.list().and_then(|list| list.map(Argument::numbers).collect::<Result<Vec<[f64; 3]>, _>>());
    match corners.as_deref() {
        Ok(&[low, high]) => Ok([low, high]),
        _ => Err(value.wrong_value("the least and the greatest x, y and z")),
    }
}
