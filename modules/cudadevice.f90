! What CUDA Fortran's device code has without a USE statement, beside the intrinsics that the
! compiler knows itself. `cudafor` passes on the two types and `c_devloc`.
module cudadevice
  use iso_c_binding, only: c_ptr
  implicit none
  intrinsic :: c_devloc
  private :: c_ptr, unsigned, low_word, rsqrt_4, rsqrt_8, sincos_4, sincos_8

  type, bind(c) :: dim3
    integer(4) :: x, y, z
  end type

  type, bind(c) :: c_devptr
    type(c_ptr) :: cptr
  end type

  interface rsqrt
    module procedure rsqrt_4, rsqrt_8
  end interface

  interface sincos
    module procedure sincos_4, sincos_8
  end interface

contains

  attributes(device) elemental integer(8) function unsigned(i) result(r)
    integer(4), value :: i
    r = iand(int(i, 8), maskr(32, 8))
  end function

  attributes(device) elemental integer(4) function __clz(i) result(r)
    integer(4), value :: i
    r = leadz(i)
  end function

  attributes(device) elemental integer(4) function __clzll(i) result(r)
    integer(8), value :: i
    r = leadz(i)
  end function

  attributes(device) elemental integer(4) function __popc(i) result(r)
    integer(4), value :: i
    r = popcnt(i)
  end function

  attributes(device) elemental integer(4) function __popcll(i) result(r)
    integer(8), value :: i
    r = popcnt(i)
  end function

  attributes(device) elemental integer(4) function __ffs(i) result(r)
    integer(4), value :: i
    r = merge(0, trailz(i) + 1, i == 0)
  end function

  attributes(device) elemental integer(4) function __ffsll(i) result(r)
    integer(8), value :: i
    r = merge(0, trailz(i) + 1, i == 0)
  end function

  attributes(device) elemental integer(8) function __brevll(i) result(r)
    integer(8), value :: i
    integer(8) :: low_halves
    integer :: step
    ! Swaps the halves, then the halves of each, and so on.
    r = i
    low_halves = maskr(32, 8)
    do step = 5, 0, -1
      r = ior(shiftl(iand(r, low_halves), 2**step), iand(shiftr(r, 2**step), low_halves))
      low_halves = ieor(low_halves, shiftl(low_halves, 2**step / 2))
    end do
  end function

  attributes(device) elemental integer(4) function __brev(i) result(r)
    integer(4), value :: i
    r = int(shifta(__brevll(unsigned(i)), 32), 4)
  end function

  attributes(device) elemental integer(4) function __byte_perm(x, y, selector) result(r)
    integer(4), value :: x, y, selector
    integer(8) :: bytes
    integer :: place
    bytes = ior(unsigned(x), shiftl(unsigned(y), 32))
    r = 0
    do place = 0, 3
      r = ior(r, shiftl(int(ibits(bytes, 8 * ibits(selector, 4 * place, 3), 8), 4), 8 * place))
    end do
  end function

  attributes(device) elemental integer(4) function __mul24(i, j) result(r)
    integer(4), value :: i, j
    r = low_word(int(shifta(shiftl(i, 8), 8), 8) * shifta(shiftl(j, 8), 8))
  end function

  attributes(device) elemental integer(4) function __umul24(i, j) result(r)
    integer(4), value :: i, j
    r = low_word(int(ibits(i, 0, 24), 8) * ibits(j, 0, 24))
  end function

  attributes(device) elemental integer(4) function low_word(i) result(r)
    integer(8), value :: i
    r = int(shifta(shiftl(i, 32), 32), 4)
  end function

  attributes(device) elemental integer(4) function __mulhi(i, j) result(r)
    integer(4), value :: i, j
    r = int(shifta(int(i, 8) * j, 32), 4)
  end function

  attributes(device) elemental integer(4) function __umulhi(i, j) result(r)
    integer(4), value :: i, j
    r = low_word(shiftr(unsigned(i) * ibits(j, 16, 16) + shiftr(unsigned(i) * ibits(j, 0, 16), 16), 16))
  end function

  attributes(device) elemental integer(4) function __sad(i, j, k) result(r)
    integer(4), value :: i, j, k
    r = low_word(abs(int(i, 8) - j) + k)
  end function

  attributes(device) elemental integer(4) function __usad(i, j, k) result(r)
    integer(4), value :: i, j, k
    r = low_word(abs(unsigned(i) - unsigned(j)) + k)
  end function

  attributes(device) elemental integer(4) function __float_as_int(x) result(r)
    real(4), value :: x
    r = transfer(x, r)
  end function

  attributes(device) elemental real(4) function __int_as_float(i) result(r)
    integer(4), value :: i
    r = transfer(i, r)
  end function

  attributes(device) elemental integer(8) function __double_as_longlong(x) result(r)
    real(8), value :: x
    r = transfer(x, r)
  end function

  attributes(device) elemental real(8) function __longlong_as_double(i) result(r)
    integer(8), value :: i
    r = transfer(i, r)
  end function

  attributes(device) elemental integer(4) function __double2hiint(x) result(r)
    real(8), value :: x
    r = int(shifta(transfer(x, 0_8), 32), 4)
  end function

  attributes(device) elemental integer(4) function __double2loint(x) result(r)
    real(8), value :: x
    r = low_word(transfer(x, 0_8))
  end function

  attributes(device) elemental real(8) function __hiloint2double(high, low) result(r)
    integer(4), value :: high, low
    r = transfer(ior(shiftl(int(high, 8), 32), unsigned(low)), r)
  end function

  attributes(device) elemental real(4) function __saturatef(x) result(r)
    real(4), value :: x
    r = merge(min(x, 1.0_4), 0.0_4, x > 0)
  end function

  ! NVIDIA allows these an error. Here they are as accurate as the standard ones.
  attributes(device) elemental real(4) function __fdividef(x, y) result(r)
    real(4), value :: x, y
    r = x / y
  end function

  attributes(device) elemental real(4) function __powf(x, y) result(r)
    real(4), value :: x, y
    r = x**y
  end function

  attributes(device) elemental real(4) function __sinf(x) result(r)
    real(4), value :: x
    r = sin(x)
  end function

  attributes(device) elemental real(4) function __cosf(x) result(r)
    real(4), value :: x
    r = cos(x)
  end function

  attributes(device) elemental real(4) function __tanf(x) result(r)
    real(4), value :: x
    r = tan(x)
  end function

  attributes(device) elemental real(4) function __expf(x) result(r)
    real(4), value :: x
    r = exp(x)
  end function

  attributes(device) elemental real(4) function __exp10f(x) result(r)
    real(4), value :: x
    r = 10.0_4**x
  end function

  attributes(device) elemental real(4) function __logf(x) result(r)
    real(4), value :: x
    r = log(x)
  end function

  attributes(device) elemental real(4) function __log10f(x) result(r)
    real(4), value :: x
    r = log10(x)
  end function

  attributes(device) elemental real(4) function __log2f(x) result(r)
    real(4), value :: x
    r = real(log(real(x, 8)) / log(2.0_8), 4)
  end function

  attributes(device) elemental real(4) function rsqrt_4(x) result(r)
    real(4), value :: x
    r = 1 / sqrt(x)
  end function

  attributes(device) elemental real(8) function rsqrt_8(x) result(r)
    real(8), value :: x
    r = 1 / sqrt(x)
  end function

  attributes(device) elemental real(4) function rsqrtf(x) result(r)
    real(4), value :: x
    r = 1 / sqrt(x)
  end function

  attributes(device) elemental subroutine sincos_4(x, sine, cosine)
    real(4), value :: x
    real(4), intent(out) :: sine, cosine
    sine = sin(x)
    cosine = cos(x)
  end subroutine

  attributes(device) elemental subroutine sincos_8(x, sine, cosine)
    real(8), value :: x
    real(8), intent(out) :: sine, cosine
    sine = sin(x)
    cosine = cos(x)
  end subroutine

  attributes(device) integer(4) function match_all_sync(mask, value, all_match) result(r)
    integer(4), value :: mask, value
    integer(4), intent(out) :: all_match
    all_match = all_sync(mask, match_any_sync(mask, value) == iand(mask, ballot_sync(mask, 1)))
    r = merge(mask, 0, all_match /= 0)
  end function
end module
