// What the test programs share. Each prints the checks that fail, and then how many passed.
#include <cstdio>
#include <cstdlib>
#include <cstring>

static int passed, failed;

#define EXPECT(test) ((test) ? ++passed : (printf("line %d: %s\n", __LINE__, #test), ++failed))
#define GIVES(error, call) gives(error, call, __LINE__)
#define OK(call) GIVES(cudaSuccess, call)

static void gives(cudaError_t wanted, cudaError_t got, int line)
{
    if (got == wanted)
        passed++;
    else
        failed++,
            printf("line %d: %s, not %s\n", line, cudaGetErrorName(got), cudaGetErrorName(wanted));
}

static int finish()
{
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0;
}
