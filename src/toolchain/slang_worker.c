// lanewise-slang-worker LIBRARY OUTPUT: keeps Slang loaded between compiles.
//
// Nearly all of slangc's time is start-up, and a crash or a hang must fail one shader only, so the
// library lives in this separate program. A request on standard input is slangc's arguments, each
// ending in a zero byte, and then one more zero. The result goes to the file OUTPUT. The answer on
// standard error is Slang's messages, `+` or `-` for success or failure, and a zero byte.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>

// `path` is in the system's code page, which may not spell it.
static void *open_library(const char *path)
{
    (void)path;
    _setmode(0, _O_BINARY);
    _setmode(2, _O_BINARY);
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    wchar_t *wide = CommandLineToArgvW(GetCommandLineW(), &(int){0})[1];
    for (wchar_t *at = wide; *at; at++)
        *at = *at == '/' ? '\\' : *at;
    return LoadLibraryExW(wide, NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

#define find_function(library, name) ((void *)(uintptr_t)GetProcAddress(library, name))
#define last_error() "Slang's library could not be loaded"
#else
#include <dlfcn.h>
#define open_library(path) dlopen(path, RTLD_LAZY)
#define find_function dlsym
#define last_error dlerror
#endif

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

static bool look_up(void *library, const char *name, void *function)
{
    void *address = find_function(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static bool load(const char *path, slang *s)
{
    void *library = open_library(path);
    return library && look_up(library, "spCreateSession", &s->create_session) &&
           look_up(library, "spCreateCompileRequest", &s->create_request) &&
           look_up(library, "spProcessCommandLineArguments", &s->set_arguments) &&
           look_up(library, "spCompile", &s->compile) &&
           look_up(library, "spSetDiagnosticCallback", &s->set_message_handler) &&
           look_up(library, "spGetTargetCodeBlob", &s->target_code) &&
           look_up(library, "spDestroyCompileRequest", &s->destroy_request);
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
#ifdef _WIN32
    // Slang has a C library of its own there, whose standard output has to stay on the pipe.
    FILE *file = fopen(output, "wb");
#else
    FILE *file = freopen(output, "wb", stdout);
#endif
    if (!file) {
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
            good = fwrite(code->methods->data(code), code->methods->size(code), 1, file) == 1;
            code->methods->release(code);
        }
    }

    s->destroy_request(request);
    return (file == stdout ? fflush(file) : fclose(file)) == 0 && good;
}

// Reads up to a zero byte. NULL at the end of the input.
static char *read_argument(void)
{
    char *text = NULL;
    for (size_t size = 0; !size || text[size - 1]; size++) {
        int c = getchar();
        char *longer = c == EOF ? NULL : realloc(text, size + 1);
        if (!longer) {
            free(text);
            return NULL;
        }
        text = longer;
        text[size] = (char)c;
    }
    return text;
}

// Returns the number of arguments, or -1 when there are no more requests.
static int read_request(char ***arguments)
{
    for (int count = 0;; count++) {
        char *argument = read_argument();
        bool ends = argument && !*argument;
        char **longer =
            argument && !ends ? realloc(*arguments, ((size_t)count + 1) * sizeof *longer) : NULL;
        if (!longer) {
            free(argument);
            return ends ? count : -1;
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
        fprintf(stderr, "%s\n", last_error());
        return 2;
    }
    void *session = s.create_session(NULL);
    char **arguments = NULL;
    for (int count = 0; session && (count = read_request(&arguments)) >= 0;) {
        bool good = serve(&s, session, (const char *const *)arguments, count, argv[2]);
        fwrite(good ? "+" : "-", 1, 2, stderr);
        fflush(stderr);
        while (count--)
            free(arguments[count]);
    }
    free(arguments);
    return session ? 0 : 2;
}
