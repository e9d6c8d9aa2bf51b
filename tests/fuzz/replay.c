// usage: fuzz_replay TARGET FILE...   with absolute paths. It needs no libFuzzer.

#include "fuzz.h"

#include "os/file.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    const fuzz_target *target = fuzz_begin(argv[argc > 0]);
    int status = 0;
    for (int i = 2; i < argc; i++) {
        lw_arena arena = {0};
        lw_problem problem = {.arena = &arena};
        lw_bytes input;
        if (lw_file_read(&arena, argv[i], &input, &problem))
            fuzz_take(target, input.data, input.size);
        printf("%s: %s\n", argv[i], problem.message ? problem.message : "survived");
        fflush(stdout);
        status |= problem.status != LW_OK;
        lw_arena_free(&arena);
    }
    return status;
}
