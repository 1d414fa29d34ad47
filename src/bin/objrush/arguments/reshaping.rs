//! The options that change a mesh between reading and writing, and those that measure it.

use std::str::FromStr;

use clap::Args;
use objrush::{Bounds, Options, Target, Up};

use super::values::{choice, finite};

#[derive(Args)]
#[command(next_help_heading = "Reshaping, in this order")]
pub struct ReshapingArguments {
    /// Keep what lies in a box, in the file's own coordinates
    #[arg(long, value_name = "X0,Y0,Z0,X1,Y1,Z1", value_parser = bounds, allow_hyphen_values = true)]
    crop: Option<Bounds>,
    /// Join equal positions
    #[arg(long)]
    weld: bool,
    /// Leave at most this many triangles, or points of a cloud
    #[arg(long, value_name = "N|P%", value_parser = target, allow_hyphen_values = true)]
    simplify: Option<Target>,
    /// Simplify no further than this error, in the file's units
    #[arg(long, value_name = "E", value_parser = distance, allow_hyphen_values = true)]
    max_error: Option<f64>,
    /// Multiply the positions and the origin
    #[arg(long, value_name = "S", value_parser = factor, allow_hyphen_values = true)]
    scale: Option<f64>,
    /// The input's up axis [default: y]
    #[arg(long, value_name = "AXIS", value_parser = choice::<Up>())]
    up: Option<Up>,
    /// The output's up axis [default: y for glTF and OBJ8, else the input's]
    #[arg(long, value_name = "AXIS", value_parser = choice::<Up>())]
    to_up: Option<Up>,
}

#[derive(Args)]
#[command(next_help_heading = "Measuring")]
pub struct MeasuringArguments {
    /// Also give the area, the volume, the components and the open edges
    #[arg(long)]
    measure: bool,
    /// Measure, and give the volume above this level, as for a stockpile
    #[arg(long, value_name = "HEIGHT", value_parser = height, allow_hyphen_values = true)]
    base: Option<f64>,
    /// The axis of that height [default: the one that the surface faces along]
    #[arg(long, value_name = "AXIS", value_parser = choice::<Up>(), requires = "base")]
    up: Option<Up>,
    /// Join equal positions first, which measuring does anyway
    #[arg(long, requires = "measure", hide = true)]
    weld: bool,
}

impl ReshapingArguments {
    pub fn apply(&self, mut options: Options) -> Options {
        if let Some(bounds) = self.crop {
            options = options.crop(bounds);
        }
        if let Some(target) = self.simplify {
            options = options.simplify(target);
        }
        if let Some(distance) = self.max_error {
            options = options.max_error(distance);
        }
        if let Some(factor) = self.scale {
            options = options.scale(factor);
        }
        if let Some(axis) = self.up {
            options = options.up(axis);
        }
        if let Some(axis) = self.to_up {
            options = options.to_up(axis);
        }
        options.weld(self.weld)
    }
}

impl MeasuringArguments {
    pub fn is_wanted(&self) -> bool {
        self.measure || self.base.is_some()
    }

    pub fn apply(&self, mut options: Options) -> Options {
        if let Some(height) = self.base {
            options = options.base(height);
        }
        if let Some(axis) = self.up {
            options = options.up(axis);
        }
        options.weld(self.weld)
    }
}

fn bounds(text: &str) -> Result<Bounds, &'static str> {
    match text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<f64>>>().as_deref() {
        Some(&[x0, y0, z0, x1, y1, z1]) => Ok([[x0, y0, z0], [x1, y1, z1]]),
        _ => Err("expected six numbers, the lower corner and then the upper, such as 0,0,-inf,100,100,inf"),
    }
}

fn target(text: &str) -> Result<Target, String> {
    Target::from_str(text).map_err(|error| error.message().to_owned())
}

fn distance(text: &str) -> Result<f64, &'static str> {
    finite(text).ok_or("expected a distance such as 0.005")
}

fn height(text: &str) -> Result<f64, &'static str> {
    finite(text).ok_or("expected a height such as 102.5")
}

fn factor(text: &str) -> Result<f64, &'static str> {
    finite(text).ok_or("expected a factor such as 0.001")
}
