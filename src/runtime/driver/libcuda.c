// libcuda.so.1 itself. The driver's calls are in the stand-in runtime, which this library depends
// on, so whoever opens it finds them there and never reaches a real GPU.

#include "runtime/cudart/stop.h"

// cuFFT gives up on a driver that lacks its tables, and its caller would get only an error code.
#define CLOSED(name)                                                                               \
    __attribute__((visibility("default"))) int name(void);                                         \
    int name(void)                                                                                 \
    {                                                                                              \
        rt_stop_program("the program calls " #name                                                 \
                        ", which is in a closed library that lanewise cannot run");                \
    }

CLOSED(cufftCreate)
CLOSED(cufftPlan1d)
CLOSED(cufftPlan2d)
CLOSED(cufftPlan3d)
CLOSED(cufftPlanMany)
