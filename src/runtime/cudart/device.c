// The calls about the one device: its properties, its limits, synchronising with it and resetting
// it.

#include "runtime/cudart/calls.h"

#include "gpu/memory.h"

#include <stdio.h>
#include <string.h>

enum {
    VERSION = 13000,
    PROPERTY_BYTES = 1008,
    UUID_OFFSET = 256,
    LAST_ATTRIBUTE = 147,
    ALL_FLAGS = 0xff,
    MAP_HOST = 8,
    CACHE_CHOICES = 4,
};

// The defaults of cudaLimit: the stack, printf's buffer, the heap, two limits for launches from the
// device, and two for L2.
#define USUAL_LIMITS                                                                               \
    {                                                                                              \
        1024, 1 << 20, LW_DEFAULT_HEAP, 0, 2048, 64, 0                                             \
    }
static size_t limits[] = USUAL_LIMITS;
static unsigned device_flags, cache_choice;

static rt_error check(int device)
{
    return device ? RT_InvalidDevice : RT_Success;
}

static rt_error fill_properties(char *out)
{
    const lw_device_properties *d = &rt.device;
    if (!out)
        return RT_InvalidValue;
    memset(out, 0, PROPERTY_BYTES);
    memcpy(out, d->name, sizeof d->name);
    memcpy(out + UUID_OFFSET, "lanewise", sizeof "lanewise");
#define RT_PROPERTY(attribute, offset, size, name, value)                                          \
    memcpy(out + (offset), &(uint64_t){value}, size);
#include "runtime/cudart/properties.def"
    return RT_Success;
}

static rt_error find_attribute(int *out, int which)
{
    const lw_device_properties *d = &rt.device;
    uint64_t values[LAST_ATTRIBUTE + 1] = {0};
#define RT_PROPERTY(attribute, offset, size, name, value) values[attribute] = (value);
#include "runtime/cudart/properties.def"
    return which < 1 || which > LAST_ATTRIBUTE ? RT_InvalidValue
                                               : RT_STORE(out, (int)values[which]);
}

RT_API(cudaGetDeviceProperties, char *properties, int device)
{
    return RT_QUERY(device ? check(device) : fill_properties(properties));
}

RT_API(cudaDeviceGetAttribute, int *value, int which, int device)
{
    return RT_QUERY(device ? check(device) : find_attribute(value, which));
}

RT_API(cudaGetDeviceCount, int *count)
{
    return RT_QUERY(RT_STORE(count, 1));
}

RT_API(cudaGetDevice, int *device)
{
    return RT_QUERY(RT_STORE(device, 0));
}

RT_API(cudaChooseDevice, int *device, const void *properties)
{
    return RT_QUERY(properties ? RT_STORE(device, 0) : RT_InvalidValue);
}

RT_API(cudaSetDevice, int device)
{
    return RT_QUERY(check(device));
}

static rt_error set_flags(unsigned flags)
{
    if (flags & ~(unsigned)ALL_FLAGS)
        return RT_InvalidValue;
    device_flags = flags;
    return RT_Success;
}

RT_API(cudaSetDeviceFlags, unsigned flags)
{
    return RT_CALL(set_flags(flags));
}

RT_API(cudaInitDevice, int device, unsigned flags, unsigned flags_are_valid)
{
    return RT_CALL(device || !flags_are_valid ? check(device) : set_flags(flags));
}

RT_API(cudaGetDeviceFlags, unsigned *flags)
{
    return RT_CALL(RT_STORE(flags, device_flags | MAP_HOST));
}

RT_API(cudaDriverGetVersion, int *version)
{
    return RT_QUERY(RT_STORE(version, VERSION));
}

RT_API(cudaRuntimeGetVersion, int *version)
{
    return cudaDriverGetVersion(version);
}

RT_API(cudaDeviceGetPCIBusId, char *text, int size, int device)
{
    return RT_QUERY(device ? check(device)
                           : !text || size < 1 ||
                                 snprintf(text, (size_t)size, "0000:01:00.0") >= size);
}

RT_API(cudaDeviceCanAccessPeer, int *can, int device, int peer)
{
    return RT_QUERY(device || peer ? RT_InvalidDevice : RT_STORE(can, 0));
}

size_t rt_limit_of(rt_limit which)
{
    return limits[which];
}

static rt_error access_limit(unsigned which, size_t *value, bool sets)
{
    if (which >= sizeof limits / sizeof *limits)
        return RT_UnsupportedLimit;
    if (sets && ((which == RT_STACK_LIMIT && *value > LW_LARGEST_STACK) ||
                 (which == RT_HEAP_LIMIT && rt.heap_exists)))
        return RT_InvalidValue;
    if (sets)
        limits[which] = *value;
    return RT_STORE(value, limits[which]);
}

RT_API(cudaDeviceGetLimit, size_t *value, unsigned which)
{
    return RT_CALL(access_limit(which, value, false));
}

RT_API(cudaDeviceSetLimit, unsigned which, size_t value)
{
    return RT_CALL(access_limit(which, &value, true));
}

// This is a preference, which a card may also ignore.
RT_API(cudaDeviceSetCacheConfig, unsigned choice)
{
    return RT_CALL(choice >= CACHE_CHOICES ? RT_InvalidValue : (cache_choice = choice, RT_Success));
}

RT_API(cudaDeviceGetCacheConfig, unsigned *choice)
{
    return RT_CALL(RT_STORE(choice, cache_choice));
}

RT_API(cudaDeviceSynchronize, void)
{
    return RT_WAIT(rt_forbid_in_capture());
}

// A reset clears the error of a failed assertion. Any other fault lasts as long as the process.
static rt_error reset(void)
{
    rt.sticky = rt_synchronise() == RT_Assert ? RT_Success : rt.sticky;
    rt.pending = RT_Success;
    rt.generation++;
    rt_forget_handles();
    rt_forget_registered();
    rt_forget_textures();
    memcpy(limits, (size_t[])USUAL_LIMITS, sizeof limits);
    cache_choice = 0;
    rt.heap_exists = false;
    RT_ASK(LW_ASK_RESET, 0);
    rt_replace_managed();
    return RT_Success;
}

RT_API(cudaDeviceReset, void)
{
    return RT_QUERY(reset());
}

RT_API(cudaProfilerStart, void)
{
    return RT_CALL((rt.paused = false, RT_Success));
}

RT_API(cudaProfilerStop, void)
{
    return RT_CALL((rt.paused = true, RT_Success));
}
