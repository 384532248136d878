! flags: -fopenmp
module tallies
  implicit none
  integer :: finalised = 0
  type tally
    integer :: count = 3
    integer, allocatable :: history(:)
  contains
    procedure :: step
    final :: finish
  end type
  type, extends(tally) :: double_tally
  contains
    procedure :: step => double_step
  end type
contains
  subroutine step(self)
    class(tally), intent(inout) :: self
    self%count = self%count + 1
  end subroutine
  subroutine double_step(self)
    class(double_tally), intent(inout) :: self
    self%count = self%count + 2
  end subroutine
  subroutine finish(self)
    type(tally), intent(inout) :: self
    !$omp atomic
    finalised = finalised + 1
  end subroutine
  subroutine through_dummy(given, total)
    class(tally) :: given
    integer :: total, i
    !$omp parallel do num_threads(2) firstprivate(given) reduction(+:total)
    do i = 1, 2
      call given%step()
      total = total + given%count
    end do
    !$omp parallel num_threads(2)
    !$omp single
    !$omp task firstprivate(given) shared(total)
    call given%step()
    total = total + given%count
    !$omp end task
    !$omp end single
    !$omp end parallel
  end subroutine
end module

program objects
  use tallies
  implicit none
  class(tally), allocatable :: one
  class(*), allocatable :: anything(:)
  type(tally) :: plain
  integer :: total, i

  allocate (double_tally :: one)
  one%count = 10
  one%history = [1, 2]
  total = 0
  !$omp parallel num_threads(2) private(one, plain) reduction(+:total)
  call one%step()
  total = total + one%count + plain%count
  !$omp end parallel
  if (total /= 16 .or. finalised /= 4) stop 1

  total = 0
  call through_dummy(one, total)
  if (total /= 36 .or. one%count /= 10 .or. finalised /= 7) stop 2

  anything = [1.5, 2.5]
  !$omp parallel do num_threads(2) firstprivate(anything) lastprivate(one)
  do i = 1, 2
    select type (anything)
    type is (real)
      one%count = anything(i) * 2
    end select
  end do
  call one%step()
  if (one%count /= 7) stop 3

  total = 0
  !$omp parallel num_threads(2) private(one) reduction(+:total)
  !$omp single
  one = double_tally(20)
  !$omp end single copyprivate(one)
  call one%step()
  total = total + one%count
  !$omp end parallel
  if (total /= 44) stop 4
end program
