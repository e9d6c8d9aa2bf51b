// Runs a compiler on a bundle, through the cache.
#ifndef LW_TOOLCHAIN_COMPILE_H
#define LW_TOOLCHAIN_COMPILE_H

#include "base/map.h"
#include "os/process.h"
#include "source/entry_points.h"
#include "toolchain/recipe.h"
#include "toolchain/source_set.h"
#include "toolchain/toolbox.h"

/// One thread's place to compile in: a temporary folder, and a compiler that stays loaded.
typedef struct lw_compiler_pool {
    // These are the run's, and all of its threads share them.
    lw_files *files;
    lw_toolbox *toolbox;
    const char *cache; // the folder, or NULL for no cache
    lw_wait_limit wait_limit;
    lw_map files_read_ids; // its arena holds `read` too
    lw_arena arena;
    const char *folder;    // for the copies, made when it is first needed
    lw_key copied_sources; // what is in it
    lw_process *worker;
    const char *worker_library;
    uint32_t worker_runs;
    lw_strings files_read; // the files that kernels' compilers said that they read
    uint32_t runs, cache_hits, cache_stores, failed_stores; // of a compiler; in the cache
    bool crashed; // the last compiler to run died of a signal
} lw_compiler_pool;

void lw_compiler_pool_close(lw_compiler_pool *compilers);

/// Makes the folder, or empties it.
bool lw_compiler_pool_clear(lw_arena *arena, lw_compiler_pool *compilers, lw_problem *problem);
void lw_compiler_pool_store(lw_arena *arena, lw_compiler_pool *compilers, lw_key key,
                            lw_compiled compiled);
/// Runs a tool in the folder. If it `prints` its output, that goes to LW_OUTPUT_NAME. False if it
/// did not come to an ordinary end.
bool lw_compiler_pool_run(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool,
                          const lw_strings *arguments, bool prints, lw_outcome *outcome,
                          lw_problem *problem);
bool lw_compiler_pool_output(lw_arena *arena, const lw_compiler_pool *compilers,
                             const lw_tool *tool, lw_bytes *output, lw_problem *problem);

/// What has been changed so that Slang accepts an HLSL shader. See slang_repairs.h.
typedef struct lw_slang_repairs {
    lw_source_edits edits;
    bool as_old_hlsl; // use Slang's HLSL mode, in which a loop's counter outlives the loop
} lw_slang_repairs;

typedef struct lw_compile_request {
    const lw_tool *tool;
    const lw_source_set *source_set; // NULL for NVIDIA's tools
    lw_key key;                      // of the bundle
    const lw_recipe *recipe;
    const lw_entry_point *entry; // NULL to preprocess only
    lw_slang_repairs *repairs;   // lw_compile sets this when Slang compiles HLSL; otherwise NULL
} lw_compile_request;

/// SPIR-V, or preprocessed text. A compiler's own complaint is LW_BAD_INPUT, placed in the user's
/// file.
bool lw_compile(lw_arena *arena, lw_compiler_pool *compilers, const lw_compile_request *request,
                lw_bytes *output, lw_problem *problem);

// convert.c: these two are for a tool that works on a copy of its input, under this name
#define LW_INPUT_NAME "lanewise.in"
bool lw_run_on(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool, lw_bytes input,
               const lw_strings *arguments, bool prints, lw_outcome *outcome, lw_problem *problem);
/// Through the cache, since the output follows from the input and the arguments.
bool lw_convert(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool, lw_bytes input,
                const lw_strings *arguments, lw_bytes *output, lw_problem *problem);

// arguments.c
#define LW_OUTPUT_NAME "lanewise.out"
/// Whether the shader is in Slang's own language, rather than HLSL that Slang compiles.
bool lw_is_slang_source(const lw_compile_request *request);
/// An option of the recipe that the order's compiler has no counterpart of, or NULL.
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
/// The same for a compiler that read `sources` where they are, so that the order has no bundle.
void lw_explain_rejection_of(lw_arena *arena, const lw_compile_request *request,
                             const lw_source_set *sources, const char *output, lw_problem *problem);

#endif
