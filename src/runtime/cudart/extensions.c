// Calls that are not CUDA's. lanewise's Python package makes them, in python/lanewise/_device.py.

#include "runtime/cudart/runtime.h"

#include "runtime/cudart/stop.h"

/// Uses the device at this socket from now on, or none if it is NULL.
RT_API(lanewiseAttach, const char *socket)
{
    rt_lock(true);
    rt_attach(socket);
    rt_error error = rt_leave(RT_Success);
    return socket ? error : RT_Success;
}

/// Sets the lw_launch_purpose of the launches that follow.
RT_API(lanewiseSetPurpose, unsigned purpose)
{
    return RT_CALL((rt.purpose = (uint8_t)purpose, RT_Success));
}

RT_API(lanewiseGetClock, double *nanoseconds)
{
    return RT_CALL(RT_STORE(nanoseconds, rt.clock_ns));
}

/// Adds an assumption to the report.
RT_API(lanewiseNote, const char *assumption)
{
    return RT_CALL((rt_note(assumption), RT_Success));
}

RT_API(lanewiseStop, const char *reason)
{
    rt_stop_program(reason);
}
