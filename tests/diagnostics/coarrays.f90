module misuse
  use iso_fortran_env
  implicit none
  type box
    integer, allocatable :: cells(:)
    integer, pointer :: link
  end type
  type holder
    integer, allocatable :: cells(:)[:]
  end type
  type fixed
    integer :: cell[*]
  end type
  type, extends(box) :: grown
    integer, allocatable :: cell[:]
  end type
  integer :: empty[2:1, *]
  type(box), target :: crate[*]
  type(event_type) :: bell[*]
  type(notify_type) :: arrived[*]
  integer :: row(4)[*], plain(4)
  type(lock_type) :: lone
  type(holder) :: nested[*]
contains
  subroutine declarations(renewed)
    integer, allocatable, intent(out) :: renewed[:]
    integer :: unsaved[*]
  end subroutine

  subroutine takes(part)
    integer :: part(2)[*]
  end subroutine

  subroutine coindexed()
    integer, pointer :: link
    call takes(plain)
    call takes(row(::2))
    link => crate[1]%link
    allocate (crate[1]%cells(2))
    crate[1] = crate
    associate (first => row(1)[1])
    end associate
    plain(1) = row(1)[1, notify=arrived]
  end subroutine

  subroutine control()
    event wait (bell[1])
    lock (bell)
    sync all (plain(1))
    call co_sum(row(:)[1])
    call atomic_add(plain(1), 1)
    critical
      sync all
      return
    end critical
  end subroutine

  pure subroutine quiet()
    sync all
  end subroutine
end module
