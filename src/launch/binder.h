// The state of binding a launch, and the functions that the files of this folder share. Binding
// gives each parameter, variable and resource of the code its value or its buffer.
#ifndef LW_LAUNCH_BINDER_H
#define LW_LAUNCH_BINDER_H

#include "analysis/dependence.h"
#include "launch/launch.h"
#include "launch/npy.h"
#include "source/types.h"

/// How the elements of a buffer are generated.
typedef struct lw_fill_pattern {
    lw_element element;
    lw_element written; // the type that the user wrote, if it is converted; otherwise zeros
    enum {
        LW_FILL_RANDOM,
        LW_FILL_IOTA,
        LW_FILL_LIST
    } kind;
    double low, high; // the range of random values; both 0 for the default range
    uint64_t seed;
    LW_VEC(uint64_t) list; // the bits of the listed values, which repeat to fill the buffer
    /// For an array of structures, which is filled as 32-bit words: the array's offset, the size of
    /// a structure (0 for any other buffer), and a bit for each of its words that is a float.
    uint32_t start, stride, reals;
} lw_fill_pattern;

/// What a buffer starts with: the data of a file, or a pattern to generate.
typedef struct lw_buffer_contents {
    lw_fill_pattern fill; // its element type holds for a file's data too
    lw_shape shape;       // rank 0 means that the buffer grows as the kernel touches it
    uint8_t *data;        // the elements from a file, or NULL
    const char *path;     // the path of that file
    bool made_up;         // lanewise chose the values
    bool as_bytes;        // the user wrote `bytes:`, so the values are never converted
    uint64_t limit;       // the most bytes that a growing buffer may reach; 0 for the default
} lw_buffer_contents;

/// What the binder knows of an allocation, beyond what the interpreter needs.
typedef struct lw_buffer {
    lw_strings names; // the names that --save accepts for it
    lw_buffer_contents contents;
    const char *array; // for an element of a resource array, the array's name in messages; or NULL
    bool type_unknown; // nothing says what the buffer holds, so its element type is a guess
    bool may_be_paged; // it has not been filled, and lw_fill_buffers decides how
    uint64_t reserved; // bytes of pages to free afterwards; 0 if it owns none
} lw_buffer;

typedef struct lw_binder {
    // What is being bound
    lw_arena *arena;
    const lw_launch *launch;
    const lw_unit *unit; // the kernel or shader
    lw_problem *problem;

    // The result
    lw_dispatch dispatch;      // what the interpreter runs; a program's own allocations come first
    LW_VEC(lw_buffer) buffers; // one for each of the dispatch's allocations
    uint32_t *bindings;        // for each object of the module, its allocation or LW_NONE
    lw_made_up *made_up;       // for each object of the module, the parts that lanewise made up
    lw_strings assumptions;    // sentences for the report, without repeats

    // Kept in order to check the user's options
    lw_strings samplers_set; // the names in --sampler options that matched a sampler
    lw_strings files_read;   // the paths of the .npy files that values came from
    lw_strings missing;      // the names of scalars that the code reads and the user did not give
} lw_binder;

// In these functions, `name` and `label` are how messages refer to the thing, with any backquotes.

// values.c
/// Parses `auto`, `@FILE` or `TYPE[SHAPE]=FILL`. For `auto`, `*contents` is left as it is.
bool lw_parse_buffer(lw_binder *b, const char *name, const char *text,
                     lw_buffer_contents *contents);
bool lw_parse_number(lw_binder *b, const char *name, const char *text, lw_element element,
                     uint64_t *bits);
/// Writes a list of numbers, or a buffer's contents, into `size` bytes that hold `type`. A single
/// number is repeated to fill them. A number with no type of its own is taken as `element`.
bool lw_write_value(lw_binder *b, const char *name, const char *text, lw_element element,
                    lw_buffer_type type, uint8_t *to, uint64_t size);
/// Random contents, which depend only on the launch's seed and on `name`.
lw_buffer_contents lw_made_up_contents(const lw_binder *b, const char *name, lw_element element);

// fill.c
/// Generates the bytes from offset `from` up to `to`. `fill` points to an lw_fill_pattern.
void lw_fill(const void *fill, uint8_t *bytes, uint64_t from, uint64_t to);
/// Returns a phrase such as "random f32 values from 0 to 1".
const char *lw_describe_fill(lw_arena *arena, const lw_fill_pattern *fill);

// conversions.c
/// The type of a buffer of one kind of number.
lw_buffer_type lw_plain_type(lw_element element);
bool lw_has_one_element(lw_buffer_type type);
/// Converts each value. Fails if one does not fit.
bool lw_convert_buffer(lw_binder *b, const char *name, lw_element to, lw_buffer_contents *contents);
/// Converts, accepts or refuses what the user gave for a buffer that holds `type`.
bool lw_fit_buffer(lw_binder *b, const char *name, lw_buffer_type type,
                   lw_buffer_contents *contents);
/// For a kernel's buffer of no known type. Refuses a file of floats that the kernel cannot be meant
/// to read, and notes that any other is taken as its bytes.
bool lw_check_untyped_file(lw_binder *b, const char *name, const lw_buffer_contents *contents);

// buffers.c
/// Adds a sentence to the assumptions, unless it is there already.
void lw_assume(lw_binder *b, const char *format, ...) LW_PRINTF(2, 3);
/// These two return the index of the new allocation, or LW_NONE on failure.
uint32_t lw_add_buffer(lw_binder *b, const char *name, const lw_buffer_contents *contents,
                       lw_space space);
uint32_t lw_add_bytes(lw_binder *b, const char *name, lw_bytes initial, uint64_t size,
                      lw_space space);
/// Fills the global buffers, or leaves that to the run, once all of them have been added.
void lw_fill_buffers(lw_binder *b);
/// Adds one of the program's allocations, at its own address. It is copied unless the launch runs
/// in place.
bool lw_adopt_buffer(lw_binder *b, lw_allocation allocation);
/// Sets the element type in which --save writes an allocation, if its size is a multiple of that.
void lw_set_buffer_type(lw_binder *b, uint32_t allocation, lw_element element);
void lw_name_buffer(lw_binder *b, uint32_t allocation, const char *name);
/// Splits NAME=VALUE. If it is malformed, the problem names `option`.
bool lw_split_setting(lw_binder *b, const char *option, const char *text, const char **name,
                      const char **value);
/// With `writes` false, this only checks that each --save names a buffer and a folder that exist.
bool lw_save_buffers(lw_binder *b, bool writes);
/// After a run, adds the assumptions about made-up buffers, with the sizes that they grew to.
/// Returns a mask in which each of them sets the bit of its index modulo 64.
uint64_t lw_note_made_up(lw_binder *b);
void lw_free_buffers(lw_binder *b);

// bind_kernel.c
bool lw_bind_kernel(lw_binder *b);
/// Makes the buffer that `text` describes, and writes its address at `place`.
bool lw_bind_pointer(lw_binder *b, const lw_parameter *parameter, uint32_t position,
                     const char *text, uint8_t *place);

// bind_hopper.c

/// Checks the shape of the clusters, and gives it to the dispatch.
bool lw_bind_cluster(lw_binder *b);
/// Whether the parameter's type says that it is a tensor map.
bool lw_is_tensor_map(const lw_parameter *parameter);
/// What --tensor-map gives after the parameter's name or position, or NULL.
const char *lw_tensor_map_setting(const lw_binder *b, const lw_parameter *parameter,
                                  uint32_t position);
/// Makes the buffer that `text` describes, and writes at `place` a map of it, or the address of
/// one.
bool lw_bind_tensor_map(lw_binder *b, const lw_parameter *parameter, uint32_t position,
                        const char *label, const char *text, const char *setting, uint8_t *place);
/// Fails if a --tensor-map names no parameter.
bool lw_check_tensor_maps(lw_binder *b);

// bind_members.c
/// Lays out a C++ type. Returns false if `type` is NULL, or the source does not define it.
bool lw_layout_of(lw_binder *b, const char *type, lw_type_layout *layout);
/// The type of a variable or of its elements, or NULL.
const char *lw_variable_type(lw_binder *b, const char *name);
/// Whether the text lists a structure's members, rather than giving its bytes as one buffer.
bool lw_lists_members(lw_binder *b, const char *text);
/// Writes a list of numbers and buffers at `place`. `layout` is NULL if their types are not known.
bool lw_bind_members(lw_binder *b, const char *name, const char *label, const char *text,
                     const lw_type_layout *layout, uint8_t *place, uint32_t size);

// bind_variables.c
/// `parameters` is the allocation that holds the kernel's parameters.
bool lw_bind_variables(lw_binder *b, uint32_t parameters);
/// Writes the initial values of a cubin's variables into zeroed memory. A variable whose `bytes` is
/// NULL is left alone, but others may still hold its address.
void lw_initialise_variables(const lw_cubin *cubin, const lw_allocation *variables);

/// What a shader's code does with an object.
typedef struct lw_usage {
    bool used;
    bool asks_length; // the shader asks for the object's length
    bool *read;       // for a block of constants, whether each of its bytes is read; or NULL
} lw_usage;

enum {
    LW_CONSTANT_BYTES = 1 << 16 // the largest block of constants that Direct3D binds
};

/// One buffer, image or sampler of a shader, which may be an element of an array.
typedef struct lw_shader_resource {
    uint32_t object; // the object of the module that describes the resource
    lw_buffer_type type;
    const lw_usage *usage;
    lw_strings names;            // the names that options may use for it
    const char *label;           // its name in messages
    const char *text;            // the user's value, or NULL
    lw_buffer_contents contents; // what it holds if the user gives no value
} lw_shader_resource;

// shader_usage.c
/// Returns the usage of each object of the module, by the entry point and all that it calls.
const lw_usage *lw_find_usage(lw_arena *arena, const lw_module *module, const lw_entry *entry);

// bind_constants.c
/// Marks an argument as used, and returns its value. NULL gives NULL.
const char *lw_use_argument(const lw_binder *b, const lw_argument *argument);
/// Returns the allocation, or LW_NONE after a failure.
uint32_t lw_bind_constants(lw_binder *b, const lw_shader_resource *resource);
/// Marks the arguments for a block's members as used, when the shader never reads the block.
void lw_ignore_fields(const lw_binder *b, const lw_object *object);

// bind_images.c
/// An image or a sampler. Returns the allocation, or LW_NONE after a failure.
uint32_t lw_bind_image(lw_binder *b, const lw_shader_resource *resource);

// bind_shader.c
bool lw_bind_shader(lw_binder *b);

#endif
