// What an application would bind for a dispatch: buffers, constants, images and samplers.

#include "driver/binder.h"

#include <inttypes.h>
#include <string.h>

enum {
    CONSTANT_BYTES = 1 << 16, // the most that Direct3D binds
    USUAL_WAVE = 32,
    LARGEST_GROUP = 2048,
    WIDEST_WAVE = 64,
};

// A flag for each function that the entry point can call.
static bool *find_functions(const lw_binder *b)
{
    const lw_module *module = b->unit->module;
    bool *reached = LW_NEW(b->arena, bool, module->functions.count);
    lw_ids work = {0};
    LW_PUSH(b->arena, work, b->dispatch.entry->function);
    while (work.count) {
        const lw_function *function = &module->functions.items[LW_POP(work)];
        if (reached[function - module->functions.items])
            continue;
        reached[function - module->functions.items] = true;
        for (const lw_op *op = lw_function_ops(module, function, false);
             op < lw_function_ops(module, function, true); op++)
            if (op->opcode == LW_OP_CALL)
                LW_PUSH(b->arena, work, lw_op_sources(module, op)->id);
    }
    return reached;
}

typedef struct usage {
    bool used, measured, indexed;
    lw_ids offsets; // of the scalars that are read at constant places
} usage;

static void note_use(const lw_binder *b, const lw_op *op, usage *u)
{
    const lw_module *module = b->unit->module;
    const lw_operand *sources = lw_op_sources(module, op);
    u->used = true;
    u->measured |= op->method == LW_METHOD_LENGTH;
    u->indexed |= op->opcode == LW_OP_DESCRIPTOR;
    for (uint32_t i = 0;
         op->opcode == LW_OP_LOAD && sources[1].kind == LW_CONSTANT && i < op->result_count; i++)
        LW_PUSH(b->arena, u->offsets,
                (uint32_t)module->constants.items[sources[1].id].bits + 4 * i);
}

static usage *find_usage(const lw_binder *b)
{
    const lw_module *module = b->unit->module;
    const bool *reached = find_functions(b);
    usage *uses = LW_NEW(b->arena, usage, module->objects.count);
    for (uint32_t f = 0; f < module->functions.count; f++) {
        const lw_function *function = &module->functions.items[f];
        for (const lw_op *op = lw_function_ops(module, function, false);
             reached[f] && op < lw_function_ops(module, function, true); op++)
            for (uint32_t i = 0; i < op->source_count; i++)
                if (lw_op_sources(module, op)[i].kind == LW_OBJECT)
                    note_use(b, op, &uses[lw_op_sources(module, op)[i].id]);
    }
    return uses;
}

static lw_strings names_of(const lw_binder *b, const lw_object *object)
{
    lw_strings names = {0};
    const char *all[] = {object->name, object->type_name,
                         object->fields.count == 1 && object->stride ? object->fields.items[0].name
                                                                     : NULL,
                         object->binding == LW_NONE
                             ? NULL
                             : lw_format(b->arena, "%u.%u",
                                         object->set == LW_NONE ? 0 : object->set, object->binding),
                         object->flags & LW_PUSH_CONSTANTS ? "push" : NULL};
    for (size_t i = 0; i < LW_COUNT(all); i++)
        if (all[i] && *all[i])
            LW_PUSH(b->arena, names, all[i]);
    if (!names.count)
        LW_PUSH(b->arena, names, "unnamed");
    return names;
}

static const char *use(const lw_binder *b, const lw_argument *argument)
{
    if (argument)
        b->unit->arguments->used[argument - b->unit->arguments->list.items] = true;
    return argument ? argument->value : NULL;
}

static lw_given contents_for(const lw_binder *b, const lw_object *object, const char *name)
{
    bool mixed = object->reals && object->reals != UINT32_MAX;
    uint8_t bytes = mixed || (object->width != 8 && object->width != 16 && object->width != 64)
                        ? 4
                        : (uint8_t)(object->width / 8);
    lw_given given =
        lw_made_up_contents(b, name, (lw_element){object->reals && bytes > 1 ? 'f' : 'u', bytes});
    if (mixed) {
        given.filler.start = object->start;
        given.filler.stride = object->stride ? object->stride : UINT32_MAX;
        given.filler.reals = object->reals;
    }
    return given;
}

// The argument for a field, and if that is a whole vector's, which component this is.
static const char *value_for(const lw_binder *b, const lw_field *field, const char **name)
{
    size_t size = strlen(field->name);
    bool component = size > 2 && field->name[size - 2] == '.' &&
                     strchr("xyzw", field->name[size - 1]) && field->size <= 8;
    const char *text = use(b, lw_argument_named(b->unit->arguments, field->name));
    *name = component ? lw_strndup(b->arena, field->name, size - 2) : field->name;
    if (text || !component || !(text = use(b, lw_argument_named(b->unit->arguments, *name))))
        return text;
    for (size_t skipped = strcspn("xyzw", field->name + size - 1); skipped && strchr(text, ',');
         skipped--) {
        text = strchr(text, ',') + 1;
        if (skipped > 1 && !strchr(text, ','))
            return "(nothing)";
    }
    return lw_strndup(b->arena, text, strcspn(text, ","));
}

static bool is_read(const usage *u, const lw_field *field)
{
    for (uint32_t i = 0; i < u->offsets.count; i++)
        if (u->offsets.items[i] - field->offset < field->size)
            return true;
    return false;
}

// An address of 64 bits can be given a buffer.
static bool set_field(lw_binder *b, const lw_field *field, const char *text, uint8_t *place,
                      uint64_t room)
{
    const char *label = lw_format(b->arena, "`%s`", field->name);
    bool scalar = field->size <= 8 && !(field->size & (field->size - 1));
    lw_element element = {field->real && field->size > 1 ? 'f' : 'i',
                          scalar ? (uint8_t)LW_MAX(field->size, 1) : 4};
    if (field->size != 8 || field->real || !lw_is_buffer_text(text))
        return lw_write_value(b, label, text, element, place,
                              scalar ? LW_MIN(field->size, room) : room);
    lw_given given = lw_made_up_contents(b, field->name, (lw_element){'f', 4});
    uint32_t id = room >= 8 && lw_parse_buffer(b, label, text, &given)
                      ? lw_add_buffer(b, label, &given, LW_SPACE_GLOBAL)
                      : LW_NONE;
    lw_name_buffer(b, id, field->name);
    lw_name_buffer(b, id, strchr(field->name, '.') ? strrchr(field->name, '.') + 1 : NULL);
    if (id != LW_NONE)
        memcpy(place, &b->dispatch.allocations.items[id].address, 8);
    return b->problem->status == LW_OK;
}

// Scalars that the shader reads are asked for, unless the whole block was given or left to
// lanewise.
static bool bind_fields(lw_binder *b, uint32_t object_id, const usage *u, const char *label,
                        const char *whole)
{
    const lw_object *object = &b->unit->module->objects.items[object_id];
    uint32_t id = b->bindings[object_id];
    uint64_t size = b->dispatch.allocations.items[id].size;
    bool seeds = !whole || lw_equal(whole, "auto"), *made_up = LW_NEW(b->arena, bool, size);
    lw_text seeded = {.arena = b->arena};
    for (const lw_field *f = object->fields.items; f < object->fields.items + object->fields.count;
         f++) {
        const char *name = f->name, *text = name ? value_for(b, f, &name) : NULL;
        uint64_t end =
            f + 1 < object->fields.items + object->fields.count && f[1].offset > f->offset
                ? LW_MIN(f[1].offset, size)
                : size;
        uint8_t *place = b->dispatch.allocations.items[id].bytes + f->offset;
        if (f->offset >= size || (!text && !seeds))
            continue;
        if (text && !lw_equal(text, "auto")) {
            if (!set_field(b, f, text, place, end - f->offset))
                return false;
        } else if (text && f->size == 8 && !f->real) {
            if (!set_field(b, f, text, place, end - f->offset))
                return false;
        } else if (!text && !whole && name && f->size <= 8 && is_read(u, f)) {
            if (!lw_strings_contain(&b->missing, name))
                LW_PUSH(b->arena, b->missing, name);
        } else if (f->size > 8 || is_read(u, f)) {
            lw_given given = lw_made_up_contents(
                b, f->name ? f->name : label,
                (lw_element){f->real ? 'f' : 'u',
                             f->size == 8 || f->size == 2 ? (uint8_t)f->size : 4});
            lw_fill(&given.filler, place, 0, end - f->offset);
            memset(made_up + f->offset, true, end - f->offset);
            const char *shown = lw_format(b->arena, "`%s`", name ? name : "(unnamed)");
            if (!strstr(lw_text_string(&seeded), shown))
                lw_text_printf(&seeded, "%s%s", seeded.size ? ", " : "", shown);
        }
    }
    b->made_up[object_id] = (lw_made_up){made_up, seeded.size ? size : 0, false};
    if (seeded.size)
        lw_assume(b,
                  "in %s, these were filled with seeded floats from 0 to 1 or small integers: %s",
                  label, lw_text_string(&seeded));
    return true;
}

static bool bind_constants(lw_binder *b, uint32_t object_id, const usage *u, const char *label,
                           const char *text)
{
    const lw_object *object = &b->unit->module->objects.items[object_id];
    lw_given given = contents_for(b, object, label);
    if (text && !lw_parse_buffer(b, label, text, &given))
        return false;
    if (!given.shape.rank)
        given.shape =
            (lw_shape){1, {LW_MAX(CONSTANT_BYTES, object->size) / given.filler.element.bytes}};
    bool by_field = object->fields.count && (!text || lw_equal(text, "auto"));
    b->bindings[object_id] =
        by_field ? lw_add_bytes(b, label, (lw_bytes){0},
                                lw_shape_count(&given.shape) * given.filler.element.bytes,
                                LW_SPACE_CONSTANT)
                 : lw_add_buffer(b, label, &given, LW_SPACE_CONSTANT);
    if (b->bindings[object_id] == LW_NONE || !bind_fields(b, object_id, u, label, text))
        return false;
    uint64_t size = b->dispatch.allocations.items[b->bindings[object_id]].size;
    if (!by_field && given.made_up)
        b->made_up[object_id] =
            (lw_made_up){memset(LW_NEW(b->arena, bool, size), true, size), size, false};
    return true;
}

static bool set_sampler(lw_binder *b, const lw_strings *names, lw_image *image, bool *given)
{
    static const char *const words[] = {"clamp", "repeat", "mirror", "border", "linear", "nearest"};
    const char *name = NULL, *text = NULL;
    for (uint32_t i = 0; b->options->samplers && b->options->samplers[i]; i++) {
        if (!lw_split_setting(b, "--sampler", b->options->samplers[i], &name, &text))
            return false;
        for (; lw_strings_contain(names, name) && *text;
             text += strcspn(text, ","), text += *text == ',') {
            const char *word = lw_strndup(b->arena, text, strcspn(text, ","));
            uint32_t which = 0;
            while (which < LW_COUNT(words) && !lw_equal_folded(word, words[which]))
                which++;
            if (which == LW_COUNT(words))
                return LW_FAIL(b->problem, LW_BAD_USAGE, "--sampler cannot be `%s`%s", word,
                               lw_suggest(b->arena, word, words, LW_COUNT(words)));
            image->wrap = which <= LW_BORDER ? which : image->wrap;
            image->nearest = which <= LW_BORDER ? image->nearest : *word == 'n' || *word == 'N';
            *given = true;
            LW_PUSH(b->arena, b->samplers_set, name);
        }
    }
    return true;
}

// A shape is (depth or layers, height, width), as far as the image has those, and perhaps channels.
static bool shape_image(lw_binder *b, const lw_object *object, const char *label, lw_given *given,
                        lw_image *image)
{
    const lw_dispatch *d = &b->dispatch;
    uint32_t axes = LW_MIN(object->dimensions, 3);
    if (!given->shape.rank) {
        given->shape.rank = axes + 1;
        given->shape.extents[axes] = 4;
        lw_text size = {.arena = b->arena};
        for (uint32_t axis = 0; axis < axes; axis++) {
            given->shape.extents[axes - 1 - axis] = (uint64_t)d->grid[axis] * d->block[axis];
            lw_text_printf(&size, "%s%" PRIu64, axis ? " x " : "",
                           given->shape.extents[axes - 1 - axis]);
        }
        lw_assume(b, "the image %s is the size of the dispatch, %s, with 4 channels", label,
                  lw_text_string(&size));
    }
    const lw_shape *shape = &given->shape;
    *image =
        (lw_image){.size = {1, 1, 1},
                   .channels = shape->rank > axes ? (uint32_t)LW_MIN(shape->extents[axes], 5) : 1,
                   .element = given->filler.element};
    for (uint32_t axis = 0; axis < axes && shape->rank >= axes; axis++)
        image->size[axis] = (uint32_t)LW_MIN(shape->extents[axes - 1 - axis], INT32_MAX);
    if (shape->rank - axes > 1 || image->channels > 4 || !lw_shape_count(shape))
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s is an image of %u dimension%s, so its shape should be like f32[%s4], "
                       "with up to 4 channels last",
                       label, axes, lw_plural(axes),
                       &"8,480,640,"[axes == 3   ? 0
                                     : axes == 2 ? 2
                                                 : 6]);
    return object->reals || !lw_element_is_real(image->element) ||
           LW_FAIL(b->problem, LW_BAD_USAGE, "%s is an image of integers, so it cannot hold floats",
                   label);
}

static bool bind_image(lw_binder *b, uint32_t object_id, const lw_strings *names, const char *label,
                       const char *text)
{
    const lw_object *object = &b->unit->module->objects.items[object_id];
    lw_given given = contents_for(b, object, label);
    lw_image image = {0};
    bool is_sampler = object->flags & LW_SAMPLER, set = false;
    if (!is_sampler && ((text && !lw_parse_buffer(b, label, text, &given)) ||
                        !shape_image(b, object, label, &given, &image)))
        return false;
    uint32_t id = b->bindings[object_id] =
        is_sampler ? lw_add_bytes(b, label, (lw_bytes){0}, 0, LW_SPACE_DESCRIPTOR)
                   : lw_add_buffer(b, label, &given, LW_SPACE_DESCRIPTOR);
    if (id == LW_NONE || !set_sampler(b, names, &image, &set))
        return false;
    if (!set && object->flags & (LW_SAMPLER | LW_COMBINED))
        lw_assume(b,
                  "%s samples linearly and clamps, from one mip level; `--sampler "
                  "%s=nearest,repeat` changes that",
                  label, names->items[0]);
    b->dispatch.allocations.items[id].image = image;
    return true;
}

static bool bind_buffer(lw_binder *b, uint32_t object_id, const usage *u, const char *label,
                        const char *text)
{
    const lw_dispatch *d = &b->dispatch;
    lw_given given = contents_for(b, &b->unit->module->objects.items[object_id], label);
    uint32_t id = b->bindings[object_id] = !text || lw_parse_buffer(b, label, text, &given)
                                               ? lw_add_buffer(b, label, &given, LW_SPACE_GLOBAL)
                                               : LW_NONE;
    if (id == LW_NONE)
        return false;
    lw_allocation *allocation = &b->dispatch.allocations.items[id];
    allocation->elements = (uint64_t)LW_MIN((double)d->grid[0] * d->grid[1] * d->grid[2] *
                                                d->block[0] * d->block[1] * d->block[2],
                                            INT32_MAX);
    b->made_up[object_id].length = allocation->limit;
    if (u->measured && allocation->limit)
        lw_assume(b, "the length of %s reads as %" PRIu64 ", one for each thread", label,
                  allocation->elements);
    return true;
}

static bool bind_object(lw_binder *b, uint32_t id, uint32_t position, const usage *u)
{
    const lw_object *object = &b->unit->module->objects.items[id];
    lw_strings names = names_of(b, object);
    const char *label = lw_format(b->arena, "`%s`", names.items[0]),
               *text = use(b, lw_argument_unnamed(b->unit->arguments, position));
    for (uint32_t i = 0; i < names.count; i++) {
        const lw_argument *named = lw_argument_for(&(lw_arguments){b->unit->arguments->list, NULL},
                                                   names.items[i], LW_NONE);
        text = named && (lw_is_buffer_text(named->value) || object->space != LW_SPACE_CONSTANT)
                   ? use(b, named)
                   : text;
    }
    if (!u->used && !text) {
        for (uint32_t i = 0; i < object->fields.count; i++)
            if (object->fields.items[i].name)
                value_for(b, &object->fields.items[i], &(const char *){NULL});
        return true;
    }
    if (object->space == LW_SPACE_DESCRIPTOR && !(object->flags & LW_SAMPLER) &&
        (!object->dimensions || object->dimensions > 3))
        return true;
    if (u->indexed)
        lw_assume(b, "every element of the array %s is the same resource", label);
    bool good = object->space == LW_SPACE_CONSTANT ? bind_constants(b, id, u, label, text)
                : object->space == LW_SPACE_GLOBAL ? bind_buffer(b, id, u, label, text)
                                                   : bind_image(b, id, &names, label, text);
    for (uint32_t i = 0; good && i < names.count; i++)
        lw_name_buffer(b, b->bindings[id], names.items[i]);
    if (good)
        lw_name_buffer(b, b->bindings[id], lw_format(b->arena, "%u", position));
    return good;
}

static bool shape_dispatch(lw_binder *b)
{
    lw_dispatch *d = &b->dispatch;
    const lw_entry *entry = d->entry;
    const unsigned *given = b->options->block;
    for (uint32_t axis = 0; axis < 3; axis++)
        d->block[axis] = entry->group[axis] ? entry->group[axis] : axis ? 1 : LW_ASSUMED_WIDTH;
    if (!entry->group[0] || !entry->group[1] || !entry->group[2])
        lw_assume(b, "the group is %u x %u x %u; --block gives the real one", d->block[0],
                  d->block[1], d->block[2]);
    if (given[0] && memcmp(given, d->block, sizeof d->block) != 0)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "the shader's group is %u,%u,%u, so --block cannot change it", d->block[0],
                       d->block[1], d->block[2]);
    if ((double)d->block[0] * d->block[1] * d->block[2] > LARGEST_GROUP)
        return LW_FAIL(b->problem, LW_UNSUPPORTED, "a group can have at most %d threads",
                       LARGEST_GROUP);
    d->wave = entry->wave ? entry->wave : b->wave ? b->wave : USUAL_WAVE;
    if (!entry->wave && !b->wave)
        lw_assume(b, "a wave has %d lanes; --wave gives another size", USUAL_WAVE);
    if (entry->wave && b->options->wave && b->options->wave != entry->wave)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "the shader needs waves of %u lanes, so --wave cannot change that",
                       entry->wave);
    return d->wave <= WIDEST_WAVE ||
           LW_FAIL(b->problem, LW_UNSUPPORTED, "`profile` runs waves of 4 to %d lanes, not %u",
                   WIDEST_WAVE, d->wave);
}

typedef struct ranked {
    uint64_t key;
    uint32_t object;
} ranked;

static int compare_ranks(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->object > b->object) - (a->object < b->object);
}

// Arguments with no names go to the bindings in order of set and number, and then to push
// constants.
bool lw_bind_shader(lw_binder *b)
{
    const lw_module *module = b->unit->module;
    if (!shape_dispatch(b))
        return false;
    if (b->options->symbols && *b->options->symbols)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "--symbol is for CUDA; a shader's constants take --arg");
    const usage *uses = find_usage(b);
    LW_VEC(ranked) order = {0};
    for (uint32_t i = 0; i < module->objects.count; i++) {
        const lw_object *o = &module->objects.items[i];
        if (o->space == LW_SPACE_CONSTANT || o->space == LW_SPACE_GLOBAL ||
            o->space == LW_SPACE_DESCRIPTOR)
            LW_PUSH(b->arena, order, (ranked){(uint64_t)o->set << 32 | o->binding, i});
    }
    lw_sort(order.items, order.count, sizeof *order.items, compare_ranks);
    for (uint32_t i = 0; i < order.count; i++)
        if (!bind_object(b, order.items[i].object, i, &uses[order.items[i].object]))
            return false;
    for (const char *const *at = b->options->samplers; at && *at; at++)
        if (!lw_strings_contain(&b->samplers_set, lw_strndup(b->arena, *at, strcspn(*at, "="))))
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "--sampler %s: the shader uses no sampler of that name", *at);
    if (module->flags & LW_OTHER_FLOAT_MODES)
        lw_assume(
            b,
            "floats round to nearest and keep their subnormals, though the shader asks otherwise");
    if (module->specialised.count)
        lw_assume(b, "specialisation constants that --arg does not give have their defaults");
    return true;
}
