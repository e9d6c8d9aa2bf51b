// Plays the certain steps against a record of each address's last write and two of its reads.

#include "analysis/shared_races.h"

#include "analysis/certain_steps.h"
#include "analysis/footprint.h"

enum {
    MOST_BYTES = 1 << 18, // of one object
    WORD = 4,
};

/// One lane at one step. A step before the current interval between barriers stands for none.
typedef struct touch {
    uint16_t step; // plus 1
    uint16_t lane;
} touch;

typedef struct address_record {
    touch write, reads[2];
    bool may_repeat; // several lanes wrote it, perhaps all with one value
} address_record;

typedef struct prover {
    lw_arena *arena, scratch;
    const lw_ssa *ssa;
    const lw_lanes *lanes;
    const lw_certain_steps *steps;
    address_record **records; // by object and then by byte
    uint32_t interval;        // the first step since the last that may order
    uint32_t fence;           // the last step that is a fence, or 0
    lw_map ids;               // from a pair of nodes
    lw_proven_races races;
} prover;

static bool are_in_one_wave(const prover *p, touch a, touch b)
{
    return a.lane / p->lanes->wave == b.lane / p->lanes->wave;
}

static const lw_certain_step *step_of(const prover *p, touch t)
{
    return &p->steps->steps.items[t.step - 1];
}

static bool is_concurrent(const prover *p, touch earlier, touch own)
{
    return earlier.step > p->interval && earlier.lane != own.lane &&
           lw_assumptions_agree(p->steps, step_of(p, earlier)->assumption,
                                step_of(p, own)->assumption);
}

static void add_race(prover *p, touch earlier, touch later)
{
    lw_proven_race race = {.earlier = step_of(p, earlier)->node,
                           .later = step_of(p, later)->node,
                           .earlier_lane = earlier.lane,
                           .later_lane = later.lane,
                           .fence = p->fence >= earlier.step ? p->steps->steps.items[p->fence].node
                                                             : LW_NONE,
                           .crosses_waves = !are_in_one_wave(p, earlier, later)};
    uint32_t key[] = {race.earlier, race.later},
             id = lw_map_intern(&p->ids, key, sizeof key, p->races.count);
    if (id == p->races.count)
        LW_PUSH(p->arena, p->races, race);
    else if (race.crosses_waves && !p->races.items[id].crosses_waves)
        p->races.items[id] = race;
}

// Writers that all store one value are an idiom, so two stores race only if their values differ.
static bool store_different_values(const prover *p, touch a, touch b, const lw_form *offset)
{
    const lw_certain_step *x = step_of(p, a), *y = step_of(p, b);
    const lw_node *store = lw_node_at(p->ssa, x->node), *other = lw_node_at(p->ssa, y->node);
    if (store->opcode != LW_OP_STORE || other->opcode != LW_OP_STORE)
        return store->opcode != other->opcode;
    if (x != y)
        return false;
    uint32_t value = lw_sources(p->ssa, x->node)[2];
    lw_scenario *scenario = x->point.scenario;
    const lw_form *form = &p->lanes->forms[value];
    if (lw_verdict_of(scenario->residuals[value], LW_GROUP) == LW_UNIFORM)
        return lw_truncate((uint64_t)lw_form_at(p->lanes, form, a.lane) ^
                               (uint64_t)lw_form_at(p->lanes, form, b.lane),
                           lw_node_at(p->ssa, value)->width);
    return offset->table == LW_ZERO_TABLE &&
           lw_verdict_of(lw_verdicts_at(scenario, value, store->block), LW_GROUP) == LW_DIVERGENT;
}

static void read_address(prover *p, address_record *record, touch own)
{
    if (is_concurrent(p, record->write, own) && !record->may_repeat)
        add_race(p, record->write, own);
    touch last = record->reads[0], *other = &record->reads[1];
    if (last.step > p->interval && last.lane != own.lane &&
        (other->step <= p->interval || !are_in_one_wave(p, last, own)))
        *other = last;
    record->reads[0] = own;
}

static void write_address(prover *p, address_record *record, touch own, const lw_form *offset)
{
    bool follows_write = record->write.step > p->interval;
    record->may_repeat &= follows_write;
    if (is_concurrent(p, record->write, own) &&
        store_different_values(p, record->write, own, offset))
        add_race(p, record->write, own);
    else if (follows_write && record->write.lane != own.lane)
        record->may_repeat |= lw_node_at(p->ssa, step_of(p, own)->node)->opcode == LW_OP_STORE;
    for (uint32_t i = 0; i < LW_COUNT(record->reads); i++)
        if (is_concurrent(p, record->reads[i], own) &&
            !(record->may_repeat && record->write.step < record->reads[i].step))
            add_race(p, record->reads[i], own);
    record->write = own;
}

// A bit for each word that an access needs. Compilers load whole vectors and drop the rest.
static uint64_t words_of(const lw_ssa *ssa, uint32_t access)
{
    const lw_node *n = lw_node_at(ssa, access);
    if (n->opcode == LW_OP_ATOMIC)
        return 1;
    if (n->opcode == LW_OP_STORE || n->width)
        return lw_truncate(UINT64_MAX, (lw_access_bytes(ssa, access) + WORD - 1) / WORD) &
               ~(uint64_t)lw_node_op(ssa, access)->access.skipped_words;
    uint64_t words = 0;
    for (const lw_node *part = n + 1; part->opcode == LW_OP_PART; part++)
        words |= part->width == 32 && part->bits < 64 ? UINT64_C(1) << part->bits : 0;
    return words;
}

static bool is_plain_or_atomic(const lw_ssa *ssa, uint32_t access)
{
    const lw_node *n = lw_node_at(ssa, access);
    const lw_op *op = lw_node_op(ssa, access);
    const lw_insn *insn = &ssa->module->insns.items[n->insn];
    if (!lw_is_memory_access(n->opcode) || n->object == LW_NONE || !insn->display_text ||
        insn->properties & LW_INSN_OF_MBARRIER)
        return false;
    return n->opcode == LW_OP_ATOMIC ||
           !(op->flags & (LW_VOLATILE | LW_ASYNCHRONOUS) || op->order.ordering ||
             op->access.address_lanes ||
             insn->properties & (LW_INSN_WAS_VOLATILE | LW_INSN_WAS_ATOMIC));
}

static void play_access(prover *p, uint32_t index)
{
    const lw_certain_step *step = &p->steps->steps.items[index];
    const lw_node *n = lw_node_at(p->ssa, step->node);
    lw_form offset;
    if (!is_plain_or_atomic(p->ssa, step->node) || !lw_exact_offset_at(step, &offset))
        return;
    uint32_t declared = p->ssa->module->objects.items[n->object].size,
             size = declared ? LW_MIN(declared, MOST_BYTES) : MOST_BYTES;
    if (!p->records[n->object])
        p->records[n->object] = LW_NEW(&p->scratch, address_record, size);
    for (uint64_t words = words_of(p->ssa, step->node); words; words &= words - 1) {
        for (uint32_t lane = 0; lane < p->lanes->count; lane++) {
            uint64_t byte = (uint64_t)lw_form_at(p->lanes, &offset, lane) +
                            (uint64_t)__builtin_ctzll(words) * WORD;
            touch own = {(uint16_t)(index + 1), (uint16_t)lane};
            if (byte >= size || !lw_mask_has(step->lanes, lane))
                continue;
            if (n->opcode == LW_OP_LOAD)
                read_address(p, &p->records[n->object][byte], own);
            else
                write_address(p, &p->records[n->object][byte], own, &offset);
        }
    }
}

static bool interval_writes(const prover *p)
{
    const lw_certain_step *end = p->steps->steps.items + p->steps->steps.count;
    for (const lw_certain_step *s = p->steps->steps.items + p->interval;
         s < end && s->kind != LW_STEP_MAY_ORDER; s++)
        if (lw_node_at(p->ssa, s->node)->opcode == LW_OP_STORE ||
            lw_node_at(p->ssa, s->node)->opcode == LW_OP_ATOMIC)
            return true;
    return false;
}

lw_proven_races lw_prove_shared_races(lw_arena *arena, lw_facts *facts, uint32_t scenario)
{
    prover p = {.arena = arena,
                .ssa = facts->ssa,
                .lanes = &facts->scenarios[scenario].lanes,
                .steps = lw_find_certain_steps(facts, scenario)};
    p.ids.arena = &p.scratch;
    p.records = LW_NEW(&p.scratch, address_record *, p.ssa->module->objects.count);
    bool writes = interval_writes(&p);
    for (uint32_t i = 0; i < p.steps->steps.count; i++) {
        lw_step_kind kind = p.steps->steps.items[i].kind;
        if (kind == LW_STEP_MAY_ORDER) {
            p.interval = i + 1;
            writes = interval_writes(&p);
        } else if (kind == LW_STEP_FENCE) {
            p.fence = i;
        } else if (kind == LW_STEP_ACCESS && writes) {
            play_access(&p, i);
        }
    }
    lw_arena_free(&p.scratch);
    return p.races;
}
