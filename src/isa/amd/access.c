// Emits the operations of one load, store, atomic or copy, once its handle and offset are known.

#include "isa/amd/access.h"

#include <string.h>

lw_space amd_space_of(const amd_reader *r, amd_value handle)
{
    return r->module->objects.items[handle.number].space;
}

void amd_count_load(amd_reader *r, amd_value handle)
{
    lw_amd_lowering_stats *stats = r->stats;
    if (!r->real || amd_space_of(r, handle) == LW_SPACE_PRIVATE ||
        amd_space_of(r, handle) == LW_SPACE_SHARED)
        return;
    while (stats->loads.count <= handle.number)
        LW_PUSH(r->arena, stats->loads, (lw_amd_loads){0});
    stats->loads.items[handle.number].scalar += !r->in->vector;
    stats->loads.items[handle.number].vector += r->in->vector;
}

bool amd_mnemonic_has(const amd_instruction *in, const char *words)
{
    for (const char *at = in->mnemonic; *at; at += strspn(at, "_")) {
        char part[16] = {0};
        size_t size = strcspn(at, "_");
        if (lw_is_one_of(memcpy(part, at, LW_MIN(size, sizeof part - 1)), words))
            return true;
        at += size;
    }
    return false;
}

// The bytes that one lane reads or writes, or 0 where a format decides.
static uint32_t size_of(const amd_instruction *in)
{
    static const struct {
        const char *parts;
        uint32_t bytes;
    } sizes[] = {{"dword", 4},    {"dwordx2", 8},          {"dwordx3", 12},
                 {"dwordx4", 16}, {"byte ubyte sbyte", 1}, {"short ushort sshort", 2}};
    for (size_t i = 0; !in->width && i < LW_COUNT(sizes); i++)
        if (amd_mnemonic_has(in, sizes[i].parts))
            return sizes[i].bytes;
    return amd_mnemonic_has(in, "pk") ? 4 : in->width / 8;
}

uint32_t amd_narrow_width(const amd_instruction *in)
{
    uint32_t bytes = size_of(in);
    return bytes < 4 ? 8 * bytes : 0;
}

bool amd_load_is_signed(const amd_instruction *in)
{
    return amd_mnemonic_has(in, "sbyte sshort i8 i16");
}

// Whether the data is one half of a register, of which a load keeps the other.
static bool uses_half(const amd_instruction *in)
{
    return amd_mnemonic_has(in, "d16") && (amd_narrow_width(in) || amd_mnemonic_has(in, "x"));
}

static void load(amd_reader *r, amd_value handle, amd_value offset, const amd_operand *to)
{
    const amd_instruction *in = r->in;
    uint32_t width = amd_narrow_width(in);
    if (amd_space_of(r, handle) == LW_SPACE_CONSTANT && in->vector)
        offset = amd_emit(r, (lw_op){.opcode = LW_OP_ELEMENT, .array.stride = 1, .source_count = 2},
                          32, (amd_value[]){WORD(r, 0), offset});
    lw_op op = {.opcode = LW_OP_LOAD,
                .order = amd_access_order(r, amd_space_of(r, handle)),
                .source_count = 2};
    amd_value address[] = {handle, offset};
    if (!width && !uses_half(in)) {
        amd_put_results(r, op, to, address);
        if (in->row->flags & AMD_TRANSPOSES && r->writes.count)
            amd_put_results(r, (lw_op){.opcode = LW_OP_MATRIX, .source_count = 1}, to,
                            &(amd_value){.operand = LW_LAST(r->writes).value.operand});
        return;
    }
    amd_value loaded = amd_emit(r, op, width ? width : 16, address),
              word = amd_load_is_signed(in) ? COMPUTE(r, SEXT, 32, loaded)
                                            : COMPUTE(r, ZEXT, 32, loaded);
    if (uses_half(in))
        amd_put_half(r, to->first, amd_mnemonic_has(in, "hi"), word);
    else
        amd_put(r, to->first, word);
    // With tfe, a word after the data says whether the page was resident.
    for (uint32_t i = 1; i < to->count; i++)
        amd_put(r, to->first + i,
                amd_emit(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 1}, 32, &word));
}

static void store(amd_reader *r, amd_value handle, amd_value offset, const amd_operand *from)
{
    amd_value sources[AMD_MOST_WORDS] = {handle, offset};
    uint32_t width = amd_narrow_width(r->in);
    for (uint32_t i = 0; i < from->count; i++) {
        amd_value word = amd_word(r, from, i);
        sources[2 + i] =
            width
                ? COMPUTE(r, ZEXT, width,
                          amd_field(r, word, amd_mnemonic_has(r->in, "hi") ? 16 : 0, width, false))
                : word;
    }
    amd_emit(r,
             (lw_op){.opcode = LW_OP_STORE,
                     .order = amd_access_order(r, amd_space_of(r, handle)),
                     .access.value_bytes = width ? width / 8 : 4,
                     .source_count = 2 + from->count},
             0, sources);
}

void amd_access(amd_reader *r, amd_value handle, amd_value offset, const amd_operand *data,
                const amd_operand *result)
{
    bool spills =
        r->objects[AMD_SPILLS].kind == LW_OBJECT && handle.number == r->objects[AMD_SPILLS].id;
    if (r->in->row->flags & AMD_LOADS) {
        load(r, handle, offset, data);
        amd_count_load(r, handle);
        r->stats->spill_loads += r->real && spills;
    } else if (r->in->row->flags & AMD_STORES) {
        store(r, handle, offset, data);
        r->stats->spill_stores += r->real && spills;
    } else {
        amd_put_results(r,
                        (lw_op){.opcode = LW_OP_ATOMIC,
                                .order = amd_access_order(r, amd_space_of(r, handle)),
                                .source_count = 3},
                        result, (amd_value[]){handle, offset, amd_word(r, data, 0)});
    }
}

// The cache bits of a copy are for its access to memory, and not for the one to LDS.
static lw_memory_order copy_order(const amd_reader *r, amd_value handle)
{
    lw_space space = amd_space_of(r, handle);
    return space == LW_SPACE_SHARED ? (lw_memory_order){0} : amd_access_order(r, space);
}

void amd_copy(amd_reader *r, const amd_value from[2], const amd_value to[2])
{
    uint32_t width = amd_narrow_width(r->in) ? amd_narrow_width(r->in) : 32,
             count = LW_MAX(size_of(r->in) / 4, 1);
    lw_operand address[] = {from[0].operand, from[1].operand},
               sources[2 + 4] = {to[0].operand, to[1].operand};
    for (uint32_t i = 0; i < count; i++)
        sources[2 + i] = lw_build_temporary(r->builder, width);
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_LOAD,
                        .order = copy_order(r, from[0]),
                        .result_count = count,
                        .source_count = 2},
                sources + 2, address);
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_STORE,
                        .order = copy_order(r, to[0]),
                        .access.value_bytes = width / 8,
                        .source_count = 2 + count},
                NULL, sources);
    amd_count_load(r, from[0]);
}

amd_value amd_plus_offset(amd_reader *r, amd_value address)
{
    return COMPUTE(r, IADD, 32, address, WORD(r, amd_amount(r->in, "offset")));
}

amd_value amd_lane_address(amd_reader *r, amd_value base)
{
    return COMPUTE(
        r, IADD, 32, base,
        COMPUTE(r, SHL, 32, amd_input(r, AMD_LANE_ID, 0), WORD(r, size_of(r->in) > 4 ? 4 : 2)));
}

amd_value amd_scaled_index(amd_reader *r, amd_value index)
{
    return amd_has(r->in, "scale_offset") ? COMPUTE(r, IMUL, 32, index, WORD(r, size_of(r->in)))
                                          : index;
}

bool amd_atomic_returns(const amd_instruction *in)
{
    const char *policy = amd_modifier(in, "th");
    return !(in->row->flags & (AMD_LOADS | AMD_STORES)) &&
           (amd_has(in, "glc") || amd_has(in, "sc0") || (policy && strstr(policy, "RETURN")));
}

void amd_access_scratch(amd_reader *r, amd_value index, const amd_operand *data)
{
    amd_value offset = amd_plus_offset(r, index);
    bool spills = r->listing->marks_spills ? r->in->listed->spills
                                           : offset.tag == AMD_NUMBER && !r->indexes_scratch;
    r->indexes_scratch |= offset.tag != AMD_NUMBER;
    if (spills && offset.tag != AMD_NUMBER)
        offset = WORD(r, offset.number);
    amd_access(r, amd_object_of(r, spills ? AMD_SPILLS : AMD_STACK), offset, data, NULL);
}
