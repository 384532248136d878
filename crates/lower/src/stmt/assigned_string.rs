//! Deferred-length strings that get a message, an intrinsic's result or an internal WRITE's record.
//!
//! Fortran 2023 allocates them to fit. Earlier standards keep their length, and need them to be
//! allocated. So without `-std=f2023` only one that is not allocated is made to fit.

use crate::context::Lowerer;
use crate::context::types::is_string;
use crate::variable::descriptor::{DescriptorRef, has_deferred_length};
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::{Expr, Indirection};

impl<'p> Lowerer<'_, 'p> {
    /// If the variable is such a string: its descriptor, and whether it is to be made to fit.
    fn fitted_string(&mut self, variable: &Expr) -> Option<(DescriptorRef<'p>, Value)> {
        let object = self.object_of(variable).filter(|_| is_string(variable.ty))?;
        let is_deferred = object.indirection == Indirection::Allocatable
            && has_deferred_length(object)
            && !object.automatic;
        if !is_deferred || variable.rank > 0 || self.program.is_assumed_rank(variable) {
            return None;
        }
        let descriptor =
            self.descriptor_of(variable).filter(|_| self.capabilities().has_runtime_library)?;
        let is_present = self.exists(descriptor.address);
        let is_fitted = self.choose_one(is_present, |this, is_present| {
            if !is_present || this.unit.options.fits_assigned_strings {
                return this.bool(is_present);
            }
            let data = this.data_of(&descriptor);
            let is_allocated = this.exists(data);
            this.not(is_allocated)
        });
        Some((descriptor, is_fitted))
    }

    /// If the variable is such a string, its descriptor for the runtime, which reallocates what is
    /// described as allocatable. It is null for an absent argument.
    pub fn describe_fitted(&mut self, variable: &Expr) -> Option<Value> {
        let (descriptor, is_fitted) = self.fitted_string(variable)?;
        let is_present = self.exists(descriptor.address);
        Some(self.choose_one(is_present, |this, is_present| {
            if !is_present {
                return this.null();
            }
            let data = this.data_of(&descriptor);
            // The descriptor of what was never allocated may not say what it is.
            this.when(is_fitted, |this| this.set_data(&descriptor, data));
            let as_it_is = this.describe(data, variable.ty);
            this.select(is_fitted, descriptor.address, as_it_is)
        }))
    }

    /// Defines an ERRMSG= variable.
    pub fn assign_message(&mut self, variable: &Expr, text: Value) {
        let Some((descriptor, is_fitted)) = self.fitted_string(variable) else {
            let target = self.variable(variable);
            return self.assign_value(target, text, variable.ty, None);
        };
        self.choose(is_fitted, |this, is_fitted| {
            this.scope(|this| match is_fitted {
                true => this.assign_reallocating(&descriptor, text, Vec::new()),
                false => {
                    let target = this.data_of(&descriptor);
                    this.assign_value(target, text, variable.ty, None);
                }
            });
            Vec::new()
        });
    }
}
