program teams
  use iso_fortran_env
  implicit none
  type(team_type) :: halves, alone, everyone
  integer :: me, n, number, size, place, round, total, status
  integer :: home[*]
  integer, allocatable :: inner(:)[:], moved(:)[:], outer[:], after[:]

  me = this_image()
  n = num_images()
  home = me
  everyone = get_team()
  allocate (outer[*], source=10*me)
  ! The odd images and the even ones, each in reverse order.
  number = 2 - mod(me, 2)
  size = (n + mod(me, 2))/2
  place = size + 1 - (me + 1)/2
  do round = 1, 2
    form team (number, halves, new_index=place)
    sync team (halves)
    change team (halves, renamed[0:*] => home, stat=status)
      call check(status == 0 .and. team_number() == number .and. team_number(everyone) == -1, 'TEAM_NUMBER')
      call check(this_image() == place .and. num_images() == size, 'the new index')
      call check(this_image(everyone) == me .and. num_images(everyone) == n, 'the old one')
      call check(home[size] == number .and. renamed[size - 1] == number, 'cosubscripts count within the team')
      call check(outer[n, team=everyone] == 10*n .and. home[1, team_number=-1] == 1, 'TEAM=')
      call check(num_images(team_number=1) == (n + 1)/2 .and. home[(n + 1)/2, team_number=1] == 1, 'a sibling')
      total = me
      call co_sum(total)
      call check(total == size*(size + number - 1), 'a collective')
      ! The teams allocate different amounts, which must leave no trace.
      allocate (inner(400000*number)[*], source=me)
      call check(inner(400000)[size] == number, 'a coarray of the team')
      if (round == 2) call move_alloc(inner, moved)
      form team (this_image(), alone)
      change team (alone)
        call check(num_images() == 1 .and. home[1] == me, 'a team within a team')
        call check(team_number(get_team(parent_team)) == number, 'GET_TEAM')
        sync team (get_team(initial_team))
      end team
    end team (stat=status)
    call check(status == 0 .and. .not. (allocated(inner) .or. allocated(moved)), 'END TEAM deallocates')
    sync all
  end do
  allocate (after[*], source=me)
  call check(after[n] == n .and. this_image() == me .and. team_number() == -1, 'back in the initial team')
contains
  include 'check.inc'
end program
