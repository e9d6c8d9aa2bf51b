// Converts, accepts or refuses a buffer that is given in another type than its kernel or shader
// declares.
//
// Where the numbers are plainly what the user means, they are converted. Where the user could mean
// either the numbers or their bits, the buffer is refused. A structure is given as its bytes.

#include "launch/binder.h"

#include <math.h>
#include <string.h>

lw_buffer_type lw_plain_type(lw_element element)
{
    return (lw_buffer_type){lw_element_set_of(element), false};
}

bool lw_has_one_element(lw_buffer_type type)
{
    return __builtin_popcount(type.types) == 1;
}

static const char *spell_type(lw_arena *arena, lw_buffer_type type)
{
    lw_text text = {.arena = arena};
    lw_text_put(&text, type.structured ? "structures of " : "");
    for (lw_element_set rest = type.types; rest; rest &= rest - 1) {
        if (rest != type.types)
            lw_text_put(&text, rest & (rest - 1) ? ", " : " and ");
        lw_text_put(&text, lw_element_name(arena, lw_element_in(rest)));
    }
    return lw_text_string(&text);
}

static bool convert_value(lw_binder *b, const char *name, lw_element from, lw_element to,
                          uint64_t *bits)
{
    uint64_t value = *bits;
    return lw_element_convert(from, to, value, bits) ||
           LW_FAIL(b->problem, LW_BAD_USAGE,
                   "%s holds %s, and cannot hold the %s value %.17g that it was given", name,
                   lw_element_name(b->arena, to), lw_element_name(b->arena, from),
                   lw_element_value(from, value));
}

static bool convert_file(lw_binder *b, const char *name, lw_element to,
                         lw_buffer_contents *contents)
{
    lw_element from = contents->fill.element;
    uint64_t count = lw_shape_count(&contents->shape);
    uint8_t *data =
        to.bytes <= from.bytes ? contents->data : lw_alloc(b->arena, count + 1, to.bytes);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, contents->data + i * from.bytes, from.bytes);
        if (!convert_value(b, name, from, to, &bits))
            return false;
        memcpy(data + i * to.bytes, &bits, to.bytes);
    }
    contents->data = data;
    return true;
}

// Generated values are converted as they are made, so this only checks that the extremes fit.
static bool check_fill(lw_binder *b, const char *name, lw_element to,
                       const lw_buffer_contents *contents)
{
    const lw_fill_pattern *fill = &contents->fill;
    lw_element from = fill->element;
    for (uint32_t i = 0; i < fill->list.count; i++)
        if (!convert_value(b, name, from, to, &(uint64_t){fill->list.items[i]}))
            return false;
    if (fill->kind == LW_FILL_IOTA) {
        double last = (double)LW_MAX(lw_shape_count(&contents->shape), 1) - 1;
        return convert_value(b, name, from, to, &(uint64_t){lw_element_bits(from, last)});
    }
    if (fill->kind == LW_FILL_LIST)
        return true;
    if (lw_element_is_real(from) && !lw_element_is_real(to))
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s holds %s, so it cannot be filled with random %s values; write "
                       "`" LW_BYTES_PREFIX "` before the value if their bits are meant",
                       name, lw_element_name(b->arena, to), lw_element_name(b->arena, from));
    double top = lw_element_is_real(from) ? fill->high : fmax(ceil(fill->high) - 1, fill->low);
    return convert_value(b, name, from, to, &(uint64_t){lw_element_bits(from, fill->low)}) &&
           convert_value(b, name, from, to, &(uint64_t){lw_element_bits(from, top)});
}

bool lw_convert_buffer(lw_binder *b, const char *name, lw_element to, lw_buffer_contents *contents)
{
    lw_element from = contents->fill.element;
    if (lw_elements_equal(from, to))
        return true;
    if (contents->data ? !convert_file(b, name, to, contents)
                       : !contents->made_up && !check_fill(b, name, to, contents))
        return false;
    if (!contents->made_up)
        contents->fill.written = from;
    contents->fill.element = to;
    lw_assume(b, "%s holds %s, so the %s values that it was given were converted", name,
              lw_element_name(b->arena, to), lw_element_name(b->arena, from));
    return true;
}

static bool is_all_zeros(const lw_buffer_contents *contents)
{
    if (!contents->data)
        return contents->fill.kind == LW_FILL_LIST && contents->fill.list.count == 1 &&
               !contents->fill.list.items[0];
    uint64_t size = lw_shape_count(&contents->shape) * contents->fill.element.bytes;
    return !size || (!*contents->data && memcmp(contents->data, contents->data + 1, size - 1) == 0);
}

static bool refuse(lw_binder *b, const char *name, lw_buffer_type type,
                   const lw_buffer_contents *contents)
{
    return LW_FAIL(b->problem, LW_BAD_USAGE,
                   "%s holds %s, and %s holds %s\n%s`" LW_BYTES_PREFIX
                   "` before the value if its bytes are meant",
                   name, spell_type(b->arena, type), contents->data ? "its file" : "its value",
                   lw_element_name(b->arena, contents->fill.element),
                   lw_has_one_element(type) ? "convert the array with `astype`, or write "
                                            : "write ");
}

static bool take_bits(lw_binder *b, const char *name, lw_buffer_type type,
                      const lw_buffer_contents *contents)
{
    if (!is_all_zeros(contents))
        lw_assume(b, "%s holds %s, and was given the bytes of %s values", name,
                  spell_type(b->arena, type), lw_element_name(b->arena, contents->fill.element));
    return true;
}

// A structure of several types, or a binding that the shader declares with several.
static bool fit_mixture(lw_binder *b, const char *name, lw_buffer_type type,
                        const lw_buffer_contents *contents)
{
    lw_element has = contents->fill.element;
    bool is_member = type.types & lw_element_set_of(has), only_integers = true;
    for (lw_element_set rest = type.types; rest; rest &= rest - 1)
        only_integers &=
            !lw_element_is_real(lw_element_in(rest)) && lw_element_in(rest).bytes == has.bytes;
    if ((is_member && !type.structured) || (only_integers && !lw_element_is_real(has)))
        return true;
    // A file of floats would give a structure's integers the bits of floats.
    if (is_all_zeros(contents) || (is_member && !contents->data))
        return take_bits(b, name, type, contents);
    return refuse(b, name, type, contents);
}

bool lw_fit_buffer(lw_binder *b, const char *name, lw_buffer_type type,
                   lw_buffer_contents *contents)
{
    lw_element has = contents->fill.element;
    if (contents->as_bytes || !type.types || type.types == lw_element_set_of(has))
        return true;
    if ((type.structured || !lw_has_one_element(type)) && has.kind == 'u' &&
        (has.bytes == 1 || has.bytes == 4))
        return true;
    if (!lw_has_one_element(type))
        return fit_mixture(b, name, type, contents);

    lw_element wanted = lw_element_in(type.types);
    // C's `char` is used for bytes of either sign.
    if (wanted.bytes == 1 && has.bytes == 1 && has.kind == 'u')
        return true;
    // NumPy has no bfloat16, so a file holds its bits.
    if (contents->data && wanted.kind == 'b' && has.kind == 'u' && has.bytes == 2) {
        contents->fill.element = wanted;
        return true;
    }
    // Unsigned integers are how the exact bits of floats are written.
    bool may_be_bits = has.kind == 'u' && lw_element_is_real(wanted);
    if (may_be_bits && !contents->data && contents->fill.kind == LW_FILL_LIST)
        return take_bits(b, name, type, contents);
    may_be_bits |=
        (has.kind == 'u' && has.bytes == 1) ||
        (lw_element_is_real(has) && !lw_element_is_real(wanted) && !is_all_zeros(contents));
    return contents->data && may_be_bits ? refuse(b, name, type, contents)
                                         : lw_convert_buffer(b, name, wanted, contents);
}

// The widths of the floats that the kernel computes with, ORed together: each is a power of two.
static uint32_t float_widths_read(const lw_module *module)
{
    uint32_t widths = 0;
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const lw_function *function = &module->functions.items[i];
        if (!function->blocks.count)
            continue;
        for (const lw_op *op = lw_function_ops(module, function, false);
             op < lw_function_ops(module, function, true); op++) {
            bool has_combiner = op->method == LW_METHOD_APPLY || op->method == LW_METHOD_COMBINE;
            if (op->source_count && lw_opcodes[has_combiner ? op->combiner : op->opcode].real)
                widths |= lw_operand_width(module, function,
                                           lw_op_sources(module, op)[op->source_count - 1]);
        }
    }
    return widths;
}

bool lw_check_untyped_file(lw_binder *b, const char *name, const lw_buffer_contents *contents)
{
    if (!contents->data || contents->as_bytes)
        return true;
    // Doubles are NumPy's default, so they are the usual mistake.
    if (lw_elements_equal(contents->fill.element, (lw_element){'f', 8}) &&
        !is_all_zeros(contents)) {
        uint32_t widths = float_widths_read(b->unit->module);
        if (widths & (16 | 32) && !(widths & 64))
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "the file for %s holds f64, and the kernel computes only with narrower "
                           "floats\nconvert the array with `astype`, or write `" LW_BYTES_PREFIX
                           "` before the value if its bytes are meant",
                           name);
    }
    lw_assume(b, "the type of %s is not known, so it has the bytes of its file", name);
    return true;
}
