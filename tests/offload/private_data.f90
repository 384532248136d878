! flags: -fopenacc
program private_data
  implicit none
  type point
    real :: x = 1, y = 2
  end type
  integer :: n, i, k, scratch(4), seed(3), r(500), scale, hits
  integer, allocatable :: work(:)
  integer, target :: columns(2, 500)
  integer, pointer :: column(:)
  type(point) :: p
  character(6) :: word

  n = 500; seed = [1, 2, 3]; scale = 7
  allocate (work(-1:5))
  !$acc parallel loop private(scratch, work, p, word, column) firstprivate(seed)
  do i = 1, n
    scratch = [(i + k, k = 1, 4)]
    work = i
    seed(2) = i
    p = point(y=real(i))
    word = 'ab' // repeat('c', mod(i, 3))
    column => columns(:, i)
    column = [i, -1]
    r(i) = sum(scratch) + sum(work) * lbound(work, 1) + sum(seed) * scale + int(p%x + p%y) + len_trim(word)
  end do
  print '(3i9)', sum(r), sum(columns), seed(1)

  !$acc parallel private(scratch)
  !$acc loop gang
  do i = 1, n
    !$acc loop vector
    do k = 1, 4
      scratch(k) = i * k
    end do
    block
      integer :: local(i), total
      local = 2
      total = sum(local)
      r(i) = total + sum(scratch)
    end block
  end do
  !$acc end parallel
  print '(i9)', sum(r)

  hits = 0; seed = 0
  !$acc parallel loop copy(hits)
  do i = 1, n
    !$acc atomic capture
    hits = hits + 1
    k = hits
    !$acc end atomic
    r(k) = k
    !$acc atomic
    seed(1 + mod(i, 3)) = max(seed(1 + mod(i, 3)), i)
  end do
  print '(5i9)', hits, sum(r), seed
  call optional_arguments(r)
  call optional_arguments(r, 3, r(:2) * 0 + 5)
contains
  subroutine optional_arguments(a, shift, extra)
    integer, intent(inout) :: a(:)
    integer, intent(in), optional :: shift, extra(:)
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = 1
      if (present(shift)) a(i) = a(i) + shift
      if (present(extra)) a(i) = a(i) + extra(2)
    end do
    print '(i9)', sum(a)
  end subroutine
end program
