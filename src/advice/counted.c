// Proposes trials for the hazards that the counts show, on the lines where each is worst.

#include "advice/trials.h"

#include "advice/traces.h"
#include "gpu/memory.h"
#include "source/spans.h"

#include <math.h>

enum {
    MOST_LINES = 3,     // source lines that get a trial, for each kind of hazard
    WIDEST_ACCESS = 16, // bytes
};

// Atomics are worth combining if a part of L2 is busy for this share of the time.
static const double CONTENDED = 0.25;

typedef struct hazard_cost {
    double cost, ideal; // what an instruction took, and what it would take without the hazard
} hazard_cost;

static hazard_cost global_sectors(const uint64_t *n)
{
    return (hazard_cost){
        (double)(n[LW_COUNT_GLOBAL_LOAD_SECTORS] + n[LW_COUNT_GLOBAL_STORE_SECTORS]),
        (double)(n[LW_COUNT_GLOBAL_LOAD_IDEAL] + n[LW_COUNT_GLOBAL_STORE_IDEAL])};
}

static hazard_cost shared_wavefronts(const uint64_t *n)
{
    return (hazard_cost){(double)n[LW_COUNT_SHARED_WAVEFRONTS], (double)n[LW_COUNT_SHARED_IDEAL]};
}

static hazard_cost constant_passes(const uint64_t *n)
{
    return (hazard_cost){(double)(n[LW_COUNT_CONSTANT_LOADS] + n[LW_COUNT_CONSTANT_REPLAYS]),
                         (double)n[LW_COUNT_CONSTANT_LOADS]};
}

static hazard_cost divergent_branches(const uint64_t *n)
{
    return (hazard_cost){(double)n[LW_COUNT_DIVERGENT_BRANCHES], 0};
}

static hazard_cost local_sectors(const uint64_t *n)
{
    return (hazard_cost){(double)(n[LW_COUNT_LOCAL_LOAD_SECTORS] + n[LW_COUNT_LOCAL_STORE_SECTORS]),
                         0};
}

static hazard_cost atomic_sectors(const uint64_t *n)
{
    return (hazard_cost){(double)n[LW_COUNT_GLOBAL_ATOMIC_SECTORS], 0};
}

/// One kind of hazard on one source line, and on any others that have the same cause.
typedef struct hazard_line {
    uint32_t insn;      // the instruction whose cost exceeds its ideal by the most
    double worst;       // that excess
    double cost, ideal; // sums over the line's instructions
    const bool *chosen; // those instructions
} hazard_line;

static void propose(lw_trials *set, const hazard_line *line, const char *kind, const char *message,
                    lw_trace_editor *editor)
{
    LW_PUSH(
        set->arena, set->trials,
        (lw_trial){
            .advice = {.kind = kind, .insn = line->insn, .message = message, .is_counted = true},
            .editor = editor,
            .edit.chosen = line->chosen});
}

static double ratio_of(const hazard_line *line)
{
    return line->cost / LW_MAX(line->ideal, 1);
}

// The bytes of a record whose members a lane accesses one by one, or 0. Such accesses are as many
// as their ratio of sectors, and come close together with the same lines.
static uint32_t record_bytes(const lw_trials *set, const hazard_line *line)
{
    enum {
        NEARBY = 48 // instructions
    };
    uint32_t members = (uint32_t)round(ratio_of(line)),
             bytes = members * set->access_bytes[line->insn], found = 0;
    if (bytes != 4 && bytes != 8 && bytes != WIDEST_ACCESS)
        return 0;
    const lw_block_trace *trace = set->inputs->sample->traces.items;
    const lw_events *events = trace->warps;
    uint32_t at = 0;
    while (at < events->count &&
           !(events->items[at].insn == line->insn && events->items[at].request_count))
        at++;
    const lw_request *own =
        at < events->count ? lw_global_request(trace, &events->items[at]) : NULL;
    for (uint32_t i = at - LW_MIN(at, NEARBY); own && i < LW_MIN(at + NEARBY, events->count); i++) {
        const lw_request *other = lw_global_request(trace, &events->items[i]);
        found += other && other->opcode == own->opcode && other->line_count == own->line_count &&
                 (other == own || other->insn != own->insn) &&
                 trace->lines.items[other->first_line] == trace->lines.items[own->first_line];
    }
    return found >= members ? bytes : 0;
}

static void propose_coalescing(lw_trials *set, const hazard_line *line)
{
    uint32_t record = record_bytes(set, line);
    if (record)
        propose(set, line, "vectorise",
                lw_format(
                    set->arena,
                    "move each lane's %u adjacent bytes in one access, through a vector type or a "
                    "structure with `__align__(%u)`; in pieces they touch %.1f times the sectors",
                    record, record, ratio_of(line)),
                lw_coalesce_accesses);
    else
        propose(set, line, "coalesce",
                lw_format(set->arena,
                          "coalesce this access, which touches %.1f times the sectors that it "
                          "needs: let neighbouring lanes take neighbouring elements",
                          ratio_of(line)),
                lw_coalesce_accesses);
}

// Padding must keep every row aligned for the widest access to it. Which array an instruction uses
// is not known here, so the kernel's widest shared access counts.
static void propose_padding(lw_trials *set, const hazard_line *line)
{
    uint32_t own = LW_MAX(set->access_bytes[line->insn], LW_BANK_BYTES), widest = own;
    for (uint32_t i = 0; i < set->module->insns.count; i++)
        if (set->inputs->counts[i].of[LW_COUNT_SHARED_REQUESTS])
            widest = LW_MAX(widest, set->access_bytes[i]);
    const char *caution = widest > own
                              ? lw_format(set->arena,
                                          " If the tile is also accessed %u bytes at a time, pad "
                                          "it by %u, which mends only part of the conflict.",
                                          widest, widest)
                              : "";
    propose(set, line, "pad",
            lw_format(set->arena,
                      "bank conflicts make this access take %.1f times the wavefronts: pad each "
                      "row of the tile by %u bytes, or swizzle it everywhere as `column ^ (row %% "
                      "%u)`, with columns of %u bytes%s%s",
                      ratio_of(line), own, LW_BANKS * LW_BANK_BYTES / own, own, *caution ? "." : "",
                      caution),
            lw_remove_replays);
}

static void propose_table(lw_trials *set, const hazard_line *line)
{
    propose(set, line, "constant-index",
            lw_format(set->arena,
                      "move this table to global or shared memory, since each constant load is "
                      "replayed for %.1f addresses",
                      ratio_of(line)),
            lw_remove_replays);
}

static void propose_regrouping(lw_trials *set, const hazard_line *line)
{
    propose(set, line, "uniform-branch",
            "make this branch uniform, by grouping the threads that go the same way into warps",
            lw_make_branch_uniform);
    if (!set->inputs->facts)
        return;
    // A test such as `tid % stride == 0` becomes `tid < count`, which needs no division.
    const lw_insn *insns = set->module->insns.items;
    lw_location branch = insns[line->insn].location;
    bool *divisions = lw_instructions_dividing(set);
    for (uint32_t i = 0; i < set->module->insns.count; i++)
        divisions[i] &=
            insns[i].location.line == branch.line && insns[i].location.file == branch.file;
    LW_LAST(set->trials).edit.divisions =
        lw_hottest_of(set, divisions) == LW_NONE ? NULL : divisions;
}

static void propose_registers(lw_trials *set, const hazard_line *line)
{
    propose(set, line, "local-memory",
            "keep in registers what the kernel has in local memory, most of all here: index arrays "
            "by constants, mark a structure parameter `const __grid_constant__`, and allow it more "
            "registers",
            lw_drop_instructions);
}

static void propose_aggregation(lw_trials *set, const hazard_line *line)
{
    propose(set, line, "aggregate-atomics",
            "lanes queue on one address here: combine their values across the warp first, with "
            "`__shfl_down_sync` or `__reduce_add_sync`, and let one lane make the atomic",
            lw_sum_across_warp);
    LW_LAST(set->trials).offer = LW_OFFER_IF_GAINS;
    propose(set, line, "aggregate-atomics",
            "atomics queue in L2 here: give each block its own copy of the totals in shared "
            "memory, and add that to global memory once at the block's end",
            lw_sum_in_shared_memory);
    LW_LAST(set->trials).offer = LW_OFFER_IF_GAINS;
    LW_LAST(set->trials).is_alternative = true;
}

// A branch in one of the toolkit's functions is not the user's to change. Those of the maths
// library have no line of their own, so the user's line must show a branch. One warp has no other
// to trade threads with.
static bool can_regroup(const lw_trials *set, uint32_t insn)
{
    lw_location at = set->module->insns.items[insn].location;
    const lw_sample *sample = set->inputs->sample;
    if (sample->blocks * sample->traces.items[0].warp_count == 1 ||
        (at.line && set->module->files.items[at.file].system))
        return false;
    const lw_source *source = at.line ? set->inputs->files[at.file].source_for_analysis : NULL;
    if (!source)
        return true;
    lw_span statements = lw_find_statements(source, at.line);
    for (uint32_t token = statements.first; statements.source && token <= statements.last; token++)
        if (lw_token_is_one_of(source, token,
                               "if else for while switch case ? && || return break continue"))
            return true;
    return false;
}

static bool is_contended(const lw_trials *set, uint32_t insn)
{
    (void)insn;
    const lw_timing *timing = set->inputs->timing;
    return LW_MAX(timing->busy[LW_UNIT_ATOMIC], timing->busy[LW_UNIT_L2]) >
           CONTENDED * timing->cycles;
}

typedef struct hazard_kind {
    hazard_cost (*cost_of)(const uint64_t *counts);
    void (*propose)(lw_trials *set, const hazard_line *line);
    lw_trace_editor *editor; // removes it from all lines at once
    double threshold;        // the ratio of cost to ideal above which an instruction has the hazard
    const char *rule; // that finds it without a run, and says which lines have one cause; or NULL
    bool (*applies)(const lw_trials *set, uint32_t insn); // a further condition, or NULL
    bool spans_lines; // its instructions can only be removed together, so they count as one line
} hazard_kind;

static const hazard_kind hazard_kinds[] = {
    {global_sectors, propose_coalescing, lw_coalesce_accesses, .threshold = 1.5,
     .rule = "uncoalesced-access"},
    {shared_wavefronts, propose_padding, lw_remove_replays, .threshold = 1.2,
     .rule = "shared-bank-conflict"},
    {constant_passes, propose_table, lw_remove_replays, .threshold = 1.2,
     .rule = "divergent-buffer-index-on-uniform-resource"},
    {divergent_branches, propose_regrouping, lw_make_branch_uniform, .applies = can_regroup},
    {local_sectors, propose_registers, lw_drop_instructions, .spans_lines = true},
    {atomic_sectors, propose_aggregation, lw_sum_across_warp, .applies = is_contended,
     .spans_lines = true},
};

static int compare_lines(const void *left, const void *right)
{
    const hazard_line *a = left, *b = right;
    double difference = (b->cost - b->ideal) - (a->cost - a->ideal);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (a->insn > b->insn) - (a->insn < b->insn);
}

static bool has_hazard(const lw_trials *set, const hazard_kind *kind, uint32_t insn)
{
    hazard_cost counted = kind->cost_of(set->inputs->counts[insn].of);
    return counted.cost > counted.ideal * kind->threshold &&
           (!kind->applies || kind->applies(set, insn));
}

static uint32_t root_of(const uint32_t *parents, uint32_t insn)
{
    while (parents[insn] != insn)
        insn = parents[insn];
    return insn;
}

static void join(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = root_of(parents, a);
    b = root_of(parents, b);
    parents[LW_MAX(a, b)] = LW_MIN(a, b);
}

// One change mends the instructions of one line, and those of one cause, such as one tile. Returns,
// by instruction, the first that is in its group; or LW_NONE if it does not have the hazard.
static const uint32_t *group_instructions(lw_trials *set, const hazard_kind *kind)
{
    uint32_t insns = set->module->insns.count, *parents = lw_new_ids(set->arena, insns);
    const char **causes = lw_causes_of(set, kind->rule);
    lw_map by_line = {.arena = set->arena}, by_cause = {.arena = set->arena};
    for (uint32_t i = 0; i < insns; i++) {
        if (!has_hazard(set, kind, i))
            continue;
        lw_location at = lw_user_code_location(set->module, set->module->insns.items[i].location);
        uint32_t line[] = {kind->spans_lines ? 0 : at.file, kind->spans_lines ? 0 : at.line};
        parents[i] = lw_map_intern(&by_line, line, sizeof line, i);
        if (causes[i])
            join(parents, i, lw_map_intern_string(&by_cause, causes[i], i));
    }
    for (uint32_t i = 0; i < insns; i++)
        parents[i] = parents[i] == LW_NONE ? LW_NONE : root_of(parents, i);
    return parents;
}

static void add_hazard_trials(lw_trials *set, const hazard_kind *kind)
{
    uint32_t insns = set->module->insns.count, *line_ids = lw_new_ids(set->arena, insns);
    const uint32_t *firsts = group_instructions(set, kind);
    LW_VEC(hazard_line) lines = {0};
    for (uint32_t i = 0; i < insns; i++) {
        if (firsts[i] == LW_NONE)
            continue;
        hazard_cost counted = kind->cost_of(set->inputs->counts[i].of);
        double cost = counted.cost, ideal = counted.ideal;
        line_ids[i] = firsts[i] == i ? lines.count : line_ids[firsts[i]];
        if (line_ids[i] == lines.count)
            LW_PUSH(set->arena, lines, (hazard_line){0});
        assert(lines.items);
        hazard_line *p = &lines.items[line_ids[i]];
        *p = (hazard_line){cost - ideal > p->worst ? i : p->insn, LW_MAX(p->worst, cost - ideal),
                           p->cost + cost, p->ideal + ideal, NULL};
    }
    bool *all = LW_NEW(set->arena, bool, insns);
    for (uint32_t i = 0; i < insns; i++)
        all[i] = line_ids[i] != LW_NONE;
    if (lines.count)
        LW_PUSH(set->arena, set->combined, (lw_trial){.editor = kind->editor, .edit.chosen = all});
    set->lines += lines.count;
    set->untried += lines.count - LW_MIN(lines.count, MOST_LINES);
    lw_sort(lines.items, lines.count, sizeof(hazard_line), compare_lines);
    for (uint32_t k = 0; k < LW_MIN(lines.count, MOST_LINES); k++) {
        hazard_line *p = &lines.items[k];
        bool *chosen = LW_NEW(set->arena, bool, insns);
        for (uint32_t i = 0; i < insns; i++)
            chosen[i] = line_ids[i] == line_ids[p->insn];
        p->chosen = chosen;
        kind->propose(set, p);
    }
}

void lw_try_counted_hazards(lw_trials *set)
{
    for (size_t i = 0; i < LW_COUNT(hazard_kinds); i++)
        add_hazard_trials(set, &hazard_kinds[i]);
}
