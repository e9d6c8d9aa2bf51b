// Stops a run, and records the first thread that failed and why.

#include "exec/machine.h"

// `fault` needs no block or thread, which come from the warp and the lane.
LW_PRINTF(5, 0)
static void record(lw_warp *warp, uint32_t lane, lw_fault fault, lw_status status,
                   const char *format, va_list arguments)
{
    lw_worker *worker = warp->worker;
    if (!warp->faulted) {
        memcpy(fault.block, worker->block.id, sizeof fault.block);
        lw_thread_of(warp, lane, fault.thread);
        worker->fault = fault;
    }
    lw_problem_set(&worker->problem, status, "%s", lw_vformat(&worker->arena, format, arguments));
    warp->faulted = true;
}

const lw_exec_step *lw_raise(lw_warp *warp, uint32_t insn, uint32_t lane, lw_fault_kind kind,
                             const char *format, ...)
{
    lw_fault fault = {.insn = insn, .kind = kind, .space = LW_SPACE_GENERIC};
    va_list arguments;
    va_start(arguments, format);
    record(warp, lane, fault, LW_BAD_INPUT, format, arguments);
    va_end(arguments);
    return NULL;
}

const lw_exec_step *lw_raise_in(lw_warp *warp, uint32_t insn, uint32_t lane, lw_fault_kind kind,
                                lw_space space, const char *format, ...)
{
    lw_fault fault = {.insn = insn, .kind = kind, .space = space};
    va_list arguments;
    va_start(arguments, format);
    record(warp, lane, fault, LW_BAD_INPUT, format, arguments);
    va_end(arguments);
    return NULL;
}

const lw_exec_step *lw_stop(lw_warp *warp, uint32_t insn, uint32_t lane, lw_status status,
                            const char *format, ...)
{
    lw_fault fault = {.insn = insn, .kind = LW_NO_GPU_ERROR, .space = LW_SPACE_GENERIC};
    va_list arguments;
    va_start(arguments, format);
    record(warp, lane, fault, status, format, arguments);
    va_end(arguments);
    return NULL;
}

const lw_exec_step *lw_run_trap(const lw_exec_step *step, lw_warp *warp)
{
    return lw_raise(warp, step->insn, lw_first_lane(warp->lanes), LW_TRAP, "%s", step->message);
}

const lw_exec_step *lw_run_unsupported(const lw_exec_step *step, lw_warp *warp)
{
    return lw_stop(warp, step->insn, lw_first_lane(warp->lanes), LW_UNSUPPORTED, "%s",
                   step->message);
}
