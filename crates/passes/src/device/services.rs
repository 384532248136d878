//! Output, STOP and run-time errors. A device appends them to a log, which the host replays
//! when it next waits for the kernel; so they look the same wherever they run.

use self::Payload::{Data, Number};
use crate::{Context, each_function, place};
use ferrotran_abi::environment::{Entry, Event, Log};
use ferrotran_abi::io::Statement;
use ferrotran_abi::io::handled::MISSING_WIDTH;
use ferrotran_abi::{Routine, descriptor};
use ferrotran_ir::{
    Atomic, AtomicUpdate, Attributes, Binary, Build, Builder, Function, Global, Gpu, Linkage, Loop,
    Low, Module, Ordering, Predicate, Rewrite, Type, Value, rewrite,
};

/// Stands for the log until its address is passed in.
pub const LOG_SYMBOL: &str = "offload.log";
const APPEND: &str = "offload.append";
const APPEND_ARRAY: &str = "offload.append_array";

pub fn provide(device: &mut Module, context: &mut Context) {
    let mut logs = false;
    each_function(device, |module, function| {
        rewrite(function, |b, op| {
            let data = b.function[op].clone();
            let callee = b.function.callee(&data).map(|symbol| &**symbol);
            let Some(&routine) = Routine::ALL.iter().find(|it| Some(it.symbol()) == callee) else {
                return Rewrite::Keep;
            };
            logs |= !matches!(routine, Routine::MoveBytes | Routine::Matmul);
            let statement = replace(b, module, routine, data.arguments()).unwrap_or_else(|what| {
                context.error(data.location, format!("device code cannot {what}"));
                None
            });
            let result = |&result| statement.unwrap_or_else(|| b.int(b.ty(result), 0));
            Rewrite::Replace(data.results.iter().map(result).collect())
        });
    });
    if logs {
        let log = Global { linkage: Linkage::Imported, ..Global::default() };
        device.globals.insert(LOG_SYMBOL.into(), log);
        device.functions.insert(APPEND.into(), append_function());
        device.functions.insert(APPEND_ARRAY.into(), append_array_function());
    }
}

/// Gives the statement that the call begins, or says what cannot be done.
fn replace(
    b: &mut Builder,
    module: &mut Module,
    routine: Routine,
    arguments: &[Value],
) -> Result<Option<Value>, &'static str> {
    let zero = b.i64(0);
    let mut begin = |b: &mut Builder, statement: Value| {
        let bytes = b.bytes(module.place(b.location).len() as u64 + 1);
        let (text, null) = (place(b, module), b.null());
        append(b, Event::Begin, null, statement, Data(text, bytes))
    };
    let mut end = |b: &mut Builder, event, code, payload, details: &[Value]| {
        let is_first = claim_stop(b);
        b.when(is_first, |b| {
            let statement = begin(b, zero);
            for (&detail, position) in details.iter().zip(0..) {
                let position = b.i64(position);
                append(b, Event::Detail, statement, position, Number(detail));
            }
            append(b, event, statement, code, payload);
        });
        b.op(Gpu::Exit, &[], &[]);
    };
    match (routine, arguments) {
        (Routine::IoBegin, &[statement, _, handled]) => {
            let is = |wanted: Statement| b.known(statement) == Some(wanted as i128);
            if !is(Statement::Write) && !is(Statement::Flush) {
                return Err("do input or output other than PRINT, WRITE and FLUSH");
            } else if b.known(handled).is_none_or(|mask| mask as i32 & !MISSING_WIDTH != 0) {
                return Err("use IOSTAT= or ERR=");
            }
            return Ok(Some(begin(b, statement)));
        }
        (Routine::IoSetInteger, &[statement, specifier, value]) => {
            append(b, Event::Integer, statement, specifier, Number(value));
        }
        (Routine::IoSetString, &[statement, specifier, text, bytes]) => {
            append(b, Event::Text, statement, specifier, Data(text, bytes));
        }
        (Routine::IoStart, &[statement]) => {
            _ = append(b, Event::Start, statement, zero, Number(zero))
        }
        (Routine::IoScalar, &[statement, address, type_code, bytes]) => {
            append(b, Event::Item, statement, type_code, Data(address, bytes));
        }
        (Routine::IoArray, _) => b.call(APPEND_ARRAY, arguments),
        (Routine::IoEnd, &[statement]) => _ = append(b, Event::End, statement, zero, Number(zero)),
        (
            Routine::Stop | Routine::StopInteger | Routine::StopString,
            &[is_error, is_quiet, ref code @ ..],
        ) => {
            let quiet = b.times(is_quiet, 2);
            let how = b.or(is_error, quiet);
            match *code {
                [number] => end(b, Event::StopInteger, how, Number(number), &[]),
                [text, bytes] => end(b, Event::StopText, how, Data(text, bytes), &[]),
                _ => end(b, Event::Stop, how, Number(zero), &[]),
            }
        }
        (Routine::Fatal, &[_, text, bytes]) => end(b, Event::Error, zero, Data(text, bytes), &[]),
        (Routine::CheckFailed, &[_, text, bytes, ref details @ ..]) => {
            end(b, Event::CheckFailed, zero, Data(text, bytes), details)
        }
        (Routine::AllocationFailed, &[_, bytes, ..]) => {
            end(b, Event::HeapExhausted, zero, Number(bytes), &[])
        }
        // Its result of 0 leaves the product to the loops that follow the call.
        (Routine::Matmul, _) => {}
        (Routine::MoveBytes, &[to, from, bytes]) => b.move_bytes(to, from, bytes),
        (Routine::IoSetVariable, _) => return Err("write to a variable with an I/O statement"),
        (Routine::IoNamelistObject, _) => return Err("write a namelist"),
        (Routine::IoDefined, _) => return Err("use a derived-type I/O procedure"),
        (Routine::ClosureNew | Routine::ClosureFree, _) => {
            return Err("pass an internal procedure");
        }
        _ => return Err("execute this statement"),
    }
    Ok(None)
}

/// Marks the program as stopped, and says whether this thread is the first to do so.
fn claim_stop(b: &mut Builder) -> Value {
    let log = b.symbol(LOG_SYMBOL);
    let (flag, yes) = (b.offset_by(log, Log::STOPPED), b.i64(1));
    let exchange = Atomic { update: AtomicUpdate::Exchange, ordering: Ordering::Relaxed };
    let was_stopped = b.value(Low::Atomic(exchange), &[flag, yes], Type::I64);
    b.is_zero(was_stopped)
}

/// What an entry holds besides its code.
#[derive(Clone, Copy)]
enum Payload {
    Number(Value),
    /// An address, and a number of bytes.
    Data(Value, Value),
}

fn append(b: &mut Builder, event: Event, statement: Value, code: Value, payload: Payload) -> Value {
    debug_assert_eq!(event.has_data(), matches!(payload, Data(..)));
    let (number, data, bytes) = match payload {
        Number(number) => (b.convert(number, Type::I64), b.null(), b.i64(0)),
        Data(data, bytes) => (bytes, data, bytes),
    };
    let (event, code) = (b.i32(event as i32), b.convert(code, Type::I32));
    b.call_for(APPEND, &[event, code, statement, number, data, bytes], Type::Ptr)
}

fn start_function(parameters: &[Type], results: &[Type]) -> (Builder, Vec<Value>) {
    let attributes = Attributes { results: results.into(), ..Attributes::default() };
    let function = Function::new(attributes, parameters);
    let parameters = function.parameters(function.body).to_vec();
    (Builder::new(function), parameters)
}

/// Takes the fields of an `Entry` and its data. Gives its position, which identifies a statement.
fn append_function() -> Function {
    let types = [Type::I32, Type::I32, Type::Ptr, Type::I64, Type::Ptr, Type::I64];
    let (mut b, parameters) = start_function(&types, &[Type::Ptr]);
    let [event, code, statement, number, data, bytes] = parameters[..] else {
        unreachable!("there is a parameter for each type");
    };
    let log = b.symbol(LOG_SYMBOL);
    let padded = b.plus(bytes, (Entry::SIZE + Entry::ALIGNMENT - 1) as i64);
    let size = b.binary_with(Binary::And, padded, -(Entry::ALIGNMENT as i64));
    let add = Atomic { update: AtomicUpdate::Add, ordering: Ordering::Relaxed };
    let offset = b.value(Low::Atomic(add), &[log, size], Type::I64);
    let capacity = b.load_at(log, Log::CAPACITY, Type::I64);
    let entries = b.offset_by(log, Log::SIZE);
    let (entry, end) = (b.offset(entries, offset), b.add(offset, size));
    // The entry that overflows still gets its head, from which the host sees that it did.
    let starts = b.compare(Predicate::LessOrEqual, offset, capacity);
    b.when(starts, |b| {
        let statement = b.bitcast(statement, Type::I64);
        for (field, value, ty) in [
            (0, event, Type::I16),
            (Entry::CODE, code, Type::I16),
            (Entry::STATEMENT, statement, Type::I32),
            (Entry::NUMBER, number, Type::I64),
        ] {
            let value = b.convert(value, ty);
            b.store_at(entry, field, value);
        }
    });
    let fits = b.compare(Predicate::LessOrEqual, end, capacity);
    b.when(fits, |b| {
        let room = b.offset_by(entry, Entry::SIZE);
        b.copy_bytes(room, data, bytes);
    });
    let position = b.binary_with(Binary::UnsignedDiv, offset, Entry::ALIGNMENT as i64);
    let position = b.bitcast(position, Type::Ptr);
    b.ret(&[position]);
    b.function
}

/// Takes a statement and the descriptor of an array, and logs each element.
fn append_array_function() -> Function {
    let (mut b, parameters) = start_function(&[Type::Ptr, Type::Ptr], &[]);
    let [statement, array] = parameters[..] else { unreachable!("it has these two parameters") };
    let base = b.load_at(array, descriptor::BASE_OFFSET, Type::Ptr);
    let size = b.load_at(array, descriptor::ELEM_LEN_OFFSET, Type::I64);
    let code = b.load_at(array, descriptor::TYPE_OFFSET, Type::I16);
    let rank = b.load_at(array, descriptor::RANK_OFFSET, Type::I8);
    let (rank, one) = (b.convert(rank, Type::I64), b.i64(1));
    let field = |b: &mut Builder, axis: Value, offset: u64| {
        let stride = b.bytes(descriptor::DIM_SIZE);
        let moved = b.index(array, axis, stride);
        b.load_at(moved, offset, Type::I64)
    };
    let count = b.over_elements(Loop::default(), &[rank], &[one], |b, axis, count| {
        let extent = field(b, axis[0], descriptor::extent_offset(0));
        vec![b.mul(count[0], extent)]
    });
    b.repeat(count[0], |b, number| {
        let found = b.over_elements(Loop::default(), &[rank], &[base, number], |b, axis, state| {
            let extent = field(b, axis[0], descriptor::extent_offset(0));
            let stride = field(b, axis[0], descriptor::stride_offset(0));
            let subscript = b.binary(Binary::UnsignedRem, state[1], extent);
            vec![
                b.index(state[0], subscript, stride),
                b.binary(Binary::UnsignedDiv, state[1], extent),
            ]
        });
        append(b, Event::Item, statement, code, Data(found[0], size));
    });
    b.ret(&[]);
    b.function
}
