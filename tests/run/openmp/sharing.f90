! flags: -fopenmp
! Data-sharing clauses on each kind of variable.
module sharing_state
  implicit none
  type box
    integer :: tag = 7
    real, allocatable :: values(:)
  end type
  integer :: counter = 3
  real, allocatable :: scratch(:)
  !$omp threadprivate(counter, scratch)
end module

program sharing
  use omp_lib
  use sharing_state
  implicit none
  integer :: a, b, i, scalar, table(-1:2)
  integer, target :: pointee(3) = [1, 2, 3]
  integer, pointer :: view(:)
  integer, allocatable :: heap(:), never(:)
  character(:), allocatable :: text
  character(5) :: word
  type(box) :: parcel
  common /pair/ a, b
  !$omp threadprivate(/pair/)

  scalar = 1
  table = [1, 2, 3, 4]
  allocate (heap(0:2), source=5)
  view => pointee(3:1:-1)
  text = 'long text'
  word = 'abcde'
  parcel = box(1, [1.0, 2.0])
  !$omp parallel num_threads(3) default(firstprivate)
  if (scalar /= 1 .or. table(-1) /= 1 .or. any(heap /= 5) .or. lbound(heap, 1) /= 0) error stop 1
  if (view(1) /= 3 .or. text /= 'long text' .or. word /= 'abcde' .or. allocated(never)) error stop 2
  if (any(parcel%values /= [1, 2])) error stop 3
  scalar = 0; table = 0; heap = [0]; view => null(); text = ''; word = ''; parcel%values = 0
  allocate (never(2))
  !$omp end parallel
  if (scalar /= 1 .or. sum(table) /= 10 .or. size(heap) /= 3 .or. .not. associated(view)) error stop 4
  if (len(text) /= 9 .or. word /= 'abcde' .or. sum(parcel%values) /= 3 .or. allocated(never)) error stop 5

  !$omp parallel num_threads(2) private(parcel, heap)
  if (parcel%tag /= 7 .or. allocated(parcel%values) .or. ubound(heap, 1) /= 2) error stop 6
  !$omp end parallel

  !$omp parallel do num_threads(3) firstprivate(table) lastprivate(table, heap, parcel, view, text)
  do i = 1, 3
    table(2) = table(1) + i
    heap = i
    parcel = box(i, [real :: i, i, i])
    view => pointee(i:)
    text = repeat('x', 9)
  end do
  if (any(table /= [1, 2, 3, 6]) .or. any(heap /= 3) .or. size(view) /= 1) error stop 7
  if (sum(parcel%values) /= 9 .or. text /= 'xxxxxxxxx') error stop 8

  a = 10; b = 20; counter = 4; scratch = [1.5, 2.5]
  !$omp parallel num_threads(3) copyin(/pair/, scratch)
  if (a /= 10 .or. b /= 20 .or. sum(scratch) /= 4) error stop 9
  if (counter /= merge(4, 3, omp_get_thread_num() == 0)) error stop 10
  a = omp_get_thread_num()
  !$omp end parallel
  !$omp parallel num_threads(3) private(heap, word, scalar)
  if (a /= omp_get_thread_num()) error stop 11
  !$omp single
  heap = [8, 9]; word = 'sent'; scalar = 42; b = -1
  !$omp end single copyprivate(heap, word, scalar, b)
  if (any(heap /= [8, 9]) .or. word /= 'sent' .or. scalar /= 42 .or. b /= -1) error stop 12
  !$omp end parallel

  !$omp parallel sections num_threads(2) lastprivate(scalar)
  scalar = 1
  !$omp section
  scalar = 2
  !$omp section
  scalar = 3
  !$omp end parallel sections
  if (scalar /= 3) error stop 13

  ! What is private further in needs no clause here.
  !$omp parallel num_threads(2) default(none) shared(pointee)
  !$omp parallel do private(scalar)
  do i = 1, 3
    scalar = pointee(i)
    if (scalar /= i) error stop 17
  end do
  !$omp end parallel

  call dummies(4, table, pointee(1::2), 'ab')

contains

  subroutine dummies(n, explicit, assumed, string, absent, absent_heap)
    integer, intent(in) :: n
    integer :: explicit(n), assumed(2:)
    character(*) :: string
    integer, optional :: absent(:)
    integer, allocatable, optional :: absent_heap(:)
    real :: automatic(n)
    integer :: i
    automatic = 1
    !$omp parallel num_threads(2) default(none) shared(n) &
    !$omp& firstprivate(explicit, assumed, string, automatic, absent, absent_heap)
    if (sum(explicit) /= 12 .or. assumed(3) /= 3 .or. string /= 'ab' .or. sum(automatic) /= n) error stop 14
    if (present(absent) .or. present(absent_heap)) error stop 15
    do i = 2, 3
      assumed(i) = 0
    end do
    !$omp end parallel
    if (sum(assumed) /= 4) error stop 16
  end subroutine
end program
