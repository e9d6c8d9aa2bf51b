// Finds the handle and the offset of flat, global, scratch, buffer, image and LDS instructions.

#include "isa/amd/access.h"

enum {
    ADD_TID_ENABLE = 1 << 23, // in word 3 of a descriptor, before gfx1250
    STACK_POINTER = 32,       // the SGPR that holds it; the next holds the frame pointer
    FRAME_SPACING = 1 << 20,  // bytes, that keep apart frames whose real places are not known
};

static bool is_frame_register(const amd_operand *operand)
{
    return operand->kind == AMD_REGISTER && operand->first / 2 == STACK_POINTER / 2;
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
         scratch = amd_mnemonic_has(in, "scratch");
    const amd_operand *address = &in->operands[in->destinations],
                      *data = loads || by_lane ? in->operands : address + 1,
                      *base = by_lane ? &in->operands[1] : address + (loads ? 1 : 2);
    amd_value start = amd_word(r, base, 0);
    // A function's frame is at a stack pointer, whose value matters only if it is known.
    if (scratch && is_frame_register(base) && start.tag != AMD_NUMBER)
        start = WORD(r, in->frame * FRAME_SPACING);
    amd_value offset =
        by_lane ? amd_lane_address(r, start)
                : COMPUTE(r, IADD, 32, start, amd_scaled_index(r, amd_word(r, address, 0)));
    if (scratch) {
        amd_access_scratch(r, offset, data);
        return;
    }
    bool generic = amd_mnemonic_has(in, "flat") && r->options->processor->generation >= LW_GFX9;
    amd_value handle = handle_at(r, offset, generic ? AMD_GENERIC : AMD_GLOBAL);
    // With a scalar base, the lanes share the high word but for a carry.
    bool has_high_word =
        !by_lane && address->count == 2 && amd_space_of(r, handle) != LW_SPACE_CONSTANT;
    amd_access(r, handle,
               has_high_word ? COMPUTE(r, ADDRESS, 64, offset, amd_word(r, address, 1),
                                       WORD(r, amd_amount(r->in, "offset")))
                             : amd_plus_offset(r, offset),
               data, in->destinations && !loads ? in->operands : NULL);
}

//   load   [LDS address,] address, base      store   address, LDS address, base
void amd_lower_flat_copy(amd_reader *r)
{
    const amd_instruction *in = r->in;
    bool loads = in->row->flags & AMD_LOADS, named = in->count > 2;
    amd_value address = COMPUTE(r, IADD, 32, amd_word(r, &in->operands[in->count - 1], 0),
                                amd_scaled_index(r, amd_word(r, &in->operands[named && loads], 0))),
              local = named ? amd_word(r, &in->operands[!loads], 0)
                            : amd_lane_address(r, amd_register(r, AMD_M0)),
              memory[] = {handle_at(r, address, AMD_GLOBAL), amd_plus_offset(r, address)},
              lds[] = {amd_object_of(r, AMD_SHARED), amd_plus_offset(r, local)};
    amd_copy(r, loads ? memory : lds, loads ? lds : memory);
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
                            .order = amd_access_order(r, amd_space_of(r, handle)),
                            .source_count = count},
                    writes ? NULL : in->operands, words);
    if (returned)
        amd_put_results(r, (lw_op){.opcode = LW_OP_SCAN}, in->operands, NULL);
    if (!writes)
        amd_count_load(r, handle);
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
        amd_access_scratch(r, offset, in->operands);
        return;
    }
    if (amd_space_of(r, handle) == LW_SPACE_DESCRIPTOR && !to_lds) {
        access_image(r, handle, 2, amd_atomic_returns(in));
        return;
    }
    if (indexed)
        offset = amd_emit(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 2}, 32,
                          (amd_value[]){offset, amd_word(r, address, 0)});
    offset = amd_plus_offset(r, COMPUTE(r, IADD, 32, offset, amd_word(r, scalar, 0)));
    if (to_lds)
        amd_copy(r, (amd_value[]){handle, offset},
                 (amd_value[]){amd_object_of(r, AMD_SHARED),
                               amd_plus_offset(r, amd_lane_address(r, amd_register(r, AMD_M0)))});
    else
        amd_access(r, handle, offset, in->operands, amd_atomic_returns(in) ? in->operands : NULL);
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
             unit =
                 in->width / 8 * (amd_mnemonic_has(in, "read2st64 write2st64 stride64") ? 64 : 1);
    amd_value base = by_lane
                         ? amd_lane_address(r, amd_field(r, amd_register(r, AMD_M0), 0, 16, false))
                         : amd_word(r, &in->operands[in->destinations], 0);
    for (uint32_t i = 0; i < parts; i++) {
        amd_operand data = in->operands[loads || by_lane ? 0 : in->destinations + 1 + i];
        data.count /= loads ? parts : 1;
        data.first += loads ? i * data.count : 0;
        r->malformed |= !data.count;
        uint32_t offset = parts == 1 ? amd_amount(in, "offset")
                                     : amd_amount(in, i ? "offset1" : "offset0") * unit;
        amd_access(r, amd_object_of(r, AMD_SHARED), COMPUTE(r, IADD, 32, base, WORD(r, offset)),
                   &data, in->destinations && !loads ? in->operands : NULL);
    }
}
