// Open addressing with linear probing, at most half full.

#include "base/map.h"

#include <string.h>
#include <xxhash.h>

typedef struct lw_map_slot {
    const void *key;
    size_t size;
    uint32_t hash, id;
} slot;

static slot *find(const lw_map *map, const void *key, size_t size, uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        slot *s = &map->slots[at & (map->capacity - 1)];
        if (!s->key || (s->hash == hash && s->size == size && memcmp(s->key, key, size) == 0))
            return s;
    }
}

static void grow(lw_map *map)
{
    lw_map old = *map;
    map->capacity = old.capacity ? old.capacity * 4 : 32;
    map->slots = LW_NEW(map->arena, slot, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(map, old.slots[i].key, old.slots[i].size, old.slots[i].hash) = old.slots[i];
}

uint32_t lw_map_get(const lw_map *map, const void *key, size_t size)
{
    if (!map->count)
        return LW_NONE;
    const slot *s = find(map, key, size, (uint32_t)XXH3_64bits(key, size));
    return s->key ? s->id : LW_NONE;
}

uint32_t lw_map_intern(lw_map *map, const void *key, size_t size, uint32_t id)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    slot *s = find(map, key, size, hash);
    if (!s->key) {
        *s = (slot){lw_copy(map->arena, key, size, 1), size, hash, id};
        map->count++;
    }
    return s->id;
}

uint32_t lw_map_get_string(const lw_map *map, const char *key)
{
    return lw_map_get(map, key, strlen(key));
}

uint32_t lw_map_intern_string(lw_map *map, const char *key, uint32_t id)
{
    return lw_map_intern(map, key, strlen(key), id);
}
