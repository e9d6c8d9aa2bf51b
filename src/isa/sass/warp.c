// Special registers, and what the lanes of a warp do together.

#include "isa/sass/reader.h"

#include "gpu/memory.h"
#include <string.h>

static lw_operand lane_id(sass_reader *r)
{
    return sass_load_word(r, SASS_LANE_ID, 0);
}

static lw_operand lane_mask(sass_reader *r, const char *relation)
{
    lw_operand own = COMPUTE(r, SHL, 32, WORD(r, 1), lane_id(r));
    if (*relation == 'E')
        return own;
    bool with_own = (*relation == 'L') == (relation[1] == 'E');
    lw_operand below =
        COMPUTE(r, ISUB, 32, COMPUTE(r, SHL, 32, own, WORD(r, with_own)), WORD(r, 1));
    return *relation == 'L' ? below : COMPUTE(r, NOT, 32, below);
}

static lw_operand ballot_of(sass_reader *r, lw_operand test)
{
    return sass_apply(r, (lw_op){.opcode = LW_OP_WAVE_TOTAL, .method = LW_METHOD_BALLOT}, 32, test);
}

static lw_operand first_of(sass_reader *r, lw_operand value)
{
    return sass_apply(r, (lw_op){.opcode = LW_OP_WAVE_PICK, .method = LW_METHOD_FIRST}, 32, value);
}

// SR_VIRTID has %warpid from bit 8. A block has the SM to itself, so that is the warp's position.
static lw_operand virtual_id(sass_reader *r)
{
    lw_operand thread = WORD(r, 0);
    for (uint32_t axis = 3; axis--;) {
        thread = COMPUTE(r, IMUL, 32, thread, sass_load_word(r, SASS_BLOCK_SIZE, axis * 4));
        thread = COMPUTE(r, IADD, 32, thread, sass_load_word(r, SASS_THREAD_ID, axis * 4));
    }
    lw_operand warp = COMPUTE(r, SHL, 32, COMPUTE(r, SHR, 32, thread, WORD(r, 5)), WORD(r, 8));
    return COMPUTE(r, OR, 32, warp, lane_id(r));
}

// A run has one SM, and a clock that counts instructions.
static lw_operand word_of_run(sass_reader *r, lw_bytes name, uint32_t index)
{
    const char *word = lw_strndup(r->scratch, name.data, name.size);
    if (lw_is_one_of(word, "SR_CLOCKLO SR_CLOCKHI SR_GLOBALTIMERLO SR_GLOBALTIMERHI"))
        return sass_load_word(r, SASS_MACHINE, (index || lw_ends_with_any_case(word, "HI")) * 4U);
    if (lw_is_one_of(word, "SR_VIRTID SR_VIRTUALSMID"))
        r->module->flags |= LW_READS_WARP_SLOT;
    if (lw_equal(word, "SR_VIRTID"))
        return virtual_id(r);
    if (lw_equal(word, "SR_CgaCtaId"))
        return sass_cluster_rank(r);
    // SR_CgaSize picks one of the driver's sets of words about clusters, and a run has one set.
    // Code from -G compares the stack pointer with SR_LMEMHIOFF, where the stack ends.
    r->malformed |=
        !lw_is_one_of(word, "SR_SWINLO SR_SWINHI SR_LMEMHIOFF SR_CgaSize SR_VIRTUALSMID");
    return WORD(r, lw_equal(word, "SR_SWINHI") ? LW_SHARED_WINDOW : 0);
}

static lw_operand special_word(sass_reader *r, const sass_operand *from, uint32_t index)
{
    const char *name = from->text.data;
    r->malformed |= from->kind != SASS_WORD;
    if (r->malformed || sass_text_is(from->text, "SRZ"))
        return WORD(r, 0);
    uint32_t axis = (uint32_t)(name[from->text.size - 1] - 'X');
    if (lw_starts_with(name, "SR_TID.") && axis < 3)
        return sass_load_word(r, SASS_THREAD_ID, axis * 4);
    if (lw_starts_with(name, "SR_CTAID.") && axis < 3)
        return sass_load_word(r, SASS_BLOCK_ID, axis * 4);
    if (sass_text_is(from->text, "SR_LANEID"))
        return lane_id(r);
    if (from->text.size == strlen("SR_LTMASK") && lw_starts_with(name + strlen("SR_LT"), "MASK"))
        return lane_mask(r, name + strlen("SR_"));
    // A combined thread id is the only other register that differs between lanes.
    r->malformed |= lw_starts_with(name, "SR_TID") || !lw_starts_with(name, "SR");
    if (r->options->to_run)
        return word_of_run(r, from->text, index);
    bool of_block = lw_starts_with_any_case(name, "SR_Cga") || lw_starts_with(name, "SR_SWIN") ||
                    lw_starts_with(name, "SR_LWIN") || lw_starts_with(name, "SR_SMEMSZ");
    uint32_t id = lw_map_intern(&r->symbol_ids, name, from->text.size, r->symbol_ids.count);
    return sass_load_word(r, of_block ? SASS_BLOCK_STATE : SASS_MACHINE, id * 8 + index * 4);
}

// The row gives the number of words, unless .32 says one.
void sass_lower_special(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    for (uint32_t i = 0; i < (sass_has(&r->in, "32") ? 1 : r->in.row->argument); i++)
        sass_put(r, to, i, special_word(r, from, i));
}

// LEPC: an address in the code, for a call to return to.
void sass_lower_own_address(sass_reader *r)
{
    sass_put(r, sass_take(r), 0, lw_build_constant(r->builder, r->in.listed->address, 64));
}

// RPCMOV. When ptxas needs a register for a moment, it keeps that one's value in Rpc.LO. What
// Rpc holds otherwise is not known.
void sass_lower_spare_move(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    if (sass_text_is(to->text, "Rpc.LO") && sass_is_register(from)) {
        if (r->spare.kind == LW_UNDEFINED)
            r->spare = lw_build_register(r->builder, (lw_scalar){.width = 32, .name = "Rpc"});
        lw_build_move(r->builder, r->spare, sass_word(r, from, 0));
    } else if (sass_text_is(from->text, "Rpc.LO") && r->spare.kind != LW_UNDEFINED) {
        sass_put(r, to, 0, r->spare);
    } else {
        r->next = 0;
        sass_lower_request(r);
    }
}

// R2UR can also say which lanes held another value.
void sass_lower_to_uniform(sass_reader *r)
{
    const sass_operand *differs = sass_take_predicate(r), *to = sass_take(r);
    lw_operand value = sass_word(r, sass_take(r), 0), picked = first_of(r, value);
    if (sass_keeps(differs)) {
        lw_operand other = COMPUTE(r, INE, 1, value, picked);
        sass_put(r, differs, 0,
                 sass_has(&r->in, "OR") ? COMPUTE(r, OR, 1, other, sass_truth(r, differs, false))
                                        : other);
    }
    sass_put(r, to, 0, picked);
}

void sass_lower_vote(sass_reader *r)
{
    const sass_operand *ballot = r->in.count > 2 ? sass_take(r) : NULL, *verdict = sass_take(r);
    lw_operand test = sass_truth(r, sass_take(r), true);
    lw_opcode opcode = sass_has(&r->in, "ALL")   ? LW_OP_VOTE_ALL
                       : sass_has(&r->in, "ANY") ? LW_OP_VOTE_ANY
                                                 : LW_OP_VOTE_EQUAL;
    if (sass_keeps(ballot))
        sass_put(r, ballot, 0, ballot_of(r, test));
    if (sass_keeps(verdict))
        sass_put(
            r, verdict, 0,
            lw_build_value(r->builder, (lw_op){.opcode = opcode, .source_count = 1}, 1, &test));
}

void sass_lower_reduce(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    static const lw_opcode combiners[][2] = {{LW_OP_AND, LW_OP_AND},   {LW_OP_IADD, LW_OP_IADD},
                                             {LW_OP_XOR, LW_OP_XOR},   {LW_OP_OR, LW_OP_OR},
                                             {LW_OP_UMIN, LW_OP_SMIN}, {LW_OP_UMAX, LW_OP_SMAX}};
    uint32_t which =
        sass_which(&r->in, (const char *[]){"SUM", "XOR", "OR", "MIN", "MAX", NULL}) + 1;
    lw_op op = {.opcode = which == 1 || which == 2 ? LW_OP_WAVE_TOTAL : LW_OP_WAVE_PICK,
                .method = LW_METHOD_REDUCE,
                .combiner = combiners[which][sass_has(&r->in, "S32")]};
    sass_put(r, to, 0, sass_apply(r, op, 32, sass_word(r, sass_take(r), 0)));
}

// CREDUX.F32 passes over NaNs unless all the values are, or with .NAN, gives one if any value is.
void sass_lower_float_reduce(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    uint32_t which = sass_which(&r->in, (const char *[]){"MIN", "MAX", "MINABS", "MAXABS", NULL});
    lw_operand value = sass_word(r, sass_take(r), 0), is_nan = COMPUTE(r, FNEU, 1, value, value);
    lw_op op = {.opcode = LW_OP_WAVE_PICK,
                .method = LW_METHOD_REDUCE,
                .combiner = which % 2 ? LW_OP_FMAX : LW_OP_FMIN},
          vote = {.opcode = sass_has(&r->in, "NAN") ? LW_OP_VOTE_ANY : LW_OP_VOTE_ALL};
    lw_operand best = sass_apply(r, op, 32, which >= 2 ? COMPUTE(r, FABS, 32, value) : value);
    best = COMPUTE(r, SELECT, 32, sass_apply(r, vote, 1, is_nan), WORD(r, INT32_MAX), best);
    sass_put(r, to, 0, first_of(r, best));
}

// MATCH.ANY gives each lane those that share its value, which is one mask if all do.
void sass_lower_match(sass_reader *r)
{
    const sass_operand *agree = sass_take_predicate(r), *to = sass_take(r), *from = sass_take(r);
    lw_operand value = sass_has(&r->in, "U64") ? sass_pair(r, from) : sass_word(r, from, 0);
    lw_operand active = ballot_of(r, lw_build_constant(r->builder, 1, 1));
    if (!sass_has(&r->in, "ALL")) {
        sass_put(r, to, 0,
                 lw_build_value(
                     r->builder,
                     (lw_op){.opcode = LW_OP_PURE, .method = LW_METHOD_MATCH, .source_count = 2},
                     32, (lw_operand[]){value, active}));
        return;
    }
    lw_operand same = lw_build_value(
        r->builder, (lw_op){.opcode = LW_OP_VOTE_EQUAL, .source_count = 1}, 1, &value);
    sass_put(r, to, 0, COMPUTE(r, SELECT, 32, same, active, WORD(r, 0)));
    sass_put(r, agree, 0, same);
}

// As PTX defines shfl.sync: the last operand holds a limit, and above it a mask of the bits that
// name a lane's segment. A lane whose source is past the limit keeps its own value.
void sass_lower_shuffle(sass_reader *r)
{
    const sass_operand *valid = sass_take(r), *to = sass_take(r);
    lw_operand value = sass_word(r, sass_take(r), 0),
               by = COMPUTE(r, AND, 32, sass_word(r, sass_take(r), 0), WORD(r, 31)),
               control = sass_word(r, sass_take(r), 0), lane = lane_id(r),
               outer = COMPUTE(r, AND, 32, COMPUTE(r, SHR, 32, control, WORD(r, 8)), WORD(r, 31)),
               inner = COMPUTE(r, XOR, 32, outer, WORD(r, 31)),
               first = COMPUTE(r, AND, 32, lane, outer),
               limit = COMPUTE(r, OR, 32, first, COMPUTE(r, AND, 32, control, inner));
    static const lw_opcode steps[] = {LW_OP_ISUB, LW_OP_IADD, LW_OP_XOR};
    uint32_t mode = sass_which(&r->in, (const char *[]){"UP", "DOWN", "BFLY", NULL});
    uint64_t bits = 0;
    lw_operand source =
        mode == LW_NONE ? COMPUTE(r, OR, 32, first, COMPUTE(r, AND, 32, by, inner))
                        : lw_build_folded(r->builder, steps[mode], 32, (lw_operand[3]){lane, by});
    bool always = mode >= 2 && sass_is_number(r, limit, &bits) && bits == 31;
    lw_operand within = always ? lw_build_constant(r->builder, 1, 1)
                        : mode ? COMPUTE(r, SLE, 1, source, limit)
                               : COMPUTE(r, SLE, 1, limit, source);
    sass_put(r, to, 0,
             COMPUTE(r, SHUFFLE, 32, value, COMPUTE(r, SELECT, 32, within, source, lane)));
    sass_put(r, valid, 0, within);
}

// ELECT: whether this lane was chosen, and which was.
void sass_lower_elect(sass_reader *r)
{
    const sass_operand *chosen = sass_take(r), *which = sass_take(r);
    sass_put(r, chosen, 0, lw_build_folded(r->builder, LW_OP_ELECT, 1, NULL));
    if (sass_keeps(which))
        sass_put(r, which, 0, first_of(r, lane_id(r)));
}
