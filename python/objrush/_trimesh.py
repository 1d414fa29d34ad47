"""Copies a mesh into trimesh's classes. Only `Mesh.to_trimesh` imports this."""

import io
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import trimesh

from ._arrays import Array
from ._errors import Error

if TYPE_CHECKING:
    from ._mesh import Buffers, Mesh

# trimesh has few annotations.
_visual: Any = trimesh.visual


def converted(mesh: "Mesh") -> trimesh.Trimesh | trimesh.PointCloud:
    own = mesh.buffers()
    positions = mesh.positions[own.source_positions].astype(np.float64)
    colors = None
    if len(own.colors):
        colors = _bytes(np.column_stack([own.colors, own.alphas if len(own.alphas) else np.ones(len(own.colors))]))
    if not len(own.triangles):
        return trimesh.PointCloud(positions, colors=colors)  # type: ignore[no-untyped-call]
    normals = own.normals if len(own.normals) else None
    materials = [_material(mesh, index) for _, _, index in own.material_ranges] if len(own.texcoords) else []
    is_textured = any(material.baseColorTexture is not None for material in materials)
    if is_textured and len(materials) > 1:
        return _with_atlas(own, positions, materials)
    made = trimesh.Trimesh(positions, own.triangles, vertex_normals=normals, vertex_colors=colors, process=False)
    if is_textured or (materials and colors is None):
        material = materials[0] if len(materials) == 1 else _visual.material.PBRMaterial()
        made.visual = _visual.TextureVisuals(own.texcoords, material)
    return made


def _bytes(colors: Array) -> Array:
    rounded: Array = np.rint(np.nan_to_num(colors, nan=1).clip(0, 1) * 255).astype(np.uint8)
    return rounded


def _material(mesh: "Mesh", index: int | None) -> Any:
    properties = {} if index is None else mesh.materials[index]
    image = None if index is None else _image(mesh, index)
    color = np.array(properties.get("Kd", [1, 1, 1]), np.float64).clip(0, 1)
    opacity = properties.get("d", 1)
    made = _visual.material.PBRMaterial(
        name=properties.get("name"), metallicFactor=0.0, alphaMode="BLEND" if opacity < 1 else None
    )
    if image is None:
        made.baseColorFactor = _bytes(np.append(_visual.color.srgb_to_linear(color), opacity))
        return made
    # A grey under a texture is an exporter's placeholder.
    tint = np.append(color if len(set(color)) > 1 else [1, 1, 1], opacity)
    if (tint != 1).any():  # In the pixels, since trimesh's packing overflows on a texture that has a factor.
        image = image.convert("RGBA").point(_bytes(np.outer(tint, np.arange(256) / 255)).ravel().tolist())
    made.baseColorTexture = image
    return made


def _image(mesh: "Mesh", index: int) -> Any:
    path = mesh.materials[index].get("map_Kd")
    if path is None:
        return None
    try:
        from PIL import Image

        data = mesh.read_texture(index)
        if data is None:
            raise FileNotFoundError("it cannot be found")
        return Image.open(io.BytesIO(data))
    except (ImportError, OSError, Error) as error:
        warnings.warn(f"to_trimesh leaves out the texture {path!r}: {error}", stacklevel=5)
        return None


def _with_atlas(own: "Buffers", positions: Array, materials: list[Any]) -> trimesh.Trimesh:
    """A Trimesh has one material, so trimesh packs the textures into one. A vertex that two share becomes two."""
    used, triangles, count = [], [], 0
    for start, stop, _ in own.material_ranges:
        vertices, corners = np.unique(own.triangles[start:stop], return_inverse=True)
        used.append(vertices)
        triangles.append(corners.reshape(-1, 3) + count)
        count += len(vertices)
    atlas, texcoords = _visual.material.pack(materials, [own.texcoords[part].astype(np.float64) for part in used])
    vertices = np.concatenate(used)
    return trimesh.Trimesh(
        positions[vertices],
        np.concatenate(triangles),
        vertex_normals=own.normals[vertices] if len(own.normals) else None,
        visual=_visual.TextureVisuals(texcoords, atlas),
        process=False,
    )
