/* A serial library, with a stub of MPI. */
static int calls;

int MPI_Bcast(void *buffer, int count, int type, int root, int comm), solve(void);

__attribute__((weak)) int MPI_Bcast(void *buffer, int count, int type, int root, int comm)
{
    (void)buffer, (void)count, (void)type, (void)root, (void)comm;
    calls++;
    return 0;
}

int solve(void)
{
    MPI_Bcast(&calls, 1, 1, 0, 0);
    return calls;
}
