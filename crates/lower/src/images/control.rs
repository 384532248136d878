//! Image control statements, atomic subroutines, and the inquiries about images.

use super::remote::Remote;
use crate::context::Lowerer;
use crate::context::types::carrier;
use crate::intrinsic::Arguments;
use ferrotran_abi::images::{Access, AtomicOperation, ImageRoutine};
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{Expr, Intrinsic, Type};

impl Lowerer<'_, '_> {
    pub fn image_inquiry(&mut self, intrinsic: Intrinsic, arguments: Arguments, ty: Type) -> Value {
        let routine = match intrinsic {
            Intrinsic::ThisImage => ImageRoutine::ThisImage,
            Intrinsic::NumImages => ImageRoutine::NumImages,
            Intrinsic::TeamNumber => ImageRoutine::TeamNumber,
            Intrinsic::StoppedImages => return self.stopped_images(arguments.get(0), ty),
            Intrinsic::ImageStatus => return self.image_status(arguments, ty),
            _ => return self.get_team(arguments.get(0)),
        };
        let team = self.team(arguments.get(0));
        let answer = self.image_value_here(routine, &[team]);
        self.convert(answer, carrier(ty))
    }

    fn get_team(&mut self, level: Option<&Expr>) -> Value {
        let level = self.optional_index(level);
        let team = self.image_value_here(ImageRoutine::GetTeam, &[level]);
        self.spill(team)
    }

    fn image_status(&mut self, arguments: Arguments, ty: Type) -> Value {
        let team = self.team(arguments.get(1));
        let indices = self.operand(arguments.required(0));
        self.elementwise(&[indices], ty, None, |this, index| {
            let index = this.convert(index[0], ir::Type::I64);
            let status = this.image_value_here(ImageRoutine::Status, &[team, index]);
            this.convert(status, carrier(ty))
        })
    }

    fn stopped_images(&mut self, team: Option<&Expr>, ty: Type) -> Value {
        let team = self.team(team);
        let count = self.image_value_here(ImageRoutine::NumImages, &[team]);
        let size = self.size_of(ty);
        let room = self.temporary_array(ty, size, &[count]);
        let none = self.i64(0);
        let found = self.spill(none);
        self.repeat(count, |this, position| {
            let index = this.plus(position, 1);
            let status = this.image_value_here(ImageRoutine::Status, &[team, index]);
            let has_stopped = this.is_nonzero(status);
            this.when(has_stopped, |this| {
                let next = this.load(found, ir::Type::I64);
                let slot = this.element(room, &[next]);
                let index = this.convert(index, carrier(ty));
                this.store(slot, index);
                let next = this.plus(next, 1);
                this.store(found, next);
            });
        });
        let base = self.base(room);
        let found = self.load(found, ir::Type::I64);
        self.dense_view(base, size, &[], &[found])
    }

    pub fn image_statement(&mut self, intrinsic: Intrinsic, arguments: Arguments) {
        let (failure, stat_position) = self.scope(|this| this.image_action(intrinsic, arguments));
        self.report_outcome(
            failure,
            arguments.get(stat_position),
            arguments.get(stat_position + 1),
        );
    }

    /// Gives the failure, and the position of STAT= among the arguments.
    fn image_action(&mut self, intrinsic: Intrinsic, arguments: Arguments) -> (Value, usize) {
        let success = self.null();
        match intrinsic {
            Intrinsic::SyncMemory => {
                self.image_call(ImageRoutine::SyncMemory, &[]);
                (success, 0)
            }
            Intrinsic::SyncTeam | Intrinsic::ChangeTeam => {
                let is_change = intrinsic == Intrinsic::ChangeTeam;
                let routine =
                    if is_change { ImageRoutine::ChangeTeam } else { ImageRoutine::SyncTeam };
                let team = self.team(arguments.get(0));
                if is_change {
                    self.images.teams.push(team);
                }
                (self.image_value_here(routine, &[team]), 1)
            }
            Intrinsic::EndTeam => {
                self.images.teams.pop();
                (self.image_value(ImageRoutine::EndTeam, &[]), 0)
            }
            Intrinsic::FormTeam => {
                let number = self.index_value(arguments.required(0));
                let team = self.variable(arguments.required(1));
                let team = self.address_of(team);
                let new_index = self.optional_index(arguments.get(2));
                (self.image_value(ImageRoutine::FormTeam, &[number, new_index, team]), 3)
            }
            Intrinsic::SyncImages => (self.sync_images(arguments.get(0)), 1),
            Intrinsic::EventPost | Intrinsic::Unlock => {
                let is_post = intrinsic == Intrinsic::EventPost;
                let routine = if is_post { ImageRoutine::Post } else { ImageRoutine::Unlock };
                let variable = self.remote(arguments.required(0));
                let whereabouts = self.whereabouts(variable);
                (self.image_value(routine, &whereabouts), 1)
            }
            Intrinsic::EventWait => {
                let event = self.remote(arguments.required(0));
                let [.., address] = self.whereabouts(event);
                let count = self.index_or(arguments.get(1), 1);
                (self.image_value(ImageRoutine::Wait, &[address, count]), 2)
            }
            Intrinsic::EventQuery => {
                let zero = self.i64(0);
                let count = self.atomic_call(
                    arguments.required(0),
                    8,
                    AtomicOperation::Read as i32,
                    [zero; 2],
                );
                self.give(arguments.get(1), count);
                (success, 2)
            }
            Intrinsic::Lock => {
                let lock = self.remote(arguments.required(0));
                (self.lock(lock, arguments.get(1)), 2)
            }
            Intrinsic::Critical => {
                let lock = self.critical_lock(arguments.required(0));
                (self.lock(lock, None), 1)
            }
            Intrinsic::EndCritical => {
                let lock = self.critical_lock(arguments.required(0));
                let whereabouts = self.whereabouts(lock);
                (self.image_value(ImageRoutine::Unlock, &whereabouts), 1)
            }
            Intrinsic::CoBroadcast => {
                (self.co_broadcast(arguments.required(0), arguments.required(1)), 2)
            }
            Intrinsic::CoReduce => (self.co_reduce(arguments), 2),
            Intrinsic::ChangeAtom => {
                self.change_atom(arguments);
                (success, 5)
            }
            _ => {
                let place = self.place();
                self.image_call(ImageRoutine::Fail, &[place]);
                (success, 0)
            }
        }
    }

    fn sync_images(&mut self, images: Option<&Expr>) -> Value {
        let (list, count) = match images {
            None => (self.null(), self.i64(-1)),
            Some(images) => {
                let wide = Type::Integer(8);
                let given = self.operand(images);
                let indices = self.converted(given, wide);
                let list = self.copy_of(indices, wide);
                (self.address_of(list), self.element_count(list))
            }
        };
        self.image_value(ImageRoutine::SyncImages, &[list, count])
    }

    /// That of the first image serves all teams.
    fn critical_lock(&mut self, variable: &Expr) -> Remote {
        Remote { image: self.i64(0), access: Access::empty(), data: self.variable(variable) }
    }

    fn lock(&mut self, lock: Remote, acquired: Option<&Expr>) -> Value {
        let flag = if acquired.is_some() { self.alloca(4, 4) } else { self.null() };
        let arguments = [&self.whereabouts(lock)[..], &[flag]].concat();
        let failure = self.image_value(ImageRoutine::Lock, &arguments);
        if acquired.is_some() {
            let is_acquired = self.load(flag, ir::Type::I32);
            self.give(acquired, is_acquired);
        }
        failure
    }

    fn change_atom(&mut self, arguments: Arguments) {
        let operation = arguments.required(0).as_integer().unwrap_or(0) as i32;
        let atom = arguments.required(1);
        let operands = [2, 3].map(|position| self.index_or(arguments.get(position), 0));
        let old = self.atomic_call(atom, self.program.size_of(atom.ty), operation, operands);
        self.give(arguments.get(4), old);
    }

    /// `operands` are the value, and what the atom is compared with.
    fn atomic_call(
        &mut self,
        atom: &Expr,
        bytes: u64,
        operation: i32,
        operands: [Value; 2],
    ) -> Value {
        let atom = self.remote(atom);
        let how = [self.bytes(bytes), self.i32(operation)];
        let arguments = [&self.whereabouts(atom)[..], &how, &operands].concat();
        self.image_value_here(ImageRoutine::Atomic, &arguments)
    }
}
