//! What a compiled program calls: I/O, intrinsics and device data.
