// Lanes that want different words of one bank are served one after another.
// See docs/rules/shared-bank-conflict.md.

#include "rules/strides.h"

#include "gpu/lds.h"

enum {
    WARNING_WAYS = 4
};

// An HLSL compiler is free to split an array of structures into an array for each field, so there a
// stride that comes from a structure's size is not proven. From GLSL it reaches the driver whole.
static bool depends_on_layout(lw_lint *lint, uint32_t access)
{
    if (lint->facts->ssa->module->flags & (LW_FROM_GLSL | LW_MACHINE_CODE))
        return false;
    lw_subscripts subscripts = lw_element_subscripts(lint->facts, access);
    for (uint32_t i = 0; i < subscripts.count; i++)
        if (subscripts.items[i].verdict != LW_UNIFORM &&
            lw_node_op(lint->facts->ssa, subscripts.items[i].node)->flags & LW_OF_STRUCTS)
            return true;
    return false;
}

static const char *describe_banks(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_processor *processor = lw_processor_named(ssa->module->processor);
    const char *subject = lw_is_machine_code(ssa) ? "shared memory has" : "NVIDIA and AMD have";
    if (processor)
        subject = lw_format(lint->arena, "the LDS of %s has", processor->name);
    return lw_format(lint->arena,
                     "%s %u banks of 4 bytes, and each bank serves one word in each pass", subject,
                     processor ? lw_lds_banks(processor) : LW_BANKS);
}

static void check_footprint(lw_lint *lint, const lw_footprint *footprint)
{
    lw_report_unknown_stride(lint, footprint, LW_SEVERITY_NOTE, "have bank conflicts");
    lw_wavefronts wavefronts = footprint->wavefronts;
    if (!footprint->proven || wavefronts.needed <= wavefronts.ideal)
        return;
    lw_severity severity = wavefronts.ways >= WARNING_WAYS ? LW_SEVERITY_WARNING : LW_SEVERITY_NOTE;
    bool in_structs = depends_on_layout(lint, footprint->access);
    lw_verdict verdict =
        in_structs || footprint->uses_assumed_size ? LW_POSSIBLY_DIVERGENT : LW_DIVERGENT;
    if (!lw_lint_wants(lint, footprint->access, severity, verdict))
        return;

    lw_source_site site = lw_site_of_access(lint, footprint->access);
    lw_finding *finding = lw_lint_report(lint, &site, severity, verdict, "%s", "");
    finding->message =
        lw_format(lint->arena, "%s has a bank conflict of %s%u ways%s%s, because %s",
                  lw_describe_access(lint, footprint, finding), lw_at_least(footprint),
                  wavefronts.ways, lw_in_worst_iteration(footprint),
                  in_structs ? " if the compiler keeps the structures whole" : "",
                  lw_describe_stride(lint, footprint));
    finding->label =
        lw_format(lint->arena, "this takes %u passes where %u would do, for %u bytes in each lane",
                  wavefronts.needed, wavefronts.ideal, footprint->bytes);
    finding->ways = wavefronts.ways;
    lw_lint_excess(lint, finding, LW_EXCESS_PASSES, wavefronts.needed, wavefronts.ideal);
    lw_lint_cause_named(lint, finding, finding->resource);
    lw_lint_trace(lint, finding, lw_sources(lint->facts->ssa, footprint->access)[1], LW_WAVE);
    lw_lint_cost(lint, finding, LW_NVIDIA | LW_AMD, describe_banks(lint));
    lw_lint_cost(lint, finding, LW_INTEL,
                 "Intel's shared local memory is banked too, but the count here is for 32 banks");
    if (lw_is_machine_code(lint->facts->ssa) && footprint->bytes > LW_BANK_BYTES)
        lw_lint_help(lint, finding,
                     "pad each row by %u bytes, which keeps it aligned for this access",
                     footprint->bytes);
    else
        lw_lint_help(lint, finding,
                     "pad each row by one element, so that the stride is an odd number of words");
    lw_lint_help(lint, finding, "or let consecutive lanes access consecutive words");
    lw_offer_padding(lint, finding, footprint->stride, footprint->bytes);
}

static void check(lw_lint *lint)
{
    lw_footprints footprints = lw_lint_footprints(lint, LW_SPACE_SHARED);
    for (uint32_t i = 0; i < footprints.count; i++)
        if (lw_node_at(lint->facts->ssa, footprints.items[i].access)->opcode != LW_OP_ATOMIC)
            check_footprint(lint, &footprints.items[i]);
}

const lw_rule lw_rule_shared_bank_conflict = {
    .name = "shared-bank-conflict",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
    .reads_amd_code = true,
};
