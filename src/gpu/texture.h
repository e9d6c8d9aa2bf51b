// A CUDA texture object, as plain data. The stand-in runtime makes it and the interpreter reads it.
#ifndef LW_GPU_TEXTURE_H
#define LW_GPU_TEXTURE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lw_wrap {
    LW_CLAMP,
    LW_REPEAT,
    LW_MIRROR,
    LW_BORDER,
} lw_wrap;

enum {
    LW_WRAP_MODES = 4
};

enum lw_texture_flags {
    LW_TEXTURE_LINEAR = 1 << 0,      // linear filtering
    LW_TEXTURE_UNIT_PLACES = 1 << 1, // normalised coordinates, from 0 to 1
    LW_TEXTURE_UNIT_VALUES = 1 << 2, // integers are read as normalised floats
};

/// A layered texture keeps its layers on the third axis.
typedef struct lw_texture {
    uint64_t address; // the address of its first texel; 0 once it is destroyed
    uint64_t pitch;   // bytes from one row to the next
    uint32_t size[3];
    uint32_t channels, channel_bytes;
    uint32_t kind; // 'f', 'i' or 'u'
    uint32_t flags;
    uint32_t wrap[3];   // lw_wrap
    uint32_t border[4]; // the border colour, as the bits that a fetch returns
} lw_texture;

/// Whether the texture is safe to give to the interpreter, which checks its memory on each access.
static inline bool lw_texture_is_valid(const lw_texture *t)
{
    for (int axis = 0; axis < 3; axis++)
        if (!t->size[axis] || t->size[axis] > INT32_MAX || t->wrap[axis] >= LW_WRAP_MODES)
            return false;
    return t->channels - 1 < 4 && t->channels != 3 &&
           (t->channel_bytes == 4 || t->channel_bytes == 2 ||
            (t->channel_bytes == 1 && t->kind != 'f')) &&
           (t->kind == 'f' || t->kind == 'i' || t->kind == 'u');
}

#endif
