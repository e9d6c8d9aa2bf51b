// A hash table from byte strings to ids.
#ifndef LW_BASE_MAP_H
#define LW_BASE_MAP_H

#include "base/arena.h"

/// An empty map is `{.arena = arena}`.
typedef struct lw_map {
    lw_arena *arena;
    struct lw_map_slot *slots;
    uint32_t count, capacity;
} lw_map;

/// The id stored under `key`, or LW_NONE.
uint32_t lw_map_get(const lw_map *map, const void *key, size_t size);
/// The id stored under `key`. If there is none, copies the key and stores `id`.
uint32_t lw_map_intern(lw_map *map, const void *key, size_t size, uint32_t id);

uint32_t lw_map_get_string(const lw_map *map, const char *key);
uint32_t lw_map_intern_string(lw_map *map, const char *key, uint32_t id);

#endif
