! flags: -fopenmp
! The threads of a team meet, in the region's text and in its callees.
module ring
  use omp_lib
  implicit none
contains
  subroutine pass_on(seats, received, served)
    !$omp declare target
    integer :: seats(0:), received(0:), served, me, i
    me = omp_get_thread_num()
    seats(me) = 100 * omp_get_team_num() + me
    !$omp barrier
    received(me) = seats(mod(me + 1, omp_get_num_threads()))
    !$omp do
    do i = 1, 10
      !$omp critical
      served = served + i
      !$omp end critical
    end do
    !$omp single
    served = 2 * served
    !$omp end single
  end subroutine
end module

program team_barriers
  use ring
  implicit none
  integer :: seats(0:3, 0:1), received(0:3, 0:1), served(0:1), sums(12), last, team, i, k

  served = 0
  !$omp target teams num_teams(2) thread_limit(4) private(team)
  team = omp_get_team_num()
  !$omp parallel num_threads(4)
  call pass_on(seats(:, team), received(:, team), served(team))
  !$omp end parallel
  !$omp end target teams
  if (any([received] /= [1, 2, 3, 0, 101, 102, 103, 100])) error stop 'barrier'
  if (any(served /= 110)) error stop 'worksharing'

  !$omp target teams distribute map(last) lastprivate(last)
  do i = 1, 12
    last = i
    !$omp parallel
    !$omp single
    last = 10 * last
    !$omp end single
    !$omp do reduction(+:last)
    do k = 1, 3
      last = last + k
    end do
    !$omp end parallel
    sums(i) = last
  end do
  if (last /= 126 .or. any(sums /= [(10 * i + 6, i = 1, 12)])) error stop 'lastprivate'

  call broadcast(3)
contains
  subroutine broadcast(n)
    integer :: n, own(n), seen(0:3)
    !$omp target parallel num_threads(4) private(own)
    own = 0
    !$omp single
    own = 7
    !$omp end single copyprivate(own)
    seen(omp_get_thread_num()) = sum(own)
    !$omp end target parallel
    if (any(seen /= 21)) error stop 'copyprivate'
  end subroutine
end program
