/* PMI-1's wire protocol: one line of NAME=VALUE words each way, on the descriptor PMI_FD. See
 * Balaji et al., "PMI: a scalable parallel process-management interface", EuroMPI 2010. */
#include "launch/client.h"

#include "base/error.h"
#include "base/launcher_environment.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LINE_SIZE = 1024 };

static int server, own_rank;
static char store[257], answer[LINE_SIZE];

/* Where the value of a word such as " rc=" begins in the answer, or NULL. */
static const char *answered(const char *word)
{
    const char *found = strstr(answer, word);
    return found ? found + strlen(word) : NULL;
}

static bool exchange_lines(const char *line)
{
    for (ssize_t sent = 0; *line; line += sent > 0 ? sent : 0)
        if ((sent = send(server, line, strlen(line), MSG_NOSIGNAL)) < 0 && errno != EINTR)
            return false;
    for (size_t length = 0; !length || answer[length - 1] != '\n'; answer[length] = '\0') {
        const ssize_t got = read(server, answer + length, sizeof answer - 1 - length);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        length += got > 0 ? got : 0;
    }
    return true;
}

__attribute__((format(printf, 1, 2))) static coll_status ask(const char *format, ...)
{
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!exchange_lines(line))
        return FAIL(COLL_ERR_LAUNCHER, "the launcher does not answer on PMI_FD");
    answer[strcspn(answer, "\n")] = '\0';
    const char *code = answered(" rc=");
    return !code || strtol(code, NULL, 10) == 0
               ? COLL_OK
               : FAIL(COLL_ERR_LAUNCHER, "the launcher answered '%s'", answer);
}

static coll_status open_pmi(int *rank, int *size)
{
    server = first_number_in((const char *const[]){"PMI_FD", NULL}, -1);
    *rank = own_rank = launcher_rank();
    *size = launcher_size();
    coll_status status = ask("cmd=init pmi_version=1 pmi_subversion=1\n");
    if (status == COLL_OK)
        status = ask("cmd=get_my_kvsname\n");
    const char *name = answered(" kvsname=");
    if (status == COLL_OK && (!name || sscanf(name, "%256s", store) != 1))
        return FAIL(COLL_ERR_LAUNCHER, "the launcher answered '%s'", answer);
    return status;
}

static coll_status put(const char *key, const void *value, size_t bytes)
{
    char digits[2 * LONGEST_VALUE + 1] = "";
    for (size_t i = 0; i < bytes; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)value)[i]);
    return ask("cmd=put kvsname=%s key=%s-%d value=%s\n", store, key, own_rank, digits);
}

static coll_status get(int rank, const char *key, void *value, size_t bytes)
{
    const coll_status status = ask("cmd=get kvsname=%s key=%s-%d\n", store, key, rank);
    const char *digits = answered(" value=");
    if (status != COLL_OK)
        return status;
    if (!digits || strspn(digits, "0123456789abcdef") != 2 * bytes)
        return FAIL(COLL_ERR_LAUNCHER, "the launcher answered '%s'", answer);
    for (size_t i = 0; i < bytes; i++, digits += 2)
        ((unsigned char *)value)[i] =
            (unsigned char)strtol((char[]){digits[0], digits[1], 0}, NULL, 16);
    return COLL_OK;
}

static coll_status fence(void)
{
    return ask("cmd=barrier_in\n");
}

static void close_pmi(void)
{
    ask("cmd=finalize\n");
}

const struct launcher_client pmi_client = {fence, open_pmi, put, get, close_pmi};
