//! Our descriptors as gfortran's, for calls of procedures that it compiled.

use ferrotran_abi::descriptor::{self, Header, each_offset, gfortran};
use ferrotran_abi::target::Category;
use std::slice::from_raw_parts;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_to_gfortran(
    theirs: *mut gfortran::Header,
    ours: *const Header,
) -> *mut gfortran::Header {
    // SAFETY: the caller passes a descriptor, or null for an absent argument.
    let Some(&Header { base_addr, elem_len, rank, type_code, .. }) = (unsafe { ours.as_ref() })
    else {
        return std::ptr::null_mut();
    };
    // SAFETY: as above.
    let dimensions = unsafe { Header::dims(ours) };
    let unit = elem_len.max(1) as i64;
    // gfortran counts strides in elements, so an array such as `points%x` may need a copy.
    let needs_copy = dimensions.iter().any(|dim| dim.stride % unit != 0 && dim.extent > 1)
        && dimensions.iter().all(|dim| dim.extent > 0);
    let mut data = base_addr;
    if needs_copy {
        let mut copy = Vec::new();
        each_offset(dimensions, 0, &mut |offset| {
            // SAFETY: the offset is that of an element.
            copy.extend(unsafe { from_raw_parts(base_addr.cast::<u8>().offset(offset), elem_len) });
        });
        data = Box::<[u8]>::into_raw(copy.into()).cast();
    }
    let (mut offset, mut dense) = (0, 1);
    for (position, dim) in dimensions.iter().enumerate() {
        let stride = if needs_copy || dim.extent <= 1 { dense } else { dim.stride / unit };
        let counted = gfortran::Dim { stride, lower: 1, upper: dim.extent };
        // SAFETY: the caller gives room for this rank.
        unsafe { theirs.add(1).cast::<gfortran::Dim>().add(position).write(counted) };
        (offset, dense) = (offset - stride, dense * dim.extent);
    }
    let class = match descriptor::intrinsic_type(type_code) {
        Some((Category::Character, _)) => gfortran::CHARACTER,
        Some((category, _)) => category as i8,
        None => gfortran::DERIVED,
    };
    let (version, attribute, span) = (0, 0, elem_len);
    let header = gfortran::Header { data, offset, elem_len, version, rank, class, attribute, span };
    // SAFETY: the caller gives room for it.
    unsafe { theirs.write(header) };
    theirs
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_from_gfortran(
    theirs: *mut gfortran::Header,
    ours: *const Header,
) {
    // SAFETY: these went through `ferrotran_to_gfortran`, which made a copy if the addresses differ.
    unsafe {
        let Some(&Header { base_addr, elem_len, .. }) = ours.as_ref() else { return };
        if (*theirs).data == base_addr {
            return;
        }
        let count: i64 = Header::dims(ours).iter().map(|dim| dim.extent).product();
        let bytes = count as usize * elem_len;
        let copy =
            Box::from_raw(std::ptr::slice_from_raw_parts_mut((*theirs).data.cast::<u8>(), bytes));
        let mut elements = copy.chunks_exact(elem_len);
        each_offset(Header::dims(ours), 0, &mut |offset| {
            let place = base_addr.cast::<u8>().offset(offset);
            // What was only read may be a constant, which cannot be written.
            if let Some(new) = elements.next().filter(|&new| new != from_raw_parts(place, elem_len))
            {
                place.copy_from_nonoverlapping(new.as_ptr(), elem_len);
            }
        });
    }
}
