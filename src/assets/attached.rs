//! Keeps a [`Resolver`] with a mesh. The mesh holds it as an opaque value, so that `mesh` need not know about files.

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::Resolver;
use crate::mesh::{Material, Mesh, MeshBuilder};

impl Mesh {
    /// How the mesh's libraries and textures are found.
    pub(crate) fn resolver(&self) -> &Resolver {
        static NOWHERE: LazyLock<Resolver> = LazyLock::new(Resolver::default);
        let attached = self.attachment.as_deref().and_then(|value| (value as &dyn Any).downcast_ref::<Resolver>());
        attached.unwrap_or(&NOWHERE)
    }

    pub(crate) fn set_resolver(&mut self, resolver: Resolver) {
        self.attachment = Some(Arc::new(resolver));
    }

    /// See [`Resolver::implied_material`].
    pub(crate) fn set_implied_material(&mut self, material: impl Into<Option<Material>>) {
        let mut resolver = self.resolver().clone();
        resolver.set_implied_material(material);
        self.set_resolver(resolver);
    }
}

impl MeshBuilder {
    /// The folder that texture paths are relative to. It counts as the model's own, which
    /// [limits](crate::Options::assets) where they may lead.
    pub fn assets(mut self, folder: impl Into<PathBuf>) -> Self {
        self.mesh.set_resolver(Resolver::in_folder(folder.into()));
        self
    }
}
