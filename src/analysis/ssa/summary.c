// Summarises the registers that a function reads and writes, for calls that are not inlined. A
// compiler's helper for division would add a hundred instructions at each use, and inlining a
// recursive function would never end.

#include "analysis/ssa/registers.h"

typedef struct summariser {
    lw_arena *arena;
    const lw_module *module;
    lw_call_summary summary;
    bool *read, *written, *entered;
    lw_ids functions;
} summariser;

static void note_source(summariser *s, lw_operand source)
{
    if (source.kind == LW_REGISTER && !s->read[source.id] && !s->written[source.id]) {
        s->read[source.id] = true;
        LW_PUSH(s->arena, s->summary.inputs, source.id);
    }
    if (source.kind == LW_FUNCTION && !s->entered[source.id]) {
        s->entered[source.id] = true;
        LW_PUSH(s->arena, s->functions, source.id);
    }
}

static void note_insn(summariser *s, const lw_insn *insn)
{
    note_source(s, insn->guard);
    for (const lw_op *op = s->module->ops.items + insn->first_op;
         op < s->module->ops.items + insn->first_op + insn->op_count; op++) {
        const lw_operand *results = lw_op_results(s->module, op);
        s->summary.pure &= lw_op_only_computes(s->module, op) || op->opcode == LW_OP_CALL ||
                           (lw_is_terminator(op->opcode) && op->opcode != LW_OP_UNREACHABLE);
        for (uint32_t i = 0; i < op->source_count; i++)
            note_source(s, lw_op_sources(s->module, op)[i]);
        for (uint32_t i = 0; i < op->result_count; i++) {
            if (results[i].kind != LW_REGISTER || s->written[results[i].id])
                continue;
            s->written[results[i].id] = true;
            LW_PUSH(s->arena, s->summary.outputs, results[i].id);
        }
    }
}

lw_call_summary lw_summarise(lw_arena *arena, const lw_module *module, uint32_t function)
{
    summariser s = {.arena = arena,
                    .module = module,
                    .summary = {.made = true, .pure = true},
                    .read = LW_NEW(arena, bool, module->registers.count),
                    .written = LW_NEW(arena, bool, module->registers.count),
                    .entered = LW_NEW(arena, bool, module->functions.count)};
    note_source(&s, lw_operand_of(LW_FUNCTION, function));
    for (uint32_t k = 0; k < s.functions.count; k++) {
        const lw_function *f = &module->functions.items[s.functions.items[k]];
        s.summary.pure &= f->blocks.count > 0;
        for (uint32_t b = 0; b < f->blocks.count; b++)
            for (uint32_t i = 0; i < f->blocks.items[b].insn_count; i++)
                note_insn(&s, &module->insns.items[f->blocks.items[b].first_insn + i]);
    }
    return s.summary;
}
