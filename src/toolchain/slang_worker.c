// lanewise-slang-worker LIBRARY OUTPUT: keeps Slang loaded between compiles.
//
// Nearly all of slangc's time is start-up, and a crash or a hang must fail one shader only, so the
// library lives in this separate program. A request on standard input is slangc's arguments, each
// ending in a zero byte, and then one more zero. The result goes to the file OUTPUT. The answer on
// standard error is Slang's messages, `+` or `-` for success or failure, and a zero byte.

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An ISlangBlob, which is a COM object.
typedef struct blob {
    const struct {
        void *query_interface, *add_reference;
        unsigned (*release)(struct blob *);
        const void *(*data)(struct blob *);
        size_t (*size)(struct blob *);
    } * methods;
} blob;

typedef struct slang {
    void *(*create_session)(const char *);
    void *(*create_request)(void *);
    int (*set_arguments)(void *, const char *const *, int);
    int (*compile)(void *);
    void (*set_message_handler)(void *, void (*)(const char *, void *), const void *);
    int (*target_code)(void *, int, blob **);
    void (*destroy_request)(void *);
} slang;

static bool bind(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool load(const char *path, slang *s)
{
    void *library = dlopen(path, RTLD_LAZY);
    return library && bind(library, "spCreateSession", &s->create_session) &&
           bind(library, "spCreateCompileRequest", &s->create_request) &&
           bind(library, "spProcessCommandLineArguments", &s->set_arguments) &&
           bind(library, "spCompile", &s->compile) &&
           bind(library, "spSetDiagnosticCallback", &s->set_message_handler) &&
           bind(library, "spGetTargetCodeBlob", &s->target_code) &&
           bind(library, "spDestroyCompileRequest", &s->destroy_request);
}

// Passed on at once, since Slang sometimes crashes just after saying what is wrong.
static void on_message(const char *message, void *unused)
{
    (void)unused;
    fputs(message, stderr);
}

static bool serve(const slang *s, void *session, const char *const *arguments, int count,
                  const char *output)
{
    // With -E, Slang itself writes to standard output.
    bool preprocess = false;
    for (int i = 0; i < count; i++)
        preprocess |= strcmp(arguments[i], "-E") == 0;
    if (!freopen(output, "wb", stdout)) {
        perror(output);
        return false;
    }
    void *request = s->create_request(session);
    s->set_message_handler(request, on_message, NULL);
    bool good = s->set_arguments(request, arguments, count) >= 0 && s->compile(request) >= 0;
    if (good && !preprocess) {
        blob *code = NULL;
        good = s->target_code(request, 0, &code) >= 0 && code;
        if (good) {
            good = fwrite(code->methods->data(code), code->methods->size(code), 1, stdout) == 1;
            code->methods->release(code);
        }
    }

    s->destroy_request(request);
    return fflush(stdout) == 0 && good;
}

// Returns the number of arguments, or -1 when there are no more requests.
static int read_request(char ***arguments)
{
    for (int count = 0;; count++) {
        char *argument = NULL;
        size_t capacity = 0;
        ssize_t size = getdelim(&argument, &capacity, '\0', stdin);
        char **longer = size > 1 ? realloc(*arguments, ((size_t)count + 1) * sizeof *longer) : NULL;
        if (!longer) {
            free(argument);
            return size == 1 ? count : -1;
        }
        longer[count] = argument;
        *arguments = longer;
    }
}

int main(int argc, char **argv)
{
    slang s;
    if (argc != 3) {
        fputs("lanewise-slang-worker is started by lanewise, and is of no use by hand\n", stderr);
        return 2;
    }
    if (!load(argv[1], &s)) {
        fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    void *session = s.create_session(NULL);
    char **arguments = NULL;
    for (int count = 0; session && (count = read_request(&arguments)) >= 0;) {
        bool good = serve(&s, session, (const char *const *)arguments, count, argv[2]);
        fwrite(good ? "+" : "-", 1, 2, stderr);
        while (count--)
            free(arguments[count]);
    }
    free(arguments);
    return session ? 0 : 2;
}
