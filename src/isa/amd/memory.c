// Loads, stores and atomics. An address is its low word, and what is known of the registers that it
// comes from says which memory it is in.

#include "isa/amd/reader.h"

#include <string.h>

enum {
    ADD_TID_ENABLE = 1 << 23, // in word 3 of a descriptor, before gfx1250
    STACK_POINTER = 32,       // the SGPR that holds it; the next holds the frame pointer
    FRAME_SPACING = 1 << 20,  // bytes, that keep apart frames whose real places are not known
};

static lw_space space_of(const amd_reader *r, amd_value handle)
{
    return r->module->objects.items[handle.number].space;
}

static void count_load(amd_reader *r, amd_value handle)
{
    lw_amd_census *census = r->census;
    if (!r->real || space_of(r, handle) == LW_SPACE_PRIVATE ||
        space_of(r, handle) == LW_SPACE_SHARED)
        return;
    while (census->loads.count <= handle.number)
        LW_PUSH(r->arena, census->loads, (lw_amd_loads){0});
    census->loads.items[handle.number].scalar += !r->in->vector;
    census->loads.items[handle.number].vector += r->in->vector;
}

// Whether one of the parts of the mnemonic, between its underscores, is among some words.
static bool has_part(const amd_instruction *in, const char *words)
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
        if (has_part(in, sizes[i].parts))
            return sizes[i].bytes;
    return has_part(in, "pk") ? 4 : in->width / 8;
}

// In bits, of an access that is narrower than a word; otherwise 0.
static uint32_t narrow_width(const amd_instruction *in)
{
    uint32_t bytes = size_of(in);
    return bytes < 4 ? 8 * bytes : 0;
}

static bool is_signed(const amd_instruction *in)
{
    return has_part(in, "sbyte sshort i8 i16");
}

// Whether the data is one half of a register, of which a load keeps the other.
static bool uses_half(const amd_instruction *in)
{
    return has_part(in, "d16") && (narrow_width(in) || has_part(in, "x"));
}

static void load(amd_reader *r, amd_value handle, amd_value offset, const amd_operand *to)
{
    const amd_instruction *in = r->in;
    uint32_t width = narrow_width(in);
    if (space_of(r, handle) == LW_SPACE_CONSTANT && in->vector)
        offset = amd_emit(r, (lw_op){.opcode = LW_OP_ELEMENT, .array.stride = 1, .source_count = 2},
                          32, (amd_value[]){WORD(r, 0), offset});
    lw_op op = {
        .opcode = LW_OP_LOAD, .order = amd_access_order(r, space_of(r, handle)), .source_count = 2};
    amd_value address[] = {handle, offset};
    if (!width && !uses_half(in)) {
        amd_put_results(r, op, to, address);
        if (in->row->flags & AMD_TRANSPOSES && r->writes.count)
            amd_put_results(r, (lw_op){.opcode = LW_OP_MATRIX, .source_count = 1}, to,
                            &(amd_value){.operand = LW_LAST(r->writes).value.operand});
        return;
    }
    amd_value loaded = amd_emit(r, op, width ? width : 16, address),
              word = is_signed(in) ? COMPUTE(r, SEXT, 32, loaded) : COMPUTE(r, ZEXT, 32, loaded);
    if (uses_half(in))
        amd_put_half(r, to->first, has_part(in, "hi"), word);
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
    uint32_t width = narrow_width(r->in);
    for (uint32_t i = 0; i < from->count; i++) {
        amd_value word = amd_word(r, from, i);
        sources[2 + i] =
            width ? COMPUTE(r, ZEXT, width,
                            amd_field(r, word, has_part(r->in, "hi") ? 16 : 0, width, false))
                  : word;
    }
    amd_emit(r,
             (lw_op){.opcode = LW_OP_STORE,
                     .order = amd_access_order(r, space_of(r, handle)),
                     .access.value_bytes = width ? width / 8 : 4,
                     .source_count = 2 + from->count},
             0, sources);
}

// `result` is where an atomic's goes, or NULL.
static void access(amd_reader *r, amd_value handle, amd_value offset, const amd_operand *data,
                   const amd_operand *result)
{
    bool spills =
        r->objects[AMD_SPILLS].kind == LW_OBJECT && handle.number == r->objects[AMD_SPILLS].id;
    if (r->in->row->flags & AMD_LOADS) {
        load(r, handle, offset, data);
        count_load(r, handle);
        r->census->spill_loads += r->real && spills;
    } else if (r->in->row->flags & AMD_STORES) {
        store(r, handle, offset, data);
        r->census->spill_stores += r->real && spills;
    } else {
        amd_put_results(r,
                        (lw_op){.opcode = LW_OP_ATOMIC,
                                .order = amd_access_order(r, space_of(r, handle)),
                                .source_count = 3},
                        result, (amd_value[]){handle, offset, amd_word(r, data, 0)});
    }
}

// The cache bits of a copy are for its access to memory, and not for the one to LDS.
static lw_memory_order copy_order(const amd_reader *r, amd_value handle)
{
    lw_space space = space_of(r, handle);
    return space == LW_SPACE_SHARED ? (lw_memory_order){0} : amd_access_order(r, space);
}

// A copy between memory and LDS goes through no register. Each place is a handle and an offset.
static void copy(amd_reader *r, const amd_value from[2], const amd_value to[2])
{
    uint32_t width = narrow_width(r->in) ? narrow_width(r->in) : 32,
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
    count_load(r, from[0]);
}

static amd_value plus_offset(amd_reader *r, amd_value address)
{
    return COMPUTE(r, IADD, 32, address, WORD(r, amd_amount(r->in, "offset")));
}

// The lanes' places lie side by side from `base`, and each takes one word or four.
static amd_value place_of_lane(amd_reader *r, amd_value base)
{
    return COMPUTE(
        r, IADD, 32, base,
        COMPUTE(r, SHL, 32, amd_input(r, AMD_LANE_ID, 0), WORD(r, size_of(r->in) > 4 ? 4 : 2)));
}

static amd_value scaled(amd_reader *r, amd_value index)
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

static bool is_frame_register(const amd_operand *operand)
{
    return operand->kind == AMD_REGISTER && operand->first / 2 == STACK_POINTER / 2;
}

// Where no remark says, an access at a fixed place is a spill if nothing indexes the frame. `index`
// is the part of the offset that is not the frame's own place.
static void access_scratch(amd_reader *r, amd_value index, const amd_operand *data)
{
    amd_value offset = plus_offset(r, index);
    bool spills = r->listing->marks_spills ? r->in->listed->spills
                                           : offset.tag == AMD_NUMBER && !r->indexes_scratch;
    r->indexes_scratch |= offset.tag != AMD_NUMBER;
    if (spills && offset.tag != AMD_NUMBER)
        offset = WORD(r, offset.number);
    access(r, amd_object_of(r, spills ? AMD_SPILLS : AMD_STACK), offset, data, NULL);
}

// Words of the kernel's arguments are loaded one by one, so that each is its own parameter.
void amd_load_arguments(amd_reader *r, uint32_t offset, const amd_operand *to)
{
    for (uint32_t i = 0; i < to->count; i++, offset += 4) {
        amd_value word = amd_input(r, AMD_PARAMETERS, offset);
        for (uint32_t k = 0; k < r->source->arguments.count; k++) {
            const lw_amd_argument *a = &r->source->arguments.items[k];
            if (a->offset != offset ||
                (a->space != LW_SPACE_GLOBAL && a->space != LW_SPACE_CONSTANT))
                continue;
            word.tag = AMD_OBJECT;
            word.number = a->space == LW_SPACE_GLOBAL
                              ? amd_object_of(r, AMD_GLOBAL).number
                              : amd_object_at(r, &(lw_amd_place){a->name, offset, 0, a->space,
                                                                 LW_NONE, LW_NONE})
                                    .number;
        }
        amd_put(r, to->first + i, word);
    }
}

// RADV keeps its tables where the high word of an address is a constant.
static void mark_descriptor(amd_reader *r, amd_value offset, const amd_operand *to)
{
    for (uint32_t i = 0; offset.tag == AMD_SUM && i < r->listing->resources.count; i++) {
        const lw_amd_place *place = &r->listing->resources.items[i];
        for (uint32_t k = 0; offset.number - place->start < place->size && k < r->writes.count;
             k++) {
            if ((r->writes.items[k].id - to->first) % 4)
                continue;
            r->writes.items[k].value.tag = AMD_OBJECT;
            r->writes.items[k].value.number = amd_object_at(r, place).number;
        }
    }
}

void amd_lower_scalar_load(amd_reader *r)
{
    const amd_operand *to = &r->in->operands[0], *base = &r->in->operands[1],
                      *by = &r->in->operands[2];
    bool buffer = lw_starts_with(r->in->mnemonic, "s_buffer"),
         in_words = r->options->processor->generation < LW_GFX8 && by->kind == AMD_LITERAL;
    amd_value start = amd_word(r, base, 0),
              offset = COMPUTE(r, IADD, 32,
                               in_words ? WORD(r, (uint32_t)by->bits * 4)
                                        : scaled(r, amd_word(r, by, 0)),
                               WORD(r, amd_amount(r->in, "offset")));
    offset = buffer ? offset : COMPUTE(r, IADD, 32, start, offset);
    bool drivers = !buffer && r->options->shader && amd_word(r, base, 1).tag == AMD_NUMBER;
    amd_value handle = start.tag == AMD_OBJECT
                           ? amd_handle_of(start.number)
                           : amd_object_of(r, drivers ? AMD_DRIVERS : AMD_GLOBAL);
    LW_LAST(r->module->insns).pipe = LW_PIPE_UNIFORM;
    if (offset.tag == AMD_ARGUMENTS && narrow_width(r->in))
        amd_put(r, to->first,
                amd_field(r, amd_input(r, AMD_PARAMETERS, offset.number & ~3U),
                          offset.number % 4 * 8, narrow_width(r->in), is_signed(r->in)));
    else if (offset.tag == AMD_ARGUMENTS)
        amd_load_arguments(r, offset.number, to);
    else if (!r->active && !r->real)
        amd_put_results(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 1}, to, &offset);
    else
        access(r, handle, offset, to, NULL);
    if (start.tag == AMD_IN_GOT && !buffer)
        amd_put(r, to->first, amd_symbol(r, r->symbols.items[start.number]));
    if (drivers && offset.tag == AMD_UNKNOWN)
        offset.tag = AMD_SUM;
    if (drivers)
        mark_descriptor(r, offset, to);
}

static amd_value handle_at(amd_reader *r, amd_value address, amd_object otherwise)
{
    return address.tag == AMD_OBJECT ? amd_handle_of(address.number) : amd_object_of(r, otherwise);
}

//   load   to, address[, base]      atomic   [to,] address, data[, base]
//   store  address, data[, base]
void amd_lower_flat(amd_reader *r)
{
    const amd_instruction *in = r->in;
    bool loads = in->row->flags & AMD_LOADS, by_lane = in->row->flags & AMD_ADDS_LANE,
         scratch = has_part(in, "scratch");
    const amd_operand *address = &in->operands[in->destinations],
                      *data = loads || by_lane ? in->operands : address + 1,
                      *base = by_lane ? &in->operands[1] : address + (loads ? 1 : 2);
    amd_value start = amd_word(r, base, 0);
    // A function's frame is at a stack pointer, whose value matters only if it is known.
    if (scratch && is_frame_register(base) && start.tag != AMD_NUMBER)
        start = WORD(r, in->frame * FRAME_SPACING);
    amd_value offset = by_lane ? place_of_lane(r, start)
                               : COMPUTE(r, IADD, 32, start, scaled(r, amd_word(r, address, 0)));
    if (scratch) {
        access_scratch(r, offset, data);
        return;
    }
    bool generic = has_part(in, "flat") && r->options->processor->generation >= LW_GFX9;
    amd_value handle = handle_at(r, offset, generic ? AMD_GENERIC : AMD_GLOBAL);
    // With a scalar base, the lanes share the high word but for a carry.
    bool has_high_word =
        !by_lane && address->count == 2 && space_of(r, handle) != LW_SPACE_CONSTANT;
    access(r, handle,
           has_high_word ? COMPUTE(r, ADDRESS, 64, offset, amd_word(r, address, 1),
                                   WORD(r, amd_amount(r->in, "offset")))
                         : plus_offset(r, offset),
           data, in->destinations && !loads ? in->operands : NULL);
}

//   load   [LDS address,] address, base      store   address, LDS address, base
void amd_lower_flat_copy(amd_reader *r)
{
    const amd_instruction *in = r->in;
    bool loads = in->row->flags & AMD_LOADS, named = in->count > 2;
    amd_value address = COMPUTE(r, IADD, 32, amd_word(r, &in->operands[in->count - 1], 0),
                                scaled(r, amd_word(r, &in->operands[named && loads], 0))),
              local = named ? amd_word(r, &in->operands[!loads], 0)
                            : place_of_lane(r, amd_register(r, AMD_M0)),
              memory[] = {handle_at(r, address, AMD_GLOBAL), plus_offset(r, address)},
              lds[] = {amd_object_of(r, AMD_SHARED), plus_offset(r, local)};
    copy(r, loads ? memory : lds, loads ? lds : memory);
}

static void access_image(amd_reader *r, amd_value handle, uint32_t last, bool returned)
{
    const amd_instruction *in = r->in;
    bool writes = !(in->row->flags & AMD_LOADS);
    amd_value words[AMD_MOST_WORDS] = {handle};
    uint32_t count = 2;
    for (const amd_operand *o = in->operands + !writes; o < in->operands + last; o++)
        for (uint32_t i = 0; i < o->count && count < AMD_MOST_WORDS; i++)
            words[count++] = amd_word(r, o, i);
    // Which image it is may change from one iteration to the next.
    if (count < AMD_MOST_WORDS)
        words[count++] = amd_word(r, &r->in->operands[last], 0);
    amd_put_results(r,
                    (lw_op){.opcode = writes ? LW_OP_IMAGE_WRITE : LW_OP_IMAGE_READ,
                            .flags = LW_WRITABLE,
                            .order = amd_access_order(r, space_of(r, handle)),
                            .source_count = count},
                    writes ? NULL : in->operands, words);
    if (returned)
        amd_put_results(r, (lw_op){.opcode = LW_OP_SCAN}, in->operands, NULL);
    if (!writes)
        count_load(r, handle);
}

static bool is_scratch(const amd_reader *r, const amd_operand *descriptor, const amd_value words[4])
{
    if (words[0].tag == AMD_SCRATCH)
        return true;
    if (amd_has(r->in, "idxen") || r->options->processor->generation >= LW_GFX12_5)
        return false;
    return words[3].tag == AMD_NUMBER ? (words[3].number & ADD_TID_ENABLE) != 0
                                      : descriptor->first == r->scratch_descriptor;
}

// [data,] address, descriptor, scalar offset. With `lds`, the data goes there; old assemblers still
// name a register for it.
void amd_lower_buffer(amd_reader *r)
{
    const amd_instruction *in = r->in;
    const amd_operand *address = &in->operands[in->count - 3], *descriptor = address + 1,
                      *scalar = address + 2;
    bool indexed = amd_has(in, "idxen"), flat = amd_has(in, "addr64"), to_lds = amd_has(in, "lds");
    r->malformed |= descriptor->count != 4 || (in->count < 4 && !to_lds);
    if (r->malformed)
        return;
    amd_value words[4];
    for (uint32_t i = 0; i < 4; i++)
        words[i] = amd_word(r, descriptor, i);
    amd_value offset = amd_has(in, "offen") || flat ? amd_word(r, address, indexed) : WORD(r, 0),
              handle =
                  handle_at(r, flat && offset.tag == AMD_OBJECT ? offset : words[0], AMD_GLOBAL);
    if (is_scratch(r, descriptor, words)) {
        r->malformed |= to_lds;
        amd_emit(r, (lw_op){.opcode = LW_OP_EFFECT, .method = LW_METHOD_SCRATCH, .source_count = 3},
                 0, words + 1);
        if (is_frame_register(scalar))
            offset = COMPUTE(r, IADD, 32, offset, WORD(r, in->frame * FRAME_SPACING));
        access_scratch(r, offset, in->operands);
        return;
    }
    if (space_of(r, handle) == LW_SPACE_DESCRIPTOR && !to_lds) {
        access_image(r, handle, 2, amd_atomic_returns(in));
        return;
    }
    if (indexed)
        offset = amd_emit(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 2}, 32,
                          (amd_value[]){offset, amd_word(r, address, 0)});
    offset = plus_offset(r, COMPUTE(r, IADD, 32, offset, amd_word(r, scalar, 0)));
    if (to_lds)
        copy(r, (amd_value[]){handle, offset},
             (amd_value[]){amd_object_of(r, AMD_SHARED),
                           plus_offset(r, place_of_lane(r, amd_register(r, AMD_M0)))});
    else
        access(r, handle, offset, in->operands, amd_atomic_returns(in) ? in->operands : NULL);
}

// data, addresses, descriptor[, sampler]
void amd_lower_image(amd_reader *r)
{
    uint32_t last = 1;
    while (last < r->in->count && r->in->operands[last].first >= AMD_VGPR)
        last++;
    amd_value word = amd_word(r, &r->in->operands[last], 0);
    access_image(r,
                 word.tag == AMD_OBJECT ? amd_handle_of(word.number) : amd_object_of(r, AMD_IMAGE),
                 last, amd_atomic_returns(r->in));
}

// The offsets of two accesses count in elements, or in 64s of them.
void amd_lower_lds(amd_reader *r)
{
    const amd_instruction *in = r->in;
    bool loads = in->row->flags & AMD_LOADS, by_lane = in->row->flags & AMD_ADDS_LANE;
    uint32_t parts = in->row->flags & AMD_TWO_PLACES ? 2 : 1,
             unit = in->width / 8 * (has_part(in, "read2st64 write2st64 stride64") ? 64 : 1);
    amd_value base = by_lane ? place_of_lane(r, amd_field(r, amd_register(r, AMD_M0), 0, 16, false))
                             : amd_word(r, &in->operands[in->destinations], 0);
    for (uint32_t i = 0; i < parts; i++) {
        amd_operand data = in->operands[loads || by_lane ? 0 : in->destinations + 1 + i];
        data.count /= loads ? parts : 1;
        data.first += loads ? i * data.count : 0;
        r->malformed |= !data.count;
        uint32_t offset = parts == 1 ? amd_amount(in, "offset")
                                     : amd_amount(in, i ? "offset1" : "offset0") * unit;
        access(r, amd_object_of(r, AMD_SHARED), COMPUTE(r, IADD, 32, base, WORD(r, offset)), &data,
               in->destinations && !loads ? in->operands : NULL);
    }
}
