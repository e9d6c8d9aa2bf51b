// Gathers instructions under their lines, finds what each waits for, and puts the lines in order.

#include "annotate/annotate.h"

#include "annotate/control.h"
#include "annotate/memory.h"

#include <string.h>

// Source between two lines with code is shown if there is no more of it than this.
enum {
    LONGEST_GAP = 12
};

static void add_instruction(lw_annotator *a, const lw_function *function, const char *name,
                            uint32_t id)
{
    const lw_insn *insn = &a->module->insns.items[id];
    if (!insn->display_text ||
        (!a->result.machine_code && (!insn->location.line || !insn->op_count)))
        return;
    lw_schedule schedule = lw_schedule_of(insn->control);
    lw_annotated_instruction annotated = {
        .display_text = lw_strdup(a->arena, insn->display_text),
        .gloss = lw_strdup(a->arena, insn->gloss),
        .function = name,
        .address = insn->address,
        .line = lw_line_id(a, lw_user_code_location(a->module, insn->location)),
        .target = LW_NONE,
        .scheduled = schedule.known,
        .stall = schedule.stall};
    if (insn->machine) {
        annotated.mnemonic = lw_strdup(a->arena, insn->machine->mnemonic);
        annotated.modifiers = lw_strdup(a->arena, insn->machine->modifiers);
        annotated.comparison_key = lw_strdup(a->arena, insn->machine->comparison_key);
    }
    const lw_op *last =
        insn->op_count ? &a->module->ops.items[insn->first_op + insn->op_count - 1] : NULL;
    if (a->result.machine_code && last &&
        (!a->module->processor || insn->pipe == LW_PIPE_CONTROL) && lw_is_branch(last->opcode)) {
        const lw_insn *target =
            &a->module->insns
                 .items[function->blocks
                            .items[lw_op_sources(a->module, last)[last->opcode != LW_OP_JUMP].id]
                            .first_insn];
        annotated.branches = target->machine;
        annotated.target =
            target->machine && last->opcode != LW_OP_SWITCH ? target->address : LW_NONE;
    }
    a->positions[id] = a->result.instructions.count;
    LW_PUSH(a->arena, a->result.lines.items[annotated.line].instructions, a->positions[id]);
    LW_PUSH(a->arena, a->result.instructions, annotated);
}

static void add_waits(lw_annotator *a, uint32_t id)
{
    lw_annotated_instruction *annotated = &a->result.instructions.items[a->positions[id]];
    uint32_t waits = lw_waits_of(&a->module->insns.items[id]);
    for (uint32_t scoreboard = 0; scoreboard < LW_SCOREBOARDS; scoreboard++) {
        if (!(waits >> scoreboard & 1))
            continue;
        lw_ids awaited = lw_awaited(a->reaching[id], id, scoreboard);
        for (uint32_t i = 0; i < awaited.count; i++)
            LW_PUSH(a->arena, annotated->waits,
                    (lw_wait){
                        scoreboard, a->positions[awaited.items[i]],
                        lw_schedule_of(a->module->insns.items[awaited.items[i]].control).written !=
                            scoreboard,
                        NULL});
        if (!awaited.count)
            LW_PUSH(a->arena, annotated->waits, (lw_wait){scoreboard, LW_NONE, false, NULL});
    }
}

static void add_function(lw_annotator *a, uint32_t id)
{
    const lw_function *function = &a->module->functions.items[id];
    const char *name = id == a->ssa->entry->function
                           ? NULL
                           : lw_strdup(a->arena, function->name ? function->name : "a subroutine");
    lw_reaching *reaching =
        a->result.machine_code ? lw_reaching_new(a->lint->arena, a->module, function) : NULL;
    for (uint32_t pass = 0; pass <= a->result.machine_code; pass++) {
        for (const lw_block *b = function->blocks.items;
             b < function->blocks.items + function->blocks.count; b++) {
            for (uint32_t insn = b->first_insn; insn < b->first_insn + b->insn_count; insn++) {
                a->reaching[insn] = reaching;
                if (!pass)
                    add_instruction(a, function, name, insn);
                else if (a->positions[insn] != LW_NONE)
                    add_waits(a, insn);
            }
        }
    }
}

// A shader's module may hold other entry points, but a kernel's has only what it calls.
static void add_functions(lw_annotator *a)
{
    bool *used = LW_NEW(a->lint->arena, bool, a->module->functions.count);
    for (uint32_t i = 0; i < a->ssa->contexts.count; i++)
        used[a->ssa->contexts.items[i].function] = true;
    for (uint32_t id = 0; id < a->module->functions.count; id++)
        if ((used[id] || a->result.machine_code) && a->module->functions.items[id].blocks.count)
            add_function(a, id);
}

typedef struct ranked {
    uint32_t file, line, id;
} ranked;

static int compare_ranks(const void *left, const void *right)
{
    const ranked *x = left, *y = right;
    return x->file != y->file ? (x->file > y->file) - (x->file < y->file)
                              : (x->line > y->line) - (x->line < y->line);
}

// Files go in the order in which the code first has them, and code with no line last.
static ranked *rank_lines(const lw_annotator *a)
{
    uint32_t *ranks = lw_new_ids(a->lint->arena, a->module->files.count + 1),
             count = a->result.lines.count;
    ranked *order = LW_NEW(a->lint->arena, ranked, count);
    for (uint32_t id = 0; id < count; id++) {
        lw_location at = a->places.items[id];
        if (at.line)
            ranks[at.file] = LW_MIN(ranks[at.file], id);
        order[id] = (ranked){at.line ? ranks[at.file] : LW_NONE, at.line, id};
    }
    lw_sort(order, count, sizeof *order, compare_ranks);
    return order;
}

static void fill_gaps(lw_annotator *a)
{
    const ranked *order = rank_lines(a);
    for (uint32_t i = 1, count = a->result.lines.count; i < count; i++) {
        lw_location at = a->places.items[order[i].id];
        if (order[i].file != order[i - 1].file || at.line - order[i - 1].line > LONGEST_GAP + 1 ||
            !a->result.lines.items[order[i].id].text)
            continue;
        while (--at.line > order[i - 1].line)
            lw_line_id(a, at);
    }
}

static void sort_lines(lw_annotator *a)
{
    lw_annotation *result = &a->result;
    const ranked *order = rank_lines(a);
    lw_annotated_line *sorted = LW_NEW(a->arena, lw_annotated_line, result->lines.count);
    for (uint32_t i = 0; i < result->lines.count; i++) {
        sorted[i] = result->lines.items[order[i].id];
        for (uint32_t k = 0; k < sorted[i].instructions.count; k++)
            result->instructions.items[sorted[i].instructions.items[k]].line = i;
    }
    result->lines.items = sorted;
    result->lines.capacity = result->lines.count;
}

lw_annotation lw_annotate(lw_arena *arena, lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_annotator a = {
        .arena = arena,
        .lint = lint,
        .ssa = ssa,
        .module = ssa->module,
        .result = {.machine_code = lw_is_machine_code(ssa), .lines_are_code = lint->source_is_code},
        .line_ids.arena = lint->arena,
        .positions = lw_new_ids(lint->arena, ssa->module->insns.count),
        .reaching = LW_NEW(lint->arena, lw_reaching *, ssa->module->insns.count)};
    add_functions(&a);
    lw_annotate_memory(&a);
    lw_annotate_control(&a);
    if (!lint->source_is_code)
        fill_gaps(&a);
    sort_lines(&a);
    return a.result;
}
