/* An MPI of no known ABI, whose broadcast answers with its root. */
int PMPI_Initialized(int *flag), PMPI_Bcast(void *buffer, int count, int type, int root, int comm);

int PMPI_Initialized(int *flag)
{
    *flag = 1;
    return 0;
}

int PMPI_Bcast(void *buffer, int count, int type, int root, int comm)
{
    (void)buffer, (void)count, (void)type, (void)comm;
    return root;
}

__typeof__(PMPI_Bcast) MPI_Bcast __attribute__((alias("PMPI_Bcast")));
