// CUDA arrays, whose texels are stored in plain rows here, and the texture objects that read them
// or other memory.

#include "runtime/cudart/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    LAYERED = 1, // these are flags of an array
    CUBE = 4,
    PLAIN_FLAGS = 11,
    FLOATS = 2, // the last of the plain kinds of channel
    WIDEST = 131072,
};

// cudaResourceDesc
typedef struct resource {
    enum {
        ARRAY,
        MIPMAPS,
        LINEAR,
        PITCHED
    } type;
    void *memory; // or the array
    rt_format format;
    size_t width, height, pitch; // for LINEAR, the first is in bytes
    char rest[80];
} resource;

// cudaTextureDesc
typedef struct sampling {
    unsigned wrap[3], linear, unit_values, srgb;
    float border[4];
    int unit_places;
    int rest[7];
} sampling;

typedef struct object {
    lw_texture texture;
    resource resource;
    sampling sampling;
} object;

static object *objects;
static size_t object_count;

// False for a format that no texture can have.
static bool take_format(lw_texture *t, const rt_format *f)
{
    if (f->kind > FLOATS + 1)
        rt_unsupported("for a texture in a compressed, normalised or video format");
    static const uint32_t kinds[] = {'i', 'u', 'f'};
    t->kind = f->kind >= 0 && f->kind <= FLOATS ? kinds[f->kind] : 0;
    t->channel_bytes = (uint32_t)f->bits[0] / 8;
    for (t->channels = 0; t->channels < 4 && f->bits[t->channels] == f->bits[0];)
        t->channels++;
    for (uint32_t i = t->channels; i < 4; i++)
        if (f->bits[i])
            return false;
    lw_texture probe = {.size = {1, 1, 1},
                        .channels = t->channels,
                        .channel_bytes = t->channel_bytes,
                        .kind = t->kind};
    return f->bits[0] % 8 == 0 && lw_texture_is_valid(&probe);
}

RT_EXPORT rt_format cudaCreateChannelDesc(int x, int y, int z, int w, int kind);

rt_format cudaCreateChannelDesc(int x, int y, int z, int w, int kind)
{
    return (rt_format){{x, y, z, w}, kind};
}

static size_t at_least_one(size_t size)
{
    return size ? size : 1;
}

static rt_error create_array(rt_array **out, const rt_format *format, rt_extent e, unsigned flags)
{
    lw_texture t = {0};
    void *memory = NULL;
    if (flags & ~(unsigned)PLAIN_FLAGS)
        rt_unsupported(flags & CUBE ? "cudaMalloc3DArray for a cube map"
                                    : "for a sparse or shared array");
    // These are the limits that the device's properties give.
    rt_extent most = {WIDEST, 65536, 0};
    if (flags & LAYERED)
        most = (rt_extent){32768, 32768, 2048};
    else if (e.depth)
        most = (rt_extent){16384, 16384, 16384};
    if (!out || !format || e.width - 1 >= most.width || e.height > most.height ||
        e.depth > most.depth || (flags & LAYERED ? !e.depth : e.depth && !e.height))
        return RT_InvalidValue;
    if (!take_format(&t, format))
        return RT_InvalidChannelDescriptor;
    size_t texel = (size_t)t.channels * t.channel_bytes;
    if (rt_allocate(&memory, texel * e.width * at_least_one(e.height) * at_least_one(e.depth),
                    LW_MEMORY_ARRAY, 0))
        return RT_MemoryAllocation;
    *out = rt_handle_new(RT_ARRAY, sizeof **out);
    **out = (rt_array){memory, *format, e, flags, texel};
    return RT_Success;
}

RT_API(cudaMalloc3DArray, rt_array **out, const rt_format *format, rt_extent extent, unsigned flags)
{
    return RT_CALL(create_array(out, format, extent, flags));
}

RT_API(cudaMallocArray, rt_array **out, const rt_format *format, size_t width, size_t height,
       unsigned flags)
{
    return cudaMalloc3DArray(out, format, (rt_extent){width, height, 0}, flags);
}

static rt_error free_array(rt_array *array)
{
    if (!array)
        return RT_Success;
    if (rt_handle_free(RT_ARRAY, array))
        return RT_InvalidValue;
    RT_ASK(LW_ASK_FREE, (uintptr_t)array->memory);
    return RT_Success;
}

RT_API(cudaFreeArray, rt_array *array)
{
    return RT_WAIT(free_array(array));
}

RT_API(cudaArrayGetInfo, rt_format *format, rt_extent *extent, unsigned *flags, rt_array *array)
{
    return RT_CALL(!rt_is_handle(RT_ARRAY, array)
                       ? RT_InvalidResourceHandle
                       : ((void)RT_STORE(format, array->format),
                          (void)RT_STORE(extent, array->extent),
                          (void)RT_STORE(flags, array->flags), RT_Success));
}

RT_API(cudaGetChannelDesc, rt_format *format, rt_array *array)
{
    return cudaArrayGetInfo(format, NULL, NULL, array);
}

static rt_error take_resource(lw_texture *t, resource r)
{
    const rt_array *array = r.type == ARRAY ? r.memory : NULL;
    if (r.type == ARRAY && !rt_is_handle(RT_ARRAY, array))
        return RT_InvalidResourceHandle;
    if (r.type == MIPMAPS || r.type > PITCHED)
        return RT_InvalidValue;
    if (!take_format(t, array ? &array->format : &r.format))
        return RT_InvalidChannelDescriptor;
    size_t texel = (size_t)t->channels * t->channel_bytes;
    rt_extent e = {r.width, r.height, 1};
    if (array)
        e = array->extent;
    else if (r.type == LINEAR)
        e = (rt_extent){r.width / texel, 1, 1};
    t->address = (uintptr_t)(array ? array->memory : r.memory);
    t->pitch = r.type == PITCHED ? r.pitch : e.width * texel;
    t->size[0] = (uint32_t)e.width;
    t->size[1] = (uint32_t)at_least_one(e.height);
    t->size[2] = (uint32_t)at_least_one(e.depth);
    int kind = -1;
    bool fits =
        array || (e.width - 1 < (r.type == LINEAR ? RT_LONGEST_TEXTURE : WIDEST) &&
                  e.height - 1 < WIDEST && t->pitch >= e.width * texel &&
                  t->pitch < UINT64_C(1) << 32 && t->address % RT_TEXTURE_ALIGNMENT == 0 &&
                  (r.type == LINEAR || r.pitch % RT_PITCH_ALIGNMENT == 0) &&
                  rt_host_address(r.memory, t->pitch * (e.height - 1) + e.width * texel, &kind) &&
                  kind >= 0);
    return fits ? RT_Success : RT_InvalidValue;
}

// Linear memory is not filtered, and reads as zeros out of range. Only normalised coordinates can
// wrap.
static rt_error take_sampling(lw_texture *t, const sampling *s, bool is_linear_memory)
{
    static const lw_wrap wraps[] = {LW_REPEAT, LW_CLAMP, LW_MIRROR, LW_BORDER};
    bool unit_values = s->unit_values && t->kind != 'f';
    if (s->srgb)
        rt_unsupported("cudaCreateTextureObject with sRGB");
    if (unit_values && t->channel_bytes == 4)
        return RT_InvalidNormSetting;
    if (s->linear && !is_linear_memory && !unit_values && t->kind != 'f')
        return RT_InvalidFilterSetting;
    t->flags = (unit_values ? LW_TEXTURE_UNIT_VALUES : 0U) |
               (s->linear && !is_linear_memory ? LW_TEXTURE_LINEAR : 0U) |
               (s->unit_places && !is_linear_memory ? LW_TEXTURE_UNIT_PLACES : 0U);
    for (int axis = 0; axis < 3; axis++) {
        lw_wrap wrap = is_linear_memory ? LW_BORDER : wraps[s->wrap[axis] % 4];
        t->wrap[axis] = s->unit_places || wrap == LW_BORDER ? wrap : LW_CLAMP;
    }
    if (!is_linear_memory)
        memcpy(t->border, s->border, sizeof t->border);
    return RT_Success;
}

static void send_texture(uint64_t handle)
{
    rt_ask_with((lw_message){.kind = LW_ASK_TEXTURE, .values = {handle}},
                &objects[handle - 1].texture, sizeof(lw_texture), NULL);
}

static rt_error create_texture(unsigned long long *handle, const resource *r, const sampling *s,
                               const void *view)
{
    lw_texture t = {0};
    if (view)
        rt_unsupported("cudaCreateTextureObject with a resource view");
    rt_error error = handle && r && s ? take_resource(&t, *r) : RT_InvalidValue;
    if (error || (error = take_sampling(&t, s, r->type == LINEAR)))
        return error;
    size_t place = 0;
    while (place < object_count && objects[place].texture.address)
        place++;
    object *more =
        place < object_count ? objects : realloc(objects, (object_count + 1) * sizeof *objects);
    if (!more)
        return RT_MemoryAllocation;
    objects = more;
    object_count += place == object_count;
    objects[place] = (object){t, *r, *s};
    send_texture(*handle = place + 1);
    return RT_Success;
}

RT_API(cudaCreateTextureObject, unsigned long long *handle, const resource *r, const sampling *s,
       const void *view)
{
    return RT_CALL(create_texture(handle, r, s, view));
}

static bool exists(unsigned long long handle)
{
    return handle - 1 < object_count && objects[handle - 1].texture.address;
}

static rt_error destroy_texture(unsigned long long handle)
{
    if (!exists(handle))
        return handle ? RT_InvalidValue : RT_Success;
    objects[handle - 1].texture.address = 0;
    send_texture(handle);
    return RT_Success;
}

RT_API(cudaDestroyTextureObject, unsigned long long handle)
{
    return RT_CALL(destroy_texture(handle));
}

RT_API(cudaGetTextureObjectResourceDesc, resource *out, unsigned long long handle)
{
    return RT_CALL(exists(handle) ? RT_STORE(out, objects[handle - 1].resource) : RT_InvalidValue);
}

RT_API(cudaGetTextureObjectTextureDesc, sampling *out, unsigned long long handle)
{
    return RT_CALL(exists(handle) ? RT_STORE(out, objects[handle - 1].sampling) : RT_InvalidValue);
}

void rt_forget_textures(void)
{
    object_count = 0;
}
