// Takes the text of one instruction apart: `@!P0 LDG.E.64 R2, desc[UR4][R6.64+0x10]`.

#include "isa/sass/reader.h"

#include <stdlib.h>
#include <string.h>

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_capital(char c)
{
    return c >= 'A' && c <= 'Z';
}

bool sass_text_is(lw_bytes text, const char *word)
{
    return text.size && *text.data == *word && strncmp(text.data, word, text.size) == 0 &&
           !word[text.size];
}

static lw_bytes mnemonic_of(const char *text)
{
    if (*text == '@') {
        text += strcspn(text, " ");
        text += *text == ' ';
    }
    size_t size = 0;
    while (is_capital(text[size]) || (size && (is_digit(text[size]) || text[size] == '_')))
        size++;
    return (lw_bytes){text, size};
}

bool sass_is_instruction(const char *text)
{
    lw_bytes mnemonic = mnemonic_of(text);
    return mnemonic.size >= 2 && strchr(". ", mnemonic.data[mnemonic.size]);
}

const sass_row *sass_row_of(const char *text)
{
    return sass_find_row(mnemonic_of(text));
}

bool sass_may_branch(const char *text)
{
    lw_bytes mnemonic = mnemonic_of(text);
    return strchr("BCEJKR", *mnemonic.data) && sass_flow_of(sass_find_row(mnemonic)) != SASS_NEXT;
}

const char *sass_restore_case(lw_arena *arena, const char *text)
{
    static const char *const small[][2] = {
        {"0X", "0x"}, {"C[", "c["}, {"DESc[", "desc["}, {".REUSE", ".reuse"}};
    if (sass_is_instruction(text))
        return text;
    char *capitals = lw_strdup(arena, text);
    for (char *at = capitals; *at && *at != '`' && (*at != '.' || at == capitals || at[-1] != ' ');
         at++)
        *at = (char)(*at >= 'a' && *at <= 'z' ? *at - 0x20 : *at);
    if (!sass_row_of(capitals))
        return text;
    text = capitals;
    for (size_t i = 0; i < LW_COUNT(small); i++)
        text = lw_replace(arena, text, small[i][0], small[i][1]);
    return text;
}

static const char *read_register(const char *at, sass_kind *kind, uint8_t *number)
{
    bool uniform = *at == 'U';
    at += uniform;
    if (*at != 'R' && *at != 'P')
        return NULL;
    bool predicate = *at++ == 'P';
    uint32_t value = 0;
    if (*at == (predicate ? 'T' : 'Z')) {
        value = SASS_ZERO;
        at++;
    } else if (!is_digit(*at)) {
        return NULL;
    }
    for (; is_digit(*at) && value < SASS_ZERO; at++)
        value = value * 10 + (uint32_t)(*at - '0');
    if (value > SASS_ZERO || is_digit(*at) || is_capital(*at))
        return NULL;
    *kind = (sass_kind)((predicate ? SASS_PREDICATE : SASS_REGISTER) + uniform);
    *number = (uint8_t)value;
    return at;
}

// What a suffix says is either its trait alone, or also the fields that its row sets.
static void apply_suffix(lw_bytes text, sass_operand *operand)
{
    static const struct {
        const char *text;
        sass_operand says;
    } suffixes[] = {
        {"reuse", {.reuse = true}},
        {"64", {.traits = SASS_SIZED}},
        {"U32", {.traits = SASS_SIZED, .narrow = true}},
        {"X4", {.traits = SASS_SCALED, .scale = 4}},
        {"X8", {.traits = SASS_SCALED, .scale = 8}},
        {"X16", {.traits = SASS_SCALED, .scale = 16}},
        {"H0_H0", {.traits = SASS_SWIZZLE, .high_is_low = true}},
        {"H1_H1", {.traits = SASS_SWIZZLE, .low_is_high = true}},
        {"H1_H0", {.traits = SASS_SWIZZLE}},
        {"H0_NH1",
         {.traits = SASS_SWIZZLE, .high_is_low = true, .low_is_high = true, .low_negated = true}},
        {"H0", {.traits = SASS_HALF}},
        {"H1", {.traits = SASS_HALF, .byte = 2}},
        {"B0", {.traits = SASS_BYTE}},
        {"B1", {.traits = SASS_BYTE, .byte = 1}},
        {"B2", {.traits = SASS_BYTE, .byte = 2}},
        {"B3", {.traits = SASS_BYTE, .byte = 3}},
        {"F32", {.traits = SASS_SINGLE, .high_is_low = true}},
        {"F32x2", {.traits = SASS_FLOAT_PAIR}},
        {"HI_LO", {.traits = SASS_FLOAT_PAIR}},
        {"LO_HI", {.traits = SASS_FLOAT_PAIR, .high_is_low = true, .low_is_high = true}},
        {"NP", {.traits = SASS_FLOAT_PAIR, .high_negated = true}},
        {"24", {.traits = SASS_LOW_BITS}},
        {"28", {.traits = SASS_LOW_BITS}},
        {"SIGN", {.traits = SASS_SIGN}},
        {"ROW", {.traits = SASS_ROW_MAJOR}},
        {"COL", {.traits = SASS_COLUMN_MAJOR}},
        {"negA", {.traits = SASS_IS_MATRIX, .matrix_modes = LW_NEGATES_PRODUCT}},
        {"negB", {.traits = SASS_IS_MATRIX, .matrix_modes = LW_NEGATES_PRODUCT}},
        {"tnspA", {.traits = SASS_IS_MATRIX, .matrix_modes = LW_TRANSPOSES_A}},
        {"tnspB", {.traits = SASS_IS_MATRIX, .matrix_modes = LW_TRANSPOSES_B}},
        // A collector only saves reading a matrix again.
        {"A_KEEP", {.traits = SASS_IS_MATRIX}},
        {"A_REUSE", {.traits = SASS_IS_MATRIX}},
        {"B_KEEP", {.traits = SASS_IS_MATRIX}},
        {"B_REUSE", {.traits = SASS_IS_MATRIX}},
        {"BUFFER1", {.traits = SASS_IS_MATRIX}},
        {"BUFFER2", {.traits = SASS_IS_MATRIX}},
        {"BUFFER3", {.traits = SASS_IS_MATRIX}},
    };
    for (size_t i = 0; i < LW_COUNT(suffixes); i++) {
        if (!sass_text_is(text, suffixes[i].text))
            continue;
        const sass_operand *says = &suffixes[i].says;
        operand->traits |= says->traits;
        operand->scale = LW_MAX(operand->scale, says->scale);
        operand->byte |= says->byte;
        operand->matrix_modes ^= says->matrix_modes; // two negations cancel
        operand->reuse |= says->reuse;
        operand->narrow |= says->narrow;
        operand->low_is_high |= says->low_is_high;
        operand->high_is_low |= says->high_is_low;
        operand->low_negated |= says->low_negated;
        operand->high_negated |= says->high_negated;
        return;
    }
    operand->traits |= SASS_IS_FOREIGN;
}

static const char *read_suffixes(const char *at, sass_operand *operand)
{
    while (*at == '.') {
        const char *start = ++at;
        while (is_digit(*at) || is_capital(*at) || (*at >= 'a' && *at <= 'z') || *at == '_')
            at++;
        apply_suffix((lw_bytes){start, (size_t)(at - start)}, operand);
    }
    return at;
}

// `(name), `((name + 0xc)) or 32@lo(name). A label may also stand bare.
static const char *read_symbol(const char *at, sass_operand *operand)
{
    const char *name = *at == '.' ? at : at + strcspn(at, "(");
    size_t depth = strspn(name, "(");
    operand->symbol = (lw_bytes){name + depth, strcspn(name + depth, " ),]")};
    at = operand->symbol.data + operand->symbol.size;
    if (lw_starts_with(at, " + 0x"))
        operand->value += (int32_t)strtoul(at + 3, NULL, 16);
    for (; depth && *at; at++)
        depth = depth + (*at == '(') - (*at == ')');
    return at;
}

static bool starts_symbol(const char *at)
{
    return *at == '`' || (*at == '.' && at[1] == 'L') ||
           (at[0] == '3' && at[1] == '2' && at[2] == '@');
}

// The terms between brackets. Returns what follows them.
static const char *read_address(const char *at, sass_operand *operand)
{
    operand->number = operand->uniform = SASS_ZERO;
    operand->value = 0;
    for (at++; *at && *at != ']';) {
        sass_kind kind = SASS_ABSENT;
        uint8_t number = 0;
        const char *after = read_register(at, &kind, &number);
        char *end = NULL;
        if (after && (kind == SASS_REGISTER || kind == SASS_UNIFORM_REGISTER)) {
            uint8_t *place = kind == SASS_REGISTER ? &operand->number : &operand->uniform;
            operand->traits |= *place == SASS_ZERO ? 0 : SASS_IS_FOREIGN;
            *place = number;
            operand->has_base_register = true;
            at = read_suffixes(after, operand);
        } else if (starts_symbol(at)) {
            at = read_symbol(at, operand);
        } else if (is_digit(*at) || (*at == '-' && is_digit(at[1]))) {
            operand->value += (int32_t)strtoll(at, &end, 0);
            at = end;
        } else {
            operand->kind = *at == '+' || *at == ' ' ? operand->kind : SASS_WORD;
            at++;
        }
    }
    operand->kind = *at ? operand->kind : SASS_WORD;
    return at + (*at == ']');
}

static const char *read_brackets(const char *at, sass_operand *operand)
{
    operand->kind = *at == 'c' ? SASS_CONSTANT : SASS_MEMORY;
    operand->bank = LW_NONE;
    if (lw_starts_with(at, "desc["))
        operand->traits |= SASS_DESCRIBED;
    else if (lw_starts_with(at, "gdesc[") || lw_starts_with(at, "idesc[") ||
             lw_starts_with(at, "tmem["))
        operand->traits |= SASS_IS_MATRIX;
    else if (*at != '[' && !lw_starts_with(at, "c["))
        operand->traits |= SASS_IS_FOREIGN;
    at = read_address(at + strcspn(at, "["), operand);
    at += at[0] == ' ' && at[1] == '[';
    if (*at != '[')
        return at;
    // The first pair held a bank, or a descriptor that only gives the cache a policy.
    operand->bank = operand->uniform == SASS_ZERO ? (uint32_t)operand->value : LW_NONE;
    return read_address(at, operand);
}

static const char *read_body(const char *at, sass_operand *operand)
{
    const char *after = read_register(at, &operand->kind, &operand->number);
    if (after)
        return after;
    if (starts_symbol(at)) {
        operand->kind = SASS_SYMBOL;
        return read_symbol(at, operand);
    }
    size_t size = strcspn(at, "[, |");
    if (at[size] == '[')
        return read_brackets(at, operand);
    if (is_digit(*at) && size > 3 && lw_starts_with(at + size - 3, ".H"))
        size -= 3; // a number, too, can have a half chosen
    char *end = NULL;
    operand->hexadecimal = at[0] == '0' && at[1] == 'x';
    bool number = is_digit(*at) || (size == 3 && lw_starts_with(at, "INF")) ||
                  (size == 4 && lw_starts_with(at + 1, "NAN"));
    if (number)
        operand->value = (int64_t)strtoull(at, &end, operand->hexadecimal ? 16 : 10);
    if (number && end != at + size) {
        // What is not an integer must be a whole float. A texture's 2D is neither.
        number = !is_digit(*at) || (!operand->hexadecimal && strspn(at, "0123456789.e+-") >= size);
        operand->traits |= number ? SASS_IS_REAL : 0;
    }
    operand->kind = number ? SASS_NUMBER : SASS_WORD;
    return at + size;
}

// Adds the trait that says what an operand is. `!PT` and a negative number have no decoration.
static void classify(sass_operand *operand)
{
    bool fixed = operand->number == SASS_ZERO;
    switch (operand->kind) {
    case SASS_REGISTER:
    case SASS_UNIFORM_REGISTER:
        operand->traits |= fixed ? SASS_IS_ZERO : SASS_IS_REGISTER;
        break;
    case SASS_PREDICATE:
    case SASS_UNIFORM_PREDICATE:
        if (fixed && operand->traits == SASS_NOT)
            operand->traits = SASS_IS_FALSE;
        else
            operand->traits |= fixed ? SASS_IS_TRUE : SASS_IS_PREDICATE;
        break;
    case SASS_NUMBER:
        operand->traits &= ~(uint32_t)SASS_MINUS;
        operand->traits |= operand->traits & SASS_IS_REAL ? 0 : SASS_IS_INTEGER;
        operand->traits |= operand->absolute ? SASS_IS_FOREIGN : 0;
        break;
    case SASS_CONSTANT:
        operand->traits |= SASS_IS_CONSTANT;
        operand->traits |= fixed && operand->uniform == SASS_ZERO ? 0 : SASS_INDEXED;
        break;
    case SASS_MEMORY:
        operand->traits |= SASS_IS_ADDRESS;
        break;
    default:
        operand->traits |= operand->kind == SASS_SYMBOL ? SASS_IS_SYMBOL : SASS_IS_WORD;
    }
    if (operand->traits & SASS_NOT && !sass_is_predicate(operand))
        operand->traits |= SASS_IS_FOREIGN;
}

static const char *read_operand(const char *at, sass_operand *operand)
{
    *operand = (sass_operand){.scale = 1};
    for (; *at == '-' || *at == '+' || *at == '~' || *at == '!' || *at == '|'; at++) {
        operand->negated |= *at == '-';
        operand->inverted |= *at == '~' || *at == '!';
        operand->absolute |= *at == '|';
        operand->traits |= (*at == '~' ? SASS_COMPLEMENT : 0) | (*at == '!' ? SASS_NOT : 0);
    }
    operand->traits |=
        (operand->negated ? SASS_MINUS : 0) | (operand->absolute ? SASS_ABSOLUTE : 0);
    const char *end = read_body(at, operand);
    operand->text = (lw_bytes){at, (size_t)(end - at)};
    end = read_suffixes(end, operand);
    end = *end == '|' ? read_suffixes(end + 1, operand) : end;
    classify(operand);
    return end;
}

void sass_decode(const lw_sass_listing_insn *listed, sass_instruction *in)
{
    in->listed = listed;
    in->guard.kind = SASS_ABSENT;
    if (*listed->text == '@')
        read_operand(listed->text + 1, &in->guard);
    in->mnemonic = mnemonic_of(listed->text);
    in->row = sass_find_row(in->mnemonic);
    const char *at = in->mnemonic.data + in->mnemonic.size;
    in->modifiers = (lw_bytes){at, 0};
    while (*at && *at != ' ')
        at++;
    in->modifiers.size = (size_t)(at - in->modifiers.data);
    for (in->count = 0; in->count < SASS_MOST_OPERANDS; in->count++) {
        while (*at == ' ' || *at == ',')
            at++;
        // nvdisasm can follow the operands with scheduling hints such as `&wr=0x0 ?WAIT1`.
        if (!*at || *at == '&' || *at == '?')
            break;
        at = read_operand(at, &in->operands[in->count]);
    }
}

bool sass_has(const sass_instruction *in, const char *modifier)
{
    const char *end = in->modifiers.data + in->modifiers.size;
    for (const char *at = in->modifiers.data; at < end;) {
        const char *wanted = modifier;
        for (at++; at < end && *at == *wanted; at++)
            wanted++;
        if (!*wanted && (at == end || *at == '.'))
            return true;
        while (at < end && *at != '.')
            at++;
    }
    return false;
}

uint32_t sass_which(const sass_instruction *in, const char *const *choices)
{
    for (uint32_t i = 0; in->modifiers.size && choices[i]; i++)
        if (sass_has(in, choices[i]))
            return i;
    return LW_NONE;
}
