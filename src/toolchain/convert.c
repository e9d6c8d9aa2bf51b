// Runs tools that take one input file, such as ptxas and nvdisasm, on a copy of it.

#include "toolchain/compile.h"

bool lw_run_on(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool, lw_bytes input,
               const lw_strings *arguments, bool prints, lw_outcome *outcome, lw_problem *problem)
{
    return lw_compiler_pool_clear(arena, compilers, problem) &&
           lw_file_write(lw_path_join(arena, compilers->folder, LW_INPUT_NAME), input, problem) &&
           lw_compiler_pool_run(arena, compilers, tool, arguments, prints, outcome, problem);
}

bool lw_convert(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool, lw_bytes input,
                const lw_strings *arguments, lw_bytes *output, lw_problem *problem)
{
    lw_key key = lw_key_add_string(lw_key_add((lw_key){0}, input), tool->stamp);
    for (uint32_t i = 0; i < arguments->count; i++)
        key = lw_key_add_string(key, arguments->items[i]);
    lw_compiled compiled;
    lw_outcome outcome;
    if (compilers->cache && lw_cache_get(arena, compilers->cache, key, &compiled)) {
        compilers->cache_hits++;
        *output = compiled.bytes;
        return true;
    }
    if (!lw_run_on(arena, compilers, tool, input, arguments, tool->compiler != LW_PTXAS, &outcome,
                   problem))
        return false;
    if (outcome.code) {
        lw_explain_rejection(arena, &(lw_compile_request){.tool = tool}, outcome.output.data,
                             problem);
        if (lw_equal(problem->file, LW_INPUT_NAME))
            problem->file = NULL;
        problem->message =
            lw_replace(arena, lw_replace(arena, problem->message, " '" LW_INPUT_NAME "'", ""),
                       LW_INPUT_NAME ":", "line ");
        return false;
    }
    if (!lw_compiler_pool_output(arena, compilers, tool, output, problem))
        return false;
    if (compilers->cache)
        lw_compiler_pool_store(arena, compilers, key, (lw_compiled){true, *output});
    return true;
}
