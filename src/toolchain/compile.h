// Runs compilers and other tools, through the cache.
#ifndef LW_TOOLCHAIN_COMPILE_H
#define LW_TOOLCHAIN_COMPILE_H

#include "base/map.h"
#include "os/process.h"
#include "source/entry_points.h"
#include "toolchain/recipe.h"
#include "toolchain/source_set.h"
#include "toolchain/toolbox.h"

/// What one thread needs in order to run compilers: a temporary folder, the workers that are
/// kept between compiles, and statistics. Each thread has its own.
typedef struct lw_compiler_pool {
    // Shared by all the threads of a run
    lw_files *files;
    lw_toolbox *toolbox;
    const char *cache; // the cache's folder, or NULL for no cache
    lw_wait_limit wait_limit;
    bool serves_editor; // it compiles the same files again and again, while someone waits

    // The thread's temporary folder, in which compilers run
    lw_arena arena;        // holds `folder` and `worker_library`
    const char *folder;    // NULL until it is first needed
    lw_key copied_sources; // a hash of the source set that is in the folder now

    // The worker process that keeps Slang's library loaded
    lw_process *worker;         // NULL if none is running
    const char *worker_library; // the path of the library that it has loaded
    uint32_t worker_runs;       // compiles since it started

    // The worker process that keeps glslang's library loaded
    lw_process *glslang;       // NULL if none is running
    const char *glslang_stamp; // that of the glslang which it stands in for

    // The worker process that keeps RADV loaded, for one processor
    lw_process *radv; // NULL if none is running
    const char *radv_processor;
    uint32_t radv_runs;

    // What the thread has done
    lw_strings files_read; // the files that nvcc and clang reported reading, for a depfile
    lw_map files_read_ids; // finds repeats in `files_read`, which lives in this map's arena
    uint32_t runs;         // times that a tool was run
    uint32_t cache_hits;
    uint32_t cache_stores;  // entries written to the cache
    uint32_t failed_stores; // entries that could not be written
    bool crashed;           // the last compiler to run died of a signal
    const char *messages;   // what it printed, in the arena that it was run with
} lw_compiler_pool;

void lw_compiler_pool_close(lw_compiler_pool *compilers);

/// Creates the temporary folder, or empties it.
bool lw_compiler_pool_clear(lw_arena *arena, lw_compiler_pool *compilers, lw_problem *problem);
void lw_compiler_pool_store(lw_arena *arena, lw_compiler_pool *compilers, lw_key key,
                            lw_compiled compiled);
/// Runs a tool in the temporary folder. If `prints` is set, its standard output goes to
/// LW_OUTPUT_NAME. Returns false if it crashed, timed out or could not start.
bool lw_compiler_pool_run(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool,
                          const lw_strings *arguments, bool prints, lw_outcome *outcome,
                          lw_problem *problem);
/// False if a tool crashed, timed out or could not start.
bool lw_tool_ended_well(lw_arena *arena, const lw_compiler_pool *compilers, const lw_tool *tool,
                        const lw_outcome *outcome, lw_problem *problem);
bool lw_compiler_pool_output(lw_arena *arena, const lw_compiler_pool *compilers,
                             const lw_tool *tool, lw_bytes *output, lw_problem *problem);

typedef struct lw_dxc_repairs lw_dxc_repairs; // see dxc/repairs.h

/// One compile of a shader.
typedef struct lw_compile_request {
    const lw_tool *tool;
    const lw_source_set *source_set; // NULL for a tool that reads the user's files directly
    lw_key key;                      // the source set's hash
    const lw_recipe *recipe;
    const lw_entry_point *entry; // NULL to preprocess only
    lw_entry_points also;        // further entry points, which Slang is to put in the same module
    bool as_spirv; // Slang is to read HLSL with `__spirv__` defined, though the recipe does not ask
    lw_dxc_repairs *dxc_repairs; // lw_compile sets this when DXC compiles; otherwise NULL
    lw_strings *guesses; // gets a sentence for each option that had to be guessed; may be NULL
} lw_compile_request;

/// Gives SPIR-V, or preprocessed text. If the compiler rejects the source, the problem is
/// LW_BAD_INPUT and has a place in the user's file.
bool lw_compile(lw_arena *arena, lw_compiler_pool *compilers, const lw_compile_request *request,
                lw_bytes *output, lw_problem *problem);
/// One run of the compiler with no repairs added, or its result from the cache. Returns false if it
/// crashed, timed out or could not start.
bool lw_compile_once(lw_arena *arena, lw_compiler_pool *compilers,
                     const lw_compile_request *request, lw_compiled *compiled, lw_problem *problem);
/// Runs the compiler on the copies, with these arguments and without the cache.
bool lw_run_compiler(lw_arena *arena, lw_compiler_pool *compilers,
                     const lw_compile_request *request, const lw_strings *arguments,
                     lw_compiled *compiled, lw_problem *problem);

// convert.c
/// These two run a tool on a copy of `input`, which is written under this name.
#define LW_INPUT_NAME "lanewise.in"
bool lw_run_on(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool, lw_bytes input,
               const lw_strings *arguments, bool prints, lw_outcome *outcome, lw_problem *problem);
/// Caches the output, which must depend only on the input and the arguments.
bool lw_convert(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool, lw_bytes input,
                const lw_strings *arguments, lw_bytes *output, lw_problem *problem);

// arguments.c
#define LW_OUTPUT_NAME "lanewise.out"
/// Whether the shader is in Slang's own language, rather than HLSL that Slang compiles.
bool lw_is_slang_source(const lw_compile_request *request);
/// An option of the recipe for which the requested compiler has no equivalent, or NULL.
const char *lw_foreign_option(const lw_compile_request *request);
/// The compiler's arguments, without its own name.
lw_strings lw_compiler_arguments(lw_arena *arena, const lw_compile_request *request);

// messages.c
typedef struct lw_compiler_error {
    const char *text, *file;
    uint32_t line, column;
    uint32_t number; // Slang's number for this kind of error
    bool has_number;
} lw_compiler_error;

typedef LW_VEC(lw_compiler_error) lw_compiler_errors;

lw_compiler_errors lw_read_errors(lw_arena *arena, const char *output);
/// Whether the output blames the source, so that the same compile would fail again.
bool lw_blames_source(lw_arena *arena, const lw_compile_request *request, const char *output);
/// Sets the problem from the first errors in a compiler's output.
void lw_explain_rejection(lw_arena *arena, const lw_compile_request *request, const char *output,
                          lw_problem *problem);
/// Like lw_explain_rejection, for a compiler that read `sources` in place, so that the request has
/// no source set.
void lw_explain_rejection_of(lw_arena *arena, const lw_compile_request *request,
                             const lw_source_set *sources, const char *output, lw_problem *problem);

#endif
