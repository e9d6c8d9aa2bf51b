// lanewise.json. See docs/team/configuration.md, and docs/lanewise.schema.json for its schema.
#ifndef LW_PROJECT_CONFIG_H
#define LW_PROJECT_CONFIG_H

#include "rules/lint.h"
#include "toolchain/recipe.h"

#define LW_CONFIG_NAME "lanewise.json"

/// One item of `shaders`: the files that it is about, and a recipe for each of their permutations.
typedef struct lw_shader_set {
    lw_strings patterns;
    lw_recipes recipes;
    bool matched; // by a file of this run
} lw_shader_set;

typedef struct lw_config {
    const char *path;
    const char *root; // its folder, absolute: where its patterns start
    lw_recipe recipe;
    LW_VEC(lw_shader_set) shaders;
    lw_strings excludes;
    lw_rule_setting rules[LW_RULE_COUNT];
    lw_strings arguments;
    uint32_t wave;
    const char *baseline; // or NULL
} lw_config;

/// NULL on failure.
const lw_config *lw_config_read(lw_arena *arena, const char *path, lw_problem *problem);
/// Whether one of the patterns matches an absolute path.
bool lw_config_matches(lw_arena *arena, const lw_config *config, const lw_strings *patterns,
                       const char *real_path);

#endif
