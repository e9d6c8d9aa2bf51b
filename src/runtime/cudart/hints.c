// Calls that only tune a card, or choose among several. They change no result, so the stand-in
// checks them and keeps what a program can ask for again.

#include "runtime/cudart/runtime.h"

enum {
    BANK_SIZE_CHOICES = 3,
    FOUR_BYTE_BANKS = 1, // which every card since Maxwell has, whatever it is asked for
};

static rt_error check_bank_size(unsigned choice)
{
    return choice < BANK_SIZE_CHOICES ? RT_Success : RT_InvalidValue;
}

RT_API(cudaDeviceSetSharedMemConfig, unsigned choice)
{
    return RT_CALL(check_bank_size(choice));
}

RT_API(cudaDeviceGetSharedMemConfig, unsigned *choice)
{
    return RT_CALL(RT_STORE(choice, FOUR_BYTE_BANKS));
}

RT_API(cudaFuncSetSharedMemConfig, const void *function, unsigned choice)
{
    rt_kernel *k = NULL;
    return RT_CALL(rt_find_kernel(function, &k) ? RT_InvalidDeviceFunction
                                                : check_bank_size(choice));
}

// The model's L2 keeps nothing from one launch to the next.
RT_API(cudaCtxResetPersistingL2Cache, void)
{
    return RT_CALL(RT_Success);
}

static rt_error check_devices(const int *devices, int count)
{
    if (count < 0 || (count && !devices))
        return RT_InvalidValue;
    for (int i = 0; i < count; i++)
        if (devices[i])
            return RT_InvalidDevice;
    return RT_Success;
}

RT_API(cudaSetValidDevices, const int *devices, int count)
{
    return RT_QUERY(check_devices(devices, count));
}

// The one device has no peer.
RT_API(cudaDeviceEnablePeerAccess, int peer, unsigned flags)
{
    (void)peer;
    return RT_CALL(flags ? RT_InvalidValue : RT_InvalidDevice);
}

RT_API(cudaDeviceDisablePeerAccess, int peer)
{
    (void)peer;
    return RT_CALL(RT_InvalidDevice);
}
