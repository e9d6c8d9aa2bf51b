// A descriptor lives in scalar registers on AMD, so without a mark the compiler takes the first
// lane's index for the whole wave. See docs/rules/non-uniform-resource-index.md.

#include "rules/rule.h"

#include "analysis/analyse.h"

#include <string.h>

// A subscript's verdict, and the facts that show it.
typedef struct divergence {
    lw_facts *facts;
    lw_subscript subscript;
    const char *when; // the condition under which the index differs, or NULL if there is none
} divergence;

static bool differs_in(lw_facts *facts, uint32_t access, divergence *found)
{
    lw_subscripts subscripts = lw_descriptor_subscripts(facts, access);
    for (uint32_t i = 0; i < subscripts.count; i++) {
        if (subscripts.items[i].node == found->subscript.node &&
            subscripts.items[i].verdict == LW_DIVERGENT) {
            found->facts = facts;
            found->subscript = subscripts.items[i];
            return true;
        }
    }
    return false;
}

// Looks for a wave size, or a way of packing instances into waves, with which a possibly divergent
// index is divergent. The shader has to be right however the hardware fills its waves.
static divergence find_divergence(lw_lint *lint, const lw_subscript *subscript, uint32_t access)
{
    divergence found = {lint->facts, *subscript, NULL};
    if (subscript->verdict != LW_POSSIBLY_DIVERGENT)
        return found;
    lw_facts *facts = NULL;
    for (uint32_t i = 0; !found.when && (facts = lw_facts_at_wave_size(lint->facts, i)); i++)
        if (differs_in(facts, access, &found))
            found.when =
                lw_format(lint->arena, "a wave has %u lanes", facts->scenarios[0].lanes.wave);
    if (!found.when && differs_in(lw_facts_with_mixed_instances(lint->facts), access, &found))
        found.when = "a wave holds several instances or primitives";
    return found;
}

static const char *describe_loss(lw_lint *lint, const lw_mark_path *path)
{
    static const char *const places[LW_MARK_FATE_COUNT] = {
        [LW_MARK_LOST_IN_VARIABLE] = "in a variable",
        [LW_MARK_LOST_IN_CALL] = "in a function call",
        [LW_MARK_LOST_IN_OPERATION] = "in what is computed from the marked value",
        [LW_MARK_LOST_IN_VECTOR] = "because it is on a vector or a handle, and not on one integer",
        [LW_MARK_LOST_IN_SAMPLER] = "when the texture and the sampler are combined",
        [LW_MARK_LOST_IN_MODULE] = "before the access, whose operand is not decorated",
    };
    const char *place = path->variable
                            ? lw_format(lint->arena, "in the variable `%s`", path->variable)
                            : places[path->fate];
    if (path->certain)
        return lw_format(lint->arena, "is lost %s", place);
    return lw_format(lint->arena, "is lost by some %s %s",
                     lint->mark_rules == LW_MARKS_OF_SPIRV ? "drivers" : "compilers", place);
}

static const char *describe_pick(lw_lint *lint, const lw_mark_path *path, const char *resource,
                                 const char *mark)
{
    if (path->fate == LW_MARK_MISSING)
        return lw_format(lint->arena, "and picks a descriptor from %s without `%s`", resource,
                         mark);
    return lw_format(lint->arena, "and picks a descriptor from %s, but its `%s` mark %s", resource,
                     mark, describe_loss(lint, path));
}

// Standard OpenGL has no mark for a handle.
static void add_help_for_handle(lw_lint *lint, lw_finding *finding)
{
    lw_lint_help(lint, finding,
                 "keep the handle the same throughout each draw, or put the textures in one array "
                 "texture, whose layer may differ");
    lw_lint_help(lint, finding,
                 "or, for the drivers that have it, require `GL_NV_gpu_shader5`, which lets "
                 "handles differ");
}

static void add_help(lw_lint *lint, lw_finding *finding, const lw_mark_path *path, const char *mark,
                     const char *index, bool passes_resource)
{
    bool glsl = lint->facts->ssa->module->flags & LW_FROM_GLSL;
    if (path->fate == LW_MARK_LOST_IN_SAMPLER && glsl)
        lw_lint_help(lint, finding,
                     "mark the combination, as in `nonuniformEXT(sampler2D(texture, sampler))`");
    else if (path->fate == LW_MARK_LOST_IN_SAMPLER || path->fate == LW_MARK_LOST_IN_MODULE)
        lw_lint_help(lint, finding,
                     "the access's own operand needs the NonUniform decoration: write `%s`, the "
                     "subscript and the access in one expression, or try a newer compiler",
                     mark);
    else if (path->fate == LW_MARK_LOST_IN_VECTOR)
        lw_lint_help(lint, finding,
                     "mark the one integer that is the index; in Slang, mark a descriptor handle "
                     "with `nonuniform`");
    else if (passes_resource && glsl)
        lw_lint_help(lint, finding,
                     "declare the function's parameter `nonuniformEXT`, or pass the index and mark "
                     "it in the subscript");
    else if (index && strstr(index, mark))
        lw_lint_help(lint, finding, "move `%s` outward, so that it encloses the whole index", mark);
    else
        lw_lint_help(lint, finding, "write `%s(%s)` in the subscript", mark,
                     index ? index : "index");
    if (path->fate == LW_MARK_MISSING)
        lw_lint_help(lint, finding, "if all lanes do agree, `%s` says so and costs less",
                     lw_in_language(lint, "WaveReadLaneFirst", "subgroupBroadcastFirst", NULL));
}

// The accesses with one index need one mark, if the resource is picked once and kept in a variable.
static void share_cause(lw_lint *lint, const lw_finding *finding, const lw_subscript *s)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t key[] = {LW_NONE, LW_RULE_non_uniform_resource_index, lw_node_at(ssa, s->node)->object,
                      lw_node_at(ssa, lw_node_root(ssa, s->index))->number},
             first = lw_map_intern(&lint->seen, key, sizeof key,
                                   (uint32_t)(finding - lint->findings.items));
    lw_lint_cause_at(lint, finding, &lint->findings.items[first].place);
}

static void report(lw_lint *lint, const divergence *found, const lw_mark_path *path,
                   uint32_t access)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_subscript *s = &found->subscript;
    lw_severity severity = path->certain && !found->when ? LW_SEVERITY_ERROR : LW_SEVERITY_WARNING;
    // Slang makes one subscript of those that several statements repeat.
    if (!lw_lint_wants(lint, s->node, severity, s->verdict) &&
        !lw_lint_wants(lint, access, severity, s->verdict))
        return;

    const char *mark = lw_in_language(lint, "NonUniformResourceIndex", "nonuniformEXT", NULL);
    lw_source_site site = lw_site_of_subscript(lint, s->node, access);
    lw_finding *finding = lw_lint_report(lint, &site, severity, s->verdict, "%s", "");
    bool bindless = lw_is_bindless(ssa, s->node);
    const char *resource = lw_name_resource(lint, s->node, lw_node_op(ssa, s->node)->name, finding);
    finding->message = lw_format(
        lint->arena, "%s %s between lanes%s, %s",
        lw_lint_quote(lint, bindless ? "the texture handle" : "the index", site.part),
        lw_differs(s->verdict), found->when ? lw_format(lint->arena, " when %s", found->when) : "",
        bindless ? "which `GL_ARB_bindless_texture` leaves undefined"
                 : describe_pick(lint, path, resource, mark));
    finding->label = "lanes can get another lane's resource";
    share_cause(lint, finding, s);

    lw_lint tracing = *lint;
    tracing.facts = found->facts;
    lw_lint_trace(&tracing, finding, s->witness, LW_WAVE);
    if (path->fate != LW_MARK_MISSING && finding->severity >= lint->level)
        LW_PUSH(lint->arena, finding->evidence,
                (lw_evidence_step){
                    lw_site_of_call(lint, path->mark, mark).place,
                    lw_format(lint->arena, "the mark is here, and %s", describe_loss(lint, path))});
    lw_lint_cost(lint, finding, LW_AMD,
                 path->certain ? "AMD gives every lane the first lane's descriptor, which is a "
                                 "wrong result"
                               : "where the mark is lost, AMD gives every lane the first lane's "
                                 "descriptor, which is a wrong result");
    lw_lint_cost(lint, finding, LW_NVIDIA | LW_INTEL,
                 "the result is undefined on every vendor, even where it looks right today");
    if (bindless)
        add_help_for_handle(lint, finding);
    else
        add_help(lint, finding, path, mark, site.part,
                 path->fate == LW_MARK_LOST_IN_CALL &&
                     lw_node_at(ssa, access)->context != lw_node_at(ssa, s->node)->context);
}

static void check(lw_lint *lint, uint32_t node)
{
    if (lint->facts->ssa->module->flags & LW_DESCRIPTORS_MAY_DIVERGE)
        return;
    lw_subscripts subscripts = lw_descriptor_subscripts(lint->facts, node);
    for (uint32_t i = 0; i < subscripts.count; i++) {
        const lw_subscript *s = &subscripts.items[i];
        if (s->verdict == LW_UNIFORM)
            continue;
        lw_mark_path path = lw_follow_mark(lint->facts, lint->mark_rules, s, node);
        if (path.fate == LW_MARK_ARRIVES)
            continue;
        divergence found = find_divergence(lint, s, node);
        report(lint, &found, &path, node);
    }
}

const lw_rule lw_rule_non_uniform_resource_index = {
    .name = "non-uniform-resource-index",
    .severity = LW_SEVERITY_ERROR,
    .check_node = check,
};
