// Hovers, inlay hints, fixes and waivers. A request waits until its file's text has been checked.

#include "lsp/server.h"

#include "report/kernels.h"
#include "report/markdown.h"
#include "source/waivers.h"

#include <string.h>

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct query {
    lsp_server *server;
    lw_arena *arena;
    lsp_file *file;
    const json_t *params;
    LW_VEC(const lw_annotation *) annotations;
    lw_map paths; // to whether each is the file's
} query;

static uint32_t line_of(const json_t *position)
{
    json_int_t line = json_integer_value(json_object_get(position, "line"));
    return (uint32_t)LW_MAX(LW_MIN(line, INT32_MAX), 0) + 1;
}

static bool is_here(query *q, const char *path)
{
    uint32_t known = lw_map_get_string(&q->paths, path);
    return known != LW_NONE
               ? known
               : lw_map_intern_string(
                     &q->paths, path,
                     lw_equal(lsp_file_at(q->server, q->arena, path)->path, q->file->path));
}

// A value's name may be a path, such as `input.uv`. `wanted` is best its start; a member of a
// nameless block, or of an element, comes later. 0 is no match.
static int likeness(const char *name, const char *wanted)
{
    size_t size = strlen(wanted);
    for (const char *at = name; (at = strstr(at, wanted)); at++)
        if ((at == name || at[-1] == '.' || *wanted == '.') && (!at[size] || at[size] == '.'))
            return at == name ? 2 : 1;
    return 0;
}

// The worst over the entry points, of the uses on the line, or if it `assigns`, the definitions.
static const lw_named_value *find_value(query *q, uint32_t line, const char *wanted, bool assigns)
{
    const lw_named_value *best = NULL;
    int most = 0;
    for (uint32_t k = 0; k < q->annotations.count; k++) {
        for (uint32_t i = 0; i < q->annotations.items[k]->values.count; i++) {
            const lw_named_value *v = &q->annotations.items[k]->values.items[i];
            int like = v->line == line && is_here(q, v->file) ? likeness(v->name, wanted) : 0;
            int score = like ? 2 * like + (v->defines == assigns) : 0;
            if (score > most || (best && score == most && v->rank > best->rank)) {
                best = v;
                most = score;
            }
        }
    }
    return best;
}

// Whether `=`, `+=`, `<<=`, `++` or their like changes what is between these.
static bool is_assigned(lw_bytes line, size_t start, size_t end)
{
    const char *after = line.data + end + strspn(line.data + end, WORD ".");
    after += strspn(after, " \t");
    if (lw_starts_with(after, "++") || lw_starts_with(after, "--") ||
        (start >= 2 && (lw_starts_with(line.data + start - 2, "++") ||
                        lw_starts_with(line.data + start - 2, "--"))))
        return true;
    if (lw_starts_with(after, "<<") || lw_starts_with(after, ">>"))
        after += 2;
    else if (*after && strchr("+-*/%&|^", *after))
        after++;
    return after[0] == '=' && after[1] != '=';
}

// That of `a.b.c` with the cursor on `c`, or if it has none of its own, of `a.b` or `a`.
static const lw_named_value *value_at(query *q, uint32_t number, size_t start, size_t end,
                                      const char **name)
{
    lw_bytes line = lsp_line(q->file, number);
    while (start && strchr(WORD ".", line.data[start - 1]))
        start--;
    bool assigns = is_assigned(line, start, end);
    char *wanted = lw_strndup(q->arena, line.data + start, end - start);
    while (*wanted) {
        const lw_named_value *value = find_value(q, number, wanted, assigns);
        *name = wanted + (*wanted == '.');
        if (value || !strchr(wanted, '.'))
            return value;
        *strrchr(wanted, '.') = 0;
    }
    return NULL;
}

static void say(query *q, lw_text *out, const char *before, const char *text)
{
    lw_text_printf(out, "%s%s\n", out->size ? before : "",
                   q->server->markdown ? lw_markdown_prose(q->arena, text) : text);
}

static json_t *hover(query *q)
{
    const json_t *position = json_object_get(q->params, "position");
    uint32_t number = line_of(position);
    lw_bytes line = lsp_line(q->file, number);
    size_t start = lsp_offset(line, json_integer_value(json_object_get(position, "character"))),
           end = start + strspn(line.data + start, WORD);
    while (start && strchr(WORD, line.data[start - 1]))
        start--;
    if (start == end)
        return NULL;
    const char *name = NULL;
    const lw_named_value *value = value_at(q, number, start, end, &name);
    lw_text text = {.arena = q->arena};
    if (value)
        say(q, &text, "", lw_format(q->arena, "`%s` %s.", name, value->verdict));
    for (uint32_t i = 0; value && i < value->why.count; i++)
        say(q, &text, i ? "- " : "\n- ", value->why.items[i]);
    lw_strings notes = {0};
    for (uint32_t k = 0; k < q->annotations.count; k++) {
        for (uint32_t i = 0; i < q->annotations.items[k]->lines.count; i++) {
            const lw_annotated_line *own = &q->annotations.items[k]->lines.items[i];
            for (uint32_t n = 0;
                 own->line == number && n < own->notes.count && is_here(q, own->file); n++)
                if (!lw_strings_contain(&notes, own->notes.items[n]))
                    LW_PUSH(q->arena, notes, own->notes.items[n]);
        }
    }
    for (uint32_t i = 0; i < notes.count; i++)
        say(q, &text, "\n", lw_format(q->arena, "On this line: %s.", notes.items[i]));
    return !text.size
               ? NULL
               : json_pack(
                     "{s{ss so} s{so so}}", "contents", "kind",
                     q->server->markdown ? "markdown" : "plaintext", "value",
                     lw_json_text(q->arena, text.data), "range", "start",
                     lsp_position(number, lsp_units((lw_bytes){line.data, start}, UINT32_MAX)),
                     "end",
                     lsp_position(number, lsp_units((lw_bytes){line.data, end}, UINT32_MAX)));
}

typedef struct hint {
    lw_control_kind control;
    lw_strings accesses, notes;
} hint;

static void add_once(lw_arena *arena, lw_strings *list, const char *text)
{
    if (!lw_strings_contain(list, text))
        LW_PUSH(arena, *list, text);
}

// Every use of a constant is a load, and a hint for each would bury the rest.
static void add_to_hint(lw_arena *arena, hint *h, const lw_annotated_line *line)
{
    h->control = LW_MAX(h->control, line->control);
    for (uint32_t i = 0; i < line->accesses.count; i++)
        if (!lw_equal(line->accesses.items[i].space, "constant") ||
            !lw_equal(line->accesses.items[i].pattern, "uniform"))
            add_once(arena, &h->accesses, lw_access_words(arena, &line->accesses.items[i]));
    for (uint32_t i = 0; i < line->notes.count; i++)
        add_once(arena, &h->notes, line->notes.items[i]);
}

static json_t *joined(lw_arena *arena, const char *first, const lw_strings *rest,
                      const char *between)
{
    lw_text text = {.arena = arena};
    lw_text_put(&text, first);
    for (uint32_t i = 0; i < rest->count; i++)
        lw_text_printf(&text, "%s%s", text.size ? between : "", rest->items[i]);
    return text.size ? lw_json_text(arena, text.data) : NULL;
}

static json_t *inlay_hints(query *q)
{
    const json_t *range = json_object_get(q->params, "range");
    uint32_t first = line_of(json_object_get(range, "start")),
             last = line_of(json_object_get(range, "end")), count = lsp_line_count(q->file);
    // A hint is at the end of its line, which a range may stop short of.
    last -= json_integer_value(json_object_get(json_object_get(range, "end"), "character")) <
            lsp_units(lsp_line(q->file, last), UINT32_MAX);
    hint *hints = LW_NEW(q->arena, hint, count + 1);
    for (uint32_t k = 0; k < q->annotations.count; k++) {
        for (uint32_t i = 0; i < q->annotations.items[k]->lines.count; i++) {
            const lw_annotated_line *line = &q->annotations.items[k]->lines.items[i];
            if (line->line >= first && line->line <= LW_MIN(last, count) && is_here(q, line->file))
                add_to_hint(q->arena, &hints[line->line], line);
        }
    }
    json_t *list = json_array();
    for (uint32_t line = first; line <= LW_MIN(last, count); line++) {
        json_t *label =
            joined(q->arena, lw_control_words(hints[line].control), &hints[line].accesses, "; ");
        if (label)
            json_array_append_new(
                list,
                json_pack("{so so so* sb}", "position",
                          lsp_position(line, lsp_units(lsp_line(q->file, line), UINT32_MAX)),
                          "label", label, "tooltip", joined(q->arena, "", &hints[line].notes, "\n"),
                          "paddingLeft", true));
    }
    return list;
}

static json_t *insertion(query *q, json_t *diagnostic, const char *title, uint32_t line,
                         uint32_t units, const char *text)
{
    return json_pack("{so ss s[O] s{s{s[{s{so so} so}]}}}", "title", lw_json_text(q->arena, title),
                     "kind", "quickfix", "diagnostics", diagnostic, "edit", "changes", q->file->uri,
                     "range", "start", lsp_position(line, units), "end", lsp_position(line, units),
                     "newText", lw_json_text(q->arena, text));
}

static const char *line_end_of(const lsp_file *file)
{
    lw_bytes first = lsp_line(file, 1);
    if (first.data[first.size] != '\r')
        return "\n";
    return first.data[first.size + 1] == '\n' ? "\r\n" : "\r";
}

// A waiver goes on a line of its own, unless it would then come before all the code and waive the
// file. Nothing can go inside a macro's definition.
static void add_waivers(query *q, json_t *actions, json_t *diagnostic, uint32_t number,
                        const char *rule)
{
    lw_bytes line = lsp_line(q->file, number), above = lsp_line(q->file, number - 1);
    const char *end = line_end_of(q->file), *title = lw_format(q->arena, "Waive %s here", rule);
    uint32_t count = lsp_line_count(q->file);
    lw_bytes last = lsp_line(q->file, count);
    bool in_macro = (line.size && line.data[line.size - 1] == '\\') ||
                    (number > 1 && above.size && above.data[above.size - 1] == '\\');
    if (!in_macro &&
        lw_line_starts_code(q->arena, (lw_bytes){q->file->text, q->file->size}, number))
        json_array_append_new(actions,
                              insertion(q, diagnostic, title, number, lsp_units(line, UINT32_MAX),
                                        lw_format(q->arena, " // lanewise: allow(%s)", rule)));
    else if (!in_macro)
        json_array_append_new(
            actions, insertion(q, diagnostic, title, number, 0,
                               lw_format(q->arena, "%.*s// lanewise: allow(%s)%s",
                                         (int)strspn(line.data, " \t"), line.data, rule, end)));
    json_array_append_new(actions, insertion(q, diagnostic,
                                             lw_format(q->arena, "Waive %s in this file", rule),
                                             count, lsp_units(last, UINT32_MAX),
                                             lw_format(q->arena, "%s// lanewise: allow-file(%s)%s",
                                                       last.size ? end : "", rule, end)));
}

static json_t *action_of(query *q, json_t *diagnostic, const lw_fix *fix)
{
    json_t *edits = json_array();
    for (const lw_text_edit *e = fix->edits.items; e < fix->edits.items + fix->edits.count; e++)
        json_array_append_new(
            edits,
            json_pack(
                "{s{so so} so}", "range", "start", lsp_column(q->file, e->line, e->column), "end",
                lsp_column(q->file, e->line, e->end_column), "newText",
                lw_json_text(q->arena, lw_replace(q->arena, e->text, "\n", line_end_of(q->file)))));
    return json_pack("{so ss s[O] sb s{s{so}}}", "title",
                     lw_json_text(q->arena, lw_describe_fix(q->arena, fix)), "kind", "quickfix",
                     "diagnostics", diagnostic, "isPreferred", lw_fix_is_safe(fix), "edit",
                     "changes", q->file->uri, edits);
}

// `offered` has the titles so far, since several findings can share one fix.
static void add_fixes(query *q, json_t *actions, json_t *diagnostic, uint32_t line,
                      const char *rule, lw_strings *offered)
{
    for (uint32_t k = 0; k < q->server->files.count; k++) {
        const lw_report *report = lsp_report_on(q->server->files.items[k], q->file);
        for (uint32_t i = 0; report && i < report->findings.count; i++) {
            const lw_finding *f = &report->findings.items[i];
            if (f->place.line != line || !lw_equal(f->rule, rule) || !is_here(q, f->place.file))
                continue;
            for (const lw_fix *fix = f->fixes.items; fix < f->fixes.items + f->fixes.count; fix++) {
                const char *key =
                    lw_format(q->arena, "%u %s", fix->edits.items[0].line, fix->title);
                if (!is_here(q, fix->edits.items[0].file) || lw_strings_contain(offered, key))
                    continue;
                LW_PUSH(q->arena, *offered, key);
                json_array_append_new(actions, action_of(q, diagnostic, fix));
            }
        }
    }
}

static json_t *code_actions(query *q)
{
    const json_t *range = json_object_get(q->params, "range"),
                 *only = json_object_get(json_object_get(q->params, "context"), "only");
    json_t *actions = json_array(), *all = lsp_diagnostics(q->server, q->arena, q->file);
    lw_strings offered = {0};
    bool wanted = !json_is_array(only);
    for (size_t i = 0; i < json_array_size(only); i++)
        wanted |= lw_equal(json_string_value(json_array_get(only, i)), "quickfix");
    for (size_t i = 0; wanted && q->server->takes_edits && i < json_array_size(all); i++) {
        json_t *diagnostic = json_array_get(all, i), *own = json_object_get(diagnostic, "range");
        const char *rule = json_string_value(json_object_get(diagnostic, "code"));
        uint32_t line = line_of(json_object_get(own, "start")), before = offered.count;
        if (rule && line <= line_of(json_object_get(range, "end")) &&
            line_of(json_object_get(own, "end")) >= line_of(json_object_get(range, "start")))
            add_once(q->arena, &offered, lw_format(q->arena, "%u %s", line, rule));
        if (offered.count == before)
            continue;
        add_fixes(q, actions, diagnostic, line, rule, &offered);
        add_waivers(q, actions, diagnostic, line, rule);
    }
    json_decref(all);
    return actions;
}

static const struct feature {
    const char *method;
    json_t *(*answer)(query *q);
} features[] = {{"textDocument/hover", hover},
                {"textDocument/inlayHint", inlay_hints},
                {"textDocument/codeAction", code_actions}};

static const struct feature *feature_of(const char *method)
{
    for (size_t i = 0; i < LW_COUNT(features); i++)
        if (lw_equal(features[i].method, method))
            return &features[i];
    return NULL;
}

bool lsp_is_feature(const char *method)
{
    return feature_of(method);
}

static json_t *answer(lsp_server *s, const json_t *request, lsp_file *file)
{
    lw_arena arena = {0};
    query q = {s, &arena, file, json_object_get(request, "params"), {0}, {.arena = &arena}};
    for (uint32_t k = 0; k < s->files.count; k++) {
        const lw_report *report = lsp_report_on(s->files.items[k], file);
        for (uint32_t i = 0; report && i < report->annotations.count; i++)
            LW_PUSH(&arena, q.annotations, &report->annotations.items[i]);
    }
    json_t *result = feature_of(json_string_value(json_object_get(request, "method")))->answer(&q);
    lw_arena_free(&arena);
    return result;
}

void lsp_answer_waiting(lsp_server *s)
{
    for (size_t i = 0; i < json_array_size(s->waiting); i++) {
        const json_t *request = json_array_get(s->waiting, i);
        lsp_file *file = lsp_document(s, json_object_get(request, "params"));
        if (file && !lsp_is_settled(s, file))
            continue;
        lsp_answer(s, request, file ? answer(s, request, file) : NULL);
        json_array_remove(s->waiting, i--);
    }
}

void lsp_drop_waiting(lsp_server *s, const json_t *id, const lsp_file *file)
{
    for (size_t i = 0; i < json_array_size(s->waiting); i++) {
        const json_t *request = json_array_get(s->waiting, i);
        if (file ? lsp_document(s, json_object_get(request, "params")) != file
                 : !json_equal(id, json_object_get(request, "id")))
            continue;
        lsp_refuse(s, request, file ? LSP_CONTENT_MODIFIED : LSP_CANCELLED,
                   file ? "the text has changed" : "cancelled");
        json_array_remove(s->waiting, i--);
    }
}
