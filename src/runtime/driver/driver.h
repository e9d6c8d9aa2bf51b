// The stand-in for the documented interface of CUDA's driver. Its calls are written with the
// runtime's, in the same library, so a program can mix the two as it can on a GPU.
//
// A CUdeviceptr is a pointer here, a CUmodule is a library, and a CUfunction or a CUkernel is what
// the runtime knows a kernel by.
#ifndef LW_RUNTIME_DRIVER_DRIVER_H
#define LW_RUNTIME_DRIVER_DRIVER_H

#include "runtime/cudart/calls.h"

enum {
    CU_VERSION = 13000,
};

/// What must hold before a call can go ahead.
typedef enum cu_need {
    CU_NEEDS_INIT,
    CU_NEEDS_CONTEXT,
} cu_need;

#define CU_UNWRAP(...) __VA_ARGS__
#define CU_DEFINE(need, name, parameters, work)                                                    \
    RT_API(name, CU_UNWRAP parameters)                                                             \
    {                                                                                              \
        rt_error refusal = cu_enter(need);                                                         \
        return cu_leave(refusal ? refusal : (rt_error)(work));                                     \
    }

/// Defines a call that needs a current context. `parameters` are in parentheses, and `work` gives
/// one of the runtime's errors.
#define CU_API(name, parameters, work) CU_DEFINE(CU_NEEDS_CONTEXT, name, parameters, work)
/// The same for a call that needs only cuInit.
#define CU_GLOBAL_API(name, parameters, work) CU_DEFINE(CU_NEEDS_INIT, name, parameters, work)

typedef struct cu_context cu_context;

// contexts.c
rt_error cu_enter(cu_need need);
/// Returns the driver's code for one of the runtime's errors.
rt_error cu_leave(rt_error error);
/// The calling thread's context, or NULL.
cu_context *cu_current_context(void);

#endif
