/* A serial library, with a stub of MPI. */
static int calls;

int MPI_Bcast(void *buffer, int count, int type, int root, int comm), solve(void);

__attribute__((weak)) int MPI_Bcast(void *buffer, int count, int type, int root, int comm)
{
    (void)buffer, (void)count, (void)type, (void)root, (void)comm;
    return ++calls;
}

int solve(void)
{
    return MPI_Bcast(&calls, 1, 1, 0, 0); /* which compiles to a jump */
}
