// One lane's control flow, from the wave's.
//
// The lane follows the wave through the code, active or not, so each stretch of code becomes up to
// two blocks. An instruction that writes EXEC branches between them on the lane's bit:
//
//   active:    v_cmpx --- then --- s_or exec, exec, s4 --- on
//                    \                                    /
//   inactive:         s_cbranch_execz --- s_or exec, exec, s4
//
// A forward pass finds what is known of each register at each block, and that leaves few inactive
// blocks and no false edges: here the saved bit of s4 is known to be set. An inactive copy holds
// only the scalar work, and has no text unless it is the only copy.

#include "isa/amd/reader.h"

#include <string.h>

enum {
    DEEPEST_CALL = 12 // that is followed
};

// LLVM can make both arms of an `if` active for a moment, between them. The lanes that come back
// for that get their own copy, so that they are known to be the ones that go on.
typedef enum presence {
    ACTIVE,
    INACTIVE,
    RETURNED,
    PRESENCES
} presence;

typedef struct node {
    amd_state *state; // at its start; NULL until it is reached
    uint32_t block;
    bool stale;
} node;

typedef struct walker {
    amd_reader *r;
    lw_arena arena;
    bool *leads;
    node (*nodes)[PRESENCES]; // by first instruction
    bool final;
} walker;

static uint8_t meet_bits(uint8_t a, uint8_t b)
{
    return a == b ? a
           : a != AMD_APART && b != AMD_APART && (a == AMD_IN_WORD || b == AMD_IN_WORD)
               ? AMD_IN_WORD
               : AMD_APART;
}

static bool meet(amd_state *into, const amd_state *from)
{
    bool changed = false;
    for (uint32_t i = 0; i < AMD_REGISTERS; i++) {
        if (!into->tags[i] ||
            (into->tags[i] == from->tags[i] && into->numbers[i] == from->numbers[i]))
            continue;
        into->tags[i] = AMD_UNKNOWN;
        into->numbers[i] = 0;
        changed = true;
    }
    for (uint32_t i = 0; i < AMD_VGPR; i++) {
        uint8_t bit = meet_bits(into->bits[i], from->bits[i]);
        changed |= bit != into->bits[i];
        into->bits[i] = bit;
    }
    for (uint32_t i = 0; i < LW_AMD_MOST_VGPRS; i++) {
        changed |= (into->halves[i] & ~from->halves[i]) != 0;
        into->halves[i] &= from->halves[i];
    }
    return changed;
}

static bool is_between_arms(const walker *w, uint32_t index)
{
    const amd_instruction *code = w->r->code;
    if (!index || !lw_equal(code[index - 1].stem, "or_saveexec"))
        return false;
    while (!w->leads[index + 1])
        index++;
    return code[index].writes_exec && lw_equal(code[index].stem, "xor");
}

// What lies past the listing is the end of the lane.
static amd_value reach(walker *w, uint32_t index, bool active)
{
    amd_reader *r = w->r;
    presence how = index >= r->count || !active              ? INACTIVE
                   : !r->active && is_between_arms(w, index) ? RETURNED
                                                             : ACTIVE;
    node *n = &w->nodes[LW_MIN(index, r->count)][how];
    if (!w->final) {
        n->stale |= !n->state || meet(n->state, &r->state);
        n->state = n->state ? n->state : lw_copy(&w->arena, &r->state, 1, sizeof r->state);
    }
    return (amd_value){.operand = lw_operand_of(LW_BLOCK, n->block)};
}

static void end_with(amd_reader *r, lw_opcode opcode, uint32_t count, const amd_value *sources)
{
    amd_emit(r, (lw_op){.opcode = opcode, .source_count = count}, 0, sources);
}

static void jump(walker *w, uint32_t index, bool active)
{
    amd_value to = reach(w, index, active);
    end_with(w->r, LW_OP_JUMP, 1, &to);
}

// Whether the wave can skip what this change of EXEC masks off, or always runs through it.
static bool is_skippable(const amd_reader *r, uint32_t index)
{
    for (const amd_instruction *in = r->code + index + 1; in < r->code + r->count; in++) {
        if (in->flow != AMD_NEXT)
            return in->flow == AMD_BRANCH || in->flow == AMD_JUMP;
        if (in->writes_exec && lw_is_one_of(in->stem, "or mov"))
            return false;
    }
    return false;
}

static void change_exec(walker *w, lw_block *block, uint32_t index)
{
    amd_reader *r = w->r;
    amd_value bit = r->exec, sources[3] = {bit};
    if (bit.tag == AMD_NUMBER) {
        jump(w, r->in->next, bit.number);
        return;
    }
    for (uint32_t active = 0; active < 2; active++) {
        if (bit.tag == AMD_COPY)
            r->state.bits[bit.number / 2] = active != bit.number % 2 ? AMD_SET : AMD_CLEAR;
        sources[2 - active] = reach(w, r->in->next, active);
    }
    end_with(r, LW_OP_BRANCH, 3, sources);
    block->flags |= r->real && is_skippable(r, index) ? 0 : LW_FLATTEN;
}

static void branch(walker *w)
{
    amd_reader *r = w->r;
    const amd_instruction *in = r->in;
    lw_insn *insn = &LW_LAST(r->module->insns);
    amd_value taken = in->flow == AMD_JUMP ? amd_number(r, 1, 1) : amd_condition(r);
    if (taken.tag != AMD_NUMBER) {
        end_with(
            r, LW_OP_BRANCH, 3,
            (amd_value[]){taken, reach(w, in->target, r->active), reach(w, in->next, r->active)});
        return;
    }
    jump(w, taken.number ? in->target : in->next, r->active);
    if (in->flow == AMD_JUMP || !r->real || in->target == LW_NONE)
        return;
    insn->pipe = LW_PIPE_NONE;
    insn->gloss = lw_format(r->arena, "to %04x%s", r->code[in->target].listed->address,
                            lw_equal(in->stem, "cbranch_execz")    ? " if no lane is active"
                            : lw_equal(in->stem, "cbranch_execnz") ? " if any lane is active"
                                                                   : "");
}

static void lower_block(walker *w, lw_block *block, uint32_t index, presence how)
{
    amd_reader *r = w->r;
    const node *own = w->nodes[index];
    bool reached = own[how].state;
    r->active = how != INACTIVE;
    r->real = w->final;
    for (presence before = 0; before < how; before++)
        r->real &= !own[before].state;
    if (reached)
        r->state = *own[how].state;
    do
        amd_lower_instruction(r, block, index++, reached);
    while (!w->leads[index]);
    if (!reached)
        end_with(r, LW_OP_UNREACHABLE, 0, NULL);
    else if (r->in->writes_exec)
        change_exec(w, block, index - 1);
    else if (r->in->flow == AMD_NEXT)
        jump(w, r->in->next, r->active);
    else if (r->in->flow == AMD_JUMP || r->in->flow == AMD_BRANCH)
        branch(w);
    else
        end_with(r, r->in->flow == AMD_END ? LW_OP_EXIT : LW_OP_RETURN, 0, NULL);
}

static void lower_entry(walker *w, lw_block *block)
{
    amd_reader *r = w->r;
    memset(&r->state, 0, sizeof r->state);
    r->in = r->code;
    r->active = true;
    r->exec = amd_number(r, 1, 1);
    lw_build_insn(r->builder, block, (lw_insn){0});
    amd_lower_inputs(r);
    jump(w, 0, true);
}

// The survey lowers each block only to learn from it, and discards the code.
static void survey(walker *w)
{
    amd_reader *r = w->r;
    lw_arena_free(&w->arena);
    *w = (walker){.r = r};
    w->leads = LW_NEW(&w->arena, bool, r->count + 1);
    w->nodes = lw_alloc(&w->arena, r->count + 1, sizeof *w->nodes);
    w->leads[0] = w->leads[r->count] = true;
    for (uint32_t i = 0; i < r->count; i++) {
        const amd_instruction *in = &r->code[i];
        w->leads[i + 1] |= in->flow != AMD_NEXT || in->writes_exec || in->next == LW_NONE;
        w->leads[LW_MIN(in->target, r->count)] = true;
    }
    r->has_open_call = r->indexes_scratch = false;
    lower_entry(w, &(lw_block){0});
    for (bool again = true; again;) {
        again = false;
        for (uint32_t i = 0; i < PRESENCES * w->r->count; i++) {
            node *n = &w->nodes[i / PRESENCES][i % PRESENCES];
            if (!n->stale)
                continue;
            n->stale = false;
            again = true;
            lw_discard_code(r->builder);
            lower_block(w, &(lw_block){0}, i / PRESENCES, i % PRESENCES);
        }
    }
    lw_discard_code(r->builder);
}

// Code that no lane reaches is still listed.
static bool has_block(const walker *w, uint32_t index, presence how)
{
    const node *own = w->nodes[index];
    return own[how].state || (w->leads[index] && index < w->r->count && how == ACTIVE &&
                              !own[INACTIVE].state && !own[RETURNED].state);
}

void amd_lower_function(amd_reader *r)
{
    walker w = {.r = r};
    survey(&w);
    for (uint32_t depth = 0; depth < DEEPEST_CALL && amd_follow_calls(r); depth++)
        survey(&w);
    r->indexes_scratch |= r->has_open_call;
    w.final = true;
    uint32_t count = 1;
    for (uint32_t i = 0; i <= r->count; i++)
        for (presence how = 0; how < PRESENCES; how++)
            w.nodes[i][how].block = has_block(&w, i, how) ? count++ : 0;
    lw_block *blocks = lw_build_blocks(r->builder, count);
    lower_entry(&w, blocks);
    for (uint32_t i = 0; i < r->count; i++)
        for (presence how = 0; how < PRESENCES; how++)
            if (has_block(&w, i, how))
                lower_block(&w, &blocks[w.nodes[i][how].block], i, how);
    if (w.nodes[r->count][INACTIVE].state) {
        lw_build_insn(r->builder, &blocks[count - 1], (lw_insn){0});
        end_with(r, LW_OP_EXIT, 0, NULL);
    }
    lw_arena_free(&w.arena);
}
