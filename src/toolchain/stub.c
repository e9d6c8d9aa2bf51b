// Compiles a kernel's source, with nvcc or clang.
//
// nvcc pastes its arguments into shell commands, so no name from a repository is ever one of them:
// the source is included by a stub, and defines and folders go in a response file for the host's
// preprocessor. The user's files are compiled where they are. If that fails and one of them is
// saved in a way that nvcc cannot read, clean copies are tried (bundle.h).
//
// A cache entry lists the files that were read, each with its size and time, and then the output.

#include "toolchain/stub.h"

#include "os/system.h"

#include <string.h>

#define DEPENDENCIES_NAME "lanewise.d"

typedef struct job {
    lw_arena *arena;
    lw_workshop *workshop;
    const lw_stub_order *order;
    lw_strings arguments;
    lw_text options;
    lw_strings copied; // the files that were compiled as copies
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
    return j->order->number ? lw_format(j->arena, "lanewise%u.cu", j->order->number)
                            : "lanewise.cu";
}

static void prepare(job *j)
{
    const lw_recipe *recipe = j->order->recipe;
    const char *fixed[] = {"-w",         "-MD", "-MF",         DEPENDENCIES_NAME,
                           stub_name(j), "-o",  LW_OUTPUT_NAME};
    lw_strings_append(j->arena, &j->arguments, &j->order->arguments);
    lw_strings_append(j->arena, &j->arguments, &(lw_strings){fixed, LW_COUNT(fixed), 0});
    for (uint32_t i = 0; i < recipe->defines.count; i++)
        add_option(&j->options, "-D", recipe->defines.items[i]);
    for (uint32_t i = 0; i < recipe->include_dirs.count; i++) {
        const char *folder = lw_file_real_path(j->arena, recipe->include_dirs.items[i]);
        if (folder)
            add_option(&j->options, "-I", folder);
    }
    lw_text_char(&j->options, '\n');
}

static bool run(job *j, const char *include, lw_outcome *outcome, lw_problem *problem)
{
    lw_workshop *w = j->workshop;
    lw_text stub = {.arena = j->arena};
    lw_text_printf(&stub, "%s#include \"%s\"\n", j->order->prelude, include);
    return lw_file_write(lw_path_join(j->arena, w->folder, stub_name(j)), lw_text_bytes(&stub),
                         problem) &&
           lw_file_write(lw_path_join(j->arena, w->folder, LW_OPTIONS_NAME),
                         lw_text_bytes(&j->options), problem) &&
           lw_workshop_run(j->arena, w, j->order->tool, &j->arguments, false, outcome, problem);
}

// `outcome` is that of the user's own files, unless they were not tried.
static bool run_on_copies(job *j, lw_files *files, bool tried, lw_outcome *outcome,
                          lw_problem *problem)
{
    lw_bundle bundle;
    if (!lw_bundle_gather(j->arena, files, j->order->recipe, &bundle, problem))
        return false;
    bool worthwhile = !tried || strstr(outcome->output.data, "No such file") ||
                      strstr(outcome->output.data, "file not found");
    for (uint32_t i = 0; i < bundle.members.count; i++) {
        worthwhile |= bundle.members.items[i].file->converted;
        LW_PUSH(j->arena, j->copied, bundle.members.items[i].file->real_path);
    }
    return !worthwhile ||
           (lw_workshop_clear(j->arena, j->workshop, problem) &&
            lw_bundle_write(j->arena, &bundle, LW_NVCC, j->workshop->folder, problem) &&
            run(j, bundle.members.items[0].name, outcome, problem));
}

// The absolute paths in a rule for make. The rest are the workshop's own files.
static lw_strings read_dependencies(const job *j)
{
    lw_strings paths = j->copied;
    lw_bytes rule = {"", 0};
    lw_file_read(j->arena, lw_path_join(j->arena, j->workshop->folder, DEPENDENCIES_NAME), &rule,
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

static void note_read(lw_workshop *w, const char *path)
{
    lw_arena *arena = w->read_ids.arena;
    if (lw_map_intern_string(&w->read_ids, path, w->read.count) == w->read.count)
        LW_PUSH(arena, w->read, lw_strdup(arena, path));
}

// A file that changed while nvcc ran may not be what it read.
static void store(const job *j, lw_strings paths, lw_key key, lw_bytes output, int64_t started)
{
    lw_text entry = {.arena = j->arena};
    for (uint32_t i = 0; i < paths.count; i++) {
        lw_file_info info = lw_file_info_of(paths.items[i]);
        if (lw_equal(paths.items[i], LW_STANDARD_INPUT))
            continue;
        if (info.kind != LW_REGULAR || info.modified >= started || strchr(paths.items[i], '\n'))
            return;
        lw_text_printf(&entry, "%s\n%s\n", paths.items[i], lw_file_stamp(j->arena, paths.items[i]));
    }
    lw_text_char(&entry, '\0');
    lw_text_add(&entry, output.data, output.size);
    if (paths.count)
        lw_workshop_store(j->arena, j->workshop, key, (lw_compiled){true, lw_text_bytes(&entry)});
}

static bool fetch(const job *j, lw_key key, lw_bytes *output)
{
    lw_compiled entry;
    if (!lw_cache_get(j->arena, j->workshop->cache, key, &entry))
        return false;
    const char *at = entry.bytes.data;
    while (*at) {
        const char *path = lw_strndup(j->arena, at, strcspn(at, "\n")),
                   *now = lw_format(j->arena, "%s\n%s\n", path, lw_file_stamp(j->arena, path));
        if (!lw_starts_with(at, now))
            return false;
        note_read(j->workshop, path);
        at += strlen(now);
    }
    *output = (lw_bytes){at + 1, entry.bytes.size - (size_t)(at + 1 - entry.bytes.data)};
    j->workshop->hits++;
    return true;
}

static lw_key key_of(const job *j, const lw_source_file *file)
{
    static const char *const variables[] = {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",
                                            "CPATH", "CPLUS_INCLUDE_PATH"};
    const char *folder =
        lw_file_real_path(j->arena, lw_path_folder(j->arena, j->order->recipe->path));
    const char *parts[] = {j->order->tool->stamp, LW_VERSION_STRING,  file->real_path,
                           folder ? folder : "",  file->source->text, lw_text_string(&j->options)};
    lw_key key = lw_key_add_string((lw_key){0}, j->order->prelude);
    for (size_t i = 0; i < LW_COUNT(parts); i++)
        key = lw_key_add_string(key, parts[i]);
    for (uint32_t i = 0; i < j->arguments.count; i++)
        key = lw_key_add_string(key, j->arguments.items[i]);
    for (size_t i = 0; i < LW_COUNT(variables); i++) {
        const char *value = lw_environment(j->arena, variables[i]);
        key = lw_key_add_string(key, value ? value : "");
    }
    return key;
}

bool lw_compile_stub(lw_arena *arena, lw_workshop *w, lw_files *files, const lw_stub_order *order,
                     lw_bytes *output, lw_problem *problem)
{
    const char *path = order->recipe->path;
    const lw_source_file *file = lw_files_open(files, arena, path, problem);
    if (!file)
        return false;
    job j = {.arena = arena, .workshop = w, .order = order, .options.arena = arena};
    prepare(&j);
    lw_key key = key_of(&j, file);
    if (w->cache && fetch(&j, key, output))
        return true;

    int64_t started = lw_file_time_now();
    const char *folder = lw_file_real_path(arena, lw_path_folder(arena, path));
    path = lw_path_join(arena, folder ? folder : "/", lw_path_name(path));
    bool in_place = !lw_files_have_overlays(files) &&
                    !lw_equal(file->real_path, LW_STANDARD_INPUT) && !strpbrk(path, "\"\n\r");
    lw_outcome outcome = {.code = 1};
    if ((in_place && !(lw_workshop_clear(arena, w, problem) && run(&j, path, &outcome, problem))) ||
        (outcome.code && !run_on_copies(&j, files, in_place, &outcome, problem)))
        return false;
    if (outcome.code) {
        lw_explain_rejection(arena, &(lw_order){.tool = order->tool, .recipe = order->recipe},
                             outcome.output.data, problem);
        return false;
    }
    if (!lw_workshop_output(arena, w, order->tool, output, problem))
        return false;
    lw_strings paths = read_dependencies(&j);
    for (uint32_t i = 0; i < paths.count; i++)
        note_read(w, paths.items[i]);
    if (w->cache)
        store(&j, paths, key, *output, started);
    return true;
}
