!> The mathematical functions of device code, under the names that the C library gives them.
module ferrotran_device_math
end module
