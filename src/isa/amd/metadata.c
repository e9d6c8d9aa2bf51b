// What a listing says beside its instructions: the directives of a kernel descriptor, LLVM's
// remarks on each function, the code object's metadata as YAML, and what the RADV worker adds.

#include "isa/amd/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void remember(amd_parser *p, const char *symbol, const char *key, uint32_t value)
{
    if (symbol && value != LW_NONE)
        lw_map_intern_string(&p->listing.settings, lw_format(p->arena, "%s %s", key, symbol),
                             value);
}

uint32_t lw_amd_setting(const lw_amd_listing *listing, const lw_amd_function *function,
                        const char *keys, uint32_t absent)
{
    lw_arena arena = {0};
    uint32_t value = LW_NONE;
    for (; function->symbol && *keys && value == LW_NONE; keys += strspn(keys, " ")) {
        int size = (int)strcspn(keys, " ");
        value = lw_map_get_string(&listing->settings,
                                  lw_format(&arena, "%.*s %s", size, keys, function->symbol));
        keys += size;
    }
    lw_arena_free(&arena);
    return value == LW_NONE ? absent : value;
}

// A library's function has only the lines of headers. Where it has none at all, it is known by a
// name that C reserves for the implementation.
bool lw_amd_is_library_function(const lw_amd_listing *listing, const lw_amd_function *function)
{
    for (uint32_t i = function->first; i < function->end; i++) {
        const char *path = listing->instructions.items[i].path;
        if (path && !lw_is_amd_header(path))
            return false;
    }
    const char *name = function->symbol ? function->symbol : "";
    if (lw_starts_with(name, "_Z"))
        name += strspn(name, "_ZL") + strspn(name + strspn(name, "_ZL"), "0123456789");
    return (function->first < function->end &&
            listing->instructions.items[function->end - 1].path) ||
           lw_equal(name, "printf") ||
           (lw_starts_with(name, "__") && !lw_starts_with(name, LW_AMD_KERNEL_BODY_PREFIX));
}

bool lw_amd_is_kernel(const lw_amd_listing *listing, const lw_amd_function *function)
{
    bool ends = false;
    for (uint32_t i = function->first; i < function->end; i++)
        ends |= lw_starts_with(listing->instructions.items[i].text, "s_endpgm");
    return ends || lw_amd_setting(listing, function, "kernarg_size", LW_NONE) != LW_NONE;
}

static uint32_t number_in(const char *text)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 0);
    return end == text || number >= LW_NONE ? LW_NONE : (uint32_t)number;
}

// `offset size space set binding name`
static void read_resource(amd_parser *p, const char *text)
{
    uint32_t numbers[5];
    char *end = NULL;
    for (size_t i = 0; i < LW_COUNT(numbers); i++, text = end)
        numbers[i] = (uint32_t)strtoul(text, &end, 10);
    if (numbers[2] >= LW_SPACE_CONSTANT && numbers[2] < LW_SPACE_COUNT)
        LW_PUSH(p->arena, p->listing.resources,
                (lw_amd_region){text + strspn(text, " "), numbers[0], numbers[1], numbers[2],
                                numbers[3], numbers[4]});
}

// A field of `.amd_kernel_code_t`, the descriptor that Mesa's OpenCL uses, under today's name.
static void read_old_field(amd_parser *p, const char *name, const char *value)
{
    name = lw_replace(p->arena, name, "enable_sgpr_workgroup", "system_sgpr_workgroup");
    name = lw_replace(p->arena, name, "enable_vgpr", "system_vgpr");
    remember(p, p->subject, lw_replace(p->arena, name, "enable_sgpr", "user_sgpr"),
             number_in(value));
}

bool amd_read_setting(amd_parser *p, const char *line)
{
    size_t word = strcspn(line, " \t");
    const char *rest = line + word + strspn(line + word, " \t");
    if (lw_starts_with(line, ".amdhsa_kernel")) {
        p->subject = rest;
    } else if (lw_starts_with(line, ".amdhsa_")) {
        remember(p, p->subject,
                 lw_strndup(p->arena, line + strlen(".amdhsa_"), word - strlen(".amdhsa_")),
                 number_in(rest));
    } else if ((lw_starts_with(line, "enable_") || lw_starts_with(line, "user_sgpr_")) &&
               *rest == '=') {
        read_old_field(p, lw_strndup(p->arena, line, word), rest + 1);
    } else if (lw_starts_with(line, "; Resource: ")) {
        read_resource(p, line + strlen("; Resource: "));
    } else if (lw_starts_with(line, "; ") && *rest >= 'A' && *rest <= 'Z' && strstr(rest, ": ")) {
        size_t size = (size_t)(strstr(rest, ": ") - rest);
        remember(p, p->subject, lw_strndup(p->arena, rest, size), number_in(rest + size + 2));
    } else {
        return false;
    }
    return true;
}

void amd_end_metadata(amd_parser *p)
{
    lw_amd_listing *l = &p->listing;
    for (uint32_t i = 0; i < p->keys.count; i++)
        remember(p, p->described.symbol, p->keys.items[i], p->values.items[i]);
    uint32_t id =
        p->described.symbol ? lw_map_get_string(&l->function_ids, p->described.symbol) : LW_NONE;
    if (id != LW_NONE)
        l->functions.items[id].arguments = p->described.arguments;
    p->described = (lw_amd_function){0};
    p->keys.count = p->values.count = 0;
}

void amd_describe_argument(lw_amd_argument *argument, const char *key, const char *text,
                           uint32_t number)
{
    if (lw_equal(key, ".name"))
        argument->name = text;
    else if (lw_equal(key, ".type_name"))
        argument->type = text;
    else if (lw_equal(key, ".offset"))
        argument->offset = number;
    else if (lw_equal(key, ".size"))
        argument->size = number;
    else if (lw_equal(key, ".value_kind"))
        argument->hidden = text && lw_starts_with(text, "hidden");
    else if (lw_equal(key, ".address_space") && lw_equal(text, "constant"))
        argument->space = LW_SPACE_CONSTANT;
    else if (lw_equal(key, ".address_space"))
        argument->space = lw_equal(text, "local") ? LW_SPACE_SHARED : LW_SPACE_GLOBAL;
}

void amd_describe_kernel(amd_parser *p, const char *key, uint32_t number)
{
    LW_PUSH(p->arena, p->keys, key);
    LW_PUSH(p->arena, p->values, number);
}

// The YAML is always laid out alike: a list of kernels, whose keys hold scalars or lists.
bool amd_read_metadata(amd_parser *p, const char *line, size_t indent)
{
    if (lw_starts_with(line, "amdhsa.") ||
        (p->in_metadata && (lw_equal(line, "...") || lw_starts_with(line, ".end_")))) {
        amd_end_metadata(p);
        p->in_metadata = *line != '.';
        p->kernel_indent = 0;
        return true;
    }
    if (!p->in_metadata)
        return false;
    bool item = lw_starts_with(line, "- ");
    line += item ? 2 : 0;
    indent += item ? 2 : 0;
    p->kernel_indent = p->kernel_indent ? p->kernel_indent : indent;
    const char *key = lw_strndup(p->arena, line, strcspn(line, ":")), *value = line + strlen(key);
    value += strspn(value, ": ");
    value = lw_replace(p->arena, lw_replace(p->arena, value, "!str ", ""), "'", "");
    if (indent == p->kernel_indent) {
        if (item)
            amd_end_metadata(p);
        p->described.symbol = lw_equal(key, ".name") ? value : p->described.symbol;
        p->list = key;
        p->items = 0;
        amd_describe_kernel(p, key, number_in(value));
    } else if (lw_equal(p->list, ".args")) {
        if (item || !p->described.arguments.count)
            LW_PUSH(p->arena, p->described.arguments, (lw_amd_argument){0});
        amd_describe_argument(&LW_LAST(p->described.arguments), key, value, number_in(value));
    } else if (p->list) {
        amd_describe_kernel(p, lw_format(p->arena, "%s%u", p->list, p->items++), number_in(line));
    }
    return true;
}
