// Lowers scalar loads, which read a kernel's arguments, descriptors and uniform data.

#include "isa/amd/access.h"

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
                              : amd_object_at(r, &(lw_amd_region){a->name, offset, 0, a->space,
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
        const lw_amd_region *place = &r->listing->resources.items[i];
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
                                        : amd_scaled_index(r, amd_word(r, by, 0)),
                               WORD(r, amd_amount(r->in, "offset")));
    offset = buffer ? offset : COMPUTE(r, IADD, 32, start, offset);
    bool drivers = !buffer && r->options->shader && amd_word(r, base, 1).tag == AMD_NUMBER;
    amd_value handle = start.tag == AMD_OBJECT
                           ? amd_handle_of(start.number)
                           : amd_object_of(r, drivers ? AMD_DRIVERS : AMD_GLOBAL);
    LW_LAST(r->module->insns).pipe = LW_PIPE_UNIFORM;
    if (offset.tag == AMD_ARGUMENTS && amd_narrow_width(r->in))
        amd_put(r, to->first,
                amd_field(r, amd_input(r, AMD_PARAMETERS, offset.number & ~3U),
                          offset.number % 4 * 8, amd_narrow_width(r->in),
                          amd_load_is_signed(r->in)));
    else if (offset.tag == AMD_ARGUMENTS)
        amd_load_arguments(r, offset.number, to);
    else if (!r->active && !r->real)
        amd_put_results(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 1}, to, &offset);
    else
        amd_access(r, handle, offset, to, NULL);
    if (start.tag == AMD_IN_GOT && !buffer)
        amd_put(r, to->first, amd_symbol(r, r->symbols.items[start.number]));
    if (drivers && offset.tag == AMD_UNKNOWN)
        offset.tag = AMD_SUM;
    if (drivers)
        mark_descriptor(r, offset, to);
}
