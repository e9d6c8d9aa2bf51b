// Instructions that work across lanes, or take something from outside the shader.

#include "isa/amd/reader.h"

#include <string.h>

void amd_lower_nothing(amd_reader *r)
{
    (void)r;
}

// A barrier is the wave's, whichever lanes are active.
void amd_lower_effect(amd_reader *r)
{
    amd_value words[AMD_MOST_WORDS];
    if (r->active)
        amd_emit(r, (lw_op){.opcode = LW_OP_EFFECT, .source_count = amd_gather(r, 0, words, 0)}, 0,
                 words);
}

void amd_lower_first_lane(amd_reader *r)
{
    amd_value word = amd_word(r, &r->in->operands[1], 0);
    word.operand =
        amd_emit(r,
                 (lw_op){.opcode = LW_OP_WAVE_PICK, .method = LW_METHOD_FIRST, .source_count = 1},
                 32, &word)
            .operand;
    amd_put(r, r->in->operands[0].first, word);
}

static uint32_t slot_of(amd_reader *r, uint32_t holder)
{
    uint32_t key[] = {r->in->operands[holder].first, (uint32_t)r->in->operands[2].bits,
                      r->in->frame};
    return r->in->operands[2].kind == AMD_LITERAL ? lw_map_get(&r->slots, key, sizeof key)
                                                  : LW_NONE;
}

static void move_scalar(amd_reader *r, uint32_t to, const amd_operand *from)
{
    amd_put(r, to, amd_word(r, from, 0));
    if (from->kind == AMD_REGISTER && from->first < AMD_VGPR &&
        (from->first == AMD_EXEC || r->state.bits[from->first] != AMD_IN_WORD))
        amd_put_bit(r, to, amd_bit_of(r, from));
}

void amd_lower_read_lane(amd_reader *r)
{
    const amd_operand *operands = r->in->operands;
    uint32_t slot = slot_of(r, 1);
    if (slot != LW_NONE)
        move_scalar(r, operands[0].first,
                    &(amd_operand){.kind = AMD_REGISTER, .first = slot, .count = 1});
    else
        amd_put(
            r, operands[0].first,
            COMPUTE(r, SHUFFLE, 32, amd_word(r, &operands[1], 0), amd_word(r, &operands[2], 0)));
}

void amd_lower_write_lane(amd_reader *r)
{
    const amd_operand *operands = r->in->operands;
    uint32_t slot = slot_of(r, 0);
    if (slot != LW_NONE)
        move_scalar(r, slot, &operands[1]);
    amd_value own = COMPUTE(r, IEQ, 1, amd_input(r, AMD_LANE_ID, 0), amd_word(r, &operands[2], 0));
    amd_put(r, operands[0].first,
            COMPUTE(r, SELECT, 32, own, amd_word(r, &operands[1], 0), amd_word(r, operands, 0)));
}

// Each lane gets the value of some other.
void amd_lower_permute(amd_reader *r)
{
    const amd_operand *operands = r->in->operands;
    amd_put(r, operands[0].first,
            COMPUTE(r, SHIFT_LANES, 32, amd_word(r, &operands[1], 0), WORD(r, 1)));
}

// On gfx10 and gfx11, a lane of a wave of 64 reads only from its own half.
void amd_lower_gather_lanes(amd_reader *r)
{
    const amd_operand *operands = r->in->operands;
    lw_generation generation = r->options->processor->generation;
    amd_value address = COMPUTE(r, IADD, 32, amd_word(r, &operands[1], 0),
                                WORD(r, amd_amount(r->in, "offset"))),
              lane = COMPUTE(r, SHR, 32, address, WORD(r, 2));
    if (r->wave == 64 && generation >= LW_GFX10 && generation < LW_GFX12)
        lane = COMPUTE(r, OR, 32, COMPUTE(r, AND, 32, lane, WORD(r, 31)),
                       COMPUTE(r, AND, 32, amd_input(r, AMD_LANE_ID, 0), WORD(r, 32)));
    amd_put(r, operands[0].first, COMPUTE(r, SHUFFLE, 32, amd_word(r, &operands[2], 0), lane));
}

// The odd rows of the first register change places with the even rows of the second.
void amd_lower_swap_rows(amd_reader *r)
{
    const amd_operand *operands = r->in->operands;
    uint64_t odd =
        lw_equal(r->in->stem, "permlane16_swap") ? 0xffff0000ffff0000 : 0xffffffff00000000;
    for (uint32_t i = 0; i < 2; i++)
        amd_put(r, operands[i].first,
                COMPUTE(r, SELECT, 32, amd_is_among(r, i ? ~odd : odd),
                        COMPUTE(r, SHIFT_LANES, 32, amd_word(r, &operands[!i], 0), WORD(r, 1)),
                        amd_word(r, &operands[i], 0)));
}

// Its results differ between lanes even when its sources do not.
void amd_lower_per_lane(amd_reader *r)
{
    amd_value words[AMD_MOST_WORDS];
    lw_op op = {.opcode = LW_OP_SCAN, .source_count = amd_gather(r, r->in->destinations, words, 0)};
    for (uint32_t i = 0; i < r->in->destinations; i++)
        amd_put_results(r, op, &r->in->operands[i], words);
}

// With a mask of ones, the two halves add up to the lane's number.
void amd_lower_count_lanes(amd_reader *r)
{
    amd_value mask = amd_word(r, &r->in->operands[1], 0), lane = amd_input(r, AMD_LANE_ID, 0),
              low = COMPUTE(r, UMIN, 32, lane, WORD(r, 32)),
              count = mask.tag != AMD_NUMBER || mask.number != UINT32_MAX
                          ? amd_emit(r, (lw_op){.opcode = LW_OP_SCAN, .source_count = 1}, 32, &mask)
                      : lw_equal(r->in->stem, "mbcnt_lo") ? low
                                                          : COMPUTE(r, ISUB, 32, lane, low);
    // The high half of a mask has no bit below any lane of a wave of 32.
    if ((mask.tag == AMD_NUMBER && !mask.number) ||
        (r->wave == 32 && lw_equal(r->in->stem, "mbcnt_hi")))
        count = WORD(r, 0);
    amd_put(r, r->in->operands[0].first,
            COMPUTE(r, IADD, 32, count, amd_word(r, &r->in->operands[2], 0)));
}

void amd_lower_matrix(amd_reader *r)
{
    amd_value words[AMD_MOST_WORDS];
    amd_put_results(r, (lw_op){.opcode = LW_OP_MATRIX, .source_count = amd_gather(r, 1, words, 0)},
                    &r->in->operands[0], words);
}

void amd_lower_interpolate(amd_reader *r)
{
    bool flat = r->in->row->flags & AMD_LOADS;
    amd_value input = amd_input(r, flat ? AMD_FLAT_INPUT : AMD_PIXEL, 0);
    amd_put_results(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 1}, &r->in->operands[0],
                    &input);
}

// With no destination, the result is in SCC.
void amd_lower_machine(amd_reader *r)
{
    const amd_operand *to = &r->in->operands[0];
    if (!r->in->destinations)
        amd_put(r, AMD_SCC, COMPUTE(r, INE, 1, amd_input(r, AMD_MACHINE, 0), WORD(r, 0)));
    for (uint32_t i = 0; r->in->destinations && i < to->count; i++)
        amd_put(r, to->first + i, amd_input(r, AMD_MACHINE, 0));
}

void amd_lower_pc(amd_reader *r)
{
    const amd_operand *to = &r->in->operands[0];
    amd_value word = amd_input(r, AMD_DISPATCH, 0);
    for (uint32_t i = 0; i < to->count; i++)
        amd_put(r, to->first + i,
                (amd_value){.operand = word.operand,
                            .tag = i ? AMD_UNKNOWN : AMD_PC,
                            .number = i ? 0 : r->in->listed->address + 4});
}

static void put_unknown(amd_reader *r, const amd_operand *to, amd_value result)
{
    if (to->kind != AMD_REGISTER || to->first == AMD_SCC)
        return;
    for (uint32_t i = 0; i < to->count; i++)
        amd_put(r, to->first + i,
                to->first < AMD_VGPR ? COMPUTE(r, WAVE_PICK, 32, result) : result);
    amd_put_bit(r, to->first, COMPUTE(r, INE, 1, result, WORD(r, 0)));
}

// Its first operand may be a destination, and so may a mask after that. A scalar is the same in
// every lane, whatever writes it.
void amd_lower_unknown(amd_reader *r)
{
    const amd_instruction *in = r->in;
    amd_value words[AMD_MOST_WORDS],
        result = amd_emit(
            r, (lw_op){.opcode = LW_OP_UNKNOWN, .source_count = amd_gather(r, 0, words, 0)}, 32,
            words);
    put_unknown(r, in->operands, result);
    if (in->vector && in->count > 3 && in->operands[1].first < AMD_VGPR &&
        in->operands[1].count * 32 == r->wave)
        put_unknown(r, &in->operands[1], result);
    if (in->twin)
        put_unknown(r, in->twin->operands, result);
    amd_value bit = COMPUTE(r, INE, 1, result, WORD(r, 0));
    if (in->writes_exec)
        amd_put_bit(r, AMD_EXEC, bit);
    if (!in->vector)
        amd_put(r, AMD_SCC, COMPUTE(r, VOTE_ANY, 1, bit));
}
