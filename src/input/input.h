// From a file to the IR, in three steps:
//
//   lw_load          compiles or unpacks the file into modules, such as the cubins of a library
//   lw_list_entries  lists the entry points of one module
//   lw_lower         makes the IR of one entry point, as often as needed
//
// Each step takes an arena, so that only one module and one entry point need be in memory at once.
// What it makes points into what the steps before it made.
#ifndef LW_INPUT_INPUT_H
#define LW_INPUT_INPUT_H

#include "host/launches.h"
#include "input/languages.h"
#include "input/unit.h"
#include "result/notes.h"
#include "toolchain/compile.h"

/// What is known of a launch when its code is lowered. These become constants in the IR.
typedef struct lw_lowering {
    uint32_t block[3];             // zeros if it is not known
    uint32_t cluster[3];           // the blocks of a cluster in a run, or zeros
    uint32_t dynamic_shared;       // bytes
    const lw_arguments *arguments; // never NULL
    bool to_run;                   // the IR is for the interpreter, which gets the parameters later
    bool is_not_cooperative;       // the launch is known not to allow a barrier of the whole grid
    bool with_comments;            // instructions get the explanations that `annotate` shows
    // One of the unit's `launches`, for what the fields above leave open. If it is NULL, what they
    // all agree on is used.
    const lw_source_launch *launch;
} lw_lowering;

/// One file, with all that decides the code that is made of it.
typedef struct lw_input {
    lw_recipe recipe;        // its path, and the compiler's options
    const char *real_path;   // the recipe's path without links
    lw_bytes contents;       // of a file that is not on disk; otherwise its data is NULL
    const char *code_path;   // the file that a program loaded `contents` from, or NULL
    lw_bytes disassembly;    // of a cubin, to use in place of nvdisasm's; or its data is NULL
    const char *target;      // a vendor, architecture or processor, as the user named it; or NULL
    uint32_t wave;           // the wave size, or 0 if it is open
    bool wave_is_given;      // by the user's option, which a configuration's is not
    const char *compared[2]; // the only two kernels that are wanted, or NULLs
    lw_lowering lowering;    // the one that is likely to be asked for
    bool is_named;           // by the user, rather than found in a folder
    bool has_own_options;    // a command or a configuration says how to compile this very file
    bool wants_one_target;   // of a file that has code for several, rather than all
    bool was_just_built;     // so its lines are those of the source files on disk
    bool is_for_driver;      // choose a fat binary's code as CUDA's driver does, with its variables

    // For CUDA source
    lw_source_launches launches; // from any file of the run, that may be of this file's kernels
    bool has_launches;           // its own host code leads to one, perhaps of another file's kernel
    const char *host_failure;    // why its host code could not be read, or NULL
} lw_input;

typedef struct lw_module_kind lw_module_kind;

/// A shader's source, a SPIR-V module, a cubin, a code object or a listing.
typedef struct lw_loaded_module {
    const lw_module_kind *kind;
    const void *data;      // that only its kind understands
    const lw_cubin *cubin; // or NULL
    lw_bytes bytes;        // of that cubin
} lw_loaded_module;

typedef struct lw_loaded {
    lw_arena *arena;
    const lw_input *input;
    const lw_language *language;
    lw_compiler_pool *compilers;
    LW_VEC(lw_loaded_module) modules;
    const char *uncompiled;         // says what in the source left no code to analyse, or NULL
    const char *how_to_instantiate; // the first kernel's template that left none, or NULL
    const char *instance; // the symbol of the template's instance that was made for --kernel

    // These grow as modules are listed.
    uint32_t listed;        // entry points
    lw_strings passed_over; // the names of the kernels that the input's options leave out
    const char *if_empty;   // the reason to give if no entry point is listed
} lw_loaded;

/// An entry point, a kernel, or a device function that is analysed alone.
struct lw_loaded_entry {
    lw_loaded *loaded;
    const lw_loaded_module *module;
    const char *name;
    const char *signature; // the name with its parameters, which tells overloads apart
    const char *symbol;    // NULL for a shader
    bool can_launch;       // it is a kernel or a compute shader
    const void *data;      // that only its module's kind understands
};

/// From the recipe, the file's name, or failing those its contents. NULL on failure.
const lw_language *lw_find_language(const lw_input *input, lw_problem *problem);

/// The problem may concern only some of the file, so what was loaded is worth using even then.
lw_loaded *lw_load(lw_arena *arena, lw_compiler_pool *compilers, const lw_input *input,
                   const lw_language *language, lw_notes *notes, lw_problem *problem);
/// Those that the input's options choose, in the order of the source.
lw_loaded_entries lw_list_entries(lw_arena *arena, lw_loaded *loaded, uint32_t module,
                                  lw_notes *notes, lw_problem *problem);
/// NULL on failure.
const lw_unit *lw_lower(lw_arena *arena, const lw_loaded_entry *entry, const lw_lowering *lowering,
                        lw_notes *notes, lw_problem *problem);
/// Once every module has been listed: why there was no entry point, or NULL if there was one.
const char *lw_explain_empty(const lw_loaded *loaded);

/// Says why RADV cannot compile a shader for the input's target, or returns NULL if it can.
const char *lw_why_radv_has_no_code(lw_arena *arena, const lw_input *input, const lw_unit *shader);
/// What RADV makes of a shader for the input's target. It has no module unless that is one of AMD's
/// processors.
lw_loaded *lw_load_through_radv(lw_arena *arena, const lw_loaded *shaders, const lw_unit *shader,
                                lw_notes *notes, lw_problem *problem);

/// A problem with the input as a failure, with its line if that may be quoted.
lw_error lw_describe_failure(lw_arena *arena, lw_files *files, const lw_input *input,
                             const lw_problem *problem);
/// An absolute path from a compiler, as the user would write it.
const char *lw_shown_path(lw_arena *arena, const lw_input *input, const char *path);

#endif
