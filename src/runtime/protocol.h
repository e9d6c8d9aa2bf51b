// The messages between the stand-in CUDA runtime, which is loaded into a program, and the lanewise
// process that started the program. The two are built together, so this is not a stored format.
//
// Each request and each answer is an lw_message followed by a payload. Device memory is one shared
// file. The program reserves an unreadable range for its device addresses, and maps the file at its
// host addresses. It writes to device addresses only after LW_ASK_FIND, and before its next launch.
#ifndef LW_RUNTIME_PROTOCOL_H
#define LW_RUNTIME_PROTOCOL_H

#include "gpu/texture.h"

#define LW_SOCKET_VARIABLE "LANEWISE_SOCKET"

enum {
    LW_PROGRAM_STOPPED = 2 // the exit status of a program that lanewise ends
};

// clang-format off
typedef enum lw_request_kind {
    // Each row has what is sent, and then what comes back. Ids count from 1.
    LW_ASK_DEVICE,     // a fat binary or nothing -> lw_device_properties and the memory's descriptor
    LW_ASK_SET_BASES,  // the base of device addresses, the base of host addresses
    LW_ASK_ALLOCATE,   // size, kind, flags -> the address, or 0
    LW_ASK_FIND,       // an address -> its allocation's start (or 0), size, kind, flags
    LW_ASK_FREE,       // an allocation's start
    LW_ASK_FREE_BYTES, // nothing -> the bytes of free memory
    LW_ASK_MODULE,     // lw_code_form, and the code -> a module id, or 0 if none fits the card
    LW_ASK_KERNEL,     // module id, and a symbol -> a kernel id or 0, and lw_kernel_attributes
    LW_ASK_VARIABLE,   // module id, kind, and a symbol -> the address or 0, size
    LW_ASK_BLOCKS,     // kernel id, threads, shared bytes -> the blocks that fit on an SM
    LW_ASK_TEXTURE,    // texture id, and lw_texture
    LW_ASK_LAUNCH,     // kernel id, and lw_launch_request -> lw_launch_status, picoseconds, bytes of
                       // printf's text, whether the heap exists, and that text with any assertion's
    LW_ASK_RESET,
    LW_ASK_NOTE,       // an assumption for the report
    LW_ASK_STOP,       // why the program cannot go on
} lw_request_kind;
// clang-format on

typedef struct lw_message {
    uint32_t kind; // an lw_request_kind; in an answer, 1 if the program must exit
    uint32_t unused;
    uint64_t values[4];
    uint64_t size; // bytes in the payload
} lw_message;

typedef enum lw_code_form {
    LW_CODE_IMAGE, // the bytes of a fat binary, a cubin or PTX
    LW_CODE_PATH,  // the absolute path of a file that holds one
} lw_code_form;

typedef enum lw_memory_kind {
    LW_MEMORY_DEVICE,
    LW_MEMORY_PINNED,
    LW_MEMORY_MANAGED,
    LW_MEMORY_ARRAY,
    LW_MEMORY_VARIABLE,
    LW_MEMORY_MANAGED_VARIABLE,
} lw_memory_kind;

/// Whether a program may allocate and free memory of this kind. Variables come with their module.
static inline bool lw_is_allocated_by_program(uint64_t kind)
{
    return kind == LW_MEMORY_DEVICE || kind == LW_MEMORY_PINNED || kind == LW_MEMORY_MANAGED ||
           kind == LW_MEMORY_ARRAY;
}

/// The figures from which the runtime makes cudaDeviceProp.
typedef struct lw_device_properties {
    char name[256];
    uint64_t span; // the size of the shared file, in bytes
    uint64_t dram_bytes, dram_gbs, dram_bits, dram_khz, l2_bytes, clock_khz, ecc, copy_engines;
    uint64_t architecture, sms, warps, blocks, shared_bytes, reserved_shared, fp64_ratio;
} lw_device_properties;

typedef struct lw_kernel_attributes {
    uint32_t registers, shared, constant, local;
    uint32_t bound;        // threads allowed by __launch_bounds__, or 0
    uint32_t most_threads; // the largest block that fits on an SM
    uint32_t architecture, ptx_architecture;
    uint32_t cluster[3]; // the shape that __cluster_dims__ requires, or zeros
    uint32_t parameter_count;
    struct {
        uint32_t offset, size;
    } parameters[];
} lw_kernel_attributes;

/// What a launch is for. One that is only for its time runs a sample of its blocks, starts with
/// none of its data in L2, and leaves memory in no useful state.
typedef enum lw_launch_purpose {
    LW_FOR_RESULTS,
    LW_FOR_BENCHMARK, // its time and its profile
    LW_FOR_TRIAL,     // its time alone, as when an autotuner tries a configuration
} lw_launch_purpose;

/// In the payload, the bytes of the kernel's parameters follow this, with no padding.
typedef struct lw_launch_request {
    uint32_t grid[3], block[3], shared;
    uint32_t cluster[3]; // zeros for a launch with no clusters
    uint8_t cooperative;
    uint8_t timed;   // an event has been recorded, so the program may ask how long this took
    uint8_t paused;  // cudaProfilerStop is in effect
    uint8_t purpose; // an lw_launch_purpose
    uint8_t unused[4];
    uint64_t stack_limit, heap_limit; // from cudaDeviceSetLimit, in bytes
} lw_launch_request;

/// How a launch ended. The values are the CUDA runtime's error codes.
typedef enum lw_launch_status {
    LW_RAN = 0,
    LW_ILLEGAL_ADDRESS = 700,
    LW_ASSERTED = 710,
    LW_MISALIGNED_ADDRESS = 716,
    LW_INVALID_ADDRESS_SPACE = 717,
    LW_LAUNCH_FAILURE = 719,
} lw_launch_status;

#endif
