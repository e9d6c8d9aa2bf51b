#include "toolchain/compile.h"

#include <string.h>

// A Slang session keeps some memory from every compile, so a worker is not kept for ever.
enum {
    WORKER_RUNS = 400
};

static void stop_worker(lw_compiler_pool *w)
{
    lw_process_stop(w->worker);
    w->worker = NULL;
    w->worker_runs = 0;
}

void lw_compiler_pool_close(lw_compiler_pool *w)
{
    stop_worker(w);
    if (w->folder)
        lw_folder_remove(&w->arena, w->folder);
    lw_arena_free(&w->arena);
}

bool lw_compiler_pool_clear(lw_arena *arena, lw_compiler_pool *w, lw_problem *problem)
{
    if (w->folder)
        lw_folder_empty(arena, w->folder);
    else
        w->folder = lw_folder_temporary(&w->arena, problem);
    w->copied_bundle = (lw_key){0};
    return w->folder;
}

void lw_compiler_pool_store(lw_arena *arena, lw_compiler_pool *w, lw_key key, lw_compiled compiled)
{
    ++*(lw_cache_put(arena, w->cache, key, compiled) ? &w->stores : &w->unstored);
}

static bool write_copies(lw_arena *arena, lw_compiler_pool *w, const lw_order *order,
                         lw_problem *problem)
{
    lw_key wanted = lw_key_add_string(order->key, order->tool->name);
    if (wanted.high == w->copied_bundle.high && wanted.low == w->copied_bundle.low) {
        lw_file_remove(lw_path_join(arena, w->folder, LW_OUTPUT_NAME));
        return true;
    }
    if (!lw_compiler_pool_clear(arena, w, problem) ||
        !lw_bundle_write(arena, order->bundle, order->tool->compiler, w->folder, problem))
        return false;
    w->copied_bundle = wanted;
    return true;
}

// See slang_worker.c for the protocol. The answer is made to look like an exit.
static bool ask_worker(lw_arena *arena, lw_compiler_pool *w, const lw_tool *tool,
                       const lw_strings *arguments, lw_outcome *outcome, lw_problem *problem)
{
    if (w->worker_runs == WORKER_RUNS || !lw_equal(w->worker_library, tool->library))
        stop_worker(w);
    const char *words[] = {tool->worker, tool->library, LW_OUTPUT_NAME};
    if (!w->worker) {
        w->worker = lw_process_start(&(lw_strings){words, 3, 3}, w->folder, problem);
        w->worker_library = lw_strdup(&w->arena, tool->library);
    }
    if (!w->worker)
        return false;
    lw_text request = {.arena = arena};
    for (uint32_t i = 0; i < arguments->count; i++)
        lw_text_add(&request, arguments->items[i], strlen(arguments->items[i]) + 1);
    lw_text_char(&request, '\0');
    *outcome = lw_process_ask(arena, w->worker, lw_text_bytes(&request), w->wait_limit);
    w->worker_runs++;
    if (outcome->ending == LW_ANSWERED && outcome->output.size >= 2) {
        outcome->ending = LW_EXITED;
        outcome->code = outcome->output.data[outcome->output.size - 2] != '+';
        outcome->output.size -= 2;
        outcome->output.data = lw_strndup(arena, outcome->output.data, outcome->output.size);
        // After an internal error the session may be in any state.
        if (!strstr(outcome->output.data, "E9999"))
            return true;
    } else if (outcome->ending == LW_EXITED) {
        outcome->code = 127;
    }
    // It may have died while idle, or of what an earlier shader left in it.
    bool again = outcome->ending == LW_KILLED && w->worker_runs > 1;
    stop_worker(w);
    return !again || ask_worker(arena, w, tool, arguments, outcome, problem);
}

static bool ended_well(lw_arena *arena, const lw_compiler_pool *w, const lw_tool *tool,
                       const lw_outcome *outcome, lw_problem *problem)
{
    if (outcome->ending == LW_ABANDONED)
        return LW_FAIL(problem, LW_CANCELLED, "%s was stopped", tool->name);
    if (outcome->ending == LW_TIMED_OUT)
        return LW_FAIL(problem, LW_TOOL_FAILED,
                       "%s did not finish in %u s and was stopped; --timeout allows longer",
                       tool->name, w->wait_limit.seconds);
    // A wrapper script turns a signal into a status above 128.
    if (outcome->ending != LW_EXITED || (outcome->code > 128 && outcome->code < 160))
        return LW_FAIL(problem, LW_TOOL_FAILED, "%s crashed with signal %d", tool->name,
                       outcome->code % 128);
    if (outcome->code == 126 || outcome->code == 127)
        return LW_FAIL(
            problem, LW_TOOL_FAILED, "%s could not run: %s", tool->name,
            lw_valid_utf8(arena, outcome->output.data, strcspn(outcome->output.data, "\n")));
    return true;
}

// Some compilers ignore a full disk or blame the source for it, and the cache would keep that.
static bool has_room(lw_arena *arena, const lw_compiler_pool *w, lw_problem *problem)
{
    static const char filler[8192];
    const char *path = lw_path_join(arena, w->folder, "lanewise.room");
    bool good = lw_file_write(path, (lw_bytes){filler, sizeof filler}, problem);
    lw_file_remove(path);
    return good;
}

bool lw_compiler_pool_run(lw_arena *arena, lw_compiler_pool *w, const lw_tool *tool,
                          const lw_strings *arguments, bool prints, lw_outcome *outcome,
                          lw_problem *problem)
{
    lw_strings words = {0};
    LW_PUSH(arena, words, tool->path);
    lw_strings_append(arena, &words, arguments);
    w->runs++;
    return lw_process_run_into(arena, &words, w->folder,
                               prints ? lw_path_join(arena, w->folder, LW_OUTPUT_NAME) : NULL,
                               w->wait_limit, outcome, problem) &&
           has_room(arena, w, problem) && ended_well(arena, w, tool, outcome, problem);
}

bool lw_compiler_pool_output(lw_arena *arena, const lw_compiler_pool *w, const lw_tool *tool,
                             lw_bytes *output, lw_problem *problem)
{
    return lw_file_read(arena, lw_path_join(arena, w->folder, LW_OUTPUT_NAME), output,
                        &(lw_problem){.arena = arena}) ||
           LW_FAIL(problem, LW_TOOL_FAILED, "%s reported success but wrote no output", tool->name);
}

static bool run(lw_arena *arena, lw_compiler_pool *w, const lw_order *order,
                const lw_strings *arguments, lw_compiled *compiled, lw_problem *problem)
{
    const lw_tool *tool = order->tool;
    lw_strings words = {0};
    LW_PUSH(arena, words, tool->path);
    lw_strings_append(arena, &words, arguments);
    if (tool->compiler == LW_SLANG && order->entry) {
        LW_PUSH(arena, words, "-o");
        LW_PUSH(arena, words, LW_OUTPUT_NAME);
    }
    lw_outcome outcome;
    w->runs++;
    if (!write_copies(arena, w, order, problem) ||
        !(tool->worker
              ? ask_worker(arena, w, tool, arguments, &outcome, problem)
              : lw_process_run(arena, &words, w->folder, w->wait_limit, &outcome, problem)) ||
        !has_room(arena, w, problem))
        return false;
    // An error message is the better explanation of a crash that follows it.
    bool explained =
        outcome.ending == LW_KILLED && lw_blames_source(arena, order, outcome.output.data);
    if (!explained && !ended_well(arena, w, tool, &outcome, problem))
        return false;

    *compiled = (lw_compiled){outcome.code == 0, outcome.output};
    // Preprocessed text may come on standard output instead.
    bool printed =
        !order->entry && !lw_file_info_of(lw_path_join(arena, w->folder, LW_OUTPUT_NAME)).size;
    return !compiled->succeeded || printed ||
           lw_compiler_pool_output(arena, w, tool, &compiled->bytes, problem);
}

// DXC's -P writes to the file of -Fi, but in old releases it takes the file's name itself.
static bool run_any_release(lw_arena *arena, lw_compiler_pool *w, const lw_order *order,
                            const lw_strings *arguments, lw_compiled *compiled, lw_problem *problem)
{
    if (order->entry || order->tool->compiler != LW_DXC)
        return run(arena, w, order, arguments, compiled, problem);
    if (!run(arena, w, order, arguments, compiled, problem))
        return false;
    const char *misnamed = lw_path_join(arena, w->folder, "-Fi");
    bool misread = lw_file_info_of(misnamed).kind != LW_MISSING;
    lw_file_remove(misnamed);
    if (compiled->succeeded ? compiled->bytes.size && !misread
                            : lw_blames_source(arena, order, compiled->bytes.data))
        return true;
    lw_strings older = {0};
    for (uint32_t i = 0; i < arguments->count; i++)
        if (!lw_equal(arguments->items[i], "-Fi"))
            LW_PUSH(arena, older, arguments->items[i]);
    return run(arena, w, order, &older, compiled, problem);
}

bool lw_compile(lw_arena *arena, lw_compiler_pool *w, const lw_order *order, lw_bytes *output,
                lw_problem *problem)
{
    lw_strings arguments = lw_compiler_arguments(arena, order);
    // The version covers changes to how the copies are made.
    lw_key key =
        lw_key_add_string(lw_key_add_string(order->key, order->tool->stamp), LW_VERSION_STRING);
    for (uint32_t i = 0; i < arguments.count; i++)
        key = lw_key_add_string(key, arguments.items[i]);

    bool cacheable = w->cache && !order->bundle->open;
    lw_compiled compiled;
    if (cacheable && lw_cache_get(arena, w->cache, key, &compiled)) {
        w->hits++;
    } else if (!run_any_release(arena, w, order, &arguments, &compiled, problem)) {
        return false;
    } else if (cacheable &&
               (compiled.succeeded || lw_blames_source(arena, order, compiled.bytes.data))) {
        // A failure that names no file may be the machine's, such as a full disk.
        lw_compiler_pool_store(arena, w, key, compiled);
    }
    if (!compiled.succeeded)
        lw_explain_rejection(arena, order, compiled.bytes.data, problem);
    *output = compiled.bytes;
    return compiled.succeeded;
}
