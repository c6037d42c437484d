/* Yama lets only a process's ancestors copy to and from it, unless it names another process. Then
 * that one and its descendants may. */
#ifndef COLL_SHM_YAMA_H
#define COLL_SHM_YAMA_H

#include <sys/types.h>

/* Names the nearest ancestor that this process shares with that one, and with those named before:
 * on a job's node, its launcher. It never names the system's first process. */
void yama_admit(pid_t peer);

#endif
