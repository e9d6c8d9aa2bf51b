// Calls. Where the registers show which function of the listing is called, a copy of it is appended
// to the code, and the call and its returns become jumps. So the callee is judged with the
// arguments that it really gets.

#include "isa/amd/reader.h"

enum {
    MOST_COPIED = 40000, // instructions
    LONGEST_IN_LIBRARY = 200,
    RETURN_ADDRESS = 30, // the SGPR that holds it
};

static uint32_t function_named(const amd_reader *r, const char *name)
{
    return lw_map_get_string(&r->listing->function_ids, name);
}

static uint32_t function_at(const amd_reader *r, uint32_t address)
{
    return r->listing->addressed
               ? lw_map_get(&r->listing->function_addresses, &address, sizeof address)
               : LW_NONE;
}

// The function's number, or LW_NONE. `*name` is set if the code names it.
static uint32_t find_callee(amd_reader *r, const amd_operand *operand, const char **name)
{
    if (operand->kind == AMD_LITERAL)
        return function_at(r,
                           r->in->listed->address + 4 + 4 * (uint32_t)lw_signed(operand->bits, 16));
    if (operand->kind != AMD_REGISTER)
        return function_named(r, *name = operand->text);
    amd_value address = amd_word(r, operand, 0);
    if (address.tag == AMD_NAMED)
        return function_named(r, *name = r->symbols.items[address.number]);
    return address.tag == AMD_PC ? function_at(r, address.number) : LW_NONE;
}

static void note_unfollowed(amd_reader *r, uint32_t callee, const char *name)
{
    lw_amd_lowering_stats *stats = r->stats;
    if (callee != LW_NONE || !name)
        stats->calls = true;
    else if (!lw_strings_contain(&stats->absent, name))
        LW_PUSH(r->arena, stats->absent, lw_strdup(r->arena, name));
}

// Code that was compiled without its library calls out even for a thread's id. OpenCL defines these
// functions, and ROCm's are the same. Each takes an axis in v0, and returns a size_t.
static bool lower_work_item_function(amd_reader *r, const char *name)
{
    bool local = lw_is_one_of(name, "_Z12get_local_idj __ockl_get_local_id"),
         global = lw_is_one_of(name, "_Z13get_global_idj __ockl_get_global_id"),
         group = lw_is_one_of(name, "_Z12get_group_idj __ockl_get_group_id"),
         size =
             lw_is_one_of(name, "_Z14get_local_sizej __ockl_get_local_size _Z15get_global_sizej "
                                "__ockl_get_global_size _Z14get_num_groupsj __ockl_get_num_groups");
    amd_value axis = amd_register(r, AMD_VGPR);
    if (!(local || global || group || size) || axis.tag != AMD_NUMBER || axis.number > 2)
        return false;
    amd_value result = local || global ? amd_input(r, AMD_LOCAL_ID, 4 * axis.number)
                       : group         ? amd_input(r, AMD_GROUP_ID, 4 * axis.number)
                                       : amd_input(r, AMD_DISPATCH, 0);
    if (global)
        result = COMPUTE(r, IADD, 32, result, amd_input(r, AMD_DISPATCH, 0));
    amd_put(r, AMD_VGPR, result);
    amd_put(r, AMD_VGPR + 1, WORD(r, 0));
    return true;
}

// The results of a call that is not followed come back in the first VGPRs.
void amd_lower_call(amd_reader *r)
{
    amd_instruction *in = &r->code[r->in - r->code];
    const amd_operand *address = &in->operands[in->destinations];
    const char *name = NULL;
    uint32_t callee = find_callee(r, address, &name);
    bool returns = in->row->flags & AMD_RETURNS && callee == LW_NONE && !name &&
                   (address->first == RETURN_ADDRESS || !in->frame);
    if (returns && r->real && !in->frame && in->flow == AMD_RETURN && r->is_kernel &&
        !r->options->shader)
        r->stats->leaves_listing = true;
    for (uint32_t i = 0; in->destinations && i < in->operands[0].count; i++)
        amd_put(r, in->operands[0].first + i, amd_input(r, AMD_DISPATCH, 0));
    if (returns || in->followed || !r->active)
        return;
    in->callee = callee;
    if (callee == LW_NONE && name && !r->options->lacks_library &&
        lower_work_item_function(r, name))
        return;
    r->has_open_call = true;
    if (r->real)
        note_unfollowed(r, callee, name);
    amd_put_results(
        r, (lw_op){.opcode = LW_OP_UNKNOWN},
        &(amd_operand){.kind = AMD_REGISTER, .first = AMD_VGPR, .count = AMD_MOST_WORDS / 2}, NULL);
}

static bool is_running(const amd_reader *r, uint32_t call, uint32_t function)
{
    for (uint32_t at = call; at != LW_NONE; at = r->code[at].caller)
        if (r->code[at].function == function)
            return true;
    return false;
}

// Code with no line of the user's counts for the line that calls it.
static const lw_amd_listing_insn *place_copy(amd_reader *r, const lw_amd_listing_insn *own,
                                             uint32_t call, uint32_t index)
{
    lw_amd_listing_insn *copy = lw_copy(r->scratch, own, 1, sizeof *own);
    const lw_amd_listing_insn *from = r->code[call].listed;
    copy->address = r->listing->addressed ? own->address : index;
    if (!own->path || lw_is_amd_header(own->path)) {
        copy->path = from->path;
        copy->source_line = from->source_line;
        copy->source_column = 0;
        copy->inherits = true;
    }
    return copy;
}

static void follow(amd_reader *r, uint32_t call)
{
    uint32_t start = r->count, frame = r->code[call].frame + 1;
    // A tail call returns to where its caller would have.
    bool tail = r->code[call].row->flags & AMD_RETURNS;
    uint32_t back = tail ? r->code[call].target : r->code[call].next;
    amd_append_function(r, r->code[call].callee, frame);
    for (uint32_t i = start; i < r->count; i++) {
        amd_instruction *in = &r->code[i];
        in->listed = place_copy(r, in->listed, call, i);
        in->caller = call;
        if (in->flow == AMD_RETURN && back != LW_NONE) {
            in->flow = AMD_JUMP;
            in->target = back;
        }
    }
    r->code[call].flow = AMD_JUMP;
    r->code[call].target = start;
    r->code[call].followed = true;
}

// What the library does on the way to printf or an assertion is not the user's to change, so only
// its short functions are followed. The budget is for the second and later copies of a function.
static bool is_worth_following(amd_reader *r, uint32_t function)
{
    const lw_amd_function *callee = &r->listing->functions.items[function];
    uint32_t size = callee->end - callee->first, fresh = r->copied.count;
    if (!size || (size > LONGEST_IN_LIBRARY && lw_amd_is_library_function(r->listing, callee)))
        return false;
    return lw_map_intern(&r->copied, &function, sizeof function, fresh) == fresh ||
           r->count - (r->source->end - r->source->first) + size <= MOST_COPIED;
}

bool amd_follow_calls(amd_reader *r)
{
    uint32_t before = r->count;
    for (uint32_t i = 0; i < before; i++) {
        const amd_instruction *in = &r->code[i];
        if (in->callee != LW_NONE && !in->followed && !is_running(r, i, in->callee) &&
            is_worth_following(r, in->callee))
            follow(r, i);
    }
    return r->count > before;
}
