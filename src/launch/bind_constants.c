// Fills a shader's constant buffers and push constants, from a value for the whole block or from
// one for each member.

#include "launch/binder.h"

#include <string.h>

// The bytes of a block. One member may be given those up to `end`, where the next starts.
typedef struct block {
    uint8_t *bytes;
    uint64_t size, end;
} block;

const char *lw_use_argument(const lw_binder *b, const lw_argument *argument)
{
    if (argument)
        b->unit->arguments->used[argument - b->unit->arguments->list.items] = true;
    return argument ? argument->value : NULL;
}

// Returns the text of the argument for a field, or NULL. If the field is one component of a vector,
// such as `size.y`, an argument for the whole vector serves too, and `*name` gets the vector's
// name.
static const char *value_for(const lw_binder *b, const lw_field *field, const char **name)
{
    size_t size = strlen(field->name);
    bool component = size > 2 && field->name[size - 2] == '.' &&
                     strchr("xyzw", field->name[size - 1]) && field->size <= 8;
    const char *text = lw_use_argument(b, lw_argument_named(b->unit->arguments, field->name));
    *name = component ? lw_strndup(b->arena, field->name, size - 2) : field->name;
    if (text || !component ||
        !(text = lw_use_argument(b, lw_argument_named(b->unit->arguments, *name))))
        return text;
    for (size_t skipped = strcspn("xyzw", field->name + size - 1); skipped && strchr(text, ',');
         skipped--) {
        text = strchr(text, ',') + 1;
        if (skipped > 1 && !strchr(text, ','))
            return "(nothing)";
    }
    return lw_strndup(b->arena, text, strcspn(text, ","));
}

void lw_ignore_fields(const lw_binder *b, const lw_object *object)
{
    for (uint32_t i = 0; i < object->fields.count; i++)
        if (object->fields.items[i].name)
            value_for(b, &object->fields.items[i], &(const char *){NULL});
}

static bool is_read(const lw_usage *usage, const lw_field *field, uint64_t end)
{
    end = field->scalar_count == 1 ? LW_MIN(end, (uint64_t)field->offset + field->size) : end;
    return usage->read && (end > LW_CONSTANT_BYTES ||
                           memchr(usage->read + field->offset, true, end - field->offset));
}

// An integer of 64 bits may be an address too.
static bool can_point(const lw_field *field)
{
    return field->scalar_count == 1 && field->size == 8 && !field->real;
}

static lw_buffer_type type_of(const lw_field *field)
{
    lw_buffer_type type = {0};
    for (uint32_t i = 0; i < field->scalar_count; i++)
        type.types |= lw_element_set_of(field->scalars[i].element);
    type.structured = !lw_has_one_element(type);
    return type;
}

static void put_scalar(const block *to, lw_field_scalar scalar, uint64_t bits)
{
    if ((uint64_t)scalar.offset + scalar.element.bytes <= to->size)
        memcpy(to->bytes + scalar.offset, &bits, scalar.element.bytes);
}

static bool set_pointer(lw_binder *b, const lw_field *field, const char *label, const char *text,
                        const block *to)
{
    bool typed = lw_has_one_element(field->pointee);
    lw_buffer_contents contents = lw_made_up_contents(
        b, field->name, typed ? lw_element_in(field->pointee.types) : (lw_element){'f', 4});
    if (!lw_equal(text, "auto") && (!lw_parse_buffer(b, label, text, &contents) ||
                                    !lw_fit_buffer(b, label, field->pointee, &contents)))
        return false;
    uint32_t id = lw_add_buffer(b, label, &contents, LW_SPACE_GLOBAL);
    if (id == LW_NONE)
        return false;
    b->buffers.items[id].type_unknown = !typed && lw_equal(text, "auto");
    lw_name_buffer(b, id, field->name);
    lw_name_buffer(b, id, strchr(field->name, '.') ? strrchr(field->name, '.') + 1 : NULL);
    put_scalar(to, field->scalars[0], b->dispatch.allocations.items[id].address);
    return true;
}

// Each number goes to the next scalar, past any padding. One number goes to them all.
static bool set_numbers(lw_binder *b, const lw_field *field, const char *label, const char *text,
                        const block *to)
{
    bool fills = !strchr(text, ',');
    const char *at = text;
    for (uint32_t i = 0; i < field->scalar_count && at; i++) {
        uint64_t bits = 0;
        size_t size = strcspn(at, ",");
        if (!lw_parse_number(b, label, lw_strndup(b->arena, at, size), field->scalars[i].element,
                             &bits))
            return false;
        put_scalar(to, field->scalars[i], bits);
        if (!fills)
            at = at[size] ? at + size + 1 : NULL;
    }
    return fills || !at ||
           LW_FAIL(b->problem, LW_BAD_USAGE, "%s has %u number%s, and `%s` has more", label,
                   field->scalar_count, lw_plural(field->scalar_count), text);
}

// An array with no more values than the member has scalars is spread over those scalars. A larger
// array is taken to include the member's padding.
static bool set_array(lw_binder *b, const lw_field *field, const char *label, const char *text,
                      const block *to)
{
    lw_buffer_type type = type_of(field);
    lw_buffer_contents contents = lw_made_up_contents(b, label, (lw_element){'f', 4});
    if (!lw_parse_buffer(b, label, text, &contents))
        return false;
    uint64_t count = contents.shape.rank ? lw_shape_count(&contents.shape) : field->scalar_count;
    if (contents.as_bytes || type.structured || count > field->scalar_count)
        return lw_write_value(b, label, text, contents.fill.element,
                              (lw_buffer_type){type.types, true}, to->bytes + field->offset,
                              to->end - field->offset);
    if (!lw_fit_buffer(b, label, type, &contents))
        return false;
    uint64_t bytes = count * contents.fill.element.bytes, each = field->scalars->element.bytes;
    uint8_t *values = contents.data ? contents.data : lw_alloc(b->arena, bytes + 1, 1);
    if (!contents.data)
        lw_fill(&contents.fill, values, 0, bytes);
    for (uint64_t i = 0; i < LW_MIN(bytes / each, field->scalar_count); i++) {
        uint64_t bits = 0;
        memcpy(&bits, values + i * each, each);
        put_scalar(to, field->scalars[i], bits);
    }
    return true;
}

static bool set_field(lw_binder *b, const lw_field *field, const char *text, const block *to)
{
    const char *label = lw_format(b->arena, "`%s`", field->name);
    if (!field->scalar_count)
        return LW_FAIL(b->problem, LW_UNSUPPORTED,
                       "%s is too large to be set by its name; give its whole block", label);
    if (!lw_is_buffer_text(text))
        return set_numbers(b, field, label, text, to);
    return (can_point(field) ? set_pointer : set_array)(b, field, label, text, to);
}

static void seed_field(const lw_binder *b, const lw_field *field, const char *name, const block *to)
{
    lw_fill_pattern fill =
        lw_made_up_contents(b, name, (lw_element){field->real ? 'f' : 'u', 4}).fill;
    if (!field->scalar_count)
        lw_fill(&fill, to->bytes + field->offset, 0, to->end - field->offset);
    for (uint32_t i = 0; i < field->scalar_count; i++) {
        uint64_t bits = 0;
        fill.element = field->scalars[i].element;
        fill.seed++;
        lw_fill(&fill, (uint8_t *)&bits, 0, fill.element.bytes);
        put_scalar(to, field->scalars[i], bits);
    }
}

// Sets each member of a block. A scalar that the shader reads and the user did not give is listed
// as missing, unless the whole block was given or was `auto`.
static bool bind_fields(lw_binder *b, const lw_shader_resource *r, uint32_t allocation)
{
    const lw_object *object = &b->unit->module->objects.items[r->object];
    const lw_field *last = object->fields.items + object->fields.count - 1;
    block to = {b->dispatch.allocations.items[allocation].bytes,
                b->dispatch.allocations.items[allocation].size, 0};
    bool seeds = !r->text || lw_equal(r->text, "auto"), *made_up = LW_NEW(b->arena, bool, to.size);
    lw_strings seeded = {0};
    for (const lw_field *f = object->fields.items; f <= last; f++) {
        const char *name = f->name, *text = name ? value_for(b, f, &name) : NULL;
        to.end = f < last && f[1].offset > f->offset ? LW_MIN(f[1].offset, to.size) : to.size;
        if (f->offset >= to.size || (!text && !seeds))
            continue;
        if (text && (!lw_equal(text, "auto") || can_point(f))) {
            if (!set_field(b, f, text, &to))
                return false;
        } else if (!text && !r->text && name && f->size <= 8 && is_read(r->usage, f, to.end)) {
            if (!lw_strings_contain(&b->missing, name))
                LW_PUSH(b->arena, b->missing, name);
        } else if (f->size > 8 || is_read(r->usage, f, to.end)) {
            seed_field(b, f, f->name ? f->name : r->label, &to);
            memset(made_up + f->offset, true, to.end - f->offset);
            name = name ? name : "(unnamed)";
            if (!seeded.count || !lw_equal(LW_LAST(seeded), name))
                LW_PUSH(b->arena, seeded, name);
        }
    }
    if (!seeded.count)
        return true;
    b->made_up[r->object] = (lw_made_up){made_up, to.size, false};
    lw_text names = {.arena = b->arena};
    for (uint32_t i = 0; i < seeded.count; i++)
        lw_text_printf(&names, "%s`%s`", i ? ", " : "", seeded.items[i]);
    lw_assume(b,
              "these members of %s were filled with random floats from 0 to 1 or small integers: "
              "%s; give real values with --arg NAME=VALUE",
              r->label, lw_text_string(&names));
    return true;
}

uint32_t lw_bind_constants(lw_binder *b, const lw_shader_resource *r)
{
    const lw_object *object = &b->unit->module->objects.items[r->object];
    lw_buffer_contents contents = r->contents;
    bool is_given = r->text && !lw_equal(r->text, "auto");
    if (is_given && (!lw_parse_buffer(b, r->label, r->text, &contents) ||
                     !lw_fit_buffer(b, r->label, r->type, &contents)))
        return LW_NONE;
    uint64_t size = LW_MAX(LW_CONSTANT_BYTES, object->size);
    if (!contents.shape.rank)
        contents.shape = (lw_shape){1, {size / contents.fill.element.bytes}};
    bool by_field = object->fields.count && !is_given;
    uint32_t id = by_field ? lw_add_bytes(b, r->label, (lw_bytes){0}, size, LW_SPACE_CONSTANT)
                           : lw_add_buffer(b, r->label, &contents, LW_SPACE_CONSTANT);
    if (id == LW_NONE || (object->fields.count && !bind_fields(b, r, id)))
        return LW_NONE;
    size = b->dispatch.allocations.items[id].size;
    if (!by_field && contents.made_up)
        b->made_up[r->object] =
            (lw_made_up){memset(LW_NEW(b->arena, bool, size), true, size), size, false};
    return id;
}
