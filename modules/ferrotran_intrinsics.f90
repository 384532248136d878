! Intrinsic procedures that are simplest to write in Fortran. The compiler checks a reference, and
! compiles the procedure with k0 as the kind of its result, and k1 to k5 as those of its arguments.
module ferrotran_intrinsics
  implicit none
  real(16), parameter :: pi = 3.14159265358979323846264338327950288_16

contains

  ! NEXT and PREVIOUS, on the numbers of an enumeration's values.

  elemental integer(4) function next_ordinal(ordinal, step, last)
    integer(4), intent(in) :: ordinal, step, last
    if (ordinal == last) error stop 'NEXT or PREVIOUS has run past the end of an enumeration'
    next_ordinal = ordinal + step
  end function

  integer(4) function step_with_status(step, is_at_end, stat)
    integer(4), intent(in) :: step
    logical(4), intent(in) :: is_at_end
    integer(k1), intent(out) :: stat
    stat = merge(1, 0, is_at_end)
    step_with_status = step
  end function

  ! Angles in half revolutions. The distance to the nearest quarter is exact.

  elemental real(k1) function sine_ahead(x, quarters) result(y)
    real(k1), intent(in) :: x
    integer, intent(in) :: quarters
    real(k1) :: rest
    integer :: nearest_quarter
    rest = x - 2 * aint(x / 2)
    y = rest
    if (isnan(rest)) return
    nearest_quarter = nint(2 * rest)
    rest = (rest - nearest_quarter / 2.0_k1) * real(pi, k1)
    if (btest(nearest_quarter + quarters, 0)) then
      y = cos(rest)
    else
      y = sin(rest)
    end if
    if (btest(nearest_quarter + quarters, 1)) y = 0 - y
  end function

  elemental real(k1) function sinpi(x)
    real(k1), intent(in) :: x
    sinpi = sine_ahead(x, 0)
    if (sinpi == 0) sinpi = sign(sinpi, x)
  end function

  elemental real(k1) function cospi(x)
    real(k1), intent(in) :: x
    cospi = sine_ahead(x, 1)
  end function

  elemental real(k1) function tanpi(x)
    real(k1), intent(in) :: x
    tanpi = sinpi(x) / cospi(x)
  end function

  ! OUT_OF_RANGE

  elemental logical function integer_misses_integer(x, mold, round) result(misses)
    integer(k1), intent(in) :: x
    integer(k2), intent(in) :: mold
    logical(k3), intent(in), optional :: round
    misses = x > huge(mold) .or. x < -huge(mold) - 1_k2
  end function

  elemental logical function integer_misses_real(x, mold, round) result(misses)
    integer(k1), intent(in) :: x
    real(k2), intent(in) :: mold
    logical(k3), intent(in), optional :: round
    misses = abs(real(x, 16)) > huge(mold)
  end function

  elemental logical function real_misses_integer(x, mold, round) result(misses)
    real(k1), intent(in) :: x
    integer(k2), intent(in) :: mold
    logical(k3), intent(in), optional :: round
    real(max(k1, 4_8)), parameter :: limit = 2.0_16**digits(mold)
    real(k1) :: whole
    whole = aint(x)
    if (present(round)) whole = merge(anint(x), whole, round)
    misses = .not. (whole >= -limit .and. whole < limit)
  end function

  elemental logical function real_misses_real(x, mold, round) result(misses)
    real(k1), intent(in) :: x
    real(k2), intent(in) :: mold
    logical(k3), intent(in), optional :: round
    misses = abs(x) > huge(mold) .and. abs(x) <= huge(x)
  end function

  ! Strings

  pure integer function selected_char_kind(name) result(kind)
    character(*), intent(in) :: name
    character(len(name)) :: lower
    integer :: i
    lower = name
    do i = 1, len(name)
      if (lower(i:i) >= 'A' .and. lower(i:i) <= 'Z') lower(i:i) = achar(iachar(lower(i:i)) + 32)
    end do
    kind = -1
    if (lower == 'ascii' .or. lower == 'default') kind = 1
    if (lower == 'iso_10646') kind = 4
  end function

  pure subroutine split(string, set, pos, back)
    character(*, k1), intent(in) :: string, set
    integer(k3), intent(inout) :: pos
    logical(k4), intent(in), optional :: back
    integer(8) :: found
    if (present(back)) then
      if (back) then
        if (pos < 1 .or. pos > len(string, 8) + 1) error stop 'POS is out of range in SPLIT'
        pos = scan(string(:pos - 1), set, .true., 8)
        return
      end if
    end if
    if (pos < 0 .or. pos > len(string, 8)) error stop 'POS is out of range in SPLIT'
    found = scan(string(pos + 1:), set, kind=8)
    pos = merge(pos + found, len(string, 8) + 1, found > 0)
  end subroutine

  ! The positions of the separators, with one before the string and one after it.
  pure function separators(string, set) result(at)
    character(*, k1), intent(in) :: string, set
    integer(8), allocatable :: at(:)
    integer(8) :: i, n
    n = len(string, 8)
    at = [0_8, pack([(i, i = 1, n)], [(index(set, string(i:i)) > 0, i = 1, n)]), n + 1]
  end function

  pure subroutine token_bounds(string, set, first, last)
    character(*, k1), intent(in) :: string, set
    integer(k3), allocatable, intent(out) :: first(:)
    integer(k4), allocatable, intent(out) :: last(:)
    associate (at => separators(string, set))
      first = at(:size(at) - 1) + 1
      last = at(2:) - 1
    end associate
  end subroutine

  pure subroutine tokenize(string, set, tokens, separator)
    character(*, k1), intent(in) :: string, set
    character(:, k1), allocatable, intent(out) :: tokens(:)
    character(:, k1), allocatable, intent(out), optional :: separator(:)
    integer(8) :: i, n
    associate (at => separators(string, set))
      n = size(at) - 1
      allocate (character(maxval(at(2:) - at(:n)) - 1, k1) :: tokens(n))
      do i = 1, n
        tokens(i) = string(at(i) + 1:at(i + 1) - 1)
      end do
      if (present(separator)) separator = [character(1, k1) :: (string(at(i):at(i)), i = 2, n)]
    end associate
  end subroutine

  pure function f_c_string(string, asis) result(terminated)
    character(*), intent(in) :: string
    logical(k2), intent(in), optional :: asis
    character(:), allocatable :: terminated
    terminated = trim(string) // achar(0)
    if (present(asis)) then
      if (asis) terminated = string // achar(0)
    end if
  end function

  subroutine string_at(cstrptr, fstrptr, nchars)
    use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
    type(c_ptr), intent(in) :: cstrptr
    character(:), pointer, intent(out) :: fstrptr
    integer(k3), intent(in) :: nchars
    character(nchars), pointer :: whole
    integer(8) :: length
    call c_f_pointer(cstrptr, whole)
    length = 0
    do while (length < nchars)
      if (whole(length + 1:length + 1) == achar(0)) exit
      length = length + 1
    end do
    fstrptr => whole(:length)
  end subroutine

  subroutine string_in_array(cstrarray, fstrptr, nchars)
    use, intrinsic :: iso_c_binding, only: c_loc
    character, intent(in), target :: cstrarray(..)
    character(:), pointer, intent(out) :: fstrptr
    integer(k3), intent(in), optional :: nchars
    if (present(nchars)) then
      call string_at(c_loc(cstrarray), fstrptr, nchars)
    else
      call string_at(c_loc(cstrarray), fstrptr, size(cstrarray, kind=k3))
    end if
  end subroutine

  ! IEEE_ARITHMETIC

  elemental logical function ieee_signbit(x)
    real(k1), intent(in) :: x
    ieee_signbit = sign(1.0_k1, x) < 0
  end function

  elemental real(k1) function ieee_logb(x) result(y)
    real(k1), intent(in) :: x
    if (x == 0) then
      y = -1 / abs(x)
    else if (abs(x) <= huge(x)) then
      y = exponent(x) - 1
    else
      y = abs(x)
    end if
  end function

  elemental real(k1) function ieee_next_up(x) result(y)
    real(k1), intent(in) :: x
    y = x
    if (isnan(x)) return
    if (x < -huge(x)) then
      y = -huge(x)
    else if (x <= huge(x)) then
      y = nearest(x, 1.0)
    end if
  end function

  elemental real(k1) function ieee_next_down(x) result(y)
    real(k1), intent(in) :: x
    y = -ieee_next_up(-x)
  end function

  impure elemental real(k1) function ieee_next_after(x, y) result(z)
    use, intrinsic :: ieee_exceptions
    real(k1), intent(in) :: x
    real(k2), intent(in) :: y
    z = x
    if (isnan(y)) z = y
    if (isnan(z) .or. x == y) return
    z = merge(ieee_next_up(x), ieee_next_down(x), y > x)
    if (abs(z) > huge(z)) call ieee_set_flag([ieee_overflow, ieee_inexact], .true.)
    if (abs(z) < tiny(z)) call ieee_set_flag([ieee_underflow, ieee_inexact], .true.)
  end function

  ! Every step is exact.
  elemental real(k1) function ieee_rem(x, y) result(z)
    real(k1), intent(in) :: x, y
    real(k1) :: divisor
    divisor = abs(y)
    z = abs(x)
    if (.not. (divisor > huge(y) / 2 .and. z <= huge(x))) z = mod(z, min(divisor, huge(y) / 2) * 2)
    if (isnan(y)) z = y
    if (z > divisor - z) then
      z = z - divisor
      if (z >= divisor - z) z = z - divisor
    end if
    if (ieee_signbit(x)) z = -z
  end function

  impure elemental real(k1) function ieee_rint(x, round) result(y)
    use, intrinsic :: ieee_arithmetic, only: ieee_round_type, ieee_get_rounding_mode, &
      ieee_up, ieee_down, ieee_to_zero, ieee_away, operator(==)
    real(k1), intent(in) :: x
    type(ieee_round_type), intent(in), optional :: round
    type(ieee_round_type) :: mode
    real(k1) :: rest
    call ieee_get_rounding_mode(mode)
    if (present(round)) mode = round
    y = aint(x)
    if (y == x .or. isnan(x) .or. mode == ieee_to_zero) return
    rest = abs(x - y)
    if (mode == ieee_up .or. mode == ieee_down) then
      if (x > 0 .neqv. mode == ieee_up) return
    else if (rest < 0.5 .or. rest == 0.5 .and. mod(y, 2.0_k1) == 0 .and. .not. mode == ieee_away) then
      return
    end if
    y = y + sign(1.0_k1, x)
  end function

  impure elemental integer(k0) function ieee_int(a, round)
    use, intrinsic :: ieee_arithmetic, only: ieee_round_type
    real(k1), intent(in) :: a
    type(ieee_round_type), intent(in) :: round
    ieee_int = int(ieee_rint(a, round), k0)
  end function

  elemental real(k1) function extreme(x, y, greater, by_size, skips_nan) result(z)
    real(k1), intent(in) :: x, y
    logical, intent(in) :: greater, by_size, skips_nan
    if (isnan(x) .or. isnan(y)) then
      z = merge(y, x, isnan(x) .eqv. skips_nan)
      ! This makes a signalling NaN quiet.
      if (isnan(z)) z = z + z
    else if (by_size .and. abs(x) /= abs(y)) then
      z = merge(x, y, abs(x) > abs(y) .eqv. greater)
    else if (x == y) then
      z = merge(y, x, ieee_signbit(x) .eqv. greater)
    else
      z = merge(x, y, x > y .eqv. greater)
    end if
  end function

  elemental real(k1) function ieee_max(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.true., by_size=.false., skips_nan=.false.)
  end function

  elemental real(k1) function ieee_max_mag(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.true., by_size=.true., skips_nan=.false.)
  end function

  elemental real(k1) function ieee_max_num(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.true., by_size=.false., skips_nan=.true.)
  end function

  elemental real(k1) function ieee_max_num_mag(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.true., by_size=.true., skips_nan=.true.)
  end function

  elemental real(k1) function ieee_min(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.false., by_size=.false., skips_nan=.false.)
  end function

  elemental real(k1) function ieee_min_mag(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.false., by_size=.true., skips_nan=.false.)
  end function

  elemental real(k1) function ieee_min_num(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.false., by_size=.false., skips_nan=.true.)
  end function

  elemental real(k1) function ieee_min_num_mag(x, y) result(z)
    real(k1), intent(in) :: x, y
    z = extreme(x, y, greater=.false., by_size=.true., skips_nan=.true.)
  end function

  logical function signals(a, b)
    use, intrinsic :: ieee_exceptions
    real(k1), intent(in) :: a, b
    signals = isnan(a) .or. isnan(b)
    if (signals) call ieee_set_flag(ieee_invalid, .true.)
  end function

  ! The optimiser would compare before the test for NaN, which can raise the invalid flag.
  real(k1) function not_before_here(x) result(y)
    real(k1), intent(in) :: x
    real(k1), volatile :: held
    held = x
    y = held
  end function

  elemental logical function ieee_quiet_eq(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (isnan(a) .or. isnan(b)) return
    holds = a == b
  end function

  elemental logical function ieee_quiet_ne(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .true.
    if (isnan(a) .or. isnan(b)) return
    holds = a /= b
  end function

  impure elemental logical function ieee_quiet_lt(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (isnan(a) .or. isnan(b)) return
    holds = not_before_here(a) < b
  end function

  impure elemental logical function ieee_quiet_le(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (isnan(a) .or. isnan(b)) return
    holds = not_before_here(a) <= b
  end function

  impure elemental logical function ieee_quiet_gt(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (isnan(a) .or. isnan(b)) return
    holds = not_before_here(a) > b
  end function

  impure elemental logical function ieee_quiet_ge(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (isnan(a) .or. isnan(b)) return
    holds = not_before_here(a) >= b
  end function

  impure elemental logical function ieee_signaling_eq(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (signals(a, b)) return
    holds = a == b
  end function

  impure elemental logical function ieee_signaling_ne(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .true.
    if (signals(a, b)) return
    holds = a /= b
  end function

  impure elemental logical function ieee_signaling_lt(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (signals(a, b)) return
    holds = a < b
  end function

  impure elemental logical function ieee_signaling_le(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (signals(a, b)) return
    holds = a <= b
  end function

  impure elemental logical function ieee_signaling_gt(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (signals(a, b)) return
    holds = a > b
  end function

  impure elemental logical function ieee_signaling_ge(a, b) result(holds)
    real(k1), intent(in) :: a, b
    holds = .false.
    if (signals(a, b)) return
    holds = a >= b
  end function

  ! IMAGE_INDEX among `count` images. The last upper cobound is not used.
  pure integer(k0) function index_of_image(sub, lower, upper, count) result(index)
    integer(k1), intent(in) :: sub(:)
    integer(8), intent(in) :: lower(:), upper(:)
    integer(k4), intent(in) :: count
    integer(8) :: before
    integer :: axis, last
    last = size(lower)
    index = 0
    if (any(sub(:last) < lower) .or. any(sub(:last - 1) > upper(:last - 1))) return
    before = sub(last) - lower(last)
    do axis = last - 1, 1, -1
      if (before >= count) return
      before = before * (upper(axis) - lower(axis) + 1) + (sub(axis) - lower(axis))
    end do
    if (before < count) index = before + 1
  end function

  ! The one image. What would wait for another fails.

  pure subroutine succeed(stat)
    integer(k1), intent(out), optional :: stat
    if (present(stat)) stat = 0
  end subroutine

  subroutine fail(message, has_stat, errmsg)
    character(*), intent(in) :: message
    logical, intent(in) :: has_stat
    character(*), intent(inout), optional :: errmsg
    if (.not. has_stat) error stop message
    if (present(errmsg)) errmsg = message
  end subroutine

  subroutine atomic_add(atom, value, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out), optional :: stat
    atom = atom + value
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_fetch_add(atom, value, old, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out) :: old
    integer(k4), intent(out), optional :: stat
    old = atom
    atom = atom + value
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_and(atom, value, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out), optional :: stat
    atom = iand(atom, int(value, k1))
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_fetch_and(atom, value, old, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out) :: old
    integer(k4), intent(out), optional :: stat
    old = atom
    atom = iand(atom, int(value, k1))
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_or(atom, value, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out), optional :: stat
    atom = ior(atom, int(value, k1))
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_fetch_or(atom, value, old, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out) :: old
    integer(k4), intent(out), optional :: stat
    old = atom
    atom = ior(atom, int(value, k1))
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_xor(atom, value, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out), optional :: stat
    atom = ieor(atom, int(value, k1))
    if (present(stat)) stat = 0
  end subroutine

  subroutine atomic_fetch_xor(atom, value, old, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), value :: value
    integer(k3), intent(out) :: old
    integer(k4), intent(out), optional :: stat
    old = atom
    atom = ieor(atom, int(value, k1))
    if (present(stat)) stat = 0
  end subroutine

  subroutine copy_integer(to, from, stat)
    integer(k1), intent(out) :: to
    integer(k2), value :: from
    integer(k3), intent(out), optional :: stat
    to = from
    if (present(stat)) stat = 0
  end subroutine

  subroutine swap_integer(atom, old, compare, new, stat)
    integer(k1), intent(inout) :: atom
    integer(k2), intent(out) :: old
    integer(k3), value :: compare
    integer(k4), value :: new
    integer(k5), intent(out), optional :: stat
    old = atom
    if (atom == compare) atom = new
    if (present(stat)) stat = 0
  end subroutine

  subroutine copy_logical(to, from, stat)
    logical(k1), intent(out) :: to
    logical(k2), value :: from
    integer(k3), intent(out), optional :: stat
    to = from
    if (present(stat)) stat = 0
  end subroutine

  subroutine swap_logical(atom, old, compare, new, stat)
    logical(k1), intent(inout) :: atom
    logical(k2), intent(out) :: old
    logical(k3), value :: compare
    logical(k4), value :: new
    integer(k5), intent(out), optional :: stat
    old = atom
    if (atom .eqv. compare) atom = new
    if (present(stat)) stat = 0
  end subroutine

  subroutine event_post(event, stat, errmsg)
    use, intrinsic :: ferrotran_images
    type(event_type), intent(inout) :: event
    integer(k2), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    event%posts = event%posts + 1
    if (present(stat)) stat = 0
  end subroutine

  subroutine event_wait(event, until_count, stat, errmsg)
    use, intrinsic :: ferrotran_images
    type(event_type), intent(inout) :: event
    integer(k2), intent(in), optional :: until_count
    integer(k3), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(8) :: wanted
    wanted = 1
    if (present(until_count)) wanted = max(wanted, int(until_count, 8))
    if (present(stat)) stat = merge(0, 3, event%posts >= wanted)
    if (event%posts < wanted) then
      call fail('EVENT WAIT would never end, as there is no other image', present(stat), errmsg)
    else
      event%posts = event%posts - wanted
    end if
  end subroutine

  subroutine event_query(event, count, stat)
    use, intrinsic :: ferrotran_images
    type(event_type), intent(in) :: event
    integer(k2), intent(out) :: count
    integer(k3), intent(out), optional :: stat
    count = event%posts
    if (present(stat)) stat = 0
  end subroutine

  subroutine lock_image(lock, acquired_lock, stat, errmsg)
    use, intrinsic :: iso_fortran_env, only: lock_type, stat_locked
    type(lock_type), intent(inout) :: lock
    logical(k2), intent(out), optional :: acquired_lock
    integer(k3), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(acquired_lock)) acquired_lock = .not. lock%is_held
    if (present(stat)) stat = merge(stat_locked, 0, lock%is_held)
    if (lock%is_held) call fail('This image already holds the lock', present(stat), errmsg)
    lock%is_held = .true.
  end subroutine

  subroutine unlock_image(lock, stat, errmsg)
    use, intrinsic :: iso_fortran_env, only: lock_type, stat_unlocked
    type(lock_type), intent(inout) :: lock
    integer(k2), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(stat)) stat = merge(0, stat_unlocked, lock%is_held)
    if (.not. lock%is_held) call fail('The lock is not held', present(stat), errmsg)
    lock%is_held = .false.
  end subroutine

  elemental integer function image_status(image, team)
    use, intrinsic :: iso_fortran_env, only: team_type, stat_stopped_image
    integer(k1), intent(in) :: image
    type(team_type), intent(in), optional :: team
    image_status = merge(0, stat_stopped_image, image == 1)
  end function

  subroutine form_team(number, team, new_index, stat, errmsg)
    use, intrinsic :: ferrotran_images
    integer(k1), intent(in) :: number
    type(team_type), intent(out) :: team
    integer(k3), intent(in), optional :: new_index
    integer(k4), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    team%number = number
    if (present(stat)) stat = 0
  end subroutine

  subroutine change_team(team, stat, errmsg)
    use, intrinsic :: ferrotran_images
    type(team_type), intent(in) :: team
    integer(k2), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (team_depth == size(team_numbers)) error stop 'CHANGE TEAM is nested more than 64 deep'
    team_depth = team_depth + 1
    team_numbers(team_depth) = team%number
    if (present(stat)) stat = 0
  end subroutine

  subroutine end_team(stat, errmsg)
    use, intrinsic :: ferrotran_images
    integer(k1), intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(stat)) stat = 0
    team_depth = team_depth - 1
  end subroutine

  function get_team(level) result(team)
    use, intrinsic :: ferrotran_images
    use, intrinsic :: iso_fortran_env, only: initial_team, parent_team
    integer(k1), intent(in), optional :: level
    type(team_type) :: team
    integer(8) :: depth
    depth = team_depth
    if (present(level)) then
      if (level == initial_team) depth = 0
      if (level == parent_team) depth = depth - 1
    end if
    if (depth > 0) team%number = team_numbers(depth)
  end function

  integer function team_number(team)
    use, intrinsic :: ferrotran_images
    type(team_type), intent(in), optional :: team
    team_number = -1
    if (team_depth > 0) team_number = team_numbers(team_depth)
    if (present(team)) team_number = team%number
  end function
end module
