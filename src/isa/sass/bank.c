// Constant bank 0, where the driver puts a launch's shape and parameters, and the addresses at
// which the other spaces appear in the generic one.

#include "isa/sass/reader.h"

#include "gpu/memory.h"

// As seen in the code of nvcc 13.
typedef struct layout {
    uint32_t block_size, grid_size, stack_top, parameters;
    uint32_t dynamic_shared, descriptor, local_window, constant_window;
    uint32_t scratch;          // where in shared memory cooperative groups keep theirs
    uint32_t workspace;        // the address of a cooperative launch's, high word first
    uint32_t parameter_window; // the generic address of the parameters; before sm_90, of the bank
    uint32_t parameter_end;    // that of their end; before sm_90, the bank's size
} layout;

static layout layout_of(const sass_reader *r)
{
    uint32_t architecture = r->options->architecture;
    layout l =
        architecture >= 100 ? (layout){0x360, 0x370, 0x37c, 0x380, 0x2ac, 0x358,
                                       0x2f8, 0x120, 0x27c, 0x254, 0x348, 0x350}
        : architecture >= 90
            ? (layout){0, 0xc, 0x28, 0x210, 0x2c, 0x208, 0x20, 0xd0, 0x6c, 0x44, 0x198, 0x1a0}
            : (layout){0, 0xc, 0x28, 0x160, 0x2c, 0x118, 0x20, 0x50, 0x124, 0x8c, 0x40, 0x12c};
    l.parameter_end = architecture < 80 ? 0x114 : l.parameter_end;
    const lw_resources *resources = r->options->resources;
    if (resources && resources->parameter_base)
        l.parameters = resources->parameter_base;
    return l;
}

sass_object sass_constant_place(sass_reader *r, const sass_operand *operand, uint32_t *offset)
{
    // nvdisasm prints the upper half of a bank as negative offsets.
    bool indexed = operand->number != SASS_ZERO || operand->uniform != SASS_ZERO;
    *offset = indexed ? (uint32_t)operand->value : (uint16_t)operand->value;
    r->malformed |= r->options->to_run && (operand->bank == 1 || operand->bank > 4);
    if (operand->bank)
        return operand->bank == 2   ? SASS_COMPILER_BANK
               : operand->bank == 4 ? SASS_ADDRESS_BANK
                                    : SASS_USER_BANK;
    layout l = layout_of(r);
    // From sm_100 some of the driver's words are indexed by SR_CgaSize, which is 0 here.
    indexed &= !r->options->to_run || r->options->architecture < 100 || *offset < 0x200 ||
               *offset >= l.local_window;
    sass_object which = indexed || *offset >= l.parameters ? SASS_ARGUMENTS
                        : *offset - l.block_size < 12      ? SASS_BLOCK_SIZE
                        : *offset - l.grid_size < 12       ? SASS_GRID_SIZE
                        : *offset == l.stack_top           ? SASS_STACK_TOP
                                                           : SASS_DRIVER_BANK;
    *offset -= which == SASS_ARGUMENTS    ? l.parameters
               : which == SASS_BLOCK_SIZE ? l.block_size
               : which == SASS_GRID_SIZE  ? l.grid_size
               : which == SASS_STACK_TOP  ? l.stack_top
                                          : 0;
    return which;
}

// The driver reserves 1 KiB of a block's shared memory: from sm_90 the first, and before that the
// last.
static uint32_t scratch_offset(sass_reader *r)
{
    enum {
        AFTER_BARRIERS = 0x120
    };
    if (r->options->architecture >= 90)
        return AFTER_BARRIERS;
    r->module->flags |= LW_USES_RESERVED_SHARED;
    return (r->options->resources->shared + r->options->dynamic_shared + 31) / 16 * 16;
}

static uint32_t parameter_bytes(const sass_reader *r)
{
    const lw_parameters *parameters = r->options->parameters;
    return parameters && parameters->count ? LW_LAST(*parameters).offset + LW_LAST(*parameters).size
                                           : 0;
}

bool sass_driver_word(sass_reader *r, uint32_t offset, uint64_t *bits)
{
    enum {
        SHARED_WINDOW = 0x18
    }; // before sm_90, which has a special register
    layout l = layout_of(r);
    uint32_t pair = offset & ~4U;
    if (offset == l.scratch && r->options->to_run && r->options->resources) {
        *bits = scratch_offset(r);
        return true;
    }
    if (offset == l.workspace || offset == l.workspace + 4) {
        r->module->flags |= r->options->cooperative ? LW_SYNCS_GRID : 0;
        *bits = r->options->cooperative && offset == l.workspace ? LW_GRID_WINDOW : 0;
        return true;
    }
    bool has_addresses = r->options->architecture >= 90;
    if (!has_addresses && offset == l.parameter_end) {
        *bits = l.parameters + parameter_bytes(r);
        return true;
    }
    if (pair == l.parameter_window || (has_addresses && pair == l.parameter_end)) {
        uint64_t start = LW_PARAMETER_ADDRESS, address = pair == l.parameter_end
                                                             ? start + parameter_bytes(r)
                                                         : has_addresses ? start
                                                                         : start - l.parameters;
        *bits = (uint32_t)(address >> offset % 8 * 8);
        return true;
    }
    *bits = pair == l.local_window                                   ? LW_LOCAL_WINDOW
            : pair == l.constant_window                              ? LW_CONSTANT_WINDOW
            : pair == SHARED_WINDOW && r->options->architecture < 90 ? LW_SHARED_WINDOW
                                                                     : 0;
    bool known = *bits || pair == l.descriptor || offset == l.dynamic_shared;
    *bits = offset == l.dynamic_shared ? r->options->dynamic_shared : offset & 4 ? *bits : 0;
    return known;
}

// QSPC: whether a generic address is in a space.
void sass_lower_space_test(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    r->malformed |= sass_keeps(sass_take(r));
    const sass_operand *address = sass_take(r);
    lw_operand high = sass_address_word(r, address, address->number == SASS_ZERO, 1),
               shared = COMPUTE(r, IEQ, 1, high, WORD(r, LW_SHARED_WINDOW)),
               local = COMPUTE(r, IEQ, 1, high, WORD(r, LW_LOCAL_WINDOW));
    sass_put(r, to, 0,
             sass_has(&r->in, "G")   ? COMPUTE(r, NOT, 1, COMPUTE(r, OR, 1, shared, local))
             : sass_has(&r->in, "L") ? local
                                     : shared);
}
