// Moves between registers that are more than a copy: swaps, pairs, and registers that M0 chooses.

#include "isa/amd/reader.h"

enum {
    LONGEST_ARRAY = 32 // registers, that a compiler indexes
};

void amd_lower_swap(amd_reader *r)
{
    const amd_operand *operands = r->in->operands;
    amd_value words[] = {amd_word(r, &operands[0], 0), amd_word(r, &operands[1], 0)};
    for (uint32_t i = 0; i < 2; i++) {
        if (r->in->width == 16)
            amd_put_half(r, operands[i].first, operands[i].shift,
                         amd_field(r, words[!i], operands[!i].shift, 16, false));
        else
            amd_put(r, operands[i].first, words[!i]);
    }
}

// Each word of the result comes from its own source, and op_sel says from which word of that.
void amd_lower_move_pair(amd_reader *r)
{
    const amd_instruction *in = r->in;
    r->malformed |= in->operands[0].count != 2;
    for (uint32_t i = 0; !r->malformed && i < 2; i++) {
        const amd_operand *from = &in->operands[1 + i];
        amd_value word = amd_word(r, from, amd_op_sel(in, i));
        if (from->kind == AMD_LITERAL && from->bits && amd_op_sel(in, i))
            word = amd_approximate(r, 32);
        amd_put(r, in->operands[0].first + i, word);
    }
}

// The index is the low byte of M0.
void amd_lower_set_index(amd_reader *r)
{
    amd_put(r, AMD_M0, amd_field(r, amd_word(r, r->in->operands, 0), 0, 8, false));
}

// The code does not say where an array ends, but a mask or an address is no element of one.
static bool may_be_element(const amd_reader *r, uint32_t id)
{
    return r->state.tags[id] < AMD_ARGUMENTS &&
           (id >= AMD_VGPR || r->state.bits[id] == AMD_IN_WORD);
}

static uint32_t end_of_file(const amd_operand *operand)
{
    return operand->first >= AMD_VGPR ? AMD_REGISTERS : AMD_VCC;
}

static amd_value read_indexed(amd_reader *r, const amd_operand *from, uint32_t word,
                              amd_value index)
{
    if (index.tag == AMD_NUMBER && index.number < end_of_file(from) &&
        from->first + index.number + word < end_of_file(from))
        return amd_register(r, from->first + index.number + word);
    // A vector's other elements count as an undefined source, which may differ between lanes.
    amd_value sources[] = {amd_word(r, from, word), index, {.tag = AMD_UNKNOWN}};
    return amd_emit(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 2 + r->in->vector}, 32,
                    sources);
}

// The elements have `words` registers each.
static void write_indexed(amd_reader *r, uint32_t first, uint32_t words, amd_value index,
                          amd_value word)
{
    for (uint32_t i = 0; i < LONGEST_ARRAY && first + i < end_of_file(r->in->operands);
         i += words) {
        if (index.tag == AMD_NUMBER ? index.number != i : i && !may_be_element(r, first + i))
            continue;
        amd_put(r, first + i,
                COMPUTE(r, SELECT, 32, COMPUTE(r, IEQ, 1, index, WORD(r, i)), word,
                        amd_register(r, first + i)));
    }
}

void amd_lower_indexed(amd_reader *r)
{
    const amd_instruction *in = r->in;
    const amd_operand *to = in->operands, *from = &in->operands[1];
    amd_value index = amd_register(r, AMD_M0);
    for (uint32_t i = 0; i < to->count; i++) {
        amd_value word = in->indexing & AMD_INDEXES_SOURCE && from->kind == AMD_REGISTER
                             ? read_indexed(r, from, i, index)
                             : amd_word(r, from, i);
        if (in->indexing & AMD_INDEXES_RESULT)
            write_indexed(r, to->first + i, to->count, index, word);
        else
            amd_put(r, to->first + i, word);
    }
}
