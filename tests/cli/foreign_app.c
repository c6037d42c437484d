/* Stands for a program of another MPI. Its library is this file too. */
#include <stdio.h>

int main(void)
{
    return puts("it ran") < 0;
}
