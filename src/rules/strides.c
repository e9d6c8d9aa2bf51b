#include "rules/strides.h"

#include "base/integer.h"
#include "source/declarations.h"
#include "source/definitions.h"

#include <inttypes.h>

// Machine code does not record the sizes of shared arrays, so they are read from the source.
static uint32_t declared_bytes(lw_lint *lint, uint32_t access)
{
    lw_site site = lw_site_of_machine_access(lint, access);
    if (!site.span.source || !site.resource || lw_declares_pointer(site.span.source, site.resource))
        return 0;
    return lw_shared_array_bytes(site.span.source, site.resource, site.place.line);
}

// Returns whether it found the size of an array that has a conflict.
static bool find_array_sizes(lw_lint *lint, const lw_footprints *footprints)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t *sizes = lint->facts->array_bytes = LW_NEW(lint->arena, uint32_t, ssa->nodes.count);
    lw_map first_on_line = {.arena = lint->arena};
    bool found = false;
    for (uint32_t i = 0; i < footprints->count; i++) {
        uint32_t access = footprints->items[i].access;
        if (footprints->items[i].wavefronts.ways < 2)
            continue;
        lw_location at = lw_node_location(ssa, access);
        uint32_t key[] = {at.file, at.line, lw_node_at(ssa, access)->opcode},
                 first = lw_map_intern(&first_on_line, key, sizeof key, access);
        sizes[access] = first == access ? declared_bytes(lint, access) : sizes[first];
        found |= sizes[access] != 0;
    }
    return found;
}

static int compare_waste(const void *left, const void *right)
{
    const lw_footprint *a = left, *b = right;
    double x = a->wavefronts.ways + (double)a->sectors.touched / LW_MAX(a->sectors.ideal, 1),
           y = b->wavefronts.ways + (double)b->sectors.touched / LW_MAX(b->sectors.ideal, 1);
    if (x != y)
        return x > y ? -1 : 1;
    return (a->access > b->access) - (a->access < b->access);
}

lw_footprints lw_lint_footprints(lw_lint *lint, lw_space space)
{
    lw_footprints footprints = lw_find_footprints(lint->arena, lint->facts, space);
    if (space == LW_SPACE_SHARED && lw_is_machine_code(lint->facts->ssa) &&
        !lint->facts->array_bytes && find_array_sizes(lint, &footprints))
        footprints = lw_find_footprints(lint->arena, lint->facts, space);
    lw_sort(footprints.items, footprints.count, sizeof *footprints.items, compare_waste);
    return footprints;
}

static const char *name_memory(lw_lint *lint, uint32_t access, lw_finding *finding)
{
    lw_subscripts subscripts = lw_element_subscripts(lint->facts, access);
    return lw_name_resource(
        lint, access,
        subscripts.count ? lw_node_op(lint->facts->ssa, subscripts.items[0].node)->name : NULL,
        finding);
}

const char *lw_describe_stride(lw_lint *lint, const lw_footprint *footprint, lw_finding *finding)
{
    const char *memory = name_memory(lint, footprint->access, finding),
               *when = lw_format(lint->arena, "%s%s",
                                 footprint->shaped ? "in the best of the assumed shapes, " : "",
                                 footprint->varies ? "in its worst iteration, " : "");
    if (!footprint->stride)
        return lw_format(lint->arena, "%slanes are scattered over %s", when, memory);
    return lw_format(lint->arena, "%slanes are %" PRIu64 " bytes apart in %s", when,
                     lw_magnitude(footprint->stride), memory);
}

void lw_report_unknown_stride(lw_lint *lint, const lw_footprint *footprint, lw_severity severity,
                              const char *harm)
{
    if (footprint->scaled_by == LW_NONE && !footprint->guessed)
        return;
    lint->needs_shape |=
        lint->facts->shape_assumed && !lint->possible &&
        (footprint->guessed ||
         !lw_name_value(lint, lw_node_root(lint->facts->ssa, footprint->scaled_by)));
    if (footprint->scaled_by == LW_NONE)
        return;
    const char *factor = lw_name_value(lint, footprint->scaled_by),
               *field = lw_name_value(lint, lw_node_root(lint->facts->ssa, footprint->scaled_by));
    if (field && lw_is_machine_code(lint->facts->ssa) && !lint->possible &&
        !lw_strings_contain(&lint->unknown_factors, field))
        LW_PUSH(lint->arena, lint->unknown_factors, field);
    if (!lw_lint_wants(lint, footprint->access, severity, LW_POSSIBLY_DIVERGENT))
        return;
    lw_site site = lw_site_of_access(lint, footprint->access);
    lw_finding *finding = lw_lint_report(lint, &site, severity, LW_POSSIBLY_DIVERGENT, "%s", "");
    finding->message = lw_format(
        lint->arena, "the stride between lanes in %s is a multiple of %s, so this access may %s",
        name_memory(lint, footprint->access, finding),
        factor ? lw_format(lint->arena, "`%s`", factor) : "a value that is not known", harm);
    finding->label = "the stride is not known here";
    lw_lint_trace(lint, finding, lw_sources(lint->facts->ssa, footprint->access)[1], LW_WAVE);
    lw_lint_help(lint, finding, "for a definite answer, give the %s's value with `--arg %s=VALUE`",
                 lw_lint_spell(lint, "constant", "constant", "parameter"), field ? field : "NAME");
}
