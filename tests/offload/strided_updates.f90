! flags: -fopenacc -fopenmp
! Each strided section takes one copy, and each directive one wait. The launches are of the kernel
! that packs a section which is no box, or has many short rows.
! devices: cpu sim cuda
! totals: 7 launches, 19 waits, 20 copies
program strided_updates
  implicit none
  type particle
    real(8) :: x
    integer :: id
    character(3) :: tag
  end type
  type all
    integer :: f(6, 5, 4, 3), long(2, 20000)
    type(particle) :: p(5, 3, 3)
  end type
  type(all), target :: d, start, wanted
  integer :: i

  start%f = reshape([(i, i = 1, size(d%f))], shape(d%f))
  start%long = reshape([(i, i = 1, size(d%long))], shape(d%long))
  start%p = reshape([(particle(i, -i, achar(64 + i)), i = 1, 45)], shape(d%p))
  d = start
  !$acc enter data copyin(d)

  call clear
  !$acc update self(d%f(1, :, :, 2), d%f(5:6, 2:4, 2:3, 3))
  wanted%f(1, :, :, 2) = start%f(1, :, :, 2)
  wanted%f(5:6, 2:4, 2:3, 3) = start%f(5:6, 2:4, 2:3, 3)
  call compare(1)
  !$acc update self(d%f(1:2, 2:4, 2:3, :))
  wanted%f(1:2, 2:4, 2:3, :) = start%f(1:2, 2:4, 2:3, :)
  call compare(2)
  !$omp target update from(d%f(6:1:-4, 5:1:-2, 1, 1))
  wanted%f(6:1:-4, 5:1:-2, 1, 1) = start%f(6:1:-4, 5:1:-2, 1, 1)
  call compare(3)
  !$acc update self(d%long(2, :)) async(1)
  !$acc wait(1)
  wanted%long(2, :) = start%long(2, :)
  call compare(4)
  !$acc update self(d%p(:, 2, :)%id)
  wanted%p(:, 2, :)%id = start%p(:, 2, :)%id
  call compare(5)
  !$acc update self(d%p(2:4, 1:2, 2:3)%tag)
  wanted%p(2:4, 1:2, 2:3)%tag = start%p(2:4, 1:2, 2:3)%tag
  call compare(6)
  !$acc update self(d%p(2:4, 1:2, 2:3)%x)
  wanted%p(2:4, 1:2, 2:3)%x = start%p(2:4, 1:2, 2:3)%x
  call compare(7)
  call through_dummy(d%f(3, 2:3, :, 1))
  wanted%f(3, 2:3, :, 1) = start%f(3, 2:3, :, 1)
  call compare(8)
  !$acc update self(d%f(1, 3:2, :, :))
  call compare(9)

  wanted = start
  call clear_only_d
  !$acc update device(d%f(6, :, :, :))
  wanted%f(6, :, :, :) = 0
  call fetch_and_compare(10)
  !$omp target update to(d%f(2:3, 1:5:2, 1:4:3, 2:3))
  wanted%f(2:3, 1:5:2, 1:4:3, 2:3) = 0
  call fetch_and_compare(11)
  !$acc update device(d%long(1, :))
  wanted%long(1, :) = 0
  call fetch_and_compare(12)
  !$acc update device(d%p(1:2, 2:3, 1:2)%tag)
  wanted%p(1:2, 2:3, 1:2)%tag = ''
  call fetch_and_compare(13)
  !$omp target update to(d%f(2:5, 2:4, 2:3, 1))
  wanted%f(2:5, 2:4, 2:3, 1) = 0
  call fetch_and_compare(14)
contains
  subroutine clear_only_d
    d%f = 0
    d%long = 0
    d%p = particle(0, 0, '')
  end subroutine

  subroutine clear
    call clear_only_d
    wanted = d
  end subroutine

  subroutine through_dummy(face)
    integer :: face(:, :)
    !$acc update self(face)
  end subroutine

  subroutine compare(code)
    integer, intent(in) :: code
    if (any(d%f /= wanted%f) .or. any(d%long /= wanted%long)) error stop code
    if (any(d%p%x /= wanted%p%x .or. d%p%id /= wanted%p%id .or. d%p%tag /= wanted%p%tag)) error stop code
  end subroutine

  subroutine fetch_and_compare(code)
    integer, intent(in) :: code
    !$acc update self(d)
    call compare(code)
    call clear_only_d
  end subroutine
end program
