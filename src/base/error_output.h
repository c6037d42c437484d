/* MPI_Abort has the launcher end the job at once, and drop what it has not yet read of a rank's
 * standard error. So a line that says why must be read first. */
#ifndef COLL_BASE_ERROR_OUTPUT_H
#define COLL_BASE_ERROR_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ERROR_OUTPUT_PATIENCE_MS = 5000 };

/* Whether standard error is a pipe that still holds text. */
static inline bool error_output_is_unread(void)
{
    struct stat file;
    int bytes = 0;
    fflush(stderr);
    return fstat(STDERR_FILENO, &file) == 0 && S_ISFIFO(file.st_mode) &&
           ioctl(STDERR_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

/* Gives up on a reader that is stuck, so that the job still ends. */
static inline void error_output_await_reader(void)
{
    for (int ms = 0; ms < ERROR_OUTPUT_PATIENCE_MS && error_output_is_unread(); ms++)
        usleep(1000);
}

#endif
