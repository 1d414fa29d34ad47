/* The C interface of objrush, which reads huge meshes. Made by cbindgen from capi/src; do not edit.
 *
 * - A call that can fail returns NULL or false and, unless `error` is NULL, stores an error for the caller to free.
 * - Any `options` may be NULL for the defaults, and any pointer for a result may be NULL if that is not wanted.
 * - A NULL handle counts as an empty one, and freeing it does nothing.
 * - A const pointer that a handle returns is the handle's own memory, and valid until the handle is freed.
 *   An empty array is NULL.
 * - Strings end in a zero. Paths are the system's bytes, and UTF-8 on Windows.
 * - Any number of threads may use a const handle at once. A callback must not throw or jump out.
 */

#ifndef OBJRUSH_H
#define OBJRUSH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Stands where there is no name or material.
#define OBJRUSH_NONE SIZE_MAX

// Stands where a corner has no texture coordinate or no normal.
#define OBJRUSH_NO_INDEX 4294967295

#define OBJRUSH_LABEL_OBJECT 0

#define OBJRUSH_LABEL_GROUP 1

#define OBJRUSH_LABEL_MATERIAL 2

#define OBJRUSH_LABEL_SMOOTHING 3

#define OBJRUSH_FACES 0

#define OBJRUSH_LINES 1

#define OBJRUSH_POINTS 2

// Normals by smoothing group, and flat where a face has none.
#define OBJRUSH_SHADING_GROUPS 0

#define OBJRUSH_SHADING_SMOOTH 1

#define OBJRUSH_SHADING_FLAT 2

// Three floats, less `objrush_packed_origin`.
#define OBJRUSH_POSITION 0

// Two floats.
#define OBJRUSH_TEXCOORD 1

// Three floats, computed if the mesh has none.
#define OBJRUSH_NORMAL 2

// Four floats, by MikkTSpace.
#define OBJRUSH_TANGENT 3

// Three floats.
#define OBJRUSH_COLOR 4

// Four floats.
#define OBJRUSH_COLOR_ALPHA 5

// Four bytes.
#define OBJRUSH_COLOR_BYTES 6

// The next part of a file, valid until its callback returns and only on that thread. Its indices count over the
// whole file. Its colours are as written, and NaN where a position has none.
typedef struct objrush_batch objrush_batch;

// Triangles with one index a corner. Each vertex array is NULL or has one row a vertex.
typedef struct objrush_buffers objrush_buffers;

// Why a call failed.
typedef struct objrush_error objrush_error;

// A file that a callback is supplying.
typedef struct objrush_file objrush_file;

// The materials of a mesh or summary, in order of first use.
typedef struct objrush_materials objrush_materials;

// A mesh, in memory or in a mapped dump. It never changes.
typedef struct objrush_mesh objrush_mesh;

// How to read and write. One serves any number of calls.
typedef struct objrush_options objrush_options;

// A mesh's triangles, ready to be written in a layout.
typedef struct objrush_packed objrush_packed;

// Everything about an input but its arrays.
typedef struct objrush_summary objrush_summary;

// A list with at most one warning of each kind.
typedef struct objrush_warnings objrush_warnings;

// An output that takes its mesh batch by batch, so that the mesh need not fit in memory.
typedef struct objrush_writer objrush_writer;

// An array as a dump stores it.
typedef struct objrush_array {
    // Such as "line_position_indices" or "position_property.intensity".
    const char *name;
    // "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F32" or "F64".
    const char *data_type;
    // Aligned for the type.
    const void *data;
    size_t rows;
    // Entries a row.
    size_t width;
} objrush_array;

typedef struct objrush_point {
    double x;
    double y;
    double z;
} objrush_point;

// The indices of one draw call.
typedef struct objrush_range {
    size_t first_index;
    size_t index_count;
    // An index into the mesh's materials, or `OBJRUSH_NONE`.
    size_t material;
    // An index into the names of the mesh's objects, or `OBJRUSH_NONE`. Only packed buffers tell objects apart.
    size_t object;
} objrush_range;

// Consecutive elements that share a name.
typedef struct objrush_run {
    size_t first;
    size_t count;
    // An index into the label's names, and for `OBJRUSH_LABEL_MATERIAL` into the materials; or `OBJRUSH_NONE`.
    size_t name;
} objrush_run;

// A colour has three values, a number one, and a map or an unknown keyword has text.
typedef struct objrush_property {
    // Such as "Kd", "Ns" or "map_Kd". "bump" stands for "map_bump" too, and "d" is the effective opacity.
    const char *keyword;
    size_t value_count;
    float values[3];
    // A map's path as written, or the rest of an unknown keyword's line; or NULL.
    const char *text;
    // A map's options, such as "-s 2 2"; NULL for anything else.
    const char *options;
} objrush_property;

// Takes the next bytes, on the calling thread. False fails the call.
typedef bool (*objrush_write_callback)(void *user, const void *data, size_t size);

// Supplies the library or texture with this name through `objrush_file_append`. False if there is none. It can run on
// several threads at once, and for as long as a mesh that was loaded with it exists.
typedef bool (*objrush_file_callback)(void *user, const char *name, struct objrush_file *file);

// Gets "reading", "computing" or "writing", the work done, and all the work or 0 if that is not known. It runs on the
// calling thread. False cancels the call.
typedef bool (*objrush_progress_callback)(void *user, const char *stage, uint64_t done, uint64_t total);

// Zero is the default of every member after the attributes.
typedef struct objrush_layout {
    // `OBJRUSH_POSITION` and its like, in the order wanted.
    const uint32_t *attributes;
    size_t attribute_count;
    // One attribute after the other, in place of one vertex after the other.
    bool separate;
    // 16-bit indices, if they fit.
    bool short_indices;
    // 1 - v, for images that start at the top.
    bool flip_v;
    // Bytes of which an interleaved vertex's size, or a separate array's start, is a multiple.
    size_t alignment;
} objrush_layout;

typedef struct objrush_sizes {
    size_t vertex_count;
    size_t index_count;
    // The bytes of one index: 2 or 4.
    size_t index_size;
    size_t vertex_bytes;
    size_t index_bytes;
} objrush_sizes;

// Gets the batches in file order, on the calling thread, while later ones are parsed. False ends the reading early,
// which is no error.
typedef bool (*objrush_batch_callback)(void *user, const struct objrush_batch *batch);

typedef struct objrush_counts {
    uint64_t positions;
    uint64_t texcoords;
    uint64_t normals;
    uint64_t faces;
    uint64_t corners;
    uint64_t lines;
    uint64_t points;
} objrush_counts;

// All occurrences of one kind of oddity, described by the first.
typedef struct objrush_warning {
    // Such as "missing-library".
    const char *kind;
    const char *message;
    // The file that it is about, or NULL.
    const char *file;
    // The line, counted from 1, or 0 if there is none.
    uint64_t line;
    uint64_t count;
} objrush_warning;

// Names the faces of a part from `first` on, up to the next entry with the same label or the end of the part.
typedef struct objrush_face_label {
    // One of `OBJRUSH_LABEL_*`.
    uint32_t label;
    size_t first;
    // NULL or empty for faces without a name.
    const char *name;
} objrush_face_label;

// One batch for a writer. Start from all zeros, and fill in what the mesh has.
//
// All parts that have positions must have the same kinds of arrays with one row a position, and all parts that have
// faces must have the same face properties.
typedef struct objrush_part {
    size_t position_count;
    // Three floats a position.
    const float *positions;
    // Three doubles a position, in place of `positions`.
    const double *positions_f64;
    // Three floats a position, from 0 to 1.
    const float *colors;
    // One float a position. It needs colours.
    const float *alphas;
    // Two floats a position, in place of `texcoords`.
    const float *vertex_texcoords;
    // Three floats a position, in place of `normals`.
    const float *vertex_normals;
    size_t corner_count;
    // The position of each corner.
    const uint32_t *position_indices;
    // The length of `face_sizes`. Leave both zero if every face is a triangle.
    size_t face_size_count;
    // The number of corners of each face.
    const uint32_t *face_sizes;
    size_t texcoord_count;
    // Two floats each.
    const float *texcoords;
    // The texture coordinate of each corner, or `OBJRUSH_NO_INDEX`.
    const uint32_t *texcoord_indices;
    size_t normal_count;
    // Three floats each.
    const float *normals;
    // The normal of each corner, or `OBJRUSH_NO_INDEX`.
    const uint32_t *normal_indices;
    size_t property_count;
    // Arrays of width 1, whose names start with "position_property." or "face_property.".
    const struct objrush_array *properties;
    size_t label_count;
    const struct objrush_face_label *labels;
    // Whether indices count from the start of the whole mesh, so that faces can use the vertices of earlier parts.
    // Otherwise they count from the start of this part.
    bool global_indices;
} objrush_part;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.2.0".
const char *objrush_version(void);

// `count` positions, three floats each, less `objrush_mesh_origin`. NULL if the option "precision" was "f64".
const float *objrush_mesh_positions(const struct objrush_mesh *mesh, size_t *count);

// `count` positions, three doubles each, less `objrush_mesh_origin`. NULL unless they were read as doubles: because the
// mesh lies far from 0, the option "precision" was "f64", or a dump has such.
const double *objrush_mesh_positions_f64(const struct objrush_mesh *mesh, size_t *count);

// `count` texture coordinates, two floats each.
const float *objrush_mesh_texcoords(const struct objrush_mesh *mesh, size_t *count);

// `count` normals, three floats each.
const float *objrush_mesh_normals(const struct objrush_mesh *mesh, size_t *count);

// Red, green and blue of each position, from 0 to 1.
const float *objrush_mesh_colors(const struct objrush_mesh *mesh, size_t *count);

// The opacity of each position.
const float *objrush_mesh_alphas(const struct objrush_mesh *mesh, size_t *count);

// The position of each of the `count` corners of the faces, from 0.
const uint32_t *objrush_mesh_position_indices(const struct objrush_mesh *mesh, size_t *count);

// The texture coordinate of each corner, or `OBJRUSH_NO_INDEX`. NULL if no corner has one.
const uint32_t *objrush_mesh_texcoord_indices(const struct objrush_mesh *mesh, size_t *count);

// The normal of each corner, or `OBJRUSH_NO_INDEX`. NULL if no corner has one.
const uint32_t *objrush_mesh_normal_indices(const struct objrush_mesh *mesh, size_t *count);

// The number of corners of each face. NULL if every face is a triangle.
const uint32_t *objrush_mesh_face_sizes(const struct objrush_mesh *mesh, size_t *count);

size_t objrush_mesh_face_count(const struct objrush_mesh *mesh);

// Any array, lines, points and named properties included. False if it has no entries.
bool objrush_mesh_array(const struct objrush_mesh *mesh, const char *name, struct objrush_array *array);

// Lists the arrays that have entries. False once `index` is past the last.
bool objrush_mesh_array_at(const struct objrush_mesh *mesh, size_t index, struct objrush_array *array);

// Triangulates and indexes the faces. The buffers may outlive the mesh.
struct objrush_buffers *objrush_buffers_new(const struct objrush_mesh *mesh,
                                            const struct objrush_options *options,
                                            struct objrush_error **error);

void objrush_buffers_free(struct objrush_buffers *buffers);

// What to add to the positions to get true coordinates. False if there is nothing to add.
bool objrush_buffers_origin(const struct objrush_buffers *buffers, struct objrush_point *origin);

// `count` vertices, three floats each, less `objrush_buffers_origin`.
const float *objrush_buffers_positions(const struct objrush_buffers *buffers, size_t *count);

// Two floats a vertex.
const float *objrush_buffers_texcoords(const struct objrush_buffers *buffers, size_t *count);

// Three floats a vertex.
const float *objrush_buffers_normals(const struct objrush_buffers *buffers, size_t *count);

// Three floats a vertex.
const float *objrush_buffers_colors(const struct objrush_buffers *buffers, size_t *count);

// One float a vertex.
const float *objrush_buffers_alphas(const struct objrush_buffers *buffers, size_t *count);

// `count` indices, three a triangle, grouped by material.
const uint32_t *objrush_buffers_indices(const struct objrush_buffers *buffers, size_t *count);

// One range for each material that has triangles.
const struct objrush_range *objrush_buffers_ranges(const struct objrush_buffers *buffers, size_t *count);

// The place, the cause, the text around it and what to try, like a compiler's message.
const char *objrush_error_message(const struct objrush_error *error);

// "io", "syntax", "index", "unsupported", "corrupt", "limit", "memory", "strict", "invalid", "cancelled" or "bug".
const char *objrush_error_kind(const struct objrush_error *error);

// The file at fault, or NULL.
const char *objrush_error_file(const struct objrush_error *error);

// The line at fault, counted from 1, or 0 if there is none.
uint64_t objrush_error_line(const struct objrush_error *error);

// The byte at fault, from 0 and after any decompression. False if it is not known.
bool objrush_error_byte_offset(const struct objrush_error *error, uint64_t *offset);

void objrush_error_free(struct objrush_error *error);

// `count` runs that cover all the `OBJRUSH_FACES`, `OBJRUSH_LINES` or `OBJRUSH_POINTS`, by one of `OBJRUSH_LABEL_*`.
const struct objrush_run *objrush_mesh_runs(const struct objrush_mesh *mesh,
                                            uint32_t elements,
                                            uint32_t label,
                                            size_t *count);

// One of a label's names. NULL once `index` is past the last.
const char *objrush_mesh_name(const struct objrush_mesh *mesh, uint32_t label, size_t index);

const struct objrush_materials *objrush_mesh_materials(const struct objrush_mesh *mesh);

size_t objrush_materials_count(const struct objrush_materials *materials);

// NULL if there is no such material.
const char *objrush_materials_name(const struct objrush_materials *materials, size_t material);

// The property with this keyword, in any letter case. False if the material has none.
bool objrush_materials_property(const struct objrush_materials *materials,
                                size_t material,
                                const char *keyword,
                                struct objrush_property *property);

// Lists a material's properties, in file order. False once `index` is past the last.
bool objrush_materials_property_at(const struct objrush_materials *materials,
                                   size_t material,
                                   size_t index,
                                   struct objrush_property *property);

// Finds the image file of a map such as "map_Kd", on the disk, in the archive or among the caller's files, and hands
// `callback` all its bytes at once. It fails if the material has no such map, or the file cannot be found.
bool objrush_mesh_read_texture(const struct objrush_mesh *mesh,
                               size_t material,
                               const char *keyword,
                               objrush_write_callback callback,
                               void *user,
                               struct objrush_error **error);

// Loads a file of any format, compressed or not, and reshapes it if the options ask for that.
struct objrush_mesh *objrush_load(const char *path,
                                  const struct objrush_options *options,
                                  struct objrush_error **error);

// Like `objrush_load`. The bytes are not needed afterwards, and no file is opened unless the option "assets" is set.
struct objrush_mesh *objrush_load_memory(const void *data,
                                         size_t size,
                                         const struct objrush_options *options,
                                         struct objrush_error **error);

void objrush_mesh_free(struct objrush_mesh *mesh);

// The name of the format that the mesh was read from, such as "wavefront", "ply" or "las".
const char *objrush_mesh_format(const struct objrush_mesh *mesh);

// The coordinate system of the true coordinates, such as "EPSG:32632" or WKT. NULL if it is not known.
const char *objrush_mesh_crs(const struct objrush_mesh *mesh);

const struct objrush_warnings *objrush_mesh_warnings(const struct objrush_mesh *mesh);

// What to add to the positions and the bounds to get true coordinates. False if there is nothing to add.
//
// A mesh far from 0 takes an origin by itself, unless the option "precision" is set.
bool objrush_mesh_origin(const struct objrush_mesh *mesh, struct objrush_point *origin);

// Scans the positions for their least and greatest coordinates. False if no position is finite.
bool objrush_mesh_bounds(const struct objrush_mesh *mesh, struct objrush_point *least, struct objrush_point *greatest);

// Checks a dump's checksums and index ranges; loading one checks only its structure. Call it before following the
// indices of a dump that you do not trust. Any other mesh is valid already.
bool objrush_mesh_verify(const struct objrush_mesh *mesh,
                         const struct objrush_options *options,
                         struct objrush_error **error);

// A new mesh with every face cut into triangles.
struct objrush_mesh *objrush_mesh_triangulated(const struct objrush_mesh *mesh,
                                               const struct objrush_options *options,
                                               struct objrush_error **error);

// A new mesh with computed normals. `shading` is one of `OBJRUSH_SHADING_*`.
struct objrush_mesh *objrush_mesh_with_normals(const struct objrush_mesh *mesh,
                                               uint32_t shading,
                                               const struct objrush_options *options,
                                               struct objrush_error **error);

struct objrush_options *objrush_options_new(void);

void objrush_options_free(struct objrush_options *options);

// Sets an option by name. `value` is a word, a path, or JSON: "f64", "4", "true", "[612000, 5432000, 0]".
bool objrush_options_set(struct objrush_options *options,
                         const char *name,
                         const char *value,
                         struct objrush_error **error);

// Supplies a material library or texture from memory, under the name that the model uses. The bytes are copied.
bool objrush_options_add_file(struct objrush_options *options,
                              const char *name,
                              const void *data,
                              size_t size,
                              struct objrush_error **error);

// Asks `callback` for material libraries and textures, so that a model can come from a pak file.
void objrush_options_set_file_callback(struct objrush_options *options, objrush_file_callback callback, void *user);

// Copies the next bytes of the file.
void objrush_file_append(struct objrush_file *file, const void *data, size_t size);

// Reports the progress of each call to `callback`, which can cancel it.
void objrush_options_set_progress(struct objrush_options *options, objrush_progress_callback callback, void *user);

// Triangulates and indexes the faces. The result may outlive the mesh.
struct objrush_packed *objrush_packed_new(const struct objrush_mesh *mesh,
                                          const struct objrush_layout *layout,
                                          const struct objrush_options *options,
                                          struct objrush_error **error);

void objrush_packed_free(struct objrush_packed *packed);

struct objrush_sizes objrush_packed_sizes(const struct objrush_packed *packed);

// Where the first vertex has an attribute, and how many bytes on the next has it. False if the layout lacks it.
bool objrush_packed_placement(const struct objrush_packed *packed, uint32_t attribute, size_t *offset, size_t *stride);

// What to add to the positions to get true coordinates. False if there is nothing to add.
bool objrush_packed_origin(const struct objrush_packed *packed, struct objrush_point *origin);

// One range for each object, group and material that have triangles together.
const struct objrush_range *objrush_packed_ranges(const struct objrush_packed *packed, size_t *count);

// For each range, an index into the names of the mesh's groups, or `OBJRUSH_NONE`.
const size_t *objrush_packed_range_groups(const struct objrush_packed *packed, size_t *count);

// Fills the first `vertex_bytes` of `memory`, which can be a mapped GPU buffer and needs no alignment.
bool objrush_packed_write_vertices(const struct objrush_packed *packed,
                                   void *memory,
                                   size_t size,
                                   struct objrush_error **error);

// Fills the first `index_bytes` of `memory`.
bool objrush_packed_write_indices(const struct objrush_packed *packed,
                                  void *memory,
                                  size_t size,
                                  struct objrush_error **error);

// Reads a file in bounded memory. An error can come after some batches. With no `callback`, it only summarises.
struct objrush_summary *objrush_stream(const char *path,
                                       objrush_batch_callback callback,
                                       void *user,
                                       const struct objrush_options *options,
                                       struct objrush_error **error);

// Like `objrush_stream`, for bytes in memory.
struct objrush_summary *objrush_stream_memory(const void *data,
                                              size_t size,
                                              objrush_batch_callback callback,
                                              void *user,
                                              const struct objrush_options *options,
                                              struct objrush_error **error);

// An array of vertex data, indices, sizes or properties, by its name in a dump. False if this batch has no entries.
//
// Unless the option "precision" is set, "positions" can be "F32" in one batch and "F64" in the next.
bool objrush_batch_array(const struct objrush_batch *batch, const char *name, struct objrush_array *array);

// Lists the arrays that have entries. False once `index` is past the last.
bool objrush_batch_array_at(const struct objrush_batch *batch, size_t index, struct objrush_array *array);

// The counts of all earlier batches together, which are the whole-file indices of this batch's first entries.
struct objrush_counts objrush_batch_offsets(const struct objrush_batch *batch);

// Like `objrush_mesh_origin`.
bool objrush_batch_origin(const struct objrush_batch *batch, struct objrush_point *origin);

// The written value of full brightness, 1, 255 or 65535; or 0 if only the summary will know.
uint32_t objrush_batch_color_scale(const struct objrush_batch *batch);

// Like `objrush_mesh_runs`. The elements are counted within the batch.
const struct objrush_run *objrush_batch_runs(const struct objrush_batch *batch,
                                             uint32_t elements,
                                             uint32_t label,
                                             size_t *count);

// Like `objrush_mesh_name`, for the names seen so far.
const char *objrush_batch_name(const struct objrush_batch *batch, uint32_t label, size_t index);

struct objrush_counts objrush_summary_counts(const struct objrush_summary *summary);

// The written value of full brightness: 1, 255 or 65535.
uint32_t objrush_summary_color_scale(const struct objrush_summary *summary);

// Like `objrush_mesh_crs`.
const char *objrush_summary_crs(const struct objrush_summary *summary);

const struct objrush_materials *objrush_summary_materials(const struct objrush_summary *summary);

// What was odd about the input, and then about any output.
const struct objrush_warnings *objrush_summary_warnings(const struct objrush_summary *summary);

// What `objrush info --json` prints.
const char *objrush_summary_json(const struct objrush_summary *summary);

void objrush_summary_free(struct objrush_summary *summary);

// False once `index` is past the last warning.
bool objrush_warnings_get(const struct objrush_warnings *warnings, size_t index, struct objrush_warning *warning);

// Frees a list that a call which writes has returned. The list of a mesh or summary is freed with its owner.
void objrush_warnings_free(struct objrush_warnings *warnings);

// Writes a mesh whole or not at all, and returns what the format could not hold, for the caller to free. `format` is
// the name of an output format, such as "dump", "ply" or "glb", or NULL for that of the path's extension.
struct objrush_warnings *objrush_save(const struct objrush_mesh *mesh,
                                      const char *path,
                                      const char *format,
                                      const struct objrush_options *options,
                                      struct objrush_error **error);

// Like `objrush_save`, for a format of one file, which goes to `callback`.
struct objrush_warnings *objrush_write(const struct objrush_mesh *mesh,
                                       const char *format,
                                       objrush_write_callback callback,
                                       void *user,
                                       const struct objrush_options *options,
                                       struct objrush_error **error);

// Converts a file that need not fit in memory. `format` is as for `objrush_save`.
struct objrush_summary *objrush_convert(const char *input,
                                        const char *output,
                                        const char *format,
                                        const struct objrush_options *options,
                                        struct objrush_error **error);

// Starts an output, and fails at once if it cannot be created. `format` is as for `objrush_save`. The parts wait in
// temporary files beside the output, or in the folder of the option "scratch".
struct objrush_writer *objrush_writer_new(const char *path,
                                          const char *format,
                                          const struct objrush_options *options,
                                          struct objrush_error **error);

// Adds a part to the end of the mesh. Its arrays are not needed afterwards. A part that is refused as "invalid" leaves
// the writer as it was.
bool objrush_writer_append(struct objrush_writer *writer,
                           const struct objrush_part *part,
                           struct objrush_error **error);

// Defines a material, before or after the parts that name it. `json` is an object whose keys are "name" and MTL
// keywords, such as {"name": "clay", "Kd": [0.8, 0.5, 0.3], "map_Kd": "clay.png"}.
bool objrush_writer_add_material(struct objrush_writer *writer, const char *json, struct objrush_error **error);

// Sets the folder that the materials' texture paths are relative to.
bool objrush_writer_set_assets(struct objrush_writer *writer, const char *folder, struct objrush_error **error);

// Records what has been subtracted from the positions of every part.
bool objrush_writer_set_origin(struct objrush_writer *writer,
                               struct objrush_point origin,
                               struct objrush_error **error);

// Writes the output as `objrush_save` does, and returns what the format could not hold, for the caller to free. It frees
// the writer, whether it succeeds or not.
struct objrush_warnings *objrush_writer_finish(struct objrush_writer *writer,
                                               struct objrush_error **error);

// Frees a writer that was not finished. Nothing is written.
void objrush_writer_free(struct objrush_writer *writer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* OBJRUSH_H */
