// The table of instructions, and the test of whether an instruction fits one of its rows.

#include "isa/sass/reader.h"

#include <string.h>

// The classes of operands that rows are written in. An operand fits a class that has all its
// traits.
enum {
    NOTHING = 0, // ends the list
    OPTIONAL = SASS_TRAITS_END,
    TWO_NUMBERS = SASS_SWIZZLE, // a constant for a pair of halves is written as two operands
    ANYTHING = SASS_IS_FOREIGN, // stands for all the operands that are left

    ZERO = SASS_IS_ZERO,
    REG = SASS_IS_REGISTER | ZERO,
    ALWAYS = SASS_IS_TRUE, // as a destination, PT discards the result
    NEVER = SASS_IS_FALSE,
    PRED = SASS_IS_PREDICATE | ALWAYS,
    TEST = PRED | NEVER | SASS_NOT,
    NUMBER = SASS_IS_INTEGER,
    CONSTANT = SASS_IS_CONSTANT,
    INDEXED = SASS_INDEXED,
    WORD = SASS_IS_WORD,
    LABEL = SASS_IS_SYMBOL | NUMBER | WORD,
    VALUE = REG | NUMBER | CONSTANT | SASS_IS_SYMBOL,
    INVERTED = SASS_COMPLEMENT,
    BITS = VALUE | INVERTED,
    TERM = VALUE | SASS_MINUS,
    FLOAT = TERM | SASS_IS_REAL | SASS_ABSOLUTE,
    FLOATS = FLOAT | SASS_FLOAT_PAIR | SASS_SINGLE,
    HALVES = FLOAT | SASS_SWIZZLE,
    SINGLE = SASS_SINGLE,
    HALF = SASS_HALF,
    BYTE = SASS_BYTE,
    MERGED = VALUE | SASS_IS_REAL | HALF, // the bits that a conversion puts above its results
    LOW_BITS = SASS_LOW_BITS,
    INPUT = TEST | VALUE | SASS_SIGN,
    FRAGMENT = REG | SASS_MINUS | SASS_ABSOLUTE,
    ROWS = REG | SASS_ROW_MAJOR,
    COLUMNS = REG | SASS_COLUMN_MAJOR,
    DESCRIBED = SASS_DESCRIBED,
    NEAR = SASS_IS_ADDRESS | SASS_SCALED,           // of 32 bits
    FAR = SASS_IS_ADDRESS | SASS_SIZED | DESCRIBED, // of 64 bits
    POLICY = SASS_IS_ADDRESS | DESCRIBED,
    MATRIX = SASS_IS_ADDRESS | SASS_IS_MATRIX,
};

#define OPT(class) ((class) | OPTIONAL)

static const sass_row rows[] = {
#define SASS(mnemonic, lowering, argument, class, modifiers, ...)                                  \
    {mnemonic, sass_lower_##lowering, argument, LW_TIMING_##class, modifiers, {__VA_ARGS__}},
#define FLOW(mnemonic, flow, modifiers, ...)                                                       \
    {mnemonic, NULL, SASS_##flow, LW_TIMING_CONTROL, modifiers, {__VA_ARGS__}},
#include "isa/sass/opcodes.def"
};

static int compare(lw_bytes text, const char *mnemonic)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != mnemonic[i])
            return text.data[i] - mnemonic[i];
    return -mnemonic[text.size];
}

static const sass_row *search(lw_bytes mnemonic)
{
    size_t low = 0, high = LW_COUNT(rows);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare(mnemonic, rows[middle].mnemonic) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < LW_COUNT(rows) && !compare(mnemonic, rows[low].mnemonic) ? &rows[low] : NULL;
}

const sass_row *sass_find_row(lw_bytes mnemonic)
{
    const sass_row *row = search(mnemonic);
    if (row || mnemonic.size < 2 || *mnemonic.data != 'U')
        return row;
    row = search((lw_bytes){mnemonic.data + 1, mnemonic.size - 1});
    return row && row->lower ? row : NULL;
}

sass_flow sass_flow_of(const sass_row *row)
{
    return row && !row->lower ? row->argument : SASS_NEXT;
}

enum {
    MOST_MODIFIERS = 16
};

typedef struct modifier_list {
    lw_bytes items[MOST_MODIFIERS];
    uint32_t count;
} modifier_list;

// False if there are too many.
static bool split_modifiers(lw_bytes text, modifier_list *list)
{
    list->count = 0;
    for (size_t at = 0; at < text.size; list->count++) {
        if (list->count == MOST_MODIFIERS)
            return false;
        size_t start = ++at;
        while (at < text.size && text.data[at] != '.')
            at++;
        list->items[list->count] = (lw_bytes){text.data + start, at - start};
    }
    return true;
}

// A choice that ends in # stands for any modifier that starts like it.
static bool is_choice(lw_bytes modifier, lw_bytes choice)
{
    bool is_prefix = choice.size && choice.data[choice.size - 1] == '#';
    return (is_prefix ? modifier.size >= choice.size : modifier.size == choice.size) &&
           !memcmp(modifier.data, choice.data, choice.size - is_prefix);
}

// Removes the first modifier that is among the choices of the group at `*pattern`, and moves past
// the group. False if the group needs a modifier and finds none.
static bool take_group(const char **pattern, modifier_list *left)
{
    const char *at = *pattern;
    bool satisfied = *at == '[', taken = false;
    for (at += satisfied; *at && *at != ' '; at += *at == '|' || *at == ']') {
        if (taken || !left->count) {
            at += strcspn(at, " "); // the other choices cannot match
            break;
        }
        const char *choice = at;
        while (*at && *at != '|' && *at != ']' && *at != ' ')
            at++;
        for (uint32_t i = 0; i < left->count && !taken; i++) {
            taken = is_choice(left->items[i], (lw_bytes){choice, (size_t)(at - choice)});
            if (taken)
                left->items[i] = left->items[--left->count];
        }
    }
    *pattern = at + (*at == ' ');
    return satisfied || taken;
}

static bool modifiers_fit(const char *pattern, const sass_instruction *in)
{
    modifier_list left;
    if (!split_modifiers(in->modifiers, &left))
        return false;
    while (*pattern && *pattern != '*')
        if (!take_group(&pattern, &left))
            return false;
    return *pattern == '*' || !left.count;
}

static bool operands_fit(const uint32_t *class, const sass_operand *next, const sass_operand *end)
{
    if (*class == NOTHING || *class == ANYTHING)
        return *class == ANYTHING || next == end;
    bool fits = next < end && !(next->traits & ~*class);
    const sass_operand *after = next + fits;
    if (fits && *class & TWO_NUMBERS && next->kind == SASS_NUMBER) {
        fits = after < end && after->kind == SASS_NUMBER && !(after->traits & ~*class);
        after += fits;
    }
    return (fits && operands_fit(class + 1, after, end)) ||
           (*class & OPTIONAL && operands_fit(class + 1, next, end));
}

const sass_row *sass_fitting_row(const sass_instruction *in)
{
    for (const sass_row *row = in->row; row && row < rows + LW_COUNT(rows); row++) {
        if (row != in->row && strcmp(row->mnemonic, in->row->mnemonic) != 0)
            break;
        if (operands_fit(row->operands, in->operands, in->operands + in->count) &&
            modifiers_fit(row->modifiers, in))
            return row;
    }
    return NULL;
}
