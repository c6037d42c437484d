int MPI_Bcast(void *buffer, int count, int type, int root, int comm);

int main(void)
{
    return MPI_Bcast(0, 0, 0, 42, 0) != 42;
}
