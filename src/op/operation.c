#include "op/operation.h"

/* The build makes a switch that lacks a case an error, and so a coll_op that lacks a row. */
const char *coll_op_name(coll_op op)
{
    switch (op) {
#define OPERATION(id, ...) case COLL_OP_##id:
#include "op/operations.def"
        return operations[op].name;
    }
    return NULL;
}
