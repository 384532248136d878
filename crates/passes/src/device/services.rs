//! Output, STOP and run-time errors. A device appends them to a log, which the host replays
//! when the kernel has ended; so they look the same wherever they run.

use crate::{Context, each_function, place};
use ferrotran_abi::environment::{Entry, Event, LOG_BYTES, Log};
use ferrotran_abi::io::Statement;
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
            let statement =
                replace(b, module, routine, &data.operands[1..]).unwrap_or_else(|what| {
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
    x: &[Value],
) -> Result<Option<Value>, &'static str> {
    let (zero, null) = (b.i64(0), b.null());
    let (no_words, no_text) = ([zero; 2], [null, zero]);
    let mut begin = |b: &mut Builder, statement: Value| {
        let length = b.bytes(module.place(b.location).len() as u64 + 1);
        let text = [place(b, module), length];
        append(b, Event::Begin, null, [statement, zero], text)
    };
    let mut end = |b: &mut Builder, event, words, text| {
        let statement = begin(b, if event == Event::CheckFailed { x[5] } else { zero });
        append(b, event, statement, words, text);
        let (log, yes) = (b.symbol(LOG_SYMBOL), b.i64(1));
        b.store_at(log, Log::STOPPED, yes);
        b.op(Gpu::Exit, &[], &[]);
    };
    let stop = |b: &mut Builder| {
        let quiet = b.times(x[1], 2);
        b.or(x[0], quiet)
    };
    match routine {
        Routine::IoBegin => {
            let is = |statement: Statement| b.known(x[0]) == Some(statement as i128);
            if !is(Statement::Write) && !is(Statement::Flush) {
                return Err("do input or output other than PRINT, WRITE and FLUSH");
            } else if b.known(x[2]) != Some(0) {
                return Err("use IOSTAT= or ERR=");
            }
            return Ok(Some(begin(b, x[0])));
        }
        Routine::IoSetInteger => _ = append(b, Event::Integer, x[0], [x[1], x[2]], no_text),
        Routine::IoSetString => _ = append(b, Event::Text, x[0], [x[1], zero], [x[2], x[3]]),
        Routine::IoStart => _ = append(b, Event::Start, x[0], no_words, no_text),
        Routine::IoScalar => _ = append(b, Event::Item, x[0], [x[2], zero], [x[1], x[3]]),
        Routine::IoArray => b.call(APPEND_ARRAY, x),
        Routine::IoEnd => _ = append(b, Event::End, x[0], no_words, no_text),
        Routine::Stop | Routine::StopInteger | Routine::StopString => {
            let how = stop(b);
            match routine {
                Routine::Stop => end(b, Event::Stop, [how, zero], no_text),
                Routine::StopInteger => end(b, Event::StopInteger, [how, x[2]], no_text),
                _ => end(b, Event::StopText, [how, zero], [x[2], x[3]]),
            }
        }
        Routine::Fatal => end(b, Event::Error, no_words, [x[1], x[2]]),
        Routine::CheckFailed => end(b, Event::CheckFailed, [x[3], x[4]], [x[1], x[2]]),
        Routine::AllocationFailed => end(b, Event::HeapExhausted, [x[1], zero], no_text),
        // Its result of 0 leaves the product to the loops that follow the call.
        Routine::Matmul => {}
        Routine::MoveBytes => b.move_bytes(x[0], x[1], x[2]),
        Routine::IoSetVariable => return Err("write to a variable with an I/O statement"),
        Routine::IoNamelistObject => return Err("write a namelist"),
        Routine::IoDefined => return Err("use a derived-type I/O procedure"),
        Routine::ClosureNew | Routine::ClosureFree => return Err("pass an internal procedure"),
        _ => return Err("execute this statement"),
    }
    Ok(None)
}

fn append(
    b: &mut Builder,
    event: Event,
    statement: Value,
    words: [Value; 2],
    [data, bytes]: [Value; 2],
) -> Value {
    let (event, [first, second]) = (b.i64(event as i64), words.map(|it| b.convert(it, Type::I64)));
    b.call_for(APPEND, &[event, statement, first, second, bytes, data], Type::Ptr)
}

fn start_function(parameters: &[Type], results: &[Type]) -> (Builder, Vec<Value>) {
    let attributes = Attributes { results: results.into(), ..Attributes::default() };
    let function = Function::new(attributes, parameters);
    let parameters = function.parameters(function.body).to_vec();
    (Builder::new(function), parameters)
}

/// (the fields of an `Entry`, its data) -> its offset, which identifies a statement.
fn append_function() -> Function {
    let parameters = [Type::I64, Type::Ptr, Type::I64, Type::I64, Type::I64, Type::Ptr];
    let (mut b, x) = start_function(&parameters, &[Type::Ptr]);
    let (log, padded) = (b.symbol(LOG_SYMBOL), b.plus(x[4], Entry::SIZE as i64 + 7));
    let size = b.binary_with(Binary::And, padded, -8);
    let add = Atomic { update: AtomicUpdate::Add, ordering: Ordering::Relaxed };
    let offset = b.value(Low::Atomic(add), &[log, size], Type::I64);
    let entries = b.offset_by(log, Log::SIZE);
    let (entry, end) = (b.offset(entries, offset), b.add(offset, size));
    // The entry that overflows still gets its head, from which the host sees that it did.
    let starts = b.compare_with(Predicate::LessOrEqual, offset, LOG_BYTES as i64);
    b.when(starts, |b| x[..5].iter().zip(0..).for_each(|(&it, n)| b.store_at(entry, 8 * n, it)));
    let fits = b.compare_with(Predicate::LessOrEqual, end, LOG_BYTES as i64);
    b.when(fits, |b| {
        let data = b.offset_by(entry, Entry::SIZE);
        b.copy_bytes(data, x[5], x[4]);
    });
    let statement = b.bitcast(offset, Type::Ptr);
    b.ret(&[statement]);
    b.function
}

/// (statement, descriptor)
fn append_array_function() -> Function {
    let (mut b, x) = start_function(&[Type::Ptr, Type::Ptr], &[]);
    let base = b.load_at(x[1], descriptor::BASE_OFFSET, Type::Ptr);
    let size = b.load_at(x[1], descriptor::ELEM_LEN_OFFSET, Type::I64);
    let code = b.load_at(x[1], descriptor::TYPE_OFFSET, Type::I16);
    let rank = b.load_at(x[1], descriptor::RANK_OFFSET, Type::I8);
    let (rank, one) = (b.convert(rank, Type::I64), b.i64(1));
    let field = |b: &mut Builder, axis: Value, offset: u64| {
        let stride = b.bytes(descriptor::DIM_SIZE);
        let moved = b.index(x[1], axis, stride);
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
        append(b, Event::Item, x[0], [code, one], [found[0], size]);
    });
    b.ret(&[]);
    b.function
}
