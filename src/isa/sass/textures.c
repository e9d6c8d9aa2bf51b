// Textures and surfaces.

#include "isa/sass/reader.h"

#include <string.h>

static bool is_layered(const sass_instruction *in)
{
    return strstr(in->modifiers.data, "ARRAY");
}

// How many coordinates the texture or surface has, by its modifier or operand such as ARRAY_2D.
static uint32_t dimensions_of(const sass_instruction *in)
{
    const char *text = in->modifiers.data;
    return (strstr(text, "3D") || strstr(text, "CUBE") ? 3U
            : strstr(text, "2D")                       ? 2U
                                                       : 1U) +
           is_layered(in);
}

// Not with gradients, offsets, results in halves or the faces of a cube.
static bool can_run(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    for (const char *at = in->modifiers.data; *at == '.'; at += 1 + strcspn(at + 1, ". "))
        if (!lw_is_one_of(lw_strndup(r->scratch, at + 1, strcspn(at + 1, ". ")),
                          "SCR LL LZ NODEP R G B A"))
            return false;
    return !sass_text_is(in->mnemonic, "TXD") && !strstr(in->modifiers.data, "CUBE");
}

// The arguments are the layer, the coordinates, the handle if it is in no other operand, and the
// level. The first run of registers has the first two kinds, or with .SCR, the first half. Until
// sm_90 a handle can be a bank and the number of a word in it, and from then a uniform register.
static void take_arguments(sass_reader *r, const sass_operand *first, lw_op *op,
                           lw_operand *sources)
{
    const sass_instruction *in = &r->in;
    const sass_operand *second = in->operands[r->next].kind == SASS_REGISTER ? sass_take(r) : NULL,
                       *handle = sass_take(r);
    bool bound = handle->kind != SASS_WORD, layered = is_layered(in);
    uint32_t count = dimensions_of(in), all = count + !bound + sass_has(in, "LL"),
             split = sass_has(in, "SCR") && all <= 4 ? (all + 1) / 2 : count;
    sources[3] = WORD(r, 0);
    for (uint32_t i = 0; i < count + !bound; i++) {
        r->malformed |= i >= split && !second;
        sources[i == count ? 2 : 4 + i - layered] =
            i < split || !second ? sass_word(r, first, i) : sass_word(r, second, i - split);
    }
    sass_operand constant = {.kind = SASS_CONSTANT,
                             .number = SASS_ZERO,
                             .uniform = SASS_ZERO,
                             .bank = (uint32_t)handle->value};
    if (handle->kind == SASS_NUMBER)
        constant.value = (int64_t)(uint16_t)sass_take(r)->value * 4;
    // The number after a uniform register is 0 in all the code that has been seen.
    r->malformed |= handle->kind == SASS_UNIFORM_REGISTER &&
                    in->operands[r->next].kind == SASS_NUMBER && in->operands[r->next].value;
    if (bound)
        sources[2] = sass_word(r, handle->kind == SASS_NUMBER ? &constant : handle, 0);
    op->image.coordinates = count - layered;
    op->source_count = 4 + op->image.coordinates;
    op->method = sass_text_is(in->mnemonic, "TLD")    ? LW_METHOD_FETCH_TEXEL
                 : sass_text_is(in->mnemonic, "TLD4") ? LW_METHOD_FETCH_GATHER
                                                      : LW_METHOD_FETCH_SAMPLE;
    // .B is also the mark of a handle among the arguments, so the channel is what is left.
    uint32_t channel = sass_which(in, (const char *[]){"R", "G", "A", NULL});
    op->image.gather_channel = channel == LW_NONE ? 2 : channel == 2 ? 3 : channel;
}

// The analysis only needs to know which registers are read.
static void list_registers(sass_reader *r, const sass_operand *first, lw_op *op,
                           lw_operand *sources)
{
    const sass_instruction *in = &r->in;
    const sass_operand *second = sass_take(r);
    uint32_t count = dimensions_of(in), all = count + sass_has(in, "LL") + sass_has(in, "B");
    bool scattered = sass_has(in, "SCR");
    for (uint32_t i = 0; i < (scattered ? 1U + (all > 2) : count); i++)
        sources[op->source_count++] = sass_word(r, first, i);
    for (uint32_t i = 0; second->kind == SASS_REGISTER && i <= (scattered && all > 3); i++)
        sources[op->source_count++] = sass_word(r, second, i);
}

// The second destination takes the first two components that the last operand asks for.
void sass_lower_texture(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    bool reports_residency = sass_keeps(sass_take_predicate(r));
    const sass_operand *later = sass_take(r), *earlier = sass_take(r), *first = sass_take(r);
    r->malformed |= r->next >= in->count;
    if (r->malformed)
        return;
    const sass_operand *last = &in->operands[in->count - 1];
    uint32_t channels = last->kind == SASS_NUMBER ? (uint32_t)last->value & 15 : 15;
    lw_operand results[4], sources[2 + 6] = {sass_object_of(r, SASS_TEXTURE)};
    lw_op op = {.opcode = LW_OP_IMAGE_READ,
                .source_count = 2,
                .result_count = (uint32_t)__builtin_popcount(channels)};
    bool runs = r->options->to_run && !reports_residency && can_run(r);
    op.image.channel_mask = runs ? channels : 0;
    (runs ? take_arguments : list_registers)(r, first, &op, sources);
    for (uint32_t i = 0; i < op.result_count; i++)
        results[i] = sass_destination(r, i < 2 ? earlier : later, i % 2);
    lw_build_op(r->builder, op, results, sources);
}

// SULD and SUST. The row says whether it stores.
void sass_lower_surface(sass_reader *r)
{
    bool stores = r->in.row->argument, is_signed = false;
    sass_take_predicate(r);
    const sass_operand *first = sass_take(r), *second = sass_take(r),
                       *data = stores ? second : first, *address = stores ? first : second;
    lw_operand results[4], sources[2 + 8] = {sass_object_of(r, SASS_TEXTURE)};
    lw_op op = {.opcode = stores ? LW_OP_IMAGE_WRITE : LW_OP_IMAGE_READ,
                .flags = LW_WRITABLE,
                .order = sass_ordered_access(&r->in).order,
                .image.coordinates = dimensions_of(&r->in),
                .source_count = 2};
    for (uint32_t i = 0; i < op.image.coordinates; i++)
        sources[op.source_count++] = sass_address_word(r, address, false, i);
    for (uint32_t i = 0; i < LW_MIN((sass_size_of(&r->in, &is_signed) + 3) / 4, 4); i++) {
        if (stores)
            sources[op.source_count++] = sass_word(r, data, i);
        else
            results[op.result_count++] = sass_destination(r, data, i);
    }
    lw_build_op(r->builder, op, results, sources);
}
