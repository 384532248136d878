//! Turns a kernel and the functions that it reaches into a [`Program`]: resolves names, gives
//! out registers and lays out frames. The submodules know the instructions.

mod compare;
mod control;
mod convert;
mod float;
mod half;
mod instruction;
mod integer;
mod stack;
mod transfer;

use rustc_hash::FxHashMap;
use std::collections::HashMap;
use std::ops::Range;

use crate::Error;
use crate::program::{Control, Flow, Layout, Op, Program, Register, Routine, Special, Step};
use crate::syntax::{File, Function, Initial, Operand, Space, Statement, Variable};

/// What a name at file scope stands for.
#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    Function(usize),
    Global(u64),
    Shared(&'a Variable<'a>),
}

pub type Symbols<'a> = HashMap<&'a str, Symbol<'a>>;

/// A failure is a message about the statement being decoded.
type Decoded<T = ()> = Result<T, String>;

/// What a name in a function stands for.
#[derive(Clone)]
enum Local<'a> {
    Register(Register),
    /// `%r<n>`: each is given a register when it is first used.
    Numbered(u64),
    /// Bytes of the frame, of the kernel's parameters or of shared memory.
    Variable(Space, Range<usize>),
    BranchTargets(&'a [&'a str]),
}

struct Decoder<'a> {
    symbols: &'a Symbols<'a>,
    program: Program,
    constants: HashMap<u64, Register>,
    specials: HashMap<Special, Register>,
    /// Where the file's shared variables have been put.
    shared: HashMap<&'a str, Range<usize>>,
    /// Registers that live only within one instruction, and how many of them this one has taken.
    scratch: Vec<Register>,
    scratch_used: usize,
    /// The steps of the instruction being decoded.
    ops: Vec<Op>,

    routine: Routine,
    is_kernel: bool,
    scopes: Vec<HashMap<&'a str, Local<'a>>>,
    /// Until a function is complete, its branches hold these numbers instead of steps.
    labels: HashMap<&'a str, usize>,
    /// For each of the function's registers, the steps from its first mention to its last.
    mentions: FxHashMap<u32, Range<usize>>,
}

/// Decodes the kernel that is function `index` of the file.
pub fn kernel<'a>(
    file: &'a File<'a>,
    symbols: &'a Symbols<'a>,
    index: usize,
) -> Result<Program, Error> {
    let function = &file.functions[index];
    let mut decoder = Decoder {
        symbols,
        program: Program { registers: Register::RESERVED, ..Program::default() },
        constants: HashMap::from([(0, Register::ZERO)]),
        specials: HashMap::new(),
        shared: HashMap::new(),
        scratch: Vec::new(),
        scratch_used: 0,
        ops: Vec::new(),
        routine: Routine::default(),
        is_kernel: false,
        scopes: Vec::new(),
        labels: HashMap::new(),
        mentions: FxHashMap::default(),
    };
    for callee in reached(file, symbols, index).into_iter().filter(|&callee| callee != index) {
        let routine = decoder.function(&file.functions[callee])?;
        decoder.program.routines.insert(callee, routine);
    }
    let kernel = decoder.function(function)?;
    Ok(Program {
        kernel,
        constants: decoder.constants.into_iter().map(|(bits, register)| (register, bits)).collect(),
        specials: decoder.specials.into_iter().map(|(which, register)| (register, which)).collect(),
        max_threads: function.max_threads,
        ..decoder.program
    })
}

/// The functions that a kernel names, directly or not, and those in tables; callees first.
fn reached(file: &File<'_>, symbols: &Symbols<'_>, kernel: usize) -> Vec<usize> {
    let function = |name: &str| match symbols.get(name) {
        Some(&Symbol::Function(index)) if !file.functions[index].is_kernel => Some((index, false)),
        _ => None,
    };
    let mut pending = vec![(kernel, false)];
    pending.extend(file.variables.iter().flat_map(|variable| &variable.initial).filter_map(
        |initial| if let Initial::Address { name, .. } = initial { function(name) } else { None },
    ));
    let (mut order, mut seen) = (Vec::new(), vec![false; file.functions.len()]);
    while let Some((index, is_complete)) = pending.pop() {
        if is_complete {
            order.push(index);
        } else if !std::mem::replace(&mut seen[index], true) {
            pending.push((index, true));
            for (_, statement) in &file.functions[index].body {
                let Statement::Instruction(instruction) = statement else { continue };
                pending.extend(instruction.operands.iter().filter_map(|operand| {
                    if let Operand::Name(name, _) = operand { function(name) } else { None }
                }));
            }
        }
    }
    order
}

impl<'a> Decoder<'a> {
    fn function(&mut self, function: &'a Function<'a>) -> Result<Routine, Error> {
        let entry = self.program.steps.len();
        self.routine = Routine { name: function.name.into(), entry, ..Routine::default() };
        (self.is_kernel, self.scopes) = (function.is_kernel, vec![HashMap::new()]);
        self.labels.clear();
        let mut arguments = Layout::default();
        for parameter in &function.parameters {
            let (space, range) = match function.is_kernel {
                true => (Space::Param, arguments.add(parameter)),
                false => (Space::Local, self.routine.frame.add(parameter)),
            };
            self.routine.parameters.push(range.clone());
            self.declare(parameter.name, Local::Variable(space, range));
        }
        for result in &function.results {
            let range = self.routine.frame.add(result);
            self.routine.results.push(range.clone());
            self.declare(result.name, Local::Variable(Space::Local, range));
        }
        for (line, statement) in &function.body {
            let number = self.labels.len();
            match statement {
                Statement::Label(name) if self.labels.insert(name, number).is_some() => {
                    return Err(Error::ptx(*line, format!("'{name}' is defined twice")));
                }
                Statement::BranchTargets(name, all) => {
                    self.declare(name, Local::BranchTargets(all))
                }
                _ => {}
            }
        }
        let mut positions = Vec::new();
        for (line, statement) in &function.body {
            if let Statement::Label(_) = statement {
                positions.push(self.program.steps.len());
            }
            self.statement(statement, *line).map_err(|message| Error::ptx(*line, message))?;
        }
        let line = function.body.last().map_or(function.line, |&(line, _)| line);
        let op = Op::Control(self.leave());
        self.program.steps.push(Step {
            op,
            guard: None,
            flow: Flow::Moves,
            line,
            is_counted: false,
        });
        for step in &mut self.program.steps[entry..] {
            let targets = match &mut step.op {
                Op::Control(Control::Branch(target)) => std::slice::from_mut(target),
                Op::Control(Control::BranchTable { targets, .. }) => targets,
                _ => continue,
            };
            targets.iter_mut().for_each(|target| *target = positions[*target]);
        }
        self.measure_stack();
        Ok(std::mem::take(&mut self.routine))
    }

    fn leave(&self) -> Control {
        if self.is_kernel { Control::Exit } else { Control::Return }
    }

    fn statement(&mut self, statement: &'a Statement<'a>, line: u32) -> Decoded {
        match statement {
            Statement::Open => self.scopes.push(HashMap::new()),
            Statement::Close => drop(self.scopes.pop()),
            &Statement::Registers { name, count: Some(count) } => {
                self.declare(name, Local::Numbered(count));
            }
            &Statement::Registers { name, count: None } => {
                let register = self.own_register();
                self.declare(name, Local::Register(register));
            }
            Statement::Variable(variable) => {
                if variable.space == Space::Local {
                    self.routine.locals.add(variable);
                }
                let local = match variable.space {
                    Space::Shared => {
                        Local::Variable(Space::Shared, self.program.shared.add(variable))
                    }
                    _ => Local::Variable(Space::Local, self.routine.frame.add(variable)),
                };
                self.declare(variable.name, local);
            }
            Statement::Label(_) | Statement::BranchTargets(..) => {}
            Statement::Instruction(instruction) => self.instruction(instruction, line)?,
        }
        Ok(())
    }

    fn declare(&mut self, name: &'a str, local: Local<'a>) {
        self.scopes.last_mut().expect("braces are balanced").insert(name, local);
    }

    fn new_register(&mut self) -> Register {
        self.program.registers += 1;
        Register(self.program.registers - 1)
    }

    fn own_register(&mut self) -> Register {
        let register = self.new_register();
        self.routine.registers.push(register);
        register
    }

    fn scratch(&mut self) -> Register {
        if self.scratch_used == self.scratch.len() {
            let register = self.new_register();
            self.scratch.push(register);
        }
        self.scratch_used += 1;
        self.scratch[self.scratch_used - 1]
    }

    fn constant(&mut self, bits: u64) -> Register {
        if !self.constants.contains_key(&bits) {
            let register = self.new_register();
            self.constants.insert(bits, register);
        }
        self.constants[&bits]
    }

    fn special(&mut self, special: Special) -> Register {
        if !self.specials.contains_key(&special) {
            let register = self.new_register();
            self.specials.insert(special, register);
        }
        self.specials[&special]
    }

    fn local(&mut self, name: &'a str) -> Option<Local<'a>> {
        let local = self.look_up(name)?;
        if let Local::Register(register) = local {
            let here = self.program.steps.len();
            self.mentions.entry(register.0).or_insert(here..here).end = here;
        }
        Some(local)
    }

    fn look_up(&mut self, name: &'a str) -> Option<Local<'a>> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            if let Some(local) =
                scope.get(name).filter(|local| !matches!(local, Local::Numbered(_)))
            {
                return Some(local.clone());
            }
            // The stem may itself end in digits.
            let is_numbered = (stem.len()..name.len()).any(|split| {
                let (stem, number) = name.split_at(split);
                matches!(scope.get(stem), Some(Local::Numbered(count))
                    if number.parse().is_ok_and(|number: u64| number < *count))
            });
            if is_numbered {
                let local = Local::Register(self.own_register());
                self.scopes[depth].insert(name, local.clone());
                return Some(local);
            }
        }
        None
    }
}
