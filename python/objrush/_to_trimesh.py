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
    """Converts a mesh that has only triangles."""
    own = mesh.buffers()
    positions = mesh.positions[own.source_positions].astype(np.float64) + (mesh.origin or 0)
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
    if is_textured:
        made.visual = _visual.TextureVisuals(own.texcoords, materials[0])
    elif colors is None:
        face_colors = _face_colors(mesh)
        if face_colors is None and len(materials) != 1:
            face_colors = _material_colors(mesh, own)
        if face_colors is not None:
            made.visual = _visual.ColorVisuals(made, face_colors=face_colors)
            if materials:
                made.vertex_attributes["uv"] = np.array(own.texcoords)
        elif materials:
            material = materials[0] if len(materials) == 1 else _visual.material.PBRMaterial()
            made.visual = _visual.TextureVisuals(own.texcoords, material)
    return made


def _bytes(colors: Array) -> Array:
    rounded: Array = np.rint(np.nan_to_num(colors, nan=1).clip(0, 1) * 255).astype(np.uint8)
    return rounded


def _to_srgb(linear: Array) -> Array:
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def _to_linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def _diffuse(properties: dict[str, Any]) -> Array:
    """`Kd`, which is linear, and which some exporters write as bytes."""
    color = np.nan_to_num(np.array(properties.get("Kd", [1, 1, 1]), np.float64), nan=1)
    counts_to_255 = (color == color.round()).all() and color.min() >= 0 and 10 <= color.max() <= 255
    return color / 255 if counts_to_255 else color.clip(0, 1)


def _opacity(properties: dict[str, Any]) -> float:
    opacity: float | None = properties.get("d")
    return 1 if opacity is None else opacity


def _properties(mesh: "Mesh", index: int | None) -> dict[str, Any]:
    return {} if index is None else mesh.materials[index]


def _face_colors(mesh: "Mesh") -> Array | None:
    """The faces' own colours, in the order of the buffers, which bring each material's triangles together."""
    data = mesh._native.face_colors()
    if data is None:
        return None
    runs = mesh.runs("material")
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys(run.name for run in runs))}
    rank_of_faces = np.repeat([ranks[run.name] for run in runs], [run.stop - run.start for run in runs])
    return np.frombuffer(data, np.uint8).reshape(-1, 4)[np.argsort(rank_of_faces, kind="stable")]


def _material_colors(mesh: "Mesh", own: "Buffers") -> Array | None:
    """The sRGB colour of each triangle's material, if any material has one."""
    used = [_properties(mesh, index) for _, _, index in own.material_ranges]
    if not any("Kd" in properties or _opacity(properties) < 1 for properties in used):
        return None
    colors = [_bytes(np.append(_to_srgb(_diffuse(properties)), _opacity(properties))) for properties in used]
    return np.repeat(colors, [stop - start for start, stop, _ in own.material_ranges], axis=0)


def _material(mesh: "Mesh", index: int | None) -> Any:
    properties = _properties(mesh, index)
    image = None if index is None else _image(mesh, index)
    color, opacity = _diffuse(properties), _opacity(properties)
    made = _visual.material.PBRMaterial(
        name=properties.get("name"), metallicFactor=0.0, alphaMode="BLEND" if opacity < 1 else None
    )
    if image is None:
        made.baseColorFactor = _bytes(np.append(color, opacity))
        return made
    # Exporters write a default grey beside a texture, which must not darken it.
    tint = color if len(set(color)) > 1 else np.ones(3)
    # The tint goes into the pixels, because trimesh's packing overflows on a texture that has a factor.
    if (tint != 1).any() or opacity < 1:
        levels = np.arange(256) / 255
        table = np.append(_to_srgb(np.outer(tint, _to_linear(levels))), opacity * levels)
        image = image.convert("RGBA").point(_bytes(table).tolist())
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
