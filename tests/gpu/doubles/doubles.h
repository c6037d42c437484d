/* Strict test doubles of libcuda.so.1 and libnccl.so.2. README.md lists their rules and settings.
 * A test that calls one of these functions cannot run on hardware, so mark it DOUBLES_ONLY. */
#ifndef COLL_TESTS_GPU_DOUBLES_H
#define COLL_TESTS_GPU_DOUBLES_H

/* Makes this process's `nth` call of a function from now on fail: 1 is the next call, 0 is every
 * call, and -1 is none. Names have no version suffix. */
void doubles_fail(const char *function, long nth);

/* How often this process has called a function. */
long doubles_calls(const char *function);

/* What this process has copied between host and device. */
long doubles_bus_bytes(void);

/* The allocations, imports, streams, events and communicators that exist now. */
long doubles_live_objects(void);

#endif
