//! JSON values that are made as they are written. A tree of them would take gigabytes for a million primitives.

use serde::ser::{Serialize, SerializeMap, Serializer};

/// An object, whose members so far are in its type.
pub(super) struct Object<M>(M);

pub(super) fn object() -> Object<()> {
    Object(())
}

type Then<M, T> = (M, &'static str, Option<T>);

impl<M> Object<M> {
    pub fn with<T: Serialize>(self, key: &'static str, value: T) -> Object<Then<M, T>> {
        self.maybe(key, Some(value))
    }

    pub fn maybe<T: Serialize>(self, key: &'static str, value: Option<T>) -> Object<Then<M, T>> {
        Object((self.0, key, value))
    }

    /// An array of what `items` yields, unless that is nothing: glTF forbids empty arrays.
    pub fn list<F: Fn() -> I, I: Iterator<Item: Serialize>>(
        self,
        key: &'static str,
        items: F,
    ) -> Object<Then<M, List<F>>> {
        self.maybe(key, items().next().is_some().then_some(List(items)))
    }
}

pub(super) trait Members {
    fn write<S: SerializeMap>(&self, map: &mut S) -> Result<(), S::Error>;
}

impl Members for () {
    fn write<S: SerializeMap>(&self, _: &mut S) -> Result<(), S::Error> {
        Ok(())
    }
}

impl<M: Members, T: Serialize> Members for Then<M, T> {
    fn write<S: SerializeMap>(&self, map: &mut S) -> Result<(), S::Error> {
        let (earlier, key, value) = self;
        earlier.write(map)?;
        value.iter().try_for_each(|value| map.serialize_entry(key, value))
    }
}

impl<M: Members> Serialize for Object<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        self.0.write(&mut map)?;
        map.end()
    }
}

pub(super) struct List<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// For an array whose items are of two types.
pub(super) enum Either<L, R> {
    Left(L),
    Right(R),
}

impl<L: Serialize, R: Serialize> Serialize for Either<L, R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Left(value) => value.serialize(serializer),
            Self::Right(value) => value.serialize(serializer),
        }
    }
}
