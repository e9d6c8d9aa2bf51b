// Triton's cache has a folder for each compiled kernel. Beside NAME.cubin or NAME.amdgcn, NAME.json
// has the launch's options, and NAME.ttgir has the kernel's signature, without the arguments that
// became constants:
//
//   tt.func public @add(%x: !tt.ptr<f16> {tt.divisibility = 16 : i32} loc("x"(#loc)), %n: i32 ...)

#include "input/triton.h"

#include "gpu/occupancy.h"
#include "os/json_file.h"

#include <string.h>

// The compiler adds these after the kernel's own parameters. Older versions have only the first.
static const char *const HIDDEN[] = {"global_scratch", "profile_scratch"};

static const char *c_type(lw_arena *arena, const char *type)
{
    static const char *const types[][2] = {
        {"f16", "__half"}, {"bf16", "__nv_bfloat16"}, {"f32", "float"}, {"f64", "double"},
        {"i1", "bool"},    {"i8", "int8_t"},          {"i16", "short"}, {"i32", "int"},
        {"i64", "int64_t"}};
    bool is_pointer = lw_starts_with(type, "!tt.ptr<");
    type += is_pointer ? strlen("!tt.ptr<") : 0;
    const char *word = lw_strndup(arena, type, strcspn(type, ">,) ")),
               *found = lw_starts_with(word, "f8") ? "uint8_t" : NULL;
    for (size_t i = 0; i < LW_COUNT(types); i++)
        found = lw_equal(word, types[i][0]) ? types[i][1] : found;
    return is_pointer ? lw_format(arena, "%s *", found ? found : "void") : found;
}

// Returns the comma or the parenthesis that ends a parameter, or the end of the line.
static const char *end_of_parameter(const char *at)
{
    bool quoted = false;
    for (size_t depth = 0; *at && *at != '\n'; at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        if (!depth && (*at == ',' || *at == ')'))
            break;
        if (strchr("(<[{", *at))
            depth++;
        else if (depth && strchr(")>]}", *at))
            depth--;
    }
    return at;
}

lw_parameters lw_parse_triton_parameters(lw_arena *arena, const char *ir)
{
    lw_parameters parameters = {0};
    const char *at = strstr(ir, "tt.func public @");
    at = at ? strchr(at, '(') : NULL;
    while (at && (*at == '(' || *at == ',')) {
        at += 1 + strspn(at + 1, " ");
        size_t size = strcspn(at, ":\n");
        if (*at != '%' || at[size] != ':')
            break;
        const char *type = at + size + 1;
        LW_PUSH(arena, parameters,
                (lw_parameter){.name = lw_valid_utf8(arena, at + 1, size - 1),
                               .type = c_type(arena, type + strspn(type, " "))});
        at = end_of_parameter(type);
    }
    return parameters;
}

static const char *beside(lw_arena *arena, const char *code, const char *suffix)
{
    return lw_format(arena, "%.*s%s", (int)(strlen(code) - strlen(lw_path_suffix(code))), code,
                     suffix);
}

static const char *read_beside(lw_arena *arena, const char *code, const char *suffix)
{
    lw_bytes text = {0};
    return lw_file_read(arena, beside(arena, code, suffix), &text, &(lw_problem){.arena = arena})
               ? text.data
               : NULL;
}

static json_int_t number_at(const json_t *root, const char *key)
{
    return json_integer_value(json_object_get(root, key));
}

// The LLVM in some versions of Triton gives each line of inline PTX the next line of the source.
static bool has_shifted_lines(const char *ptx)
{
    for (const char *at = ptx; at && (at = strstr(at, "// begin inline asm")); at++) {
        const char *end = strstr(at, "// end inline asm"), *first = strstr(at, ".loc\t"),
                   *second = first ? strstr(first + 1, ".loc\t") : NULL;
        if (end && second && second < end)
            return true;
    }
    return false;
}

// A file called __grp__NAME.json shows that the folder is Triton's, so only then is bad JSON an
// error.
const lw_triton_kernel *lw_read_triton_kernel(const lw_loader *l)
{
    lw_arena *arena = l->arena;
    const char *code = l->input->code_path ? l->input->code_path : l->input->recipe.path,
               *path = beside(arena, code, ".json"),
               *group = lw_path_join(arena, lw_path_folder(arena, path),
                                     lw_format(arena, "__grp__%s", lw_path_name(path)));
    lw_problem ignored = {.arena = arena},
               *problem = lw_file_info_of(group).kind == LW_REGULAR ? l->problem : &ignored;
    json_t *root =
        lw_file_info_of(path).kind == LW_REGULAR ? lw_read_json(arena, path, problem) : NULL;
    json_int_t warps = number_at(root, "num_warps"), shared = number_at(root, "shared"),
               stages = number_at(root, "num_stages");
    json_decref(root);
    if (warps < 1 || warps > LW_LARGEST_BLOCK / 32 || shared < 0 || shared > INT32_MAX)
        return NULL;
    const char *ir = read_beside(arena, code, ".ttgir");
    lw_triton_kernel kernel = {.warps = (uint32_t)warps,
                               .stages = stages > 0 && stages < INT32_MAX ? (uint32_t)stages : 1,
                               .shared = (uint32_t)shared,
                               .ptx = read_beside(arena, code, ".ptx"),
                               .parameters = lw_parse_triton_parameters(arena, ir ? ir : "")};
    if (has_shifted_lines(kernel.ptx))
        lw_note_assumption(l->notes, "Triton has put some loads a few lines below their own; "
                                     "`lanewise profile -- python SCRIPT` mends that");
    return lw_copy(arena, &kernel, 1, sizeof kernel);
}

void lw_apply_triton_options(const lw_triton_kernel *triton, lw_kernel *kernel)
{
    if (!triton)
        return;
    kernel->triton_warps = triton->warps;
    kernel->triton_stages = triton->stages;
    kernel->dynamic_shared = kernel->dynamic_shared ? kernel->dynamic_shared : triton->shared;
}

void lw_name_triton_parameters(const lw_triton_kernel *triton, lw_parameters *parameters)
{
    uint32_t own = triton->parameters.count;
    if (!own || parameters->count < own || parameters->count - own > LW_COUNT(HIDDEN))
        return;
    for (uint32_t i = 0; i < parameters->count; i++) {
        lw_parameter *p = &parameters->items[i];
        p->name = i < own ? triton->parameters.items[i].name : HIDDEN[i - own];
        p->type = i < own ? triton->parameters.items[i].type : "uint8_t *";
    }
}
