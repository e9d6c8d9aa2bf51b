// Does what the CUDA driver does before a launch: checks its shape, and fills in its parameters.

#include "launch/binder.h"

#include "gpu/memory.h"
#include "gpu/occupancy.h"
#include "isa/sass/sass.h"

#include <string.h>

enum {
    RESERVED_SHARED = 1024,  // bytes that come before the kernel's own shared memory, from sm_90
    DYNAMIC_STACK = 1 << 14, // bytes for recursion and alloca, unless a program asks for more
    MOST_SMS = 256,          // an upper bound for any card
};

static const char *label_of(const lw_binder *b, const lw_parameter *p, uint32_t position)
{
    return p->name ? lw_format(b->arena, "`%s`", p->name)
                   : lw_format(b->arena, "parameter %u", position);
}

static bool is_pointer(const lw_parameter *p)
{
    const char *after = p->type ? strrchr(p->type, '>') : NULL;
    return p->type && p->size == LW_ADDRESS_BYTES && strpbrk(after ? after : p->type, "*&");
}

// Whether the kernel may read the parameter. A load at a run-time offset could read any of them.
static bool is_read(const lw_module *module, const lw_parameter *p)
{
    for (const lw_op *op = module->ops.items; op < module->ops.items + module->ops.count; op++) {
        const lw_operand *address = lw_op_sources(module, op);
        if (op->opcode == LW_OP_LOAD && address[0].kind == LW_OBJECT &&
            module->objects.items[address[0].id].flags & LW_ARGUMENTS &&
            (address[1].kind != LW_CONSTANT ||
             module->constants.items[address[1].id].bits + 3 - p->offset < p->size + 3))
            return true;
    }
    return false;
}

// The type that a pointer or a reference points to. Its set of element types is empty if the type
// is not known.
static lw_buffer_type pointee_of(lw_binder *b, const lw_parameter *p)
{
    lw_type_layout layout;
    if (!p->type || !is_pointer(p))
        return (lw_buffer_type){0};
    size_t end = strlen(p->type);
    while (!strchr("*&", p->type[--end]))
        continue;
    return lw_layout_of(b, lw_strndup(b->arena, p->type, end), &layout)
               ? (lw_buffer_type){layout.elements, layout.structured}
               : (lw_buffer_type){0};
}

bool lw_bind_pointer(lw_binder *b, const lw_parameter *p, uint32_t position, const char *text,
                     uint8_t *place)
{
    const char *label = label_of(b, p, position);
    lw_buffer_type type = pointee_of(b, p);
    bool typed = lw_has_one_element(type);
    lw_buffer_contents contents =
        lw_made_up_contents(b, position == LW_NONE ? label : lw_format(b->arena, "%u", position),
                            typed ? lw_element_in(type.types) : (lw_element){'f', 4});
    if (!lw_equal(text, "auto") && !(lw_parse_buffer(b, label, text, &contents) &&
                                     (type.types ? lw_fit_buffer(b, label, type, &contents)
                                                 : lw_check_untyped_file(b, label, &contents))))
        return false;
    uint32_t id = lw_add_buffer(b, label, &contents, LW_SPACE_GLOBAL);
    if (contents.made_up && p->type &&
        strstr(lw_replace(b->arena, lw_replace(b->arena, p->type, "const", ""), " ", ""), "**"))
        lw_assume(b, "%s holds pointers, which cannot be made up, so following one will fault",
                  label);
    if (id == LW_NONE)
        return false;
    b->buffers.items[id].type_unknown = !typed && lw_equal(text, "auto");
    lw_name_buffer(b, id, p->name);
    lw_name_buffer(b, id, position == LW_NONE ? NULL : lw_format(b->arena, "%u", position));
    memcpy(place, &b->dispatch.allocations.items[id].address, LW_ADDRESS_BYTES);
    return true;
}

// Gives the parameter the value that the program passed, and names the allocation that it points
// into. Returns false if there is no such value.
static bool use_program_value(lw_binder *b, const lw_parameter *p, uint32_t position,
                              uint8_t *place)
{
    const lw_device_state *state = b->launch->state;
    if (!state || position >= state->parameters.count ||
        state->parameters.items[position].size != p->size)
        return false;
    lw_bytes passed = state->parameters.items[position];
    memcpy(place, passed.data, passed.size);
    uint32_t id = p->size == LW_ADDRESS_BYTES
                      ? lw_find_allocation(state, lw_number_at(passed, 0, p->size), 0)
                      : LW_NONE;
    if (id == LW_NONE)
        return true;
    lw_element element;
    if (is_pointer(p) && lw_element_of_type(b->arena, p->type, &element, &(uint32_t){0}))
        lw_set_buffer_type(b, id, element);
    lw_allocation *a = &b->dispatch.allocations.items[id];
    a->name = lw_format(b->arena,
                        a->address == lw_number_at(passed, 0, p->size)
                            ? "%s"
                            : "the allocation that %s points into",
                        label_of(b, p, position));
    lw_name_buffer(b, id, p->name);
    lw_name_buffer(b, id, lw_format(b->arena, "%u", position));
    return true;
}

static bool bind_parameter(lw_binder *b, const lw_parameter *p, uint32_t position, uint8_t *place)
{
    const lw_argument *argument = lw_argument_for(b->unit->arguments, p->name, position);
    const char *label = label_of(b, p, position), *text = argument ? argument->value : NULL;
    lw_element element = {'u', 1};
    uint32_t count = 0;
    bool typed = p->type && !is_pointer(p) &&
                 lw_element_of_type(b->arena, p->type, &element, &count) &&
                 element.bytes * count == p->size;
    if (argument)
        b->unit->arguments->used[argument - b->unit->arguments->list.items] = true;
    else if (use_program_value(b, p, position, place))
        return true;
    const char *box = lw_tensor_map_setting(b, p, position);
    if (box || lw_is_tensor_map(p))
        return lw_bind_tensor_map(b, p, position, label, text, box, place);
    if (is_pointer(p))
        return (text && lw_equal(text, "0")) ||
               lw_bind_pointer(b, p, position, text ? text : "auto", place);
    if (!text && !is_read(b->unit->module, p))
        return true;
    if (p->size == LW_ADDRESS_BYTES &&
        (text ? lw_is_buffer_text(text) && (!typed || !lw_element_is_real(element)) : !p->type)) {
        if (!text)
            lw_assume(b,
                      "the type of %s is not known, so it was taken to be a pointer; give its "
                      "value with --arg NAME=VALUE",
                      label);
        return lw_bind_pointer(b, p, position, text ? text : "auto", place);
    }
    if (!text) {
        LW_PUSH(b->arena, b->missing, p->name ? p->name : lw_format(b->arena, "%u", position));
        return true;
    }
    lw_type_layout layout;
    bool is_known = lw_layout_of(b, p->type, &layout) && layout.size == p->size;
    if (!typed && lw_lists_members(b, text))
        return lw_bind_members(b, p->name ? p->name : lw_format(b->arena, "%u", position), label,
                               text, is_known ? &layout : NULL, place, p->size);
    if (lw_is_buffer_text(text) && (lw_equal(text, "auto") || (typed && count == 1)))
        return LW_FAIL(b->problem, LW_BAD_USAGE, "%s is not a pointer, so it cannot be `%s`", label,
                       text);
    lw_buffer_type type =
        is_known ? (lw_buffer_type){layout.elements, layout.structured} : (lw_buffer_type){0};
    return lw_write_value(b, label, text, element, type, place, p->size);
}

static uint32_t bind_parameters(lw_binder *b)
{
    const lw_parameters *parameters = b->unit->parameters;
    uint32_t end = 0;
    for (uint32_t i = 0; i < parameters->count; i++)
        end = LW_MAX(end, (parameters->items[i].offset + parameters->items[i].size + 15) / 16 * 16);
    uint32_t bank = lw_add_bytes(b, "the parameters", (lw_bytes){0}, end, LW_SPACE_CONSTANT);
    // A __grid_constant__ parameter can be passed to a function by its address.
    if (bank != LW_NONE)
        b->dispatch.allocations.items[bank].address = LW_PARAMETER_ADDRESS;
    for (uint32_t i = 0; bank != LW_NONE && i < parameters->count; i++) {
        const lw_parameter *p = &parameters->items[i];
        if (!bind_parameter(b, p, i, b->dispatch.allocations.items[bank].bytes + p->offset))
            return LW_NONE;
    }
    return bank;
}

static uint32_t count_stack_moves(const lw_module *module, const lw_function *f)
{
    uint32_t count = 0;
    for (const lw_op *op = lw_function_ops(module, f, false); op < lw_function_ops(module, f, true);
         op++)
        count += op->result_count && lw_op_results(module, op)->kind == LW_REGISTER &&
                 lw_equal(module->registers.items[lw_op_results(module, op)->id].name, "R1");
    return count;
}

// A kernel sets the stack pointer once, and moves it once if it has a frame. Any other move is for
// alloca, or in a function that may recurse, and the cubin's stack size can leave those out.
static bool has_dynamic_stack(const lw_dispatch *d, uint32_t frame)
{
    for (uint32_t i = 0; i < d->module->functions.count; i++) {
        const lw_function *f = &d->module->functions.items[i];
        uint32_t usual = i == d->entry->function ? 1 + (frame > 0) : 0;
        if (f->blocks.count && count_stack_moves(d->module, f) > usual)
            return true;
    }
    return false;
}

static bool shape_launch(lw_binder *b)
{
    const lw_kernel *k = b->unit->kernel;
    const lw_resources *resources = b->unit->resources;
    const uint32_t *group = b->dispatch.entry->group, *wanted = b->launch->block,
                   *grid = b->dispatch.grid, bound = b->dispatch.entry->bound;
    lw_dispatch *d = &b->dispatch;
    memcpy(d->block, group[0] ? group : (uint32_t[]){k->threads, 1, 1}, sizeof d->block);
    if (!group[0])
        lw_assume(b, "the block is one row of %u threads; give the real one with --block",
                  k->threads);
    if (wanted[0] && memcmp(wanted, d->block, sizeof d->block) != 0)
        return LW_FAIL(b->problem, LW_BAD_USAGE, "`%s` was compiled for blocks of %u,%u,%u only",
                       k->name, group[0], group[1], group[2]);
    if (!k->threads || k->threads > (bound ? bound : LW_LARGEST_BLOCK))
        return LW_FAIL(b->problem, LW_BAD_USAGE, "`%s` allows at most %u threads in a block",
                       k->name, bound ? bound : LW_LARGEST_BLOCK);
    if (k->most_warps && !k->blocks)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "a block of %u threads of `%s` cannot be launched on sm_%u, because an SM "
                       "does not have enough %s",
                       k->threads, k->name, k->architecture, k->limiter);
    if (grid[0] > INT32_MAX || grid[1] > UINT16_MAX || grid[2] > UINT16_MAX)
        return LW_FAIL(b->problem, LW_BAD_USAGE, "a CUDA grid can be at most %d,%d,%d", INT32_MAX,
                       UINT16_MAX, UINT16_MAX);
    d->cooperative =
        b->launch->state ? b->launch->state->cooperative : d->module->flags & LW_SYNCS_GRID;
    if (d->cooperative && (double)grid[0] * grid[1] * grid[2] > (double)k->blocks * MOST_SMS)
        return LW_FAIL(
            b->problem, LW_BAD_USAGE,
            "the blocks of `%s` have to be resident at once, and no card holds that many", k->name);
    if (!lw_bind_cluster(b))
        return false;
    d->wave = LW_WARP_LANES;
    d->shared_bytes =
        (k->dynamic_shared ? (k->shared + 15) / 16 * 16 + k->dynamic_shared : k->shared) +
        (k->architecture >= 90 || d->module->flags & LW_USES_RESERVED_SHARED ? RESERVED_SHARED : 0);

    uint32_t static_stack = resources->whole_stack == UINT32_MAX
                                ? resources->stack
                                : LW_MAX(resources->stack, resources->whole_stack);
    d->stack_bytes =
        resources->whole_stack == UINT32_MAX || has_dynamic_stack(d, resources->stack)
            ? static_stack +
                  LW_MAX(b->launch->state ? b->launch->state->stack_limit : 0, DYNAMIC_STACK)
            : static_stack;
    d->stack_bytes = (d->stack_bytes + 15) / 16 * 16;
    return true;
}

bool lw_bind_kernel(lw_binder *b)
{
    if (!b->unit->cubin)
        return LW_FAIL(b->problem, LW_UNSUPPORTED,
                       "a listing has no parameters or constants, so it cannot be run; give the "
                       "source, the cubin or the binary");
    if (b->unit->cubin->unlinked)
        return LW_FAIL(b->problem, LW_UNSUPPORTED,
                       "the code is relocatable, so it cannot be run until it is linked; give the "
                       "linked program");
    for (uint32_t i = 0; b->launch->state && i < b->launch->state->memory.count; i++)
        if (!lw_adopt_buffer(b, b->launch->state->memory.items[i]))
            return false;
    if (b->launch->state)
        b->dispatch.textures = b->launch->state->textures;
    b->dispatch.for_program = b->launch->state;
    uint32_t parameters = shape_launch(b) ? bind_parameters(b) : LW_NONE;
    return parameters != LW_NONE && lw_check_tensor_maps(b) && lw_bind_variables(b, parameters);
}
