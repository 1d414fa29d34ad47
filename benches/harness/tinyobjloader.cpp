// Loads a file with the system's tinyobjloader, and prints its positions and faces.
#include <tiny_obj_loader.h>

#include <cstdio>

int main(int argc, char **argv) {
    tinyobj::ObjReaderConfig config;
    config.triangulate = false;
    tinyobj::ObjReader reader;
    if (argc != 2 || !reader.ParseFromFile(argv[1], config)) return 1;
    size_t faces = 0;
    for (const auto &shape : reader.GetShapes()) faces += shape.mesh.num_face_vertices.size();
    std::printf("%zu %zu\n", reader.GetAttrib().vertices.size() / 3, faces);
}
