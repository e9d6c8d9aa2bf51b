// The driver's calls about the device and its contexts. Every context is a name for the same
// device, so all of them share their memory, modules and limits.

#include "runtime/driver/driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    DEEPEST_STACK = 64,
    API_VERSION = 3020,
    UUID_BYTES = 16,
};

struct cu_context {
    _Atomic int users;
};

static cu_context primary;
static atomic_bool is_initialised;
static _Thread_local cu_context *stack[DEEPEST_STACK];
static _Thread_local unsigned depth;

cu_context *cu_current_context(void)
{
    if (!depth && rt_thread.used_runtime)
        stack[depth++] = &primary;
    rt_thread.used_runtime = false;
    return depth ? stack[depth - 1] : NULL;
}

rt_error cu_enter(cu_need need)
{
    rt_thread.in_driver = true;
    if (!is_initialised && !rt.device.span)
        return RT_InitializationError;
    return need == CU_NEEDS_CONTEXT && !cu_current_context() ? RT_DeviceUninitialized : RT_Success;
}

// The two interfaces number their errors alike, but the runtime has some that the driver lacks.
rt_error cu_leave(rt_error error)
{
    rt_thread.in_driver = false;
    switch (error) {
    case RT_InvalidConfiguration:
    case RT_InvalidPitchValue:
    case RT_InvalidMemcpyDirection:
        return RT_InvalidValue;
    case RT_InvalidDeviceFunction:
        return RT_InvalidResourceHandle;
    default:
        return error;
    }
}

// This does not connect to lanewise yet. A static runtime calls it too, and is stopped just after.
RT_API(cuInit, unsigned flags)
{
    is_initialised |= !flags;
    return flags ? RT_InvalidValue : RT_Success;
}

RT_API(cuDriverGetVersion, int *version)
{
    return RT_STORE(version, CU_VERSION);
}

#define ON_DEVICE(device, work) ((device) ? RT_InvalidDevice : (rt_error)(work))

static rt_error give_name(char *name, int size)
{
    return name && size > 0 && snprintf(name, (size_t)size, "%s", rt.device.name) >= 0
               ? RT_Success
               : RT_InvalidValue;
}

static rt_error give_uuid(char *uuid)
{
    static const char own[UUID_BYTES] = "lanewise";
    if (uuid)
        memcpy(uuid, own, sizeof own);
    return uuid ? RT_Success : RT_InvalidValue;
}

static rt_error give_capability(int *major, int *minor)
{
    (void)RT_STORE(major, (int)rt.device.architecture / 10);
    return RT_STORE(minor, (int)rt.device.architecture % 10);
}

static rt_error push(cu_context *context)
{
    if (!context || depth == DEEPEST_STACK)
        return RT_InvalidValue;
    cu_current_context();
    stack[depth++] = context;
    return RT_Success;
}

static rt_error pop(cu_context **context)
{
    depth--;
    (void)RT_STORE(context, stack[depth]);
    return RT_Success;
}

static rt_error set_current(cu_context *context)
{
    if (cu_current_context())
        depth--;
    return context ? push(context) : RT_Success;
}

static rt_error create(cu_context **out, unsigned flags)
{
    rt_error error = out ? cudaSetDeviceFlags(flags) : RT_InvalidValue;
    if (error)
        return error;
    *out = rt_new(sizeof **out);
    (*out)->users = 1;
    return push(*out);
}

static rt_error destroy(cu_context *context)
{
    if (!context || context == &primary || !context->users)
        return RT_DeviceUninitialized;
    context->users = 0;
    return cu_current_context() == context ? pop(NULL) : RT_Success;
}

static rt_error retain_primary(cu_context **out)
{
    primary.users++;
    return RT_STORE(out, &primary);
}

static rt_error release_primary(void)
{
    if (!primary.users)
        return RT_DeviceUninitialized;
    primary.users--;
    return RT_Success;
}

static rt_error describe_primary(unsigned *flags, int *active)
{
    rt_error error = cudaGetDeviceFlags(flags);
    return error ? error : RT_STORE(active, primary.users > 0);
}

static rt_error check_context(const cu_context *context)
{
    return context || cu_current_context() ? RT_Success : RT_DeviceUninitialized;
}

#define IN_CONTEXT(context, work) (check_context(context) ? RT_DeviceUninitialized : (work))

// clang-format off
CU_GLOBAL_API(cuDeviceGetCount, (int *count), RT_STORE(count, 1))
CU_GLOBAL_API(cuDeviceGet, (int *device, int ordinal), ON_DEVICE(ordinal, RT_STORE(device, 0)))
CU_GLOBAL_API(cuDeviceGetName, (char *name, int size, int device), ON_DEVICE(device, RT_QUERY(give_name(name, size))))
CU_GLOBAL_API(cuDeviceGetUuid, (char *uuid, int device), ON_DEVICE(device, give_uuid(uuid)))
CU_GLOBAL_API(cuDeviceGetUuid_v2, (char *uuid, int device), ON_DEVICE(device, give_uuid(uuid)))
CU_GLOBAL_API(cuDeviceTotalMem_v2, (size_t *size, int device),
              ON_DEVICE(device, RT_QUERY(RT_STORE(size, rt.device.dram_bytes))))
CU_GLOBAL_API(cuDeviceComputeCapability, (int *major, int *minor, int device),
              ON_DEVICE(device, RT_QUERY(give_capability(major, minor))))
CU_GLOBAL_API(cuDeviceGetAttribute, (int *value, int which, int device), cudaDeviceGetAttribute(value, which, device))
CU_GLOBAL_API(cuDeviceGetPCIBusId, (char *text, int size, int device), cudaDeviceGetPCIBusId(text, size, device))
CU_GLOBAL_API(cuDeviceCanAccessPeer, (int *can, int device, int peer), cudaDeviceCanAccessPeer(can, device, peer))

CU_GLOBAL_API(cuDevicePrimaryCtxRetain, (cu_context **out, int device), ON_DEVICE(device, retain_primary(out)))
CU_GLOBAL_API(cuDevicePrimaryCtxRelease_v2, (int device), ON_DEVICE(device, release_primary()))
CU_GLOBAL_API(cuDevicePrimaryCtxReset_v2, (int device), ON_DEVICE(device, cudaDeviceReset()))
CU_GLOBAL_API(cuDevicePrimaryCtxSetFlags_v2, (int device, unsigned flags), ON_DEVICE(device, cudaSetDeviceFlags(flags)))
CU_GLOBAL_API(cuDevicePrimaryCtxGetState, (int device, unsigned *flags, int *active),
              ON_DEVICE(device, describe_primary(flags, active)))

CU_GLOBAL_API(cuCtxCreate_v2, (cu_context **out, unsigned flags, int device), ON_DEVICE(device, create(out, flags)))
CU_GLOBAL_API(cuCtxCreate_v4, (cu_context **out, const void *affinity, unsigned flags, int device),
              ((void)affinity, ON_DEVICE(device, create(out, flags))))
CU_GLOBAL_API(cuCtxDestroy_v2, (cu_context *context), destroy(context))
CU_GLOBAL_API(cuCtxGetCurrent, (cu_context **out), RT_STORE(out, cu_current_context()))
CU_GLOBAL_API(cuCtxSetCurrent, (cu_context *context), set_current(context))
CU_GLOBAL_API(cuCtxPushCurrent_v2, (cu_context *context), push(context))
CU_GLOBAL_API(cuCtxGetApiVersion, (cu_context *context, unsigned *version), IN_CONTEXT(context, RT_STORE(version, API_VERSION)))
CU_GLOBAL_API(cuCtxGetId, (cu_context *context, unsigned long long *id),
              IN_CONTEXT(context, RT_STORE(id, (uintptr_t)(context ? context : cu_current_context()))))
CU_GLOBAL_API(cuCtxGetDevice_v2, (int *device, cu_context *context), IN_CONTEXT(context, RT_STORE(device, 0)))
CU_GLOBAL_API(cuCtxSynchronize_v2, (cu_context *context), IN_CONTEXT(context, cudaDeviceSynchronize()))
CU_API(cuCtxPopCurrent_v2, (cu_context **out), pop(out))
CU_API(cuCtxGetDevice, (int *device), RT_STORE(device, 0))
CU_API(cuCtxSynchronize, (void), cudaDeviceSynchronize())
CU_API(cuCtxGetFlags, (unsigned *flags), cudaGetDeviceFlags(flags))
CU_API(cuCtxGetLimit, (size_t *value, unsigned which), cudaDeviceGetLimit(value, which))
CU_API(cuCtxSetLimit, (unsigned which, size_t value), cudaDeviceSetLimit(which, value))
CU_API(cuCtxGetCacheConfig, (unsigned *choice), cudaDeviceGetCacheConfig(choice))
CU_API(cuCtxSetCacheConfig, (unsigned choice), cudaDeviceSetCacheConfig(choice))
CU_API(cuCtxGetStreamPriorityRange, (int *lowest, int *highest), cudaDeviceGetStreamPriorityRange(lowest, highest))
CU_API(cuProfilerStart, (void), cudaProfilerStart())
CU_API(cuProfilerStop, (void), cudaProfilerStop())
// clang-format on
