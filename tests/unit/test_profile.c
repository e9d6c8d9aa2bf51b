// One launch is profiled again and again, with another kernel, shape or card.

#include "base/embedded.h"
#include "profile/profile.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

enum {
    BLOCK = 128,
    BLOCKS = 4,
    ROUNDS = 16,
    INPUTS = BLOCKS * BLOCK * ROUNDS,
};

// The lab's cubin, and a launch that suits its two kernels that add up ROUNDS inputs in each
// thread.
typedef struct fixture {
    lw_arena arena;
    lw_problem problem;
    lw_notes notes;
    lw_compiler_pool compilers;
    lw_input input;
    lw_loaded_entries entries;
    lw_arguments arguments;
    float in[INPUTS], out[BLOCKS * BLOCK];
    uint64_t addresses[2];
    int32_t rounds;
    lw_device_state state;
    lw_launch launch;
} fixture;

static void load_kernels(fixture *f)
{
    f->compilers = (lw_compiler_pool){.files = lw_files_new()};
    f->input = (lw_input){.recipe.path = "lab.cubin",
                          .real_path = "lab.cubin",
                          .contents = lw_embedded_file(lw_lab_files, "lab", ".cubin"),
                          .disassembly = lw_embedded_file(lw_lab_files, "lab", ".sass"),
                          .lowering.arguments = &f->arguments};
    lw_loaded *loaded = lw_load(&f->arena, &f->compilers, &f->input,
                                lw_find_language(&f->input, &f->problem), &f->notes, &f->problem);
    f->entries = lw_list_entries(&f->arena, loaded, 0, &f->notes, &f->problem);
}

static void add_buffer(fixture *f, const char *name, float *values, size_t size)
{
    uint32_t position = f->state.memory.count;
    f->addresses[position] = 0x7f0000000000 + ((uint64_t)position << 30);
    LW_PUSH(&f->arena, f->state.memory,
            (lw_allocation){.name = name,
                            .space = LW_SPACE_GLOBAL,
                            .address = f->addresses[position],
                            .size = size,
                            .bytes = (uint8_t *)values});
    LW_PUSH(&f->arena, f->state.parameters,
            (lw_bytes){(const char *)&f->addresses[position], sizeof(uint64_t)});
}

static int set_up(void **state)
{
    fixture *f = *state = test_calloc(1, sizeof *f);
    f->problem.arena = f->notes.arena = &f->arena;
    load_kernels(f);
    for (uint32_t i = 0; i < INPUTS; i++)
        f->in[i] = 1;
    f->rounds = ROUNDS;
    add_buffer(f, "in", f->in, sizeof f->in);
    add_buffer(f, "out", f->out, sizeof f->out);
    LW_PUSH(&f->arena, f->state.parameters, (lw_bytes){(const char *)&f->rounds, sizeof f->rounds});
    f->launch = (lw_launch){.grid = {BLOCKS, 1, 1},
                            .block = {BLOCK, 1, 1},
                            .arguments = &f->arguments,
                            .state = &f->state};
    return f->problem.status != LW_OK;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    lw_compiler_pool_close(&f->compilers);
    lw_files_free(f->compilers.files);
    lw_arena_free(&f->arena);
    test_free(f);
    return 0;
}

static lw_profiled profile(fixture *f, const char *kernel, const lw_launch *launch,
                           const char *card_name)
{
    lw_profile_settings settings = {
        .exact = true, .hashes_memory = true, .budget = 1 << 20, .memory = 1 << 30, .threads = 1};
    lw_card card;
    lw_profiled profiled = {0};
    assert_true(lw_card_named(card_name, &card));
    for (uint32_t i = 0; i < f->entries.count; i++)
        if (lw_equal(f->entries.items[i].name, kernel))
            assert_true(lw_profile_entry(&f->arena, &f->entries.items[i], launch, &card, &settings,
                                         &f->notes, &profiled, &f->problem));
    assert_non_null(profiled.hashes);
    return profiled;
}

static uint64_t instructions_of(const lw_profiled *profiled)
{
    return profiled->profile.counts.of[LW_COUNT_WARP_INSTRUCTIONS];
}

static void a_run_changes_nothing_that_it_is_given(void **state)
{
    fixture *f = *state;
    lw_profiled first = profile(f, "one_by_one", &f->launch, "a100");
    assert_true(f->out[0] == 0);
    profile(f, "eight_at_once", &f->launch, "a4500");
    lw_profiled again = profile(f, "one_by_one", &f->launch, "a100");
    assert_memory_equal(first.profile.counts.of, again.profile.counts.of,
                        sizeof first.profile.counts.of);
    assert_true(first.profile.estimates.cycles == again.profile.estimates.cycles);

    f->launch.runs_in_place = true;
    profile(f, "one_by_one", &f->launch, "a100");
    assert_true(f->out[0] == ROUNDS && f->out[BLOCKS * BLOCK - 1] == ROUNDS);
}

static void another_kernel_gives_the_same_memory_sooner(void **state)
{
    fixture *f = *state;
    lw_profiled serial = profile(f, "one_by_one", &f->launch, "a100"),
                batched = profile(f, "eight_at_once", &f->launch, "a100");
    assert_int_not_equal(serial.hashes[0], serial.hashes[1]);
    assert_memory_equal(serial.hashes, batched.hashes, 2 * sizeof *serial.hashes);
    assert_true(batched.profile.estimates.cycles < serial.profile.estimates.cycles);
}

static void another_shape_changes_the_counts(void **state)
{
    fixture *f = *state;
    lw_launch smaller = f->launch;
    smaller.grid[0] = BLOCKS / 2;
    lw_profiled whole = profile(f, "one_by_one", &f->launch, "a100"),
                half = profile(f, "one_by_one", &smaller, "a100");
    assert_int_equal(instructions_of(&whole), 2 * instructions_of(&half));
    assert_int_not_equal(whole.hashes[1], half.hashes[1]);
}

static void another_card_changes_only_the_estimates(void **state)
{
    fixture *f = *state;
    lw_profiled one = profile(f, "one_by_one", &f->launch, "a100"),
                other = profile(f, "one_by_one", &f->launch, "a4500");
    assert_int_equal(instructions_of(&one), instructions_of(&other));
    assert_string_equal(other.profile.estimates.card, "a4500");
    assert_true(one.profile.estimates.cycles != other.profile.estimates.cycles);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_run_changes_nothing_that_it_is_given, set_up, tear_down),
        cmocka_unit_test_setup_teardown(another_kernel_gives_the_same_memory_sooner, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(another_shape_changes_the_counts, set_up, tear_down),
        cmocka_unit_test_setup_teardown(another_card_changes_only_the_estimates, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
