// Records the first failure in a problem.

#include "base/problem.h"

void lw_problem_set(lw_problem *problem, lw_status status, const char *format, ...)
{
    if (problem->status != LW_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    problem->message = lw_vformat(problem->arena, format, arguments);
    va_end(arguments);
    problem->status = status;
}
