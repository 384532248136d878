! flags: -fopenmp
! A region that asks about its teams and threads gets the numbers that it names.
program target_teams
  use omp_lib
  implicit none
  integer :: seen(0:2, 0:3), owner(10), i, members

  seen = 0
  !$omp target teams num_teams(4) thread_limit(3)
  !$omp parallel num_threads(8)
  seen(omp_get_thread_num(), omp_get_team_num()) = 10 * omp_get_num_teams() + omp_get_num_threads()
  !$omp end parallel
  !$omp end target teams
  if (any(seen /= 43)) error stop 'teams and threads'

  !$omp target teams distribute num_teams(2) dist_schedule(static, 3)
  do i = 1, 10
    owner(i) = omp_get_team_num()
  end do
  if (any(owner /= [0, 0, 0, 1, 1, 1, 0, 0, 0, 1])) error stop 'dist_schedule'

  members = 0
  !$omp target parallel num_threads(5) reduction(+:members)
  members = 1
  !$omp masked filter(2)
  members = 100
  !$omp end masked
  !$omp end target parallel
  if (members /= 104) error stop 'reduction over threads'

  !$omp target parallel num_threads(6) map(members)
  !$omp critical
  members = members + 1
  !$omp end critical
  !$omp end target parallel
  if (members /= 110) error stop 'critical'
end program
