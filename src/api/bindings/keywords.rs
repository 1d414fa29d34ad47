//! [`Options`] by name. A keyword is spelt like the method that it calls.

use super::argument::{Argument, Refusal};
use crate::{Attribute, Backend, Bounds, ColorScale, Io, Options, Origin, Precision};

/// The keywords for the methods that an error or warning points to.
pub fn related_keywords(methods: &[&'static str]) -> Vec<&'static str> {
    let keywords = |method: &&'static str| match *method {
        "pose" => vec!["lod", "datarefs"],
        "asset" | "asset_source" => vec!["asset_files"],
        same => vec![same],
    };
    methods.iter().flat_map(keywords).collect()
}

/// Sets one option, or gives `None` if `keyword` names none.
pub fn set_keyword(options: &Options, keyword: &str, argument: Argument) -> Result<Option<Options>, Refusal> {
    let mut options = options.clone();
    let mut pose = options.pose.clone();
    Ok(Some(match keyword {
        "threads" => options.threads(argument.count()?),
        "backend" => {
            let backends = [
                ("auto", Backend::Auto),
                ("scalar", Backend::Scalar),
                ("avx2", Backend::Avx2),
                ("avx512", Backend::Avx512),
                ("neon", Backend::Neon),
                ("simd128", Backend::Simd128),
            ];
            options.backend(argument.choice(&backends)?)
        }
        "io" => options.io(argument.choice(&[("auto", Io::Auto), ("mmap", Io::Mmap), ("read", Io::Read)])?),
        "chunk_size" => options.chunk_size(argument.count()?),
        "precision" => {
            let precisions = [("auto", None), ("f32", Some(Precision::F32)), ("f64", Some(Precision::F64))];
            options.reading.precision = argument.choice(&precisions)?;
            options
        }
        "origin" if argument.value == "auto" => options.origin(Origin::Auto),
        "origin" => {
            let point = argument.numbers().map_err(|_| argument.wrong_value("\"auto\" or three finite numbers"))?;
            options.origin(Origin::At(point))
        }
        "color_scale" => {
            let scales = [
                ("auto", None),
                ("1", Some(ColorScale::Unit)),
                ("255", Some(ColorScale::Byte)),
                ("65535", Some(ColorScale::Short)),
            ];
            options.reading.color_scale = argument.choice(&scales)?;
            options
        }
        "without" => {
            let attributes =
                [("texcoords", Attribute::Texcoords), ("normals", Attribute::Normals), ("colors", Attribute::Colors)];
            for name in argument.list()? {
                options = options.without(name.choice(&attributes)?);
            }
            options
        }
        "strict" => options.strict(argument.flag()?),
        "skip_invalid" => options.skip_invalid(argument.flag()?),
        "memory_limit" => options.memory_limit(argument.count()?),
        "lod" => options.pose(pose.lod(argument.count()?)),
        "datarefs" => {
            for (name, value) in argument.table()? {
                pose = pose.dataref(name, value.value.as_bool().map_or_else(|| value.number(), |on| Ok(on.into()))?);
            }
            options.pose(pose)
        }
        "conditions" => {
            for (name, holds) in argument.table()? {
                pose = pose.condition(name, holds.flag()?);
            }
            options.pose(pose)
        }
        "assets" => options.assets(argument.text()?),
        "load_materials" => options.load_materials(argument.flag()?),
        "input_format" => options.input_format(argument.parsed("one of wavefront, obj8, dump, ply, stl, off, points")?),
        "entry" => options.entry(argument.text()?),
        "columns" => options.columns(argument.list()?.map(Argument::text).collect::<Result<Vec<_>, _>>()?),
        "encoding" => {
            options.encoding(argument.text()?).map_err(|_| argument.wrong_value("a WHATWG label, such as shift_jis"))?
        }
        "confine_assets" => options.confine_assets(argument.flag()?),
        "crop" => options.crop(bounds(argument)?),
        "weld" => options.weld(argument.flag()?),
        "simplify" => options.simplify(argument.parsed("a count from 1, or a share such as \"1%\"")?),
        "max_error" => options.max_error(argument.number()?),
        "memory" => options.memory(argument.count()?),
        "scale" => options.scale(argument.number()?),
        "up" => options.up(argument.parsed("one of y, z")?),
        "to_up" => options.to_up(argument.parsed("one of y, z")?),
        "batch_origin" => {
            let point = argument.numbers()?;
            options.batch_origin(move || Some(point))
        }
        "max_texture" => options.max_texture(argument.count()?),
        "copy_textures" => options.copy_textures(argument.flag()?),
        "keep_texture_paths" => options.keep_texture_paths(argument.flag()?),
        "bake_colors" => options.bake_colors(argument.flag()?),
        "double_sided" => options.double_sided(argument.flag()?),
        "nodes" => options.nodes(argument.parsed("one of object, group, none")?),
        "animate" => options.animate(argument.flag()?),
        "split_textures" => options.split_textures(argument.flag()?),
        _ => return Ok(None),
    }))
}

/// Six numbers, or two corners of three.
fn bounds(argument: Argument) -> Result<Bounds, Refusal> {
    let flat = argument.numbers::<6>().map(bytemuck::cast);
    let corners =
        || argument.list().ok()?.map(|corner| corner.numbers().ok()).collect::<Option<Vec<_>>>()?.try_into().ok();
    flat.ok().or_else(corners).ok_or_else(|| argument.wrong_value("the least and the greatest x, y and z"))
}
