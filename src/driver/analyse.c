// Analyses a module's entry points, and keeps what the rules find in the job.

#include "driver/run.h"

#include "annotate/annotate.h"

#include <string.h>

// A waiver that waives nothing would fail in silence.
static void check_waivers(const lw_unit_files *a)
{
    for (uint32_t i = 0; i < a->files.count; i++) {
        for (uint32_t k = 0; k < a->waivers.items[i].count; k++) {
            const lw_waiver *waiver = &a->waivers.items[i].items[k];
            if (waiver->rule && lw_rule_index(waiver->rule) != LW_NONE)
                continue;
            lw_problem problem = {a->arena,
                                  LW_BAD_INPUT,
                                  "a waiver should read `lanewise: allow(rule)`",
                                  a->files.items[i].path,
                                  waiver->line,
                                  waiver->column};
            if (waiver->rule)
                problem.message = lw_rule_complaint(a->arena, waiver->rule);
            lw_job_fail(a->run, a->job, &problem, NULL);
        }
    }
}

static bool is_waived(const lw_unit_files *a, const lw_finding *finding)
{
    for (uint32_t i = 0; i < a->files.count; i++)
        if (lw_equal(a->files.items[i].identity, finding->place.identity) &&
            lw_is_waived(a->arena, &a->waivers.items[i], finding->rule, finding->place.line))
            return true;
    return false;
}

static void keep_findings(const lw_unit_files *a, const lw_findings *findings,
                          const lw_entry *entry)
{
    lw_job *job = a->job;
    const char *name = lw_strdup(&job->arena, entry->name), *command = NULL;
    for (uint32_t i = 0; i < findings->count; i++) {
        const lw_finding *finding = &findings->items[i];
        if (job->config && lw_config_matches(a->arena, job->config, &job->config->excludes,
                                             finding->place.identity))
            continue;
        lw_finding copy = lw_finding_copy(&job->arena, finding);
        if (!command)
            command = lw_job_command(&job->arena, a->run, job,
                                     a->unit->kernel ? a->unit->kernel->symbol : entry->name);
        copy.command = command;
        copy.input = job->identities.items[0];
        copy.waived = is_waived(a, finding);
        LW_PUSH(&job->arena, copy.entries, name);
        LW_PUSH(&job->arena, job->findings, copy);
    }
}

static const char *describe_shapes(lw_arena *arena, const lw_facts *facts)
{
    const uint32_t *x = facts->views[0].lanes.shape, *y = facts->views[1].lanes.shape;
    if (!lw_is_machine_code(facts->ssa))
        return lw_format(arena,
                         "the group size is chosen at run time, so it was judged at %u x %u x %u "
                         "and %u x %u x %u; --block gives the real one",
                         x[0], x[1], x[2], y[0], y[1], y[2]);
    return lw_format(
        arena,
        "the code does not record its %s's shape, so it was judged as one row of %s threads%s; "
        "--block gives the real one",
        lw_is_amd_code(facts->ssa) ? "group" : "block",
        facts->ssa->entry->bound ? "its launch bound's" : lw_format(arena, "%u", x[0]),
        y[1] > 1
            ? lw_format(arena,
                        " and in rows of %u, and a verdict on which these differ is only possible",
                        y[0])
            : "");
}

static void note_assumptions(const lw_unit_files *a, const lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    if (facts->shape_assumed)
        lw_job_assume(a->job, describe_shapes(a->arena, facts));
    bool specialised = false;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        specialised |= facts->views[0].lanes.forms[node].assumed &&
                       facts->views[0].lanes.forms[node].table != LW_FLAT;
        if (n->opcode >= LW_OP_LOAD && n->opcode <= LW_OP_STORE && !lw_is_amd_code(ssa) &&
            lw_node_space(ssa, node) == LW_SPACE_GENERIC &&
            lw_verdict_at((lw_facts *)facts, lw_sources(ssa, node)[1], n->block, LW_WAVE) !=
                LW_UNIFORM)
            lw_job_assume(a->job, "accesses through pointers that could be to any space were not "
                                  "judged for coalescing or bank conflicts");
        // The reader lists a machine's unknown instructions, whether or not they are reached.
        if (n->opcode == LW_OP_UNKNOWN && a->unit->kernel &&
            lw_node_op(ssa, node)->opcode == LW_OP_CALL)
            lw_job_assume(
                a->job, "a call that is recursive, through a pointer or to another module (such as "
                        "printf) was not followed, so its results count as possibly divergent");
        else if (n->opcode == LW_OP_UNKNOWN && !a->unit->kernel)
            lw_job_assume(
                a->job, lw_format(a->arena,
                                  "%s is not modelled, so its results count as possibly divergent",
                                  ssa->module->insns.items[n->insn].text));
    }
    if (specialised)
        lw_job_assume(a->job, "specialisation constants in thread-id arithmetic have their default "
                              "values; --arg gives others");
}

static void add_counted_waits(lw_arena *scratch, lw_arena *arena, const lw_amd_census *census,
                              lw_annotation *a)
{
    lw_map positions = {.arena = scratch};
    for (uint32_t i = 0; i < a->instructions.count; i++)
        lw_map_intern(&positions, &a->instructions.items[i].address, sizeof(uint32_t), i);
    for (uint32_t i = census->waits.count; i--;) {
        const lw_amd_wait *wait = &census->waits.items[i];
        uint32_t waiter = lw_map_get(&positions, &wait->waiter, sizeof wait->waiter);
        if (waiter != LW_NONE)
            LW_PUSH(arena, a->instructions.items[waiter].waits,
                    (lw_wait){.instruction =
                                  lw_map_get(&positions, &wait->awaited, sizeof wait->awaited),
                              .counter = wait->counter});
    }
}

// What its permutation has beyond the command line's options.
static const char *spell_permutation(lw_arena *arena, const lw_run *run, const lw_job *job)
{
    lw_text text = {.arena = arena};
    for (uint32_t i = 0; job->varied && i < job->recipe.defines.count; i++)
        if (!lw_strings_contain(&run->recipe.defines, job->recipe.defines.items[i]))
            lw_text_printf(&text, "%s-D%s", text.size ? " " : "", job->recipe.defines.items[i]);
    return lw_text_string(&text);
}

static lw_mark_rules mark_rules_of(const lw_unit_files *a)
{
    if (!a->unit->bundle || a->unit->module->flags & LW_FROM_GLSL)
        return LW_MARKS_OF_SPIRV;
    if (lw_ends_with_folded(a->job->recipe.path, ".slang"))
        return LW_MARKS_OF_SLANG;
    bool vulkan = a->unit->bundle->mentions_vulkan || a->job->recipe.target_env ||
                  lw_recipe_option(&a->job->recipe, "-spirv");
    return vulkan ? LW_MARKS_OF_VULKAN_HLSL : LW_MARKS_OF_DXIL;
}

static void analyse_entry(const lw_unit_files *a, const lw_entry *entry)
{
    lw_job *job = a->job;
    const lw_options *options = &a->run->options;
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    uint32_t wave = options->wave || !job->config ? options->wave : job->config->wave;
    lw_launch launch = {wave ? wave : lw_target_waves(options->target),
                        {options->block[0], options->block[1], options->block[2]},
                        a->unit->arguments};
    lw_lint lint = {
        .arena = &arena,
        .facts = lw_facts_find(&arena, a->unit->module, entry, &launch, &problem),
        .input = {job->recipe.path, job->identities.items[0], NULL, NULL},
        .files = a->files.items,
        .file_count = a->files.count,
        .source_is_code = a->unit->source_is_code,
        .bindings_are_users = !a->unit->bundle,
        .mark_rules = mark_rules_of(a),
        .vendor = a->unit->module->processor                 ? LW_AMD
                  : a->unit->module->flags & LW_MACHINE_CODE ? LW_NVIDIA
                                                             : a->run->vendor,
        .level = options->level,
        .possible = options->possible,
        .settings = job->config ? job->config->rules : NULL,
    };
    if (lint.facts) {
        lw_kernel kernel =
            lw_kernel_copy(&job->arena, a->unit->kernel ? a->unit->kernel
                                                        : &(lw_kernel){.file = job->recipe.path,
                                                                       .name = entry->name});
        if (a->unit->kernel)
            LW_PUSH(&job->arena, job->kernels, kernel);
        LW_PUSH(&job->arena, job->measures, lw_measure_entry(&job->arena, &lint, &kernel));
        LW_LAST(job->measures).options = spell_permutation(&job->arena, a->run, job);
        if (a->run->report->annotates || a->run->serves_editor) {
            lw_annotation annotation = lw_annotate(&job->arena, &lint);
            annotation.kernel = kernel;
            if (a->unit->census)
                add_counted_waits(&arena, &job->arena, a->unit->census, &annotation);
            if (a->run->serves_editor)
                lw_explain_values(&job->arena, &lint, &annotation);
            LW_PUSH(&job->arena, job->annotations, annotation);
        }
        if (!a->run->report->annotates && !a->run->only_measures) {
            lw_lint_run(&lint);
            keep_findings(a, &lint.findings, entry);
            if (a->unit->census)
                lw_job_assume(job, "AMD's machine code is checked for scratch, divergent branches "
                                   "and constant indices, and not by the other rules");
        }
        note_assumptions(a, lint.facts);
        if (lint.needs_shape && a->unit->kernel)
            lw_job_assume(job, "some strides are not known, so those accesses were not judged; "
                               "--block may settle them, and --possible lists them");
        for (uint32_t i = 0; i < lint.unknown_factors.count; i++)
            lw_job_assume(
                job,
                lw_format(&arena,
                          "accesses whose stride is a multiple of the parameter `%s` were not "
                          "judged; `--arg %s=VALUE` gives its value, and --possible lists them",
                          lint.unknown_factors.items[i], lint.unknown_factors.items[i]));
        lw_tally_add(&job->verdicts, &lint.verdicts);
        job->analysed += !kernel.is_shader;
    } else {
        lw_job_fail(a->run, job, &problem, entry->name);
    }
    lw_arena_free(&arena);
}

bool lw_entry_is_wanted(const lw_job *job, const lw_unit *unit, const lw_entry *entry)
{
    if (unit->kernel)
        return true;
    if (unit->entry)
        return unit->module->entries.count == 1 || lw_equal(entry->name, unit->entry->name);
    uint32_t stage = job->recipe.profile ? lw_stage_named(job->recipe.profile) : LW_NONE;
    return (!job->recipe.entry || lw_equal(entry->name, job->recipe.entry)) &&
           (stage == LW_NONE || stage == entry->stage);
}

void lw_analyse_unit(lw_arena *arena, lw_run *run, lw_job *job, const lw_unit *unit)
{
    lw_unit_files a = {.arena = arena, .run = run, .job = job, .unit = unit};
    lw_find_unit_files(&a);
    if (!run->report->annotates && !run->only_measures)
        check_waivers(&a);
    bool any = false;
    for (uint32_t i = 0; i < unit->module->entries.count; i++) {
        lw_entry entry = unit->module->entries.items[i];
        if (!lw_entry_is_wanted(job, unit, &entry))
            continue;
        if (unit->entry) {
            entry.name = unit->entry->name;
            entry.wave = entry.wave ? entry.wave : unit->entry->wave;
        }
        analyse_entry(&a, &entry);
        any = true;
    }
    if (!any && unit->entry)
        lw_job_fail(run, job,
                    &(lw_problem){arena, LW_BAD_INPUT,
                                  lw_format(arena, "the compiler's output has no entry point `%s`",
                                            unit->entry->name),
                                  NULL, 0, 0},
                    unit->entry->name);
    else if (!any)
        job->no_entry = unit->module->entries.count ? lw_explain_no_entry(&job->arena, &job->recipe)
                                                    : "the module has no entry point";
}
