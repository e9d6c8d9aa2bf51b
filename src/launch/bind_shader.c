// Binds what an application would bind for a dispatch: buffers, constants, images and samplers.
//
// Variables that share a binding are views of one resource. Each element of an array is a resource
// of its own, except that read-only elements which no option names share one copy.

#include "launch/binder.h"

#include <inttypes.h>
#include <string.h>

enum {
    USUAL_WAVE = 32,
    LARGEST_GROUP = 2048,
    WIDEST_WAVE = 64,
    MOST_ELEMENTS = 1 << 22,   // in an array of resources; a Direct3D heap holds a million
    MOST_OWN_ELEMENTS = 256,   // unnamed elements of a written array that get their own memory
    ELEMENTS_BUDGET = 1 << 28, // bytes for the made-up elements of one array
};

// One binding, and the objects that are declared at it.
typedef struct binding {
    lw_ids objects;
    lw_shader_resource resource; // described by the first of the objects that the shader uses
    uint32_t position;           // among the bindings, for arguments that have no name
    bool used, asks_length, written;
    bool shares_name; // another binding has the same name, as the views of a descriptor heap do
} binding;

static const lw_object *object_at(const lw_binder *b, uint32_t id)
{
    return &b->unit->module->objects.items[id];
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
    // Slang splits an append or consume buffer into its elements and its counter.
    if (object->name && lw_ends_with_any_case(object->name, ".elements"))
        LW_PUSH(b->arena, names,
                lw_strndup(b->arena, object->name, strlen(object->name) - strlen(".elements")));
    if (!names.count)
        LW_PUSH(b->arena, names, "unnamed");
    return names;
}

// Made-up contents for an object. A structure of several types is filled as 32-bit words, some of
// which are floats.
static lw_buffer_contents contents_for(const lw_binder *b, const lw_object *object,
                                       const char *seed)
{
    bool plain = lw_has_one_element(object->contents);
    lw_buffer_contents contents = lw_made_up_contents(
        b, seed, plain ? lw_element_in(object->contents.types) : (lw_element){'u', 4});
    contents.limit = LW_OUT_OF_BOUNDS;
    if (!plain && object->reals) {
        contents.fill.start = object->start;
        contents.fill.stride = object->stride ? object->stride : UINT32_MAX;
        contents.fill.reals = object->reals;
    }
    return contents;
}

// Catches the usual mistake of giving rows of three floats for an array of vec3, whose elements are
// padded to four.
static bool check_padding(lw_binder *b, const lw_shader_resource *r,
                          const lw_buffer_contents *contents)
{
    const lw_object *object = object_at(b, r->object);
    uint64_t each = contents->fill.element.bytes;
    if (contents->as_bytes || contents->shape.rank < 2 || object->unpadded >= object->stride ||
        contents->shape.extents[contents->shape.rank - 1] * each != object->unpadded)
        return true;
    return LW_FAIL(b->problem, LW_BAD_USAGE,
                   "the elements of %s are %u bytes apart, and the rows that it was given have %u; "
                   "pad each row to %" PRIu64 " values",
                   r->label, object->stride, object->unpadded, object->stride / each);
}

// Slang cannot compile IncrementCounter. The code that replaces it is right only if a single buffer
// has a counter, and that only counts up.
static bool check_shared_counter(lw_binder *b)
{
    const char *counted = NULL;
    for (uint32_t i = 0; i < b->unit->files.count; i++) {
        const lw_source *source = b->unit->files.items[i].source_for_analysis;
        for (uint32_t at = 2; source && at < source->tokens.count; at++) {
            if (!lw_token_is_one_of(source, at, "IncrementCounter DecrementCounter"))
                continue;
            const char *buffer = lw_token_text(b->arena, source, at - 2);
            if (lw_token_is(source, at, "DecrementCounter") || lw_equal(buffer, "]") ||
                (counted && !lw_equal(counted, buffer)))
                return LW_FAIL(
                    b->problem, LW_UNSUPPORTED,
                    "through Slang, `profile` covers only IncrementCounter on one buffer, "
                    "and line %u of %s needs more; install DXC to run this shader",
                    lw_token_at(source, at)->line, b->unit->files.items[i].path);
            counted = buffer;
        }
    }
    return true;
}

static uint32_t bind_buffer(lw_binder *b, const lw_shader_resource *r, bool asks_length)
{
    const lw_dispatch *d = &b->dispatch;
    uint32_t flags = object_at(b, r->object)->flags;
    lw_buffer_contents contents = r->contents;
    const char *text = r->text;
    if (flags & LW_SHARED_COUNTER && !check_shared_counter(b))
        return LW_NONE;
    if (flags & LW_BUFFER_COUNTER && !text) {
        text = lw_format(b->arena, "%s[1]=0", lw_element_name(b->arena, contents.fill.element));
        lw_assume(b, "the counter %s starts at 0; set it with --arg %s=%s", r->label,
                  r->names.items[0], text);
    }
    if (text && !lw_equal(text, "auto") &&
        (!lw_parse_buffer(b, r->label, text, &contents) ||
         !lw_fit_buffer(b, r->label, r->type, &contents) || !check_padding(b, r, &contents)))
        return LW_NONE;
    uint32_t id = lw_add_buffer(b, r->label, &contents, LW_SPACE_GLOBAL);
    if (id == LW_NONE)
        return LW_NONE;
    lw_allocation *allocation = &b->dispatch.allocations.items[id];
    allocation->elements = (uint64_t)LW_MIN((double)d->grid[0] * d->grid[1] * d->grid[2] *
                                                d->block[0] * d->block[1] * d->block[2],
                                            INT32_MAX);
    b->made_up[r->object].length |= allocation->limit != 0;
    if (asks_length && allocation->limit)
        lw_assume(b, "the length of %s reads as %" PRIu64 ", one for each thread", r->label,
                  allocation->elements);
    return id;
}

static uint32_t bind_resource(lw_binder *b, const binding *at, const lw_shader_resource *r)
{
    switch (object_at(b, r->object)->space) {
    case LW_SPACE_CONSTANT:
        return lw_bind_constants(b, r);
    case LW_SPACE_GLOBAL:
        return bind_buffer(b, r, at->asks_length);
    default:
        return lw_bind_image(b, r);
    }
}

static void give_names(lw_binder *b, const binding *at, uint32_t allocation)
{
    for (uint32_t i = 0; i < at->resource.names.count; i++)
        lw_name_buffer(b, allocation, at->resource.names.items[i]);
    lw_name_buffer(b, allocation, lw_format(b->arena, "%u", at->position));
}

// The index in NAME[INDEX], where NAME is one of the binding's; otherwise LW_NONE.
static uint32_t index_named(const lw_binder *b, const binding *at, const char *name)
{
    const char *open = name ? strchr(name, '[') : NULL;
    uint32_t index = 0;
    if (!open || name[strlen(name) - 1] != ']' ||
        !lw_parse_u32(lw_strndup(b->arena, open + 1, strlen(open) - 2), &index))
        return LW_NONE;
    const char *array = lw_strndup(b->arena, name, (size_t)(open - name));
    return lw_strings_contain(&at->resource.names, array) ||
                   lw_equal(array, lw_format(b->arena, "%u", at->position))
               ? index
               : LW_NONE;
}

typedef struct named_element {
    uint32_t index, order;
    const char *name;
    const lw_argument *argument; // or NULL if another option names it
} named_element;

typedef LW_VEC(named_element) named_elements;

static int compare_elements(const void *left, const void *right)
{
    const named_element *a = left, *b = right;
    return a->index != b->index ? (a->index > b->index) - (a->index < b->index)
                                : (a->order > b->order) - (a->order < b->order);
}

// The elements that --arg, --save and --sampler name, in the order of their indices.
static named_elements find_named_elements(const lw_binder *b, const binding *at)
{
    named_elements all = {0}, found = {0};
    const lw_arguments *arguments = b->unit->arguments;
    for (uint32_t i = 0; i < arguments->list.count; i++)
        LW_PUSH(b->arena, all,
                (named_element){.name = arguments->list.items[i].name,
                                .argument = &arguments->list.items[i]});
    const lw_strings *lists[] = {&b->launch->saves, &b->launch->samplers};
    for (size_t i = 0; i < LW_COUNT(lists); i++)
        for (const char **text = lists[i]->items; text < lists[i]->items + lists[i]->count; text++)
            LW_PUSH(b->arena, all,
                    (named_element){.name = lw_strndup(b->arena, *text, strcspn(*text, "="))});
    for (uint32_t i = 0; i < all.count; i++) {
        all.items[i].index = index_named(b, at, all.items[i].name);
        all.items[i].order = i;
        if (all.items[i].index != LW_NONE)
            LW_PUSH(b->arena, found, all.items[i]);
    }
    lw_sort(found.items, found.count, sizeof *found.items, compare_elements);
    return found;
}

// Binds one element of an array. `named` holds the `mentions` options that name it. If none of them
// gives a value, the element takes the value of the whole array.
static bool bind_element(lw_binder *b, const binding *at, lw_resource_array *array, uint32_t index,
                         const named_element *named, uint32_t mentions)
{
    lw_shader_resource r = at->resource;
    const char *label = lw_format(b->arena, "`%s[%u]`", array->name, index);
    r.names = (lw_strings){0};
    lw_strings_append(b->arena, &r.names, &at->resource.names);
    r.contents = contents_for(b, object_at(b, r.object), label);
    if (!mentions)
        r.contents.limit /= LW_MIN(array->length, MOST_OWN_ELEMENTS);
    for (uint32_t i = 0; i < mentions; i++) {
        LW_PUSH(b->arena, r.names, named[i].name);
        r.text = named[i].argument ? lw_use_argument(b, named[i].argument) : r.text;
        r.label = label;
    }
    lw_problem *problem = b->problem, own = {.arena = b->arena};
    b->problem = mentions && at->shares_name ? &own : problem;
    uint32_t id = bind_resource(b, at, &r);
    b->problem = problem;
    // A heap's element may be meant for a view of another kind, so it is wrong only if it is used.
    if (own.status != LW_OK)
        LW_PUSH(b->arena, array->bound, (lw_bound_element){index, LW_NONE, own.message});
    if (id == LW_NONE)
        return own.status != LW_OK;
    b->dispatch.allocations.items[id].name = label;
    b->buffers.items[id].array = at->resource.label;
    if (index == 0)
        give_names(b, at, id);
    for (uint32_t i = 0; i < mentions; i++)
        lw_name_buffer(b, id, named[i].name);
    LW_PUSH(b->arena, array->bound, (lw_bound_element){index, id, NULL});
    return true;
}

// Binds the named elements, and if the array is written, as many others as are worth the memory.
static bool bind_elements(lw_binder *b, const binding *at, const named_elements *named,
                          lw_resource_array *array)
{
    uint32_t own = at->written ? LW_MIN(array->length, MOST_OWN_ELEMENTS) : 0, next = 0;
    // What the user sized for an array of known length is bound whole, as an application would.
    uint64_t budget =
        at->resource.text && array->length <= MOST_OWN_ELEMENTS ? UINT64_MAX : ELEMENTS_BUDGET;
    for (uint32_t index = 0; index < own || next < named->count; index++) {
        index = index < own ? index : named->items[next].index;
        if (index >= array->length)
            return LW_FAIL(b->problem, LW_BAD_USAGE, "there is no `%s`, since %s has %u element%s",
                           named->items[next].name, at->resource.label, array->length,
                           lw_plural(array->length));
        uint32_t first = next;
        while (next < named->count && named->items[next].index == index)
            next++;
        if (!bind_element(b, at, array, index, next > first ? &named->items[first] : NULL,
                          next - first))
            return false;
        if (next == first) {
            budget -= LW_MIN(budget, LW_LAST(b->dispatch.allocations).size);
            own = budget ? own : 0;
        }
    }
    return true;
}

static bool bind_array(lw_binder *b, const binding *at, const named_elements *named)
{
    lw_dispatch *d = &b->dispatch;
    lw_resource_array array = {.name = at->resource.names.items[0], .rest = LW_NONE};
    for (uint32_t i = 0; i < at->objects.count; i++)
        array.length = LW_MAX(array.length, object_at(b, at->objects.items[i])->elements);
    array.length = LW_MIN(array.length, MOST_ELEMENTS);
    if (!bind_elements(b, at, named, &array))
        return false;
    if (!at->written && array.bound.count < array.length) {
        array.rest = bind_resource(b, at, &at->resource);
        if (array.rest == LW_NONE)
            return false;
        give_names(b, at, array.rest);
    }
    for (uint32_t i = 0; i < at->objects.count; i++) {
        array.object = at->objects.items[i];
        array.first_handle = d->arrays.count
                                 ? LW_LAST(d->arrays).first_handle + LW_LAST(d->arrays).length
                                 : d->module->objects.count;
        if (array.first_handle >= LW_NONE - array.length)
            return LW_FAIL(b->problem, LW_UNSUPPORTED,
                           "the shader has more arrays of resources than `profile` can number");
        LW_PUSH(b->arena, d->arrays, array);
    }
    return true;
}

// The last argument that names an object, or NULL. A plain number is for a member of that name.
static const lw_argument *argument_for(const lw_binder *b, const lw_object *object)
{
    lw_strings names = names_of(b, object);
    const lw_argument *found = NULL;
    for (uint32_t i = 0; i < names.count; i++) {
        const lw_argument *named = lw_argument_for(b->unit->arguments, names.items[i], LW_NONE);
        if (named && (lw_is_buffer_text(named->value) || object->space != LW_SPACE_CONSTANT)) {
            lw_use_argument(b, named);
            found = named;
        }
    }
    return found;
}

// Finds the user's value for a binding. If it is given under the name of one view, it has that
// view's type.
static bool find_value(lw_binder *b, binding *at)
{
    lw_shader_resource *r = &at->resource;
    const lw_argument *found = NULL;
    uint32_t view = LW_NONE, views = 0;
    r->text = lw_use_argument(b, lw_argument_unnamed(b->unit->arguments, at->position));
    for (uint32_t i = 0; i < at->objects.count; i++) {
        const lw_argument *named = argument_for(b, object_at(b, at->objects.items[i]));
        if (!named)
            continue;
        if (found && found != named && !lw_equal(found->value, named->value))
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "`%s` and `%s` share a binding, so they are one resource; give only one",
                           found->name, named->name);
        found = named;
        view = at->objects.items[i];
        views++;
    }
    r->text = found ? found->value : r->text;
    if (views == 1 && object_at(b, view)->space == LW_SPACE_GLOBAL) {
        r->object = view;
        r->type = object_at(b, view)->contents;
        r->label = lw_format(b->arena, "`%s`", names_of(b, object_at(b, view)).items[0]);
    }
    return true;
}

static bool is_written(const lw_object *object)
{
    return !(object->flags & LW_READ_ONLY) &&
           (object->space == LW_SPACE_GLOBAL || object->flags & LW_STORAGE_IMAGE);
}

static binding describe_binding(const lw_binder *b, lw_ids objects, uint32_t position,
                                const lw_usage *uses)
{
    binding at = {.objects = objects, .position = position, .resource.object = objects.items[0]};
    lw_shader_resource *r = &at.resource;
    for (uint32_t i = objects.count; i--;) {
        r->object = uses[objects.items[i]].used ? objects.items[i] : r->object;
        at.used |= uses[objects.items[i]].used;
    }
    r->names = names_of(b, object_at(b, r->object));
    r->label = lw_format(b->arena, "`%s`", r->names.items[0]);
    r->usage = &uses[r->object];
    const lw_object *first = object_at(b, r->object);
    uint32_t namesakes = 0;
    for (uint32_t i = 0; first->elements && first->name && i < b->unit->module->objects.count; i++)
        namesakes += lw_equal(object_at(b, i)->name, first->name);
    at.shares_name = namesakes > objects.count;
    for (uint32_t i = 0; i < objects.count; i++) {
        const lw_object *object = object_at(b, objects.items[i]);
        lw_strings names = names_of(b, object);
        if (objects.items[i] != r->object)
            lw_strings_append(b->arena, &r->names, &names);
        if (at.used && !uses[objects.items[i]].used)
            continue;
        r->type.types |= object->contents.types;
        r->type.structured |= object->contents.structured;
        at.asks_length |= uses[objects.items[i]].asks_length;
        at.written |= is_written(object);
    }
    return at;
}

// A block of constants with several views has to be given whole, since setting members one by one
// would fill in only one view.
static bool check_constant_views(lw_binder *b, const binding *at, const lw_usage *uses)
{
    const lw_shader_resource *r = &at->resource;
    for (uint32_t i = 0; i < at->objects.count; i++) {
        uint32_t id = at->objects.items[i];
        if (id != r->object && uses[id].read && (!r->text || lw_equal(r->text, "auto")))
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "%s and `%s` share a binding, so give all of its bytes, as in --arg "
                           "%s=@FILE.npy",
                           r->label, names_of(b, object_at(b, id)).items[0], r->names.items[0]);
    }
    return true;
}

static bool bind_objects(lw_binder *b, lw_ids objects, uint32_t position, const lw_usage *uses)
{
    binding at = describe_binding(b, objects, position, uses);
    if (!find_value(b, &at))
        return false;
    const lw_object *object = object_at(b, at.resource.object);
    named_elements named = object->elements ? find_named_elements(b, &at) : (named_elements){0};
    bool is_given = at.resource.text || named.count;
    for (uint32_t i = 0; i < objects.count; i++)
        if (!uses[objects.items[i]].used)
            lw_ignore_fields(b, object_at(b, objects.items[i]));
    if ((!at.used && !is_given) ||
        (object->space == LW_SPACE_DESCRIPTOR && !(object->flags & LW_SAMPLER) &&
         (!object->dimensions || object->dimensions > 3)))
        return true;
    // The views of a bindless array lead to different elements, so each gets data of its own type.
    if (object->elements && objects.count > 1 && !at.written && !is_given) {
        for (uint32_t i = 0; i < objects.count; i++)
            if (!bind_objects(b, (lw_ids){&objects.items[i], 1, 1}, position, uses))
                return false;
        return true;
    }
    at.resource.contents = contents_for(b, object, at.resource.label);
    if (object->elements) {
        if (!bind_array(b, &at, &named))
            return false;
    } else {
        uint32_t id =
            check_constant_views(b, &at, uses) ? bind_resource(b, &at, &at.resource) : LW_NONE;
        if (id == LW_NONE)
            return false;
        give_names(b, &at, id);
        for (uint32_t i = 0; i < objects.count; i++)
            b->bindings[objects.items[i]] = id;
    }
    for (uint32_t i = 0; i < objects.count; i++)
        b->made_up[objects.items[i]] = b->made_up[at.resource.object];
    return true;
}

static bool shape_dispatch(lw_binder *b)
{
    lw_dispatch *d = &b->dispatch;
    const lw_entry *entry = d->entry;
    const uint32_t *wanted = b->launch->block;
    const uint32_t assumed[3] = {LW_ASSUMED_WIDTH, 1, 1};
    for (uint32_t axis = 0; axis < 3; axis++)
        d->block[axis] = entry->group[axis] ? entry->group[axis] : assumed[axis];
    if (!entry->group[0] || !entry->group[1] || !entry->group[2])
        lw_assume(b, "the group is %u x %u x %u; give the real one with --block", d->block[0],
                  d->block[1], d->block[2]);
    if (wanted[0] && memcmp(wanted, d->block, sizeof d->block) != 0)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "the shader's group is %u,%u,%u, so --block cannot change it", d->block[0],
                       d->block[1], d->block[2]);
    if ((double)d->block[0] * d->block[1] * d->block[2] > LARGEST_GROUP)
        return LW_FAIL(b->problem, LW_UNSUPPORTED, "a group can have at most %d threads",
                       LARGEST_GROUP);
    d->wave = entry->wave ? entry->wave : b->launch->wave;
    if (!d->wave) {
        d->wave = USUAL_WAVE;
        lw_assume(b, "a wave has %d lanes; give another size with --wave", USUAL_WAVE);
    }
    if (entry->wave && b->launch->wave_is_given && b->launch->wave != entry->wave)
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

// Whether two objects with one set and number are views of one resource. In HLSL the number of a
// register is not the whole of its name, so t0 is not u0, and a counter takes no register.
static bool are_views(const lw_binder *b, const lw_object *one, const lw_object *other)
{
    uint32_t kind = LW_BUFFER_COUNTER | LW_SAMPLER | LW_LAYERED | LW_COMBINED | LW_STORAGE_IMAGE |
                    (b->unit->module->flags & LW_REGISTER_BINDINGS ? LW_READ_ONLY : 0);
    return one->space == other->space && !((one->flags ^ other->flags) & kind) &&
           !one->elements == !other->elements && one->dimensions == other->dimensions &&
           (one->space != LW_SPACE_DESCRIPTOR || one->contents.types == other->contents.types);
}

// Arguments with no names go to the bindings in order of set and number, and then to push
// constants.
static bool bind_all(lw_binder *b)
{
    const lw_module *module = b->unit->module;
    const lw_usage *uses = lw_find_usage(b->arena, module, b->dispatch.entry);
    LW_VEC(ranked) order = {0};
    for (uint32_t i = 0; i < module->objects.count; i++) {
        const lw_object *o = &module->objects.items[i];
        if (o->space == LW_SPACE_CONSTANT || o->space == LW_SPACE_GLOBAL ||
            o->space == LW_SPACE_DESCRIPTOR)
            LW_PUSH(b->arena, order, (ranked){(uint64_t)o->set << 32 | o->binding, i});
    }
    lw_sort(order.items, order.count, sizeof *order.items, compare_ranks);
    bool *bound = LW_NEW(b->arena, bool, order.count);
    for (uint32_t i = 0, position = 0; i < order.count; i++) {
        if (bound[i])
            continue;
        const lw_object *first = object_at(b, order.items[i].object);
        lw_ids objects = {0};
        LW_PUSH(b->arena, objects, order.items[i].object);
        for (uint32_t k = i + 1; first->binding != LW_NONE && k < order.count &&
                                 order.items[k].key == order.items[i].key;
             k++) {
            if (bound[k] || !are_views(b, first, object_at(b, order.items[k].object)))
                continue;
            bound[k] = true;
            LW_PUSH(b->arena, objects, order.items[k].object);
        }
        if (!bind_objects(b, objects, position++, uses))
            return false;
    }
    return true;
}

bool lw_bind_shader(lw_binder *b)
{
    const lw_module *module = b->unit->module;
    if (module->uncovered)
        return LW_FAIL(b->problem, LW_UNSUPPORTED, "`profile` does not cover %s",
                       module->uncovered);
    if (!shape_dispatch(b))
        return false;
    if (b->launch->symbols.count)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "--symbol is for CUDA; a shader's constants take --arg");
    if (!bind_all(b))
        return false;
    for (const char **at = b->launch->samplers.items;
         at < b->launch->samplers.items + b->launch->samplers.count; at++)
        if (!lw_strings_contain(&b->samplers_set, lw_strndup(b->arena, *at, strcspn(*at, "="))))
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "--sampler %s: the shader uses no sampler of that name", *at);
    if (module->specialised.count)
        lw_assume(b, "specialisation constants have their defaults unless you set them with --arg "
                     "NAME=VALUE");
    return true;
}
