/* PMIx, through its own library. That is loaded only here, since an MPI may bring another copy. */
#include "launch/client.h"

#include "base/error.h"

#if COLL_HAS_PMIX

#include <dlfcn.h>
#include <pmix.h>

#define FUNCTIONS(X) X(Init) X(Finalize) X(Put) X(Commit) X(Fence) X(Get) X(Error_string)
#define MEMBER(name) __typeof__(PMIx_##name) *(name);

static struct {
    FUNCTIONS(MEMBER)
} pmix;
static pmix_proc_t self;

static coll_status from_pmix(pmix_status_t status)
{
    return status == PMIX_SUCCESS
               ? COLL_OK
               : FAIL(COLL_ERR_LAUNCHER, "PMIx failed: %s", pmix.Error_string(status));
}

static pmix_proc_t process(pmix_rank_t rank)
{
    pmix_proc_t other = self;
    other.rank = rank;
    return other;
}

static coll_status open_pmix(int *rank, int *size)
{
    void *library = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL); /* its plug-ins need it so */
#define FIND(name) \
    &&(pmix.name = __extension__(__typeof__(pmix.name)) dlsym(library, "PMIx_" #name))
    if (!(library FUNCTIONS(FIND)))
        return FAIL(COLL_ERR_LAUNCHER, "cannot load PMIx: %s", dlerror());
    pmix_value_t *value = NULL;
    pmix_status_t status = pmix.Init(&self, NULL, 0);
    const pmix_proc_t job = process(PMIX_RANK_WILDCARD);
    if (status == PMIX_SUCCESS)
        status = pmix.Get(&job, PMIX_JOB_SIZE, NULL, 0, &value);
    *rank = (int)self.rank;
    *size = value ? (int)value->data.uint32 : 0;
    free(value);
    return from_pmix(status);
}

static coll_status put(const char *key, const void *value, size_t bytes)
{
    pmix_key_t whole_key = "";
    snprintf(whole_key, sizeof whole_key, "%s", key);
    pmix_value_t object = {PMIX_BYTE_OBJECT, .data.bo = {(char *)value, bytes}};
    return from_pmix(pmix.Put(PMIX_GLOBAL, whole_key, &object));
}

static coll_status get(int rank, const char *key, void *value, size_t bytes)
{
    pmix_key_t whole_key = "";
    snprintf(whole_key, sizeof whole_key, "%s", key);
    const pmix_proc_t owner = process(rank);
    pmix_value_t *object = NULL;
    const pmix_status_t status = pmix.Get(&owner, whole_key, NULL, 0, &object);
    if (status != PMIX_SUCCESS)
        return from_pmix(status);
    const bool fits = object->data.bo.size == bytes;
    if (fits)
        memcpy(value, object->data.bo.bytes, bytes);
    free(object->data.bo.bytes);
    free(object);
    return from_pmix(fits ? PMIX_SUCCESS : PMIX_ERR_BAD_PARAM);
}

static coll_status fence(void)
{
    const pmix_proc_t job = process(PMIX_RANK_WILDCARD);
    const pmix_info_t collect = {PMIX_COLLECT_DATA, .value = {PMIX_BOOL, .data.flag = true}};
    const pmix_status_t status = pmix.Commit();
    return from_pmix(status == PMIX_SUCCESS ? pmix.Fence(&job, 1, &collect, 1) : status);
}

static void close_pmix(void)
{
    pmix.Finalize(NULL, 0);
}

const struct launcher_client pmix_client = {fence, open_pmix, put, get, close_pmix};

#else

static coll_status refuse(int *rank, int *size)
{
    *rank = *size = 0;
    return FAIL(COLL_ERR_UNSUPPORTED,
                "the launcher offers PMIx, but coll was built without pmix.h");
}

const struct launcher_client pmix_client = {.open = refuse};

#endif
