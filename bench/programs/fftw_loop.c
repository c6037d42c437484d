/* Forward and backward 3D transforms by FFTW-MPI, as a spectral code makes them.
 * usage: fftw_loop EDGE PAIRS */
#include <fftw3-mpi.h>
#include <math.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    const ptrdiff_t edge = strtol(argv[1], NULL, 10), pairs = strtol(argv[2], NULL, 10);
    MPI_Init(NULL, NULL);
    fftw_mpi_init();
    ptrdiff_t planes = 0, first_plane = 0;
    const ptrdiff_t room =
        fftw_mpi_local_size_3d(edge, edge, edge, MPI_COMM_WORLD, &planes, &first_plane);
    fftw_complex *field = fftw_alloc_complex(room), *modes = fftw_alloc_complex(room);
    /* Estimated plans are the same with and without coll. */
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    fftw_plan forward =
        fftw_mpi_plan_dft_3d(edge, edge, edge, field, modes, MPI_COMM_WORLD, FFTW_FORWARD, flags);
    fftw_plan backward =
        fftw_mpi_plan_dft_3d(edge, edge, edge, modes, field, MPI_COMM_WORLD, FFTW_BACKWARD, flags);

    const ptrdiff_t own = planes * edge * edge;
    const double scale = 1 / (double)(edge * edge * edge);
    for (ptrdiff_t i = 0; i < own; i++)
        field[i][0] = field[i][1] = sin((double)i);
    for (ptrdiff_t pair = 0; pair < pairs; pair++) {
        fftw_execute(forward);
        for (ptrdiff_t i = 0; i < own; i++) {
            modes[i][0] *= scale;
            modes[i][1] *= scale;
        }
        fftw_execute(backward);
    }
    double error = 0;
    for (ptrdiff_t i = 0; i < own; i++)
        error += fabs(field[i][0] - sin((double)i));

    fftw_destroy_plan(forward);
    fftw_destroy_plan(backward);
    fftw_free(field);
    fftw_free(modes);
    MPI_Finalize();
    return error * scale < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
