! flags: -fpack-derived -fno-align-commons -fshort-enums
program packed
  implicit none
  type record
    integer(1) :: tag = 1
    real(16) :: wide = 2
    real(8) :: values(9) = 3
  end type
  enum, bind(c)
    enumerator :: low, high = low + 300
  end enum
  enum, bind(c)
    enumerator :: off, on
  end enum
  type(record) :: items(3)
  integer :: count
  real(8) :: total
  common /books/ count, total
  if (storage_size(items) /= 8 * 89) error stop 1
  call double(items)
  if (any(items%wide /= 4) .or. sum(items(2)%values) /= 54 .or. items(3)%tag /= 1) error stop 2
  if (loc(total) - loc(count) /= 4) error stop 3
  if (kind(low) /= 2 .or. high /= 300 .or. kind(on) /= 1 .or. on /= 1) error stop 4
contains
  elemental subroutine double(item)
    type(record), intent(inout) :: item
    item%wide = 2 * item%wide
    item%values = 2 * item%values
  end subroutine
end program
