// Fills in a kernel's structure parameters and variables, member by member. The members' types come
// from the source if it shows them, and otherwise from the way that the user wrote each value.

#include "launch/binder.h"

#include "gpu/memory.h"

#include <string.h>

bool lw_layout_of(lw_binder *b, const char *type, lw_type_layout *layout)
{
    return lw_lay_out_type(b->arena, &b->unit->declarations, type, layout);
}

const char *lw_variable_type(lw_binder *b, const char *name)
{
    return lw_find_variable_type(b->arena, &b->unit->declarations, name);
}

static lw_element element_as_written(const char *number, uint32_t bytes)
{
    bool real = bytes > 1 && !strpbrk(number, "xX") && strpbrk(number, ".eEn") &&
                !lw_is_one_of(number, "true false");
    return (lw_element){real ? 'f' : 'i', (uint8_t)bytes};
}

static lw_strings split_members(lw_arena *arena, const char *text)
{
    lw_strings members = {0};
    bool inside = false;
    for (const char *at = text;; at++) {
        inside = *at == '[' || (inside && *at != ']');
        if (*at && (inside || *at != ','))
            continue;
        LW_PUSH(arena, members, lw_strndup(arena, text, (size_t)(at - text)));
        if (!*at)
            return members;
        text = at + 1;
    }
}

bool lw_lists_members(lw_binder *b, const char *text)
{
    lw_strings members = split_members(b->arena, text);
    for (uint32_t i = 1; i < members.count; i++)
        if (lw_is_buffer_text(members.items[i]) || !strchr(*members.items, '['))
            return true;
    return !lw_is_buffer_text(text);
}

// With no type to go by, the way that each member is written says what it is: a buffer, a typed
// number such as `f64:0.5`, or a plain number. Plain numbers share the structure's bytes evenly if
// they can, and otherwise take 32 bits each.
static bool bind_untyped(lw_binder *b, const char *name, const char *label, const char *text,
                         uint8_t *place, uint32_t size)
{
    lw_strings members = split_members(b->arena, text);
    uint32_t each = size / members.count, at = 0;
    for (uint32_t i = 0; i < members.count; i++)
        if (size % members.count || !each || each > 8 || each & (each - 1) ||
            strchr(members.items[i], ':') || lw_is_buffer_text(members.items[i]))
            each = 4;
    lw_text kinds = {.arena = b->arena};
    for (uint32_t i = 0; i < members.count && at <= size; i++) {
        const char *value = members.items[i], *colon = strchr(value, ':');
        lw_element element = element_as_written(value, each);
        bool typed = colon && lw_element_parse(lw_strndup(b->arena, value, (size_t)(colon - value)),
                                               &element),
             points = !typed && lw_is_buffer_text(value);
        uint32_t bytes = points ? LW_ADDRESS_BYTES : element.bytes;
        at = (at + bytes - 1) / bytes * bytes + bytes;
        lw_text_printf(&kinds, "%s%s", i ? ", " : "",
                       points ? "a pointer" : lw_element_name(b->arena, element));
        lw_parameter member = {.name = lw_format(b->arena, "%s.%u", name, i)};
        if (at <= size &&
            !(points ? lw_bind_pointer(b, &member, LW_NONE, value, place + at - bytes)
                     : lw_write_value(b, label, typed ? colon + 1 : value, element,
                                      (lw_buffer_type){0}, place + at - bytes, bytes)))
            return false;
    }
    if (at > size || size - at >= LW_ADDRESS_BYTES)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s has %u bytes, which `%s` does not match; list its members, as in "
                       "auto,32,2.0,f64:0.5, or give its bytes, as in u32[%u]=0 or @FILE.npy",
                       label, size, text, size / 4);
    lw_assume(
        b,
        "the type of %s is not known, so %s was taken as %s; write each value's type, as in f32:2",
        label, text, lw_text_string(&kinds));
    return true;
}

// A member may still be written with its type, as in `f64:0.5`, and is then converted.
static bool bind_member(lw_binder *b, const char *name, const char *text, lw_type_scalar scalar,
                        uint8_t *place)
{
    const char *label = lw_format(b->arena, "`%s`", name), *colon = strchr(text, ':');
    lw_element written;
    bool is_typed =
        colon && lw_element_parse(lw_strndup(b->arena, text, (size_t)(colon - text)), &written);
    if (!is_typed && lw_is_buffer_text(text)) {
        lw_parameter member = {.name = name, .type = scalar.pointer_type, .size = LW_ADDRESS_BYTES};
        if (scalar.element.bytes == LW_ADDRESS_BYTES && !lw_element_is_real(scalar.element))
            return lw_bind_pointer(b, &member, LW_NONE, text, place);
        return LW_FAIL(b->problem, LW_BAD_USAGE, "%s is not a pointer, so it cannot be `%s`", label,
                       text);
    }
    if (is_typed)
        text = lw_format(b->arena, "%s[1]=%s", lw_element_name(b->arena, written), colon + 1);
    return lw_write_value(b, label, text, scalar.element, lw_plain_type(scalar.element), place,
                          scalar.element.bytes);
}

bool lw_bind_members(lw_binder *b, const char *name, const char *label, const char *text,
                     const lw_type_layout *layout, uint8_t *place, uint32_t size)
{
    lw_strings members = split_members(b->arena, text);
    if (!layout)
        return bind_untyped(b, name, label, text, place, size);
    uint32_t each = layout->scalars.count, count = size / layout->size * each;
    if (members.count != count)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s has %u bytes in %u member%s, and `%s` lists %u; list them all, or give "
                       "its bytes, as in u8[%u]=0 or @FILE.npy",
                       label, size, count, lw_plural(count), text, members.count, size);
    for (uint32_t i = 0; i < count; i++) {
        lw_type_scalar scalar = layout->scalars.items[i % each];
        if (!bind_member(b, lw_format(b->arena, "%s.%u", name, i), members.items[i], scalar,
                         place + (size_t)(i / each) * layout->size + scalar.offset))
            return false;
    }
    return true;
}
