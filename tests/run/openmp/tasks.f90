! flags: -fopenmp
! env: OMP_CANCELLATION=true
! Tasks, their data and dependences; taskloop; task reductions; cancellation.
program tasks
  use omp_lib
  implicit none
  integer :: i, x, y, total, results(8), owner(10), parts(2)
  integer, allocatable :: heap(:)
  integer(omp_depend_kind) :: object
  integer(omp_event_handle_kind) :: event
  character(3) :: word

  !$omp parallel num_threads(3) private(heap, word)
  !$omp single
  if (fibonacci(15) /= 610) error stop 1
  do i = 1, 8
    heap = [i, i]
    write (word, '(i3)') i
    !$omp task
    results(i) = sum(heap) + len_trim(adjustl(word))
    !$omp end task
  end do
  !$omp taskwait
  if (any(results /= [(2 * i + 1, i = 1, 8)])) error stop 2

  x = 1
  !$omp depobj(object) depend(inout: x)
  do i = 1, 8
    !$omp task depend(depobj: object)
    x = 2 * x + mod(i, 2)
    !$omp end task
    !$omp task depend(in: x) depend(out: results(i))
    results(i) = x
    !$omp end task
  end do
  !$omp task depend(iterator(k = 1:8), in: results(k)) depend(mutexinoutset: y)
  y = sum(results)
  !$omp end task
  !$omp taskwait depend(in: y)
  if (y /= 3 + 6 + 13 + 26 + 53 + 106 + 213 + 426) error stop 3

  x = 0
  !$omp task detach(event) depend(out: x)
  !$omp end task
  !$omp task depend(in: x)
  y = x
  !$omp end task
  x = 5
  call omp_fulfill_event(event)
  !$omp taskwait
  if (y /= 5) error stop 4

  total = 1
  x = 0
  !$omp taskloop grainsize(strict: 4) firstprivate(x) lastprivate(y) reduction(+: total)
  do i = 1, 10
    x = x + 1
    owner(i) = x
    y = i
    total = total + i
  end do
  if (any(owner /= [1, 2, 3, 4, 1, 2, 3, 4, 1, 2]) .or. y /= 10 .or. total /= 56) error stop 5

  parts = 1
  !$omp taskgroup task_reduction(*: parts)
  do i = 1, 4
    call contribute(parts, i)
  end do
  !$omp end taskgroup
  if (any(parts /= [24, 16])) error stop 6
  !$omp end single
  !$omp end parallel

  total = 0
  !$omp parallel num_threads(3) reduction(task, +: total)
  total = total + 1
  !$omp task in_reduction(+: total)
  total = total + 10
  !$omp end task
  !$omp end parallel
  if (total /= 33) error stop 7

  !$omp parallel num_threads(3)
  !$omp do schedule(dynamic)
  do i = 1, 1000
    if (i > 1) then
      do
        !$omp cancellation point do
      end do
    end if
    !$omp cancel do
  end do
  !$omp cancel parallel if(omp_get_thread_num() == 1)
  !$omp barrier
  error stop 8
  !$omp end parallel

contains

  recursive integer function fibonacci(n) result(value)
    integer, intent(in) :: n
    integer :: a, b
    value = n
    if (n < 2) return
    !$omp task shared(a) final(n < 8) untied mergeable
    a = fibonacci(n - 1)
    !$omp end task
    !$omp task shared(b) if(n > 5) priority(n)
    b = fibonacci(n - 2)
    !$omp end task
    !$omp taskwait
    value = a + b
  end function

  subroutine contribute(products, factor)
    integer :: products(2), factor
    !$omp task in_reduction(*: products)
    products = products * [factor, 2]
    !$omp end task
  end subroutine
end program
