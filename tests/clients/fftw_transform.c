/* Compares FFTW's distributed transforms with its serial ones. */
#include <fftw3-mpi.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* Each plan has a communicator of its own, which coll takes up only once it is in use. */
enum { REPEATS = 40 };
#define TOLERANCE 1e-13

static void fill(fftw_complex *data, ptrdiff_t first, ptrdiff_t count, int repeat)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        const double place = (double)(first + i);
        data[i][0] = sin(0.37 * place * place + repeat);
        data[i][1] = cos(1.3 * place - repeat);
    }
}

static bool transform_is_right(int rows, int columns)
{
    ptrdiff_t own_rows = 0, first_row = 0;
    const ptrdiff_t room =
        fftw_mpi_local_size_2d(rows, columns, MPI_COMM_WORLD, &own_rows, &first_row);
    const ptrdiff_t total = (ptrdiff_t)rows * columns, first = first_row * columns;
    fftw_complex *in = fftw_alloc_complex(room), *out = fftw_alloc_complex(room);
    fftw_complex *whole = fftw_alloc_complex(total);
    fftw_plan parallel = fftw_mpi_plan_dft_2d(rows, columns, in, out, MPI_COMM_WORLD, FFTW_FORWARD,
                                              FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    fftw_plan serial = fftw_plan_dft_2d(rows, columns, whole, whole, FFTW_FORWARD, FFTW_ESTIMATE);

    double difference = 0, magnitude = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        fill(in, first, own_rows * columns, repeat);
        fill(whole, 0, total, repeat);
        fftw_execute(parallel);
        fftw_execute(serial);
        for (ptrdiff_t i = 0; i < own_rows * columns; i++) {
            const double *expected = whole[first + i];
            difference += hypot(out[i][0] - expected[0], out[i][1] - expected[1]);
            magnitude += hypot(expected[0], expected[1]);
        }
    }
    const bool is_right = difference <= TOLERANCE * magnitude;
    if (first_row == 0 || !is_right)
        printf("%d by %d: relative error %.1e\n", rows, columns, difference / magnitude);

    fftw_destroy_plan(parallel);
    fftw_destroy_plan(serial);
    fftw_free(in);
    fftw_free(out);
    fftw_free(whole);
    return is_right;
}

int main(void)
{
    MPI_Init(NULL, NULL);
    fftw_mpi_init();
    /* The planner transposes by MPI_Alltoallv when the ranks do not divide the sizes. */
    const bool is_right = transform_is_right(45, 35);
    fftw_mpi_cleanup();
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
