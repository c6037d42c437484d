#include "observe/joint_file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char tail[] = "\n]}\n";
enum { TAIL_BYTES = sizeof tail - 1, LONGEST_HEAD = 255, MS_PER_TRY = 10 };

static coll_status cannot_write(const char *path, const char *cause)
{
    return FAIL(COLL_ERR_FILE, "cannot write '%.300s': %s", path, cause);
}

/* Opening a named pipe must not wait for its reader. */
static int open_file(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
}

coll_status joint_file_clear(const char *path, char absolute[PATH_MAX])
{
    const int fd = open_file(path);
    if (fd < 0)
        return cannot_write(path, strerror(errno));
    struct stat about;
    coll_status status = COLL_OK;
    if (fstat(fd, &about) == 0 && !S_ISREG(about.st_mode))
        status = cannot_write(path, "it is not a regular file");
    else if (ftruncate(fd, 0) != 0 || !realpath(path, absolute))
        status = cannot_write(path, strerror(errno));
    close(fd);
    return status;
}

/* Returns why not, or NULL. The lock lasts until the last copy of the descriptor is closed. */
static const char *lock(int fd, int patience_ms)
{
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    off_t size = 0;
    for (int waited = 0; fcntl(fd, F_OFD_SETLK, &whole) != 0; waited += MS_PER_TRY) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR)
            return "its file system has no locks";
        const off_t before = size;
        if ((size = lseek(fd, 0, SEEK_END)) != before)
            waited = 0;
        if (waited >= patience_ms)
            return "another process keeps it locked";
        poll(NULL, 0, MS_PER_TRY);
    }
    return NULL;
}

static bool read_ends(int fd, off_t size, char head[LONGEST_HEAD + 1])
{
    char end[TAIL_BYTES + 1] = "";
    const bool is_read =
        pread(fd, head, LONGEST_HEAD, 0) > 0 && pread(fd, end, TAIL_BYTES, size - TAIL_BYTES) > 0;
    head[strcspn(head, "\n")] = '\0';
    return is_read && strcmp(end, tail) == 0;
}

/* Returns 0 or an errno. The stream has a descriptor of its own, so the lock outlasts it. */
static int write_at(int fd, off_t offset, const char *head, struct contribution contribution)
{
    FILE *file = lseek(fd, offset, SEEK_SET) < 0 ? NULL : fdopen(dup(fd), "w");
    if (!file)
        return errno;
    fprintf(file, "%s\n", offset ? "," : head);
    contribution.write(file, head, contribution.context);
    fputs(tail, file);
    const bool failed = ferror(file);
    return fclose(file) != 0 || failed ? errno : 0;
}

static const char *append(int fd, struct contribution contribution)
{
    const off_t size = lseek(fd, 0, SEEK_END), offset = size ? size - TAIL_BYTES : 0;
    char head[LONGEST_HEAD + 1] = "";
    if (size && !read_ends(fd, size, head))
        return "another process has left it incomplete";
    const int error = write_at(fd, offset, size ? head : contribution.head, contribution);
    if (error && (ftruncate(fd, size) != 0 || (size && pwrite(fd, tail, TAIL_BYTES, offset) < 0)))
        return "a write failed, and left it incomplete";
    return error ? strerror(error) : NULL;
}

coll_status joint_file_add(const char *path, struct contribution contribution, int patience_ms)
{
    const int fd = open_file(path);
    if (fd < 0)
        return cannot_write(path, strerror(errno));
    /* A limit on the size of files would otherwise kill the process. */
    struct sigaction before;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    const char *cause = lock(fd, patience_ms);
    if (!cause)
        cause = append(fd, contribution);
    close(fd);
    sigaction(SIGXFSZ, &before, NULL);
    return cause ? cannot_write(path, cause) : COLL_OK;
}
