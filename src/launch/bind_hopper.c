// Binds what a launch has from sm_90 on: the shape of its clusters, and parameters that are tensor
// maps.

#include "launch/binder.h"

#include "gpu/memory.h"
#include "gpu/tensor_map.h"
#include "isa/sass/sass.h"

#include <stdlib.h>
#include <string.h>

bool lw_bind_cluster(lw_binder *b)
{
    const lw_kernel *k = b->unit->kernel;
    const uint32_t *shape = b->unit->resources->cluster, *given = b->launch->cluster,
                   wanted[3] = {given[0], LW_MAX(given[1], 1), LW_MAX(given[2], 1)};
    lw_dispatch *d = &b->dispatch;
    if (!shape[0])
        return true;
    if (wanted[0] && memcmp(wanted, shape, sizeof d->cluster) != 0)
        return LW_FAIL(b->problem, LW_BAD_USAGE, "`%s` was compiled for clusters of %u,%u,%u only",
                       k->name, shape[0], shape[1], shape[2]);
    double size = (double)shape[0] * shape[1] * shape[2];
    if (size < 1 || size > LW_LARGEST_CLUSTER)
        return LW_FAIL(b->problem, LW_BAD_USAGE, "a cluster must have from 1 to %d blocks",
                       LW_LARGEST_CLUSTER);
    if (size > 1 && k->architecture < 90)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "clusters need sm_90 or later, and `%s` is for sm_%u", k->name,
                       k->architecture);
    if (size > 1 && d->cooperative)
        return LW_FAIL(b->problem, LW_UNSUPPORTED,
                       "`profile` does not cover a cooperative launch with clusters");
    if (!b->launch->grid[0])
        memcpy(d->grid, shape, sizeof d->grid);
    if (d->grid[0] % shape[0] || d->grid[1] % shape[1] || d->grid[2] % shape[2])
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "a grid of %u,%u,%u blocks cannot be divided into clusters of %u,%u,%u",
                       d->grid[0], d->grid[1], d->grid[2], shape[0], shape[1], shape[2]);
    memcpy(d->cluster, shape, sizeof d->cluster);
    return true;
}

bool lw_is_tensor_map(const lw_parameter *p)
{
    return p->type && strstr(p->type, "CUtensorMap") && !strchr(p->type, '<');
}

static bool names_parameter(const char *setting, const lw_parameter *p, uint32_t position)
{
    size_t size = strcspn(setting, "=");
    char *end = NULL;
    if (p->name && strlen(p->name) == size && !strncmp(setting, p->name, size))
        return true;
    return strtoul(setting, &end, 10) == position && size && end == setting + size;
}

const char *lw_tensor_map_setting(const lw_binder *b, const lw_parameter *p, uint32_t position)
{
    for (uint32_t i = b->launch->tensor_maps.count; i--;) {
        const char *setting = b->launch->tensor_maps.items[i], *equals = strchr(setting, '=');
        if (equals && names_parameter(setting, p, position))
            return equals + 1;
    }
    return NULL;
}

bool lw_check_tensor_maps(lw_binder *b)
{
    const lw_parameters *parameters = b->unit->parameters;
    for (uint32_t i = 0; i < b->launch->tensor_maps.count; i++) {
        const char *setting = b->launch->tensor_maps.items[i];
        bool found = false;
        for (uint32_t k = 0; k < parameters->count; k++)
            found |= names_parameter(setting, &parameters->items[k], k);
        if (!found || !strchr(setting, '='))
            return LW_FAIL(b->problem, LW_BAD_USAGE,
                           "--tensor-map %s should read NAME=BOX, with the name or the position of "
                           "a parameter of `%s`",
                           setting, b->unit->kernel->name);
    }
    return true;
}

static lw_tensor_type tensor_type_of(lw_element element)
{
    switch (element.bytes) {
    case 1:
        return LW_TENSOR_U8;
    case 2:
        if (lw_element_is_real(element))
            return element.kind == 'b' ? LW_TENSOR_BF16 : LW_TENSOR_F16;
        return LW_TENSOR_U16;
    case 4:
        if (lw_element_is_real(element))
            return LW_TENSOR_F32;
        return element.kind == 'i' ? LW_TENSOR_S32 : LW_TENSOR_U32;
    default:
        if (lw_element_is_real(element))
            return LW_TENSOR_F64;
        return element.kind == 'i' ? LW_TENSOR_S64 : LW_TENSOR_U64;
    }
}

static bool take_suffix(const char **text, const char *suffix)
{
    size_t size = **text ? strcspn(*text + 1, ":") + 1 : 0;
    bool matches = size == strlen(suffix) && !strncmp(*text, suffix, size);
    *text += matches ? size : 0;
    return matches;
}

// Reads `64,32`, `64,32:64B` or `64,128:64B:b4x16`. The sides are in the order of the buffer's
// shape, which is the reverse of the map's.
static bool parse_box(const char *text, lw_tensor_map *map)
{
    static const char *const swizzles[] = {":32B", ":64B", ":128B"}, *const packings[] = {
                                                                         ":b4x16", ":b4x16_p64",
                                                                         ":b6x16_p32"};
    static const lw_tensor_type packed[] = {LW_TENSOR_U4, LW_TENSOR_U4_PADDED, LW_TENSOR_U6_PADDED};
    for (uint32_t axis = map->rank; axis--;) {
        char *end = NULL;
        unsigned long side = strtoul(text, &end, 10);
        map->box[axis] = (uint32_t)LW_MIN(side, UINT32_MAX);
        if (end == text || (axis && *end != ','))
            return false;
        text = end + (axis > 0);
    }
    for (uint32_t i = 0; i < LW_COUNT(swizzles) && !map->swizzle_bytes; i++)
        map->swizzle_bytes = take_suffix(&text, swizzles[i]) ? 32U << i : 0;
    for (uint32_t i = 0; i < LW_COUNT(packings); i++) {
        if (take_suffix(&text, packings[i])) {
            map->sizes[0] = map->sizes[0] * lw_tensor_element_bits(map->type) /
                            lw_tensor_element_bits(packed[i]);
            map->type = packed[i];
            break;
        }
    }
    return !*text;
}

static bool describe_buffer(lw_binder *b, const char *label, uint32_t id, const char *setting,
                            lw_tensor_map *map)
{
    const lw_buffer_contents *contents = &b->buffers.items[id].contents;
    uint64_t stride = contents->fill.element.bytes;
    *map = (lw_tensor_map){.address = b->dispatch.allocations.items[id].address,
                           .rank = contents->shape.rank,
                           .type = tensor_type_of(contents->fill.element)};
    if (!map->rank || map->rank > LW_TENSOR_AXES)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s is a tensor map, so its buffer needs a shape of 1 to 5 axes, as in "
                       "f16[512,256] or @FILE.npy",
                       label);
    for (uint32_t axis = 0; axis < map->rank; axis++) {
        map->sizes[axis] = contents->shape.extents[map->rank - 1 - axis];
        map->strides[axis] = stride;
        map->steps[axis] = 1;
        stride *= map->sizes[axis];
    }
    if (!parse_box(setting, map))
        return LW_FAIL(
            b->problem, LW_BAD_USAGE,
            "the box of %s should be %u number%s with commas between, then perhaps "
            ":32B, :64B or :128B, and then perhaps :b4x16, :b4x16_p64 or :b6x16_p32, not `%s`",
            label, map->rank, lw_plural(map->rank), setting);
    const char *flaw = lw_tensor_map_flaw(map);
    return !flaw || LW_FAIL(b->problem, LW_BAD_USAGE, "%s cannot be a tensor map: %s", label, flaw);
}

bool lw_bind_tensor_map(lw_binder *b, const lw_parameter *p, uint32_t position, const char *label,
                        const char *text, const char *setting, uint8_t *place)
{
    if (!text || !setting) {
        const char *name = p->name ? p->name : lw_format(b->arena, "%u", position);
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s is a tensor map, which needs an array and a box, as in "
                       "--arg '%s=f16[512,256]' --tensor-map %s=128,64:128B",
                       label, name, name);
    }
    if (p->size != LW_TENSOR_MAP_BYTES && p->size != LW_ADDRESS_BYTES)
        return LW_FAIL(b->problem, LW_BAD_USAGE,
                       "%s has %u bytes, so it is neither a tensor map nor a pointer to one", label,
                       p->size);
    lw_tensor_map map;
    uint32_t id = b->dispatch.allocations.count;
    if (!lw_bind_pointer(b, &(lw_parameter){.name = p->name}, position, text, place) ||
        !describe_buffer(b, label, id, setting, &map))
        return false;
    if (p->size == LW_ADDRESS_BYTES) {
        id = lw_add_bytes(b, lw_format(b->arena, "the tensor map of %s", label), (lw_bytes){0},
                          LW_TENSOR_MAP_BYTES, LW_SPACE_GLOBAL);
        if (id == LW_NONE)
            return false;
        memcpy(place, &b->dispatch.allocations.items[id].address, LW_ADDRESS_BYTES);
        place = b->dispatch.allocations.items[id].bytes;
    }
    lw_tensor_map_encode(&map, place);
    return true;
}
