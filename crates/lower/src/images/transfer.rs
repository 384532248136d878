//! Assignment to and from coindexed objects.

use super::remote::Remote;
use super::selector::Selected;
use crate::context::Lowerer;
use crate::context::types::{carrier, is_string, register};
use ferrotran_abi::images::{Access, ImageRoutine, OUT_OF_REACH};
use ferrotran_ir::{self as ir, Build, CallKind, Predicate, Selection, Value};
use ferrotran_sema::program::Expr;

impl Lowerer<'_, '_> {
    pub(super) fn get_scalar(&mut self, designator: &Expr) -> Value {
        let selected = self.selected(designator);
        let value = self.move_scalar(selected, designator, None);
        value.expect("a get has a value")
    }

    /// Puts a value, or gets one. Where memory is shared that is a store or a load, at a distance
    /// that a loop need ask for only once.
    fn move_scalar(
        &mut self,
        selected: Selected,
        designator: &Expr,
        new: Option<Value>,
    ) -> Option<Value> {
        let scalar = carrier(designator.ty);
        let routine = if new.is_some() { ImageRoutine::Put } else { ImageRoutine::Get };
        let slot = self.alloca(scalar.size(), scalar.align());
        let bytes = self.size_of(designator.ty);
        if !self.access_to(designator).is_empty() {
            let remote = self.remote_on(selected, designator);
            new.inspect(|&value| self.store(slot, value));
            self.move_remote_bytes(routine, remote, slot, bytes);
            return new.is_none().then(|| self.load(slot, scalar));
        }
        let data = self.designated(designator);
        let address = self.bitcast(data, ir::Type::I64);
        let anchor = self.anchor_of(designator, data);
        let asking = CallKind { constant: true, ..CallKind::default() };
        let staying = CallKind { stays_in_runtime: true, ..CallKind::default() };
        let Selected { team, index } = selected;
        let distance = self.quiet_call(asking, ImageRoutine::Distance, &[team, index, anchor])?;
        let is_near = self.compare_with(Predicate::NotEqual, distance, OUT_OF_REACH);
        let results = self.choose(is_near, |this, is_near| {
            if !is_near {
                new.inspect(|&value| this.store(slot, value));
                let place = this.place();
                let image = this.quiet_call(staying, ImageRoutine::Select, &[place, team, index]);
                let access = this.i32(0);
                let arguments = [&[place], image.as_slice(), &[access, address, slot, bytes]];
                this.quiet_call(staying, routine, &arguments.concat());
                return Vec::from_iter(new.is_none().then(|| this.load(slot, scalar)));
            }
            let theirs = this.add(address, distance);
            let theirs = this.bitcast(theirs, ir::Type::Ptr);
            let Some(value) = new else { return vec![this.load(theirs, scalar)] };
            // A store to anywhere would have a loop read all its descriptors again.
            let is_own = this.is_zero(distance);
            this.choose(is_own, |this, is_own| {
                let location = if is_own { data } else { this.declare_on_other_image(theirs) };
                this.store(location, value);
                Vec::new()
            })
        });
        results.first().copied()
    }

    fn quiet_call(
        &mut self,
        kind: CallKind,
        routine: ImageRoutine,
        arguments: &[Value],
    ) -> Option<Value> {
        self.refuse_images_on_device();
        let code = self.symbol(routine.symbol());
        self.call_with(kind, code, arguments, routine.signature().result.map(|_| ir::Type::I64))
    }

    /// False if it is an ordinary assignment, whose value may yet be coindexed.
    pub fn coindexed_assignment(&mut self, target: &Expr, value: &Expr) -> bool {
        if self.is_remote(target) {
            self.put(target, value);
        } else if self.is_remote(value)
            && self.is_plain_copy(target, value)
            && !self.may_allocate(target, value)
        {
            let from = self.remote(value);
            let to = self.remote(target);
            self.copy_between(target, to, from);
        } else {
            return false;
        }
        true
    }

    fn put(&mut self, target: &Expr, value: &Expr) {
        let ty = target.ty;
        let selected = self.selected(target);
        self.scope(|this| {
            if this.is_plain_copy(target, value) {
                let from = this.remote(value);
                let to = this.remote_on(selected, target);
                return this.copy_between(target, to, from);
            }
            let source = this.evaluate(value);
            if target.rank == 0 && register(ty).is_some() {
                this.move_scalar(selected, target, Some(source));
                return;
            }
            let remote = this.remote_on(selected, target);
            this.check_assignment(target, remote.data, source);
            let purpose =
                if this.needs_replacing(ty) { Access::MAY_CHANGE } else { Access::OVERWRITTEN };
            let storage = this.open(remote, ty, purpose);
            this.assign_value(storage, source, ty, None);
        });
        if let Some(event) = target.image_selector().and_then(|selector| selector.notify.as_ref()) {
            let remote = self.remote_on(selected, event);
            let arguments = self.whereabouts(remote);
            let failure = self.image_value(ImageRoutine::Post, &arguments);
            self.report_outcome(failure, None, None);
        }
    }

    /// With one image, what NOTIFY= does after an assignment.
    pub fn notify_lone_image(&mut self, target: &Expr) {
        let notify = target.image_selector().and_then(|selector| selector.notify.as_ref());
        if let Some(event) = notify.filter(|_| !self.program.has_many_images) {
            let address = self.variable(event);
            let count = self.load(address, ir::Type::I64);
            let count = self.plus(count, 1);
            self.store(address, count);
        }
    }

    /// The assignment only moves the bytes of one array's elements to another's.
    fn is_plain_copy(&self, target: &Expr, value: &Expr) -> bool {
        let [own, other] = [target, value].map(|side| self.program.constant_length(side));
        value.root_variable().is_some()
            && value.rank > 0
            && value.rank == target.rank
            && !self.owns_memory(target.ty)
            && !self.needs_replacing(target.ty)
            && (!is_string(target.ty) || own.is_some() && own == other)
    }

    fn copy_between(&mut self, target: &Expr, to: Remote, mut from: Remote) {
        self.check_assignment(target, to.data, from.data);
        if let ir::Type::View(_) = self.ty(from.data) {
            // As in any assignment that is not checked, a value that is too long is cut short.
            let pairs = self.extents(to.data).into_iter().zip(self.extents(from.data));
            let common = |(room, given)| {
                let count = self.min(room, given);
                Selection::Range(self.range(count))
            };
            let selections: Vec<Selection> = pairs.map(common).collect();
            from.data = self.slice(from.data, &selections);
        }
        let mut arguments = vec![self.place()];
        for side in [to, from] {
            let (described, access) = self.describe_remote(side, target.ty);
            arguments.extend([side.image, self.i32(access.bits()), described]);
        }
        self.image_call(ImageRoutine::Copy, &arguments);
    }
}
