/* Waiting for the launcher to read a rank's standard error. */
#ifndef COLL_BASE_ERROR_OUTPUT_H
#define COLL_BASE_ERROR_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* MPI_Abort has the launcher drop what it has not yet read, such as the line that says why. */
enum { MOST_MS_BEFORE_ABORT = 5000 };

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
static inline void error_output_await_reader(int most_ms)
{
    for (int ms = 0; ms < most_ms && error_output_is_unread(); ms++)
        usleep(1000);
}

#endif
