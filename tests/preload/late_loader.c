/* Links no MPI. Loads the program in TEST_MODULE with local scope, as Python would, and runs it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (dlsym(RTLD_DEFAULT, "PMPI_Init")) {
        fprintf(stderr, "an MPI is loaded already\n");
        return EXIT_FAILURE;
    }
    void *module = dlopen(getenv("TEST_MODULE"), RTLD_NOW | RTLD_LOCAL);
    void *entry = module ? dlsym(module, "main") : NULL;
    if (!entry) {
        fprintf(stderr, "%s\n", dlerror());
        return EXIT_FAILURE;
    }
    /* A preload given by a relative path must still find the rest of coll. */
    if (chdir("/") != 0)
        return EXIT_FAILURE;
    return (__extension__(int (*)(int, char **)) entry)(argc, argv);
}
