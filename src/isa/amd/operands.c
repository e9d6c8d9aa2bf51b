// Splits an instruction's text into its mnemonic, its operands and its modifiers.

#include "isa/amd/reader.h"

#include "base/real.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

// `v3`, `s[4:7]` or `v1.h`.
static amd_kind read_numbered(const char *text, amd_operand *operand)
{
    static const struct {
        const char *prefix;
        uint32_t first, count;
    } files[] = {{"s", 0, AMD_VCC},
                 {"v", AMD_VGPR, LW_AMD_MOST_VGPRS},
                 {"a", AMD_AGPR, 256},
                 {"ttmp", AMD_TTMP, 16}};
    for (size_t i = 0; i < LW_COUNT(files); i++) {
        if (!lw_starts_with(text, files[i].prefix))
            continue;
        const char *at = text + strlen(files[i].prefix);
        bool range = *at == '[';
        if (!strspn(at + range, DIGITS) && !range)
            continue;
        char *end = NULL;
        unsigned long first = strtoul(at + range, &end, 10),
                      last = range && *end == ':' ? strtoul(end + 1, &end, 10) : first;
        bool half = lw_equal(end, ".l") || lw_equal(end, ".h");
        if (!range && *end && !half)
            return AMD_SYMBOL;
        if (last < first || last >= files[i].count || last - first >= AMD_MOST_WORDS / 2 ||
            (range && (!lw_equal(end, "]") || !strspn(at + 1, DIGITS))))
            return AMD_UNREADABLE;
        operand->first = files[i].first + (uint32_t)first;
        operand->count = (uint32_t)(last - first + 1);
        operand->size = half ? 16 : 0;
        operand->shift = lw_equal(end, ".h") ? 16 : 0;
        return AMD_REGISTER;
    }
    return AMD_SYMBOL;
}

static bool read_named(const char *name, amd_operand *operand)
{
    static const struct {
        const char *names;
        uint32_t first, count;
    } named[] = {
        {"vcc", AMD_VCC, 2},
        {"vcc_lo", AMD_VCC, 1},
        {"vcc_hi", AMD_VCC + 1, 1},
        {"exec", AMD_EXEC, 2},
        {"exec_lo", AMD_EXEC, 1},
        {"exec_hi", AMD_EXEC + 1, 1},
        {"m0", AMD_M0, 1},
        {"null", AMD_NULL, 1},
        {"scc src_scc", AMD_SCC, 1},
        {"flat_scratch xnack_mask src_shared_base src_shared_limit src_private_base "
         "src_private_limit src_flat_scratch_base_lo tba tma",
         AMD_SPECIAL, 2},
        {"flat_scratch_lo flat_scratch_hi xnack_mask_lo xnack_mask_hi tba_lo tba_hi tma_lo tma_hi "
         "src_flat_scratch_base_hi",
         AMD_SPECIAL, 1}};
    for (size_t i = 0; i < LW_COUNT(named); i++) {
        operand->first = named[i].first;
        operand->count = named[i].count;
        if (lw_is_one_of(name, named[i].names))
            return true;
    }
    operand->first = operand->count = 0;
    return false;
}

// Takes `before` and `after` off the ends of the text, if it has both.
static bool unwrap(char **text, const char *before, const char *after)
{
    if (strlen(*text) <= strlen(before) + strlen(after) || !lw_starts_with(*text, before) ||
        !lw_ends_with_any_case(*text, after))
        return false;
    (*text)[strlen(*text) - strlen(after)] = 0;
    *text += strlen(before);
    return true;
}

static bool is_number(const char *text)
{
    return strspn(text + (*text == '-'), DIGITS) > 0;
}

static amd_kind read_literal(const char *text, amd_operand *operand)
{
    char *end = NULL;
    operand->bits = strtoull(text, &end, 0);
    operand->is_real = *end == '.';
    if (operand->is_real)
        operand->bits = lw_real_bits(strtod(text, &end), 32);
    return *end ? AMD_UNREADABLE : AMD_LITERAL;
}

static amd_operand read_operand(lw_arena *arena, const char *word)
{
    amd_operand operand = {.text = word};
    char *text = lw_strdup(arena, word);
    operand.negated = !is_number(text) && (unwrap(&text, "-", "") || unwrap(&text, "neg(", ")"));
    operand.absolute = unwrap(&text, "|", "|") || unwrap(&text, "abs(", ")");
    operand.sign_extends = unwrap(&text, "sext(", ")");
    if (!unwrap(&text, "lit(", ")"))
        unwrap(&text, "lit64(", ")");
    if (is_number(text))
        operand.kind = read_literal(text, &operand);
    else if (read_named(text, &operand))
        operand.kind = AMD_REGISTER;
    else if (lw_starts_with(text, "src_") || lw_is_one_of(text, "lds_direct vccz execz"))
        operand.kind = strchr(text, '@') ? AMD_SYMBOL : AMD_UNREADABLE;
    else
        operand.kind = lw_equal(text, "off") ? AMD_ABSENT : read_numbered(text, &operand);
    return operand;
}

// A word ends at a space or a comma outside brackets, or at the end of the list that it is in.
static size_t word_size(const char *text)
{
    size_t size = 0;
    for (int depth = 0; text[size] && (depth > 0 || !strchr(", ]", text[size])); size++)
        depth += (strchr("([", text[size]) != NULL) - (strchr(")]", text[size]) != NULL);
    return size;
}

// An operand comes first or after a comma, and any other word is a modifier. A list of addresses in
// brackets is that many operands. An export has no comma after its target.
static bool read_operands(lw_arena *arena, const char *at, amd_instruction *in)
{
    amd_operand operands[AMD_MOST_OPERANDS];
    bool has_operands = !lw_is_one_of(in->mnemonic, "s_waitcnt buffer_inv buffer_wbl2"),
         expected = has_operands, fits = true;
    while (*(at += strspn(at, " []"))) {
        size_t size = word_size(at);
        if (*at == ',') {
            expected = has_operands;
            at++;
            continue;
        }
        const char *word = lw_strndup(arena, at, size);
        if (!expected || (strchr(word, ':') && strcspn(word, ":") < strcspn(word, "[")))
            LW_PUSH(arena, in->modifiers, word);
        else if (in->count < AMD_MOST_OPERANDS)
            operands[in->count++] = read_operand(arena, word);
        else
            fits = false;
        expected = in->count == 1 && lw_is_one_of(in->mnemonic, "exp export");
        at += size;
    }
    in->operands = LW_NEW(arena, amd_operand, in->count + 4);
    memcpy(in->operands, operands, in->count * sizeof *operands);
    return fits;
}

// A type is a part such as `u32` or `bf16`. The stem is what comes before the first one.
static void read_mnemonic(lw_arena *arena, char *name, amd_instruction *in)
{
    for (char *last = NULL; lw_starts_with(name, "v_") && (last = strrchr(name, '_')) &&
                            lw_is_one_of(last + 1, "e32 e64 dpp sdwa");
         *last = 0)
        in->dpp |= lw_equal(last + 1, "dpp");
    in->mnemonic = name;
    in->vector = !lw_starts_with(name, "s_");
    char *stem = lw_strdup(arena, name);
    if (!unwrap(&stem, "v_dual_", "") && !unwrap(&stem, "v_", ""))
        unwrap(&stem, "s_", "");
    in->stem = stem;
    for (char *at = stem; (at = strchr(at, '_')); at++) {
        size_t letters = strspn(at + 1, "biufp"), digits = strspn(at + 1 + letters, DIGITS);
        if (!letters || letters > 2 || at[1] == 'p' || !digits ||
            !strchr("_", at[1 + letters + digits]))
            continue;
        in->type = (char)(letters > 1 ? 'f' : at[1]);
        in->width = (uint32_t)strtoul(at + 1 + letters, NULL, 10);
        *at = 0;
        return;
    }
}

// gfx1250 reaches VGPRs from 256 on through a mode, and LLVM prints the real one in a remark after
// the operand.
static const char *with_real_registers(lw_arena *arena, const char *text)
{
    lw_text real = {.arena = arena};
    for (const char *remark = NULL, *end = NULL;
         (remark = strstr(text, " /*v")) && (end = strstr(remark + 3, "*/")); text = end + 2) {
        const char *start = remark;
        while (start > text && *start != 'v')
            start--;
        lw_text_add(&real, text, (size_t)(start - text));
        lw_text_add(&real, remark + 3, (size_t)(end - remark - 3));
    }
    lw_text_put(&real, text);
    return lw_text_string(&real);
}

bool amd_read_text(lw_arena *arena, const char *text, amd_instruction *in)
{
    text = strstr(text, "/*") ? with_real_registers(arena, text) : text;
    size_t size = strcspn(text, " ");
    read_mnemonic(arena, lw_strndup(arena, text, size), in);
    return read_operands(arena, text + size, in);
}
