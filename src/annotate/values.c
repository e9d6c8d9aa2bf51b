// Whether each named value is uniform where a line defines or uses it, and why. An editor shows
// these.

#include "annotate/annotate.h"

#include "base/path.h"

#include <string.h>

enum {
    MOST_VISITS = 400,
    MOST_ROOTS = 6,
};

// All the definitions, or all the uses, of one name on one line.
typedef struct mention {
    lw_location at;
    const char *name;
    bool defines;         // they are definitions
    bool some_uniform;    // at least one of them is uniform
    uint32_t node, block; // the value with the worst verdict, and the block that it is seen in
    lw_verdict verdict;
} mention;

typedef struct finder {
    lw_lint *lint;
    lw_map ids;
    LW_VEC(mention) mentions;
    const char **names; // by node
} finder;

static void note(finder *f, uint32_t node, uint32_t user)
{
    lw_arena *arena = f->lint->arena;
    const char *name = f->names[node];
    lw_location at = name ? lw_node_location(f->lint->facts->ssa, user) : (lw_location){0};
    if (!at.line)
        return;
    uint32_t block = lw_node_at(f->lint->facts->ssa, user)->block,
             id = lw_map_intern_string(
                 &f->ids, lw_format(arena, "%u %u %d %s", at.file, at.line, node == user, name),
                 f->mentions.count);
    lw_verdict verdict = lw_verdict_at(f->lint->facts, node, block, LW_WAVE);
    if (id >= f->mentions.count)
        LW_PUSH(arena, f->mentions, (mention){at, name, node == user, false, node, block, verdict});
    mention *m = &f->mentions.items[id];
    m->some_uniform |= verdict == LW_UNIFORM;
    if (verdict > m->verdict)
        *m = (mention){at, name, m->defines, m->some_uniform, node, block, verdict};
}

// A phrase that says why a node is uniform, or NULL if the reason lies in its sources.
static const char *root_of(finder *f, uint32_t node)
{
    lw_lint *lint = f->lint;
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const char *name = f->names[node];
    uint32_t component = 0;
    lw_origin origin = lw_node_origin(ssa, node, &component);
    if (lw_verdict_at(lint->facts, node, n->block, LW_WAVE) != LW_UNIFORM)
        return lw_format(lint->arena,
                         "a per-lane value that the %s's shape or an earlier test makes equal in "
                         "all active lanes",
                         lw_lint_wave(lint));
    if (origin != LW_ORIGIN_NONE)
        return lw_origin_description(origin);
    if (n->opcode == LW_OP_CONST || n->opcode == LW_OP_SPEC)
        return "constants";
    if (n->opcode == LW_OP_WAVE_PICK || n->opcode == LW_OP_WAVE_TOTAL || lw_is_vote(n->opcode))
        return lw_format(lint->arena, "a %s operation, whose result every lane gets",
                         lw_lint_wave(lint));
    uint32_t load = lw_node_load(ssa, node, &component);
    // A local's name is not that of the memory which it was loaded from.
    if (n->name)
        name = load != LW_NONE && lw_node_at(ssa, load)->object != LW_NONE
                   ? ssa->module->objects.items[lw_node_at(ssa, load)->object].name
                   : NULL;
    name = name && *name ? name : NULL;
    if (load != LW_NONE || n->opcode == LW_OP_IMAGE_READ)
        return lw_format(lint->arena,
                         name ? "`%s`, which all lanes read from one address"
                              : "%s that all lanes read from one address",
                         name ? name : "memory");
    return NULL;
}

static const char *explain_uniform(finder *f, uint32_t node)
{
    lw_arena *arena = f->lint->arena;
    const lw_ssa *ssa = f->lint->facts->ssa;
    lw_ids seen = {0};
    lw_map visited = {.arena = arena};
    lw_strings roots = {0};
    LW_PUSH(arena, seen, node);
    for (uint32_t i = 0; i < LW_MIN(seen.count, MOST_VISITS) && roots.count <= MOST_ROOTS; i++) {
        const char *root = root_of(f, node = seen.items[i]);
        if (root && !lw_strings_contain(&roots, root))
            LW_PUSH(arena, roots, root);
        for (uint32_t k = 0; !root && k < lw_node_at(ssa, node)->source_count; k++)
            if (lw_map_intern(&visited, &lw_sources(ssa, node)[k], sizeof node, seen.count) ==
                seen.count)
                LW_PUSH(arena, seen, lw_sources(ssa, node)[k]);
    }
    lw_text text = {.arena = arena};
    for (uint32_t i = 0; i < LW_MIN(roots.count, MOST_ROOTS); i++)
        lw_text_printf(&text, "%s%s", i ? "; " : "it comes from ", roots.items[i]);
    if (!roots.count)
        lw_text_put(&text, "nothing that differs between lanes flows into it");
    else if (roots.count > MOST_ROOTS || seen.count > MOST_VISITS)
        lw_text_put(&text, "; and other uniform values");
    return lw_text_string(&text);
}

// A step of evidence with its line, and with its file if that is not `file`.
static const char *describe_step(lw_arena *arena, const lw_evidence_step *step, const char *file)
{
    if (!step->place.line)
        return lw_strdup(arena, step->message);
    if (lw_equal(step->place.file, file))
        return lw_format(arena, "%s (line %u)", step->message, step->place.line);
    return lw_format(arena, "%s (%s, line %u)", step->message, lw_path_name(step->place.file),
                     step->place.line);
}

static lw_named_value describe(lw_arena *arena, finder *f, const mention *m)
{
    lw_lint *lint = f->lint;
    const char *wave = lw_lint_wave(lint), *group = lw_lint_group(lint);
    lw_named_value v = {.file = lw_strdup(arena, lint->files[m->at.file].path),
                        .line = m->at.line,
                        .name = lw_strdup(arena, m->name),
                        .defines = m->defines,
                        .rank = m->verdict};
    if (m->verdict == LW_UNIFORM) {
        bool whole = !lw_stage_has_groups(lint->facts->ssa->entry->stage) ||
                     lw_verdict_at(lint->facts, m->node, m->block, LW_GROUP) == LW_UNIFORM;
        v.verdict = lw_format(
            arena, "is uniform: the active lanes of a %s all have the same value%s", wave,
            whole ? "" : lw_format(arena, ", though other %ss of the %s may not", wave, group));
        LW_PUSH(arena, v.why, lw_strdup(arena, explain_uniform(f, m->node)));
        return v;
    }
    v.verdict = lw_format(arena, "is %sdivergent: it %s between the lanes of a %s%s",
                          m->verdict == LW_DIVERGENT ? "" : "possibly ", lw_differs(m->verdict),
                          wave, m->some_uniform ? ", in some of its components or calls" : "");
    lw_finding trace = {.severity = LW_SEVERITY_ERROR};
    lw_lint_trace(lint, &trace, m->node, LW_WAVE);
    for (uint32_t i = 0; i < trace.evidence.count; i++)
        LW_PUSH(arena, v.why, describe_step(arena, &trace.evidence.items[i], v.file));
    return v;
}

void lw_explain_values(lw_arena *arena, lw_lint *lint, lw_annotation *annotation)
{
    const lw_ssa *ssa = lint->facts->ssa;
    finder f = {
        lint, {.arena = lint->arena}, {0}, LW_NEW(lint->arena, const char *, ssa->nodes.count)};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        uint32_t byte = 0, load = n->width ? lw_node_load(ssa, node, &byte) : LW_NONE;
        f.names[node] = n->width ? lw_name_value(lint, node) : NULL;
        if (!f.names[node] && load != LW_NONE && lw_node_origin(ssa, node, &byte) != LW_ORIGIN_NONE)
            f.names[node] = ssa->module->objects.items[lw_node_at(ssa, load)->object].name;
    }
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode == LW_OP_PHI || n->opcode == LW_OP_LEAVE ||
            !lw_block_runs(lint->facts, n->block))
            continue;
        note(&f, node, node);
        for (uint32_t k = 0; k < n->source_count; k++)
            note(&f, lw_sources(ssa, node)[k], node);
    }
    for (uint32_t i = 0; i < f.mentions.count; i++)
        LW_PUSH(arena, annotation->values, describe(arena, &f, &f.mentions.items[i]));
}
