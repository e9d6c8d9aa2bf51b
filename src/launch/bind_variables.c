// Allocates and initialises a kernel's __device__ and __constant__ variables and its constant
// banks, and applies the relocations in them.

#include "launch/binder.h"

#include "gpu/memory.h"

#include <string.h>

enum {
    COMPILER_BANK = 2,   // the constant bank of the compiler's literals
    USER_BANK = 3,       // the bank of __constant__ variables
    ADDRESS_BANK = 4,    // the bank of addresses that the driver fills in
    WORKSPACE_BYTES = 8, // a size, and the grid's barrier
};

// The address that a relocation stands for.
static uint64_t target_of(const lw_cubin *cubin, uint32_t index, const lw_allocation *variables)
{
    const lw_relocation *r = &cubin->relocations.items[index];
    if (r->variable != LW_NONE)
        return r->addend + variables[r->variable].address;
    return r->addend +
           (r->external ? lw_function_address(r->symbol) : (uint64_t)LW_CONSTANT_WINDOW << 32);
}

static void put_address(const lw_allocation *holder, uint64_t offset, uint64_t address)
{
    if (holder->bytes && offset + LW_ADDRESS_BYTES <= holder->size)
        memcpy(holder->bytes + offset, &address, LW_ADDRESS_BYTES);
}

void lw_initialise_variables(const lw_cubin *cubin, const lw_allocation *variables)
{
    for (uint32_t i = 0; i < cubin->variables.count; i++) {
        lw_bytes initial = cubin->variables.items[i].initial;
        if (variables[i].bytes && initial.size)
            memcpy(variables[i].bytes, initial.data, initial.size);
    }
    for (uint32_t i = 0; i < cubin->relocations.count; i++) {
        const lw_relocation *r = &cubin->relocations.items[i];
        if (!r->bank)
            put_address(&variables[r->holder], r->offset, target_of(cubin, i, variables));
    }
}

// The program's own allocation for a variable, or NULL. Editing the kernel can change a static
// variable's symbol, so a match by name serves too.
static const lw_placed_variable *find_placed(lw_binder *b, const lw_variable *v, uint32_t position)
{
    const lw_device_state *state = b->launch->state;
    const lw_placed_variable *found = NULL;
    for (uint32_t i = 0; state && i < state->variables.count; i++) {
        const lw_placed_variable *p =
            &state->variables.items[(position + i) % state->variables.count];
        found = lw_equal(p->symbol, v->symbol) || lw_equal(p->name, v->name) ? p : found;
        if (lw_equal(p->symbol, v->symbol))
            break;
    }
    if (!found || state->memory.items[found->allocation].size == v->size)
        return found;
    if (!found->untouched)
        lw_assume(b, "`%s` has another size than in the capture, so it has its initial value",
                  v->name);
    return NULL;
}

// Whether the source shows what a variable of this size holds.
static bool find_type(lw_binder *b, const char *name, uint64_t size, lw_type_layout *layout)
{
    return lw_layout_of(b, lw_variable_type(b, name), layout) && size % layout->size == 0;
}

static void type_for_saving(lw_binder *b, const lw_variable *v, uint32_t allocation)
{
    lw_type_layout layout;
    b->buffers.items[allocation].type_unknown = true;
    if (find_type(b, v->name, v->size, &layout) &&
        lw_has_one_element((lw_buffer_type){layout.elements, layout.structured}))
        lw_set_buffer_type(b, allocation, lw_element_in(layout.elements));
}

// Returns each variable's allocation. `*fresh` gets copies of them for lw_initialise_variables, in
// which `bytes` is NULL for a variable that keeps the value that the program left in it.
static uint32_t *place_variables(lw_binder *b, const lw_cubin *cubin, lw_allocation **fresh)
{
    uint32_t *ids = lw_new_ids(b->arena, cubin->variables.count);
    *fresh = LW_NEW(b->arena, lw_allocation, cubin->variables.count);
    for (uint32_t i = 0; i < cubin->variables.count; i++) {
        const lw_variable *v = &cubin->variables.items[i];
        const lw_placed_variable *placed = find_placed(b, v, i);
        const char *label = lw_format(b->arena, "`%s`", v->name);
        ids[i] = placed ? placed->allocation
                        : lw_add_bytes(b, label, (lw_bytes){0}, v->size,
                                       v->offset == LW_NONE ? LW_SPACE_GLOBAL : LW_SPACE_CONSTANT);
        if (ids[i] == LW_NONE)
            return NULL;
        b->dispatch.allocations.items[ids[i]].name = label;
        lw_name_buffer(b, ids[i], *v->name == '$' || v->offset != LW_NONE ? NULL : v->name);
        if (b->launch->saves.count)
            type_for_saving(b, v, ids[i]);
        (*fresh)[i] = b->dispatch.allocations.items[ids[i]];
        if (placed && placed->untouched)
            memset((*fresh)[i].bytes, 0, v->size);
        else if (placed)
            (*fresh)[i].bytes = NULL;
    }
    return ids;
}

static bool set_typed_symbol(lw_binder *b, const char *name, const char *text, uint32_t id,
                             const lw_type_layout *layout)
{
    const char *label = lw_format(b->arena, "`%s`", name);
    uint8_t *place = b->dispatch.allocations.items[id].bytes;
    uint64_t size = b->dispatch.allocations.items[id].size;
    lw_type_scalar first = layout->scalars.items[0];
    lw_buffer_type type = {layout->elements, layout->structured};
    if (first.pointer_type && size == LW_ADDRESS_BYTES && lw_is_buffer_text(text))
        return lw_bind_pointer(
            b, &(lw_parameter){.name = name, .type = first.pointer_type, .size = LW_ADDRESS_BYTES},
            LW_NONE, text, place);
    bool is_plain = lw_has_one_element(type) && !first.pointer_type && !strchr(text, ':');
    if (!is_plain && lw_lists_members(b, text))
        return lw_bind_members(b, name, label, text, layout, place,
                               (uint32_t)LW_MIN(size, UINT32_MAX));
    return lw_write_value(b, label, text, first.element, type, place, size);
}

// Sets a variable of unknown type. If it has the size of a pointer and the buffer that is given
// does not fit in it, it is made to point to that buffer.
static bool set_untyped_symbol(lw_binder *b, const char *name, const char *text, uint32_t id)
{
    const char *label = lw_format(b->arena, "`%s`", name);
    uint8_t *place = b->dispatch.allocations.items[id].bytes;
    uint64_t size = b->dispatch.allocations.items[id].size;
    lw_buffer_contents contents = lw_made_up_contents(b, name, (lw_element){'f', 4});
    if (!lw_is_buffer_text(text) && (size <= LW_ADDRESS_BYTES || strchr(text, ',')) &&
        size <= LW_CONSTANT_BANK)
        return lw_bind_members(b, name, label, text, NULL, place, (uint32_t)size);
    if (!lw_is_buffer_text(text)) {
        lw_element element = {strpbrk(text, ".eE") ? 'f' : 'i', 4};
        lw_assume(b,
                  "the type of %s is not known, so it was filled with %s as %s; give the type, as "
                  "in f32[16]=2",
                  label, text, lw_element_name(b->arena, element));
        return lw_write_value(b, label, text, element, (lw_buffer_type){0}, place, size);
    }
    if (!lw_parse_buffer(b, label, text, &contents))
        return false;
    if (size == LW_ADDRESS_BYTES &&
        (!contents.shape.rank ||
         lw_shape_count(&contents.shape) * contents.fill.element.bytes > size))
        return lw_bind_pointer(b, &(lw_parameter){.name = name}, LW_NONE, text, place);
    lw_set_buffer_type(b, id, contents.fill.element);
    if (!lw_check_untyped_file(b, label, &contents))
        return false;
    return lw_write_value(b, label, text, contents.fill.element, (lw_buffer_type){0}, place, size);
}

static bool set_symbols(lw_binder *b, const lw_cubin *cubin, const uint32_t *ids, lw_strings *set)
{
    lw_strings names = {0};
    for (uint32_t i = 0; i < cubin->variables.count; i++)
        LW_PUSH(b->arena, names, cubin->variables.items[i].name);
    const char *name = NULL, *text = NULL;
    for (const char **at = b->launch->symbols.items;
         at < b->launch->symbols.items + b->launch->symbols.count; at++) {
        if (!lw_split_setting(b, "--symbol", *at, &name, &text))
            return false;
        uint32_t i = 0;
        while (i < names.count && !lw_equal(names.items[i], name))
            i++;
        if (i == names.count)
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "--symbol: there is no __constant__ or __device__ variable named `%s`%s",
                           name,
                           names.count ? lw_suggest(b->arena, name, names.items, names.count) : "");
        lw_type_layout layout;
        if (find_type(b, name, cubin->variables.items[i].size, &layout)
                ? !set_typed_symbol(b, name, text, ids[i], &layout)
                : !set_untyped_symbol(b, name, text, ids[i]))
            return false;
        LW_PUSH(b->arena, *set, name);
    }
    return true;
}

// Finds the __constant__ variables that are all zeros and were not set. A program would have copied
// something into them, so they count as made up.
static lw_made_up find_unset(lw_binder *b, const lw_cubin *cubin, const lw_strings *set)
{
    bool *bytes = LW_NEW(b->arena, bool, cubin->user_bank.size);
    lw_text names = {.arena = b->arena};
    for (const lw_field *f = cubin->constants.items;
         f < cubin->constants.items + cubin->constants.count; f++) {
        bool unset = !lw_strings_contain(set, f->name) &&
                     (uint64_t)f->offset + f->size <= cubin->user_bank.size;
        for (uint32_t i = 0; unset && i < f->size; i++)
            unset = !cubin->user_bank.data[f->offset + i];
        if (!unset)
            continue;
        memset(bytes + f->offset, true, f->size);
        lw_text_printf(&names, "%s`%s`", names.size ? ", " : "", f->name);
    }
    if (names.size)
        lw_assume(b, "constant memory holds zeros in %s; give real values with --symbol NAME=VALUE",
                  lw_text_string(&names));
    return (lw_made_up){bytes, names.size ? cubin->user_bank.size : 0, false};
}

// `banks` are the allocations of banks 3 and 4.
static bool fill_banks(lw_binder *b, const lw_cubin *cubin, const uint32_t *ids,
                       const lw_allocation *variables, const uint32_t banks[2])
{
    lw_allocation *all = b->dispatch.allocations.items, *user = &all[banks[0]];
    user->address = (uint64_t)LW_CONSTANT_WINDOW << 32;
    for (uint32_t i = 0; i < cubin->relocations.count; i++) {
        const lw_relocation *r = &cubin->relocations.items[i];
        if (r->external)
            LW_PUSH(b->arena, b->dispatch.externals,
                    (lw_external){lw_function_address(r->symbol), r->external});
        if (r->bank)
            put_address(&all[banks[r->bank - USER_BANK]], r->offset,
                        target_of(cubin, i, variables));
    }
    for (uint32_t i = 0; i < cubin->variables.count; i++) {
        const lw_variable *v = &cubin->variables.items[i];
        if (v->offset == LW_NONE)
            continue;
        if (v->offset + v->size > user->size)
            return LW_FAIL(b->problem, LW_BAD_INPUT,
                           "the cubin is damaged: `%s` is outside its constant bank", v->name);
        memcpy(user->bytes + v->offset, all[ids[i]].bytes, v->size);
    }
    return true;
}

// A program has a heap of its own, which lasts from one launch to the next.
static void add_heap(lw_binder *b)
{
    uint64_t address = (uint64_t)LW_HEAP_WINDOW << 32;
    b->dispatch.uses_heap = true;
    if ((!b->launch->state || lw_find_allocation(b->launch->state, address, 0) == LW_NONE) &&
        lw_add_bytes(b, "the heap", (lw_bytes){0}, lw_heap_size(LW_DEFAULT_HEAP),
                     LW_SPACE_GLOBAL) != LW_NONE)
        LW_LAST(b->dispatch.allocations).address = address;
}

// `banks` are the allocations of the user's, the addresses' and the compiler's bank.
static uint32_t allocation_of_bank(uint32_t number, const uint32_t banks[3])
{
    switch (number) {
    case USER_BANK:
        return banks[0];
    case ADDRESS_BANK:
        return banks[1];
    case COMPILER_BANK:
        return banks[2];
    default:
        return LW_NONE;
    }
}

bool lw_bind_variables(lw_binder *b, uint32_t parameters)
{
    const lw_cubin *cubin = b->unit->cubin;
    lw_allocation *variables = NULL;
    const uint32_t *ids = place_variables(b, cubin, &variables);
    lw_bytes literals = b->unit->resources->literals;
    uint32_t banks[3] = {lw_add_bytes(b, "constant memory", cubin->user_bank,
                                      (cubin->user_bank.size + 15) / 16 * 16, LW_SPACE_CONSTANT)};
    banks[1] = lw_add_bytes(b, "the table of addresses", cubin->address_bank,
                            cubin->address_bank.size, LW_SPACE_CONSTANT);
    banks[2] =
        lw_add_bytes(b, "the compiler's constants", literals, literals.size, LW_SPACE_CONSTANT);
    if (b->unit->module->flags & LW_SYNCS_GRID &&
        lw_add_bytes(b, "the grid's workspace", (lw_bytes){0}, WORKSPACE_BYTES, LW_SPACE_GLOBAL) !=
            LW_NONE)
        LW_LAST(b->dispatch.allocations).address = (uint64_t)LW_GRID_WINDOW << 32;
    if (cubin->uses_heap)
        add_heap(b);
    if (!ids || b->problem->status != LW_OK)
        return false;
    lw_initialise_variables(cubin, variables);
    lw_strings set = {0};
    if (!set_symbols(b, cubin, ids, &set) || !fill_banks(b, cubin, ids, variables, banks))
        return false;
    for (uint32_t i = 0; i < b->unit->module->objects.count; i++) {
        const lw_object *object = &b->unit->module->objects.items[i];
        if (object->space == LW_SPACE_CONSTANT)
            b->bindings[i] = object->flags & LW_ARGUMENTS
                                 ? parameters
                                 : allocation_of_bank(object->binding, banks);
        if (object->space == LW_SPACE_CONSTANT && object->binding == USER_BANK && !b->launch->state)
            b->made_up[i] = find_unset(b, cubin, &set);
    }
    return true;
}
