"""Copies trimesh's classes into a mesh. Only `Mesh.from_trimesh` imports this."""

import hashlib
import io
from typing import Any

import numpy as np
import trimesh

from ._arrays import Array
from ._build import Attributes
from ._mesh import Mesh


def converted(geometry: Any) -> Mesh:
    if isinstance(geometry, trimesh.Scene):
        return _from_scene(geometry)
    if isinstance(geometry, trimesh.PointCloud):
        return _from_cloud(geometry)
    if isinstance(geometry, trimesh.Trimesh):
        return _from_surface(geometry)
    raise TypeError(f"geometry must be a Trimesh, a PointCloud or a Scene, not {type(geometry).__name__}")


def _from_scene(scene: Any) -> Mesh:
    """Each node becomes an object, where the scene places it."""
    placed = {}
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        placed[str(node)] = converted(scene.geometry[name]).transformed(matrix)
    return Mesh.merged(placed)


def _from_cloud(cloud: Any) -> Mesh:
    return Mesh.from_arrays(cloud.vertices, colors=_without_opaque_alpha(cloud.colors) if len(cloud.colors) else None)


def _from_surface(surface: Any) -> Mesh:
    visual = surface.visual
    face_properties = _scalars(surface.face_attributes, len(surface.faces))
    attributes: Attributes = {
        "position_properties": _scalars(surface.vertex_attributes, len(surface.vertices)),
        "face_properties": face_properties,
        "texcoords": visual.uv if visual.kind == "texture" else surface.vertex_attributes.get("uv"),
    }
    # Asking trimesh for normals computes them, so only its cache tells whether the mesh has any.
    if "vertex_normals" in surface._cache:
        attributes["normals"] = surface.vertex_normals
    if visual.kind == "vertex":
        attributes["colors"] = _without_opaque_alpha(visual.vertex_colors)
    elif visual.kind == "face":
        channels = _without_opaque_alpha(visual.face_colors).T
        face_properties.update(zip(["red", "green", "blue", "alpha"], channels, strict=False))
    if visual.kind != "texture":
        return Mesh.from_arrays(surface.vertices, surface.faces, **attributes)
    if "color" in visual.vertex_attributes:
        attributes["colors"] = visual.vertex_attributes["color"]
    material, files = _material(visual.material)
    return Mesh.from_arrays(surface.vertices, surface.faces, materials=[material], asset_files=files, **attributes)


def _scalars(attributes: dict[str, Any], count: int) -> dict[str, Array]:
    """The attributes that have one number for each vertex or face."""
    arrays = {str(name): np.asarray(values) for name, values in attributes.items()}
    return {name: array for name, array in arrays.items() if array.shape == (count,) and array.dtype.kind in "fiub"}


def _without_opaque_alpha(colors: Array) -> Array:
    return colors[:, :3] if (colors[:, 3:] == 255).all() else colors


def _material(given: Any) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The material's name, colour, opacity and colour texture, and the file of that texture."""
    is_pbr = hasattr(given, "baseColorFactor")
    color = given.baseColorFactor if is_pbr else getattr(given, "diffuse", None)
    image = given.baseColorTexture if is_pbr else getattr(given, "image", None)
    material: dict[str, Any] = {"name": " ".join(str(getattr(given, "name", None) or "").split()) or "material"}
    if color is not None:
        material |= {"Kd": color[:3] / 255, "d": color[3] / 255}
    if image is None:
        return material, {}
    file = io.BytesIO()
    (image if image.mode in ("L", "RGB", "RGBA") else image.convert("RGBA")).save(file, "PNG")
    # A name that comes from the contents keeps different textures apart when meshes are merged.
    material["map_Kd"] = f"{hashlib.sha256(file.getvalue()).hexdigest()[:16]}.png"
    return material, {material["map_Kd"]: file.getvalue()}
