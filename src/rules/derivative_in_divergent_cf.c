// A derivative is a difference between the lanes of a quad, so it needs all four.
// See docs/rules/derivative-in-divergent-cf.md.

#include "rules/rule.h"

static const char derivatives[] =
    "ddx ddy ddx_fine ddy_fine ddx_coarse ddy_coarse fwidth dFdx dFdy dFdxFine dFdyFine dFdxCoarse "
    "dFdyCoarse fwidthFine fwidthCoarse";
static const char samples[] =
    "Sample SampleBias SampleCmp SampleCmpBias CalculateLevelOfDetail "
    "CalculateLevelOfDetailUnclamped "
    "texture textureProj textureOffset textureProjOffset textureQueryLod sparseTextureARB";

static const char UNDEFINED_LEVEL[] = "its mip level is undefined where the quad is split; that is "
                                      "harmless on a texture with one mip level";

enum {
    DEEPEST_SOURCE = 6
};

// What a lone lane computes counts as uniform, so there the sources from before the branch decide.
static bool varies(lw_facts *facts, uint32_t node, uint32_t branch, int depth)
{
    const lw_node *n = lw_node_at(facts->ssa, node);
    if (lw_verdict_at(facts, node, branch, LW_QUAD) != LW_UNIFORM)
        return true;
    bool alone = lw_active_lanes(&facts->scenarios[0].lanes, n->block)->single_lane & 1 << LW_QUAD;
    for (uint32_t i = 0; alone && depth && i < n->source_count; i++)
        if (varies(facts, lw_sources(facts->ssa, node)[i], branch, depth - 1))
            return true;
    return false;
}

// A coordinate that is uniform in the quad has a derivative of zero, whichever lanes are active.
static bool varies_in_quad(lw_facts *facts, uint32_t node, uint32_t branch)
{
    const lw_ssa *ssa = facts->ssa;
    bool samples_image = lw_node_at(ssa, node)->opcode == LW_OP_IMAGE_READ;
    for (uint32_t i = 0; i < (samples_image ? lw_node_op(ssa, node)->image.coordinates : 1); i++)
        if (varies(facts, lw_sources(ssa, node)[samples_image ? i + 2 : i], branch, DEEPEST_SOURCE))
            return true;
    return false;
}

// The call that samples level 0, in place of the one at the site.
static const char *explicit_form(const lw_lint *lint, const lw_source_site *site)
{
    static const char *const forms[][2] = {
        {"SampleCmp SampleCmpBias", "SampleCmpLevelZero(sampler, uv, reference)"},
        {"textureOffset", "textureLodOffset(sampler, uv, 0.0, offset)"},
        {"textureProj", "textureProjLod(sampler, uv, 0.0)"},
        {"textureProjOffset", "textureProjLodOffset(sampler, uv, 0.0, offset)"}};
    for (uint32_t i = site->span.first; site->span.source && i <= site->span.last; i++)
        for (size_t k = 0; k < LW_COUNT(forms); k++)
            if (lw_token_is_one_of(site->span.source, i, forms[k][0]))
                return forms[k][1];
    return lw_in_language(lint, "SampleLevel(sampler, uv, 0)", "textureLod(sampler, uv, 0.0)",
                          NULL);
}

// The interpolator can give any pixel's input, whether or not its lane is active. So Direct3D puts
// no limit on these derivatives (Direct3D 11.3 Functional Specification, 16.8.2); Vulkan does.
static bool is_defined_by_direct3d(const lw_lint *lint, uint32_t node, uint32_t branch)
{
    const lw_ssa *ssa = lint->facts->ssa;
    bool samples_image = lw_node_at(ssa, node)->opcode == LW_OP_IMAGE_READ;
    for (uint32_t i = 0; i < (samples_image ? lw_node_op(ssa, node)->image.coordinates : 1); i++) {
        uint32_t source = lw_node_root(ssa, lw_sources(ssa, node)[samples_image ? i + 2 : i]);
        lw_origin origin = lw_node_origin(ssa, source, &(uint32_t){0});
        if (origin != LW_ORIGIN_PIXEL && origin != LW_ORIGIN_PIXEL_POSITION &&
            varies(lint->facts, source, branch, DEEPEST_SOURCE))
            return false;
    }
    return lint->mark_rules == LW_MARKS_OF_DXIL;
}

// Whether a result of `node` is used, and each use multiplies it by `factor`.
static bool is_only_scaled_by(const lw_ssa *ssa, uint32_t node, uint32_t factor)
{
    bool used = false;
    for (uint32_t user = node + 1; user < ssa->nodes.count; user++) {
        const lw_node *n = lw_node_at(ssa, user);
        const uint32_t *sources = lw_sources(ssa, user);
        if (n->opcode == LW_OP_PART || n->opcode == LW_OP_MOV)
            continue;
        for (uint32_t i = 0; i < n->source_count; i++) {
            uint32_t source = lw_node_root(ssa, sources[i]);
            if (lw_node_at(ssa, source)->opcode == LW_OP_PART)
                source = lw_sources(ssa, source)[0];
            if (source != node)
                continue;
            if (n->opcode != LW_OP_FMUL ||
                lw_node_at(ssa, sources[!i])->number != lw_node_at(ssa, factor)->number)
                return false;
            used = true;
        }
    }
    return used;
}

// In `if (weight > 0) sum += weight * sample`, the quads that split are those in which the sample
// counts for almost nothing. That helps only if all quads are whole up to that branch.
static bool fades_out(lw_facts *facts, uint32_t node, uint32_t branch)
{
    const lw_ssa *ssa = facts->ssa;
    if (facts->control[LW_QUAD][branch].verdict != LW_UNIFORM)
        return false;
    bool fades = false;
    LW_EACH_CONDITION (c, facts->conditions[lw_node_at(ssa, node)->block]) {
        uint32_t opcode = lw_node_at(ssa, c->node)->opcode;
        const uint32_t *sides = lw_sources(ssa, c->node);
        uint64_t bound = 1;
        if (opcode == LW_OP_AND || lw_verdict_at(facts, c->node, branch, LW_QUAD) == LW_UNIFORM)
            continue;
        if (opcode != LW_OP_FLT || !c->bits || !lw_node_constant(ssa, sides[0], &bound) || bound ||
            !is_only_scaled_by(ssa, node, sides[1]))
            return false;
        fades = true;
    }
    return fades;
}

// Why the fault is unlikely to show, as a finding's label; or NULL.
static const char *find_excuse(lw_lint *lint, uint32_t node, bool sample, uint32_t branch)
{
    if (is_defined_by_direct3d(lint, node, branch))
        return "Direct3D defines this for an unchanged input of the shader, but Vulkan does not";
    const char *sign = sample ? lw_sign_of_one_mip_level(lint, node) : NULL;
    if (sign)
        return lw_format(lint->arena, "%s, as is usual for %s", UNDEFINED_LEVEL, sign);
    if (sample && fades_out(lint->facts, node, branch))
        return "its mip level is undefined where the quad is split, but its weight is near 0 there";
    return NULL;
}

static void check(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    bool sample = n->opcode == LW_OP_IMAGE_READ && lw_node_op(ssa, node)->flags & LW_IMPLICIT_LOD;
    if (!sample && n->opcode != LW_OP_DERIVATIVE)
        return;
    lw_control_dependence control = lint->facts->control[LW_QUAD][n->block];
    if (control.verdict == LW_UNIFORM || !varies_in_quad(lint->facts, node, control.branch))
        return;
    const char *excuse = find_excuse(lint, node, sample, control.branch);
    lw_severity severity = excuse ? LW_SEVERITY_NOTE : LW_SEVERITY_WARNING;
    if (!lw_lint_wants(lint, node, severity, control.verdict))
        return;

    lw_source_site branch = lw_site_of_branch(lint, control.branch);
    const char *condition = branch.part;
    lw_source_site site = lw_site_of_call(lint, node, sample ? samples : derivatives);
    site.part = condition;
    lw_finding *finding = lw_lint_report(
        lint, &site, severity, control.verdict,
        "only part of a quad can reach this %s, because %s %s between its pixels",
        sample ? "sample, which takes derivatives" : "derivative",
        lw_lint_quote(lint, "the condition", condition), lw_differs(control.verdict));
    lw_lint_cause_at(lint, finding, &branch.place);
    finding->label = sample ? UNDEFINED_LEVEL : "its result is undefined where the quad is split";
    if (excuse)
        finding->label = excuse;
    lw_lint_trace_branch(lint, finding, control.branch, LW_QUAD, "the quad splits here");
    if (!excuse)
        lw_lint_cost(
            lint, finding, LW_EVERY_VENDOR,
            "the result is undefined on every vendor, and shows as seams or sparkle along the "
            "branch's edge");
    lw_lint_help(lint, finding, "move the %s before the branch", sample ? "sample" : "derivative");
    if (!sample)
        return;
    lw_lint_help(lint, finding, "or take the derivatives before the branch and pass them to `%s`",
                 lw_in_language(lint, "SampleGrad", "textureGrad", NULL));
    lw_lint_help(lint, finding, "or, if the texture has one mip level, say so with `%s`",
                 explicit_form(lint, &site));
}

const lw_rule lw_rule_derivative_in_divergent_cf = {
    .name = "derivative-in-divergent-cf",
    .severity = LW_SEVERITY_WARNING,
    .check_node = check,
};
