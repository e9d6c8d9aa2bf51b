// A baseline has no line numbers. Each of its entries accounts for one finding, the one most like
// it: first with everything the same, then after an edit to the line, a renamed function or a moved
// file.

#include "driver/baseline.h"

#include "driver/json_file.h"
#include "os/file.h"
#include "report/json_values.h"
#include "source/source.h"

#include <string.h>

enum {
    VERSION = 1,
    LONGEST_CODE = 200,
};

typedef enum field {
    FILE_NAME,
    FUNCTION,
    RULE,
    RESOURCE,
    EXPRESSION,
    CODE,
    SEVERITY,
    INPUT, // where that is another file, such as a shader that includes this one
    FIELDS
} field;

static const char *const keys[FIELDS] = {"file",       "function", "rule",     "resource",
                                         "expression", "code",     "severity", "input"};

typedef struct entry {
    const char *of[FIELDS]; // "" for none
    lw_severity severity;
    bool used, file_is_gone, input_is_gone, is_covered;
} entry;

typedef LW_VEC(entry) entries;

typedef struct baseline {
    lw_arena *arena;
    const char *here, *folder; // both real
    entries entries;
    lw_map words; // each "file\nword" of the files that were read, and "file\n" to say so
} baseline;

static baseline begin(lw_arena *arena, const char *path)
{
    const char *here = lw_file_real_path(arena, "."),
               *folder = lw_file_real_path(arena, lw_path_folder(arena, path));
    return (baseline){arena, here ? here : "/", folder ? folder : "/", {0}, {.arena = arena}};
}

static const char *text_of(const baseline *b, const char *text)
{
    text = text ? text + strspn(text, " \t") : "";
    size_t size = strnlen(text, LONGEST_CODE + 1);
    while (size > LONGEST_CODE || (size && (text[size] & 0xc0) == 0x80))
        size--;
    return lw_utf8_repair(b->arena, text, size);
}

static const char *name_of(const baseline *b, const char *file)
{
    const char *real = lw_file_real_path(b->arena, file),
               *path = lw_path_relative(b->arena, b->folder,
                                        real ? real : lw_path_join(b->arena, b->here, file));
    return lw_utf8_repair(b->arena, path, strlen(path));
}

static const char *path_of(const baseline *b, const char *name)
{
    return lw_path_tidy(b->arena, lw_path_join(b->arena, b->folder, name));
}

static entry entry_of(const baseline *b, const lw_finding *f)
{
    const char *file = name_of(b, f->place.file), *input = f->input ? name_of(b, f->input) : file;
    return (entry){.of = {file, text_of(b, f->place.function), f->rule, text_of(b, f->resource),
                          text_of(b, f->expression), text_of(b, f->place.excerpt),
                          lw_severity_name(f->severity), lw_equal(input, file) ? "" : input},
                   .severity = f->severity};
}

// A function was renamed only if its file has lost the name. Otherwise it may just not have been
// analysed, and the finding in the other function is new.
static bool has_function(baseline *b, const entry *e)
{
    const char *file = e->of[FILE_NAME], *name = e->of[FUNCTION];
    uint32_t fresh = b->words.count;
    if (lw_map_intern_string(&b->words, lw_format(b->arena, "%s\n", file), fresh) == fresh) {
        lw_arena scratch = {0};
        lw_problem ignored = {.arena = &scratch};
        lw_bytes bytes;
        const lw_source *source = lw_file_read(&scratch, path_of(b, file), &bytes, &ignored)
                                      ? lw_source_new(&scratch, file, bytes, &ignored)
                                      : NULL;
        for (uint32_t i = 0; source && i < source->tokens.count; i++)
            if (source->tokens.items[i].kind == LW_TOKEN_WORD)
                lw_map_intern_string(
                    &b->words,
                    lw_format(&scratch, "%s\n%s", file, lw_token_text(&scratch, source, i)), fresh);
        lw_arena_free(&scratch);
    }
    size_t end = strcspn(name, "<("), start = end;
    while (start && !strchr(":. ", name[start - 1]))
        start--;
    return lw_map_get_string(&b->words, lw_format(b->arena, "%s\n%.*s", file, (int)(end - start),
                                                  name + start)) != LW_NONE;
}

static bool read_entry(baseline *b, const json_t *item, const lw_coverage *coverage)
{
    entry e = {0};
    for (field i = 0; i < FIELDS; i++) {
        const char *text = json_string_value(json_object_get(item, keys[i]));
        e.of[i] = text ? lw_strdup(b->arena, text) : "";
    }
    const char *input = path_of(b, e.of[*e.of[INPUT] ? INPUT : FILE_NAME]);
    e.severity = lw_severity_named(e.of[SEVERITY]);
    e.file_is_gone = lw_file_info_of(path_of(b, e.of[FILE_NAME])).kind == LW_MISSING;
    e.input_is_gone = lw_file_info_of(input).kind == LW_MISSING;
    e.is_covered =
        e.severity > coverage->unknown && lw_map_get_string(&coverage->inputs, input) != LW_NONE;
    LW_PUSH(b->arena, b->entries, e);
    return *e.of[FILE_NAME] && *e.of[RULE] && e.severity;
}

static bool read_entries(baseline *b, const char *path, const lw_coverage *coverage,
                         lw_problem *problem)
{
    json_t *root = lw_read_json(b->arena, path, problem), *list = json_object_get(root, "accepted");
    if (!json_is_array(list))
        lw_problem_set(problem, LW_BAD_USAGE,
                       "it is not a baseline; `lanewise check --write-baseline FILE` makes one");
    if (json_integer_value(json_object_get(root, "version")) != VERSION)
        lw_problem_set(problem, LW_BAD_USAGE,
                       "its `version` is not %d, the only one that this lanewise reads", VERSION);
    for (size_t i = 0; i < json_array_size(list) && problem->status == LW_OK; i++)
        if (!read_entry(b, json_array_get(list, i), coverage))
            lw_problem_set(problem, LW_BAD_USAGE,
                           "`accepted[%zu]` needs a `file`, a `rule` and a `severity`", i);
    json_decref(root);
    problem->file = problem->status == LW_OK ? problem->file : path;
    return problem->status == LW_OK;
}

// `ignored` is FIELDS to use them all.
static const char *key_of(lw_arena *arena, const entry *e, field ignored)
{
    lw_text key = {.arena = arena};
    for (field i = 0; i < SEVERITY; i++)
        lw_text_printf(&key, "%s\n",
                       i == ignored      ? ""
                       : i >= EXPRESSION ? lw_without_spaces(arena, e->of[i])
                                         : e->of[i]);
    return lw_text_string(&key);
}

// A finding that has become more severe is new.
static void match(baseline *b, lw_findings *findings, const entry *own, field ignored)
{
    lw_map ids = {.arena = b->arena};
    LW_VEC(lw_ids) groups = {0};
    for (uint32_t i = 0; i < b->entries.count; i++) {
        const entry *e = &b->entries.items[i];
        // With no code to go by, another function's or file's finding is too easily taken for it.
        if (e->used || (ignored == FILE_NAME && !e->file_is_gone) ||
            (ignored <= FUNCTION && !*e->of[CODE]) || (ignored == FUNCTION && has_function(b, e)))
            continue;
        uint32_t id = lw_map_intern_string(&ids, key_of(b->arena, e, ignored), groups.count);
        if (id >= groups.count)
            LW_PUSH(b->arena, groups, (lw_ids){0});
        LW_PUSH(b->arena, groups.items[id], i);
    }
    for (uint32_t i = 0; groups.count && i < findings->count; i++) {
        lw_finding *f = &findings->items[i];
        uint32_t id = f->waived || f->accepted || f->only_counted
                          ? LW_NONE
                          : lw_map_get_string(&ids, key_of(b->arena, &own[i], ignored));
        entry *best = NULL;
        for (uint32_t k = 0; id < groups.count && k < groups.items[id].count &&
                             !(best && best->severity == f->severity);
             k++) {
            entry *e = &b->entries.items[groups.items[id].items[k]];
            best = !e->used && e->severity >= f->severity && (!best || e->severity < best->severity)
                       ? e
                       : best;
        }
        if (best && (f->severity > LW_SEVERITY_HINT || best->severity == LW_SEVERITY_HINT))
            best->used = f->accepted = true;
    }
}

// Returns an entry for each finding.
static entry *match_all(baseline *b, lw_findings *findings)
{
    static const field passes[] = {FIELDS, CODE, FUNCTION, FILE_NAME};
    entry *own = LW_NEW(b->arena, entry, findings->count);
    for (uint32_t i = 0; i < findings->count; i++)
        own[i] = entry_of(b, &findings->items[i]);
    for (size_t i = 0; i < LW_COUNT(passes); i++)
        match(b, findings, own, passes[i]);
    return own;
}

bool lw_apply_baseline(lw_arena *arena, const char *path, lw_findings *findings,
                       const lw_coverage *coverage, uint32_t *gone, lw_problem *problem)
{
    baseline b = begin(arena, path);
    if (!read_entries(&b, path, coverage, problem))
        return false;
    match_all(&b, findings);
    for (uint32_t i = 0; i < b.entries.count; i++)
        *gone += !b.entries.items[i].used && b.entries.items[i].is_covered;
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    int order = 0;
    for (field i = 0; !order && i < FIELDS; i++)
        order = strcmp(((const entry *)left)->of[i], ((const entry *)right)->of[i]);
    return order;
}

// One entry to a line, sorted, so that a change to it is easy to review and to merge.
static lw_bytes spell(lw_arena *arena, entries *all)
{
    lw_text text = {.arena = arena};
    lw_sort(all->items, all->count, sizeof *all->items, compare_entries);
    lw_text_printf(&text, "{\n  \"version\": %d,\n  \"accepted\": [", VERSION);
    for (uint32_t i = 0; i < all->count; i++) {
        json_t *item = json_object();
        for (field k = 0; k < FIELDS; k++)
            if (*all->items[i].of[k])
                json_object_set_new(item, keys[k], lw_json_text(arena, all->items[i].of[k]));
        lw_text_put(&text, i ? ",\n    " : "\n    ");
        lw_json_print(&text, item, false);
        text.data[--text.size] = 0;
        json_decref(item);
    }
    lw_text_put(&text, "\n  ]\n}\n");
    return lw_text_bytes(&text);
}

bool lw_write_baseline(lw_arena *arena, const char *path, lw_findings *findings, lw_severity level,
                       const lw_coverage *coverage, uint32_t *gone, lw_problem *problem)
{
    baseline b = begin(arena, path);
    entries all = {0};
    if (lw_file_info_of(path).size && !read_entries(&b, path, coverage, problem))
        return false;
    const entry *own = match_all(&b, findings);
    for (uint32_t i = 0; i < findings->count; i++) {
        lw_finding *f = &findings->items[i];
        f->accepted |= !f->waived && !f->only_counted && f->severity >= level;
        if (f->accepted)
            LW_PUSH(arena, all, own[i]);
    }
    for (uint32_t i = 0; i < b.entries.count; i++) {
        const entry *e = &b.entries.items[i];
        if (!e->used && (e->is_covered || e->file_is_gone || e->input_is_gone))
            ++*gone;
        else if (!e->used)
            LW_PUSH(arena, all, *e);
    }
    return lw_file_save(arena, path, (lw_bytes[]){spell(arena, &all)}, 1, problem);
}
