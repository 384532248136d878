#include <mpi.h>

void exchange(int ranks);

int main(int argc, char **argv) {
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    exchange(ranks);
    return MPI_Finalize();
}
