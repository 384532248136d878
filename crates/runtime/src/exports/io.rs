//! Entry points for I/O statements. A context is valid from `IoBegin` until `IoEnd`.

use super::{describe_place, string};
use crate::io::{Request, Statement, Unhandled};
use crate::termination;
use crate::variable::{Type, Variable};
use ferrotran_abi::Category;
use ferrotran_abi::descriptor::{self, Dim, Header};
use ferrotran_abi::io::{Specifier, Statement as Kind};
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ptr::{dangling_mut, null_mut};
use std::slice;

pub struct Context {
    statement: Statement,
    place: *const c_char,
    /// The statement whose item list this one is part of evaluating, or null.
    outer: *mut Context,
}

thread_local! {
    static INNERMOST: Cell<*mut Context> = const { Cell::new(null_mut()) };
}

/// Releases the units of this thread's unfinished statements, as the program ends.
pub fn abandon_statements() {
    let mut next = INNERMOST.replace(null_mut());
    // SAFETY: the chain holds live contexts, and a program never ends while one is borrowed.
    while let Some(context) = unsafe { next.as_mut() } {
        context.statement.abandon();
        next = context.outer;
    }
}

/// Takes a step of a statement and returns whether it has failed. A failure that it does not
/// handle ends the program at once, before later items are evaluated with undefined data.
///
/// # Safety
/// `context` must be valid.
unsafe fn step(context: *mut Context, action: impl FnOnce(&mut Statement)) -> i32 {
    // SAFETY: the caller's promise.
    let statement = unsafe { &mut (*context).statement };
    action(statement);
    if statement.is_doomed() {
        // SAFETY: the caller's promise; this call does not return.
        return unsafe { ferrotran_io_end(context) };
    }
    statement.has_failed().into()
}

/// # Safety
/// `context` must be valid.
unsafe fn item_type(context: *mut Context, ty: Option<Type>) -> Type {
    ty.unwrap_or_else(|| {
        // SAFETY: the caller's promise.
        let place = unsafe { describe_place((*context).place) };
        termination::fail(place.as_deref(), "An I/O item is not of intrinsic type")
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_io_begin(
    statement: i32,
    place: *const c_char,
    handled: i32,
) -> *mut Context {
    let statement = Statement::new(Kind::ALL[statement as usize], handled);
    let context = Box::into_raw(Box::new(Context { statement, place, outer: INNERMOST.get() }));
    INNERMOST.set(context);
    context
}

#[unsafe(no_mangle)]
pub extern "C" fn ferrotran_io_set_integer(context: &mut Context, specifier: i32, value: i64) {
    context.statement.set_integer(Specifier::ALL[specifier as usize], value);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_set_string(
    context: &mut Context,
    specifier: i32,
    text: *const u8,
    length: i64,
) {
    // SAFETY: the caller passes a string.
    let text = unsafe { string(text, length) };
    context.statement.set_string(Specifier::ALL[specifier as usize], text);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_set_variable(
    context: &mut Context,
    specifier: i32,
    descriptor: *const Header,
) {
    // SAFETY: the variable lives until the statement ends.
    let variable = unsafe { Variable::from_descriptor(descriptor) };
    context.statement.set_variable(Specifier::ALL[specifier as usize], variable);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_namelist_object(
    context: &mut Context,
    parent: i32,
    name: *const u8,
    length: i64,
    descriptor: *const Header,
) -> i32 {
    // SAFETY: the object lives until the statement ends, and a component lies within its parent.
    unsafe {
        let (name, data) = (string(name, length), Variable::from_descriptor(descriptor));
        context.statement.add_object(parent.try_into().ok(), name, data) as i32
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_namelist_defined(
    context: &mut Context,
    procedure: *const c_void,
    record: *const c_void,
) {
    #[repr(C)]
    struct Polymorphic(Header, *const c_void);
    context.statement.define_object(Box::new(move |item, request| {
        let base_addr = item.as_mut_ptr().cast();
        let header = Header {
            base_addr,
            elem_len: item.len(),
            version: descriptor::VERSION,
            rank: 0,
            attribute: descriptor::Attribute::Other as i8,
            type_code: descriptor::TYPE_STRUCT,
        };
        let mut described = Polymorphic(header, record);
        let item = if record.is_null() { base_addr } else { (&raw mut described).cast() };
        // SAFETY: the compiler has checked the procedure's arguments.
        unsafe { call_defined(procedure, item, request) }
    }));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_start(context: *mut Context) -> i32 {
    // SAFETY: the context is valid.
    unsafe { step(context, Statement::start) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_scalar(
    context: *mut Context,
    address: *mut u8,
    type_code: i32,
    elem_len: i64,
) -> i32 {
    let (address, size) =
        if elem_len > 0 { (address, elem_len as usize) } else { (dangling_mut(), 0) };
    // SAFETY: the context is valid, and the item has that size and is writable if it is for input.
    unsafe {
        let ty = item_type(context, Type::from_code(type_code as i16));
        step(context, |statement| {
            if statement.is_input() {
                statement.read(ty, slice::from_raw_parts_mut(address, size));
            } else {
                statement.write(ty, slice::from_raw_parts(address, size));
            }
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_array(
    context: *mut Context,
    descriptor: *const Header,
) -> i32 {
    // SAFETY: the context and the descriptor are valid.
    unsafe {
        let array = Variable::from_descriptor(descriptor);
        let ty = item_type(context, array.ty());
        step(context, |statement| statement.transfer_array(ty, array))
    }
}

#[repr(C)]
struct Vector(Header, Dim);

type Formatted =
    unsafe extern "C" fn(*mut c_void, &i32, *const u8, &Vector, &mut i32, *mut u8, usize, usize);
type Unformatted = unsafe extern "C" fn(*mut c_void, &i32, &mut i32, *mut u8, usize);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_defined(
    context: *mut Context,
    procedure: *const c_void,
    item: *mut c_void,
) -> i32 {
    let mut request = None;
    // SAFETY: the context is valid.
    let failed = unsafe { step(context, |statement| request = statement.lend_file()) };
    let Some(request) = request else { return failed };
    let unit = request.unit;
    // SAFETY: the compiler has checked the procedure's arguments, and the context is not borrowed
    // while it runs.
    unsafe {
        let (iostat, message) = call_defined(procedure, item, request);
        step(context, |statement| statement.reclaim_file(unit, iostat, &message))
    }
}

/// Gives the IOSTAT and IOMSG arguments as the procedure leaves them.
///
/// # Safety
/// It must be a derived-type I/O procedure of the request's form that takes `item`.
unsafe fn call_defined(
    procedure: *const c_void,
    item: *mut c_void,
    mut request: Request,
) -> (i32, [u8; 256]) {
    let (mut iostat, mut message) = (0, [b' '; 256]);
    let (text, room, size) = (message.as_mut_ptr(), message.len(), size_of::<i32>());
    let header = Header {
        base_addr: request.values.as_mut_ptr().cast(),
        elem_len: size,
        version: descriptor::VERSION,
        rank: 1,
        attribute: descriptor::Attribute::Other as i8,
        type_code: descriptor::type_code(Category::Integer, size as u8),
    };
    let values =
        Vector(header, Dim { lower: 1, extent: request.values.len() as i64, stride: size as i64 });
    // SAFETY: the caller's promise.
    unsafe {
        match &request.iotype {
            Some(iotype) => {
                let procedure = std::mem::transmute::<*const c_void, Formatted>(procedure);
                procedure(
                    item,
                    &request.unit,
                    iotype.as_ptr(),
                    &values,
                    &mut iostat,
                    text,
                    iotype.len(),
                    room,
                );
            }
            None => {
                let procedure = std::mem::transmute::<*const c_void, Unformatted>(procedure);
                procedure(item, &request.unit, &mut iostat, text, room);
            }
        }
    }
    (iostat, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ferrotran_io_end(context: *mut Context) -> i32 {
    // SAFETY: the context came from `ferrotran_io_begin`, and this is its last use.
    let mut context = unsafe { Box::from_raw(context) };
    INNERMOST.set(context.outer);
    context.statement.end().unwrap_or_else(|Unhandled { subject, error }| {
        // SAFETY: a place lives as long as the program.
        let mut place = unsafe { describe_place(context.place) };
        if let (Some(place), Some(subject)) = (&mut place, subject) {
            *place += &format!(" ({subject})");
        }
        termination::fail(place.as_deref(), error.message())
    })
}
