//! `MdSpan`: a window of several dimensions on a list.
//!
//! JSON can give one any fields, so nothing here trusts them to agree.

use crate::collections::list::{List, ss_list_at, ss_list_reverse, ss_list_set};
use crate::machine::trap::{ss_trap_memory, ss_trap_overflow, trap};
use crate::memory;
use crate::values::W;

/// Generated code reads these as the fields of a record.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MdSpan {
    data: List,
    offset: W,
    shape: List,
    strides: List,
}

/// How many elements `to_list` gives at most, from a window that repeats those of its list.
const MOST_REPEATED: usize = 1 << 26;

fn malformed() -> ! {
    trap("malformed mdspan")
}

/// `None` if it overflows.
fn product(extents: &[W]) -> Option<W> {
    let start = W::from(!extents.contains(&0));
    extents
        .iter()
        .try_fold(start, |all, &extent| all.checked_mul(extent))
}

/// The position that lies `steps` strides after `position`.
fn advanced(position: W, steps: W, stride: W) -> W {
    let moved = steps
        .checked_mul(stride)
        .and_then(|distance| position.checked_add(distance));
    moved.unwrap_or_else(|| malformed())
}

fn check_index(index: W, extent: W) {
    if !(0..extent).contains(&index) {
        trap(format_args!(
            "mdspan index {index} out of range for extent {extent}"
        ));
    }
}

impl MdSpan {
    /// The extents and the strides.
    fn axes(&self) -> (&'static [W], &'static [W]) {
        let (shape, strides) = (self.shape.as_slice(), self.strides.as_slice());
        if shape.len() != strides.len() || shape.iter().any(|&extent| extent < 0) {
            malformed();
        }
        (shape, strides)
    }

    /// The extent and the stride of one axis.
    fn axis(&self, dimension: W) -> (W, W) {
        let ((shape, strides), at) = (self.axes(), dimension as usize);
        if at >= shape.len() {
            trap(format_args!(
                "mdspan dimension {dimension} out of range for rank {}",
                shape.len()
            ));
        }
        (shape[at], strides[at])
    }

    /// Where in `data` the element at these coordinates is.
    fn position(&self, coordinates: &[W]) -> usize {
        let (shape, strides) = self.axes();
        if coordinates.len() != shape.len() {
            trap(format_args!(
                "mdspan index needs {} coordinates, got {}",
                shape.len(),
                coordinates.len()
            ));
        }
        let mut position = self.offset;
        for ((&index, &extent), &stride) in coordinates.iter().zip(shape).zip(strides) {
            check_index(index, extent);
            position = advanced(position, index, stride);
        }
        if position as usize >= self.data.len() {
            malformed();
        }
        position as usize
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan(data: List, shape: List) -> &'static MdSpan {
    let extents = shape.as_slice();
    if extents.iter().any(|&extent| extent < 0) {
        trap("mdspan extents must be >= 0");
    }
    let size = product(extents).unwrap_or_else(|| ss_trap_overflow());
    if size as usize != data.len() {
        trap(format_args!(
            "mdspan shape needs {size} elements, got {}",
            data.len()
        ));
    }
    let strides = List::filled(extents.len(), |strides| {
        let mut next: W = 1;
        for (stride, &extent) in strides.iter_mut().zip(extents).rev() {
            *stride = next;
            next = next
                .checked_mul(extent)
                .unwrap_or_else(|| ss_trap_overflow());
        }
    });
    memory::boxed(MdSpan {
        data,
        offset: 0,
        shape,
        strides,
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_get(span: &MdSpan, coordinates: List) -> W {
    ss_list_at(span.data, span.position(coordinates.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_set(span: &MdSpan, coordinates: List, element: W) -> &'static MdSpan {
    let data = ss_list_set(span.data, span.position(coordinates.as_slice()), element);
    memory::boxed(MdSpan { data, ..*span })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_slice(span: &MdSpan, dimension: W, from: W, to: W) -> &'static MdSpan {
    let (extent, stride) = span.axis(dimension);
    if from < 0 || from > to || to > extent {
        trap(format_args!(
            "mdspan slice {from}..{to} out of range for extent {extent}"
        ));
    }
    memory::boxed(MdSpan {
        offset: advanced(span.offset, from, stride),
        shape: ss_list_set(span.shape, dimension as usize, to - from),
        ..*span
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_sub(span: &MdSpan, index: W) -> &'static MdSpan {
    let ((extent, stride), rank) = (span.axis(0), span.shape.len());
    check_index(index, extent);
    memory::boxed(MdSpan {
        data: span.data,
        offset: advanced(span.offset, index, stride),
        shape: span.shape.slice(1, rank),
        strides: span.strides.slice(1, rank),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_transpose(span: &MdSpan) -> &'static MdSpan {
    memory::boxed(MdSpan {
        shape: ss_list_reverse(span.shape),
        strides: ss_list_reverse(span.strides),
        ..*span
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_rank(span: &MdSpan) -> usize {
    span.shape.len()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_size(span: &MdSpan) -> usize {
    product(span.axes().0).unwrap_or_else(|| malformed()) as usize
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mdspan_to_list(span: &MdSpan) -> List {
    let (size, shape) = (ss_mdspan_size(span), span.axes().0);
    if size > span.data.len().max(MOST_REPEATED) {
        ss_trap_memory();
    }
    let mut coordinates = vec![0; shape.len()];
    let elements = std::iter::repeat_with(|| {
        let element = ss_list_at(span.data, span.position(&coordinates));
        for (index, &extent) in coordinates.iter_mut().zip(shape).rev() {
            *index = (*index + 1) % extent;
            if *index > 0 {
                break;
            }
        }
        element
    });
    List::exactly(size, elements.take(size))
}
