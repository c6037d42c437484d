#include "coll/command.h"

#include <stdio.h>
#include <stdlib.h>

static void list(coll_op op, const char *indent)
{
    for (int i = 0; coll_algorithm_name(op, i); i++)
        printf("%s%-18s %s\n", indent, coll_algorithm_name(op, i), coll_algorithm_summary(op, i));
}

static int run(int argc, char **argv)
{
    static const struct option none[] = {{0}};
    coll_op op = COLL_OP_BCAST;
    bool given = false;
    if (next_option(argc, argv, ":", none) != -1 || !operation_argument(argc, argv, &op, &given))
        return complain(EXIT_USAGE, "%s", coll_last_error());
    if (given)
        list(op, "");
    for (op = 0; !given && coll_op_name(op); op++) {
        printf("%s\n", coll_op_name(op));
        list(op, "  ");
    }
    return EXIT_SUCCESS;
}

const struct command list_command = {
    .name = "list",
    .summary = "name the algorithms of an operation",
    .help = "usage: coll list [OPERATION]\n\n"
            "Prints a line for each algorithm, starting with the name that forces it.\n\n"
            "example: coll list bcast\n"
            "         COLL_BCAST=knomial mpiexec -n 8 ...\n",
    .run = run,
};
