// Reads only the plainest declarations, and gives up on any other, since a guess would be taken for
// the truth.

#include "source/types.h"

#include "source/definitions.h"

#include <string.h>

enum {
    MOST_SCALARS = 1 << 13, // that fill the largest parameter
    MOST_LOOKUPS = 256,     // of names, for one type
    POINTER_BYTES = 8,
};

static const char QUALIFIERS[] = "const volatile __restrict__ __restrict static extern struct "
                                 "inline __device__ __constant__ __managed__";

typedef struct finder {
    lw_arena *arena;
    const lw_source_list *sources;
    uint32_t lookups;
} finder;

// The parameters of a template, with what each stands for in one instantiation.
typedef struct template_arguments {
    lw_strings names, values;
} template_arguments;

typedef struct declarator {
    const char *type, *name;
    uint64_t count; // of its elements; 0 if a length is not a plain number
} declarator;

typedef LW_VEC(declarator) declarators;

static bool is_word(const lw_source *source, uint32_t token)
{
    return lw_token_at(source, token)->kind == LW_TOKEN_WORD &&
           !lw_token_at(source, token)->in_directive;
}

// A token's text, or its value if it is one of the template's parameters.
static const char *substituted(lw_arena *arena, const lw_source *source, uint32_t token,
                               const template_arguments *arguments)
{
    for (uint32_t i = 0; arguments && i < arguments->names.count; i++)
        if (lw_token_is(source, token, arguments->names.items[i]))
            return arguments->values.items[i];
    return lw_token_text(arena, source, token);
}

static uint32_t length_in_brackets(lw_arena *arena, const lw_source *source, uint32_t open,
                                   const template_arguments *arguments)
{
    uint32_t value = 0;
    return lw_token_skip_group(source, open) == open + 3 &&
                   lw_parse_u32(substituted(arena, source, open + 1, arguments), &value)
               ? value
               : 0;
}

// The words of a type, up to the first star or the name that is declared.
static const char *read_base_type(lw_arena *arena, const lw_source *source, uint32_t *at,
                                  const template_arguments *arguments)
{
    lw_text type = {.arena = arena};
    for (; is_word(source, *at) && !lw_token_is_one_of(source, *at + 1, ", ; [ ="); ++*at) {
        if (lw_token_is(source, *at + 1, ":") && lw_token_is(source, *at + 2, ":"))
            *at += 2; // past a namespace
        else if (!lw_token_is_one_of(source, *at, QUALIFIERS))
            lw_text_printf(&type, "%s%s", type.size ? " " : "",
                           substituted(arena, source, *at, arguments));
    }
    return lw_text_string(&type);
}

// Reads `TYPE a, *b, c[2] = ...;` and moves past it. The list is empty if that is not what is
// there. `arguments` is NULL outside a template.
static declarators read_declaration(lw_arena *arena, const lw_source *source, uint32_t *at,
                                    const template_arguments *arguments)
{
    declarators found = {0};
    const char *base = read_base_type(arena, source, at, arguments);
    do {
        declarator next = {base, NULL, 1};
        for (; lw_token_is_one_of(source, *at, "* const __restrict__ __restrict"); ++*at)
            if (lw_token_is(source, *at, "*"))
                next.type = lw_format(arena, "%s *", next.type);
        if (!*base || !is_word(source, *at))
            return (declarators){0};
        next.name = lw_token_text(arena, source, (*at)++);
        for (; lw_token_is(source, *at, "["); *at = lw_token_skip_group(source, *at))
            next.count =
                LW_MIN(next.count * length_in_brackets(arena, source, *at, arguments), UINT32_MAX);
        if (lw_token_is(source, *at, "="))
            while (*at < source->tokens.count && !lw_token_is_one_of(source, *at, ", ;"))
                *at = lw_token_skip_group(source, *at);
        LW_PUSH(arena, found, next);
    } while (lw_token_is(source, (*at)++, ","));
    return lw_token_is(source, *at - 1, ";") ? found : (declarators){0};
}

// Moves past a function, with or without its body. False if this is something else.
static bool skip_function(const lw_source *source, uint32_t *at)
{
    uint32_t end = *at;
    bool has_parameters = false;
    for (; end < source->tokens.count && !lw_token_is_one_of(source, end, "; {");
         end = lw_token_skip_group(source, end)) {
        if (lw_token_is_one_of(source, end, "virtual alignas __align__ __attribute__ #") ||
            (lw_token_is(source, end, "=") && !has_parameters))
            return false;
        has_parameters |= lw_token_is(source, end, "(");
    }
    *at = has_parameters ? lw_token_skip_group(source, end) : *at;
    return has_parameters;
}

static uint32_t round_up(uint32_t size, uint32_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static bool append(lw_arena *arena, lw_type_layout *whole, const lw_type_layout *part,
                   uint64_t count)
{
    if (!count || whole->scalars.count + count * part->scalars.count > MOST_SCALARS)
        return false;
    whole->size = round_up(whole->size, part->alignment);
    for (; count--; whole->size += part->size) {
        for (uint32_t i = 0; i < part->scalars.count; i++) {
            LW_PUSH(arena, whole->scalars, part->scalars.items[i]);
            LW_LAST(whole->scalars).offset += whole->size;
        }
    }
    whole->elements |= part->elements;
    whole->alignment = LW_MAX(whole->alignment, part->alignment);
    return true;
}

static bool lay_out(finder *f, const char *type, lw_type_layout *layout);

// C++ may put members in the padding at the end of a base class, so one that has any is left alone.
static bool lay_out_base(finder *f, const char *type, lw_type_layout *layout)
{
    lw_type_layout base;
    return lay_out(f, type, &base) &&
           LW_LAST(base.scalars).offset + LW_LAST(base.scalars).element.bytes == base.size &&
           append(f->arena, layout, &base, 1);
}

// Appends the members between a structure's braces to the layout.
static bool lay_out_members(finder *f, const lw_source *source, uint32_t open,
                            const template_arguments *arguments, lw_type_layout *layout)
{
    uint32_t close = lw_token_partner(source, open);
    for (uint32_t at = open + 1; close != LW_NONE && at < close;) {
        if (lw_token_is_one_of(source, at, "public private protected : ;")) {
            at++;
            continue;
        }
        if (skip_function(source, &at))
            continue;
        if (lw_token_is_one_of(source, at, "static typedef using"))
            return false;
        declarators members = read_declaration(f->arena, source, &at, arguments);
        for (uint32_t i = 0; i < members.count; i++) {
            lw_type_layout member;
            if (!lay_out(f, members.items[i].type, &member) ||
                !append(f->arena, layout, &member, members.items[i].count))
                return false;
        }
        if (!members.count)
            return false;
    }
    layout->size = round_up(layout->size, layout->alignment);
    return layout->scalars.count;
}

// Where a name is defined: as a structure whose members follow `open`, or as an alias.
typedef struct definition {
    const lw_source *source;
    uint32_t keyword, open; // the tokens of `struct`, and of the `{` if it is a plain definition
    uint32_t base;          // the token that names its one base class, or 0
    const char *alias;
} definition;

static definition structure_at(const lw_source *source, uint32_t at, const char *name)
{
    definition found = {.source = source, .keyword = at, .open = at + 1 + is_word(source, at + 1)};
    // A template's specialisation counts as a definition, so that a template with one is left
    // alone.
    bool defines = lw_token_is_one_of(source, found.open, "{ < :") &&
                   (lw_token_is(source, at + 1, name) ||
                    (lw_token_is(source, at - 1, "typedef") &&
                     lw_token_is(source, lw_token_skip_group(source, found.open), name)));
    if (lw_token_is(source, found.open, ":")) {
        found.base = found.open + 1 + lw_token_is_one_of(source, found.open + 1, "public private");
        found.open = found.base + 1;
    }
    return defines ? found : (definition){0};
}

static definition definition_at(lw_arena *arena, const lw_source *source, uint32_t at,
                                const char *name)
{
    if (lw_token_is_one_of(source, at, "struct class"))
        return structure_at(source, at, name);
    if (lw_token_is(source, at, "using") && lw_token_is(source, at + 1, name) &&
        lw_token_is(source, at + 2, "=")) {
        at += 3;
        const char *start = read_base_type(arena, source, &at, NULL);
        return (definition){.source = source,
                            .alias = lw_format(arena, "%s%s%s", start, *start ? " " : "",
                                               lw_token_text(arena, source, at))};
    }
    if (!lw_token_is(source, at++, "typedef"))
        return (definition){0};
    declarators aliases = read_declaration(arena, source, &at, NULL);
    for (uint32_t i = 0; i < aliases.count; i++)
        if (lw_equal(aliases.items[i].name, name) && !lw_equal(aliases.items[i].type, name))
            return (definition){.source = source,
                                .alias = aliases.items[i].count == 1 ? aliases.items[i].type : ""};
    return (definition){0};
}

// The names in the `template <class T, int N = 4>` that ends at the token `close`, if one does.
static lw_strings template_parameters(lw_arena *arena, const lw_source *source, uint32_t close)
{
    lw_strings names = {0};
    uint32_t open = close - 1;
    while (!lw_ends_declaration(source, open) && !lw_token_is_one_of(source, open, "< > ( ."))
        open--;
    if (!lw_token_is(source, close, ">") || !lw_token_is(source, open - 1, "template"))
        return names;
    bool in_default = false;
    for (uint32_t at = open + 1; at <= close; at++) {
        if (!in_default && lw_token_is_one_of(source, at, ", > ="))
            LW_PUSH(arena, names, lw_token_text(arena, source, at - 1));
        in_default = !lw_token_is(source, at, ",") && (in_default || lw_token_is(source, at, "="));
    }
    return names;
}

// The arguments of `Name<A, B<C, D>>`, from its first `<`. The list is empty if the type goes on to
// name a member, as `Name<A>::Inner` does.
static lw_strings split_arguments(lw_arena *arena, const char *open)
{
    lw_strings values = {0};
    const char *start = open + 1, *at = start;
    for (int depth = 1; *at && depth; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth && (depth > 1 || *at != ','))
            continue;
        start += strspn(start, " ");
        LW_PUSH(arena, values, lw_strndup(arena, start, (size_t)(at - start)));
        start = at + 1;
    }
    return strchr(at, ':') ? (lw_strings){0} : values;
}

// Two definitions are likely to be the arms of an #if, and the tokens do not say which was taken.
// `values` are the arguments of a template, and empty for any other type.
static bool lay_out_named(finder *f, const char *name, lw_strings values, lw_type_layout *layout)
{
    static const char *const keywords[] = {"struct", "class", "using", "typedef"};
    definition found = {0};
    if (++f->lookups > MOST_LOOKUPS)
        return false;
    for (uint32_t i = 0; i < f->sources->count; i++) {
        for (size_t k = 0; k < LW_COUNT(keywords); k++) {
            lw_ids uses = lw_uses_of(f->sources->items[i], keywords[k]);
            for (uint32_t u = 0; u < uses.count; u++) {
                definition next =
                    definition_at(f->arena, f->sources->items[i], uses.items[u], name);
                if (next.source && found.source)
                    return false;
                if (next.source)
                    found = next;
            }
        }
    }
    if (!found.source)
        return false;
    if (found.alias)
        return !values.count && lay_out(f, found.alias, layout);
    template_arguments arguments = {template_parameters(f->arena, found.source, found.keyword - 1),
                                    values};
    if (!lw_token_is(found.source, found.open, "{") || arguments.names.count != values.count)
        return false;
    *layout = (lw_type_layout){.alignment = 1, .structured = true};
    return (!found.base ||
            lay_out_base(f, substituted(f->arena, found.source, found.base, &arguments), layout)) &&
           lay_out_members(f, found.source, found.open, &arguments, layout);
}

// A structure, an alias or a template's instantiation, with any qualifiers and namespaces.
static bool lay_out_declared(finder *f, const char *type, lw_type_layout *layout)
{
    const char *open = strchr(type, '<'), *name = "";
    lw_strings values = open ? split_arguments(f->arena, open) : (lw_strings){0};
    for (const char *at = type; *(at += strspn(at, " :&")) && at != open;
         at += strcspn(at, " :&<")) {
        const char *word = lw_strndup(f->arena, at, strcspn(at, " :&<"));
        name = lw_is_one_of(word, QUALIFIERS) ? name : word;
    }
    return *name && (!open || values.count) && lay_out_named(f, name, values, layout);
}

static bool lay_out(finder *f, const char *type, lw_type_layout *layout)
{
    lw_element element = {'u', POINTER_BYTES};
    uint32_t count = 1;
    const char *close = strrchr(type, '>');
    bool points = strchr(close ? close : type, '*');
    if (!points && (close || !lw_element_of_type(f->arena, type, &element, &count)))
        return lay_out_declared(f, type, layout);
    // CUDA aligns a vector of two or four to its size, up to 16 bytes.
    *layout = (lw_type_layout){.elements = lw_element_set_of(element),
                               .size = count * element.bytes,
                               .alignment = LW_MIN((count % 2 ? 1 : count) * element.bytes, 16)};
    for (uint32_t i = 0; i < count; i++)
        LW_PUSH(f->arena, layout->scalars,
                (lw_type_scalar){i * element.bytes, element, points ? type : NULL});
    return true;
}

bool lw_lay_out_type(lw_arena *arena, const lw_source_list *sources, const char *type,
                     lw_type_layout *layout)
{
    return type && lay_out(&(finder){arena, sources, 0}, type, layout);
}

const char *lw_find_variable_type(lw_arena *arena, const lw_source_list *sources, const char *name)
{
    const char *type = NULL;
    for (uint32_t i = 0; i < sources->count; i++) {
        const lw_source *source = sources->items[i];
        for (uint32_t token = 0; token < source->tokens.count; token++) {
            if (!lw_token_is_one_of(source, token, "__device__ __constant__ __managed__"))
                continue;
            declarators found = read_declaration(arena, source, &(uint32_t){token}, NULL);
            for (uint32_t k = 0; k < found.count; k++) {
                if (!lw_equal(found.items[k].name, name))
                    continue;
                if (type && !lw_equal(type, found.items[k].type))
                    return NULL;
                type = found.items[k].type;
            }
        }
    }
    return type;
}
