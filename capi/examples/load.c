// Loads a mesh, and prints its size, materials and warnings: load samples/cube.obj

#include <objrush.h>
#include <stdio.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: load FILE\n", stderr);
        return 2;
    }
    objrush_error *error = NULL;
    objrush_mesh *mesh = objrush_load(argv[1], NULL, &error);
    if (!mesh) {
        fprintf(stderr, "%s\n", objrush_error_message(error));
        objrush_error_free(error);
        return 1;
    }

    size_t positions, corners;
    objrush_mesh_positions(mesh, &positions);
    objrush_mesh_position_indices(mesh, &corners);
    printf("%zu positions, %zu faces, %zu corners\n", positions, objrush_mesh_face_count(mesh), corners);

    objrush_point origin;
    if (objrush_mesh_origin(mesh, &origin)) printf("the positions count from %.17g %.17g %.17g\n", origin.x, origin.y, origin.z);

    const objrush_materials *materials = objrush_mesh_materials(mesh);
    for (size_t material = 0; material < objrush_materials_count(materials); material++) {
        objrush_property diffuse;
        printf("material %s", objrush_materials_name(materials, material));
        if (objrush_materials_property(materials, material, "Kd", &diffuse))
            printf(": %g %g %g", diffuse.values[0], diffuse.values[1], diffuse.values[2]);
        putchar('\n');
    }

    objrush_warning warning;
    for (size_t index = 0; objrush_warnings_get(objrush_mesh_warnings(mesh), index, &warning); index++)
        fprintf(stderr, "warning: %s [%s]\n", warning.message, warning.kind);

    objrush_mesh_free(mesh);
    return 0;
}
