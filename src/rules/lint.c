// The table of rules, the loop that runs them, and the making of findings.

#include "rules/rule.h"

#include "analysis/pointers.h"

static const lw_rule *const rules[LW_RULE_COUNT] = {
#define LW_RULE(name) &lw_rule_##name,
#include "rules/rules.def"
};

const char *lw_rule_name(size_t index)
{
    return index < LW_RULE_COUNT ? rules[index]->name : NULL;
}

uint32_t lw_rule_index(const char *name)
{
    for (uint32_t i = 0; i < LW_RULE_COUNT; i++)
        if (lw_equal_any_case(rules[i]->name, name))
            return i;
    return LW_NONE;
}

const char *lw_rule_complaint(lw_arena *arena, const char *name)
{
    const char *names[LW_RULE_COUNT];
    for (uint32_t i = 0; i < LW_RULE_COUNT; i++)
        names[i] = rules[i]->name;
    return lw_format(arena, "unknown rule `%s`%s", name,
                     lw_suggest(arena, name, names, LW_RULE_COUNT));
}

// Slang moves a subscript into the function that is given its value, where it has no line. A load
// through it stands for another subscript at each call.
static bool loads_callers_subscript(const lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (n->opcode != LW_OP_LOAD || !n->context || lw_is_machine_code(ssa))
        return false;
    lw_subscripts subscripts = lw_element_subscripts(lint->facts, node);
    for (uint32_t i = 0; i < subscripts.count; i++)
        if (!ssa->module->insns.items[lw_node_at(ssa, subscripts.items[i].node)->insn]
                 .location.line)
            return lw_node_location(ssa, subscripts.items[i].node).line;
    return false;
}

bool lw_lint_wants(lw_lint *lint, uint32_t node, lw_severity severity, lw_verdict verdict)
{
    if (verdict == LW_UNIFORM || (verdict == LW_POSSIBLY_DIVERGENT && !lint->possible))
        return false;
    const lw_ssa *ssa = lint->facts->ssa;
    lw_location location = lw_location_of(lint, node);
    const lw_node *n = lw_node_at(ssa, node);
    struct {
        uint32_t rule, operation, file, line, severity, verdict, parameter, table;
        uint32_t inlined_at, context; // only where each call is judged by itself, as in a kernel
    } key = {lint->rule, n->op, location.file, location.line, severity, verdict, LW_NONE, LW_NONE,
             0,          0};
    // Unrolling makes many instructions of one line, so only what they access tells them apart.
    if (lw_is_machine_code(ssa) && location.line) {
        bool accesses = n->opcode == LW_OP_LOAD || n->opcode == LW_OP_STORE;
        const lw_field *base = accesses ? lw_base_parameter(ssa, node) : NULL;
        key.operation = n->opcode;
        key.inlined_at = location.inlined_at;
        key.context = n->context;
        if (base)
            key.parameter = base->offset;
        if (accesses && lw_is_amd_code(ssa) && lw_node_space(ssa, node) == LW_SPACE_CONSTANT)
            key.table = n->object;
    }
    if (loads_callers_subscript(lint, node))
        key.context = n->context;
    uint32_t fresh = lint->seen.count, id = lw_map_intern(&lint->seen, &key, sizeof key, fresh),
             finding = lw_map_get(&lint->key_findings, &id, sizeof id);
    if (finding != LW_NONE)
        lw_lint_include(lint, &lint->findings.items[finding], node);
    lint->wanted_node = id == fresh ? node : LW_NONE;
    lint->wanted_key = id;
    return id == fresh;
}

// A rule's hints are the cases that are usually fine, so raising the rule leaves them as they are.
static lw_severity configured(const lw_lint *lint, lw_severity severity)
{
    lw_severity wanted = lint->settings ? lint->settings[lint->rule].severity : LW_SEVERITY_DEFAULT;
    bool stays = severity == LW_SEVERITY_HINT && rules[lint->rule]->severity != LW_SEVERITY_HINT;
    return wanted == LW_SEVERITY_DEFAULT || stays ? severity : wanted;
}

lw_finding *lw_lint_report(lw_lint *lint, const lw_source_site *site, lw_severity severity,
                           lw_verdict verdict, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lw_finding finding = {
        .rule = rules[lint->rule]->name,
        // The toolkit's own kernels are not the user's to change.
        .severity = site->in_toolkit ? LW_SEVERITY_HINT : configured(lint, severity),
        .possible = verdict == LW_POSSIBLY_DIVERGENT,
        .place = site->place,
        .expression = site->part ? site->part : site->whole,
        .message = lw_vformat(lint->arena, format, arguments),
    };
    va_end(arguments);
    LW_PUSH(lint->arena, lint->findings, finding);
    LW_PUSH(lint->arena, lint->hazards, (lw_hazard){.kind = finding.rule});
    if (lint->wanted_node != LW_NONE) {
        lw_map_intern(&lint->key_findings, &lint->wanted_key, sizeof lint->wanted_key,
                      lint->findings.count - 1);
        lw_lint_include(lint, &LW_LAST(lint->findings), lint->wanted_node);
        lint->wanted_node = LW_NONE;
    }
    return &LW_LAST(lint->findings);
}

void lw_lint_help(lw_lint *lint, lw_finding *finding, const char *format, ...)
{
    if (finding->severity < lint->level)
        return;
    const char *for_triton =
        lint->kernel && lint->kernel->triton_warps ? lw_triton_help(finding->rule) : NULL;
    if (for_triton) {
        if (!finding->help.count)
            LW_PUSH(lint->arena, finding->help, for_triton);
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    LW_PUSH(lint->arena, finding->help, lw_vformat(lint->arena, format, arguments));
    va_end(arguments);
}

void lw_lint_cost(lw_lint *lint, lw_finding *finding, lw_vendor vendor, const char *text)
{
    if (lint->vendor & vendor && finding->severity >= lint->level)
        LW_PUSH(lint->arena, finding->costs, text);
}

const char *lw_in_language(const lw_lint *lint, const char *hlsl, const char *glsl,
                           const char *cuda)
{
    uint32_t flags = lint->facts->ssa->module->flags;
    if (flags & LW_MACHINE_CODE)
        return cuda;
    return flags & LW_FROM_GLSL ? glsl : hlsl;
}

const char *lw_lint_wave(const lw_lint *lint)
{
    return lw_is_amd_code(lint->facts->ssa) ? "wave" : lw_in_language(lint, "wave", "wave", "warp");
}

const char *lw_lint_group(const lw_lint *lint)
{
    return lw_is_amd_code(lint->facts->ssa) ? "group"
                                            : lw_in_language(lint, "group", "group", "block");
}

const char *lw_differs(lw_verdict verdict)
{
    return verdict == LW_DIVERGENT ? "differs" : "may differ";
}

const char *lw_lint_quote(lw_lint *lint, const char *noun, const char *text)
{
    return text ? lw_format(lint->arena, "%s `%s`", noun, text) : noun;
}

static void tally(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    bool indexes = n->opcode == LW_OP_ELEMENT || n->opcode == LW_OP_DESCRIPTOR;
    if (!indexes && n->opcode != LW_OP_BRANCH && n->opcode != LW_OP_SWITCH)
        return;
    if (n->op == LW_NONE)
        return; // the branch only models an instruction's predicate
    uint32_t value = lw_sources(ssa, node)[indexes];
    uint64_t *counts[] = {[LW_UNIFORM] = &lint->verdicts.uniform,
                          [LW_POSSIBLY_DIVERGENT] = &lint->verdicts.possible,
                          [LW_DIVERGENT] = &lint->verdicts.divergent};
    if (lw_node_at(ssa, value)->opcode != LW_OP_CONST)
        ++*counts[lw_verdict_at(lint->facts, value, n->block, LW_WAVE)];
}

void lw_lint_find(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_ids reached = {0};
    lint->seen = lint->key_findings = (lw_map){.arena = lint->arena};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        if (lw_opcodes[lw_node_at(ssa, node)->opcode].alu ||
            !lw_block_runs(lint->facts, lw_node_at(ssa, node)->block))
            continue;
        LW_PUSH(lint->arena, reached, node);
        tally(lint, node);
    }
    for (lint->rule = 0; lint->rule < LW_RULE_COUNT; lint->rule++) {
        const lw_rule *rule = rules[lint->rule];
        if ((lint->settings && lint->settings[lint->rule].off) ||
            (lw_is_amd_code(ssa) && !rule->reads_amd_code))
            continue;
        lint->wanted_node = LW_NONE;
        if (rule->check_entry)
            rule->check_entry(lint);
        for (uint32_t i = 0; rule->check_node && i < reached.count; i++)
            rule->check_node(lint, reached.items[i]);
    }
}

void lw_lint_run(lw_lint *lint)
{
    lw_lint_find(lint);
    lw_lint_weigh(lint);
    lw_lint_find_calls(lint);
}
