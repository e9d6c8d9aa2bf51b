// Finds the allocation that holds an address, by binary search.

#include "launch/device_state.h"

uint32_t lw_find_allocation(const lw_device_state *state, uint64_t address, uint64_t slack)
{
    uint32_t low = 0, high = state->memory.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        const lw_allocation *a = &state->memory.items[middle];
        if (address < a->address - slack)
            high = middle;
        else if (address >= a->address + a->size + slack)
            low = middle + 1;
        else
            return middle;
    }
    return LW_NONE;
}
