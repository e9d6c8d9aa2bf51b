#include "races/findings.h"

#include "analysis/dependence.h"
#include "races/places.h"
#include "rules/masks.h"

#include <inttypes.h>

typedef struct writer {
    lw_arena *arena; // scratch
    const lw_checked_launch *launch;
    const lw_unit *unit;
    const char *warp, *block; // the language's words for them
    lw_findings findings;
    lw_ids ranks; // by finding
    lw_map ids;   // from a rule and a line
} writer;

static const char *in_language(const writer *w, const char *hlsl, const char *glsl,
                               const char *cuda)
{
    if (w->unit->kernel)
        return cuda;
    return w->unit->module->flags & LW_FROM_GLSL ? glsl : hlsl;
}

// A number if the shape is a row, and otherwise coordinates.
static const char *spell_position(lw_arena *arena, const uint32_t shape[3], uint64_t index)
{
    uint64_t x = index % shape[0], y = index / shape[0] % shape[1], z = index / shape[0] / shape[1];
    if (shape[2] > 1)
        return lw_format(arena, "(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", x, y, z);
    return shape[1] > 1 ? lw_format(arena, "(%" PRIu64 ",%" PRIu64 ")", x, y)
                        : lw_format(arena, "%" PRIu64, x);
}

static const char *spell_thread(const writer *w, lw_thread_step at)
{
    const lw_dispatch *d = w->launch->dispatch;
    const char *thread =
        at.thread == LW_NONE
            ? "a copy"
            : lw_format(w->arena, "thread %s", spell_position(w->arena, d->block, at.thread));
    if (d->grid[0] == 1 && d->grid[1] == 1 && d->grid[2] == 1)
        return thread;
    return lw_format(w->arena, "%s of %s %s", thread, w->block,
                     spell_position(w->arena, d->grid, at.block));
}

// Of the findings of one rule on one line, the one with the highest rank is kept.
static void add_finding(writer *w, lw_finding *finding, uint32_t insn, uint32_t rank)
{
    const lw_place *place = &finding->place;
    const char *key = lw_format(w->arena, "%s %u %u %s", finding->rule, place->line,
                                place->line ? 0 : place->address, place->canonical_path);
    finding->full_severity = finding->severity;
    finding->weight = finding->own_weight = lw_weight_without_estimate(finding->severity);
    if (!finding->cause)
        finding->cause = lw_cause_at(w->arena, finding->rule, place);
    LW_PUSH(w->arena, finding->entries, w->unit->entry.name);
    lw_add_calls_and_waivers(w->arena, w->unit, insn, finding);
    rank = finding->waived ? 0 : rank + (uint32_t)finding->severity * (2 * LW_OTHER_BLOCK + 2);
    uint32_t id = lw_map_intern_string(&w->ids, key, w->findings.count);
    if (id == w->findings.count) {
        LW_PUSH(w->arena, w->findings, *finding);
        LW_PUSH(w->arena, w->ranks, rank);
    } else if (rank > w->ranks.items[id]) {
        w->findings.items[id] = *finding;
        w->ranks.items[id] = rank;
    }
}

static void doubt(writer *w, lw_finding *finding, lw_severity severity, const char *help)
{
    finding->possible = true;
    finding->severity = LW_MIN(finding->severity, severity);
    LW_PUSH(w->arena, finding->help, help);
}

static void doubt_assumed_block(writer *w, lw_finding *finding)
{
    if (w->launch->block_is_assumed)
        doubt(w, finding, LW_SEVERITY_WARNING,
              lw_format(w->arena, "the %s's shape was assumed; give the real one with --block",
                        w->block));
}

static const char *noun_for(const lw_racing_access *access)
{
    if (access->opcode == LW_OP_ATOMIC)
        return "atomic update";
    if (access->is_asynchronous)
        return access->opcode == LW_OP_LOAD ? "asynchronous read" : "asynchronous write";
    return access->opcode == LW_OP_LOAD ? "read" : "write";
}

static const char *verb_for(const lw_racing_access *access)
{
    if (access->opcode == LW_OP_ATOMIC)
        return "updates";
    if (access->is_asynchronous && access->at.thread != LW_NONE)
        return access->opcode == LW_OP_LOAD ? "starts reading" : "starts writing";
    return access->opcode == LW_OP_LOAD ? "reads" : "writes";
}

static const char *spell_partner(const writer *w, const lw_race *race,
                                 const lw_racing_access *other)
{
    const char *noun = noun_for(other),
               *one = lw_format(w->arena, "%s %s", *noun == 'a' ? "an" : "a", noun);
    if (race->kind == LW_RACE_IN_FLIGHT)
        return lw_format(w->arena, "%s that may still be in flight", one);
    if (race->distance == LW_SAME_WARP)
        return lw_format(w->arena, "%s by another lane of the %s", one, w->warp);
    return lw_format(w->arena, "%s by another %s", one,
                     race->distance == LW_OTHER_BLOCK ? w->block : w->warp);
}

static bool is_numba(const writer *w)
{
    return w->unit->kernel && w->unit->kernel->is_numba;
}

static const char *fence_for(const writer *w)
{
    return is_numba(w) ? "`cuda.threadfence()`"
                       : in_language(w, "`DeviceMemoryBarrier()`", "`memoryBarrier()`",
                                     "`__threadfence()`");
}

static const char *barrier_for(const writer *w, const lw_race *race)
{
    if (is_numba(w))
        return "`cuda.syncthreads()`";
    if (race->space == LW_SPACE_SHARED)
        return in_language(w, "`GroupMemoryBarrierWithGroupSync()`", "`barrier()`",
                           "`__syncthreads()`");
    return in_language(w, "`AllMemoryBarrierWithGroupSync()`", "`groupMemoryBarrier(); barrier();`",
                       "`__syncthreads()`");
}

static const char *advise_by_distance(const writer *w, const lw_race *race)
{
    if (race->distance == LW_OTHER_BLOCK && race->space == LW_SPACE_SHARED)
        return "put `cluster.sync()` between the two accesses";
    if (race->distance == LW_OTHER_BLOCK)
        return lw_format(w->arena,
                         "no barrier joins two %ss: make both accesses atomic, move one to a later "
                         "launch, or hand the data over with %s and then an atomic flag",
                         w->block, fence_for(w));
    if (race->distance == LW_SAME_WARP && w->unit->kernel)
        return lw_format(w->arena,
                         "put %s between the two accesses: the lanes of a warp need not run in "
                         "step, and the compiler may reorder their accesses",
                         is_numba(w) ? "`cuda.syncwarp()`" : "`__syncwarp()`");
    return lw_format(w->arena,
                     "put %s between the two accesses; a fence alone makes no thread wait",
                     barrier_for(w, race));
}

static const char *advise_for_triton(const lw_race *race, bool is_one_statement)
{
    if (race->space == LW_SPACE_SHARED)
        return "in Gluon, wait for the first access before the second; otherwise Triton manages "
               "this shared memory itself, so try another num_warps or num_stages";
    return is_one_statement || race->distance == LW_OTHER_BLOCK
               ? "give each element of each program a place of its own, or use an atomic such as "
                 "`tl.atomic_add`"
               : "put `tl.debug_barrier()` between the two accesses: different threads of a "
                 "program may hold the same element";
}

static bool is_in_tensor_memory(const lw_race *race)
{
    return race->space == LW_SPACE_SHARED && race->offset >= LW_TENSOR_MEMORY_START;
}

static const char *spell_offset(const writer *w, const lw_race *race)
{
    return is_in_tensor_memory(race)
               ? lw_format(w->arena, "column %" PRIu64, race->offset % LW_TENSOR_COLUMNS)
               : lw_format(w->arena, "byte %" PRIu64, race->offset);
}

static const char *advise(const writer *w, const lw_race *race, bool is_one_statement)
{
    if (w->unit->kernel && w->unit->kernel->triton_warps)
        return advise_for_triton(race, is_one_statement);
    if (is_in_tensor_memory(race) && (race->earlier.is_asynchronous || race->later.is_asynchronous))
        return "wait at an mbarrier between the two: one that `tcgen05.commit` tells after a "
               "product, or one that the warps arrive at after their loads and stores";
    switch (race->kind) {
    case LW_RACE_IN_FLIGHT:
        return race->earlier.at.thread == LW_NONE
                   ? "wait for the phase of the copy's mbarrier first"
                   : "commit its group and wait for it first, as with `__pipeline_wait_prior()`; "
                     "other threads need a barrier after that wait";
    case LW_RACE_NARROW_SCOPE:
        return lw_format(w->arena,
                         "give both the scope of the device: one that is atomic only within its %s "
                         "is not atomic for the others",
                         w->block);
    case LW_RACE_NO_ACQUIRE:
        return lw_format(w->arena, "put %s after taking the lock, or its holder may see stale data",
                         fence_for(w));
    case LW_RACE_NO_FENCE:
        return lw_format(w->arena, "the barrier between them does not order this memory; use %s",
                         barrier_for(w, race));
    case LW_RACE_EARLY_TEST:
        return "if a stale value only costs a needless atomic, make the read an atomic load";
    default:
        return is_one_statement ? "use an atomic, or give each thread a place of its own"
                                : advise_by_distance(w, race);
    }
}

static const char *why_it_may_work(const writer *w, const lw_race *race)
{
    if (race->kind == LW_RACE_VOLATILE)
        return lw_format(w->arena, "%s keeps the accesses, but does not order them",
                         in_language(w, "`globallycoherent`", "`coherent`", "`volatile`"));
    if (race->kind != LW_RACE_LOCKSTEP)
        return NULL;
    return w->unit->kernel ? "this relies on the lanes running in step, which no GPU since Volta "
                             "promises"
                           : "this relies on the size of a wave, and on its lanes running in step";
}

// Made-up indices collide where real ones, such as a permutation, may never do so. Two statements
// that use shared memory with no barrier between them are wrong for almost any data.
static void doubt_made_up_data(writer *w, const lw_race *race, bool is_one_statement,
                               lw_finding *finding)
{
    const uint8_t *dependences = w->launch->dependences;
    uint32_t decided = dependences[race->earlier.at.insn] | dependences[race->later.at.insn];
    bool only_scatters =
        race->earlier.at.insn == race->later.at.insn && decided & LW_DECIDES_ADDRESS;
    if (decided && (race->space != LW_SPACE_SHARED || is_one_statement))
        doubt(w, finding, only_scatters ? LW_SEVERITY_NOTE : LW_SEVERITY_WARNING,
              "these accesses depend on data that was made up; give real data with --arg");
}

// The finding is at the read, or of two writes, at the one further on in the code. So it does not
// depend on which of them happened to run first.
static void add_race(writer *w, const lw_race *race)
{
    const lw_racing_access *own = &race->later, *other = &race->earlier;
    if (race->kind != LW_RACE_IN_FLIGHT && own->opcode != LW_OP_LOAD &&
        (other->opcode == LW_OP_LOAD || other->at.insn > own->at.insn)) {
        own = &race->earlier;
        other = &race->later;
    }
    const char *memory = race->memory, *others_memory = memory;
    lw_finding finding = {
        .rule = "data-race",
        .severity = lw_race_is_error(race->kind) ? LW_SEVERITY_ERROR : LW_SEVERITY_WARNING,
        .place =
            lw_place_of_access(w->arena, w->unit, own->at.insn, own->opcode, race->space, &memory)};
    lw_evidence_step step = {lw_place_of_access(w->arena, w->unit, other->at.insn, other->opcode,
                                                race->space, &others_memory),
                             lw_format(w->arena, "%s %s %s of %s", spell_thread(w, other->at),
                                       verb_for(other), spell_offset(w, race), race->memory)};
    bool is_one_statement =
        other->at.insn == own->at.insn ||
        (step.place.line && step.place.line == finding.place.line &&
         lw_equal(step.place.file, finding.place.file) && own->opcode == LW_OP_STORE);
    finding.message = lw_format(w->arena, "this %s of %s races with %s", noun_for(own), memory,
                                spell_partner(w, race, other));
    finding.label = lw_format(w->arena, "%s %s it, and nothing orders the two",
                              spell_thread(w, own->at), verb_for(own));
    finding.cause = lw_cause_at(w->arena, finding.rule, &step.place);
    LW_PUSH(w->arena, finding.evidence, step);
    if (why_it_may_work(w, race))
        LW_PUSH(w->arena, finding.costs, why_it_may_work(w, race));
    LW_PUSH(w->arena, finding.help, advise(w, race, is_one_statement));
    doubt_made_up_data(w, race, step.place.line == finding.place.line, &finding);
    doubt_assumed_block(w, &finding);
    add_finding(w, &finding, own->at.insn, 2 * race->distance + (own->opcode != LW_OP_LOAD));
}

static void add_undefined_value(writer *w, const lw_undefined_value *value)
{
    static const char *const uses[] = {[LW_USED_IN_STORE] = "is stored",
                                       [LW_USED_IN_ADDRESS] = "is used in an address",
                                       [LW_USED_IN_BRANCH] = "decides a branch"};
    const char *thread = spell_thread(w, value->origin), *memory = value->memory;
    lw_finding finding = {.rule = "undefined-value",
                          .severity = LW_SEVERITY_ERROR,
                          .place = lw_place_of_insn(w->arena, w->unit, value->use_insn),
                          .label = lw_format(w->arena, "the value %s here", uses[value->use])};
    lw_evidence_step step = {lw_place_of_insn(w->arena, w->unit, value->origin.insn), NULL};
    if (memory) {
        step.place = lw_place_of_access(w->arena, w->unit, value->origin.insn, LW_OP_LOAD,
                                        value->space, &memory);
        step.message = lw_format(w->arena, "%s reads byte %" PRIu64 " of %s, which nothing wrote",
                                 thread, value->offset, value->memory);
        finding.message =
            lw_format(w->arena, "an undefined value from %s %s", memory, uses[value->use]);
        LW_PUSH(w->arena, finding.help,
                "write the memory before it is read: on a GPU it starts with whatever was there");
    } else {
        step.message = lw_format(w->arena, "%s reads lane %d, which takes no part in this shuffle",
                                 thread, (int32_t)value->offset);
        finding.message =
            lw_format(w->arena, "an undefined value from an absent lane %s", uses[value->use]);
        LW_PUSH(w->arena, finding.help,
                "let every lane run the shuffle, with a neutral value in those that have no data; "
                "or leave out the results that come from absent lanes");
    }
    finding.cause = lw_cause_at(w->arena, finding.rule, &step.place);
    LW_PUSH(w->arena, finding.evidence, step);
    doubt_assumed_block(w, &finding);
    add_finding(w, &finding, value->use_insn, 0);
}

static void add_mask_mismatch(writer *w, const lw_mask_mismatch *m)
{
    lw_finding finding = {.rule = "warp-mask-mismatch",
                          .severity = LW_SEVERITY_ERROR,
                          .place = lw_place_of_insn(w->arena, w->unit, m->at.insn)};
    lw_word_mask_mismatch(w->arena, &finding, m->mask, m->active, m->left_out);
    finding.label = lw_format(w->arena, "%s, such as %s", finding.label, spell_thread(w, m->at));
    doubt_assumed_block(w, &finding);
    add_finding(w, &finding, m->at.insn, 0);
}

lw_findings lw_word_checked_run(lw_arena *arena, const lw_checked_launch *launch,
                                const lw_checked_run *run)
{
    lw_arena scratch = {0};
    writer w = {.arena = &scratch,
                .launch = launch,
                .unit = launch->unit,
                .warp = launch->unit->kernel ? "warp" : "wave",
                .block = launch->unit->kernel ? "block" : "group",
                .ids.arena = &scratch};
    for (uint32_t i = 0; i < run->races.count; i++)
        add_race(&w, &run->races.items[i]);
    for (uint32_t i = 0; i < run->undefined.count; i++)
        add_undefined_value(&w, &run->undefined.items[i]);
    for (uint32_t i = 0; i < run->masks.count; i++)
        add_mask_mismatch(&w, &run->masks.items[i]);
    lw_findings findings = {0};
    for (uint32_t i = 0; i < w.findings.count; i++)
        LW_PUSH(arena, findings, lw_finding_copy(arena, &w.findings.items[i]));
    lw_arena_free(&scratch);
    return findings;
}

static bool uses_shared_or_masks(const lw_checked_launch *launch)
{
    const lw_module *module = launch->unit->module;
    for (uint32_t i = 0; i < module->ops.count; i++)
        if (module->ops.items[i].opcode == LW_OP_SHUFFLE || lw_is_vote(module->ops.items[i].opcode))
            return true;
    return launch->dispatch->shared_bytes;
}

lw_strings lw_list_unchecked(lw_arena *arena, const lw_checked_launch *launch,
                             const lw_checked_run *run)
{
    lw_strings list = {0};
    if (launch->unit->module->flags & LW_LACKS_PTX && uses_shared_or_masks(launch))
        LW_PUSH(arena, list,
                "without -lineinfo the code does not show most warp masks, nor which shared memory "
                "is volatile; those masks were not checked, and some races are only warnings");
    if (run->skipped_heap)
        LW_PUSH(arena, list, "memory from device-side `malloc` was not checked for races");
    if (run->ran_out_of_memory)
        LW_PUSH(arena, list, "the checks for races stopped early, at their limit on memory");
    if (run->has_untried_values)
        LW_PUSH(arena, list,
                "some values are undefined, and it was not tried whether all of them matter");
    return list;
}
