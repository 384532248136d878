//! Allocatable coarrays, which the images of a team allocate and free together.

use crate::context::{Destination, Lowerer};
use crate::variable::descriptor::DescriptorRef;
use ferrotran_abi::images::{CURRENT_TEAM, ImageRoutine};
use ferrotran_ir::{self as ir, Build, Value};
use ferrotran_sema::program::{Expr, Object, Status};

impl<'p> Lowerer<'_, 'p> {
    pub fn is_shared_coarray(&self, object: &Object) -> bool {
        self.program.has_many_images && object.corank > 0
    }

    /// Goes to `done` if the routine that gave `failure` failed.
    fn leave_on_failure(&mut self, failure: Value, status: &Status, done: Destination) {
        self.report_outcome(failure, status.code.as_ref(), status.message.as_ref());
        let has_failed = self.is_nonzero(failure);
        self.go_to_if(has_failed, done);
    }

    pub fn allocate_coarray(
        &mut self,
        descriptor: &DescriptorRef<'p>,
        bytes: Value,
        status: &Status,
        done: Destination,
    ) -> Value {
        let result = self.alloca(8, 8);
        let arguments = [bytes, descriptor.address, self.releaser(descriptor.object), result];
        let failure = self.image_value(ImageRoutine::Allocate, &arguments);
        self.leave_on_failure(failure, status, done);
        self.load(result, ir::Type::Ptr)
    }

    /// The routine with which END TEAM deallocates such a coarray.
    fn releaser(&mut self, object: &'p Object) -> Value {
        let name = format!(
            "{}.release.{}.{}.{}",
            self.program.type_name(object.ty.declared()),
            object.shape.rank(),
            object.ty.is_polymorphic(),
            self.program.element_size(object).unwrap_or(0)
        );
        let routine = self.helper(name, &[ir::Type::Ptr], |this, given| {
            let descriptor = this.descriptor_at(given[0], object, None, 0);
            this.deallocate_if_allocated(&descriptor);
            None
        });
        self.symbol(routine)
    }

    pub(super) fn sync_all(&mut self) -> Value {
        let team = self.i64(CURRENT_TEAM);
        self.image_value_here(ImageRoutine::SyncTeam, &[team])
    }

    /// No image may use the new coarrays of another before they have their values.
    pub fn end_coarray_allocation(&mut self, status: &Status, done: Destination) {
        let failure = self.sync_all();
        self.leave_on_failure(failure, status, done);
    }

    /// Comes before a coarray is finalised and freed, by a statement with this status if any.
    pub fn retire_coarray(
        &mut self,
        object: &Object,
        data: Value,
        statement: Option<(&Status, Destination)>,
    ) {
        if self.is_shared_coarray(object) {
            let address = self.address_of(data);
            let failure = self.image_value(ImageRoutine::Retire, &[address]);
            match statement {
                Some((status, done)) => self.leave_on_failure(failure, status, done),
                None => self.report_outcome(failure, None, None),
            }
        }
    }

    /// MOVE_ALLOC. The data stays where it is, so one synchronisation serves both segments.
    pub fn move_coarray(
        &mut self,
        from: DescriptorRef<'p>,
        to: DescriptorRef<'p>,
        [stat, errmsg]: [Option<&Expr>; 2],
    ) {
        let failure = self.sync_all();
        self.report_outcome(failure, stat, errmsg);
        let are_all_here = self.is_zero(failure);
        self.when(are_all_here, |this| {
            this.move_descriptor(from, to);
            let release = this.releaser(to.object);
            this.image_call(ImageRoutine::Moved, &[to.address, release]);
        });
    }
}
