// Holds the C interface to its header. It runs in the repository's root, with a folder to write in as its argument.

#include <objrush.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                                               \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                                            \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)
#define SAME(a, b) (strcmp(a, b) == 0)
#define TRIANGLE "v 0 0 0\nv 1 0 0\nv 0 1 0\n"

static const char *CUBE = "samples/cube.obj";
static objrush_error *error;

// Whether the last call failed in this way.
static bool failed(const char *kind, const char *words) {
    bool is_so = SAME(objrush_error_kind(error), kind) && strstr(objrush_error_message(error), words);
    if (!is_so) fprintf(stderr, "got %s: %s\n", objrush_error_kind(error), objrush_error_message(error));
    objrush_error_free(error);
    error = NULL;
    return is_so;
}

// From an allocation of the exact size that is freed at once, so that the sanitizer sees any other use.
static objrush_mesh *parse(const char *text, const objrush_options *options) {
    size_t size = strlen(text);
    char *copy = memcpy(malloc(size), text, size);
    objrush_mesh *mesh = objrush_load_memory(copy, size, options, &error);
    free(copy);
    return mesh;
}

static objrush_options *with(const char *name, const char *value) {
    objrush_options *options = objrush_options_new();
    CHECK(objrush_options_set(options, name, value, &error));
    return options;
}

typedef struct {
    char *data;
    size_t size;
} bytes;

static bool append(void *user, const void *data, size_t size) {
    bytes *all = user;
    all->data = realloc(all->data, all->size + size + 1);
    memcpy(all->data + all->size, data, size);
    all->size += size;
    return true;
}

static bool refuse(void *user, const void *data, size_t size) {
    (void)user, (void)data, (void)size;
    return false;
}

static void arrays(void) {
    objrush_mesh *mesh = parse("v 0 0 0 1 0 0\nv 1 0 0\nv 1 2 0\nv 0 2 3\nvt 0.5 1\nvn 0 0 1\n"
                               "f 1 2 3\no lid\nf 1/1/1 2/1/1 3/1/1 4/1/1\nl 4 1\n", NULL);
    size_t count;
    CHECK(objrush_mesh_positions(mesh, &count)[11] == 3 && count == 4);
    CHECK(!objrush_mesh_positions_f64(mesh, &count) && count == 0);
    CHECK(objrush_mesh_texcoords(mesh, &count)[0] == 0.5f && count == 1);
    CHECK(objrush_mesh_normals(mesh, NULL)[2] == 1 && objrush_mesh_colors(mesh, NULL)[1] == 0);
    CHECK(!objrush_mesh_alphas(mesh, NULL) && SAME(objrush_mesh_format(mesh), "wavefront"));
    CHECK(objrush_mesh_position_indices(mesh, &count)[6] == 3 && count == 7);
    CHECK(objrush_mesh_texcoord_indices(mesh, NULL)[2] == OBJRUSH_NO_INDEX);
    CHECK(objrush_mesh_normal_indices(mesh, NULL)[3] == 0);
    CHECK(objrush_mesh_face_sizes(mesh, &count)[1] == 4 && count == objrush_mesh_face_count(mesh));

    objrush_array array;
    CHECK(objrush_mesh_array(mesh, "line_position_indices", &array) && SAME(array.data_type, "U32"));
    CHECK(array.rows == 2 && ((const uint32_t *)array.data)[0] == 3 && !objrush_mesh_array(mesh, "weights", &array));
    CHECK(objrush_mesh_array_at(mesh, 0, &array) && array.data == objrush_mesh_positions(mesh, NULL) && array.width == 3);

    const objrush_run *runs = objrush_mesh_runs(mesh, OBJRUSH_FACES, OBJRUSH_LABEL_OBJECT, &count);
    CHECK(count == 2 && runs[0].name == OBJRUSH_NONE && runs[1].first == 1 && runs[1].count == 1);
    CHECK(SAME(objrush_mesh_name(mesh, OBJRUSH_LABEL_OBJECT, runs[1].name), "lid"));
    CHECK(!objrush_mesh_name(mesh, OBJRUSH_LABEL_OBJECT, OBJRUSH_NONE) && !objrush_mesh_runs(mesh, 9, 9, &count));

    objrush_point greatest;
    CHECK(objrush_mesh_bounds(mesh, NULL, &greatest) && greatest.y == 2 && !objrush_mesh_origin(mesh, NULL));
    objrush_mesh *triangles = objrush_mesh_triangulated(mesh, NULL, &error);
    objrush_mesh_free(mesh);
    mesh = objrush_mesh_with_normals(triangles, OBJRUSH_SHADING_FLAT, NULL, &error);
    CHECK(objrush_mesh_face_count(mesh) == 3 && objrush_mesh_normal_indices(mesh, NULL)[0] != OBJRUSH_NO_INDEX);
    CHECK(!objrush_mesh_with_normals(mesh, 7, NULL, &error) && failed("invalid", "SHADING"));
    objrush_mesh_free(triangles);
    objrush_mesh_free(mesh);

    mesh = parse("x,y,z,heat\n1,2,3,0.25\n", NULL);
    CHECK(objrush_mesh_array(mesh, "position_property.heat", &array) && *(const double *)array.data == 0.25);
    objrush_mesh_free(mesh);
}

static void errors(void) {
    uint64_t offset;
    CHECK(!parse("v 0 0 0\nv 1 x 3\n", NULL) && objrush_error_line(error) == 2);
    CHECK(objrush_error_byte_offset(error, &offset) && offset == 12 && failed("syntax", "v 1 x 3"));
    CHECK(!objrush_load("missing.obj", NULL, &error) && SAME(objrush_error_file(error), "missing.obj"));
    CHECK(failed("io", "missing.obj") && !objrush_load("missing.obj", NULL, NULL));
    CHECK(!parse(TRIANGLE "f 1 2 3\nf 1 2 9\n", NULL) && failed("index", "\"skip_invalid\""));
    CHECK(!objrush_load(NULL, NULL, &error) && failed("invalid", "path is NULL"));
    CHECK(!objrush_load_memory(NULL, 1, NULL, &error) && failed("invalid", "data is NULL"));
    CHECK(!objrush_buffers_new(NULL, NULL, &error) && failed("invalid", "mesh is NULL"));
    size_t count = 1;
    CHECK(!objrush_mesh_positions(NULL, &count) && count == 0 && !objrush_materials_count(objrush_mesh_materials(NULL)));
    objrush_mesh_free(NULL);
}

static bool stop(void *user, const char *stage, uint64_t done, uint64_t total) {
    CHECK(SAME(stage, "reading") && done <= total);
    return ++*(int *)user > 2;
}

static void options(void) {
    objrush_options *options = with("precision", "f64");
    CHECK(objrush_options_set(options, "origin", "[100, 0, 0]", &error));
    CHECK(!objrush_options_set(options, "thread", "2", &error) && failed("invalid", "no option \"thread\""));
    CHECK(!objrush_options_set(options, "threads", "-2", &error) && failed("invalid", "threads must be 0 or more"));
    objrush_mesh *mesh = parse("v 100.1 0 0\n", options);
    objrush_point origin;
    CHECK(objrush_mesh_positions_f64(mesh, NULL)[0] == 100.1 - 100 && objrush_mesh_origin(mesh, &origin) && origin.x == 100);
    objrush_mesh_free(mesh);
    objrush_options_free(options);

    size_t count;
    options = with("weld", "true");
    mesh = parse(TRIANGLE TRIANGLE "f 1 2 3\nf 6 5 4\n", options);
    CHECK(objrush_mesh_positions(mesh, &count) && count == 3);
    CHECK(!objrush_stream(CUBE, NULL, NULL, options, &error) && failed("invalid", "reshap"));
    objrush_mesh_free(mesh);
    objrush_options_free(options);

    // One cancelled call does not cancel the next.
    int calls = 1;
    options = with("chunk_size", "16");
    objrush_options_set_progress(options, stop, &calls);
    CHECK(!objrush_load(CUBE, options, &error) && failed("cancelled", "cancelled"));
    CHECK((mesh = objrush_load(CUBE, options, &error)) && calls > 3);
    objrush_mesh_free(mesh);
    objrush_options_free(options);
}

static bool from_pak(void *user, const char *name, objrush_file *file) {
    if (!SAME(name, "wood.png")) return false;
    objrush_file_append(file, user, 3);
    objrush_file_append(file, "els", 3);
    return true;
}

static void materials(void) {
    const char library[] = "newmtl wood\nKd 1 0.5 0\nNs 30\nmap_Kd -s 2 2 wood.png\nbump gone.png\ngrain fine\n";
    objrush_options *options = objrush_options_new();
    CHECK(objrush_options_add_file(options, "a.mtl", library, strlen(library), &error));
    objrush_options_set_file_callback(options, from_pak, "pix");
    objrush_mesh *mesh = parse("mtllib a.mtl\n" TRIANGLE "usemtl wood\nf 1 2 3\nusemtl lost\n", options);
    objrush_options_free(options);

    const objrush_materials *all = objrush_mesh_materials(mesh);
    objrush_property own;
    CHECK(objrush_materials_count(all) == 2 && SAME(objrush_materials_name(all, 1), "lost") && !objrush_materials_name(all, 2));
    CHECK(objrush_materials_property(all, 0, "kd", &own) && own.value_count == 3 && own.values[1] == 0.5f && !own.text);
    CHECK(objrush_materials_property(all, 0, "Ns", &own) && own.value_count == 1 && own.values[0] == 30);
    CHECK(objrush_materials_property(all, 0, "map_Kd", &own) && SAME(own.text, "wood.png") && SAME(own.options, "-s 2 2"));
    CHECK(objrush_materials_property_at(all, 0, 4, &own) && SAME(own.keyword, "grain") && SAME(own.text, "fine"));
    CHECK(!objrush_materials_property_at(all, 0, 5, &own) && !objrush_materials_property(all, 1, "Kd", &own));

    bytes image = {0};
    CHECK(objrush_mesh_read_texture(mesh, 0, "map_Kd", append, &image, &error));
    CHECK(image.size == 6 && memcmp(image.data, "pixels", 6) == 0);
    CHECK(!objrush_mesh_read_texture(mesh, 0, "bump", append, &image, &error) && failed("io", "gone.png"));
    free(image.data);

    objrush_warning warning;
    CHECK(objrush_warnings_get(objrush_mesh_warnings(mesh), 0, &warning) && SAME(warning.kind, "undefined-material"));
    CHECK(warning.line == 7 && warning.count == 1 && !objrush_warnings_get(objrush_mesh_warnings(mesh), 1, NULL));
    objrush_mesh_free(mesh);
}

static void buffers(void) {
    objrush_mesh *mesh = objrush_load(CUBE, NULL, &error);
    objrush_buffers *buffers = objrush_buffers_new(mesh, NULL, &error);
    uint32_t attributes[] = {OBJRUSH_TEXCOORD, OBJRUSH_POSITION};
    objrush_layout layout = {.attributes = attributes, .attribute_count = 2, .short_indices = true, .flip_v = true};
    objrush_packed *packed = objrush_packed_new(mesh, &layout, NULL, &error);
    attributes[0] = 99;
    CHECK(!objrush_packed_new(mesh, &layout, NULL, &error) && failed("invalid", "99"));
    objrush_mesh_free(mesh);

    size_t vertices, corners, count, offset, stride;
    const float *positions = objrush_buffers_positions(buffers, &vertices);
    const float *texcoords = objrush_buffers_texcoords(buffers, NULL);
    const uint32_t *indices = objrush_buffers_indices(buffers, &corners);
    CHECK(vertices == 14 && corners == 36 && !objrush_buffers_colors(buffers, NULL));
    CHECK(objrush_buffers_ranges(buffers, &count)[0].index_count == 36 && count == 1);

    objrush_sizes sizes = objrush_packed_sizes(packed);
    CHECK(sizes.index_size == 2 && sizes.index_bytes == 72 && sizes.vertex_bytes == 20 * sizes.vertex_count);
    CHECK(objrush_packed_placement(packed, OBJRUSH_POSITION, &offset, &stride) && offset == 8 && stride == 20);
    CHECK(!objrush_packed_placement(packed, OBJRUSH_TANGENT, NULL, NULL));
    CHECK(objrush_packed_ranges(packed, &count)[0].material == 0 && count == 1);
    float *rows = malloc(sizes.vertex_bytes);
    uint16_t *shorts = malloc(sizes.index_bytes);
    CHECK(!objrush_packed_write_vertices(packed, rows, sizes.vertex_bytes - 1, &error) && failed("invalid", "bytes"));
    CHECK(objrush_packed_write_vertices(packed, rows, sizes.vertex_bytes, &error));
    CHECK(objrush_packed_write_indices(packed, shorts, sizes.index_bytes, &error));
    for (size_t corner = 0; corner < corners; corner++) {
        const float *row = rows + 5 * shorts[corner];
        CHECK(row[1] == 1 - texcoords[2 * indices[corner] + 1] && row[4] == positions[3 * indices[corner] + 2]);
    }
    free(rows);
    free(shorts);
    objrush_packed_free(packed);
    objrush_buffers_free(buffers);
}

static bool is_near(double value, double expected) { return value - expected < 1e-4 && expected - value < 1e-4; }

static void far_from_zero(void) {
    const char *survey = "v 612345.671 5432109.013 231\nv 612346 5432109 231\nv 612345 5432110 231\n"
                         "g road\nf 1 2 3\ng roof\nf 3 2 1\n";
    size_t count;
    objrush_point origin, own;
    objrush_array array;
    objrush_mesh *loaded = parse(survey, NULL);
    objrush_mesh *mesh = objrush_mesh_triangulated(loaded, NULL, &error);
    CHECK(objrush_mesh_positions(loaded, NULL));
    objrush_mesh_free(loaded);
    const float *floats = objrush_mesh_positions(mesh, &count);
    const double *doubles = objrush_mesh_positions_f64(mesh, NULL);
    CHECK(count == 3 && objrush_mesh_origin(mesh, &origin) && is_near(floats[1] + origin.y, 5432109.013));
    CHECK(doubles[1] + origin.y == 5432109.013 && objrush_mesh_array(mesh, "positions", &array) && array.data == doubles);
    CHECK(objrush_mesh_bounds(mesh, &own, NULL) && own.x + origin.x == 612345);

    objrush_buffers *buffers = objrush_buffers_new(mesh, NULL, &error);
    CHECK(objrush_buffers_origin(buffers, &own) && own.y == origin.y && objrush_buffers_positions(buffers, NULL)[1] == floats[1]);
    objrush_buffers_free(buffers);
    const uint32_t position = OBJRUSH_POSITION;
    objrush_packed *packed = objrush_packed_new(mesh, &(objrush_layout){.attributes = &position, .attribute_count = 1}, NULL, &error);
    const size_t *groups = objrush_packed_range_groups(packed, &count);
    CHECK(count == 2 && SAME(objrush_mesh_name(mesh, OBJRUSH_LABEL_GROUP, groups[1]), "roof"));
    CHECK(objrush_packed_origin(packed, &own) && own.y == origin.y);
    objrush_packed_free(packed);

    bytes text = {0};
    objrush_warnings_free(objrush_write(mesh, "obj", append, &text, NULL, &error));
    text.data[text.size] = 0;
    CHECK(strstr(text.data, "v 612345.671 5432109.013 231"));
    free(text.data);
    objrush_mesh_free(mesh);

    objrush_options *options = with("precision", "f64");
    mesh = parse(survey, options);
    CHECK(objrush_mesh_positions_f64(mesh, NULL)[1] == 5432109.013 && !objrush_mesh_origin(mesh, NULL));
    objrush_mesh_free(mesh);
    CHECK(objrush_options_set(options, "precision", "auto", &error));
    mesh = parse(TRIANGLE, options);
    CHECK(objrush_mesh_positions(mesh, NULL) && !objrush_mesh_positions_f64(mesh, NULL));
    objrush_mesh_free(mesh);
    objrush_options_free(options);
}

typedef struct {
    uint64_t batches, most, positions, clay;
} tally;

static bool count_batch(void *user, const objrush_batch *batch) {
    tally *seen = user;
    objrush_array array;
    CHECK(objrush_batch_offsets(batch).positions == seen->positions);
    if (objrush_batch_array(batch, "positions", &array)) seen->positions += array.rows;
    size_t count;
    const objrush_run *runs = objrush_batch_runs(batch, OBJRUSH_FACES, OBJRUSH_LABEL_MATERIAL, &count);
    for (size_t run = 0; run < count; run++)
        if (SAME(objrush_batch_name(batch, OBJRUSH_LABEL_MATERIAL, runs[run].name), "clay")) seen->clay += runs[run].count;
    return ++seen->batches != seen->most;
}

static void streaming(void) {
    objrush_options *options = with("chunk_size", "40");
    tally seen = {0};
    objrush_summary *summary = objrush_stream(CUBE, count_batch, &seen, options, &error);
    CHECK(seen.batches > 3 && seen.positions == 8 && seen.clay == 6 && objrush_summary_counts(summary).corners == 24);
    CHECK(strstr(objrush_summary_json(summary), "\"faces\":6") && objrush_summary_color_scale(summary) == 1);
    CHECK(objrush_materials_property(objrush_summary_materials(summary), 0, "Kd", NULL));
    objrush_summary_free(summary);

    seen = (tally){.most = 2};
    CHECK((summary = objrush_stream(CUBE, count_batch, &seen, options, &error)) && seen.batches == 2);
    objrush_summary_free(summary);
    summary = objrush_stream_memory(TRIANGLE "huh\n", strlen(TRIANGLE "huh\n"), NULL, NULL, NULL, &error);
    CHECK(objrush_summary_counts(summary).positions == 3 && objrush_warnings_get(objrush_summary_warnings(summary), 0, NULL));
    objrush_summary_free(summary);
    objrush_options_free(options);
}

static void saving(const char *folder) {
    char path[4096];
    objrush_mesh *cube = objrush_load(CUBE, NULL, &error);
    snprintf(path, sizeof path, "%s/cube.stl", folder);
    objrush_warnings *losses = objrush_save(cube, path, NULL, NULL, &error);
    objrush_warning warning;
    CHECK(objrush_warnings_get(losses, 0, &warning) && SAME(warning.kind, "not-written"));
    objrush_warnings_free(losses);
    objrush_mesh *mesh = objrush_load(path, NULL, &error);
    CHECK(objrush_mesh_face_count(mesh) == 12 && SAME(objrush_mesh_format(mesh), "stl"));
    objrush_mesh_free(mesh);
    CHECK(!objrush_save(cube, path, "fbx", NULL, &error) && failed("invalid", "fbx"));

    objrush_summary *summary = objrush_convert(CUBE, path, "dump", NULL, &error);
    CHECK(objrush_summary_counts(summary).faces == 6 && (mesh = objrush_load(path, NULL, &error)));
    CHECK(SAME(objrush_mesh_format(mesh), "dump") && objrush_mesh_verify(mesh, NULL, &error));
    objrush_summary_free(summary);
    objrush_mesh_free(mesh);

    bytes dump = {0};
    CHECK(!objrush_write(cube, "dump", refuse, NULL, NULL, &error) && failed("io", "refused"));
    CHECK((losses = objrush_write(cube, "dump", append, &dump, NULL, &error)) && !objrush_warnings_get(losses, 0, NULL));
    objrush_warnings_free(losses);
    dump.data[dump.size - 1] ^= 1;
    CHECK((mesh = objrush_load_memory(dump.data, dump.size, NULL, &error)));
    free(dump.data);
    CHECK(!objrush_mesh_verify(mesh, NULL, &error) && failed("corrupt", "checksum"));
    objrush_mesh_free(mesh);
    objrush_mesh_free(cube);
}

static void writing_in_batches(const char *folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/missing/batches.rush", folder);
    CHECK(!objrush_writer_new(path, NULL, NULL, &error) && failed("io", "batches.rush"));
    snprintf(path, sizeof path, "%s/batches.rush", folder);

    const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0}, normals[] = {0, 0, 1, 0, 0, 1, 0, 0, 1};
    const uint32_t triangle[] = {0, 1, 2}, quad[] = {0, 1, 4, 5}, four = 4;
    const int16_t classes[] = {-1, 2, 3};
    objrush_array property = {"position_property.class", "I16", classes, 3, 1};
    const objrush_face_label red = {OBJRUSH_LABEL_MATERIAL, 0, "red"};
    const objrush_part part = {.position_count = 3, .positions = positions, .vertex_normals = normals,
                               .corner_count = 3, .position_indices = triangle,
                               .property_count = 1, .properties = &property, .label_count = 1, .labels = &red};
    objrush_writer *writer = objrush_writer_new(path, NULL, NULL, &error);
    CHECK(objrush_writer_append(writer, &part, &error));
    objrush_writer_free(writer);
    CHECK(!objrush_load(path, NULL, &error) && failed("io", "batches.rush"));

    objrush_options *options = with("crs", "epsg:32632");
    CHECK(!objrush_options_set(options, "crs", "Earth", &error) && failed("invalid", "crs must be a code"));
    CHECK((writer = objrush_writer_new(path, NULL, options, &error)));
    objrush_options_free(options);
    CHECK(objrush_writer_append(writer, &part, &error) && objrush_writer_append(writer, &part, &error));
    objrush_part joint = {.corner_count = 4, .position_indices = quad, .face_sizes = &four};
    CHECK(!objrush_writer_append(writer, &joint, &error) && failed("invalid", "face_sizes is not NULL"));
    joint.face_size_count = 1;
    CHECK(!objrush_writer_append(writer, &joint, &error) && failed("invalid", "batch 2: corner 0 uses position 0"));
    joint.global_indices = true;
    CHECK(objrush_writer_append(writer, &joint, &error));
    CHECK(!objrush_writer_append(writer, &(objrush_part){.position_count = 1}, &error) && failed("invalid", "positions is NULL"));
    property.data_type = "F16";
    CHECK(!objrush_writer_append(writer, &part, &error) && failed("invalid", "not a data type"));
    CHECK(!objrush_writer_append(NULL, &joint, &error) && failed("invalid", "writer is NULL"));
    CHECK(!objrush_writer_add_material(writer, "red", &error) && failed("invalid", "not JSON"));
    CHECK(objrush_writer_add_material(writer, "{\"name\": \"red\", \"Kd\": [1, 0, 0]}", &error));
    CHECK(objrush_writer_set_assets(writer, folder, &error));
    CHECK(objrush_writer_set_origin(writer, (objrush_point){1000, 0, 0}, &error));
    objrush_warnings *losses = objrush_writer_finish(writer, &error);
    CHECK(losses && !objrush_warnings_get(losses, 0, NULL));
    objrush_warnings_free(losses);

    objrush_mesh *mesh = objrush_load(path, NULL, &error);
    const uint32_t expected[] = {0, 1, 2, 3, 4, 5, 0, 1, 4, 5};
    size_t count;
    const uint32_t *indices = objrush_mesh_normal_indices(mesh, &count);
    CHECK(count == 10 && memcmp(indices, expected, sizeof expected) == 0);
    CHECK(objrush_mesh_array(mesh, "position_property.class", &property) && ((const int16_t *)property.data)[3] == -1);
    const objrush_run *runs = objrush_mesh_runs(mesh, OBJRUSH_FACES, OBJRUSH_LABEL_MATERIAL, &count);
    CHECK(count == 2 && runs[0].count == 2 && runs[1].name == OBJRUSH_NONE);
    objrush_property diffuse;
    CHECK(objrush_materials_property(objrush_mesh_materials(mesh), 0, "Kd", &diffuse) && diffuse.values[0] == 1);
    objrush_point origin;
    CHECK(objrush_mesh_origin(mesh, &origin) && origin.x == 1000);
    CHECK(SAME(objrush_mesh_crs(mesh), "EPSG:32632") && !objrush_mesh_crs(NULL));
    objrush_mesh_free(mesh);
    objrush_summary *summary = objrush_stream(path, NULL, NULL, NULL, &error);
    CHECK(SAME(objrush_summary_crs(summary), "EPSG:32632"));
    objrush_summary_free(summary);
}

// The fixture has three points in map coordinates.
static void laser_scans(const char *folder) {
    char path[4096];
    snprintf(path, sizeof path, "%s/three.laz", folder);
    objrush_options *options = with("crs", "32632");
    objrush_summary *summary = objrush_convert("js/tests/fixtures/three.e57", path, NULL, options, &error);
    CHECK(objrush_summary_counts(summary).positions == 3);
    objrush_summary_free(summary);
    objrush_options_free(options);

    objrush_mesh *mesh = objrush_load(path, NULL, &error);
    CHECK(mesh && SAME(objrush_mesh_format(mesh), "las") && strstr(objrush_mesh_crs(mesh), "32632"));
    objrush_point origin;
    size_t count;
    const float *positions = objrush_mesh_positions(mesh, &count);
    CHECK(count == 3 && objrush_mesh_origin(mesh, &origin));
    double miss = origin.y + positions[7] - 5432110.013;
    CHECK(-1e-3 < miss && miss < 1e-3);
    objrush_mesh_free(mesh);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && strchr(objrush_version(), '.'));
    arrays();
    errors();
    options();
    materials();
    buffers();
    far_from_zero();
    streaming();
    saving(argv[1]);
    writing_in_batches(argv[1]);
    laser_scans(argv[1]);
    return 0;
}
