!> Marks and ranges for a tool such as Nsight Systems. They do nothing unless one is attached.
module nvtx
  use iso_c_binding, only: c_ptr, c_null_ptr, c_null_char, c_loc
  implicit none
  private :: c_ptr, c_null_ptr, c_null_char, c_loc

  integer(4), parameter :: NVTX_VERSION = 3, NVTX_EVENT_ATTRIB_STRUCT_SIZE = 48
  integer(4), parameter :: NVTX_COLOR_UNKNOWN = 0, NVTX_COLOR_ARGB = 1
  integer(4), parameter :: NVTX_MESSAGE_UNKNOWN = 0, NVTX_MESSAGE_TYPE_ASCII = 1
  integer(4), parameter :: NVTX_PAYLOAD_UNKNOWN = 0, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64 = 1, &
      NVTX_PAYLOAD_TYPE_INT64 = 2, NVTX_PAYLOAD_TYPE_DOUBLE = 3, &
      NVTX_PAYLOAD_TYPE_UNSIGNED_INT32 = 4, NVTX_PAYLOAD_TYPE_INT32 = 5, &
      NVTX_PAYLOAD_TYPE_FLOAT = 6

  type, bind(c) :: nvtxRangeId
    integer(8) :: id
  end type

  type, bind(c) :: nvtxEventAttributes
    integer(2) :: version = NVTX_VERSION
    integer(2) :: size = NVTX_EVENT_ATTRIB_STRUCT_SIZE
    integer(4) :: category = 0
    integer(4) :: colorType = NVTX_COLOR_ARGB
    integer(4) :: color = 0
    integer(4) :: payloadType = NVTX_PAYLOAD_UNKNOWN
    integer(4) :: reserved0 = 0
    integer(8) :: payload = 0
    integer(4) :: messageType = NVTX_MESSAGE_TYPE_ASCII
    type(c_ptr) :: message = c_null_ptr
  end type

  ! The texts of these end in a null character.
  interface
    subroutine nvtxMarkA(message) bind(c, name="ferrotran_nvtxMarkA")
      character :: message(*)
    end subroutine
    subroutine nvtxMarkEx(eventAttrib) bind(c, name="ferrotran_nvtxMarkEx")
      import :: nvtxEventAttributes
      type(nvtxEventAttributes), intent(in) :: eventAttrib
    end subroutine
    integer(4) function nvtxRangePushA(message) bind(c, name="ferrotran_nvtxRangePushA")
      character :: message(*)
    end function
    integer(4) function nvtxRangePushEx(eventAttrib) bind(c, name="ferrotran_nvtxRangePushEx")
      import :: nvtxEventAttributes
      type(nvtxEventAttributes), intent(in) :: eventAttrib
    end function
    integer(4) function nvtxRangePop() bind(c, name="ferrotran_nvtxRangePop")
    end function
    type(nvtxRangeId) function nvtxRangeStartA(message) &
        bind(c, name="ferrotran_nvtxRangeStartA")
      import :: nvtxRangeId
      character :: message(*)
    end function
    type(nvtxRangeId) function nvtxRangeStartEx(eventAttrib) &
        bind(c, name="ferrotran_nvtxRangeStartEx")
      import :: nvtxEventAttributes, nvtxRangeId
      type(nvtxEventAttributes), intent(in) :: eventAttrib
    end function
    subroutine nvtxRangeEnd(id) bind(c, name="ferrotran_nvtxRangeEnd")
      import :: nvtxRangeId
      type(nvtxRangeId), value :: id
    end subroutine
    subroutine nvtxNameCategoryA(category, name) bind(c, name="ferrotran_nvtxNameCategoryA")
      integer(4), value :: category
      character :: name(*)
    end subroutine
    subroutine nvtxNameOsThreadA(threadId, name) bind(c, name="ferrotran_nvtxNameOsThreadA")
      integer(4), value :: threadId
      character :: name(*)
    end subroutine
  end interface

contains

  !> `id` chooses one of seven colours.
  subroutine nvtxStartRange(label, id)
    character(*), intent(in) :: label
    integer(4), intent(in), optional :: id
    integer(4), parameter :: opaque = -2**24
    integer(4), parameter :: colours(0:6) = opaque + [int(z'4477AA', 4), int(z'66CCEE', 4), &
      int(z'228833', 4), int(z'CCBB44', 4), int(z'EE6677', 4), int(z'AA3377', 4), int(z'BBBBBB', 4)]
    character(len(label) + 1), target :: text
    integer(4) :: depth
    text = trim(label) // c_null_char
    if (present(id)) then
      depth = nvtxRangePushEx(nvtxEventAttributes(color=colours(modulo(id, 7_4)), message=c_loc(text)))
    else
      depth = nvtxRangePushA(text)
    end if
  end subroutine

  subroutine nvtxEndRange()
    integer(4) :: depth
    depth = nvtxRangePop()
  end subroutine

  subroutine nvtxMark(message)
    character(*), intent(in) :: message
    call nvtxMarkA(trim(message) // c_null_char)
  end subroutine

  integer(4) function nvtxRangePush(message)
    character(*), intent(in) :: message
    nvtxRangePush = nvtxRangePushA(trim(message) // c_null_char)
  end function

  type(nvtxRangeId) function nvtxRangeStart(message)
    character(*), intent(in) :: message
    nvtxRangeStart = nvtxRangeStartA(trim(message) // c_null_char)
  end function

  subroutine nvtxNameCategory(category, name)
    integer(4), intent(in) :: category
    character(*), intent(in) :: name
    call nvtxNameCategoryA(category, trim(name) // c_null_char)
  end subroutine

  subroutine nvtxNameOsThread(threadId, name)
    integer(4), intent(in) :: threadId
    character(*), intent(in) :: name
    call nvtxNameOsThreadA(threadId, trim(name) // c_null_char)
  end subroutine
end module
