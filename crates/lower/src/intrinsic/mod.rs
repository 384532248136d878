//! Intrinsic procedures, all generated inline so that device code has them too.

mod apart;
mod axis;
mod bits;
mod conditional;
mod extreme;
mod fold;
mod inquiry;
mod locate;
mod matmul;
mod model;
mod norm;
mod numeric;
mod parameterised;
mod reduce;
mod subroutine;
mod text;
mod transform;

use crate::call::convention::passing;
use crate::context::Lowerer;
use crate::context::types::{carrier, carries_size, is_string};
use crate::expr::array::Operand;
use ferrotran_ir::{Build, Value};
use ferrotran_sema::program::{Expr, ExprKind, Intrinsic, Type};

/// The arguments of a reference, by position.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(&'a [Option<Expr>]);

impl<'a> Arguments<'a> {
    pub fn get(self, position: usize) -> Option<&'a Expr> {
        self.0.get(position)?.as_ref()
    }

    pub fn required(self, position: usize) -> &'a Expr {
        self.get(position).expect("sema checks that required arguments are there")
    }
}

/// An argument that may be an absent dummy of the caller.
#[derive(Clone, Copy)]
struct Optional {
    /// The variable if it may be absent, else the value.
    operand: Operand,
    present: Option<Value>,
    /// The type to which its elements are converted.
    ty: Type,
}

impl Lowerer<'_, '_> {
    pub fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Option<Expr>],
        expr: &Expr,
    ) -> Value {
        use Intrinsic::*;
        if intrinsic.is_of_device() {
            let arguments: Vec<&Expr> = arguments.iter().flatten().collect();
            return self.device_function(intrinsic, &arguments, expr.ty);
        }
        let arguments = Arguments(arguments);
        let ty = expr.ty;
        match intrinsic {
            _ if intrinsic.is_of_images() => self.image_inquiry(intrinsic, arguments, ty),
            Fetch => self.fetch(arguments.required(0)),
            All | Any | Count | Parity | Sum | Product | Iall | Iany | Iparity | Norm2 => {
                self.reduction(intrinsic, arguments, ty)
            }
            Maxval | Minval => self.extreme_value(intrinsic == Maxval, arguments, ty),
            Maxloc | Minloc | Findloc => self.location(intrinsic, arguments, ty),
            DotProduct => self.dot_product(arguments, ty),
            Matmul | Transpose | Reshape | Spread | Cshift | Eoshift | Pack | Unpack | Transfer => {
                self.transformation(intrinsic, arguments, expr)
            }
            Lbound | Ubound | Shape | Size | Rank | Sizeof | StorageSize | Allocated
            | Associated | Present | IsContiguous | Loc | Len => {
                self.inquiry(intrinsic, arguments, ty)
            }
            AreApart => {
                let holds = self.are_apart(arguments.required(0), arguments.required(1));
                self.logical(holds, ty)
            }
            SameTypeAs | ExtendsTypeOf => {
                let holds =
                    self.compare_types(intrinsic, arguments.required(0), arguments.required(1));
                self.logical(holds, ty)
            }
            Conditional => self.conditional(arguments, expr),
            Reduce => self.left_fold(arguments, expr),
            Cobound => {
                let descriptor =
                    self.descriptor_of(arguments.required(0)).expect("the coarray is allocatable");
                let position = arguments.required(1).as_integer().unwrap_or(0) as u64;
                let address = self.cobound_address(&descriptor, position);
                self.load(address, carrier(ty))
            }
            First => {
                let array = self.in_memory(arguments.required(0));
                let count = self.element_count(array);
                let exists = self.exists(array);
                let first = self.base(array);
                let has_any = self.is_nonzero(count);
                let has_first = self.and(exists, has_any);
                self.choose_one(has_first, |this, has_first| {
                    if has_first { this.load(first, carrier(ty)) } else { this.int(carrier(ty), 0) }
                })
            }
            Trim => self.trim(arguments.required(0)),
            Repeat => self.repeat_string(arguments.required(0), arguments.required(1)),
            _ => self.elemental_intrinsic(intrinsic, arguments, ty),
        }
    }

    fn optional(&mut self, expr: &Expr) -> Optional {
        let ty = expr.ty;
        let Some(dummy) = self.optional_dummy(expr) else {
            let value = self.evaluate(expr);
            let operand = Operand { value: self.addressable_string(value, ty), ty };
            return Optional { operand, present: None, ty };
        };
        let operand = Operand { value: self.argument_data(dummy), ty: dummy.ty };
        Optional { operand, present: Some(self.exists(operand.value)), ty }
    }

    /// The argument without its conversion of kind, if it is an optional dummy.
    fn optional_dummy<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        match &expr.kind {
            ExprKind::Variable(id) => {
                passing(&self.program.variables[*id]).optional.then_some(expr)
            }
            ExprKind::Convert(inner) if !is_string(expr.ty) => self.optional_dummy(inner),
            _ => None,
        }
    }

    /// One element of an optional argument, or the default if it is absent.
    fn optional_element(
        &mut self,
        argument: Optional,
        subscripts: &[Value],
        default: Value,
    ) -> Value {
        let Operand { value, ty } = argument.operand;
        let Some(present) = argument.present else { return self.element_of(value, ty, subscripts) };
        let element = self.choose(present, |this, present| {
            let element =
                if present { this.element_variable(value, ty, subscripts) } else { default };
            match carries_size(ty) {
                true => vec![this.base(element), this.element_size(element)],
                false if !present => vec![default],
                false if ty == argument.ty => vec![this.read(element, ty)],
                false => {
                    let value = this.read(element, ty);
                    vec![this.convert_scalar(value, ty, argument.ty)]
                }
            }
        });
        if carries_size(ty) { self.view(element[0], element[1], &[]) } else { element[0] }
    }

    /// A scalar integer or logical argument, as i64.
    fn optional_integer(&mut self, expr: Option<&Expr>, default: i64) -> Value {
        let Some(expr) = expr else { return self.i64(default) };
        let argument = self.optional(expr);
        let default = self.int(carrier(expr.ty), default.into());
        let value = self.optional_element(argument, &[], default);
        self.convert(value, ferrotran_ir::Type::I64)
    }

    fn elemental_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: Arguments,
        ty: Type,
    ) -> Value {
        use Intrinsic::*;
        let first_optional = match intrinsic {
            Max | Min | Ishftc | Index | Scan | Verify => 2,
            Cmplx if self.optional_dummy(arguments.required(1)).is_some() => 1,
            _ => usize::MAX,
        };
        let given = arguments.0.iter().flatten();
        let operands: Vec<Operand> =
            given.clone().take(first_optional).map(|expr| self.operand(expr)).collect();
        let optionals: Vec<Optional> =
            given.skip(first_optional).map(|expr| self.optional(expr)).collect();
        let first = operands[0];
        let size = carries_size(ty).then(|| match intrinsic {
            Char => self.size_of(ty),
            Max | Min => self.longest(&operands, &optionals),
            _ => self.element_size(first.value),
        });
        // The subscripts travel as operands, so that optional arrays can be read only if present.
        let arrays = operands
            .iter()
            .chain(optionals.iter().map(|optional| &optional.operand))
            .map(|operand| operand.value);
        let extents = match arrays.clone().find(|&array| self.rank(array) > 0) {
            Some(array) if !optionals.is_empty() => self.extents(array),
            _ => Vec::new(),
        };
        let mut all = operands.clone();
        let index_size = self.i64(8);
        for axis in 0..extents.len() {
            all.push(Operand {
                value: self.elemental(index_size, &extents, |_, subscripts| subscripts[axis]),
                ty: Type::Integer(8),
            });
        }
        self.elementwise(&all, ty, size, |this, elements| {
            let (elements, subscripts) = elements.split_at(operands.len());
            let mut x = elements.to_vec();
            for &optional in &optionals {
                let default = match intrinsic {
                    Max | Min => x[0],
                    Ishftc => this.int(carrier(optional.ty), this.ty(x[0]).bits().into()),
                    _ => this.number(carrier(optional.ty), 0.0),
                };
                x.push(this.optional_element(optional, subscripts, default));
            }
            this.check_bit_arguments(intrinsic, &x);
            let result = match intrinsic {
                Merge => Some(this.merge(&x, ty)),
                _ if is_string(first.ty) || intrinsic == Char => {
                    this.text_intrinsic(intrinsic, &x, first.ty, ty, size)
                }
                _ => this
                    .numeric_intrinsic(intrinsic, &x, ty)
                    .or_else(|| this.model_intrinsic(intrinsic, &x, ty))
                    .or_else(|| this.bit_intrinsic(intrinsic, &x, ty)),
            };
            result.expect("each elemental intrinsic belongs to one family")
        })
    }

    fn longest(&mut self, operands: &[Operand], optionals: &[Optional]) -> Value {
        let mut longest = self.i64(0);
        for operand in operands.iter().chain(optionals.iter().map(|optional| &optional.operand)) {
            let size = self.element_size(operand.value);
            longest = self.max(longest, size);
        }
        longest
    }

    fn merge(&mut self, x: &[Value], ty: Type) -> Value {
        let chosen = self.is_nonzero(x[2]);
        self.select_value(chosen, x[0], x[1], ty)
    }

    /// Chooses between scalars of any type.
    fn select_value(&mut self, condition: Value, a: Value, b: Value, ty: Type) -> Value {
        if !carries_size(ty) {
            return self.select(condition, a, b);
        }
        let bases = [a, b].map(|string| self.base(string));
        let sizes = [a, b].map(|string| self.element_size(string));
        let base = self.select(condition, bases[0], bases[1]);
        let size = self.select(condition, sizes[0], sizes[1]);
        self.view(base, size, &[])
    }
}
