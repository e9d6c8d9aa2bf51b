// Compiles a kernel's source, with nvcc or clang.
//
// nvcc pastes its arguments into shell commands, so no name from a repository is ever one of them:
// the source is included by a stub, and defines and folders go in a response file for the host's
// preprocessor. The user's files are compiled where they are. If that fails and one of them is
// saved in a way that nvcc cannot read, clean copies are tried (source_set.h).
//
// A header that the compiler lacks is sought in the checked tree (tree.h), and the compile is tried
// again with its folder. Only the compiler knows which headers it has itself, so none is sought
// before it asks.
//
// A cache entry has a line with a fingerprint (dependencies.h), a line for each file that was read,
// a zero byte, and the output.

#include "toolchain/stub.h"

#include "os/system.h"
#include "toolchain/cuda.h"
#include "toolchain/dependencies.h"

#include <inttypes.h>
#include <string.h>

#define DEPENDENCIES_NAME "lanewise.d"

typedef struct job {
    lw_arena *arena;
    lw_compiler_pool *compilers;
    const lw_stub_request *request;
    lw_strings arguments;
    lw_text options;
    lw_strings forced;        // the headers that the stub includes before the source
    lw_source_set source_set; // gathered only when the user's own files fail to compile
    lw_strings copied;        // the files that were compiled as copies
} job;

static void add_option(lw_text *out, const char *flag, const char *value)
{
    lw_text_put(out, flag);
    for (; *value; value++)
        lw_text_printf(out, strchr(" \t\n\r\f\v\"'\\", *value) ? "\\%c" : "%c", *value);
    lw_text_char(out, '\n');
}

static const char *stub_name(const job *j)
{
    return j->request->number ? lw_format(j->arena, "lanewise%u.cu", j->request->number)
                              : "lanewise.cu";
}

static void prepare(job *j)
{
    const lw_recipe *recipe = j->request->recipe;
    const char *fixed[] = {"-w",         "-MD", "-MF",         DEPENDENCIES_NAME,
                           stub_name(j), "-o",  LW_OUTPUT_NAME};
    lw_strings_append(j->arena, &j->arguments, &j->request->arguments);
    lw_strings_append(j->arena, &j->arguments, &(lw_strings){fixed, LW_COUNT(fixed), 0});
    for (uint32_t i = 0; i < recipe->defines.count; i++)
        add_option(&j->options, "-D", recipe->defines.items[i]);
    for (uint32_t i = 0; i < recipe->include_dirs.count; i++) {
        const char *folder = lw_file_real_path(j->arena, recipe->include_dirs.items[i]);
        // The build's CUDA toolkit may not be ours, and nvcc needs its own headers first.
        bool toolkit =
            folder &&
            lw_file_info_of(lw_path_join(j->arena, folder, "crt/host_config.h")).kind == LW_REGULAR;
        if (folder)
            add_option(&j->options, toolkit ? "-idirafter" : "-I", folder);
    }
    for (uint32_t i = 0; i < recipe->options.count; i++)
        if (!lw_asks_for_debugging(recipe->options.items[i]) &&
            !lw_starts_with(recipe->options.items[i], LW_AMD_TARGET_OPTION))
            add_option(&j->options, "", recipe->options.items[i]);
    // The stub is compiled in another folder.
    for (uint32_t i = 0; i < recipe->forced_includes.count; i++) {
        const char *path = recipe->forced_includes.items[i],
                   *folder = lw_file_real_path(j->arena, lw_path_folder(j->arena, path));
        LW_PUSH(j->arena, j->forced,
                folder && lw_file_info_of(path).kind == LW_REGULAR
                    ? lw_path_join(j->arena, folder, lw_path_name(path))
                    : path);
    }
    lw_text_char(&j->options, '\n');
}

static bool run(job *j, const lw_strings *forced, const char *include, lw_outcome *outcome,
                lw_problem *problem)
{
    lw_compiler_pool *compilers = j->compilers;
    lw_text stub = {.arena = j->arena};
    lw_text_put(&stub, j->request->prelude);
    for (uint32_t i = 0; i < forced->count; i++) {
        if (strpbrk(forced->items[i], "\"\n\r"))
            return LW_FAIL(problem, LW_UNSUPPORTED,
                           "the path of a forced include has a quote or a line break in it");
        lw_text_printf(&stub, "#include \"%s\"\n", forced->items[i]);
    }
    lw_text_printf(&stub, "#include \"%s\"\n", include);
    lw_text_put(&stub, j->request->epilogue ? j->request->epilogue : "");
    return lw_file_write(lw_path_join(j->arena, compilers->folder, stub_name(j)),
                         lw_text_bytes(&stub), problem) &&
           lw_file_write(lw_path_join(j->arena, compilers->folder, LW_OPTIONS_NAME),
                         lw_text_bytes(&j->options), problem) &&
           lw_compiler_pool_run(j->arena, compilers, j->request->tool, &j->arguments, false,
                                outcome, problem);
}

// `outcome` is that of the user's own files, unless they were not tried.
static bool run_on_copies(job *j, bool tried, lw_outcome *outcome, lw_problem *problem)
{
    lw_source_set source_set;
    if (!lw_source_set_gather_kernel(j->arena, j->compilers->files, j->request->recipe, &source_set,
                                     problem))
        return false;
    j->source_set = source_set;
    bool worthwhile = !tried || strstr(outcome->output.data, "No such file") ||
                      strstr(outcome->output.data, "file not found");
    for (uint32_t i = 0; i < source_set.copies.count; i++) {
        worthwhile |= source_set.copies.items[i].file->converted;
        LW_PUSH(j->arena, j->copied, source_set.copies.items[i].file->real_path);
    }
    return !worthwhile ||
           (lw_compiler_pool_clear(j->arena, j->compilers, problem) &&
            lw_source_set_write(j->arena, &source_set, LW_NVCC, NULL, j->compilers->folder,
                                problem) &&
            run(j, &source_set.forced, source_set.copies.items[0].name, outcome, problem));
}

// The absolute paths in a rule for make. The rest are the pool's own files.
static lw_strings read_dependencies(const job *j)
{
    lw_strings paths = j->copied;
    lw_bytes rule = {"", 0};
    lw_file_read(j->arena, lw_path_join(j->arena, j->compilers->folder, DEPENDENCIES_NAME), &rule,
                 &(lw_problem){.arena = j->arena});
    for (const char *at = rule.data; *(at += strspn(at, " \t\n\\"));) {
        size_t size = 0;
        while (at[size] && !strchr(" \t\n", at[size]))
            size += at[size] == '\\' && at[size + 1] == ' ' ? 2 : 1;
        if (lw_path_is_absolute(at))
            LW_PUSH(j->arena, paths,
                    lw_replace(j->arena, lw_strndup(j->arena, at, size), "\\ ", " "));
        at += size;
    }
    return paths;
}

static void note_read(lw_compiler_pool *compilers, const char *path)
{
    lw_arena *arena = compilers->files_read_ids.arena;
    if (lw_map_intern_string(&compilers->files_read_ids, path, compilers->files_read.count) ==
        compilers->files_read.count)
        LW_PUSH(arena, compilers->files_read, lw_strdup(arena, path));
}

// The compiler's arguments, with those that the environment adds.
static lw_strings all_arguments(const job *j)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    lw_strings words = {0};
    lw_strings_append(j->arena, &words, &j->arguments);
    for (size_t i = 0; i < LW_COUNT(variables); i++) {
        const char *value = lw_environment(j->arena, variables[i]);
        lw_strings more = lw_split_command(j->arena, value ? value : "");
        lw_strings_append(j->arena, &words, &more);
    }
    return words;
}

// The files and folders that the arguments name, as in `-I/a,/b` or `--options-file=/a`.
static lw_strings paths_in_arguments(const job *j, lw_file_kind kind)
{
    lw_strings words = all_arguments(j), paths = {0};
    for (uint32_t i = 0; i < words.count; i++) {
        for (const char *at = words.items[i]; (at = strchr(at, '/')); at += strcspn(at, ",")) {
            const char *path = lw_strndup(j->arena, at, strcspn(at, ","));
            if (lw_file_info_of(path).kind == kind)
                LW_PUSH(j->arena, paths, path);
        }
    }
    return paths;
}

static lw_strings search_folders(const job *j)
{
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
    const lw_strings *given = &j->request->recipe->include_dirs;
    lw_strings folders = paths_in_arguments(j, LW_FOLDER);
    for (uint32_t i = 0; i < given->count; i++) {
        const char *folder = lw_file_real_path(j->arena, given->items[i]);
        if (folder)
            LW_PUSH(j->arena, folders, folder);
    }
    for (size_t i = 0; i < LW_COUNT(variables); i++) {
        const char *at = lw_environment(j->arena, variables[i]);
        for (; at && *(at += strspn(at, ":")); at += strcspn(at, ":"))
            LW_PUSH(j->arena, folders, lw_strndup(j->arena, at, strcspn(at, ":")));
    }
    return folders;
}

// The first line of an entry, or NULL if a file is unreadable or was modified after `started`.
// Copies find their includes by other rules than a compiler does, so their own key is part of it.
static const char *fingerprint_line(const job *j, const lw_strings *paths, bool copied,
                                    int64_t started)
{
    const lw_recipe *recipe = j->request->recipe;
    lw_dependencies dependencies = {.files = *paths, .folders = search_folders(j)};
    lw_strings_append(j->arena, &dependencies.names, &j->forced);
    for (uint32_t i = 0; i < recipe->defines.count; i++) {
        const char *value = strpbrk(recipe->defines.items[i], "\"<");
        if (value)
            LW_PUSH(j->arena, dependencies.names,
                    lw_strndup(j->arena, value + 1, strcspn(value + 1, "\">")));
    }
    lw_fingerprint print = lw_fingerprint_of(&dependencies);
    lw_source_set source_set;
    if (!print.complete || print.newest >= started ||
        (copied && !lw_source_set_gather_kernel(j->arena, j->compilers->files, recipe, &source_set,
                                                &(lw_problem){.arena = j->arena})))
        return NULL;
    lw_key key = copied ? lw_source_set_key(&source_set) : (lw_key){0};
    key = lw_key_add(key, (lw_bytes){(const char *)&print.key, sizeof print.key});
    return lw_format(j->arena, "%c%016" PRIx64 "%016" PRIx64 "\n", copied ? 'c' : 'p', key.high,
                     key.low);
}

// A file that changed while the compiler ran may not be what it read.
static void store(const job *j, lw_strings paths, lw_key key, lw_bytes output, int64_t started)
{
    lw_strings saved = {0};
    for (uint32_t i = 0; i < paths.count; i++) {
        if (strchr(paths.items[i], '\n'))
            return;
        if (!lw_equal(paths.items[i], LW_STANDARD_INPUT))
            LW_PUSH(j->arena, saved, paths.items[i]);
    }
    const char *first = paths.count ? fingerprint_line(j, &saved, j->copied.count, started) : NULL;
    if (!first)
        return;
    lw_text entry = {.arena = j->arena};
    lw_text_put(&entry, first);
    for (uint32_t i = 0; i < saved.count; i++)
        lw_text_printf(&entry, "%s\n", saved.items[i]);
    lw_text_char(&entry, '\0');
    lw_text_add(&entry, output.data, output.size);
    lw_compiler_pool_store(j->arena, j->compilers, key, (lw_compiled){true, lw_text_bytes(&entry)});
}

static bool fetch(const job *j, lw_key key, lw_bytes *output)
{
    lw_compiled entry;
    if (!lw_cache_get(j->arena, j->compilers->cache, key, &entry))
        return false;
    const char *text = entry.bytes.data;
    lw_strings paths = {0};
    for (const char *at = strchr(text, '\n'); at && at[1]; at = strchr(at + 1, '\n'))
        LW_PUSH(j->arena, paths, lw_strndup(j->arena, at + 1, strcspn(at + 1, "\n")));
    const char *first = fingerprint_line(j, &paths, *text == 'c', INT64_MAX);
    size_t start = strlen(text) + 1;
    if (!first || !lw_starts_with(text, first) || start > entry.bytes.size)
        return false;
    for (uint32_t i = 0; i < paths.count; i++)
        note_read(j->compilers, paths.items[i]);
    *output = (lw_bytes){text + start, entry.bytes.size - start};
    j->compilers->cache_hits++;
    return true;
}

static lw_key key_of(const job *j, const lw_source_file *file)
{
    const char *folder =
        lw_file_real_path(j->arena, lw_path_folder(j->arena, j->request->recipe->path));
    const char *parts[] = {j->request->tool->stamp, LW_VERSION_STRING,
                           file->real_path,         folder ? folder : "",
                           file->source->text,      lw_text_string(&j->options)};
    lw_key key = lw_key_add_string(lw_files_overlay_key(j->compilers->files), j->request->prelude);
    if (j->request->epilogue)
        key = lw_key_add_string(key, j->request->epilogue);
    for (size_t i = 0; i < LW_COUNT(parts); i++)
        key = lw_key_add_string(key, parts[i]);
    for (uint32_t i = 0; i < j->arguments.count; i++)
        key = lw_key_add_string(key, j->arguments.items[i]);
    for (uint32_t i = 0; i < j->forced.count; i++)
        key = lw_key_add_string(key, j->forced.items[i]);
    // Options files and libraries of bitcode are read too, but no rule for make lists them.
    lw_strings named = paths_in_arguments(j, LW_REGULAR);
    for (uint32_t i = 0; i < named.count; i++)
        key = lw_key_add_string(key, lw_tool_file_stamp(j->arena, named.items[i]));
    return key;
}

static job begin_job(lw_arena *arena, lw_compiler_pool *compilers, const lw_stub_request *request)
{
    job j = {.arena = arena, .compilers = compilers, .request = request, .options.arena = arena};
    prepare(&j);
    return j;
}

static bool compile(job j, const lw_source_file *file, lw_bytes *output, lw_problem *problem)
{
    lw_arena *arena = j.arena;
    lw_compiler_pool *compilers = j.compilers;
    const lw_stub_request *request = j.request;
    const char *path = request->recipe->path;
    int64_t started = lw_file_time_now();
    const char *folder = lw_file_real_path(arena, lw_path_folder(arena, path));
    path = lw_path_join(arena, folder ? folder : "/", lw_path_name(path));
    bool in_place = !lw_files_have_overlays(compilers->files) &&
                    !lw_equal(file->real_path, LW_STANDARD_INPUT) && !strpbrk(path, "\"\n\r");
    lw_outcome outcome = {.code = 1};
    if ((in_place && !(lw_compiler_pool_clear(arena, compilers, problem) &&
                       run(&j, &j.forced, path, &outcome, problem))) ||
        (outcome.code && !run_on_copies(&j, in_place, &outcome, problem)))
        return false;
    if (outcome.code) {
        lw_explain_rejection_of(
            arena, &(lw_compile_request){.tool = request->tool, .recipe = request->recipe},
            &j.source_set, outcome.output.data, problem);
        return false;
    }
    if (request->output_name
            ? !lw_file_read(arena, lw_path_join(arena, compilers->folder, request->output_name),
                            output, problem)
            : !lw_compiler_pool_output(arena, compilers, request->tool, output, problem))
        return false;
    lw_strings paths = read_dependencies(&j);
    for (uint32_t i = 0; i < paths.count; i++)
        note_read(compilers, paths.items[i]);
    if (compilers->cache)
        store(&j, paths, key_of(&j, file), *output, started);
    return true;
}

/// A compile, with the folders that the search of the tree has added to its recipe.
typedef struct search {
    lw_arena *arena;
    lw_compiler_pool *compilers;
    lw_stub_request request;
    lw_recipe recipe;
    lw_text found; // for each added folder, a line with the includer and one with the name
} search;

static void begin_search(search *s, const lw_stub_request *request)
{
    s->request = *request;
    s->request.recipe = &s->recipe;
    s->recipe = *request->recipe;
    s->recipe.include_dirs = (lw_strings){0};
    lw_strings_append(s->arena, &s->recipe.include_dirs, &request->recipe->include_dirs);
    s->found = (lw_text){.arena = s->arena};
}

// A folder that is added for one header may hold a namesake of another, which has a nearer match.
// The folders of such matches go before it.
static void add_nearer_folders(search *s, const char *folder)
{
    lw_files *files = s->compilers->files;
    lw_source_set sources;
    lw_source_set_gather_kernel(s->arena, files, &s->recipe, &sources,
                                &(lw_problem){.arena = s->arena});
    for (uint32_t id = 0; id < sources.copies.count; id++) {
        const lw_source_copy *copy = &sources.copies.items[id];
        for (uint32_t i = 0; i < copy->file->references.count; i++) {
            const lw_reference *include = &copy->file->references.items[i];
            if (include->kind != LW_INCLUDE || copy->targets[i] != LW_NONE ||
                !lw_file_find(s->arena, folder, include->path))
                continue;
            lw_headers found = lw_tree_seek(lw_files_tree(files), s->arena, s->recipe.path,
                                            copy->path, include->path);
            if (found.count == 1 && !lw_equal(found.items[0].folder, folder) &&
                !lw_strings_contain(&s->recipe.include_dirs, found.items[0].folder))
                LW_PUSH(s->arena, s->recipe.include_dirs, found.items[0].folder);
        }
    }
}

// Returns whether the tree has the header, in a folder that the recipe did not have yet.
static bool add_folder_of(search *s, const char *includer, const char *name)
{
    lw_headers found =
        lw_tree_seek(lw_files_tree(s->compilers->files), s->arena, s->recipe.path, includer, name);
    if (found.count != 1 || lw_strings_contain(&s->recipe.include_dirs, found.items[0].folder))
        return false;
    add_nearer_folders(s, found.items[0].folder);
    LW_PUSH(s->arena, s->recipe.include_dirs, found.items[0].folder);
    lw_text_printf(&s->found, "%s\n%s\n", includer, name);
    return true;
}

// The cache keeps which headers were lacking, so that a later run need not fail in order to learn
// that. They are sought afresh, since the tree may have changed.
static bool fetch_after_search(search *s, const lw_source_file *file, lw_key key, lw_bytes *output)
{
    lw_compiled entry;
    if (!lw_cache_get(s->arena, s->compilers->cache, key, &entry))
        return false;
    lw_strings lines = {0};
    for (const char *at = entry.bytes.data, *end = NULL; (end = strchr(at, '\n')); at = end + 1)
        LW_PUSH(s->arena, lines, lw_strndup(s->arena, at, (size_t)(end - at)));
    for (uint32_t i = 0; i + 1 < lines.count; i += 2)
        if (!add_folder_of(s, lines.items[i], lines.items[i + 1]))
            return false;
    job j = begin_job(s->arena, s->compilers, &s->request);
    return fetch(&j, key_of(&j, file), output);
}

static bool compile_with_search(search *s, const lw_source_file *file, lw_bytes *output,
                                lw_problem *problem)
{
    for (;;) {
        lw_problem failure = {.arena = problem->arena};
        if (compile(begin_job(s->arena, s->compilers, &s->request), file, output, &failure))
            return true;
        if (failure.clues.include_matches == 1 &&
            add_folder_of(s, failure.file, failure.clues.missing_include))
            continue;
        if (problem->status == LW_OK)
            *problem = failure;
        return false;
    }
}

bool lw_compile_stub(lw_arena *arena, lw_compiler_pool *compilers, const lw_stub_request *request,
                     lw_bytes *output, lw_problem *problem)
{
    const lw_source_file *file =
        lw_files_open(compilers->files, arena, request->recipe->path, problem);
    if (!file)
        return false;
    job as_given = begin_job(arena, compilers, request);
    lw_key key = key_of(&as_given, file), search_key = lw_key_add_string(key, "search");
    if (compilers->cache && fetch(&as_given, key, output))
        return true;

    search s = {.arena = arena, .compilers = compilers};
    begin_search(&s, request);
    bool good = compilers->cache && fetch_after_search(&s, file, search_key, output);
    if (!good) {
        begin_search(&s, request);
        good = compile_with_search(&s, file, output, problem);
        if (good && compilers->cache && s.found.size)
            lw_compiler_pool_store(arena, compilers, search_key,
                                   (lw_compiled){true, lw_text_bytes(&s.found)});
    }
    for (uint32_t i = request->recipe->include_dirs.count; i < s.recipe.include_dirs.count; i++)
        lw_tree_note_use(lw_files_tree(compilers->files), request->recipe->path,
                         s.recipe.include_dirs.items[i]);
    return good;
}
