// Takes a field that is unpacked from a word straight from the part that was packed there, so that
// `(group << 16 | lane & 0xffff) >> 16` does not count as depending on the lane.

#include "analysis/ssa/passes.h"

enum {
    DEEPEST = 6 // operations back from the word
};

// The bits of a value that can be 1.
static uint64_t possible_ones(const lw_ssa *ssa, uint32_t node, int depth)
{
    const lw_node *n = lw_node_at(ssa, node = lw_node_root(ssa, node));
    uint64_t all = lw_truncate(UINT64_MAX, n->width), constant = 0;
    if (n->opcode == LW_OP_CONST)
        return n->bits;
    if (!depth || !lw_opcodes[n->opcode].alu)
        return all;
    const uint32_t *sources = lw_sources(ssa, node);
    bool by_constant = n->source_count == 2 && lw_node_constant(ssa, sources[1], &constant);
    switch (n->opcode) {
    case LW_OP_ZEXT:
        return possible_ones(ssa, sources[0], depth - 1) & all;
    case LW_OP_AND:
        return possible_ones(ssa, sources[0], depth - 1) &
               possible_ones(ssa, sources[1], depth - 1);
    case LW_OP_OR:
    case LW_OP_XOR:
        return possible_ones(ssa, sources[0], depth - 1) |
               possible_ones(ssa, sources[1], depth - 1);
    case LW_OP_SHL:
        return by_constant && constant < n->width
                   ? possible_ones(ssa, sources[0], depth - 1) << constant & all
                   : all;
    case LW_OP_SHR:
        return by_constant && constant < n->width
                   ? possible_ones(ssa, sources[0], depth - 1) >> constant
                   : all;
    default:
        return all;
    }
}

// Looks through the ORs and sums that packed a word, for the operand that supplied the `wanted`
// bits.
static uint32_t find_part(const lw_ssa *ssa, uint32_t word, uint64_t wanted)
{
    for (int left = DEEPEST; left; left--) {
        uint32_t root = lw_node_root(ssa, word), opcode = lw_node_at(ssa, root)->opcode;
        if (opcode != LW_OP_OR && opcode != LW_OP_XOR && opcode != LW_OP_IADD)
            break;
        const uint32_t *parts = lw_sources(ssa, root);
        uint64_t first = possible_ones(ssa, parts[0], DEEPEST),
                 second = possible_ones(ssa, parts[1], DEEPEST);
        bool carries = opcode == LW_OP_IADD && first & second;
        if (carries || (first & wanted && second & wanted))
            break;
        word = parts[first & wanted ? 0 : 1];
    }
    return word;
}

// In `word >> shift & mask`, other fields may use the same shift node, so this field gets a new
// one.
static void fold_shifted_mask(lw_builder *builder, uint32_t node, uint64_t mask)
{
    lw_ssa *ssa = builder->ssa;
    uint32_t shift = lw_node_root(ssa, lw_sources(ssa, node)[0]);
    uint64_t distance = 0;
    if (lw_node_at(ssa, shift)->opcode != LW_OP_SHR ||
        !lw_node_constant(ssa, lw_sources(ssa, shift)[1], &distance) ||
        distance >= lw_node_at(ssa, shift)->width)
        return;
    uint32_t word = lw_sources(ssa, shift)[0], part = find_part(ssa, word, mask << distance);
    if (part == word)
        return;
    uint32_t own =
        lw_node_add(ssa, lw_node_like(ssa, shift, LW_OP_SHR, lw_node_at(ssa, shift)->width),
                    (uint32_t[]){part, lw_sources(ssa, shift)[1]}, 2);
    lw_node_insert_after(ssa, shift, own);
    lw_sources(ssa, node)[0] = own;
}

void lw_fold_bit_field(lw_builder *builder, uint32_t node)
{
    lw_ssa *ssa = builder->ssa;
    uint32_t opcode = lw_node_at(ssa, node)->opcode, width = lw_node_at(ssa, node)->width;
    uint32_t *sources = lw_sources(ssa, node);
    uint64_t constant = 0, count = 0;
    if ((opcode != LW_OP_AND && opcode != LW_OP_SHR && opcode != LW_OP_UBFE) || width == 1 ||
        !lw_node_constant(ssa, sources[1], &constant))
        return;
    if (opcode == LW_OP_AND) {
        sources[0] = find_part(ssa, sources[0], constant);
        fold_shifted_mask(builder, node, constant);
    } else if (constant < width) {
        bool counted = opcode == LW_OP_UBFE && lw_node_constant(ssa, sources[2], &count);
        uint64_t field =
            lw_truncate(UINT64_MAX, counted && count < width ? (uint32_t)count : width);
        sources[0] = find_part(ssa, sources[0], field << constant);
    }
}
