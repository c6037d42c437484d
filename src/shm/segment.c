#include "shm/segment.h"

#include <errno.h>
#include <stddef.h>
#include <sys/shm.h>

bool segment_attach(int id, struct segment *segment)
{
    struct shmid_ds about;
    void *base = NULL;
    if (shmctl(id, IPC_STAT, &about) != 0 || (intptr_t)(base = shmat(id, NULL, 0)) == -1)
        return false;
    *segment = (struct segment){base, (int64_t)about.shm_segsz, id};
    return true;
}

bool segment_create(int64_t bytes, struct segment *segment)
{
    const int id = shmget(IPC_PRIVATE, bytes, IPC_CREAT | SHM_NORESERVE | 0600);
    if (id < 0)
        return false;
    const bool attached = segment_attach(id, segment);
    const int error = errno;
    shmctl(id, IPC_RMID, NULL);
    errno = error;
    return attached;
}
