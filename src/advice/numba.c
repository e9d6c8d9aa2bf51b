// A Numba kernel's author controls what a CUDA programmer does, so all the advice applies. Only
// that which names a construct of C++ needs other words.

#include "advice/numba.h"

#include "base/text.h"

static const char *const messages[][2] = {
    {"single-precision",
     "this computes in float64, as Numba does with any float literal, and with a float32 and an "
     "int64: write `float32(0.5)`, and use arrays of float32, if that precision is enough"},
    {"divide-by-constant",
     "the divisor is the same for all threads: use a mask or a shift if it is a power of two, or "
     "make it a global or a variable of an enclosing function, which Numba takes as a constant"},
    {"local-memory", "keep in registers what the kernel has in local memory, most of all here: "
                     "index each `cuda.local.array` by constants, and raise any `max_registers`"},
    {"batch-loads", "too few loads are in flight: unroll the loop by hand, and load several "
                    "iterations' values before using any"},
};

void lw_advise_for_numba(lw_arena *arena, lw_advice_list *list)
{
    for (lw_advice *advice = list->items; advice && advice < list->items + list->count; advice++) {
        for (size_t i = 0; i < LW_COUNT(messages); i++)
            if (lw_equal(advice->kind, messages[i][0]))
                advice->message = messages[i][1];
        advice->message = lw_replace(arena, advice->message, " or `__reduce_add_sync`", "");
        advice->message = lw_replace(arena, advice->message, "`__shfl_", "`cuda.shfl_");
    }
}
