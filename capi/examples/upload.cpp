// Fills an engine's own vertex type from a mesh: upload samples/cube.obj

#include <objrush.h>

#include <cstdint>
#include <iostream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <vector>

struct Vertex {
    float position[3];
    float normal[3];
    float texcoord[2];
};

using Error = std::unique_ptr<objrush_error, decltype(&objrush_error_free)>;
using Mesh = std::unique_ptr<objrush_mesh, decltype(&objrush_mesh_free)>;
using Packed = std::unique_ptr<objrush_packed, decltype(&objrush_packed_free)>;

// Calls a function that can fail, and throws its error.
template <typename Function, typename... Arguments> auto checked(Function function, Arguments... arguments) {
    objrush_error *error = nullptr;
    auto result = function(arguments..., &error);
    if (!result) throw std::runtime_error(objrush_error_message(Error(error, objrush_error_free).get()));
    return result;
}

void upload(const char *path) {
    Mesh mesh(checked(objrush_load, path, nullptr), objrush_mesh_free);

    const uint32_t attributes[] = {OBJRUSH_POSITION, OBJRUSH_NORMAL, OBJRUSH_TEXCOORD};
    objrush_layout layout{};
    layout.attributes = attributes;
    layout.attribute_count = std::size(attributes);
    layout.flip_v = true;
    Packed packed(checked(objrush_packed_new, mesh.get(), &layout, nullptr), objrush_packed_free);

    // An engine would map its GPU buffers here.
    const objrush_sizes sizes = objrush_packed_sizes(packed.get());
    std::vector<Vertex> vertices(sizes.vertex_count);
    std::vector<uint32_t> indices(sizes.index_count);
    checked(objrush_packed_write_vertices, packed.get(), vertices.data(), vertices.size() * sizeof(Vertex));
    checked(objrush_packed_write_indices, packed.get(), indices.data(), indices.size() * sizeof(uint32_t));
    std::cout << vertices.size() << " vertices\n";

    // A mesh far from 0 is moved near it, so that floats keep its digits. Its model matrix moves it back.
    objrush_point origin;
    if (objrush_packed_origin(packed.get(), &origin))
        std::cout << std::fixed << "translate by " << origin.x << " " << origin.y << " " << origin.z << "\n";

    size_t count;
    const objrush_range *ranges = objrush_packed_ranges(packed.get(), &count);
    for (const objrush_range *range = ranges; range != ranges + count; range++) {
        const char *material = objrush_materials_name(objrush_mesh_materials(mesh.get()), range->material);
        std::cout << "draw " << range->index_count << " indices from " << range->first_index << " with "
                  << (material ? material : "no material") << "\n";
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        std::cerr << "usage: upload FILE\n";
        return 2;
    }
    try {
        upload(argv[1]);
    } catch (const std::exception &error) {
        std::cerr << error.what() << "\n";
        return 1;
    }
}
