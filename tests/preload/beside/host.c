/* Links no MPI. Loads a parallel and a serial plugin with local scope, as TEST_LOADING says. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int plugin_function(void);

static plugin_function *solve;
static int calls;

static int loading_is(const char *word)
{
    const char *words = getenv("TEST_LOADING");
    return words && strstr(words, word);
}

static plugin_function *load(const char *file, const char *name)
{
    void *plugin = dlopen(file, loading_is("lazy") ? RTLD_LAZY : RTLD_NOW);
    if (!plugin) {
        fprintf(stderr, "%s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return __extension__(plugin_function *) dlsym(plugin, name);
}

void between_calls(void);
void between_calls(void)
{
    if (!solve)
        solve = load("./libbeside_serial.so", "solve");
    if (solve() != ++calls)
        exit(EXIT_FAILURE);
}

int main(void)
{
    if (loading_is("serial-first"))
        between_calls();
    const int status = load("./libbeside_module.so", "main")();
    printf("serial: %d\n", calls);
    return status;
}
