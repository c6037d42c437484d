/* The caller's stack may be a fibre's 64 KiB, and set-up calls code that wants more: one frame of
 * MPICH 4.0's allreduce has 128 KiB. */
#ifndef COLL_BASE_LARGE_STACK_H
#define COLL_BASE_LARGE_STACK_H

/* Runs the function on a stack of its own, or on the caller's if there is no memory for one. */
void run_on_large_stack(void (*function)(void *), void *argument);

#endif
