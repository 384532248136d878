! The intrinsic module ISO_FORTRAN_ENV. The values are gfortran's.
module iso_fortran_env
  use, intrinsic :: ferrotran_images, only: event_type, lock_type, notify_type, team_type
  implicit none
  intrinsic :: compiler_options, compiler_version

  integer, parameter :: error_unit = 0, input_unit = 5, output_unit = 6
  integer, parameter :: iostat_end = -1, iostat_eor = -2, iostat_inquire_internal_unit = 5018
  integer, parameter :: character_storage_size = 8, file_storage_size = 8
  integer, parameter :: numeric_storage_size = storage_size(0)

  integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8
  integer, parameter :: logical8 = 1, logical16 = 2, logical32 = 4, logical64 = 8
  integer, parameter :: real16 = -2, real32 = 4, real64 = 8, real128 = 16
  integer, parameter :: character_kinds(2) = [1, 4]
  integer, parameter :: integer_kinds(5) = [1, 2, 4, 8, 16], logical_kinds(5) = integer_kinds
#ifdef __GFC_REAL_10__
  integer, parameter :: real_kinds(4) = [4, 8, 10, 16]
#else
  integer, parameter :: real_kinds(3) = [4, 8, 16]
#endif

  integer, parameter :: atomic_int_kind = 4, atomic_logical_kind = 4
  integer, parameter :: stat_unlocked = 0, stat_locked = 1, stat_locked_other_image = 2
  integer, parameter :: stat_stopped_image = 6000, stat_failed_image = 6001
  integer, parameter :: stat_unlocked_failed_image = 6002
  integer, parameter :: initial_team = 0, parent_team = 1, current_team = 2
end module
