// The edits that each kind of fix makes, beside the forms that it must leave alone.

#include "fixes/edits.h"
#include "fixes/fixes.h"
#include "fixes/patch.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static lw_arena arena;
static lw_known_file file;
static const lw_known_files files = {&file, 1, 1};

static lw_bytes bytes_of(const char *text)
{
    return (lw_bytes){text, strlen(text)};
}

// Makes this the one file, and returns its last line.
static lw_file_line given(const char *text)
{
    const lw_source *source =
        lw_source_new(&arena, "a.cu", bytes_of(text), &(lw_problem){.arena = &arena});
    file = (lw_known_file){"a.cu", "/a.cu", source, source};
    return (lw_file_line){&file, source->lines.count};
}

// The file with the edits, or "" if there are none.
static const char *edited(lw_text_edits edits)
{
    return edits.count ? lw_apply_edits(&arena, bytes_of(file.source->text), "/a.cu", &edits).data
                       : "";
}

static lw_tile *tile_in(const char *text)
{
    lw_tile *tile = LW_NEW(&arena, lw_tile, 1);
    assert_true(lw_find_tile(&arena, given(text), "t", tile));
    return tile;
}

static const char *padded(const char *text, uint32_t bytes)
{
    return edited(lw_pad_tile(&arena, tile_in(text), bytes).edits);
}

static const char *swizzled(const char *text, uint32_t bytes)
{
    return edited(lw_swizzle_tile(&arena, tile_in(text), bytes).edits);
}

static void padding_is_in_whole_elements(void **state)
{
    (void)state;
    assert_string_equal(padded("__shared__ float t[N][N];", 4), "__shared__ float t[N][N + 1];");
    assert_string_equal(padded("__shared__ __align__(16) half t[2][8][1 << 6];", 16),
                        "__shared__ __align__(16) half t[2][8][(1 << 6) + 8];");
    assert_string_equal(padded("__shared__ double s[4], t[4][4];", 4),
                        "__shared__ double s[4], t[4][4 + 1];");
    assert_string_equal(padded("__shared__ float t[64];", 4), "");
}

static void a_swizzle_edits_every_use_or_none(void **state)
{
    (void)state;
    assert_string_equal(
        swizzled("{ __shared__ half t[8][64]; t[y + 1][x] = p.t[0]; } t[1];", 16),
        "{ __shared__ half t[8][64]; t[y + 1][x ^ (((y + 1) & 7) * 8)] = p.t[0]; } t[1];");
    assert_string_equal(swizzled("__shared__ int t[48]; t[2 * x];", 4),
                        "__shared__ int t[48]; t[(2 * x) ^ (((2 * x) >> 5) & 15)];");
    assert_string_equal(swizzled("__shared__ int t[4][33]; t[y][x];", 4), "");
    assert_string_equal(swizzled("__shared__ int t[4][32]; t[y++][x];", 4), "");
    assert_string_equal(swizzled("__shared__ int t[4][32]; t[y][x]; f(t[0]);", 4), "");
    assert_non_null(
        lw_swizzle_tile(&arena, tile_in("extern __shared__ int t[]; t[x];"), 4).assumes);
    lw_strings names =
        lw_tiles_on(&arena, given("#define AT(i) t[i]\n__shared__ int t[32];\nAT(x) = 1;"));
    assert_true(names.count == 1 && lw_equal(names.items[0], "t"));
}

static const char *narrowed(const char *text, bool variables)
{
    lw_file_line at = given(text);
    lw_source_list sources = {0};
    LW_PUSH(&arena, sources, file.source);
    return edited(lw_use_floats(&arena, &sources, &(lw_file_lines){&at, 1, 1}, variables).edits);
}

static const char *approximated(const char *text)
{
    lw_file_line at = given(text);
    return edited(lw_use_intrinsics(&arena, &(lw_file_lines){&at, 1, 1}).edits);
}

static void doubles_become_floats(void **state)
{
    (void)state;
    assert_string_equal(
        narrowed("void f() {\ny = .5 * x + 1e-6 - 2. * 3.0f * 0x1e + pow(x, 2) * M_PI; }", false),
        "void f() {\ny = .5f * x + 1e-6f - 2.f * 3.0f * 0x1e + powf(x, 2) * float(M_PI); }");
    assert_string_equal(narrowed("void f() {\ndouble d = (double)x; }", true),
                        "void f() {\nfloat d = (float)x; }");
    assert_string_equal(narrowed("void f() {\ndouble d = x; }", false), "");
    assert_string_equal(
        approximated("__device__ void f() { exp(x) + powf(x, 2) + powf(x, y) + a.sin(x); }"),
        "__device__ void f() { __expf(x) + powf(x, 2) + __powf(x, y) + a.sin(x); }");
    assert_string_equal(approximated("__host__ __device__ void f() { expf(x); }"), "");
}

static const char *unrolled(const char *text)
{
    uint32_t loop = lw_loop_around(given(text));
    return loop == LW_NONE ? "" : edited(lw_unroll_loop(&arena, &file, loop, 8).edits);
}

static void a_pragma_goes_before_the_innermost_loop(void **state)
{
    (void)state;
    assert_string_equal(unrolled("\tfor (;;) {\n\twhile (a) b();\n\tc(); }"),
                        "\t#pragma unroll 8\n\tfor (;;) {\n\twhile (a) b();\n\tc(); }");
    assert_string_equal(unrolled("#pragma unroll 1\nfor (;;) if (a) b(); else\nc();"),
                        "#pragma unroll 8\nfor (;;) if (a) b(); else\nc();");
    assert_string_equal(unrolled("a(); for (;;) b();"), "a(); _Pragma(\"unroll 8\") for (;;) b();");
    assert_string_equal(unrolled("for (;;) a();\nb();"), "");
}

static lw_kernel_source *kernel_in(const char *text)
{
    lw_kernel_source *kernel = LW_NEW(&arena, lw_kernel_source, 1);
    assert_true(lw_find_kernel_source(&files, "k", given(text), kernel));
    return kernel;
}

static void a_kernels_declaration_gains_qualifiers(void **state)
{
    (void)state;
    lw_kernel_source *k =
        kernel_in("__global__ void k(int *a, int* b, volatile int *c, P<int *, 2> d) {}");
    assert_string_equal(edited(lw_restrict_pointers(&arena, k).edits),
                        "__global__ void k(int *__restrict__ a, int* __restrict__ b, volatile int "
                        "*c, P<int *, 2> d) {}");
    k = kernel_in("__global__ void k(int, const S);\n__global__ void k(int n, S s) {}");
    assert_string_equal(edited(lw_make_grid_constant(&arena, k, "s").edits),
                        "__global__ void k(int, __grid_constant__ const S);\n"
                        "__global__ void k(int n, const __grid_constant__ S s) {}");
    assert_non_null(lw_bound_launch(&arena, k, 64, 2).assumes);
    lw_fix bounds =
        lw_bound_launch(&arena, kernel_in("__global__ __launch_bounds__(N) void k() {}"), 64, 2);
    assert_string_equal(edited(bounds.edits), "__global__ __launch_bounds__(N, 2) void k() {}");
    assert_null(bounds.assumes);
}

// The host code after the blocks are made twice as wide.
static const char *relaunched(const char *host)
{
    static const char kernel[] = "__global__ void k() {}\n";
    const lw_scaling grid[] = {{1, 2}, {1, 1}, {1, 1}}, block[] = {{2, 1}, {1, 1}, {1, 1}};
    const char *text = edited(
        lw_scale_launch(&arena, kernel_in(lw_format(&arena, "%s%s", kernel, host)), grid, block));
    return *text ? text + strlen(kernel) : "";
}

static void a_launch_is_scaled_where_it_is_written(void **state)
{
    (void)state;
    assert_string_equal(relaunched("k<int><<<n >> 5, 32, 0, s>>>();"),
                        "k<int><<<((n >> 5) + 1) / 2, 64, 0, s>>>();");
    assert_string_equal(relaunched("k<<<dim3(w / 8, h), a + b>>>();"),
                        "k<<<dim3((w / 8 + 1) / 2, h), (a + b) * 2>>>();");
    assert_string_equal(
        relaunched("dim3 g(f(1), 2), b(8); k<<<g, b>>>();"),
        "dim3 g(f(1), 2), b(8); k<<<dim3((g.x + 1) / 2, g.y, g.z), dim3(b.x * 2, b.y, b.z)>>>();");
    assert_string_equal(relaunched("k<<<1, 32>>>(); k<<<2, 32>>>();"), "");
}

static void a_diff_keeps_the_bytes_as_they_are_saved(void **state)
{
    (void)state;
    const char *saved =
        "\xef\xbb\xbf/*\xe9*/ const int N = 1;\r\n2\r\n3\r\n4\r\n5\r\n6\r\n7\r\n8\r\nfor (;;) a();";
    lw_file_line last = given(saved);
    lw_text_edits edits = lw_set_constant(&arena, &files, "N", "22");
    lw_fix fix = lw_unroll_loop(&arena, &file, lw_loop_around(last), 0);
    lw_append_edits(&arena, &edits, &fix.edits);
    lw_text diff = {.arena = &arena};
    lw_write_file_diff(&diff, "a \"b\".cu", bytes_of(saved), "/a.cu", &edits);
    assert_string_equal(diff.data, "--- \"a/a \\042b\\042.cu\"\n+++ \"b/a \\042b\\042.cu\"\n"
                                   "@@ -1,4 +1,4 @@\n"
                                   "-\xef\xbb\xbf/*\xe9*/ const int N = 1;\r\n"
                                   "+\xef\xbb\xbf/*\xe9*/ const int N = 22;\r\n 2\r\n 3\r\n 4\r\n"
                                   "@@ -6,4 +6,5 @@\n 6\r\n 7\r\n 8\r\n+#pragma unroll\r\n"
                                   " for (;;) a();\n\\ No newline at end of file\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_is_in_whole_elements),
        cmocka_unit_test(a_swizzle_edits_every_use_or_none),
        cmocka_unit_test(doubles_become_floats),
        cmocka_unit_test(a_pragma_goes_before_the_innermost_loop),
        cmocka_unit_test(a_kernels_declaration_gains_qualifiers),
        cmocka_unit_test(a_launch_is_scaled_where_it_is_written),
        cmocka_unit_test(a_diff_keeps_the_bytes_as_they_are_saved),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    lw_arena_free(&arena);
    return failures;
}
