// Control flow. A function is whatever its first instruction can reach without a call, so padding
// is left out and listings with no symbols need none. It is lowered in the order of its addresses.

#include "isa/sass/reader.h"

#include <string.h>

enum marks {
    REACHED = 1,
    LEADS = 2,     // a block
    GUESSED = 4,   // an indirect branch whose targets are not all known
    UNORDERED = 8, // one whose targets are not in the order of its table
};

enum {
    FIRST_RESULT = 4, // a call that is not followed leaves unknown values from R4 to R15
    RESULTS = 12,
    TABLE_LOAD_REACH = 256, // instructions before an indirect branch
    TABLE_BIAS = 0x8000,    // that linked code adds to a table's index, and takes from its offset
    RETURN_ADDRESS_REACH = 64, // instructions before a call
};

typedef struct walker {
    sass_reader *r;
    uint32_t section, first, end;
    uint8_t *marks; // these three are by instruction, from `first`
    uint32_t *blocks;
    lw_ids *tables; // the targets of an indirect branch
    lw_ids work, blind;
    bool is_entry;
} walker;

static const lw_sass_listing_insn *listed_at(const walker *w, uint32_t index)
{
    return &w->r->listing->instructions.items[index];
}

static uint32_t at_address(const walker *w, uint32_t address)
{
    uint32_t low = w->first, high = w->end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        *(listed_at(w, middle)->address < address ? &low : &high) =
            middle + (listed_at(w, middle)->address < address);
    }
    return low < w->end && listed_at(w, low)->address == address ? low : LW_NONE;
}

// The instruction that the last operand names, or LW_NONE if it is not in the section.
static uint32_t target_of(const walker *w, const sass_instruction *in)
{
    const sass_operand *last = in->count ? &in->operands[in->count - 1] : NULL;
    if (!last ||
        (last->kind == SASS_NUMBER && !w->r->listing->sections.items[w->section].addressed))
        return LW_NONE;
    lw_bytes name = last->symbol.size ? last->symbol : last->text;
    uint32_t target = last->kind == SASS_NUMBER
                          ? at_address(w, (uint32_t)last->value)
                          : sass_find_label(w->r->listing, w->section, name.data, name.size);
    return target < w->end ? target : LW_NONE;
}

// ptxas also uses CALL as a long jump. A real call to a bare address first saves where to return.
static bool is_long_jump(const walker *w, const sass_instruction *in, uint32_t index)
{
    if (in->count != 1 || !sass_has(in, "REL"))
        return false;
    if (in->operands[0].kind != SASS_NUMBER)
        return in->operands[0].symbol.size && *in->operands[0].symbol.data == '.';
    const char *address =
        lw_format(w->r->scratch, ", 0x%x", in->listed->address + SASS_INSTRUCTION_BYTES);
    for (uint32_t i = index; i-- > w->first && index - i <= RETURN_ADDRESS_REACH;)
        if (lw_ends_with_any_case(listed_at(w, i)->text, address))
            return false;
    return true;
}

static sass_flow flow_of(const walker *w, const sass_instruction *in, uint32_t index)
{
    sass_flow flow = sass_flow_of(in->row);
    return flow == SASS_CALL && is_long_jump(w, in, index) ? SASS_BRANCH : flow;
}

static bool is_conditional(const sass_instruction *in)
{
    bool conditional = sass_has(in, "DIV") || sass_has(in, "CONV");
    for (uint32_t i = 0; i <= in->count; i++) {
        const sass_operand *o = i < in->count ? &in->operands[i] : &in->guard;
        conditional |= sass_is_predicate(o) && (sass_keeps(o) || o->inverted);
    }
    return conditional;
}

static void lead(walker *w, uint32_t index)
{
    if (index >= w->end)
        return;
    w->marks[index - w->first] |= LEADS;
    LW_PUSH(w->r->scratch, w->work, index);
}

static void add_target(walker *w, uint32_t branch, uint32_t target)
{
    LW_PUSH(w->r->scratch, w->tables[branch - w->first], target < w->end ? target : LW_NONE);
    lead(w, target);
}

// The offset in bank 2 that the register of an indirect branch was loaded from, or LW_NONE.
static uint32_t find_table(const walker *w, const sass_instruction *branch, uint32_t index)
{
    sass_instruction in;
    const sass_operand *selector = &branch->operands[0];
    for (uint32_t i = index; branch->count && i-- > w->first && index - i <= TABLE_LOAD_REACH;) {
        sass_decode(listed_at(w, i), &in);
        if (!in.count || in.operands[0].kind != selector->kind ||
            in.operands[0].number != selector->number)
            continue;
        const sass_operand *from = &in.operands[in.count - 1];
        if (from->kind != SASS_CONSTANT || from->bank != 2)
            return LW_NONE;
        return (uint32_t)(from->value < 0 ? from->value + TABLE_BIAS : from->value);
    }
    return LW_NONE;
}

// The addresses that the cubin records for an indirect branch, each of 32 bits. A record is the
// branch's address, a word of flags, a count and the targets.
static lw_bytes recorded_targets(const walker *w, uint32_t index)
{
    const lw_resources *home = sass_resources_of(w->r, w->section);
    lw_bytes all = home ? home->branch_targets : (lw_bytes){0};
    for (uint64_t at = 0, size = 0; at + 12 <= all.size; at += 12 + size) {
        size = lw_number_at(all, at + 8, 4) * 4;
        if (lw_number_at(all, at, 4) == listed_at(w, index)->address && size <= all.size - at - 12)
            return (lw_bytes){all.data + at + 12, size};
    }
    return (lw_bytes){0};
}

// No table leads to a function's first instruction.
static bool are_targets(const walker *w, lw_bytes table)
{
    for (size_t at = 0; at < table.size; at += 4) {
        uint32_t target = at_address(w, (uint32_t)lw_number_at(table, at, 4));
        if (target == LW_NONE || target == w->first)
            return false;
    }
    return table.size;
}

// For sm_90, CUDA 11.8 records most targets as 0, and they are right only in the table itself.
static bool read_table_in_cubin(walker *w, const sass_instruction *branch, uint32_t index)
{
    lw_bytes table = recorded_targets(w, index);
    if (table.size && !are_targets(w, table) && w->r->options->resources) {
        lw_bytes bank = w->r->options->resources->literals;
        uint32_t offset = find_table(w, branch, index);
        if (offset <= bank.size && table.size <= bank.size - offset)
            table.data = bank.data + offset;
    }
    if (!are_targets(w, table))
        return false;
    for (size_t at = 0; at < table.size; at += 4)
        add_target(w, index, at_address(w, (uint32_t)lw_number_at(table, at, 4)));
    return true;
}

// Returns whether the listing has all the targets.
static bool read_table_in_listing(walker *w, uint32_t index)
{
    static const char heading[] = "BRANCH_TARGETS ";
    const char *at = listed_at(w, index)->remark;
    if (!at || !lw_starts_with(at, heading))
        return false;
    bool whole = true;
    for (at += strlen(heading); *at; at += strspn(at, ", ")) {
        size_t size = strcspn(at, ", ");
        if (lw_starts_with(at, ".text."))
            whole = false;
        else
            add_target(w, index, sass_find_label(w->r->listing, w->section, at, size));
        at += size;
    }
    return whole;
}

static void read_table(walker *w, const sass_instruction *branch, uint32_t index)
{
    if (!w->tables)
        w->tables = LW_NEW(w->r->scratch, lw_ids, w->end - w->first);
    if (read_table_in_cubin(w, branch, index))
        return;
    // nvdisasm lists a target only once, however many entries of the table have it.
    w->marks[index - w->first] |= UNORDERED;
    if (read_table_in_listing(w, index))
        return;
    w->marks[index - w->first] |= GUESSED;
    LW_PUSH(w->r->scratch, w->blind, index);
}

static void walk(walker *w)
{
    sass_instruction in;
    while (w->work.count) {
        for (uint32_t i = LW_POP(w->work); i < w->end && !(w->marks[i - w->first] & REACHED); i++) {
            w->marks[i - w->first] |= REACHED;
            if (!sass_may_branch(listed_at(w, i)->text))
                continue;
            sass_decode(listed_at(w, i), &in);
            sass_flow flow = flow_of(w, &in, i);
            if (flow == SASS_NEXT || flow == SASS_CALL)
                continue;
            if (flow == SASS_BRANCH)
                lead(w, target_of(w, &in));
            if (flow == SASS_INDIRECT)
                read_table(w, &in, i);
            if (is_conditional(&in))
                lead(w, i + 1);
            break;
        }
    }
}

// cuobjdump does not list a jump table, and nvdisasm can list a wrong one. Its targets are taken to
// be the code after the branch that nothing else reaches, up to the first subroutine.
static void guess_targets(walker *w)
{
    sass_instruction in;
    uint32_t branch = LW_NONE, end = w->end;
    for (uint32_t i = w->first; i < end; i++) {
        sass_decode(listed_at(w, i), &in);
        uint32_t target = target_of(w, &in);
        sass_flow flow = flow_of(w, &in, i);
        if (!(w->marks[i - w->first] & REACHED) && branch != LW_NONE && target != i &&
            !sass_text_is(in.mnemonic, "NOP")) {
            add_target(w, branch, i);
            walk(w);
        }
        if (w->marks[i - w->first] & GUESSED)
            branch = i;
        if (w->marks[i - w->first] & REACHED && flow == SASS_CALL && target > i)
            end = LW_MIN(end, target);
    }
    w->r->stats->guessed_targets = true;
}

uint32_t sass_function_at(sass_reader *r, uint32_t index)
{
    uint32_t id = lw_map_intern(&r->function_ids, &index, sizeof index, r->starts.count);
    if (id < r->starts.count)
        return id;
    LW_PUSH(r->scratch, r->starts, index);
    // The function with no body takes the address that is called, in two words.
    return lw_declare_function(r->builder, index == LW_NONE ? 2 : 0);
}

static void append(sass_reader *r, lw_opcode opcode, const lw_operand *sources, uint32_t count)
{
    lw_build_op(r->builder, (lw_op){.opcode = opcode, .source_count = count}, NULL, sources);
}

// The first instruction of what a call names, in this section or another; or LW_NONE.
static uint32_t callee_of(const walker *w, const sass_instruction *in)
{
    const lw_listing *listing = w->r->listing;
    if (in->count != 1 || sass_is_register(&in->operands[0]) ||
        (in->operands[0].kind == SASS_NUMBER && !sass_has(in, "REL")))
        return LW_NONE;
    lw_bytes name = in->operands[0].symbol;
    uint32_t here = target_of(w, in),
             other =
                 here != LW_NONE || !name.size
                     ? LW_NONE
                     : lw_map_get_string(&listing->section_ids,
                                         lw_format(w->r->scratch, "%u %.*s",
                                                   listing->sections.items[w->section].architecture,
                                                   (int)name.size, name.data));
    return other == LW_NONE ||
                   listing->sections.items[other].first == listing->sections.items[other].end
               ? here
               : listing->sections.items[other].first;
}

static void add_pointer_target(sass_reader *r, uint32_t start)
{
    if (r->options->to_run)
        sass_function_at(r, start);
    else
        LW_PUSH(r->arena, r->stats->pointer_targets, start);
}

// In linked code, a pointer can lead to any function whose address is taken. In a whole program's,
// a call that is relative to the kernel leads to one of the kernel's own subroutines.
static void add_pointer_targets(sass_reader *r)
{
    bool relative = sass_has(&r->in, "REL");
    if (r->has_pointer_targets[relative])
        return;
    r->has_pointer_targets[relative] = true;
    for (uint32_t i = 0; !relative && i < r->listing->sections.count; i++) {
        const lw_section *section = &r->listing->sections.items[i];
        const lw_resources *resources = sass_resources_of(r, i);
        if (resources && resources->address && !section->is_kernel && section->first < section->end)
            add_pointer_target(r, section->first);
    }
    for (uint32_t i = r->section->first; relative && i < r->section->end; i++)
        if (lw_map_get(&r->listing->subroutine_ids, &i, sizeof i) != LW_NONE)
            add_pointer_target(r, i);
}

// A call that cannot be followed is to a function with no body.
static void lower_call(const walker *w)
{
    sass_reader *r = w->r;
    uint32_t callee = callee_of(w, &r->in);
    lw_operand sources[3] = {lw_operand_of(LW_FUNCTION, sass_function_at(r, callee))},
               results[RESULTS];
    if (callee != LW_NONE) {
        append(r, LW_OP_CALL, sources, 1);
        return;
    }
    bool indirect = r->in.count && sass_is_register(&r->in.operands[0]);
    for (uint32_t i = 0; i < 2; i++)
        sources[1 + i] = indirect ? sass_word(r, &r->in.operands[0], i) : WORD(r, 0);
    if (indirect)
        add_pointer_targets(r);
    // Linked code calls the driver's functions by name.
    if (r->options->to_run && r->in.count == 1 && r->in.operands[0].kind == SASS_SYMBOL) {
        lw_operand address = sass_linked_address(r, 0);
        sources[1] = COMPUTE(r, ZEXT, 32, address);
        sources[2] = COMPUTE(r, HIGH, 32, address);
        indirect = !r->malformed;
    }
    for (uint32_t i = 0; i < RESULTS; i++)
        results[i] = sass_register(r, SASS_REGISTER, FIRST_RESULT + i);
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_CALL,
                        .method = indirect ? LW_METHOD_INDIRECT : LW_METHOD_NONE,
                        .source_count = 3,
                        .result_count = RESULTS},
                results, sources);
}

// Whoever runs after an entry point that returns, or after a fragment, may read any register.
static void lower_return(const walker *w)
{
    uint32_t count = w->is_entry ? w->r->module->registers.count : 0;
    lw_operand *all = LW_NEW(w->r->scratch, lw_operand, count);
    for (uint32_t i = 0; i < count; i++)
        all[i] = lw_operand_of(LW_REGISTER, i);
    append(w->r, LW_OP_RETURN, all, count);
}

// The blocks that follow the real ones, and hold no real instruction.
enum {
    EXIT_BLOCK,
    RETURN_BLOCK,
    ELSEWHERE_BLOCK, // a target that the listing lacks
    SPARE_BLOCKS
};

static lw_operand spare_block(const walker *w, uint32_t which)
{
    return lw_operand_of(LW_BLOCK, w->r->builder->function.blocks.count - SPARE_BLOCKS + which);
}

static lw_operand block_at(const walker *w, uint32_t index)
{
    w->r->stats->leaves_listing |= index == LW_NONE;
    return index < w->end ? lw_operand_of(LW_BLOCK, w->blocks[index - w->first])
                          : spare_block(w, index == LW_NONE ? ELSEWHERE_BLOCK : RETURN_BLOCK);
}

// A terminator takes the guard into its condition.
static lw_operand take_condition(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    lw_operand condition = sass_truth(r, sass_is_predicate(&in->guard) ? &in->guard : NULL, true);
    LW_LAST(r->module->insns).guard = (lw_operand){0};
    LW_LAST(r->module->insns).guard_negated = false;
    for (uint32_t i = 0; i < in->count; i++)
        if (sass_is_predicate(&in->operands[i]))
            condition = COMPUTE(r, AND, 1, condition, sass_truth(r, &in->operands[i], true));
    if (sass_has(in, "DIV") || sass_has(in, "CONV")) {
        lw_operand mask = in->count > 1 && sass_is_register(&in->operands[in->count - 2])
                              ? sass_integer(r, &in->operands[in->count - 2])
                              : WORD(r, UINT32_MAX);
        // The lanes all go one way. Any whose guard is false make the warp count as diverged.
        if (condition.kind != LW_CONSTANT) {
            mask = COMPUTE(r, SELECT, 32, COMPUTE(r, VOTE_ALL, 1, condition), mask, WORD(r, 0));
            condition = sass_has(in, "DIV") ? COMPUTE(r, VOTE_ANY, 1, condition)
                                            : lw_build_constant(r->builder, 1, 1);
        }
        lw_operand diverged = sass_apply(r, (lw_op){.opcode = LW_OP_DIVERGED}, 1, mask);
        return COMPUTE(r, AND, 1, condition,
                       sass_has(in, "DIV") ? diverged : COMPUTE(r, NOT, 1, diverged));
    }
    return sass_has(in, "ANY") ? COMPUTE(r, VOTE_ANY, 1, condition) : condition;
}

// The cubin gives a table's targets in order, so the offset that was read from it says which is
// taken. Failing that the selector is the target's address.
static void lower_indirect(const walker *w, uint32_t index)
{
    sass_reader *r = w->r;
    const lw_ids *targets = &w->tables[index - w->first];
    lw_operand condition = take_condition(r), selector = r->table_offset;
    bool by_address = selector.kind == LW_UNDEFINED ||
                      w->marks[index - w->first] & (GUESSED | UNORDERED) || r->options->to_run;
    if (by_address) {
        selector = COMPUTE(r, IADD, 32, sass_word(r, sass_take(r), 0),
                           WORD(r, r->in.listed->address + SASS_INSTRUCTION_BYTES));
        if (r->next < r->in.count && r->in.operands[r->next].kind == SASS_NUMBER)
            selector = COMPUTE(r, IADD, 32, selector, sass_word(r, sass_take(r), 0));
    }
    lw_operands sources = {0};
    LW_PUSH(r->scratch, sources, COMPUTE(r, SELECT, 32, condition, selector, WORD(r, UINT32_MAX)));
    LW_PUSH(r->scratch, sources,
            block_at(w, is_conditional(&r->in) ? index + 1
                        : targets->count       ? LW_LAST(*targets)
                                               : LW_NONE));
    for (uint32_t i = 0; i < targets->count; i++) {
        LW_PUSH(r->scratch, sources,
                WORD(r, by_address && targets->items[i] != LW_NONE
                            ? listed_at(w, targets->items[i])->address
                            : i * 4));
        LW_PUSH(r->scratch, sources, block_at(w, targets->items[i]));
    }
    append(r, LW_OP_SWITCH, sources.items, sources.count);
}

static void lower_terminator(const walker *w, lw_block *block, uint32_t index, sass_flow flow)
{
    sass_reader *r = w->r;
    if (flow == SASS_INDIRECT) {
        lower_indirect(w, index);
        return;
    }
    lw_operand condition = take_condition(r),
               target = flow == SASS_BRANCH
                            ? block_at(w, target_of(w, &r->in))
                            : spare_block(w, flow == SASS_EXIT ? EXIT_BLOCK : RETURN_BLOCK);
    LW_LAST(r->module->insns).role = flow == SASS_EXIT ? LW_ROLE_EXIT : LW_ROLE_NONE;
    if (is_conditional(&r->in)) {
        // Lanes that exit under a guard need no second path.
        block->flags |= flow == SASS_EXIT ? LW_FLATTEN : 0;
        append(r, LW_OP_BRANCH, (lw_operand[]){condition, target, block_at(w, index + 1)}, 3);
    } else if (flow == SASS_EXIT) {
        append(r, LW_OP_EXIT, NULL, 0);
    } else {
        append(r, LW_OP_JUMP, &target, 1);
    }
}

static void begin_synthetic_insn(sass_reader *r, lw_block *block)
{
    lw_build_insn(r->builder, block,
                  (lw_insn){.location = LW_LAST(r->module->insns).location,
                            .address = LW_LAST(r->module->insns).address});
}

static void lower_block(const walker *w, uint32_t index)
{
    sass_reader *r = w->r;
    lw_block *block = &r->builder->function.blocks.items[w->blocks[index - w->first]];
    r->table_offset = (lw_operand){0};
    do {
        sass_begin(r, block, index);
        sass_flow flow = flow_of(w, &r->in, index);
        if (flow != SASS_NEXT && flow != SASS_CALL) {
            lower_terminator(w, block, index, flow);
            return;
        }
        if (flow == SASS_CALL)
            lower_call(w);
        else
            sass_lower_operations(r);
    } while (++index < w->end && !(w->marks[index - w->first] & LEADS));
    begin_synthetic_insn(r, block);
    append(r, LW_OP_JUMP, (lw_operand[]){block_at(w, index)}, 1);
}

static void name_function(sass_reader *r, uint32_t start)
{
    const lw_listing *listing = r->listing;
    const lw_section *section =
        &listing->sections.items[listing->instructions.items[start].section];
    uint32_t id = lw_map_get(&listing->subroutine_ids, &start, sizeof start);
    const char *symbol = id != LW_NONE             ? listing->subroutines.items[id]
                         : start == section->first ? section->symbol
                                                   : NULL;

    const lw_sass_listing_insn *first = &listing->instructions.items[start];
    const lw_resources *resources = sass_resources_of(r, first->section);
    // A pointer to a subroutine is its offset in its kernel.
    r->builder->function.address =
        resources && start == section->first ? resources->address : first->address;
    if (symbol && start != r->section->first)
        r->builder->function.name = lw_demangle(r->arena, symbol).name;
    r->builder->function.helper =
        r->builder->function.name && lw_starts_with(r->builder->function.name, "__");
}

void sass_lower_function(sass_reader *r, uint32_t id)
{
    uint32_t start = r->starts.items[id];
    if (start == LW_NONE)
        return;
    walker w = {.r = r, .section = r->listing->instructions.items[start].section, .is_entry = !id};
    w.first = r->listing->sections.items[w.section].first;
    w.end = r->listing->sections.items[w.section].end;
    w.marks = LW_NEW(r->scratch, uint8_t, w.end - w.first);
    w.blocks = LW_NEW(r->scratch, uint32_t, w.end - w.first);
    lead(&w, start);
    walk(&w);
    if (w.blind.count)
        guess_targets(&w);
    // Lines that were pasted are all meant, so the user is told of any that the first cannot reach.
    for (uint32_t i = w.first; w.is_entry && !r->section->symbol && i < w.end; i++)
        r->stats->unreached += !(w.marks[i - w.first] & REACHED) &&
                               !lw_starts_with(listed_at(&w, i)->text, "NOP") &&
                               !lw_starts_with(listed_at(&w, i)->text, "BRA");

    lw_ids leaders = {0};
    LW_PUSH(r->scratch, leaders, start);
    for (uint32_t i = w.first; i < w.end; i++) {
        if (w.marks[i - w.first] & LEADS && i != start) {
            w.blocks[i - w.first] = leaders.count;
            LW_PUSH(r->scratch, leaders, i);
        }
    }
    lw_build_function_begin(r->builder, id);
    name_function(r, start);
    lw_block *blocks = lw_build_blocks(r->builder, leaders.count + SPARE_BLOCKS);
    for (uint32_t i = 0; i < leaders.count; i++)
        lower_block(&w, leaders.items[i]);
    begin_synthetic_insn(r, &blocks[leaders.count + EXIT_BLOCK]);
    append(r, LW_OP_EXIT, NULL, 0);
    for (uint32_t spare = RETURN_BLOCK; spare <= ELSEWHERE_BLOCK; spare++) {
        begin_synthetic_insn(r, &blocks[leaders.count + spare]);
        lower_return(&w);
    }
    lw_build_function_end(r->builder);
}
