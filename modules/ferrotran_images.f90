! The types of ISO_FORTRAN_ENV that image control needs, and the state of the one image.
module ferrotran_images
  implicit none

  type :: event_type
    integer(8) :: posts = 0
  end type
  type :: notify_type
    type(event_type) :: arrivals
  end type
  type :: lock_type
    logical(8) :: is_held = .false.
  end type
  ! With many images, the number is the runtime's handle of the team.
  type :: team_type
    integer(8) :: number = -1
  end type

  ! The numbers of the teams that CHANGE TEAM has entered, shared by all of a program's files.
  integer(8) :: team_depth, team_numbers(64)
  common /ferrotran_teams/ team_depth, team_numbers
end module
