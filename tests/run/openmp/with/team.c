extern __thread int mine_;

void share_(int *owner, int *total) {
#pragma omp for schedule(static)
  for (int i = 0; i < 8; i++) owner[i] = mine_;
  for (int i = 0; i < 1000; i++) {
#pragma omp critical(tally)
    ++*total;
  }
}
