! Training a network of two layers in single precision: MATMUL, TRANSPOSE, SPREAD and TANH.
program neural_network
  implicit none
  real, allocatable, dimension(:, :) :: x, y, w1, w2, hidden, output, delta
  real, allocatable :: bias(:)
  real(8) :: start
  integer :: batch, i, j, epoch

  batch = 256 + command_argument_count()
  x = reshape([((sin(real(i * j)), i=1, 96), j=1, batch)], [96, batch])
  y = x(:24, :) * x(25:48, :)
  w1 = reshape([(cos(real(i)**1.5) / 10, i=1, 128 * 96)], [128, 96])
  w2 = reshape([(sin(real(i)**1.5) / 10, i=1, 24 * 128)], [24, 128])
  bias = [(0.0, i=1, 128)]
  start = seconds()
  do epoch = 1, 200
    hidden = tanh(matmul(w1, x) + spread(bias, 2, batch))
    output = matmul(w2, hidden) - y
    delta = matmul(transpose(w2), output) * (1 - hidden**2)
    w2 = w2 - 1e-4 * matmul(output, transpose(hidden))
    w1 = w1 - 1e-4 * matmul(delta, transpose(x))
    bias = bias - 1e-4 * sum(delta, 2)
  end do
  print *, seconds() - start, sum(real(output, 8)**2)
contains
  include 'timing.inc'
end program
