! SYNC IMAGES, locks, CRITICAL, events, NOTIFY and atomics.
program ordering
  use iso_fortran_env
  implicit none
  integer, parameter :: rounds = 50
  type counters
    integer(atomic_int_kind), allocatable :: private(:)
    type(event_type), allocatable :: bells(:)
  end type
  type(counters) :: far[*]
  type(lock_type) :: doors(2)[*]
  type(event_type), allocatable :: ready[:]
  type(notify_type) :: arrived[*]
  integer(atomic_int_kind) :: tickets[*] = 0, bits[*] = 0, old, seen
  logical(atomic_logical_kind) :: go[*] = .false., is_set
  integer :: me, n, next, last, i, status
  integer :: relay[*] = 0, locked[*] = 0, guarded[*] = 0, inbox(64)[*] = 0
  logical :: got
  character(80) :: message

  me = this_image()
  n = num_images()
  next = modulo(me, n) + 1
  last = modulo(me - 2, n) + 1
  allocate (ready[*], far%bells(2))
  far%private = [0, 0]
  sync all

  if (me > 1) sync images (me - 1)
  if (me < n) then
    relay[me + 1] = relay + 1
    sync images ([me + 1])
  end if
  call check(relay == me - 1, 'a chain of SYNC IMAGES')
  if (me == 1) then
    sync images (*)
  else
    sync images (1)
  end if
  sync images (n + 1, stat=status, errmsg=message)
  call check(status > 0 .and. index(message, 'There is no image') == 1, 'an image that does not exist')

  do i = 1, rounds
    lock (doors(2)[n])
    locked[1] = locked[1] + 1
    unlock (doors(2)[n])
    critical
      guarded[n] = guarded[n] + 1
    end critical
    call atomic_fetch_add(tickets[1], 1, old)
    call atomic_add(far[1]%private(2), 2)
  end do
  call atomic_or(bits[n], ishft(1, me))
  sync all
  call check(locked[1] == n*rounds .and. guarded[n] == n*rounds, 'LOCK and CRITICAL')
  call atomic_ref(seen, tickets[1])
  call check(seen == n*rounds .and. far[1]%private(2) == 2*n*rounds, 'atomic sums')
  call check(bits[n] == 2**(n + 1) - 2, 'atomic bits')

  lock (doors(1))
  lock (doors(1), stat=status)
  call check(status == stat_locked, 'a lock that this image holds')
  sync all
  if (n > 1) then
    lock (doors(1)[next], acquired_lock=got)
    unlock (doors(1)[next], stat=status)
    call check(.not. got .and. status == stat_locked_other_image, 'a lock that another holds')
  end if
  call atomic_cas(tickets[1], old, n*rounds, -me)
  i = merge(1, 0, old == n*rounds)
  call co_sum(i)
  call check(i == 1, 'one image wins a compare and swap')

  inbox(me)[1] = me
  event post (ready[1])
  event post (far[next]%bells(2))
  if (me == 1) then
    event wait (ready, until_count=n)
    call event_query(ready, i)
    call check(i == 0 .and. all(inbox(:n) == [(i, i=1, n)]), 'events')
  end if
  event wait (far%bells(2))
  sync all

  inbox(1:2)[next, notify=arrived] = [me, -me]
  inbox(3)[next, notify=arrived] = 7
  notify wait (arrived, until_count=2, stat=status)
  call check(status == 0 .and. all(inbox(:3) == [last, -last, 7]), 'NOTIFY')

  relay[next] = 100 + me
  sync memory
  call atomic_define(go[next], .true.)
  do
    call atomic_ref(is_set, go)
    if (is_set) exit
  end do
  sync memory
  call check(relay == 100 + last, 'a flag between two SYNC MEMORY statements')
contains
  include 'check.inc'
end program
