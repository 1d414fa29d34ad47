//! Named arrays of any type: the values that have no other place in a mesh.

use std::collections::HashSet;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use bytemuck::Pod;

use super::schema::ArrayId;
use super::{DataType, Mesh, Precision};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::storage::bytes::{Bytes, cast};

/// A number type that a [`NamedArray`] can hold. Only this crate implements it.
pub trait Scalar: Pod + Send + Sync + UnwindSafe + RefUnwindSafe + sealed::Sealed {
    /// Its tag.
    const DATA_TYPE: DataType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! scalars {
    ($($scalar:ident $tag:ident),*) => {$(
        impl sealed::Sealed for $scalar {}
        impl Scalar for $scalar {
            const DATA_TYPE: DataType = DataType::$tag;
        }
    )*};
}

scalars!(u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, u64 U64, i64 I64, f32 F32, f64 F64);

/// Evaluates `$body` with `$scalar` standing for the type that a [`DataType`] tags.
macro_rules! with_scalar {
    ($data_type:expr, $scalar:ident => $body:expr) => {
        with_scalar!(@each $data_type, $scalar, $body,
            u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, u64 U64, i64 I64, f32 F32, f64 F64)
    };
    (@each $data_type:expr, $scalar:ident, $body:expr, $($primitive:ident $tag:ident),*) => {
        match $data_type {$(
            #[allow(clippy::unnecessary_cast)]
            $crate::mesh::DataType::$tag => {
                type $scalar = $primitive;
                $body
            }
        )*}
    };
}

pub(crate) use with_scalar;

/// One of a mesh's [arrays](Mesh::arrays), or a property with one value for each position or face, such as a scan's
/// intensity.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct NamedArray<'a> {
    /// A property's name in the file, or an array's name in a dump, such as `position_indices`.
    pub name: &'a str,
    /// The type of its values.
    pub data_type: DataType,
    /// The values in a row: 3 for positions, and 1 for a property.
    pub width: usize,
    /// Its contents, aligned for the type.
    pub bytes: &'a [u8],
}

impl<'a> NamedArray<'a> {
    pub(crate) fn of_array(id: ArrayId, precision: Precision, bytes: &'a [u8]) -> Self {
        Self { name: id.name(), data_type: id.data_type(precision), width: id.width(), bytes }
    }

    /// The values, if they are of type `T`.
    pub fn as_slice<T: Scalar>(&self) -> Option<&'a [T]> {
        (T::DATA_TYPE == self.data_type).then(|| cast(self.bytes))
    }

    /// One value, as the nearest f64.
    pub fn get(&self, index: usize) -> Option<f64> {
        with_scalar!(self.data_type, T => cast::<T>(self.bytes).get(index).map(|&value| value as f64))
    }
}

impl fmt::Debug for NamedArray<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}[{}]", self.name, self.data_type.name(), self.bytes.len() / self.data_type.size())
    }
}

/// What a property has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Owner {
    Position,
    Face,
}

impl Owner {
    pub const ALL: [Self; 2] = [Self::Position, Self::Face];

    /// What stands before a property's name in a dump.
    pub fn prefix(self) -> &'static str {
        ["position_property.", "face_property."][self as usize]
    }
}

/// A mesh keeps those of the positions first, each kind in file order, and none that is empty.
#[derive(Clone)]
pub(crate) struct PropertyArray {
    pub owner: Owner,
    pub name: Arc<str>,
    pub data_type: DataType,
    pub bytes: Bytes,
}

impl PropertyArray {
    pub fn new(owner: Owner, name: &str, data_type: DataType, bytes: Bytes) -> Self {
        Self { owner, name: name.into(), data_type, bytes }
    }

    pub fn view(&self) -> NamedArray<'_> {
        NamedArray { name: &self.name, data_type: self.data_type, width: 1, bytes: &self.bytes }
    }

    pub fn name_in_dump(&self) -> String {
        format!("{}{}", self.owner.prefix(), self.name)
    }
}

impl PartialEq for PropertyArray {
    fn eq(&self, other: &Self) -> bool {
        self.owner == other.owner && self.view() == other.view()
    }
}

impl Mesh {
    /// The named arrays that have one value for each position, in file order.
    pub fn position_properties(&self) -> impl Iterator<Item = NamedArray<'_>> {
        self.properties_of(Owner::Position).map(PropertyArray::view)
    }

    /// The named arrays that have one value for each face, in file order.
    pub fn face_properties(&self) -> impl Iterator<Item = NamedArray<'_>> {
        self.properties_of(Owner::Face).map(PropertyArray::view)
    }

    pub(crate) fn properties_of(&self, owner: Owner) -> impl Iterator<Item = &PropertyArray> {
        self.properties.iter().filter(move |property| property.owner == owner)
    }

    pub(super) fn check_properties(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for property in &self.properties {
            let name = || quoted(property.name_in_dump().as_bytes());
            let values = property.bytes.len() / property.data_type.size();
            let wanted = [self.positions().len(), self.faces().len()][property.owner as usize];
            if values != wanted {
                return Err(Error::invalid(format!("{} has {values} values, but needs {wanted}", name())));
            }
            if !seen.insert((property.owner, &property.name)) {
                return Err(Error::invalid(format!("{} is given twice", name())));
            }
        }
        Ok(())
    }
}
