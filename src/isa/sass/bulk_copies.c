// The instructions of the copy engine (TMA), and the asynchronous stores to another block. Their
// operands are runs of uniform registers, of which the listing names only the first.

#include "isa/sass/reader.h"

#include "gpu/cluster.h"

// The sources of a copy, as ir/methods.def lists them.
enum {
    SHARED,
    OTHER,
    BYTES = 3,
    OFFSETS = BYTES,
    MBARRIER,
    RANKS,
    COORDINATES,
    MOST_SOURCES = COORDINATES + 5
};

static lw_operand uniform_word(sass_reader *r, const sass_operand *address, uint32_t index)
{
    r->malformed |= address->number != SASS_ZERO || address->value || address->symbol.size;
    return sass_address_word(r, address, true, index);
}

// A copy that combines has the unsigned form of its operation, and a plain one has a move.
static lw_op copy_of(const sass_instruction *in, lw_method method)
{
    static const char *const names[] = {"ADD", "MIN", "MAX", "AND", "OR",
                                        "XOR", "INC", "DEC", NULL},
                             *const modes[] = {"IM2COL", "GATHER4", "SCATTER4", NULL};
    static const lw_opcode combiners[] = {LW_OP_MOV, LW_OP_IADD, LW_OP_UMIN, LW_OP_UMAX, LW_OP_AND,
                                          LW_OP_OR,  LW_OP_XOR,  LW_OP_IADD, LW_OP_ISUB};
    static const lw_copy_mode meanings[] = {LW_COPY_TILE, LW_COPY_IM2COL, LW_COPY_FOUR_ROWS,
                                            LW_COPY_FOUR_ROWS};
    return (lw_op){.opcode = LW_OP_EFFECT,
                   .method = method,
                   .combiner = combiners[sass_which(in, names) + 1],
                   .copy = {.type = sass_number_type(
                                in, 0, sass_has(in, "64") ? LW_NUMBER_U64 : LW_NUMBER_U32),
                            .mode = meanings[sass_which(in, modes) + 1],
                            .wraps = sass_has(in, "INC") || sass_has(in, "DEC"),
                            .multicast = sass_has(in, "MULTICAST"),
                            .paired = sass_has(in, "2CTA")}};
}

static void clear_sources(sass_reader *r, lw_operand sources[MOST_SOURCES])
{
    for (uint32_t i = 0; i < MOST_SOURCES; i++)
        sources[i] = WORD(r, 0);
}

// UBLKCP and UBLKRED: where to, where from, and a register with the length in units of 16 bytes and
// above it the mask of a multicast. A shared destination is followed by its mbarrier. The first two
// modifiers give the spaces.
void sass_lower_bulk_copy(sass_reader *r)
{
    bool inward = lw_bytes_start_with(r->in.modifiers, ".S."),
         across = lw_bytes_start_with(r->in.modifiers, ".S.S");
    const sass_operand *to = sass_take(r), *from = sass_take(r), *shared = inward ? to : from,
                       *other = inward ? from : to;
    lw_op op = copy_of(&r->in, inward ? LW_METHOD_COPY_IN : LW_METHOD_COPY_OUT);
    op.method = across ? LW_METHOD_COPY_ACROSS : op.method;
    op.source_count = inward ? RANKS + op.copy.multicast : MBARRIER;
    r->malformed |= !inward && op.copy.multicast;
    lw_operand sources[MOST_SOURCES], size = sass_word(r, sass_take(r), 0);
    clear_sources(r, sources);
    sources[SHARED] = uniform_word(r, shared, 0);
    for (uint32_t i = 0; i < (across ? 1U : 2U); i++)
        sources[OTHER + i] = uniform_word(r, other, i);
    sources[BYTES] = COMPUTE(r, SHL, 32, sass_field(r, size, 0, 16, false), WORD(r, 4));
    if (inward)
        sources[MBARRIER] = uniform_word(r, shared, 1);
    if (op.copy.multicast)
        sources[RANKS] = sass_field(r, size, 16, 16, false);
    lw_build_op(r->builder, op, NULL, sources);
}

// UTMALDG, UTMASTG and UTMAREDG: a run with the shared address, a load's mbarrier and the
// coordinates; then the map's address, and a register with an im2col load's offsets and above them
// the mask of a multicast. The row gives the method.
void sass_lower_tensor_copy(sass_reader *r)
{
    const sass_operand *run = sass_take(r), *map = sass_take(r);
    lw_op op = copy_of(&r->in, r->in.row->argument);
    uint32_t axes = sass_which(&r->in, (const char *[]){"1D", "2D", "3D", "4D", "5D", NULL}) + 1,
             next = 0;
    axes = op.copy.mode == LW_COPY_FOUR_ROWS ? 5 : axes;
    lw_operand sources[MOST_SOURCES];
    clear_sources(r, sources);
    sources[SHARED] = uniform_word(r, run, next++);
    if (op.method == LW_METHOD_TENSOR_IN)
        sources[MBARRIER] = uniform_word(r, run, next++);
    for (op.source_count = COORDINATES; op.source_count < COORDINATES + axes; op.source_count++)
        sources[op.source_count] = uniform_word(r, run, next++);
    for (uint32_t i = 0; i < 2; i++)
        sources[OTHER + i] = uniform_word(r, map, i);
    if (op.copy.multicast || (op.copy.mode == LW_COPY_IM2COL && op.method == LW_METHOD_TENSOR_IN)) {
        lw_operand halves = sass_word(r, sass_take(r), 0);
        sources[OFFSETS] = sass_field(r, halves, 0, 16, false);
        sources[RANKS] = sass_field(r, halves, 16, 16, false);
    }
    lw_build_op(r->builder, op, NULL, sources);
}

// STAS and REDAS: a pair of registers with the address and the mbarrier, and then the value.
void sass_lower_remote_store(sass_reader *r)
{
    const sass_operand *address = sass_take(r), *value = sass_take(r);
    lw_op op = copy_of(&r->in, LW_METHOD_REMOTE_STORE);
    op.source_count = 2 + sass_size_of(&r->in, &(bool){false}) / 4;
    r->malformed |= address->uniform != SASS_ZERO || address->value || address->narrow;
    lw_operand sources[MOST_SOURCES];
    for (uint32_t i = 0; i < op.source_count; i++)
        sources[i] = i < 2 ? sass_address_word(r, address, false, i) : sass_word(r, value, i - 2);
    lw_build_op(r->builder, op, NULL, sources);
}

// UGETNEXTWORKID: where the response goes, and its mbarrier.
void sass_lower_work_request(sass_reader *r)
{
    lw_op op = {.opcode = LW_OP_EFFECT,
                .method = LW_METHOD_NEXT_WORK,
                .copy.multicast = sass_has(&r->in, "BROADCAST"),
                .source_count = COORDINATES};
    lw_operand sources[MOST_SOURCES];
    clear_sources(r, sources);
    sources[SHARED] = uniform_word(r, sass_take(r), 0);
    sources[MBARRIER] = uniform_word(r, sass_take(r), 0);
    sources[RANKS] = WORD(
        r, (UINT64_C(1) << LW_MIN(lw_cluster_size(sass_cluster_of(r)), LW_LARGEST_CLUSTER)) - 1);
    lw_build_op(r->builder, op, NULL, sources);
}
