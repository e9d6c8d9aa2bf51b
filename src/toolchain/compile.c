// Runs compilers in a thread's temporary folder, and caches what they make of shaders.

#include "toolchain/compile.h"

#include "toolchain/dxc/repairs.h"
#include "toolchain/slang/translate.h"

#include <string.h>

// A Slang session keeps some memory from every compile, so a worker is not kept for ever.
enum {
    WORKER_RUNS = 400
};

static void stop_worker(lw_compiler_pool *compilers)
{
    lw_process_stop(compilers->worker);
    compilers->worker = NULL;
    compilers->worker_runs = 0;
}

void lw_compiler_pool_close(lw_compiler_pool *compilers)
{
    stop_worker(compilers);
    lw_process_stop(compilers->glslang);
    lw_process_stop(compilers->radv);
    if (compilers->folder)
        lw_folder_remove(&compilers->arena, compilers->folder);
    lw_arena_free(&compilers->arena);
}

bool lw_compiler_pool_clear(lw_arena *arena, lw_compiler_pool *compilers, lw_problem *problem)
{
    if (compilers->folder)
        lw_folder_empty(arena, compilers->folder);
    else
        compilers->folder = lw_folder_temporary(&compilers->arena, problem);
    compilers->copied_sources = (lw_key){0};
    return compilers->folder;
}

void lw_compiler_pool_store(lw_arena *arena, lw_compiler_pool *compilers, lw_key key,
                            lw_compiled compiled)
{
    ++*(lw_cache_put(arena, compilers->cache, key, compiled) ? &compilers->cache_stores
                                                             : &compilers->failed_stores);
}

static bool write_copies(lw_arena *arena, lw_compiler_pool *compilers,
                         const lw_compile_request *request, lw_problem *problem)
{
    lw_key wanted = lw_key_add_string(request->key, request->tool->name);
    if (lw_keys_equal(wanted, compilers->copied_sources)) {
        lw_file_remove(lw_path_join(arena, compilers->folder, LW_OUTPUT_NAME));
        return true;
    }
    if (!lw_compiler_pool_clear(arena, compilers, problem) ||
        !lw_source_set_write(arena, request->source_set, request->tool->compiler,
                             request->dxc_repairs ? &request->dxc_repairs->edits : NULL,
                             compilers->folder, problem))
        return false;
    compilers->copied_sources = wanted;
    return true;
}

static lw_outcome send_arguments(lw_arena *arena, const lw_compiler_pool *compilers,
                                 lw_process *worker, const lw_strings *arguments)
{
    lw_text message = {.arena = arena};
    for (uint32_t i = 0; i < arguments->count; i++)
        lw_text_add(&message, arguments->items[i], strlen(arguments->items[i]) + 1);
    lw_text_char(&message, '\0');
    return lw_process_ask(arena, worker, lw_text_bytes(&message), compilers->wait_limit);
}

// Returns whether the glslang worker has written the SPIR-V. If not, the program itself is to run,
// and its outcome is the one that counts. See glslang_worker.cpp.
static bool ask_glslang_worker(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool,
                               const lw_strings *arguments)
{
    if (!compilers->serves_editor || !tool->editor_worker)
        return false;
    if (!compilers->glslang || !lw_equal(compilers->glslang_stamp, tool->stamp)) {
        const char *version = lw_tool_version(arena, tool),
                   *words[] = {tool->editor_worker, version ? version : "unknown"};
        lw_process_stop(compilers->glslang);
        compilers->glslang = lw_process_start(&(lw_strings){words, 2, 2}, compilers->folder,
                                              &(lw_problem){.arena = arena});
        compilers->glslang_stamp = lw_strdup(&compilers->arena, tool->stamp);
    }
    if (!compilers->glslang)
        return false;
    lw_outcome outcome = send_arguments(arena, compilers, compilers->glslang, arguments);
    if (outcome.ending == LW_ANSWERED)
        return outcome.output.size >= 2 && outcome.output.data[outcome.output.size - 2] == '+';
    lw_process_stop(compilers->glslang);
    compilers->glslang = NULL;
    return false;
}

// Compiles through the Slang worker, whose protocol is in slang_worker.c. Its answer is turned into
// the outcome that slangc's exit would have given.
static bool ask_worker(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool,
                       const lw_strings *arguments, lw_outcome *outcome, lw_problem *problem)
{
    if (compilers->worker_runs == WORKER_RUNS ||
        !lw_equal(compilers->worker_library, tool->library))
        stop_worker(compilers);
    const char *words[] = {tool->worker, tool->library, LW_OUTPUT_NAME};
    if (!compilers->worker) {
        compilers->worker =
            lw_process_start(&(lw_strings){words, 3, 3}, compilers->folder, problem);
        compilers->worker_library = lw_strdup(&compilers->arena, tool->library);
    }
    if (!compilers->worker)
        return false;
    *outcome = send_arguments(arena, compilers, compilers->worker, arguments);
    compilers->worker_runs++;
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
    bool again = outcome->ending == LW_KILLED && compilers->worker_runs > 1;
    stop_worker(compilers);
    return !again || ask_worker(arena, compilers, tool, arguments, outcome, problem);
}

bool lw_tool_ended_well(lw_arena *arena, const lw_compiler_pool *compilers, const lw_tool *tool,
                        const lw_outcome *outcome, lw_problem *problem)
{
    if (outcome->ending == LW_INTERRUPTED)
        return LW_FAIL(problem, LW_CANCELLED, "%s was stopped", tool->name);
    if (outcome->ending == LW_TIMED_OUT)
        return LW_FAIL(
            problem, LW_TOOL_FAILED,
            "%s did not finish in %u s and was stopped; allow longer with --timeout SECONDS",
            tool->name, compilers->wait_limit.seconds);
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

// Checks that the disk is not full. Some compilers ignore a full disk or blame the source for it,
// and the cache would keep that result.
static bool has_room(lw_arena *arena, const lw_compiler_pool *compilers, lw_problem *problem)
{
    static const char filler[8192];
    const char *path = lw_path_join(arena, compilers->folder, "lanewise.room");
    bool good = lw_file_write(path, (lw_bytes){filler, sizeof filler}, problem);
    lw_file_remove(path);
    return good;
}

bool lw_compiler_pool_run(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *tool,
                          const lw_strings *arguments, bool prints, lw_outcome *outcome,
                          lw_problem *problem)
{
    lw_strings words = {0};
    LW_PUSH(arena, words, tool->path);
    lw_strings_append(arena, &words, arguments);
    compilers->runs++;
    return lw_process_run_into(arena, &words, compilers->folder,
                               prints ? lw_path_join(arena, compilers->folder, LW_OUTPUT_NAME)
                                      : NULL,
                               compilers->wait_limit, outcome, problem) &&
           has_room(arena, compilers, problem) &&
           lw_tool_ended_well(arena, compilers, tool, outcome, problem);
}

bool lw_compiler_pool_output(lw_arena *arena, const lw_compiler_pool *compilers,
                             const lw_tool *tool, lw_bytes *output, lw_problem *problem)
{
    return lw_file_read(arena, lw_path_join(arena, compilers->folder, LW_OUTPUT_NAME), output,
                        &(lw_problem){.arena = arena}) ||
           LW_FAIL(problem, LW_TOOL_FAILED, "%s reported success but wrote no output", tool->name);
}

bool lw_run_compiler(lw_arena *arena, lw_compiler_pool *compilers,
                     const lw_compile_request *request, const lw_strings *arguments,
                     lw_compiled *compiled, lw_problem *problem)
{
    const lw_tool *tool = request->tool;
    lw_strings words = {0};
    LW_PUSH(arena, words, tool->path);
    lw_strings_append(arena, &words, arguments);
    if (tool->compiler == LW_SLANG && request->entry) {
        LW_PUSH(arena, words, "-o");
        LW_PUSH(arena, words, LW_OUTPUT_NAME);
    }
    lw_outcome outcome = {.ending = LW_EXITED, .output = {"", 0}};
    compilers->runs++;
    if (!write_copies(arena, compilers, request, problem))
        return false;
    bool ran = tool->worker ? ask_worker(arena, compilers, tool, arguments, &outcome, problem)
                            : ask_glslang_worker(arena, compilers, tool, arguments) ||
                                  lw_process_run(arena, &words, compilers->folder,
                                                 compilers->wait_limit, &outcome, problem);
    if (!ran || !has_room(arena, compilers, problem))
        return false;
    compilers->crashed = outcome.ending == LW_KILLED;
    compilers->messages = outcome.output.data;
    // An error message is the better explanation of a crash that follows it.
    bool explained =
        outcome.ending == LW_KILLED && lw_blames_source(arena, request, outcome.output.data);
    if (!explained && !lw_tool_ended_well(arena, compilers, tool, &outcome, problem))
        return false;

    *compiled = (lw_compiled){outcome.code == 0, outcome.output};
    // Preprocessed text may come on standard output instead.
    bool printed = !request->entry &&
                   !lw_file_info_of(lw_path_join(arena, compilers->folder, LW_OUTPUT_NAME)).size;
    return !compiled->succeeded || printed ||
           lw_compiler_pool_output(arena, compilers, tool, &compiled->bytes, problem);
}

// DXC's -P writes to the file of -Fi, but in old releases it takes the file's name itself.
static bool run_any_release(lw_arena *arena, lw_compiler_pool *compilers,
                            const lw_compile_request *request, const lw_strings *arguments,
                            lw_compiled *compiled, lw_problem *problem)
{
    if (request->entry || request->tool->compiler != LW_DXC)
        return lw_run_compiler(arena, compilers, request, arguments, compiled, problem);
    if (!lw_run_compiler(arena, compilers, request, arguments, compiled, problem))
        return false;
    const char *misnamed = lw_path_join(arena, compilers->folder, "-Fi");
    bool misread = lw_file_info_of(misnamed).kind != LW_MISSING;
    lw_file_remove(misnamed);
    if (compiled->succeeded ? compiled->bytes.size && !misread
                            : lw_blames_source(arena, request, compiled->bytes.data))
        return true;
    lw_strings older = {0};
    for (uint32_t i = 0; i < arguments->count; i++)
        if (!lw_equal(arguments->items[i], "-Fi"))
            LW_PUSH(arena, older, arguments->items[i]);
    return lw_run_compiler(arena, compilers, request, &older, compiled, problem);
}

static lw_key key_of(const lw_compile_request *request, const lw_strings *arguments)
{
    // The version covers changes to how the copies are made.
    lw_key key =
        lw_key_add_string(lw_key_add_string(request->key, request->tool->stamp), LW_VERSION_STRING);
    for (uint32_t i = 0; i < arguments->count; i++)
        key = lw_key_add_string(key, arguments->items[i]);
    return key;
}

static bool is_hlsl_for_slang(const lw_compile_request *request)
{
    return request->tool->compiler == LW_SLANG && !lw_is_slang_source(request);
}

bool lw_compile_once(lw_arena *arena, lw_compiler_pool *compilers,
                     const lw_compile_request *request, lw_compiled *compiled, lw_problem *problem)
{
    lw_strings arguments = lw_compiler_arguments(arena, request);
    lw_key key = key_of(request, &arguments);
    bool cacheable = compilers->cache && !request->source_set->open;
    compilers->crashed = false;
    if (cacheable && lw_cache_get(arena, compilers->cache, key, compiled)) {
        compilers->cache_hits++;
        return true;
    }
    if (!write_copies(arena, compilers, request, problem) ||
        !(is_hlsl_for_slang(request) ? lw_translate_for_slang : run_any_release)(
            arena, compilers, request, &arguments, compiled, problem))
        return false;
    // A failure that names no file may be the machine's, such as a full disk.
    if (cacheable &&
        (compiled->succeeded || lw_blames_source(arena, request, compiled->bytes.data)))
        lw_compiler_pool_store(arena, compilers, key, *compiled);
    return true;
}

bool lw_compile(lw_arena *arena, lw_compiler_pool *compilers, const lw_compile_request *request,
                lw_bytes *output, lw_problem *problem)
{
    if (request->tool->compiler == LW_DXC)
        return lw_compile_with_dxc(arena, compilers, request, output, problem);
    lw_compiled first;
    if (!lw_compile_once(arena, compilers, request, &first, problem))
        return false;
    // As for DXC, the other side of `#ifdef __spirv__` is the next guess.
    lw_compiled compiled = first;
    lw_compile_request other = *request;
    other.as_spirv = !first.succeeded && is_hlsl_for_slang(request) &&
                     !lw_asks_for_spirv(request->recipe) && lw_tests_for_spirv(request->source_set);
    if (other.as_spirv && !lw_compile_once(arena, compilers, &other, &compiled, problem))
        return false;
    if (!compiled.succeeded)
        lw_explain_rejection(arena, request, first.bytes.data, problem);
    else if (other.as_spirv && request->guesses)
        LW_PUSH(arena, *request->guesses, LW_GUESSED_SPIRV);
    *output = compiled.bytes;
    return compiled.succeeded;
}
