// Two entry points side by side: their counts, their verdicts and their instructions.

#include "report/kernels.h"

#include <string.h>

enum {
    LABEL = 24,
    COLUMN = 52
};

static void write_counts(lw_terminal *t, const char *label, uint32_t left, uint32_t right,
                         int width)
{
    lw_paint(t, left == right ? NULL : LW_BOLD, "%-*s%*u  %*u", LABEL, label, width, left, width,
             right);
    lw_text_char(t->out, '\n');
}

static void write_table(lw_terminal *t, const lw_annotation *left, const lw_annotation *right)
{
    static const char *const labels[LW_CONTROL_COUNT] = {NULL,          "min/max",
                                                         "selects",     "predicated",
                                                         "  uniform",   "  possibly divergent",
                                                         "  divergent", "  waterfall loops"};
    const char *names[] = {lw_short_name(t->out->arena, left->kernel.name),
                           lw_short_name(t->out->arena, right->kernel.name)};
    int width = (int)LW_MAX(LW_MAX(strlen(names[0]), strlen(names[1])), 6);
    lw_paint(t, LW_BOLD, "%*s%*s  %*s", LABEL, "", width, names[0], width, names[1]);
    lw_text_char(t->out, '\n');
    write_counts(t, left->machine_code ? "instructions" : "SPIR-V instructions",
                 left->instructions.count, right->instructions.count, width);
    write_counts(t, "branches", lw_branch_count(left), lw_branch_count(right), width);
    for (lw_control_kind kind = left->kernel.processor ? LW_CONTROL_WATERFALL
                                                       : LW_CONTROL_DIVERGENT;
         kind > LW_CONTROL_NONE; kind--)
        write_counts(t, labels[kind], left->controls[kind], right->controls[kind], width);
    if (left->kernel.registers && right->kernel.registers)
        write_counts(t, "registers", left->kernel.registers, right->kernel.registers, width);
    if (left->kernel.stack || right->kernel.stack)
        write_counts(t, "scratch bytes", left->kernel.stack, right->kernel.stack, width);
}

static const char *cell(lw_arena *arena, const lw_annotation *a, uint32_t row)
{
    if (row >= a->instructions.count)
        return "";
    const lw_annotated_instruction *insn = &a->instructions.items[row];
    return lw_format(arena, "%4.0u  %s", a->lines.items[insn->line].line, insn->display_text);
}

static const char *gloss_at(lw_arena *arena, const lw_annotation *a, uint32_t row)
{
    const char *gloss = row < a->instructions.count ? a->instructions.items[row].gloss : NULL;
    return gloss ? lw_format(arena, "%8s^ %s", "", gloss) : "";
}

static void write_row(lw_terminal *t, const char *style, const char *left, const char *right)
{
    lw_paint(t, style, "%-*s", COLUMN, left);
    lw_paint(t, LW_BLUE, " |");
    lw_paint(t, style, "%s%s", *right ? " " : "", right);
    lw_text_char(t->out, '\n');
}

static void write_verdicts(lw_terminal *t, const lw_annotation *a)
{
    for (uint32_t i = 0; i < a->lines.count; i++) {
        const lw_annotated_line *line = &a->lines.items[i];
        if (!line->control || !line->text)
            continue;
        lw_paint(t, LW_BOLD, "%-*s", LABEL, lw_control_words(line->control));
        lw_paint(t, NULL, "%s:%u: %s", lw_short_name(t->out->arena, a->kernel.name), line->line,
                 line->text + strspn(line->text, " \t"));
        lw_text_char(t->out, '\n');
    }
}

void lw_write_comparison(lw_terminal *t, const lw_annotation *left, const lw_annotation *right)
{
    lw_arena *arena = t->out->arena;
    write_table(t, left, right);
    lw_text_char(t->out, '\n');
    write_verdicts(t, left);
    write_verdicts(t, right);
    if (!left->machine_code)
        lw_text_put(t->out, "These verdicts precede the driver's compiler.\n");
    else if (lw_same_code(left, right))
        lw_text_put(t->out,
                    "The two compile to the same instructions, so neither spelling is faster.\n");
    lw_text_char(t->out, '\n');
    write_row(t, LW_BOLD, lw_format(arena, "line  %.*s", COLUMN - 6, left->kernel.name),
              lw_format(arena, "line  %.*s", COLUMN - 6, right->kernel.name));
    for (uint32_t row = 0; row < LW_MAX(left->instructions.count, right->instructions.count);
         row++) {
        write_row(t, NULL, cell(arena, left, row), cell(arena, right, row));
        if (*gloss_at(arena, left, row) || *gloss_at(arena, right, row))
            write_row(t, LW_DIM, gloss_at(arena, left, row), gloss_at(arena, right, row));
    }
    lw_text_char(t->out, '\n');
}
