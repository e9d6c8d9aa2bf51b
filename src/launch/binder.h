// What the files that bind a launch share.
#ifndef LW_LAUNCH_BINDER_H
#define LW_LAUNCH_BINDER_H

#include "analysis/dependence.h"
#include "launch/launch.h"
#include "launch/npy.h"
#include "source/types.h"

/// How a buffer's elements get their values.
typedef struct lw_fill_pattern {
    lw_element element;
    lw_element written; // the type that the user wrote the fill in, if `element` is another
    enum {
        LW_FILL_RANDOM,
        LW_FILL_IOTA,
        LW_FILL_LIST
    } kind;
    double low, high; // of random values; both 0 for the usual range
    uint64_t seed;
    LW_VEC(uint64_t) list; // repeats
    // For records of 32-bit words, of which some are floats: as in lw_object
    uint32_t start, stride, reals;
} lw_fill_pattern;

/// What the user's text for a value comes to.
typedef struct lw_buffer_contents {
    lw_fill_pattern fill;
    lw_shape shape;   // of rank 0 if it is sized on demand
    uint8_t *data;    // from a file, or NULL
    const char *path; // of that file
    bool made_up;
    bool as_bytes;  // it is not to be converted
    uint64_t limit; // the most bytes that it grows to if it is sized on demand; 0 for the usual
} lw_buffer_contents;

/// What is kept beside each allocation.
typedef struct lw_buffer {
    lw_strings names; // that --save knows it by
    lw_buffer_contents contents;
    const char *array; // what notes call the array of resources that it is in, or NULL
    bool type_unknown; // nothing says what it holds, so its element is a guess
    uint64_t reserved; // the bytes of its pages; 0 if it has none of its own
} lw_buffer;

typedef struct lw_binder {
    lw_arena *arena;
    const lw_launch *launch; // the memory of its state becomes the first allocations
    const lw_unit *unit;
    lw_problem *problem;
    lw_dispatch dispatch;
    LW_VEC(lw_buffer) buffers;
    uint32_t *bindings;
    lw_made_up *made_up; // by object
    lw_strings assumptions, samplers_set;
    lw_strings files_read;
    lw_strings missing; // the scalars that are still needed
} lw_binder;

// values.c: `name` is what messages call the thing, in quotes where it needs them
/// Reads `auto`, `@FILE` or `TYPE[SHAPE]=FILL`. `*given` comes with what `auto` should be.
bool lw_parse_buffer(lw_binder *b, const char *name, const char *text,
                     lw_buffer_contents *contents);
bool lw_parse_number(lw_binder *b, const char *name, const char *text, lw_element element,
                     uint64_t *bits);
/// Writes numbers, or a buffer's contents, into bytes that exist already and hold `type`. One
/// number fills them all. Plain numbers are taken as `element`.
bool lw_write_value(lw_binder *b, const char *name, const char *text, lw_element element,
                    lw_buffer_type type, uint8_t *to, uint64_t size);
/// A filler of made-up values that depend on the seed and the name.
lw_buffer_contents lw_made_up_contents(const lw_binder *b, const char *name, lw_element element);
void lw_fill(const void *fill, uint8_t *bytes, uint64_t from, uint64_t to);
/// "seeded floats from 0 to 1"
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
void lw_assume(lw_binder *b, const char *format, ...) LW_PRINTF(2, 3);
/// Each returns the allocation, or LW_NONE after a failure.
uint32_t lw_add_buffer(lw_binder *b, const char *name, const lw_buffer_contents *contents,
                       lw_space space);
uint32_t lw_add_bytes(lw_binder *b, const char *name, lw_bytes initial, uint64_t size,
                      lw_space space);
/// Memory of the launch's state, at its own address. False after a failure.
bool lw_adopt_buffer(lw_binder *b, lw_allocation allocation);
/// What --save takes an allocation to hold, if its size allows.
void lw_set_buffer_type(lw_binder *b, uint32_t allocation, lw_element element);
void lw_name_buffer(lw_binder *b, uint32_t allocation, const char *name);
/// Splits a list's NAME=VALUE. False after a failure, which blames `option`.
bool lw_split_setting(lw_binder *b, const char *option, const char *text, const char **name,
                      const char **value);
/// With `writes` false, this only checks that each --save names a buffer and a folder that exist.
bool lw_save_buffers(lw_binder *b, bool writes);
/// Says how large each made-up buffer came to be, and returns the set of them.
uint64_t lw_note_made_up(lw_binder *b);
void lw_free_buffers(lw_binder *b);

// bind_kernel.c
bool lw_bind_kernel(lw_binder *b);
/// Writes the address of a new buffer at `place`.
bool lw_bind_pointer(lw_binder *b, const lw_parameter *parameter, uint32_t position,
                     const char *text, uint8_t *place);

// bind_members.c
/// False if `type` is NULL, or the source does not show what it is.
bool lw_layout_of(lw_binder *b, const char *type, lw_type_layout *layout);
/// The type of a variable or of its elements, or NULL.
const char *lw_variable_type(lw_binder *b, const char *name);
/// Whether the text gives members, rather than the bytes of the whole.
bool lw_lists_members(lw_binder *b, const char *text);
/// Writes a list of numbers and buffers at `place`. `layout` is NULL if their types are not known.
bool lw_bind_members(lw_binder *b, const char *name, const char *label, const char *text,
                     const lw_type_layout *layout, uint8_t *place, uint32_t size);

// bind_variables.c
/// `parameters` is their allocation.
bool lw_bind_variables(lw_binder *b, uint32_t parameters);
/// Gives zeroed variables their initial values. One whose `bytes` are NULL only lends its address.
void lw_initialise_variables(const lw_cubin *cubin, const lw_allocation *variables);

/// What a shader's code does with an object.
typedef struct lw_usage {
    bool used;
    bool asks_length; // it asks for the length
    bool *read;       // for a block of constants, a flag for each of its first LW_CONSTANT_BYTES
} lw_usage;

enum {
    LW_CONSTANT_BYTES = 1 << 16 // the most that Direct3D binds
};

/// One buffer, image or sampler of a shader, which may be an element of an array.
typedef struct lw_resource {
    uint32_t object; // that describes it
    lw_buffer_type type;
    const lw_usage *usage;
    lw_strings names;            // that options know it by
    const char *label;           // that messages call it
    const char *text;            // the user's value, or NULL
    lw_buffer_contents contents; // what it holds if there is none
} lw_resource;

// shader_usage.c
/// By object, for the entry point and what it calls.
const lw_usage *lw_find_usage(lw_arena *arena, const lw_module *module, const lw_entry *entry);

// bind_constants.c
/// Marks an argument as used, and returns its value. NULL gives NULL.
const char *lw_use_argument(const lw_binder *b, const lw_argument *argument);
/// Returns the allocation, or LW_NONE after a failure.
uint32_t lw_bind_constants(lw_binder *b, const lw_resource *resource);
/// Marks the arguments for the members of a block that the shader never reads.
void lw_ignore_fields(const lw_binder *b, const lw_object *object);

// bind_images.c
/// An image or a sampler. Returns the allocation, or LW_NONE after a failure.
uint32_t lw_bind_image(lw_binder *b, const lw_resource *resource);

// bind_shader.c
bool lw_bind_shader(lw_binder *b);

#endif
